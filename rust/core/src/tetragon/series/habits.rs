//! What a series has always obeyed, and so its forecasts obey too.

/// Fewer steps than this in one direction may well be chance.
const MIN_MONOTONE_STEPS: usize = 12;

#[derive(Debug, Clone, Copy)]
pub struct Habits {
    never_negative: bool,
    never_positive: bool,
    never_above_one: bool,
    /// What no value passes: 1 for shares of a capacity that none has passed.
    ceiling: f64,
    pub whole: bool,
    never_falls: bool,
    never_rises: bool,
    pub last: f64,
}

impl Habits {
    /// `values` has NaN for what is missing.
    pub fn of(values: &[f64]) -> Self {
        let observed = || values.iter().copied().filter(|value| !value.is_nan());
        let long_enough = observed().nth(MIN_MONOTONE_STEPS).is_some();
        Self {
            never_negative: observed().all(|value| value >= 0.0),
            never_positive: observed().all(|value| value <= 0.0),
            never_above_one: observed().all(|value| value <= 1.0),
            ceiling: f64::INFINITY,
            whole: observed().all(|value| value == value as i64 as f64),
            never_falls: long_enough && observed().is_sorted(),
            never_rises: long_enough && observed().rev().is_sorted(),
            last: observed().next_back().unwrap_or(0.0),
        }
    }

    /// The habits of values that are shares of a capacity.
    pub fn of_shares(self) -> Self {
        Self { whole: false, ceiling: if self.never_above_one { 1.0 } else { f64::INFINITY }, ..self }
    }

    /// Bends a path that starts right after the history.
    pub fn keep(&self, path: &mut [f64]) {
        let mut previous = self.last;
        for value in path {
            previous = self.after(previous, *value);
            *value = previous;
        }
    }

    /// The nearest to `value` that may follow `previous`.
    #[inline]
    pub fn after(&self, previous: f64, value: f64) -> f64 {
        let mut value = if self.whole { value.round_ties_even() } else { value };
        if (self.never_negative && value < 0.0) || (self.never_positive && value > 0.0) {
            value = 0.0;
        }
        if (self.never_falls && value < previous) || (self.never_rises && value > previous) {
            value = previous;
        }
        // Turns −0 into 0.
        value.min(self.ceiling) + 0.0
    }
}

//! The periods of `over=`, and what is known of each before the forecast.

use crate::panel::{Panel, Window, bridged, count_steps};
use crate::time::Span;
use crate::{Error, Result};
use serde::{Deserialize, Serialize};

/// What is taken of a period's values.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum How {
    Sum,
    Mean,
    Max,
    Min,
}

impl How {
    pub const ALL: [(Self, &str); 4] =
        [(Self::Sum, "sum"), (Self::Mean, "mean"), (Self::Max, "max"), (Self::Min, "min")];

    /// Whether the mean of a period follows from the means of its steps.
    pub fn is_linear(self) -> bool {
        matches!(self, Self::Sum | Self::Mean)
    }

    /// The tally of no values.
    fn empty(self) -> f64 {
        match self {
            Self::Sum | Self::Mean => 0.0,
            Self::Max => f64::NEG_INFINITY,
            Self::Min => f64::INFINITY,
        }
    }

    /// A tally with one more value. A blank makes it blank.
    #[inline(always)]
    pub(crate) fn add(self, tally: f64, value: f64) -> f64 {
        match self {
            Self::Sum | Self::Mean => tally + value,
            Self::Max if value > tally || value.is_nan() => value,
            Self::Min if value < tally || value.is_nan() => value,
            Self::Max | Self::Min => tally,
        }
    }
}

/// One row of a forecast over periods.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Period {
    /// The position of its first step, which may be in the history.
    pub start: i64,
    /// Which of the series' steps it holds, counted from 0. Never empty.
    pub steps: Vec<usize>,
    /// The tally of its values before the forecast.
    pub observed: f64,
    /// What a tally of all its values is divided by: their number for a mean, and else 1.
    pub divisor: f64,
    /// Whether the forecast ends before it does.
    pub is_cut_short: bool,
}

impl Period {
    /// The period's value, given that of each of its steps.
    pub fn value(&self, how: How, at_step: impl Fn(usize) -> f64) -> f64 {
        self.steps.iter().fold(self.observed, |tally, &at| how.add(tally, at_step(at))) / self.divisor
    }
}

#[derive(Debug, Clone)]
pub struct Over {
    /// `None` makes one period of the whole forecast.
    pub span: Option<Span>,
    pub how: How,
}

impl Over {
    /// The first position of each period that a window reaches, and of the one after.
    fn starts(&self, panel: &Panel, index: usize, window: &Window) -> Result<Vec<i64>> {
        let Some(span) = &self.span else {
            return Ok(vec![window.first, window.end]);
        };
        let grid = panel.grid_of(index);
        if span.steps().is_none() && count_steps("over", span, grid, window.first)? == 0 {
            return Err(Error::Option(format!("over={span} is no period: give at least one step")));
        }
        Ok(grid.period_starts(span, window.first, window.end - 1))
    }

    /// The panel with the steps between each origin and its forecast added, where the first period holds them.
    pub fn without_gaps(&self, panel: &Panel) -> Result<Panel> {
        let widened = |index: usize| {
            let window = panel.window(index);
            if panel.steps(index).start == 1 || window.is_empty() {
                return Ok(window);
            }
            let start = self.starts(panel, index, &window)?[0];
            Ok(window.opened_at(start.max(panel.origin(index) + 1)))
        };
        panel.with_windows(&(0..panel.len()).map(widened).collect::<Result<Vec<_>>>()?)
    }

    /// The periods that a series' forecast reaches.
    pub fn periods(&self, panel: &Panel, index: usize) -> Result<Vec<Period>> {
        let window = panel.window(index);
        if window.is_empty() {
            return Ok(Vec::new());
        }
        let mut periods = Vec::new();
        for bounds in self.starts(panel, index, &window)?.windows(2) {
            let ahead = bounds[0].max(window.first)..bounds[1].min(window.end);
            let wanted = ahead.filter(|&position| window.holds(position));
            let steps: Vec<usize> = wanted.map(|position| (position - window.first) as usize).collect();
            if steps.is_empty() {
                continue;
            }
            let before = before_forecast(panel, index, bounds[0], window.first);
            periods.push(Period {
                start: bounds[0],
                observed: before.iter().fold(self.how.empty(), |tally, &value| self.how.add(tally, value)),
                divisor: if self.how == How::Mean { (before.len() + steps.len()) as f64 } else { 1.0 },
                is_cut_short: bounds[1] > window.end,
                steps,
            });
        }
        Ok(periods)
    }
}

/// A series' values at the positions from `start` to before `end`. Blanks are bridged, or a sum would come short.
fn before_forecast(panel: &Panel, index: usize, start: i64, end: i64) -> Vec<f64> {
    if start >= end {
        return Vec::new();
    }
    let series = panel.series(index);
    let values = bridged(series.target, (end - series.start) as usize, panel.grid_of(index).season());
    let known = values[(start - series.start).max(0) as usize..].iter().filter(|value| !value.is_nan());
    known.copied().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_period_counts_its_observed_part_and_a_blank_step_blanks_it() {
        let period = Period { start: 0, steps: vec![1, 2], observed: 6.0, divisor: 1.0, is_cut_short: false };
        let values = [100.0, 1.0, 8.0];
        assert_eq!(
            [How::Sum, How::Max, How::Min].map(|how| period.value(how, |at| values[at])),
            [15.0, 8.0, 1.0]
        );
        for (how, _) in How::ALL {
            assert!(period.value(how, |at| [0.0, f64::NAN, 9.0][at]).is_nan());
        }
    }
}

//! The values that are known at an origin, with their gaps filled, and where among them to validate.

use super::habits::Habits;
use super::past::Past;
use crate::holes;
use crate::tetragon::options::limits::Options;

/// The most segments that continuation compares with the latest sequence: the newest ones.
pub const MAX_COMPARED: usize = 1024;
/// The most steps that are forecast in one piece.
const MAX_REACH: usize = 16_384;
/// Validation starts from no fewer values than this.
const MIN_TRAINING: usize = 4;
/// A band rests on this many origins at least, where there are any.
const MIN_REHEARSALS: usize = 4;
/// However short its season, a series is read this far back, and however long, no further than this.
const MEMORY: [usize; 2] = [1 << 12, 1 << 19];
/// Windows that overlap by more than this share tell a band little that is new.
const MOST_OVERLAP: f64 = 0.7;

/// How many of a series' last values a forecast of `horizon` steps reads.
pub fn memory(options: &Options, season: usize, horizon: usize) -> usize {
    let spacing = options.strides.iter().fold(season, |longest, &stride| longest.max(stride));
    let length = options.seq_lens.iter().max().unwrap_or(&0);
    spacing.saturating_mul(MAX_COMPARED).clamp(MEMORY[0], MEMORY[1])
        + (options.n_windows + 2) * horizon.min(MAX_REACH)
        + 2 * length
}

/// The values needed for `windows` validation windows of `horizon` steps.
pub fn values_needed(horizon: usize, windows: usize) -> usize {
    let reach = horizon.min(MAX_REACH);
    (windows * reach + MIN_TRAINING.max(2 * reach)).max(4 * reach)
}

pub struct History {
    /// NaN where a value is missing, but not at either end.
    pub observed: Vec<f64>,
    pub filled: Vec<f64>,
    /// How many values before each position are filled in; empty if none is.
    gaps: Vec<u32>,
    /// `None` without a calendar: each past then has the season that its own values show.
    pub season: Option<usize>,
    pub habits: Habits,
    pub horizon: usize,
    /// The steps forecast in one piece, which is also a validation window's length.
    pub reach: usize,
}

impl History {
    /// `values` ends with one that is not missing.
    pub fn new(values: &[f64], habits: Habits, season: Option<usize>, horizon: usize) -> Self {
        let observed = &values[values.iter().take_while(|value| value.is_nan()).count()..];
        let (filled, mut gaps) =
            (holes::filled(observed.into(), season.unwrap_or(1)).into_owned(), Vec::new());
        if observed.iter().any(|value| value.is_nan()) {
            gaps.push(0);
            gaps.extend(observed.iter().scan(0, |count, value| {
                *count += u32::from(value.is_nan());
                Some(*count)
            }));
        }
        let reach = horizon.min(observed.len() / 4).clamp(1, MAX_REACH);
        Self { observed: observed.to_vec(), filled, gaps, season, habits, horizon, reach }
    }

    pub fn len(&self) -> usize {
        self.observed.len()
    }

    /// Whether the whole horizon is validated in each of `wanted` windows, given the `found` ones.
    pub fn suffices(&self, found: usize, wanted: usize) -> bool {
        found == wanted && self.reach == self.horizon.min(MAX_REACH)
    }

    /// What was known at `origin`, the position of a forecast's first step.
    pub fn past(&self, origin: usize) -> Past<'_> {
        Past::new(&self.filled[..origin], &self.gaps[..self.gaps.len().min(origin + 1)], self.season)
    }

    /// A series may have had habits at `origin` that it has broken since.
    pub fn habits_at(&self, origin: usize) -> Habits {
        if origin == self.len() { self.habits } else { Habits::of(&self.observed[..origin]) }
    }

    /// Whether a forecast from `origin` has enough to go on. It must follow an observed value, so that no gap before it
    /// was filled from after it.
    pub fn can_start_at(&self, origin: usize) -> bool {
        origin >= MIN_TRAINING.max(2 * self.reach) && !self.observed[origin - 1].is_nan()
    }

    pub fn holdout(&self, origin: usize) -> &[f64] {
        &self.observed[origin..origin + self.reach]
    }

    /// The origins of up to `count` windows that follow one another to the end, oldest first.
    pub fn windows(&self, count: usize) -> Vec<usize> {
        self.origins(count, self.reach)
    }

    /// Up to `count` origins in the later half of the history. Their windows overlap if they must.
    pub fn rehearsals(&self, count: usize) -> Vec<usize> {
        let room = (self.len() / 2).saturating_sub(self.reach);
        let least_spacing = ((1.0 - MOST_OVERLAP) * self.reach as f64).ceil() as usize;
        let spacing = (room / count).clamp(least_spacing, self.reach);
        self.origins(count.min(room / spacing + 1).max(MIN_REHEARSALS), spacing)
    }

    fn origins(&self, count: usize, spacing: usize) -> Vec<usize> {
        let mut room = 0..self.len() + 1 - self.reach;
        let usable = |&origin: &usize| {
            self.can_start_at(origin) && self.holdout(origin).iter().any(|value| !value.is_nan())
        };
        let mut origins = Vec::new();
        while origins.len() < count
            && let Some(origin) = room.rfind(usable)
        {
            origins.push(origin);
            room.end = origin + 1 - spacing;
        }
        origins.reverse();
        origins
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const GAP: f64 = f64::NAN;

    fn history(values: &[f64], season: Option<usize>, horizon: usize) -> History {
        History::new(values, Habits::of(values), season, horizon)
    }

    #[test]
    fn gaps_follow_the_season() {
        let seasonal = [1.0, 5.0, 2.0, 1.0, GAP, GAP, GAP, GAP, 2.0];
        assert_eq!(history(&seasonal, Some(3), 1).filled[4..8], [5.0, 2.0, 1.0, 5.0]);
    }

    #[test]
    fn no_window_starts_inside_a_gap() {
        let mut values = [1.0; 40];
        values[33..37].fill(GAP);
        assert_eq!(history(&values, None, 5).windows(3), [23, 28, 33]);
    }

    #[test]
    fn the_stated_need_is_exact() {
        for (horizon, windows) in [(1, 1), (1, 3), (10, 1), (10, 3), (7, 12)] {
            let enough = |len| {
                let values = vec![1.0; len];
                let history = history(&values, None, horizon);
                history.suffices(history.windows(windows).len(), windows)
            };
            let needed = values_needed(horizon, windows);
            assert!(enough(needed) && !enough(needed - 1));
        }
    }
}

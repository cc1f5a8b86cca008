//! Lays a sub-daily series out on the local clock, where every day has the same steps.

use crate::tetragon::options::choices::Clock;
use crate::time::{Grid, Moment};

pub struct Layout {
    /// A time that the clocks skipped is blank, and one that they repeated has the mean of both.
    pub values: Vec<f64>,
    /// For each step after the origin, the step on this clock that it falls on. Both count from 0.
    pub steps: Vec<usize>,
}

impl Clock {
    /// `values` start at position `start`, and `steps` follow them.
    pub(crate) fn lay_out(self, values: Vec<f64>, grid: &Grid, start: i64, steps: usize) -> Layout {
        let Some(times) = self.times(grid, start, values.len() + steps) else {
            return Layout { values, steps: (0..steps).collect() };
        };
        by_time(&values, &times)
    }

    /// The position that lies `back` steps of this clock before `origin`.
    pub(crate) fn position_before(self, grid: &Grid, origin: i64, back: i64) -> i64 {
        let time = |position: i64| self.times(grid, position, 1).map_or(position, |times| times[0]);
        let guess = origin - back;
        guess + (time(origin) - back - time(guess))
    }

    /// The steps on this clock of some positions, unless it is that of the positions themselves.
    fn times(self, grid: &Grid, start: i64, count: usize) -> Option<Vec<i64>> {
        let follows_clocks = self == Self::Local && grid.zone().is_some() && !grid.has_closed_times();
        let per_day = grid.per_day().filter(|&per_day| follows_clocks && per_day > 1)?;
        let time = |moment: &Moment| i64::from(moment.day) * per_day as i64 + i64::from(moment.slot);
        Some(grid.moments(start, count).iter().map(time).collect())
    }
}

/// `times` counts steps on the clock, for the values and the steps after them.
fn by_time(values: &[f64], times: &[i64]) -> Layout {
    let (known, ahead) = times.split_at(values.len());
    let last = known[known.len() - 1];
    let first = known[0].min(last);
    let mut laid = vec![f64::NAN; (last - first + 1) as usize];
    for (&value, &time) in values.iter().zip(known).filter(|(value, _)| !value.is_nan()) {
        if (first..=last).contains(&time) {
            let slot = &mut laid[(time - first) as usize];
            *slot = if slot.is_nan() { value } else { slot.midpoint(value) };
        }
    }
    // A time that has been once already is forecast as the first new one.
    Layout { values: laid, steps: ahead.iter().map(|time| (time - last - 1).max(0) as usize).collect() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_skipped_time_is_blank_and_a_repeated_one_is_averaged() {
        let spring = by_time(&[1.0, 2.0, 3.0], &[0, 1, 3, 4, 6]);
        assert!(spring.values[2].is_nan() && spring.values[3] == 3.0);
        assert_eq!(spring.steps, [0, 2]);
        let autumn = by_time(&[1.0, 2.0, 4.0, 5.0], &[0, 1, 1, 2, 2, 3, 4]);
        assert_eq!((autumn.values, autumn.steps), (vec![1.0, 3.0, 5.0], vec![0, 0, 1]));
    }
}

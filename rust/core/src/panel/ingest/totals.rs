//! Sums over periods that lack some of their readings.
//!
//! A missing reading is taken to be what is usual for its time of the week, at the level of the period's
//! other readings. What is usual comes from earlier periods alone.

use super::unit::Periods;
use crate::time::{Clock, Grid, WEEK};
use rustc_hash::FxHashMap;

/// The weight of the newest reading in what is usual: about a month of weeks counts.
const NEWEST_WEIGHT: f64 = 0.25;

pub(super) struct Totals<'a> {
    periods: &'a Periods,
    clock: Clock<'a>,
    /// For each time of the week that ever has a value, the usual one; NaN before the first. A time that is
    /// always blank is a closed one, and lacks nothing.
    usual: FxHashMap<i64, f64>,
    /// The stamp of the last value. Blanks after it are still to come.
    last_stamp: i64,
}

impl<'a> Totals<'a> {
    /// `None` if plain sums will do, as no reading is missing.
    pub fn new(grid: &'a Grid, periods: &'a Periods, stamps: &[i64], values: &[f64]) -> Option<Self> {
        if periods.absent.is_empty() && !values.iter().any(|value| value.is_nan()) {
            return None;
        }
        let clock = Clock::new(grid.zone());
        let mut totals = Self { periods, clock, usual: FxHashMap::default(), last_stamp: i64::MIN };
        for (&stamp, _) in stamps.iter().zip(values).filter(|(_, value)| !value.is_nan()) {
            let time = totals.time_of_week(stamp);
            totals.usual.insert(time, f64::NAN);
            totals.last_stamp = stamp;
        }
        Some(totals)
    }

    fn time_of_week(&mut self, stamp: i64) -> i64 {
        if self.periods.weekly { self.clock.wall(stamp).rem_euclid(WEEK) } else { 0 }
    }

    /// The sum of the next period, whose present readings add up to `sum`. NaN if most of it is missing.
    pub fn complete(&mut self, period: i64, stamps: &[i64], values: &[f64], sum: f64) -> f64 {
        let absent = &self.periods.absent;
        let absent = &absent[absent.partition_point(|each| each.period < period)..];
        let absent =
            absent.iter().take_while(|each| each.period == period).map(|each| (each.stamp, f64::NAN));
        let mean = sum / values.iter().filter(|value| !value.is_nan()).count() as f64;
        let (mut present, mut missing, mut unfinished) = (Expected::default(), Expected::default(), false);
        for (stamp, value) in stamps.iter().copied().zip(values.iter().copied()).chain(absent) {
            let time = self.time_of_week(stamp);
            let Some(usual) = self.usual.get_mut(&time) else { continue };
            // Readings with no fixed times are all alike, so the period's own are the best guide.
            let expected = if usual.is_nan() || !self.periods.weekly { mean } else { *usual };
            if value.is_nan() {
                missing.add(expected);
                unfinished |= stamp > self.last_stamp && self.periods.weekly;
                continue;
            }
            present.add(expected);
            present.signed |= value < 0.0;
            *usual = if usual.is_nan() { value } else { *usual + NEWEST_WEIGHT * (value - *usual) };
        }
        if missing.count == 0 {
            return sum;
        }
        if unfinished || missing.count > present.count {
            return f64::NAN;
        }
        if present.signed || missing.signed || missing.sum == 0.0 {
            return sum + missing.sum;
        }
        if missing.sum > present.sum { f64::NAN } else { sum * (1.0 + missing.sum / present.sum) }
    }
}

/// What some of a period's readings usually come to.
#[derive(Default)]
struct Expected {
    count: usize,
    sum: f64,
    /// Any is negative, so that ratios mean nothing.
    signed: bool,
}

impl Expected {
    fn add(&mut self, value: f64) {
        self.count += 1;
        self.sum += value;
        self.signed |= value < 0.0;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::time::DAY;

    const BLANK: f64 = f64::NAN;

    fn weekly_sums(weeks: &[[f64; 7]]) -> Vec<f64> {
        let (grid, periods) = (Grid::counting(), Periods { weekly: true, ..Periods::default() });
        let values = weeks.concat();
        let stamps: Vec<i64> = (0..values.len() as i64).map(|day| day * DAY).collect();
        let mut totals = Totals::new(&grid, &periods, &stamps, &values).unwrap();
        let sum = |week: &[f64]| week.iter().filter(|value| !value.is_nan()).sum();
        let weeks = (0..).zip(stamps.chunks(7).zip(weeks));
        weeks.map(|(period, (stamps, week))| totals.complete(period, stamps, week, sum(week))).collect()
    }

    #[test]
    fn a_blank_takes_its_usual_share_at_the_periods_level() {
        let sums = weekly_sums(&[[1., 1., 1., 1., 1., 3., 2.], [2., 2., 2., 2., 2., BLANK, 4.]]);
        assert!((sums[1] - 20.0).abs() < 1e-12);
    }

    #[test]
    fn a_day_that_is_always_blank_is_closed() {
        let week = [1., 1., 1., 1., 1., 1., BLANK];
        assert_eq!(weekly_sums(&[week, week]), [6.0, 6.0]);
    }

    #[test]
    fn a_period_that_is_mostly_blank_or_still_running_has_no_sum() {
        let mostly = [1., BLANK, BLANK, BLANK, BLANK, 1., 1.];
        let sums = weekly_sums(&[[1.0; 7], mostly, [1., 1., 1., 1., 1., 1., BLANK]]);
        assert!(sums[0] == 7.0 && sums[1].is_nan() && sums[2].is_nan());
    }
}

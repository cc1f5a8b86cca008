//! Sums over periods that lack some of their readings.
//!
//! A missing reading is taken to be what is usual for its time of the week, at the level of the period's
//! other readings. What is usual comes from earlier periods alone.

use super::unit::Periods;
use crate::time::{Clock, DAY, Grid, WEEK};
use rustc_hash::FxHashMap;

/// The weight of the newest reading in what is usual: about a month of weeks counts.
const NEWEST_WEIGHT: f64 = 0.25;
/// A time that never has a value is closed, and lacks nothing, once chance would blank it more seldom than this.
const LUCK: f64 = 0.01;

/// What is known of one time of the week, or of the day.
#[derive(Clone, Copy, Default)]
struct Time {
    /// Over the whole series.
    values: usize,
    blanks: usize,
    /// Over the periods so far.
    usual: Option<f64>,
}

impl Time {
    fn learn(&mut self, value: f64) {
        self.usual = Some(self.usual.map_or(value, |usual| usual + NEWEST_WEIGHT * (value - usual)));
    }
}

pub(super) struct Totals<'a> {
    periods: &'a Periods,
    clock: Clock<'a>,
    /// By the local time of the week, and of the day.
    times: [FxHashMap<i64, Time>; 2],
    /// The stamp of the last value. Blanks after it are still to come.
    last_stamp: i64,
    /// How many blanks show a time with no values to be closed.
    telling_blanks: usize,
}

impl<'a> Totals<'a> {
    /// `None` if plain sums will do, as no reading is missing.
    pub fn new(grid: &'a Grid, periods: &'a Periods, stamps: &[i64], values: &[f64]) -> Option<Self> {
        if periods.absent.is_empty() && !values.iter().any(|value| value.is_nan()) {
            return None;
        }
        let clock = Clock::new(grid.zone());
        let mut totals =
            Self { periods, clock, times: Default::default(), last_stamp: i64::MIN, telling_blanks: 0 };
        for (&stamp, value) in stamps.iter().zip(values) {
            for time in totals.times_of(stamp) {
                *(if value.is_nan() { &mut time.blanks } else { &mut time.values }) += 1;
            }
            if !value.is_nan() {
                totals.last_stamp = stamp;
            }
        }
        let open = || totals.times[0].values().filter(|time| time.values > 0);
        let blanks: usize = open().map(|time| time.blanks).sum();
        let share = blanks as f64 / (blanks + open().map(|time| time.values).sum::<usize>()) as f64;
        totals.telling_blanks = (LUCK.log(share).ceil() as usize).max(2);
        Some(totals)
    }

    /// A stamp's time of the week, and of the day. Readings with no fixed times are all alike.
    fn times_of(&mut self, stamp: i64) -> [&mut Time; 2] {
        let wall = if self.periods.weekly { self.clock.wall(stamp) } else { 0 };
        let [of_week, of_day] = &mut self.times;
        [of_week.entry(wall.rem_euclid(WEEK)).or_default(), of_day.entry(wall.rem_euclid(DAY)).or_default()]
    }

    /// The sum of the next period, whose present readings add up to `sum`. NaN if most of it is missing.
    pub fn complete(&mut self, period: i64, stamps: &[i64], values: &[f64], sum: f64) -> f64 {
        let absent = &self.periods.absent;
        let absent = &absent[absent.partition_point(|each| each.period < period)..];
        let absent =
            absent.iter().take_while(|each| each.period == period).map(|each| (each.stamp, f64::NAN));
        let mean = sum / values.iter().filter(|value| !value.is_nan()).count() as f64;
        let (mut present, mut missing, mut unfinished) = (Expected::default(), Expected::default(), false);
        let (weekly, last_stamp, telling_blanks) =
            (self.periods.weekly, self.last_stamp, self.telling_blanks);
        let is_closed = |time: &Time| time.values == 0 && time.blanks >= telling_blanks;
        let readings = || stamps.iter().copied().zip(values.iter().copied());
        for (stamp, value) in readings().chain(absent) {
            let [of_week, of_day] = self.times_of(stamp);
            if is_closed(of_week) || is_closed(of_day) {
                continue;
            }
            let expected = of_week.usual.or(of_day.usual).filter(|_| weekly).unwrap_or(mean);
            if value.is_nan() {
                missing.add(expected);
                unfinished |= weekly && stamp > last_stamp;
            } else {
                present.add(expected);
                present.signed |= value < 0.0;
            }
        }
        for (stamp, value) in readings().filter(|(_, value)| !value.is_nan()) {
            self.times_of(stamp).into_iter().for_each(|time| time.learn(value));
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

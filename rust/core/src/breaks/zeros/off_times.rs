//! The places in a day, a week or a year at which a series is closed: hours, days and off-seasons.

use super::Zeros;
use crate::breaks::clock::on_clock;
use crate::stats::Seasons;
use crate::time::Grid;

/// No more cycles than this are looked at, which keeps the work small.
const MOST_CYCLES: usize = 60;

#[derive(Debug, Clone, Default)]
pub struct OffTimes {
    /// For each row of the timeline, its steps on the local clock after the first one ahead.
    steps: Vec<i32>,
    cycles: Vec<Cycle>,
}

#[derive(Debug, Clone)]
struct Cycle {
    /// In steps. A year need not be a whole number of them.
    period: f64,
    /// For each step of the period that follows the origin.
    is_closed: Vec<bool>,
}

impl OffTimes {
    /// `values` are never negative. `clock` counts the steps of each row on the local clock, and runs on past the last value.
    pub fn find(values: &[f64], clock: &[u32], seasons: Seasons, grid: &Grid) -> Self {
        let year =
            grid.per_year().filter(|year| *year > 1.5 * f64::from(seasons.main) && grid.per_day() <= Some(1));
        let periods =
            [Some(f64::from(seasons.main)), seasons.long.map(f64::from), year].into_iter().flatten();
        Self::in_cycles(&on_clock(values, clock), clock, periods.filter(|period| *period > 1.0))
    }

    fn in_cycles(values: &[f64], clock: &[u32], periods: impl Iterator<Item = f64>) -> Self {
        let cycles = periods.filter(|period| 2.0 * period <= values.len() as f64);
        let mut cycles: Vec<_> =
            cycles.map(|period| Cycle { period, is_closed: off_places(values, period) }).collect();
        if let [day, week] = &mut cycles[..]
            && week.period % day.period == 0.0
        {
            week.take_over(day, values);
        }
        let steps = clock.iter().map(|&count| count as i32 - values.len() as i32).collect();
        cycles.retain(|cycle| cycle.is_closed.contains(&true));
        Self { steps, cycles }
    }

    pub fn is_empty(&self) -> bool {
        self.cycles.is_empty()
    }

    pub fn contains(&self, row: usize) -> bool {
        self.cycles.iter().any(|Cycle { period, is_closed }| {
            let place = f64::from(self.steps[row]).rem_euclid(*period).round() as usize;
            is_closed[place % is_closed.len()]
        })
    }
}

impl Cycle {
    /// A time of day is closed only on those days of the week on which it last had no sale, as a shop may have a late evening.
    fn take_over(&mut self, day: &mut Self, values: &[f64]) {
        let last_week = &values[values.len() - self.is_closed.len()..];
        let of_day = std::mem::take(&mut day.is_closed).into_iter().cycle();
        for ((is_closed, last), is_closed_daily) in self.is_closed.iter_mut().zip(last_week).zip(of_day) {
            *is_closed |= is_closed_daily && (*last == 0.0 || last.is_nan());
        }
    }
}

fn off_places(values: &[f64], period: f64) -> Vec<bool> {
    let (rows, lag) = (values.len(), period.round() as usize);
    let zeros = Zeros::new(values, lag);
    let is_closed = |place: usize| {
        let visits = (1..=MOST_CYCLES)
            .map_while(|back| (rows + place).checked_sub((back as f64 * period).round() as usize));
        zeros.closedness(visits.filter(|&row| row < rows)) > 0.0
    };
    (0..lag).map(is_closed).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn off_days(value: impl Fn(usize) -> f64) -> Vec<usize> {
        let found = OffTimes::in_cycles(
            &(0..70).map(value).collect::<Vec<_>>(),
            &Vec::from_iter(0..77),
            [7.0].into_iter(),
        );
        (0..7).filter(|day| found.contains(70 + day)).collect()
    }

    #[test]
    fn a_day_that_is_always_shut_is_off() {
        assert_eq!(off_days(|row| if row % 7 >= 5 { 0.0 } else { 9.0 }), [5, 6]);
    }

    #[test]
    fn a_stock_out_or_two_holidays_close_no_day() {
        assert!(off_days(|row| if (45..68).contains(&row) { 0.0 } else { 9.0 }).is_empty());
        assert!(off_days(|row| if row == 56 || row == 63 { 0.0 } else { 9.0 }).is_empty());
    }
}

//! Which times of the week a table's stamps show to be closed.

use super::opening::{Opening, THURSDAY};
use super::{DAY, Grid, SECOND};
use std::ops::Range;

/// A time counts as closed once the chance that it is empty by luck is below this.
const LUCK: f64 = 1e-3;
/// Weekends are so often closed that they need less proof.
const WEEKEND_LUCK: f64 = 0.03;
/// The same for all the steps of a week together, where each day may have hours of its own.
const ANY_STEP_LUCK: f64 = 0.05;
/// Rows at a time that has them this much more seldom than the busiest are strays. Trading on four Sundays
/// a year is still twice as often.
const STRAY_SHARE: f64 = 0.04;
/// A single row is a stray as soon as a month of weeks has passed without another.
const LONE_STRAY_SHARE: f64 = 0.25;
/// A series with more rows than this at one time of the week has a habit, whatever the others do.
const MOST_STRAYS: u64 = 2;

/// What `runs` of stamps skip on a wall-clock `grid`, strays aside, where that can hardly be chance.
pub(super) fn find_opening(grid: &Grid, runs: &[&[i64]]) -> Option<Opening> {
    let day = grid.steps_in(DAY).filter(|_| grid.step >= SECOND)?;
    let mut census = Census::take(grid, day, runs)?;
    census.forget_strays();
    census.opening()
}

/// For each step of the week: how often it had a row, and how often a series ran past it.
struct Census {
    day: usize,
    rows: Vec<u64>,
    chances: Vec<u64>,
    /// Whether some series has rows there as a habit, or has just begun to.
    is_habit: Vec<bool>,
    /// The length of the longest series, in steps.
    longest: usize,
}

impl Census {
    /// `None` as soon as it is plain that nothing is closed, or that the wall clock does not fit.
    fn take(grid: &Grid, day: usize, runs: &[&[i64]]) -> Option<Self> {
        let week = 7 * day;
        let mut census = Self {
            day,
            rows: vec![0; week],
            chances: vec![0; week],
            is_habit: vec![false; week],
            longest: 0,
        };
        let (mut own_rows, mut spans, mut habits) = (vec![0; week], Vec::new(), 0);
        for run in runs {
            let indexes = distinct_indexes(grid, run)?;
            let (Some(&first), Some(&last)) = (indexes.first(), indexes.last()) else { continue };
            habits += census.count_rows(&indexes, &mut own_rows);
            if habits == week {
                return None;
            }
            spans.push(first..last + 1);
        }
        census.count_chances(&spans);
        Some(census)
    }

    /// Adds the rows of one series, and gives the number of new habits. `own_rows` is scratch, and stays zero.
    fn count_rows(&mut self, indexes: &[i64], own_rows: &mut [u64]) -> usize {
        let (week, last) = (self.rows.len() as i64, indexes[indexes.len() - 1]);
        let weeks = (last - indexes[0] + 1) as f64 / week as f64;
        for index in indexes {
            own_rows[index.rem_euclid(week) as usize] += 1;
        }
        let mut new_habits = 0;
        // Backwards, so that each step is judged at its latest row.
        for &index in indexes.iter().rev() {
            let step = index.rem_euclid(week) as usize;
            let rows = std::mem::take(&mut own_rows[step]);
            self.rows[step] += rows;
            let is_regular = rows > MOST_STRAYS && rows as f64 > STRAY_SHARE * weeks;
            let has_begun = || last - index < week && indexes.binary_search(&(index - week)).is_ok();
            if !self.is_habit[step] && (is_regular || has_begun()) {
                self.is_habit[step] = true;
                new_habits += 1;
            }
        }
        new_habits
    }

    fn count_chances(&mut self, spans: &[Range<i64>]) {
        let week = self.chances.len();
        // How many more series start than end at each step, once their whole weeks are taken out.
        let (mut edges, mut whole_weeks) = (vec![0_i64; 2 * week], 0);
        for span in spans {
            let (from, length) =
                (span.start.rem_euclid(week as i64) as usize, (span.end - span.start) as usize);
            whole_weeks += (length / week) as u64;
            edges[from] += 1;
            edges[from + length % week] -= 1;
            self.longest = self.longest.max(length);
        }
        self.chances.fill(whole_weeks);
        let mut passing = 0;
        for (step, edge) in edges.iter().enumerate() {
            passing += edge;
            self.chances[step % week] += passing as u64;
        }
    }

    /// Carries on as if a time that has only strays had no rows. That takes a table in which rows are the rule:
    /// among sparse sales, a rare time is a quiet one.
    fn forget_strays(&mut self) {
        let share = |step: usize| self.rows[step] as f64 / self.chances[step].max(1) as f64;
        let (rows, chances) = self.totals((0..self.rows.len()).filter(|&step| self.is_habit[step]));
        if 2 * rows <= chances || rows == 0 {
            return;
        }
        let usual = rows as f64 / chances as f64;
        let is_stray = |&step: &usize| {
            let most = if self.rows[step] == 1 { LONE_STRAY_SHARE } else { STRAY_SHARE };
            !self.is_habit[step] && share(step) < most * usual
        };
        for step in (0..self.rows.len()).filter(is_stray).collect::<Vec<_>>() {
            self.rows[step] = 0;
        }
    }

    /// How often these steps lack a row. The first row of each of `proven` groups is not counted,
    /// as it is why the group is among them.
    fn absence(&self, steps: impl Iterator<Item = usize>, proven: usize) -> f64 {
        let (rows, chances) = self.totals(steps);
        (chances - rows + 1) as f64 / (chances + 2 - proven as u64) as f64
    }

    /// The rows and the chances of some steps.
    fn totals(&self, steps: impl Iterator<Item = usize>) -> (u64, u64) {
        steps.fold((0, 0), |(rows, chances), step| (rows + self.rows[step], chances + self.chances[step]))
    }

    /// The chances that these steps had, if they never had a row.
    fn missed(&self, steps: impl Iterator<Item = usize>) -> Option<f64> {
        match self.totals(steps) {
            (0, chances) => Some(chances as f64),
            _ => None,
        }
    }

    fn opening(&self) -> Option<Opening> {
        let (day, week) = (self.day, 7 * self.day);
        let times: Vec<_> = (0..day).map(|time| self.missed((time..week).step_by(day))).collect();
        // One outage takes out a whole day, so a day is one chance, however many steps it has.
        let days: Vec<_> =
            (0..7).map(|at| Some(self.missed(at * day..(at + 1) * day)? / day as f64)).collect();
        let usual = (0..week).filter(|step| times[step % day].is_none() && days[step / day].is_none());
        let absent = self.absence(usual, times.iter().filter(|missed| missed.is_none()).count());

        // Among many steps, some will be empty by luck.
        let nightly_luck = LUCK * (24.0 / day as f64).min(1.0);
        let is_closed_time = |time: usize| {
            self.longest > 2 * day && times[time].is_some_and(|missed| absent.powf(missed) < nightly_luck)
        };
        let has_weekend = match days[5 - THURSDAY..7 - THURSDAY] {
            [Some(saturdays), Some(sundays)] => {
                saturdays.min(sundays) >= 1.0 && absent.powf(saturdays + sundays) < WEEKEND_LUCK
            }
            _ => false,
        };
        let is_closed_day = |at: usize| {
            (has_weekend && (at + THURSDAY) % 7 >= 5)
                || (self.longest > 2 * week && days[at].is_some_and(|missed| absent.powf(missed) < LUCK))
        };
        let by_day = self.hours_differ_by_day();
        Opening::new(day, |step| {
            self.rows[step] > 0 || !(by_day || is_closed_day(step / day) || is_closed_time(step % day))
        })
    }

    /// Whether any empty step can be taken as closed, as a short Saturday needs: after a few weeks of
    /// nearly full data.
    fn hours_differ_by_day(&self) -> bool {
        let week = 7 * self.day;
        let seen = || (0..week).filter(|&step| self.rows[step] > 0);
        let absent = self.absence(seen(), seen().count());
        self.longest > 3 * week && absent.powi((self.longest / week) as i32) * (week as f64) < ANY_STEP_LUCK
    }
}

/// The rising indexes of a run's stamps, or `None` if the wall clock runs backwards among them.
fn distinct_indexes(grid: &Grid, run: &[i64]) -> Option<Vec<i64>> {
    let (mut cursor, mut indexes, mut last_stamp) = (grid.cursor(), Vec::with_capacity(run.len()), None);
    for &stamp in run {
        // Stamps that are off the grid are reported when the rows are placed.
        let Some(index) = cursor.position(stamp) else { continue };
        if indexes.last().is_none_or(|&last| index > last) {
            indexes.push(index);
            last_stamp = Some(stamp);
        } else if last_stamp != Some(stamp) && !grid.has_bins() {
            return None;
        }
    }
    Some(indexes)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::time::{Axis, weekday};

    /// The open weekdays of a year of working days, and of these other days. Day 2 is a Saturday.
    fn open_days(others: &[i64]) -> Vec<usize> {
        let days = (0..365).filter(|day| weekday(*day) < 5 || others.contains(day));
        let run: Vec<i64> = days.map(|day| day * DAY).collect();
        find_opening(&Grid::new(Axis::Wall, DAY, None), &[&run]).unwrap().weekdays()
    }

    #[test]
    fn a_stray_saturday_opens_nothing() {
        assert_eq!(open_days(&[72]), [0, 1, 2, 3, 4]);
    }

    #[test]
    fn saturdays_in_one_season_or_of_late_are_open() {
        assert_eq!(open_days(&[72, 79, 86, 93]), [0, 1, 2, 3, 4, 5]);
        assert_eq!(open_days(&[352, 359]), [0, 1, 2, 3, 4, 5]);
    }
}

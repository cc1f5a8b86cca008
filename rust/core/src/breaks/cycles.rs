//! The spans of rows that the scan compares, for one series.

use crate::holes::{self, LEVEL_ROWS, Spans};
use crate::stats::{Seasons, has_holes};
use crate::time::{DAYS_IN_YEAR, Grid};

/// With fewer weeks than this, sub-daily rows are compared with the days around them.
const LEAST_WEEKS: usize = 3;
/// A peak or a dip of its own is a small part of this many times as many.
const LEVELS_BEFORE: usize = 3;
/// A departure that outlasts this many seasons, such as half a year of weeks, is a new level.
const SHOCK_SEASONS: usize = 26;
/// So is one that outlasts this many years.
const SHOCK_YEARS: f64 = 1.5;
/// A peak tied to a weekday or a month's end moves by this many days from one time to the next.
const CALENDAR_SLACK_DAYS: usize = 2;

/// A lag at which a peak may recur, give or take `slack` rows.
#[derive(Clone, Copy)]
pub struct Recurrence {
    pub lag: f64,
    pub slack: usize,
}

pub struct Cycles {
    /// The shortest season, or 1.
    pub main: usize,
    /// The longest season that the series holds enough of to compare rows by, or 1.
    pub longest: usize,
    pub per_day: usize,
    /// How many rows show a level.
    pub level_rows: usize,
    /// The most rows that a shock lasts.
    pub longest_shock: usize,
    /// The week of sub-daily data, and the year.
    week: Option<usize>,
    year: Option<f64>,
}

impl Cycles {
    pub fn new(seasons: Seasons, grid: &Grid, rows: usize) -> Self {
        let (main, year) = (seasons.main as usize, grid.per_year());
        let week = grid.per_week().filter(|&week| main > 1 && week > main);
        let years = |count: f64| year.map_or(usize::MAX, |year| (count * year) as usize);
        Self {
            main,
            longest: week.filter(|week| LEAST_WEEKS * week <= rows).unwrap_or(main),
            per_day: grid.per_day().unwrap_or(1),
            level_rows: main.max(LEVEL_ROWS).min(years(0.25).max(LEVEL_ROWS / 2)),
            longest_shock: (SHOCK_SEASONS * main.max(LEVEL_ROWS / 2))
                .min(years(SHOCK_YEARS))
                .min(rows / 3)
                .max(2),
            week,
            year,
        }
    }

    pub fn fill_holes(&self, values: &mut [f64]) {
        if has_holes(values) {
            holes::fill(values, Spans { seasons: [self.longest, self.main], level_rows: self.level_rows });
        }
    }

    /// The least whole number of the longest seasons that spans `rows`.
    pub fn stride(&self, rows: usize) -> usize {
        rows.max(LEVEL_ROWS - 1).next_multiple_of(self.longest)
    }

    /// How many rows show where a series was before a step of `width`. A weekend is a small part of them.
    pub fn rows_before(&self, width: usize) -> usize {
        (LEVELS_BEFORE * self.level_rows.max(width)).max(self.week.unwrap_or(0))
    }

    /// Whether a series of `len` rows shows the step at `row` in another week, or whatever its longest season is.
    pub fn has_other_season(&self, row: usize, len: usize) -> bool {
        let season = self.week.unwrap_or(self.main);
        row > season || row + season < len
    }

    /// The seasons, and the month, the quarter and the year where those are longer.
    pub fn recurrences(&self) -> impl Iterator<Item = Recurrence> {
        let seasons = [Some(self.main), self.week].into_iter().flatten().filter(|&season| season > 1);
        let main = self.main as f64;
        let slack = move |year: f64| ((CALENDAR_SLACK_DAYS + 1) as f64 * year / DAYS_IN_YEAR).ceil() as usize;
        let calendar = self.year.into_iter().flat_map(move |year| {
            [year / 12.0, year / 4.0, year].map(|lag| Recurrence { lag, slack: slack(year) })
        });
        let exact = seasons.map(|season| Recurrence { lag: season as f64, slack: 0 });
        exact.chain(calendar.filter(move |each| each.lag >= main.max(4.0)))
    }
}

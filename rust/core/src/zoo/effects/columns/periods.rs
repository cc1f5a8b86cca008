//! The periods that effects are estimated on, and the days that each covers.

use super::civil::{month_of, month_start, weekday};
use crate::stats::{count_present, mean, repeating_lag};
use crate::time::{DAYS_IN_YEAR, Grid};
use crate::zoo::series::History;
use std::borrow::Cow;
use std::ops::Range;

/// A day of sub-daily data counts if this share of its rows was observed. With fewer, its mean is that of some hours.
const WHOLE_DAY: f64 = 0.9;
/// With fewer periods after the first season, the terms that nobody asked for could fit any noise.
const LEAST_ERRORS: usize = 20;

/// In weeks.
const LONGEST_RHYTHM: usize = 13;

/// What a period is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Pace {
    /// A day of several rows.
    Hours,
    Days,
    /// So many days: 7 for weekly data.
    Weeks(i32),
    /// So many months: 3 for quarterly data.
    Months(i32),
    /// A row that has no date, or that spans a year or more.
    Steps,
}

impl Pace {
    pub fn of(grid: &Grid) -> Self {
        match grid.step_seconds().map(|seconds| seconds / 86_400.0) {
            Some(..1.0) => Self::Hours,
            Some(1.0) => Self::Days,
            Some(days @ ..30.1) => Self::Weeks(days.round() as i32),
            Some(days @ ..360.0) => Self::Months((days / 30.44).round() as i32),
            _ => Self::Steps,
        }
    }

    pub fn is_daily(self) -> bool {
        matches!(self, Self::Hours | Self::Days)
    }

    /// The latest rows that effects are estimated from. Habits change, and older rows would cost more than they tell.
    pub fn training_rows(self, grid: &Grid) -> usize {
        let years = match self {
            Self::Hours | Self::Days => 5.2,
            Self::Weeks(_) => 12.0,
            Self::Months(_) => 20.0,
            Self::Steps => return 2000,
        };
        (years * grid.per_year().unwrap_or(1.0)) as usize
    }
}

pub struct Periods {
    pub pace: Pace,
    /// The first day that each covers. At `Pace::Steps`, its position in the history.
    pub first_days: Vec<i32>,
    /// The day after the last period.
    end_day: i32,
    /// Each one's weekday or month.
    pub places: Vec<u16>,
    /// The periods in a season.
    pub season: usize,
    /// Those of the pattern that is left to the filters: the season, or a rhythm of some weeks.
    pub rhythm: usize,
    rows: Range<usize>,
    /// At `Pace::Hours`, where each period starts among `rows`, and where the last one ends.
    bounds: Vec<usize>,
}

impl Periods {
    /// `rows` is not empty. A weekly stamp is the first day of its week if `stamps_start`, and else the last.
    pub fn new(history: &History, rows: Range<usize>, stamps_start: bool) -> Self {
        let grid = &history.schema.grid;
        let (pace, moments) = (Pace::of(grid), &history.timeline.moments[rows.clone()]);
        let mut bounds = Vec::new();
        let first_days: Vec<i32> = match pace {
            Pace::Hours => {
                bounds.push(0);
                bounds.extend((1..moments.len()).filter(|&row| moments[row].day > moments[row - 1].day));
                let days = bounds.iter().map(|&row| moments[row].day).collect();
                bounds.push(moments.len());
                days
            }
            Pace::Days => moments.iter().map(|moment| moment.day).collect(),
            Pace::Weeks(days) => moments
                .iter()
                .map(|moment| if stamps_start { moment.day } else { moment.day + 1 - days })
                .collect(),
            Pace::Months(months) => {
                // A stamp late in its month ends its period.
                let back = if moments[0].day_of_month > 21 { months - 1 } else { 0 };
                let first = month_of(moments[0].day) - back;
                (0..moments.len() as i32).map(|period| month_start(first + period * months)).collect()
            }
            Pace::Steps => rows.clone().map(|row| row as i32).collect(),
        };
        let last = first_days[first_days.len() - 1];
        let end_day = match pace {
            Pace::Weeks(days) => last + days,
            Pace::Months(months) => month_start(month_of(last) + months),
            _ => last + 1,
        };
        let (places, season) = match pace {
            Pace::Months(months) => {
                (moments.iter().map(|moment| u16::from(moment.month) - 1).collect(), (12 / months) as usize)
            }
            Pace::Steps => (vec![0; rows.len()], 1),
            _ => {
                let places: Vec<u16> = first_days.iter().map(|&day| u16::from(weekday(day))).collect();
                let open_days = grid.per_week().zip(grid.per_day()).map_or(7, |(week, day)| week / day);
                (places, if matches!(pace, Pace::Weeks(days) if days % 7 == 0) { 1 } else { open_days })
            }
        };
        Self { pace, first_days, end_day, places, season, rhythm: season, rows, bounds }
    }

    /// Rows with no dates get the season that their values show. Weeks get any rhythm, so that the year does not take it.
    pub fn with_season_of(mut self, history: &History) -> Self {
        if !history.schema.grid.has_calendar() && history.observed_rows() > 0 {
            self.season = repeating_lag(&history.filled);
            self.rhythm = self.season;
        } else if self.pace == Pace::Weeks(7) && history.observed_rows() > 0 {
            self.rhythm =
                Some(repeating_lag(&history.filled)).filter(|weeks| *weeks <= LONGEST_RHYTHM).unwrap_or(1);
        }
        self
    }

    pub fn len(&self) -> usize {
        self.first_days.len()
    }

    pub fn is_short(&self) -> bool {
        self.len() < self.season + LEAST_ERRORS
    }

    pub fn rows(&self) -> Range<usize> {
        self.rows.clone()
    }

    /// From the first day of the first period to the last day of the last.
    pub fn span(&self) -> Range<i32> {
        self.first_days[0]..self.end_day
    }

    pub fn years(&self) -> f64 {
        if self.pace == Pace::Steps { 0.0 } else { self.span().len() as f64 / DAYS_IN_YEAR }
    }

    pub fn days(&self, period: usize) -> Range<i32> {
        let first = self.first_days[period];
        if self.pace.is_daily() {
            return first..first + 1;
        }
        first..self.first_days.get(period + 1).copied().unwrap_or(self.end_day)
    }

    /// `None` beyond the span, and on a day that the grid skips.
    pub fn covering(&self, day: i32) -> Option<usize> {
        let span = self.span();
        if !span.contains(&day) {
            return None;
        }
        if span.len() == self.len() {
            return Some((day - span.start) as usize);
        }
        let period = self.first_days.partition_point(|&first| first <= day) - 1;
        self.days(period).contains(&day).then_some(period)
    }

    /// Counted from the first of `rows()`.
    pub fn rows_of(&self, period: usize) -> Range<usize> {
        if self.pace == Pace::Hours {
            self.bounds[period]..self.bounds[period + 1]
        } else {
            period..period + 1
        }
    }

    /// From a value for each of `rows()` to one for each period.
    pub fn means<'v>(&self, values: &'v [f64]) -> Cow<'v, [f64]> {
        if self.pace != Pace::Hours {
            return Cow::Borrowed(values);
        }
        let days = self.bounds.windows(2).map(|bounds| &values[bounds[0]..bounds[1]]);
        let least = WHOLE_DAY * days.clone().map(<[f64]>::len).sum::<usize>() as f64 / self.len() as f64;
        days.map(|day| if count_present(day) as f64 >= least { mean(day) } else { f64::NAN }).collect()
    }

    /// From a value for each period to one for each of `rows()`.
    pub fn to_rows<T: Copy>(&self, values: Vec<T>) -> Vec<T> {
        if self.pace != Pace::Hours {
            return values;
        }
        let mut spread = Vec::with_capacity(self.rows.len());
        for (value, &end) in values.into_iter().zip(&self.bounds[1..]) {
            spread.resize(end, value);
        }
        spread
    }
}

//! One series, made ready for models: cut to the rows that matter, with its calendar.

use super::support::without_returns;
use crate::breaks::OffTimes;
use crate::calendar::Calendar;
use crate::features::{Frame, Names, Signals, Timeline};
use crate::holes::{bridged, filled};
use crate::panel::{AttributeValue, Kind, Lever, Panel, Schema, Series};
use crate::stats::{Seasons, count_present, range};
use crate::time::Moment;
use std::borrow::Cow;

/// Models train on this many of the latest rows at most.
pub const TRAINING_ROWS: usize = 200_000;
/// With fewer years, a yearly shape cannot be told from a wandering level.
pub const LEAST_YEARS: f64 = 1.15;
/// The steps past the last forecast that a term may read, beyond a day.
const LONGEST_LEAD: usize = 3;
const FAR_DAYS: usize = 14;

/// The three forms of the target have a value for each row up to the origin.
#[derive(Clone)]
pub struct History<'a> {
    pub schema: &'a Schema,
    pub target_index: usize,
    /// The target as the table has it, as a share of the capacity if there is one. NaN where it is blank.
    pub recorded: Cow<'a, [f64]>,
    /// What models learn from. It is `recorded` without returns, until effects and breaks are taken out.
    pub observed: Cow<'a, [f64]>,
    /// What terms read: `observed` with no holes.
    pub filled: Cow<'a, [f64]>,
    pub predictors: Vec<Cow<'a, [f64]>>,
    /// For each row of the timeline, or empty.
    pub capacities: Vec<f64>,
    /// Weekends, holidays and events.
    pub calendar: &'a Calendar,
    /// `Panel::attributes`.
    pub attributes: &'a [AttributeValue],
    /// The last of `predictors` are the rivals' values of these.
    pub levers: &'a [Lever],
    /// The position at which the series first sold, or will.
    pub launch: i64,
    pub timeline: Timeline,
    /// The last step that is to be forecast.
    pub steps_ahead: usize,
    /// Whether effects have taken holidays and the year out of `observed`.
    pub is_calendar_adjusted: bool,
}

impl<'a> History<'a> {
    /// The last `rows` rows, with a timeline that runs `ahead` steps and a day past them.
    pub fn new(panel: &'a Panel, series: &Series<'a>, rows: usize, ahead: usize) -> Self {
        let schema = panel.schema();
        let earliest = series.target.len().saturating_sub(rows.max(1));
        let first =
            earliest + series.target[earliest..].iter().position(|value| !value.is_nan()).unwrap_or(0);
        let per_day = schema.grid.per_day().unwrap_or(1);
        let end = series.target.len() + ahead + per_day + LONGEST_LEAD;

        let mut recorded = Cow::Borrowed(&series.target[first..]);
        let mut capacities = Vec::new();
        if let Some(capacity) = &series.capacity {
            recorded = recorded.iter().zip(first..).map(|(&value, row)| capacity.share(row, value)).collect();
            capacities = (first..end).map(|row| capacity.at(row)).collect();
        }
        let predictors = series.predictors.iter().zip(&schema.predictors).map(|(values, predictor)| {
            let values = &values[first.min(values.len())..end.min(values.len())];
            bridged(values, per_day, predictor.kind == Kind::Numeric)
        });
        let mut predictors: Vec<_> = predictors.collect();
        for (column, mut values) in
            predictors.iter_mut().rev().zip(panel.rival_values(series).into_iter().rev())
        {
            values.truncate(end);
            *column = values.split_off(first.min(values.len())).into();
        }
        let observed = without_returns(recorded.clone());
        let marks = schema.holiday.map_or(&[][..], |column| &predictors[column]);
        let start = series.start + first as i64;
        Self {
            schema,
            target_index: series.target_index,
            timeline: timeline(schema, series.calendar, marks, start, panel.moments(start, end - first)),
            filled: filled(observed.clone(), schema.grid.season()),
            observed,
            recorded,
            predictors,
            capacities,
            calendar: series.calendar,
            attributes: series.attributes,
            levers: panel.rival_levers(),
            launch: launch(series, end),
            steps_ahead: ahead.saturating_sub(1),
            is_calendar_adjusted: false,
        }
    }

    /// The same without its first `rows` rows.
    pub fn skip(&mut self, rows: usize) {
        for values in
            [&mut self.recorded, &mut self.observed, &mut self.filled].into_iter().chain(&mut self.predictors)
        {
            *values = values.get(rows..).unwrap_or_default().to_vec().into();
        }
        self.capacities.drain(..rows.min(self.capacities.len()));
        let marks = self.schema.holiday.map_or(&[][..], |column| &self.predictors[column]);
        let left = self.timeline.moments[rows..].to_vec();
        self.timeline = timeline(self.schema, self.calendar, marks, self.position(rows), left);
    }

    pub fn rows(&self) -> usize {
        self.observed.len()
    }

    /// The last row, from which steps ahead are counted.
    pub fn origin(&self) -> usize {
        self.rows() - 1
    }

    pub fn position(&self, row: usize) -> i64 {
        self.timeline.start + row as i64
    }

    /// The row at a position on the grid, if that is up to the origin.
    pub fn row_at(&self, position: i64) -> Option<usize> {
        let row = usize::try_from(position.checked_sub(self.timeline.start)?).ok()?;
        (row < self.rows()).then_some(row)
    }

    /// It is `rows()` where there is none.
    pub fn first_row_after(&self, position: i64) -> usize {
        position.saturating_sub(self.timeline.start).saturating_add(1).clamp(0, self.rows() as i64) as usize
    }

    pub fn observed_rows(&self) -> usize {
        count_present(&self.observed)
    }

    pub fn is_blank(&self) -> bool {
        self.observed.iter().all(|value| value.is_nan())
    }

    pub fn seasons(&self) -> Seasons {
        Seasons::of(&self.schema.grid, &self.filled)
    }

    pub fn off_times(&self, seasons: Seasons) -> OffTimes {
        if range(&self.observed)[0] != 0.0 {
            return OffTimes::default();
        }
        // The first sales at a time that was closed look wild, and are set aside. They still show that it has opened.
        let with_sales = |(&observed, &recorded): (&f64, &f64)| {
            if observed.is_nan() && recorded > 0.0 { recorded } else { observed }
        };
        let values: Vec<f64> = self.observed.iter().zip(&*self.recorded).map(with_sales).collect();
        OffTimes::find(&values, &self.timeline.clock, seasons, &self.schema.grid)
    }

    /// Whether the horizon is so long that the level cannot stand in for the time of year.
    pub fn looks_far_ahead(&self) -> bool {
        self.steps_ahead > FAR_DAYS * self.schema.grid.per_day().unwrap_or(1)
    }

    pub fn spans_years(&self) -> bool {
        self.schema.grid.per_year().is_some_and(|year| self.rows() as f64 > LEAST_YEARS * year)
    }

    /// Whether any that varies is left to the search, beside the holidays.
    pub fn has_predictors(&self) -> bool {
        (0..self.predictors.len()).any(|column| self.is_informative(column))
    }

    pub fn is_informative(&self, column: usize) -> bool {
        let mut present = self.predictors[column].iter().take(self.rows()).filter(|value| !value.is_nan());
        Some(column) != self.schema.holiday
            && present.next().is_some_and(|first| present.any(|value| value != first))
    }

    /// The rows at which a predictor moves after it has rested, as a flag or rain does.
    pub fn occasions(&self) -> Vec<usize> {
        const RESTING_ROWS: usize = 3;
        let mut rows = Vec::new();
        for values in (0..self.predictors.len())
            .filter(|&column| Some(column) != self.schema.holiday)
            .map(|column| &self.predictors[column])
        {
            let moves = |window: &[f64]| {
                (window[RESTING_ROWS] - window[0]).abs() > 0.0
                    && window[1..RESTING_ROWS].iter().all(|value| *value == window[0])
            };
            let windows =
                values[..values.len().min(self.rows())].windows(RESTING_ROWS + 1).zip(RESTING_ROWS..);
            rows.extend(windows.filter(|(window, _)| moves(window)).map(|(_, row)| row));
        }
        rows.sort_unstable();
        rows.dedup();
        rows
    }

    /// What a predictor is the rivals' value of, if it is one of those.
    pub fn lever(&self, column: usize) -> Option<Lever> {
        self.levers.get((column + self.levers.len()).checked_sub(self.predictors.len())?).copied()
    }

    pub fn has_holidays(&self) -> bool {
        self.timeline.holidays.contains(&true)
    }

    pub fn signals(&self, target: Vec<f64>, stride: usize) -> Signals<'_> {
        Signals::new(Frame { target, predictors: &self.predictors, timeline: &self.timeline }, stride)
    }
}

/// A series that has yet to sell is launched in its first active row ahead, before the row `end`.
fn launch(series: &Series, end: usize) -> i64 {
    let is_active = |row: &usize| series.capacity.is_none_or(|capacity| capacity.at(*row) > 0.0);
    let has_sold = |row: &usize| series.target.get(*row).is_none_or(|value| value.abs() > 0.0);
    let ahead = series.target.len() + series.steps.start - 1;
    series.start
        + (0..series.target.len()).chain(ahead..end).filter(is_active).find(has_sold).unwrap_or(end) as i64
}

/// `marks` is the holiday column, which may end early.
fn timeline(
    schema: &Schema,
    calendar: &Calendar,
    marks: &[f64],
    start: i64,
    moments: Vec<Moment>,
) -> Timeline {
    let rows = moments.len();
    let mut timeline = Timeline::new(start, moments, vec![false; rows], schema.grid.per_day().unwrap_or(1));
    if calendar.has_country() {
        for (weekend, moment) in timeline.weekends.iter_mut().zip(&timeline.moments) {
            *weekend = calendar.is_weekend(moment.day);
        }
        for holiday in calendar.holidays() {
            let first = timeline.moments.partition_point(|moment| moment.day < holiday.day);
            let count =
                timeline.moments[first..].iter().take_while(|moment| moment.day == holiday.day).count();
            timeline.holidays[first..][..count].fill(true);
        }
    }
    for (holiday, mark) in timeline.holidays.iter_mut().zip(marks) {
        *holiday |= *mark > 0.0;
    }
    timeline.mark_days_off();
    timeline
}

pub fn names(schema: &Schema, target_index: usize) -> Names<'_> {
    Names { target: &schema.targets[target_index], predictors: &schema.predictors, holiday: schema.holiday }
}

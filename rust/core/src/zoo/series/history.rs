//! One series, made ready for models: cut to the rows that matter, with its calendar.

use super::scale::Scale;
use crate::features::{Frame, Names, Signals, Timeline, fill_short_holes};
use crate::panel::{Kind, Panel, Schema, Series};
use crate::stats::mean;
use std::borrow::Cow;

/// Models train on this many of the latest rows at most.
pub const TRAINING_ROWS: usize = 200_000;

pub struct History<'a> {
    pub schema: &'a Schema,
    pub target_index: usize,
    /// Starts and ends with an observed value.
    pub observed: Cow<'a, [f64]>,
    /// The target as terms read it: with no holes.
    pub filled: Cow<'a, [f64]>,
    /// Weekends, holidays and events.
    pub calendar: &'a crate::calendar::Calendar,
    /// `Panel::attributes`.
    pub attributes: &'a [u64],
    pub predictors: Vec<Cow<'a, [f64]>>,
    pub timeline: Timeline,
}

impl<'a> History<'a> {
    /// The last `rows` rows, with a calendar that runs `ahead` steps and a day past them.
    pub fn new(panel: &'a Panel, series: &Series<'a>, rows: usize, ahead: usize) -> Self {
        let schema = panel.schema();
        let cut = series.target.len().saturating_sub(rows);
        let cut = cut + series.target[cut..].iter().take_while(|value| value.is_nan()).count();
        let cut = cut + rows_before_launch(&series.target[cut..]);
        let observed = &series.target[cut..];
        let per_day = schema.grid.per_day().unwrap_or(1);
        let len = observed.len() + ahead + per_day + 3;
        let predictors = series.predictors.iter().zip(&schema.predictors).map(|(values, predictor)| {
            let values = &values[cut.min(values.len())..(cut + len).min(values.len())];
            fill_short_holes(values, short_hole(schema), predictor.kind == Kind::Numeric)
        });
        let predictors: Vec<_> = predictors.collect();
        let start = series.start + cut as i64;
        let moments = schema.grid.moments(start, len);
        let mut holidays = Vec::with_capacity(len);
        for day in moments.chunk_by(|one, next| one.day == next.day) {
            holidays.resize(holidays.len() + day.len(), panel.holidays().binary_search(&day[0].day).is_ok());
        }
        if let Some(column) = schema.holiday {
            holidays.iter_mut().zip(&*predictors[column]).for_each(|(holiday, flag)| *holiday |= *flag > 0.0);
        }
        let timeline = Timeline::new(start, moments, holidays, per_day);
        let filled = Cow::Owned(crate::breaks::cleaned(observed.to_vec(), schema.grid.season()));
        static NO_DAYS: crate::calendar::Calendar = crate::calendar::Calendar {};
        Self {
            schema,
            target_index: series.target_index,
            observed: Cow::Borrowed(observed),
            filled,
            calendar: &NO_DAYS,
            attributes: &[],
            predictors,
            timeline,
        }
    }

    pub fn rows(&self) -> usize {
        self.observed.len()
    }

    pub fn origin(&self) -> usize {
        self.observed.len() - 1
    }

    pub fn position(&self, row: usize) -> i64 {
        self.timeline.start + row as i64
    }

    pub fn observed_rows(&self) -> usize {
        mean(&self.observed).1
    }

    /// Yearly terms that were fitted on much less than this extrapolate wildly.
    pub fn spans_years(&self) -> bool {
        self.schema.grid.per_year().is_some_and(|year| self.rows() as f64 > 1.15 * year)
    }

    pub fn has_holidays(&self) -> bool {
        self.timeline.holidays.contains(&true)
    }

    pub fn scaled(&self, scale: Scale) -> Vec<f64> {
        scale.forward_all(&self.observed)
    }

    pub fn signals(&self, target: Vec<f64>, stride: usize) -> Signals<'_> {
        Signals::new(Frame { target, predictors: &self.predictors, timeline: &self.timeline }, stride)
    }
}

pub fn names(schema: &Schema, target_index: usize) -> Names<'_> {
    Names { target: &schema.targets[target_index], predictors: &schema.predictors, holiday: schema.holiday }
}

/// The longest hole that is filled and then counts as data.
pub fn short_hole(schema: &Schema) -> usize {
    (schema.grid.per_day().unwrap_or(1) / 8).max(3)
}

/// Zeros that pad a steady seller up to its launch say nothing of it. Intermittent demand keeps its own.
fn rows_before_launch(target: &[f64]) -> usize {
    const LEAST_ROWS: usize = 7;
    let is_idle = |value: &f64| *value == 0.0 || value.is_nan();
    let (padding, rest) = target.split_at(target.iter().take_while(|value| is_idle(value)).count());
    let pauses = || rest.split(|value| *value != 0.0).map(<[f64]>::len);
    let is_steady = || 6 * pauses().sum::<usize>() <= rest.len() && pauses().all(|pause| pause < LEAST_ROWS);
    if padding.len().min(rest.len()) >= LEAST_ROWS && is_steady() { padding.len() } else { 0 }
}

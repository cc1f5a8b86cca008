//! One series, made ready for models: cut to the rows that matter, with its calendar.

use super::scale::Scale;
use super::stats::{mean, range, sample};
use crate::features::{Calendar, Frame, Names, Signals, fill_short_holes};
use crate::panel::{Kind, Panel, Schema, Series};
use std::borrow::Cow;

/// Models train on this many of the latest rows at most.
pub const TRAINING_ROWS: usize = 200_000;

pub struct History<'a> {
    pub schema: &'a Schema,
    pub target_index: usize,
    /// Starts and ends with an observed value.
    pub observed: &'a [f64],
    pub predictors: Vec<Cow<'a, [f64]>>,
    pub calendar: Calendar,
}

impl<'a> History<'a> {
    /// The last `rows` rows, with a calendar that runs `ahead` steps and a day past them.
    pub fn new(panel: &'a Panel, series: &Series<'a>, rows: usize, ahead: usize) -> Self {
        let schema = panel.schema();
        let cut = series.target.len().saturating_sub(rows);
        let cut = cut + series.target[cut..].iter().take_while(|value| value.is_nan()).count();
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
        let calendar = Calendar::new(start, moments, holidays, per_day);
        Self { schema, target_index: series.target_index, observed, predictors, calendar }
    }

    pub fn rows(&self) -> usize {
        self.observed.len()
    }

    pub fn origin(&self) -> usize {
        self.observed.len() - 1
    }

    pub fn position(&self, row: usize) -> i64 {
        self.calendar.start + row as i64
    }

    pub fn observed_rows(&self) -> usize {
        mean(self.observed).1
    }

    /// Yearly terms that were fitted on much less than this extrapolate wildly.
    pub fn spans_years(&self) -> bool {
        self.schema.grid.per_year().is_some_and(|year| self.rows() as f64 > 1.15 * year)
    }

    pub fn has_holidays(&self) -> bool {
        self.calendar.holidays.contains(&true)
    }

    pub fn scaled(&self, scale: Scale) -> Vec<f64> {
        scale.forward_all(self.observed)
    }

    pub fn signals(&self, target: Vec<f64>, stride: usize) -> Signals<'_> {
        Signals::new(Frame { target, predictors: &self.predictors, calendar: &self.calendar }, stride)
    }
}

pub fn names(schema: &Schema, target_index: usize) -> Names<'_> {
    Names { target: &schema.targets[target_index], predictors: &schema.predictors, holiday: schema.holiday }
}

/// The longest hole that is filled and then counts as data.
pub fn short_hole(schema: &Schema) -> usize {
    (schema.grid.per_day().unwrap_or(1) / 8).max(3)
}

/// The target as terms read it: without lone wild values, and with no holes.
pub fn cleaned(mut values: Vec<f64>, season: usize) -> Vec<f64> {
    tame_wild_values(&mut values, season);
    fill_from_the_past(&mut values, season);
    values
}

/// A hole repeats the last season, moved by the latest change from it, which fades.
fn fill_from_the_past(values: &mut [f64], season: usize) {
    for at in 1..values.len() {
        if values[at].is_nan() {
            values[at] = match at.checked_sub(season + 1) {
                Some(before) if season > 1 => values[before + 1] + 0.8 * (values[at - 1] - values[before]),
                _ => values[at - 1],
            };
        }
    }
}

/// Tames the few values that leap over a wide fence and come back, as a meter's glitches do. One of
/// them would otherwise spoil every long average after it. Peaks that recur with the season stay.
fn tame_wild_values(values: &mut [f64], season: usize) {
    const FENCE: f64 = 3.0;
    const LONGEST_LEAP: usize = 3;
    let usual = |mut sample: Vec<f64>| {
        let (skipped, last) =
            (sample.len() / 50 + 1, sample.len().checked_sub(1).filter(|last| *last >= 15)?);
        Some([skipped, last - skipped].map(|rank| *sample.select_nth_unstable_by(rank, f64::total_cmp).1))
    };
    let is_beyond = |[low, high]: [f64; 2], fence: f64, value: f64| {
        (value < low - fence * (high - low)) | (value > high + fence * (high - low))
    };
    // A sample clears most series. It is no basis for a change, since it may miss a place in the season.
    let is_suspect = |usual: &[f64; 2]| range(values).iter().any(|&end| is_beyond(*usual, 0.5 * FENCE, end));
    let all = usual(sample(values, 500)).filter(is_suspect).and_then(|_| usual(sample(values, usize::MAX)));
    let Some([low, high]) = all.filter(|[low, high]| low < high) else { return };
    let wild: Vec<bool> = values.iter().map(|&value| is_beyond([low, high], FENCE, value)).collect();
    let recurs = |at: usize| {
        let lags = [season, 7 * season, 52 * season].into_iter().filter(|_| season > 1);
        let is_wild = |row: Option<usize>| row.and_then(|row| wild.get(row)) == Some(&true);
        lags.flat_map(|lag| [at.checked_sub(lag), Some(at + lag)]).any(is_wild)
    };
    let mut start = 0;
    for run in wild.chunk_by(|one, next| one == next) {
        let rows = start..start + run.len();
        start = rows.end;
        // Two or more at the very end may be a new level.
        let longest = if rows.end == values.len() { 1 } else { LONGEST_LEAP };
        if run[0] && run.len() <= longest && !rows.clone().any(recurs) {
            values[rows].iter_mut().for_each(|value| *value = value.clamp(low, high));
        }
    }
}

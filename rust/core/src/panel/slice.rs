//! Parts of a panel: some series, some predictors, the latest rows, or what was known earlier.

use super::limits::check_forecast_rows;
use super::steps::{Edge, Horizon};
use super::{Entry, Panel, Schema, trim_end};
use crate::Result;
use std::ops::Range;
use std::sync::Arc;

/// A panel as it stood at an earlier time.
#[derive(Debug, Clone)]
pub struct Cut {
    pub panel: Panel,
    /// For each of its series, the index in the whole panel.
    pub kept: Vec<usize>,
    /// What came true at each series' `steps`, one series after another; NaN where that is unknown.
    pub actual: Vec<f64>,
}

impl Panel {
    fn with(&self, entries: Vec<Entry>, extents: Vec<Range<usize>>) -> Self {
        let (names, values) = (self.names.clone(), self.values.clone());
        Self { schema: self.schema.clone(), names, entries, extents, values, holidays: self.holidays.clone() }
    }

    /// The series at `indices`, which must rise.
    pub fn select(&self, indices: &[usize]) -> Self {
        let entries = indices.iter().map(|&index| self.entries[index].clone()).collect();
        self.with(entries, indices.iter().flat_map(|&index| self.extents(index)).cloned().collect())
    }

    /// The same series with only the predictors at `indices`, which must rise.
    pub fn select_predictors(&self, indices: &[usize]) -> Self {
        let columns = || std::iter::once(0).chain(indices.iter().map(|index| index + 1));
        let extents = (0..self.len())
            .flat_map(|series| columns().map(move |column| self.extents(series)[column].clone()));
        let schema = Schema {
            predictors: indices.iter().map(|&index| self.schema.predictors[index].clone()).collect(),
            holiday: indices.iter().position(|&index| Some(index) == self.schema.holiday),
            ..self.schema.clone()
        };
        Self { schema, ..self.with(self.entries.clone(), extents.collect()) }
    }

    /// The same schema, with each predictor emptied where `emptied(series, predictor)` holds.
    pub fn emptying(&self, emptied: impl Fn(usize, usize) -> bool) -> Self {
        let width = 1 + self.schema.predictors.len();
        let mut extents = self.extents.clone();
        for (at, extent) in extents.iter_mut().enumerate() {
            if at % width > 0 && emptied(at / width, at % width - 1) {
                extent.end = extent.start;
            }
        }
        self.with(self.entries.clone(), extents)
    }

    /// A copy with the last `rows` positions up to each origin, and the predictors' values beyond.
    /// Where the target is missing at the first of them, it goes back to the value before.
    pub fn tail(&self, rows: usize) -> Self {
        let (mut entries, mut extents, mut values) = (self.entries.clone(), Vec::new(), Vec::new());
        for (index, entry) in entries.iter_mut().enumerate() {
            let target = self.extents(index)[0].clone();
            let before = target.start..target.start + target.len().saturating_sub(rows.max(1)) + 1;
            let dropped = trim_end(&self.values, before).len() - 1;
            entry.start += dropped as i64;
            for extent in self.extents(index) {
                let first = values.len();
                values.extend(self.values[extent.clone()].iter().skip(dropped));
                extents.push(first..values.len());
            }
        }
        Self { values: Arc::new(values), ..self.with(entries, extents) }
    }

    /// What was known at each series' cutoff, which is a position. The steps follow the cutoff, even
    /// where the last observed target is earlier. A series with no value by then is left out.
    ///
    /// `reach(series, predictor)` is how many steps past the cutoff a predictor is known: 0 if it
    /// ends with the target, and below 0 if it lags behind.
    pub fn cut(
        &self,
        cutoffs: &[i64],
        reach: &dyn Fn(usize, usize) -> i64,
        horizon: &Horizon,
    ) -> Result<Cut> {
        let (mut entries, mut extents, mut kept) = (Vec::new(), Vec::new(), Vec::new());
        for (index, (entry, &cutoff)) in self.entries.iter().zip(cutoffs).enumerate() {
            let until = |extent: &Range<usize>, last: i64| {
                let length = last.saturating_sub(entry.start).saturating_add(1).clamp(0, extent.len() as i64);
                trim_end(&self.values, extent.start..extent.start + length as usize)
            };
            let target = until(&self.extents(index)[0], cutoff);
            if target.is_empty() {
                continue;
            }
            let grid = self.grid_of(index);
            let (steps, _) = horizon.steps(&Edge { grid, origin: cutoff, last_row: cutoff, future: None })?;
            let blank = (cutoff - entry.start) as usize + 1 - target.len();
            let steps = steps.start + blank..steps.end + blank;
            entries.push(Entry { last_row: cutoff, steps, picks: None, ..entry.clone() });
            extents.push(target);
            let predictors = self.extents(index)[1..].iter().enumerate();
            extents.extend(
                predictors.map(|(column, extent)| until(extent, cutoff.saturating_add(reach(index, column)))),
            );
            kept.push(index);
        }
        check_forecast_rows(entries.iter().map(|entry| entry.steps.len()).sum())?;
        let panel = self.with(entries, extents);
        let actual = kept.iter().enumerate().flat_map(|(index, &whole)| {
            let later = &self.values[self.extents(whole)[0].clone()][panel.extents(index)[0].len() - 1..];
            panel.entries[index].steps.clone().map(|step| later.get(step).copied().unwrap_or(f64::NAN))
        });
        Ok(Cut { actual: actual.collect(), panel, kept })
    }
}

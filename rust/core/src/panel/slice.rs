//! Parts of a panel: some series, some predictors, the latest rows, or what was known earlier.

use super::limits::{check_forecast_rows, room_for};
use super::steps::{Edge, Horizon};
use super::{CapacitySource, Entry, Panel, trim_end};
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
        Self {
            moments: self.moments.clone(),
            derived: self.derived.clone(),
            schema: self.schema.clone(),
            names: self.names.clone(),
            attributes: self.attributes.clone(),
            calendars: self.calendars.clone(),
            entries,
            extents,
            values: self.values.clone(),
        }
    }

    /// The series at `indices`, which must rise.
    pub fn select(&self, indices: &[usize]) -> Self {
        let entries = indices.iter().map(|&index| self.entries[index].clone()).collect();
        self.with(entries, indices.iter().flat_map(|&index| self.extents(index)).cloned().collect())
    }

    /// The same series with only the predictors at `indices`, which must rise.
    pub fn select_predictors(&self, indices: &[usize]) -> Self {
        let capacities = 1 + self.schema.predictors.len()..self.schema.series_width();
        let columns: Vec<usize> =
            [0].into_iter().chain(indices.iter().map(|index| index + 1)).chain(capacities).collect();
        let extents = (0..self.len())
            .flat_map(|series| columns.iter().map(move |&column| self.extents(series)[column].clone()));
        let mut panel = self.with(self.entries.clone(), extents.collect());
        panel.schema.predictors =
            indices.iter().map(|&index| self.schema.predictors[index].clone()).collect();
        panel.schema.holiday = indices.iter().position(|&index| Some(index) == self.schema.holiday);
        if panel.schema.holiday.is_none() {
            panel.schema.holiday_names.clear();
        }
        panel
    }

    /// The same schema, with each predictor emptied where `emptied(series, predictor)` holds.
    pub fn emptying(&self, emptied: impl Fn(usize, usize) -> bool) -> Self {
        let mut extents = self.extents.clone();
        for (series, extents) in extents.chunks_mut(self.schema.series_width()).enumerate() {
            for predictor in (0..self.schema.predictors.len()).filter(|&predictor| emptied(series, predictor))
            {
                extents[1 + predictor].end = extents[1 + predictor].start;
            }
        }
        self.with(self.entries.clone(), extents)
    }

    /// A copy with the last `rows` positions up to each origin, and the predictors' values beyond.
    /// Where the target is missing at the first of them, it goes back to the value before.
    pub fn tail(&self, rows: usize) -> Result<Self> {
        let mut shared = self.clone();
        for (index, extents) in shared.extents.chunks_mut(self.schema.series_width()).enumerate() {
            let target = extents[0].clone();
            let mut dropped = target.len().saturating_sub(rows.max(1));
            if !self.is_launch(index) {
                dropped = trim_end(&self.values, target.start..target.start + dropped + 1).len() - 1;
            }
            shared.entries[index].start += dropped as i64;
            for (column, extent) in extents.iter_mut().enumerate() {
                // The last known capacity holds on, however long ago it was given.
                let is_capacity = column > self.schema.predictors.len();
                extent.start += dropped.min(extent.len().saturating_sub(is_capacity.into()));
            }
        }
        let mut values = room_for(shared.value_count())?;
        for extent in &mut shared.extents {
            let first = values.len();
            values.extend_from_slice(&self.values[extent.clone()]);
            *extent = first..values.len();
        }
        Ok(Self { values: Arc::new(values), ..shared })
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
        let end = self.last_observed();
        for (index, (entry, &cutoff)) in self.entries.iter().zip(cutoffs).enumerate() {
            let target = self.known_until(index, 0, cutoff);
            if target.is_empty() {
                continue;
            }
            let edge = Edge { grid: self.grid_of(index), last_value: cutoff, last_row: cutoff, future: None };
            let (steps, origin) = (horizon.steps(&edge)?.range, entry.start + target.len() as i64 - 1);
            let lead = steps.end as i64 - 1;
            let blanks = (cutoff - origin) as usize;
            let steps = steps.start + blanks..steps.end + blanks;
            entries.push(Entry {
                last_value: origin,
                last_row: cutoff,
                steps,
                picks: None,
                readings: None,
                ..entry.clone()
            });
            extents.push(target);
            for predictor in 0..self.schema.predictors.len() {
                extents.push(self.known_until(
                    index,
                    1 + predictor,
                    cutoff.saturating_add(reach(index, predictor)),
                ));
            }
            if self.schema.has_capacity_column() {
                let known =
                    !matches!(self.schema.capacity, Some(CapacitySource::Column { known: false, .. }));
                let column = self.schema.series_width() - 1;
                let last_known = entry.start + self.extents(index)[column].len() as i64 - 1;
                let ahead = if known { lead } else { (last_known - end.unwrap_or(last_known)).max(0) };
                extents.push(self.known_until(index, column, cutoff.saturating_add(ahead)));
            }
            kept.push(index);
        }
        let panel = self.with(entries, extents);
        Ok(Cut { actual: self.actual(&panel, &kept)?, panel, kept })
    }

    /// The part of a series' column up to the position `last`, which ends with a known value.
    fn known_until(&self, index: usize, column: usize, last: i64) -> Range<usize> {
        let extent = &self.extents(index)[column];
        let length = last.saturating_sub(self.start(index)).saturating_add(1).clamp(0, extent.len() as i64);
        trim_end(&self.values, extent.start..extent.start + length as usize)
    }

    /// `Cut::actual`.
    fn actual(&self, cut: &Self, kept: &[usize]) -> Result<Vec<f64>> {
        let rows = cut.entries.iter().map(|entry| entry.steps.len()).sum();
        check_forecast_rows(rows)?;
        let mut actual = room_for(rows)?;
        for (index, &whole) in kept.iter().enumerate() {
            let from_origin = &self.values[self.extents(whole)[0].clone()][cut.extents(index)[0].len() - 1..];
            actual.extend(cut.steps(index).map(|step| from_origin.get(step).copied().unwrap_or(f64::NAN)));
        }
        Ok(actual)
    }
}

#[cfg(test)]
mod tests {
    use crate::panel::testing::{Table, horizon};

    const BLANK: f64 = f64::NAN;

    #[test]
    fn a_cut_ends_at_the_cutoff_and_scores_what_follows() {
        let panel =
            Table::of(&[&[1.0, 2.0, BLANK, 4.0, 5.0]]).with_predictor(&[6.0, 7.0, 8.0, 9.0, 10.0]).panel(1);
        let cut = panel.cut(&[2], &|_, _| 1, &horizon(2)).unwrap();
        let series = cut.panel.series(0);
        assert_eq!((series.target, series.predictors[0]), (&[1.0, 2.0][..], &[6.0, 7.0, 8.0, 9.0][..]));
        assert_eq!((series.steps, cut.actual), (2..4, vec![4.0, 5.0]));
    }

    #[test]
    fn a_tail_starts_with_a_value_unless_it_is_a_launch() {
        let tail = Table::of(&[&[1.0, 2.0, BLANK, 4.0], &[BLANK; 4]]).panel(1).tail(2).unwrap();
        assert_eq!((tail.start(0), tail.start(1), tail.origin(1)), (1, 2, 3));
        assert_eq!(tail.validate(), Ok(()));
    }
}

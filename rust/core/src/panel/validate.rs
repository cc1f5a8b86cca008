//! What must hold of a panel that comes from a file.

use super::limits::{MAX_MAGNITUDE, MAX_STEPS, check_forecast_rows};
use super::{Kind, Panel};
use crate::time::{Grid, NUMBERS};
use crate::{Error, Result};
use std::ops::Range;

impl Panel {
    /// Refuses a panel that no table could have given. Call it on any that was deserialised.
    pub fn validate(&self) -> Result<()> {
        self.schema.validate()?;
        self.entries.iter().filter_map(|entry| entry.grid.as_deref()).try_for_each(Grid::validate)?;
        let sound = self.has_sound_values()
            && self.names.len().checked_mul(self.schema.attributes.len()) == Some(self.attributes.len())
            && self.calendars.is_sound(self.names.len())
            && self.entries.is_sorted_by(|a, b| (a.id, a.target_index) < (b.id, b.target_index))
            && (0..self.len()).all(|index| self.has_sound_entry(index) && self.has_sound_columns(index))
            && check_forecast_rows(self.entries.iter().map(|entry| entry.steps.len()).sum()).is_ok();
        if sound { Ok(()) } else { Err(Error::Format("the saved history is damaged: fit again".into())) }
    }

    fn has_sound_values(&self) -> bool {
        let shared_at_most = self.values.len().saturating_mul(self.schema.targets.len());
        self.len().checked_mul(self.schema.series_width()) == Some(self.extents.len())
            && self.extents.iter().all(|extent| self.values.get(extent.clone()).is_some())
            // Overlapping extents would let a small file stand for a vast panel.
            && self.extents.iter().map(Range::len).sum::<usize>() <= shared_at_most
            // A value may be the sum of all of a table's rows, but no larger.
            && !self.values.iter().any(|value| value.abs() > MAX_MAGNITUDE * f64::from(u32::MAX))
    }

    fn has_sound_entry(&self, index: usize) -> bool {
        let entry = &self.entries[index];
        entry.id < self.names.len()
            && entry.target_index < self.schema.targets.len()
            && NUMBERS.contains(&entry.start)
            && NUMBERS.contains(&entry.last_row)
            && (self.origin(index)..=self.origin(index) + MAX_STEPS as i64).contains(&entry.last_value)
            && entry.readings.is_none_or(|readings| NUMBERS.contains(&readings.last_period_from))
            && self.grid_of(index).cursor().reaches(entry.start)
            && (1..=entry.steps.end).contains(&entry.steps.start)
            && entry.steps.end <= MAX_STEPS + 1
    }

    fn has_sound_columns(&self, index: usize) -> bool {
        let column = |column: usize| &self.values[self.extents(index)[column].clone()];
        let is_within = |values: &[f64], low: f64, high: usize| {
            !values.iter().any(|&code| code < low || code >= high as f64)
        };
        let has_sound_target = match column(0) {
            [] => false,
            target @ [first, ..] if first.is_nan() => target.iter().all(|value| value.is_nan()),
            [.., last] => !last.is_nan(),
        };
        let has_sound_codes =
            self.schema.predictors.iter().enumerate().all(|(at, predictor)| match &predictor.kind {
                _ if self.schema.holiday == Some(at) => {
                    is_within(column(1 + at), 0.0, 1 + self.schema.holiday_names.len())
                }
                Kind::Categorical(names) => is_within(column(1 + at), -1.0, names.len()),
                Kind::Numeric | Kind::Flag => true,
            });
        let has_sound_capacity = !self.schema.has_capacity_column()
            || column(self.schema.series_width() - 1)
                .iter()
                .skip_while(|value| value.is_nan())
                .all(|&value| value >= 0.0);
        has_sound_target && has_sound_codes && has_sound_capacity
    }
}

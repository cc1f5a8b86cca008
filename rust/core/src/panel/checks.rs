//! What can be wrong with a table as a whole, though no one series shows it.

use super::build::{MissingRows, Source};
use super::label;
use super::limits::{MAX_POSITIONS_PER_ROW, grid_fits};
use super::plan::{Plan, Unit};
use crate::{Error, Result};
use std::cmp::Reverse;

impl Plan<'_> {
    /// Zeros run to the panel's last row, so one mistyped year there would bury every series in them.
    pub fn find_stray_end(&mut self) {
        let (Some(data), Some(MissingRows::Zero)) = (self.data, self.request.missing_rows) else { return };
        let last_rows = |(id, unit): (usize, &Unit)| {
            let rows = unit.data.positions().rev().zip(unit.data.places.clone().rev()).take(3);
            rows.map(move |(position, place)| (Reverse(position), id, place)).collect::<Vec<_>>()
        };
        let mut latest: Vec<_> = self.units.iter().enumerate().flat_map(last_rows).collect();
        latest.sort_unstable();
        let first =
            self.units.iter().filter_map(|unit| unit.data.span()).map(|span| span.start).min().unwrap_or(0);
        let grid = &self.schema.grid;
        let year = grid.per_year().map_or(10_000, |steps| steps as i64);
        let is_far = |&count: &usize| {
            let (Reverse(stray), Reverse(rest)) = (latest[count - 1].0, latest[count].0);
            stray - rest > year.max(rest - first)
        };
        let Some(count) = (1..latest.len().min(3)).rfind(is_far).filter(|_| data.rows.len >= 20) else {
            return;
        };
        for &(Reverse(position), id, place) in &latest[..count] {
            let reason = format!(
                "the stamp {} (row {}) lies far beyond the table's other rows, which end at {}: correct it, or drop the row",
                grid.position_text(position),
                data.row(place),
                grid.position_text(latest[count].0.0)
            );
            self.units[id] = Unit::faulty(reason, self.units[id].history.clone());
        }
    }

    /// Counts with absent rows and no zeros are usually an export that left the zeros out.
    pub fn check_absent_rows(&self) -> Result<()> {
        let (Some(data), Source::Inferred(_), None) =
            (self.data, &self.request.grid, self.request.missing_rows)
        else {
            return Ok(());
        };
        let gap = |(id, unit): (usize, &Unit)| {
            unit.data.widest_gap().filter(|&(_, gap)| gap > 1).map(|(row, _)| (id, row))
        };
        let Some((id, row)) = self.units.iter().enumerate().find_map(gap) else { return Ok(()) };
        let looks_like_counts = |column: &super::Column| {
            let values = || (0..data.rows.len).map(|row| column.get(row)).filter(|value| !value.is_nan());
            values().all(|value| value != 0.0 && value.fract() == 0.0)
                && values().any(|value| (1.0..=3.0).contains(&value))
                && 2 * values().filter(|value| value.abs() <= 50.0).count() > values().count()
        };
        let targets = data.rows.columns.iter().zip(&self.schema.targets);
        match targets.into_iter().find(|(column, _)| column.as_ref().is_some_and(looks_like_counts)) {
            None => Ok(()),
            Some((_, name)) => Err(Error::Data(format!(
                "rows are absent ({} has none for {}), and column '{name}' holds small whole numbers but never 0. \
                 If an absent row means 0, as in a sales export, pass missing_rows='zero'; if its value is not \
                 known, pass missing_rows='unknown'",
                label(self.schema, &self.request.names[id], None),
                self.schema.grid.position_text(self.units[id].data.position(row - 1) + 1)
            ))),
        }
    }

    pub fn check_size(&self) -> Result<()> {
        let stored = |unit: &Unit| match self.request.history {
            Some(panel) if !unit.history.is_empty() => panel.extents(unit.history.start)[0].len(),
            _ => 0,
        };
        let rows = |unit: &Unit| unit.data.len() + unit.future.len() + stored(unit);
        let (columns, all_rows) =
            (self.schema.targets.len() + self.schema.predictors.len(), self.units.iter().map(rows).sum());
        if grid_fits(self.positions, columns, all_rows) {
            return Ok(());
        }
        let emptiest = self
            .units
            .iter()
            .enumerate()
            .max_by_key(|(_, unit)| (unit.span.end - unit.span.start) / (1 + rows(unit) as i64));
        let Some((id, unit)) = emptiest else { return Ok(()) };
        let grid = &self.schema.grid;
        Err(Error::Limit(format!(
            "{all_rows} rows would be spread over {} steps of {}, and the limit is {MAX_POSITIONS_PER_ROW} steps a \
             row. {} runs from {} to {}: correct any wrong stamps, or use a coarser freq= with aggregate=",
            self.positions,
            grid.step_text(),
            label(self.schema, &self.request.names[id], None),
            grid.position_text(unit.span.start),
            grid.position_text(unit.span.end - 1)
        )))
    }
}

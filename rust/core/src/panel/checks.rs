//! What can be wrong with a table as a whole, though no one series shows it.

use super::build::MissingRows;
use super::coverage::Tail;
use super::label;
use super::limits::{MAX_POSITIONS_PER_ROW, grid_fits};
use super::plan::{Plan, Unit};
use crate::{Error, Result};
use std::cmp::Reverse;

impl Plan<'_> {
    /// Zeros run to the panel's last row, so one mistyped year there would bury every series in them.
    pub fn find_stray_end(&mut self) {
        let (Some(data), Some(MissingRows::Zero)) = (self.data, self.request.missing_rows) else { return };
        let (latest, grid) = (self.latest_rows(), &self.schema.grid);
        let own = || Tail::of(self, &latest).before_strays(grid);
        let Some(rest) = self.request.whole.map_or_else(own, |whole| whole.before_strays) else { return };
        for &(Reverse(position), id, place) in latest.iter().take_while(|row| row.0.0 > rest) {
            let reason = format!(
                "the stamp {} (row {}) lies far beyond the table's other rows, which end at {}: correct it, or drop the row",
                grid.position_text(position),
                data.row(place),
                grid.position_text(rest)
            );
            self.units[id] = Unit::faulty(reason, self.units[id].history.clone());
        }
    }

    /// The position, id and place of each series' last few rows, the latest first.
    pub fn latest_rows(&self) -> Vec<(Reverse<i64>, usize, usize)> {
        let last_rows = |(id, unit): (usize, &Unit)| {
            let rows = unit.data.positions().rev().zip(unit.data.places.clone().rev()).take(Tail::ROWS);
            rows.map(move |(position, place)| (Reverse(position), id, place)).collect::<Vec<_>>()
        };
        let mut latest: Vec<_> = self.units.iter().enumerate().flat_map(last_rows).collect();
        latest.sort_unstable();
        latest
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

//! What can be wrong with a table as a whole, though no one series shows it.

use super::place::steps_in_a_year;
use super::plan::Plan;
use super::unit::Unit;
use crate::panel::limits::{MAX_POSITIONS_PER_ROW, grid_fits};
use crate::time::Grid;
use crate::{Error, Result};
use serde::{Deserialize, Serialize};
use std::cmp::Reverse;

/// Enough of a table's ends to tell whether its last rows are strays.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Ends {
    first: Option<i64>,
    /// The positions of the last rows, falling.
    latest: Vec<i64>,
    rows: usize,
}

impl Ends {
    /// One more than the most that can be strays.
    const LAST_ROWS: usize = 3;
    /// Fewer rows do not show what is usual.
    const FEWEST_ROWS: usize = 20;
    /// A leap is far only if it is this many times the usual way from one row to the next.
    const USUAL_GAPS: i64 = 8;

    pub fn of(plan: &Plan) -> Self {
        let last_rows = plan.units.iter().flat_map(|unit| unit.data.positions().rev().take(Self::LAST_ROWS));
        Self {
            first: plan.units.iter().filter_map(|unit| unit.data.span()).map(|span| span.start).min(),
            latest: Self::greatest(last_rows.collect()),
            rows: plan.data.map_or(0, |data| data.rows.len),
        }
    }

    /// Enough of the greatest values that one is no stray's, falling.
    pub fn greatest<T: Ord>(mut values: Vec<T>) -> Vec<T> {
        values.sort_unstable_by(|a, b| b.cmp(a));
        values.truncate(Self::LAST_ROWS);
        values
    }

    pub fn merged(self, other: Self) -> Self {
        Self {
            first: self.first.into_iter().chain(other.first).min(),
            latest: Self::greatest([self.latest, other.latest].concat()),
            rows: self.rows + other.rows,
        }
    }

    /// Where the other rows end, if the last few lie about a year or more beyond, as a mistyped year does.
    pub fn before_strays(&self, grid: &Grid) -> Option<i64> {
        let first = self.first?;
        if self.rows < Self::FEWEST_ROWS {
            return None;
        }
        let is_far = |pair: &&[i64]| {
            let (leap, usual) = (pair[0] - pair[1], (pair[1] - first) / self.rows as i64 + 1);
            leap >= steps_in_a_year(grid) * 9 / 10 && leap / Self::USUAL_GAPS >= usual
        };
        self.latest.windows(2).rfind(is_far).map(|pair| pair[1])
    }
}

/// Forecasts follow the last row, and zeros run up to it. So one mistyped year would spoil them.
pub(super) fn leave_out_far_rows(plan: &mut Plan) {
    let (Some(data), grid) = (plan.data, &plan.schema.grid) else { return };
    let before_strays = match plan.request.whole {
        Some(whole) => whole.before_strays,
        None => Ends::of(plan).before_strays(grid),
    };
    let Some(end) = before_strays else { return };
    for unit in &mut plan.units {
        let Some(row) = unit.data.positions().position(|position| position > end) else { continue };
        let reason = format!(
            "the stamp {} (row {}) lies far beyond the table's other rows, which end at {}: correct it, or drop \
             the row",
            grid.position_text(unit.data.position(row)),
            data.row(unit.data.places.start + row),
            grid.position_text(end)
        );
        *unit = Unit::faulty(reason, unit.history.clone());
    }
}

pub(super) fn check_size(plan: &Plan) -> Result<()> {
    let rows = |unit: &Unit| {
        let stored = plan.stored_span(unit).map_or(0, |span| (span.end - span.start) as usize);
        unit.data.len() + unit.future.len() + stored
    };
    let all_rows = plan.units.iter().map(rows).sum();
    if grid_fits(plan.positions, plan.schema.column_count(), all_rows) {
        return Ok(());
    }
    let emptiness = |(id, unit): &(usize, &Unit)| (unit.cells().len() / (1 + rows(unit)), Reverse(*id));
    let Some((id, unit)) = plan.units.iter().enumerate().max_by_key(emptiness) else { return Ok(()) };
    let grid = &plan.schema.grid;
    Err(Error::Limit(format!(
        "{all_rows} rows would be spread over {} steps of {}, and the limit is {MAX_POSITIONS_PER_ROW} steps a \
         row. {} runs from {} to {}: correct any wrong stamps, or use a coarser freq= with aggregate=",
        plan.positions,
        grid.step_text(),
        plan.schema.label(&plan.request.names[id], None),
        grid.position_text(unit.span.start),
        grid.position_text(unit.span.end - 1)
    )))
}

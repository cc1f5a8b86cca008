//! What can be wrong with a table as a whole, though no one series shows it.

use super::place::steps_in_a_year;
use super::plan::Plan;
use super::request::{Leap, Request};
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
    /// The most steps between two rows of a series, but for those that may be strays.
    longest_pause: i64,
}

impl Ends {
    /// One more than the most that can be strays.
    const LAST_ROWS: usize = 3;
    /// Fewer rows do not show what is usual.
    const FEWEST_ROWS: usize = 20;
    /// Among quarters or years, a leap of fewer steps is a plain gap.
    const FEWEST_STEPS: i64 = 8;

    pub fn of(plan: &Plan) -> Self {
        let last_rows = plan.units.iter().flat_map(|unit| unit.data.positions().rev().take(Self::LAST_ROWS));
        let scattered = plan.units.iter().filter_map(|unit| unit.data.scattered());
        let pauses = scattered.flat_map(|positions| positions.windows(2).rev().skip(Self::LAST_ROWS - 1));
        Self {
            first: plan.units.iter().filter_map(|unit| unit.data.span()).map(|span| span.start).min(),
            latest: Self::greatest(last_rows.collect()),
            rows: plan.data.map_or(0, |data| data.rows.len),
            longest_pause: pauses.map(|pair| pair[1] - pair[0]).max().unwrap_or(0),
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
            longest_pause: self.longest_pause.max(other.longest_pause),
        }
    }

    /// A leap of about a year or more to the last few rows. A mistyped year makes one, but so does a closure.
    pub fn leap(&self, request: &Request, grid: &Grid) -> Option<Leap> {
        let first = self.first.filter(|_| self.rows >= Self::FEWEST_ROWS)?;
        let year = steps_in_a_year(grid);
        let unusual = (year * 9 / 10).max(Self::FEWEST_STEPS).max(self.longest_pause.saturating_mul(3) / 2);
        self.latest.windows(2).rev().find_map(|pair| {
            let (from, steps) = (pair[1], pair[0] - pair[1]);
            let is_refused = request.absent_rows_are_zeros() && steps > year.max(from - first);
            (is_refused || steps >= unusual).then_some(Leap { from, is_refused })
        })
    }
}

/// Forecasts follow the last row, and zeros run up to it. So rows beyond a leap are refused, or get a notice.
pub(super) fn check_far_rows(plan: &mut Plan) -> Vec<String> {
    let (request, schema, mut notices) = (plan.request, plan.schema, Vec::new());
    let leap = request.whole.map_or_else(|| Ends::of(plan).leap(request, &schema.grid), |whole| whole.leap);
    let (Some(data), Some(leap)) = (plan.data, leap) else { return notices };
    for (id, unit) in plan.units.iter_mut().enumerate() {
        let Some(row) = unit.data.positions().position(|position| position > leap.from) else { continue };
        let finding = format!(
            "the stamp {} (row {}) lies far beyond the table's other rows, which end at {}",
            schema.grid.position_text(unit.data.position(row)),
            data.row(unit.data.places.start + row),
            schema.grid.position_text(leap.from)
        );
        if leap.is_refused {
            *unit = Unit::faulty(format!("{finding}: correct it, or drop the row"), unit.history.clone());
        } else {
            let label = schema.label(&request.names[id], None);
            notices.push(format!("{label}: {finding}: correct it if its year is mistyped"));
        }
    }
    notices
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

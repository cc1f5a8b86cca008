//! What can be wrong with a table as a whole, though no one series shows it.

use super::periods::distinct;
use super::place::{ABSURD_YEARS, steps_in_a_year};
use super::plan::Plan;
use super::unit::Unit;
use crate::panel::limits::{MAX_POSITIONS_PER_ROW, grid_fits};
use crate::time::Grid;
use crate::{Error, Result};
use serde::{Deserialize, Serialize};
use std::cmp::Reverse;
use std::ops::RangeInclusive;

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

    /// Where the other rows end, if the last few lie over a year and over the table's whole length beyond.
    pub fn before_strays(&self, grid: &Grid) -> Option<i64> {
        let first = self.first?;
        if self.rows < Self::FEWEST_ROWS {
            return None;
        }
        let is_far = |pair: &&[i64]| pair[0] - pair[1] > steps_in_a_year(grid).max(pair[1] - first);
        self.latest.windows(2).rfind(is_far).map(|pair| pair[1])
    }
}

/// Zeros run to the panel's last row, and a model keeps the rows that it is updated with. So one mistyped
/// year would do lasting harm.
pub(super) fn leave_out_far_rows(plan: &mut Plan) {
    let (Some(data), grid) = (plan.data, &plan.schema.grid) else { return };
    let Some(sound) = sound_positions(plan) else { return };
    for unit in &mut plan.units {
        let Some(row) = unit.data.positions().position(|position| !sound.contains(&position)) else {
            continue;
        };
        let position = unit.data.position(row);
        let (side, verb, bound) = if position < *sound.start() {
            ("before", "start", sound.start())
        } else {
            ("beyond", "end", sound.end())
        };
        let reason = format!(
            "the stamp {} (row {}) lies far {side} the table's other rows, which {verb} at {}: correct it, or drop \
             the row",
            grid.position_text(position),
            data.row(unit.data.places.start + row),
            grid.position_text(*bound)
        );
        *unit = Unit::faulty(reason, unit.history.clone());
    }
}

fn sound_positions(plan: &Plan) -> Option<RangeInclusive<i64>> {
    if plan.request.merge {
        return span_of_merged_rows(plan);
    }
    if !plan.request.absent_rows_are_zeros() {
        return None;
    }
    let end = match plan.request.whole {
        Some(whole) => whole.before_strays?,
        None => Ends::of(plan).before_strays(&plan.schema.grid)?,
    };
    Some(i64::MIN..=end)
}

/// The stored positions, and the new ones up to any leap of over a year and over the stored history's length.
fn span_of_merged_rows(plan: &Plan) -> Option<RangeInclusive<i64>> {
    let stored = plan.request.history?;
    let mut start = stored.entries.iter().map(|entry| entry.start).min()?;
    let mut end = stored.entries.iter().map(|entry| entry.last_row).max()?;
    let longest_leap = steps_in_a_year(&plan.schema.grid).max(end - start);
    let positions = plan.units.iter().flat_map(|unit| unit.data.positions());
    let outside = distinct(positions.filter(|position| !(start..=end).contains(position)));
    for &position in &outside {
        if (end..=end.saturating_add(longest_leap)).contains(&position) {
            end = position;
        }
    }
    for &position in outside.iter().rev() {
        if (start.saturating_sub(longest_leap)..=start).contains(&position) {
            start = position;
        }
    }
    // A model may hold only the end of its history, so a correction can lie years before that.
    let earliest =
        start.saturating_sub(steps_in_a_year(&plan.schema.grid).saturating_mul(ABSURD_YEARS as i64));
    let is_absurd = outside.first().is_some_and(|&first| first < earliest);
    Some(if is_absurd { start..=end } else { earliest..=end })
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

//! Where each id's rows go in the panel's buffer, settled and checked before that is allocated.

use super::place::{Placed, off_grid};
use super::request::{Request, Tables};
use super::rows::Stamps;
use super::sorted::Sorted;
use super::unit::Unit;
use crate::Result;
use crate::panel::limits::MAX_STEPS;
use crate::panel::{Entry, Panel, Schema};
use crate::threads::Job;
use crate::time::Grid;
use rustc_hash::FxHashMap;
use std::ops::Range;
use std::sync::Arc;

/// The reason why one id cannot be used.
type OrFault<T> = std::result::Result<T, String>;

pub(super) struct Plan<'a> {
    pub request: &'a Request<'a>,
    pub schema: &'a Schema,
    pub data: Option<&'a Sorted<'a>>,
    pub future: Option<&'a Sorted<'a>>,
    /// One for each id.
    pub units: Vec<Unit>,
    /// The length of each column of the buffer.
    pub positions: usize,
    /// The last observed position of any series.
    pub end: Option<i64>,
}

impl<'a> Plan<'a> {
    /// Puts the rows of `data` on the grid.
    pub fn new(
        request: &'a Request<'a>,
        schema: &'a Schema,
        tables: &'a Tables<'a>,
        job: &Job,
    ) -> Result<Self> {
        let (data, future) = (tables.data.as_ref(), tables.future.as_ref());
        let units = Vec::with_capacity(request.names.len());
        let mut plan = Self { request, schema, data, future, units, positions: 0, end: None };
        let stored = plan.stored_series();
        for (id, name) in request.names.iter().enumerate() {
            job.check()?;
            let history = stored.get(name.as_str()).cloned().unwrap_or_default();
            let unit = plan.place_data(id, history.clone());
            plan.units.push(unit.unwrap_or_else(|reason| Unit::faulty(reason, history)));
        }
        Ok(plan)
    }

    pub fn grid_of<'b>(&'b self, unit: &'b Unit) -> &'b Grid {
        unit.grid.as_deref().unwrap_or(&self.schema.grid)
    }

    pub fn stored_entries(&self, unit: &Unit) -> &'a [Entry] {
        self.request.history.map_or(&[], |panel| &panel.entries[unit.history.clone()])
    }

    /// The index in the stored history of one of a unit's series.
    pub fn stored_index(&self, unit: &Unit, target: usize) -> Option<usize> {
        let found = self.stored_entries(unit).binary_search_by_key(&target, |entry| entry.target_index);
        found.ok().map(|place| unit.history.start + place)
    }

    pub fn has_blank_ends(&self) -> bool {
        self.data.is_some_and(|data| self.units.iter().any(|unit| unit.ends_in_blank_rows(data)))
    }

    /// Settles `end`.
    pub fn find_end(&mut self) {
        let own =
            self.data.and_then(|data| self.units.iter().filter_map(|unit| unit.last_observed(data)).max());
        let counts = self.request.keeps_all_history() || own.is_none();
        let stored = self.request.history.filter(|_| counts).and_then(|panel| panel.last_observed());
        let of_whole = self.request.end.filter(|_| self.request.whole.is_none_or(|whole| whole.observed));
        self.end = own.max(stored).max(of_whole);
    }

    /// Gives each unit its span and its cells.
    pub fn lay_out(&mut self) {
        for id in 0..self.units.len() {
            let mut unit = std::mem::take(&mut self.units[id]);
            if unit.fault.is_none()
                && let Err(reason) = self.extend(id, &mut unit)
            {
                unit = Unit::faulty(reason, unit.history);
            }
            unit.first_cell = self.positions;
            self.positions = self.positions.saturating_add((unit.span.end - unit.span.start) as usize);
            self.units[id] = unit;
        }
    }

    fn stored_series(&self) -> FxHashMap<&'a str, Range<usize>> {
        let mut stored = FxHashMap::default();
        if let Some(panel) = self.request.history {
            for (index, entry) in panel.entries.iter().enumerate() {
                stored.entry(panel.names[entry.id].as_str()).or_insert(index..index).end = index + 1;
            }
        }
        stored
    }

    fn place_data(&self, id: usize, history: Range<usize>) -> OrFault<Unit> {
        let mut unit = Unit { history, ..Unit::default() };
        let stored = self.stored_entries(&unit);
        unit.grid = stored.first().and_then(|entry| entry.grid.clone());
        let Some(data) = self.data else { return Ok(unit) };
        data.check(id)?;
        let places = data.places(id);
        // Most series of a panel have the stamps of the one before.
        if let Some(last) = self.units.last()
            && last.fault.is_none()
            && last.grid == unit.grid
            && data.run(id - 1) == data.run(id)
        {
            unit.data = last.data.moved_to(places);
            return Ok(unit);
        }
        unit.data = match Placed::new(self.grid_of(&unit), data, places.clone()) {
            Ok(placed) => placed,
            Err(stamp) => {
                let own = self.schema.grid.shifted_to(data.run(id)).filter(|_| stored.is_empty());
                let placed = own.as_ref().and_then(|own| Placed::new(own, data, places.clone()).ok());
                let placed = placed.ok_or_else(|| off_grid(self.grid_of(&unit), data, places, stamp))?;
                unit.grid = own.map(Arc::new);
                placed
            }
        };
        let (grid, sparse) = (self.grid_of(&unit), self.request.missing_rows.is_some());
        unit.data.check_strays(grid, data, sparse)?;
        if !sparse && !grid.has_bins() {
            unit.data.check_step(grid, data)?;
        }
        Ok(unit)
    }

    /// The positions of a unit's stored values, in any column.
    pub fn stored_span(&self, unit: &Unit) -> Option<Range<i64>> {
        let panel = self.request.history?;
        let spans = unit.history.clone().map(|index| {
            let entry = &panel.entries[index];
            let longest = panel.extents(index).iter().map(Range::len).max().unwrap_or(0);
            entry.start..(entry.start + longest as i64).max(entry.last_value + 1)
        });
        spans.reduce(union)
    }

    /// Widens a unit to its stored history, to the panel's end if it runs that far, and to `future`.
    fn extend(&self, id: usize, unit: &mut Unit) -> OrFault<()> {
        let keeps_all = self.request.keeps_all_history();
        let mut span = match (unit.data.span(), self.stored_span(unit)) {
            (Some(rows), Some(stored)) => rows.start.min(stored.start)..rows.end,
            (Some(rows), None) => rows,
            (None, Some(stored)) if keeps_all => stored,
            (None, _) => return Ok(()),
        };
        let stored_last_row = self.stored_entries(unit).iter().map(|entry| entry.last_row).max();
        let last_row = unit.data.span().map(|rows| rows.end - 1).max(stored_last_row.filter(|_| keeps_all));
        unit.last_row = last_row.unwrap_or(span.start);
        unit.is_launch = self.request.launches && !self.has_targets(unit);
        if self.request.absent_rows_are_zeros() && self.data.is_some() && !unit.is_launch {
            let reported =
                self.request.reported(id).map(|stamp| self.grid_of(unit).cursor().position_or_next(stamp));
            unit.last_zero = self.end.map(|end| end.min(reported.unwrap_or(end)));
        }
        if let Some(end) = if unit.is_launch { self.end } else { unit.last_zero } {
            // A launch whose rows all lie ahead is forecast from the step before them.
            if unit.is_launch
                && span.start > end
                && unit.data.span().is_some_and(|rows| rows.start == span.start)
            {
                span.start -= 1;
            }
            unit.last_row = unit.last_row.max(end);
            span.end = span.end.max(end + 1);
        }
        if let Some(future) = self.future {
            unit.future =
                self.place_future(id, unit, future).map_err(|reason| format!("in future, {reason}"))?;
            let mut used = unit.future.clone();
            used.truncate(unit.last_row + 1 + MAX_STEPS as i64);
            span.end = span.end.max(used.span().map_or(span.end, |span| span.end));
        }
        unit.span = span;
        Ok(())
    }

    fn has_targets(&self, unit: &Unit) -> bool {
        let in_history = |panel: &Panel| unit.history.clone().any(|index| !panel.is_launch(index));
        self.data.is_some_and(|data| unit.last_observed(data).is_some())
            || self.request.history.is_some_and(in_history)
    }

    fn place_future(&self, id: usize, unit: &Unit, future: &Sorted) -> OrFault<Placed> {
        future.check(id)?;
        let (places, grid) = (future.places(id), self.grid_of(unit));
        if let Stamps::InOrder = future.rows.stamps {
            return Ok(Placed::consecutive(places, unit.last_row + 1));
        }
        Placed::new(grid, future, places).map_err(|stamp| {
            format!(
                "the stamp {} is off the data's grid ({}), on which the last row is followed by {}",
                grid.stamp_text(stamp),
                grid.describe(),
                grid.position_text(unit.last_row + 1)
            )
        })
    }
}

fn union(one: Range<i64>, other: Range<i64>) -> Range<i64> {
    one.start.min(other.start)..one.end.max(other.end)
}

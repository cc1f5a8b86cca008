//! Where each id's rows go in the panel's buffer, settled and checked before that is allocated.

use super::Schema;
use super::build::{MissingRows, Request, Source};
use super::limits::MAX_STEPS;
use super::place::{Placed, off_grid};
use super::rows::{Sorted, Stamps};
use crate::Result;
use crate::threads::Job;
use crate::time::Grid;
use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

/// Why a series cannot be used.
#[derive(Debug, Clone)]
pub(super) struct Fault {
    /// The one target that it concerns, if not all.
    pub target: Option<usize>,
    pub reason: String,
}

/// All that belongs to one id.
#[derive(Debug, Default)]
pub(super) struct Unit {
    pub grid: Option<Arc<Grid>>,
    /// Its series in the stored history.
    pub history: Range<usize>,
    pub data: Placed,
    pub future: Placed,
    /// The positions of any periods that `data` covers only in part.
    pub partial: [Option<i64>; 2],
    pub last_row: i64,
    /// The positions that it takes, and where they start in each column of the buffer.
    pub span: Range<i64>,
    base: usize,
    pub faults: Vec<Fault>,
}

impl Unit {
    pub fn cells(&self) -> Range<usize> {
        self.base..self.base + (self.span.end - self.span.start) as usize
    }

    /// The last position at which `data` has any of its targets.
    pub fn last_observed(&self, data: &Sorted, targets: usize) -> Option<i64> {
        let observed = |&row: &usize| data.has_target(self.data.places.start + row, targets);
        (0..self.data.len()).rev().find(observed).map(|row| self.data.position(row))
    }

    pub fn fault_of(&self, target: usize) -> Option<&Fault> {
        self.faults.iter().find(|fault| fault.target.is_none_or(|only| only == target))
    }

    /// With no new data, only the stored series are wanted: the others were reported at the time.
    pub fn is_wanted(&self, request: &Request, target: usize) -> bool {
        let stored = |panel: &super::Panel| {
            self.history.clone().any(|index| panel.entries[index].target_index == target)
        };
        request.data.is_some() || request.history.is_some_and(stored)
    }

    pub fn faulty(reason: String, history: Range<usize>) -> Self {
        Self { faults: vec![Fault { target: None, reason }], history, ..Self::default() }
    }
}

pub(super) struct Plan<'a> {
    pub request: &'a Request<'a>,
    pub schema: &'a Schema,
    pub data: Option<&'a Sorted<'a>>,
    pub future: Option<&'a Sorted<'a>>,
    pub units: Vec<Unit>,
    /// The length of each column of the buffer.
    pub positions: usize,
    /// The last observed position of any series.
    pub end: i64,
}

impl<'a> Plan<'a> {
    pub fn new(
        request: &'a Request<'a>,
        schema: &'a Schema,
        data: Option<&'a Sorted<'a>>,
        future: Option<&'a Sorted<'a>>,
        job: &Job,
    ) -> Result<Self> {
        let units = Vec::with_capacity(request.names.len());
        let mut plan = Self { request, schema, data, future, units, positions: 0, end: i64::MIN };
        let stored = plan.stored_series();
        for (id, name) in request.names.iter().enumerate() {
            job.check()?;
            let history = stored.get(name.as_str()).cloned().unwrap_or_default();
            let unit =
                plan.place_data(id, history.clone()).unwrap_or_else(|reason| Unit::faulty(reason, history));
            plan.units.push(unit);
        }
        plan.find_stray_end();
        plan.end = plan.last_observed().max(request.end).unwrap_or(0);
        if let Source::Inferred(_) = request.grid {
            plan.check_absent_rows()?;
        }
        plan.find_partial_periods();
        for id in 0..plan.units.len() {
            let mut unit = std::mem::take(&mut plan.units[id]);
            if unit.faults.is_empty()
                && let Err(reason) = plan.extend(id, &mut unit)
            {
                unit = Unit::faulty(reason, unit.history);
            }
            unit.base = plan.positions;
            plan.positions = plan.positions.saturating_add((unit.span.end - unit.span.start) as usize);
            plan.units[id] = unit;
        }
        plan.check_size()?;
        Ok(plan)
    }

    fn stored_series(&self) -> HashMap<&'a str, Range<usize>> {
        let mut stored = HashMap::new();
        if let Some(panel) = self.request.history {
            for (index, entry) in panel.entries.iter().enumerate() {
                stored.entry(panel.names[entry.id].as_str()).or_insert(index..index).end = index + 1;
            }
        }
        stored
    }

    fn place_data(&self, id: usize, history: Range<usize>) -> std::result::Result<Unit, String> {
        let stored = self.request.history.and_then(|panel| panel.entries[history.clone()].first());
        let mut unit = Unit { grid: stored.and_then(|entry| entry.grid.clone()), history, ..Unit::default() };
        let Some(data) = self.data else { return Ok(unit) };
        data.check(id)?;
        let (places, shared) = (data.places(id), &self.schema.grid);
        match self.units.last() {
            Some(last)
                if last.faults.is_empty() && last.grid == unit.grid && data.run(id - 1) == data.run(id) =>
            {
                return Ok(Unit { data: last.data.moved_to(places), ..unit });
            }
            _ => {}
        }
        unit.data = match Placed::new(unit.grid.as_deref().unwrap_or(shared), data, places.clone()) {
            Ok(placed) => placed,
            Err(stamp) => {
                let reason = || off_grid(unit.grid.as_deref().unwrap_or(shared), data, places.clone(), stamp);
                let own = shared.shifted_to(data.run(id)).filter(|_| stored.is_none()).ok_or_else(reason)?;
                let placed = Placed::new(&own, data, places.clone()).map_err(|_| reason())?;
                unit.grid = Some(Arc::new(own));
                placed
            }
        };
        let (grid, sparse) = (unit.grid.as_deref().unwrap_or(shared), self.request.missing_rows.is_some());
        unit.data.check_strays(grid, data, sparse)?;
        if !sparse && !grid.has_bins() {
            unit.data.check_step(grid, data)?;
        }
        Ok(unit)
    }

    fn last_observed(&self) -> Option<i64> {
        let Some(data) = self.data else {
            return self
                .request
                .history
                .and_then(|panel| (0..panel.len()).map(|index| panel.series(index).origin()).max());
        };
        self.units.iter().filter_map(|unit| unit.last_observed(data, self.schema.targets.len())).max()
    }

    /// Widens a unit to its stored history, to the zeros up to the panel's end, and to `future`.
    fn extend(&self, id: usize, unit: &mut Unit) -> std::result::Result<(), String> {
        let mut span = unit.data.span();
        unit.last_row = span.as_ref().map_or(i64::MIN, |span| span.end - 1);
        for (panel, index) in self
            .request
            .history
            .into_iter()
            .flat_map(|panel| unit.history.clone().map(move |index| (panel, index)))
        {
            let entry = &panel.entries[index];
            let longest = panel.extents(index).iter().map(Range::len).max().unwrap_or(0);
            let stored = entry.start..entry.start + longest as i64;
            span = match (span, self.data) {
                (Some(span), Some(_)) => Some(span.start.min(stored.start)..span.end),
                (Some(span), None) => Some(span.start.min(stored.start)..span.end.max(stored.end)),
                (None, Some(_)) => None,
                (None, None) => Some(stored),
            };
            if self.data.is_none() {
                unit.last_row = unit.last_row.max(entry.last_row);
            }
        }
        let Some(mut span) = span else { return Ok(()) };
        if self.request.missing_rows == Some(MissingRows::Zero) && self.data.is_some() {
            unit.last_row = unit.last_row.max(self.end);
            span.end = span.end.max(self.end + 1);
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

    fn place_future(&self, id: usize, unit: &Unit, future: &Sorted) -> std::result::Result<Placed, String> {
        future.check(id)?;
        let (places, grid) = (future.places(id), unit.grid.as_deref().unwrap_or(&self.schema.grid));
        if let Stamps::InOrder = future.rows.stamps {
            return Ok(Placed::consecutive(places, unit.last_row + 1));
        }
        Placed::new(grid, future, places.clone()).map_err(|stamp| {
            format!(
                "the stamp {} is off the data's grid ({}), on which the last row is followed by {}",
                grid.stamp_text(stamp),
                grid.describe(),
                grid.position_text(unit.last_row + 1)
            )
        })
    }
}

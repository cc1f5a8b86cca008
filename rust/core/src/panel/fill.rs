//! Fills the panel's buffer, one column at a time, as a plan says.

use super::Kind;
use super::build::MissingRows;
use super::limits::MAX_MAGNITUDE;
use super::merge::{Aggregate, Filler, Flaw};
use super::plan::{Fault, Plan, Unit};
use super::rows::Sorted;
use crate::threads::Job;
use crate::time::{DAY, HOUR};
use crate::{Error, Result};
use rayon::prelude::*;

/// Fewer values than this are not worth waking another thread for.
const VALUES_PER_TASK: usize = 1 << 19;

impl Plan<'_> {
    /// The targets and then the predictors, each `positions` long. Faults go to their units.
    pub fn fill(&mut self, job: &Job) -> Result<Vec<f64>> {
        let size = self.positions.saturating_mul(self.schema.targets.len() + self.schema.predictors.len());
        let mut values: Vec<f64> = bytemuck::try_zeroed_vec(size).map_err(|()| {
            Error::Limit(format!(
                "there is no memory for {size} values: pass fewer series or columns in one call"
            ))
        })?;
        let length = self.positions.max(1);
        let columns = values.par_chunks_mut(length).enumerate().with_min_len(1 + VALUES_PER_TASK / length);
        let faults: Result<Vec<_>> =
            columns.map(|(column, out)| self.fill_column(column, out, job)).collect();
        for (id, fault) in faults?.into_iter().flatten() {
            self.units[id].faults.push(fault);
        }
        Ok(values)
    }

    fn fill_column(&self, column: usize, out: &mut [f64], job: &Job) -> Result<Vec<(usize, Fault)>> {
        let mut faults = Vec::new();
        for (id, unit) in self.units.iter().enumerate().filter(|(_, unit)| !unit.span.is_empty()) {
            job.check()?;
            let out = &mut out[unit.cells()];
            let filled = self.fill_past(unit, column, out).and_then(|()| self.fill_future(unit, column, out));
            if let Err(reason) = filled {
                out.fill(f64::NAN);
                faults.push((
                    id,
                    Fault { target: (column < self.schema.targets.len()).then_some(column), reason },
                ));
            }
        }
        Ok(faults)
    }

    fn filler<'a>(&self, sorted: Option<&'a Sorted<'a>>, column: usize) -> Option<Filler<'a>> {
        let kind =
            column.checked_sub(self.schema.targets.len()).map(|index| &self.schema.predictors[index].kind);
        let aggregate = self.request.aggregate.map(|of_target| match kind {
            None => of_target,
            Some(Kind::Numeric) => Aggregate::Mean,
            Some(Kind::Flag) => Aggregate::Max,
            Some(Kind::Categorical(_)) => Aggregate::Last,
        });
        Some(Filler { sorted: sorted?, column: sorted?.rows.columns[column]?, aggregate })
    }

    fn fill_past(&self, unit: &Unit, column: usize, out: &mut [f64]) -> std::result::Result<(), String> {
        let at = |position: i64| (position.clamp(unit.span.start, unit.span.end) - unit.span.start) as usize;
        let (filler, rows) =
            (self.filler(self.data, column), unit.data.span().unwrap_or(unit.span.end..unit.span.end));
        if filler.is_some() && unit.data.scattered().is_none() {
            out[..at(rows.start)].fill(f64::NAN);
            out[at(rows.end)..].fill(f64::NAN);
        } else {
            out.fill(f64::NAN);
        }
        let mut stored_until = rows.start;
        if let Some((start, stored)) = self.stored(unit, column) {
            let kept = &stored[..stored.len().min(at(rows.start).saturating_sub(at(start)))];
            out[at(start)..][..kept.len()].copy_from_slice(kept);
            stored_until = stored_until.min(start + kept.len() as i64);
        }
        let Some(filler) = filler else { return Ok(()) };
        let is_target = column < self.schema.targets.len();
        if is_target && self.request.missing_rows == Some(MissingRows::Zero) && stored_until <= self.end {
            out[at(stored_until)..at(self.end + 1)].fill(0.0);
        }
        filler.write(&unit.data, unit.span.start, out).map_err(|flaw| self.explain(flaw, &filler, column))?;
        if is_target {
            let partial = unit.partial.iter().flatten().filter(|position| unit.span.contains(position));
            partial.for_each(|&position| out[at(position)] = f64::NAN);
        }
        Ok(())
    }

    /// The stored values of a column, and the position of the first.
    fn stored(&self, unit: &Unit, column: usize) -> Option<(i64, &[f64])> {
        let panel = self.request.history?;
        let (index, extent) = match column.checked_sub(self.schema.targets.len()) {
            None => (unit.history.clone().find(|&index| panel.entries[index].target_index == column)?, 0),
            Some(predictor) => {
                (unit.history.clone().min_by_key(|&index| panel.entries[index].start)?, 1 + predictor)
            }
        };
        Some((panel.entries[index].start, &panel.values[panel.extents(index)[extent].clone()]))
    }

    /// `future` has the last word about the time to come. In the past it only fills blanks.
    fn fill_future(&self, unit: &Unit, column: usize, out: &mut [f64]) -> std::result::Result<(), String> {
        let Some(filler) = self.filler(self.future, column).filter(|_| column >= self.schema.targets.len())
        else {
            return Ok(());
        };
        let write = |position: i64, value: f64| match out.get_mut((position - unit.span.start) as usize) {
            Some(cell) if !value.is_nan() && (cell.is_nan() || position > unit.last_row.min(self.end)) => {
                *cell = value
            }
            _ => {}
        };
        let outcome = filler.each(&unit.future, unit.span.start, write);
        outcome.map_err(|flaw| format!("in future, {}", self.explain(flaw, &filler, column)))
    }

    fn explain(&self, flaw: Flaw, filler: &Filler, column: usize) -> String {
        let (name, grid, sorted) = (self.schema.column_name(column), &self.schema.grid, filler.sorted);
        match flaw {
            Flaw::TooLarge(place) => {
                let (row, value) = (sorted.row(place), filler.column.get(sorted.row(place)));
                let what = if value.is_finite() {
                    format!("is beyond {MAX_MAGNITUDE:e}")
                } else {
                    "is not a finite number".into()
                };
                format!(
                    "column '{name}' {what} in row {row} (at {}): correct the value, or leave it blank",
                    grid.stamp_text(sorted.stamps[place])
                )
            }
            Flaw::Conflict(first, second) => {
                let candidates = match self.request.id_candidates.as_str() {
                    "" => String::new(),
                    names => format!(" (perhaps {names})"),
                };
                let stamp = sorted.stamps[first];
                let small_hours = !(4 * HOUR..23 * HOUR).contains(&stamp.rem_euclid(DAY));
                let doubled = grid.zone().is_none() && grid.per_day() >= Some(24) && small_hours;
                let clocks =
                    if doubled { "If the clocks went back then, name the zone with tz=. " } else { "" };
                format!(
                    "rows {} and {} are both for {} but differ in column '{name}'. {clocks}If they belong to different \
                     series, name the columns that tell them apart with id={candidates}; to merge them, pass aggregate='sum' or \
                     'mean'",
                    sorted.row(first),
                    sorted.row(second),
                    grid.stamp_text(stamp)
                )
            }
        }
    }
}

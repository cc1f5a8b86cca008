//! Fills the panel's buffer, one column at a time, as a plan says.

use super::aggregate::Aggregate;
use super::place::{Group, Placed};
use super::plan::Plan;
use super::sentinels::{Extremes, blank_sentinels};
use super::sorted::Sorted;
use super::totals::Totals;
use super::unit::Unit;
use crate::Result;
use crate::panel::limits::{MAX_MAGNITUDE, room_for, zeros};
use crate::panel::{Kind, Role};
use crate::threads::Job;
use crate::time::{DAY, HOUR};
use rayon::prelude::*;
use std::collections::BTreeMap;
use std::ops::Range;

/// Fewer values than this are not worth waking another thread for.
const VALUES_PER_TASK: usize = 1 << 19;

/// The reason why one id's column cannot be filled.
type OrFault<T> = std::result::Result<T, String>;

pub(super) struct Filled {
    /// Each column of the schema in turn, `Plan::positions` long.
    pub values: Vec<f64>,
    /// By id and column.
    pub faults: BTreeMap<(usize, usize), String>,
    pub notices: Vec<String>,
}

pub(super) fn fill(plan: &Plan, job: &Job) -> Result<Filled> {
    let mut values = zeros(plan.positions.saturating_mul(plan.schema.column_count()))?;
    let length = plan.positions.max(1);
    let fill_column = |(column, out): (usize, &mut [f64])| Filler::new(plan, column)?.fill_all(out, job);
    // A small table is read on the caller's own thread, where rayon would start a pool that `threads=` does not govern.
    let all_findings: Result<Vec<Findings>> = if rayon::current_thread_index().is_none() {
        values.chunks_mut(length).enumerate().map(fill_column).collect()
    } else {
        values
            .par_chunks_mut(length)
            .enumerate()
            .with_min_len(1 + VALUES_PER_TASK / length)
            .map(fill_column)
            .collect()
    };
    let (mut faults, mut notices) = (BTreeMap::new(), Vec::new());
    for findings in all_findings? {
        faults.extend(findings.faults);
        notices.extend(findings.sentinels.into_iter().map(|found| found.notice()));
    }
    Ok(Filled { values, faults, notices })
}

/// One code in one column, over all series.
struct FoundSentinel {
    code: f64,
    count: usize,
    /// The column, series and stamp of the first, in words.
    first: String,
}

impl FoundSentinel {
    fn notice(&self) -> String {
        let others =
            if self.count > 1 { format!(" and in {} more rows", self.count - 1) } else { String::new() };
        let code = if self.code.abs() < 1e15 { self.code.to_string() } else { format!("{:e}", self.code) };
        format!("{code} in {}{others} lies far outside the other values, so it counts as blank", self.first)
    }
}

#[derive(Default)]
struct Findings {
    faults: Vec<((usize, usize), String)>,
    sentinels: Vec<FoundSentinel>,
}

/// The stored values of one id in one column.
#[derive(Default)]
struct Stored<'a> {
    /// The positions that they speak for. A target's run on over any excluded rows at its end.
    span: Range<i64>,
    values: &'a [f64],
}

/// Fills one column.
struct Filler<'a> {
    plan: &'a Plan<'a>,
    column: usize,
    role: Role<'a>,
    /// The values of the rows in hand.
    values: Vec<f64>,
    scratch: Vec<f64>,
    findings: Findings,
}

impl<'a> Filler<'a> {
    fn new(plan: &'a Plan<'a>, column: usize) -> Result<Self> {
        let longest = plan.units.iter().map(|unit| unit.data.len().max(unit.future.len())).max();
        let (role, values) = (plan.schema.role(column), room_for(longest.unwrap_or(0))?);
        Ok(Self { plan, column, role, values, scratch: Vec::new(), findings: Findings::default() })
    }

    fn is_target(&self) -> bool {
        matches!(self.role, Role::Target)
    }

    fn fill_all(mut self, out: &mut [f64], job: &Job) -> Result<Findings> {
        for (id, unit) in self.plan.units.iter().enumerate().filter(|(_, unit)| !unit.span.is_empty()) {
            job.check()?;
            let out = &mut out[unit.cells()];
            if let Err(reason) = self.fill_unit(id, unit, out) {
                out.fill(f64::NAN);
                self.findings.faults.push(((id, self.column), reason));
            }
        }
        Ok(self.findings)
    }

    fn fill_unit(&mut self, id: usize, unit: &Unit, out: &mut [f64]) -> OrFault<()> {
        let stored = self.stored(unit);
        let kept = self.write_stored(unit, &stored, out);
        if let Some(data) = self.plan.data
            && self.read(id, data, &unit.data, stored.values)?
        {
            self.write_data(unit, data, kept, out)?;
        }
        if let Some(future) = self.plan.future {
            self.write_future(id, unit, future, out).map_err(|reason| format!("in future, {reason}"))?;
        }
        if let Role::Capacity = self.role {
            carry_forward(out);
        }
        Ok(())
    }

    fn stored(&self, unit: &Unit) -> Stored<'a> {
        let Some(panel) = self.plan.request.history else { return Stored::default() };
        let (index, extent) = match self.column.checked_sub(self.plan.schema.targets.len()) {
            None => (self.plan.stored_index(unit, self.column), 0),
            Some(other) => (unit.history.clone().min_by_key(|&index| panel.entries[index].start), 1 + other),
        };
        let Some(index) = index.filter(|&index| !(self.is_target() && panel.is_launch(index))) else {
            return Stored::default();
        };
        let (entry, values) = (&panel.entries[index], &panel.values[panel.extents(index)[extent].clone()]);
        let end = if self.is_target() { entry.last_value + 1 } else { entry.start + values.len() as i64 };
        Stored { span: entry.start..end, values }
    }

    /// Writes all that lies under the rows: blanks, zeros for absent rows, and the stored values that stay.
    /// Gives the positions of those.
    fn write_stored(&self, unit: &Unit, stored: &Stored, out: &mut [f64]) -> Range<i64> {
        let first_row = unit.data.span().map(|rows| rows.start);
        let mut kept = stored.span.clone();
        if let Some(first_row) = first_row {
            // A period that the rows cover in part is better known from the store.
            kept.end = kept.end.min(first_row + i64::from(unit.is_partial(first_row))).max(kept.start);
        }
        out.fill(f64::NAN);
        let cells = unit.offset(kept.start)..unit.offset(kept.end);
        if self.is_target() {
            let first = first_row.into_iter().chain(Some(kept.end).filter(|_| !kept.is_empty())).min();
            if let (Some(first), Some(end)) = (first, unit.last_zero) {
                out[unit.offset(first)..unit.offset(first.max(end + 1))].fill(0.0);
                out[cells.clone()].fill(f64::NAN);
            }
        }
        let count = cells.len().min(stored.values.len());
        out[cells.start..][..count].copy_from_slice(&stored.values[..count]);
        kept
    }

    /// Takes an id's rows in hand, checked and with sentinels blanked. False if the table lacks the column.
    fn read(&mut self, id: usize, table: &Sorted, placed: &Placed, earlier: &[f64]) -> OrFault<bool> {
        let Some(column) = table.rows.columns[self.column] else { return Ok(false) };
        table.gather(column, placed.places.clone(), &mut self.values);
        if self.is_target() && table.rows.excluded.is_some() {
            for (value, place) in self.values.iter_mut().zip(placed.places.clone()) {
                if table.is_excluded(place) {
                    *value = f64::NAN;
                }
            }
        }
        let extremes = Extremes::of(&self.values);
        let known =
            match self.plan.request.known_until.get(id * self.plan.schema.column_count() + self.column) {
                Some(&last) => placed.positions().take_while(|&position| position <= last).count(),
                None => self.values.len(),
            };
        let is_number = !matches!(self.role, Role::Predictor(Kind::Flag | Kind::Categorical(_)));
        if is_number && (known < self.values.len() || extremes.may_hold_sentinels()) {
            self.blank_sentinels(id, &table.stamps[placed.places.clone()], earlier, known);
        }
        let least = if let Role::Capacity = self.role { 0.0 } else { -MAX_MAGNITUDE };
        if (extremes.low < least || extremes.high > MAX_MAGNITUDE)
            && let Some(row) = self.values.iter().position(|&value| value < least || value > MAX_MAGNITUDE)
        {
            return Err(self.out_of_range(table, placed.places.start + row, self.values[row]));
        }
        Ok(true)
    }

    /// Of the first `known` rows in hand.
    fn blank_sentinels(&mut self, id: usize, stamps: &[i64], earlier: &[f64], known: usize) {
        let (schema, is_target) = (self.plan.schema, self.is_target());
        for sentinel in blank_sentinels(&mut self.values[..known], earlier, is_target) {
            if let Some(found) = self.findings.sentinels.iter_mut().find(|found| found.code == sentinel.code)
            {
                found.count += sentinel.count;
                continue;
            }
            let name = &self.plan.request.names[id];
            let series =
                if name.is_empty() { String::new() } else { format!(" of {}", schema.label(name, None)) };
            let stamp = schema.grid.stamp_text(stamps[sentinel.first]);
            let first = format!("column '{}'{series} at {stamp}", schema.column_name(self.column));
            self.findings.sentinels.push(FoundSentinel { code: sentinel.code, count: sentinel.count, first });
        }
    }

    /// Writes the rows in hand. A blank among them leaves a `kept` value as it is, unless its row is excluded.
    fn write_data(&mut self, unit: &Unit, data: &Sorted, kept: Range<i64>, out: &mut [f64]) -> OrFault<()> {
        let Some(rows) = unit.data.span() else { return Ok(()) };
        let overlaps = rows.start < kept.end && !kept.is_empty();
        if unit.data.scattered().is_none() && unit.periods.is_none() && !overlaps {
            out[unit.offset(rows.start)..][..self.values.len()].copy_from_slice(&self.values);
            return Ok(());
        }
        let (stamps, first_place) = (&data.stamps[unit.data.places.clone()], unit.data.places.start);
        let periods = unit.periods.as_deref().filter(|_| self.aggregate() == Some(Aggregate::Sum));
        let mut totals =
            periods.and_then(|periods| Totals::new(self.plan.grid_of(unit), periods, stamps, &self.values));
        for group in unit.data.groups() {
            let mut value = self.merged(data, &unit.data, &group)?;
            if let Some(totals) = &mut totals {
                let rows = group.rows.clone();
                value = totals.complete(group.position, &stamps[rows.clone()], &self.values[rows], value);
            }
            let cell = &mut out[unit.offset(group.position)];
            let has_stored = kept.contains(&group.position) && !cell.is_nan();
            if unit.is_partial(group.position) && has_stored {
                continue;
            }
            if unit.is_partial(group.position) && periods.is_some() {
                value = f64::NAN;
            }
            let is_excluded =
                || self.is_target() && group.rows.clone().any(|row| data.is_excluded(first_place + row));
            if !value.is_nan() || !has_stored || is_excluded() {
                *cell = value;
            }
        }
        // Where absent rows are zeros, the table may start or end in a period in which this id has no row.
        for &position in periods.iter().flat_map(|periods| periods.partial.iter().flatten()) {
            if unit.span.contains(&position) && !kept.contains(&position) {
                out[unit.offset(position)] = f64::NAN;
            }
        }
        Ok(())
    }

    /// `future` has the last word about the time to come. In the past it only fills blanks.
    fn write_future(&mut self, id: usize, unit: &Unit, future: &Sorted, out: &mut [f64]) -> OrFault<()> {
        if self.is_target() || !self.read(id, future, &unit.future, out)? {
            return Ok(());
        }
        let present = unit.last_row.min(self.plan.end.unwrap_or(i64::MAX));
        for group in unit.future.groups().filter(|group| unit.span.contains(&group.position)) {
            let value = self.merged(future, &unit.future, &group)?;
            let cell = &mut out[unit.offset(group.position)];
            if !value.is_nan()
                && (cell.is_nan() || (group.position > present && !self.plan.request.future_is_old))
            {
                *cell = value;
            }
        }
        Ok(())
    }

    fn aggregate(&self) -> Option<Aggregate> {
        let of_target = self.plan.request.aggregate?;
        Some(match self.role {
            Role::Target => of_target,
            Role::Capacity if !self.plan.schema.has_shares() => Aggregate::Max,
            Role::Predictor(Kind::Numeric) | Role::Capacity => Aggregate::Mean,
            Role::Predictor(Kind::Flag) => Aggregate::Max,
            Role::Predictor(Kind::Categorical(_)) => Aggregate::Last,
        })
    }

    /// The one value of rows in hand that share a position.
    fn merged(&mut self, table: &Sorted, placed: &Placed, group: &Group) -> OrFault<f64> {
        let (values, first_place) =
            (&self.values[group.rows.clone()], placed.places.start + group.rows.start);
        if let [only] = values {
            return Ok(*only);
        }
        if let Some(aggregate) = self.aggregate() {
            return Ok(aggregate.apply(
                &table.stamps[first_place..][..values.len()],
                values,
                &mut self.scratch,
            ));
        }
        let differs = |&value: &f64| value != values[0] && !(value.is_nan() && values[0].is_nan());
        match values.iter().position(differs) {
            Some(other) => Err(self.conflict(table, first_place, first_place + other)),
            None => Ok(values[0]),
        }
    }

    fn out_of_range(&self, table: &Sorted, place: usize, value: f64) -> String {
        let finding = match value.abs() {
            f64::INFINITY => "is not a finite number".into(),
            size if size > MAX_MAGNITUDE => format!("is beyond {MAX_MAGNITUDE:e}"),
            _ => "holds a negative capacity".into(),
        };
        format!(
            "column '{}' {finding} in row {} (at {}): correct the value, or leave it blank",
            self.plan.schema.column_name(self.column),
            table.row(place),
            self.plan.schema.grid.stamp_text(table.stamps[place])
        )
    }

    fn conflict(&self, table: &Sorted, first: usize, second: usize) -> String {
        let (grid, stamp) = (&self.plan.schema.grid, table.stamps[first]);
        let candidates = match self.plan.request.id_candidates.as_str() {
            "" => String::new(),
            names => format!(" (perhaps {names})"),
        };
        let small_hours = !(4 * HOUR..23 * HOUR).contains(&stamp.rem_euclid(DAY));
        let doubled = grid.zone().is_none() && grid.per_day() >= Some(24) && small_hours;
        let clocks = if doubled { "If the clocks went back then, name the zone with tz=. " } else { "" };
        format!(
            "rows {} and {} are both for {} but differ in column '{}'. {clocks}If they belong to different series, \
             name the columns that tell them apart with id={candidates}; to merge them, pass aggregate='sum' or 'mean'",
            table.row(first),
            table.row(second),
            grid.stamp_text(stamp),
            self.plan.schema.column_name(self.column)
        )
    }
}

/// Gives each blank between two values the one before it.
fn carry_forward(values: &mut [f64]) {
    let known = values.iter().rposition(|value| !value.is_nan()).unwrap_or(0);
    for row in 1..known {
        if values[row].is_nan() {
            values[row] = values[row - 1];
        }
    }
}

//! Makes series of a filled buffer, and gives each the steps to forecast.

use super::fill::Filled;
use super::plan::Plan;
use super::request::Request;
use super::unit::Unit;
use crate::panel::limits::check_forecast_rows;
use crate::panel::steps::{Edge, Steps};
use crate::panel::{Entry, Panel, trim_end};
use crate::{Error, Result};
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

#[derive(Debug, Clone)]
pub struct Skipped {
    pub id: usize,
    pub target_index: usize,
    pub reason: String,
}

#[derive(Debug, Clone)]
pub struct Built {
    pub panel: Panel,
    pub skipped: Vec<Skipped>,
    /// What was done to the rows that the user should know of.
    pub notices: Vec<String>,
    /// The last observed position of any series.
    pub end: i64,
}

pub(super) fn assemble(plan: Plan, filled: Filled) -> Result<Built> {
    let Filled { values, faults, mut notices } = filled;
    let request = plan.request;
    let blank_ends = request.whole.map_or_else(|| plan.has_blank_ends(), |whole| whole.blank_ends);
    let mut assembly =
        Assembly { plan: &plan, values: &values, blank_ends, entries: Vec::new(), extents: Vec::new() };
    let mut skipped = Vec::new();
    for id in 0..plan.units.len() {
        assembly.add_id(id, &faults, &mut skipped)?;
    }
    let Assembly { entries, extents, .. } = assembly;
    check_forecast_rows(entries.iter().map(|entry| entry.steps.len()).sum())?;
    notices.extend(absence_notice(&plan));
    let panel = Panel {
        moments: Default::default(),
        derived: Default::default(),
        schema: plan.schema.clone(),
        names: request.names.clone(),
        attributes: request.attributes.clone(),
        calendars: Arc::default(),
        entries,
        extents,
        values: Arc::new(values),
    };
    Ok(Built { panel, skipped, notices, end: plan.end.unwrap_or(0) })
}

/// Absent readings were estimated, though the user has not said that they are unknown.
fn absence_notice(plan: &Plan) -> Option<String> {
    if plan.request.missing_rows.is_some() {
        return None;
    }
    let mut units = plan.request.names.iter().zip(&plan.units);
    let (name, first) =
        units.find_map(|(name, unit)| Some((name, unit.periods.as_ref()?.absent.first()?)))?;
    Some(format!(
        "some sums include estimates for absent rows, such as that of {} for {}: pass missing_rows='zero' if an \
         absent row means 0, or missing_rows='unknown' if this is right",
        plan.schema.label(name, None),
        plan.schema.grid.position_text(first.period)
    ))
}

struct Assembly<'a> {
    plan: &'a Plan<'a>,
    values: &'a [f64],
    /// Whether any series of the table ends in blank rows.
    blank_ends: bool,
    entries: Vec<Entry>,
    extents: Vec<Range<usize>>,
}

impl Assembly<'_> {
    /// Adds the series of one id, or the reasons why not. `faults` are by id and column.
    fn add_id(
        &mut self,
        id: usize,
        faults: &BTreeMap<(usize, usize), String>,
        skipped: &mut Vec<Skipped>,
    ) -> Result<()> {
        let (plan, request) = (self.plan, self.plan.request);
        let (unit, targets) = (&plan.units[id], plan.schema.targets.len());
        let in_other_columns = faults.range((id, targets)..(id + 1, 0)).next().map(|(_, reason)| reason);
        let shared_fault = unit.fault.as_ref().or(in_other_columns);
        let mut future: Vec<i64> = unit.future.positions().collect();
        future.dedup();
        // With no new rows, only the stored series are wanted: the others were reported at the time.
        let is_stored_only = request.keeps_all_history() && unit.data.len() == 0 && unit.fault.is_none();
        for target_index in 0..targets {
            if is_stored_only && plan.stored_index(unit, target_index).is_none() {
                continue;
            }
            let own_fault = faults.get(&(id, target_index));
            let outcome = match own_fault.or(shared_fault) {
                Some(reason) => Err(Error::Data(reason.clone())),
                None => self.add_series(id, target_index, &future),
            };
            match outcome {
                Err(Error::Data(reason)) if request.skip => {
                    skipped.push(Skipped { id, target_index, reason })
                }
                Err(Error::Data(reason)) => {
                    let target = Some(target_index).filter(|_| own_fault.is_some() || shared_fault.is_none());
                    let name = plan.schema.label(&request.names[id], target);
                    let several = request.names.len() > 1 && request.needs_steps;
                    let hint = if several { ". on_error='skip' leaves such series out" } else { "" };
                    return Err(Error::Data(format!("{name}: {reason}{hint}")));
                }
                other => other?,
            }
        }
        Ok(())
    }

    fn add_series(&mut self, id: usize, target_index: usize, future: &[i64]) -> Result<()> {
        let (plan, unit) = (self.plan, &self.plan.units[id]);
        let span = self.target_span(unit, target_index)?;
        let origin = span.end - 1;
        let last_value = self.last_excluded(unit, target_index).map_or(origin, |last| last.max(origin));
        let future = plan.future.filter(|_| !plan.request.future_is_old).map(|_| future);
        let edge =
            Edge { grid: plan.grid_of(unit), last_value, last_row: unit.last_row.max(last_value), future };
        let Steps { range: steps, picks } = self.steps(&edge)?.counted_from(origin, &edge)?;

        let cells = |column: usize, end: i64| {
            let first = column * plan.positions + unit.first_cell;
            first + unit.offset(span.start)..first + unit.offset(end)
        };
        let others = plan.schema.targets.len()..plan.schema.column_count();
        let last_column = cells(others.end - 1, unit.span.end);
        if plan.schema.has_capacity_column()
            && plan.schema.has_shares()
            && trim_end(self.values, last_column).is_empty()
        {
            let name = plan.schema.column_name(others.end - 1);
            return Err(Error::Data(format!("column '{name}' gives it no capacity: fill that in")));
        }
        self.extents.push(cells(target_index, span.end));
        self.extents.extend(others.map(|column| trim_end(self.values, cells(column, unit.span.end))));
        let stored_readings = || plan.stored_entries(unit).first()?.readings;
        self.entries.push(Entry {
            id,
            target_index,
            start: span.start,
            last_value,
            last_row: edge.last_row,
            steps,
            picks,
            grid: unit.grid.clone(),
            readings: unit.periods.as_ref().map_or_else(stored_readings, |periods| periods.readings),
        });
        Ok(())
    }

    /// The positions from a series' first value to its last. Those of a launch run to the panel's end.
    fn target_span(&self, unit: &Unit, target_index: usize) -> Result<Range<i64>> {
        let values = &self.values[target_index * self.plan.positions..][unit.cells()];
        let is_observed = |value: &f64| !value.is_nan();
        if let (Some(first), Some(last)) =
            (values.iter().position(is_observed), values.iter().rposition(is_observed))
        {
            return Ok(unit.span.start + first as i64..unit.span.start + last as i64 + 1);
        }
        let has_peers = self.plan.units.len() > 1
            || self.plan.request.end.is_some()
            || self.plan.request.history.is_some();
        match self.plan.end {
            Some(end) if self.plan.request.launches && has_peers && !values.is_empty() => {
                Ok(unit.span.start..end.min(unit.last_row).clamp(unit.span.start, unit.span.end - 1) + 1)
            }
            _ => {
                let name = &self.plan.schema.targets[target_index];
                let unless = if self.last_excluded(unit, target_index).is_some() {
                    " but in excluded rows"
                } else {
                    ""
                };
                Err(Error::Data(format!(
                    "column '{name}' has no values{unless}, so there is nothing to learn from"
                )))
            }
        }
    }

    /// The last position at which the target had a value, where excluded rows may hide that.
    fn last_excluded(&self, unit: &Unit, target_index: usize) -> Option<i64> {
        let (plan, request) = (self.plan, self.plan.request);
        let in_data = plan.data.filter(|data| data.rows.excluded.is_some()).and_then(|data| {
            unit.last_position(|place| data.is_excluded(place) && data.has_value(place, target_index))
        });
        let stored = request.history.zip(plan.stored_index(unit, target_index));
        let stored = stored.filter(|&(panel, index)| !panel.is_launch(index));
        let stays = |&last: &i64| {
            request.keeps_all_history() || unit.data.span().is_some_and(|rows| last < rows.start)
        };
        in_data.max(stored.map(|(panel, index)| panel.entries[index].last_value).filter(stays))
    }

    /// The steps after `edge.last_value`.
    fn steps(&self, edge: &Edge) -> Result<Steps> {
        let request = self.plan.request;
        let steps = request.horizon.steps(edge)?;
        if steps.range.is_empty() && request.needs_steps {
            return Err(nothing_to_forecast(
                request,
                self.blank_ends,
                &edge.grid.position_text(edge.last_value),
            ));
        }
        Ok(steps)
    }
}

/// Where other series end in blank rows, this is the fault of one series. Otherwise it is the call's.
fn nothing_to_forecast(request: &Request, blank_ends: bool, last_value: &str) -> Error {
    // A fitted model's horizon is settled.
    let remedy = match request.history {
        Some(_) => "give future= the stamps to forecast, or end data with rows whose target is blank",
        None => "give horizon= (steps, or a span such as '1d'), or future=",
    };
    if !blank_ends {
        return Error::Option(format!("there is nothing to forecast: {remedy}"));
    }
    Error::Data(format!(
        "other series end in blank rows to forecast, but it has none after its last value at {last_value}: {remedy}"
    ))
}

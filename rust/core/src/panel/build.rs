//! From a table's rows to a panel: stored history first, then `data`, then `future`.

use super::coverage::Whole;
use super::limits::check_forecast_rows;
use super::merge::Aggregate;
use super::plan::{Plan, Unit};
use super::rows::{Rows, Sorted};
use super::spacing::Spacing;
use super::steps::{Edge, Horizon};
use super::{Entry, Panel, Predictor, Schema, label, trim_end};
use crate::threads::Job;
use crate::time::{Clues, Grid};
use crate::{Error, Result};
use std::sync::Arc;

/// Where a panel's grid comes from.
#[derive(Debug, Clone)]
pub enum Source {
    Inferred(Clues),
    Given(Grid),
}

/// What an absent row means.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum MissingRows {
    Zero,
    Unknown,
}

#[derive(Debug, Clone)]
pub struct Request<'a> {
    /// The ids as text, in their sorted order. A table without ids has one, which is empty.
    pub names: Arc<Vec<String>>,
    pub targets: Vec<String>,
    pub predictors: Vec<Predictor>,
    pub holiday: Option<usize>,
    /// The columns that an error may suggest for `id=`, as it should print them.
    pub id_candidates: String,
    pub grid: Source,
    pub data: Option<Rows<'a>>,
    pub future: Option<Rows<'a>>,
    /// A panel with the same schema, whose rows go in front of each series' first row in `data`.
    pub history: Option<&'a Panel>,
    pub aggregate: Option<Aggregate>,
    pub missing_rows: Option<MissingRows>,
    /// The last observed position of the whole table, where `data` is only a part of it.
    pub end: Option<i64>,
    /// What else that table's rows have settled.
    pub whole: Option<Whole>,
    pub horizon: Horizon,
    /// Whether a series with nothing to forecast is a fault.
    pub needs_steps: bool,
    /// Whether a faulty series is left out, or fails the call.
    pub skip: bool,
}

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
    /// The last observed position of any series.
    pub end: i64,
}

impl Request<'_> {
    /// `data` and `future`, by series and time.
    pub(super) fn sorted(&self) -> (Option<Sorted<'_>>, Option<Sorted<'_>>) {
        let zone = match &self.grid {
            Source::Inferred(clues) => clues.zone.as_ref(),
            Source::Given(grid) => grid.zone(),
        };
        let sort = |rows| Sorted::new(rows, self.names.len(), self.targets.len(), zone);
        (self.data.as_ref().map(sort), self.future.as_ref().map(sort))
    }

    pub(super) fn schema(&self, grid: Grid) -> Schema {
        Schema {
            grid,
            targets: self.targets.clone(),
            predictors: self.predictors.clone(),
            holiday: self.holiday,
        }
    }
}

pub fn build(request: &Request, job: &Job) -> Result<Built> {
    let (data, future) = request.sorted();
    job.check()?;
    let schema = request.schema(match &request.grid {
        Source::Given(grid) => grid.clone(),
        Source::Inferred(clues) => {
            Spacing::of(request, clues, data.as_ref(), future.as_ref())?.grid(clues, request.skip)?
        }
    });
    let mut plan = Plan::new(request, &schema, data.as_ref(), future.as_ref(), job)?;
    let values = plan.fill(job)?;
    let blank_ends = request.whole.map_or_else(|| plan.has_blank_ends(), |whole| whole.blank_ends);
    let Plan { units, positions, end, .. } = plan;
    let (names, values) = (request.names.clone(), Arc::new(values));
    let panel =
        Panel { schema, names, entries: Vec::new(), extents: Vec::new(), values, holidays: Vec::new() };
    let mut built = Built { panel, skipped: Vec::new(), end };
    for (id, unit) in units.iter().enumerate() {
        built.add(request, id, unit, positions, blank_ends)?;
    }
    check_forecast_rows(built.panel.entries.iter().map(|entry| entry.steps.len()).sum())?;
    Ok(built)
}

/// Where other series end in blank rows, this is the fault of one series. Otherwise it is the call's.
fn nothing_to_forecast(request: &Request, blank_ends: bool, origin: &str) -> Error {
    // A fitted model's horizon is settled.
    let remedy = match request.history {
        Some(_) => "give future= the stamps to forecast, or end data with rows whose target is blank",
        None => "give horizon= (steps, or a span such as '1d'), or future=",
    };
    if blank_ends {
        Error::Data(format!(
            "other series end in blank rows to forecast, but it has none after its last value at {origin}: {remedy}"
        ))
    } else {
        Error::Option(format!("there is nothing to forecast: {remedy}"))
    }
}

impl Built {
    /// Adds the series of one id, or the reasons why not.
    fn add(
        &mut self,
        request: &Request,
        id: usize,
        unit: &Unit,
        positions: usize,
        blank_ends: bool,
    ) -> Result<()> {
        let mut future: Vec<i64> = unit.future.positions().collect();
        future.dedup();
        for target_index in (0..request.targets.len()).filter(|&target| unit.is_wanted(request, target)) {
            let fault = unit.fault_of(target_index);
            let outcome = match fault {
                Some(fault) => Err(Error::Data(fault.reason.clone())),
                None => self.add_series(request, (id, target_index), unit, &future, positions, blank_ends),
            };
            match outcome {
                Err(Error::Data(reason)) if request.skip => {
                    self.skipped.push(Skipped { id, target_index, reason })
                }
                Err(Error::Data(reason)) => {
                    let target = fault.map_or(Some(target_index), |fault| fault.target);
                    let name = label(&self.panel.schema, &request.names[id], target);
                    let several = request.names.len() > 1 && request.needs_steps;
                    let hint = if several { ". on_error='skip' leaves such series out" } else { "" };
                    return Err(Error::Data(format!("{name}: {reason}{hint}")));
                }
                other => other?,
            }
        }
        Ok(())
    }

    fn add_series(
        &mut self,
        request: &Request,
        (id, target_index): (usize, usize),
        unit: &Unit,
        future: &[i64],
        positions: usize,
        blank_ends: bool,
    ) -> Result<()> {
        let panel = &mut self.panel;
        let extent = |column: usize, skipped: usize| {
            let cells = unit.cells();
            trim_end(
                &panel.values,
                column * positions + cells.start + skipped..column * positions + cells.end,
            )
        };
        let Some(blank) = panel.values[extent(target_index, 0)].iter().position(|value| !value.is_nan())
        else {
            let name = &request.targets[target_index];
            return Err(Error::Data(format!(
                "column '{name}' has no values, so there is nothing to learn from"
            )));
        };
        let (target, start) = (extent(target_index, blank), unit.span.start + blank as i64);
        let origin = start + target.len() as i64 - 1;
        let grid = unit.grid.as_deref().unwrap_or(&panel.schema.grid);
        let edge = Edge {
            grid,
            origin,
            last_row: unit.last_row.max(origin),
            future: request.future.as_ref().map(|_| future),
        };
        let (steps, picks) = request.horizon.steps(&edge)?;
        if steps.is_empty() && request.needs_steps {
            return Err(nothing_to_forecast(request, blank_ends, &grid.position_text(origin)));
        }
        panel.extents.push(target);
        panel
            .extents
            .extend((0..request.predictors.len()).map(|index| extent(request.targets.len() + index, blank)));
        panel.entries.push(Entry {
            id,
            target_index,
            start,
            last_row: edge.last_row,
            steps,
            picks,
            grid: unit.grid.clone(),
        });
        Ok(())
    }
}

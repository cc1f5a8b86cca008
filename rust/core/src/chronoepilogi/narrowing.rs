//! For each series of a panel, a Markov boundary among the predictors that are known only in the past.

use super::model::{ModelOptions, Regression, find_background};
use super::scan::{LagPairs, Measures, Scan};
use super::search::{Memo, Phases, Search};
use super::table::{Column, Table};
use crate::panel::{Kind, Panel, Series};
use crate::threads::Job;
use crate::{Error, Result};
use rayon::prelude::*;
use std::borrow::Cow;
use std::ops::Range;

/// The lags span a season, so that the target's own account for it, within these bounds.
const FEWEST_LAGS: usize = 7;
const MOST_LAGS: usize = 52;
/// Short series get fewer lags, or no test would have any power.
const ROWS_PER_LAG: usize = 25;
/// At each end of the horizon. A model that people can read has no room for more.
const MOST_SELECTED: usize = 40;

/// Series by series, whether each predictor is selected at the near or the far end of the horizon.
///
/// `candidates` marks, in the same order, the predictors to choose from.
pub fn narrow(panel: &Panel, candidates: &[bool], autoregressive: bool, job: &Job) -> Result<Vec<bool>> {
    let width = panel.schema().predictors.len().max(1);
    let mut kept = vec![false; candidates.len()];
    let by_series = kept.par_chunks_mut(width).zip(candidates.par_chunks(width)).enumerate();
    by_series.try_for_each(|(index, (kept, candidates))| {
        job.check()?;
        let predictors: Vec<usize> = (0..width).filter(|&column| candidates[column]).collect();
        for predictor in narrow_series(panel, index, &predictors, autoregressive, job)? {
            kept[predictor] = true;
        }
        Ok(())
    })?;
    Ok(kept)
}

/// Those of `predictors` that one series keeps.
fn narrow_series(
    panel: &Panel,
    index: usize,
    predictors: &[usize],
    autoregressive: bool,
    job: &Job,
) -> Result<Vec<usize>> {
    if predictors.is_empty() {
        return Ok(Vec::new());
    }
    let (series, schema) = (panel.series(index), panel.schema());
    let mut ends = vec![series.steps.start, series.steps.end.saturating_sub(1).max(series.steps.start)];
    ends.dedup();
    let mut kept = Vec::new();
    for step in ends {
        let lags = own_lags(panel, &series, step);
        let column = |&predictor: &usize| {
            let categories = categories(&schema.predictors[predictor].kind);
            vec![Column::new(as_available(&series, predictor), categories, lags.clone())]
        };
        let columns = predictors.iter().map(column).collect();
        let table = Table::new(Column::new(series.target, None, lags), columns, autoregressive);
        match table.and_then(|table| boundary(table, job)) {
            Ok(selected) => kept.extend(selected.into_iter().map(|place| predictors[place])),
            // Too few rows show no predictor to matter.
            Err(Error::Data(_)) => {}
            // So much matters that no model holds it all: nothing can be ruled out.
            Err(Error::Limit(_)) => return Ok(predictors.to_vec()),
            Err(error) => return Err(error),
        }
    }
    Ok(kept)
}

pub fn own_lags(panel: &Panel, series: &Series, step: usize) -> Range<usize> {
    step..step + usual_lags(panel.schema().grid.season(), series.target.len())
}

pub fn usual_lags(season: usize, rows: usize) -> usize {
    season.clamp(FEWEST_LAGS, MOST_LAGS).min(rows / ROWS_PER_LAG).max(1)
}

fn categories(kind: &Kind) -> Option<usize> {
    match kind {
        Kind::Categorical(names) => Some(names.len().max(1)),
        Kind::Numeric | Kind::Flag => None,
    }
}

/// A predictor that ends before the target is moved up to it, so that only lags that will exist count.
fn as_available<'a>(series: &Series<'a>, predictor: usize) -> Cow<'a, [f64]> {
    let values = series.predictors[predictor];
    match series.target.len().saturating_sub(values.len()) {
        delay if delay == 0 || values.is_empty() => values[..values.len().min(series.target.len())].into(),
        delay => [&vec![f64::NAN; delay], values].concat().into(),
    }
}

pub fn boundary(table: Table, job: &Job) -> Result<Vec<usize>> {
    let background = find_background(&table, job)?;
    let table = &table.with_background(background.into());
    let scan = Scan { table, measures: Measures { steps: true, ..Measures::default() } };
    let mut search = Search {
        table,
        model: &mut Regression::new(table, ModelOptions { robust: true, ..ModelOptions::default() }),
        association: &mut { scan },
        partial: &mut LagPairs { scan, strongest: 1 },
        memo: &mut Memo::default(),
        job,
    };
    let phases = Phases { max_selected: MOST_SELECTED, ..Phases::default() };
    Ok(search.run(&phases)?.concat())
}

//! For each series of a panel, a Markov boundary among the predictors that are known only in the past.

use super::association::{Measures, Scan};
use super::lag_pairs::LagPairs;
use super::model::{ModelOptions, Regression};
use super::phases::Phases;
use super::search::{Memo, Search};
use super::table::{Column, Table};
use crate::panel::{Kind, Panel, Series};
use crate::threads::Job;
use crate::{Error, Result};
use rayon::prelude::*;
use std::borrow::Cow;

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
    kept.par_chunks_mut(width).zip(candidates.par_chunks(width)).enumerate().try_for_each(
        |(index, (kept, candidates))| {
            job.check()?;
            let series = panel.series(index);
            let predictors: Vec<usize> = (0..width).filter(|&column| candidates[column]).collect();
            let values: Vec<_> = predictors.iter().map(|&column| as_available(&series, column)).collect();
            let kinds = predictors.iter().map(|&column| &panel.schema().predictors[column].kind);
            let columns: Vec<_> =
                kinds.zip(&values).map(|(kind, values)| vec![column(kind, values)]).collect();
            let season = panel.schema().grid.season().clamp(FEWEST_LAGS, MOST_LAGS);
            let lags = season.min(series.target.len() / ROWS_PER_LAG).max(1);
            let mut ends =
                vec![series.steps.start, series.steps.end.saturating_sub(1).max(series.steps.start)];
            ends.dedup();
            for step in ends {
                let table = Table::new(series.target, columns.clone(), step..step + lags, autoregressive);
                match table.and_then(|table| boundary(&table, job)) {
                    Ok(selected) => selected.into_iter().for_each(|place| kept[predictors[place]] = true),
                    // Too few rows show no predictor to matter.
                    Err(Error::Data(_)) => {}
                    // So much matters that no model holds it all: nothing can be ruled out.
                    Err(Error::Limit(_)) => kept.copy_from_slice(candidates),
                    Err(error) => return Err(error),
                }
            }
            Ok(())
        },
    )?;
    Ok(kept)
}

fn column<'a>(kind: &Kind, values: &'a [f64]) -> Column<'a> {
    match kind {
        Kind::Categorical(names) => Column::new(values, Some(names.len().max(1))),
        Kind::Numeric | Kind::Flag => Column::new(values, None),
    }
}

/// A predictor that ends before the target is moved up to it, so that only lags that will exist count.
fn as_available<'a>(series: &Series<'a>, predictor: usize) -> Cow<'a, [f64]> {
    let values = series.predictors[predictor];
    match series.target.len().saturating_sub(values.len()) {
        delay if delay == 0 || values.is_empty() => values.into(),
        delay => [&vec![f64::NAN; delay], values].concat().into(),
    }
}

fn boundary(table: &Table, job: &Job) -> Result<Vec<usize>> {
    let scan = Scan { table, measures: Measures::default() };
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

//! What the series of a panel learn from each other.

use super::method::{Method, plan};
use super::set::Purpose;
use crate::panel::Panel;
use crate::threads::Job;
use crate::zoo::baseline::{POOLED_SERIES, Pool, PooledRows, Prior};
use crate::zoo::effects::{Effects, SharedEffects};
use crate::zoo::options::Options;
use crate::zoo::search::{self, SeriesWithPrior};
use crate::zoo::series::{History, Profile, SHORT_ROWS, Support, TRAINING_ROWS};
use crate::zoo::situations::{FOLDS, RowFinder};
use crate::{Error, Result};
use rayon::prelude::*;
use std::collections::HashMap;

/// What is shared is learnt from this many series at most: those whose ids hash lowest, so a cluster can choose them too.
pub const SAMPLED_SERIES: usize = 1000;
/// A series with fewer rows has too few errors to teach the pool anything.
const LEAST_ROWS: usize = 12;

#[derive(Debug, Clone, Default)]
pub struct Shared {
    pub effects: SharedEffects,
    pub pool: Pool,
}

/// What was found about a series while the pool was learnt, which its own fit need not repeat.
pub struct Precomputed {
    pub effects: Effects,
    /// Its profile, with the scale, and its prior. A series with predictors left may do better on another scale.
    pub baseline: Option<(Profile, Prior)>,
}

/// By the series' index.
pub type PrecomputedByIndex = HashMap<usize, Precomputed>;

impl Shared {
    pub fn learn(panel: &Panel, options: &Options, job: &Job) -> Result<(Self, PrecomputedByIndex)> {
        let sample = if options.pool && panel.len() > 1 { lowest_keys(panel) } else { Vec::new() };
        let mut shared = Self::default();
        if options.effects || sample.iter().any(|&index| panel.series(index).is_launch()) {
            shared.effects = SharedEffects::learn(panel, &sample, options, job)?;
        }
        let method = Method { options, shared: &shared, purpose: Purpose::ForecastOnly, job };
        let (pool, studies) = learn_pool(method, panel, &sample)?;
        Ok((Self { pool, ..shared }, studies))
    }
}

fn lowest_keys(panel: &Panel) -> Vec<usize> {
    let mut keyed: Vec<(u64, usize)> = (0..panel.len()).map(|index| (panel.key(index), index)).collect();
    keyed.sort_unstable();
    keyed.into_iter().take(SAMPLED_SERIES).map(|(_, index)| index).collect()
}

fn learn_pool(method: Method, panel: &Panel, sample: &[usize]) -> Result<(Pool, PrecomputedByIndex)> {
    // A fixed number of tasks, summed in order, so that no result depends on the threads.
    const TASKS: usize = 2 * FOLDS;
    let is_short = |index: &&usize| {
        let series = panel.series(**index);
        series.target.len() <= SHORT_ROWS && !series.is_launch()
    };
    let sample: Vec<usize> = sample.iter().filter(is_short).take(POOLED_SERIES).copied().collect();
    let last_step = sample.iter().map(|&index| panel.steps(index).end as u32 - 1).max().unwrap_or(1);
    let task = |(task, members): (usize, &[usize])| {
        let (mut rows, mut studies) = (PooledRows::new(last_step, sample.len()), PrecomputedByIndex::new());
        for &index in members {
            let found = study(method, panel, index, &mut rows, task % FOLDS);
            studies.insert(index, found.map_err(|error| naming(error, panel, index))?);
        }
        Ok((rows, studies))
    };
    let parts = sample.par_chunks(sample.len().div_ceil(TASKS).max(1)).enumerate().map(task);
    let (mut all_rows, mut all_studies) =
        (PooledRows::new(last_step, sample.len()), PrecomputedByIndex::new());
    for (rows, studies) in parts.collect::<Result<Vec<_>>>()? {
        all_rows.add(rows);
        all_studies.extend(studies);
    }
    Ok((all_rows.fit(), all_studies))
}

/// Takes a series as far as its prior, and adds its rows to a fold of the pool.
fn study(
    method: Method,
    panel: &Panel,
    index: usize,
    rows: &mut PooledRows,
    fold: usize,
) -> Result<Precomputed> {
    method.job.check()?;
    let series = panel.series(index);
    let history = History::new(panel, &series, TRAINING_ROWS, series.steps.end);
    let (effects, support) = (method.effects(&history), Support::of(&history.recorded));
    let mut history = method.adjust(history, &effects, support, None)?.history;
    let is_plain =
        |column: usize| history.predictors[column].is_empty() || Some(column) == history.schema.holiday;
    let has_no_predictors = (0..history.predictors.len()).all(is_plain);
    history.predictors.fill(Default::default());

    let profile = Profile { has_pool: rows.is_of_many_series(), ..Profile::of(&history, method.options) };
    if !profile.is_short() {
        return Ok(Precomputed { effects, baseline: None });
    }
    let plan = plan(&history, &profile, &series, false);
    let Some(SeriesWithPrior { profile, inputs, prior }) =
        search::weigh(&history, profile, plan, method.options, method.job)?
    else {
        return Ok(Precomputed { effects, baseline: None });
    };
    if !prior.is_exact(inputs.unit) && history.rows() >= LEAST_ROWS {
        rows.add_series(fold, &profile, &prior, &RowFinder::new(&history, &profile), inputs);
    }
    Ok(Precomputed { effects, baseline: has_no_predictors.then_some((profile, prior)) })
}

/// Says which series an error in the data is about.
pub fn naming(error: Error, panel: &Panel, index: usize) -> Error {
    match error {
        Error::Data(cause) => Error::Data(format!("{}: {cause}", panel.label(index))),
        other => other,
    }
}

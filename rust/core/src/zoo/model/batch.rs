//! Work on a whole panel: the pool first, then each series on its own.

use super::fit::{Fitter, Searches, Studied, plan};
use super::set::{Forecaster, Forecasts, Levels};
use crate::features::Run;
use crate::panel::{Panel, Series};
use crate::threads::Job;
use crate::zoo::baseline::{Gathered, Pool, Pupil, SAMPLED_SERIES, candidates, gather};
use crate::zoo::options::Options;
use crate::zoo::search::Builder;
use crate::zoo::series::{History, Profile, SHORT_ROWS, TRAINING_ROWS};
use crate::zoo::situations::{Availability, FOLDS};
use crate::{Error, Result};
use rayon::prelude::*;

/// Series whose forecasts are held apart before they are written to the result.
const SERIES_AT_ONCE: usize = 4096;

/// The series that the pool learns from depend on their ids alone, so a cluster can choose them too.
pub fn fit_pool(panel: &Panel, options: &Options, job: &Job) -> Result<(Pool, Studied)> {
    const TASKS: usize = 4 * FOLDS;
    let mut sample: Vec<(u64, usize)> = (0..panel.len()).map(|index| (panel.key(index), index)).collect();
    sample.sort_unstable();
    sample.truncate(if options.pool && panel.len() > 1 { SAMPLED_SERIES } else { 0 });
    sample.retain(|&(_, index)| panel.series(index).target.len() <= SHORT_ROWS);
    let last_step = sample.iter().map(|&(_, index)| panel.steps(index).end as u32 - 1).max().unwrap_or(1);

    let learn = |gathered: &mut Gathered, fold: usize, index: usize| {
        let mut series = panel.series(index);
        series.predictors.fill(&[]);
        let history = History::new(panel, &series, TRAINING_ROWS, series.steps.end);
        job.check()?;
        let profile = Profile::of(&history, options);
        let plan = plan(panel, &series, Some(&history), &profile);
        let mut builder = Builder::new(&history, options, profile, plan, job)?;
        builder.choose_scale()?;
        builder.weigh_prior();
        let Builder { profile, prior: Some(prior), finder, mut inputs, .. } = builder else {
            return Ok(None);
        };
        if !prior.is_exact(inputs.unit) && history.rows() >= 12 {
            let terms = candidates(profile.seasons);
            inputs.signals.prepare(&terms);
            inputs.unit = prior.error();
            let pupil = Pupil { profile: &profile, prior: &prior, finder: &finder, inputs: &inputs };
            pupil.teach(gathered, &terms, last_step, fold, sample.len());
        }
        Ok(series.predictors.is_empty().then_some((index, (profile, prior))))
    };
    // Summed in a fixed order, so that no result depends on the threads.
    let task = |(task, members): (usize, &[(u64, usize)])| {
        let (mut gathered, mut studied) = (Gathered::new(), Studied::new());
        for &(_, index) in members {
            let learnt = learn(&mut gathered, task % FOLDS, index);
            studied.extend(learnt.map_err(|error| naming(error, panel, index))?);
        }
        Ok((gathered, studied))
    };
    let (mut whole, mut all_studied) = (Gathered::new(), Studied::new());
    for (gathered, studied) in sample
        .par_chunks(sample.len().div_ceil(TASKS).max(1))
        .enumerate()
        .map(task)
        .collect::<Result<Vec<_>>>()?
    {
        gather(&mut whole, gathered);
        all_studied.extend(studied);
    }
    let pool = Pool::fit(&whole, last_step);
    Ok((pool, all_studied))
}

/// Fits and forecasts every series, and keeps no model. With no `pool`, it fits one on this panel.
pub fn forecast(
    panel: &Panel,
    options: &Options,
    pool: Option<Pool>,
    searches: Option<&Searches>,
    levels: &Levels,
    job: &Job,
) -> Result<Vec<f64>> {
    let (pool, studied) =
        pool.map_or_else(|| fit_pool(panel, options, job), |pool| Ok((pool, Studied::new())))?;
    let fitter = Fitter { panel, options, pool: &pool, studied: &studied, searches, kept: false, job };
    gather_forecasts(panel, levels, job, |index| {
        let series = panel.series(index);
        let (profile, set) = fitter.fit(index)?;
        let history = History::new(panel, &series, profile.memory(), series.steps.end);
        let rows = rows_ahead(&history, &series);
        if !set.can_forecast(
            &history,
            &rows,
            &Availability::of(&history, &profile, series.steps.end - 1, false),
        ) {
            return Err(Error::Data(
                "a column in known= has no values for the horizon: pass them in future=".into(),
            ));
        }
        let models = set.assign(&history, &rows).expect("checked above");
        Ok(Forecaster::new(&set, &profile, options, &history).forecast(&rows, &models, levels))
    })
}

pub fn rows_ahead(history: &History, series: &Series) -> Vec<Run> {
    series
        .steps
        .clone()
        .map(|step| Run { row: history.origin() + step, count: 1, step: step as u32 })
        .collect()
}

/// A row for the point forecasts and two for each level, of all series' steps in turn.
pub fn gather_forecasts(
    panel: &Panel,
    levels: &Levels,
    job: &Job,
    each: impl Fn(usize) -> Result<Forecasts> + Sync,
) -> Result<Vec<f64>> {
    let (total, width) =
        ((0..panel.len()).map(|index| panel.steps(index).len()).sum::<usize>(), levels.width());
    let (mut values, mut written) = (vec![0.0; width * total], 0);
    for first in (0..panel.len()).step_by(SERIES_AT_ONCE) {
        let indices = first..panel.len().min(first + SERIES_AT_ONCE);
        for quantiles in each_series(panel, indices, job, |index| Ok(each(index)?.quantiles))? {
            for forecast in quantiles.chunks_exact(width) {
                let middle = width / 2;
                values[written] = forecast[middle];
                for level in 1..=middle {
                    values[(2 * level - 1) * total + written] = forecast[middle - level];
                    values[2 * level * total + written] = forecast[middle + level];
                }
                written += 1;
            }
        }
    }
    Ok(values)
}

/// Each series is a task of its own, so that long and short ones share the threads fairly.
pub fn each_series<T: Send>(
    panel: &Panel,
    indices: std::ops::Range<usize>,
    job: &Job,
    each: impl Fn(usize) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    let one = |index: usize| {
        job.check()?;
        let result = each(index).map_err(|error| naming(error, panel, index));
        job.advance(1);
        result
    };
    indices.into_par_iter().with_max_len(1).map(one).collect()
}

fn naming(error: Error, panel: &Panel, index: usize) -> Error {
    match error {
        Error::Data(cause) => Error::Data(format!("{}: {cause}", panel.label(index))),
        other => other,
    }
}

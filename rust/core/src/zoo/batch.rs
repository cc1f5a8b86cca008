//! Work on a whole panel: the pool first, then each series on its own.

use super::builder::Builder;
use super::history::{History, TRAINING_ROWS};
use super::options::Options;
use super::pool::{Gathered, Pool, Pupil, SAMPLED_SERIES, candidates, gather};
use super::profile::{Profile, SHORT_ROWS};
use super::rows::FOLDS;
use super::set::{Forecaster, Forecasts, Levels, ModelSet};
use super::situation::{Availability, Plan};
use crate::features::Run;
use crate::panel::{Panel, Series};
use crate::threads::Job;
use crate::{Error, Result};
use rayon::prelude::*;

/// Series whose forecasts are held apart before they are written to the result.
const SERIES_AT_ONCE: usize = 4096;

/// A builder for the series' own steps, on its best scale.
pub fn start<'a>(
    panel: &Panel,
    series: &Series,
    history: &'a History,
    options: &'a Options,
    job: &'a Job,
) -> Result<Builder<'a>> {
    job.check()?;
    let profile = Profile::of(history, options);
    // Judged on the rows that prediction reads, so that it finds the same plan.
    let recent = (history.rows() > profile.memory())
        .then(|| History::new(panel, series, profile.memory(), series.steps.end));
    let recent = recent.as_ref().unwrap_or(history);
    let availability = Availability::of(recent, &profile, series.steps.end - 1, true);
    let plan = Plan::ahead(recent, &profile, series.steps.clone(), availability);
    let mut builder = Builder::new(history, options, profile, plan, job)?;
    builder.choose_scale()?;
    Ok(builder)
}

pub fn fit_series(
    panel: &Panel,
    series: &Series,
    options: &Options,
    pool: &Pool,
    kept: bool,
    job: &Job,
) -> Result<(Profile, ModelSet)> {
    let history = History::new(panel, series, TRAINING_ROWS, series.steps.end);
    start(panel, series, &history, options, job)?.build(pool, kept)
}

/// The series that the pool learns from depend on their ids alone, so a cluster can choose them too.
pub fn fit_pool(panel: &Panel, options: &Options, job: &Job) -> Result<Pool> {
    const SERIES_A_TASK: usize = 16;
    let mut sample: Vec<(u64, usize)> = (0..panel.len()).map(|index| (panel.key(index), index)).collect();
    sample.sort_unstable();
    sample.truncate(if options.pool && panel.len() > 1 { SAMPLED_SERIES } else { 0 });
    sample.retain(|&(_, index)| panel.series(index).target.len() <= SHORT_ROWS);
    let last_step = sample.iter().map(|&(_, index)| panel.steps(index).end as u32 - 1).max().unwrap_or(1);

    let learn = |gathered: &mut Gathered, place: usize, index: usize| {
        let mut series = panel.series(index);
        series.predictors.fill(&[]);
        let history = History::new(panel, &series, TRAINING_ROWS, series.steps.end);
        let mut builder = start(panel, &series, &history, options, job)?;
        if let Some(prior) = builder
            .prior()
            .filter(|prior| prior.error() > 1e-6 * builder.material.unit && history.rows() >= 12)
        {
            let terms = candidates(builder.profile.seasons);
            builder.material.signals.prepare(&terms);
            builder.material.unit = prior.error();
            let pupil = Pupil {
                profile: &builder.profile,
                prior: &prior,
                finder: &builder.finder,
                material: &builder.material,
            };
            let (family, lessons) = pupil.lessons(&terms, last_step, place % FOLDS, sample.len());
            gather(gathered, family, &lessons);
        }
        Ok(())
    };
    // Summed in a fixed order, so that no result depends on the threads.
    let task = |(task, members): (usize, &[(u64, usize)])| {
        let mut gathered = Gathered::new();
        for (at, &(_, index)) in members.iter().enumerate() {
            learn(&mut gathered, task * SERIES_A_TASK + at, index)
                .map_err(|error| naming(error, panel, index))?;
        }
        Ok(gathered)
    };
    let mut whole = Gathered::new();
    for gathered in sample.par_chunks(SERIES_A_TASK).enumerate().map(task).collect::<Result<Vec<_>>>()? {
        gathered.iter().for_each(|(family, lessons)| gather(&mut whole, *family, lessons));
    }
    Ok(Pool::fit(whole, last_step))
}

/// Fits and forecasts every series, and keeps no model.
pub fn forecast(
    panel: &Panel,
    options: &Options,
    pool: &Pool,
    levels: &Levels,
    job: &Job,
) -> Result<Vec<f64>> {
    gather_forecasts(panel, levels, job, |index| {
        let series = panel.series(index);
        let (profile, set) = fit_series(panel, &series, options, pool, false, job)?;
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
        Ok(Forecaster::new(&set, &profile, options, &history, profile.target(&history))
            .forecast(&rows, &models, levels))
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

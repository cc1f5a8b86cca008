//! The search on one series: tries each setting in expanding windows, and blends the best.

use super::band::{Band, Misses, Outlook};
use super::forecast::{Forecast, Forecaster, Member};
use super::habits::Habits;
use super::options::Options;
use super::record::Record;
use super::scores::{MeanScores, Scores, Yardstick, mean};
use crate::Result;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

/// The band rests on the errors from at least this many origins, where the record has them.
const REHEARSALS: usize = 12;
/// A member's weight is its loss to the minus this.
const SHARPNESS: i32 = 3;
/// Smaller errors, in units of the mean change, are rounding.
const EXACT: f64 = 1e-9;

/// What the search found for a series: all that a forecast needs besides the values.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Choice {
    /// Best first. Empty if the series is too short to validate on.
    pub members: Vec<Member>,
    pub band: Band,
    pub windows: usize,
    /// Whether the windows are as many and as long as asked for.
    pub complete: bool,
}

impl Choice {
    /// Whether a search among this many settings could have made it.
    pub fn is_sound(&self, settings: usize) -> bool {
        let total: f64 = self.members.iter().map(|member| member.weight).sum();
        self.members.len() <= settings
            && self.members.iter().all(|member| member.setting < settings && member.weight > 0.0)
            && (self.members.is_empty() || (total - 1.0).abs() < 1e-9)
            && self.band.is_sound()
    }
}

/// The testing errors of a search, as means over its windows.
pub struct Report {
    pub settings: Vec<Scores>,
    /// Of the blend that the earlier windows alone would have chosen.
    pub blend: Scores,
}

/// The running results of one way to forecast.
#[derive(Default, Clone)]
struct Trial {
    /// The sum of the windows' mean absolute errors, each over its history's mean absolute change.
    loss: f64,
    misses: Misses,
    scores: MeanScores,
}

struct Window<'a> {
    actual: &'a [f64],
    unit: f64,
    habits: Habits,
    yardstick: Option<Yardstick<'a>>,
}

impl Trial {
    fn add(&mut self, mut forecast: Forecast, window: &Window) {
        if let Some(yardstick) = &window.yardstick {
            let band = self.misses.band(1.0);
            self.scores.add(yardstick.score(&Outlook {
                forecast: &forecast,
                band: &band,
                habits: window.habits,
            }));
            self.misses.add(&forecast, window.actual);
        }
        if window.unit > 0.0 {
            window.habits.keep(&mut forecast.path);
            let errors =
                window.actual.iter().zip(&forecast.path).map(|(actual, point)| (actual - point).abs());
            self.loss += mean(errors) / window.unit;
        }
    }
}

/// Searches the settings of `forecaster`. The report is left empty unless `scored`.
pub fn search(
    forecaster: Forecaster,
    options: &Options,
    record: &Record,
    scored: bool,
) -> Result<(Choice, Report)> {
    let origins = record.windows(options.n_windows);
    let (mut trials, mut blend) = (vec![Trial::default(); forecaster.settings.len()], Trial::default());
    for &origin in &origins {
        let (past, actual) = (record.past(origin), record.holdout(origin));
        let yardstick =
            scored.then(|| Yardstick::new(&past, actual, options.error_scale, options.error_benchmark));
        let window = Window { actual, unit: past.unit, habits: record.habits(origin), yardstick };
        if scored {
            blend.add(forecaster.blend(&past, &best(&trials, options.n_best), record.reach)?, &window);
        }
        trials.par_iter_mut().enumerate().try_for_each(|(setting, trial)| {
            let forecast = forecaster.blend(&past, &[Member { setting, weight: 1.0 }], record.reach);
            forecast.map(|forecast| trial.add(forecast, &window))
        })?;
    }
    let members = if origins.is_empty() { Vec::new() } else { best(&trials, options.n_best) };
    let band = calibrate(forecaster, record, &members, REHEARSALS.max(options.n_windows))?;
    let complete = record.suffices(origins.len(), options.n_windows);
    let settings = trials.iter().filter(|_| scored).map(|trial| trial.scores.get()).collect();
    Ok((
        Choice { members, band, windows: origins.len(), complete },
        Report { settings, blend: blend.scores.get() },
    ))
}

/// The `count` settings of least loss. A few windows cannot tell the best from the next best, and
/// their mean is better than either.
fn best(trials: &[Trial], count: usize) -> Vec<Member> {
    /// Members with less than this share of the best one's weight are not worth their time.
    const LEAST_WEIGHT: f64 = 0.02;
    // Rounded, so that settings that differ by rounding error alone rank as they were drawn.
    let loss = |setting: usize| (trials[setting].loss + EXACT) as f32;
    let mut ranked: Vec<usize> = (0..trials.len()).collect();
    ranked.sort_by(|&a, &b| loss(a).total_cmp(&loss(b)));
    let member = |&setting: &usize| Member {
        setting,
        weight: f64::from(loss(ranked[0]) / loss(setting)).powi(SHARPNESS),
    };
    let mut members: Vec<Member> =
        ranked.iter().take(count).map(member).filter(|member| member.weight >= LEAST_WEIGHT).collect();
    let total: f64 = members.iter().map(|member| member.weight).sum();
    members.iter_mut().for_each(|member| member.weight /= total);
    members
}

/// The distribution of the blend's errors from `count` origins.
fn calibrate(forecaster: Forecaster, record: &Record, members: &[Member], count: usize) -> Result<Band> {
    let origins = record.rehearsals(count);
    let forecast = |&origin: &usize| forecaster.blend(&record.past(origin), members, record.reach);
    let forecasts: Vec<Forecast> = origins.par_iter().map(forecast).collect::<Result<_>>()?;
    let mut misses = Misses::default();
    for (forecast, &origin) in forecasts.iter().zip(&origins) {
        misses.add(forecast, record.holdout(origin));
    }
    let apart = origins.windows(2).map(|pair| ((pair[1] - pair[0]) as f64 / record.reach as f64).min(1.0));
    Ok(misses.band(if origins.len() > 1 { mean(apart) } else { 1.0 }))
}

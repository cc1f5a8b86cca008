//! The search on one series: tries each setting in expanding windows, blends the best, and finds their band.

use super::band::Misses;
use super::scores::mean;
use crate::Result;
use crate::distribution::ErrorQuantiles;
use crate::tetragon::options::limits::Options;
use crate::tetragon::sequences::forecast::{Forecast, Forecaster, Member};
use crate::tetragon::series::history::History;
use crate::tetragon::series::past::Past;
use crate::threads::THREADED_ROWS;
use rayon::prelude::*;

/// The band rests on the errors from this many origins, where the history has them,
const REHEARSALS: usize = 12;
/// of the blend of this many of the best members. The others hardly change the errors.
const REHEARSED_MEMBERS: usize = 4;
/// A member's weight is its loss to the minus this.
const SHARPNESS: i32 = 3;
/// Members with less than this share of the best one's weight are not worth their time.
const LEAST_WEIGHT: f64 = 0.02;
/// Smaller errors, in units of the mean change, are rounding.
const EXACT: f64 = 1e-9;

/// What the search found for a series: all that a forecast needs besides the values.
#[derive(Debug, Clone)]
pub struct Blend {
    /// Best first. Empty if the series is too short to validate on.
    pub members: Vec<Member>,
    pub band: ErrorQuantiles,
    pub windows: usize,
    /// Whether the windows are as many and as long as asked for.
    pub complete: bool,
}

impl Blend {
    pub(crate) fn search(sketcher: Forecaster, options: &Options, history: &History) -> Result<Self> {
        let origins = history.windows(options.n_windows);
        let mut losses = Losses::new(sketcher.settings.len());
        for &origin in &origins {
            losses.add(sketcher, history, &history.past(origin), history.holdout(origin))?;
        }
        let members = if origins.is_empty() { Vec::new() } else { losses.best(options.n_best) };
        let band = calibrate(sketcher, options, history, &members)?;
        Ok(Self {
            members,
            band,
            windows: origins.len(),
            complete: history.suffices(origins.len(), options.n_windows),
        })
    }

    /// Whether a search among this many settings could have made it.
    pub fn is_sound(&self, settings: usize) -> bool {
        let total: f64 = self.members.iter().map(|member| member.weight).sum();
        self.members.len() <= settings
            && self.members.iter().all(|member| member.setting < settings && member.weight > 0.0)
            && (self.members.is_empty() || (total - 1.0).abs() < EXACT)
            && self.band.is_sound()
    }
}

/// For each setting, the sum of the windows' mean absolute errors, each over its past's mean absolute change.
pub struct Losses(Vec<f64>);

impl Losses {
    pub fn new(settings: usize) -> Self {
        Self(vec![0.0; settings])
    }

    /// Adds the window in which `actual` follows `past`, which is a part of `history`.
    pub fn add(
        &mut self,
        sketcher: Forecaster,
        history: &History,
        past: &Past,
        actual: &[f64],
    ) -> Result<()> {
        if past.unit == 0.0 {
            return Ok(());
        }
        let habits = history.habits_at(past.origin());
        let trials = self.0.par_iter_mut().zip(sketcher.settings).with_min_len(tasks_at_once(past.origin()));
        trials.try_for_each(|(loss, setting)| {
            let mut path = sketcher.path(past, setting, actual.len())?;
            habits.keep(&mut path);
            *loss += mean(actual.iter().zip(&path).map(|(actual, point)| (actual - point).abs())) / past.unit;
            Ok(())
        })
    }

    /// The `count` settings of least loss. A few windows cannot tell the best from the next best, and
    /// their mean is better than either.
    pub fn best(&self, count: usize) -> Vec<Member> {
        // Rounded, so that settings that differ by rounding error alone rank as they were drawn.
        let loss = |setting: usize| (self.0[setting] + EXACT) as f32;
        let mut ranked: Vec<usize> = (0..self.0.len()).collect();
        ranked.sort_by(|&one, &other| loss(one).total_cmp(&loss(other)));
        let member = |&setting: &usize| Member {
            setting,
            weight: f64::from(loss(ranked[0]) / loss(setting)).powi(SHARPNESS),
        };
        let members: Vec<Member> =
            ranked.iter().map(member).filter(|member| member.weight >= LEAST_WEIGHT).collect();
        leading(&members, count)
    }
}

/// The first `count` members, with weights that add up to 1.
pub fn leading(members: &[Member], count: usize) -> Vec<Member> {
    let members = &members[..count.min(members.len())];
    let total: f64 = members.iter().map(|member| member.weight).sum();
    members.iter().map(|member| Member { weight: member.weight / total, ..*member }).collect()
}

/// The distribution of the errors of a blend of `members`.
fn calibrate(
    sketcher: Forecaster,
    options: &Options,
    history: &History,
    members: &[Member],
) -> Result<ErrorQuantiles> {
    let (origins, members) =
        (history.rehearsals(REHEARSALS.max(options.n_windows)), leading(members, REHEARSED_MEMBERS));
    let forecast = |&origin: &usize| sketcher.blend(&history.past(origin), &members, history.reach);
    let rehearsals = origins.par_iter().with_min_len(tasks_at_once(history.len()));
    let forecasts: Vec<Forecast> = rehearsals.map(forecast).collect::<Result<_>>()?;
    let mut misses = Misses::default();
    for (forecast, &origin) in forecasts.iter().zip(&origins) {
        misses.add(forecast, history.holdout(origin));
    }
    let apart = origins.windows(2).map(|pair| ((pair[1] - pair[0]) as f64 / history.reach as f64).min(1.0));
    Ok(misses.band(if origins.len() > 1 { mean(apart) } else { 1.0 }))
}

/// How many forecasts from so many rows are worth a thread of their own.
fn tasks_at_once(rows: usize) -> usize {
    THREADED_ROWS.div_ceil(rows)
}

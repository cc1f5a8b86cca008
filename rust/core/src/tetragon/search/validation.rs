//! The testing errors of a search. Each window is forecast from the values before it alone, breaks and all.

use super::band::Misses;
use super::blend::Losses;
use super::scores::{MeanScores, Scores, Yardstick};
use crate::Result;
use crate::tetragon::options::limits::Options;
use crate::tetragon::sequences::forecast::{Forecast, Forecaster, Member};
use crate::tetragon::series::habits::Habits;
use crate::tetragon::series::history::History;
use crate::tetragon::series::target::Target;
use rayon::prelude::*;

/// Means over the windows.
pub struct Validation {
    pub settings: Vec<Scores>,
    /// Of the blend that the earlier windows alone would have chosen.
    pub blend: Scores,
}

/// The running results of one way to forecast.
#[derive(Default, Clone)]
struct Trial {
    misses: Misses,
    scores: MeanScores,
}

impl Trial {
    /// The window's band comes from the errors of the windows before it.
    fn add(&mut self, forecast: &Forecast, habits: Habits, yardstick: &Yardstick) {
        self.scores.add(yardstick.score(forecast, &self.misses.band(1.0), habits));
        self.misses.add(forecast, yardstick.actual);
    }
}

pub fn validate(
    forecaster: Forecaster,
    sketcher: Forecaster,
    options: &Options,
    target: &Target,
) -> Result<Validation> {
    let recorded =
        History::new(&target.values, Habits::of(&target.values), target.season(), target.horizon());
    let count = forecaster.settings.len();
    let (mut trials, mut blend, mut losses) =
        (vec![Trial::default(); count], Trial::default(), Losses::new(count));
    for origin in recorded.windows(options.n_windows) {
        let (history, actual) = (target.known_at(origin).history, recorded.holdout(origin));
        let past = history.past(history.len());
        let yardstick =
            Yardstick::new(&recorded.past(origin), actual, options.error_scale, options.error_benchmark);
        blend.add(
            &forecaster.blend(&past, &losses.best(options.n_best), actual.len())?,
            history.habits,
            &yardstick,
        );
        losses.add(sketcher, &history, &past, actual)?;
        trials.par_iter_mut().enumerate().try_for_each(|(setting, trial)| {
            let forecast = forecaster.blend(&past, &[Member { setting, weight: 1.0 }], actual.len());
            forecast.map(|forecast| trial.add(&forecast, history.habits, &yardstick))
        })?;
    }
    Ok(Validation {
        settings: trials.iter().map(|trial| trial.scores.get()).collect(),
        blend: blend.scores.get(),
    })
}

//! A series on its models' scale, with the signals that terms read.

use super::history::History;
use super::profile::Profile;
use super::scale::Scale;
use crate::features::{Factor, Lag, Shape, Signals, Smooth, Source, Term};
use crate::stats::{Seasons, deviation, sample};
use crate::zoo::options::Options;

/// The level that targets and terms are measured from, so that a model follows a level it never saw.
pub fn anchor(seasons: Seasons) -> Term {
    Factor::target(Smooth::Sma(seasons.main), Lag::ORIGIN).into()
}

/// What the problems of one series share.
pub struct Inputs<'a> {
    pub signals: Signals<'a>,
    /// The target on the models' scale, with NaN where it was not observed.
    pub actual: Vec<f64>,
    /// Targets, and terms that follow their level, are measured from this.
    pub anchor: Option<Term>,
    /// The size of the target's changes. Columns are divided by such units to suit single precision.
    pub unit: f64,
    pub predictor_units: Vec<f64>,
}

impl<'a> Inputs<'a> {
    /// For models of steps up to `last_step`.
    pub fn of(history: &'a History, profile: &Profile, options: &Options, last_step: u32) -> Self {
        let actual = history.scaled(profile.scale);
        let target = profile.scale.forward_all(&history.filled);
        let anchor = Some(anchor(profile.seasons))
            .filter(|anchor| options.allows(anchor, last_step) && options.max_terms > 4);
        let predictor_units = vec![1.0; history.predictors.len()];
        Self {
            unit: unit_of(&target),
            signals: history.signals(target, profile.stride()),
            actual,
            anchor,
            predictor_units,
        }
    }

    /// It must come before a design reads these predictors.
    pub fn measure_predictors(&mut self, indices: impl Iterator<Item = usize>) {
        indices
            .for_each(|index| self.predictor_units[index] = unit_of(&self.signals.frame.predictors[index]));
    }

    /// The anchor itself stays as it is, so that a model can return to a mean.
    pub fn is_anchored(&self, term: &Term) -> bool {
        term.follows_level() && self.anchor.as_ref().is_some_and(|anchor| anchor != term)
    }

    /// The same series on another scale.
    pub fn on_scale(&self, history: &History, scale: Scale) -> Self {
        let actual = history.scaled(scale);
        let target = scale.forward_all(&history.filled);
        let (unit, mut signals) = (unit_of(&target), self.signals.with_target(target));
        signals.prepare(&self.anchor);
        Self {
            signals,
            actual,
            anchor: self.anchor.clone(),
            unit,
            predictor_units: self.predictor_units.clone(),
        }
    }

    pub fn unit(&self, term: &Term) -> f64 {
        let of = |factor: &Factor| match (factor.signal.source, factor.shape) {
            (_, Shape::Equals(_) | Shape::AtMost(_)) => 1.0,
            (Source::Target, _) => self.unit,
            (Source::Predictor(index), _) => self.predictor_units[index as usize],
            _ => 1.0,
        };
        term.factors().map(of).product()
    }
}

fn unit_of(values: &[f64]) -> f64 {
    [&sample(values, 500), values].into_iter().map(deviation).find(|unit| unit.is_normal()).unwrap_or(1.0)
}

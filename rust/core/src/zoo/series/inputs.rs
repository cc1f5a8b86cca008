//! A series on its models' scale, with the signals that terms read.

use super::history::History;
use super::profile::Profile;
use super::scale::Scale;
use crate::features::{Factor, Lag, Shape, Signals, Smooth, Sum, Term, Variable};
use crate::filters::Component;
use crate::stats::{Seasons, deviation, sample};
use crate::zoo::options::Options;
use std::sync::OnceLock;

/// A model of no more terms has no place to spare for the anchor.
const TERMS_WITHOUT_ANCHOR: usize = 4;

/// The level that targets and terms are measured from, so that a model follows a level it never saw.
fn anchor(seasons: Seasons) -> Term {
    Factor::target(Smooth::Sma(seasons.main), Lag::ORIGIN).into()
}

/// The filters' forecast, which every search starts from.
pub fn baseline() -> Sum {
    let mut sum = Sum::default();
    for component in [Component::Level, Component::Trend, Component::Season] {
        sum.add(Factor::target(Smooth::Filtered(component), Lag::ORIGIN).into(), 1.0, 0.0);
    }
    sum
}

/// What the problems of one series share.
pub struct Inputs<'a> {
    pub signals: Signals<'a>,
    /// The target on the models' scale, with NaN where it was not observed.
    pub actual: Vec<f64>,
    /// `None` where the options forbid it.
    pub anchor: Option<Term>,
    /// The size of the target's changes. Columns are divided by such units to suit single precision.
    pub unit: f64,
    predictor_units: Vec<OnceLock<f64>>,
}

impl<'a> Inputs<'a> {
    /// On the profile's scale, for models of steps up to `last_step`.
    pub fn new(history: &'a History, profile: &Profile, options: &Options, last_step: u32) -> Self {
        let (target, anchor) = (profile.target(history), anchor(profile.seasons));
        let has_anchor = options.allows(&anchor, last_step) && options.max_terms > TERMS_WITHOUT_ANCHOR;
        Self {
            unit: unit_of(&target),
            actual: where_observed(&target, history, profile.scale),
            signals: history.signals(target, profile.stride()),
            anchor: has_anchor.then_some(anchor),
            predictor_units: vec![OnceLock::new(); history.predictors.len()],
        }
    }

    /// The same series on another scale. What was computed of other columns is shared.
    pub fn on_scale(&self, history: &History, scale: Scale) -> Self {
        let target = scale.forward_all(&history.filled);
        Self {
            unit: unit_of(&target),
            actual: where_observed(&target, history, scale),
            signals: self.signals.with_target(target),
            anchor: self.anchor.clone(),
            predictor_units: self.predictor_units.clone(),
        }
    }

    /// The anchor itself stays as it is, so that a model can return to a mean.
    pub fn is_anchored(&self, term: &Term) -> bool {
        term.follows_level() && self.anchor.as_ref().is_some_and(|anchor| anchor != term)
    }

    pub fn unit(&self, term: &Term) -> f64 {
        let of = |factor: &Factor| match (factor.signal.source, factor.shape) {
            (_, Shape::Equals(_) | Shape::AtMost(_)) => 1.0,
            (Variable::Target, _) => self.unit,
            (Variable::Predictor(index), _) => {
                let index = index as usize;
                *self.predictor_units[index].get_or_init(|| unit_of(&self.signals.frame.predictors[index]))
            }
            _ => 1.0,
        };
        term.factors().map(of).product()
    }
}

/// The observed values on the scale. Nearly all are the `filled` ones, which are on it already.
fn where_observed(filled: &[f64], history: &History, scale: Scale) -> Vec<f64> {
    let mut actual = filled.to_vec();
    for ((actual, &observed), &unscaled) in actual.iter_mut().zip(&*history.observed).zip(&*history.filled) {
        if observed != unscaled {
            *actual = scale.forward(observed);
        }
    }
    actual
}

/// A sample's mean absolute deviation, or where that shows no change, that of all values.
fn unit_of(values: &[f64]) -> f64 {
    const SAMPLED_VALUES: usize = 500;
    [&sample(values, SAMPLED_VALUES), values]
        .into_iter()
        .map(deviation)
        .find(|unit| unit.is_normal())
        .unwrap_or(1.0)
}

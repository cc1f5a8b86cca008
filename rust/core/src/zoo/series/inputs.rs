//! A series on its models' scale, with the signals that terms read.

use super::history::History;
use super::profile::Profile;
use crate::features::{FILTER_FACTORS, Factor, Lag, Shape, Signals, Smooth, Term, Variable};
use crate::stats::{deviation, sample};
use crate::zoo::options::{FEW_TERMS, Options};
use std::sync::OnceLock;

/// What the models of one series share.
pub struct Inputs<'a> {
    pub signals: Signals<'a>,
    /// The target on the models' scale, with NaN where it was not observed.
    pub actual: Vec<f64>,
    pub may_use_filters: bool,
    /// The terms whose sum a search starts from, with the level last: the filters' three. Where the options forbid
    /// those it is the mean of the last season, or nothing.
    pub baseline: Vec<Term>,
    /// The sizes of the target's and of each predictor's swings. Columns are divided by them to suit single precision.
    target_unit: OnceLock<f64>,
    predictor_units: Vec<OnceLock<f64>>,
}

impl<'a> Inputs<'a> {
    /// On the profile's scale, for models of steps up to `last_step`.
    pub fn new(history: &'a History, profile: &Profile, options: &Options, last_step: u32) -> Self {
        let (target, may_use_filters) =
            (profile.scale.forward_all(&history.filled), options.allows_filters(last_step));
        let last_season = Factor::target(Smooth::Sma(profile.seasons.main), Lag::ORIGIN).into();
        let baseline = if may_use_filters {
            FILTER_FACTORS.map(Term::from).into()
        } else if options.allows(&last_season, last_step) && options.max_terms > FEW_TERMS {
            vec![last_season]
        } else {
            Vec::new()
        };
        Self {
            actual: profile.scale.where_observed(&target, &history.observed, &history.filled),
            signals: history.signals(target, profile.stride()),
            may_use_filters,
            baseline,
            target_unit: OnceLock::new(),
            predictor_units: vec![OnceLock::new(); history.predictors.len()],
        }
    }

    /// The level that the target's own terms are measured from, so that a model follows a level it never saw.
    pub fn anchor(&self) -> Option<&Term> {
        self.baseline.last()
    }

    /// The anchor itself stays as it is, so that a model can return to a mean.
    pub fn is_anchored(&self, term: &Term) -> bool {
        term.follows_level() && self.anchor().is_some_and(|anchor| anchor != term)
    }

    pub fn target_unit(&self) -> f64 {
        *self.target_unit.get_or_init(|| unit_of(&self.signals.frame.target))
    }

    pub fn unit(&self, term: &Term) -> f64 {
        let of = |factor: &Factor| match (factor.signal.source, factor.shape) {
            (_, Shape::Equals(_) | Shape::AtMost(_)) => 1.0,
            (Variable::Target, _) => self.target_unit(),
            (Variable::Predictor(index), _) => {
                let index = index as usize;
                *self.predictor_units[index].get_or_init(|| unit_of(&self.signals.frame.predictors[index]))
            }
            _ => 1.0,
        };
        term.factors().map(of).product()
    }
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

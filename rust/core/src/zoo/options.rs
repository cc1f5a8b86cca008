//! What the user can set.

use crate::features::{Dictionary, Source, Term};
use crate::zoo::series::ScaleKind;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Options {
    /// `None` detects it.
    pub daily_cycle: Option<bool>,
    pub dictionaries: Vec<Dictionary>,
    pub max_terms: usize,
    pub max_lag: Option<u32>,
    pub target_offsets: bool,
    /// `None` keeps a target that was never negative from going below 0.
    pub bounds: Option<[f64; 2]>,
    /// `None` chooses it per series.
    pub scale: Option<ScaleKind>,
    pub pool: bool,
    /// The point forecast is the mean, not the median.
    pub mean: bool,
    /// Whether effects are estimated first.
    #[serde(skip)]
    pub effects: bool,
    /// The predictors whose effect may only rise (1) or only fall (-1), by name.
    #[serde(skip)]
    pub monotone: Vec<(String, i8)>,
}

impl Options {
    pub fn is_sound(&self) -> bool {
        self.max_terms > 0 && self.bounds.is_none_or(|[low, high]| low <= high)
    }

    pub fn uses(&self, dictionary: Dictionary) -> bool {
        self.dictionaries.contains(&dictionary)
    }

    /// Whether a model for steps up to `last` may have this term.
    pub fn allows(&self, term: &Term, last: u32) -> bool {
        self.uses(term.dictionary())
            && term.factors().all(|factor| {
                (self.target_offsets || factor.signal.source != Source::Target)
                    && self.max_lag.is_none_or(|most| factor.lag.at(last) <= i64::from(most))
            })
    }
}

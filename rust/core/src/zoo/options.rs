//! What the user can set.

use crate::features::{Dictionary, FILTER_FACTORS, Term, Variable};

/// A model of no more terms has no place to spare for those that its search would start from.
pub const FEW_TERMS: usize = 4;

crate::named::named!(Point, "point" {
    /// The mean of a target that is never negative, so that its forecasts add up, and else the median.
    Auto = "auto",
    Median = "median",
    Mean = "mean",
});

/// The scales that a user can ask for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ScaleKind {
    Linear,
    Sqrt,
    Log,
    Asinh,
}

impl ScaleKind {
    pub const ALL: [(Self, &str); 4] =
        [(Self::Linear, "linear"), (Self::Sqrt, "sqrt"), (Self::Log, "log"), (Self::Asinh, "asinh")];
}

#[derive(Debug, Clone, PartialEq)]
pub struct Options {
    /// `None` detects it.
    pub daily_cycle: Option<bool>,
    pub dictionaries: Vec<Dictionary>,
    pub max_terms: usize,
    pub max_lag: Option<u32>,
    pub target_offsets: bool,
    /// `None` keeps the floor and the ceiling that the history shows.
    pub bounds: Option<[f64; 2]>,
    /// `None` chooses it per series.
    pub scale: Option<ScaleKind>,
    pub pool: bool,
    pub point: Point,
    /// Whether effects are estimated first.
    pub effects: bool,
    /// The predictors whose effect may only rise (1) or only fall (-1), by name.
    pub monotone: Vec<(String, i8)>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            daily_cycle: None,
            dictionaries: Dictionary::ALL.iter().map(|(dictionary, _)| *dictionary).collect(),
            max_terms: 40,
            max_lag: None,
            target_offsets: true,
            bounds: None,
            scale: None,
            pool: true,
            point: Point::Auto,
            effects: true,
            monotone: Vec::new(),
        }
    }
}

impl Options {
    pub fn uses(&self, dictionary: Dictionary) -> bool {
        self.dictionaries.contains(&dictionary)
    }

    /// Whether a model for steps up to `last` may start from the filters' forecast.
    pub fn allows_filters(&self, last: u32) -> bool {
        self.max_terms > FEW_TERMS && FILTER_FACTORS.iter().all(|&factor| self.allows(&factor.into(), last))
    }

    /// Whether a model for steps up to `last` may have this term.
    pub fn allows(&self, term: &Term, last: u32) -> bool {
        self.uses(term.dictionary())
            && term.factors().all(|factor| {
                (self.target_offsets || factor.signal.source != Variable::Target)
                    && self.max_lag.is_none_or(|most| factor.lag.at(last) <= i64::from(most))
            })
    }
}

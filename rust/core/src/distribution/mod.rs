//! Forecasts as distributions. In: any algorithm, as a `Source`. Out: bands, quantiles, sample paths and totals.

use crate::Result;
use crate::panel::Panel;
use crate::threads::Job;

/// An algorithm applied to a panel: fitted already, or fitting each series when it is asked for.
pub trait Source: Send + Sync {
    fn panel(&self) -> &Panel;

    /// The forecast of a series' `Panel::steps`, with its errors at up to `origins` past origins.
    fn distribution(&self, index: usize, origins: usize, job: &Job) -> Result<Distribution>;
}

pub struct Distribution {
    /// The forecast of each step: the median or the mean, as the model's options say.
    pub points: Vec<f64>,
    pub marginals: Box<dyn Marginals>,
    pub errors: PastErrors,
    /// What the user should know.
    pub notices: Vec<String>,
}

/// A probability, with the standard normal's quantile at it.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Probability {
    pub value: f64,
    pub score: f64,
}

/// The distribution of each step on its own, in the target's units and within its bounds. `at` counts the steps from 0.
pub trait Marginals: Send + Sync {
    /// `probabilities` ascend, and so do their quantiles. Those of intermittent counts are whole numbers.
    fn quantiles(&self, at: usize, probabilities: &[Probability], out: &mut [f64]);

    fn mean(&self, at: usize) -> f64;

    /// Whether the target is a count, so that a sample of it is rounded to whole numbers.
    fn is_count(&self) -> bool;
}

/// How a series' forecasts from earlier origins missed, which shows how errors depend on each other.
#[derive(Debug, Clone, Default)]
pub struct PastErrors {
    /// Rising positions. Series that end together have the same latest ones.
    pub origins: Vec<i64>,
    /// For each origin, the error at each step, on any scale that is the same down a step. NaN where it is unknown.
    pub errors: Vec<f64>,
}

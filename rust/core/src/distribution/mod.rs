//! Forecasts as distributions. In: any algorithm, as a `Source`. Out: bands, quantiles, sample paths and totals.
//!
//! `errors` learns from an algorithm's past errors how each step's value lies around its forecast. `copula` ties the steps and the series together as their
//! past errors were, `paths` draws from the whole, and `totals` reads off the sum or the peak of each of `periods`.

mod bands;
mod copula;
mod errors;
mod gather;
mod paths;
mod periods;
mod table;
mod totals;

pub(crate) use bands::step_rows;
pub use bands::{Probabilities, forecast};
pub(crate) use copula::{Copula, ORIGINS, SHARED_TAPES};
pub use errors::{
    Dispersion, ErrorModel, ErrorQuantiles, ErrorSize, HeldOutErrors, KNOT_COUNT, MOST_UNITS, NODES, Spread,
};
pub(crate) use gather::each_series;
pub use paths::sample;
pub use periods::{Division, How, Over, Period, Portion};
pub(crate) use totals::Totals;

use crate::Result;
use crate::panel::Panel;
use crate::threads::Job;
use statrs::function::erf::erfc_inv;
use std::f64::consts::SQRT_2;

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
    /// The history's last rows as they would have been with no effect or break, at today's level. It may be empty.
    pub ordinary_history: Vec<f64>,
    /// What the user should know.
    pub notices: Vec<String>,
}

/// A probability, with the standard normal's quantile at it.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Probability {
    pub value: f64,
    pub score: f64,
}

impl Probability {
    pub fn new(value: f64) -> Self {
        // A level just below 100 rounds to a probability of 0 or 1.
        let value = value.clamp(f64::EPSILON, 1.0 - f64::EPSILON);
        Self { value, score: -SQRT_2 * erfc_inv(2.0 * value) }
    }

    pub fn at_score(score: f64) -> Self {
        Self { value: 0.5 * libm::erfc(-score / SQRT_2), score }
    }
}

/// The distribution of each step on its own, in the target's units and within its bounds. `at` counts the steps from 0.
pub trait Marginals: Send + Sync {
    /// `probabilities` ascend, and so do their quantiles. Those of intermittent counts are whole numbers.
    /// It writes as many steps from `first` on as `out` has room for. There is at least one probability.
    fn quantiles(&self, first: usize, probabilities: &[Probability], out: &mut [f64]);

    fn mean(&self, at: usize) -> f64;

    /// The mean that goes on from `Distribution::ordinary_history`. `mean` is the step's own.
    fn ordinary_mean(&self, _at: usize, mean: f64) -> f64 {
        mean
    }

    /// Whether the target is a count, so that a sample of it is rounded to whole numbers.
    fn is_whole(&self) -> bool;
}

/// How a series' forecasts from earlier origins missed, which shows how errors depend on each other.
#[derive(Debug, Clone, Default)]
pub struct PastErrors {
    /// Rising positions. Series that end together have the same latest ones.
    pub origins: Vec<i64>,
    /// For each origin, the error at each step, on any scale that is the same down a step. NaN where it is unknown.
    pub errors: Vec<f64>,
}

/// A result, with what the user should know of it.
pub struct Noted<T> {
    pub result: T,
    pub notices: Vec<String>,
}

#[cfg(test)]
pub(crate) mod samples {
    use super::*;
    use crate::sampling::Stream;

    /// Every step is normal, with a standard deviation of 1.
    pub struct Normal(pub f64);

    impl Marginals for Normal {
        fn quantiles(&self, _: usize, probabilities: &[Probability], out: &mut [f64]) {
            out.iter_mut()
                .zip(probabilities.iter().cycle())
                .for_each(|(value, at)| *value = self.0 + at.score);
        }

        fn mean(&self, _: usize) -> f64 {
            self.0
        }

        fn is_whole(&self) -> bool {
            false
        }
    }

    /// Errors at 64 origins. The share `lasting` of their variance is the same at all steps of an origin.
    pub fn errors(seed: u64, steps: usize, lasting: f64) -> PastErrors {
        let mut stream = Stream::new(seed, 0);
        let mut normal = || Probability::new(stream.uniform()).score;
        let mut past = PastErrors { origins: (0..64).collect(), errors: Vec::new() };
        for _ in &past.origins {
            let level = lasting.sqrt() * normal();
            past.errors.extend((0..steps).map(|_| level + (1.0 - lasting).sqrt() * normal()));
        }
        past
    }
}

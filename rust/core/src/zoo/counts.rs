//! Intermittent demand. The models are of its mean, and a negative binomial gives the quantiles.

use super::model::Draft;
use super::stats::range;
use serde::{Deserialize, Serialize};

/// The largest value is this many units at most, which bounds the work of a quantile.
const MOST_UNITS: f64 = 200.0;
const LEAST_ZERO_SHARE: f64 = 0.15;

/// The size of a unit, if the series is often 0 at most places in its season. Nights and closed
/// days are no intermittence.
pub fn unit(observed: &[f64], season: usize) -> Option<f64> {
    let [low, high] = range(observed);
    let sold = &observed[observed.iter().position(|value| *value > 0.0).filter(|_| low == 0.0)?..];
    let season = if sold.len() >= 8 * season { season } else { 1 };
    let is_often_zero = |&place: &usize| {
        let values = || sold[place..].iter().step_by(season).filter(|value| !value.is_nan());
        values().filter(|value| **value == 0.0).count() as f64
            >= LEAST_ZERO_SHARE * values().count().max(8) as f64
    };
    let whole = sold.iter().all(|value| value.is_nan() || *value == value.round());
    let unit = if whole { (high / MOST_UNITS).ceil() } else { high / MOST_UNITS };
    (4 * (0..season).filter(is_often_zero).count() >= 3 * season).then_some(unit)
}

/// In units, the variance at a mean `m` is `m × (base + growth × m)`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Dispersion {
    unit: f64,
    least_mean: f64,
    base: f64,
    growth: f64,
}

impl Dispersion {
    pub fn fit(drafts: &[Draft], unit: f64) -> Self {
        let pairs = || {
            drafts
                .iter()
                .flat_map(|draft| draft.actual.iter().zip(&draft.held_out))
                .filter(|pair| !pair.0.is_nan())
        };
        let rows = pairs().count().max(1) as f64;
        let least_mean = (0.05 * pairs().map(|pair| pair.0 / unit).sum::<f64>() / rows).max(1e-6);
        // A line through squared error over mean, weighted by the mean.
        let [mut s1, mut s2, mut s3, mut e0, mut e1] = [0.0; 5];
        for (actual, forecast) in pairs() {
            let mean = (forecast / unit).max(least_mean);
            let square = (actual / unit - mean).powi(2);
            (s1, s2, s3, e0, e1) =
                (s1 + mean, s2 + mean * mean, s3 + mean.powi(3), e0 + square, e1 + square * mean);
        }
        let s1 = s1.max(f64::MIN_POSITIVE);
        let slope = (s1 * e1 - s2 * e0) / (s1 * s3 - s2 * s2 + 0.02 * s2 * s2).max(f64::MIN_POSITIVE);
        let growth = slope.min((e0 - s1) / s2.max(f64::MIN_POSITIVE)).max(0.0);
        Self { unit, least_mean, base: ((e0 - growth * s2) / s1).max(1.0), growth }
    }

    /// Overwrites ascending probabilities with their quantiles.
    pub fn quantiles(&self, mean: f64, probabilities: &mut [f64]) {
        let mean = (mean / self.unit).max(self.least_mean);
        // Newer data may lie far above the fit's, where coarser units do.
        let coarser = (mean / (2.0 * MOST_UNITS)).max(1.0);
        let ratio = ((self.base + self.growth * mean) / coarser).max(1.0 + 1e-6);
        let (size, failure) = (mean / coarser / (ratio - 1.0), 1.0 - ratio.recip());
        let (mut count, mut mass) = (0.0, ratio.powf(-size));
        let mut below = mass;
        for probability in probabilities {
            while below < *probability && count < 50.0 * MOST_UNITS {
                mass *= failure * (size + count) / (count + 1.0);
                below += mass;
                count += 1.0;
            }
            *probability = count * self.unit * coarser;
        }
    }
}

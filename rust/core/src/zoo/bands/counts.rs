//! Intermittent demand. The models are of its mean, and a negative binomial gives the quantiles.

use crate::zoo::reduction::Draft;
use crate::zoo::series::MOST_UNITS;
use serde::{Deserialize, Serialize};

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

//! Intermittent demand. The models are of its mean, and a negative binomial gives the quantiles.

use super::HeldOutErrors;
use crate::distribution::Probability;

/// The largest value is this many units at most, which bounds the work of a quantile.
pub const MOST_UNITS: f64 = 200.0;

/// No forecast's mean is taken to be under this share of the series' own.
const LEAST_MEAN_SHARE: f64 = 0.05;
/// Keeps the slope of the variance near 0 where the forecasts hardly vary.
const RIDGE: f64 = 0.02;
/// A quantile is sought no further than this many units.
const MOST_COUNT: f64 = 50.0 * MOST_UNITS;

/// In units, the variance at a mean `m` is `m × (base + growth × m)`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Dispersion {
    pub unit: f64,
    pub least_mean: f64,
    pub base: f64,
    pub growth: f64,
}

impl Dispersion {
    /// A line through the squared error over the mean, weighted by the mean. It is never below Poisson's.
    pub fn fit(all: &[HeldOutErrors], unit: f64) -> Self {
        let pairs = || {
            let pairs = all.iter().flat_map(|own| own.errors.iter().zip(&own.forecasts));
            pairs.map(|(error, made)| ((made + error) / unit, made / unit))
        };
        let average = pairs().map(|(actual, _)| actual).sum::<f64>() / pairs().count().max(1) as f64;
        let least_mean = (LEAST_MEAN_SHARE * average).max(1e-6);

        let [mut means, mut squares, mut cubes] = [f64::MIN_POSITIVE; 3];
        let [mut errors, mut errors_by_mean] = [0.0; 2];
        for (actual, made) in pairs() {
            let mean = made.max(least_mean);
            let error = (actual - mean).powi(2);
            means += mean;
            squares += mean * mean;
            cubes += mean.powi(3);
            errors += error;
            errors_by_mean += error * mean;
        }
        let determinant = means * cubes - (1.0 - RIDGE) * squares * squares;
        let slope = (means * errors_by_mean - squares * errors) / determinant.max(f64::MIN_POSITIVE);
        let growth = slope.min((errors - means) / squares).max(0.0);
        Self { unit, least_mean, base: ((errors - growth * squares) / means).max(1.0), growth }
    }

    /// For a mean that itself has this relative standard error.
    pub fn widened(self, relative_error: f64) -> Self {
        Self { growth: self.growth + relative_error.powi(2), ..self }
    }

    /// `probabilities` ascend.
    pub fn quantiles(&self, mean: f64, probabilities: &[Probability], out: &mut [f64]) {
        let mean = (mean / self.unit).max(self.least_mean);
        // Newer data may lie far above the fit's, where coarser units do.
        let coarser = (mean / (2.0 * MOST_UNITS)).max(1.0);
        let variance_ratio = ((self.base + self.growth * mean) / coarser).max(1.0 + 1e-6);
        let size = mean / coarser / (variance_ratio - 1.0);
        let failure = 1.0 - variance_ratio.recip();
        let (mut count, mut mass) = (0.0, variance_ratio.powf(-size));
        let mut below = mass;
        for (quantile, probability) in out.iter_mut().zip(probabilities) {
            while below < probability.value && count < MOST_COUNT {
                mass *= failure * (size + count) / (count + 1.0);
                below += mass;
                count += 1.0;
            }
            *quantile = count * self.unit * coarser;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn with_no_overdispersion_the_quantiles_are_poissons() {
        let (poisson, mut out) =
            (Dispersion { unit: 1.0, least_mean: 0.01, base: 1.0, growth: 0.0 }, [0.0; 3]);
        poisson.quantiles(1.5, &[0.1, 0.5, 0.99].map(Probability::new), &mut out);
        assert_eq!(out, [0.0, 1.0, 5.0]);
    }
}

//! The predictive distribution: the path, plus validation errors resampled in units of the spread.

use super::forecast::Forecast;
use crate::elementary::ln;

/// The quantiles kept of the errors.
const KNOTS: usize = 100;
/// No error counts as more spreads than this: a spread may be nearly 0.
const MAX_ERROR: f64 = 20.0;
/// The logistic prior counts as much as this many windows,
const PRIOR_WINDOWS: f64 = 3.0;
/// and has the scale at which the mean error is about one spread.
const PRIOR_SCALE: f64 = 0.75;
/// The share of the errors' asymmetry that is kept.
const SKEW: f64 = 0.5;
/// The errors kept of one window, and of all.
const PER_WINDOW: usize = 128;
const MAX_ERRORS: usize = 16 * PER_WINDOW;

/// Errors on held-out data, in units of their forecast's spread.
#[derive(Default, Clone)]
pub struct Misses {
    errors: Vec<f32>,
    windows: usize,
}

impl Misses {
    pub fn add(&mut self, forecast: &Forecast, actual: &[f64]) {
        let steps = actual.iter().zip(&forecast.path).zip(&forecast.spread);
        let errors = steps
            .step_by(actual.len().div_ceil(PER_WINDOW))
            .map(|((actual, path), spread)| (actual - path) / spread);
        // NaN is a missing value, or no error where none was expected.
        self.errors.extend(
            errors.filter(|error| !error.is_nan()).map(|error| error.clamp(-MAX_ERROR, MAX_ERROR) as f32),
        );
        self.errors.drain(..self.errors.len().saturating_sub(MAX_ERRORS));
        self.windows += 1;
    }

    /// `independence` is the share of each window that the others do not overlap.
    pub fn band(&self, independence: f64) -> Band {
        if self.errors.is_empty() {
            return Band { knots: Vec::new(), trust: 0.0 };
        }
        let mut sorted = self.errors.clone();
        sorted.sort_unstable_by(f32::total_cmp);
        let knots = (0..KNOTS).map(|knot| interpolate(&sorted, (knot as f64 + 0.5) / KNOTS as f64) as f32);
        let evidence = 1.0 + independence * (self.windows - 1) as f64;
        Band { knots: knots.collect(), trust: evidence / (evidence + PRIOR_WINDOWS) }
    }
}

/// The distribution of errors. A few windows tell little, so it is shrunk towards a logistic one.
#[derive(Debug, Clone)]
pub struct Band {
    /// Evenly spaced quantiles of the errors. Empty if there were none.
    pub knots: Vec<f32>,
    /// Their weight against the logistic distribution.
    pub trust: f64,
}

impl Band {
    pub fn is_sound(&self) -> bool {
        let sizes = self.knots.iter().all(|&knot| f64::from(knot.abs()) <= MAX_ERROR);
        sizes && self.knots.is_sorted() && (0.0..=1.0).contains(&self.trust)
    }

    /// In spreads.
    pub fn quantile(&self, p: f64) -> f64 {
        // A level just below 100 rounds to a probability of 0 or 1.
        let p = p.clamp(f64::EPSILON, 1.0 - f64::EPSILON);
        let prior = PRIOR_SCALE * ln(p / (1.0 - p));
        if self.knots.is_empty() {
            return prior;
        }
        let (own, mirrored) = (interpolate(&self.knots, p), -interpolate(&self.knots, 1.0 - p));
        // A bias seldom lasts, so it widens the band and leaves the median on the path.
        let centre = SKEW * interpolate(&self.knots, 0.5);
        let observed = ((1.0 + SKEW) * own + (1.0 - SKEW) * mirrored) / 2.0 - centre;
        self.trust * observed + (1.0 - self.trust) * prior
    }
}

/// The `p` quantile of sorted values, each of which stands in the middle of its share.
pub fn interpolate<T: Copy + Into<f64>>(sorted: &[T], p: f64) -> f64 {
    let place = (p * sorted.len() as f64 - 0.5).max(0.0);
    let at = |index: usize| sorted[index.min(sorted.len() - 1)].into();
    let index = place as usize;
    at(index) + (place - index as f64) * (at(index + 1) - at(index))
}

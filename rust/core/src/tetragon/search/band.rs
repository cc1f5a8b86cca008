//! The errors of validation, in units of their forecast's spread. Their quantiles are the band.

use crate::distribution::ErrorQuantiles;
use crate::stats::{deviation_from, sort};
use crate::tetragon::sequences::forecast::Forecast;

/// No error counts as more spreads than this: a spread may be nearly 0.
const MAX_ERROR: f64 = 20.0;
/// The errors kept of one window, and of all.
const PER_WINDOW: usize = 128;
const MAX_ERRORS: usize = 16 * PER_WINDOW;
/// The steps of one window are missed much alike, so it is worth about this many independent errors.
pub const ERRORS_PER_WINDOW: f64 = 5.0;

#[derive(Default, Clone)]
pub struct Misses {
    errors: Vec<f64>,
    windows: usize,
}

impl Misses {
    pub fn add(&mut self, forecast: &Forecast, actual: &[f64]) {
        let steps = actual.iter().zip(&forecast.path).zip(&forecast.spread);
        let errors = steps
            .step_by(actual.len().div_ceil(PER_WINDOW))
            .map(|((actual, path), spread)| (actual - path) / spread);
        // NaN is a missing value, or no error where none was expected.
        self.errors
            .extend(errors.filter(|error| !error.is_nan()).map(|error| error.clamp(-MAX_ERROR, MAX_ERROR)));
        self.errors.drain(..self.errors.len().saturating_sub(MAX_ERRORS));
        self.windows += 1;
    }

    /// `independence` is the share of each window that the others do not overlap.
    pub fn band(&self, independence: f64) -> ErrorQuantiles {
        let windows = 1.0 + independence * self.windows.saturating_sub(1) as f64;
        let rows = (ERRORS_PER_WINDOW * windows).min(self.errors.len() as f64);
        // An error is expected to be one spread, as if one more had shown that.
        let size = deviation_from(&self.errors, 0.0).powf(rows / (rows + 1.0));
        let mut sorted: Vec<f64> =
            self.errors.iter().map(|error| error / size.max(f64::MIN_POSITIVE)).collect();
        sort(&mut sorted);
        ErrorQuantiles(ErrorQuantiles::fit(&sorted, rows).about_median().0.map(|knot| size * knot))
    }
}

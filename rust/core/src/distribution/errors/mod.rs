//! How values lie around their forecasts. In: errors on rows that the forecasts had not seen. Out: an `ErrorModel`.
//!
//! A continuous target has a `spread`, which is a size for each step and origin, and one set of `quantiles` in units of
//! that size. Intermittent demand has the negative binomial of `counts`.

mod counts;
mod quantiles;
mod spread;

pub use counts::{Dispersion, MOST_UNITS};
pub use quantiles::{ErrorQuantiles, KNOT_COUNT, NODES};
pub use spread::{ErrorSize, Spread};

#[derive(Debug, Clone, PartialEq)]
pub enum ErrorModel {
    Continuous(Box<Spread>),
    Counts(Dispersion),
}

/// One model's errors at one step, from rising origins.
#[derive(Debug, Clone, Default)]
pub struct HeldOutErrors {
    /// Its place among the series' models.
    pub model: usize,
    pub step: u32,
    /// How many of these forecasts in a row share some of the time between origin and target.
    pub overlap: usize,
    pub forecasts: Vec<f64>,
    pub errors: Vec<f64>,
    /// How large the series' errors had lately been at each origin. Empty where that is not known.
    pub volatilities: Vec<f64>,
}

impl HeldOutErrors {
    /// Leaves out the forecasts whose error is NaN. No fit takes those.
    pub fn drop_unknown(&mut self) {
        if !self.errors.iter().fold(false, |found, error| found | error.is_nan()) {
            return;
        }
        for column in [&mut self.forecasts, &mut self.volatilities] {
            let mut errors = self.errors.iter();
            column.retain(|_| errors.next().is_some_and(|error| !error.is_nan()));
        }
        self.errors.retain(|error| !error.is_nan());
    }
}

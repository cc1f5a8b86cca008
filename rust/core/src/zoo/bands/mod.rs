//! The bands. In: drafts with their held-out errors. Out: `Noise`, and from it the distribution of each forecast.

mod conditions;
mod counts;
mod marginals;
mod shape;
mod spread;

pub use conditions::{Circumstances, Gauges};
pub use counts::Dispersion;
pub use marginals::{ForecastBounds, Forecasts, StepForecast, slices};
pub use shape::ErrorQuantiles;
pub use spread::{Errors, RecentErrors, Spread, tame_mean};

/// How a series' values lie around its forecasts.
#[derive(Debug, Clone, PartialEq)]
pub enum Noise {
    Continuous(Box<Spread>),
    Counts(Dispersion),
}

//! The bands. In: drafts with their held-out errors. Out: the distribution of a forecast's error.

mod counts;
mod spread;

pub use counts::Dispersion;
pub use spread::{Errors, Spread, gauges, tame_mean};

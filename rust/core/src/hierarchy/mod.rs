//! Forecasts that add up. In: each series' and each sum's own forecast. Out: means that are coherent, with bands.
//!
//! `Panel::sums` gives the sums' histories, which `ordinary` frees of what is known of each series.
//! `base` keeps what is needed of each forecast, `projection` makes values
//! coherent by weighted least squares, `nodes` applies that to the means and to sample paths, and `reconcile` gives
//! the result.

mod base;
mod groups;
mod nodes;
mod ordinary;
mod preconditioner;
mod projection;
mod reconcile;

pub use base::{Base, BaseForecasts, base_forecasts};
pub use groups::Groups;
pub use ordinary::RestoredSums;
pub use reconcile::reconcile;

//! The fitted result. In: a panel. Out: a `Zoo` that forecasts.
//!
//! `Method::fit` in `method.rs` reads as the method does, and is the one place that turns a series into a fit.

mod adjusted;
mod fitted;
mod forecaster;
mod forecasts;
mod hindsight;
mod issued;
mod method;
mod notices;
mod set;
mod shared;
mod sources;

pub use adjusted::{Adjusted, LevelMark};
pub use fitted::Zoo;
pub use forecaster::Forecaster;
pub use forecasts::{Forecasts, Guards};
pub use hindsight::{Hindsight, Trained};
pub use method::{FoundBreak, ReadySeries, SeriesModel};
pub use set::{Model, ModelSet};
pub use shared::{Family, SAMPLED_SERIES, Shared};
pub use sources::{Fitting, Predicting};

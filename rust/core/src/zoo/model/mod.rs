//! The fitted result. In: a panel. Out: a `Zoo` that predicts, and takes new rows.

mod batch;
mod drift;
mod finish;
mod fit;
mod fitted;
mod set;
mod single;

pub use batch::{each_series, fit_pool, forecast};
pub use fit::Searches;
pub use fitted::{Choice, Noticed, SeriesZoo, Session, Zoo};
pub use set::{Forecaster, Forecasts, Levels, ModelSet, Stages};
pub use single::Model;

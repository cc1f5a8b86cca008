//! The Zoo: for each situation, a sparse linear model that it builds itself.
//!
//! Each folder is one stage of the method, and imports only from those listed before it:
//! `series`, `effects`, `baseline`, `situations`, `expansion`, `reduction`, `search`, `model`, `report`.
//! `model/method.rs` runs the stages in turn, and is the place to start reading.

pub(crate) mod baseline;

pub mod effects;
pub(crate) mod expansion;
pub(crate) mod model;
mod options;
pub(crate) mod reduction;
mod report;
pub(crate) mod search;
pub(crate) mod series;
pub(crate) mod situations;

pub use model::{Fitting, Predicting, SAMPLED_SERIES, Shared, Zoo};
pub use options::{Options, Point, ScaleKind};
pub use report::{Alerting, Cells, Grouping, Table, in_order};
pub use series::TRAINING_ROWS;

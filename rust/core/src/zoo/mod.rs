//! The Zoo: for each situation, a sparse linear model that it builds itself.
//!
//! Each folder is one stage of the method, and imports only from those listed before it:
//! `series`, `effects`, `situations`, `expansion`, `reduction`, `baseline`, `search`, `bands`, `model`, `report`.

pub(crate) mod bands;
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

pub use baseline::{Pool, SAMPLED_SERIES};
pub use model::{Levels, Noticed, Searches, Zoo, fit_pool, forecast};
pub use options::Options;
pub use report::{Column, Grouping, Table, in_order};
pub use series::{SHORT_ROWS, ScaleKind};

//! The Zoo: for each situation, a sparse linear model that it builds itself.
//!
//! A series becomes a `History` and a `Profile`. What is to be forecast becomes a `Plan` of
//! situations. The `Builder` screens, expands and reduces these into a `ModelSet`, which forecasts.

mod batch;
mod builder;
mod cleaning;
mod counts;
pub(crate) mod cycles;
mod drift;
mod ensemble;
mod expansion;
mod explain;
mod extrapolation;
mod finish;
mod fitted;
mod history;
mod model;
mod options;
mod pilot;
mod pool;
mod prior;
mod problem;
mod products;
mod profile;
mod reduction;
mod replay;
mod report;
mod rows;
mod scale;
mod scouting;
mod screening;
mod series;
mod set;

mod situation;
mod spread;
mod stats;
mod sum;
mod table;
mod trial;
mod update;

pub use batch::{fit_pool, forecast};
pub use fitted::{Noticed, Zoo};
pub use options::Options;
pub use pool::{Pool, SAMPLED_SERIES};
pub use profile::SHORT_ROWS;
pub use report::Grouping;
pub use scale::ScaleKind;
pub use series::Searches;
pub use set::Levels;
pub use table::{Column, Table, in_order};

//! ChronoEpilogi: a minimal set of series that forecasts a target, and all that can stand in for them.
//!
//! The phases ([`Search`]) are written over three replaceable [`modules`]. The built-in ones are
//! [`Regression`], [`Scan`] and [`LagPairs`], which all read one [`Table`].

mod association;
mod design;
mod equivalence;
mod inflation;
mod lag_pairs;
mod model;
pub mod modules;
mod narrowing;
mod pearson;
mod phases;
mod ranks;
mod rows;
mod search;
mod table;

pub use association::{Measures, Scan};
pub use equivalence::Heuristic;
pub use lag_pairs::LagPairs;
pub use model::{Method, ModelOptions, Regression};
pub use narrowing::narrow;
pub use phases::{Class, Equivalence, Phases, Removal, Thresholds, others};
pub use search::{Memo, Search};
pub use table::{Column, MAX_LAGS, Table};

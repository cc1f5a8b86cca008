//! ChronoEpilogi: a minimal set of series that forecasts a target, and all that can stand in for them.
//!
//! A [`Table`] goes in, and classes of equivalent series come out. The phases ([`Search`]) are written
//! over three replaceable [`modules`]. The built-in ones are [`Scan`] and [`LagPairs`] in `scan`, and
//! [`Regression`] in `model`. Each folder imports only from those named before it: `scan`, `model`, `search`.

mod background;
mod leaders;
mod model;
pub mod modules;
mod narrowing;
mod scan;
mod search;
mod table;

pub use background::Background;
pub use leaders::leaders;
pub use model::{Method, ModelOptions, Regression, find_background};
pub use narrowing::{narrow, usual_lags};
pub use scan::{LagPairs, Measures, Scan};
pub use search::{Class, Equivalence, Heuristic, Memo, Phases, Removal, Search, Thresholds};
pub use table::{Column, MAX_LAGS, Table};

//! Which models are needed, and on which rows. In: a history and the steps to forecast. Out: a `Plan` of
//! situations, and each one's `Rows`.

mod availability;
mod neighbours;
mod plan;
mod rows;

pub use availability::{Availability, Reach};
pub use neighbours::{Neighbour, Neighbourhoods};
pub use plan::{DayType, Plan, Situation};
pub use rows::{FOLDS, RowFinder, Rows};

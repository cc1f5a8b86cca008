//! Which models are needed, and on which rows. In: a history and the steps to forecast. Out: a `Plan`.

mod plan;
mod rows;

pub use plan::{Availability, DayType, Plan, Reach, Situation, band_starts};
pub use rows::{FOLDS, RowFinder, Rows};

//! From candidates to a sparse model. In: a block of situations and its candidates. Out: a `Draft` for each.

mod block;
mod draft;
mod ensemble;
mod extrapolation;
mod pilot;
mod problem;
mod products;
mod scouting;
mod update;

pub use block::Reduction;
pub use draft::{Draft, Kind};
pub use ensemble::{Effort, Evidence, FoldGrams};
pub use pilot::{effective_rows, huber};
pub use problem::{BASE, FIRST_TERM, Problem, TARGET};
pub use scouting::shortlist;

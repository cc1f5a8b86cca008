//! Candidate terms. In: a history and a block of situations. Out: the terms that a model may choose from.

mod candidates;
mod screening;
mod smoothers;

pub use candidates::Expansion;
pub use screening::{Screening, screen};
pub use smoothers::{Member, Members, correcting_factors};

//! Candidate terms. In: a history and a block of situations. Out: the terms that a model may choose from.

mod calendar;
mod candidates;
mod predictors;
mod products;
mod scan;
mod screening;

mod target;

pub use candidates::Expansion;
pub use products::products;
pub use screening::screen;

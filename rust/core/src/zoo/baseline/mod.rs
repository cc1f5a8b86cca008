//! What a short series starts from. In: a series, or a sample of a panel. Out: its `Prior`, and the panel's `Pool`.

mod pool;
mod prior;

pub use pool::{Correction, Family, Gathered, Pool, Pupil, candidates, gather};
pub use prior::Prior;

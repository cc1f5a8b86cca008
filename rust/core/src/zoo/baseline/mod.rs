//! What a short series starts from. In: a series, or a sample of a panel. Out: its `Prior`, and the panel's `Pool`.

mod pool;
mod pooling;
mod prior;

pub use pool::{Correction, Family, Pool};
pub use pooling::{POOLED_SERIES, PooledRows};
pub use prior::Prior;

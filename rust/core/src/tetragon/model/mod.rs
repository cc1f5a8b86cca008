//! In: a panel. Out: a `Model` of each series' blend, and each series' distribution.

pub mod fit;
pub mod found;
pub mod source;
pub mod summary;

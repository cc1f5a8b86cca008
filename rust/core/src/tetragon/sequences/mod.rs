//! In: a past and a setting. Out: a `Forecast`, by way of `segments`, `columns` and `average`.

pub mod average;
pub mod columns;
pub mod forecast;
pub mod segments;

//! The search for a series' models. In: a history and a plan. Out: a scale, and a `Draft` for each situation.

mod builder;
mod trial;

pub use builder::Builder;

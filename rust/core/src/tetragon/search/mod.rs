//! In: a history and the settings. Out: a `Blend` of the best with its `band`, and its `scores` in `validation`.
//!
//! `outlook` takes a forecast back to the target's own units and stamps.

pub mod band;
pub mod blend;
pub mod outlook;
pub mod scores;
pub mod validation;

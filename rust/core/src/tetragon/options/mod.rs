//! In: what the user fixes. Out: the settings that a search tries.

pub mod choices;
pub mod draw;
pub mod limits;

//! In: a series of a panel. Out: its `Target`, and the `Past` that is known at any origin.
//!
//! `target` puts it on its local `clock` and takes its breaks out, which gives a `history`.

pub mod clock;
pub mod habits;
pub mod history;
pub mod past;
pub mod target;

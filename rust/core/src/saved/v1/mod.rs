//! Format version 1: the types of tercet 0.1.0, frozen, in postcard.

pub mod panel;
pub mod tetragon;
pub mod zoo;

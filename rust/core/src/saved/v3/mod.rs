//! Format version 3, which is written today: records with named fields, in MessagePack.

pub mod effects;
pub mod panel;
pub mod tetragon;
pub mod zoo;

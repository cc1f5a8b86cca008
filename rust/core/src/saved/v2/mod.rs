//! Format version 2: records with named fields, in MessagePack.

pub mod effects;
pub mod panel;
pub mod tetragon;
pub mod zoo;

//! Format versions 2 and 3: records with named fields, in MessagePack. Version 3 has more of them.

pub mod effects;
pub mod panel;
pub mod tetragon;
pub mod zoo;

//! Format version 2, of tercet 0.2.0. Only the records that version 3 changed are here: the panel, the terms and the
//! effects are read by its records.

pub mod tetragon;
pub mod zoo;

//! The records of a Tetragon.

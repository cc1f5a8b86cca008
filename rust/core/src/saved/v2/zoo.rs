//! The records of a Zoo.

//! The records of the effects.

//! The records of a panel.

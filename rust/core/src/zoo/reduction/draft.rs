//! A model whose bands are not yet calibrated.

use crate::features::{Run, Sum};
use crate::zoo::situations::Situation;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ModelKind {
    /// The target never varied here. The sum is on the target's own scale.
    Constant,
    /// There were too few rows to search.
    Simple,
    Searched,
    /// The filters alone.
    Filters,
    /// Of calendar terms alone.
    Calendar,
}

impl ModelKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Constant => "constant",
            Self::Simple => "simple",
            Self::Searched => "searched",
            Self::Filters => "filters",
            Self::Calendar => "calendar",
        }
    }
}

/// A fitted model, with what it forecast for rows that it had not seen.
#[derive(Clone)]
pub struct Draft {
    pub situation: Situation,
    pub kind: ModelKind,
    pub sum: Sum,
    pub runs: Vec<Run>,
    /// NaN in rows that do not count.
    pub actual: Vec<f64>,
    pub held_out: Vec<f64>,
}

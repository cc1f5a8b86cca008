//! A model: a situation, and the sum of terms that forecasts it.

use crate::features::Sum;
use crate::zoo::bands::Errors;
use crate::zoo::reduction::Kind;
use crate::zoo::situations::Situation;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Model {
    pub situation: Situation,
    pub kind: Kind,
    pub sum: Sum,
    pub rows: u32,
    /// The target's standard deviation over those rows, in a model that is kept.
    pub deviation: f64,
    pub errors: Errors,
}

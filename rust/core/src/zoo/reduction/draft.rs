//! A model whose bands are not yet calibrated.

use crate::features::Run;
use crate::features::Sum;
use crate::stats::persistence;
use crate::zoo::situations::Situation;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Kind {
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

impl Kind {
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
    pub kind: Kind,
    pub sum: Sum,
    pub runs: Vec<Run>,
    /// NaN in rows that do not count.
    pub actual: Vec<f64>,
    pub held_out: Vec<f64>,
    /// How many rows carry the information of one.
    pub redundancy: f64,
    /// How many times each row of the history is among them.
    pub repeats: usize,
}

impl Draft {
    pub fn mean_step(&self) -> f64 {
        let steps: f64 = self.runs.iter().map(|run| run.count as f64 * f64::from(run.step)).sum();
        (steps / self.actual.len().max(1) as f64).max(1.0)
    }

    /// How many errors in a row say what one would, where rows are `stride` apart.
    pub fn persistence(&self, stride: usize) -> f64 {
        let side = |(actual, made): (&f64, &f64)| f32::from(actual > made) - f32::from(actual < made);
        let sides: Vec<f32> = self.actual.iter().zip(&self.held_out).map(side).collect();
        persistence(&sides, (self.mean_step() / stride as f64).max(1.0))
    }
}

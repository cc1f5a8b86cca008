//! The three replaceable parts of the algorithm.
//!
//! Series go by their index in the table. Residuals have one value for each row of the table, and
//! NaN where there is none. Every p-value is a natural logarithm.

use crate::Result;
use crate::threads::Job;

/// Whether one more series improves a model.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Test {
    pub log_p: f64,
    /// As if the model's errors were what the textbook test assumes.
    pub nominal_log_p: f64,
    /// Whether the larger model has fewer rows for each of its terms than the user allows.
    pub crowded: bool,
}

impl Test {
    pub fn exact(log_p: f64) -> Self {
        Self { log_p, nominal_log_p: log_p, crowded: false }
    }
}

pub trait LearningModel {
    fn residuals(&mut self, series: &[usize], job: &Job) -> Result<Vec<f64>>;

    /// Compares the models of `base` with and without `added`, on the same rows. `None` where those
    /// are too few.
    fn compare(&mut self, base: &[usize], added: usize, job: &Job) -> Result<Option<Test>>;
}

pub trait Association {
    /// One score for each candidate; higher is stronger.
    fn scores(&mut self, residuals: &[f64], candidates: &[usize], job: &Job) -> Result<Vec<f64>>;
}

/// How one lag of a candidate and one of the condition relate to the residuals.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct LagPair {
    /// Each of the two by itself.
    pub alone: [f64; 2],
    /// Each given the other.
    pub given_other: [f64; 2],
}

pub trait PartialCorrelation {
    fn pairs(
        &mut self,
        residuals: &[f64],
        candidate: usize,
        condition: usize,
        job: &Job,
    ) -> Result<Vec<LagPair>>;
}

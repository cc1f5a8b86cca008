//! The phases, and the questions that they ask of the modules, each answered once.
//!
//! A table and its three modules go in, and classes of equivalent series come out.

mod equivalence;
mod phases;

pub use phases::{Class, Equivalence, Heuristic, Phases, Removal, Thresholds};

use super::model::{ModelOptions, Regression, sorted};
use super::modules::{Association, LagPair, LearningModel, PartialCorrelation, Test};
use super::table::{Column, Table};
use crate::Result;
use crate::threads::Job;
use std::collections::HashMap;
use std::sync::Arc;

/// Scores that differ by a smaller share are those of copies, apart only by rounding.
const TIED: f64 = 1e-9;

/// Sorted indices of series.
type Set = Vec<usize>;

/// Two series to tell apart, by what they say of the residuals of `given`.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
struct Rivals {
    given: Set,
    candidate: usize,
    chosen: usize,
}

/// Answers that no threshold changes. They hold as long as the table and the modules stay the same.
#[derive(Debug, Default)]
pub struct Memo {
    residuals: HashMap<Set, Arc<[f64]>>,
    /// By series, with NaN for those that were not scored.
    scores: HashMap<Set, Vec<f64>>,
    tests: HashMap<(Set, usize), Option<Test>>,
    pairs: HashMap<Rivals, Vec<LagPair>>,
    residual_tests: HashMap<Rivals, [f64; 2]>,
}

pub struct Search<'a> {
    pub table: &'a Table<'a>,
    pub model: &'a mut dyn LearningModel,
    pub association: &'a mut dyn Association,
    pub partial: &'a mut dyn PartialCorrelation,
    pub memo: &'a mut Memo,
    pub job: &'a Job,
}

impl Search<'_> {
    pub fn residuals(&mut self, given: &[usize]) -> Result<Arc<[f64]>> {
        let key = sorted(given);
        if let Some(known) = self.memo.residuals.get(&key) {
            return Ok(known.clone());
        }
        let residuals: Arc<[f64]> = self.model.residuals(given, self.job)?.into();
        self.memo.residuals.insert(key, residuals.clone());
        Ok(residuals)
    }

    pub fn test(&mut self, given: &[usize], added: usize) -> Result<Option<Test>> {
        self.job.check()?;
        let key = (sorted(given), added);
        if let Some(known) = self.memo.tests.get(&key) {
            return Ok(*known);
        }
        let test = self.model.compare(given, added, self.job)?;
        self.memo.tests.insert(key, test);
        Ok(test)
    }

    /// The model test's result, where too few rows count as no evidence.
    pub fn log_p(&mut self, given: &[usize], added: usize) -> Result<f64> {
        Ok(self.test(given, added)?.map_or(0.0, |test| test.log_p))
    }

    /// The candidates by their association with the residuals of `given`, strongest first.
    fn ranked(&mut self, given: &[usize], candidates: &[usize]) -> Result<Vec<usize>> {
        let key = sorted(given);
        let mut scores =
            self.memo.scores.remove(&key).unwrap_or_else(|| vec![f64::NAN; self.table.series.len()]);
        let unscored: Vec<_> = candidates.iter().copied().filter(|&series| scores[series].is_nan()).collect();
        if !unscored.is_empty() {
            let residuals = self.residuals(given)?;
            for (series, score) in
                unscored.iter().zip(self.association.scores(&residuals, &unscored, self.job)?)
            {
                scores[*series] = if score.is_nan() { f64::NEG_INFINITY } else { score };
            }
        }
        let mut ranked = candidates.to_vec();
        ranked.sort_by(|&a, &b| scores[b].total_cmp(&scores[a]));
        // Rounding varies with the CPU, so the copies' places in the table decide.
        let tied = |&a: &usize, &b: &usize| (scores[a] / scores[b] - 1.0).abs() < TIED;
        ranked.chunk_by_mut(tied).for_each(<[usize]>::sort_unstable);
        self.memo.scores.insert(key, scores);
        Ok(ranked)
    }

    /// Of a series that has been `ranked`.
    fn score(&self, given: &[usize], series: usize) -> f64 {
        self.memo.scores[&sorted(given)][series]
    }

    fn pairs(&mut self, given: &[usize], candidate: usize, chosen: usize) -> Result<&[LagPair]> {
        let key = Rivals { given: sorted(given), candidate, chosen };
        if !self.memo.pairs.contains_key(&key) {
            let residuals = self.residuals(given)?;
            let pairs = self.partial.pairs(&residuals, candidate, chosen, self.job)?;
            self.memo.pairs.insert(key.clone(), pairs);
        }
        Ok(&self.memo.pairs[&key])
    }

    /// Whether the candidate explains the residuals of `given` beyond the chosen series, and the reverse.
    fn residual_tests(&mut self, given: &[usize], candidate: usize, chosen: usize) -> Result<[f64; 2]> {
        let key = Rivals { given: sorted(given), candidate, chosen };
        if let Some(known) = self.memo.residual_tests.get(&key) {
            return Ok(*known);
        }
        let residuals = self.residuals(given)?;
        let adjusted =
            |series| self.table.columns(series).map(|column| self.table.adjusted(column).clone()).collect();
        let table = Table {
            target: Column::new(&*residuals, None, self.table.target.lags.clone()),
            series: vec![adjusted(candidate), adjusted(chosen)],
            autoregressive: false,
            background: Arc::default(),
        };
        let mut model = Regression::new(&table, ModelOptions::default());
        // Without the rows to tell two series apart, they are not called equivalent.
        let mut test = |base, added| {
            let test = model.compare(&[base], added, self.job)?;
            Ok(test.map_or(f64::NEG_INFINITY, |test| test.log_p))
        };
        let tests = [test(1, 0)?, test(0, 1)?];
        self.memo.residual_tests.insert(key, tests);
        Ok(tests)
    }
}

//! What the user fixes, and the limits on it.

use super::choices::{Benchmark, Clock, Distr, Expansion, Form, Scale};
use crate::distance::Metric;
use crate::{Error, Result};

pub const MAX_LENGTH: usize = 100_000;
/// The most values in a list to search.
pub const MAX_CHOICES: usize = 1000;
/// The least and the largest value of each whole-number option.
pub const LIMITS: [(&str, usize, usize); 6] = [
    ("seq_len", 1, MAX_LENGTH),
    ("stride", 0, MAX_LENGTH),
    ("n_windows", 1, 100),
    ("n_sample", 1, 10_000),
    ("n_best", 1, 10_000),
    ("n_draws", 1, 100_000),
];

/// An empty list leaves that choice open to the search.
#[derive(Debug, Clone, PartialEq)]
pub struct Options {
    pub seq_lens: Vec<usize>,
    pub methods: Vec<Metric>,
    pub distrs: Vec<Distr>,
    pub expansions: Vec<Expansion>,
    pub forms: Vec<Form>,
    pub strides: Vec<usize>,
    pub n_windows: usize,
    pub n_sample: usize,
    pub n_best: usize,
    pub n_draws: usize,
    pub seed: u64,
    pub error_scale: Scale,
    pub error_benchmark: Benchmark,
    /// Whether wild values, closures and level shifts are taken out first.
    pub breaks: bool,
    pub clock: Clock,
}

impl Options {
    pub fn check(&self) -> Result<()> {
        let counts = [self.n_windows, self.n_sample, self.n_best, self.n_draws];
        let values = [&self.seq_lens[..], &self.strides].into_iter().chain(counts.chunks(1));
        for ((name, least, most), values) in LIMITS.into_iter().zip(values) {
            if values.len() > MAX_CHOICES || !values.iter().all(|value| (least..=most).contains(value)) {
                return Err(Error::Option(format!("{name} must be from {least} to {most}")));
            }
        }
        Ok(())
    }
}

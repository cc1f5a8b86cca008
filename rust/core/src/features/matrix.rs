//! Terms evaluated over whole columns, for users who want the matrix itself.

use super::{Frame, Run, Signals, Term, Timeline};
use crate::threads::Job;
use crate::{Error, Result};
use rayon::prelude::*;
use std::borrow::Cow;

/// Fills `out` term by term, with NaN where a term reads a row that does not exist.
///
/// `columns` are the terms' predictors, and `step` is the `h` of lags that depend on it.
pub fn fill_matrix(
    terms: &[Term],
    columns: &[&[f64]],
    timeline: &Timeline,
    step: u32,
    out: &mut [f64],
    job: &Job,
) -> Result<()> {
    if !terms.iter().all(|term| term.is_sound(columns.len())) {
        return Err(Error::Option(
            "each window and period of a term must be from 1 to 2^30, and a median of 15 values at most"
                .into(),
        ));
    }
    let rows = timeline.moments.len();
    let predictors: Vec<_> = columns.iter().map(|&column| Cow::Borrowed(column)).collect();
    let signals = Signals::new(Frame { target: Vec::new(), predictors: &predictors, timeline }, 1);
    let fill = |spare: &mut Vec<f64>, (out, term): (&mut [f64], &Term)| {
        term.fill(&signals, &[Run { row: 0, count: rows, step }], out, spare);
        let longest_lag = term.factors().map(|factor| factor.lag.at(step)).max().unwrap_or(0);
        out[..longest_lag.clamp(0, rows as i64) as usize].fill(f64::NAN);
        job.check()
    };
    out.par_chunks_mut(rows.max(1)).zip(terms).try_for_each_init(|| vec![0.0; rows], fill)
}

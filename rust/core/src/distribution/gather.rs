//! Work on each series of a panel, in memory that does not grow with the panel.

use super::{Distribution, Source};
use crate::threads::Job;
use crate::{Error, Result};
use rayon::prelude::*;

/// Results are held apart for this many series, which keeps every thread busy,
const SERIES_AT_ONCE: usize = 4096;
/// or for fewer, once they have this many values.
const VALUES_AT_ONCE: usize = 1 << 22;

/// Calls `make` on each series' distribution in parallel, and `keep` on the results in order. Gives the notices.
/// A series with no steps is passed over.
///
/// `origins` is how many origins' errors `make` needs, and `width` about how many values it gives for each step.
pub fn each_series<T: Send>(
    source: &dyn Source,
    origins: usize,
    width: usize,
    job: &Job,
    make: impl Fn(usize, &Distribution) -> Result<T> + Sync,
    mut keep: impl FnMut(T),
) -> Result<Vec<String>> {
    let panel = source.panel();
    let one = |index: usize| {
        job.check()?;
        let distribution = source.distribution(index, origins, job).map_err(|error| match error {
            Error::Data(cause) => Error::Data(format!("{}: {cause}", panel.label(index))),
            other => other,
        })?;
        let made = make(index, &distribution)?;
        job.advance(1);
        Ok((made, distribution.notices))
    };
    let longest = (0..panel.len()).map(|index| panel.steps(index).len()).max().unwrap_or(0);
    let at_once =
        (VALUES_AT_ONCE / (longest * width).max(1)).min(SERIES_AT_ONCE).max(rayon::current_num_threads());
    let mut notices = Vec::new();
    for first in (0..panel.len()).step_by(at_once) {
        // Each series is a task of its own, so that long and short ones share the threads fairly.
        let tasks = (first..panel.len().min(first + at_once)).into_par_iter().with_max_len(1);
        // All are finished first, so that the same series' error comes out on any number of threads.
        for result in
            tasks.filter(|&index| !panel.steps(index).is_empty()).map(one).collect::<Vec<Result<_>>>()
        {
            let (made, own_notices) = result?;
            keep(made);
            notices.extend(own_notices);
        }
    }
    Ok(notices)
}

//! Seeded draws from distributions that are truncated to positive values.

mod normal;
mod stream;
mod truncated;

pub use stream::Stream;
pub use truncated::{Distribution, Truncated};

use crate::Result;
use crate::threads::Job;
use rayon::prelude::*;

/// Draws per stream. It is fixed, so that the result does not depend on the threads.
const CHUNK: usize = 8192;

/// Fills `out`, row by row, with `columns` draws from each row's `law`.
pub fn sample(
    law: impl Fn(usize) -> Result<Truncated> + Sync,
    columns: usize,
    seed: u64,
    out: &mut [f64],
    job: &Job,
) -> Result<()> {
    out.par_chunks_mut(CHUNK).enumerate().try_for_each(|(chunk, mut rest)| {
        let mut stream = Stream::new(seed, chunk as u64);
        let mut position = chunk * CHUNK;
        while !rest.is_empty() {
            let (draws, later) = rest.split_at_mut(rest.len().min(columns - position % columns));
            law(position / columns)?.fill(&mut stream, draws);
            position += draws.len();
            rest = later;
        }
        job.check()
    })
}

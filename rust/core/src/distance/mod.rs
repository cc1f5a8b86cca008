//! Eleven distances between rows of numbers.

mod metrics;
mod pairwise;
mod strip;
mod tile;

pub use metrics::Metric;
pub use pairwise::pairwise;
pub use strip::{Adjustment, Rows};

use strip::{LANES, Lanes};
use tile::{Measure, Tile};

/// The distance from `query` to each of `rows`, each changed by its entry of `adjust` first.
///
/// No value, once adjusted, is larger in size than `bound`.
pub fn distances_to(
    metric: Metric,
    query: &[f64],
    rows: Rows<'_>,
    adjust: &[Adjustment],
    bound: f64,
) -> Vec<f64> {
    let measure = Measure::new(metric, bound);
    let query = [Tile { rows: [query], norms: [strip::norm(query)] }];
    let mut strip = vec![Lanes::ZERO; rows.strip_len()];
    let mut distances = Vec::with_capacity(rows.count() + LANES);
    for first in (0..rows.count()).step_by(LANES) {
        rows.pack(first, &adjust[first..], &mut strip);
        let mut found = [[Lanes::ZERO]];
        measure.apply(&query, &strip, &mut found);
        distances.extend(found[0][0].0);
    }
    distances.truncate(rows.count());
    distances
}

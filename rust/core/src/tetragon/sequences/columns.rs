//! Expands the distance matrix: draws columns of distances to the unknown next sequence.
//!
//! Each column gives a weighted average of the segments. The mean of those averages is itself an
//! average, with the columns' mean weights, so only these weights are ever formed.

use crate::sampling::{Distribution, Stream, Truncated};
use crate::tetragon::options::choices::Distr;
use crate::{Result, simd};
use std::sync::OnceLock;

/// The segments that are averaged: the nearest for continuation, and the newest for centrality. Thousands of far
/// ones would outweigh the few that are near.
pub const NEAREST: usize = 32;
/// Added to min-max scaled distances, or the nearest segment, at 0, would take all the weight.
const FLOOR: f64 = 0.15;
/// The scale of continuation's draws, as a share of their centre.
const RELATIVE_SCALE: f64 = 0.5;
/// Keeps reciprocals finite, and scales positive.
const TINY: f64 = 1e-9;

/// The drawn columns of one seed.
///
/// Every series, window and setting meets the same random numbers. So settings differ by merit
/// alone, and a series' forecast depends on no other series.
pub struct Columns {
    seed: u64,
    count: usize,
    /// Per `Distr`: the reciprocals of draws centred on 1, or uniforms to resample by.
    standard: [OnceLock<Vec<f32>>; Distr::ALL.len()],
}

impl Columns {
    pub fn new(seed: u64, count: usize) -> Self {
        Self { seed, count, standard: Default::default() }
    }

    /// The weights of segments that follow sequences at these ascending distances from the latest.
    pub fn continuation(&self, distr: Distr, distances: &[f64]) -> Vec<f64> {
        let range = (distances[distances.len() - 1] - distances[0]).max(f64::MIN_POSITIVE);
        let closeness: Vec<f32> = distances
            .iter()
            .map(|distance| (1.0 / ((distance - distances[0]) / range + FLOOR)) as f32)
            .collect();
        // A draw is its centre times a standard draw, so one run of those serves every forecast. Each
        // column takes the next few: independent within the column, and small enough for the cache.
        let standard = self.standard[distr as usize].get_or_init(|| self.draw_standard(distr));
        if distr != Distr::Empirical {
            return mean_weights(standard.windows(self.count), &closeness);
        }
        let pick = |u: &f32| closeness[((u * closeness.len() as f32) as usize).min(closeness.len() - 1)];
        mean_weights(standard.iter().map(pick).collect::<Vec<_>>().windows(self.count), &closeness)
    }

    /// The weights of `rows` segments, from the matrix of their distances, which this scales.
    pub fn centrality(&self, distr: Distr, matrix: &mut [f64], rows: usize) -> Result<Vec<f64>> {
        if rows == 1 {
            return Ok(vec![1.0]);
        }
        // The matrix is symmetric, and each column's least value is the 0 on the diagonal.
        let largest: Vec<f64> =
            matrix.chunks(rows).map(|row| row.iter().fold(TINY, |a, &b| a.max(b))).collect();
        let mut stream = Stream::new(self.seed, distr as u64);
        let mut draws = vec![0.0; self.count];
        let mut reciprocals = Vec::with_capacity(rows * self.count);
        for (index, row) in matrix.chunks_mut(rows).enumerate() {
            row.iter_mut().zip(&largest).for_each(|(distance, largest)| *distance /= largest);
            match distr.distribution() {
                Some(distribution) => central_law(distribution, row)?.fill(&mut stream, &mut draws),
                None => {
                    // Any but its own 0.
                    row.swap(0, index);
                    draws.fill_with(|| row[1 + stream.below(rows - 1)]);
                }
            }
            reciprocals.extend(draws.iter().map(reciprocal));
        }
        Ok(mean_weights(reciprocals.chunks(self.count), &vec![1.0; rows]))
    }

    fn draw_standard(&self, distr: Distr) -> Vec<f32> {
        let mut stream = Stream::new(self.seed, distr as u64);
        let mut draws = vec![0.0; NEAREST + self.count];
        let Some(distribution) = distr.distribution() else {
            return draws.iter().map(|_| stream.uniform() as f32).collect();
        };
        let law = Truncated::new(distribution, 1.0, RELATIVE_SCALE, (NEAREST - 1) as f64);
        law.expect("the constants are in range").fill(&mut stream, &mut draws);
        draws.iter().map(reciprocal).collect()
    }
}

fn reciprocal(draw: &f64) -> f32 {
    1.0 / (draw + TINY) as f32
}

/// The law of a row's next distance, from the mean and standard deviation of its known ones.
fn central_law(distribution: Distribution, row: &[f64]) -> Result<Truncated> {
    let (mean, df) = (row.iter().sum::<f64>() / row.len() as f64, (row.len() - 1) as f64);
    let deviation = (row.iter().map(|distance| (distance - mean).powi(2)).sum::<f64>() / df).sqrt();
    let scale = if distribution == Distribution::T { 1.0 } else { deviation.max(TINY) };
    Truncated::new(distribution, mean, scale, df)
}

/// Each row's mean share of a column, where a cell is the row's factor times its entry in `table`.
///
/// Single precision is far finer than the draws' own noise, and twice as fast.
fn mean_weights<'a>(table: impl Iterator<Item = &'a [f32]> + Clone, factors: &[f32]) -> Vec<f64> {
    let mut shares = vec![0.0f32; table.clone().next().map_or(0, <[f32]>::len)];
    let mut weights = vec![0.0; factors.len()];
    simd::vectorised(
        #[inline(always)]
        || {
            for (row, factor) in table.clone().zip(factors) {
                for (total, cell) in shares.iter_mut().zip(row) {
                    *total += factor * cell;
                }
            }
            for total in &mut shares {
                *total = 1.0 / *total;
            }
            for ((row, factor), weight) in table.zip(factors).zip(&mut weights) {
                *weight = f64::from(factor * dot(row, &shares));
            }
        },
    );
    let total: f64 = weights.iter().sum();
    weights.iter().map(|weight| weight / total).collect()
}

/// Adds up in the same order on every instruction set.
#[inline(always)]
fn dot(left: &[f32], right: &[f32]) -> f32 {
    const LANES: usize = 32;
    let ((left, left_rest), (right, right_rest)) = (left.as_chunks::<LANES>(), right.as_chunks::<LANES>());
    let mut sums = [0.0f32; LANES];
    for (left, right) in left.iter().zip(right) {
        for lane in 0..LANES {
            sums[lane] += left[lane] * right[lane];
        }
    }
    sums.iter().sum::<f32>() + left_rest.iter().zip(right_rest).map(|(a, b)| a * b).sum::<f32>()
}

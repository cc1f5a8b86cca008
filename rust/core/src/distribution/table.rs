//! One step's quantile function as a table, which is far quicker to read for many paths than the function itself.

use super::{How, Marginals, Probability};
use crate::simd::vectorised;
use std::sync::LazyLock;

/// The knots are evenly spaced normal scores within this reach. Quantiles are interpolated between them.
const REACH: f32 = 4.0;
static KNOTS: LazyLock<Vec<Probability>> = LazyLock::new(|| knots(32));
/// The quantiles of small counts rise in jumps, which only close knots can place.
static CLOSE_KNOTS: LazyLock<Vec<Probability>> = LazyLock::new(|| knots(MOST_INTERVALS));
const MOST_INTERVALS: usize = 256;
/// Scores that are looked up at once. Each stage of that is then a loop simple enough to be vectorised.
const BLOCK: usize = 64;

fn knots(intervals: usize) -> Vec<Probability> {
    let score = |knot: usize| f64::from(REACH) * (2.0 * knot as f64 / intervals as f64 - 1.0);
    (0..=intervals).map(score).map(Probability::at_score).collect()
}

pub struct QuantileTable {
    quantiles: [f64; MOST_INTERVALS + 1],
    intervals: usize,
    is_whole: bool,
}

impl Default for QuantileTable {
    fn default() -> Self {
        Self { quantiles: [0.0; MOST_INTERVALS + 1], intervals: 1, is_whole: false }
    }
}

impl QuantileTable {
    pub fn fill(&mut self, marginals: &dyn Marginals, at: usize) {
        (self.intervals, self.is_whole) = (KNOTS.len() - 1, marginals.is_whole());
        let coarse = &mut self.quantiles[..KNOTS.len()];
        marginals.quantiles(at, &KNOTS, coarse);
        let ties = coarse.windows(2).filter(|pair| pair[0] == pair[1]).count();
        if self.is_whole && 2 * ties > self.intervals {
            self.intervals = MOST_INTERVALS;
            marginals.quantiles(at, &CLOSE_KNOTS, &mut self.quantiles);
        }
    }

    /// Adds the values at `scores` to the first half of `tallies`, and those at their mirror images to the second.
    /// A sum takes only `share` of each.
    pub fn add_to(&self, tallies: &mut [f64], scores: &[f32], share: f64, how: How) {
        let (own, mirrored) = tallies.split_at_mut(scores.len());
        vectorised(
            #[inline(always)]
            || {
                for (tallies, sign) in [(own, 1.0), (mirrored, -1.0)] {
                    for (tallies, scores) in tallies.chunks_mut(BLOCK).zip(scores.chunks(BLOCK)) {
                        let pairs = tallies.iter_mut().zip(self.values(scores, sign));
                        match how {
                            How::Sum | How::Mean => pairs.for_each(|(tally, value)| *tally += share * value),
                            How::Max => pairs.for_each(|(tally, value)| *tally = tally.max(value)),
                            How::Min => pairs.for_each(|(tally, value)| *tally = tally.min(value)),
                        }
                    }
                }
            },
        );
    }

    /// The quantiles at up to a block of scores, each times `sign`.
    #[inline(always)]
    fn values(&self, scores: &[f32], sign: f32) -> [f64; BLOCK] {
        // Adding this rounds a small number to a whole one, which is then the low bits of the sum.
        const ROUNDER: f32 = 12_582_912.0;
        let middle = self.intervals as f32 / 2.0;
        let (per_score, last) = (sign * middle / REACH, 2.0 * middle - 0.001);
        let (mut belows, mut shares) = ([0u32; BLOCK], [0.0f32; BLOCK]);
        for ((below, share), score) in belows.iter_mut().zip(&mut shares).zip(scores) {
            let place = (middle + per_score * score).max(0.001).min(last);
            let rounded = place - 0.5 + ROUNDER;
            (*below, *share) = (rounded.to_bits(), place - (rounded - ROUNDER));
        }
        let mut values = [0.0; BLOCK];
        for ((value, below), share) in values.iter_mut().zip(belows).zip(shares) {
            let below = usize::from(below as u8);
            let (from, to) = (self.quantiles[below], self.quantiles[below + 1]);
            *value = from + f64::from(share) * (to - from);
        }
        if self.is_whole {
            for value in &mut values {
                *value = value.round_ties_even();
            }
        }
        values
    }
}

#[cfg(test)]
mod tests {
    use super::super::samples::Normal;
    use super::*;

    #[test]
    fn a_table_gives_the_quantiles_within_its_reach() {
        let (mut table, mut tallies) = (QuantileTable::default(), [0.0; 8]);
        table.fill(&Normal(10.0), 0);
        table.add_to(&mut tallies, &[0.0, 1.3, -2.25, 7.0], 1.0, How::Sum);
        assert_eq!(
            tallies.map(|tally| (tally * 100.0).round() / 100.0),
            [10.0, 11.3, 7.75, 14.0, 10.0, 8.7, 12.25, 6.0]
        );
    }
}

//! How unusual a correlation is between two series that both have heavy tails.
//!
//! Where a few rows hold most of each series' variance, one chance meeting of two of them looks like a
//! strong link. This takes the correlation's law from the values themselves, as a permutation test would,
//! by a saddlepoint approximation in place of the shuffles.

use crate::regression::moments::Moments;
use crate::stats::range;

/// Bins of equal width leave each far value in one of its own. What they blur counts as normal.
const BINS: usize = 24;
/// The normal part keeps this share of the variance at least, so that every sum has a saddlepoint.
const LEAST_NORMAL_SHARE: f64 = 1e-4;
/// Newton's method stops once a step would move the deviate's square by less than this.
const CONVERGED: f64 = 1e-12;
const MAX_STEPS: usize = 100;

/// The rows in one bin.
struct Bin {
    count: f64,
    /// In standard deviations from the mean of all rows.
    mean: f64,
}

fn histogram(values: &[f64]) -> Vec<Bin> {
    let (moments, [low, high]) = (Moments::of(values), range(values));
    let (mut counts, mut sums, per_unit) = ([0.0; BINS], [0.0; BINS], BINS as f64 / (high - low));
    for value in values {
        let bin = (((value - low) * per_unit) as usize).min(BINS - 1);
        counts[bin] += 1.0;
        sums[bin] += value;
    }
    let occupied = counts.into_iter().zip(sums).filter(|(count, _)| *count > 0.0);
    occupied.map(|(count, sum)| Bin { count, mean: (sum / count - moments.mean) * moments.unit() }).collect()
}

fn moment(bins: &[Bin], power: i32, rows: f64) -> f64 {
    bins.iter().map(|bin| bin.count * bin.mean.powi(power)).sum::<f64>() / rows
}

/// The sum over the rows of a fixed value times one that is drawn at random, scaled to a variance of 1.
struct ShuffledSum {
    fixed: Vec<Bin>,
    drawn: Vec<Bin>,
    rows: f64,
    /// The variance of what the bins blur.
    normal_share: f64,
}

/// The cumulant generating function at one point, with its first two derivatives.
struct Cumulants {
    value: f64,
    mean: f64,
    variance: f64,
}

impl ShuffledSum {
    fn new(one: &[f64], other: &[f64]) -> Self {
        let (rows, mut fixed, mut drawn) = (one.len() as f64, histogram(one), histogram(other));
        // Draws may repeat a value where a shuffle would not. That matters least on the side with lighter tails.
        if moment(&drawn, 4, rows) > moment(&fixed, 4, rows) {
            std::mem::swap(&mut fixed, &mut drawn);
        }
        let normal_share = (1.0 - moment(&fixed, 2, rows) * moment(&drawn, 2, rows)).max(LEAST_NORMAL_SHARE);
        Self { fixed, drawn, rows, normal_share }
    }

    fn cumulants(&self, tilt: f64) -> Cumulants {
        let normal = self.normal_share;
        let mut total =
            Cumulants { value: normal * tilt * tilt / 2.0, mean: normal * tilt, variance: normal };
        for row in &self.fixed {
            let terms = self.drawn.iter().map(|bin| row.mean * bin.mean / self.rows.sqrt());
            // Measured from the largest term, no exponential overflows.
            let largest = terms.clone().fold(f64::NEG_INFINITY, f64::max);
            let (mut mass, mut sum, mut squares) = (0.0, 0.0, 0.0);
            for (bin, term) in self.drawn.iter().zip(terms) {
                let below = term - largest;
                let weight = bin.count * (tilt * below).exp();
                mass += weight;
                sum += weight * below;
                squares += weight * below * below;
            }
            total.value += row.count * (tilt * largest + (mass / self.rows).ln());
            total.mean += row.count * (largest + sum / mass);
            total.variance += row.count * (squares / mass - (sum / mass).powi(2));
        }
        total
    }

    /// The tilt that moves the mean to `sum`, by Newton's method within a shrinking bracket.
    fn saddlepoint(&self, sum: f64) -> f64 {
        let (mut tilt, mut low, mut high) = (sum, 0.0, sum / self.normal_share);
        for _ in 0..MAX_STEPS {
            let at = self.cumulants(tilt);
            let step = (sum - at.mean) / at.variance;
            if step * (sum - at.mean) < CONVERGED {
                break;
            }
            if step > 0.0 {
                low = tilt;
            } else {
                high = tilt;
            }
            tilt = if low < tilt + step && tilt + step < high { tilt + step } else { (low + high) / 2.0 };
        }
        tilt
    }
}

/// The normal deviate that is as unlikely as `nominal`, and never more than that.
///
/// `nominal` is the two series' correlation, which is positive, times the root of their length.
pub fn normal_deviate(one: &[f64], other: &[f64], nominal: f64) -> f64 {
    let sum = ShuffledSum::new(one, other);
    let tilt = sum.saddlepoint(nominal);
    let at = sum.cumulants(tilt);
    let root = (2.0 * (tilt * nominal - at.value)).max(0.0).sqrt();
    if root <= 1.0 {
        return root.min(nominal);
    }
    // Barndorff-Nielsen's correction. At its lower limit, the tail is about Chernoff's bound.
    let curvature = (tilt * at.variance.sqrt()).clamp(1.0, root);
    (root + (curvature / root).ln() / root).min(nominal)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::regression::tails::chi_squared;

    fn spikes(count: usize) -> Vec<f64> {
        (0..500).map(|row| f64::from(row < count)).collect()
    }

    #[test]
    fn spikes_that_meet_are_about_as_unlikely_as_shuffles_make_them() {
        let p_value = |count| {
            chi_squared(normal_deviate(&spikes(count), &spikes(count), 500_f64.sqrt()).powi(2), 1.0).exp()
        };
        // Where every peak meets another, the approximation is at its worst: a few times too small.
        for (count, exact) in [(1, 1.0 / 500.0), (3, 6.0 / (500.0 * 499.0 * 498.0))] {
            assert!((0.15..1.0).contains(&(p_value(count) / exact)));
        }
    }

    #[test]
    fn light_tails_on_one_side_keep_the_nominal_deviate() {
        let wave: Vec<f64> = (0..500).map(|row| f64::from(row).sin()).collect();
        assert!(normal_deviate(&spikes(20), &wave, 4.0) > 3.95);
    }
}

//! The quantiles of a series' errors, in units of their size.

use crate::distribution::Probability;
use crate::stats::quantile_of_sorted;
use std::sync::LazyLock;

/// They are kept at these normal scores: from -3.5 to 3.5, a quarter apart.
pub const KNOT_COUNT: usize = 29;
const MIDDLE: usize = KNOT_COUNT / 2;
const KNOT_SPACING: f64 = 0.25;
/// With this many errors beyond a knot, they count as much as Student's t does.
const ERRORS_FOR_TRUST: f64 = 3.0;
/// The scale of Student's t over its mean absolute value, at moderate degrees of freedom.
const STUDENT_SCALE: f64 = 1.17;
/// A skew counts half once it rests on this many errors.
const ERRORS_FOR_A_SKEW: f64 = 60.0;

static PROBABILITIES: LazyLock<[Probability; KNOT_COUNT]> = LazyLock::new(|| {
    std::array::from_fn(|knot| Probability::at_score((knot as f64 - MIDDLE as f64) * KNOT_SPACING))
});

/// Every other knot, and its weight in a mean.
pub static NODES: LazyLock<([Probability; MIDDLE + 1], [f64; MIDDLE + 1])> = LazyLock::new(|| {
    let nodes: [Probability; MIDDLE + 1] = std::array::from_fn(|node| PROBABILITIES[2 * node]);
    let densities = nodes.map(|node| libm::exp(-0.5 * node.score * node.score));
    (nodes, densities.map(|density| density / densities.iter().sum::<f64>()))
});

/// They never fall.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct ErrorQuantiles(pub [f64; KNOT_COUNT]);

impl ErrorQuantiles {
    /// From sorted errors that are worth so many independent `rows`. Where few of those lie beyond a knot, it goes on from
    /// the knot before as Student's t does, with a mean absolute value of 1.
    ///
    /// A bias seldom lasts, so it widens both sides and moves neither. A forecast may be a mean, a median or anything
    /// between, so the bias is what lies beyond both.
    pub fn fit(sorted: &[f64], rows: f64) -> Self {
        let own = PROBABILITIES.map(|at| quantile_of_sorted(sorted, at.value).unwrap_or(0.0));
        let (median, mean) = (own[MIDDLE], Self(own).mean());
        let bias = 0.0_f64.max(median.min(mean)).min(median.max(mean));
        let (freedom, skew) = ((rows / 4.0).clamp(3.0, 12.0), rows / (rows + ERRORS_FOR_A_SKEW));
        let centre = skew * (median - bias);
        let (mut knots, mut width, mut middle, mut inner) = ([centre; KNOT_COUNT], 0.0, centre, 0.0);
        for away in 1..=MIDDLE {
            let (high, low) = (MIDDLE + away, MIDDLE - away);
            let (score, beyond) = (PROBABILITIES[high].score, rows * PROBABILITIES[low].value);
            let trust = beyond / (beyond + ERRORS_FOR_TRUST);
            let student = STUDENT_SCALE * score * (1.0 + (score * score + 1.0) / (4.0 * freedom));
            let own_width = (0.25 * (own[high] - own[low]).powi(2) + (bias * score).powi(2)).sqrt();
            width = trust * own_width + (1.0 - trust) * (width + student - inner);
            middle =
                trust * (centre + skew * (0.5 * (own[high] + own[low]) - median)) + (1.0 - trust) * middle;
            inner = student;
            knots[high] = (middle + width).max(knots[high - 1]);
            knots[low] = (middle - width).min(knots[low + 1]);
        }
        Self(knots)
    }

    /// The same about a forecast that is the median by definition.
    pub fn about_median(self) -> Self {
        Self(self.0.map(|knot| knot - self.0[MIDDLE]))
    }

    /// Whether those of a saved file can be used safely.
    pub fn is_sound(&self) -> bool {
        self.0.is_sorted() && self.0.iter().all(|knot| knot.is_finite())
    }

    /// The error at a normal score.
    #[inline(always)]
    pub fn at(&self, score: f64) -> f64 {
        let place = score / KNOT_SPACING + MIDDLE as f64;
        let below = (place as i32).clamp(0, KNOT_COUNT as i32 - 2) as usize;
        self.0[below] + (place - below as f64) * (self.0[below + 1] - self.0[below])
    }

    fn mean(&self) -> f64 {
        self.0.iter().step_by(2).zip(&NODES.1).map(|(knot, weight)| knot * weight).sum()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn spaced(each: impl Fn(f64) -> f64) -> ErrorQuantiles {
        ErrorQuantiles::fit(&(0..40_000).map(|at| each((f64::from(at) + 0.5) / 4e4)).collect::<Vec<_>>(), 4e4)
    }

    #[test]
    fn many_errors_give_their_own_quantiles() {
        assert!((spaced(|share| 4.0 * share - 2.0).at(1.2816) - 1.6).abs() < 0.02);
    }

    #[test]
    fn no_errors_still_give_a_band() {
        let quantiles = ErrorQuantiles::fit(&[], 0.0);
        assert!(quantiles.at(1.2816) > 1.2816 && quantiles.at(0.0) == 0.0 && quantiles.is_sound());
    }

    #[test]
    fn skewed_errors_keep_the_mean_or_the_median_that_they_have() {
        let exponential = |share: f64| -(1.0 - share).ln();
        let of_means = spaced(|share| exponential(share) - 1.0);
        assert!(of_means.mean().abs() < 0.02 && (of_means.at(0.0) + 0.307).abs() < 0.02);
        let of_medians = spaced(|share| exponential(share) - 0.693);
        assert!((of_medians.mean() - 0.307).abs() < 0.02 && of_medians.at(0.0).abs() < 0.02);
    }

    #[test]
    fn a_bias_widens_both_sides() {
        let biased = spaced(|share| 3.0 + 0.1 * share);
        assert!(biased.at(0.0).abs() < 0.01 && biased.at(1.0) > 2.9 && biased.at(-1.0) < -2.9);
    }
}

//! The shape of a series' errors: their quantiles, in units of their size.

use rayon::prelude::*;

/// The shape is kept at these normal scores: from -3.5 to 3.5, a quarter apart.
pub const KNOTS: usize = 29;
const KNOT_SPACING: f64 = 0.25;
/// With this many errors beyond a knot, they count as much as Student's t does.
const ERRORS_FOR_TRUST: f64 = 3.0;
/// The scale of Student's t over its mean absolute value, at moderate degrees of freedom.
const STUDENT_SCALE: f64 = 1.17;
/// A size that rests on `n` errors is itself unsure, which widens every quantile by this over `n`.
const UNSURE_SIZE: f64 = 1.5;

/// It is 0 in the middle, and never falls.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct ErrorQuantiles(pub [f64; KNOTS]);

impl ErrorQuantiles {
    /// Quantiles at the finite-sample rank. Where few of the independent `rows` lie beyond a knot, it leans on
    /// Student's t.
    pub fn fit(mut errors: Vec<f64>, rows: f64) -> Self {
        errors.par_sort_unstable_by(f64::total_cmp);
        let freedom = (rows / 4.0).clamp(3.0, 12.0);
        let mut knots: [f64; KNOTS] = std::array::from_fn(|knot| {
            let score = (knot as f64 - (KNOTS / 2) as f64) * KNOT_SPACING;
            let probability = 0.5 * libm::erfc(-score * std::f64::consts::FRAC_1_SQRT_2);
            let student = STUDENT_SCALE * score * (1.0 + (score * score + 1.0) / (4.0 * freedom));
            let beyond = rows * probability.min(1.0 - probability);
            let trust = beyond / (beyond + ERRORS_FOR_TRUST);
            let quantile = trust * empirical(&errors, probability) + (1.0 - trust) * student;
            (1.0 + UNSURE_SIZE / (rows + 5.0)) * quantile
        });
        knots[KNOTS / 2] = 0.0;
        for away in 1..=KNOTS / 2 {
            let (high, low) = (KNOTS / 2 + away, KNOTS / 2 - away);
            knots[high] = knots[high].max(knots[high - 1]);
            knots[low] = knots[low].min(knots[low + 1]);
        }
        Self(knots)
    }

    /// The error at a normal score.
    pub fn at(&self, score: f64) -> f64 {
        let place = score / KNOT_SPACING + (KNOTS / 2) as f64;
        let below = (place as usize).min(KNOTS - 2);
        self.0[below] + (place - below as f64) * (self.0[below + 1] - self.0[below])
    }
}

fn empirical(sorted: &[f64], probability: f64) -> f64 {
    let rank = (probability * (sorted.len() + 1) as f64 - 1.0).max(0.0);
    let at = |index: usize| sorted.get(index).or(sorted.last()).copied().unwrap_or(0.0);
    at(rank as usize) + rank.fract() * (at(rank as usize + 1) - at(rank as usize))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn many_errors_give_their_own_quantiles() {
        let uniform = (0..=4000).map(|at| f64::from(at - 2000) / 1000.0).collect();
        assert!((ErrorQuantiles::fit(uniform, 4000.0).at(1.2816) - 1.6).abs() < 0.02);
    }

    #[test]
    fn no_errors_still_give_a_band() {
        let shape = ErrorQuantiles::fit(Vec::new(), 0.0);
        assert!(shape.at(1.2816) > 1.2816 && shape.at(0.0) == 0.0 && shape.0.is_sorted());
    }
}

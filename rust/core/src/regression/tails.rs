//! Logarithms of p-values. Plain tails underflow to 0 on strong signals, and then tie.

use libm::lgamma;
use std::f64::consts::FRAC_1_SQRT_2;

/// Stands in for a zero that Lentz's method would divide by.
const TINY: f64 = 1e-300;
/// A continued fraction has converged once a term changes it by no more than rounding does.
const SETTLED: f64 = 1e-15;
/// A fraction needs about the root of its degrees of freedom in terms, so this is never reached.
const MOST_TERMS: u32 = 100_000;

/// `ln P(X > statistic)` for a chi-squared `X`.
pub fn chi_squared(statistic: f64, degrees: f64) -> f64 {
    let (a, x) = (degrees / 2.0, statistic.min(f64::MAX) / 2.0);
    if statistic.is_nan() || x <= 0.0 || a <= 0.0 {
        return 0.0;
    }
    let front = a * x.ln() - x - lgamma(a);
    if x > a + 1.0 {
        return front - continued_fraction(x + 1.0 - a, |k| (k * (a - k), x + 1.0 - a + 2.0 * k)).ln();
    }
    let (mut term, mut series, mut k) = (1.0 / a, 0.0, 1.0);
    while term > series * f64::EPSILON {
        series += term;
        term *= x / (a + k);
        k += 1.0;
    }
    (-front.exp() * series).ln_1p()
}

/// Two sums of squares, whose mean squares have an F ratio where nothing is truly explained.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Split {
    pub explained: f64,
    pub unexplained: f64,
    /// Of `explained`, then of `unexplained`.
    pub degrees: (f64, f64),
}

impl Split {
    /// The share that is explained; 0 where the test has no meaning.
    pub fn share(self) -> f64 {
        let meaningful = self.explained > 0.0 && self.degrees.0 > 0.0 && self.degrees.1 > 0.0;
        let share = self.explained / (self.explained + self.unexplained.max(0.0));
        if meaningful { share.min(1.0 - f64::EPSILON) } else { 0.0 }
    }

    pub fn log_p(self) -> f64 {
        let (share, a, b) = (self.share(), self.degrees.1 / 2.0, self.degrees.0 / 2.0);
        if share == 0.0 {
            return 0.0;
        }
        if let Some(deviate) = self.normal_deviate(share) {
            return libm::erfc(deviate * FRAC_1_SQRT_2).ln();
        }
        let front = a * (-share).ln_1p() + b * share.ln() + lgamma(a + b) - lgamma(a) - lgamma(b);
        // The incomplete beta function's fraction converges fast on one side only.
        if 1.0 - share < (a + 1.0) / (a + b + 2.0) {
            front - (a * beta_fraction(a, b, 1.0 - share)).ln()
        } else {
            (-front.exp() / (b * beta_fraction(b, a, share))).ln_1p()
        }
    }

    /// For Student's t on many rows and short of its far tail, where the fraction is slowest: Hill's expansion (1970).
    fn normal_deviate(self, share: f64) -> Option<f64> {
        let rows = self.degrees.1 - 0.5;
        let (square, scale) = (-rows * (-share).ln_1p(), 48.0 * rows * rows);
        if self.degrees.0 != 1.0 || rows < 1000.0 || !(1e-3..25.0).contains(&square) {
            return None;
        }
        let second = ((0.4 * square + 3.3) * square + 24.0) * square + 85.5;
        Some(square.sqrt() * (1.0 + (square + 3.0 - second / scale) / scale))
    }
}

fn beta_fraction(a: f64, b: f64, x: f64) -> f64 {
    continued_fraction(1.0, |k| {
        let m = (k / 2.0).floor();
        let top = if k == 2.0 * m { m * (b - m) } else { -(a + m) * (a + b + m) };
        (top * x / ((a + k - 1.0) * (a + k)), 1.0)
    })
}

/// `start + a1 / (b1 + a2 / (b2 + ...))` by Lentz's method, where `term(k)` is `(ak, bk)`.
fn continued_fraction(start: f64, term: impl Fn(f64) -> (f64, f64)) -> f64 {
    let nonzero = |value: f64| if value.abs() < TINY { TINY } else { value };
    let (mut value, mut upper, mut lower, mut settled) = (start, start, 0.0, 0);
    for k in 1..MOST_TERMS {
        let (a, b) = term(f64::from(k));
        (upper, lower) = (nonzero(b + a / upper), nonzero(b + a * lower).recip());
        value *= upper * lower;
        // Odd and even terms can differ by orders of magnitude, so both must have settled.
        settled = if (upper * lower - 1.0).abs() < SETTLED { settled + 1 } else { 0 };
        if settled == 2 {
            break;
        }
    }
    value
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tails_match_closed_forms_far_past_underflow() {
        for statistic in [0.01, 1.0, 3.9, 4.1, 50.0, 1e5] {
            assert!((chi_squared(statistic, 2.0) / (-statistic / 2.0) - 1.0).abs() < 1e-12);
            let four = -statistic / 2.0 + (statistic / 2.0).ln_1p();
            assert!((chi_squared(statistic, 4.0) / four - 1.0).abs() < 1e-9);
            let split = Split { explained: statistic, unexplained: 5000.0, degrees: (2.0, 5000.0) };
            assert!((split.log_p() / (-2500.0 * (statistic / 5000.0).ln_1p()) - 1.0).abs() < 1e-9);
        }
    }
}

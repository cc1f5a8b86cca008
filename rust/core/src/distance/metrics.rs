//! Each metric as the small piece that the one loop in `tile` needs.

use super::strip::{LANES, Lanes};
use crate::elementary::ln_1p;
use crate::named::named;
use pulp::Simd;

named! {
    Metric, "metric" {
        Euclidean = "euclidean",
        SquaredEuclidean = "squared_euclidean",
        Manhattan = "manhattan",
        Chebyshev = "chebyshev",
        Gower = "gower",
        Lorentzian = "lorentzian",
        Jaccard = "jaccard",
        Dice = "dice",
        Divergence = "divergence",
        Clark = "clark",
        Avg = "avg",
    }
}

/// The two running totals of a pair of rows. Most metrics use only the first.
pub type Totals<S> = [<S as Simd>::f64s; 2];

impl Metric {
    pub(super) fn needs_norms(self) -> bool {
        matches!(self, Self::Jaccard | Self::Dice)
    }

    /// The distance, from the totals over `width` columns and `norms`, which is Σp² + Σq².
    #[inline(always)]
    pub(super) fn finish<S: Simd>(self, simd: S, totals: Totals<S>, norms: S::f64s, width: usize) -> S::f64s {
        let [first, second] = totals;
        match self {
            Self::SquaredEuclidean | Self::Manhattan | Self::Chebyshev | Self::Lorentzian => first,
            Self::Euclidean | Self::Clark => simd.sqrt_f64s(first),
            Self::Gower => simd.mul_f64s(first, simd.splat_f64s(1.0 / width as f64)),
            // Σp² + Σq² − Σpq is half of Σp² + Σq² + Σd², in which nothing cancels.
            Self::Jaccard => ratio(simd, simd.add_f64s(first, first), simd.add_f64s(norms, first)),
            Self::Dice => ratio(simd, first, norms),
            Self::Divergence => simd.add_f64s(first, first),
            Self::Avg => simd.mul_f64s(simd.add_f64s(first, second), simd.splat_f64s(0.5)),
        }
    }
}

/// What a metric adds up over the columns.
pub trait Term {
    /// Whether the totals overflow unless the columns are taken in short runs.
    const GROWS: bool = false;
    /// How many of the totals it uses.
    const TOTALS: usize = 1;

    fn add<S: Simd>(simd: S, totals: Totals<S>, p: S::f64s, q: S::f64s) -> Totals<S>;

    /// Turns the results of a run of columns into those of all columns so far.
    #[inline(always)]
    fn settle<const N: usize>(_run: &mut [Lanes; N], _earlier: &[Lanes; N]) {}
}

/// Σd²
pub struct Squares;
/// Σd
pub struct Gaps;
/// max d
pub struct Largest;
/// Σd and max d
pub struct GapsAndLargest;
/// Σ(d / (p + q))²
pub struct Ratios;
/// Σ ln(1 + d), by way of Π(1 + d) − 1: a logarithm per run of columns rather than per value.
pub struct Logarithms;

impl Term for Squares {
    #[inline(always)]
    fn add<S: Simd>(simd: S, [sum, unused]: Totals<S>, p: S::f64s, q: S::f64s) -> Totals<S> {
        let d = simd.sub_f64s(p, q);
        [simd.mul_add_e_f64s(d, d, sum), unused]
    }
}

impl Term for Gaps {
    #[inline(always)]
    fn add<S: Simd>(simd: S, [sum, unused]: Totals<S>, p: S::f64s, q: S::f64s) -> Totals<S> {
        [simd.add_f64s(sum, gap(simd, p, q)), unused]
    }
}

impl Term for Largest {
    #[inline(always)]
    fn add<S: Simd>(simd: S, [largest, unused]: Totals<S>, p: S::f64s, q: S::f64s) -> Totals<S> {
        [simd.max_f64s(largest, gap(simd, p, q)), unused]
    }
}

impl Term for GapsAndLargest {
    const TOTALS: usize = 2;

    #[inline(always)]
    fn add<S: Simd>(simd: S, [sum, largest]: Totals<S>, p: S::f64s, q: S::f64s) -> Totals<S> {
        let d = gap(simd, p, q);
        [simd.add_f64s(sum, d), simd.max_f64s(largest, d)]
    }
}

impl Term for Ratios {
    #[inline(always)]
    fn add<S: Simd>(simd: S, [sum, unused]: Totals<S>, p: S::f64s, q: S::f64s) -> Totals<S> {
        let share = ratio(simd, simd.sub_f64s(p, q), simd.add_f64s(p, q));
        [simd.mul_add_e_f64s(share, share, sum), unused]
    }
}

impl Term for Logarithms {
    const GROWS: bool = true;

    #[inline(always)]
    fn add<S: Simd>(simd: S, [excess, unused]: Totals<S>, p: S::f64s, q: S::f64s) -> Totals<S> {
        // Kept less 1, since 1 + d would round a tiny d away.
        let d = gap(simd, p, q);
        [simd.mul_add_e_f64s(excess, d, simd.add_f64s(excess, d)), unused]
    }

    #[inline(always)]
    fn settle<const N: usize>(run: &mut [Lanes; N], earlier: &[Lanes; N]) {
        for (run, earlier) in run.iter_mut().zip(earlier) {
            for lane in 0..LANES {
                run.0[lane] = ln_1p(run.0[lane]) + earlier.0[lane];
            }
        }
    }
}

#[inline(always)]
fn gap<S: Simd>(simd: S, p: S::f64s, q: S::f64s) -> S::f64s {
    simd.abs_f64s(simd.sub_f64s(p, q))
}

/// A quotient, or 0 where the divisor is 0.
#[inline(always)]
fn ratio<S: Simd>(simd: S, dividend: S::f64s, divisor: S::f64s) -> S::f64s {
    let zero = simd.splat_f64s(0.0);
    simd.select_f64s(simd.equal_f64s(divisor, zero), zero, simd.div_f64s(dividend, divisor))
}

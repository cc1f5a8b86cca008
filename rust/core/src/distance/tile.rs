//! The one loop of every metric: a few rows at a time against a strip, with all totals in registers.

use super::metrics::{Gaps, GapsAndLargest, Largest, Logarithms, Metric, Ratios, Squares, Term, Totals};
use super::strip::{LANES, Lanes};
use crate::simd;
use pulp::{Simd, WithSimd};
use std::marker::PhantomData;

/// A product stays below this power of 2, a little short of the largest number.
const SAFE_EXPONENT: f64 = 1000.0;

/// `N` rows and their sums of squares.
pub struct Tile<'a, const N: usize> {
    pub rows: [&'a [f64]; N],
    pub norms: [f64; N],
}

/// A metric, prepared for values of a known size.
#[derive(Clone, Copy)]
pub struct Measure {
    metric: Metric,
    /// How many factors `1 + d` a product can take without overflow.
    safe_run: usize,
}

impl Measure {
    pub fn new(metric: Metric, bound: f64) -> Self {
        Self { metric, safe_run: ((SAFE_EXPONENT / (2.0 + 2.0 * bound).log2()) as usize).max(1) }
    }

    /// Writes the distances from each row of `tiles` to the rows of `strip`.
    pub fn apply<const N: usize>(self, tiles: &[Tile<N>], strip: &[Lanes], out: &mut [[Lanes; N]]) {
        let run = match self.metric {
            Metric::Euclidean | Metric::SquaredEuclidean | Metric::Jaccard | Metric::Dice => {
                Self::run::<Squares, N>
            }
            Metric::Manhattan | Metric::Gower => Self::run::<Gaps, N>,
            Metric::Chebyshev => Self::run::<Largest, N>,
            Metric::Avg => Self::run::<GapsAndLargest, N>,
            Metric::Divergence | Metric::Clark => Self::run::<Ratios, N>,
            Metric::Lorentzian => Self::run::<Logarithms, N>,
        };
        run(self, tiles, strip, out);
    }

    fn run<T: Term, const N: usize>(self, tiles: &[Tile<N>], strip: &[Lanes], out: &mut [[Lanes; N]]) {
        simd::dispatch(Kernel::<T, N> { measure: self, tiles, strip, out, term: PhantomData });
    }
}

struct Kernel<'a, T, const N: usize> {
    measure: Measure,
    tiles: &'a [Tile<'a, N>],
    strip: &'a [Lanes],
    out: &'a mut [[Lanes; N]],
    term: PhantomData<T>,
}

impl<T: Term, const N: usize> WithSimd for Kernel<'_, T, N> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        // As many totals as AVX2's registers hold.
        if T::TOTALS > 1 { self.run::<S, 1>(simd) } else { self.run::<S, 2>(simd) }
    }
}

impl<T: Term, const N: usize> Kernel<'_, T, N> {
    /// Takes `VECTORS` of the strip at a time.
    #[inline(always)]
    fn run<S: Simd, const VECTORS: usize>(self, simd: S) {
        let (columns, strip_norms) = self.strip.split_at(self.strip.len() - 1);
        let (metric, strip_norms) = (self.measure.metric, S::as_simd_f64s(&strip_norms[0].0).0);
        let run = if T::GROWS { self.measure.safe_run } else { columns.len() };
        for (tile, out) in self.tiles.iter().zip(self.out) {
            for (index, columns_of_run) in columns.chunks(run).enumerate() {
                let earlier = if T::GROWS && index > 0 { *out } else { [Lanes::ZERO; N] };
                for part in (0..LANES / S::F64_LANES).step_by(VECTORS) {
                    let totals = add_up::<S, T, N, VECTORS>(simd, tile, index * run, columns_of_run, part);
                    for row in 0..N {
                        for vector in 0..VECTORS {
                            let norms =
                                simd.add_f64s(simd.splat_f64s(tile.norms[row]), strip_norms[part + vector]);
                            S::as_mut_simd_f64s(&mut out[row].0).0[part + vector] =
                                metric.finish(simd, totals[row][vector], norms, columns.len());
                        }
                    }
                }
                T::settle(out, &earlier);
            }
        }
    }
}

/// The totals over `columns`, which begin at column `first`, in the vectors from `part` on.
#[inline(always)]
fn add_up<S: Simd, T: Term, const N: usize, const VECTORS: usize>(
    simd: S,
    tile: &Tile<N>,
    first: usize,
    columns: &[Lanes],
    part: usize,
) -> [[Totals<S>; VECTORS]; N] {
    let mut rows = tile.rows;
    for row in &mut rows {
        *row = &row[first..][..columns.len()];
    }
    let mut totals = [[[simd.splat_f64s(0.0); 2]; VECTORS]; N];
    for (column, lanes) in columns.iter().enumerate() {
        let q = S::as_simd_f64s(&lanes.0).0;
        for row in 0..N {
            let p = simd.splat_f64s(rows[row][column]);
            for vector in 0..VECTORS {
                totals[row][vector] = T::add(simd, totals[row][vector], p, q[part + vector]);
            }
        }
    }
    totals
}

//! A single-precision design matrix, stored the way its Gram product reads it.

use super::gram::Gram;
use super::path::Products;
use crate::buffer::{Buffer, LANES, Line};
use crate::simd::{dispatch, vectorised};
use std::ops::Range;

/// Columns lie in panels of `LANES`. Within a panel, each row is one cache line.
pub struct Design {
    rows: usize,
    columns: usize,
    lines: Buffer<Line>,
}

impl Design {
    /// Has no columns yet, and room for `capacity`.
    pub fn new(rows: usize, capacity: usize) -> Self {
        Self { rows, columns: 0, lines: Buffer::new(rows * capacity.div_ceil(LANES)) }
    }

    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The number of columns, padded with columns of zeros to whole panels.
    pub fn width(&self) -> usize {
        self.columns.next_multiple_of(LANES)
    }

    #[inline(always)]
    pub(super) fn panel(&self, index: usize) -> &[Line] {
        &self.lines[index * self.rows..][..self.rows]
    }

    #[inline(always)]
    pub fn push(&mut self, values: &[f32]) {
        let lane = self.columns % LANES;
        let panel = &mut self.lines[self.columns / LANES * self.rows..][..self.rows];
        if lane == 0 {
            panel.fill(Line([0.0; LANES]));
        }
        for (line, &value) in panel.iter_mut().zip(values) {
            line.0[lane] = value;
        }
        self.columns += 1;
    }

    #[inline(always)]
    pub fn column(&self, index: usize) -> impl Iterator<Item = f32> {
        self.panel(index / LANES).iter().map(move |line| line.0[index % LANES])
    }

    /// For each column, the sum over the rows of `each(value, factor of the row)`.
    #[inline(always)]
    fn column_sums(&self, factors: &[f32], out: &mut [f32], each: impl Fn(f32, f32) -> f32) {
        const STREAMS: usize = 4;
        let (factors, last_factors) = factors.as_chunks::<STREAMS>();
        for (index, out) in out.as_chunks_mut::<LANES>().0.iter_mut().enumerate() {
            let (lines, last_lines) = self.panel(index).as_chunks::<STREAMS>();
            let mut sums = [[0.0; LANES]; STREAMS];
            for (lines, factors) in lines.iter().zip(factors) {
                for stream in 0..STREAMS {
                    sums[stream] =
                        add_lanes(sums[stream], &lines[stream], |value| each(value, factors[stream]));
                }
            }
            for (line, &factor) in last_lines.iter().zip(last_factors) {
                sums[0] = add_lanes(sums[0], line, |value| each(value, factor));
            }
            *out = std::array::from_fn(|lane| sums[0][lane] + sums[1][lane] + sums[2][lane] + sums[3][lane]);
        }
    }

    /// Writes the combination of the columns with these coefficients, for the given rows.
    pub fn combine(&self, coefficients: &[f32], rows: Range<usize>, out: &mut [f32]) {
        let used = coefficients.as_chunks::<LANES>().0.iter().enumerate();
        let used: Vec<_> = used
            .filter(|(_, factors)| factors.iter().any(|&factor| factor != 0.0))
            .map(|(index, factors)| (&self.panel(index)[rows.clone()], factors))
            .collect();
        dispatch(Combine { used: &used, out });
    }

    /// Takes each column's weighted mean out, and returns those means.
    pub fn centre(&mut self, weights: &[f32]) -> Vec<f32> {
        let mut means = vec![0.0; self.width()];
        let total = weights.iter().sum::<f32>().max(f32::MIN_POSITIVE);
        vectorised(
            #[inline(always)]
            || {
                self.column_sums(weights, &mut means, |value, weight| value * weight);
                means.iter_mut().for_each(|mean| *mean /= total);
                for (panel, means) in self.lines.chunks_exact_mut(self.rows).zip(means.as_chunks::<LANES>().0)
                {
                    for line in panel {
                        line.0 = std::array::from_fn(|lane| line.0[lane] - means[lane]);
                    }
                }
            },
        );
        means
    }

    /// The weighted products of all pairs of columns, over the given rows.
    pub fn gram(&self, weights: &[f32], rows: Range<usize>) -> Gram {
        Gram::of(self, weights, rows)
    }

    /// The same products, each column of them computed only when it is asked for.
    pub fn lazy_gram<'a>(&'a self, weights: &'a [f32]) -> impl Products + 'a {
        LazyGram { design: self, weights }
    }
}

#[inline(always)]
fn add_lanes(sums: [f32; LANES], line: &Line, each: impl Fn(f32) -> f32) -> [f32; LANES] {
    std::array::from_fn(|lane| sums[lane] + each(line.0[lane]))
}

struct Combine<'a> {
    used: &'a [(&'a [Line], &'a [f32; LANES])],
    out: &'a mut [f32],
}

impl pulp::WithSimd for Combine<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: pulp::Simd>(self, simd: S) {
        for (row, out) in self.out.iter_mut().enumerate() {
            let mut sum = simd.splat_f32s(0.0);
            for (panel, factors) in self.used {
                for (&values, &factors) in
                    S::as_simd_f32s(&panel[row].0).0.iter().zip(S::as_simd_f32s(*factors).0)
                {
                    sum = simd.mul_add_e_f32s(values, factors, sum);
                }
            }
            *out = simd.reduce_sum_f32s(sum);
        }
    }
}

struct LazyGram<'a> {
    design: &'a Design,
    weights: &'a [f32],
}

impl Products for LazyGram<'_> {
    fn diagonal(&self) -> Vec<f32> {
        let mut out = vec![0.0; self.design.width()];
        vectorised(
            #[inline(always)]
            || self.design.column_sums(self.weights, &mut out, |value, weight| value * value * weight),
        );
        out
    }

    fn column(&mut self, index: usize, out: &mut [f32]) {
        let weighted: Vec<f32> =
            self.design.column(index).zip(self.weights).map(|(value, weight)| value * weight).collect();
        vectorised(
            #[inline(always)]
            || self.design.column_sums(&weighted, out, |value, factor| value * factor),
        );
    }
}

//! Gram matrices: the products of a design's columns.

use super::design::Design;
use super::lines::{self, ZERO, on_lines};
use super::path::Products;
use crate::Result;
use crate::buffer::{Buffer, LANES, Line};
use crate::simd::{dispatch, vectorised};
use crate::threads::Job;
use pulp::{Simd, WithSimd};
use rayon::prelude::*;
use std::ops::Range;

/// Rows per pass: a panel's share stays in the first-level cache, and sums stay accurate.
const PASS_ROWS: usize = 256;

/// A symmetric matrix, stored whole so that each column is contiguous.
pub struct Gram {
    width: usize,
    values: Buffer<f32>,
    diagonal: Vec<f32>,
}

impl Gram {
    /// The weighted products of a design's first `width` columns, over these spans of rows.
    pub fn of(
        design: &Design,
        width: usize,
        weights: &[f32],
        spans: impl Iterator<Item = Range<usize>>,
    ) -> Self {
        let spans: Vec<Range<usize>> = spans.filter(|span| !span.is_empty()).collect();
        let mut gram = if spans.is_empty() { Self::zeros(width) } else { Self::unwritten(width) };
        gram.run(design, weights, &spans);
        gram
    }

    /// The sum of one or more matrices, each times its weight.
    pub fn sum<'a>(parts: impl Iterator<Item = (f32, &'a Self)>) -> Self {
        let parts: Vec<(f32, &Self)> = parts.collect();
        let mut sum = Self::zeros(parts[0].1.width);
        let (parts, sums) = (&parts[..], &mut *sum.values);
        on_lines!(|simd: S, parts: &'a [(f32, &'a Gram)], sums: &'a mut [f32]| {
            lines::add_rows(simd, sums, parts.iter().map(|(weight, gram)| (*weight, &*gram.values)));
        });
        sum.read_diagonal();
        sum
    }

    fn run(&mut self, design: &Design, weights: &[f32], spans: &[Range<usize>]) {
        let (width, out) = (self.width, bytemuck::cast_slice_mut(&mut self.values));
        dispatch(Kernel { design, width, weights, spans, out });
        self.read_diagonal();
    }

    fn read_diagonal(&mut self) {
        self.diagonal.clear();
        self.diagonal.extend(self.values.iter().step_by(self.width + 1));
    }

    fn unwritten(width: usize) -> Self {
        Self { width, values: Buffer::new(width * width), diagonal: Vec::new() }
    }

    /// Replaces each of four matrices by the sum of the other three, and returns the sum of all.
    pub fn complement(parts: &mut [Self; 4]) -> Self {
        let mut whole = Self::unwritten(parts[0].width);
        let ([a, b, c, d], all) = (parts.each_mut().map(|part| &mut *part.values), &mut *whole.values);
        vectorised(
            #[inline(always)]
            || {
                for ((((all, a), b), c), d) in all.iter_mut().zip(a).zip(b).zip(c).zip(d) {
                    let (early, late) = (*a + *b, *c + *d);
                    (*all, *a, *b, *c, *d) = (early + late, *b + late, *a + late, early + *d, early + *c);
                }
            },
        );
        parts.iter_mut().chain([&mut whole]).for_each(Self::read_diagonal);
        whole
    }

    pub fn zeros(width: usize) -> Self {
        Self { width, values: Buffer::zeroed(width * width), diagonal: vec![0.0; width] }
    }

    pub fn diagonal(&self) -> &[f32] {
        &self.diagonal
    }

    pub fn width(&self) -> usize {
        self.width
    }

    pub fn add(&mut self, other: &Self) {
        add_scaled(&mut self.values, 1.0, &other.values);
        add_scaled(&mut self.diagonal, 1.0, &other.diagonal);
    }

    #[inline(always)]
    pub fn column(&self, index: usize) -> &[f32] {
        &self.values[index * self.width..][..self.width]
    }
}

/// The weighted products of the columns of a matrix in C order, which has a row for each weight.
pub fn gram_matrix(values: &[f64], weights: &[f64], out: &mut [f64], job: &Job) -> Result<()> {
    const TASK_ROWS: usize = 3 * PASS_ROWS;
    let columns = out.len().isqrt();
    out.fill(0.0);
    let part = |(values, weights): (&[f64], &[f64])| {
        let weights: Vec<f32> = weights.iter().map(|&weight| weight as f32).collect();
        Design::from_rows(values, columns).gram(&weights, 0..weights.len())
    };
    // A round at a time, so that memory stays flat and the parts are added in order.
    let round = TASK_ROWS * rayon::current_num_threads();
    for (values, weights) in values.chunks((round * columns).max(1)).zip(weights.chunks(round)) {
        job.check()?;
        let parts: Vec<Gram> =
            values.par_chunks(TASK_ROWS * columns).zip(weights.par_chunks(TASK_ROWS)).map(part).collect();
        for (index, sums) in out.chunks_exact_mut(columns).enumerate() {
            for part in &parts {
                sums.iter_mut().zip(part.column(index)).for_each(|(sum, &value)| *sum += f64::from(value));
            }
        }
    }
    Ok(())
}

pub fn add_scaled(sums: &mut [f32], factor: f32, values: &[f32]) {
    vectorised(
        #[inline(always)]
        || sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += factor * value),
    );
}

struct Kernel<'a> {
    design: &'a Design,
    width: usize,
    weights: &'a [f32],
    spans: &'a [Range<usize>],
    /// Whether `out` holds sums already.
    out: &'a mut [Line],
}

impl WithSimd for Kernel<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        // As many sums as the registers hold.
        match S::F32_LANES {
            16 => self.run::<S, 16, 1>(simd),
            8 => self.run::<S, 4, 2>(simd),
            4 => self.run::<S, 4, 4>(simd),
            _ => self.run::<S, 2, 16>(simd),
        }
    }
}

impl Kernel<'_> {
    #[inline(always)]
    fn run<S: Simd, const HEIGHT: usize, const VECTORS: usize>(self, simd: S) {
        let Self { design, width, weights, spans, out } = self;
        let mut adds = false;
        let (panels, mut weighted) = (width / LANES, [ZERO; PASS_ROWS]);
        for span in spans {
            let pass_rows = span.len().div_ceil(span.len().div_ceil(PASS_ROWS).max(1)).max(1);
            for first in span.clone().step_by(pass_rows) {
                let pass = first..span.end.min(first + pass_rows);
                for left in 0..panels {
                    let lines = design.panel(left)[pass.clone()].iter().zip(&weights[pass.clone()]);
                    for (weighted, (line, weight)) in weighted.iter_mut().zip(lines) {
                        *weighted = lines::product(simd, line, &Line([*weight; LANES]));
                    }
                    for right in 0..=left {
                        let place = |lane: usize| (left * LANES + lane) * panels + right;
                        let mut tile =
                            if adds { std::array::from_fn(|lane| out[place(lane)]) } else { [ZERO; LANES] };
                        add_tile::<S, HEIGHT, VECTORS>(
                            simd,
                            &weighted,
                            &design.panel(right)[pass.clone()],
                            &mut tile,
                        );
                        (0..LANES).for_each(|lane| out[place(lane)] = tile[lane]);
                    }
                }
                adds = true;
            }
        }
        mirror::<S>(out, panels);
    }
}

/// Copies the tiles below the diagonal to their places above it.
#[inline(always)]
fn mirror<S: Simd>(matrix: &mut [Line], panels: usize) {
    let mut mirrored = [ZERO; LANES];
    for left in 0..panels {
        for right in 0..left {
            lines::transpose::<S>(&matrix[left * LANES * panels + right..], panels, &mut mirrored);
            (0..LANES).for_each(|lane| matrix[(right * LANES + lane) * panels + left] = mirrored[lane]);
        }
    }
}

/// Adds the outer products of the two panels' rows to `tile`.
#[inline(always)]
fn add_tile<S: Simd, const HEIGHT: usize, const VECTORS: usize>(
    simd: S,
    left: &[Line],
    right: &[Line],
    tile: &mut [Line; LANES],
) {
    for (strip, tile) in tile.as_chunks_mut::<HEIGHT>().0.iter_mut().enumerate() {
        let mut sums: [[S::f32s; VECTORS]; HEIGHT] = bytemuck::cast(*tile);
        for (left, right) in left.iter().zip(right) {
            let right: [S::f32s; VECTORS] = bytemuck::cast(*right);
            for (sums, &value) in sums.iter_mut().zip(&left.0.as_chunks::<HEIGHT>().0[strip]) {
                let value = simd.splat_f32s(value);
                for (sum, &right) in sums.iter_mut().zip(&right) {
                    *sum = simd.mul_add_e_f32s(value, right, *sum);
                }
            }
        }
        *tile = bytemuck::cast(sums);
    }
}

impl Products for Gram {
    fn diagonal(&self) -> &[f32] {
        &self.diagonal
    }

    #[inline(always)]
    fn write_column(&self, index: usize, out: &mut [f32]) {
        out.copy_from_slice(self.column(index));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The tiles that CPUs of other widths pick run here on the portable path.
    #[test]
    fn every_tile_gives_the_plain_products() {
        let (rows, columns) = (300, 20);
        let values: Vec<f64> =
            (0..rows * columns).map(|place| f64::from((place * place % 17) as u32)).collect();
        let design = Design::from_rows(&values, columns);
        let tiles: [fn(Kernel, pulp::Scalar); 3] = [
            |kernel, simd| kernel.run::<_, 16, 16>(simd),
            |kernel, simd| kernel.run::<_, 4, 16>(simd),
            |kernel, simd| kernel.run::<_, 2, 16>(simd),
        ];
        for run in tiles {
            let mut gram = Gram::zeros(design.width());
            let (width, out) = (gram.width, bytemuck::cast_slice_mut(&mut gram.values));
            let spans = &[0..5, 10..rows];
            run(Kernel { design: &design, width, weights: &[2.0; 300], spans, out }, pulp::Scalar::new());
            for (left, right) in [(0, 0), (3, 19), (19, 3), (17, 16)] {
                let product = |row: usize| 2.0 * values[row * columns + left] * values[row * columns + right];
                assert_eq!(
                    f64::from(gram.column(left)[right]),
                    spans.iter().cloned().flatten().map(product).sum::<f64>()
                );
            }
        }
    }
}

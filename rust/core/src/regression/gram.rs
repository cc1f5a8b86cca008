//! Gram matrices, and weighted sums of them.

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
    pub(super) fn of(design: &Design, weights: &[f32], rows: Range<usize>) -> Self {
        let width = design.width();
        let mut gram = if rows.is_empty() { Self::zeros(width) } else { Self::unwritten(width) };
        gram.run(design, weights, rows, false);
        gram
    }

    /// Adds the products of a design of the same width.
    pub fn add_design(&mut self, design: &Design, weights: &[f32]) {
        self.run(design, weights, 0..design.rows(), true);
    }

    fn run(&mut self, design: &Design, weights: &[f32], rows: Range<usize>, adds: bool) {
        dispatch(Kernel { design, weights, rows, adds, out: bytemuck::cast_slice_mut(&mut self.values) });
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

    /// The matrix of a design that has only these columns.
    pub fn of_columns(&self, columns: &[usize]) -> Self {
        let mut part = Self::zeros(columns.len().next_multiple_of(LANES));
        for (out, &column) in part.values.chunks_exact_mut(part.width).zip(columns) {
            let column = self.column(column);
            out.iter_mut().zip(columns).for_each(|(out, &other)| *out = column[other]);
        }
        part.read_diagonal();
        part
    }

    /// Makes a column orthogonal to all others, with this sum of squares.
    pub fn isolate(&mut self, index: usize, squares: f32) {
        self.values.chunks_exact_mut(self.width).for_each(|column| column[index] = 0.0);
        self.values[index * self.width..][..self.width].fill(0.0);
        (self.values[index * (self.width + 1)], self.diagonal[index]) = (squares, squares);
    }

    pub fn diagonal(&self) -> &[f32] {
        &self.diagonal
    }

    pub fn width(&self) -> usize {
        self.width
    }

    /// Becomes the matrix of a design in which column `taken` was subtracted from column `from`.
    pub fn subtract_column(&mut self, from: usize, taken: usize) {
        let width = self.width;
        (0..width).for_each(|other| self.values[from * width + other] -= self.values[taken * width + other]);
        self.values.chunks_exact_mut(width).for_each(|column| column[from] -= column[taken]);
        self.diagonal[from] = self.values[from * width + from];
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
    weights: &'a [f32],
    rows: Range<usize>,
    adds: bool,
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
        let Self { design, weights, rows, adds, out } = self;
        let panels = design.width() / LANES;
        let (mut weighted, mut mirrored) = ([ZERO; PASS_ROWS], [ZERO; LANES]);
        let pass_rows = rows.len().div_ceil(rows.len().div_ceil(PASS_ROWS).max(1)).max(1);
        for first in rows.clone().step_by(pass_rows) {
            let pass = first..rows.end.min(first + pass_rows);
            for left in 0..panels {
                let lines = design.panel(left)[pass.clone()].iter().zip(&weights[pass.clone()]);
                for (weighted, (line, weight)) in weighted.iter_mut().zip(lines) {
                    *weighted = lines::product(simd, line, &Line([*weight; LANES]));
                }
                for right in 0..=left {
                    let mut tile = [ZERO; LANES];
                    if adds || first > rows.start {
                        tile = std::array::from_fn(|lane| out[(left * LANES + lane) * panels + right]);
                    }
                    add_tile::<S, HEIGHT, VECTORS>(
                        simd,
                        &weighted,
                        &design.panel(right)[pass.clone()],
                        &mut tile,
                    );
                    for lane in 0..LANES {
                        out[(left * LANES + lane) * panels + right] = tile[lane];
                    }
                    if pass.end == rows.end && right < left {
                        lines::transpose::<S>(&tile, 1, &mut mirrored);
                        for (lane, line) in mirrored.iter().enumerate() {
                            out[(right * LANES + lane) * panels + left] = *line;
                        }
                    }
                }
            }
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

/// A weighted sum of Gram matrices. Paths choose few columns, so only those are summed, once.
pub struct Mixture<'a> {
    parts: Vec<(f32, &'a Gram)>,
    diagonal: Vec<f32>,
    places: Vec<Option<u32>>,
    summed: Vec<f32>,
}

impl<'a> Mixture<'a> {
    pub fn new(parts: impl Iterator<Item = (f32, &'a Gram)>) -> Self {
        let parts: Vec<_> = parts.filter(|(weight, _)| *weight > 0.0).collect();
        let width = parts[0].1.width;
        let mut diagonal = vec![0.0; width];
        parts.iter().for_each(|(weight, gram)| add_scaled(&mut diagonal, *weight, &gram.diagonal));
        Self { parts, diagonal, places: vec![None; width], summed: Vec::with_capacity(width * width.min(64)) }
    }
}

impl Products for Mixture<'_> {
    fn diagonal(&self) -> &[f32] {
        &self.diagonal
    }

    fn column(&mut self, index: usize, out: &mut [f32]) {
        if let Some(place) = self.places[index] {
            return out.copy_from_slice(&self.summed[place as usize..][..out.len()]);
        }
        let (parts, sums) = (&self.parts[..], &mut *out);
        on_lines!(|simd: S, parts: &'a [(f32, &'a Gram)], index: usize, sums: &'a mut [f32]| {
            sums.fill(0.0);
            lines::add_rows(simd, sums, parts.iter().map(|(weight, gram)| (*weight, gram.column(index))));
        });
        self.places[index] = Some(self.summed.len() as u32);
        self.summed.extend_from_slice(out);
    }
}

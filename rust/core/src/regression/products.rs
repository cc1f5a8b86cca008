//! Inner products in double precision, on the active SIMD path.

use crate::threads::Job;
use crate::{Result, simd};
use pulp::{Simd, WithSimd};
use rayon::prelude::*;
use std::array::from_fn;

pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    assert_eq!(a.len(), b.len());
    // Four running sums hide the latency of one.
    struct Dot<'a>(&'a [f64], &'a [f64]);
    impl WithSimd for Dot<'_> {
        type Output = f64;

        #[inline(always)]
        fn with_simd<S: Simd>(self, simd: S) -> f64 {
            let ((a, a_tail), (b, b_tail)) = (S::as_simd_f64s(self.0), S::as_simd_f64s(self.1));
            let ((a_fours, a_rest), (b_fours, b_rest)) = (a.as_chunks::<4>(), b.as_chunks::<4>());
            let mut sums = [simd.splat_f64s(0.0); 4];
            for (a, b) in a_fours.iter().zip(b_fours) {
                for part in 0..4 {
                    sums[part] = simd.mul_add_e_f64s(a[part], b[part], sums[part]);
                }
            }
            for (a, b) in a_rest.iter().zip(b_rest) {
                sums[0] = simd.mul_add_e_f64s(*a, *b, sums[0]);
            }
            let (a, b) = (simd.partial_load_f64s(a_tail), simd.partial_load_f64s(b_tail));
            let low = simd.mul_add_e_f64s(a, b, simd.add_f64s(sums[0], sums[1]));
            simd.reduce_sum_f64s(simd.add_f64s(low, simd.add_f64s(sums[2], sums[3])))
        }
    }
    simd::dispatch(Dot(a, b))
}

/// `total += factor * values`.
pub fn add_scaled(total: &mut [f64], factor: f64, values: &[f64]) {
    assert_eq!(total.len(), values.len());
    simd::vectorised(
        #[inline(always)]
        || total.iter_mut().zip(values).for_each(|(total, value)| *total += factor * value),
    );
}

/// `out[k]` is the sum over `i` of `fixed[i] * sliding[i + k]`.
///
/// `sliding` holds at least `fixed.len() + out.len() - 1` values.
pub fn sliding_dots(fixed: &[f64], sliding: &[f64], out: &mut [f64]) {
    let windows: Vec<_> = (0..out.len()).map(|k| &sliding[k..k + fixed.len()]).collect();
    cross_products(&[fixed], &windows, out);
}

/// `out[i * right.len() + j]` is the inner product of `left[i]` and `right[j]`, all of one length.
///
/// Each product is summed in the same order wherever it stands, so no result depends on how the
/// caller splits its vectors over threads.
pub fn cross_products(left: &[&[f64]], right: &[&[f64]], out: &mut [f64]) {
    assert_eq!(out.len(), left.len() * right.len());
    simd::dispatch(CrossProducts { left, right, out });
}

/// The rows from `first` on of the lower triangle of `X' W X`, where `W` is diagonal.
pub fn lower_gram(
    columns: &[&[f64]],
    first: usize,
    weights: Option<&[f64]>,
    job: &Job,
) -> Result<Vec<Vec<f64>>> {
    const BAND: usize = 4;
    // Rows go in stretches, so that a band's own columns stay in the nearest cache.
    const STRETCH: usize = 1024;
    let len = columns.first().map_or(0, |column| column.len());
    let band = |(index, band): (usize, &[&[f64]])| {
        let start = first + index * BAND;
        let width = start + band.len();
        let (mut total, mut part) = (vec![0.0; band.len() * width], vec![0.0; band.len() * width]);
        let mut weighted = vec![Vec::new(); band.len()];
        for from in (0..len).step_by(STRETCH) {
            job.check()?;
            let rows = from..len.min(from + STRETCH);
            let right: Vec<_> = columns[..width].iter().map(|column| &column[rows.clone()]).collect();
            let mut left = right[start..].to_vec();
            if let Some(weights) = weights {
                for (buffer, column) in weighted.iter_mut().zip(&mut left) {
                    buffer.clear();
                    buffer.extend(column.iter().zip(&weights[rows.clone()]).map(|(x, weight)| x * weight));
                    *column = buffer;
                }
            }
            cross_products(&left, &right, &mut part);
            add_scaled(&mut total, 1.0, &part);
        }
        Ok(total.chunks(width).zip(start..).map(|(row, diagonal)| row[..=diagonal].to_vec()).collect())
    };
    let bands = columns[first..].par_chunks(BAND).enumerate();
    let bands = bands.with_min_len(tasks_worth_a_thread(BAND * len * columns.len()));
    Ok(bands.map(band).collect::<Result<Vec<Vec<_>>>>()?.into_iter().flatten().collect())
}

/// How many tasks of so many multiplications it takes to repay waking a thread.
pub fn tasks_worth_a_thread(multiplications: usize) -> usize {
    500_000_usize.div_ceil(multiplications.max(1))
}

struct CrossProducts<'a> {
    left: &'a [&'a [f64]],
    right: &'a [&'a [f64]],
    out: &'a mut [f64],
}

impl WithSimd for CrossProducts<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self { left, right, out } = self;
        // The tallest tile whose sums and operands all stay in registers.
        let tall = if S::REGISTER_COUNT >= 32 { 4 } else { 2 };
        let mut row = 0;
        while row < left.len() {
            let height = if left.len() - row >= tall { tall } else { 1 };
            let mut column = 0;
            while column < right.len() {
                let (a, b) = (&left[row..], &right[column..]);
                let out = &mut out[row * right.len() + column..];
                macro_rules! widest {
                    ($height:literal: $($width:literal)*) => {
                        match b.len() {
                            $($width.. => tile::<S, $height, $width>(simd, a, b, out, right.len()),)*
                            _ => unreachable!("a column is left"),
                        }
                    };
                }
                column += match height {
                    4 if S::REGISTER_COUNT >= 32 => widest!(4: 5 3 2 1),
                    2 if S::REGISTER_COUNT < 32 => widest!(2: 5 3 2 1),
                    _ => widest!(1: 8 5 3 2 1),
                };
            }
            row += height;
        }
    }
}

/// The products of the first `A` of `left` with the first `B` of `right`. Returns `B`.
#[inline(always)]
fn tile<S: Simd, const A: usize, const B: usize>(
    simd: S,
    left: &[&[f64]],
    right: &[&[f64]],
    out: &mut [f64],
    stride: usize,
) -> usize {
    let len = left[0].len();
    assert!(left[..A].iter().chain(&right[..B]).all(|vector| vector.len() == len));
    let a: [_; A] = from_fn(|i| S::as_simd_f64s(left[i]));
    let b: [_; B] = from_fn(|j| S::as_simd_f64s(right[j]));
    let mut sums = [[simd.splat_f64s(0.0); B]; A];
    for step in 0..len / S::F64_LANES {
        for j in 0..B {
            for i in 0..A {
                // SAFETY: every vector has `len` values, so `len / F64_LANES` whole registers.
                let (x, y) = unsafe { (*a[i].0.get_unchecked(step), *b[j].0.get_unchecked(step)) };
                sums[i][j] = simd.mul_add_e_f64s(x, y, sums[i][j]);
            }
        }
    }
    for j in 0..B {
        let y = simd.partial_load_f64s(b[j].1);
        for i in 0..A {
            let sum = simd.mul_add_e_f64s(simd.partial_load_f64s(a[i].1), y, sums[i][j]);
            out[i * stride + j] = simd.reduce_sum_f64s(sum);
        }
    }
    B
}

#[cfg(test)]
mod tests {
    use super::*;

    fn wave(len: usize, phase: f64) -> Vec<f64> {
        (0..len).map(|i| (i as f64 * 0.7 + phase).sin()).collect()
    }

    fn plain(a: &[f64], b: &[f64]) -> f64 {
        a.iter().zip(b).map(|(a, b)| a * b).sum()
    }

    #[test]
    fn every_path_and_tile_gives_the_plain_products() {
        for (_, arch) in simd::supported() {
            for (len, rows, columns) in [(0, 1, 1), (3, 2, 4), (37, 7, 19), (64, 5, 7)] {
                let vectors: Vec<_> = (0..rows + columns).map(|i| wave(len, i as f64)).collect();
                let vectors: Vec<_> = vectors.iter().map(Vec::as_slice).collect();
                let (left, right) = vectors.split_at(rows);
                let mut out = vec![f64::NAN; rows * columns];
                arch.dispatch(CrossProducts { left, right, out: &mut out });
                for (at, product) in out.iter().enumerate() {
                    assert!((product - plain(left[at / columns], right[at % columns])).abs() < 1e-12);
                }
            }
        }
    }

    #[test]
    fn sliding_dots_are_dots_of_windows() {
        let (fixed, sliding, mut out) = (wave(77, 0.0), wave(90, 1.0), [0.0; 14]);
        sliding_dots(&fixed, &sliding, &mut out);
        for (k, product) in out.iter().enumerate() {
            assert!((product - plain(&fixed, &sliding[k..])).abs() < 1e-12);
            assert!((product - dot(&fixed, &sliding[k..k + 77])).abs() < 1e-12);
        }
    }
}

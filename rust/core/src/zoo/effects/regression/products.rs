//! The weighted products of the filtered columns. They are most of the effects' work, so the columns stay sparse.

use super::design::{Design, Knots};
use crate::filters::Whitening;
use crate::simd::vectorised;

/// Columns are filtered so many at a time, which hides the wait for each period's result.
const WIDE: usize = 32;
const MIDDLE: usize = 16;
const NARROW: usize = 8;

impl Design {
    /// The columns and then the knots.
    fn width(&self) -> usize {
        self.columns.len() + self.knots.iter().map(|knots| knots.cycle.knots()).sum::<usize>()
    }

    /// The weighted products of the errors of all columns and knots.
    pub(super) fn products(&self, whitening: &Whitening) -> Vec<f32> {
        let width = self.width();
        let mut products = vec![0.0; width * width];
        let mut block = Vec::new();
        for first in (0..width).step_by(WIDE) {
            match width - first {
                left if left <= NARROW => {
                    self.block_products::<NARROW>(whitening, first, &mut block, &mut products)
                }
                left if left <= MIDDLE => {
                    self.block_products::<MIDDLE>(whitening, first, &mut block, &mut products)
                }
                _ => self.block_products::<WIDE>(whitening, first, &mut block, &mut products),
            }
        }
        for row in 0..width {
            for column in 0..row {
                products[column * width + row] = products[row * width + column];
            }
        }
        products
    }

    /// The products of `N` columns from `first` on, with themselves and all later ones.
    fn block_products<const N: usize>(
        &self,
        whitening: &Whitening,
        first: usize,
        block: &mut Vec<f32>,
        products: &mut [f32],
    ) {
        let width = self.width();
        let lanes = N.min(width - first);
        block.resize(self.periods * N, 0.0);
        let block = block.as_chunks_mut::<N>().0;
        vectorised(
            #[inline(always)]
            || {
                self.fill(first, block);
                whitening.forward(block);
                whitening.backward(block);
                let mut store = |row: usize, sums: &[f32; N]| {
                    products[row * width + first..][..lanes].copy_from_slice(&sums[..lanes])
                };
                for (row, column) in self.columns.iter().enumerate().skip(first) {
                    let mut sums = [0.0; N];
                    for entry in column {
                        add_lanes(&mut sums, entry.value, &block[entry.period as usize]);
                    }
                    store(row, &sums);
                }
                let mut row = self.columns.len();
                for knots in &self.knots {
                    if row + knots.cycle.knots() > first {
                        knot_products(knots, block)
                            .iter()
                            .zip(row..)
                            .for_each(|(sums, row)| store(row, sums));
                    }
                    row += knots.cycle.knots();
                }
            },
        );
    }

    #[inline(always)]
    fn fill<const N: usize>(&self, first: usize, block: &mut [[f32; N]]) {
        // A trace of noise, as errors that die away would become subnormal numbers, which are slow.
        for (period, values) in block.iter_mut().enumerate() {
            *values = [1e-12 * (period % 11) as f32; N];
        }
        for (lane, column) in self.columns.iter().skip(first).take(N).enumerate() {
            for entry in column {
                block[entry.period as usize][lane] += entry.value;
            }
        }
        let mut start = self.columns.len();
        for knots in &self.knots {
            let count = knots.cycle.knots();
            if start < first + N && start + count > first {
                for (values, &phase) in block.iter_mut().zip(&knots.phases) {
                    let (before, share) = knots.cycle.around(phase);
                    let after = if before + 1 == count { 0 } else { before + 1 };
                    for (knot, value) in [(before, 1.0 - share), (after, share)] {
                        if let Some(lane) = values.get_mut((start + knot).wrapping_sub(first)) {
                            *lane = value;
                        }
                    }
                }
            }
            start += count;
        }
    }

    /// From the products of columns and knots to those of terms, times `factor`.
    pub(super) fn mixed(&self, products: &[f32], factor: f32) -> Vec<f32> {
        let (width, plain, count) = (self.width(), self.columns.len(), self.terms.len());
        let mut mixed = vec![0.0; count * count];
        // Each wave's products with the knots, by knot.
        let mut with_knots = vec![0.0; (width - plain) * count];
        for row in 0..plain {
            mixed[row * count..][..plain].copy_from_slice(&products[row * width..][..plain]);
        }
        let mut sums = vec![0.0; width];
        self.each_wave(|term, first, wave| {
            mix_rows(&mut sums, wave, &products[(plain + first) * width..], width);
            mixed[term * count..][..plain].copy_from_slice(&sums[..plain]);
            (0..plain).for_each(|row| mixed[row * count + term] = sums[row]);
            (plain..width).for_each(|knot| with_knots[(knot - plain) * count + term] = sums[knot]);
        });
        self.each_wave(|term, first, wave| {
            mix_rows(
                &mut mixed[term * count + plain..][..count - plain],
                wave,
                &with_knots[first * count + plain..],
                count,
            );
        });
        mixed.iter_mut().for_each(|product| *product *= factor);
        mixed
    }

    /// Visits each wave with its place among the terms, its cycle's first place among the knots, and its values.
    fn each_wave(&self, mut visit: impl FnMut(usize, usize, &[f64])) {
        let mut first = 0;
        for knots in &self.knots {
            self.waves(knots.cycle).for_each(|(term, wave)| visit(term, first, wave));
            first += knots.cycle.knots();
        }
    }
}

#[inline(always)]
fn add_lanes<const N: usize>(sums: &mut [f32; N], factor: f32, values: &[f32; N]) {
    for lane in 0..N {
        sums[lane] += factor * values[lane];
    }
}

#[inline(always)]
fn knot_products<const N: usize>(knots: &Knots, block: &[[f32; N]]) -> Vec<[f32; N]> {
    let count = knots.cycle.knots();
    let mut sums = vec![[0.0; N]; count + 1];
    for (values, &phase) in block.iter().zip(&knots.phases) {
        let (before, share) = knots.cycle.around(phase);
        let values = *values;
        add_lanes(&mut sums[before], 1.0 - share, &values);
        add_lanes(&mut sums[before + 1], share, &values);
    }
    let wrapped = sums[count];
    add_lanes(&mut sums[0], 1.0, &wrapped);
    sums.truncate(count);
    sums
}

/// `sums` becomes the sum of the rows, which are `stride` apart, each times its weight.
fn mix_rows(sums: &mut [f32], weights: &[f64], rows: &[f32], stride: usize) {
    vectorised(
        #[inline(always)]
        || {
            sums.fill(0.0);
            for (four, weights) in weights.as_chunks::<4>().0.iter().enumerate() {
                let [a, b, c, d] = [0, 1, 2, 3].map(|row| &rows[(4 * four + row) * stride..][..sums.len()]);
                let weights = weights.map(|weight| weight as f32);
                for at in 0..sums.len() {
                    sums[at] +=
                        weights[0] * a[at] + weights[1] * b[at] + (weights[2] * c[at] + weights[3] * d[at]);
                }
            }
        },
    );
}

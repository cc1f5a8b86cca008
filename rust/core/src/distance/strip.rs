//! Rows as the caller has them, and as the kernel reads them.
//!
//! A *strip* holds `LANES` rows side by side: one `Lanes` per column, and a last one for their norms.
//! So each SIMD lane works on a pair of its own, and no sum ever runs across lanes.

use crate::simd;
use pulp::{Simd, WithSimd};

pub const LANES: usize = 16;

#[derive(Clone, Copy)]
#[repr(align(64))]
pub struct Lanes(pub [f64; LANES]);

impl Lanes {
    pub const ZERO: Self = Self([0.0; LANES]);
}

/// Turns each value `x` of a row into `(x - shift) * gain`.
#[derive(Debug, Clone, Copy)]
pub struct Adjustment {
    pub shift: f64,
    pub gain: f64,
}

impl Adjustment {
    pub const NONE: Self = Self { shift: 0.0, gain: 1.0 };
}

/// Rows of `width` values that start `stride` apart. They overlap where `stride` is the smaller.
#[derive(Debug, Clone, Copy)]
pub struct Rows<'a> {
    values: &'a [f64],
    width: usize,
    stride: usize,
}

impl<'a> Rows<'a> {
    /// As many rows as `values` holds. `width` and `stride` are at least 1.
    pub fn new(values: &'a [f64], width: usize, stride: usize) -> Self {
        Self { values, width, stride }
    }

    pub fn count(&self) -> usize {
        self.values.len().checked_sub(self.width).map_or(0, |room| room / self.stride + 1)
    }

    #[inline(always)]
    pub fn row(&self, index: usize) -> &'a [f64] {
        &self.values[index * self.stride..][..self.width]
    }

    /// The largest size of any value; NaN if one is.
    pub(super) fn bound(&self) -> f64 {
        f64::from_bits(self.values.iter().map(|value| value.abs().to_bits()).max().unwrap_or(0))
    }

    pub(super) fn strip_len(&self) -> usize {
        self.width + 1
    }

    /// Fills `strip` with the rows from `first` on, each changed by its entry of `adjust`. Lanes past
    /// the last row repeat it.
    pub(super) fn pack(&self, first: usize, adjust: &[Adjustment], strip: &mut [Lanes]) {
        let last = self.count() - 1 - first;
        let (mut shift, mut gain) = (Lanes::ZERO, Lanes::ZERO);
        for lane in 0..LANES {
            Adjustment { shift: shift.0[lane], gain: gain.0[lane] } = adjust[lane.min(last)];
        }
        let side_by_side = (self.stride == 1 && last >= LANES - 1).then(|| &self.values[first..]);
        if side_by_side.is_none() {
            for lane in (0..LANES).step_by(2) {
                let [one, other] = [lane, lane + 1].map(|lane| self.row(first + lane.min(last)));
                for ((column, &one), &other) in strip.iter_mut().zip(one).zip(other) {
                    column.0[lane..lane + 2].copy_from_slice(&[one, other]);
                }
            }
        }
        simd::dispatch(Adjust { side_by_side, shift, gain, strip });
    }
}

/// Adjusts a strip's rows, and adds up their squares.
struct Adjust<'a> {
    /// The rows, where they start one value apart; otherwise they are in the strip already.
    side_by_side: Option<&'a [f64]>,
    shift: Lanes,
    gain: Lanes,
    strip: &'a mut [Lanes],
}

impl WithSimd for Adjust<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let (norms, columns) = self.strip.split_last_mut().expect("a strip ends with its norms");
        let (shift, gain) = (S::as_simd_f64s(&self.shift.0).0, S::as_simd_f64s(&self.gain.0).0);
        let mut sums = Lanes::ZERO;
        for (index, column) in columns.iter_mut().enumerate() {
            let source: [f64; LANES] = match self.side_by_side {
                Some(values) => *values[index..].first_chunk().expect("every lane has a row"),
                None => column.0,
            };
            let (column, sums) = (S::as_mut_simd_f64s(&mut column.0).0, S::as_mut_simd_f64s(&mut sums.0).0);
            for (part, &value) in S::as_simd_f64s(&source).0.iter().enumerate() {
                column[part] = simd.mul_f64s(simd.sub_f64s(value, shift[part]), gain[part]);
                sums[part] = simd.add_f64s(sums[part], simd.mul_f64s(column[part], column[part]));
            }
        }
        *norms = sums;
    }
}

/// A row's sum of squares, rounded as in a strip, so that distances are exactly symmetric.
pub fn norm(row: &[f64]) -> f64 {
    row.iter().fold(0.0, |sum, value| sum + value * value)
}

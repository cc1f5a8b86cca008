//! The mean and spread of a column that may have holes, a large offset or an extreme scale.

use crate::simd;

/// Running sums kept side by side, which the compiler turns into vector registers.
const LANES: usize = 16;
/// A sum of squares outside this range may have overflowed, or lost its small terms.
const SAFE_SQUARES: std::ops::Range<f64> = 1e-200..1e200;

/// The largest absolute value, NaN aside.
pub fn magnitude(values: &[f64]) -> f64 {
    simd::vectorised(
        #[inline(always)]
        || {
            let larger =
                |largest: f64, value: &f64| if value.abs() > largest { value.abs() } else { largest };
            let (chunks, rest) = values.as_chunks::<LANES>();
            let mut lanes = [0.0; LANES];
            for chunk in chunks {
                for lane in 0..LANES {
                    lanes[lane] = larger(lanes[lane], &chunk[lane]);
                }
            }
            lanes.iter().chain(rest).fold(0.0, larger)
        },
    )
}

/// Of the values that are not NaN.
#[derive(Debug, Clone, Copy, Default)]
pub struct Sums {
    pub count: f64,
    pub sum: f64,
    pub squares: f64,
}

impl Sums {
    /// Of `(value - origin) * unit`.
    pub fn of(values: &[f64], origin: f64, unit: f64) -> Self {
        simd::vectorised(
            #[inline(always)]
            || {
                let (chunks, rest) = values.as_chunks::<LANES>();
                let mut last = [f64::NAN; LANES];
                last[..rest.len()].copy_from_slice(rest);
                let mut lanes = [[0.0; LANES]; 3];
                for chunk in chunks {
                    accumulate(&mut lanes, chunk, origin, unit);
                }
                accumulate(&mut lanes, &last, origin, unit);
                let [count, sum, squares] = lanes.map(|lanes| lanes.iter().sum());
                Self { count, sum, squares }
            },
        )
    }

    /// The sum of squares about the mean.
    pub fn variation(self) -> f64 {
        if self.count > 0.0 { (self.squares - self.sum * self.sum / self.count).max(0.0) } else { 0.0 }
    }
}

#[inline(always)]
fn accumulate([count, sum, squares]: &mut [[f64; LANES]; 3], values: &[f64; LANES], origin: f64, unit: f64) {
    for lane in 0..LANES {
        let deviation = (values[lane] - origin) * unit;
        let (present, deviation) = if deviation.is_nan() { (0.0, 0.0) } else { (1.0, deviation) };
        count[lane] += present;
        sum[lane] += deviation;
        squares[lane] += deviation * deviation;
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Moments {
    /// How many values are not NaN.
    pub count: usize,
    pub mean: f64,
    /// The standard deviation, over `count`.
    pub spread: f64,
}

impl Moments {
    pub fn of(values: &[f64]) -> Self {
        // Measured from one of the values, an offset cancels before anything is squared.
        let origin = values.iter().copied().find(|value| !value.is_nan()).unwrap_or(0.0);
        let (mut scale, mut sums) = (1.0, Sums::of(values, origin, 1.0));
        if !SAFE_SQUARES.contains(&sums.squares) {
            scale = magnitude(values).max(f64::MIN_POSITIVE);
            sums = Sums::of(values, origin, scale.recip());
        }
        let count = sums.count.max(1.0);
        Self {
            count: sums.count as usize,
            mean: origin + sums.sum / count * scale,
            spread: (sums.variation() / count).sqrt() * scale,
        }
    }

    /// What turns a deviation into standard deviations; 0 for a constant.
    pub fn unit(self) -> f64 {
        if self.spread.is_normal() { self.spread.recip() } else { 0.0 }
    }

    /// `len` values at mean 0 and spread 1, with 0 in holes and past the end of `values`.
    pub fn standardise(self, values: &[f64], len: usize) -> Vec<f64> {
        let (mut standard, unit) = (Vec::with_capacity(len), self.unit());
        standard
            .extend(values.iter().map(|value| if value.is_nan() { 0.0 } else { (value - self.mean) * unit }));
        standard.resize(len, 0.0);
        standard
    }
}

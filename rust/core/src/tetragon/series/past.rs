//! All that is known at one origin, with what every setting needs of it worked out once.
//!
//! A `Past` is built from the values before its origin and holds nothing else, so no forecast made
//! from it can see its holdout.

use crate::stats::repeating_lag;
use crate::tetragon::lanes::WIDTH;
use statrs::function::beta::beta_reg;
use std::ops::Range;
use std::sync::OnceLock;

pub const MAX_ORDER: usize = 3;

pub struct Past<'a> {
    /// `(value - last) / unit`, so that forecasts scale with the data and lose no precision.
    /// Zeros follow, so that SIMD code may read whole vectors.
    padded: Vec<f64>,
    pub last: f64,
    /// The mean absolute change; 0 for a constant series.
    pub unit: f64,
    /// Where the data's own 0 lies among `values`.
    pub zero: f64,
    pub one_signed: bool,
    pub season: usize,
    sums: Vec<f64>,
    gaps: &'a [u32],
    differences: [OnceLock<Vec<f64>>; MAX_ORDER],
    order: OnceLock<usize>,
}

impl<'a> Past<'a> {
    /// `gaps` counts the filled-in values before each position, as far as there are any.
    pub fn new(values: &[f64], gaps: &'a [u32], season: Option<usize>) -> Self {
        let last = values[values.len() - 1];
        let changes = values.windows(2).map(|pair| (pair[1] - pair[0]).abs());
        let unit = changes.sum::<f64>() / (values.len() - 1).max(1) as f64;
        let divisor = if unit > 0.0 { unit } else { 1.0 };
        let mut padded = Vec::with_capacity(values.len() + WIDTH);
        padded.extend(values.iter().map(|value| (value - last) / divisor));
        let season = season.unwrap_or_else(|| repeating_lag(&padded));
        padded.extend([0.0; WIDTH]);
        let mut total = 0.0;
        let sums = padded.iter().map(|value| {
            let before = total;
            total += value;
            before
        });
        Self {
            sums: sums.collect(),
            padded,
            last,
            unit,
            zero: -last / divisor,
            one_signed: values.iter().all(|&value| value >= 0.0) || values.iter().all(|&value| value <= 0.0),
            season,
            gaps,
            differences: Default::default(),
            order: OnceLock::new(),
        }
    }

    /// The position of the first step to forecast, which is also the number of values.
    pub fn origin(&self) -> usize {
        self.padded.len() - WIDTH
    }

    pub fn padded(&self) -> &[f64] {
        &self.padded
    }

    /// The values differenced `order` times, in their own positions: the first `order` mean nothing.
    pub fn differenced(&self, order: usize) -> &[f64] {
        let Some(lower) = order.checked_sub(1) else { return &self.padded[..self.origin()] };
        self.differences[lower].get_or_init(|| {
            let changes = self.differenced(lower).windows(2).map(|pair| pair[1] - pair[0]);
            std::iter::once(0.0).chain(changes).collect()
        })
    }

    /// How often a linear trend stays significant as the values are differenced again and again.
    pub fn order(&self) -> usize {
        let trending = |&order: &usize| has_trend(&self.differenced(order)[order..]);
        *self.order.get_or_init(|| (0..MAX_ORDER).take_while(trending).count())
    }

    /// The mean of the `length` values before `end`.
    #[inline(always)]
    pub fn mean_before(&self, end: usize, length: usize) -> f64 {
        (self.sums[end] - self.sums[end - length]) / length as f64
    }

    /// No value, difference or distance from 0 is larger than this.
    pub fn bound(&self) -> f64 {
        (self.origin() << MAX_ORDER) as f64 + self.zero.abs()
    }

    pub fn has_gaps(&self) -> bool {
        !self.gaps.is_empty()
    }

    pub fn mostly_filled(&self, span: Range<usize>) -> bool {
        self.gaps
            .get(span.end)
            .is_some_and(|&count| 2 * (count - self.gaps[span.start]) as usize > span.len())
    }
}

/// The F-test of a straight line against a constant, at p < 0.001.
fn has_trend(values: &[f64]) -> bool {
    const SIGNIFICANCE: f64 = 0.001;
    /// No smaller F is significant, however many values there are.
    const LEAST_F: f64 = 10.8;
    /// Less variance than this, in units of the mean change, is rounding error.
    const NOISE: f64 = 1e-16;
    let count = values.len() as f64;
    let mean = values.iter().sum::<f64>() / count;
    let (mut moment, mut squares) = (0.0, 0.0);
    for (position, value) in values.iter().enumerate() {
        moment += (position as f64 - (count - 1.0) / 2.0) * (value - mean);
        squares += (value - mean) * (value - mean);
    }
    if values.len() < 3 || squares <= NOISE * count {
        return false;
    }
    let explained = (moment * moment / (count * (count * count - 1.0) / 12.0 * squares)).min(1.0);
    explained * (count - 2.0) > LEAST_F * (1.0 - explained)
        && beta_reg((count - 2.0) / 2.0, 0.5, 1.0 - explained) < SIGNIFICANCE
}

//! A series without its season, in the form that the lanes take.
//!
//! Filters hold their distance from the latest value, and not their level. So single precision loses only digits of
//! the changes, however far from 0 a series lies.

use super::season::Patterns;
use crate::stats::deviation_from;

/// What a row's place among the observed ones says, whatever its value.
#[derive(Clone, Copy, Default)]
pub struct Weight {
    /// The gain that makes a level the mean of the rows so far. It is 0 in a hole.
    pub mean_gain: f32,
    /// What a gain needs beyond that to keep a level on the rows' straight line.
    pub line_gain: f32,
    /// In the regression on time: the row's gain, its distance from the mean time, and 1 over the times' variance.
    gain: f64,
    later: f64,
    precision: f64,
}

#[derive(Default)]
pub struct Feed {
    pub weights: Vec<Weight>,
    /// The latest value at each row, and the long-run slope up to it.
    pub latest: Vec<f64>,
    pub drifts: Vec<f64>,
    /// In `unit`s: how far `latest` moved at each row, and the drift.
    pub changes: Vec<[f32; 2]>,
    pub unit: f64,
}

impl Feed {
    /// For any series with the holes of `observed`. The long-run slope is that of about `memory` of the latest rows.
    pub fn new(observed: &[f64], memory: usize) -> Self {
        let (least_gain, mut count, mut mean_time, mut variance) = (2.0 / memory as f64, 0.0, 0.0, 0.0);
        let weight = |(time, value): (usize, &f64)| {
            if value.is_nan() {
                return Weight::default();
            }
            count += 1.0;
            let mean_gain = 1.0 / count;
            let (gain, later) = (least_gain.max(mean_gain), time as f64 - mean_time);
            mean_time += gain * later;
            variance = (1.0 - gain) * (variance + gain * later * later);
            let precision = if variance > 0.0 { variance.recip() } else { 0.0 };
            let leverage = gain * (1.0 + (time as f64 - mean_time).powi(2) * precision);
            Weight {
                mean_gain: mean_gain as f32,
                line_gain: (leverage - mean_gain) as f32,
                gain,
                later,
                precision,
            }
        };
        let rows = observed.len();
        Self {
            weights: observed.iter().enumerate().map(weight).collect(),
            latest: vec![0.0; rows],
            drifts: vec![0.0; rows],
            changes: vec![[0.0; 2]; rows],
            unit: 1.0,
        }
    }

    /// `unit` is `unit_of` the series.
    #[inline(always)]
    pub fn fill(&mut self, observed: &[f64], patterns: &Patterns, unit: f64) {
        self.latest.copy_from_slice(observed);
        patterns.remove_from(&mut self.latest);
        let first = self.latest.iter().copied().find(|value| !value.is_nan()).unwrap_or(0.0);
        let (mut latest, mut mean, mut covariance, mut drift) = (first, first, 0.0, 0.0);
        let (share, rows) =
            (unit.recip(), self.latest.iter_mut().zip(&mut self.drifts).zip(&mut self.changes));
        for (((value, kept_drift), changes), weight) in rows.zip(&self.weights) {
            let mut change = 0.0;
            if !value.is_nan() {
                let (higher, keep) = (*value - mean, 1.0 - weight.gain);
                mean += weight.gain * higher;
                covariance = keep * covariance + (keep * weight.gain * weight.later) * higher;
                (drift, change, latest) = (covariance * weight.precision, *value - latest, *value);
            }
            (*value, *kept_drift, *changes) =
                (latest, drift, [(change * share) as f32, (drift * share) as f32]);
        }
        self.unit = unit;
    }
}

/// About the size of a series' swings. It is a power of two times the series' first move, so that what single precision
/// rounds off depends neither on the series' unit nor on its later rows.
#[inline(always)]
pub fn unit_of(values: &[f64]) -> f64 {
    const EXPONENT_BITS: u64 = 0x7ff << 52;
    let first_move =
        values.iter().map(|value| (value - values[0]).abs()).find(|size| size.is_normal()).unwrap_or(1.0);
    let times = deviation_from(values, values[values.len() - 1]) / first_move;
    if times.is_normal() { first_move * f64::from_bits(times.to_bits() & EXPONENT_BITS) } else { first_move }
}

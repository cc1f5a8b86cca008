//! The filters, and their recursion in SIMD lanes.
//!
//! A filter splits each error into a part that lasts and a part that fades. Exponential smoothing has the first alone.
//! A fading part of the error's own sign returns to the level, and one of the other sign is a damped trend.

use super::lanes::{Lanes, WIDTH};
use pulp::Simd;
use std::sync::LazyLock;

/// The shares of a fading part that one step can keep.
pub const FADES: [f64; 4] = [0.5, 0.75, 0.9, 0.97];
/// The shares of an error that a filter's next forecast takes on, trends aside.
const GAINS: [f64; 8] = [0.005, 0.04, 0.11, 0.22, 0.36, 0.55, 0.78, 1.0];

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Filter {
    pub lasting_gain: f64,
    pub fading_gain: f64,
    /// Its place in `FADES`.
    pub fade: usize,
    /// The share of the series' long-run slope that it carries on.
    pub drift_share: f64,
}

/// What a filter does with an error, whatever its gain.
#[derive(Clone, Copy)]
enum Motion {
    /// The level moves, and stays there.
    Level,
    /// A slope takes this share of the level's move too.
    Momentum(f64),
    /// Only this share of the move lasts.
    Reversion(f64),
}

/// Each with its fade and its share of the drift.
const MOTIONS: [(Motion, usize, f64); WIDTH] = [
    (Motion::Level, 0, 0.0),
    (Motion::Level, 1, 0.5),
    (Motion::Level, 2, 1.0),
    (Motion::Momentum(0.08), 3, 0.0),
    (Motion::Momentum(0.5), 0, 0.5),
    (Motion::Momentum(0.5), 1, 0.5),
    (Motion::Momentum(0.3), 2, 0.0),
    (Motion::Momentum(0.25), 3, 0.0),
    (Motion::Reversion(0.25), 0, 0.5),
    (Motion::Reversion(0.0), 1, 0.0),
    (Motion::Momentum(0.6), 2, 0.0),
    (Motion::Reversion(0.0), 3, 0.0),
    (Motion::Reversion(0.08), 0, 0.0),
    (Motion::Reversion(0.05), 1, 1.0),
    (Motion::Reversion(0.08), 2, 0.0),
    (Motion::Reversion(0.25), 1, 0.0),
];

/// Every motion at every gain.
pub static BANK: LazyLock<Vec<Filter>> = LazyLock::new(|| {
    GAINS
        .iter()
        .flat_map(|&gain| MOTIONS.map(|(motion, fade, share)| Filter::new(gain, motion, fade, share)))
        .collect()
});

/// A few of them, by which seasons are compared.
pub static SMALL_BANK: LazyLock<Vec<Filter>> = LazyLock::new(|| {
    let level = |gain: usize, share| Filter::new(GAINS[gain], Motion::Level, 0, share);
    let reverting = |gain: usize, fade| Filter::new(GAINS[gain], Motion::Reversion(0.08), fade, 0.0);
    let flat = [0, 1, 2, 3, 5, 7].map(|gain| level(gain, 0.0));
    let drifting = [0, 2, 4, 6, 7].map(|gain| level(gain, 1.0));
    let others = [
        reverting(4, 1),
        reverting(7, 1),
        reverting(5, 2),
        reverting(7, 2),
        Filter::new(1.0, Motion::Momentum(0.5), 1, 0.5),
    ];
    flat.into_iter().chain(drifting).chain(others).collect()
});

impl Filter {
    fn new(gain: f64, motion: Motion, fade: usize, drift_share: f64) -> Self {
        let keep = FADES[fade];
        let fading_gain = match motion {
            Motion::Level => 0.0,
            Motion::Momentum(share) => -gain * share * keep / (1.0 - keep),
            Motion::Reversion(lasting) => gain * (1.0 - lasting),
        };
        Self { lasting_gain: gain - fading_gain, fading_gain, fade, drift_share }
    }
}

/// What all filters know of one row.
#[derive(Clone, Copy, Default)]
pub struct Row {
    /// Without its season. NaN in a hole.
    pub value: f64,
    /// The long-run slope, up to this row.
    pub drift: f64,
    /// The gains that make a level the mean of the rows so far, and a point on their straight line.
    mean_gain: f64,
    line_gain: f64,
}

/// The long-run slope is that of a straight line through about `memory` of the latest rows.
pub fn rows(values: &[f64], memory: usize) -> Vec<Row> {
    let first = values.iter().copied().find(|value| !value.is_nan()).unwrap_or(0.0);
    let (mut count, mut mean_time, mut mean_value, mut variance, mut covariance) =
        (0.0, 0.0, first, 0.0, 0.0);
    let (least_gain, mut drift) = (2.0 / memory as f64, 0.0);
    let row = |(time, &value): (usize, &f64)| {
        if value.is_nan() {
            return Row { value, drift, ..Row::default() };
        }
        count += 1.0;
        let mean_gain = 1.0 / count;
        let (gain, later, higher) = (least_gain.max(mean_gain), time as f64 - mean_time, value - mean_value);
        mean_time += gain * later;
        mean_value += gain * higher;
        variance = (1.0 - gain) * (variance + gain * later * later);
        covariance = (1.0 - gain) * (covariance + gain * later * higher);
        let precision = if variance > 0.0 { variance.recip() } else { 0.0 };
        drift = covariance * precision;
        let leverage = gain * (1.0 + (time as f64 - mean_time).powi(2) * precision);
        Row { value, drift, mean_gain, line_gain: leverage }
    };
    values.iter().enumerate().map(row).collect()
}

/// `WIDTH` filters on their way through a series.
pub struct Running<S> {
    lasting_gains: Lanes<S>,
    fading_gains: Lanes<S>,
    fades: Lanes<S>,
    pub drift_shares: Lanes<S>,
    pub lasting: Lanes<S>,
    pub fading: Lanes<S>,
    drift: f64,
}

impl<S: Simd> Running<S> {
    #[inline(always)]
    pub fn new(simd: S, filters: &[Filter], rows: &[Row]) -> Self {
        let first = first_value(rows);
        Self {
            lasting_gains: Lanes::new(simd, |lane| filters[lane].lasting_gain),
            fading_gains: Lanes::new(simd, |lane| filters[lane].fading_gain),
            fades: Lanes::new(simd, |lane| FADES[filters[lane].fade]),
            drift_shares: Lanes::new(simd, |lane| filters[lane].drift_share),
            lasting: Lanes::new(simd, |_| first),
            fading: Lanes::new(simd, |_| 0.0),
            drift: 0.0,
        }
    }

    /// Moves on by one row. A filter with a gain of 0 is a running mean, or with all the drift a running line.
    #[inline(always)]
    pub fn learn(&mut self, row: &Row) {
        self.lasting = self.lasting + self.drift_shares * self.drift;
        self.fading = self.fading * self.fades;
        self.drift = row.drift;
        if row.value.is_nan() {
            return;
        }
        let least_gains = self.drift_shares * (row.line_gain - row.mean_gain) + row.mean_gain;
        let free_shares = least_gains.all(1.0) - least_gains;
        let errors = self.lasting.all(row.value) - self.fading - self.lasting;
        self.lasting = self.lasting + (least_gains + free_shares * self.lasting_gains) * errors;
        self.fading = self.fading + free_shares * self.fading_gains * errors;
    }
}

pub fn first_value(rows: &[Row]) -> f64 {
    rows.iter().map(|row| row.value).find(|value| !value.is_nan()).unwrap_or(0.0)
}

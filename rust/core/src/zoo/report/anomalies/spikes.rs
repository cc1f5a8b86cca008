//! Values outside the band of their forecast one step ahead.

use super::rhythm::Rhythm;
use super::running::Middle;
use super::{AnomalyKind, Reading};

/// A score that stands for a value where the band has no width.
const MOST_SCORE: f64 = 1e9;
/// A smaller share of a value is rounding error.
const ROUNDING: f64 = 1e-9;
/// Each alarm widens the band by this share, and calm rows narrow it back, so that alarms come as often as the level says.
const WIDENING: f64 = 0.05;
/// An alarm with a higher score is a fault, and says nothing of the band.
const FAULT_SCORE: f64 = 2.0;
/// The rate at which the errors' bias is learnt, and how many half bands of it may be chance.
const BIAS_RATE: f64 = 0.125;
const CHANCE_BIAS: f64 = 0.3;
/// The baseline foresaw a value whose gap leaps by less than this share of the forecast's error,
const FORESEEN_SHARE: f64 = 0.5;
/// and by this many standard deviations less than all of it.
const FORESEEN_DEVIATIONS: f64 = 3.0;
/// Lags replay an error a season later, give or take this many rows,
const ECHO_ROWS: usize = 2;
/// and at no more than this share of its size.
const ECHO_SHARE: f64 = 0.8;

#[derive(Debug, Clone, Copy)]
pub struct Band {
    pub low: f64,
    pub expected: f64,
    pub high: f64,
}

impl Band {
    /// How far `actual` lies above the expected value, in units of the band on its side.
    pub fn score(&self, actual: f64) -> f64 {
        let (error, rounding) = (actual - self.expected, ROUNDING * actual.abs().max(self.expected.abs()));
        if error.abs() <= rounding {
            return 0.0;
        }
        let room = if error > 0.0 { self.high - self.expected } else { self.expected - self.low };
        (error / room.max(rounding)).clamp(-MOST_SCORE, MOST_SCORE)
    }

    pub fn above(self, floor: f64) -> Self {
        Self { low: self.low.max(floor), expected: self.expected.max(floor), high: self.high.max(floor) }
    }

    pub fn moved(self, by: f64) -> Self {
        Self { low: self.low + by, expected: self.expected + by, high: self.high + by }
    }
}

pub struct SpikeWatch {
    /// The share of ordinary rows that may raise an alarm.
    rate: f64,
    widening: f64,
    /// The latest errors and their bias, in half bands. Forecasts have one after a level shift.
    errors: Middle,
    bias: f64,
    /// By row, the size of the error if it was a fault's, and else 0.
    faults: Vec<f64>,
    /// By row, whether a lasting fault was under way. Once it is over, forecasts that read it cannot be trusted.
    was_faulty: Vec<bool>,
}

impl SpikeWatch {
    pub fn new(rate: f64, rows: usize) -> Self {
        Self {
            rate,
            widening: 1.0,
            errors: Middle::default(),
            bias: 0.0,
            faults: vec![0.0; rows],
            was_faulty: vec![false; rows],
        }
    }

    /// The band, corrected by how the earlier ones did.
    pub fn corrected(&self, band: Band) -> Band {
        let Band { low, expected, high } = band;
        let bias = self.bias - self.bias.clamp(-CHANCE_BIAS, CHANCE_BIAS);
        let [low, high] = [low, high].map(|edge| expected + self.widening * (edge - expected));
        Band { low, expected, high }.moved(bias * (band.high - band.low) / 2.0)
    }

    /// The score of a spike. `under_way` is what the other layers find in this row.
    pub fn read(
        &mut self,
        reading: &Reading,
        under_way: Option<AnomalyKind>,
        rhythm: &Rhythm,
    ) -> Option<f64> {
        let Reading { row, actual, band, .. } = *reading;
        let (corrected, is_calm) = (self.corrected(band), under_way.is_none());
        let (score, error) = (corrected.score(actual).abs(), (actual - corrected.expected).abs());
        self.was_faulty[row] = under_way.is_some_and(|kind| kind != AnomalyKind::Drift);
        // A slow seller's errors are lopsided by nature.
        if band.high > band.low && !rhythm.is_intermittent {
            self.errors.push(2.0 * (actual - band.expected) / (band.high - band.low));
            self.bias += BIAS_RATE * (self.errors.get() - self.bias);
        }
        if score > 1.0
            && (is_foreseen(reading) || self.is_echo(row, error, is_calm && score < FAULT_SCORE, rhythm))
        {
            return None;
        }
        if score > FAULT_SCORE || (score > 1.0 && !is_calm) {
            self.faults[row] = error;
        } else if is_calm {
            let excess = f64::from(u8::from(score > 1.0)) - self.rate;
            self.widening = (self.widening * (1.0 + WIDENING * excess)).max(1.0);
        }
        (score > 1.0).then_some(score)
    }

    fn is_echo(&self, row: usize, error: f64, is_slight: bool, rhythm: &Rhythm) -> bool {
        let lags = [Some(rhythm.season), rhythm.week].into_iter().flatten().filter(|&lag| lag > 1);
        let near = |lag: usize| {
            row.saturating_sub(lag + ECHO_ROWS)..(row + ECHO_ROWS + 1).saturating_sub(lag).min(row)
        };
        lags.flat_map(near).any(|earlier| {
            error < ECHO_SHARE * self.faults[earlier] || (is_slight && self.was_faulty[earlier])
        })
    }
}

/// Whether it is the forecast that is wrong, as where it misses the same step each week.
fn is_foreseen(&Reading { error, gap, .. }: &Reading) -> bool {
    let leap = gap.leap * error.signum();
    leap < FORESEEN_SHARE * error.abs() && leap < error.abs() - FORESEEN_DEVIATIONS * gap.leap_spread
}

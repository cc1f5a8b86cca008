//! Values that vary too much, or not at all.

use super::rhythm::Rhythm;
use super::running::{Trail, Usual};
use super::{Alarm, AnomalyKind};
use crate::elementary::ln;

/// Noise is measured over a day, but over no fewer and no more rows than these.
const NOISE_ROWS: [usize; 2] = [21, 48];
/// One row counts as no more than this many usual ones, so that a few spikes are no noise.
const MOST_RATIO: f64 = 6.0;
/// The gaps must have grown rougher too, by this share. Forecasts also go astray when their lags hold an old fault.
const LEAST_ROUGHNESS: f64 = 0.8;
/// An alarm holds until this share of what raised it is left.
const HOLD: f64 = 0.5;
/// A value is stuck once it has come again this many times at least.
const LEAST_REPEATS: usize = 2;
/// Any row may begin a run, so its fence is this many times that of a mean over many rows.
const STUCK_FENCE: f64 = 1.15;

/// How many times their usual size some amounts have lately been.
struct Ratio {
    rows: usize,
    usual: Usual,
    ratios: Trail,
}

impl Ratio {
    fn read(&mut self, size: f64, least: f64, learns: bool) -> f64 {
        if self.usual.spread().is_finite() {
            self.ratios.push((size / self.usual.mean().max(least)).min(MOST_RATIO));
        }
        if learns {
            self.usual.learn(size);
        }
        self.ratios.mean(self.rows, 0)
    }
}

pub struct NoiseWatch {
    fence: f64,
    least_noise: f64,
    errors: Ratio,
    changes: Ratio,
    logarithms: Usual,
    last_gap: f64,
    /// The highest score of an alarm that is under way, or 0.
    score: f64,
    rows: usize,
    longest: usize,
    /// How many times their usual size the latest changes of the gap were.
    pub roughness: f64,
}

impl NoiseWatch {
    pub fn new(rhythm: &Rhythm, fence: f64) -> Self {
        let rows = rhythm.level_rows().clamp(NOISE_ROWS[0], NOISE_ROWS[1]);
        let ratio = || Ratio { rows, usual: Usual::new(1, rhythm.memory(), 0.0), ratios: Trail::new() };
        // The least is what chance alone gives the logarithm of a mean of normal sizes.
        let logarithms = Usual::new(rows, rhythm.memory(), 0.75 / (rows as f64).sqrt());
        let (errors, changes, least_noise) = (ratio(), ratio(), rhythm.least_noise);
        let longest = rhythm.memory() / 6;
        Self {
            fence,
            least_noise,
            errors,
            changes,
            logarithms,
            last_gap: 0.0,
            score: 0.0,
            rows: 0,
            longest,
            roughness: 1.0,
        }
    }

    /// `error` is that of the forecast one step ahead.
    pub fn read(&mut self, error: f64, gap: f64) -> Option<Alarm> {
        // Noise that goes on for a month is how the series is now.
        let learns = self.rows == 0 || self.rows > self.longest;
        self.roughness = self.changes.read((gap - self.last_gap).abs(), self.least_noise, learns);
        self.last_gap = gap;
        let ratio = self.errors.read(error.abs(), self.least_noise, learns);
        // A calm spell says nothing of how rough a rough one may be.
        let logarithm = ln(ratio.max(HOLD)) + 0.0 * ratio;
        let score = self.logarithms.score(logarithm) / self.fence;
        if learns {
            self.logarithms.learn(logarithm);
        }
        let least = if self.rows > 0 { HOLD } else { 1.0 };
        let is_noisy = score > least && self.roughness > 1.0 + least * LEAST_ROUGHNESS;
        (self.score, self.rows) = if is_noisy { (self.score.max(score), self.rows + 1) } else { (0.0, 0) };
        is_noisy.then_some(Alarm { kind: AnomalyKind::Noise, score: self.score, earlier_gap: None })
    }
}

/// How often something has happened.
#[derive(Default)]
struct Tally {
    hits: f64,
    tries: f64,
}

impl Tally {
    /// As if one more try had had the `prior` chance.
    fn chance(&self, prior: f64) -> f64 {
        (self.hits + prior) / (self.tries + 1.0)
    }
}

#[derive(Default)]
pub struct StuckWatch {
    /// How often a new value has come again, and how often one that had has come once more.
    first: Tally,
    further: Tally,
    repeats: usize,
    /// Minus the logarithm of the chance of the present run.
    evidence: f64,
}

impl StuckWatch {
    /// A row `rests` if the series did not change there a season ago either, as at night.
    pub fn read(&mut self, is_repeat: bool, rests: bool, fence: f64) -> Option<Alarm> {
        let score = |evidence: f64| (2.0 * evidence).sqrt() / (STUCK_FENCE * fence);
        let was_stuck = self.repeats >= LEAST_REPEATS && score(self.evidence) > 1.0;
        if !rests {
            let first = self.first.chance(0.5);
            self.evidence -=
                ln(if self.repeats == 0 { first } else { self.further.chance(first).max(first) });
            let tally = if self.repeats == 0 { &mut self.first } else { &mut self.further };
            if !was_stuck {
                tally.hits += f64::from(u8::from(is_repeat));
                tally.tries += 1.0;
            }
            self.repeats += 1;
        }
        if !is_repeat {
            (self.repeats, self.evidence) = (0, 0.0);
        }
        let score = score(self.evidence);
        (self.repeats >= LEAST_REPEATS && score > 1.0).then_some(Alarm {
            kind: AnomalyKind::Stuck,
            score,
            earlier_gap: None,
        })
    }
}

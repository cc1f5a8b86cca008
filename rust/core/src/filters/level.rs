//! How fast a series' level moves: the one gain that stands for the bank's plain filters.

use super::Track;
use super::bank::{LEVEL_FILTERS, LEVEL_GAINS};
use super::feed::unit_of;
use super::judging::Judging;
use super::lanes::WIDTH;
use super::season::{ClockPeriods, Detrended, Indices};
use crate::elementary::{exp, ln};
use crate::simd::vectorised;
use crate::stats::Seasons;

/// The latest rows that are read.
const ROWS: usize = 730;
/// Gains are judged a few steps ahead. At the next step alone, a swing that soon fades would pass for a new level.
const HORIZON: usize = 5;

pub struct LevelGain {
    pub gain: f64,
    /// The best filter's mean absolute error at the next step.
    pub error: f64,
}

impl LevelGain {
    /// Beside a season of `period` rows. `None` if the rows are too few to judge by.
    pub fn of(observed: &[f64], period: usize) -> Option<Self> {
        let first = observed.iter().position(|value| !value.is_nan())?;
        let last = observed.iter().rposition(|value| !value.is_nan())?;
        let observed = &observed[first.max(last.saturating_sub(ROWS))..=last];
        if observed.len() < period + 3 {
            return None;
        }
        let filled = crate::holes::filled(observed.into(), period);
        let clock = Vec::from_iter(0..observed.len() as u32);
        let track = Track { observed, filled: &filled, clock: &clock, days_off: &vec![false; clock.len()] };
        let seasons = Seasons { main: period as u32, long: None };
        let mut judging = Judging::new(observed, seasons, ClockPeriods::default(), HORIZON, false);
        vectorised(
            #[inline(always)]
            || {
                let patterns = Indices::ordinary(seasons.main).patterns(track, &mut Detrended::default());
                let unit = unit_of(&filled);
                judging.load(track, &patterns, unit);
                let [next, distant] = judging.losses(&LEVEL_FILTERS);
                let weights =
                    judging.weights(vec![0.0; WIDTH], &judging.regrets([&next, &distant]), [0.0, 1.0]);
                let gain =
                    exp(weights.iter().zip(*LEVEL_GAINS).map(|(weight, gain)| weight * ln(gain)).sum());
                Some(Self { gain, error: unit * f64::from(next.into_iter().fold(f32::MAX, f32::min)) })
            },
        )
    }
}

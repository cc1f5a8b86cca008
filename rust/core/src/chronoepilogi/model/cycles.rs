//! The season and the wave that stand out most in some residuals.

use super::spectrum::periodogram;
use crate::chronoepilogi::background::phase_means;
use crate::regression::products::dot;
use crate::stats::median;
use std::f64::consts::{LN_2, PI};

/// The chance that noise shows a season, and likewise a wave.
pub const FALSE_ALARMS: f64 = 0.005;
/// A peak must stand out among so many neighbouring frequencies, or it is part of a broad hump.
const NEIGHBOURS: usize = 128;

/// The period whose phases differ most significantly, if that is beyond chance among all that were tried.
pub fn strongest_season(residuals: &[f64], longest: usize) -> Option<usize> {
    let (rows, total) = (residuals.len() as f64, dot(residuals, residuals));
    let (mut strongest, mut most_evidence) = (None, (longest as f64 / FALSE_ALARMS).ln());
    for period in 2..=longest {
        let (means, degrees) = (phase_means(residuals, period), (period - 1) as f64);
        let share = dot(&means, &means) * rows / period as f64 / total;
        // Chernoff's bound on the chi-squared tail ranks the periods as the tail does, at a fraction of its cost.
        let ratio = (share * rows / degrees).max(1.0);
        let evidence = degrees * (ratio - 1.0 - ratio.ln()) / 2.0;
        if evidence > most_evidence {
            (strongest, most_evidence) = (Some(period), evidence);
        }
    }
    strongest
}

/// In radians a row, the highest peak that is beyond chance among all frequencies and among its neighbours.
pub fn strongest_wave(residuals: &[f64]) -> Option<f64> {
    let (rows, mean_power) = (residuals.len() as f64, dot(residuals, residuals));
    // Padded, the frequencies lie close enough for a parabola to find a peak's top.
    let power = periodogram(residuals, 2 * residuals.len());
    let by_chance = (rows / FALSE_ALARMS).ln();
    let beyond_chance = |at: usize, floor: f64| power[at] > floor * by_chance;
    let local_floor = |at: usize| {
        let around = at.saturating_sub(NEIGHBOURS / 2)..power.len().min(at + NEIGHBOURS / 2);
        // The power of noise is exponential, and its median is this share of its mean.
        median(&mut power[around].to_vec()).unwrap_or(0.0) / LN_2
    };
    let peaks = (1..power.len() - 1).filter(|&at| power[at] > power[at - 1] && power[at] >= power[at + 1]);
    let lines = peaks.filter(|&at| beyond_chance(at, mean_power) && beyond_chance(at, local_floor(at)));
    let at = lines.max_by(|&a, &b| power[a].total_cmp(&power[b]))?;
    let [before, top, after] = [at - 1, at, at + 1].map(|at| power[at].sqrt());
    let offset = (after - before) / (2.0 * (2.0 * top - before - after));
    Some(PI * (at as f64 + offset) / (power.len() - 1) as f64)
}

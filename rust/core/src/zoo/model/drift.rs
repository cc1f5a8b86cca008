//! Whether a series has moved away from what its models were fitted to.

use super::set::{Forecaster, Forecasts, Levels};
use crate::features::Run;
use crate::stats::mean;

/// The latest rows that are judged: so many, or so many days if that is more.
const JUDGED_ROWS: usize = 14;
const JUDGED_DAYS: usize = 3;
const SAMPLED_ROWS: usize = 24;
/// Errors are usually a third of the 99% band's half. Above this share, on average, the models are out of date.
const OUTDATED_SCORE: f64 = 1.0;
const LARGEST_SCORE: f64 = 3.0;

impl Forecasts {
    /// How far `actual` lies from a forecast of one band, in units of the band's half on that side.
    pub fn score(&self, at: usize, actual: f64) -> f64 {
        let band = &self.quantiles[3 * at..][..3];
        let room = if actual > band[1] { band[2] - band[1] } else { band[1] - band[0] };
        let rounding = 1e-9 * actual.abs().max(band[1].abs());
        if (actual - band[1]).abs() <= rounding {
            0.0
        } else {
            ((actual - band[1]) / room.max(rounding)).clamp(-1e9, 1e9)
        }
    }
}

impl Forecaster<'_> {
    /// Whether these models grossly missed the latest rows since their fit. A model of a level
    /// that never moved has no term to follow it with.
    pub fn is_outdated(&self, models: &[usize]) -> bool {
        let Self { history, profile, set, .. } = self;
        let window = JUDGED_ROWS.max(JUDGED_DAYS * history.schema.grid.per_day().unwrap_or(1));
        let since = (history.position(history.origin()) - profile.origin).clamp(0, window as i64) as usize;
        // Errors say nothing of the models where their lags fell into a gap.
        let read =
            &history.observed[history.rows().saturating_sub(window + profile.seasons.longest() as usize)..];
        if 3 * since < window || 5 * mean(read).1 < 4 * read.len() {
            return false;
        }
        let with_model = |(turn, row): (usize, usize)| {
            let run = |model: usize| Run { row, count: 1, step: set.models[model].situation.first };
            let serves = |&&model: &&usize| {
                row >= run(model).step as usize
                    && set.models[model].situation.serves(history, row, run(model).step)
            };
            let (earlier, later) = models.split_at(turn * models.len() / SAMPLED_ROWS % models.len().max(1));
            later.iter().chain(earlier).find(serves).map(|&model| (run(model), model))
        };
        let latest = (0..history.rows()).rev().take(since).filter(|&row| !history.observed[row].is_nan());
        let judged: Vec<(Run, usize)> = latest.enumerate().filter_map(with_model).collect();
        if judged.len() < JUDGED_DAYS {
            return false;
        }
        let (rows, models): (Vec<Run>, Vec<usize>) =
            judged.iter().step_by(judged.len().div_ceil(SAMPLED_ROWS)).copied().unzip();
        let forecasts = self.forecast(&rows, &models, &Levels::new(&[99.0]));
        let score = |(at, run): (usize, &Run)| {
            forecasts.score(at, history.observed[run.row]).abs().min(LARGEST_SCORE)
        };
        rows.iter().enumerate().map(score).sum::<f64>() > OUTDATED_SCORE * rows.len() as f64
    }
}

//! The seasons of a series: those of its calendar, or the lag at which it repeats.

use super::summaries::{deviation_from, mean};
use crate::regression::products::dot;
use crate::time::Grid;

/// The seasons that lags follow, in steps.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Seasons {
    /// 1 where there is none.
    pub main: u32,
    /// The week, where the main season is the day.
    pub long: Option<u32>,
}

impl Seasons {
    /// Seasons that the history holds too few of are left out.
    pub fn of(grid: &Grid, values: &[f64]) -> Self {
        let natural = if grid.step_seconds().is_some() { grid.season() } else { repeating_lag(values) };
        let main = if natural < values.len() { natural } else { 1 };
        let long = grid.per_week().filter(|&week| main > 1 && week > main && 2 * week <= values.len());
        Self { main: main as u32, long: long.map(|week| week as u32) }
    }

    pub fn longest(self) -> u32 {
        self.long.unwrap_or(self.main)
    }
}

/// The changes over `span` steps, centred and of unit size.
#[inline(always)]
pub fn changes(values: &[f64], span: usize) -> Vec<f64> {
    let mut changes = values.get(span..).unwrap_or_default().to_vec();
    changes.iter_mut().zip(values).for_each(|(new, old)| *new -= old);
    let centre = mean(&changes);
    let share = deviation_from(&changes, centre).max(f64::MIN_POSITIVE).recip();
    changes.iter_mut().for_each(|change| *change = (*change - centre) * share);
    changes
}

pub fn autocovariance(values: &[f64], lag: usize) -> f64 {
    let pairs = values.len().saturating_sub(lag);
    dot(&values[..pairs], &values[values.len() - pairs..])
}

/// The season of a series with no calendar: the lag at which its changes repeat best, or 1.
pub fn repeating_lag(values: &[f64]) -> usize {
    let values = &values[values.len().saturating_sub(2048)..];
    let longest = (values.len() / 3).min(400);
    // Short changes show sharp seasons, and longer ones show smooth seasons under noise.
    for span in [1, 4, 16] {
        let changes = changes(values, span);
        let correlation: Vec<f64> = (0..=longest + 1).map(|lag| autocovariance(&changes, lag)).collect();
        let least = correlation[0] * (0.1 + 2.5 * (span as f64 / changes.len().max(1) as f64).sqrt());
        let is_peak =
            |&lag: &usize| correlation[lag] > correlation[lag - 1].max(correlation[lag + 1]).max(least);
        let peaks: Vec<usize> = (2 * span..=longest).filter(is_peak).collect();
        let highest = peaks.iter().map(|&lag| correlation[lag]).fold(0.0, f64::max);
        if let Some(&lag) = peaks.iter().find(|&&lag| correlation[lag] > 0.8 * highest) {
            return lag;
        }
    }
    1
}

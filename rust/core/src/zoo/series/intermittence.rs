//! Whether a series is intermittent demand.

use super::history::History;
use super::support::{Support, is_whole};
use crate::distribution::MOST_UNITS;
use crate::stats::range;

/// With fewer zeros than this, the median of a count is never 0 and lies close to its mean.
const LEAST_ZERO_SHARE: f64 = 0.15;
/// The visits that it takes to tell how often a place in the season is 0.
const LEAST_VISITS: usize = 8;

/// The size of a unit, if the series has two values, or is often 0 at most places in its season. Nights and closed
/// days are no intermittence.
pub fn intermittent_unit(history: &History, support: Support, season: usize) -> Option<f64> {
    if let Some([low, high]) = support.two_values {
        return Some(high - low);
    }
    let [low, high] = range(&history.observed);
    if low != 0.0 {
        return None;
    }
    let sold = &history.observed[history.observed.iter().position(|value| *value > 0.0)?..];
    let season = if sold.len() >= LEAST_VISITS * season { season } else { 1 };
    let is_often_zero = |&place: &usize| {
        let values = || sold[place..].iter().step_by(season).filter(|value| !value.is_nan());
        let zeros = values().filter(|value| **value == 0.0).count();
        zeros as f64 >= LEAST_ZERO_SHARE * values().count().max(LEAST_VISITS) as f64
    };
    if 4 * (0..season).filter(is_often_zero).count() < 3 * season {
        return None;
    }
    Some(if is_whole(&history.recorded) { (high / MOST_UNITS).ceil() } else { high / MOST_UNITS })
}

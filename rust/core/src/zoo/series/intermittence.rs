//! Whether a series is intermittent demand.

use crate::stats::range;

/// The largest value is this many units at most, which bounds the work of a quantile.
pub const MOST_UNITS: f64 = 200.0;
const LEAST_ZERO_SHARE: f64 = 0.15;

/// The size of a unit, if the series is often 0 at most places in its season. Nights and closed
/// days are no intermittence.
pub fn count_unit(observed: &[f64], season: usize) -> Option<f64> {
    let [low, high] = range(observed);
    let sold = &observed[observed.iter().position(|value| *value > 0.0).filter(|_| low == 0.0)?..];
    let season = if sold.len() >= 8 * season { season } else { 1 };
    let is_often_zero = |&place: &usize| {
        let values = || sold[place..].iter().step_by(season).filter(|value| !value.is_nan());
        values().filter(|value| **value == 0.0).count() as f64
            >= LEAST_ZERO_SHARE * values().count().max(8) as f64
    };
    let whole = sold.iter().all(|value| value.is_nan() || *value == value.round());
    let unit = if whole { (high / MOST_UNITS).ceil() } else { high / MOST_UNITS };
    (4 * (0..season).filter(is_often_zero).count() >= 3 * season).then_some(unit)
}

//! Whether a series is intermittent demand.

use super::history::History;
use super::support::{Support, is_whole};
use crate::distribution::MOST_UNITS;
use crate::stats::{Seasons, range};

/// With fewer zeros than this, the median of a count is never 0 and lies close to its mean.
const LEAST_ZERO_SHARE: f64 = 0.15;
/// The visits that it takes to tell how often a place in the season is 0.
const LEAST_VISITS: usize = 8;

/// The size of a unit, if the series has two values, or is often 0 at most places in its season. Off times, such as
/// nights and weekends, are no intermittence.
pub fn intermittent_unit(history: &History, support: Support, seasons: Seasons) -> Option<f64> {
    if let Some([low, high]) = support.two_values {
        return Some(high - low);
    }
    let [low, high] = range(&history.observed);
    if low != 0.0 {
        return None;
    }
    let (values, off_times) = (&history.observed, history.off_times(seasons));
    let first_sale = values.iter().position(|value| *value > 0.0)?;
    let season = if values.len() - first_sale >= LEAST_VISITS * seasons.main as usize {
        seasons.main as usize
    } else {
        1
    };
    let (mut open_places, mut often_zero) = (0, 0);
    for first in first_sale..first_sale + season {
        let (mut visits, mut zeros) = (0, 0);
        for row in (first..values.len())
            .step_by(season)
            .filter(|&row| !values[row].is_nan() && !off_times.contains(row))
        {
            visits += 1;
            zeros += usize::from(values[row] == 0.0);
        }
        open_places += usize::from(visits > 0);
        often_zero += usize::from(zeros as f64 >= LEAST_ZERO_SHARE * visits.max(LEAST_VISITS) as f64);
    }
    if often_zero == 0 || 4 * often_zero < 3 * open_places {
        return None;
    }
    Some(if is_whole(&history.recorded) { (high / MOST_UNITS).ceil() } else { high / MOST_UNITS })
}

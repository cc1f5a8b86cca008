//! Rows laid out on the local clock, on which a season keeps its place when the clocks change.

use super::{Cleaned, scan};
use crate::stats::Seasons;
use crate::time::Grid;
use std::borrow::Cow;

/// A value for each count of `clock` up to the last row's. An hour that was skipped is a hole, and of one that came
/// twice the later stands.
pub fn on_clock<'a>(values: &'a [f64], clock: &[u32]) -> Cow<'a, [f64]> {
    let clock = &clock[..values.len()];
    if clock.iter().zip(0..).fold(true, |is_plain, (&count, row)| is_plain & (count == row)) {
        return values.into();
    }
    let mut laid = vec![f64::NAN; clock[clock.len() - 1] as usize + 1];
    for (&count, &value) in clock.iter().zip(values).filter(|(_, value)| !value.is_nan()) {
        if let Some(place) = laid.get_mut(count as usize) {
            *place = value;
        }
    }
    laid.into()
}

/// As `scan`, for rows whose counts of steps on the local clock are `clock`.
pub fn scan_on_clock(
    values: &[f64],
    occasions: &[usize],
    clock: &[u32],
    seasons: Seasons,
    grid: &Grid,
) -> Cleaned {
    let laid = on_clock(values, clock);
    let occasions: Vec<usize> = occasions.iter().map(|&row| clock[row] as usize).collect();
    let mut cleaned = scan(&laid, &occasions, seasons, grid);
    if matches!(laid, Cow::Borrowed(_)) {
        return cleaned;
    }
    let clock = &clock[..values.len()];
    for column in [&mut cleaned.filled, &mut cleaned.observed] {
        *column = clock.iter().map(|&count| column[(count as usize).min(laid.len() - 1)]).collect();
    }
    let row_of = |count: usize| clock.partition_point(|&own| (own as usize) < count);
    for found in &mut cleaned.breaks {
        let start = row_of(found.rows.start).min(values.len() - 1);
        let end = if found.rows.end == laid.len() { values.len() } else { row_of(found.rows.end) };
        found.rows = start..end.max(start + 1);
    }
    cleaned
}

//! A launch's life cycle: how far its sales lie from their settled level, at each age.
//!
//! Term `k` is the change between the ages of `2^(k-1)` and `2^k` periods, so the curve is finest where it is steepest.

use super::periods::{Pace, Periods};
use super::term::EffectTerm;
use crate::zoo::series::History;

/// A series has settled within this many years.
const SETTLING_YEARS: f64 = 1.25;
/// A series that first sells within this many years of its panel's opening was there from the start.
const OPENING_YEARS: f64 = 0.05;

/// None for a series that is as old as its panel, which opened at the position `opening`.
pub fn age_terms(history: &History, opening: Option<i64>) -> Vec<EffectTerm> {
    let grid = &history.schema.grid;
    let (Some(opening), Some(per_year)) = (opening, grid.per_year()) else { return Vec::new() };
    let is_launch = (history.launch - opening) as f64 > OPENING_YEARS * per_year;
    let is_in_sight = (history.timeline.start - history.launch) as f64 <= per_year;
    if !is_launch || !is_in_sight || matches!(Pace::of(grid), Pace::Hours | Pace::Steps) {
        return Vec::new();
    }
    (0..)
        .take_while(|&stage| f64::from(1 << stage) <= SETTLING_YEARS * per_year)
        .map(EffectTerm::Age)
        .collect()
}

/// From 1 before a stage to 0 after it.
pub fn still_to_come(stage: u8, age: i64) -> f64 {
    let (start, end) = ((1_i64 << stage) / 2, 1_i64 << stage);
    ((end - age) as f64 / (end - start) as f64).clamp(0.0, 1.0)
}

/// That of each period.
pub fn ages(history: &History, periods: &Periods) -> impl ExactSizeIterator<Item = i64> {
    let first = history.position(periods.rows().start) - history.launch;
    (0..periods.len()).map(move |period| first + period as i64)
}

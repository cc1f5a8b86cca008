//! Values for the holes of a predictor.

use crate::stats::{has_holes, median, sample};
use std::borrow::Cow;

/// A hole of up to this many steps, or of up to a day, is bridged and then counts as data.
const SHORT_HOLE: usize = 3;
/// The share of a predictor's distance from its usual value that is left a day, or a longer step, later.
const LEFT_AFTER_A_DAY: f64 = 0.7;

/// The longest hole whose values count as data, however it is filled: a few steps, or a few hours.
pub fn short_hole(per_day: usize) -> usize {
    (per_day / 8).max(SHORT_HOLE)
}

/// A predictor with its short holes bridged. Categories and flags keep the value before the hole.
pub fn bridged(values: &[f64], per_day: usize, is_numeric: bool) -> Cow<'_, [f64]> {
    if !has_holes(values) {
        return Cow::Borrowed(values);
    }
    let longest = if is_numeric { per_day.max(SHORT_HOLE) } else { short_hole(per_day) };
    let mut filled = values.to_vec();
    for (before, after) in holes(values).filter(|(before, after)| after - before <= longest + 1) {
        if is_numeric {
            bridge(&mut filled, before, after, per_day);
        } else {
            filled[before..after].fill(values[before]);
        }
    }
    Cow::Owned(filled)
}

/// A numeric predictor with a value for each of `rows` rows from `origin` on, so that no blank makes a jump.
/// Past its last value it drifts back to its usual one.
pub fn carried_on(values: &[f64], origin: usize, rows: usize, per_day: usize) -> Vec<f64> {
    let mut filled = values.to_vec();
    for (before, after) in holes(values).filter(|(_, after)| *after > origin) {
        bridge(&mut filled, before, after, per_day);
    }
    let Some(last) = values.iter().rposition(|value| !value.is_nan()) else { return filled };
    let usual = median(&mut sample(&values[..=last], 200)).unwrap_or(values[last]);
    let left = LEFT_AFTER_A_DAY.powf((per_day as f64).recip());
    filled.truncate(last + 1);
    while filled.len() < rows {
        filled.push(usual + left * (filled[filled.len() - 1] - usual));
    }
    filled
}

/// The rows with a value on either side of each hole.
fn holes(values: &[f64]) -> impl Iterator<Item = (usize, usize)> {
    let present = || (0..values.len()).filter(|&row| !values[row].is_nan());
    present().zip(present().skip(1)).filter(|(before, after)| after - before > 1)
}

/// Draws a line from `before` to `after`. A long hole in a day's values also bends as the day before did.
fn bridge(values: &mut [f64], before: usize, after: usize, per_day: usize) {
    let width = after - before;
    let line = |first: f64, last: f64, at: usize| first + (last - first) * at as f64 / width as f64;
    let is_long = per_day > 1 && width > short_hole(per_day) + 1;
    let earlier = before.checked_sub(width.next_multiple_of(per_day)).filter(|_| is_long);
    for at in 1..width {
        let bend = earlier.map_or(0.0, |row| values[row + at] - line(values[row], values[row + width], at));
        values[before + at] =
            line(values[before], values[after], at) + if bend.is_nan() { 0.0 } else { bend };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const BLANK: f64 = f64::NAN;

    #[test]
    fn a_short_hole_is_a_line_and_a_long_one_stays() {
        assert_eq!(*bridged(&[1.0, BLANK, BLANK, 4.0], 1, true), [1.0, 2.0, 3.0, 4.0]);
        assert_eq!(*bridged(&[1.0, BLANK, BLANK, 4.0], 1, false), [1.0, 1.0, 1.0, 4.0]);
        assert!(bridged(&[1.0, BLANK, BLANK, BLANK, BLANK, 4.0], 1, true)[2].is_nan());
    }

    #[test]
    fn a_hole_over_midday_keeps_the_days_shape() {
        let whole: Vec<f64> = (0..72).map(|hour| f64::from(12 - i32::abs(hour % 24 - 12))).collect();
        let mut holed = whole.clone();
        holed[54..66].fill(BLANK);
        assert_eq!(*bridged(&holed, 24, true), whole);
    }

    #[test]
    fn a_column_that_ends_early_drifts_back_to_its_usual_value() {
        let carried = carried_on(&[10.0, 10.0, 10.0, 20.0], 2, 30, 1);
        assert_eq!(carried[4], 17.0);
        assert!((carried[29] - 10.0).abs() < 0.01);
    }
}

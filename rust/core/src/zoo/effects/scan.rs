//! What nobody told us of: days that stand out every year or month, and predictors that act late.

use super::columns::{Columns, EffectTerm, Entry};
use crate::stats::range;

/// The standard errors by which a recurring day must stand out. About a thousand are tried.
pub const STANDS_OUT: f64 = 4.3;
/// No one year counts for more standard errors than this, so that it takes two that agree.
pub const MOST_OF_A_YEAR: f64 = 3.5;
/// A day is tried if it has errors of this many standard deviations in two years.
const HINT: f64 = 2.2;
const MOST_DATES: usize = 12;
/// A day that is found must stand out this many times as much as a known one in the same periods.
const KNOWN_FIRST: f64 = 1.1;
/// The steps later at which a predictor may act.
const LAGS: std::ops::RangeInclusive<u8> = 1..=14;

/// The recurring days on which `scores`, the errors in standard deviations, lean one way, unless one of the `known`
/// columns explains them as well.
pub fn recurring_days(
    source: &Columns,
    mut scores: Vec<f64>,
    known: &[&[Entry]],
    series: usize,
) -> Vec<EffectTerm> {
    let mut terms = Vec::new();
    // A week covers seven dates, and in one series two years may agree by chance.
    let years = if source.periods.pace.is_daily() || series > 1 { 2 } else { 3 };
    for side in [1.0, -1.0] {
        terms.extend(
            source.dates.recurring((0..scores.len()).filter(|&period| side * scores[period] > HINT), years),
        );
    }
    let columns: Vec<Vec<Entry>> = terms.iter().map(|term| source.dates.column(term)).collect();
    let new = columns.iter().zip(terms).map(|(column, term)| (column.as_slice(), Some(term)));
    let mut candidates: Vec<_> = new.chain(known.iter().map(|&column| (column, None))).collect();
    let mut found = Vec::new();
    while found.len() < MOST_DATES {
        candidates.retain(|(column, _)| lean(column, &scores, MOST_OF_A_YEAR) > STANDS_OUT);
        let size = |(column, term): &(&[Entry], Option<EffectTerm>)| {
            lean(column, &scores, f64::INFINITY) * if term.is_none() { KNOWN_FIRST } else { 1.0 }
        };
        let sizes: Vec<f64> = candidates.iter().map(size).collect();
        // Of the dates that fell in the same weeks, the middle one is likeliest to do so again.
        let ties: Vec<usize> = (0..sizes.len()).filter(|&at| sizes[at] == range(&sizes)[1]).collect();
        let Some(&best) = ties.get(ties.len() / 2) else { break };
        let (column, term) = candidates.remove(best);
        column.iter().for_each(|entry| scores[entry.period as usize] = 0.0);
        found.extend(term);
    }
    found
}

/// The lags at which the scores follow the changes of a predictor's column.
pub fn acting_lags(column: &[Entry], scores: &[f64]) -> impl Iterator<Item = u8> {
    let (mut changes, mut last) = (Vec::new(), Entry { period: 0, value: 0.0 });
    for &entry in column {
        if entry.period > last.period + 1 && last.value != 0.0 {
            changes.push(Entry { period: last.period + 1, value: -std::mem::take(&mut last.value) });
        }
        changes.extend(
            (entry.value != last.value).then_some(Entry { value: entry.value - last.value, ..entry }),
        );
        last = entry;
    }
    LAGS.filter(move |&lag| {
        let later = scores.get(usize::from(lag)..).unwrap_or_default();
        let known = changes.partition_point(|change| (change.period as usize) < later.len());
        lean(&changes[..known], later, MOST_OF_A_YEAR) > STANDS_OUT
    })
}

/// The size of the mean score in a column's periods, in standard errors, with each score held within `limit`.
pub fn lean(column: &[Entry], scores: &[f64], limit: f64) -> f64 {
    let (mut sum, mut squares) = (0.0, f64::MIN_POSITIVE);
    for entry in column.iter().filter(|entry| !scores[entry.period as usize].is_nan()) {
        sum += f64::from(entry.value) * scores[entry.period as usize].clamp(-limit, limit);
        squares += f64::from(entry.value * entry.value);
    }
    sum.abs() / squares.sqrt()
}

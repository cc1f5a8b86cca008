//! Fills each hole with a forecast from the rows before it.

use crate::stats::{has_holes, is_never_negative};
use std::borrow::Cow;
use std::ops::Range;

/// The mean of this many rows shows a level, unless they would span over a season of the year.
pub const LEVEL_ROWS: usize = 8;
/// A hole takes its shape from the mean of this many seasons.
const SEASONS: usize = 3;
/// The share of the last value's departure from the level that each step keeps.
const FADE: f64 = 0.8;
/// The level before a short hole is measured on this many rows at most, so that many holes stay cheap.
const SAMPLED_ROWS: usize = 12;

/// What a hole is filled by: the longest and the shortest season, and how many rows show a level.
#[derive(Clone, Copy)]
pub struct Spans {
    pub seasons: [usize; 2],
    pub level_rows: usize,
}

/// A target with each hole filled from the rows before it, and a hole at the start from those after. With no value at
/// all, it is 0.
pub fn filled(mut values: Cow<'_, [f64]>, season: usize) -> Cow<'_, [f64]> {
    if has_holes(&values) {
        fill(values.to_mut(), Spans { seasons: [season; 2], level_rows: season.max(LEVEL_ROWS) });
    }
    values
}

/// The same in place, by any spans.
pub fn fill(values: &mut [f64], spans: Spans) {
    let first = values.iter().take_while(|value| value.is_nan()).count();
    if first == values.len() {
        return values.fill(0.0);
    }
    fill_forward(&mut values[first..], spans);
    if first > 0 {
        let end = values.len().min(first + (SEASONS + 1) * spans.seasons[0].max(LEVEL_ROWS));
        values[..end].reverse();
        fill_forward(&mut values[..end], spans);
        values[..end].reverse();
    }
}

fn fill_forward(values: &mut [f64], spans: Spans) {
    let (mut row, mut is_proportional) = (0, true);
    while let Some(known) = values[row..].iter().position(|value| value.is_nan()) {
        is_proportional &= is_never_negative(&values[row..row + known]);
        let start = row + known;
        row = start + values[start..].iter().take_while(|value| value.is_nan()).count();
        fill_hole(values, start..row, spans, is_proportional);
    }
}

/// The last seasons' shape, at the latest level. Shapes scale with the level if `is_proportional`.
fn fill_hole(values: &mut [f64], hole: Range<usize>, spans: Spans, is_proportional: bool) {
    let (past, rest) = values.split_at_mut(hole.start);
    let season = spans.seasons.into_iter().find(|&season| season < past.len()).unwrap_or(1);
    let shape = |row: usize| {
        if season == 1 {
            return 1.0;
        }
        let count = (row / season).min(SEASONS);
        (1..=count).map(|back| past[row - back * season]).sum::<f64>() / count as f64
    };
    // The longer the hole, the longer the run of rows that its level should rest on.
    let span = hole.len().clamp(spans.level_rows, SEASONS * spans.level_rows);
    let first = past.len().saturating_sub(span).max(if season > 1 { season } else { 0 });
    let rows = (first..past.len()).rev().step_by(span.div_ceil(hole.len().max(SAMPLED_ROWS)));
    let count = rows.len() as f64;
    let (actual, shaped) =
        rows.fold((0.0, 0.0), |(actual, shaped), row| (actual + past[row], shaped + shape(row)));
    let expected = |row: usize| match (is_proportional, shaped > 0.0) {
        (true, true) => shape(row) * (actual / shaped),
        (true, false) => shape(row),
        (false, _) => shape(row) + (actual - shaped) / count,
    };
    let mut departure = past[past.len() - 1] - expected(past.len() - 1);
    for (step, value) in rest[..hole.len()].iter_mut().enumerate() {
        departure *= FADE;
        let usual = expected(past.len() + step % season);
        // A closed time stays closed.
        *value = if is_proportional { usual + departure.clamp(-usual, usual) } else { usual + departure };
    }
}

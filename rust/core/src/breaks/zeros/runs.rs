//! Runs of zeros that are too long for how often the series sells: closures, stock-outs, launches and stops.

use crate::breaks::belief::recurs;
use crate::breaks::cycles::Cycles;
use crate::breaks::episode::Episode;
use crate::elementary::ln;
use crate::holes::LEVEL_ROWS;
use crate::stats::{ramp, range};
use std::ops::Range;

/// The log-likelihood ratios at which a run begins to be believed, and is believed fully. The longest chance run in
/// ten years of days has about 8.
const EVIDENCE: [f64; 2] = [10.0, 16.0];
/// No shorter run can reach that.
const SHORTEST_RUN: usize = 3;
/// A run is compared with this many seasons on each side, or with as many as it is long.
const SEASONS: usize = 8;

pub fn find(values: &[f64], cycles: &Cycles) -> Vec<Episode> {
    let mut found = unusual(values, cycles.stride(1));
    let spans: Vec<Range<usize>> = found.iter().map(|run| run.rows.clone()).collect();
    for run in &mut found {
        run.belief *= 1.0 - off_season(&run.rows, &spans, values.len(), cycles);
    }
    found.retain(|run| run.belief > 0.0);
    found
}

/// Blanks the runs that are believed, off-seasons among them.
pub fn blank_runs(values: &mut [f64], season: usize) {
    for run in
        unusual(values, (LEVEL_ROWS - 1).next_multiple_of(season)).iter().filter(|run| run.is_believed())
    {
        values[run.rows.clone()].fill(f64::NAN);
    }
}

fn unusual(values: &[f64], stride: usize) -> Vec<Episode> {
    if range(values)[0] != 0.0 {
        return Vec::new();
    }
    let long = runs(values).filter(|rows| rows.len() >= SHORTEST_RUN && !repeats(values, rows, stride));
    long.filter_map(|rows| judge(values, rows, stride)).collect()
}

/// Each run starts with a zero, and ends before the next sale. Holes do not end it.
fn runs(values: &[f64]) -> impl Iterator<Item = Range<usize>> {
    let mut end = 0;
    std::iter::from_fn(move || {
        let start = end + values[end..].iter().position(|&value| value == 0.0)?;
        end = values[start..].iter().position(|&value| value > 0.0).map_or(values.len(), |sale| start + sale);
        Some(start..end)
    })
}

/// Whether the season before hardly sold at these rows either, as with nights and weekends. This spares the full test.
fn repeats(values: &[f64], rows: &Range<usize>, stride: usize) -> bool {
    if rows.len() > stride || rows.start < stride {
        return false;
    }
    values[rows.start - stride..rows.end - stride].iter().filter(|&&value| value > 0.0).count() < SHORTEST_RUN
}

/// Tests whether the run has the same chance of a sale as the rows around it, at the places in the season that sell.
fn judge(values: &[f64], rows: Range<usize>, stride: usize) -> Option<Episode> {
    let seasons = SEASONS.max(rows.len() / stride);
    let (mut held, mut seen, mut sold, mut roots) = (0.0, 0.0, 0.0, 0.0);
    for first in rows.clone().take(stride) {
        let inside = (first..rows.end).step_by(stride);
        let before = (1..=seasons.min(first / stride)).map(|back| first - back * stride);
        let after = (first + inside.len() * stride..values.len()).step_by(stride).take(seasons);
        let (mut seen_here, mut sold_here) = (0.0, 0.0);
        for value in before.chain(after).map(|row| values[row]).filter(|value| !value.is_nan()) {
            seen_here += 1.0;
            sold_here += f64::from(u8::from(value > 0.0));
            roots += value.sqrt();
        }
        let is_closed = seen_here > 0.0 && sold_here == 0.0;
        if !is_closed {
            held += inside.filter(|&row| values[row] == 0.0).count() as f64;
            (seen, sold) = (seen + seen_here, sold + sold_here);
        }
    }
    if sold == 0.0 {
        return None;
    }
    let belief = ramp(entropy(sold, seen + held) - entropy(sold, seen), EVIDENCE);
    let has_ended = rows.end < values.len();
    (belief > 0.0).then(|| Episode {
        rows,
        has_ended,
        held,
        size: -roots / seen,
        remaining: 1.0,
        width: 1,
        first_odds: 0.0,
        belief,
    })
}

/// Minus the log-likelihood of `sold` sales in `rows` rows, at their own rate.
fn entropy(sold: f64, rows: f64) -> f64 {
    [sold, rows - sold].into_iter().filter(|&count| count > 0.0).map(|count| count * ln(rows / count)).sum()
}

/// From 0 to 1: how surely other `runs` lie at the same time of the month or the year as these rows.
fn off_season(rows: &Range<usize>, runs: &[Range<usize>], len: usize, cycles: &Cycles) -> f64 {
    let longer = cycles.recurrences().filter(|each| each.slack > 0 && each.lag > rows.len() as f64);
    let beliefs = longer.map(|recurrence| {
        recurs(recurrence.lag, |offset| {
            let [start, end] = [rows.start, rows.end].map(|row| row.saturating_add_signed(offset).min(len));
            let (low, high) = (start.saturating_sub(recurrence.slack), end + recurrence.slack);
            let near =
                runs[runs.partition_point(|run| run.end <= low)..].iter().take_while(|run| run.start < high);
            let shared: usize =
                near.filter(|run| *run != rows).map(|run| run.end.min(high) - run.start.max(low)).sum();
            (end > start).then(|| shared as f64 / (end - start) as f64)
        })
    });
    beliefs.fold(0.0, f64::max)
}

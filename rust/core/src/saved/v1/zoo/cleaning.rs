//! How tercet 0.1.0 cleaned the values that terms read. A migrated model keeps what this gives as its `Repairs`.

use crate::simd::vectorised;
use crate::stats::{range, sample};
use std::ops::Range;

/// The target as terms read it: without outages and lone wild values, and with no holes.
pub fn cleaned(mut values: Vec<f64>, season: usize) -> Vec<f64> {
    blank_outages(&mut values, season);
    tame_wild_values(&mut values, season);
    fill_from_the_past(&mut values, season);
    values
}

/// A hole repeats the last season, moved by the latest change from it, which fades.
fn fill_from_the_past(values: &mut [f64], season: usize) {
    for at in 1..values.len() {
        if values[at].is_nan() {
            values[at] = match at.checked_sub(season + 1) {
                Some(before) if season > 1 => values[before + 1] + 0.8 * (values[at - 1] - values[before]),
                _ => values[at - 1],
            };
        }
    }
}

/// Tames the few values that leap over a wide fence and come back, as a meter's glitches do. One of
/// them would otherwise spoil every long average after it. Peaks that recur with the season stay.
fn tame_wild_values(values: &mut [f64], season: usize) {
    const FENCE: f64 = 3.0;
    const LONGEST_LEAP: usize = 3;
    let usual = |mut sample: Vec<f64>| {
        let (skipped, last) =
            (sample.len() / 50 + 1, sample.len().checked_sub(1).filter(|last| *last >= 15)?);
        Some([skipped, last - skipped].map(|rank| *sample.select_nth_unstable_by(rank, f64::total_cmp).1))
    };
    let is_beyond = |[low, high]: [f64; 2], fence: f64, value: f64| {
        (value < low - fence * (high - low)) | (value > high + fence * (high - low))
    };
    // A sample clears most series. It is no basis for a change, since it may miss a place in the season.
    let is_suspect = |usual: &[f64; 2]| range(values).iter().any(|&end| is_beyond(*usual, 0.5 * FENCE, end));
    let all = usual(sample(values, 500)).filter(is_suspect).and_then(|_| usual(sample(values, usize::MAX)));
    let Some([low, high]) = all.filter(|[low, high]| low < high) else { return };
    let wild: Vec<bool> = values.iter().map(|&value| is_beyond([low, high], FENCE, value)).collect();
    for rows in passing_runs(&wild, season).filter(|rows| rows.len() <= LONGEST_LEAP) {
        values[rows].iter_mut().for_each(|value| *value = value.clamp(low, high));
    }
}

/// An outage is logged as one value, mostly 0, far below all others. Lags would replay it a week later.
fn blank_outages(values: &mut [f64], season: usize) {
    const LEAST_ROWS: usize = 30;
    const MOST_SHARE: f64 = 0.08;
    let [floor, high] = range(values);
    let near = floor + (high - floor) / 4.0;
    let (at_floor, near_floor) = vectorised(
        #[inline(always)]
        || {
            let count = |(at, below): (usize, usize), &value: &f64| {
                (at + usize::from(value == floor), below + usize::from(value <= near))
            };
            values.iter().fold((0, 0), count)
        },
    );
    if values.len() >= LEAST_ROWS
        && near_floor == at_floor
        && at_floor as f64 <= MOST_SHARE * values.len() as f64
    {
        let is_out: Vec<bool> = values.iter().map(|&value| value == floor).collect();
        // The first value must stay, for holes to be filled from.
        passing_runs(&is_out, season)
            .filter(|rows| rows.start > 0)
            .for_each(|rows| values[rows].fill(f64::NAN));
    }
}

/// The runs of marked rows that neither recur with the season nor may be a new level, as two or more at
/// the very end may.
fn passing_runs(marks: &[bool], season: usize) -> impl Iterator<Item = Range<usize>> {
    let recurs = move |rows: &Range<usize>| {
        let lags = [season, 7 * season, 52 * season].into_iter().filter(|_| season > 1);
        let echoes =
            rows.clone().flat_map(|at| lags.clone().flat_map(move |lag| [at.wrapping_sub(lag), at + lag]));
        echoes.filter(|row| !rows.contains(row)).any(|row| marks.get(row) == Some(&true))
    };
    let runs = marks.chunk_by(|one, next| one == next).scan(0, |start, run| {
        *start += run.len();
        Some(*start - run.len()..*start)
    });
    runs.filter(move |rows| marks[rows.start] && (rows.len() == 1 || rows.end < marks.len()) && !recurs(rows))
}

/// Zeros that pad a steady seller up to its launch say nothing of it. Intermittent demand keeps its own.
pub fn rows_before_launch(target: &[f64]) -> usize {
    const LEAST_ROWS: usize = 7;
    let is_idle = |value: &f64| *value == 0.0 || value.is_nan();
    let (padding, rest) = target.split_at(target.iter().take_while(|value| is_idle(value)).count());
    let pauses = || rest.split(|value| *value != 0.0).map(<[f64]>::len);
    let is_steady = || 6 * pauses().sum::<usize>() <= rest.len() && pauses().all(|pause| pause < LEAST_ROWS);
    if padding.len().min(rest.len()) >= LEAST_ROWS && is_steady() { padding.len() } else { 0 }
}

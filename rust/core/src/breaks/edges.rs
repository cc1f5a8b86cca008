//! Judges one surprising jump by the jumps around it, and by those of other seasons.

use super::belief::recurs;
use super::cycles::{Cycles, Recurrence};
use super::episode::LONGEST_WILD;
use super::jumps::Jumps;

/// The noise near an edge is that of this many widths, and of twice as many rows at least.
const LOCAL_WIDTHS: usize = 4;
/// A stormy spell lasts about this many seasons.
const LOCAL_SEASONS: usize = 2;
/// A season's own jumps vary by this share, with the level or the weather.
const SEASONAL_NOISE: f64 = 0.125;

/// The top of the first surprise from `row` on that is over `fence`. A jump shows in all rows within its width.
pub fn next(jumps: &Jumps, row: usize, fence: f64) -> Option<usize> {
    let surprises = &jumps.surprises;
    let first = row + surprises.get(row..)?.iter().position(|surprise| surprise.abs() > fence)?;
    let height = |row: usize| surprises[row] * surprises[first].signum();
    let near = first..(first + jumps.width).min(surprises.len());
    Some(near.fold(first, |top, row| if height(row) > height(top) { row } else { top }))
}

/// The surprise at `edge`, less what is only more of a slope that the jumps beside it have too, as in an epidemic.
pub fn abrupt_part(jumps: &Jumps, edge: usize) -> f64 {
    let surprise = jumps.surprises[edge];
    let slope =
        |row: usize| jumps.surprises.get(row).map_or(0.0, |other| (other * surprise.signum()).max(0.0));
    // A break may begin within a row, and so take two to show in full.
    let after = if jumps.width > 1 { slope(edge + jumps.width) } else { 0.0 };
    surprise.abs() - slope(edge - jumps.width) - after
}

/// The noise around `edge`: the larger of that of the last jumps, of the last seasons, and of its place in the season.
pub fn local_noise(jumps: &Jumps, edge: usize, cycles: &Cycles) -> f64 {
    let lately = noise_over(jumps, edge, LOCAL_WIDTHS * jumps.width.max(2));
    let these_seasons = noise_over(jumps, edge, LOCAL_SEASONS * cycles.level_rows);
    lately.max(these_seasons).max(SEASONAL_NOISE * jumps.usual(edge).abs())
}

/// The root mean square of the `span` surprises before `edge`, or at the start of a series after it.
fn noise_over(jumps: &Jumps, edge: usize, span: usize) -> f64 {
    let (width, len) = (jumps.width, jumps.surprises.len());
    let rows = if edge > 2 * width + LONGEST_WILD {
        (edge + 1 - width).saturating_sub(span)..edge + 1 - width
    } else {
        (edge + 2 * width).min(len)..(edge + 2 * width + span).min(len)
    };
    // In units of the edge's own surprise, as the squares of extreme values would overflow.
    let unit = jumps.surprises[edge].abs();
    let shares =
        jumps.surprises[rows].iter().filter(|other| !other.is_nan()).map(|other| other * unit.recip());
    let (count, squares) = shares.fold((0usize, 0.0), |(count, sum), share| (count + 1, sum + share * share));
    unit * (squares / count.max(1) as f64).sqrt()
}

/// From 0 to 1: how surely the jump at `edge` recurs at some lag.
pub fn recurrence(jumps: &Jumps, edge: usize, cycles: &Cycles) -> f64 {
    let mut surest = 0.0;
    for Recurrence { lag, slack } in cycles.recurrences() {
        let is_seasonal = lag < (cycles.longest + 1) as f64;
        // What follows the calendar comes at the same time of day, give or take a change of the clocks.
        let day = if slack > 0 { cycles.per_day as isize } else { 1 };
        let (days, hour) = (if slack > 0 { (slack + jumps.width / 2) as isize / day } else { 0 }, day / 24);
        let slips = || {
            (-days..=days).flat_map(|days| {
                (-hour..=hour).step_by(hour.max(1) as usize).map(move |rows| days * day + rows)
            })
        };
        let largest_echo = |offset: isize| {
            let offset = (offset + day / 2).div_euclid(day) * day;
            slips().filter_map(|slip| echo(jumps, edge, offset, slip, is_seasonal)).reduce(f64::max)
        };
        surest = recurs(lag, largest_echo).max(surest);
        if surest == 1.0 {
            break;
        }
    }
    surest
}

/// The share of the surprise at `edge` that shows `offset` and `slip` rows later.
fn echo(jumps: &Jumps, edge: usize, offset: isize, slip: isize, is_seasonal: bool) -> Option<f64> {
    let row = edge.checked_add_signed(offset + slip).filter(|row| row.abs_diff(edge) >= jumps.width)?;
    let (size, surprise) = (jumps.size(row)?, jumps.surprises[edge]);
    if jumps.surprises[row].is_nan() {
        return None;
    }
    if !is_seasonal {
        return Some(jumps.surprises[row] / surprise);
    }
    // A jump that recurs with the season is usual there, and no surprise, so its size must tell.
    let share = (size - jumps.usual(edge)) / surprise;
    // A jump at a neighbouring place is no echo if the edge's own neighbour has it too.
    let neighbour = edge.checked_add_signed(slip).filter(|_| slip != 0).and_then(|row| jumps.size(row));
    Some(neighbour.map_or(share, |neighbour| share.min((size - neighbour) / surprise)))
}

//! Judges one surprising step by the steps around it, and by those of other seasons.

use super::belief::recurs;
use super::cycles::{Cycles, Recurrence};
use super::episode::LONGEST_WILD;
use super::steps::Steps;

/// The noise near an edge is that of this many widths, and of twice as many rows at least.
const LOCAL_WIDTHS: usize = 4;
/// A stormy spell lasts about this many seasons.
const LOCAL_SEASONS: usize = 2;
/// A season's own steps vary by this share, with the level or the weather.
const SEASONAL_NOISE: f64 = 0.125;

/// The top of the first surprise from `row` on that is over `fence`. A step shows in all rows within its width.
pub fn next(steps: &Steps, row: usize, fence: f64) -> Option<usize> {
    let surprises = &steps.surprises;
    let first = row + surprises.get(row..)?.iter().position(|surprise| surprise.abs() > fence)?;
    let height = |row: usize| surprises[row] * surprises[first].signum();
    let near = first..(first + steps.width).min(surprises.len());
    Some(near.fold(first, |top, row| if height(row) > height(top) { row } else { top }))
}

/// The surprise at `edge`, less what is only more of a slope that the steps beside it have too, as in an epidemic.
pub fn abrupt_part(steps: &Steps, edge: usize) -> f64 {
    let surprise = steps.surprises[edge];
    let slope =
        |row: usize| steps.surprises.get(row).map_or(0.0, |other| (other * surprise.signum()).max(0.0));
    // A break may begin within a row, and so take two to show in full.
    let after = if steps.width > 1 { slope(edge + steps.width) } else { 0.0 };
    surprise.abs() - slope(edge - steps.width) - after
}

/// The noise around `edge`: the larger of that of the last steps, of the last seasons, and of its place in the season.
pub fn local_noise(steps: &Steps, edge: usize, cycles: &Cycles) -> f64 {
    let lately = noise_over(steps, edge, LOCAL_WIDTHS * steps.width.max(2));
    let these_seasons = noise_over(steps, edge, LOCAL_SEASONS * cycles.level_rows);
    lately.max(these_seasons).max(SEASONAL_NOISE * steps.usual(edge).abs())
}

/// The root mean square of the `span` surprises before `edge`, or at the start of a series after it.
fn noise_over(steps: &Steps, edge: usize, span: usize) -> f64 {
    let (width, len) = (steps.width, steps.surprises.len());
    let rows = if edge > 2 * width + LONGEST_WILD {
        (edge + 1 - width).saturating_sub(span)..edge + 1 - width
    } else {
        (edge + 2 * width).min(len)..(edge + 2 * width + span).min(len)
    };
    // In units of the edge's own surprise, as the squares of extreme values would overflow.
    let unit = steps.surprises[edge].abs();
    let shares =
        steps.surprises[rows].iter().filter(|other| !other.is_nan()).map(|other| other * unit.recip());
    let (count, squares) = shares.fold((0usize, 0.0), |(count, sum), share| (count + 1, sum + share * share));
    unit * (squares / count.max(1) as f64).sqrt()
}

/// From 0 to 1: how surely the step at `edge` recurs at some lag.
pub fn recurrence(steps: &Steps, edge: usize, cycles: &Cycles) -> f64 {
    let mut surest = 0.0;
    for Recurrence { lag, slack } in cycles.recurrences() {
        let is_seasonal = lag < (cycles.longest + 1) as f64;
        // What follows the calendar comes at the same time of day, give or take a change of the clocks.
        let day = if slack > 0 { cycles.per_day as isize } else { 1 };
        let (days, hour) = (if slack > 0 { (slack + steps.width / 2) as isize / day } else { 0 }, day / 24);
        let slips = || {
            (-days..=days).flat_map(|days| {
                (-hour..=hour).step_by(hour.max(1) as usize).map(move |rows| days * day + rows)
            })
        };
        let largest_echo = |offset: isize| {
            let offset = (offset + day / 2).div_euclid(day) * day;
            slips().filter_map(|slip| echo(steps, edge, offset, slip, is_seasonal)).reduce(f64::max)
        };
        surest = recurs(lag, largest_echo).max(surest);
        if surest == 1.0 {
            break;
        }
    }
    surest
}

/// The share of the surprise at `edge` that shows `offset` and `slip` rows later.
fn echo(steps: &Steps, edge: usize, offset: isize, slip: isize, is_seasonal: bool) -> Option<f64> {
    let row = edge.checked_add_signed(offset + slip).filter(|row| row.abs_diff(edge) >= steps.width)?;
    let (size, surprise) = (steps.size(row)?, steps.surprises[edge]);
    if steps.surprises[row].is_nan() {
        return None;
    }
    if !is_seasonal {
        return Some(steps.surprises[row] / surprise);
    }
    // A step that recurs with the season is usual there, and no surprise, so its size must tell.
    let share = (size - steps.usual(edge)) / surprise;
    // A step at a neighbouring place is no echo if the edge's own neighbour has it too.
    let neighbour = edge.checked_add_signed(slip).filter(|_| slip != 0).and_then(|row| steps.size(row));
    Some(neighbour.map_or(share, |neighbour| share.min((size - neighbour) / surprise)))
}

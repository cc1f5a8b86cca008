//! The grid that `freq=` states, checked against the stamps.

use super::civil::{MonthDay, weekday};
use super::detect::Detected;
use super::grid::{Axis, Snap};
use super::opening::Opening;
use super::span::{Length, Side};
use super::{Clock, Clues, DAY, Grid, HOUR, Span, WEEK};
use crate::{Error, Result};

/// So many gaps show a coarser step if they are nearly all single steps of it.
const FEWEST_EVEN_GAPS: usize = 3;
/// So many show it even with rows absent: by chance, they would hardly all be multiples of it.
const FEWEST_GAPS: usize = 8;
/// Working days may have a stray weekend day for every so many days.
const DAYS_PER_STRAY: usize = 50;

/// The grid of `freq`: on the data's own anchor, or else in bins. `found` is what the stamps alone suggest.
pub(super) fn stated(freq: &Span, found: Option<&Detected>, runs: &[&[i64]], clues: &Clues) -> Result<Grid> {
    let grid = anchored_step(freq, runs, clues)?;
    let fits = grid.misfits(runs) == 0;
    let has_anchor = clues.labels || has_stated_anchor(&grid, freq);
    if clues.aggregate && !(fits && has_anchor) && !found.is_some_and(|found| is_coarser(found, &grid, clues))
    {
        return Ok(bins(grid, freq, runs));
    }
    if let Some(found) = found {
        check_step(freq, found, &grid, fits, clues)?;
    }
    if !has_anchor {
        return Err(Error::Option(format!(
            "freq={freq} names other days than the stamps have ({}): correct it, or leave it out",
            grid.describe()
        )));
    }
    Ok(grid.allowing_moved_days(runs))
}

fn is_same_step(one: &Grid, other: &Grid) -> bool {
    one.step == other.step && one.step_seconds() == other.step_seconds()
}

/// Whether the stamps plainly keep to a longer step than `grid`'s, and the user has not said that rows are absent.
fn is_coarser(found: &Detected, grid: &Grid, clues: &Clues) -> bool {
    let is_longer = match (found.grid.step_seconds(), grid.step_seconds()) {
        (Some(own), Some(stated)) => own > stated,
        _ => found.grid.step > grid.step,
    };
    let is_even = found.gaps >= FEWEST_EVEN_GAPS && 10 * found.single_steps >= 9 * found.gaps;
    is_longer && !clues.sparse && (is_even || (found.gaps >= FEWEST_GAPS && found.is_regular()))
}

fn check_step(freq: &Span, found: &Detected, grid: &Grid, fits: bool, clues: &Clues) -> Result<()> {
    if is_same_step(&found.grid, grid) || (fits && !is_coarser(found, grid, clues)) {
        return Ok(());
    }
    let spacing =
        if found.is_regular() { format!("{} apart", found.grid.step_text()) } else { "irregular".into() };
    let remedy = if fits || clues.aggregate {
        "leave freq= out, or say what the absent rows mean with missing_rows="
    } else {
        "correct freq=, or add aggregate= (such as 'sum' or 'mean') to gather the rows into such periods"
    };
    Err(Error::Option(format!(
        "freq={freq} means steps of {}, but the stamps are {spacing}: {remedy}",
        grid.step_text()
    )))
}

/// Whether a grid lies on the weekday, the month and the side of it that `freq` names, if it names any.
fn has_stated_anchor(grid: &Grid, freq: &Span) -> bool {
    let Axis::Months { day, .. } = grid.axis else {
        let is_weekly = grid.has_calendar() && grid.step % WEEK == 0;
        return !is_weekly || freq.anchor.is_none_or(|anchor| anchor == weekday(grid.phase / DAY));
    };
    let has_day = match freq.side {
        None => return true,
        Some(Side::First) => matches!(day, MonthDay::Day(1) | MonthDay::FirstWorkday),
        Some(Side::Last) => matches!(day, MonthDay::END | MonthDay::LastWorkday),
    };
    has_day && freq.anchor.is_none_or(|month| (grid.phase - month) % grid.step.min(12) == 0)
}

/// Closes the weekends for a `freq` of working days or hours, unless the stamps have closed them already.
pub(super) fn on_working_days(grid: Grid, freq: &Span, runs: &[&[i64]]) -> Result<Grid> {
    let Some(steps) = grid.steps_in(DAY).filter(|_| freq.workdays) else { return Ok(grid) };
    let mut clock = Clock::new(grid.zone());
    for run in runs {
        let mut days: Vec<i64> = run.iter().map(|&stamp| clock.wall(stamp).div_euclid(DAY)).collect();
        days.dedup();
        let weekend_days: Vec<i64> = days.iter().copied().filter(|&day| weekday(day) >= 5).collect();
        if weekend_days.len() > 1.max(days.len() / DAYS_PER_STRAY) {
            return Err(Error::Option(format!(
                "freq={freq} means Monday to Friday, but there are rows at weekends, such as {}: correct freq=, or \
                 drop those rows",
                Clock::new(None).text(weekend_days[0] * DAY, false)
            )));
        }
    }
    if grid.opening.as_ref().is_some_and(|opening| opening.weekdays().iter().all(|&day| day < 5)) {
        return Ok(grid);
    }
    Ok(Grid { axis: Axis::Wall, opening: Opening::monday_to_friday(steps), ..grid }.on_wall_anchor(runs))
}

fn anchored_step(freq: &Span, runs: &[&[i64]], clues: &Clues) -> Result<Grid> {
    let zone = clues.zone.as_ref();
    let (axes, step): (&[Axis], i64) = match (freq.length, clues.calendar) {
        (Length::Steps(step), false) => (&[Axis::Numbers], step),
        (Length::Steps(_), true) => {
            return Err(Error::Option(format!(
                "freq={freq} has no unit, but the stamps are times: write it like '1h' or '1d'"
            )));
        }
        (_, false) => {
            return Err(Error::Option(format!(
                "freq={freq} is a length of time, but the rows have no dates: name a column of dates with time=, \
                 or leave freq= out"
            )));
        }
        (Length::Months(months), _) => (&[Axis::Months { day: MonthDay::END, time: 0 }], months),
        (Length::Micros(micros), _) if micros % DAY != 0 && zone.is_some() => {
            (&[Axis::Elapsed, Axis::Wall], micros)
        }
        (Length::Micros(micros), _) => (&[Axis::Wall, Axis::Elapsed], micros),
        (Length::Days(days), _) => (&[Axis::Wall, Axis::Elapsed], days.saturating_mul(DAY)),
    };
    let grids = axes.iter().map(|&axis| Grid::new(axis, step, zone)).filter(|grid| grid.validate().is_ok());
    grids
        .map(|grid| grid.anchored(runs))
        .min_by_key(|grid| grid.misfits(runs))
        .ok_or_else(|| Error::Option(format!("freq={freq} must be above zero and under 10,000 years")))
}

/// Periods with their usual bounds: whole hours, local midnights, Mondays, firsts of the month.
fn bins(grid: Grid, freq: &Span, runs: &[&[i64]]) -> Grid {
    let step = grid.step;
    let (axis, phase) = match grid.axis {
        Axis::Numbers => (Axis::Numbers, 0),
        Axis::Months { .. } => {
            let (day, usual) = if freq.ends { (MonthDay::END, 11) } else { (MonthDay::Day(1), 0) };
            (Axis::Months { day, time: 0 }, freq.anchor.unwrap_or(usual))
        }
        _ if step % WEEK == 0 => {
            (Axis::Wall, (freq.anchor.unwrap_or(if freq.ends { 6 } else { 0 }) - 3) * DAY)
        }
        _ if step <= HOUR && grid.zone.is_some() => {
            let stamp = runs.iter().find_map(|run| run.last().copied()).unwrap_or(0);
            (Axis::Elapsed, stamp - Clock::new(grid.zone()).wall(stamp))
        }
        _ => (Axis::Wall, 0),
    };
    Grid {
        axis,
        phase: phase.rem_euclid(step),
        snap: if freq.ends { Snap::Forward } else { Snap::Back },
        ..grid
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::time::infer;

    /// The grid of stamps on these days, of which day 4 is a Monday.
    fn described(days: impl Iterator<Item = i64>, freq: &str) -> Result<String> {
        let run: Vec<i64> = days.map(|day| day * DAY).collect();
        let clues = Clues { calendar: true, freq: Some(Span::parse("freq", freq)?), ..Clues::default() };
        Ok(infer(&[&run], &clues)?.describe())
    }

    #[test]
    fn a_freq_must_have_the_step_and_the_weekday_of_the_stamps() {
        let mondays = || (0..30).filter(|week| week % 4 != 3).map(|week| 4 + 7 * week);
        assert_eq!(described(mondays(), "W").unwrap(), "1 week, on Mondays");
        for freq in ["W-SUN", "1d", "2w"] {
            assert!(matches!(described(mondays(), freq), Err(Error::Option(_))), "{freq}");
        }
    }

    #[test]
    fn working_days_have_no_weekends() {
        assert_eq!(described(4..8, "B").unwrap(), "1 day, Monday to Friday");
        assert!(matches!(described(4..40, "B"), Err(Error::Option(_))));
    }
}

//! The grid of a table, from its stamps and the user's options.

use super::census::find_opening;
use super::civil::MonthDay;
use super::detect::Detected;
use super::grid::{Axis, Snap};
use super::opening::Opening;
use super::span::Length;
use super::{Clock, DAY, Grid, HOUR, Span, WEEK, Zone};
use crate::{Error, Result};

/// About how many stamps decide the step. All of them are checked against it afterwards.
const SAMPLE: usize = 100_000;

/// What is known besides the stamps.
#[derive(Debug, Clone, Default)]
pub struct Clues {
    /// The stamps are times, not whole numbers.
    pub calendar: bool,
    pub zone: Option<Zone>,
    pub freq: Option<Span>,
    /// Readings may be gathered into the periods of `freq`.
    pub aggregate: bool,
    /// The user has said what absent rows mean, so there may be many.
    pub sparse: bool,
    /// Absent rows are zeros.
    pub zeros: bool,
}

/// The grid of `runs`, each of which is one series' stamps in order.
pub fn infer(runs: &[&[i64]], clues: &Clues) -> Result<Grid> {
    let mut runs = runs.to_vec();
    runs.dedup();
    let stride = 1 + runs.iter().map(|run| run.len()).sum::<usize>() / SAMPLE;
    let long = runs.iter().copied().filter(|run| run.len() > 1);
    let sample: Vec<&[i64]> = long.step_by(stride.min(1 + runs.len() / 100)).collect();
    let found = Detected::find(clues.calendar, clues.zone.as_ref(), &sample);

    let grid = match (&clues.freq, &found) {
        (Some(freq), found) => stated(freq, found.as_ref(), &runs, clues)?,
        (None, Some(found)) => found.grid.clone().allowing_moved_days(&sample),
        (None, None) if !clues.calendar => Grid::counting(),
        (None, None) => {
            return Err(Error::Data(
                "no series has two different stamps, so the frequency is unknown: give freq=, such as '1d'"
                    .into(),
            ));
        }
    };
    // With freq= and zeros for absent rows, the user has asked for every step.
    let every_step = clues.zeros && clues.freq.is_some();
    let unbroken =
        sample.len() == runs.len() && !grid.has_bins() && found.as_ref().is_none_or(Detected::is_unbroken);
    let mut grid = if every_step || unbroken { grid } else { with_closed_times(grid, &runs) };
    // A row at the weekend contradicts working days, and must not open that day for good.
    if let (Some(freq), Some(day)) = (&clues.freq, grid.steps_in(DAY))
        && freq.workdays
        && grid
            .opening
            .as_ref()
            .is_none_or(|open| day == 1 && open.weekdays().iter().any(|&weekday| weekday >= 5))
    {
        grid =
            Grid { axis: Axis::Wall, opening: Opening::monday_to_friday(day), ..grid }.on_wall_anchor(&runs);
    }
    match found {
        Some(found) if clues.freq.is_none() && !is_believable(&found, &grid, clues) => {
            Err(irregular(&grid, &sample))
        }
        _ => Ok(grid),
    }
}

fn with_closed_times(grid: Grid, runs: &[&[i64]]) -> Grid {
    if grid.steps_in(DAY).is_none() {
        return grid;
    }
    let wall = Grid { axis: Axis::Wall, ..grid.clone() }.on_wall_anchor(runs);
    match find_opening(&wall, runs) {
        Some(opening) if grid.axis == Axis::Wall || wall.misfits(runs) <= grid.misfits(runs) => {
            Grid { opening: Some(opening), ..wall }
        }
        _ => grid,
    }
}

impl Grid {
    /// The finer grid of a run of evenly spaced readings; `None` if they are not so, or too few to tell.
    pub fn of_readings(&self, run: &[i64]) -> Option<Self> {
        let found = Detected::find(self.has_calendar(), self.zone(), &[run])?;
        if found.gaps < 3 || 4 * found.single_steps < 3 * found.gaps {
            return None;
        }
        Some(if found.is_unbroken() { found.grid } else { with_closed_times(found.grid, &[run]) })
    }

    fn on_wall_anchor(self, runs: &[&[i64]]) -> Self {
        if self.has_bins() { Self { phase: 0, ..self } } else { self.anchored(runs) }
    }
}

/// Any stamps lie on some fine grid. This says whether the data can be said to have that step.
fn is_believable(found: &Detected, grid: &Grid, clues: &Clues) -> bool {
    let natural = grid.step_seconds().is_none_or(|step| step >= 3600.0);
    let open_share =
        grid.steps_in(WEEK).zip(grid.per_week()).map_or(1.0, |(all, open)| open as f64 / all as f64);
    found.is_regular() || found.length * open_share <= 2.0 * found.gaps as f64 || (clues.sparse && natural)
}

fn irregular(grid: &Grid, sample: &[&[i64]]) -> Error {
    let mut stamps = sample.first().map_or(Vec::new(), |run| run.to_vec());
    stamps.dedup();
    let shown: Vec<String> = stamps.iter().take(4).map(|&stamp| grid.stamp_text(stamp)).collect();
    Error::Data(format!(
        "the stamps are irregular ({}, ...): put them on a grid with freq= and aggregate=, such as freq='1d', \
         aggregate='mean'. If rows are merely absent, say what that means with missing_rows='zero' or 'unknown'",
        shown.join(", ")
    ))
}

/// The grid of `freq=`: on the data's own anchor, or else in bins.
fn stated(freq: &Span, found: Option<&Detected>, runs: &[&[i64]], clues: &Clues) -> Result<Grid> {
    let grid = anchored_step(freq, runs, clues)?;
    let fits = grid.misfits(runs) == 0;
    if !fits && clues.aggregate {
        return Ok(bins(grid, freq, runs));
    }
    let Some(found) = found else { return Ok(grid) };
    let same = found.grid.step == grid.step && found.grid.step_seconds() == grid.step_seconds();
    let plainly_coarser = found.gaps >= 3 && 10 * found.single_steps >= 9 * found.gaps && !clues.sparse;
    if same || (fits && !plainly_coarser) {
        return Ok(grid.allowing_moved_days(runs));
    }
    let spacing =
        if found.is_regular() { format!("{} apart", found.grid.step_text()) } else { "irregular".into() };
    let remedy = if fits {
        "leave freq= out, or say what the absent rows mean with missing_rows="
    } else {
        "correct freq=, or add aggregate= (such as 'sum' or 'mean') to gather the rows into such periods"
    };
    Err(Error::Option(format!(
        "freq={freq} means steps of {}, but the stamps are {spacing}: {remedy}",
        grid.step_text()
    )))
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

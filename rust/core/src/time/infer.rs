//! The grid of a table, from its stamps and the user's options.

use super::census::find_opening;
use super::detect::Detected;
use super::grid::Axis;
use super::stated::{on_working_days, stated};
use super::{DAY, Grid, Span, WEEK, Zone};
use crate::{Error, Result};

/// About how many stamps decide the step. All of them are checked against it afterwards.
const SAMPLE: usize = 100_000;
/// They come from about this many series at least, however long those are.
const FEWEST_RUNS: usize = 100;

/// What is known besides the stamps.
#[derive(Debug, Clone, Default)]
pub struct Clues {
    /// The stamps are times, not whole numbers.
    pub calendar: bool,
    pub zone: Option<Zone>,
    pub freq: Option<Span>,
    /// The stamps stand for periods, as `2024-03` does, so that they have no day of their own.
    pub labels: bool,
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
    let sample: Vec<&[i64]> = long.step_by(stride.min(1 + runs.len() / FEWEST_RUNS)).collect();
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
    if let Some(freq) = &clues.freq {
        grid = on_working_days(grid, freq, &runs)?;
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

    pub(super) fn on_wall_anchor(self, runs: &[&[i64]]) -> Self {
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

//! A series as Tetragon reads it: its latest values, as shares of any capacity, on its clock and without its breaks.

use super::clock::Layout;
use super::habits::Habits;
use super::history::{History, memory};
use crate::breaks::{self, Break, OtherLevel};
use crate::holes;
use crate::panel::Panel;
use crate::stats::Seasons;
use crate::tetragon::options::limits::Options;
use crate::time::Grid;
use std::ops::Range;

pub struct Target<'a> {
    pub grid: &'a Grid,
    /// The position of the last value.
    pub origin: i64,
    mends_breaks: bool,
    /// NaN where a value is missing, but not at either end.
    pub values: Vec<f64>,
    /// For each step up to the last one asked for, the step on the clock that it falls on. Both count from 0.
    pub steps: Vec<usize>,
    /// Which of those are asked for.
    pub asked: Range<usize>,
    /// For each of `steps`, what the values are shares of.
    pub capacities: Option<Vec<f64>>,
}

/// What is known at one origin.
pub struct Known {
    pub history: History,
    /// Where the latest level shift may yet be undone.
    pub other_level: Option<OtherLevel>,
    pub breaks: Vec<Break>,
}

impl<'a> Target<'a> {
    pub fn new(options: &Options, panel: &'a Panel, index: usize) -> Self {
        let (grid, series, horizon) = (&panel.schema().grid, panel.series(index), horizon(panel, index));
        let rows = series.target.len();
        let first = rows.saturating_sub(memory(options, grid.season(), horizon));
        let share = |row: usize| {
            series.capacity.map_or(series.target[row], |capacity| capacity.share(row, series.target[row]))
        };
        let shares = (first..rows).map(share).collect();
        let Layout { mut values, steps } =
            options.clock.lay_out(shares, grid, series.start + first as i64, horizon);
        // The last values are blank only where there was no capacity. They hold the last share that is known.
        let last = values.iter().rposition(|value| !value.is_nan());
        let held = last.map_or(0.0, |last| values[last]);
        values[last.unwrap_or(0)..].fill(held);
        values.drain(..values.iter().take_while(|value| value.is_nan()).count());
        Self {
            grid,
            origin: series.origin(),
            mends_breaks: options.breaks,
            values,
            steps,
            asked: series.steps.start.saturating_sub(1)..series.steps.end.saturating_sub(1),
            capacities: series
                .capacity
                .map(|capacity| (rows..rows + horizon).map(|row| capacity.at(row)).collect()),
        }
    }

    /// The steps to forecast on the clock.
    pub fn horizon(&self) -> usize {
        self.steps.iter().max().map_or(1, |last| last + 1)
    }

    /// `None` without a calendar.
    pub fn season(&self) -> Option<usize> {
        self.grid.has_calendar().then(|| self.grid.season())
    }

    pub fn now(&self) -> Known {
        self.known_at(self.values.len())
    }

    /// Reads nothing from `origin` on. The value before it must not be missing.
    pub fn known_at(&self, origin: usize) -> Known {
        let (values, season) = (&self.values[..origin], self.season());
        if !self.mends_breaks {
            return Known {
                history: History::new(values, Habits::of(values), season, self.horizon()),
                other_level: None,
                breaks: Vec::new(),
            };
        }
        let mut cleaned = breaks::scan(values, &[], self.seasons(values), self.grid);
        // A glitch breaks no habit, and a move to today's level makes none.
        let kept: Vec<f64> =
            values.iter().zip(&cleaned.observed).map(|(value, kept)| value + 0.0 * kept).collect();
        let last = cleaned.observed.iter().rposition(|value| !value.is_nan()).unwrap_or(0);
        cleaned.observed[last..].copy_from_slice(&cleaned.filled[last..]);
        Known {
            history: History::new(&cleaned.observed, Habits::of(&kept), season, self.horizon()),
            other_level: cleaned.other_level,
            breaks: cleaned.breaks,
        }
    }

    fn seasons(&self, values: &[f64]) -> Seasons {
        if self.grid.has_calendar() {
            return Seasons::of(self.grid, values);
        }
        // Without a calendar the season is looked for in the values, which must then have no holes.
        Seasons::of(self.grid, &holes::filled(values.into(), 1))
    }
}

/// The breaks that a series' forecast looks past, each with the position of its first row.
pub fn found_breaks(options: &Options, panel: &Panel, index: usize) -> Vec<(i64, Break)> {
    let target = Target::new(options, panel, index);
    let with_position = |found: Break| {
        let back = (target.values.len() - 1 - found.rows.start) as i64;
        (options.clock.position_before(target.grid, target.origin, back), found)
    };
    target.now().breaks.into_iter().map(with_position).collect()
}

/// The last step to forecast.
pub fn horizon(panel: &Panel, index: usize) -> usize {
    panel.steps(index).end.max(2) - 1
}

//! Each series' rows on the grid, and what can be wrong with their stamps.

use super::rows::Sorted;
use crate::time::{Grid, HOUR};
use std::ops::Range;
use std::sync::Arc;

/// The positions of one series' sorted rows.
#[derive(Debug, Clone, Default)]
pub(super) struct Placed {
    pub places: Range<usize>,
    first: i64,
    /// Each row's position, unless they are consecutive.
    scattered: Option<Arc<[i64]>>,
}

impl Placed {
    pub fn consecutive(places: Range<usize>, first: i64) -> Self {
        Self { places, first, scattered: None }
    }

    /// Fails with the first stamp that is off the grid.
    pub fn new(grid: &Grid, sorted: &Sorted, places: Range<usize>) -> Result<Self, i64> {
        let (run, mut cursor) = (&sorted.stamps[places.clone()], grid.cursor());
        if let Some(first) = cursor.unbroken(run) {
            return Ok(Self::consecutive(places, first));
        }
        let mut positions =
            run.iter().map(|&stamp| cursor.position(stamp).ok_or(stamp)).collect::<Result<Vec<_>, _>>()?;
        // A wall clock runs backwards for an hour in autumn, and positions must not.
        if let Some(back) = positions.windows(2).position(|pair| pair[1] < pair[0]) {
            if !grid.has_bins() {
                return Err(run[back + 1]);
            }
            (back + 1..run.len()).for_each(|row| positions[row] = positions[row].max(positions[row - 1]));
        }
        let first = positions.first().copied().unwrap_or(0);
        let unbroken = positions.windows(2).all(|pair| pair[1] == pair[0] + 1);
        Ok(Self { places, first, scattered: (!unbroken).then(|| positions.into()) })
    }

    /// The same positions, for another series with the same stamps.
    pub fn moved_to(&self, places: Range<usize>) -> Self {
        Self { places, ..self.clone() }
    }

    pub fn len(&self) -> usize {
        self.places.len()
    }

    pub fn scattered(&self) -> Option<&[i64]> {
        self.scattered.as_deref().map(|positions| &positions[..self.len()])
    }

    /// The position of the series' `row`th row.
    pub fn position(&self, row: usize) -> i64 {
        self.scattered.as_ref().map_or(self.first + row as i64, |positions| positions[row])
    }

    pub fn positions(&self) -> impl DoubleEndedIterator<Item = i64> {
        (0..self.len()).map(|row| self.position(row))
    }

    /// From the first position to the last.
    pub fn span(&self) -> Option<Range<i64>> {
        Some(self.first..self.positions().next_back()? + 1)
    }

    /// Drops the rows at or after a position.
    pub fn truncate(&mut self, end: i64) {
        self.places.end -= self.positions().rev().take_while(|&position| position >= end).count();
    }

    /// The row after the widest gap, and that gap in steps.
    pub fn widest_gap(&self) -> Option<(usize, i64)> {
        (1..).zip(self.scattered()?.windows(2).map(|pair| pair[1] - pair[0])).max_by_key(|&(_, gap)| gap)
    }

    /// Finds a few rows that lie absurdly far from the rest, as a mistyped year does.
    pub fn check_strays(&self, grid: &Grid, sorted: &Sorted, sparse: bool) -> Result<(), String> {
        let (Some((after, gap)), Some(span)) = (self.widest_gap(), self.span()) else { return Ok(()) };
        let (few, stray, neighbour) = if 2 * after < self.len() {
            (after, after - 1, after)
        } else {
            (self.len() - after, after, after - 1)
        };
        let rest = span.end - span.start - gap;
        let years = grid.per_year().map_or(0.0, |steps| gap as f64 / steps);
        let far = (years > 50.0 && gap > rest && self.len() > 3)
            || (!sparse && self.len() >= 20 && gap / 3 > rest && (years > 1.0 || gap > 10_000));
        if !far || few > 2.max(self.len() / 100) {
            return Ok(());
        }
        let place = self.places.start + stray;
        Err(format!(
            "the stamp {} (row {}) is {gap} steps from the nearest of the others, {}: correct it, or drop the row",
            grid.stamp_text(sorted.stamps[place]),
            sorted.row(place),
            grid.position_text(self.position(neighbour))
        ))
    }

    /// Finds a series with a coarser step than the panel's, which would be forecast on the wrong one.
    pub fn check_step(&self, grid: &Grid, sorted: &Sorted) -> Result<(), String> {
        let spaced = |positions: &[i64]| {
            positions.len() >= 8 && positions.windows(2).all(|pair| pair[1] > pair[0] + 1)
        };
        let own = self.scattered().filter(|positions| spaced(positions));
        match own.and_then(|_| grid.coarser_step(&sorted.stamps[self.places.clone()])) {
            None => Ok(()),
            Some(step) => Err(format!(
                "its rows are {step} apart, but the table's step is {}: forecast it in a call of its own, or bring \
                 all series to one step with freq= and aggregate=",
                grid.step_text()
            )),
        }
    }
}

/// Why a stamp cannot be placed, and what might help.
pub(super) fn off_grid(grid: &Grid, sorted: &Sorted, places: Range<usize>, stamp: i64) -> String {
    let place = places.start + sorted.stamps[places].partition_point(|&other| other < stamp);
    let an_hour_off = grid.has_calendar()
        && [-HOUR, HOUR].iter().any(|shift| grid.cursor().position(stamp + shift).is_some());
    let remedy = if an_hour_off && !grid.has_closed_times() {
        "if the stamps follow a clock that changes in summer, name its zone with tz="
    } else {
        "correct it, or put irregular readings on a grid with freq= and aggregate="
    };
    format!(
        "the stamp {} (row {}) is off the grid ({}): {remedy}",
        grid.stamp_text(stamp),
        sorted.row(place),
        grid.describe()
    )
}

/// The first and the last period of a run of readings, where they are evenly spaced and cover only a
/// part of them. Their sums would look like sudden falls.
pub(super) fn partial_periods(grid: &Grid, run: &[i64]) -> [Option<i64>; 2] {
    let Some([before, after]) = grid.readings_beyond(run) else { return [None; 2] };
    let mut cursor = grid.cursor();
    let mut shared =
        |own: i64, beyond| cursor.position(own).filter(|&period| cursor.position(beyond) == Some(period));
    [shared(run[0], before), shared(run[run.len() - 1], after)]
}

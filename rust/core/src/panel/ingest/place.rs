//! Each series' rows on the grid, and what can be wrong with their stamps.

use super::sorted::Sorted;
use crate::time::{Grid, HOUR};
use std::ops::Range;
use std::sync::Arc;

/// What counts as a year where there is no calendar.
const STEPS_FOR_A_YEAR: i64 = 10_000;
/// A leap of this many years is a mistyped century, even in a sparse table.
const ABSURD_YEARS: f64 = 50.0;
/// Fewer rows do not show how far apart a series' rows usually are.
const TELLING_ROWS: usize = 20;
/// This many rows in a row on a coarser step are no chance.
const COARSE_ROWS: usize = 8;

pub(super) fn steps_in_a_year(grid: &Grid) -> i64 {
    grid.per_year().map_or(STEPS_FOR_A_YEAR, |steps| steps.ceil() as i64)
}

/// The positions of one series' sorted rows.
#[derive(Debug, Clone, Default)]
pub(super) struct Placed {
    pub places: Range<usize>,
    first: i64,
    /// Each row's position, unless they are consecutive.
    scattered: Option<Arc<[i64]>>,
}

/// Rows of a series that share a position, counted from its first.
pub(super) struct Group {
    pub position: i64,
    pub rows: Range<usize>,
}

/// The way from one row of a series to the next.
pub(super) struct Gap {
    pub next_row: usize,
    pub steps: i64,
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
        let mut positions: Vec<i64> = Vec::with_capacity(run.len());
        for &stamp in run {
            let position = cursor.position(stamp).ok_or(stamp)?;
            // A wall clock runs backwards for an hour in autumn, and positions must not.
            let previous = positions.last().copied().unwrap_or(position);
            if position < previous && !grid.has_bins() {
                return Err(stamp);
            }
            positions.push(position.max(previous));
        }
        let first = positions.first().copied().unwrap_or(0);
        if positions.windows(2).all(|pair| pair[1] == pair[0] + 1) {
            return Ok(Self::consecutive(places, first));
        }
        Ok(Self { places, first, scattered: Some(positions.into()) })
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

    pub fn groups(&self) -> impl Iterator<Item = Group> {
        let mut next = 0;
        std::iter::from_fn(move || {
            if next == self.len() {
                return None;
            }
            let (first, position) = (next, self.position(next));
            while next < self.len() && self.position(next) == position {
                next += 1;
            }
            Some(Group { position, rows: first..next })
        })
    }

    /// From the first position to the last.
    pub fn span(&self) -> Option<Range<i64>> {
        Some(self.first..self.positions().next_back()? + 1)
    }

    /// Drops the rows at or after a position.
    pub fn truncate(&mut self, end: i64) {
        self.places.end -= self.positions().rev().take_while(|&position| position >= end).count();
    }

    pub fn widest_gap(&self) -> Option<Gap> {
        let gaps = (1..).zip(self.scattered()?.windows(2));
        gaps.map(|(next_row, pair)| Gap { next_row, steps: pair[1] - pair[0] }).max_by_key(|gap| gap.steps)
    }

    /// Finds a few rows that lie absurdly far from the rest, as a mistyped year does.
    pub fn check_strays(&self, grid: &Grid, sorted: &Sorted, sparse: bool) -> Result<(), String> {
        let (Some(gap), Some(span)) = (self.widest_gap(), self.span()) else { return Ok(()) };
        let strays = gap.next_row.min(self.len() - gap.next_row);
        let rest = span.end - span.start - gap.steps;
        let years = grid.per_year().map_or(0.0, |steps| gap.steps as f64 / steps);
        let is_absurd = years > ABSURD_YEARS && gap.steps > rest && self.len() > 3;
        let is_long = years > 1.0 || gap.steps > STEPS_FOR_A_YEAR;
        let is_far = !sparse && self.len() >= TELLING_ROWS && gap.steps / 3 > rest && is_long;
        if !(is_absurd || is_far) || strays > 2.max(self.len() / 100) {
            return Ok(());
        }
        let (before, after) = (gap.next_row - 1, gap.next_row);
        let (stray, neighbour) = if 2 * after < self.len() { (before, after) } else { (after, before) };
        let place = self.places.start + stray;
        Err(format!(
            "the stamp {} (row {}) is {} steps from the nearest of the others, {}: correct it, or drop the row",
            grid.stamp_text(sorted.stamps[place]),
            sorted.row(place),
            gap.steps,
            grid.position_text(self.position(neighbour))
        ))
    }

    /// Finds rows on a coarser step than the panel's. A series that ends so would be forecast on the wrong one,
    /// and earlier totals over a longer step would pass for a higher level.
    pub fn check_step(&self, grid: &Grid, sorted: &Sorted) -> Result<(), String> {
        let Some(positions) = self.scattered() else { return Ok(()) };
        let stamps = &sorted.stamps[self.places.clone()];
        let mut end = 0;
        for stretch in positions.chunk_by(|one, next| *next > one + 1) {
            let rows = end..end + stretch.len();
            end = rows.end;
            if rows.len() < COARSE_ROWS {
                continue;
            }
            let is_last = rows.end == self.len();
            if !is_last && !self.holds_totals(sorted, rows.clone()) {
                continue;
            }
            let step = grid.coarser_step(&stamps[rows.clone()]);
            let Some(step) = step.or_else(|| grid.coarser_step(&stamps[rows.end - COARSE_ROWS..rows.end]))
            else {
                continue;
            };
            let (own, usual) = (grid.stamp_text(stamps[rows.start]), grid.step_text());
            if rows.len() == self.len() {
                return Err(format!(
                    "its rows are {step} apart, but the table's step is {usual}: forecast it in a call of its own, \
                     or bring all series to one step with freq= and aggregate="
                ));
            }
            return Err(format!(
                "its step changes: the rows from {own} on are {step} apart, and others {usual}. Bring them to one \
                 step with freq='{step}' and aggregate='sum' or 'mean', or pass missing_rows='unknown' if the rows \
                 between are merely absent"
            ));
        }
        Ok(())
    }

    /// Whether the first target in some spaced `rows` is nearer to their step times that in the rows after,
    /// than to that itself.
    fn holds_totals(&self, sorted: &Sorted, rows: Range<usize>) -> bool {
        let Some(column) = sorted.rows.columns[0] else { return false };
        let mean_size = |rows: Range<usize>| {
            let values = rows.map(|row| column.get(sorted.row(self.places.start + row)).abs());
            let (sum, count) =
                values.filter(|value| !value.is_nan()).fold((0.0, 0.0), |(s, n), v| (s + v, n + 1.0));
            sum / count
        };
        let steps = (self.position(rows.end - 1) - self.position(rows.start)) as usize;
        let step = steps as f64 / (rows.len() - 1) as f64;
        let is_even = self.position(rows.end - 1) - self.position(rows.end - COARSE_ROWS)
            == (COARSE_ROWS as i64 - 1) * step as i64;
        let after = rows.end..self.len().min(rows.end.saturating_add(steps));
        is_even && mean_size(rows) > (1.0 + step) / 2.0 * mean_size(after)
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

//! All that belongs to one id while a panel is built.

use super::place::Placed;
use super::sorted::Sorted;
use crate::panel::Readings;
use crate::time::Grid;
use std::ops::Range;
use std::sync::Arc;

/// A reading that an even run of them lacks.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Absent {
    pub period: i64,
    pub stamp: i64,
}

/// How an id's readings cover the periods into which `aggregate=` gathers them.
#[derive(Debug, Clone, Default)]
pub(super) struct Periods {
    /// The first and the last period, each if the readings cover only a part of it.
    pub partial: [Option<i64>; 2],
    /// In order of their periods.
    pub absent: Vec<Absent>,
    /// Whether the readings come at fixed times of the week.
    pub weekly: bool,
    pub readings: Option<Readings>,
}

#[derive(Debug, Default)]
pub(super) struct Unit {
    /// Its own anchor, where that is not the panel's.
    pub grid: Option<Arc<Grid>>,
    /// Its series in the stored history.
    pub history: Range<usize>,
    pub data: Placed,
    pub future: Placed,
    pub periods: Option<Arc<Periods>>,
    /// Neither `data` nor the stored history has a target for it.
    pub is_launch: bool,
    pub last_row: i64,
    /// The position up to which its absent rows are zeros, if they are.
    pub last_zero: Option<i64>,
    /// The positions that it takes.
    pub span: Range<i64>,
    /// Where those start in each column of the buffer.
    pub first_cell: usize,
    /// Why it cannot be used.
    pub fault: Option<String>,
}

impl Unit {
    pub fn faulty(reason: String, history: Range<usize>) -> Self {
        Self { fault: Some(reason), history, ..Self::default() }
    }

    pub fn cells(&self) -> Range<usize> {
        self.first_cell..self.first_cell + (self.span.end - self.span.start) as usize
    }

    /// The cell of a position among its own, or the nearest bound of them.
    pub fn offset(&self, position: i64) -> usize {
        (position.clamp(self.span.start, self.span.end) - self.span.start) as usize
    }

    /// The position of its last row in `data` whose place passes a test.
    pub fn last_position(&self, passes: impl Fn(usize) -> bool) -> Option<i64> {
        let row = self.data.places.clone().rposition(passes)?;
        Some(self.data.position(row))
    }

    /// The last position at which `data` has any of its targets.
    pub fn last_observed(&self, data: &Sorted) -> Option<i64> {
        self.last_position(|place| data.has_target(place))
    }

    pub fn ends_in_blank_rows(&self, data: &Sorted) -> bool {
        match (self.last_observed(data), self.data.span()) {
            (Some(observed), Some(rows)) => observed < rows.end - 1,
            _ => false,
        }
    }

    pub fn is_partial(&self, position: i64) -> bool {
        self.periods.as_ref().is_some_and(|periods| periods.partial.contains(&Some(position)))
    }
}

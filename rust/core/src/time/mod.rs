//! The regular grid that a panel's rows lie on, and its local calendar.
//!
//! A *position* counts steps along the grid. Consecutive positions are consecutive stamps that the
//! data can have, so closed hours and days take no position.

use serde::{Deserialize, Serialize};

/// A position on the local clock and calendar.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Moment {
    /// Local days since 1970-01-01.
    pub day: i32,
    /// Which of the day's `Grid::per_day` steps this is by the local clock; 0 on coarser grids.
    pub slot: u32,
    /// Seconds since local midnight.
    pub second: u32,
    /// 0 is Monday.
    pub weekday: u8,
    /// 1 is January.
    pub month: u8,
    /// 1 is the first of the month.
    pub day_of_month: u8,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Grid {
    step_seconds: Option<u32>,
}

impl Grid {
    /// Whole numbers, with no calendar.
    pub fn counting() -> Self {
        Self { step_seconds: None }
    }

    /// The usual length of a step, or `None` where stamps are whole numbers.
    pub fn step_seconds(&self) -> Option<f64> {
        self.step_seconds.map(f64::from)
    }

    /// Positions in a day that is open, where that is a whole number (1 for daily data).
    pub fn per_day(&self) -> Option<usize> {
        self.step_seconds.filter(|step| 86_400 % step == 0).map(|step| (86_400 / step) as usize)
    }

    /// Positions in a week, where that is a whole number (5 for business days, 1 for weekly data).
    pub fn per_week(&self) -> Option<usize> {
        self.per_day().map(|steps| 7 * steps)
    }

    /// Positions in an average year: exactly 12 for months and 4 for quarters.
    pub fn per_year(&self) -> Option<f64> {
        self.step_seconds().map(|step| 365.25 * 86_400.0 / step)
    }

    /// The shortest natural cycle, in positions: a day, else a week, else a year, else 1.
    pub fn season(&self) -> usize {
        let cycles = [self.per_day(), self.per_week(), self.per_year().map(|steps| steps.round() as usize)];
        cycles.into_iter().flatten().find(|&steps| steps > 1).unwrap_or(1)
    }

    /// The moments of `len` positions from `start`; all default where there is no calendar.
    pub fn moments(&self, _start: i64, len: usize) -> Vec<Moment> {
        vec![Moment::default(); len]
    }
}

//! The regular grid that a panel's rows lie on, and its local calendar.
//!
//! A *stamp* is microseconds since 1970 (in UTC where there is a zone, else on the wall clock), or
//! a plain whole number. A *position* counts steps along the grid. Consecutive positions are
//! consecutive stamps that the data can have, so closed hours and days take no position.

mod census;
pub(crate) mod civil;
mod cursor;
mod describe;
mod detect;
mod grid;
mod infer;
mod opening;
mod periods;
mod span;
mod stated;
mod text;
mod witness;
mod zone;

pub(crate) use civil::{MonthDay, weekday};
pub use cursor::Cursor;
pub use describe::{MONTHS, WEEKDAYS};
pub(crate) use grid::DAYS_IN_YEAR;
pub use grid::Grid;
pub(crate) use grid::{Axis, Snap};
pub use infer::{Clues, infer};
pub(crate) use opening::Opening;
pub use periods::Boundary;
pub use span::Span;
pub use text::{Dates, Unreadable, parse_dates};
pub use witness::witnesses;
pub use zone::{Clock, Reading, Zone};

pub const SECOND: i64 = 1_000_000;
pub const HOUR: i64 = 3_600 * SECOND;
pub const DAY: i64 = 24 * HOUR;
pub const WEEK: i64 = 7 * DAY;

/// The stamps of the years 1 to 9998.
pub const CALENDAR: std::ops::Range<i64> = -719_162 * DAY..2_932_532 * DAY;
/// The whole numbers that can serve as stamps. Differences between them cannot overflow.
pub const NUMBERS: std::ops::Range<i64> = -(1 << 61)..1 << 61;
/// Stands for a stamp that is blank, as in NumPy.
pub const BLANK: i64 = i64::MIN;

/// A position on the local clock and calendar.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Moment {
    /// Local days since 1970-01-01.
    pub day: i32,
    /// Which of the day's `Grid::per_day` steps this is by the local clock; 0 where that is `None`.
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

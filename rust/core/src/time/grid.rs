//! The grid itself: its step, its anchor and its cycles.

use super::civil::{MonthDay, date_of, weekday};
use super::opening::Opening;
use super::{CALENDAR, Cursor, DAY, Moment, NUMBERS, SECOND, WEEK, Zone};
use crate::{Error, Result};

pub const DAYS_IN_YEAR: f64 = 365.25;

/// What a grid's step is measured in.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Axis {
    Numbers,
    /// Microseconds that have passed, whatever the clocks did.
    Elapsed,
    /// Microseconds on the wall clock.
    Wall,
    /// Months, with each stamp `time` microseconds into its day.
    Months {
        day: MonthDay,
        time: i64,
    },
}

/// What becomes of a stamp that lies between two of the grid's.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Snap {
    Never,
    /// It joins one that is a few days away: a Friday's price taken on Thursday before a holiday.
    Near,
    /// It joins the one before, which starts its period.
    Back,
    /// It joins the one that is the last day of its period.
    Forward,
}

/// The stamp at *index* `i` is `phase + i * step` along the axis. Positions are the open indexes.
#[derive(Debug, Clone, PartialEq)]
pub struct Grid {
    pub(crate) axis: Axis,
    pub(crate) step: i64,
    pub(crate) phase: i64,
    pub(crate) snap: Snap,
    pub(crate) zone: Option<Zone>,
    pub(crate) opening: Option<Opening>,
}

impl Grid {
    pub(super) fn new(axis: Axis, step: i64, zone: Option<&Zone>) -> Self {
        Self { axis, step, phase: 0, snap: Snap::Never, zone: zone.cloned(), opening: None }
    }

    /// Whole numbers, with no calendar.
    pub fn counting() -> Self {
        Self::new(Axis::Numbers, 1, None)
    }

    pub fn has_calendar(&self) -> bool {
        self.axis != Axis::Numbers
    }

    /// Whether some hours or days of the week take no position.
    pub fn has_closed_times(&self) -> bool {
        self.opening.is_some()
    }

    /// Whether each position gathers the readings of a whole period.
    pub fn has_bins(&self) -> bool {
        matches!(self.snap, Snap::Back | Snap::Forward)
    }

    pub fn zone(&self) -> Option<&Zone> {
        self.zone.as_ref()
    }

    /// The usual length of a step, or `None` where stamps are whole numbers.
    pub fn step_seconds(&self) -> Option<f64> {
        match self.axis {
            Axis::Numbers => None,
            Axis::Elapsed | Axis::Wall => Some(self.step as f64 / SECOND as f64),
            Axis::Months { .. } => Some(self.step as f64 * DAYS_IN_YEAR * 86_400.0 / 12.0),
        }
    }

    /// Steps in `period`, open or not, where that is a whole number that `Moment::slot` can hold.
    pub(super) fn steps_in(&self, period: i64) -> Option<usize> {
        let even = matches!(self.axis, Axis::Elapsed | Axis::Wall) && period % self.step == 0;
        if even && self.step >= SECOND / 1000 { Some((period / self.step) as usize) } else { None }
    }

    /// Positions in a day that is open, where that is a whole number (1 for daily data) and the
    /// same on every such day.
    pub fn per_day(&self) -> Option<usize> {
        self.opening.as_ref().map_or_else(|| self.steps_in(DAY), Opening::per_day)
    }

    /// Positions in a week, where that is a whole number (5 for business days, 1 for weekly data).
    pub fn per_week(&self) -> Option<usize> {
        self.opening.as_ref().map(Opening::per_week).or_else(|| self.steps_in(WEEK))
    }

    /// Positions in an average year: exactly 12 for months and 4 for quarters.
    pub fn per_year(&self) -> Option<f64> {
        match (self.axis, &self.opening) {
            (Axis::Months { .. }, _) => Some(12.0 / self.step as f64),
            (_, Some(opening)) => Some(opening.per_week() as f64 * DAYS_IN_YEAR / 7.0),
            _ => self.step_seconds().map(|step| DAYS_IN_YEAR * 86_400.0 / step),
        }
    }

    /// The shortest natural cycle, in positions: a day, else a week, else a year, else 1.
    pub fn season(&self) -> usize {
        let cycles = [self.per_day(), self.per_week(), self.per_year().map(|steps| steps.round() as usize)];
        cycles.into_iter().flatten().find(|&steps| steps > 1).unwrap_or(1)
    }

    /// Converts between stamps and positions. Keep it for a run of neighbouring ones.
    pub fn cursor(&self) -> Cursor<'_> {
        Cursor::new(self)
    }

    /// The moments of `len` positions from `start`; all default where there is no calendar.
    pub fn moments(&self, start: i64, len: usize) -> Vec<Moment> {
        if !self.has_calendar() {
            return vec![Moment::default(); len];
        }
        let (mut cursor, per_day) = (self.cursor(), self.per_day());
        let mut moments = Vec::with_capacity(len);
        let mut today = (i64::MIN, Moment::default());
        while moments.len() < len {
            let position = start.saturating_add(moments.len() as i64);
            let (wall, steady) = cursor.steady_run(position);
            let (day, time) = (wall.div_euclid(DAY), wall.rem_euclid(DAY));
            if today.0 != day {
                today = (day, midnight(day));
            }
            let slot = match per_day {
                None | Some(1) => 0,
                Some(steps) if self.has_closed_times() => position.rem_euclid(steps as i64),
                Some(_) => time / self.step,
            };
            let advance = u32::from(per_day.is_some());
            let count = steady.min(len - moments.len()) as u32;
            moments.extend((0..count).map(|ahead| Moment {
                slot: slot as u32 + ahead * advance,
                second: ((time + i64::from(ahead) * self.step) as u64 / SECOND as u64) as u32,
                ..today.1
            }));
        }
        moments
    }

    /// Refuses a grid that no table could have given. Call it on any that was deserialised.
    pub fn validate(&self) -> Result<()> {
        let longest = match self.axis {
            Axis::Numbers if self.zone.is_none() => 2 * NUMBERS.end,
            Axis::Elapsed | Axis::Wall => CALENDAR.end - CALENDAR.start,
            Axis::Months { day, time } if day.is_valid() && (0..DAY).contains(&time) => 12 * 10_000,
            _ => 0,
        };
        let fits = |opening: &Opening| {
            self.axis == Axis::Wall && self.steps_in(DAY).is_some_and(|steps| opening.is_valid(steps))
        };
        let sound = (1..=longest).contains(&self.step)
            && (0..self.step).contains(&self.phase)
            && self.opening.as_ref().is_none_or(fits);
        if sound { Ok(()) } else { Err(Error::Format("the saved time grid is damaged: fit again".into())) }
    }
}

fn midnight(day: i64) -> Moment {
    let date = date_of(day);
    Moment {
        day: day as i32,
        weekday: weekday(day) as u8,
        month: date.month() as u8,
        day_of_month: date.day() as u8,
        ..Moment::default()
    }
}

impl Moment {
    /// The moments of stamps on no grid, given as seconds since 1970 on the local clock.
    pub fn of_seconds(stamps: &[i64]) -> Vec<Self> {
        let day = |stamp: &i64| stamp.div_euclid(DAY / SECOND);
        let days = stamps
            .chunk_by(|one, next| day(one) == day(next))
            .map(|stamps| (midnight(day(&stamps[0])), stamps));
        let at = |start: Self, stamp: &i64| Self { second: stamp.rem_euclid(DAY / SECOND) as u32, ..start };
        days.flat_map(|(start, stamps)| stamps.iter().map(move |stamp| at(start, stamp))).collect()
    }
}

//! Stamps to positions, and back.

use super::civil::{MonthDay, date_of, month_of, weekday};
use super::grid::{Axis, Snap};
use super::span::Length;
use super::{CALENDAR, Clock, DAY, Grid, NUMBERS, Span};

/// How far a holiday may move a weekly stamp: as far as leaves no doubt which week it is.
const WEEKLY_SLACK: i64 = 3 * DAY;
/// The same for a monthly stamp: over the four days of Easter.
const MONTHLY_SLACK: i64 = 4 * DAY;
/// A span this close to a step holds one: 365 days are a year.
const NEARLY_A_STEP: f64 = 0.99;

/// A grid with a clock that remembers the offset it last used.
pub struct Cursor<'a> {
    grid: &'a Grid,
    clock: Clock<'a>,
    /// The index after the last one found, which the next stamp usually has.
    next: i64,
}

impl<'a> Cursor<'a> {
    pub(super) fn new(grid: &'a Grid) -> Self {
        Self { grid, clock: Clock::new(grid.zone()), next: 0 }
    }

    #[inline]
    fn index(&self, position: i64) -> i64 {
        self.grid.opening.as_ref().map_or(position, |opening| opening.index(position))
    }

    /// The point of the axis at `index`, with months turned into wall-clock time.
    #[inline]
    fn point(&self, index: i64) -> i64 {
        let along = index.saturating_mul(self.grid.step).saturating_add(self.grid.phase);
        match self.grid.axis {
            Axis::Numbers => along.clamp(NUMBERS.start, NUMBERS.end),
            Axis::Elapsed | Axis::Wall => along.clamp(CALENDAR.start - DAY, CALENDAR.end + DAY),
            Axis::Months { day, time } => day.within(along) * DAY + time,
        }
    }

    /// The last index at or before a point of the axis.
    #[inline]
    fn floor(&self, point: i64) -> i64 {
        let Grid { step, phase, axis, .. } = *self.grid;
        if let Axis::Months { .. } = axis {
            let index = (month_of(point.div_euclid(DAY)) - phase).div_euclid(step);
            index - i64::from(self.point(index) > point)
        } else {
            point.saturating_sub(phase).div_euclid(step)
        }
    }

    #[inline]
    fn point_of(&mut self, stamp: i64) -> i64 {
        if self.grid.axis == Axis::Elapsed { stamp } else { self.clock.wall(stamp) }
    }

    #[inline]
    fn stamp_of(&mut self, point: i64) -> i64 {
        if self.grid.axis == Axis::Elapsed { point } else { self.clock.instant(point) }
    }

    pub fn stamp(&mut self, position: i64) -> i64 {
        self.stamp_of(self.point(self.index(position)))
    }

    /// The stamp of a position on the local clock.
    pub fn wall(&mut self, position: i64) -> i64 {
        let point = self.point(self.index(position));
        if self.grid.axis == Axis::Elapsed { self.clock.wall(point) } else { point }
    }

    /// Whether a position has a stamp that can be written down.
    pub fn reaches(&mut self, position: i64) -> bool {
        let range = if self.grid.has_calendar() { CALENDAR } else { NUMBERS };
        range.contains(&self.stamp(position))
    }

    /// The wall-clock time of a position, and how many positions from it follow evenly that day.
    pub(super) fn steady_run(&mut self, position: i64) -> (i64, usize) {
        let wall = self.wall(position);
        let mut left = DAY - wall.rem_euclid(DAY);
        match self.grid.axis {
            Axis::Elapsed => left = left.min(self.clock.next_change().saturating_sub(self.point(position))),
            Axis::Wall if !self.grid.has_closed_times() => {}
            _ => return (wall, 1),
        }
        (wall, (left.max(1) as usize).div_ceil(self.grid.step as usize))
    }

    /// The position of a stamp, or `None` if it is off the grid.
    #[inline]
    pub fn position(&mut self, stamp: i64) -> Option<i64> {
        let index = self.index_of(stamp)?;
        self.grid.opening.as_ref().map_or(Some(index), |opening| opening.position(index).ok())
    }

    /// The position of a stamp, or the next one where it has none.
    pub fn position_or_next(&mut self, stamp: i64) -> i64 {
        self.position(stamp).unwrap_or_else(|| self.ceiling(stamp))
    }

    /// Whether a stamp keeps to the step, but falls in a time of the week that is closed.
    pub fn is_closed(&mut self, stamp: i64) -> bool {
        match (self.index_of(stamp), &self.grid.opening) {
            (Some(index), Some(opening)) => opening.position(index).is_err(),
            _ => false,
        }
    }

    #[inline]
    fn index_of(&mut self, stamp: i64) -> Option<i64> {
        let point = self.point_of(stamp);
        let index = if self.point(self.next) == point {
            self.next
        } else {
            let below = self.floor(point);
            if self.point(below) == point { below } else { self.snap(stamp, point, below)? }
        };
        self.next = index + 1;
        Some(index)
    }

    fn snap(&mut self, stamp: i64, point: i64, below: i64) -> Option<i64> {
        let snap = self.grid.snap;
        match snap {
            Snap::Back => Some(below),
            Snap::Forward => Some(self.floor(point - DAY) + 1),
            // Where the clocks jump over midnight, that day's stamp is at one o'clock.
            Snap::Never if self.stamp_of(self.point(below)) == stamp => Some(below),
            Snap::Never => None,
            Snap::Near => {
                let slack =
                    if let Axis::Months { .. } = self.grid.axis { MONTHLY_SLACK } else { WEEKLY_SLACK };
                [below, below + 1]
                    .into_iter()
                    .find(|&index| self.point(index).abs_diff(point) <= slack as u64)
            }
        }
    }

    /// The position of the first of `stamps`, if they are consecutive and that is quick to see.
    pub fn unbroken(&mut self, stamps: &[i64]) -> Option<i64> {
        let even = match self.grid.axis {
            Axis::Numbers | Axis::Elapsed => true,
            Axis::Wall => self.grid.zone.is_none() && !self.grid.has_closed_times(),
            Axis::Months { .. } => false,
        };
        // No early exit, so that the loop is vectorised.
        let uneven = |bits, (later, earlier): (&i64, &i64)| bits | ((later - earlier) ^ self.grid.step);
        let steady = even && stamps.iter().skip(1).zip(stamps).fold(0, uneven) == 0;
        if steady { self.position(*stamps.first()?) } else { None }
    }

    /// The first position at or after a stamp.
    pub fn ceiling(&mut self, stamp: i64) -> i64 {
        let point = self.point_of(stamp);
        self.ceiling_of(point)
    }

    fn ceiling_of(&self, point: i64) -> i64 {
        let index = self.floor(point.saturating_sub(1)) + 1;
        let open = self.grid.opening.as_ref().map(|opening| opening.position(index));
        open.map_or(index, |found| found.unwrap_or_else(|next| next))
    }

    /// How many positions lie within `span` of `position`, itself included. Days and months follow
    /// the local clock. `None` if the span means nothing here, or is shorter than a step.
    pub fn count(&mut self, position: i64, span: &Span) -> Option<i64> {
        let wall = self.wall(position);
        let day = wall.div_euclid(DAY);
        let days = match (span.length, self.grid.axis) {
            (Length::Steps(steps), _) => return Some(steps),
            (Length::Micros(0) | Length::Days(0) | Length::Months(0), _) => return Some(0),
            (Length::Months(months), Axis::Months { .. }) if months < self.grid.step => return None,
            (Length::Months(months), Axis::Months { .. }) => return Some((months - 1) / self.grid.step + 1),
            _ if span.seconds()? < NEARLY_A_STEP * self.grid.step_seconds()? => return None,
            (Length::Micros(micros), Axis::Elapsed) => {
                return Some(self.ceiling_of(self.point(position).saturating_add(micros)) - position);
            }
            (Length::Micros(micros), _) => {
                return Some(self.ceiling_of(wall.saturating_add(micros)) - position);
            }
            (Length::Days(days), _) if span.workdays => {
                let from = weekday(day).min(5);
                (from + days) / 5 * 7 + (from + days) % 5 - weekday(day)
            }
            (Length::Days(days), _) => days,
            (Length::Months(months), _) => {
                MonthDay::Day(date_of(day).day() as u8).within(month_of(day) + months) - day
            }
        };
        let end = self.clock.instant(wall.saturating_add(days.saturating_mul(DAY)));
        Some(self.ceiling(end) - position)
    }
}

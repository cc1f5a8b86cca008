//! Where the days, weeks or months that a forecast is totalled over begin.

use super::civil::{MonthDay, month_of, weekday};
use super::span::Length;
use super::{CALENDAR, Clock, DAY, Grid, HOUR, Span};

/// Where one period ends and the next begins.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Boundary {
    /// The first step that lies after it, wholly or in part.
    pub position: i64,
    /// The share of that step that lies before it. Only a week is ever split.
    pub before: f64,
    /// The position of the first stamp after it.
    pub first_stamp: i64,
}

impl Boundary {
    pub fn at(position: i64) -> Self {
        Self { position, before: 0.0, first_stamp: position }
    }
}

impl Grid {
    /// The start of each period from the one that holds `first`, up to the one after `last`.
    ///
    /// Periods begin with the day, week, month, quarter or year that the span is written in, and parts of a day
    /// begin at midnight. Any other span counts from `first`. It must be at least a step long.
    pub fn boundaries(&self, span: &Span, first: i64, last: i64, splits_weeks: bool) -> Vec<Boundary> {
        let (mut cursor, mut clock) = (self.cursor(), Clock::new(self.zone()));
        let splits_weeks = splits_weeks && matches!(span.length, Length::Months(_));
        let (mut wall, stamp) = (cursor.wall(first), cursor.stamp(first));
        if let Some(days) = self.days_of_week(first).filter(|_| splits_weeks) {
            wall = days.start * DAY;
        }
        let mut all: Vec<Boundary> = Vec::new();
        let mut period = 0;
        while all.last().is_none_or(|start| start.position <= last) {
            let start = match (span.boundary(wall, period), all.last()) {
                // The hour that the clocks repeat is two periods.
                (Some(boundary), _) if matches!(span.length, Length::Micros(..=HOUR)) => {
                    Boundary::at(cursor.ceiling(stamp + (boundary - wall)))
                }
                (Some(boundary), _) if boundary >= CALENDAR.end => Boundary::at(last + 1),
                (Some(boundary), _) => {
                    let position = cursor.ceiling(clock.instant(boundary.max(CALENDAR.start)));
                    if splits_weeks { self.split(position, boundary) } else { Boundary::at(position) }
                }
                (None, Some(&Boundary { position, .. })) => {
                    Boundary::at(position.saturating_add(cursor.count(position, span).unwrap_or(1).max(1)))
                }
                (None, None) => Boundary::at(first),
            };
            // A period in which all is closed has no position.
            if all.last() != Some(&start) {
                all.push(start);
            }
            period += 1;
        }
        all
    }

    /// That at a time on the local clock.
    pub fn boundary_at(&self, wall: i64, splits_weeks: bool) -> Boundary {
        let position = self.cursor().ceiling(Clock::new(self.zone()).instant(wall));
        if splits_weeks { self.split(position, wall) } else { Boundary::at(position) }
    }

    fn split(&self, first_stamp: i64, wall: i64) -> Boundary {
        let day = wall.div_euclid(DAY);
        for position in [first_stamp - 1, first_stamp] {
            if let Some(days) = self.days_of_week(position).filter(|days| days.contains(&day)) {
                let before = (day - days.start) as f64 / (days.end - days.start) as f64;
                return Boundary { position, before, first_stamp };
            }
        }
        Boundary::at(first_stamp)
    }

    /// The days that a step of whole weeks covers. A week is named by its Monday, or else by its last day.
    fn days_of_week(&self, position: i64) -> Option<std::ops::Range<i64>> {
        let days = self.step_seconds().filter(|seconds| seconds % 604_800.0 == 0.0)? as i64 / 86_400;
        let stamp = self.cursor().wall(position).div_euclid(DAY);
        Some(if weekday(stamp) == 0 { stamp..stamp + days } else { stamp + 1 - days..stamp + 1 })
    }
}

impl Span {
    /// The wall-clock start of the period that lies `ahead` of the one that holds `wall`, if the calendar sets it.
    fn boundary(&self, wall: i64, ahead: i64) -> Option<i64> {
        let today = wall.div_euclid(DAY);
        // An anchor names the weekday or month that a period ends with, or else the one that it starts with.
        let anchor = self.anchor.map_or(0, |anchor| anchor + i64::from(self.ends));
        let day = match self.length {
            Length::Micros(micros) if micros > 0 && DAY % micros == 0 => {
                return Some(wall - wall.rem_euclid(micros) + ahead * micros);
            }
            Length::Days(days) if self.unit_letter() == Some('w') => {
                today - (weekday(today) - anchor).rem_euclid(7) + ahead * days
            }
            Length::Days(days) if !self.workdays => today + ahead * days,
            Length::Months(months) => {
                let unit = match self.unit_letter() {
                    Some('q') => 3,
                    Some('y' | 'a') => 12,
                    _ => 1,
                };
                let month = month_of(today);
                MonthDay::Day(1).within(month - (month - anchor).rem_euclid(unit) + ahead * months)
            }
            _ => return None,
        };
        Some(day.saturating_mul(DAY))
    }

    /// The first letter of the unit, past the `b` of a business month.
    fn unit_letter(&self) -> Option<char> {
        self.to_string().to_lowercase().chars().find(|letter| letter.is_alphabetic() && *letter != 'b')
    }
}

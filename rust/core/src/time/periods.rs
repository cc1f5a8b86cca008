//! Where the days, weeks or months that a forecast is totalled over begin.

use super::civil::{MonthDay, month_of, weekday};
use super::span::Length;
use super::{CALENDAR, Clock, DAY, Grid, HOUR, Span};

impl Grid {
    /// The first position of each period from the one that holds `first`, up to the one after `last`.
    ///
    /// Periods begin with the day, week, month, quarter or year that the span is written in, and parts of a day
    /// begin at midnight. Any other span counts from `first`. It must be at least a step long.
    pub fn period_starts(&self, span: &Span, first: i64, last: i64) -> Vec<i64> {
        let (mut cursor, mut clock) = (self.cursor(), Clock::new(self.zone()));
        let (wall, stamp) = (cursor.wall(first), cursor.stamp(first));
        let mut starts: Vec<i64> = Vec::new();
        let mut period = 0;
        while starts.last().is_none_or(|&start| start <= last) {
            let start = match (span.boundary(wall, period), starts.last()) {
                // The hour that the clocks repeat is two periods.
                (Some(boundary), _) if matches!(span.length, Length::Micros(..=HOUR)) => {
                    cursor.ceiling(stamp + (boundary - wall))
                }
                (Some(boundary), _) if boundary >= CALENDAR.end => last + 1,
                (Some(boundary), _) => cursor.ceiling(clock.instant(boundary.max(CALENDAR.start))),
                (None, Some(&start)) => start.saturating_add(cursor.count(start, span).unwrap_or(1).max(1)),
                (None, None) => first,
            };
            // A period in which all is closed has no position.
            if starts.last() != Some(&start) {
                starts.push(start);
            }
            period += 1;
        }
        starts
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

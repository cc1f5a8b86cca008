//! Grids and stamps in words, for messages and summaries.

use super::civil::{MonthDay, date_of, weekday};
use super::grid::Axis;
use super::{Clock, DAY, Grid, HOUR, SECOND, WEEK, Zone};

pub const WEEKDAYS: [&str; 7] =
    ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"];
pub const MONTHS: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];

fn time_text(time: i64) -> String {
    let (seconds, micros) = (time / SECOND, time % SECOND);
    let short = format!("{:02}:{:02}", seconds / 3600, seconds / 60 % 60);
    match (seconds % 60, micros) {
        (0, 0) => short,
        (second, 0) => format!("{short}:{second:02}"),
        (second, _) => format!("{short}:{second:02}.{micros:06}"),
    }
}

impl Clock<'_> {
    /// An instant on the local clock. Midnight is left out unless `with_time` is set.
    pub fn text(&mut self, instant: i64, with_time: bool) -> String {
        let wall = self.wall(instant);
        match (date_of(wall.div_euclid(DAY)), wall.rem_euclid(DAY)) {
            (date, 0) if !with_time => date.to_string(),
            (date, time) => format!("{date} {}", time_text(time)),
        }
    }
}

impl Grid {
    /// The step alone, such as `30 minutes`.
    pub fn step_text(&self) -> String {
        let units: &[(i64, &str)] = match self.axis {
            Axis::Numbers => return self.step.to_string(),
            Axis::Months { .. } => &[(12, "year"), (3, "quarter"), (1, "month")],
            Axis::Elapsed | Axis::Wall => &[
                (WEEK, "week"),
                (DAY, "day"),
                (HOUR, "hour"),
                (60 * SECOND, "minute"),
                (SECOND, "second"),
                (1000, "millisecond"),
            ],
        };
        let (size, unit) =
            units.iter().find(|(size, _)| self.step % size == 0).unwrap_or(&(1, "microsecond"));
        format!("{} {unit}{}", self.step / size, if self.step == *size { "" } else { "s" })
    }

    /// Such as `30 minutes, Australia/Melbourne` or `1 day, Monday to Friday`.
    pub fn describe(&self) -> String {
        let anchor = match self.axis {
            Axis::Numbers => return format!("whole numbers, {} apart", self.step),
            Axis::Months { day, .. } => Some(day_text(day)),
            _ if self.step % WEEK == 0 => {
                Some(format!("on {}s", WEEKDAYS[weekday(self.phase / DAY) as usize]))
            }
            _ => None,
        };
        let parts = [
            Some(self.step_text()),
            anchor,
            self.days_text(),
            self.hours_text(),
            self.zone().map(Zone::name).map(String::from),
        ];
        parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
    }

    fn days_text(&self) -> Option<String> {
        let days = self.opening.as_ref()?.weekdays();
        match days[..] {
            _ if days.len() == 7 => None,
            [first, _, .., last] if last - first + 1 == days.len() => {
                Some(format!("{} to {}", WEEKDAYS[first], WEEKDAYS[last]))
            }
            _ => Some(days.iter().map(|&day| &WEEKDAYS[day][..3]).collect::<Vec<_>>().join("/")),
        }
    }

    fn hours_text(&self) -> Option<String> {
        match self.per_day() {
            steps if !self.has_closed_times() || steps == self.steps_in(DAY) => None,
            Some(steps) => Some(format!("{} to {}", self.slot_text(0), self.slot_text(steps as u32 - 1))),
            None => Some("hours that differ by day".into()),
        }
    }

    /// A `Moment::slot` as a local time of day, such as `13:30`.
    pub fn slot_text(&self, slot: u32) -> String {
        // Position 0 of 1970 will not do: zones have since moved by odd amounts.
        const RECENT: i64 = 19_000 * DAY;
        let mut cursor = self.cursor();
        let time = if self.has_closed_times() {
            cursor.wall(slot.into())
        } else {
            let recent = cursor.ceiling(RECENT);
            let step = if self.per_day().is_some() { self.step } else { DAY };
            cursor.wall(recent).rem_euclid(step) + i64::from(slot).saturating_mul(step) % DAY
        };
        time_text(time.rem_euclid(DAY))
    }

    /// The local stamp of a position, such as `2024-03-01` or `2024-03-01 13:30`.
    pub fn position_text(&self, position: i64) -> String {
        self.stamp_text(self.cursor().stamp(position))
    }

    pub fn stamp_text(&self, stamp: i64) -> String {
        match self.step_seconds() {
            None => stamp.to_string(),
            Some(step) => Clock::new(self.zone()).text(stamp, step < 86_400.0),
        }
    }
}

fn day_text(day: MonthDay) -> String {
    match day {
        MonthDay::END => "on the last day".into(),
        MonthDay::Day(number) => format!("on day {number}"),
        MonthDay::FirstWorkday => "on the first weekday".into(),
        MonthDay::LastWorkday => "on the last weekday".into(),
        MonthDay::Weekday { week, weekday } => {
            let which = ["first", "second", "third", "fourth", "last"][usize::from(week)];
            format!("on the {which} {}", WEEKDAYS[usize::from(weekday)])
        }
    }
}

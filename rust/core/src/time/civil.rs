//! Days and months, both counted from January 1970.

use jiff::SignedDuration;
use jiff::civil::{Date, date};

const EPOCH: Date = date(1970, 1, 1);

/// The date of a day; the nearest that exists, for a day beyond the calendar.
pub fn date_of(day: i64) -> Date {
    let since = SignedDuration::from_hours(24 * day.clamp(-1_000_000, 2_932_896));
    EPOCH.saturating_add(since)
}

pub fn day_of(date: Date) -> i64 {
    date.duration_since(EPOCH).as_secs() / 86_400
}

/// 0 is Monday.
pub fn weekday(day: i64) -> i64 {
    (day + 3).rem_euclid(7)
}

pub fn month_of(day: i64) -> i64 {
    let date = date_of(day);
    (i64::from(date.year()) - 1970) * 12 + i64::from(date.month()) - 1
}

/// Which day of its month a monthly, quarterly or yearly stamp falls on.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum MonthDay {
    /// That day, or the last of a shorter month. So 31 is the month's end.
    Day(u8),
    FirstWorkday,
    LastWorkday,
    /// Such as the third Friday. `week` counts from 0, and 4 is the last.
    Weekday {
        week: u8,
        weekday: u8,
    },
}

impl MonthDay {
    pub const END: Self = Self::Day(31);

    /// Every rule that might have given `day`, the plainest first.
    pub fn candidates(day: i64) -> [Self; 6] {
        let (number, weekday) = (date_of(day).day() as u8, weekday(day) as u8);
        [
            Self::END,
            Self::Day(number),
            Self::FirstWorkday,
            Self::LastWorkday,
            Self::Weekday { week: (number - 1) / 7, weekday },
            Self::Weekday { week: 4, weekday },
        ]
    }

    pub fn within(self, month: i64) -> i64 {
        let month = month.clamp(-1970 * 12, 8030 * 12 - 1);
        let start = date(1970 + month.div_euclid(12) as i16, 1 + month.rem_euclid(12) as i8, 1);
        let first = day_of(start);
        let last = first + i64::from(start.days_in_month()) - 1;
        match self {
            Self::Day(number) => last.min(first + i64::from(number) - 1),
            Self::FirstWorkday => first + if weekday(first) > 4 { 7 - weekday(first) } else { 0 },
            Self::LastWorkday => last - (weekday(last) - 4).max(0),
            Self::Weekday { week, weekday: wanted } => {
                let day = first + (i64::from(wanted) - weekday(first)).rem_euclid(7) + 7 * i64::from(week);
                if day > last { day - 7 } else { day }
            }
        }
    }

    pub fn is_valid(self) -> bool {
        match self {
            Self::Day(number) => (1..=31).contains(&number),
            Self::Weekday { week, weekday } => week < 5 && weekday < 7,
            Self::FirstWorkday | Self::LastWorkday => true,
        }
    }
}

//! Days and months, both counted from January 1970.

use jiff::SignedDuration;
use jiff::civil::{Date, date};

const EPOCH: Date = date(1970, 1, 1);
const EARLIEST_DAY: i64 = -1_000_000;
const LATEST_DAY: i64 = 2_932_896;

/// The date of a day; the nearest that exists, for a day beyond the calendar.
pub fn date_of(day: i64) -> Date {
    let since = SignedDuration::from_hours(24 * day.clamp(EARLIEST_DAY, LATEST_DAY));
    EPOCH.saturating_add(since)
}

pub fn day_of(date: Date) -> i64 {
    date.duration_since(EPOCH).as_secs() / 86_400
}

/// 0 is Monday.
pub fn weekday(day: i64) -> i64 {
    (day + 3).rem_euclid(7)
}

/// The first day of a month. Effects ask for thousands in each series, so it is plain arithmetic.
#[inline]
pub fn month_start(month: i64) -> i64 {
    // Years that start in March have their leap day at the end.
    let (year, month) = (1970 + (month - 2).div_euclid(12), (month - 2).rem_euclid(12));
    let leap_days = year.div_euclid(4) - year.div_euclid(100) + year.div_euclid(400);
    365 * year + leap_days + (153 * month + 2) / 5 - 719_468
}

/// That of the nearest day that exists, for a day beyond the calendar.
#[inline]
pub fn month_of(day: i64) -> i64 {
    let day = day.clamp(EARLIEST_DAY, LATEST_DAY);
    let at_most = (day * 4800).div_euclid(146_097) + 1;
    (at_most - 1..=at_most).rev().find(|&month| month_start(month) <= day).unwrap_or(at_most - 2)
}

/// Western Easter Sunday, by Lichtenberg's form of Gauss's rule.
pub fn easter(year: i64) -> i64 {
    let (century, golden) = (year.div_euclid(100), year.rem_euclid(19));
    let solar = (3 * century + 3) / 4;
    let moon = (19 * golden + 15 + solar - (8 * century + 13) / 25).rem_euclid(30);
    let full_moon = month_start((year - 1970) * 12 + 2) + 20 + moon - (moon + golden / 11) / 29;
    full_moon + 7 - (weekday(full_moon) + 1) % 7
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
        let (first, last) = (month_start(month), month_start(month + 1) - 1);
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn easter_falls_on_its_known_dates() {
        for (year, month, day) in
            [(1954, 4, 18), (1981, 4, 19), (2008, 3, 23), (2019, 4, 21), (2024, 3, 31), (2038, 4, 25)]
        {
            assert_eq!(date_of(easter(year.into())), date(year, month, day));
        }
    }

    #[test]
    fn months_agree_with_the_civil_calendar() {
        for day in (EARLIEST_DAY..LATEST_DAY).step_by(13) {
            let (date, month) = (date_of(day), month_of(day));
            assert_eq!(month, (i64::from(date.year()) - 1970) * 12 + i64::from(date.month()) - 1);
            assert_eq!(month_start(month), day_of(date.first_of_month()));
        }
    }
}

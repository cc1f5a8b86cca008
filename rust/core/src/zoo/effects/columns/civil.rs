//! `time::civil` in the narrower numbers that periods hold.

use crate::time::civil;

/// 0 is Monday.
pub fn weekday(day: i32) -> u8 {
    civil::weekday(day.into()) as u8
}

pub fn month_start(month: i32) -> i32 {
    civil::month_start(month.into()) as i32
}

pub fn month_of(day: i32) -> i32 {
    civil::month_of(day.into()) as i32
}

pub fn month_and_day(day: i32) -> (u8, u8) {
    let month = month_of(day);
    (month.rem_euclid(12) as u8 + 1, (day - month_start(month) + 1) as u8)
}

pub fn easter(year: i32) -> i32 {
    civil::easter(year.into()) as i32
}

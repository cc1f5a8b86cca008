//! Arithmetic on days and months since 1970. It runs for every holiday of every series, so it is on plain numbers.

/// 0 is Monday.
pub fn weekday(day: i32) -> u8 {
    (day + 3).rem_euclid(7) as u8
}

/// The first day of a month, both counted from January 1970.
pub fn month_start(month: i32) -> i32 {
    // Years that start in March have their leap day at the end.
    let (year, month) = (1970 + (month - 2).div_euclid(12), (month - 2).rem_euclid(12));
    let leap_days = year.div_euclid(4) - year.div_euclid(100) + year.div_euclid(400);
    365 * year + leap_days + (153 * month + 2) / 5 - 719_468
}

pub fn month_of(day: i32) -> i32 {
    let at_most = (f64::from(day) / (365.2425 / 12.0)).floor() as i32 + 1;
    (at_most - 2..=at_most).rev().find(|&month| month_start(month) <= day).unwrap_or(at_most - 2)
}

pub fn month_and_day(day: i32) -> (u8, u8) {
    let month = month_of(day);
    (month.rem_euclid(12) as u8 + 1, (day - month_start(month) + 1) as u8)
}

/// Western Easter Sunday, by Lichtenberg's form of Gauss's rule.
pub fn easter(year: i32) -> i32 {
    let (century, golden) = (year.div_euclid(100), year.rem_euclid(19));
    let solar = (3 * century + 3) / 4;
    let moon = (19 * golden + 15 + solar - (8 * century + 13) / 25).rem_euclid(30);
    let full_moon = month_start((year - 1970) * 12 + 2) + 20 + moon - (moon + golden / 11) / 29;
    full_moon + 7 - i32::from((weekday(full_moon) + 1) % 7)
}

#[cfg(test)]
mod tests {
    use super::*;
    use jiff::civil::date;

    #[test]
    fn easter_falls_on_its_known_dates() {
        for (year, month, day) in
            [(1954, 4, 18), (1981, 4, 19), (2008, 3, 23), (2019, 4, 21), (2024, 3, 31), (2038, 4, 25)]
        {
            assert_eq!(easter(year), month_start((year - 1970) * 12 + month - 1) + day - 1, "{year}");
        }
    }

    #[test]
    fn months_agree_with_the_civil_calendar() {
        for year in [1, 1600, 1900, 1969, 1970, 2000, 2023, 2024, 2100, 9998] {
            for month in 1..=12 {
                let first = date(year, month, 1);
                let day = (first.duration_since(date(1970, 1, 1)).as_secs() / 86_400) as i32;
                let number = (i32::from(year) - 1970) * 12 + i32::from(month) - 1;
                assert_eq!(month_start(number), day);
                assert_eq!(month_of(day), number);
                assert_eq!(month_of(day + i32::from(first.days_in_month()) - 1), number);
                assert_eq!(weekday(day) as i8, first.weekday().to_monday_zero_offset());
            }
        }
    }
}

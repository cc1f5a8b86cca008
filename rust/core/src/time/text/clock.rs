//! The end of a stamp in text: its time of day, and its offset from UTC.

use crate::time::{DAY, HOUR, SECOND};

/// Abbreviations by their minutes from UTC. CST, IST, BST and AST are left out: each names several zones.
const ABBREVIATIONS: [(i64, &[&str]); 19] = [
    (-600, &["HST"]),
    (-540, &["AKST"]),
    (-480, &["PST", "AKDT"]),
    (-420, &["MST", "PDT"]),
    (-360, &["MDT"]),
    (-300, &["EST"]),
    (-240, &["EDT"]),
    (0, &["WET"]),
    (60, &["CET", "MEZ", "WEST"]),
    (120, &["EET", "CEST", "MESZ", "SAST"]),
    (180, &["EEST"]),
    (480, &["AWST", "HKT", "SGT"]),
    (540, &["JST", "KST"]),
    (570, &["ACST"]),
    (600, &["AEST"]),
    (630, &["ACDT"]),
    (660, &["AEDT"]),
    (720, &["NZST"]),
    (780, &["NZDT"]),
];

pub fn clock_time(hour: i64, minute: i64, second: i64) -> Option<i64> {
    let time = ((hour * 60 + minute) * 60 + second) * SECOND;
    // Meter readings often end the day at 24:00.
    if minute >= 60 || second >= 60 || time > DAY {
        return None;
    }
    Some(time)
}

/// Microseconds since midnight, and any offset from UTC in seconds.
pub fn time_fields(text: &str) -> Option<(i64, Option<i64>)> {
    let (hour, rest) = leading_number(text)?;
    let (minute, rest) = leading_number(rest.strip_prefix(':')?)?;
    let (second, rest) = rest.strip_prefix(':').map_or(Some((0, rest)), leading_number)?;
    let (fraction, rest) = rest.strip_prefix(['.', ',']).map_or(("", rest), leading_digits);
    let digits = fraction.bytes().chain(std::iter::repeat(b'0')).take(6);
    let micros = digits.fold(0, |sum, digit| 10 * sum + i64::from(digit - b'0'));
    if rest.is_empty() {
        return Some((clock_time(hour, minute, second)? + micros, None));
    }
    let suffix = rest.trim().to_ascii_uppercase();
    let (hour, zone) = match (suffix.strip_prefix("AM"), suffix.strip_prefix("PM")) {
        (Some(zone), _) if hour <= 12 => (hour % 12, zone),
        (_, Some(zone)) if hour <= 12 => (hour % 12 + 12, zone),
        _ => (hour, suffix.as_str()),
    };
    let offset = if zone.is_empty() { None } else { Some(offset_seconds(zone.trim())?) };
    Some((clock_time(hour, minute, second)? + micros, offset))
}

fn leading_digits(text: &str) -> (&str, &str) {
    text.split_at(text.bytes().take_while(u8::is_ascii_digit).count())
}

fn leading_number(text: &str) -> Option<(i64, &str)> {
    let (digits, rest) = leading_digits(text);
    Some((digits.parse::<u8>().ok()?.into(), rest))
}

/// The offset that text in capitals names, such as `+05:30`, `UTC+8`, `Z` or `CET`.
pub fn offset_seconds(zone: &str) -> Option<i64> {
    if zone.starts_with(char::is_alphabetic)
        && let Some((minutes, _)) = ABBREVIATIONS.iter().find(|(_, names)| names.contains(&zone))
    {
        return Some(60 * minutes);
    }
    let offset = ["UTC", "GMT", "UT", "Z"].iter().find_map(|name| zone.strip_prefix(name)).unwrap_or(zone);
    if offset.is_empty() {
        return Some(0);
    }
    let (sign, digits) = offset.trim_start().split_at_checked(1)?;
    let digits = digits.trim_start().replace(':', "");
    let number = i64::from(digits.parse::<u16>().ok()?);
    let time = if digits.len() <= 2 { number * HOUR } else { clock_time(number / 100, number % 100, 0)? };
    match sign {
        "+" if time < DAY => Some(time / SECOND),
        "-" if time < DAY => Some(-time / SECOND),
        _ => None,
    }
}

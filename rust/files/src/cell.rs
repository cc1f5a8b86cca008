//! A workbook's cell as text that can be read in one way only.

use calamine::{Data, ExcelDateTime};

const SECONDS_PER_DAY: f64 = 86_400.0;
/// A time of day is a stamp on one of the calendar's first days: 24:00 lies on the second.
const CLOCK_DAYS: f64 = 2.0;
/// Whole numbers below this fit in 64 bits.
const WHOLE_BELOW: f64 = 9e18;

/// Empty for a cell that holds nothing, or an error such as `#DIV/0!`.
pub fn text(cell: Data) -> String {
    match cell {
        Data::Empty | Data::Error(_) => String::new(),
        Data::String(text) | Data::DateTimeIso(text) => text,
        Data::Bool(flag) => flag.to_string(),
        Data::Int(number) => number.to_string(),
        Data::Float(number) => exact_number(number),
        Data::DateTime(time) => stamp(&time),
        Data::DurationIso(text) => iso_clock(&text).unwrap_or(text),
    }
}

/// 1.125 is `1125e-0003`. With no decimal mark it reads the same whatever mark the text cells beside it use,
/// and the exponent's four digits tell it from anything that people type.
fn exact_number(number: f64) -> String {
    if !number.is_finite() || (number.fract() == 0.0 && number.abs() < WHOLE_BELOW) {
        return number.to_string();
    }
    let scientific = format!("{number:e}");
    let (mantissa, exponent) = scientific.split_once('e').unwrap_or((&scientific, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    format!("{whole}{fraction}e{:+05}", exponent.parse::<i32>().unwrap_or(0) - fraction.len() as i32)
}

fn stamp(time: &ExcelDateTime) -> String {
    let days = time.as_f64();
    if time.is_duration() || days < CLOCK_DAYS {
        let seconds = (days * SECONDS_PER_DAY).round();
        let wraps = !time.is_duration() && seconds > SECONDS_PER_DAY;
        return clock(if wraps { seconds - SECONDS_PER_DAY } else { seconds } as i64);
    }
    match time.to_ymd_hms_milli() {
        (year, month, day, 0, 0, 0, 0) => format!("{year:04}-{month:02}-{day:02}"),
        (year, month, day, hour, minute, second, milli) => {
            format!("{year:04}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}.{milli:03}")
        }
    }
}

fn clock(seconds: i64) -> String {
    let (sign, seconds) = (if seconds < 0 { "-" } else { "" }, seconds.unsigned_abs());
    format!("{sign}{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60)
}

/// OpenDocument writes 13:30 as `PT13H30M00S`.
fn iso_clock(text: &str) -> Option<String> {
    let (hours, rest) = text.strip_prefix("PT")?.split_once('H')?;
    let (minutes, seconds) = rest.strip_suffix('S')?.split_once('M')?;
    let [hours, minutes, seconds] = [hours, minutes, seconds].map(|part| part.parse::<f64>().ok());
    Some(clock((3600.0 * hours? + 60.0 * minutes? + seconds?).round() as i64))
}

#[cfg(test)]
mod tests {
    use super::*;
    use calamine::ExcelDateTimeType::{DateTime, TimeDelta};

    #[test]
    fn numbers_lose_no_digit_and_have_no_mark() {
        assert_eq!(exact_number(1.125), "1125e-0003");
        assert_eq!(exact_number(-40.0), "-40");
        for number in [0.1 + 0.2, -1.25e-12, 3e300, f64::MIN_POSITIVE] {
            assert_eq!(exact_number(number).parse(), Ok(number));
        }
    }

    #[test]
    fn stamps_and_times_of_day() {
        let shown = |days, kind| stamp(&ExcelDateTime::new(days, kind, false));
        assert_eq!(shown(45_292.0, DateTime), "2024-01-01");
        assert_eq!(shown(45_292.25, DateTime), "2024-01-01 06:00:00.000");
        assert_eq!(shown(1.0, DateTime), "24:00:00");
        assert_eq!(shown(1.25, DateTime), "06:00:00");
        assert_eq!(shown(1.25, TimeDelta), "30:00:00");
        assert_eq!(iso_clock("PT13H30M00S").as_deref(), Some("13:30:00"));
    }
}

//! Lengths of time as users write them, in the spellings of pandas and of polars.

use super::describe::{MONTHS, WEEKDAYS};
use super::{DAY, HOUR, SECOND};
use crate::{Error, Result};

/// Longer than the calendar in any unit but microseconds, and small enough not to overflow.
const LONGEST: i64 = 1 << 40;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Length {
    Steps(i64),
    Micros(i64),
    Days(i64),
    Months(i64),
}

/// Which day of a month, quarter or year a unit such as `MS` or `QE` names.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Side {
    First,
    Last,
}

/// A `freq=`, `horizon=` or `gap=`: `24`, `"15min"`, `"D"`, `"1d"`, `"B"`, `"W-SUN"`, `"QE"`, `"1h30m"`.
#[derive(Debug, Clone, PartialEq)]
pub struct Span {
    pub(super) length: Length,
    /// Monday to Friday only.
    pub(super) workdays: bool,
    /// Periods are named by their last day.
    pub(super) ends: bool,
    /// Only where the unit spells it out: people write `M` and `Q` for either.
    pub(super) side: Option<Side>,
    /// The weekday or month after a dash, counted from 0.
    pub(super) anchor: Option<i64>,
    text: String,
}

impl Span {
    /// `option` is the name by which an error calls it.
    pub fn parse(option: &str, text: &str) -> Result<Self> {
        Self::read(text.trim()).ok_or_else(|| {
            Error::Option(format!(
                "{option}='{text}' is not a length of time: write it like '15min', '1h', '1d', '1w', '1mo', \
                 '1q' or '1y'"
            ))
        })
    }

    fn read(text: &str) -> Option<Self> {
        let mut span = Self {
            length: Length::Steps(0),
            workdays: false,
            ends: false,
            side: None,
            anchor: None,
            text: text.into(),
        };
        if let Ok(steps) = text.parse::<u64>() {
            span.length = Length::Steps(i64::try_from(steps).ok()?);
            return Some(span);
        }
        let (mut rest, anchor) = text.split_once('-').map_or((text, None), |(head, tail)| (head, Some(tail)));
        while !rest.is_empty() {
            let (digits, tail) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit())?);
            let (unit, tail) = tail.split_at(tail.find(|c: char| c.is_ascii_digit()).unwrap_or(tail.len()));
            let count = if digits.is_empty() { 1 } else { digits.parse::<i64>().ok()? };
            span.length = match (span.length, span.unit(unit.trim(), count)?) {
                (Length::Steps(_), part) => part,
                (Length::Micros(a), Length::Micros(b)) => Length::Micros(a.checked_add(b)?),
                (Length::Days(a), Length::Micros(b)) => Length::Micros(a.checked_mul(DAY)?.checked_add(b)?),
                (Length::Days(a), Length::Days(b)) => Length::Days((a + b).min(LONGEST)),
                (Length::Months(a), Length::Months(b)) => Length::Months((a + b).min(LONGEST)),
                _ => return None,
            };
            rest = tail;
        }
        if let Some(anchor) = anchor {
            let names: &[&str] = if let Length::Months(_) = span.length { &MONTHS } else { &WEEKDAYS };
            span.anchor = Some(names.iter().position(|name| name[..3].eq_ignore_ascii_case(anchor))? as i64);
        }
        if span.length == Length::Steps(0) { None } else { Some(span) }
    }

    fn unit(&mut self, unit: &str, count: i64) -> Option<Length> {
        let micros = |each: i64| count.checked_mul(each).map(Length::Micros);
        let days = |each: i64| Length::Days(count.min(LONGEST) * each);
        let months = |each: i64| Length::Months(count.min(LONGEST) * each);
        self.side = match unit {
            "MS" | "QS" | "YS" | "AS" | "BMS" | "BQS" | "BYS" => Some(Side::First),
            "ME" | "QE" | "YE" | "BME" | "BQE" | "BYE" => Some(Side::Last),
            _ => None,
        };
        // Case matters only here: "m" is a minute and "M" a month, "ms" a millisecond and "MS" a month.
        let name = match unit {
            "M" => "me".into(),
            "MS" => "mo".into(),
            "W" | "Q" | "Y" | "A" => format!("{}e", unit.to_lowercase()),
            _ => unit.to_lowercase(),
        };
        self.ends =
            matches!(&*name, "we" | "me" | "qe" | "ye" | "ae" | "bm" | "bme" | "bq" | "bqe" | "by" | "bye");
        self.workdays = name.starts_with('b');
        match &*name {
            "us" | "microsecond" | "microseconds" => micros(1),
            "ms" | "l" | "millisecond" | "milliseconds" => micros(1000),
            "s" | "sec" | "second" | "seconds" => micros(SECOND),
            "m" | "t" | "min" | "mins" | "minute" | "minutes" => micros(60 * SECOND),
            "h" | "bh" | "hr" | "hour" | "hours" | "hourly" => micros(HOUR),
            "d" | "b" | "day" | "days" | "daily" => Some(days(1)),
            "w" | "we" | "week" | "weeks" | "weekly" => Some(days(7)),
            "mo" | "me" | "bm" | "bms" | "bme" | "month" | "months" | "monthly" => Some(months(1)),
            "q" | "qs" | "qe" | "bq" | "bqs" | "bqe" | "quarter" | "quarters" | "quarterly" => {
                Some(months(3))
            }
            "y" | "ys" | "ye" | "as" | "ae" | "by" | "bys" | "bye" | "year" | "years" | "yearly" => {
                Some(months(12))
            }
            _ => None,
        }
    }

    /// The number of steps, if the span is given as one.
    pub fn steps(&self) -> Option<i64> {
        if let Length::Steps(steps) = self.length { Some(steps) } else { None }
    }

    pub(super) fn seconds(&self) -> Option<f64> {
        match self.length {
            Length::Steps(_) => None,
            Length::Micros(micros) => Some(micros as f64 / SECOND as f64),
            Length::Days(days) => Some(days as f64 * 86_400.0),
            Length::Months(months) => Some(months as f64 * 2_629_800.0),
        }
    }
}

impl std::fmt::Display for Span {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        if self.steps().is_some() { write!(out, "{}", self.text) } else { write!(out, "'{}'", self.text) }
    }
}

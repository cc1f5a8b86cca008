//! Time zones, and a clock that converts runs of stamps with one look-up per clock change.

use super::{CALENDAR, DAY, SECOND};
use crate::{Error, Result};
use jiff::Timestamp;
use jiff::fmt::temporal::DateTimeParser;
use jiff::tz::{AmbiguousOffset, Offset, TimeZone};
use serde::{Deserialize, Serialize};
use std::ops::Range;

/// An IANA zone, or a fixed offset such as `+05:30`. It is stored by name.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Zone {
    name: String,
    rules: TimeZone,
}

impl Zone {
    pub fn name(&self) -> &str {
        &self.name
    }
}

impl TryFrom<String> for Zone {
    type Error = Error;

    fn try_from(name: String) -> Result<Self> {
        match DateTimeParser::new().parse_time_zone(&name) {
            Ok(rules) => Ok(Self { name, rules }),
            Err(_) => Err(Error::Option(format!(
                "the time zone '{name}' is unknown: give tz= a name such as 'Europe/Berlin', or an offset \
                 such as '+05:30'"
            ))),
        }
    }
}

impl From<Zone> for String {
    fn from(zone: Zone) -> Self {
        zone.name
    }
}

/// The instants at which a wall clock shows a given time.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Reading {
    Once(i64),
    /// Before and after the clocks went back.
    Twice(i64, i64),
    /// The clocks jumped over it. This is the instant that it would have been.
    Never(i64),
}

/// Converts between instants and wall-clock time. With no zone they are the same.
pub struct Clock<'a> {
    rules: Option<&'a TimeZone>,
    /// The instants over which `offset` holds.
    steady: Range<i64>,
    offset: i64,
}

fn timestamp(stamp: i64) -> Timestamp {
    let second = stamp.clamp(CALENDAR.start, CALENDAR.end).div_euclid(SECOND);
    Timestamp::from_second(second).unwrap_or_default()
}

fn micros(offset: Offset) -> i64 {
    i64::from(offset.seconds()) * SECOND
}

impl<'a> Clock<'a> {
    pub fn new(zone: Option<&'a Zone>) -> Self {
        let steady = if zone.is_some() { 0..0 } else { i64::MIN..i64::MAX };
        Self { rules: zone.map(|zone| &zone.rules), steady, offset: 0 }
    }

    #[inline]
    pub fn wall(&mut self, instant: i64) -> i64 {
        if !self.steady.contains(&instant) {
            self.seek(instant);
        }
        instant.saturating_add(self.offset)
    }

    /// When the clocks next change, after the instant last given to `wall`.
    pub fn next_change(&self) -> i64 {
        self.steady.end
    }

    #[inline]
    pub fn read(&mut self, wall: i64) -> Reading {
        let Some(rules) = self.rules else { return Reading::Once(wall) };
        let guess = wall.saturating_sub(self.offset);
        // No clock change is longer than a day.
        if self.steady.start.saturating_add(DAY) < guess && guess < self.steady.end.saturating_sub(DAY) {
            return Reading::Once(guess);
        }
        let at = |offset| wall.saturating_sub(micros(offset));
        match rules.to_ambiguous_timestamp(Offset::UTC.to_datetime(timestamp(wall))).offset() {
            AmbiguousOffset::Unambiguous { offset } => {
                self.wall(at(offset));
                Reading::Once(at(offset))
            }
            AmbiguousOffset::Fold { before, after } => Reading::Twice(at(before), at(after)),
            AmbiguousOffset::Gap { before, .. } => Reading::Never(at(before)),
        }
    }

    /// The first instant at which the clock shows `wall`, or would have.
    #[inline]
    pub fn instant(&mut self, wall: i64) -> i64 {
        let (Reading::Once(instant) | Reading::Twice(instant, _) | Reading::Never(instant)) = self.read(wall);
        instant
    }

    #[cold]
    fn seek(&mut self, instant: i64) {
        let Some(rules) = self.rules else { return };
        let now = timestamp(instant);
        let since = rules.preceding(timestamp(instant.saturating_add(SECOND))).next();
        let until = rules.following(now).next();
        self.offset = micros(rules.to_offset(now));
        self.steady = since.map_or(i64::MIN, |change| change.timestamp().as_microsecond())
            ..until.map_or(i64::MAX, |change| change.timestamp().as_microsecond());
    }
}

/// One zone for each set of summer-time rules that many people live by.
const SUMMER_TIME_ZONES: [&str; 16] = [
    "Europe/Berlin",
    "Europe/London",
    "Europe/Helsinki",
    "America/New_York",
    "America/Chicago",
    "America/Denver",
    "America/Los_Angeles",
    "America/Anchorage",
    "America/Halifax",
    "America/St_Johns",
    "America/Santiago",
    "Australia/Sydney",
    "Australia/Adelaide",
    "Pacific/Auckland",
    "Asia/Jerusalem",
    "Africa/Cairo",
];

/// The zone in which each instant has its offset: a fixed one, or one with summer time. Else UTC.
pub(super) fn name_zone(offsets: &[(i64, i64)]) -> String {
    if let Some(&(_, offset)) =
        offsets.first().filter(|first| first.1 != 0 && offsets.iter().all(|other| other.1 == first.1))
    {
        let minutes = offset.abs() / (60 * SECOND);
        return format!("{}{:02}:{:02}", if offset < 0 { '-' } else { '+' }, minutes / 60, minutes % 60);
    }
    let fits = |zone: &Zone| {
        let mut clock = Clock::new(Some(zone));
        offsets.iter().all(|&(instant, offset)| clock.wall(instant) - instant == offset)
    };
    let names = std::iter::once("UTC").chain(SUMMER_TIME_ZONES);
    names
        .filter_map(|name| Zone::try_from(name.to_owned()).ok())
        .find(fits)
        .map_or("UTC".into(), String::from)
}

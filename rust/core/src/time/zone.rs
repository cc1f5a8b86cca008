//! Time zones, and a clock that converts runs of stamps with one look-up per clock change.

use super::text::offset_seconds;
use super::{CALENDAR, DAY, SECOND};
use crate::{Error, Result};
use jiff::Timestamp;
use jiff::tz::{Offset, TimeZone, TimeZoneDatabase};
use std::ops::Range;
use std::sync::Arc;

/// An IANA zone, or a fixed offset such as `+05:30`.
///
/// It is stored as text: its name, then `;start/end/offset` in seconds for each amendment.
#[derive(Debug, Clone, PartialEq)]
pub struct Zone {
    name: String,
    rules: TimeZone,
    /// In order, and without overlap.
    amendments: Arc<[Amendment]>,
}

/// An offset from UTC, and instants over which it holds.
#[derive(Debug, Clone, PartialEq)]
struct Stretch {
    instants: Range<i64>,
    offset: i64,
}

/// Where the library that holds the user's table has other rules for the zone, its rules count.
type Amendment = Stretch;

impl Zone {
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Version 1 of the saved format read `UTC+8` as a POSIX rule, which lies west of Greenwich.
    pub fn from_version_1(name: String) -> Result<Self> {
        let Ok(rules) = TimeZone::posix(&name) else { return Self::try_from(name) };
        let has_summer_time = rules.following(Timestamp::UNIX_EPOCH).next().is_some();
        match Self::fixed(rules.to_offset(Timestamp::UNIX_EPOCH).seconds().into()) {
            Some(zone) if !has_summer_time => Ok(zone),
            _ => Self::try_from(name),
        }
    }

    fn fixed(seconds: i64) -> Option<Self> {
        let (sign, minutes) = (if seconds < 0 { '-' } else { '+' }, seconds.abs() / 60);
        let name = match seconds {
            0 => "UTC".to_owned(),
            _ => format!("{sign}{:02}:{:02}", minutes / 60, minutes % 60),
        };
        let rules = TimeZone::fixed(Offset::from_seconds(seconds.try_into().ok()?).ok()?);
        Some(Self { name, rules, amendments: Arc::default() })
    }

    fn named(name: &str) -> Option<Self> {
        // Slim containers have no zones, or lack the older names such as US/Eastern.
        if let Ok(rules) = TimeZone::get(name).or_else(|_| TimeZoneDatabase::bundled().get(name)) {
            return Some(Self { name: name.to_owned(), rules, amendments: Arc::default() });
        }
        // Only a POSIX rule with summer time is plainly one. People who write `EST+1` mean the other sign.
        if name.contains(',') {
            let rules = TimeZone::posix(name).ok()?;
            return Some(Self { name: name.to_owned(), rules, amendments: Arc::default() });
        }
        let offset = name.trim().to_ascii_uppercase();
        if !offset.starts_with(['+', '-', 'U', 'G', 'Z']) {
            return None;
        }
        Self::fixed(offset_seconds(&offset)?)
    }

    fn parse(text: &str) -> Option<Self> {
        let mut parts = text.split(';');
        let zone = Self::named(parts.next()?)?;
        let amendments: Arc<[Amendment]> = parts.map(parse_amendment).collect::<Option<_>>()?;
        if amendments.windows(2).any(|pair| pair[0].instants.end > pair[1].instants.start) {
            return None;
        }
        Some(Self { amendments, ..zone })
    }

    /// The offset at an instant, and the instants around it that are sure to share it.
    fn stretch_at(&self, instant: i64) -> Stretch {
        let (past, coming) =
            self.amendments.split_at(self.amendments.partition_point(|each| each.instants.end <= instant));
        if let Some(amendment) = coming.first().filter(|each| each.instants.contains(&instant)) {
            return amendment.clone();
        }
        let now = timestamp(instant);
        let since = self.rules.preceding(timestamp(instant.saturating_add(SECOND))).next();
        let until = self.rules.following(now).next();
        let since = since.map_or(i64::MIN, |change| change.timestamp().as_microsecond());
        let until = until.map_or(i64::MAX, |change| change.timestamp().as_microsecond());
        let start = past.last().map_or(since, |each| since.max(each.instants.end));
        let end = coming.first().map_or(until, |each| until.min(each.instants.start));
        Stretch { instants: start..end, offset: i64::from(self.rules.to_offset(now).seconds()) * SECOND }
    }

    fn read(&self, wall: i64) -> Reading {
        // No offset is as long as a day, and no clocks change twice within two.
        let [before, after] = [-DAY, DAY].map(|away| self.stretch_at(wall.saturating_add(away)).offset);
        let instant = |offset| wall.saturating_sub(offset);
        let holds = |offset| self.stretch_at(instant(offset)).offset == offset;
        match (holds(before), holds(after)) {
            (true, true) if before != after => Reading::Twice(instant(before), instant(after)),
            (true, _) => Reading::Once(instant(before)),
            (_, true) => Reading::Once(instant(after)),
            _ => Reading::Never(instant(before)),
        }
    }
}

fn parse_amendment(text: &str) -> Option<Amendment> {
    let numbers = text.split('/').map(|part| part.parse::<i64>().ok()?.checked_mul(SECOND));
    let [start, end, offset] = numbers.collect::<Option<Vec<_>>>()?[..] else { return None };
    if start >= end
        || !CALENDAR.contains(&start)
        || !CALENDAR.contains(&end)
        || offset.unsigned_abs() >= DAY as u64
    {
        return None;
    }
    Some(Amendment { instants: start..end, offset })
}

impl TryFrom<String> for Zone {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        Self::parse(&text).ok_or_else(|| {
            Error::Option(format!(
                "the time zone '{text}' is unknown: give tz= a name such as 'Europe/Berlin', or an offset \
                 such as '+05:30'"
            ))
        })
    }
}

impl From<Zone> for String {
    fn from(zone: Zone) -> Self {
        let mut text = zone.name;
        for Amendment { instants, offset } in zone.amendments.iter() {
            text += &format!(";{}/{}/{}", instants.start / SECOND, instants.end / SECOND, offset / SECOND);
        }
        text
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
    zone: Option<&'a Zone>,
    /// The one that was looked up last.
    steady: Stretch,
}

fn timestamp(stamp: i64) -> Timestamp {
    let second = stamp.clamp(CALENDAR.start, CALENDAR.end).div_euclid(SECOND);
    Timestamp::from_second(second).unwrap_or_default()
}

impl<'a> Clock<'a> {
    pub fn new(zone: Option<&'a Zone>) -> Self {
        let instants = if zone.is_some() { 0..0 } else { i64::MIN..i64::MAX };
        Self { zone, steady: Stretch { instants, offset: 0 } }
    }

    #[inline]
    pub fn wall(&mut self, instant: i64) -> i64 {
        if !self.steady.instants.contains(&instant) {
            self.seek(instant);
        }
        instant.saturating_add(self.steady.offset)
    }

    /// When the clocks next change, after the instant last given to `wall`.
    pub fn next_change(&self) -> i64 {
        self.steady.instants.end
    }

    #[inline]
    pub fn read(&mut self, wall: i64) -> Reading {
        let Some(zone) = self.zone else { return Reading::Once(wall) };
        let Stretch { instants, offset } = &self.steady;
        let guess = wall.saturating_sub(*offset);
        // No clock change is longer than a day.
        if instants.start.saturating_add(DAY) < guess && guess < instants.end.saturating_sub(DAY) {
            return Reading::Once(guess);
        }
        let reading = zone.read(wall);
        if let Reading::Once(instant) = reading {
            self.wall(instant);
        }
        reading
    }

    /// The first instant at which the clock shows `wall`, or would have.
    #[inline]
    pub fn instant(&mut self, wall: i64) -> i64 {
        let (Reading::Once(instant) | Reading::Twice(instant, _) | Reading::Never(instant)) = self.read(wall);
        instant
    }

    #[cold]
    fn seek(&mut self, instant: i64) {
        if let Some(zone) = self.zone {
            self.steady = zone.stretch_at(instant);
        }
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

/// The zone in which each instant has its offset: a fixed one, or one whose clocks changed so. Else UTC.
pub(super) fn name_zone(offsets: &[(i64, i64)]) -> String {
    let fits = |zone: &Zone| {
        let mut clock = Clock::new(Some(zone));
        offsets.iter().all(|&(instant, offset)| clock.wall(instant) - instant == offset)
    };
    let fixed = offsets.first().and_then(|&(_, offset)| Zone::fixed(offset / SECOND));
    let populous = SUMMER_TIME_ZONES.into_iter().filter_map(Zone::named);
    let found = fixed.into_iter().chain(populous).find(fits).or_else(|| {
        let mut names: Vec<String> =
            TimeZoneDatabase::bundled().available().map(|name| name.to_string()).collect();
        names.sort();
        names.iter().filter_map(|name| Zone::named(name)).find(fits)
    });
    found.map_or("UTC".into(), String::from)
}

#[cfg(test)]
mod tests {
    use super::super::HOUR;
    use super::*;

    fn offset_hours(zone: &Zone, instant: i64) -> f64 {
        (Clock::new(Some(zone)).wall(instant) - instant) as f64 / HOUR as f64
    }

    #[test]
    fn offsets_lie_east_of_greenwich_as_people_write_them() {
        for (text, name, hours) in [
            ("UTC+8", "+08:00", 8.0),
            ("GMT+08:00", "+08:00", 8.0),
            ("utc-5", "-05:00", -5.0),
            ("UTC+5:30", "+05:30", 5.5),
            ("Z", "UTC", 0.0),
            ("Etc/GMT+8", "Etc/GMT+8", -8.0),
        ] {
            let zone = Zone::parse(text).unwrap();
            assert_eq!((zone.name(), offset_hours(&zone, 0)), (name, hours));
        }
        for text in ["", "CET+1", "UTC+25", "UTC;5/1/0", "UTC;1/5/0;4/9/0", "UTC;1/5/86400"] {
            assert_eq!(Zone::parse(text), None, "{text}");
        }
        assert_eq!(Zone::from_version_1("UTC+8".into()).unwrap().name(), "-08:00");
    }

    #[test]
    fn an_amendment_moves_the_clocks_like_any_change() {
        let text = "UTC;864000/1728000/3600";
        let zone = Zone::parse(text).unwrap();
        let mut clock = Clock::new(Some(&zone));
        assert_eq!((clock.wall(0), clock.next_change()), (0, 10 * DAY));
        assert_eq!(clock.read(10 * DAY), Reading::Never(10 * DAY));
        assert_eq!(clock.read(15 * DAY), Reading::Once(15 * DAY - HOUR));
        assert_eq!(clock.read(20 * DAY), Reading::Twice(20 * DAY - HOUR, 20 * DAY));
        assert_eq!(String::from(zone), text);
    }
}

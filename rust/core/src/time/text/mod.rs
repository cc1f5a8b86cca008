//! Dates written as text: a column of texts goes in, and stamps come out. Whether the day or the month comes
//! first is settled by the whole column.

mod clock;
mod fields;

pub(super) use clock::offset_seconds;

use super::civil::day_of;
use super::detect::Detected;
use super::zone::name_zone;
use super::{BLANK, CALENDAR, DAY, SECOND};
use fields::{Fields, First, LoneNumber, Reader};
use jiff::civil::Date;
use std::collections::HashSet;

/// The last two-digit year of a column is in this century if it is below this.
const CENTURY_PIVOT: i64 = 50;
const LEAP_YEAR: i64 = 2000;
/// One order of day and month wins if it fills its grid this many times as well as the other.
const CLEARLY_FULLER: f64 = 1.5;
/// Few people write a short year first, so that reading must win by more.
const YEAR_FIRST_FULLER: f64 = 2.0;

#[derive(Debug, Clone, PartialEq)]
pub struct Dates {
    /// `BLANK` for empty text.
    pub stamps: Vec<i64>,
    /// The zone that gives the texts' offsets, if they have any. The stamps are then in UTC.
    pub zone: Option<String>,
    pub has_days: bool,
    pub has_times: bool,
    /// Whether the day came first, where that was open to question.
    pub dayfirst: Option<bool>,
}

/// Each holds the index of a text that shows the trouble.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Unreadable {
    NotADate(usize),
    /// Day-first and month-first are both regular.
    Ambiguous(usize),
    /// Some have an offset from UTC, and this one has not.
    NoOffset(usize),
    /// It ends in an abbreviation that names no one zone.
    UnclearZone(usize),
    /// The numbers beside the months are days, not years.
    NoYear(usize),
}

/// Reads a column of dates, such as `2024-03-01T13:30+01:00`, `1962-01`, `1/7/20`, `3 Mar 2024 1:30 PM`,
/// `2024Q1` or `2024-W05`.
pub fn parse_dates(texts: &[&str], dayfirst: Option<bool>) -> Result<Dates, Unreadable> {
    let (mut all, mut reader) = (Vec::with_capacity(texts.len()), Reader::default());
    for (index, text) in texts.iter().enumerate() {
        all.push(match text.trim() {
            "" => None,
            text => Some(reader.read(text).ok_or_else(|| trouble(text, index))?),
        });
    }
    let given = || all.iter().flatten();
    let zoned = given().any(|fields| fields.offset.is_some());
    let bare = |fields: &Option<Fields>| fields.is_some_and(|fields| fields.offset.is_none());
    if let Some(index) = all.iter().position(bare).filter(|_| zoned) {
        return Err(Unreadable::NoOffset(index));
    }
    let (stamps, dayfirst) = match dayfirst {
        _ if !given().any(|fields| fields.order_unknown) => (stamps(&all, First::Year)?, None),
        Some(true) => (stamps(&all, First::Day)?, dayfirst),
        Some(false) => (stamps(&all, First::Month)?, dayfirst),
        None => settle(&all)?,
    };
    if let Some(index) = without_year(&all, &stamps) {
        return Err(Unreadable::NoYear(index));
    }
    let (has_days, has_times) =
        (given().any(|fields| fields.has_day), given().any(|fields| fields.time.is_some()));
    let offsets =
        all.iter().zip(&stamps).filter_map(|(fields, &stamp)| Some((stamp, (*fields)?.offset? * SECOND)));
    let zone = if zoned { Some(name_zone(&offsets.collect::<Vec<_>>())) } else { None };
    Ok(Dates { stamps, zone, has_days, has_times, dayfirst })
}

/// Why a text has no fields.
fn trouble(text: &str, index: usize) -> Unreadable {
    let stamp = text.trim_end_matches(|letter: char| letter.is_ascii_uppercase());
    let timed = Reader::default().read(stamp.trim_end()).is_some_and(|fields| fields.time.is_some());
    if timed && (3..=5).contains(&(text.len() - stamp.len())) {
        Unreadable::UnclearZone(index)
    } else {
        Unreadable::NotADate(index)
    }
}

/// The first of some texts like `19-Jan`, if their numbers are likelier days than the years of `by_year`.
fn without_year(all: &[Option<Fields>], by_year: &[i64]) -> Option<usize> {
    let written = |how| all.iter().position(|fields| fields.is_some_and(|fields| fields.lone == Some(how)));
    let index = all.iter().position(|fields| fields.is_some_and(|fields| fields.lone.is_some()))?;
    // Days may run over New Year, so a year from July is tried too.
    let as_days = |last_month: i64| {
        let as_day = |fields: Fields| {
            let [number, month, _] = fields.date;
            let year = LEAP_YEAR - i64::from(month > last_month);
            Fields { date: [year, month, number], short_year: false, ..fields }
        };
        let days: Vec<_> = all.iter().map(|fields| fields.map(as_day)).collect();
        stamps(&days, First::Year).ok().map(|by_day| fullness(&by_day))
    };
    let distinct =
        |part: usize| all.iter().flatten().map(|fields| fields.date[part]).collect::<HashSet<_>>().len();
    // Both readings of a month or so are as full. `Dec-19, Dec-20` are then years, and `19-Dec, 20-Dec` days.
    let leans_to_days =
        written(LoneNumber::BeforeMonth).is_some() && distinct(1) <= 2 && distinct(0) > distinct(1);
    let needed = fullness(by_year) * if leans_to_days { 0.5 } else { 1.0 };
    let likelier = [12, 6].into_iter().filter_map(as_days).any(|share| share > needed);
    written(LoneNumber::OneDigit).or(if likelier { Some(index) } else { None })
}

/// The one reading that gives a regular grid.
fn settle(all: &[Option<Fields>]) -> Result<(Vec<i64>, Option<bool>), Unreadable> {
    let [by_day, by_month, by_year] = [First::Day, First::Month, First::Year]
        .map(|order| stamps(all, order).map(|stamps| (fullness(&stamps), stamps)));
    let share =
        |reading: &Result<(f64, Vec<i64>), Unreadable>| reading.as_ref().map_or(-1.0, |(share, _)| *share);
    let (day, month) = (share(&by_day), share(&by_month));
    match (by_day, by_month, by_year) {
        (.., Ok((year, stamps))) if year > YEAR_FIRST_FULLER * day.max(month) => Ok((stamps, None)),
        (Ok((_, stamps)), ..) if day > CLEARLY_FULLER * month => Ok((stamps, Some(true))),
        (_, Ok((_, stamps)), _) if month > CLEARLY_FULLER * day => Ok((stamps, Some(false))),
        (Ok((_, one)), Ok((_, other)), _) => match one.iter().zip(&other).position(|(a, b)| a != b) {
            Some(index) => Err(Unreadable::Ambiguous(index)),
            None => Ok((one, None)),
        },
        // The reading that got further is the likelier, so its stumbling block is the one to name.
        (Err(Unreadable::NotADate(one)), Err(Unreadable::NotADate(other)), _) => {
            Err(Unreadable::NotADate(one.max(other)))
        }
        (Err(trouble), ..) | (_, Err(trouble), _) => Err(trouble),
    }
}

/// The share of their grid that the stamps fill.
fn fullness(stamps: &[i64]) -> f64 {
    let mut run: Vec<i64> = stamps.iter().copied().filter(|stamp| CALENDAR.contains(stamp)).collect();
    run.sort_unstable();
    Detected::find(true, None, &[&run]).map_or(1.0, |found| (found.gaps as f64 / found.length).min(1.0))
}

fn stamps(all: &[Option<Fields>], order: First) -> Result<Vec<i64>, Unreadable> {
    let short_years =
        all.iter().flatten().filter(|fields| fields.short_year).filter_map(|fields| fields.ordered(order));
    let latest = latest_year(short_years.map(|[year, ..]| year));
    let stamp = |fields: &Fields| {
        let [year, month, day] = fields.ordered(order)?;
        let year = if fields.short_year { latest - (latest - year).rem_euclid(100) } else { year };
        let date = Date::new(year.try_into().ok()?, month.try_into().ok()?, day.try_into().ok()?).ok()?;
        Some(day_of(date) * DAY + fields.time.unwrap_or(0) - fields.offset.unwrap_or(0) * SECOND)
    };
    let read = |(index, fields): (usize, &Option<Fields>)| {
        fields.as_ref().map_or(Some(BLANK), stamp).ok_or(Unreadable::NotADate(index))
    };
    all.iter().enumerate().map(read).collect()
}

/// The last of some two-digit years, in full: the one that the longest run of unused years follows.
fn latest_year(years: impl Iterator<Item = i64>) -> i64 {
    let mut used = [false; 100];
    years.for_each(|year| used[year as usize % 100] = true);
    let unused_after = |year: &usize| (1..100).take_while(|ahead| !used[(year + ahead) % 100]).count();
    let last = (0..100).filter(|&year| used[year]).max_by_key(unused_after).unwrap_or(0) as i64;
    last + if last < CENTURY_PIVOT { 2000 } else { 1900 }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_regular_reading_wins() {
        let dates = parse_dates(&["30/01/2024", "31/01/2024", "", "01/02/2024"], None).unwrap();
        assert_eq!(dates.stamps, [19_752 * DAY, 19_753 * DAY, BLANK, 19_754 * DAY]);
        assert_eq!(dates.dayfirst, Some(true));
        assert_eq!(parse_dates(&["1/1/2024", "1/2/2024", "1/3/2024"], None), Err(Unreadable::Ambiguous(1)));
    }

    #[test]
    fn offsets_name_their_zone() {
        let zone = |texts: &[&str]| parse_dates(texts, None).unwrap().zone.unwrap();
        assert_eq!(zone(&["2024-01-01 00:00 UTC+5:30"]), "+05:30");
        assert_eq!(zone(&["2024-01-01T00:00+01:00", "2024-07-01T00:00+02:00"]), "Europe/Berlin");
        assert_eq!(zone(&["2019-01-01T00:00+03:30", "2019-07-01T00:00+04:30"]), "Asia/Tehran");
    }
}

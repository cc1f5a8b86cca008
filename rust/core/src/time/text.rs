//! Dates written as text. Whether the day or the month comes first is settled by the whole column.

use super::civil::day_of;
use super::describe::{MONTHS, WEEKDAYS};
use super::detect::Detected;
use super::zone::name_zone;
use super::{BLANK, DAY, HOUR, SECOND};
use jiff::civil::{Date, ISOWeekDate, Weekday};
use std::collections::HashSet;

/// The last two-digit year of a column is in this century if it is below this.
const CENTURY_PIVOT: i64 = 50;
const LEAP_YEAR: i64 = 2000;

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

#[derive(Debug, Clone, Copy, PartialEq)]
enum Token {
    /// The value, and its digits.
    Number(i64, usize),
    Month(i64),
    Quarter,
    Week,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum First {
    Day,
    Month,
    Year,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Lone {
    Before,
    After,
    OneDigit,
}

#[derive(Debug, Clone, Copy)]
struct Fields {
    /// Year, month and day; or, if `open`, the three numbers as they were written.
    date: [i64; 3],
    open: bool,
    short_year: bool,
    /// A month stands with one short number, which is taken for its year but may be its day.
    lone: Option<Lone>,
    has_day: bool,
    time: Option<i64>,
    offset: Option<i64>,
}

impl Fields {
    fn ordered(&self, order: First) -> Option<[i64; 3]> {
        let [a, b, c] = self.date;
        match order {
            _ if !self.open => Some(self.date),
            First::Day => Some([c, b, a]),
            First::Month => Some([c, a, b]),
            First::Year => self.short_year.then_some(self.date),
        }
    }
}

/// Reads a column of dates, such as `2024-03-01T13:30+01:00`, `1962-01`, `1/7/20`, `3 Mar 2024 1:30 PM`,
/// `2024Q1` or `2024-W05`.
pub fn parse_dates(texts: &[&str], dayfirst: Option<bool>) -> Result<Dates, Unreadable> {
    let (mut all, mut last_date) = (Vec::with_capacity(texts.len()), ("", None));
    for (index, text) in texts.iter().enumerate() {
        all.push(match text.trim() {
            "" => None,
            text => Some(fields(text, &mut last_date).ok_or_else(|| trouble(text, index))?),
        });
    }
    let given = || all.iter().flatten();
    let zoned = given().any(|fields| fields.offset.is_some());
    let bare = |fields: &Option<Fields>| fields.is_some_and(|fields| fields.offset.is_none());
    if let Some(index) = all.iter().position(bare).filter(|_| zoned) {
        return Err(Unreadable::NoOffset(index));
    }
    let (stamps, dayfirst) = match dayfirst {
        _ if !given().any(|fields| fields.open) => (stamps(&all, First::Year)?, None),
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
    let zone = zoned.then(|| name_zone(&offsets.collect::<Vec<_>>()));
    Ok(Dates { stamps, zone, has_days, has_times, dayfirst })
}

/// Why a text has no fields.
fn trouble(text: &str, index: usize) -> Unreadable {
    let stamp = text.trim_end_matches(|letter: char| letter.is_ascii_uppercase());
    let timed = fields(stamp.trim_end(), &mut ("", None)).is_some_and(|fields| fields.time.is_some());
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
    let leans_to_days = written(Lone::Before).is_some() && distinct(1) <= 2 && distinct(0) > distinct(1);
    let needed = fullness(by_year) * if leans_to_days { 0.5 } else { 1.0 };
    let likelier = [12, 6].into_iter().filter_map(as_days).any(|share| share > needed);
    written(Lone::OneDigit).or(likelier.then_some(index))
}

/// The one reading that gives a regular grid.
fn settle(all: &[Option<Fields>]) -> Result<(Vec<i64>, Option<bool>), Unreadable> {
    let [by_day, by_month, by_year] = [First::Day, First::Month, First::Year]
        .map(|order| stamps(all, order).map(|stamps| (fullness(&stamps), stamps)));
    let share =
        |reading: &Result<(f64, Vec<i64>), Unreadable>| reading.as_ref().map_or(-1.0, |(share, _)| *share);
    let (day, month) = (share(&by_day), share(&by_month));
    match (by_day, by_month, by_year) {
        (.., Ok((year, stamps))) if year > 2.0 * day.max(month) => Ok((stamps, None)),
        (Ok((_, stamps)), ..) if day > 1.5 * month => Ok((stamps, Some(true))),
        (_, Ok((_, stamps)), _) if month > 1.5 * day => Ok((stamps, Some(false))),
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
    let mut run: Vec<i64> = stamps.iter().copied().filter(|&stamp| stamp != BLANK).collect();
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

/// The date part of the last stamp and its reading, which most stamps of a column repeat.
type LastDate<'a> = (&'a str, Option<Fields>);

fn fields<'a>(text: &'a str, last: &mut LastDate<'a>) -> Option<Fields> {
    stamp_fields(text, last).or_else(|| {
        // Grid operators label a period with both its ends.
        let (start, end) = text.split_once(" - ")?;
        stamp_fields(end, last).and(stamp_fields(start, last))
    })
}

fn stamp_fields<'a>(text: &'a str, last: &mut LastDate<'a>) -> Option<Fields> {
    let bytes = text.as_bytes();
    let Some(colon) = bytes.iter().position(|&byte| byte == b':') else { return date_fields(text) };
    let hour_digits = bytes[..colon].iter().rev().take_while(|byte| byte.is_ascii_digit()).count();
    let (date, time) = text.split_at(colon - hour_digits);
    let (time, offset) = time_fields(time)?;
    if date != last.0 {
        *last = (date, date_fields(date));
    }
    Some(Fields { time: Some(time), offset, ..last.1? })
}

fn tokens(text: &str) -> Option<Vec<Token>> {
    let class = |byte: &u8| (byte.is_ascii_digit(), byte.is_ascii_alphabetic());
    let mut tokens = Vec::with_capacity(4);
    for part in text.as_bytes().chunk_by(|a, b| class(a) == class(b)) {
        let part = str::from_utf8(part).ok()?;
        let is = |word: &&str| part.eq_ignore_ascii_case(word);
        let begins = |name: &&str| part.len() >= 3 && name.get(..part.len()).is_some_and(|start| is(&start));
        match class(&part.as_bytes()[0]) {
            (true, _) => tokens.push(Token::Number(part.parse().ok()?, part.len())),
            (_, false) if part.chars().all(|c| "-/.,_'年月日".contains(c) || c.is_whitespace()) => {}
            _ if ["t", "m", "st", "nd", "rd", "th", "at"].iter().any(is) || WEEKDAYS.iter().any(begins) => {}
            _ if is(&"q") => tokens.push(Token::Quarter),
            _ if is(&"w") => tokens.push(Token::Week),
            _ => tokens.push(Token::Month(MONTHS.iter().position(begins)? as i64 + 1)),
        }
    }
    Some(tokens)
}

fn date_fields(text: &str) -> Option<Fields> {
    use Token::{Month, Number, Quarter, Week};
    let plain = |date, has_day| Fields {
        date,
        open: false,
        short_year: false,
        lone: None,
        has_day,
        time: None,
        offset: None,
    };
    let lone =
        |year, month, how| Fields { short_year: true, lone: Some(how), ..plain([year, month, 1], false) };
    let packed = |date: i64| plain([date / 10_000, date / 100 % 100, date % 100], true);
    let week = |year: i64, week: i64, day: i64| {
        let date =
            ISOWeekDate::new(year as i16, week as i8, Weekday::from_monday_one_offset(day as i8).ok()?)
                .ok()?
                .date();
        Some(plain([date.year().into(), date.month().into(), date.day().into()], true))
    };
    Some(match tokens(text)?[..] {
        [Number(year, 4), Number(month, 1 | 2) | Month(month), Number(day, 1 | 2)] => {
            plain([year, month, day], true)
        }
        [Number(a, 1 | 2), Number(b, 1 | 2), Number(c, digits @ (2 | 4))] => {
            Fields { open: true, short_year: digits == 2, ..plain([a, b, c], true) }
        }
        [Number(day, 1 | 2), Month(month), Number(year, digits @ (2 | 4))]
        | [Month(month), Number(day, 1 | 2), Number(year, digits @ (2 | 4))] => {
            Fields { short_year: digits == 2, ..plain([year, month, day], true) }
        }
        [Number(year, 4), Number(month, 1 | 2) | Month(month)]
        | [Number(month, 1 | 2) | Month(month), Number(year, 4)] => plain([year, month, 1], false),
        [Month(month), Number(year, 2)] => lone(year, month, Lone::After),
        [Number(year, 2), Month(month)] => lone(year, month, Lone::Before),
        [Month(month), Number(day, 1)] | [Number(day, 1), Month(month)] => lone(day, month, Lone::OneDigit),
        [Number(year, 4), Quarter, Number(quarter, 1)] | [Quarter, Number(quarter, 1), Number(year, 4)] => {
            plain([year, 3 * quarter - 2, 1], false)
        }
        [Number(year, 4), Week, Number(number, 1 | 2)] => week(year, number, 1)?,
        [Number(year, 4), Week, Number(number, 1 | 2), Number(day, 1)] => week(year, number, day)?,
        [Number(date, 8)] => packed(date),
        [Number(date, 8), Number(time, digits @ (4 | 6))] => {
            let time = if digits == 4 { 100 * time } else { time };
            Fields { time: Some(clock_time(time / 10_000, time / 100 % 100, time % 100)?), ..packed(date) }
        }
        _ => return None,
    })
}

fn clock_time(hour: i64, minute: i64, second: i64) -> Option<i64> {
    let time = ((hour * 60 + minute) * 60 + second) * SECOND;
    // Meter readings often end the day at 24:00.
    (minute < 60 && second < 60 && time <= DAY).then_some(time)
}

/// Microseconds since midnight, and any offset from UTC in seconds.
fn time_fields(text: &str) -> Option<(i64, Option<i64>)> {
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

fn offset_seconds(zone: &str) -> Option<i64> {
    if zone.starts_with(char::is_alphabetic)
        && let Some((minutes, _)) = ABBREVIATIONS.iter().find(|(_, names)| names.contains(&zone))
    {
        return Some(60 * minutes);
    }
    let offset = ["UTC", "GMT", "Z"].iter().find_map(|name| zone.strip_prefix(name)).unwrap_or(zone);
    let Some((sign, digits)) = offset.split_at_checked(1) else { return offset.is_empty().then_some(0) };
    let digits = digits.replace(':', "");
    let number = i64::from(digits.parse::<u16>().ok()?);
    let time = if digits.len() <= 2 { number * HOUR } else { clock_time(number / 100, number % 100, 0)? };
    match sign {
        "+" if time < DAY => Some(time / SECOND),
        "-" if time < DAY => Some(-time / SECOND),
        _ => None,
    }
}

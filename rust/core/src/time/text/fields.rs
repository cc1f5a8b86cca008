//! One text as the numbers of a stamp, before the column has settled their order and century.

use super::clock::{clock_time, time_fields};
use crate::time::describe::{MONTHS, WEEKDAYS};
use jiff::civil::{ISOWeekDate, Weekday};

/// Words in a date that say nothing of their own, as in `2024M03` or `March 1st at`.
const FILLERS: [&str; 7] = ["t", "m", "st", "nd", "rd", "th", "at"];

#[derive(Debug, Clone, Copy, PartialEq)]
enum Token {
    /// The value, and its digits.
    Number(i64, usize),
    Month(i64),
    Quarter,
    Week,
}

/// Which of three numbers is written first.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum First {
    Day,
    Month,
    Year,
}

/// A short number that stands alone with a month's name. It is taken for the year, but may be the day.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum LoneNumber {
    BeforeMonth,
    AfterMonth,
    OneDigit,
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Fields {
    /// Year, month and day; or, if `order_unknown`, the three numbers as they were written.
    pub date: [i64; 3],
    pub order_unknown: bool,
    pub short_year: bool,
    pub lone: Option<LoneNumber>,
    pub has_day: bool,
    /// Microseconds since midnight.
    pub time: Option<i64>,
    /// Seconds east of UTC.
    pub offset: Option<i64>,
}

impl Fields {
    fn day(year: i64, month: i64, day: i64) -> Self {
        Self { date: [year, month, day], has_day: true, ..Self::default() }
    }

    fn month(year: i64, month: i64) -> Self {
        Self { date: [year, month, 1], ..Self::default() }
    }

    fn month_with(number: i64, month: i64, lone: LoneNumber) -> Self {
        Self { short_year: true, lone: Some(lone), ..Self::month(number, month) }
    }

    /// From a number such as 20240301.
    fn packed(date: i64) -> Self {
        Self::day(date / 10_000, date / 100 % 100, date % 100)
    }

    fn iso_week(year: i64, week: i64, weekday: i64) -> Option<Self> {
        let weekday = Weekday::from_monday_one_offset(weekday as i8).ok()?;
        let date = ISOWeekDate::new(year as i16, week as i8, weekday).ok()?.date();
        Some(Self::day(date.year().into(), date.month().into(), date.day().into()))
    }

    /// Year, month and day.
    pub fn ordered(&self, order: First) -> Option<[i64; 3]> {
        let [a, b, c] = self.date;
        match order {
            _ if !self.order_unknown => Some(self.date),
            First::Day => Some([c, b, a]),
            First::Month => Some([c, a, b]),
            First::Year if self.short_year => Some(self.date),
            First::Year => None,
        }
    }
}

/// Reads the texts of a column. It keeps the last date that it read, which most stamps repeat.
#[derive(Default)]
pub struct Reader<'a> {
    last_text: &'a str,
    last_date: Option<Fields>,
}

impl<'a> Reader<'a> {
    pub fn read(&mut self, text: &'a str) -> Option<Fields> {
        if let Some(fields) = self.stamp(text) {
            return Some(fields);
        }
        // Grid operators label a period with both its ends.
        let (start, end) = text.split_once(" - ")?;
        self.stamp(end)?;
        self.stamp(start)
    }

    fn stamp(&mut self, text: &'a str) -> Option<Fields> {
        let Some(colon) = text.find(':') else { return date_fields(text) };
        let hour_digits = text[..colon].bytes().rev().take_while(u8::is_ascii_digit).count();
        let (date, time) = text.split_at(colon - hour_digits);
        let (time, offset) = time_fields(time)?;
        if date != self.last_text {
            (self.last_text, self.last_date) = (date, date_fields(date));
        }
        Some(Fields { time: Some(time), offset, ..self.last_date? })
    }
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
            _ if FILLERS.iter().any(is) || WEEKDAYS.iter().any(begins) => {}
            _ if is(&"q") => tokens.push(Token::Quarter),
            _ if is(&"w") => tokens.push(Token::Week),
            _ => tokens.push(Token::Month(MONTHS.iter().position(begins)? as i64 + 1)),
        }
    }
    Some(tokens)
}

fn date_fields(text: &str) -> Option<Fields> {
    use LoneNumber::{AfterMonth, BeforeMonth, OneDigit};
    use Token::{Month, Number, Quarter, Week};
    Some(match tokens(text)?[..] {
        [Number(year, 4), Number(month, 1 | 2) | Month(month), Number(day, 1 | 2)] => {
            Fields::day(year, month, day)
        }
        [Number(a, 1 | 2), Number(b, 1 | 2), Number(c, digits @ (2 | 4))] => {
            Fields { order_unknown: true, short_year: digits == 2, ..Fields::day(a, b, c) }
        }
        [Number(day, 1 | 2), Month(month), Number(year, digits @ (2 | 4))]
        | [Month(month), Number(day, 1 | 2), Number(year, digits @ (2 | 4))] => {
            Fields { short_year: digits == 2, ..Fields::day(year, month, day) }
        }
        [Number(year, 4), Number(month, 1 | 2) | Month(month)]
        | [Number(month, 1 | 2) | Month(month), Number(year, 4)] => Fields::month(year, month),
        [Month(month), Number(year, 2)] => Fields::month_with(year, month, AfterMonth),
        [Number(year, 2), Month(month)] => Fields::month_with(year, month, BeforeMonth),
        [Month(month), Number(day, 1)] | [Number(day, 1), Month(month)] => {
            Fields::month_with(day, month, OneDigit)
        }
        [Number(year, 4), Quarter, Number(quarter, 1)] | [Quarter, Number(quarter, 1), Number(year, 4)] => {
            Fields::month(year, 3 * quarter - 2)
        }
        [Number(year, 4), Week, Number(number, 1 | 2)] => Fields::iso_week(year, number, 1)?,
        [Number(year, 4), Week, Number(number, 1 | 2), Number(day, 1)] => {
            Fields::iso_week(year, number, day)?
        }
        [Number(date, 8)] => Fields::packed(date),
        [Number(date, 8), Number(time, digits @ (4 | 6))] => {
            let time = if digits == 4 { 100 * time } else { time };
            Fields {
                time: Some(clock_time(time / 10_000, time / 100 % 100, time % 100)?),
                ..Fields::packed(date)
            }
        }
        _ => return None,
    })
}

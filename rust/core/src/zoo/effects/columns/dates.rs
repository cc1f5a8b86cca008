//! On which days each term of the calendar falls.

use super::civil::{easter, month_and_day, month_of, month_start, weekday};
use super::periods::{Pace, Periods};
use super::term::{Cycle, EffectTerm, EventPart, WindowShape};
use super::{Column, Entry};
use crate::calendar::{Calendar, Event};
use crate::zoo::series::History;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

/// A holiday this many days outside the periods may still touch one.
pub(super) const MARGIN: i32 = 40;

pub struct Dates<'a> {
    pub(super) calendar: &'a Calendar,
    pub(super) periods: &'a Periods,
    /// The days of each holiday, from the country and from the holiday column.
    pub(super) named: BTreeMap<Arc<str>, Vec<i32>>,
    /// Sorted, each once.
    pub(super) holidays: Vec<i32>,
    /// The days that the holiday column flags without naming them.
    pub(super) flagged: Vec<i32>,
    /// The names from the holiday column.
    pub(super) marks: Vec<Arc<str>>,
    pub(super) events: BTreeMap<Arc<str>, Vec<&'a Event>>,
    /// The months that the periods touch, with the margin.
    months: Range<i32>,
}

impl<'a> Dates<'a> {
    pub fn new(history: &History<'a>, periods: &'a Periods) -> Self {
        let (calendar, span) = (history.calendar, periods.span());
        let near = span.start - MARGIN..span.end + MARGIN;
        let mut dates = Self {
            calendar,
            periods,
            named: BTreeMap::new(),
            holidays: Vec::new(),
            flagged: Vec::new(),
            marks: Vec::new(),
            events: BTreeMap::new(),
            months: 0..0,
        };
        if periods.pace != Pace::Steps {
            dates.months = month_of(near.start)..month_of(near.end) + 1;
            for holiday in calendar.holidays().iter().filter(|holiday| near.contains(&holiday.day)) {
                dates.add_holiday(&holiday.name, holiday.day);
            }
            for event in calendar.events() {
                dates.events.entry(event.name.clone()).or_default().push(event);
            }
        }
        dates.read_holiday_column(history);
        for days in dates.named.values_mut().chain([&mut dates.holidays, &mut dates.flagged]) {
            days.sort_unstable();
            days.dedup();
        }
        dates
    }

    fn add_holiday(&mut self, name: &Arc<str>, day: i32) {
        match self.named.get_mut(name) {
            Some(days) => days.push(day),
            None => drop(self.named.insert(name.clone(), vec![day])),
        }
        self.holidays.push(day);
    }

    fn read_holiday_column(&mut self, history: &History) {
        let Some(column) = history.schema.holiday else { return };
        let names: Vec<Arc<str>> =
            history.schema.holiday_names.iter().map(|name| name.as_str().into()).collect();
        let (periods, first_row) = (self.periods, self.periods.rows().start);
        for (row, &code) in history.predictors[column].iter().enumerate().filter(|(_, code)| **code >= 1.0) {
            let day = match history.timeline.moments.get(row) {
                Some(moment) if periods.pace.is_daily() => Some(moment.day),
                _ => row.checked_sub(first_row).and_then(|period| periods.first_days.get(period)).copied(),
            };
            let (Some(day), Some(name)) = (day, names.get(code as usize - 1)) else { continue };
            self.add_holiday(name, day);
            if code == 1.0 {
                self.flagged.push(day);
            }
        }
        self.marks = names;
    }

    pub fn column(&self, term: &EffectTerm) -> Column {
        let holidays = || self.holidays.iter().copied();
        match *term {
            EffectTerm::Event { ref name, part } => self.event_column(name, part),
            EffectTerm::Window { ref name, days, shape } => self.window_column(name, days.into(), shape),
            EffectTerm::Holiday { shift } => {
                self.shifted(holidays().filter(|&day| self.is_weekday_holiday(day)), shift)
            }
            EffectTerm::WeekendHoliday => {
                self.counted(holidays().filter(|&day| !self.is_weekday_holiday(day)))
            }
            EffectTerm::Bridge => self.counted(self.bridges()),
            EffectTerm::HolidayOn(wanted) => self.counted(holidays().filter(|&day| weekday(day) == wanted)),
            EffectTerm::Named { ref name, shift } => {
                self.shifted(self.named.get(name).into_iter().flatten().copied(), shift)
            }
            EffectTerm::YearEnd { before, after } => {
                let days =
                    self.starts_of(1).flat_map(|first| first - i32::from(before)..=first + i32::from(after));
                self.counted(days.filter(|&day| self.is_working_day(day)))
            }
            EffectTerm::Easter { first, last } => {
                let years = self.months.start.div_euclid(12)..=self.months.end.div_euclid(12);
                let sundays = years.map(|year| easter(1970 + year));
                self.unnamed(sundays.flat_map(|sunday| sunday + i32::from(first)..=sunday + i32::from(last)))
            }
            EffectTerm::Date { month, day } => {
                let days = self.starts_of(month).map(|first| first + i32::from(day) - 1);
                self.unnamed(days.filter(|&found| day < 29 || date_of(found) == *term))
            }
            EffectTerm::WeekdayFrom { month, day, weekday: wanted } => {
                let starts = self.starts_of(month).map(|first| first + i32::from(day) - 1);
                self.unnamed(starts.map(|start| start + i32::from((wanted + 7 - weekday(start)) % 7)))
            }
            EffectTerm::Month(month) => {
                let months = self.months.clone().filter(|own| own.rem_euclid(12) + 1 == i32::from(month));
                let mut column =
                    self.counted(months.flat_map(|month| month_start(month)..month_start(month + 1)));
                column
                    .iter_mut()
                    .for_each(|entry| entry.value /= self.periods.days(entry.period as usize).len() as f32);
                column
            }
            EffectTerm::Stretch { month, day, days } => {
                let first =
                    self.months.start - 12 + (i32::from(month) - 1 - self.months.start).rem_euclid(12);
                let starts =
                    (first..self.months.end).step_by(12).map(|month| month_start(month) + i32::from(day) - 1);
                let mut column = self.counted(starts.flat_map(|start| start..start + i32::from(days)));
                column.retain(|entry| {
                    2.0 * entry.value > self.periods.days(entry.period as usize).len() as f32
                });
                column
            }
            EffectTerm::DayOfMonth(day) => {
                self.counted(self.each_month().map(|days| (days.start + i32::from(day)).min(days.end) - 1))
            }
            EffectTerm::FirstWorkingDay => self
                .counted(self.each_month().filter_map(|mut days| days.find(|&day| self.is_working_day(day)))),
            EffectTerm::LastWorkingDay => self.counted(
                self.each_month().filter_map(|mut days| days.rfind(|&day| self.is_working_day(day))),
            ),
            EffectTerm::WorkingDays => self.surplus(|day| !self.calendar.is_weekend(day), 5.0),
            EffectTerm::Weekdays(wanted) => self.surplus(|day| weekday(day) == wanted, 1.0),
            _ => Vec::new(),
        }
    }

    /// Where each period's middle lies in a cycle, counted in knots.
    pub fn phases(&self, cycle: Cycle) -> Vec<f32> {
        let periods = self.periods;
        let half = f64::from(periods.days(0).end - periods.days(0).start) / 2.0;
        let middles = periods.first_days.iter().map(|&first| f64::from(first) + half);
        let knots = cycle.knots() as f64;
        if cycle == Cycle::Year {
            // A whole number of years that puts any day after 0, where a cast rounds down.
            let years = middles.map(|day| day / 365.2425 + 4000.0);
            return years.map(|years| ((years - f64::from(years as i32)) * knots) as f32).collect();
        }
        let mut month = month_of(periods.span().start);
        let mut days = month_start(month)..month_start(month + 1);
        let phase = |middle: f64| {
            while middle >= f64::from(days.end) {
                month += 1;
                days = days.end..month_start(month + 1);
            }
            ((middle - f64::from(days.start)) * knots / days.len() as f64) as f32
        };
        middles.map(phase).collect()
    }

    fn is_holiday(&self, day: i32) -> bool {
        self.holidays.binary_search(&day).is_ok()
    }

    /// A marked week or month has no weekday.
    fn is_weekday_holiday(&self, day: i32) -> bool {
        !self.calendar.is_weekend(day) || !self.periods.pace.is_daily() && !self.calendar.is_holiday(day)
    }

    fn is_working_day(&self, day: i32) -> bool {
        !self.calendar.is_weekend(day) && !self.is_holiday(day)
    }

    fn bridges(&self) -> impl Iterator<Item = i32> {
        let beside = self
            .holidays
            .iter()
            .filter(|&&day| self.is_weekday_holiday(day))
            .flat_map(|day| [day - 1, day + 1]);
        let mut days: Vec<i32> = beside
            .filter(|&day| {
                self.is_working_day(day) && !self.is_working_day(day - 1) && !self.is_working_day(day + 1)
            })
            .collect();
        days.dedup();
        days.into_iter()
    }

    fn each_month(&self) -> impl Iterator<Item = Range<i32>> {
        self.months.clone().map(|month| month_start(month)..month_start(month + 1))
    }

    /// The first day of this month in each year. 1 is January.
    pub fn starts_of(&self, month: u8) -> impl Iterator<Item = i32> {
        let first = self.months.start + (i32::from(month) - 1 - self.months.start).rem_euclid(12);
        (first..self.months.end).step_by(12).map(month_start)
    }

    fn counted(&self, days: impl Iterator<Item = i32>) -> Column {
        let mut column = Column::with_capacity(days.size_hint().1.unwrap_or(0));
        for period in days.filter_map(|day| self.periods.covering(day)) {
            match column.last_mut() {
                Some(last) if last.period == period as u32 => last.value += 1.0,
                _ => column.push(Entry { period: period as u32, value: 1.0 }),
            }
        }
        column
    }

    /// In daily data, a named holiday gets all the credit for its day.
    fn unnamed(&self, days: impl Iterator<Item = i32>) -> Column {
        let is_named = |day: i32| self.is_holiday(day) && self.flagged.binary_search(&day).is_err();
        self.counted(days.filter(|&day| !(self.periods.pace.is_daily() && is_named(day))))
    }

    fn shifted(&self, days: impl Iterator<Item = i32>, shift: i8) -> Column {
        let step = if let Pace::Weeks(days) = self.periods.pace { days } else { 1 };
        let days = days.map(|day| day + step * i32::from(shift));
        self.counted(days.filter(|&day| shift == 0 || !self.periods.pace.is_daily() || !self.is_holiday(day)))
    }

    /// Whole weeks have no surplus, so only the days beyond them are counted.
    fn surplus(&self, counts: impl Fn(i32) -> bool, per_week: f32) -> Column {
        let entry = |period: usize| {
            let days = self.periods.days(period);
            let beyond = days.start..days.start + days.len() as i32 % 7;
            let value = beyond.clone().filter(|&day| counts(day)).count() as f32
                - per_week / 7.0 * beyond.len() as f32;
            Entry { period: period as u32, value }
        };
        (0..self.periods.len()).map(entry).collect()
    }

    /// The first and the last day of each time that an event or a holiday came.
    pub(super) fn spells(&self, name: &Arc<str>) -> Vec<[i32; 2]> {
        let days: Vec<i32> = match self.events.get(name) {
            Some(events) => events.iter().map(|event| event.day).collect(),
            None => self.named.get(name).cloned().unwrap_or_default(),
        };
        days.chunk_by(|one, next| *next <= one + 1).map(|run| [run[0], run[run.len() - 1]]).collect()
    }

    fn window_column(&self, name: &Arc<str>, days: i32, shape: WindowShape) -> Column {
        let mut column = Column::new();
        for [first, last] in self.spells(name) {
            let window = if days < 0 { first + days..first } else { last + 1..last + 1 + days };
            for (day, period) in window.filter_map(|day| Some((day, self.periods.covering(day)? as u32))) {
                let distance = (first - day).max(day - last) - 1;
                let value =
                    if shape == WindowShape::Ramp { 1.0 - distance as f32 / days.abs() as f32 } else { 1.0 };
                match column.last_mut() {
                    Some(entry) if entry.period == period => entry.value += value,
                    _ => column.push(Entry { period, value }),
                }
            }
        }
        column
    }

    /// An event that lasts is listed on each of its days. Its windows lie before the first and after the last.
    fn event_column(&self, name: &Arc<str>, part: EventPart) -> Column {
        let events = self.events.get(name).map_or(&[][..], Vec::as_slice);
        let mut days = Vec::new();
        for run in events.chunk_by(|one, next| next.day <= one.day + 1) {
            let (first, last) = (run[0], run[run.len() - 1]);
            let before = first.day - i32::from(first.before)..first.day;
            let after = last.day + 1..last.day + 1 + i32::from(last.after);
            match part {
                EventPart::On => days.extend(first.day..=last.day),
                EventPart::Weekday(wanted) => {
                    days.extend((first.day..=last.day).filter(|&day| weekday(day) == wanted))
                }
                EventPart::Before => days.extend(before),
                EventPart::After => days.extend(after),
                EventPart::Day(shift @ ..0) => {
                    days.extend(before.filter(|day| day - first.day == i32::from(shift)))
                }
                EventPart::Day(shift) => days.extend(after.filter(|day| day - last.day == i32::from(shift))),
            }
        }
        days.sort_unstable();
        days.dedup();
        self.counted(days.into_iter())
    }
}

pub(super) fn date_of(day: i32) -> EffectTerm {
    let (month, day) = month_and_day(day);
    EffectTerm::Date { month, day }
}

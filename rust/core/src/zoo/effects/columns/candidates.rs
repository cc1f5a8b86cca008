//! Which terms of the calendar a series is tried for.

use super::civil::{easter, month_and_day, month_of, month_start, weekday};
use super::dates::{Dates, MARGIN, date_of};
use super::periods::Pace;
use super::term::{Cycle, EffectTerm, EventPart, WindowShape};
use crate::stats::range;
use crate::zoo::series::LEAST_YEARS;
use std::cmp::Reverse;
use std::ops::Range;

/// Of holidays, and of events. The work grows with the square of the terms.
const MOST_NAMES: usize = 48;
/// The days either side of an event that get effects of their own, beside that of the whole window.
const OWN_DAYS: u16 = 7;
/// In a shorter history, the dates that nobody named would be most of its rows.
const DATED_YEARS: f64 = 0.25;

/// A holiday moves if its dates differ by more days than this, as those that keep to a weekday never do.
const MOVING_DAYS: f64 = 10.0;
/// A month of fasting, a run-up, a last week, and one or two weeks of rest.
const HOLIDAY_WINDOWS: [(i16, WindowShape); 5] = [
    (-30, WindowShape::Flat),
    (-21, WindowShape::Ramp),
    (-7, WindowShape::Ramp),
    (7, WindowShape::Flat),
    (14, WindowShape::Flat),
];

impl Dates<'_> {
    /// Whether this series' calendar has the holiday or event that a term names.
    pub fn knows(&self, term: &EffectTerm) -> bool {
        match term {
            EffectTerm::Window { name, .. } if self.events.contains_key(name) => true,
            EffectTerm::Named { name, .. } | EffectTerm::Window { name, .. } => {
                self.marks.contains(name)
                    || self.calendar.holidays().iter().any(|holiday| holiday.name == *name)
            }
            EffectTerm::Event { name, .. } => self.events.contains_key(name),
            _ => true,
        }
    }

    pub fn is_event_window(&self, term: &EffectTerm) -> bool {
        matches!(term, EffectTerm::Window { name, .. } if self.events.contains_key(name))
    }

    /// The terms that are tried for every series of this pace.
    pub fn candidates(&self) -> Vec<EffectTerm> {
        let is_short = self.periods.is_short();
        let mut terms = self.event_terms();
        // A country's holidays move a month too little to show in a few.
        if !(is_short && matches!(self.periods.pace, Pace::Months(_)) && self.marks.is_empty()) {
            terms.extend(self.holiday_terms());
        }
        let years = self.periods.years();
        if is_short || years < DATED_YEARS {
            return terms;
        }
        terms.extend(self.windows_of_moving_holidays());
        let date = |month, day| EffectTerm::Date { month, day };
        let after_easter = |(first, last)| EffectTerm::Easter { first, last };
        match self.periods.pace {
            Pace::Days => {
                terms.extend((18..=31).map(|day| date(12, day)).chain((1..=7).map(|day| date(1, day))));
                terms.extend([
                    EffectTerm::YearEnd { before: 8, after: 0 },
                    EffectTerm::YearEnd { before: 10, after: 5 },
                ]);
                terms.extend([-3, -2, -1, 0, 1, 39, 50].map(|day| after_easter((day, day))));
                terms.extend([(-6, 1), (1, 5)].map(after_easter));
                terms.extend([1, 15, 31].map(EffectTerm::DayOfMonth));
                terms.extend([EffectTerm::FirstWorkingDay, EffectTerm::LastWorkingDay]);
                terms.extend(Cycle::Month.waves());
                terms.extend(self.flagged_dates());
            }
            Pace::Weeks(_) => {
                terms.extend([date(12, 17), date(12, 24), date(12, 31)]);
                terms.extend([(-7, -7), (0, 0), (7, 7)].map(after_easter));
                terms.extend([1, 8, 15].map(EffectTerm::DayOfMonth));
            }
            Pace::Months(_) => {
                terms.extend([EffectTerm::WorkingDays, date(2, 29)]);
                terms.extend((0..7).map(EffectTerm::Weekdays));
                terms.extend([(-7, -1), (-2, -2), (-2, 1)].map(after_easter));
            }
            Pace::Hours | Pace::Steps => {}
        }
        if years > LEAST_YEARS && !matches!(self.periods.pace, Pace::Months(_)) {
            terms.extend(Cycle::Year.waves());
        }

        terms
    }

    fn holiday_terms(&self) -> Vec<EffectTerm> {
        if self.holidays.is_empty() {
            return Vec::new();
        }
        if self.periods.pace == Pace::Hours {
            // The search tells holidays from other days by the hour, but not one name from another.
            return self
                .marks
                .iter()
                .skip(1)
                .take(MOST_NAMES)
                .map(|name| EffectTerm::Named { name: name.clone(), shift: 0 })
                .collect();
        }
        let is_monthly = matches!(self.periods.pace, Pace::Months(_));
        let shifts: &[i8] = if is_monthly { &[0] } else { &[-1, 0, 1] };
        let mut terms: Vec<EffectTerm> = shifts.iter().map(|&shift| EffectTerm::Holiday { shift }).collect();
        if self.periods.pace.is_daily() {
            terms.extend([
                EffectTerm::Holiday { shift: -2 },
                EffectTerm::Holiday { shift: 2 },
                EffectTerm::WeekendHoliday,
                EffectTerm::Bridge,
            ]);
            terms.extend((0..7).map(EffectTerm::HolidayOn));
        }
        // A holiday that keeps to its month is part of the season of monthly data.
        let moves = |days: &[i32]| days.iter().any(|&day| (month_of(day) - month_of(days[0])) % 12 != 0);
        let mut names: Vec<_> = self
            .named
            .iter()
            .filter(|(name, days)| !is_monthly || self.marks.contains(name) || moves(days))
            .collect();
        names.sort_by_key(|(_, days)| Reverse(days.len()));
        for (name, _) in names.into_iter().take(MOST_NAMES) {
            terms.extend(shifts.iter().map(|&shift| EffectTerm::Named { name: name.clone(), shift }));
        }
        terms
    }

    /// The year's shape takes in the weeks around a holiday that keeps its season, but not those around one that follows
    /// the moon. Easter has terms of its own.
    fn windows_of_moving_holidays(&self) -> Vec<EffectTerm> {
        let (mut terms, mut taken) = (Vec::new(), Vec::<Vec<i32>>::new());
        let year_of = |day: i32| month_of(day).div_euclid(12);
        let moves_from = |days: &[i32], start_of: &dyn Fn(i32) -> i32| {
            let [least, most] =
                range(&days.iter().map(|&day| f64::from(day - start_of(year_of(day)))).collect::<Vec<_>>());
            most - least > MOVING_DAYS
        };
        for name in
            self.named.keys().filter(|name| !self.marks.contains(name) && self.periods.pace != Pace::Hours)
        {
            let days: Vec<i32> = self.spells(name).iter().map(|[first, _]| *first).collect();
            let is_yearly = days.windows(2).all(|pair| (320..400).contains(&(pair[1] - pair[0])));
            let is_near = |others: &Vec<i32>| {
                days.iter().all(|day| others.iter().any(|other| (day - other).abs() <= 7))
            };
            if days.len() < 3
                || !is_yearly
                || !moves_from(&days, &|year| month_start(12 * year))
                || !moves_from(&days, &|year| easter(1970 + year))
                || taken.iter().any(is_near)
            {
                continue;
            }
            taken.push(days);
            terms.extend(HOLIDAY_WINDOWS.map(|(days, shape)| EffectTerm::Window {
                name: name.clone(),
                days,
                shape,
            }));
        }
        terms
    }

    fn event_terms(&self) -> Vec<EffectTerm> {
        let end = self.periods.span().end;
        let mut names: Vec<_> =
            self.events.iter().filter(|(_, events)| events[0].day < end + MARGIN).collect();
        names.sort_by_key(|(_, events)| Reverse(events.len()));
        let own_days =
            if self.periods.pace.is_daily() && names.len() <= MOST_NAMES / 4 { OWN_DAYS } else { 0 };
        let mut terms = Vec::new();
        for (name, events) in names.into_iter().take(MOST_NAMES) {
            let before = events.iter().map(|event| event.before).max().unwrap_or(0);
            let after = events.iter().map(|event| event.after).max().unwrap_or(0);
            let days = -(before.min(own_days) as i16)..=after.min(own_days) as i16;
            let windows = [(EventPart::On, 1), (EventPart::Before, before), (EventPart::After, after)];
            let parts = windows.into_iter().filter(|(_, days)| *days > 0).map(|(part, _)| part);
            let parts = parts.chain(days.filter(|day| *day != 0).map(EventPart::Day));
            let lasts = self.periods.pace.is_daily()
                && self.spells(name).iter().any(|[first, last]| last - first >= 6);
            let parts = parts.chain((0..7).filter(|_| lasts).map(EventPart::Weekday));
            // A window that is longer than its own days may rise or fall, and bend halfway.
            for window in
                [-(before as i16), after as i16].into_iter().filter(|days| days.unsigned_abs() > OWN_DAYS)
            {
                terms.extend([window, window / 2].map(|days| EffectTerm::Window {
                    name: name.clone(),
                    days,
                    shape: WindowShape::Ramp,
                }));
            }
            terms.extend(parts.map(|part| EffectTerm::Event { name: name.clone(), part }));
        }
        terms
    }

    /// A flag gives its holidays no names, so those that keep their date are known by it.
    fn flagged_dates(&self) -> Vec<EffectTerm> {
        let mut dates: Vec<EffectTerm> = self.flagged.iter().map(|&day| date_of(day)).collect();
        dates.sort_unstable();
        let repeated = dates
            .chunk_by(PartialEq::eq)
            .filter(|same| same.len() as f64 > 0.7 * self.periods.years().max(2.0));
        repeated.map(|same| same[0].clone()).take(MOST_NAMES).collect()
    }

    /// The kinds of day on which a series may well be closed.
    pub fn closable_days(&self) -> Vec<EffectTerm> {
        let mut terms: Vec<EffectTerm> =
            self.named.keys().map(|name| EffectTerm::Named { name: name.clone(), shift: 0 }).collect();
        terms.extend(
            self.events.keys().map(|name| EffectTerm::Event { name: name.clone(), part: EventPart::On }),
        );
        if self.periods.pace.is_daily() {
            terms.extend([EffectTerm::Holiday { shift: 0 }, EffectTerm::WeekendHoliday]);
            terms.extend([EffectTerm::Date { month: 12, day: 25 }, EffectTerm::Date { month: 1, day: 1 }]);
        }
        terms
    }

    /// The same days in every year.
    pub fn stretch(&self, days: Range<i32>) -> EffectTerm {
        let (month, day) = month_and_day(days.start);
        EffectTerm::Stretch { month, day, days: days.len() as u16 }
    }

    /// The recurring days that at least `least` of the periods are instances of.
    pub fn recurring(&self, periods: impl Iterator<Item = usize>, least: usize) -> Vec<EffectTerm> {
        let mut days = Vec::new();
        periods.for_each(|period| self.add_recurrences(period, &mut days));
        days.sort_unstable();
        days.chunk_by(PartialEq::eq).filter(|same| same.len() >= least).map(|same| same[0].term()).collect()
    }

    fn add_recurrences(&self, period: usize, all: &mut Vec<Recurrence>) {
        let days = self.periods.days(period);
        if matches!(self.periods.pace, Pace::Months(_) | Pace::Steps) {
            return;
        }
        all.extend(days.clone().map(month_and_day).map(|(month, day)| Recurrence::Date { month, day }));
        if !self.periods.pace.is_daily() {
            return;
        }
        let ((month, day), number) = (month_and_day(days.start), month_of(days.start));
        let last_week = (month_start(number + 1) - month_start(number)) as u8 - 6;
        // The first to the fourth such weekday, the day after the fourth, and the last.
        let starts = [1, 8, 15, 22, 23].into_iter().chain((last_week > 23).then_some(last_week));
        let starts = starts.filter(|start| (*start..start + 7).contains(&day));
        all.extend(starts.map(|day| Recurrence::WeekdayFrom { month, day, weekday: weekday(days.start) }));
        all.push(Recurrence::DayOfMonth(day));
        // From Carnival to Corpus Christi.
        if let offset @ -52..=60 = days.start - easter(1970 + number.div_euclid(12)) {
            all.push(Recurrence::Easter(offset as i8));
        }
    }
}

/// A term that a scan may find, in a form that is quick to sort.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Recurrence {
    WeekdayFrom { month: u8, day: u8, weekday: u8 },
    Easter(i8),
    DayOfMonth(u8),
    Date { month: u8, day: u8 },
}

impl Recurrence {
    fn term(self) -> EffectTerm {
        match self {
            Self::WeekdayFrom { month, day, weekday } => EffectTerm::WeekdayFrom { month, day, weekday },
            Self::Easter(offset) => EffectTerm::Easter { first: offset, last: offset },
            Self::DayOfMonth(day) => EffectTerm::DayOfMonth(day),
            Self::Date { month, day } => EffectTerm::Date { month, day },
        }
    }
}

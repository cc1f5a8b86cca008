//! Which terms of the calendar a series is tried for.

use super::civil::{easter, month_and_day, month_of, month_start, weekday};
use super::dates::{Dates, MARGIN, date_of};
use super::periods::Pace;
use super::term::{Cycle, EffectTerm, EventPart};
use std::cmp::Reverse;
use std::ops::Range;

/// Of holidays, and of events. The work grows with the square of the terms.
const MOST_NAMES: usize = 48;
/// The days either side of an event that get effects of their own, beside that of the whole window.
const OWN_DAYS: u16 = 7;
/// With fewer years, a yearly shape cannot be told from a wandering level.
const LEAST_YEARS: f64 = 1.15;
/// In a shorter history, the dates that nobody named would be most of its rows.
const DATED_YEARS: f64 = 0.25;

impl Dates<'_> {
    /// Whether this series' calendar has the holiday or event that a term names.
    pub fn knows(&self, term: &EffectTerm) -> bool {
        match term {
            EffectTerm::Named { name, .. } => {
                self.marks.contains(name)
                    || self.calendar.holidays().iter().any(|holiday| holiday.name == *name)
            }
            EffectTerm::Event { name, .. } => self.events.contains_key(name),
            _ => true,
        }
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
    pub fn days_off(&self) -> Vec<EffectTerm> {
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

    /// Adds the recurring days that a period is an instance of.
    pub fn add_recurrences(&self, period: usize, all: &mut Vec<Recurrence>) {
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
pub enum Recurrence {
    WeekdayFrom { month: u8, day: u8, weekday: u8 },
    Easter(i8),
    DayOfMonth(u8),
    Date { month: u8, day: u8 },
}

impl Recurrence {
    pub fn term(self) -> EffectTerm {
        match self {
            Self::WeekdayFrom { month, day, weekday } => EffectTerm::WeekdayFrom { month, day, weekday },
            Self::Easter(offset) => EffectTerm::Easter { first: offset, last: offset },
            Self::DayOfMonth(day) => EffectTerm::DayOfMonth(day),
            Self::Date { month, day } => EffectTerm::Date { month, day },
        }
    }
}

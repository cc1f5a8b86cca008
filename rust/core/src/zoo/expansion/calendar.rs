//! Candidates from the calendar: flags, a trend and waves.

use crate::features::{Dictionary, Factor, HOURS_A_YEAR, Lag, Shape, Smooth, Term, Variable};
use crate::zoo::options::Options;
use crate::zoo::series::{History, MONTH_END, Profile, unusual_dates};

/// The days of history that it takes to show a weekly pattern, a monthly one, and the turn of the year.
const WEEKLY_DAYS: usize = 10;
const MONTHLY_DAYS: usize = 180;
const YEAR_END_DAYS: usize = 300;

fn at(source: Variable, lag: Lag) -> Factor {
    Factor::new(source, Smooth::Raw, lag)
}

pub(super) fn flags(history: &History, profile: &Profile) -> Vec<Factor> {
    let (grid, mut factors) = (&history.schema.grid, Vec::new());
    if let Some(day) = grid.per_day().filter(|day| history.rows() >= WEEKLY_DAYS * day) {
        let (days, week) = (history.rows() / day, grid.per_week().unwrap_or(7 * day) as u32);
        factors.extend(weekdays(day as i32));
        if history.has_holidays() {
            factors.extend(holidays(day as u32, week));
        }
        if day == 1 && days > MONTHLY_DAYS {
            factors.extend(days_of_the_month(history, week));
        }
        if days > YEAR_END_DAYS {
            let lags = [Lag::NOW, Lag::seasonal(profile.seasons.main, 0), Lag::seasonal(week, 0)];
            factors.extend(lags.map(|lag| at(Variable::YearEnd, lag)));
        }
    }
    // Effects have their own months. Far ahead, a month's step is more often chance than not.
    let has_months = history.is_calendar_adjusted || (grid.per_day() > Some(1) && history.looks_far_ahead());
    if !has_months && history.spans_years() && grid.per_year().is_some_and(|steps| steps > 3.0) {
        factors.extend(
            (1..12).map(|month| Factor::now(Variable::Month).shaped(Shape::AtMost(f64::from(month)))),
        );
    }
    factors
}

fn weekdays(day: i32) -> impl Iterator<Item = Factor> {
    let (today, yesterday) = (Factor::now(Variable::Weekday), at(Variable::Weekday, Lag::fixed(day)));
    let each = (0..7).map(move |weekday| today.shaped(Shape::Equals(f64::from(weekday))));
    let up_to = (0..6).map(move |weekday| today.shaped(Shape::AtMost(f64::from(weekday))));
    each.chain(up_to).chain([3.0, 4.0].map(|weekday| yesterday.shaped(Shape::AtMost(weekday))))
}

/// On the day, on the days beside it, and on the days that the target's lags read.
fn holidays(day: u32, week: u32) -> impl Iterator<Item = Factor> {
    let beside = [0, 1, -1].map(|days| Lag::fixed(days * day as i32));
    let read = [Lag::ORIGIN, Lag::seasonal(week, 0), Lag::seasonal(day, 0), Lag::seasonal(day, day as i32)];
    beside.into_iter().chain(read).flat_map(|lag| [at(Variable::DayOff, lag), at(Variable::Holiday, lag)])
}

fn days_of_the_month(history: &History, week: u32) -> Vec<Factor> {
    let date = Factor::now(Variable::DayOfMonth);
    let flag = |day: usize| match day {
        MONTH_END => at(Variable::DayOfMonth, Lag::fixed(-1)).shaped(Shape::Equals(1.0)),
        day => date.shaped(Shape::Equals(day as f64)),
    };
    let mut factors: Vec<Factor> = unusual_dates(history, week as usize).into_iter().map(flag).collect();
    if !factors.is_empty() {
        factors.extend([5.0, 15.0, 24.0].map(|day| date.shaped(Shape::AtMost(day))));
    }
    factors
}

pub(super) fn trend(history: &History, profile: &Profile) -> Factor {
    if history.schema.grid.step_seconds().is_none() {
        return Factor::now(Variable::Position)
            .shaped(Shape::Since { origin: profile.origin as f64, unit: 1.0 });
    }
    let moment = history.timeline.moments[history.origin()];
    let origin = 24.0 * f64::from(moment.day) + f64::from(moment.second) / 3600.0;
    Factor::now(Variable::Clock).shaped(Shape::Since { origin, unit: 24.0 })
}

/// A period, in hours of the clock or in steps.
struct Cycle {
    source: Variable,
    period: f64,
    harmonics: u32,
}

fn cycles(history: &History, profile: &Profile) -> Vec<Cycle> {
    let of_steps = |period: f64, harmonics: u32| Cycle { source: Variable::Position, period, harmonics };
    let of_hours = |period: f64, harmonics: u32| Cycle { source: Variable::Clock, period, harmonics };
    let mut cycles = Vec::new();
    match history.schema.grid.step_seconds() {
        Some(seconds) => {
            let is_seen_twice = |hours: f64| seconds * history.rows() as f64 > 2.0 * 3600.0 * hours;
            if !profile.daily_cycle && is_seen_twice(24.0) {
                cycles.push(of_hours(24.0, 6));
            }
            if is_seen_twice(168.0) {
                cycles.push(of_hours(168.0, if profile.daily_cycle { 1 } else { 3 }));
            }
            if history.spans_years() {
                cycles.push(of_hours(HOURS_A_YEAR, 4));
            }
        }
        None => cycles.push(of_steps(f64::from(profile.seasons.main), 4)),
    }
    cycles.extend(profile.periods.iter().map(|&period| of_steps(period, 1)));
    cycles
}

/// Each period, and the half and the quarter of a day, is the Periodic dictionary's. Other harmonics are Fourier's.
pub(super) fn waves(history: &History, profile: &Profile, options: &Options) -> Vec<Term> {
    let step_hours = history.schema.grid.step_seconds().map_or(1.0, |seconds| seconds / 3600.0);
    let mut terms = Vec::new();
    for Cycle { source, period, harmonics } in cycles(history, profile) {
        let step = if source == Variable::Clock { step_hours } else { 1.0 };
        for harmonic in 1..=harmonics {
            let length = period / f64::from(harmonic);
            // At two steps a period, one of the pair would be all but 0, and the other is a seasonal flag.
            if length <= 2.1 * step {
                break;
            }
            let is_periodic =
                harmonic == 1 || (source == Variable::Clock && period == 24.0 && harmonic.is_power_of_two());
            for shape in [Shape::Sin(length), Shape::Cos(length)] {
                let wave = Factor::now(source).shaped(shape);
                terms.push(match is_periodic && options.uses(Dictionary::Periodic) {
                    true => Term::Single(wave),
                    false => Term::Fourier { period, waves: vec![(wave, 1.0)] },
                });
            }
        }
    }
    terms
}

//! The kinds of day on which a series is closed. They are forecast as 0, and say nothing of other effects.

use super::columns::{Column, Columns, EffectTerm, Pace, Role};
use crate::breaks::Zeros;
use crate::stats::{count_present, range};

/// One kind may lump different days together, as holidays do. So it must sell at most this often, beside other days.
const OPEN_SHARE: f64 = 0.15;
/// A day that nobody named is picked from many, so its zeros must be less likely by this logarithm.
const UNNAMED_COST: f64 = 3.0;
/// A pause of so many days may be an off-season.
const OFF_SEASON_DAYS: std::ops::Range<usize> = 14..330;

struct Candidate {
    term: EffectTerm,
    column: Column,
    cost: f64,
}

/// Blanks `values` on the days that it finds. One of `shared`, the closed days of like series, holds unless the series
/// has sold on it.
pub fn find(
    source: &Columns,
    values: &mut [f64],
    shared: &[EffectTerm],
    allows: &dyn Fn(&EffectTerm) -> bool,
) -> Vec<EffectTerm> {
    let [least, _] = range(values);
    if least < 0.0 {
        return Vec::new();
    }
    let mut found = Vec::new();
    let mut candidates = if least == 0.0 { candidates(source, values, allows) } else { Vec::new() };
    while let Some(best) = surest(&candidates, values, source.periods.season) {
        let Candidate { term, column, .. } = candidates.remove(best);
        blank(values, &column);
        found.push(term);
    }
    // A flag that says when the series is closed also says when it is open.
    if found.iter().any(|term| term.predictor().is_some()) {
        return found;
    }
    for term in shared {
        let column = source.of(term, true);
        if !found.contains(term) && sales(values, &column) == 0 {
            blank(values, &column);
            found.push(term.clone());
        }
    }
    found
}

/// The place of the candidate that is most surely closed, if any is. Flags go first.
fn surest(candidates: &[Candidate], values: &[f64], season: usize) -> Option<usize> {
    if candidates.is_empty() {
        return None;
    }
    let (zeros, mut best) = (Zeros::new(values, season), None);
    for (place, Candidate { term, column, cost }) in candidates.iter().enumerate() {
        let closedness = zeros.closedness(column.iter().rev().map(|entry| entry.period as usize)) - cost;
        let rank = (term.predictor().is_some(), closedness);
        if closedness > 0.0 && best.is_none_or(|(_, best)| rank >= best) {
            best = Some((place, rank));
        }
    }
    best.map(|(place, _)| place)
}

fn candidates(source: &Columns, values: &[f64], allows: &dyn Fn(&EffectTerm) -> bool) -> Vec<Candidate> {
    let periods = source.periods;
    let mut named = source.dates.closable_days();
    for reading in source.readings {
        if matches!(reading.role, Role::Flag | Role::Category) {
            named.extend(reading.own_terms(source.history));
        }
    }
    if periods.season > 1 && matches!(periods.pace, Pace::Days | Pace::Months(_)) {
        named.extend((0..12).map(EffectTerm::Place));
    }
    let unnamed = dates_of_zeros(source, values).into_iter().chain(off_seasons(source, values));
    let terms = named.into_iter().map(|term| (term, 0.0)).chain(unnamed.map(|term| (term, UNNAMED_COST)));
    let usual = values.iter().filter(|value| **value > 0.0).count() as f64 / count_present(values) as f64;
    let mut candidates = Vec::new();
    for (term, cost) in terms.filter(|(term, _)| allows(term)) {
        let column = source.of(&term, true);
        let seen = column.iter().filter(|entry| !values[entry.period as usize].is_nan()).count();
        if sales(values, &column) as f64 <= OPEN_SHARE * usual * seen as f64 {
            candidates.push(Candidate { term, column, cost });
        }
    }
    candidates
}

/// The recurring days that had no sale in nearly every year.
fn dates_of_zeros(source: &Columns, values: &[f64]) -> Vec<EffectTerm> {
    let (zeros, years) =
        (|| (0..values.len()).filter(|&period| values[period] == 0.0), source.periods.years());
    // Where zeros are so common, no date's could stand out, and listing them all takes long.
    if (zeros().count() as f64 / count_present(values) as f64).ln() * (years + 1.0) > -3.0 * UNNAMED_COST {
        return Vec::new();
    }
    source.dates.recurring(zeros(), (0.8 * years).max(2.0) as usize)
}

/// The dates of each long pause whose middle was in a pause in another year too.
fn off_seasons(source: &Columns, values: &[f64]) -> Vec<EffectTerm> {
    let (periods, mut terms, mut first) = (source.periods, Vec::new(), 0);
    for run in values.chunk_by(|one, next| (*one > 0.0) == (*next > 0.0)) {
        let days = periods.days(first).start..periods.days(first + run.len() - 1).end;
        first += run.len();
        if periods.pace == Pace::Steps
            || run[0] > 0.0
            || run.len() < 2
            || !OFF_SEASON_DAYS.contains(&days.len())
        {
            continue;
        }
        let middle = days.start.midpoint(days.end);
        let is_zero = |day: i32| periods.covering(day).is_some_and(|period| values[period] == 0.0);
        if is_zero(middle - 365) || is_zero(middle + 365) {
            terms.push(source.dates.stretch(days));
        }
    }
    terms
}

fn sales(values: &[f64], column: &Column) -> usize {
    column.iter().filter(|entry| values[entry.period as usize] > 0.0).count()
}

fn blank(values: &mut [f64], column: &Column) {
    column.iter().for_each(|entry| values[entry.period as usize] = f64::NAN);
}

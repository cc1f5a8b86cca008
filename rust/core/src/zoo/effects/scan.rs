//! What nobody told us of: days that stand out every year or month, and days on which a series is closed.

use super::columns::{Columns, EffectTerm, Entry, Pace, Role};
use crate::stats::range;

/// The standard errors by which a recurring day must stand out. About a thousand are tried.
pub const STANDS_OUT: f64 = 4.3;
/// No one year counts for more standard errors than this, so that it takes two that agree.
pub const MOST_OF_A_YEAR: f64 = 3.5;
/// A day is tried if it has errors of this many standard deviations in two years.
const HINT: f64 = 2.2;
const MOST_DATES: usize = 12;
/// A day that is found must stand out this many times as much as a known one in the same periods.
const KNOWN_FIRST: f64 = 1.1;
/// The steps later at which a predictor may act.
const LAGS: std::ops::RangeInclusive<u8> = 1..=14;

/// How unlikely, as a logarithm, the zeros on closed days must be: of a kind of day that is known, and of one
/// that is picked from all dates.
const KNOWN_SURPRISE: f64 = 6.0;
const SCANNED_SURPRISE: f64 = 10.0;
/// A kind of day is closed if it has sales at most this often, beside other days.
const OPEN_SHARE: f64 = 0.15;
/// Zeros are no surprise among others. So many periods either side show that.
const NEIGHBOURS: usize = 7;
/// A pause of this many days may be an off-season.
const SEASON_DAYS: usize = 14;

/// The recurring days on which `scores`, the errors in standard deviations, lean one way, unless one of the `known`
/// columns explains them as well.
pub fn recurring_days(
    source: &Columns,
    mut scores: Vec<f64>,
    known: &[&[Entry]],
    series: usize,
) -> Vec<EffectTerm> {
    let mut terms = Vec::new();
    // A week covers seven dates, and in one series two years may agree by chance.
    let years = if source.periods.pace.is_daily() || series > 1 { 2 } else { 3 };
    for side in [1.0, -1.0] {
        terms.extend(repeated(
            source,
            (0..scores.len()).filter(|&period| side * scores[period] > HINT),
            years,
        ));
    }
    let columns: Vec<Vec<Entry>> = terms.iter().map(|term| source.dates.column(term)).collect();
    let new = columns.iter().zip(terms).map(|(column, term)| (column.as_slice(), Some(term)));
    let mut candidates: Vec<_> = new.chain(known.iter().map(|&column| (column, None))).collect();
    let mut found = Vec::new();
    while found.len() < MOST_DATES {
        candidates.retain(|(column, _)| lean(column, &scores, MOST_OF_A_YEAR) > STANDS_OUT);
        let size = |(column, term): &(&[Entry], Option<EffectTerm>)| {
            lean(column, &scores, f64::INFINITY) * if term.is_none() { KNOWN_FIRST } else { 1.0 }
        };
        let sizes: Vec<f64> = candidates.iter().map(size).collect();
        // Of the dates that fell in the same weeks, the middle one is likeliest to do so again.
        let ties: Vec<usize> = (0..sizes.len()).filter(|&at| sizes[at] == range(&sizes)[1]).collect();
        let Some(&best) = ties.get(ties.len() / 2) else { break };
        let (column, term) = candidates.remove(best);
        column.iter().for_each(|entry| scores[entry.period as usize] = 0.0);
        found.extend(term);
    }
    found
}

/// The lags at which the scores follow the changes of a predictor's column.
pub fn acting_lags(column: &[Entry], scores: &[f64]) -> impl Iterator<Item = u8> {
    let (mut changes, mut last) = (Vec::new(), Entry { period: 0, value: 0.0 });
    for &entry in column {
        if entry.period > last.period + 1 && last.value != 0.0 {
            changes.push(Entry { period: last.period + 1, value: -std::mem::take(&mut last.value) });
        }
        changes.extend(
            (entry.value != last.value).then_some(Entry { value: entry.value - last.value, ..entry }),
        );
        last = entry;
    }
    LAGS.filter(move |&lag| {
        let later = scores.get(usize::from(lag)..).unwrap_or_default();
        let known = changes.partition_point(|change| (change.period as usize) < later.len());
        lean(&changes[..known], later, MOST_OF_A_YEAR) > STANDS_OUT
    })
}

/// The size of the mean score in a column's periods, in standard errors, with each score held within `limit`.
pub fn lean(column: &[Entry], scores: &[f64], limit: f64) -> f64 {
    let (mut sum, mut squares) = (0.0, f64::MIN_POSITIVE);
    for entry in column.iter().filter(|entry| !scores[entry.period as usize].is_nan()) {
        sum += f64::from(entry.value) * scores[entry.period as usize].clamp(-limit, limit);
        squares += f64::from(entry.value * entry.value);
    }
    sum.abs() / squares.sqrt()
}

/// The recurring days that at least `least` of the periods are instances of.
fn repeated(source: &Columns, periods: impl Iterator<Item = usize>, least: usize) -> Vec<EffectTerm> {
    let mut days = Vec::new();
    periods.for_each(|period| source.dates.add_recurrences(period, &mut days));
    days.sort_unstable();
    days.chunk_by(PartialEq::eq).filter(|same| same.len() >= least).map(|same| same[0].term()).collect()
}

/// The kinds of day on which the series is 0, beyond chance. `values` are blanked on them. One of `shared`, the
/// closures of like series, holds unless the series has sold on it.
pub fn closures(
    source: &Columns,
    values: &mut [f64],
    shared: &[EffectTerm],
    allows: &dyn Fn(&EffectTerm) -> bool,
) -> Vec<EffectTerm> {
    if values.iter().any(|value| *value < 0.0) {
        return Vec::new();
    }
    let mut found = if values.contains(&0.0) { own_closures(source, values, allows) } else { Vec::new() };
    // A flag that says when the series is closed also says when it is open.
    if found.iter().any(|term| term.predictor().is_some()) {
        return found;
    }
    for term in shared {
        let column = source.of(term, true);
        if !found.contains(term) && !column.iter().any(|entry| values[entry.period as usize] > 0.0) {
            blank(values, &column);
            found.push(term.clone());
        }
    }
    found
}

fn own_closures(
    source: &Columns,
    values: &mut [f64],
    allows: &dyn Fn(&EffectTerm) -> bool,
) -> Vec<EffectTerm> {
    let mut found = Vec::new();
    let with_column =
        |(term, least): (EffectTerm, f64)| Candidate { column: source.of(&term, true), term, least };
    let mut candidates: Vec<Candidate> =
        closure_terms(source, values).into_iter().filter(|(term, _)| allows(term)).map(with_column).collect();
    candidates.retain(|candidate| is_mostly_zero(&candidate.column, values, 0.0));
    loop {
        let tally = Tally::of(values.iter().copied());
        let margins =
            candidates.iter().map(|candidate| surprise(&candidate.column, values, tally) - candidate.least);
        let is_flag = |at: usize| candidates[at].term.predictor().is_some();
        let order = |one: &(usize, f64), other: &(usize, f64)| {
            is_flag(one.0).cmp(&is_flag(other.0)).then(one.1.total_cmp(&other.1))
        };
        let best = margins.enumerate().filter(|(_, margin)| *margin > 0.0).max_by(order);
        let Some((best, _)) = best else { return found };
        let Candidate { term, column, .. } = candidates.remove(best);
        blank(values, &column);
        found.push(term);
    }
}

struct Candidate {
    term: EffectTerm,
    column: Vec<Entry>,
    /// The surprise that it must reach.
    least: f64,
}

fn blank(values: &mut [f64], column: &[Entry]) {
    column.iter().for_each(|entry| values[entry.period as usize] = f64::NAN);
}

/// Each with the surprise that it must reach.
fn closure_terms(source: &Columns, values: &[f64]) -> Vec<(EffectTerm, f64)> {
    let periods = source.periods;
    let mut known = source.dates.days_off();
    for reading in
        source.readings.iter().filter(|reading| matches!(reading.role, Role::Flag | Role::Category))
    {
        known.extend(reading.own_terms(source.history));
    }
    if periods.season > 1 && matches!(periods.pace, Pace::Days | Pace::Months(_)) {
        known.extend((0..12).map(EffectTerm::Place));
    }
    // Where zeros are common, those of one series on one date prove nothing.
    let tally = Tally::of(values.iter().copied());
    let least_years = (SCANNED_SURPRISE / -tally.rate().ln()).max(0.8 * periods.years()).max(2.0);
    let mut scanned = Vec::new();
    if least_years <= periods.years() + 1.0 {
        scanned =
            repeated(source, (0..values.len()).filter(|&period| values[period] == 0.0), least_years as usize);
    }
    scanned.extend(off_seasons(source, values));
    let known = known.into_iter().map(|term| (term, KNOWN_SURPRISE));
    known.chain(scanned.into_iter().map(|term| (term, SCANNED_SURPRISE))).collect()
}

/// The dates of each long pause whose middle was in a pause in another year too.
fn off_seasons(source: &Columns, values: &[f64]) -> Vec<EffectTerm> {
    let (periods, mut terms, mut first) = (source.periods, Vec::new(), 0);
    for run in values.chunk_by(|one, next| (*one > 0.0) == (*next > 0.0)) {
        let days = periods.days(first).start..periods.days(first + run.len() - 1).end;
        first += run.len();
        if periods.pace == Pace::Steps
            || run[0] > 0.0
            || !(SEASON_DAYS..330).contains(&days.len())
            || run.len() < 2
        {
            continue;
        }
        let middle = days.start.midpoint(days.end);
        if [middle - 365, middle + 365]
            .into_iter()
            .any(|day| periods.covering(day).is_some_and(|at| values[at] == 0.0))
        {
            terms.push(source.dates.stretch(days));
        }
    }
    terms
}

#[derive(Clone, Copy, Default)]
struct Tally {
    zeros: f64,
    observed: f64,
}

impl Tally {
    fn of(values: impl Iterator<Item = f64>) -> Self {
        values.fold(Self::default(), |Self { zeros, observed }, value| Self {
            zeros: zeros + f64::from(value == 0.0),
            observed: observed + f64::from(!value.is_nan()),
        })
    }

    fn rate(self) -> f64 {
        (self.zeros + 0.5) / (self.observed + 1.0)
    }
}

/// Whether sales are rare in a column's periods, beside others with this rate of zeros, and absent in the latest.
fn is_mostly_zero(column: &[Entry], values: &[f64], rate: f64) -> bool {
    let own = || column.iter().map(|entry| values[entry.period as usize]);
    let Tally { zeros, observed } = Tally::of(own());
    observed - zeros <= OPEN_SHARE * (1.0 - rate) * observed
        && own().rfind(|value| !value.is_nan()) == Some(0.0)
}

/// Minus the logarithm of the chance of a column's zeros, if its periods were like the others.
fn surprise(column: &[Entry], values: &[f64], all: Tally) -> f64 {
    let own = Tally::of(column.iter().map(|entry| values[entry.period as usize]));
    let rate = Tally { zeros: all.zeros - own.zeros, observed: all.observed - own.observed }.rate();
    if !is_mostly_zero(column, values, rate) {
        return 0.0;
    }
    let mut surprise = (own.observed - own.zeros) * OPEN_SHARE.ln();
    for run in column.chunk_by(|one, next| next.period == one.period + 1) {
        let (first, end) = (run[0].period as usize, run[run.len() - 1].period as usize + 1);
        let before = &values[first.saturating_sub(NEIGHBOURS)..first];
        let near = Tally::of(before.iter().chain(values[end..].iter().take(NEIGHBOURS)).copied());
        let chance = rate.max(near.zeros / near.observed.max(1.0));
        surprise -= Tally::of(values[first..end].iter().copied()).zeros * chance.ln();
    }
    surprise
}

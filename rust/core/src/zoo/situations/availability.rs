//! Which values will exist when a forecast is made.

use super::plan::Situation;
use crate::features::{Factor, Smooth, Term, Variable};
use crate::holes::short_hole;
use crate::zoo::series::{History, Profile};
use std::ops::Range;

/// Holes count within so many of the longest season, which is as far back as the usual lags read.
const RECENT_SEASONS: i32 = 4;

/// Where a column has values, in steps from the origin.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Reach {
    /// Its last value; `None` if it has no recent one.
    pub until: Option<i32>,
    /// Recent holes too long to fill.
    pub holes: Vec<Range<i32>>,
}

impl Reach {
    fn of(values: &[f64], origin: usize, window: Range<i32>, longest_filled: usize) -> Self {
        let row = |offset: i32| (origin as i64 + i64::from(offset)).clamp(0, values.len() as i64) as usize;
        let offset = |row: usize| (row as i64 - origin as i64) as i32;
        let last = values[..row(window.end)].iter().rposition(|value| !value.is_nan());
        let Some(last) = last.filter(|&last| 2 * last >= origin) else {
            return Self { until: None, holes: Vec::new() };
        };
        let (mut start, mut holes) = (row(window.start).min(last), Vec::new());
        for run in values[start..last].chunk_by(|one, next| one.is_nan() == next.is_nan()) {
            if run[0].is_nan() && run.len() > longest_filled {
                holes.push(offset(start)..offset(start + run.len()));
            }
            start += run.len();
        }
        Self { until: Some(offset(last)), holes }
    }

    /// Whether it has a value at every offset from `first` to `last`.
    pub fn covers(&self, first: i64, last: i64) -> bool {
        self.until.is_some_and(|until| last <= i64::from(until))
            && self.holes.iter().all(|hole| last < i64::from(hole.start) || first >= i64::from(hole.end))
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Availability {
    pub target: Reach,
    pub predictors: Vec<Reach>,
    /// The predictor that flags holidays.
    pub holiday: Option<usize>,
}

impl Availability {
    /// With `promised`, the columns declared known count as reaching the last step.
    pub fn of(history: &History, profile: &Profile, last_step: usize, promised: bool) -> Self {
        let (schema, origin) = (history.schema, history.origin());
        // Terms may read a day or a few steps past the row that they forecast.
        let per_day = schema.grid.per_day().unwrap_or(1);
        let lead = per_day.max(3);
        let window = -RECENT_SEASONS * profile.seasons.longest().max(7) as i32..(last_step + lead + 1) as i32;
        let predictors = history.predictors.iter().zip(&schema.predictors).map(|(values, predictor)| {
            let mut reach = Reach::of(values, origin, window.clone(), 0);
            if promised && predictor.known {
                reach.until = reach.until.map(|until| until.max(last_step as i32));
            }
            reach
        });
        let target = Reach::of(&history.recorded, origin, window.clone(), short_hole(per_day));
        Self { target, predictors: predictors.collect(), holiday: schema.holiday }
    }

    /// Whether the term's inputs will exist at every step of the situation.
    pub fn has(&self, term: &Term, situation: &Situation) -> bool {
        term.factors().all(|factor| self.has_factor(factor, situation))
    }

    fn has_factor(&self, factor: &Factor, situation: &Situation) -> bool {
        let reach = match (factor.signal.source, self.holiday) {
            (Variable::Target, _) => &self.target,
            (Variable::Predictor(index), _) => &self.predictors[index as usize],
            (Variable::DayOff | Variable::Holiday, Some(index)) => &self.predictors[index],
            _ => return true,
        };
        let lag = factor.lag;
        let (first, last) = if lag.period > 1 && lag.at(situation.first) != lag.at(situation.last) {
            // Over these steps it reads every place of the latest period.
            let latest = -i64::from(lag.delay) - i64::from(lag.offset);
            (latest + 1 - i64::from(lag.period), latest)
        } else {
            let offset = |step: u32| i64::from(step) - lag.at(step);
            (offset(situation.first), offset(situation.last))
        };
        // The target's averages go on through a hole, on its filled values.
        if factor.signal.source == Variable::Target && factor.signal.smooth != Smooth::Raw {
            return last <= 0;
        }
        reach.covers(first, last)
    }

    pub fn without_holes(&self) -> Self {
        let mut whole = self.clone();
        whole.predictors.iter_mut().chain([&mut whole.target]).for_each(|reach| reach.holes.clear());
        whole
    }

    /// The steps ahead at which some predictor starts or stops having values.
    pub(super) fn changes(&self) -> impl Iterator<Item = u32> {
        let holes =
            self.predictors.iter().flat_map(|reach| &reach.holes).flat_map(|hole| [hole.start, hole.end]);
        let ends = self.predictors.iter().filter_map(|reach| Some(reach.until? + 1));
        holes.chain(ends).filter_map(|step| u32::try_from(step).ok())
    }

    /// Whether `self` has a value up to `last_step` that models built for `expected` would ignore.
    pub fn exceeds(&self, expected: &Self, last_step: u32) -> bool {
        let until = |reach: &Reach| reach.until.map(|until| until.min(last_step as i32));
        self.predictors.iter().zip(&expected.predictors).any(|(now, then)| {
            let is_filled = |hole: &Range<i32>| hole.end > 1 && !now.holes.contains(hole);
            until(now) > until(then) || then.holes.iter().any(is_filled)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::features::Lag;

    #[test]
    fn a_late_column_is_read_only_at_lags_that_reach_it() {
        let reach = |values: &[f64]| Reach::of(values, 9, -9..5, 0);
        let mut late = [1.0; 8];
        late[4] = f64::NAN;
        let availability =
            Availability { target: reach(&[1.0; 10]), predictors: vec![reach(&late)], holiday: None };
        let has = |lag: &i32| {
            let term = Factor::new(Variable::Predictor(0), Smooth::Raw, Lag::fixed(*lag)).into();
            availability.has(&term, &Situation::generic(1, 1))
        };
        assert_eq!((0..9).filter(has).collect::<Vec<_>>(), [3, 4, 5, 7, 8]);
    }
}

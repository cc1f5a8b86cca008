//! Situations: what is known when a point is forecast, and so which models are needed.

use crate::features::{Factor, Smooth, Source, Term};
use crate::zoo::series::{History, Profile, short_hole};
use serde::{Deserialize, Serialize};
use std::ops::Range;

/// Neighbouring times of day that share candidates and learn from each other's rows.
const BLOCK: usize = 6;
/// With fewer days, twice as many do.
const FEW_DAYS: usize = 250;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum DayType {
    Any,
    Working,
    Off,
}

impl DayType {
    pub fn covers(self, is_day_off: bool) -> bool {
        self == Self::Any || (self == Self::Off) == is_day_off
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Situation {
    /// The time of day, for a time-specific model.
    pub slot: Option<u32>,
    pub day_type: DayType,
    /// The steps ahead that it serves.
    pub first: u32,
    pub last: u32,
}

impl Situation {
    pub fn generic(first: u32, last: u32) -> Self {
        Self { slot: None, day_type: DayType::Any, first, last }
    }

    pub fn serves(&self, history: &History, row: usize, step: u32) -> bool {
        (self.first..=self.last).contains(&step)
            && self.slot.is_none_or(|slot| slot == history.timeline.moments[row].slot)
            && self.day_type.covers(history.timeline.is_day_off(row))
    }
}

/// Where a column has values, in steps from the origin.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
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
        let (mut at, mut holes) = (row(window.start).min(last), Vec::new());
        for run in values[at..last].chunk_by(|one, next| one.is_nan() == next.is_nan()) {
            if run[0].is_nan() && run.len() > longest_filled {
                holes.push(offset(at)..offset(at + run.len()));
            }
            at += run.len();
        }
        Self { until: Some(offset(last)), holes }
    }

    /// Whether it has a value at every offset from `first` to `last`.
    pub fn covers(&self, first: i64, last: i64) -> bool {
        self.until.is_some_and(|until| last <= i64::from(until))
            && self.holes.iter().all(|hole| last < i64::from(hole.start) || first >= i64::from(hole.end))
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Availability {
    pub target: Reach,
    pub predictors: Vec<Reach>,
    pub holiday: Option<usize>,
}

impl Availability {
    /// With `promised`, the columns declared known count as reaching the last step.
    pub fn of(history: &History, profile: &Profile, last_step: usize, promised: bool) -> Self {
        let (schema, origin) = (history.schema, history.origin());
        let lead = schema.grid.per_day().unwrap_or(1).max(3);
        let window = -(4 * profile.seasons.longest().max(7) as i32)..(last_step + lead + 1) as i32;
        let predictors = history.predictors.iter().zip(&schema.predictors).map(|(values, predictor)| {
            let mut reach = Reach::of(values, origin, window.clone(), 0);
            if promised && predictor.known {
                reach.until = reach.until.map(|until| until.max(last_step as i32));
            }
            reach
        });
        let target = Reach::of(&history.recorded, origin, window.clone(), short_hole(schema));
        Self { target, predictors: predictors.collect(), holiday: schema.holiday }
    }

    /// Whether the term's inputs will exist at every step of the situation.
    pub fn has(&self, term: &Term, situation: &Situation) -> bool {
        term.factors().all(|factor| self.has_factor(factor, situation))
    }

    fn has_factor(&self, factor: &Factor, situation: &Situation) -> bool {
        let reach = match (factor.signal.source, self.holiday) {
            (Source::Target, _) => &self.target,
            (Source::Predictor(index), _) => &self.predictors[index as usize],
            (Source::DayOff | Source::Holiday, Some(index)) => &self.predictors[index],
            _ => return true,
        };
        let offset = |step: u32| i64::from(step) - factor.lag.at(step);
        let (first, last) = (offset(situation.first), offset(situation.last));
        let wraps = factor.lag.period > 1 && factor.lag.at(situation.first) != factor.lag.at(situation.last);
        let latest = -i64::from(factor.lag.delay) - i64::from(factor.lag.offset);
        let (first, last) =
            if wraps { (latest + 1 - i64::from(factor.lag.period), latest) } else { (first, last) };
        // The target's averages go on through a hole, on its filled values.
        let bridges = factor.signal.source == Source::Target && factor.signal.smooth != Smooth::Raw;
        if bridges { last <= 0 } else { reach.covers(first, last) }
    }

    pub fn without_holes(&self) -> Self {
        let mut whole = self.clone();
        whole.predictors.iter_mut().chain([&mut whole.target]).for_each(|reach| reach.holes.clear());
        whole
    }

    /// The steps at which some predictor starts or stops having values.
    fn changes(&self) -> impl Iterator<Item = i32> {
        let holes =
            self.predictors.iter().flat_map(|reach| &reach.holes).flat_map(|hole| [hole.start, hole.end]);
        holes.chain(self.predictors.iter().filter_map(|reach| Some(reach.until? + 1)))
    }

    /// Whether `self` has a value up to `last_step` that models built for `expected` would ignore.
    pub fn exceeds(&self, expected: &Self, last_step: u32) -> bool {
        let until = |reach: &Reach| reach.until.map(|until| until.min(last_step as i32));
        self.predictors.iter().zip(&expected.predictors).any(|(now, then)| {
            let filled = |hole: &Range<i32>| hole.end > 1 && !now.holes.contains(hole);
            until(now) > until(then) || then.holes.iter().any(filled)
        })
    }
}

/// The models that a forecast needs.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Plan {
    pub availability: Availability,
    /// Situations that are fitted together.
    pub blocks: Vec<Vec<Situation>>,
}

impl Plan {
    pub fn ahead(
        history: &History,
        profile: &Profile,
        steps: Range<usize>,
        availability: Availability,
    ) -> Self {
        let steps = steps.start as u32..steps.end as u32;
        let mut starts = band_starts(profile.seasons.main, profile.daily_cycle, steps.end);
        starts.extend(availability.changes().filter_map(|step| u32::try_from(step).ok()));
        starts.retain(|start| steps.contains(start));
        starts.extend([steps.start, steps.end]);
        starts.sort_unstable();
        starts.dedup();
        let mut blocks = Vec::new();
        for band in starts.windows(2) {
            if profile.daily_cycle {
                blocks.extend(in_blocks(&by_time_of_day(history, profile, band[0]..band[1]), profile));
            } else {
                blocks.push(vec![Situation::generic(band[0], band[1] - 1)]);
            }
        }
        Self { availability, blocks }
    }

    /// The first and the last step that it serves.
    pub fn steps(&self) -> (u32, u32) {
        self.blocks
            .iter()
            .flatten()
            .fold((u32::MAX, 1), |(first, last), at| (first.min(at.first), last.max(at.last)))
    }

    /// One step ahead at every time of day.
    pub fn next_step(profile: &Profile, availability: Availability) -> Self {
        let slots = (0..profile.stride() as u32).map(|slot| profile.daily_cycle.then_some(slot));
        let situations: Vec<_> = slots.map(|slot| Situation { slot, ..Situation::generic(1, 1) }).collect();
        Self { availability, blocks: in_blocks(&situations, profile).collect() }
    }
}

fn in_blocks(situations: &[Situation], profile: &Profile) -> impl Iterator<Item = Vec<Situation>> {
    let most = if profile.rows < FEW_DAYS * profile.stride() { 2 * BLOCK } else { BLOCK };
    situations.chunks(situations.len().div_ceil(situations.len().div_ceil(most))).map(<[_]>::to_vec)
}

fn by_time_of_day(history: &History, profile: &Profile, steps: Range<u32>) -> Vec<Situation> {
    let mut by_slot: Vec<Option<Situation>> = vec![None; profile.stride()];
    for step in steps {
        let slot = history.timeline.moments[history.origin() + step as usize].slot;
        let new = Situation { slot: Some(slot), ..Situation::generic(step, step) };
        by_slot[slot as usize].get_or_insert(new).last = step;
    }
    let mut situations: Vec<_> = by_slot.into_iter().flatten().collect();
    situations.sort_by_key(|situation| situation.first);
    situations
}

/// The first step of each band of steps that share a model. Bands double in width, so that cost
/// grows with the logarithm of the horizon.
pub fn band_starts(season: u32, daily_cycle: bool, end: u32) -> Vec<u32> {
    let doubling = |from: u32| {
        std::iter::successors(Some(from), |last| last.checked_mul(2)).take_while(|last| *last < end)
    };
    let mut lasts = vec![0];
    if daily_cycle {
        lasts.extend([season, 2 * season, 4 * season].into_iter().chain(doubling(7 * season)));
    } else {
        let halves =
            std::iter::successors(Some(season / 2), |last| Some(last / 2)).take_while(|last| *last > 4);
        lasts.extend([1, 2, 3].into_iter().chain(halves).chain(doubling(season)));
    }
    lasts.sort_unstable();
    lasts.dedup();
    lasts.into_iter().map(|last| last + 1).filter(|start| *start < end).collect()
}

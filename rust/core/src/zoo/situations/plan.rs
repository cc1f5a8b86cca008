//! Situations: what is known when a point is forecast, and so which models are needed.

use super::availability::Availability;
use crate::zoo::series::{History, Profile};
use std::iter::successors;
use std::ops::Range;

/// Errors grow fastest over the first steps, so each of these has a model of its own.
const LONE_STEPS: u32 = 3;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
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

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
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

/// The models that a forecast needs.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Plan {
    pub availability: Availability,
    /// Situations that share their candidates: the times of a day, or steps at which the same columns are known.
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
        if profile.search_weight == 0.0 {
            return Self { availability, blocks: vec![vec![Situation::generic(steps.start, steps.end - 1)]] };
        }
        let starts = step_range_starts(profile.seasons.main, profile.daily_cycle, steps.end);
        let mut blocks = Vec::new();
        for alike in split(steps.clone(), availability.changes()) {
            // A predictor's last value fades as the target's does, so narrow ranges start again where it ends.
            let known_steps =
                if profile.daily_cycle || alike.start == steps.start { 0 } else { alike.start - 1 };
            let ranges = split(alike, starts.iter().map(|start| known_steps + start)).into_iter();
            if profile.daily_cycle {
                blocks.extend(ranges.map(|steps| by_time_of_day(history, profile, steps)));
            } else {
                blocks.push(ranges.map(|steps| Situation::generic(steps.start, steps.end - 1)).collect());
            }
        }
        Self { availability, blocks }
    }

    /// One step ahead at every time of day.
    pub fn next_step(profile: &Profile, availability: Availability) -> Self {
        let slots = (0..profile.stride() as u32).map(|slot| profile.daily_cycle.then_some(slot));
        let block = slots.map(|slot| Situation { slot, ..Situation::generic(1, 1) }).collect();
        Self { availability, blocks: vec![block] }
    }

    /// The first and the last step that it serves.
    pub fn steps(&self) -> (u32, u32) {
        let situations = || self.blocks.iter().flatten();
        let first = situations().map(|situation| situation.first).min();
        let last = situations().map(|situation| situation.last).max();
        (first.unwrap_or(1), last.unwrap_or(1))
    }
}

/// The steps, cut before each of `starts` that lies among them.
fn split(steps: Range<u32>, starts: impl Iterator<Item = u32>) -> Vec<Range<u32>> {
    let mut cuts: Vec<u32> =
        starts.filter(|start| steps.contains(start)).chain([steps.start, steps.end]).collect();
    cuts.sort_unstable();
    cuts.dedup();
    cuts.windows(2).map(|pair| pair[0]..pair[1]).collect()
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

/// The first step of each range of steps that share a model, before `end`. Ranges double in width, so that
/// cost grows with the logarithm of the horizon, and they end where a season does.
fn step_range_starts(season: u32, daily_cycle: bool, end: u32) -> Vec<u32> {
    let doubling =
        |from: u32| successors(Some(from), |last| last.checked_mul(2)).take_while(|last| *last < end);
    let mut lasts = vec![0];
    if daily_cycle {
        lasts.extend([season, 2 * season, 4 * season].into_iter().chain(doubling(7 * season)));
    } else {
        let halves =
            successors(Some(season / 2), |last| Some(last / 2)).take_while(|last| *last > LONE_STEPS + 1);
        lasts.extend((1..=LONE_STEPS).chain(halves).chain(doubling(season)));
    }
    lasts.sort_unstable();
    lasts.dedup();
    lasts.into_iter().map(|last| last + 1).filter(|start| *start < end).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranges_of_steps_double_and_end_with_seasons() {
        assert_eq!(step_range_starts(12, false, 50), [1, 2, 3, 4, 7, 13, 25, 49]);
        assert_eq!(step_range_starts(24, true, 400), [1, 25, 49, 97, 169, 337]);
    }

    #[test]
    fn steps_are_cut_only_within_their_range() {
        assert_eq!(split(3..10, [1, 3, 7, 7, 10].into_iter()), [3..7, 7..10]);
    }
}

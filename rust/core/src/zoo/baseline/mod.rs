//! The filters' forecast, which every search starts from. In: a history. Out: a scale, and a blend of filters on it.

mod bend;

pub use bend::choose_scale;

use crate::filters::{ClockPeriods, Judging, Vote, Weighed};
use crate::zoo::series::{History, Inputs, Profile};

/// `None` where the options forbid the filters, and for a constant.
pub fn weigh(
    history: &History,
    profile: &Profile,
    inputs: &Inputs,
    horizon: u32,
    panel: &Vote,
) -> Option<Weighed> {
    if !inputs.may_use_filters || profile.is_constant() {
        return None;
    }
    Some(judging(history, profile, horizon).weigh(inputs.signals.track(&inputs.actual), panel))
}

fn judging(history: &History, profile: &Profile, horizon: u32) -> Judging {
    let per_hour = history.schema.grid.step_seconds().map(|seconds| 3600.0 / seconds);
    let hour =
        per_hour.filter(|rows| *rows > 1.0 && rows.fract() == 0.0 && 2.0 * rows <= history.rows() as f64);
    let day = history.schema.grid.per_day().map(|rows| rows as u32);
    let rhythm =
        profile.periods.iter().filter(|period| period.fract() == 0.0).map(|period| *period as u32).max();
    let clock = ClockPeriods { hour: hour.map(|rows| rows as u32), day, rhythm };
    let is_of_means = profile.intermittent_unit.is_some();
    Judging::new(&history.observed, profile.seasons, clock, horizon as usize, is_of_means)
}

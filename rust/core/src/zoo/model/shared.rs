//! What the series of a panel learn from each other.

use super::method::Method;
use super::set::Purpose;
use crate::filters::Vote;
use crate::panel::{Panel, Series};
use crate::stats::Seasons;
use crate::threads::Job;
use crate::zoo::baseline;
use crate::zoo::effects::{Effects, SharedEffects};
use crate::zoo::options::Options;
use crate::zoo::series::{History, Inputs, Profile, Support};
use crate::{Error, Result};
use rayon::prelude::*;
use std::collections::BTreeMap;

/// What is shared is learnt from this many series at most: those whose ids hash lowest, so a cluster can choose them too.
pub const SAMPLED_SERIES: usize = 1000;
/// More series than this would not change a vote.
const VOTERS: usize = 64;
/// A series of more rows has enough of its own, and does not vote.
const MOST_VOTER_ROWS: usize = 1000;

#[derive(Debug, Clone, Default)]
pub struct Shared {
    pub effects: SharedEffects,
    pub votes: BTreeMap<Family, Vote>,
}

/// Series whose filters are judged alike, and so vote together.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Family {
    pub seasons: Seasons,
    pub is_intermittent: bool,
}

impl Family {
    pub fn of(profile: &Profile) -> Self {
        Self { seasons: profile.seasons, is_intermittent: profile.intermittent_unit.is_some() }
    }
}

impl Shared {
    pub fn learn(panel: &Panel, options: &Options, job: &Job) -> Result<Self> {
        let sample = if options.pool && panel.len() > 1 { lowest_keys(panel) } else { Vec::new() };
        let mut shared = Self::default();
        // A series that has never been active is a launch too.
        let may_be_blank = |series: Series| series.is_launch() || series.capacity.is_some();
        if options.effects || sample.iter().map(|&index| panel.series(index)).any(may_be_blank) {
            shared.effects = SharedEffects::learn(panel, &sample, options, job)?;
        }

        let may_vote = |index: &usize| {
            let series = panel.series(*index);
            series.target.len() <= MOST_VOTER_ROWS && !series.is_launch()
        };
        let voters: Vec<usize> = sample.into_iter().filter(may_vote).take(VOTERS).collect();
        let method = Method { options, shared: &shared, purpose: Purpose::ForecastOnly, job };
        let ask = |&index: &usize| ballot(method, panel, index).map_err(|error| naming(error, panel, index));
        let ballots = voters.par_iter().map(ask).collect::<Result<Vec<_>>>()?;

        for (family, vote) in ballots.into_iter().flatten() {
            shared.votes.entry(family).or_default().add(&vote);
        }
        Ok(shared)
    }

    /// What like series say of the filters.
    pub fn vote(&self, profile: &Profile) -> &Vote {
        static NONE: Vote = Vote { seasons: Vec::new(), filters: Vec::new(), voters: 0.0 };
        self.votes.get(&Family::of(profile)).unwrap_or(&NONE)
    }
}

fn lowest_keys(panel: &Panel) -> Vec<usize> {
    let mut keyed: Vec<(u64, usize)> = (0..panel.len()).map(|index| (panel.key(index), index)).collect();
    keyed.sort_unstable();
    keyed.into_iter().take(SAMPLED_SERIES).map(|(_, index)| index).collect()
}

/// Takes a series as far as its filters. Its effects stay in, as they hardly change which filters suit it.
fn ballot(method: Method, panel: &Panel, index: usize) -> Result<Option<(Family, Vote)>> {
    method.job.check()?;
    let series = panel.series(index);
    let history = History::new(panel, &series, MOST_VOTER_ROWS, series.steps.end);
    let (support, horizon) = (Support::of(&history.recorded), history.steps_ahead as u32);
    let adjusted = method.without_effects_and_breaks(history, &Effects::default(), support)?;
    let profile = method.profile(&adjusted, support, &Effects::default())?;
    let inputs = Inputs::new(&adjusted.history, &profile, method.options, horizon);
    let weighed = baseline::weigh(&adjusted.history, &profile, &inputs, horizon, &Vote::default());
    Ok(weighed.map(|weighed| (Family::of(&profile), weighed.vote)))
}

/// Says which series an error in the data is about.
pub fn naming(error: Error, panel: &Panel, index: usize) -> Error {
    match error {
        Error::Data(cause) => Error::Data(format!("{}: {cause}", panel.label(index))),
        other => other,
    }
}

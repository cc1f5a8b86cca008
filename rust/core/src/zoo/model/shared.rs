//! What the series of a panel learn from each other.

use super::method::{Method, plan};
use super::set::Purpose;
use crate::filters::Vote;
use crate::panel::Panel;
use crate::stats::Seasons;
use crate::threads::Job;
use crate::zoo::effects::{Effects, SharedEffects};
use crate::zoo::options::Options;
use crate::zoo::search;
use crate::zoo::series::{History, Profile, SHORT_ROWS, Support, TRAINING_ROWS};
use crate::{Error, Result};
use rayon::prelude::*;
use std::collections::{BTreeMap, HashMap};

/// What is shared is learnt from this many series at most: those whose ids hash lowest, so a cluster can choose them too.
pub const SAMPLED_SERIES: usize = 1000;
/// More series than this would not change a vote.
const VOTERS: usize = 200;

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

/// What was found about a series while it voted, which its own fit need not repeat.
pub struct Precomputed {
    pub effects: Effects,
    /// With its scale. A series with predictors left may do better on another.
    pub profile: Option<Profile>,
}

/// By the series' index.
pub type PrecomputedByIndex = HashMap<usize, Precomputed>;

impl Family {
    pub fn of(profile: &Profile) -> Self {
        Self { seasons: profile.seasons, is_intermittent: profile.count_unit.is_some() }
    }
}

impl Shared {
    pub fn learn(panel: &Panel, options: &Options, job: &Job) -> Result<(Self, PrecomputedByIndex)> {
        let sample = if options.pool && panel.len() > 1 { lowest_keys(panel) } else { Vec::new() };
        let mut shared = Self::default();
        if options.effects || sample.iter().any(|&index| panel.series(index).is_launch()) {
            shared.effects = SharedEffects::learn(panel, &sample, options, job)?;
        }

        // A long series has rows enough of its own.
        let is_short = |index: &usize| {
            let series = panel.series(*index);
            series.target.len() <= SHORT_ROWS && !series.is_launch()
        };
        let voters: Vec<usize> = sample.into_iter().filter(is_short).take(VOTERS).collect();
        let method = Method { options, shared: &shared, purpose: Purpose::ForecastOnly, job };
        let ask = |&index: &usize| ballot(method, panel, index).map_err(|error| naming(error, panel, index));
        let ballots = voters.par_iter().map(ask).collect::<Result<Vec<_>>>()?;

        let mut precomputed = PrecomputedByIndex::new();
        for (index, (found, vote)) in voters.into_iter().zip(ballots) {
            if let Some((family, vote)) = vote {
                shared.votes.entry(family).or_default().add(&vote);
            }
            precomputed.insert(index, found);
        }
        Ok((shared, precomputed))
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

/// Takes a series as far as its filters.
fn ballot(method: Method, panel: &Panel, index: usize) -> Result<(Precomputed, Option<(Family, Vote)>)> {
    method.job.check()?;
    let series = panel.series(index);
    let history = History::new(panel, &series, TRAINING_ROWS, series.steps.end);
    let (effects, support) = (method.effects(&history), Support::of(&history.recorded));
    let mut history = method.adjust(history, &effects, support, None)?.history;
    let is_plain =
        |column: usize| history.predictors[column].is_empty() || Some(column) == history.schema.holiday;
    let has_no_predictors = (0..history.predictors.len()).all(is_plain);
    history.predictors.fill(Default::default());

    let profile = Profile { has_pool: true, ..Profile::of(&history, method.options) };
    if !profile.is_short() {
        return Ok((Precomputed { effects, profile: None }, None));
    }
    let plan = plan(&history, &profile, &series, false);
    let (profile, vote) = search::vote(&history, profile, &plan, method.options, method.job)?;
    let vote = Some((Family::of(&profile), vote));
    Ok((Precomputed { effects, profile: has_no_predictors.then_some(profile) }, vote))
}

/// Says which series an error in the data is about.
pub fn naming(error: Error, panel: &Panel, index: usize) -> Error {
    match error {
        Error::Data(cause) => Error::Data(format!("{}: {cause}", panel.label(index))),
        other => other,
    }
}

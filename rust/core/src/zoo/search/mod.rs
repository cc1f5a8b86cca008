//! The search for a series' models. In: a history and a plan. Out: a scale, and a `Draft` for each situation.

mod drafts;
mod trial;
mod unsearched;

use crate::Result;
use crate::threads::Job;
use crate::zoo::baseline::{Pool, Prior};
use crate::zoo::expansion::{Screening, Smoothers, screen};
use crate::zoo::options::Options;
use crate::zoo::reduction::Draft;
use crate::zoo::series::{History, Inputs, Profile, Scale};
use crate::zoo::situations::{Plan, RowFinder};

/// With fewer observed rows than this, a situation gets a simple model.
const LEAST_ROWS: usize = 5;
/// The terms that the prior and the pool may need. With fewer allowed, a series does without them.
const BASELINE_TERMS: usize = 34;

/// What is settled before a search starts.
pub enum Known {
    Nothing,
    /// The profile has it.
    Scale,
    ScaleAndPrior(Prior),
}

pub struct Searched<'a> {
    /// With the scale of the drafts.
    pub profile: Profile,
    pub inputs: Inputs<'a>,
    pub drafts: Vec<Draft>,
}

/// A short series on its own scale, with its prior: what the pool learns from.
pub struct SeriesWithPrior<'a> {
    pub profile: Profile,
    pub inputs: Inputs<'a>,
    pub prior: Prior,
}

/// A series on one scale.
struct Scaled<'a> {
    profile: Profile,
    inputs: Inputs<'a>,
}

/// What is the same on every scale.
struct Search<'a, 'p> {
    history: &'a History<'a>,
    plan: &'p Plan,
    options: &'a Options,
    finder: RowFinder,
    /// `None` for a short series with no predictors. Most of those get no search, and so need none.
    screening: Option<Screening>,
    job: &'a Job,
}

pub fn fit<'a>(
    history: &'a History<'a>,
    profile: Profile,
    known: Known,
    plan: &Plan,
    options: &'a Options,
    pool: &Pool,
    job: &'a Job,
) -> Result<Searched<'a>> {
    let search = Search::new(history, &profile, plan, options, job)?;
    let series = match known {
        Known::Nothing => search.on_best_scale(profile)?,
        Known::Scale | Known::ScaleAndPrior(_) => search.on_own_scale(profile),
    };
    let prior = match known {
        Known::ScaleAndPrior(prior) => Some(prior),
        Known::Nothing | Known::Scale => search.prior(&series),
    };
    let drafts = search.drafts(&series, prior.as_ref(), pool)?;
    Ok(Searched { profile: series.profile, inputs: series.inputs, drafts })
}

pub fn weigh<'a>(
    history: &'a History<'a>,
    profile: Profile,
    plan: Plan,
    options: &'a Options,
    job: &'a Job,
) -> Result<Option<SeriesWithPrior<'a>>> {
    let search = Search::new(history, &profile, &plan, options, job)?;
    let series = search.on_best_scale(profile)?;
    let prior = search.prior(&series);
    Ok(prior.map(|prior| SeriesWithPrior { profile: series.profile, inputs: series.inputs, prior }))
}

impl<'a, 'p> Search<'a, 'p> {
    fn new(
        history: &'a History<'a>,
        profile: &Profile,
        plan: &'p Plan,
        options: &'a Options,
        job: &'a Job,
    ) -> Result<Self> {
        let needs_screening = !profile.is_short() || history.has_predictors();
        let screening =
            if needs_screening { Some(screen(history, profile, plan, options, job)?) } else { None };
        Ok(Self { history, plan, options, finder: RowFinder::new(history, profile), screening, job })
    }

    fn has_predictors(&self) -> bool {
        self.screening.as_ref().is_some_and(|screening| !screening.predictors.is_empty())
    }

    fn on_own_scale(&self, profile: Profile) -> Scaled<'a> {
        Scaled { inputs: Inputs::new(self.history, &profile, self.options, self.plan.steps().1), profile }
    }

    fn on_scale(&self, series: &Scaled<'a>, scale: Scale) -> Scaled<'a> {
        let inputs = series.inputs.on_scale(self.history, scale);
        let mut profile =
            series.profile.on_scale(scale, &self.history.schema.grid, &inputs.signals.frame.target);
        profile.count_unit = profile.count_unit.filter(|_| scale == Scale::Linear);
        Scaled { profile, inputs }
    }

    /// That of a short series whose options allow all of its terms.
    fn prior(&self, Scaled { profile, inputs }: &Scaled) -> Option<Prior> {
        let has_room = self.options.max_terms >= BASELINE_TERMS && inputs.anchor.is_some();
        if !profile.is_short() || profile.observed_rows <= LEAST_ROWS || !has_room {
            return None;
        }
        let (members, last_step) =
            (Smoothers::new(profile.seasons, profile.steady_trend, profile.rows), self.plan.steps().1);
        if !members.terms().iter().all(|term| self.options.allows(term, last_step)) {
            return None;
        }
        Some(members.weigh(inputs, profile.seasons, last_step, profile.count_unit.is_some()))
    }
}

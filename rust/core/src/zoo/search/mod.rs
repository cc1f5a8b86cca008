//! The search for a series' models. In: a history and a plan. Out: a scale, a blend of filters, and a `Draft` for each
//! situation.

mod drafts;
mod trial;
mod unsearched;

use crate::Result;
use crate::filters::{Blend, Judging, Vote, Weighed};
use crate::threads::Job;
use crate::zoo::expansion::{Screening, screen};
use crate::zoo::options::Options;
use crate::zoo::reduction::Draft;
use crate::zoo::series::{History, Inputs, Profile, Scale, baseline};
use crate::zoo::situations::{Plan, RowFinder};

/// With fewer observed rows than this, a situation gets a simple model.
const LEAST_ROWS: usize = 5;

/// Whether the profile has its scale already.
#[derive(Clone, Copy, PartialEq)]
pub enum Scaling {
    Settled,
    ToBeChosen,
}

pub struct Searched<'a> {
    /// With the scale of the drafts.
    pub profile: Profile,
    pub inputs: Inputs<'a>,
    pub blend: Option<Blend>,
    pub drafts: Vec<Draft>,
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
    scaling: Scaling,
    plan: &Plan,
    options: &'a Options,
    panel: &Vote,
    job: &'a Job,
) -> Result<Searched<'a>> {
    let search = Search::new(history, &profile, plan, options, job)?;
    let mut series = match scaling {
        Scaling::ToBeChosen => search.on_best_scale(profile)?,
        Scaling::Settled => search.on_own_scale(profile),
    };
    let weighed = search.weigh(&series, panel);
    if let Some(Weighed { blend, .. }) = &weighed {
        series.inputs.signals.run_filters(blend, &series.inputs.actual);
    }
    let drafts = search.drafts(&series, weighed.as_ref())?;
    Ok(Searched {
        profile: series.profile,
        inputs: series.inputs,
        blend: weighed.map(|weighed| weighed.blend),
        drafts,
    })
}

/// A series' profile on its best scale, and what its own rows say of the filters.
pub fn vote(
    history: &History,
    profile: Profile,
    plan: &Plan,
    options: &Options,
    job: &Job,
) -> Result<(Profile, Vote)> {
    let search = Search::new(history, &profile, plan, options, job)?;
    let series = search.on_best_scale(profile)?;
    let vote = search.weigh(&series, &Vote::default()).map(|weighed| weighed.vote).unwrap_or_default();
    Ok((series.profile, vote))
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

    /// `None` where the options forbid the filters' terms.
    fn weigh(&self, series: &Scaled, panel: &Vote) -> Option<Weighed> {
        let Scaled { profile, inputs } = series;
        let horizon = self.plan.steps().1;
        let is_allowed =
            inputs.anchor.is_some() && baseline().terms().all(|term| self.options.allows(term, horizon));
        if !is_allowed || profile.observed_rows <= LEAST_ROWS {
            return None;
        }
        Some(Blend::weigh(&self.judging(series), profile.rows, panel))
    }

    fn judging<'s>(&self, Scaled { profile, inputs }: &'s Scaled) -> Judging<'s> {
        let per_hour = self.history.schema.grid.step_seconds().map(|seconds| 3600.0 / seconds);
        let hour =
            per_hour.filter(|rows| *rows > 1.0 && rows.fract() == 0.0 && 2.0 * rows <= profile.rows as f64);
        let course = inputs.signals.course(&inputs.actual);
        Judging::new(
            course,
            profile.seasons,
            hour.map(|rows| rows as u32),
            self.plan.steps().1 as usize,
            profile.count_unit.is_some(),
        )
    }
}

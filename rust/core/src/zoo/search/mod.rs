//! The search for a series' models. In: a history and a plan. Out: a scale, and a `Draft` for each situation.

mod builder;
mod trial;

use crate::Result;
use crate::threads::Job;
use crate::zoo::baseline::{Pool, Prior};
use crate::zoo::options::Options;
use crate::zoo::reduction::Draft;
use crate::zoo::series::{History, Inputs, Profile};
use crate::zoo::situations::Plan;
use builder::Builder;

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

pub fn fit<'a>(
    history: &'a History<'a>,
    profile: Profile,
    known: Known,
    plan: &Plan,
    options: &'a Options,
    pool: &Pool,
    job: &'a Job,
) -> Result<Searched<'a>> {
    let mut builder = Builder::new(history, options, profile, plan.clone(), job)?;
    match known {
        Known::Nothing => builder.choose_scale()?,
        Known::Scale => {}
        Known::ScaleAndPrior(prior) => builder.prior = Some(prior),
    }
    let drafts = builder.drafts(pool)?;
    Ok(Searched { profile: builder.profile, inputs: builder.inputs, drafts })
}

/// A short series on its own scale, with its prior: what the pool learns from.
pub struct Weighed<'a> {
    pub profile: Profile,
    pub inputs: Inputs<'a>,
    pub prior: Prior,
}

pub fn weigh<'a>(
    history: &'a History<'a>,
    profile: Profile,
    plan: Plan,
    options: &'a Options,
    job: &'a Job,
) -> Result<Option<Weighed<'a>>> {
    let mut builder = Builder::new(history, options, profile, plan, job)?;
    builder.choose_scale()?;
    builder.weigh_prior();
    let Builder { profile, prior, inputs, .. } = builder;
    Ok(prior.map(|prior| Weighed { profile, inputs, prior }))
}

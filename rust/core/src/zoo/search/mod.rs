//! The search for a series' models. In: a plan, and the filters' forecast to start from. Out: a `Draft` for each situation.

mod unsearched;

use crate::Result;
use crate::threads::Job;
use crate::zoo::expansion::{Expansion, screen};
use crate::zoo::options::Options;
use crate::zoo::reduction::{Draft, Reduction};
use crate::zoo::series::{History, Inputs, Profile};
use crate::zoo::situations::{Plan, RowFinder, Situation};
use rayon::prelude::*;

pub struct Search<'a> {
    pub history: &'a History<'a>,
    pub profile: &'a Profile,
    /// With the filters run, unless the options forbid them.
    pub inputs: &'a Inputs<'a>,
    pub plan: &'a Plan,
    pub options: &'a Options,
    pub job: &'a Job,
}

impl Search<'_> {
    pub fn drafts(&self) -> Result<Vec<Draft>> {
        let (first, last) = self.plan.steps();
        if self.profile.is_constant() {
            return Ok(vec![self.constant(Situation::generic(first, last), self.profile.range[0])]);
        }
        if self.inputs.may_use_filters && self.profile.search_weight == 0.0 {
            return Ok(vec![self.filters_alone(Situation::generic(first, last))]);
        }
        let finder = RowFinder::new(self.history, self.profile);
        let (mut drafts, mut blocks) = (Vec::new(), Vec::new());
        for block in &self.plan.blocks {
            let mut searched = Vec::new();
            for &situation in block {
                match self.without_search(&finder, situation) {
                    Some(draft) => drafts.push(draft),
                    None => searched.push(situation),
                }
            }
            blocks.extend((!searched.is_empty()).then_some(searched));
        }
        if !blocks.is_empty() {
            drafts.extend(self.search(&finder, &blocks)?);
        }
        drafts.sort_by_key(|draft| (draft.situation.first, draft.situation.slot));
        Ok(drafts)
    }

    fn search(&self, finder: &RowFinder, blocks: &[Vec<Situation>]) -> Result<Vec<Draft>> {
        let Self { history, profile, inputs, plan, options, job } = *self;
        let (availability, screening) = (&plan.availability, &screen(history, profile, plan, options, job)?);
        let expansion = Expansion { history, profile, options, availability, screening, inputs };
        let reduction = Reduction { history, profile, options, availability, inputs, finder, job };
        let fit = |block: &Vec<Situation>| reduction.fit(block, expansion.candidates(block));
        let drafts = blocks.par_iter().with_max_len(1).map(fit).collect::<Result<Vec<_>>>()?;
        Ok(drafts.into_iter().flatten().collect())
    }
}

//! Which situations are searched, and their search.

use super::{Scaled, Search};
use crate::Result;
use crate::zoo::baseline::{Pool, Prior};
use crate::zoo::expansion::{Expansion, Screening, screen};
use crate::zoo::reduction::{Baseline, Draft, Kind, Reduction, Task};
use crate::zoo::series::Profile;
use crate::zoo::situations::Situation;
use rayon::prelude::*;

/// A situation trains on so many rows at most, spread over the whole history.
const MOST_ROWS: usize = 4000;
/// Two years of one time of day, which learns from its neighbours too.
const MOST_DAYS: usize = 730;
/// A lone series with nothing but its own past is searched from this many rows on.
const SEARCHED_ROWS: usize = 200;

impl Search<'_, '_> {
    pub(super) fn drafts(&self, series: &Scaled, prior: Option<&Prior>, pool: &Pool) -> Result<Vec<Draft>> {
        let (mut drafts, mut blocks) = (Vec::new(), Vec::new());
        for block in &self.plan.blocks {
            let mut tasks = Vec::new();
            for &situation in block {
                let baseline = prior.map(|prior| self.baseline(series, prior, pool, &situation));
                match prior.zip(baseline) {
                    Some((prior, baseline)) if !self.search_pays(series, prior, baseline.kind) => {
                        drafts.push(self.baseline_alone(series, situation, baseline));
                    }
                    both => match self.constant_or_simple(series, situation) {
                        Some(draft) => drafts.push(draft),
                        None => {
                            let baseline = both.map(|(_, baseline)| baseline);
                            tasks.push(Task { situation, most_rows: most_rows(&series.profile), baseline });
                        }
                    },
                }
            }
            if !tasks.is_empty() {
                blocks.push(tasks);
            }
        }
        if !blocks.is_empty() {
            drafts.extend(self.search(series, &blocks)?);
        }
        drafts.sort_by_key(|draft| (draft.situation.first, draft.situation.slot));
        Ok(drafts)
    }

    fn search(&self, Scaled { profile, inputs }: &Scaled, blocks: &[Vec<Task>]) -> Result<Vec<Draft>> {
        let Self { history, plan, options, finder, job, .. } = self;
        let screening = match &self.screening {
            Some(screening) => screening,
            None => &screen(history, profile, plan, options, job)?,
        };
        let expansion = self.expansion(profile, screening);
        let reduction =
            Reduction { history, profile, options, availability: &plan.availability, inputs, finder, job };
        let fit = |tasks: &Vec<Task>| {
            let situations: Vec<Situation> = tasks.iter().map(|task| task.situation).collect();
            let candidates = expansion.candidates(&situations);
            reduction.fit(tasks, candidates)
        };
        let drafts = blocks.par_iter().with_max_len(1).map(fit).collect::<Result<Vec<_>>>()?;
        Ok(drafts.into_iter().flatten().collect())
    }

    pub(super) fn expansion<'e>(&'e self, profile: &'e Profile, screening: &'e Screening) -> Expansion<'e> {
        let Self { history, plan, options, .. } = self;
        Expansion { history, profile, options, availability: &plan.availability, screening }
    }

    /// The pooled model, or else the prior.
    fn baseline(
        &self,
        Scaled { profile, inputs }: &Scaled,
        prior: &Prior,
        pool: &Pool,
        situation: &Situation,
    ) -> Baseline {
        let pooled = inputs.anchor.as_ref().and_then(|anchor| pool.base(profile, prior, anchor, situation));
        match pooled.filter(|sum| sum.terms().all(|term| self.options.allows(term, situation.last))) {
            Some(sum) => Baseline { kind: Kind::Pooled, sum },
            None => Baseline { kind: Kind::WithPrior, sum: prior.sum(situation.last).clone() },
        }
    }

    /// Whether a short series' own rows could show more than its baseline knows.
    fn search_pays(&self, Scaled { profile, inputs }: &Scaled, prior: &Prior, baseline: Kind) -> bool {
        if profile.range[0] == profile.range[1] {
            return true;
        }
        if prior.is_exact(inputs.unit) {
            return false;
        }
        // The prior knows no year beside a shorter season.
        let history = self.history;
        let has_years = history.spans_years()
            && history.schema.grid.per_year() > Some(2.0 * f64::from(profile.seasons.longest()));
        let is_lone = baseline != Kind::Pooled && profile.rows >= SEARCHED_ROWS;
        // Once effects have taken the calendar out, a series' own past shows a search nothing new.
        let has_more = !history.is_calendar_adjusted && (has_years || history.has_holidays() || is_lone);
        self.has_predictors() || !profile.periods.is_empty() || has_more
    }
}

fn most_rows(profile: &Profile) -> usize {
    if profile.daily_cycle { MOST_DAYS } else { MOST_ROWS }
}

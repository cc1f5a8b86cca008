//! Which situations are searched, and their search.

use super::{Scaled, Search};
use crate::Result;
use crate::filters::Weighed;
use crate::zoo::expansion::{Expansion, Screening, screen};
use crate::zoo::reduction::{Draft, Reduction, Task};
use crate::zoo::series::{Profile, baseline};
use crate::zoo::situations::Situation;
use rayon::prelude::*;

/// A situation trains on so many rows at most, spread over the whole history.
const MOST_ROWS: usize = 4000;
/// Two years of one time of day, which learns from its neighbours too.
const MOST_DAYS: usize = 730;
/// A lone series with nothing but its own past is searched from this many rows on.
const SEARCHED_ROWS: usize = 200;

impl Search<'_, '_> {
    /// `filters` is `None` where the options forbid them.
    pub(super) fn drafts(&self, series: &Scaled, filters: Option<&Weighed>) -> Result<Vec<Draft>> {
        let (mut drafts, mut blocks) = (Vec::new(), Vec::new());
        let filters_suffice = filters.is_some_and(|filters| !self.search_pays(&series.profile, filters));
        for block in &self.plan.blocks {
            let mut tasks = Vec::new();
            for &situation in block {
                if filters_suffice {
                    drafts.push(self.filters_alone(series, situation));
                } else if let Some(draft) = self.constant_or_simple(series, situation) {
                    drafts.push(draft);
                } else {
                    tasks.push(Task {
                        situation,
                        most_rows: most_rows(&series.profile),
                        baseline: filters.map(|_| baseline()),
                    });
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
        let expansion =
            Expansion { has_filters: blocks[0][0].baseline.is_some(), ..self.expansion(profile, screening) };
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
        Expansion {
            history,
            profile,
            options,
            availability: &plan.availability,
            screening,
            has_filters: false,
        }
    }

    /// Whether a series' own rows could show more than the filters know.
    fn search_pays(&self, profile: &Profile, filters: &Weighed) -> bool {
        if profile.range[0] == profile.range[1] || !profile.is_short() {
            return true;
        }
        if filters.is_exact {
            return false;
        }
        // The filters know no year beside a shorter season.
        let history = self.history;
        let has_years = history.spans_years()
            && history.schema.grid.per_year() > Some(2.0 * f64::from(profile.seasons.longest()));
        let is_lone = !profile.has_pool && profile.rows >= SEARCHED_ROWS;
        // Once effects have taken the calendar out, a series' own past shows a search nothing new.
        let has_more = !history.is_calendar_adjusted && (has_years || history.has_holidays() || is_lone);
        self.has_predictors() || !profile.periods.is_empty() || has_more
    }
}

fn most_rows(profile: &Profile) -> usize {
    if profile.daily_cycle { MOST_DAYS } else { MOST_ROWS }
}

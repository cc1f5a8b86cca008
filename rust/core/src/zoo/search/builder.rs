//! Builds the models of a plan from one series' history.

use crate::Result;
use crate::features::Sum;
use crate::features::{Factor, Lag, Run, Smooth, Term};
use crate::stats::{mean, range};
use crate::threads::{Job, join_if_long};
use crate::zoo::baseline::{Pool, Prior};
use crate::zoo::expansion::{Expansion, Members, Screening, screen};
use crate::zoo::options::Options;
use crate::zoo::reduction::{Draft, Kind, Reduction};
use crate::zoo::series::{History, Inputs, Profile};
use crate::zoo::situations::{Plan, RowFinder, Rows, Situation};
use rayon::prelude::*;

/// With fewer observed rows than this, a situation gets a simple model.
const LEAST_ROWS: usize = 5;
/// The terms that the prior and the pool may need. With fewer allowed, a series does without them.
const BASE_TERMS: usize = 34;
/// A lone series with nothing but its own past is searched from this many rows on.
const SEARCHED_ROWS: usize = 200;
/// The rows of intermittent demand that a search sees, and those that judge a model with no search.
const COUNT_SEARCH_ROWS: usize = 500;
const JUDGED_ROWS: usize = 150;

pub struct Builder<'a> {
    pub history: &'a History<'a>,
    pub options: &'a Options,
    pub profile: Profile,
    pub plan: Plan,
    pub finder: RowFinder,
    pub screening: Screening,
    pub inputs: Inputs<'a>,
    /// That of a short series, once it is weighed on the current scale.
    pub prior: Option<Prior>,
    pub job: &'a Job,
}

impl<'a> Builder<'a> {
    pub fn new(
        history: &'a History<'a>,
        options: &'a Options,
        profile: Profile,
        plan: Plan,
        job: &'a Job,
    ) -> Result<Self> {
        let anchored = || {
            let mut inputs = Inputs::of(history, &profile, options, plan.steps().1);
            inputs.signals.prepare(&inputs.anchor);
            inputs
        };
        let (inputs, finder) = join_if_long(history.rows(), anchored, || RowFinder::new(history, &profile));
        let screening = Screening::default();
        let mut builder =
            Self { history, options, profile, plan, finder, screening, inputs, prior: None, job };
        // Otherwise it could only find lags of the target, and most such series get no search.
        if !builder.profile.is_short() || history.predictors.iter().any(|values| !values.is_empty()) {
            builder.screen()?;
        }
        Ok(builder)
    }

    fn screen(&mut self) -> Result<()> {
        if !self.screening.is_done {
            let Self { history, options, profile, plan, inputs, job, .. } = self;
            let target = &inputs.signals.frame.target;
            self.screening =
                screen(history, profile, &plan.availability, target, plan.steps(), options.max_lag, job)?;
            inputs.measure_predictors(self.screening.predictors.iter().map(|column| column.index));
        }
        Ok(())
    }

    pub fn expansion(&self) -> Expansion<'_> {
        let Self { history, options, profile, screening, .. } = self;
        Expansion { history, profile, options, availability: &self.plan.availability, screening }
    }

    pub fn reduction(&self) -> Reduction<'_> {
        let Self { history, options, profile, inputs, finder, job, .. } = self;
        Reduction { history, profile, options, availability: &self.plan.availability, inputs, finder, job }
    }

    pub fn weigh_prior(&mut self) {
        self.prior = self
            .prior
            .take()
            .or_else(|| new_prior(&self.profile, self.options, self.plan.steps().1, &mut self.inputs));
    }

    fn base(&self, prior: &Prior, pool: &Pool, situation: &Situation) -> (Kind, Sum) {
        let pooled =
            self.inputs.anchor.as_ref().and_then(|anchor| pool.base(&self.profile, prior, anchor, situation));
        match pooled.filter(|sum| sum.terms().all(|term| self.options.allows(term, situation.last))) {
            Some(sum) => (Kind::Pooled, sum),
            None => (Kind::WithPrior, prior.sum(situation.last).clone()),
        }
    }

    pub fn drafts(&mut self, pool: &Pool) -> Result<Vec<Draft>> {
        self.weigh_prior();
        let prior = self.prior.take();
        let mut drafts = Vec::new();
        let mut blocks = Vec::new();
        for block in &self.plan.blocks.clone() {
            let (mut situations, mut rows) = (Vec::new(), Vec::new());
            for situation in block {
                let base = prior.as_ref().map(|prior| (prior, self.base(prior, pool, situation)));
                if let Some((_, (kind, sum))) =
                    base.filter(|(prior, base)| !self.search_pays(situation, prior, base.0))
                {
                    self.inputs.signals.prepare(sum.terms());
                    drafts.push(self.unsearched(situation, kind, sum));
                    continue;
                }
                let own_rows = self.finder.rows(situation, self.searched_rows(prior.is_some()));
                match self.without_search(situation, &own_rows) {
                    Some(draft) => drafts.push(draft),
                    None => {
                        situations.push(*situation);
                        rows.push(own_rows);
                    }
                }
            }
            if let Some(first) = situations.first() {
                let base = prior.as_ref().map(|prior| self.base(prior, pool, first));
                self.screen()?;
                blocks.push((situations, rows, base));
            }
        }
        let expand = |(situations, rows, base): (Vec<Situation>, Vec<Rows>, _)| {
            let terms = self.expansion().candidates(&situations, &rows);
            (situations.into_iter().zip(rows).collect(), terms, base)
        };
        let searches: Vec<(_, _, Option<(Kind, Sum)>)> = blocks.into_par_iter().map(expand).collect();
        let searched = searches
            .iter()
            .flat_map(|(_, terms, base)| terms.iter().chain(base.iter().flat_map(|base| base.1.terms())));
        self.inputs.signals.prepare(searched);

        let reduction = self.reduction();
        let search = |(block, terms, base): (_, _, Option<(Kind, Sum)>)| {
            let mut drafts = reduction.fit(block, terms, base.as_ref().map(|base| &base.1))?;
            drafts.iter_mut().for_each(|draft| draft.kind = base.as_ref().map_or(draft.kind, |base| base.0));
            Ok(drafts)
        };
        let searched: Vec<Vec<Draft>> =
            searches.into_par_iter().with_max_len(1).map(search).collect::<Result<_>>()?;
        drafts.extend(searched.into_iter().flatten());
        drafts.sort_by_key(|draft| (draft.situation.first, draft.situation.slot));

        Ok(drafts)
    }

    fn searched_rows(&self, has_prior: bool) -> usize {
        if has_prior && self.profile.count_unit.is_some() { COUNT_SEARCH_ROWS } else { usize::MAX }
    }

    /// Whether a short series' own rows could show more than its base model knows.
    fn search_pays(&self, situation: &Situation, prior: &Prior, base: Kind) -> bool {
        let Self { profile, history, .. } = self;
        // The prior knows no year beside a shorter season.
        let grid = &history.schema.grid;
        let has_years =
            history.spans_years() && grid.per_year() > Some(2.0 * f64::from(profile.seasons.longest()));
        let has_more = !self.screening.predictors.is_empty()
            || !profile.periods.is_empty()
            || (!history.is_calendar_adjusted && (history.has_holidays() || has_years));
        let worth = || self.finder.rows(situation, self.searched_rows(true)).independent();
        match profile.range {
            [low, high] if low == high => true,
            _ if prior.is_exact(self.inputs.unit) => false,
            _ if has_more => worth() >= 3.0,
            _ => base != Kind::Pooled && profile.rows >= SEARCHED_ROWS && worth() >= 5.0,
        }
    }

    /// The prior's members have no fitted coefficients, and the pool's owe little to any one series,
    /// so their past errors count as held out.
    fn unsearched(&self, situation: &Situation, kind: Kind, sum: Sum) -> Draft {
        let rows = self.finder.sample(situation, JUDGED_ROWS);
        Draft {
            situation: *situation,
            kind,
            actual: rows.iter().map(|(row, _)| self.inputs.actual[row]).collect(),
            held_out: sum.evaluate(&self.inputs.signals, &rows.runs),
            sum: sum.settled(situation.first, situation.last),
            redundancy: rows.len() as f64 / rows.independent().max(1.0),
            repeats: rows.repeats,
            runs: rows.runs,
            footing: None,
        }
    }

    /// A constant or a simple model, where a search could find nothing.
    fn without_search(&self, situation: &Situation, rows: &Rows) -> Option<Draft> {
        let observed = &self.history.observed;
        let values: Vec<f64> = rows.iter().map(|(row, _)| observed[row]).collect();
        let few = mean(&values).1 < LEAST_ROWS * rows.repeats;
        let [low, high] = if few || situation.slot.is_none() { self.profile.range } else { range(&values) };
        let draft = |kind, sum, runs, actual, held_out| Draft {
            situation: *situation,
            kind,
            sum,
            runs,
            actual,
            held_out,
            redundancy: 1.0,
            repeats: 1,
            footing: None,
        };
        if low == high {
            return Some(draft(
                Kind::Constant,
                Sum::of(Term::Intercept, low),
                rows.runs.clone(),
                vec![f64::NAN; values.len()],
                values,
            ));
        }
        if !few {
            return None;
        }
        let (actual, target) = (&self.inputs.actual, &self.inputs.signals.frame.target);
        let recent = Term::from(Factor::target(Smooth::Ema(3), Lag::ORIGIN));
        let (sum, held_out) = if self.options.allows(&recent, situation.last) {
            (Sum::of(recent, 1.0), target[..target.len() - 1].to_vec())
        } else {
            let (centre, stretch) = (mean(actual).0, 1.0 / (actual.len() - 1) as f64);
            (
                Sum::of(Term::Intercept, centre),
                target[1..].iter().map(|value| centre + stretch * (centre - value)).collect(),
            )
        };
        let runs = (1..target.len()).map(|row| Run { row, count: 1, step: 1 }).collect();
        Some(draft(Kind::Simple, sum, runs, actual[1..].to_vec(), held_out))
    }
}

/// The prior, for a short series whose options allow all of its terms.
pub fn new_prior(profile: &Profile, options: &Options, last_step: u32, inputs: &mut Inputs) -> Option<Prior> {
    let fits = profile.is_short() && profile.observed_rows > LEAST_ROWS && options.max_terms >= BASE_TERMS;
    let members = (fits && inputs.anchor.is_some())
        .then(|| Members::new(profile.seasons, profile.steady_trend, profile.rows))?;
    let terms = members.terms();
    terms.iter().all(|term| options.allows(term, last_step)).then_some(())?;
    inputs.signals.prepare(&terms);
    Some(members.weigh(inputs, profile.seasons, last_step, profile.count_unit.is_some()))
}

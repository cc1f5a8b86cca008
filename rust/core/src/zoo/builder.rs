//! Builds the models of a plan from one series' history.

use super::counts::Dispersion;
use super::expansion::{Expansion, anchor};
use super::history::{History, cleaned};
use super::model::{Draft, Errors, Kind, Model};
use super::options::Options;
use super::pool::Pool;
use super::prior::{Members, Prior};
use super::problem::Material;
use super::profile::Profile;
use super::reduction::Reduction;
use super::rows::{RowFinder, Rows};
use super::screening::{Screening, screen};
use super::set::{ModelSet, Noise};
use super::situation::{Plan, Situation};
use super::spread::{Spread, gauges, tame_mean};
use crate::regression::products::add_scaled;
use super::stats::{mean, range, standard_deviation};
use super::sum::Sum;
use crate::Result;
use crate::features::{Factor, Lag, Run, Smooth, Term};
use crate::threads::Job;
use rayon::prelude::*;

/// With fewer observed rows than this, a situation gets a simple model.
const LEAST_ROWS: usize = 5;
/// The terms that the prior and the pool may need. With fewer allowed, a series does without them.
const BASE_TERMS: usize = 34;

pub struct Builder<'a> {
    pub history: &'a History<'a>,
    pub options: &'a Options,
    pub profile: Profile,
    pub plan: Plan,
    pub finder: RowFinder,
    pub screening: Screening,
    pub material: Material<'a>,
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
        let actual = history.scaled(profile.scale);
        let target = cleaned(actual.clone(), profile.seasons.main as usize);
        // It could only find lags of the target here, and most such series get no search.
        let screening = if profile.is_short() && history.predictors.iter().all(|values| values.is_empty()) {
            Screening { is_put_off: true, ..Screening::default() }
        } else {
            screen(history, &profile, &plan.availability, &target, plan.steps(), options.max_lag, job)?
        };
        super::lap("screen");
        let anchor = Some(anchor(profile.seasons))
            .filter(|anchor| options.allows(anchor, plan.steps().1) && options.max_terms > 4);
        
        let used = screening.predictors.iter().map(|column| column.index);
        let mut material = Material::new(history.signals(target, profile.stride()), actual, anchor, used);
        material.signals.prepare(&material.anchor);
        let finder = RowFinder::new(history, &profile);
        Ok(Self { history, options, profile, plan, finder, screening, material, prior: None, job })
    }

    fn screen(&self) -> Result<Screening> {
        let (plan, target) = (&self.plan, &self.material.signals.frame.target);
        screen(self.history, &self.profile, &plan.availability, target, plan.steps(), self.options.max_lag, self.job)
    }

    pub fn expansion(&self) -> Expansion<'_> {
        let Self { history, options, profile, screening, .. } = self;
        Expansion { history, profile, options, availability: &self.plan.availability, screening }
    }

    pub fn reduction(&self) -> Reduction<'_> {
        let Self { history, options, profile, material, finder, job, .. } = self;
        Reduction { history, profile, options, availability: &self.plan.availability, material, finder, job }
    }

    pub fn weigh_prior(&mut self) {
        self.prior = self.prior.take().or_else(|| self.new_prior());
    }

    /// The prior, for a short series whose options allow all of its terms.
    fn new_prior(&mut self) -> Option<Prior> {
        let fits = self.profile.is_short()
            && self.profile.observed_rows > LEAST_ROWS
            && self.options.max_terms >= BASE_TERMS;
        let members = (fits && self.material.anchor.is_some()).then(|| Members::new(self.profile.seasons, self.profile.steady_trend, if matches!(self.profile.scale, super::scale::Scale::Log { .. }) { 1.0 - tune!("logdamp", 0.0) / f64::from(self.profile.seasons.main) } else { 1.0 }))?;
        let terms = members.terms();
        terms.iter().all(|term| self.options.allows(term, self.plan.steps().1)).then_some(())?;
        super::lap("prior-members"); self.material.signals.prepare(&terms); super::lap("prior-signals"); let squared = self.profile.count_unit.is_some();
        let p = members.weigh(&self.material, self.profile.seasons, squared); super::lap("prior-weigh"); Some(p)
    }

    fn base(&self, prior: &Prior, pool: &Pool, situation: &Situation) -> (Kind, Sum) {
        let pooled = self
            .material
            .anchor
            .as_ref()
            .and_then(|anchor| pool.base(&self.profile, prior, anchor, situation));
        match pooled.filter(|sum| sum.terms().all(|term| self.options.allows(term, situation.last))) {
            Some(sum) => (Kind::Pooled, sum),
            None => (Kind::WithPrior, prior.sum(situation.last).clone()),
        }
    }

    /// With `kept`, the models also get the figures that only reports need.
    pub fn build(mut self, pool: &Pool, kept: bool) -> Result<(Profile, ModelSet)> {
        self.weigh_prior();
let prior = self.prior.take();
        self.material.signals.prepare(&gauges(self.profile.seasons));
        let mut drafts = Vec::new();
        let mut searches = Vec::new();
        for block in &self.plan.blocks {
            let (mut situations, mut rows) = (Vec::new(), Vec::new());
            for situation in block {
                let own_rows = self.finder.rows(
                    situation,
                    if prior.is_some() { tune!("srows", 500.0) as usize } else { usize::MAX },
                );
                let base = prior.as_ref().map(|prior| self.base(prior, pool, situation));
                if let Some((kind, sum)) = base.filter(|base| !self.search_pays(&own_rows, base.0)) {
                    self.material.signals.prepare(sum.terms());
                    drafts.push(self.unsearched(situation, kind, sum));
                    continue;
                }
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
                if self.screening.is_put_off {
                    self.screening = self.screen()?;
                }
                let terms = self.expansion().candidates(&situations, &rows);
                searches.push((situations.into_iter().zip(rows).collect(), terms, base));
            }
        }
        super::lap("plan+base");
let gauges = if self.options.target_offsets { gauges(self.profile.seasons) } else { Vec::new() };
        let searched = searches
            .iter()
            .flat_map(|(_, terms, base)| terms.iter().chain(base.iter().flat_map(|base| base.1.terms())));
        self.material
            .signals
            .prepare(searched.chain(&gauges).chain(drafts.iter().flat_map(|draft| draft.sum.terms())));

        super::lap("signals");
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

        let (spread, errors) = Spread::fit(self.history, &self.material.signals, gauges, &drafts);
        super::lap("spread");
let noise = match self.profile.count_unit {
            Some(unit) => Noise::Counts(Dispersion::fit(&drafts, unit)),
            None => Noise::Continuous(Box::new(spread)),
        };
        let models = drafts
            .into_par_iter()
            .zip(errors)
            .map(|(draft, errors)| self.model(draft, errors, kept))
            .collect();
        Ok((self.profile, ModelSet { plan: self.plan, models, noise }))
    }

    /// Whether a short series' own rows could show more than its base model knows.
    fn search_pays(&self, rows: &Rows, base: Kind) -> bool {
        let has_more = !self.screening.predictors.is_empty()
            || !self.profile.periods.is_empty()
            || self.history.has_holidays();
        let is_constant = self.profile.range[0] == self.profile.range[1];
        is_constant
            || rows.independent()
                >= if has_more {
                    3.0
                } else if (base == Kind::Pooled && tune!("poolown", 0.0) == 0.0) || self.profile.rows < tune!("ownrows", 200.0) as usize {
                    f64::INFINITY
                } else {
                    tune!("minown", 20.0)
                }
    }

    /// The prior's members have no fitted coefficients, and the pool's owe little to any one series,
    /// so their past errors count as held out.
    fn unsearched(&self, situation: &Situation, kind: Kind, sum: Sum) -> Draft {
let rows = self.finder.sample(situation, tune!("urows", 200.0) as usize);
        Draft {
            situation: *situation,
            kind,
            actual: rows.iter().map(|(row, _)| self.material.actual[row]).collect(),
            held_out: sum.evaluate(&self.material.signals, &rows.runs),
            sum: sum.settled(situation.first, situation.last),
            redundancy: rows.len() as f64 / rows.independent().max(1.0),
            runs: rows.runs,
        }
    }

    /// A constant or a simple model, where a search could find nothing.
    fn without_search(&self, situation: &Situation, rows: &Rows) -> Option<Draft> {
        let observed = self.history.observed;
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
        let (actual, target) = (&self.material.actual, &self.material.signals.frame.target);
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

    fn model(&self, draft: Draft, mut errors: Errors, kept: bool) -> Model {
        let Draft { situation, kind, mut sum, runs, actual, held_out, .. } = draft;
        let rows = mean(if kind == Kind::Constant { &held_out } else { &actual }).1;
        let (mut values, mut spare, mut misses) = (held_out.clone(), actual.clone(), actual.clone());
        for part in sum.parts.iter_mut().filter(|_| kept) {
            part.fill(&self.material.signals, &runs, &mut values, &mut spare);
            add_scaled(&mut misses, -part.coefficient, &values);
values.iter_mut().zip(&actual).for_each(|(value, actual)| *value += actual * 0.0);
            part.deviation = crate::simd::vectorised(
                #[inline(always)]
                || standard_deviation(&values),
            );
        }
        if kept && errors.size > 0.0 {
            
            let unseen: Vec<f64> = actual.iter().zip(&held_out).map(|(actual, forecast)| actual - forecast).collect();
            errors.optimism = (tame_mean(&misses) / tame_mean(&unseen)).clamp(0.5, 1.0);
        }
let deviation = if kept { standard_deviation(&actual) } else { 0.0 };
        Model { situation, kind, sum, rows: rows as u32, deviation, errors }
    }
}

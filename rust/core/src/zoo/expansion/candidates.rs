//! The candidate terms of a block of situations.

use super::calendar::{flags, trend, waves};
use super::predictors::PredictorTerms;
use super::screening::{Screened, Screening};
use super::target::target_factors;
use crate::features::{Factor, Lag, Smooth, Term};
use crate::panel::Kind;
use crate::stats::spacing;
use crate::zoo::options::Options;
use crate::zoo::series::{History, Inputs, Profile};
use crate::zoo::situations::{Availability, Situation};

/// Knots are quantiles of about so many values.
pub(super) const SAMPLED_VALUES: usize = 300;

/// Where several candidates are equally good the first wins, so plain ones come first.
pub struct Expansion<'a> {
    pub history: &'a History<'a>,
    pub profile: &'a Profile,
    pub options: &'a Options,
    pub availability: &'a Availability,
    pub screening: &'a Screening,
    pub inputs: &'a Inputs<'a>,
}

impl Expansion<'_> {
    /// All the terms that some situation of the block may use.
    pub fn candidates(&self, block: &[Situation]) -> Vec<Term> {
        let Self { history, profile, options, screening, .. } = *self;
        let mut factors: Vec<Factor> = self.inputs.baseline.iter().flat_map(Term::factors).copied().collect();
        for screened in &screening.predictors {
            factors.extend(self.predictor(screened, block));
        }
        factors.extend(flags(history, profile));
        // The filters have a line of their own, which does not mislead where the level wanders.
        factors.extend((!self.inputs.may_use_filters).then(|| trend(history, profile)));
        factors.extend(
            target_factors(history, profile)
                .into_iter()
                .filter(|&factor| !self.inputs.baseline.contains(&factor.into())),
        );
        factors.extend(self.found_lags());

        self.usable(factors.into_iter().map(Term::Single).chain(waves(history, profile, options)), block)
    }

    fn found_lags(&self) -> impl Iterator<Item = Factor> {
        self.screening.target_lags.iter().map(|&lag| Factor::target(Smooth::Raw, Lag::fixed(lag)))
    }

    fn usable(&self, terms: impl Iterator<Item = Term>, block: &[Situation]) -> Vec<Term> {
        let serves = |term: &Term, situation: &Situation| {
            self.options.allows(term, situation.last) && self.availability.has(term, situation)
        };
        terms.filter(|term| block.iter().any(|situation| serves(term, situation))).collect()
    }

    fn predictor(&self, screened: &Screened, block: &[Situation]) -> Vec<Factor> {
        let Some(until) = self.availability.predictors[screened.index].until else { return Vec::new() };
        let terms = PredictorTerms {
            screened,
            seasons: self.profile.seasons,
            rows: self.history.rows(),
            steps_per_hour: self.history.schema.grid.per_day().unwrap_or(0) as u32 / 24,
            until,
            is_known: i64::from(until) >= i64::from(block[0].last),
            sample: self.sample(screened.index, block),
        };
        match &self.history.schema.predictors[screened.index].kind {
            Kind::Categorical(names) => terms.categories(names.len(), screened.is_leading),
            _ if screened.is_leading => terms.all_terms(),
            _ => terms.few_terms(),
        }
    }

    /// Some of a predictor's values at the block's times of day, rising.
    fn sample(&self, index: usize, block: &[Situation]) -> Vec<f64> {
        let (values, stride) = (&self.history.predictors[index], self.profile.stride());
        let mut has_slot = vec![false; stride];
        block.iter().for_each(|situation| has_slot[situation.slot.unwrap_or(0) as usize] = true);
        let rows = self.history.rows().min(values.len());
        let mut every = spacing(rows * block.len().min(stride) / stride, SAMPLED_VALUES);
        // A spacing that shares a factor with the day would miss some of its times.
        while (2..=every.min(stride))
            .any(|factor| every.is_multiple_of(factor) && stride.is_multiple_of(factor))
        {
            every += 1;
        }
        let in_block = |row: &usize| has_slot[self.history.timeline.moments[*row].slot as usize % stride];
        let mut sample: Vec<f64> = (0..rows).step_by(every).filter(in_block).map(|row| values[row]).collect();
        sample.retain(|value| !value.is_nan());
        sample.sort_unstable_by(f64::total_cmp);
        sample
    }
}

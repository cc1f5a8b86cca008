//! From the candidates of a block of situations to a sparse model for each.

use super::draft::{Draft, ModelKind};
use super::ensemble::{SharedPaths, distil};
use super::limits::limit;
use super::paths::WeighedBlock;
use super::pilot::{Pilot, PilotSetup, gain_of_day_types};
use super::problem::{Problem, opening};
use super::shares::{DenseModel, expected_of_search, shares_won};
use crate::Result;
use crate::features::{Dictionary, Factor, Sum, TREND, Term, Variable};
use crate::threads::Job;
use crate::zoo::options::Options;
use crate::zoo::series::{History, Inputs, Profile};
use crate::zoo::situations::{Availability, DayType, Neighbourhoods, RowFinder, Situation};
use rayon::prelude::*;

/// The hours between the centres of narrow neighbourhoods, and of wide ones.
const NARROW_HOURS: f32 = 1.0;
const WIDE_HOURS: f32 = 6.0;
/// The pilot reads the first so many columns of a shortlist, which has the best first.
const PILOT_WIDTH: usize = 32;
/// Days off get models of their own where the criterion gains more than this per row.
const DAY_TYPE_GAIN: f64 = 0.05;
/// A situation trains on so many rows at most, spread over the whole history.
const MOST_ROWS: usize = 4000;
/// Two years of one time of day, which learns from its neighbours too.
const MOST_DAYS: usize = 730;

/// What the blocks of one series share.
pub struct Reduction<'a> {
    pub history: &'a History<'a>,
    pub profile: &'a Profile,
    pub options: &'a Options,
    pub availability: &'a Availability,
    pub inputs: &'a Inputs<'a>,
    pub finder: &'a RowFinder,
    pub job: &'a Job,
}

impl Reduction<'_> {
    pub fn fit(&self, situations: &[Situation], candidates: Vec<Term>) -> Result<Vec<Draft>> {
        let (terms, is_ranked) = self.shortlist(situations, candidates)?;
        let problem =
            |situation| self.job.check().map(|()| self.problem(situation, self.most_rows(), &terms));
        let mut problems = situations.par_iter().map(problem).collect::<Result<Vec<_>>>()?;
        let (opening, width) = (opening(self.inputs, &terms), problems[0].design.width());
        let setup = PilotSetup {
            neighbourhoods: &self.neighbourhoods(situations, NARROW_HOURS),
            width: if is_ranked { width.min(PILOT_WIDTH) } else { width },
            opening: &opening,
            is_robust: self.profile.intermittent_unit.is_none(),
        };
        let given: Vec<Vec<f32>> = problems.par_iter().map(|problem| self.given_weights(problem)).collect();
        let pilots = setup.fit(&mut problems, &given);
        let gain = self.gain_of_day_types(situations, &mut problems, &pilots, setup.width);
        if gain <= DAY_TYPE_GAIN {
            return self.drafts(situations, &terms, &mut problems, &pilots, DayType::Any);
        }
        // Days of the other type count in full at the threshold, so that nothing jumps there.
        let other_days = (DAY_TYPE_GAIN / gain).powi(2) as f32;
        let mut drafts = Vec::new();
        for day_type in [DayType::Working, DayType::Off] {
            let weights = |(problem, given): (&Problem, &Vec<f32>)| {
                let share = |is_off: bool| if day_type.covers(is_off) { 1.0 } else { other_days };
                self.days_off(problem)
                    .into_iter()
                    .zip(given)
                    .map(|(is_off, weight)| weight * share(is_off))
                    .collect()
            };
            let of_type: Vec<Vec<f32>> = problems.iter().zip(&given).map(weights).collect();
            let pilots = setup.fit(&mut problems, &of_type);
            drafts.extend(self.drafts(situations, &terms, &mut problems, &pilots, day_type)?);
        }
        Ok(drafts)
    }

    pub(super) fn problem(&self, situation: &Situation, most_rows: usize, terms: &[Term]) -> Problem {
        let rows = self.finder.rows(situation, most_rows);
        // What the target's past says at one step says nothing of far later ones, but for the level and the season.
        let shows_steps = 2 * situation.last <= 3 * rows.longest_step();
        let holds_at_any_step = |term: &Term| {
            let reads_target = term.factors().any(|factor| factor.signal.source == Variable::Target);
            !reads_target || (self.inputs.baseline.contains(term) && *term != TREND.into())
        };
        let allowed = |term: &Term| {
            self.options.allows(term, situation.last)
                && self.availability.has(term, situation)
                && (shows_steps || holds_at_any_step(term))
        };
        Problem::new(self.inputs, rows, terms, allowed)
    }

    pub(super) fn most_rows(&self) -> usize {
        if self.profile.daily_cycle { MOST_DAYS } else { MOST_ROWS }
    }

    /// Ranges of steps, which are fitted on the same rows, have nothing to learn from each other.
    fn neighbourhoods(&self, situations: &[Situation], hours: f32) -> Neighbourhoods {
        let Some(first) = situations[0].slot else {
            return Neighbourhoods::each_alone(situations.len());
        };
        let day = self.profile.seasons.main;

        let time = |situation: &Situation| ((situation.slot.unwrap_or(first) + day - first) % day) as f32;
        Neighbourhoods::spaced(
            &situations.iter().map(time).collect::<Vec<_>>(),
            (hours * day as f32 / 24.0).max(1.0),
        )
    }

    /// What each row counts before outliers are looked at.
    fn given_weights(&self, problem: &Problem) -> Vec<f32> {
        let mut weights = problem.observed();
        if self.profile.daily_cycle {
            weights
                .iter_mut()
                .zip(problem.rows.relevance(self.history))
                .for_each(|(weight, share)| *weight *= share);
        }
        weights
    }

    fn days_off(&self, problem: &Problem) -> Vec<bool> {
        problem.rows.iter().map(|(row, _)| self.history.timeline.is_day_off(row)).collect()
    }

    /// The middle situation stands for the block.
    fn gain_of_day_types(
        &self,
        situations: &[Situation],
        problems: &mut [Problem],
        pilots: &[Pilot],
        width: usize,
    ) -> f64 {
        let day_off = Factor::now(Variable::DayOff).into();
        let uses_days = [Dictionary::Weekday, Dictionary::Weekrest, Dictionary::PublicHoliday]
            .map(|kind| self.options.uses(kind));
        let is_known = situations.iter().all(|situation| self.availability.has(&day_off, situation));
        if self.history.schema.grid.per_day().is_none() || !is_known || !uses_days.contains(&true) {
            return 0.0;
        }
        let middle = situations.len() / 2;
        let days_off = self.days_off(&problems[middle]);
        gain_of_day_types(&mut problems[middle], &pilots[middle], &days_off, width)
    }

    fn drafts(
        &self,
        situations: &[Situation],
        terms: &[Term],
        problems: &mut [Problem],
        pilots: &[Pilot],
        day_type: DayType,
    ) -> Result<Vec<Draft>> {
        let grams = |(problem, pilot): (&mut Problem, &Pilot)| {
            self.job.check().map(|()| problem.fold_grams(&pilot.weights))
        };
        let grams = problems.par_iter_mut().zip(pilots).map(grams).collect::<Result<_>>()?;
        let block = WeighedBlock {
            situations,
            terms,
            problems,
            pilots,
            grams,
            opening: &opening(self.inputs, terms),

            max_terms: self.options.max_terms,
        };
        let narrow = self.neighbourhoods(situations, NARROW_HOURS);
        let wide = self.neighbourhoods(situations, WIDE_HOURS);

        // Each situation is the mean of two paths a fold: in its two neighbourhoods, or with one, on two sets of terms.
        let has_two = narrow.members.len() > wide.members.len();
        let paths = block.paths(&wide, if has_two { 1 } else { 2 });
        let mut models = block.models(&wide, &paths);
        if has_two {
            let own = block.models(&narrow, &block.paths(&narrow, 1));
            let shares = shares_won(&models, &own, block.problems, pilots, &narrow, |_| 0.5);
            models
                .iter_mut()
                .zip(&own)
                .zip(shares)
                .for_each(|((model, own), share)| model.keep_share(share, own));
        }
        if self.inputs.may_use_filters {
            let baselines: Vec<DenseModel> = block.problems.iter().map(DenseModel::of_baseline).collect();
            let shares = shares_won(&models, &baselines, block.problems, pilots, &wide, expected_of_search);
            for ((model, baseline), share) in models.iter_mut().zip(&baselines).zip(shares) {
                model.keep_share(share * self.profile.search_weight as f32, baseline);
            }
        }
        self.job.check()?;

        let nearest = wide.nearest();
        let draft = |(place, model): (usize, &DenseModel)| {
            let sum = self.distilled(&block, place, model, &paths[nearest[place]]);
            self.draft(&block, place, day_type, sum, model)
        };
        let drafts = models.par_iter().enumerate().map(draft).collect();
        Ok(drafts)
    }

    /// `paths` are those of a wide neighbourhood, as a situation's own rows may be fewer than its terms.
    fn distilled(&self, block: &WeighedBlock, place: usize, model: &DenseModel, paths: &SharedPaths) -> Sum {
        let (situation, problem) = (block.situations[place], &block.problems[place]);
        // The intercept and the baseline are terms too.
        let most_terms = self.options.max_terms.saturating_sub(1 + self.inputs.baseline.len());
        let (path, coefficients) = distil(paths, &model.coefficients, block.opening(place), most_terms);
        let mut sum = problem.sum(self.inputs, block.terms, &coefficients, model.intercept);
        let own_squares = |(&column, share): (&usize, f32)| {
            (column, f64::from(share * block.squares(place, column)) / block.pilots[place].redundancy)
        };
        limit(
            &mut sum,
            block.terms,
            problem,
            path.chosen.iter().zip(path.own_shares(&paths.gram)).map(own_squares),
        );
        sum.settled(situation.first, situation.last)
    }

    fn draft(
        &self,
        block: &WeighedBlock,
        place: usize,
        day_type: DayType,
        sum: Sum,
        model: &DenseModel,
    ) -> Draft {
        let (situation, problem) = (block.situations[place], &block.problems[place]);
        let mut actual = problem.actual.clone();
        if day_type != DayType::Any {
            let others =
                actual.iter_mut().zip(self.days_off(problem)).filter(|(_, is_off)| !day_type.covers(*is_off));
            others.for_each(|(actual, _)| *actual = f64::NAN);
        }
        Draft {
            situation: Situation { day_type, ..situation },
            kind: ModelKind::Searched,
            sum,
            runs: problem.rows.runs.clone(),
            actual,
            held_out: problem.forecasts(&model.errors),
        }
    }
}

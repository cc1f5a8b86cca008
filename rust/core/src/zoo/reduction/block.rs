//! From the candidates of a block of situations to a sparse model for each.

use super::blend::{DenseModel, blend};
use super::draft::{Draft, Kind};
use super::ensemble::distil;
use super::limits::limit;
use super::paths::{Start, WeighedBlock};
use super::pilot::{Pilot, PilotSetup, gain_of_day_types};
use super::problem::{BASE, Problem, opening};
use crate::Result;
use crate::features::{Dictionary, Factor, Sum, Term, Variable};
use crate::panel;
use crate::regression::gram::Gram;
use crate::threads::Job;
use crate::zoo::options::Options;
use crate::zoo::series::{History, Inputs, Profile};
use crate::zoo::situations::{Availability, DayType, Neighbourhoods, RowFinder, Situation};
use rayon::prelude::*;

/// The hours between the centres of narrow neighbourhoods, and of wide ones.
const NARROW_HOURS: f32 = 1.0;
const WIDE_HOURS: f32 = 3.0;
/// The pilot reads the first so many columns of a shortlist, which has the best first.
const PILOT_WIDTH: usize = 32;
/// Days off get models of their own where the criterion gains more than this per row.
const DAY_TYPE_GAIN: f64 = 0.05;
/// The independent rows at which a series' own search counts as much as its baseline.
const BASELINE_ROWS: f64 = 120.0;
/// A distilled model may add this share to the squared error.
const TOLERANCE: f32 = 0.002;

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

/// A situation that needs a search.
pub struct Task {
    pub situation: Situation,
    pub most_rows: usize,
    /// All tasks of a block have one, or none has.
    pub baseline: Option<Sum>,
}

impl Reduction<'_> {
    pub fn fit(&self, tasks: &[Task], candidates: Vec<Term>) -> Result<Vec<Draft>> {
        let (terms, is_ranked) = self.shortlist(tasks, candidates)?;
        let problem = |task| self.job.check().map(|()| self.problem(task, task.most_rows, &terms));
        let mut problems = tasks.par_iter().map(problem).collect::<Result<Vec<_>>>()?;
        let (opening, width) = (opening(self.inputs, &terms), problems[0].design.width());
        let setup = PilotSetup {
            neighbourhoods: &self.neighbourhoods(tasks, NARROW_HOURS),
            width: if is_ranked { width.min(PILOT_WIDTH) } else { width },
            opening: &opening,
            is_robust: self.profile.count_unit.is_none(),
        };
        let observed: Vec<Vec<f32>> = problems.iter().map(Problem::observed).collect();
        let pilots = setup.fit(&mut problems, &observed);
        let gain = self.gain_of_day_types(tasks, &mut problems, &pilots, setup.width);
        if gain <= DAY_TYPE_GAIN {
            return self.drafts(tasks, &terms, &mut problems, &pilots, DayType::Any);
        }
        // Days of the other type count in full at the threshold, so that nothing jumps there.
        let other_days = (DAY_TYPE_GAIN / gain).powi(2) as f32;
        let mut drafts = Vec::new();
        for day_type in [DayType::Working, DayType::Off] {
            let weights = |(problem, observed): (&Problem, &Vec<f32>)| {
                let share = |is_off: bool| if day_type.covers(is_off) { 1.0 } else { other_days };
                self.days_off(problem)
                    .into_iter()
                    .zip(observed)
                    .map(|(is_off, weight)| weight * share(is_off))
                    .collect()
            };
            let given: Vec<Vec<f32>> = problems.iter().zip(&observed).map(weights).collect();
            let pilots = setup.fit(&mut problems, &given);
            drafts.extend(self.drafts(tasks, &terms, &mut problems, &pilots, day_type)?);
        }
        Ok(drafts)
    }

    pub(super) fn problem(&self, task: &Task, most_rows: usize, terms: &[Term]) -> Problem {
        let situation = &task.situation;
        let allowed =
            |term: &Term| self.options.allows(term, situation.last) && self.availability.has(term, situation);
        Problem::new(self.inputs, self.finder.rows(situation, most_rows), task.base(), terms, allowed, true)
    }

    /// Ranges of steps, which are fitted on the same rows, have nothing to learn from each other.
    fn neighbourhoods(&self, tasks: &[Task], hours: f32) -> Neighbourhoods {
        let Some(first) = tasks[0].situation.slot else {
            return Neighbourhoods::each_alone(tasks.len());
        };
        let day = self.profile.seasons.main;
        let time = |task: &Task| ((task.situation.slot.unwrap_or(first) + day - first) % day) as f32;
        Neighbourhoods::spaced(
            &tasks.iter().map(time).collect::<Vec<_>>(),
            (hours * day as f32 / 24.0).max(1.0),
        )
    }

    fn marks_occasions(&self, term: &Term) -> bool {
        let Term::Single(factor) = term else { return false };
        match factor.signal.source {
            Variable::Predictor(index) => {
                self.history.schema.predictors[index as usize].kind != panel::Kind::Numeric
            }
            source => matches!(source, Variable::Holiday | Variable::YearEnd),
        }
    }

    fn days_off(&self, problem: &Problem) -> Vec<bool> {
        problem.rows.iter().map(|(row, _)| self.history.timeline.is_day_off(row)).collect()
    }

    /// The middle situation stands for the block.
    fn gain_of_day_types(
        &self,
        tasks: &[Task],
        problems: &mut [Problem],
        pilots: &[Pilot],
        width: usize,
    ) -> f64 {
        let day_off = Factor::now(Variable::DayOff).into();
        let uses_days = [Dictionary::Weekday, Dictionary::Weekrest, Dictionary::PublicHoliday]
            .map(|kind| self.options.uses(kind));
        let is_known = tasks.iter().all(|task| self.availability.has(&day_off, &task.situation));
        if self.history.schema.grid.per_day().is_none() || !is_known || !uses_days.contains(&true) {
            return 0.0;
        }
        let middle = tasks.len() / 2;
        let days_off = self.days_off(&problems[middle]);
        gain_of_day_types(&mut problems[middle], &pilots[middle], &days_off, width)
    }

    fn drafts(
        &self,
        tasks: &[Task],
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
            tasks,
            terms,
            problems,
            pilots,
            grams,
            opening: &opening(self.inputs, terms),
            occasions: &terms.iter().map(|term| self.marks_occasions(term)).collect::<Vec<_>>(),

            max_terms: self.options.max_terms,
        };
        let narrow = self.neighbourhoods(tasks, NARROW_HOURS);
        let wide = self.neighbourhoods(tasks, WIDE_HOURS);

        // Each situation is the mean of two paths a fold: in its two neighbourhoods, or with one, on two sets of terms.
        let has_two = narrow.members.len() > wide.members.len();
        let paths = block.paths(&wide, if has_two { 1 } else { 2 }, Start::Anchor);
        let mut models = block.models(&wide, &paths);
        if has_two {
            let own = block.models(&narrow, &block.paths(&narrow, 1, Start::Anchor));
            blend(&mut models, &own, block.problems, pilots, &narrow, |_| 0.5);
        }
        if tasks[0].baseline.is_some() {
            // A baseline that knew of no occasion would water their effects down.
            let baselines: Vec<DenseModel> = if block.occasions.contains(&true) {
                block.models(&wide, &block.paths(&wide, 1, Start::Baseline))
            } else {
                block.problems.iter().map(DenseModel::of_baseline).collect()
            };
            blend(&mut models, &baselines, block.problems, pilots, &narrow, |rows| {
                (rows / (rows + BASELINE_ROWS)) as f32
            });
        }
        self.job.check()?;

        let nearest = wide.nearest();
        let draft = |(place, model): (usize, &DenseModel)| {
            let sum = self.distilled(&block, place, model, &paths[nearest[place]].gram);
            self.draft(&block, place, day_type, sum, model)
        };
        let drafts = models.par_iter().enumerate().map(draft).collect();
        Ok(drafts)
    }

    /// `gram` is that of a wide neighbourhood, as a situation's own rows may be fewer than its terms.
    fn distilled(&self, block: &WeighedBlock, place: usize, model: &DenseModel, gram: &Gram) -> Sum {
        let (task, problem) = (&block.tasks[place], &block.problems[place]);
        // The intercept and the anchor are terms too, and the baseline is several.
        let reserved =
            1 + usize::from(self.inputs.anchor.is_some()) + task.base().map_or(0, |base| base.parts.len());
        let most_terms = self.options.max_terms.saturating_sub(reserved);
        let mut many = model.coefficients.clone();
        // The baseline is no candidate: it keeps the share that it was blended in with.
        let base_share = std::mem::take(&mut many[BASE]);
        let path = distil(gram, &many, block.opening(place), most_terms, TOLERANCE);
        let mut few = path.coefficients();
        few[BASE] = base_share;
        let mut sum = problem.sum(self.inputs, block.terms, task.base(), &few, model.intercept);
        let own_squares = |(&column, share): (&usize, f32)| {
            (column, f64::from(share * block.squares(place, column)) / block.pilots[place].redundancy)
        };
        limit(&mut sum, block.terms, problem, path.chosen.iter().zip(path.own_shares(gram)).map(own_squares));
        sum.settled(task.situation.first, task.situation.last)
    }

    fn draft(
        &self,
        block: &WeighedBlock,
        place: usize,
        day_type: DayType,
        sum: Sum,
        model: &DenseModel,
    ) -> Draft {
        let (task, problem) = (&block.tasks[place], &block.problems[place]);
        let mut actual = problem.actual.clone();
        if day_type != DayType::Any {
            let others =
                actual.iter_mut().zip(self.days_off(problem)).filter(|(_, is_off)| !day_type.covers(*is_off));
            others.for_each(|(actual, _)| *actual = f64::NAN);
        }
        Draft {
            situation: Situation { day_type, ..task.situation },
            kind: Kind::Searched,
            sum,
            runs: problem.rows.runs.clone(),
            actual,
            held_out: problem.forecasts(&model.errors),
            redundancy: block.pilots[place].redundancy,
            repeats: problem.rows.repeats,
        }
    }
}

impl Task {
    fn base(&self) -> Option<&Sum> {
        self.baseline.as_ref()
    }
}

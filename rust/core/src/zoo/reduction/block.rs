//! Reduction: from the candidates of a block of situations to a sparse model for each.

use super::draft::{Draft, Kind};
use super::ensemble::{Averages, Belief, Effort, Evidence, FoldGrams};
use super::extrapolation::held_columns;
use super::pilot::{Pilot, effective_rows};
use super::problem::{BASE, FIRST_TERM, Problem, TARGET};
use super::products::products;
use super::scouting::{Scout, shortlist};
use super::update::Footing;
use crate::Result;
use crate::features::Sum;
use crate::features::{Dictionary, Factor, Lag, Smooth, Source, Term};
use crate::regression::gram::add_scaled;
use crate::threads::Job;
use crate::zoo::options::Options;
use crate::zoo::series::{History, Inputs, Profile};
use crate::zoo::situations::{Availability, DayType, RowFinder, Rows, Situation};
use rayon::prelude::*;
use std::sync::Arc;

const PRODUCT_ROWS: usize = 250;
const SHORTLIST: usize = 50;
/// One in so many situations of a block is scouted, on so many rows and for so many steps.
const SCOUT_SPACING: usize = 3;
const SCOUT_ROWS: usize = 600;
const SCOUT_STEPS: usize = 24;
/// What the criterion must gain per row for days off to get models of their own.
const DAY_TYPE_GAIN: f64 = 0.05;
/// Days of the other type still count this much, as a prior.
const OTHER_DAYS: f32 = 0.03;
/// The independent rows at which a series' own search counts as much as its base model.
const BASE_WORTH: f64 = 60.0;
/// A distilled model may add this share to the squared error.
const TOLERANCE: f32 = 0.002;

pub struct Reduction<'a> {
    pub history: &'a History<'a>,
    pub profile: &'a Profile,
    pub options: &'a Options,
    pub availability: &'a Availability,
    pub inputs: &'a Inputs<'a>,
    pub finder: &'a RowFinder,
    pub job: &'a Job,
}

/// A situation on its way to a model.
pub struct Cell {
    pub situation: Situation,
    pub problem: Problem,
    pub pilot: Pilot,
}

/// A forecast for each row, by paths that did not see the row's fold.
struct Expert {
    coefficients: Vec<f32>,
    intercept: f32,
    held_out: Vec<f32>,
}

impl Expert {
    fn blend(mut self, share: f32, other: &Self) -> Self {
        for (own, other) in
            [(&mut self.coefficients, &other.coefficients), (&mut self.held_out, &other.held_out)]
        {
            own.iter_mut().for_each(|value| *value *= share);
            add_scaled(own, 1.0 - share, other);
        }
        self.intercept = share * self.intercept + (1.0 - share) * other.intercept;
        self
    }
}

impl Reduction<'_> {
    /// `base` is the prior or pooled model, of a block that has one situation.
    pub fn fit(
        &self,
        block: Vec<(Situation, Rows)>,
        mut terms: Vec<Term>,
        base: Option<&Sum>,
    ) -> Result<Vec<Draft>> {
        // A short series has too few rows for products of its own past.
        let has_more = !self.history.predictors.is_empty() || self.history.has_holidays();
        let multiplies = self.options.uses(Dictionary::Polynomial)
            && self.history.rows() >= PRODUCT_ROWS
            && (has_more || !self.profile.is_short())
            && self.profile.count_unit.is_none();
        let most = SHORTLIST.max(5 * self.options.max_terms / 4);
        if multiplies || terms.len() > 3 * most {
            let count = block.len().div_ceil(SCOUT_SPACING);
            // A lone scout has no others to add to its finds, and a base model leaves little to find.
            let steps = if base.is_some() {
                SCOUT_STEPS / 2
            } else if count == 1 {
                SCOUT_STEPS * 4 / 3
            } else {
                SCOUT_STEPS
            };
            let most_rows = if count == 1 { 2 * SCOUT_ROWS } else { SCOUT_ROWS };
            let scout = |at: usize| {
                let (situation, rows) = &block[block.len() * (2 * at + 1) / (2 * count)];
                self.scout(situation, rows.len().min(most_rows), &terms, base, steps)
            };
            let scouts = (0..count).into_par_iter().map(scout).collect::<Result<Vec<_>>>()?;
            let rows: Vec<_> = block.iter().map(|(_, rows)| rows).collect();
            let products = multiplies.then(|| products(self.history, self.inputs, &terms, &scouts, &rows));
            terms = shortlist(&terms, &scouts, most);
            terms.extend(products.into_iter().flatten());
        }
        let start = |(situation, rows)| self.job.check().map(|()| self.cell(situation, rows, &terms, base));
        let mut cells = block.into_par_iter().map(start).collect::<Result<Vec<_>>>()?;
        let day_types = if self.day_types_pay(&cells, multiplies) {
            &[DayType::Working, DayType::Off][..]
        } else {
            &[DayType::Any]
        };
        let mut drafts = Vec::new();
        for &day_type in day_types {
            let grams_of = |cell: &mut Cell| {
                if day_type != DayType::Any {
                    cell.situation.day_type = day_type;
                    cell.pilot = self.pilot(&cell.situation, &mut cell.problem);
                }
                fold_grams(cell)
            };
            let grams: Vec<_> = cells.par_iter_mut().map(grams_of).collect();
            let draft = |at| self.job.check().map(|()| self.draft(&cells, &grams, at, &terms, base));
            drafts.extend((0..cells.len()).into_par_iter().map(draft).collect::<Result<Vec<_>>>()?);
        }
        Ok(drafts)
    }

    pub fn scout(
        &self,
        situation: &Situation,
        rows: usize,
        terms: &[Term],
        base: Option<&Sum>,
        steps: usize,
    ) -> Result<Scout> {
        self.job.check()?;
        let problem = self.problem(situation, self.finder.rows(situation, rows), terms, base);
        Ok(Scout::walk(problem, self.profile.count_unit.is_none(), steps))
    }

    pub fn cell(&self, situation: Situation, rows: Rows, terms: &[Term], base: Option<&Sum>) -> Cell {
        let mut problem = self.problem(&situation, rows, terms, base);
        let pilot = self.pilot(&situation, &mut problem);
        Cell { situation, problem, pilot }
    }

    fn pilot(&self, situation: &Situation, problem: &mut Problem) -> Pilot {
        let mut weights = problem.observed();
        if situation.day_type != DayType::Any {
            let others = weights.iter_mut().zip(self.days_off(problem));
            others
                .filter(|(_, off)| !situation.day_type.covers(*off))
                .for_each(|(weight, _)| *weight *= OTHER_DAYS);
        }
        let overlap = problem.rows.longest_step().div_ceil(self.profile.stride() as u32);
        Pilot::fit(problem, &weights, self.profile.count_unit.is_none(), overlap, !self.profile.is_short())
    }

    fn problem(&self, situation: &Situation, rows: Rows, terms: &[Term], base: Option<&Sum>) -> Problem {
        let allowed =
            |term: &Term| self.options.allows(term, situation.last) && self.availability.has(term, situation);
        Problem::new(self.inputs, rows, base, terms, allowed, true)
    }

    fn days_off(&self, problem: &Problem) -> Vec<bool> {
        problem.rows.iter().map(|(row, _)| self.history.timeline.is_day_off(row)).collect()
    }

    fn day_types_pay(&self, cells: &[Cell], multiplies: bool) -> bool {
        let day_off = Factor::new(Source::DayOff, Smooth::Raw, Lag::NOW).into();
        let uses_days = [Dictionary::Weekday, Dictionary::Weekrest, Dictionary::PublicHoliday]
            .map(|kind| self.options.uses(kind));
        let is_known = cells.iter().all(|cell| self.availability.has(&day_off, &cell.situation));
        if self.history.schema.grid.per_day().is_none() || !is_known || !uses_days.contains(&true) {
            return false;
        }
        // A few products with the day-off flag are the simpler way to the same end.
        let covered = if multiplies { 3 } else { 0 };
        let gain = |cell: &Cell| cell.pilot.gain_of_day_types(&self.days_off(&cell.problem), covered);
        let gains: Vec<f64> = cells.iter().skip(cells.len().min(3) / 2).step_by(3).map(gain).collect();
        gains.iter().sum::<f64>() > DAY_TYPE_GAIN * gains.len() as f64
    }

    fn draft(
        &self,
        cells: &[Cell],
        grams: &[FoldGrams],
        at: usize,
        terms: &[Term],
        base: Option<&Sum>,
    ) -> Draft {
        let Cell { situation, problem, pilot } = &cells[at];
        let weights = &pilot.weights[..];
        let rows = effective_rows(weights) / pilot.redundancy;
        let (allowed, target) =
            (problem.choices(grams[at].whole.diagonal()), problem.design.column(TARGET).collect::<Vec<_>>());
        let richness = cells.iter().map(|cell| cell.pilot.richness).sum::<f64>() / cells.len() as f64;
        let effort = Effort {
            paths_per_fold: 2,
            most_terms: self.options.max_terms.max(30),
            penalty: 1.0 - 0.8 * richness,
            slack: if base.is_some() { 0.1 } else { 0.1 * richness },
            share: 0.5,
            ridges: &pilot.ridges(grams[at].whole.diagonal()),
        };
        let expert = |evidence: &Evidence, effort: Effort| {
            let folds = evidence.average_paths(&allowed, &pilot.opening, effort, u64::from(situation.first));
            held_out(problem, &target, weights, folds)
        };
        let evidence = Evidence { parts: vec![(1.0, &grams[at])], rows };
        let mut blend = expert(&evidence, effort);
        if cells.len() > 1 {
            let shared =
                expert(&with_neighbours(cells, grams, at, rows), Effort { paths_per_fold: 1, ..effort });
            let share = Belief { share: 0.5, doubt: 0.2 }.update(
                &blend.held_out,
                &shared.held_out,
                &target,
                weights,
                rows,
            );
            blend = blend.blend(share, &shared);
        }
        if base.is_some() {
            let base = base_expert(problem);
            let independent = problem.rows.independent() * effective_rows(weights) / weights.len() as f64;
            let base_worth = if self.profile.count_unit.is_some() { 10.0 * BASE_WORTH } else { BASE_WORTH };
            let belief = Belief { share: (independent / (independent + base_worth)) as f32, doubt: 0.15 };
            let share =
                belief.update(&blend.held_out, &base.held_out, &target, weights, rows.min(independent));
            blend = blend.blend(share, &base);
        }
        let few = self.distil(&evidence, allowed, pilot, &blend, base);
        let mut sum = problem
            .sum(self.inputs, terms, base, &few, blend.intercept)
            .settled(situation.first, situation.last);
        for column in held_columns(terms, &few, &grams[at].whole, pilot) {
            sum.hold(
                &terms[column - FIRST_TERM].clone().settled(situation.first, situation.last),
                problem.range(column),
            );
        }
        let footing =
            base.is_none().then(|| Arc::new(Footing::new(problem, pilot, terms, &few, &grams[at].whole)));
        let counted = problem
            .rows
            .iter()
            .map(|(row, _)| situation.day_type.covers(self.history.timeline.is_day_off(row)));
        let actual = problem
            .actual
            .iter()
            .zip(counted)
            .map(|(&actual, counts)| if counts { actual } else { f64::NAN });
        Draft {
            situation: *situation,
            kind: Kind::Searched,
            sum,
            runs: problem.rows.runs.clone(),
            actual: actual.collect(),
            held_out: blend
                .held_out
                .iter()
                .enumerate()
                .map(|(row, &value)| problem.restore(row, value))
                .collect(),
            redundancy: pilot.redundancy,
            repeats: problem.rows.repeats,
            footing,
        }
    }

    fn distil(
        &self,
        evidence: &Evidence,
        mut allowed: Vec<bool>,
        pilot: &Pilot,
        blend: &Expert,
        base: Option<&Sum>,
    ) -> Vec<f32> {
        let mut many = blend.coefficients.clone();
        // The intercept and the anchor are terms too, and the base is several.
        let reserved =
            1 + usize::from(self.inputs.anchor.is_some()) + base.map_or(0, |base| base.parts.len());
        let most_terms = self.options.max_terms.saturating_sub(reserved) + usize::from(base.is_some());
        let base_share = if allowed[BASE] { 0.0 } else { std::mem::take(&mut many[BASE]) };
        allowed[BASE] &= base.is_some();
        let mut few = evidence.distil(&many, &allowed, &pilot.opening, most_terms, TOLERANCE);
        few[BASE] += base_share;
        few
    }
}

fn fold_grams(Cell { problem, pilot, .. }: &mut Cell) -> FoldGrams {
    let weights = &pilot.weights;
    problem.centre(weights);
    FoldGrams::new(problem.rows.folds.clone().map(|rows| problem.design.gram(weights, rows)))
}

/// The situation's own evidence and its neighbours'. A noisier or more distant one counts less.
fn with_neighbours<'a>(cells: &[Cell], grams: &'a [FoldGrams], at: usize, rows: f64) -> Evidence<'a> {
    let weight = |other: usize| {
        let noise = (cells[at].pilot.variance / cells[other].pilot.variance).min(1.0);
        if other == at { 1.0 } else { noise * 0.8f32.powi(at.abs_diff(other) as i32 - 1) }
    };
    let parts: Vec<_> = grams.iter().enumerate().map(|(other, grams)| (weight(other), grams)).collect();
    let total: f32 = parts.iter().map(|part| part.0).sum();
    Evidence { parts, rows: rows * f64::from(total).sqrt() }
}

fn held_out(
    problem: &Problem,
    target: &[f32],
    weights: &[f32],
    Averages { folds, mean }: Averages,
) -> Expert {
    let mut held_out = vec![0.0; target.len()];
    let total: f32 = weights.iter().sum();
    for (coefficients, rows) in folds.iter().zip(problem.rows.folds.clone()) {
        let out = &mut held_out[rows.clone()];
        problem.design.combine(coefficients, rows.clone(), out);
        // The columns were centred on all rows. This is the intercept of the other folds alone.
        let (mut missed, mut weight) = (0.0, 0.0);
        for ((out, target), row_weight) in out.iter().zip(&target[rows.clone()]).zip(&weights[rows]) {
            missed += row_weight * (target - out);
            weight += row_weight;
        }
        let intercept = -missed / (total - weight).max(0.5 * total).max(f32::MIN_POSITIVE);
        out.iter_mut().for_each(|value| *value += intercept);
    }
    Expert { coefficients: mean, intercept: 0.0, held_out }
}

fn base_expert(problem: &Problem) -> Expert {
    let mut coefficients = vec![0.0; problem.design.width()];
    coefficients[BASE] = 1.0;
    let intercept = problem.base_bias();
    Expert {
        coefficients,
        intercept,
        held_out: problem.design.column(BASE).map(|value| value + intercept).collect(),
    }
}

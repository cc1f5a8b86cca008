//! Reduction: from the candidates of a block of situations to a sparse model for each.

use super::ensemble::{Belief, Effort, Evidence, FoldCoefficients, FoldGrams, mean_coefficients};
use super::history::History;
use super::model::{Draft, Kind};
use super::options::Options;
use super::pilot::{Pilot, effective_rows};
use super::problem::{BASE, Material, Problem, TARGET};
use super::products::{MOST_PRODUCTS, products};
use super::profile::Profile;
use super::rows::{FOLDS, RowFinder, Rows};
use super::shortlist::{merits, shortlist};
use super::lap;
use super::situation::{Availability, DayType, Situation};
use super::sum::Sum;
use crate::Result;
use crate::features::{Dictionary, Factor, Lag, Smooth, Source, Term};
use crate::regression::gram::add_scaled;
use crate::threads::Job;

pub struct Reduction<'a> {
    pub history: &'a History<'a>,
    pub profile: &'a Profile,
    pub options: &'a Options,
    pub availability: &'a Availability,
    pub material: &'a Material<'a>,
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
        let multiplies = self.options.uses(Dictionary::Polynomial)
            && self.history.rows()
                >= if self.profile.is_short()
                    && self.history.predictors.is_empty()
                    && !self.history.has_holidays()
                {
                    tune!("sprodrows", 1000000000.0)
                } else {
                    tune!("prodrows", 250.0)
                } as usize;
        let most = (tune!("keep", 62.0) as usize).max(3 * self.options.max_terms / 2);
        if terms.len() > most + tune!("slack", 80.0) as usize && base.is_none() {
            let scouts = block.len().div_ceil(tune!("scoutevery", 3.0) as usize);
            let scouts: Vec<_> = (0..scouts).map(|at| block[block.len() * (2 * at + 1) / (2 * scouts)].0).collect();
            let steps = if scouts.len() == 1 { tune!("onesteps", 32.0) } else { tune!("scoutsteps", 24.0) } as usize;
            terms = self.shortlist(&scouts, &terms, base, (tune!("scoutrows", 3000.0) as usize, steps), most)?;
        }
        let room = terms.len() + if multiplies { MOST_PRODUCTS } else { 0 };
        let start =
            |(situation, rows)| self.job.check().map(|()| self.cell(situation, rows, &terms, base, room));
        let mut cells = block.into_iter().map(start).collect::<Result<Vec<_>>>()?;
        if multiplies {
            let (pilots, rows): (Vec<_>, Vec<_>) =
                cells.iter().map(|cell| (&cell.pilot, &cell.problem.rows)).unzip();
            let products = products(self.history, self.material, &terms, &pilots, &rows);
            cells.iter_mut().for_each(|cell| self.push(&mut cell.problem, &cell.situation, &products));
            terms.extend(products);
lap("products");
        }
        let day_types = if self.day_types_pay(&cells, multiplies) {
            &[DayType::Working, DayType::Off][..]
        } else {
            &[DayType::Any]
        };
        lap("daytype");
let mut drafts = Vec::new();
        for &day_type in day_types {
            cells.iter_mut().for_each(|cell| cell.situation.day_type = day_type);
            let weights: Vec<_> = cells.iter().map(|cell| self.weights(cell)).collect();
            let grams: Vec<_> = cells
                .iter_mut()
                .zip(&weights)
                .map(|(cell, weights)| fold_grams(&mut cell.problem, weights))
                .collect();
            lap("gram");
for (at, weights) in weights.iter().enumerate() {
                self.job.check()?;
                drafts.push(self.draft(&cells, &grams, at, weights, &terms, base));
            }
        }
        Ok(drafts)
    }

    /// The `most` candidates that do best in these situations, on paths of so many rows and steps.
    pub fn shortlist(
        &self,
        scouts: &[Situation],
        terms: &[Term],
        base: Option<&Sum>,
        (rows, steps): (usize, usize),
        most: usize,
    ) -> Result<Vec<Term>> {
        let scout = |situation: &Situation| {
            self.job.check()?;
            let mut problem = Problem::new(self.material, self.finder.rows(situation, rows), base, terms.len(), true);
            self.push(&mut problem, situation, terms);
            lap("scout-fill");
            let m = merits(problem, self.profile.count_unit.is_none(), steps);
            lap("scout-path");
            Ok(m)
        };
        Ok(shortlist(terms, &scouts.iter().map(scout).collect::<Result<Vec<_>>>()?, most))
    }

    pub fn cell(
        &self,
        situation: Situation,
        rows: Rows,
        terms: &[Term],
        base: Option<&Sum>,
        room: usize,
    ) -> Cell {
        let mut problem = Problem::new(self.material, rows, base, room, true);
        self.push(&mut problem, &situation, terms);
        lap("fill");
let overlap = problem.rows.longest_step().div_ceil(self.profile.stride() as u32);
        let caution = if self.profile.is_short() { tune!("spers", 1.0) } else { tune!("pers", 0.0) };
        let observed = problem.observed();
        let pilot = Pilot::fit(&mut problem, &observed, self.profile.count_unit.is_none(), overlap, caution);
lap("pilot-irls");
Cell { situation, problem, pilot } }

    fn push(&self, problem: &mut Problem, situation: &Situation, terms: &[Term]) {
        problem.push(self.material, terms, |term| {
            self.options.allows(term, situation.last) && self.availability.has(term, situation)
        });
    }

    fn days_off(&self, cell: &Cell) -> Vec<bool> {
        cell.problem.rows.iter().map(|(row, _)| self.history.calendar.is_day_off(row)).collect()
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
        let covered = if multiplies { tune!("covered", 3.0) as usize } else { 0 };
        let gain = |cell: &Cell| cell.pilot.gain_of_day_types(&self.days_off(cell), covered);
        let gains: Vec<f64> = cells.iter().skip(cells.len().min(3) / 2).step_by(3).map(gain).collect();
        gains.iter().sum::<f64>() > tune!("split", 0.05) * gains.len() as f64
    }

    /// Days of the other type still count a little, as a prior.
    fn weights(&self, cell: &Cell) -> Vec<f32> {
        let mut weights = cell.pilot.weights.clone();
        if cell.situation.day_type != DayType::Any {
            let others = weights
                .iter_mut()
                .zip(self.days_off(cell))
                .filter(|(_, off)| !cell.situation.day_type.covers(*off));
            others.for_each(|(weight, _)| *weight *= tune!("other", 0.03) as f32);
        }
        weights
    }

    fn draft(
        &self,
        cells: &[Cell],
        grams: &[FoldGrams],
        at: usize,
        weights: &[f32],
        terms: &[Term],
        base: Option<&Sum>,
    ) -> Draft {
        let Cell { situation, problem, pilot } = &cells[at];
        let rows = effective_rows(weights) / pilot.redundancy;
        let (allowed, target) = (problem.choices(), problem.design.column(TARGET).collect::<Vec<_>>());
        let effort = Effort {
            paths_per_fold: if rows < 100.0 { tune!("spaths", 2.0) } else { tune!("paths", 2.0) } as usize,
            most_terms: self.options.max_terms.max(30),
            penalty: if base.is_some() { tune!("spen", 1.0) } else { tune!("pen", 0.5) },
            share: tune!("share", 0.5),
        };
        let expert = |evidence: &Evidence, seed: u64| {
            let c = evidence.average_paths(&allowed, &problem.opening, effort, seed); lap("paths"); let h = held_out(problem, &target, weights, &c); lap("held"); h
        };
        let mut evidence = with_neighbours(cells, grams, at, rows, tune!("l1", 0.1) as f32);
        let mut blend = expert(&evidence, u64::from(situation.first));
        if cells.len() > 1 {
            let shared = expert(
                &with_neighbours(cells, grams, at, rows, tune!("l2", 1.0) as f32),
                !u64::from(situation.first),
            );
            let belief = Belief { share: tune!("nshare", 0.5) as f32, doubt: tune!("ndoubt", 0.2) as f32 };
            let share = belief.update(&blend.held_out, &shared.held_out, &target, weights, rows);
            blend = blend.blend(share, &shared);
            evidence = with_neighbours(cells, grams, at, rows, tune!("ld", 0.1) as f32);
        }
        if base.is_some() {
            let base = base_expert(problem);
            let independent = problem.rows.independent() * effective_rows(weights) / weights.len() as f64;
            let belief = Belief {
                share: (independent
                    / (independent
                        + if self.profile.count_unit.is_some() {
                            tune!("cn0", 600.0)
                        } else {
                            tune!("n0", 60.0)
                        })) as f32,
                doubt: tune!("doubt", 0.15) as f32,
            };
            let share = belief.update(
                &blend.held_out,
                &base.held_out,
                &target,
                weights,
                rows.min(tune!("ev", 1.0) * independent),
            );
            
            blend = blend.blend(share, &base);
        }
        let sum = self.distil(&evidence, problem, &blend, terms, base, situation);
        lap("distil");
let counted = problem
            .rows
            .iter()
            .map(|(row, _)| situation.day_type.covers(self.history.calendar.is_day_off(row)));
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
        }
    }

    fn distil(
        &self,
        evidence: &Evidence,
        problem: &Problem,
        blend: &Expert,
        terms: &[Term],
        base: Option<&Sum>,
        situation: &Situation,
    ) -> Sum {
        let (mut allowed, mut many) = (problem.choices(), blend.coefficients.clone());
        // The intercept and the anchor are terms too, and the base is several.
        let reserved =
            1 + usize::from(self.material.anchor.is_some()) + base.map_or(0, |base| base.parts.len());
        let most_terms = self.options.max_terms.saturating_sub(reserved) + usize::from(base.is_some());
        let base_share = if allowed[BASE] { 0.0 } else { std::mem::take(&mut many[BASE]) };
        allowed[BASE] &= base.is_some();
        let mut few = evidence.distil(&many, &allowed, &problem.opening, most_terms, tune!("tol", 0.002) as f32);
        few[BASE] += base_share;
        problem
            .sum(self.material, terms, base, &few, blend.intercept)
            .settled(situation.first, situation.last)
    }
}

fn fold_grams(problem: &mut Problem, weights: &[f32]) -> FoldGrams {
    problem.centre(weights);
    FoldGrams::new(problem.rows.folds.clone().map(|rows| problem.design.gram(weights, rows)))
}

/// The situation's own evidence, and `borrowed` of each neighbour's. A noisier neighbour counts less.
fn with_neighbours<'a>(
    cells: &[Cell],
    grams: &'a [FoldGrams],
    at: usize,
    rows: f64,
    borrowed: f32,
) -> Evidence<'a> {
    let weight = |other: usize| {
        let noise = (cells[at].pilot.variance / cells[other].pilot.variance).min(1.0);
        if other == at {
            1.0
        } else {
            borrowed * noise * (tune!("decay", 0.8) as f32).powi(at.abs_diff(other) as i32 - 1)
        }
    };
    let parts: Vec<_> = grams.iter().enumerate().map(|(other, grams)| (weight(other), grams)).collect();
    let total: f32 = parts.iter().map(|part| part.0).sum();
    Evidence { parts, rows: rows * f64::from(total).powf(tune!("npow", 0.5)) }
}

fn held_out(problem: &Problem, target: &[f32], weights: &[f32], folds: &FoldCoefficients) -> Expert {
    let mut held_out = vec![0.0; target.len()];
    let total: f32 = weights.iter().sum();
    for fold in 0..FOLDS {
        let rows = problem.rows.folds[fold].clone();
        let out = &mut held_out[rows.clone()];
        problem.design.combine(&folds[fold], rows.clone(), out);
        // The columns were centred on all rows. This is the intercept of the other folds alone.
        let (mut missed, mut weight) = (0.0, 0.0);
        for ((out, target), row_weight) in out.iter().zip(&target[rows.clone()]).zip(&weights[rows]) {
            missed += row_weight * (target - out);
            weight += row_weight;
        }
        let intercept = -missed / (total - weight).max(0.5 * total).max(f32::MIN_POSITIVE);
        out.iter_mut().for_each(|value| *value += intercept);
    }
    Expert { coefficients: mean_coefficients(folds), intercept: 0.0, held_out }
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

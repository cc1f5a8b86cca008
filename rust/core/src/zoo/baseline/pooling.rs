//! The fit of the pool, on the rows of many series: each measured from its anchor, in units of its own errors.

use super::pool::{Correction, Family, Pool};
use super::prior::Prior;
use crate::buffer::LANES;
use crate::features::{Sum, Term};
use crate::regression::gram::Gram;
use crate::regression::weights::{effective_rows, huber};
use crate::stats::Seasons;
use crate::zoo::expansion::correcting_factors;
use crate::zoo::reduction::{BASE, FIRST_TERM, FoldGrams, PathOptions, Problem, TARGET, distil};
use crate::zoo::series::{Inputs, Profile, anchor};
use crate::zoo::situations::{FOLDS, RowFinder, Situation, step_range_starts};
use rayon::prelude::*;
use std::collections::{BTreeMap, BTreeSet};

/// The series that the pool learns from, the rows of them all for each range of steps, and the most of any one. Four
/// times as many rows are no more accurate.
pub const POOLED_SERIES: usize = 200;
const POOLED_ROWS: usize = 10_000;
const SERIES_ROWS: usize = 300;
/// With a prior's terms, these stay within the default `max_terms`.
const MOST_TERMS: usize = 14;
/// Each fold needs a series, and a growth class needs this many to do better than all classes together.
const LEAST_OF_A_CLASS: usize = 30;

/// The products of the rows that series have added so far, by family and fold. A series is all in one fold.
pub struct PooledRows {
    last_step: u32,
    /// In the whole sample.
    series: usize,
    folds: BTreeMap<(Family, usize), Fold>,
}

struct Fold {
    series: usize,
    /// For each range of steps.
    products: Vec<Products>,
}

struct Products {
    gram: Gram,
    /// What its rows are worth, as they repeat and their errors overlap.
    independent_rows: f64,
}

fn candidates(seasons: Seasons) -> Vec<Term> {
    [Term::Intercept].into_iter().chain(correcting_factors(seasons).into_iter().map(Term::Single)).collect()
}

fn step_ranges(seasons: Seasons, last_step: u32) -> Vec<Situation> {
    let mut starts = step_range_starts(seasons.main, false, last_step + 1);
    starts.push(last_step + 1);
    starts.windows(2).map(|range| Situation::generic(range[0], range[1] - 1)).collect()
}

impl Fold {
    fn empty(seasons: Seasons, last_step: u32) -> Self {
        let width = (FIRST_TERM + candidates(seasons).len()).next_multiple_of(LANES);
        let products = |_| Products { gram: Gram::zeros(width), independent_rows: 0.0 };
        Self { series: 0, products: step_ranges(seasons, last_step).into_iter().map(products).collect() }
    }

    fn add(&mut self, other: &Self) {
        self.series += other.series;
        for (own, more) in self.products.iter_mut().zip(&other.products) {
            own.gram.add(&more.gram);
            own.independent_rows += more.independent_rows;
        }
    }
}

impl PooledRows {
    /// For a sample of `series` in all.
    pub fn new(last_step: u32, series: usize) -> Self {
        Self { last_step, series, folds: BTreeMap::new() }
    }

    /// Whether the pool will do about as well as a search, even for a series of many rows.
    pub fn is_of_many_series(&self) -> bool {
        2 * self.series >= POOLED_SERIES
    }

    pub fn add_series(
        &mut self,
        fold: usize,
        profile: &Profile,
        prior: &Prior,
        finder: &RowFinder,
        mut inputs: Inputs,
    ) {
        let (seasons, last_step) = (profile.seasons, self.last_step);
        let terms = candidates(seasons);
        inputs.unit = prior.error();
        let fold = self
            .folds
            .entry((Family::of(profile, prior), fold))
            .or_insert_with(|| Fold::empty(seasons, last_step));
        fold.series += 1;
        for (situation, products) in step_ranges(seasons, last_step).iter().zip(&mut fold.products) {
            let rows = finder.sample(situation, (POOLED_ROWS / self.series).min(SERIES_ROWS));
            let overlap = rows.repeats as f64 * f64::from(rows.longest_step()).sqrt();
            let problem =
                Problem::new(&inputs, rows, Some(prior.sum(situation.last)), &terms, |_| true, false);
            let (weights, counted_rows) = weights(&problem, profile.count_unit.is_none());
            products.gram.add_design(&problem.design, &weights);
            products.independent_rows += counted_rows / overlap;
        }
    }

    pub fn add(&mut self, other: Self) {
        for (key, fold) in other.folds {
            self.folds.entry(key).and_modify(|own| own.add(&fold)).or_insert(fold);
        }
    }

    pub fn fit(&self) -> Pool {
        let families: BTreeSet<Family> =
            self.folds.keys().flat_map(|&(family, _)| [family, family.of_any_growth()]).collect();
        Pool {
            families: families
                .into_par_iter()
                .filter_map(|family| Some((family, self.corrections(family)?)))
                .collect(),
        }
    }

    /// `None` for a family of too few series.
    fn corrections(&self, family: Family) -> Option<Vec<Correction>> {
        let members =
            || self.folds.iter().filter(|((own, _), _)| *own == family || own.of_any_growth() == family);
        let least = if family == family.of_any_growth() { FOLDS } else { LEAST_OF_A_CLASS };
        if members().map(|(_, fold)| fold.series).sum::<usize>() < least {
            return None;
        }
        let mut folds: [Fold; FOLDS] = std::array::from_fn(|_| Fold::empty(family.seasons, self.last_step));
        members().for_each(|((_, place), fold)| folds[*place].add(fold));
        let mut folds = folds.map(|fold| fold.products.into_iter());
        let correct = |steps: Situation| {
            let products =
                folds.each_mut().map(|fold| fold.next().expect("products for each range of steps"));
            correction(family.seasons, products, steps.last)
        };
        Some(step_ranges(family.seasons, self.last_step).into_iter().map(correct).collect())
    }
}

/// Each row's weight, such that every series counts alike at these steps, and how many rows count.
fn weights(problem: &Problem, is_robust: bool) -> (Vec<f32>, f64) {
    /// In units of the prior's error. A series that happens to be missed by less would own the fit.
    const LEAST_MISS: f32 = 0.3;
    let pairs = problem.design.column(TARGET).zip(problem.design.column(BASE));
    let misses: Vec<f32> = pairs.map(|(target, prior)| target - prior).collect();
    let mut weights = if is_robust { huber(&misses, &problem.observed(), 1.0) } else { problem.observed() };
    let rows = effective_rows(&weights);
    let size = misses.iter().zip(&weights).map(|(miss, weight)| weight * miss.abs()).sum::<f32>()
        / rows.max(1.0) as f32;
    weights.iter_mut().for_each(|weight| *weight /= size.max(LEAST_MISS).powi(2));
    (weights, rows)
}

/// A few terms that forecast what the prior misses.
fn correction(seasons: Seasons, folds: [Products; FOLDS], last_step: u32) -> Correction {
    let (terms, rows) = (candidates(seasons), folds.iter().map(|fold| fold.independent_rows).sum());
    let mut grams = folds.map(|fold| fold.gram);
    grams.iter_mut().for_each(|gram| gram.subtract_column(TARGET, BASE));
    let mut allowed = vec![false; grams[0].width()];
    allowed[BASE] = true;
    terms
        .iter()
        .zip(&mut allowed[FIRST_TERM..])
        .for_each(|(term, allowed)| *allowed = *term != anchor(seasons));

    let grams = FoldGrams::new(grams);
    let options = PathOptions {
        paths_per_fold: 3,
        most_terms: terms.len(),
        penalty: 1.0,
        rows,
        allowed: &allowed,
        opening: &[],
        ridge: 0.0,
        seed: u64::from(last_step),
    };
    let few =
        distil(&grams.whole, &grams.average_paths(&options).mean, &[], MOST_TERMS, 0.001).coefficients();
    let mut sum = Sum::default();
    // The first candidate is the intercept, which is the drift.
    for (term, &coefficient) in
        terms.into_iter().zip(&few[FIRST_TERM..]).skip(1).filter(|(_, value)| **value != 0.0)
    {
        sum.add(term, f64::from(coefficient), 0.0);
    }
    Correction {
        last_step,
        prior_change: f64::from(few[BASE]),
        terms: sum,
        drift: f64::from(few[FIRST_TERM]),
    }
}

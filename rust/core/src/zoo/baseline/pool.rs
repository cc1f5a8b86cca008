//! Pooling: what the short series of a panel teach each other.
//!
//! Like series form a family. For each band of steps, one model per family corrects the prior. It is
//! fitted on all their rows, each measured from its recent level in units of its own errors.

use super::prior::Prior;
use crate::buffer::LANES;
use crate::features::Sum;
use crate::features::Term;
use crate::regression::gram::Gram;
use crate::regression::weights::{effective_rows, huber};
use crate::stats::Seasons;
use crate::zoo::expansion::correcting_factors;
use crate::zoo::reduction::{BASE, FIRST_TERM, FoldGrams, PathOptions, Problem, TARGET, distil};
use crate::zoo::series::{Inputs, Profile, anchor};
use crate::zoo::situations::{FOLDS, RowFinder, Situation, band_starts};
use rayon::prelude::*;
use std::collections::{BTreeMap, BTreeSet};

/// The rows of all those series together, for each band of steps.
const POOLED_ROWS: usize = 12_000;
const SERIES_ROWS: usize = 400;
const MOST_TERMS: usize = 14;
/// A family of fewer series has no model of its own.
const LEAST_SERIES: usize = 4;
const LEAST_OF_A_CLASS: usize = 30;
/// Of `Prior::growth`.
const GROWTH_EDGES: [f64; 3] = [1.3, 2.2, 4.0];

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Family {
    pub seasons: Seasons,
    pub is_intermittent: bool,
    /// 0 is the family of all; the others go by how fast errors grow with the step.
    pub growth_class: u8,
}

impl Family {
    fn of(profile: &Profile, prior: &Prior) -> [Self; 2] {
        let growth_class = 1 + GROWTH_EDGES.iter().filter(|&&edge| prior.growth() > edge).count() as u8;
        [growth_class, 0].map(|growth_class| Self {
            seasons: profile.seasons,
            is_intermittent: profile.count_unit.is_some(),
            growth_class,
        })
    }
}

/// Forecast = prior + `prior_change` × (prior − level) + the terms, each less the level where it
/// follows the level, + `drift` × the series' usual error.
#[derive(Debug, Clone, PartialEq)]
pub struct Correction {
    pub last_step: u32,
    pub prior_change: f64,
    pub terms: Sum,
    pub drift: f64,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Pool {
    pub families: BTreeMap<Family, Vec<Correction>>,
}

/// What some series show for each band of steps: their products, and how many rows those are worth.
pub struct Lessons {
    series: usize,
    bands: Vec<(Gram, f64)>,
}

/// By family and fold. A series is all in one fold.
pub type Gathered = BTreeMap<(Family, usize), Lessons>;

impl Lessons {
    fn empty(seasons: Seasons, last_step: u32) -> Self {
        let width = (FIRST_TERM + candidates(seasons).len()).next_multiple_of(LANES);
        Self {
            series: 0,
            bands: bands(seasons, last_step).iter().map(|_| (Gram::zeros(width), 0.0)).collect(),
        }
    }

    fn add(&mut self, other: &Self) {
        self.series += other.series;
        for ((gram, rows), (more_gram, more_rows)) in self.bands.iter_mut().zip(&other.bands) {
            gram.add(more_gram);
            *rows += more_rows;
        }
    }
}

pub fn candidates(seasons: Seasons) -> Vec<Term> {
    [Term::Intercept].into_iter().chain(correcting_factors(seasons).into_iter().map(Term::Single)).collect()
}

fn bands(seasons: Seasons, last_step: u32) -> Vec<Situation> {
    let mut starts = band_starts(seasons.main, false, last_step + 1);
    starts.push(last_step + 1);
    starts.windows(2).map(|band| Situation::generic(band[0], band[1] - 1)).collect()
}

/// One series as the pool sees it.
pub struct Pupil<'a> {
    pub profile: &'a Profile,
    pub prior: &'a Prior,
    pub finder: &'a RowFinder,
    /// Its unit is the prior's error.
    pub inputs: &'a Inputs<'a>,
}

impl Pupil<'_> {
    /// The sample has `series` in all.
    pub fn teach(&self, gathered: &mut Gathered, terms: &[Term], last_step: u32, fold: usize, series: usize) {
        let (seasons, family) = (self.profile.seasons, Family::of(self.profile, self.prior)[0]);
        let lessons = gathered.entry((family, fold)).or_insert_with(|| Lessons::empty(seasons, last_step));
        lessons.series += 1;
        for (situation, (gram, worth)) in bands(seasons, last_step).iter().zip(&mut lessons.bands) {
            let rows = self.finder.sample(situation, (POOLED_ROWS / series).min(SERIES_ROWS));
            let overlap = rows.repeats as f64 * f64::from(rows.longest_step()).sqrt();
            let prior = self.prior.sum(situation.last);
            let problem = Problem::new(self.inputs, rows, Some(prior), terms, |_| true, false);
            let (target, prior) = (problem.design.column(TARGET), problem.design.column(BASE));
            let misses: Vec<f32> = target.zip(prior).map(|(target, prior)| target - prior).collect();
            let mut weights = problem.observed();
            if self.profile.count_unit.is_none() {
                weights = huber(&misses, &weights, 1.0);
            }
            let rows = effective_rows(&weights);
            let size = misses.iter().zip(&weights).map(|(miss, weight)| weight * miss.abs()).sum::<f32>()
                / rows.max(1.0) as f32;
            let share = size.max(0.3).powi(-2);
            weights.iter_mut().for_each(|weight| *weight *= share);
            gram.add_design(&problem.design, &weights);
            *worth += rows / overlap;
        }
    }
}

pub fn gather(gathered: &mut Gathered, more: Gathered) {
    for (key, lessons) in more {
        match gathered.get_mut(&key) {
            Some(known) => known.add(&lessons),
            None => drop(gathered.insert(key, lessons)),
        }
    }
}

impl Pool {
    pub fn fit(gathered: &Gathered, last_step: u32) -> Self {
        let families =
            gathered.keys().flat_map(|&(family, _)| [family, Family { growth_class: 0, ..family }]);
        let fit = |family: Family| {
            let mut folds: [Lessons; FOLDS] =
                std::array::from_fn(|_| Lessons::empty(family.seasons, last_step));
            for (&(own, fold), lessons) in gathered {
                if own == family || (Family { growth_class: 0, ..own }) == family {
                    folds[fold].add(lessons);
                }
            }
            let least = if family.growth_class == 0 { LEAST_SERIES } else { LEAST_OF_A_CLASS };
            (folds.iter().map(|fold| fold.series).sum::<usize>() >= least).then_some(())?;
            let (terms, mut folds) = (candidates(family.seasons), folds.map(|fold| fold.bands.into_iter()));
            let band = |band: Situation| {
                let lessons = folds.each_mut().map(|fold| fold.next().expect("a lesson for each band"));
                let rows = lessons.iter().map(|lesson| lesson.1).sum();
                correction(family.seasons, &terms, lessons.map(|lesson| lesson.0), rows, band.last)
            };
            Some((family, bands(family.seasons, last_step).into_iter().map(band).collect()))
        };
        Self { families: families.collect::<BTreeSet<_>>().into_par_iter().filter_map(fit).collect() }
    }

    /// The series' prior with its family's correction, if there is one for these steps.
    pub fn base(
        &self,
        profile: &Profile,
        prior: &Prior,
        anchor: &Term,
        situation: &Situation,
    ) -> Option<Sum> {
        let bands = Family::of(profile, prior).into_iter().find_map(|family| self.families.get(&family))?;
        let correction = bands.iter().find(|band| situation.first <= band.last_step)?;
        let mut sum = Sum::default();
        sum.add_sum(prior.sum(correction.last_step), 1.0 + correction.prior_change);
        sum.add_sum(&correction.terms, 1.0);
        let following = correction.terms.parts.iter().filter(|part| part.term.follows_level());
        sum.add(
            anchor.clone(),
            -correction.prior_change - following.map(|part| part.coefficient).sum::<f64>(),
            0.0,
        );
        sum.add(Term::Intercept, correction.drift * prior.error(), 1.0);
        Some(sum)
    }

    pub fn is_sound(&self) -> bool {
        self.families.values().flatten().flat_map(|band| band.terms.terms()).all(|term| term.is_sound(0))
    }
}

fn correction(
    seasons: Seasons,
    terms: &[Term],
    mut grams: [Gram; FOLDS],
    rows: f64,
    last_step: u32,
) -> Correction {
    let width = grams[0].width();
    // The goal is what the prior misses.
    grams.iter_mut().for_each(|gram| gram.subtract_column(TARGET, BASE));
    let grams = FoldGrams::new(grams);
    let is_anchor = |term: &Term| *term == anchor(seasons);
    let mut allowed: Vec<bool> =
        [false, true].into_iter().chain(terms.iter().map(|term| !is_anchor(term))).collect();
    allowed.resize(width, false);
    let options = PathOptions {
        paths_per_fold: 3,
        most_terms: 25,
        penalty: 1.0,
        rows,
        allowed: &allowed,
        opening: &[],
        ridge: 0.0,
        seed: u64::from(last_step),
    };
    let many = grams.average_paths(&options).mean;
    let few = distil(&grams.whole, &many, &[], MOST_TERMS, 0.001);

    let mut sum = Sum::default();
    for (term, &coefficient) in
        terms.iter().zip(&few[FIRST_TERM..]).skip(1).filter(|(_, coefficient)| **coefficient != 0.0)
    {
        sum.add(term.clone(), f64::from(coefficient), 0.0);
    }
    Correction {
        last_step,
        prior_change: f64::from(few[BASE]),
        terms: sum,
        drift: f64::from(few[FIRST_TERM]),
    }
}

//! Pooling: what the short series of a panel teach each other.
//!
//! Like series form a family. For each band of steps, one model per family corrects the prior. It is
//! fitted on all their rows, each measured from its recent level in units of its own errors.

use super::cycles::Seasons;
use super::ensemble::{Effort, Evidence, FoldGrams, mean_coefficients};
use super::expansion::{anchor, short_target};
use super::pilot::{effective_rows, huber};
use super::prior::Prior;
use super::problem::{BASE, FIRST_TERM, Material, Problem, TARGET};
use super::profile::Profile;
use super::rows::{FOLDS, RowFinder};
use super::situation::{Situation, band_starts};
use super::sum::Sum;
use crate::features::Term;
use crate::regression::gram::Gram;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// The pool learns from this many series at most: those whose ids hash lowest.
pub const SAMPLED_SERIES: usize = 1000;
/// The rows of all those series together, for each band of steps.
const POOLED_ROWS: usize = 80_000;
const MOST_TERMS: usize = 14;
/// A family of fewer series has no model of its own.
const LEAST_SERIES: usize = 4;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Family {
    seasons: Seasons,
    counts: bool,
    /// 0 is the family of all; the others go by how fast errors grow with the step.
    temper: u8,
}

impl Family {
    fn of(profile: &Profile, prior: &Prior) -> [Self; 2] {
        let temper = 1 + [tune!("t1", 1.3), tune!("t2", 2.2), tune!("t3", 4.0)]
            .iter()
            .filter(|&&edge| prior.growth() > edge)
            .count() as u8;
        [temper, 0].map(|temper| Self {
            seasons: profile.seasons,
            counts: profile.count_unit.is_some(),
            temper,
        })
    }
}

/// Forecast = prior + `prior_change` × (prior − level) + the terms, each less the level where it
/// follows the level, + `drift` × the series' usual error.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Correction {
    last_step: u32,
    prior_change: f64,
    terms: Sum,
    drift: f64,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Pool {
    families: BTreeMap<Family, Vec<Correction>>,
}

/// What one series, or several together, show for each band of steps.
pub struct Lessons {
    series: usize,
    bands: Vec<([Option<Gram>; FOLDS], f64)>,
}

pub type Gathered = BTreeMap<Family, Lessons>;

pub fn candidates(seasons: Seasons) -> Vec<Term> {
    [Term::Intercept].into_iter().chain(short_target(seasons).into_iter().map(Term::Single)).collect()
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
    pub material: &'a Material<'a>,
}

impl Pupil<'_> {
    /// A series is all in one `fold`. The sample has `series` in all.
    pub fn lessons(&self, terms: &[Term], last_step: u32, fold: usize, series: usize) -> (Family, Lessons) {
        let lesson = |situation: &Situation| {
            let rows =
                self.finder.rows(situation, (tune!("prows", POOLED_ROWS as f64) as usize / series).min(2000));
            let overlap = rows.repeats as f64 * f64::from(rows.longest_step()).powf(tune!("poolover", 0.5));
            let mut problem =
                Problem::new(self.material, rows, Some(self.prior.sum(situation.last)), terms.len(), false);
            problem.push(self.material, terms, |_| true);
            super::lap("pool-fill"); let misses: Vec<f32> = problem
                .design
                .column(TARGET)
                .zip(problem.design.column(BASE))
                .map(|(target, prior)| target - prior)
                .collect();
            let mut weights = problem.observed();
            if self.profile.count_unit.is_none() {
                weights = huber(&misses, &weights, tune!("phuber", 1.0) as f32);
            }
            let rows = effective_rows(&weights);
            let size = misses.iter().zip(&weights).map(|(miss, weight)| weight * miss.abs()).sum::<f32>()
                / rows.max(1.0) as f32;
            weights.iter_mut().for_each(|weight| *weight /= size.max(0.3).powf(tune!("psize", 2.0) as f32));
            let mut grams = [const { None }; FOLDS];
            grams[fold] = Some(problem.design.gram(&weights, 0..weights.len()));
            super::lap("pool-gram"); (grams, rows / overlap)
        };
        let bands = bands(self.profile.seasons, last_step).iter().map(lesson).collect();
        (Family::of(self.profile, self.prior)[0], Lessons { series: 1, bands })
    }
}

pub fn gather(gathered: &mut Gathered, family: Family, lessons: &Lessons) {
    let empty = || Lessons {
        series: 0,
        bands: lessons.bands.iter().map(|_| ([const { None }; FOLDS], 0.0)).collect(),
    };
    let known = gathered.entry(family).or_insert_with(empty);
    known.series += lessons.series;
    for ((grams, rows), (more_grams, more_rows)) in known.bands.iter_mut().zip(&lessons.bands) {
        *rows += more_rows;
        for (gram, more) in
            grams.iter_mut().zip(more_grams).filter_map(|(gram, more)| Some((gram, more.as_ref()?)))
        {
            gram.get_or_insert_with(|| Gram::zeros(more.width())).add(more);
        }
    }
}

impl Pool {
    pub fn fit(gathered: Gathered, last_step: u32) -> Self {
        let mut wholes = Gathered::new();
        gathered
            .iter()
            .for_each(|(family, lessons)| gather(&mut wholes, Family { temper: 0, ..*family }, lessons));
        let tempers =
            gathered.into_iter().filter(|(_, lessons)| lessons.series >= tune!("famsize", 30.0) as usize);
        let fit = |(family, lessons): (Family, Lessons)| {
            let terms = candidates(family.seasons);
            let bands = bands(family.seasons, last_step).into_iter().zip(lessons.bands);
            (
                family,
                bands
                    .map(|(band, (grams, rows))| correction(family.seasons, &terms, grams, rows, band.last))
                    .collect(),
            )
        };
        let large = wholes.into_iter().filter(|(_, lessons)| lessons.series >= LEAST_SERIES).chain(tempers);
        Self { families: large.map(fit).collect() }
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
    grams: [Option<Gram>; FOLDS],
    rows: f64,
    last_step: u32,
) -> Correction {
    let width = (FIRST_TERM + terms.len()).next_multiple_of(crate::buffer::LANES);
    let mut grams: FoldGrams = grams.map(|gram| gram.unwrap_or_else(|| Gram::zeros(width)));
    // The goal is what the prior misses.
    grams.iter_mut().for_each(|gram| gram.subtract_column(TARGET, BASE));
    let is_anchor = |term: &Term| *term == anchor(seasons);
    let mut allowed: Vec<bool> =
        [false, true].into_iter().chain(terms.iter().map(|term| !is_anchor(term))).collect();
    allowed.resize(width, false);
    let evidence = Evidence { parts: vec![(1.0, &grams)], rows };
    let effort = Effort { paths_per_fold: 5, most_terms: 25, penalty: tune!("poolpen", 1.0), share: 0.6 };
    let many = mean_coefficients(&evidence.average_paths(&allowed, &[], effort, u64::from(last_step)));
    let few = evidence.distil(&many, &allowed, &[], tune!("poolterms", MOST_TERMS as f64) as usize, 0.001);
    let shrink = tune!("pshrink", 1.0);
    let mut sum = Sum::default();
    for (term, &coefficient) in
        terms.iter().zip(&few[FIRST_TERM..]).skip(1).filter(|(_, coefficient)| **coefficient != 0.0)
    {
        sum.add(term.clone(), shrink * f64::from(coefficient), 0.0);
    }
    Correction {
        last_step,
        prior_change: shrink * f64::from(few[BASE]),
        terms: sum,
        drift: shrink * f64::from(few[FIRST_TERM]),
    }
}

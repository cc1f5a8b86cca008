//! Least squares on one set of rows, which series enter and leave without a refit.
//!
//! A series costs a few passes over the rows, for its products with the terms already there. From then
//! on, adding and removing it only updates a triangular factor.

use super::gram::Gram;
use super::rows::Rows;
use super::terms::{self, Lags};
use crate::Result;
use crate::chronoepilogi::table::Table;
use crate::regression::products::dot;
use crate::regression::triangle::Triangle;
use crate::threads::Job;
use std::collections::{BTreeMap, HashSet};
use std::ops::Range;

/// The response's number in the Gram matrix.
const RESPONSE: usize = 0;
/// So many new terms share one pass over the triangle.
const PANEL: usize = 32;
/// How many units in the last place the target's values may be off by rounding.
const ROUNDING_UNITS: f64 = 8.0;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct TermId {
    /// `None` for what every model has.
    series: Option<usize>,
    /// Among that series' terms.
    place: usize,
}

/// One model's least squares.
#[derive(Debug, Clone, Default)]
pub struct Factor {
    /// The terms in `triangle`, in its order, the intercept first. Collinear ones stay out.
    pub terms: Vec<TermId>,
    pub triangle: Triangle,
}

impl Factor {
    /// With only the common terms and those of `series`.
    fn restricted_to(&self, series: &[usize]) -> Self {
        let stays = |term: &TermId| term.series.is_none_or(|owner| series.contains(&owner));
        let (mut triangle, mut end) = (self.triangle.clone(), self.terms.len());
        for run in self.terms.chunk_by(|a, b| a.series == b.series).rev() {
            if !stays(&run[0]) {
                triangle.remove_all(end - run.len()..end);
            }
            end -= run.len();
        }
        Self { terms: self.terms.iter().copied().filter(stays).collect(), triangle }
    }

    /// What each term explains beyond those before it.
    pub fn gains(&self) -> Vec<f64> {
        self.triangle.projection().iter().map(|along| along * along).collect()
    }
}

pub struct Design {
    gram: Gram,
    /// The numbers in the Gram matrix of each loaded series' terms.
    loaded: BTreeMap<Option<usize>, Range<usize>>,
    /// The rounding error of a perfect fit.
    pub least_rss: f64,
}

impl Design {
    pub fn new(table: &Table, rows: Rows, job: &Job) -> Result<Self> {
        let mut gram = Gram::new(rows);
        gram.append(Lags::new(terms::response(table).into(), 0, 1), job)?;
        let moments = table.target.moments();
        let last_digit = ROUNDING_UNITS * f64::EPSILON * (1.0 + moments.mean.abs() * moments.unit());
        let least_rss = Triangle::COLLINEAR * gram.product(RESPONSE, RESPONSE)
            + gram.rows.count as f64 * last_digit.powi(2);
        let mut design = Self { gram, loaded: BTreeMap::new(), least_rss };
        design.append(None, terms::common(table), job)?;
        Ok(design)
    }

    pub fn rows(&self) -> &Rows {
        &self.gram.rows
    }

    /// Makes `series` ready for `factor`. Where one is new, all that are not named make room.
    pub fn load(&mut self, series: &[usize], terms_of: impl Fn(usize) -> Vec<Lags>, job: &Job) -> Result<()> {
        let new: Vec<usize> =
            series.iter().copied().filter(|&one| !self.loaded.contains_key(&Some(one))).collect();
        if new.is_empty() {
            return Ok(());
        }
        let unnamed: Vec<usize> =
            self.loaded.keys().flatten().copied().filter(|one| !series.contains(one)).collect();
        unnamed.into_iter().for_each(|one| self.unload(one));
        new.into_iter().try_for_each(|one| self.append(Some(one), terms_of(one), job))
    }

    fn append(&mut self, series: Option<usize>, terms: Vec<Lags>, job: &Job) -> Result<()> {
        let first = self.gram.len();
        terms.into_iter().try_for_each(|lags| self.gram.append(lags, job))?;
        self.loaded.insert(series, first..self.gram.len());
        Ok(())
    }

    fn unload(&mut self, series: usize) {
        let Some(gone) = self.loaded.remove(&Some(series)) else { return };
        for later in self.loaded.values_mut().filter(|terms| terms.start >= gone.end) {
            *later = later.start - gone.len()..later.end - gone.len();
        }
        self.gram.remove(gone);
    }

    fn number(&self, term: TermId) -> usize {
        self.loaded[&term.series].start + term.place
    }

    fn numbers(&self, factor: &Factor) -> Vec<usize> {
        factor.terms.iter().map(|&term| self.number(term)).collect()
    }

    fn products(&self, term: usize, others: &[usize]) -> impl Iterator<Item = f64> {
        others.iter().map(move |&other| self.gram.product(term, other))
    }

    /// The model of `series`, which are loaded, by way of a model that is `near` it. Terms that it gains come last.
    pub fn factor(&self, series: &[usize], near: &Factor, job: &Job) -> Result<Factor> {
        let mut factor = near.restricted_to(series);
        let mut numbers = self.numbers(&factor);
        let present: HashSet<usize> = numbers.iter().copied().collect();
        let owners = [None].into_iter().chain(series.iter().copied().map(Some));
        let ids = |series| (0..self.loaded[&series].len()).map(move |place| TermId { series, place });
        let waiting: Vec<TermId> =
            owners.flat_map(ids).filter(|&id| !present.contains(&self.number(id))).collect();
        for panel in waiting.chunks(PANEL) {
            job.check()?;
            let with_model = |&id: &TermId| self.products(self.number(id), &numbers).collect();
            let mut coordinates: Vec<Vec<f64>> = panel.iter().map(with_model).collect();
            factor.triangle.solve_transposed(&mut coordinates);
            for (&id, known) in panel.iter().zip(coordinates) {
                let term = self.number(id);
                let rest =
                    self.products(term, &numbers[known.len()..]).chain([self.gram.product(term, term)]);
                if factor.triangle.push_partly_solved(known, rest, self.gram.product(term, RESPONSE)) {
                    numbers.push(term);
                    factor.terms.push(id);
                }
            }
        }
        Ok(factor)
    }

    /// The values of a model's terms.
    pub fn columns(&self, factor: &Factor) -> Vec<&[f64]> {
        let all = self.gram.terms();
        self.numbers(factor).into_iter().map(|term| all[term]).collect()
    }

    /// The residual sum of squares, or the rounding error of a perfect fit if that is more.
    pub fn rss(&self, factor: &Factor) -> f64 {
        let projection = factor.triangle.projection();
        (self.gram.product(RESPONSE, RESPONSE) - dot(projection, projection)).max(self.least_rss)
    }

    /// In the target's standard deviations, and 0 in rows that do not count.
    pub fn residuals(&self, factor: &Factor) -> Vec<f64> {
        let mut coefficients = vec![0.0; self.gram.len()];
        coefficients[RESPONSE] = 1.0;
        for (term, coefficient) in self.numbers(factor).into_iter().zip(factor.triangle.solve()) {
            coefficients[term] = -coefficient;
        }
        let rows = self.gram.combination(coefficients).into_iter().zip(&self.rows().weights);
        rows.map(|(residual, weight)| residual * weight).collect()
    }
}

//! The built-in model: least squares, Poisson or logit regression on all lags of a set of series.
//!
//! Sets of series go in. Their residuals come out, and the test of one set against another.

mod coincidence;
mod cycles;
mod design;
mod detection;
mod gram;
mod inflation;
mod rows;
mod significance;
mod spectrum;
mod terms;

pub use detection::find_background;
pub use significance::Method;

use super::modules::{LearningModel, Test};
use super::table::{SPARE_ROWS, Table};
use crate::regression::glm::{Family, Problem};
use crate::threads::Job;
use crate::{Error, Result};
use design::{Design, Factor, TermId};
use rows::{Rows, with_holes};
use significance::{Comparison, Fit};
use std::collections::HashMap;
use std::sync::Arc;
use terms::Lags;

/// The most terms in one model: its products then take 200 MB.
const MAX_TERMS: usize = 5000;

#[derive(Debug, Clone, Copy, Default)]
pub struct ModelOptions {
    /// `None` for least squares.
    pub family: Option<Family>,
    pub method: Method,
    /// Whether tests allow for few rows, and for errors that are not independent, alike and normal.
    pub robust: bool,
    /// A model with fewer rows for each term is crowded.
    pub rows_per_term: f64,
}

pub struct Regression<'a> {
    table: &'a Table<'a>,
    options: ModelOptions,
    /// The work on the rows that the last question used.
    workspace: Option<Workspace>,
}

struct Workspace {
    /// The series whose holes shaped the rows.
    holed: Vec<usize>,
    design: Design,
    /// The larger model of the last comparison. The next models are a step or two from it.
    anchor: Factor,
    /// Recent fits, by their sorted series. Each phase compares many models with one.
    fits: HashMap<Vec<usize>, Arc<Fit>>,
    /// The last coefficient of each term, to start Newton's method from.
    starts: HashMap<TermId, f64>,
}

pub(super) fn sorted(series: &[usize]) -> Vec<usize> {
    let mut set = series.to_vec();
    set.sort_unstable();
    set
}

impl<'a> Regression<'a> {
    pub fn new(table: &'a Table<'a>, options: ModelOptions) -> Self {
        Self { table, options, workspace: None }
    }

    /// Takes the workspace whose rows suit `series`. The caller puts it back, unless it fails half way.
    fn take_workspace(&mut self, series: &[usize], job: &Job) -> Result<Workspace> {
        let holed = with_holes(self.table, series);
        if let Some(workspace) = self.workspace.take().filter(|workspace| workspace.holed == holed) {
            return Ok(workspace);
        }
        let design = Design::new(self.table, Rows::new(self.table, &holed, job)?, job)?;
        let anchor = design.factor(&[], &Factor::default(), job)?;
        Ok(Workspace { holed, design, anchor, fits: HashMap::new(), starts: HashMap::new() })
    }

    fn load(&self, workspace: &mut Workspace, series: &[usize], job: &Job) -> Result<()> {
        let table = self.table;
        let terms_of =
            |index| table.columns(index).flat_map(|column| Lags::of_column(table, column)).collect();
        workspace.design.load(series, terms_of, job)
    }

    /// The fit of `series`: a recent one, or one by way of the anchor.
    fn fit(&self, workspace: &mut Workspace, series: &[usize], job: &Job) -> Result<Arc<Fit>> {
        if let Some(fit) = workspace.fits.get(&sorted(series)) {
            return Ok(fit.clone());
        }
        self.load(workspace, series, job)?;
        let factor = workspace.design.factor(series, &workspace.anchor, job)?;
        self.fit_anew(workspace, series, &factor, job)
    }

    fn fit_anew(
        &self,
        workspace: &mut Workspace,
        series: &[usize],
        factor: &Factor,
        job: &Job,
    ) -> Result<Arc<Fit>> {
        let fit = Arc::new(match self.options.family {
            None => self.least_squares(&workspace.design, factor),
            Some(family) => self.glm(family, workspace, factor, job)?,
        });
        // Room for the forward phase's models, and for those that each lack one of the selected series.
        if workspace.fits.len() > 3 * (series.len() + 1) {
            workspace.fits.clear();
        }
        workspace.fits.insert(sorted(series), fit.clone());
        Ok(fit)
    }

    fn least_squares(&self, design: &Design, factor: &Factor) -> Fit {
        let deviance = design.rows().count as f64 * design.rss(factor).ln();
        Fit { rank: factor.terms.len(), deviance, residuals: design.residuals(factor), glm: None }
    }

    fn glm(&self, family: Family, workspace: &mut Workspace, factor: &Factor, job: &Job) -> Result<Fit> {
        let (columns, rows) = (workspace.design.columns(factor), &workspace.design.rows().weights);
        let target = self.table.target.values[self.table.reach()..].iter().zip(rows);
        let target: Vec<f64> = target.map(|(value, row)| if *row > 0.0 { *value } else { 0.0 }).collect();
        let start =
            factor.terms.iter().map(|term| workspace.starts.get(term).copied().unwrap_or(0.0)).collect();
        let (unweighted, needs_wald) = (&factor.triangle, self.options.method != Method::LikelihoodRatio);
        let glm = Problem { family, columns: &columns, target: &target, rows, unweighted, needs_wald }
            .fit(start, job)?;
        workspace.starts = factor.terms.iter().copied().zip(glm.coefficients.iter().copied()).collect();
        let residuals = target.iter().zip(&glm.means).map(|(value, mean)| value - mean).collect();
        Ok(Fit { rank: factor.terms.len(), deviance: glm.deviance, residuals, glm: Some(glm) })
    }

    /// The fit of `all`, which becomes the anchor.
    fn larger_fit(&self, workspace: &mut Workspace, all: &[usize], job: &Job) -> Result<Arc<Fit>> {
        self.load(workspace, all, job)?;
        // A GLM's Wald statistic is read off the end of its factor, so the tested series must come last.
        let needs_order = self.options.family.is_some() && self.options.method != Method::LikelihoodRatio;
        if needs_order {
            workspace.anchor = workspace.design.factor(&all[..all.len() - 1], &workspace.anchor, job)?;
        }
        let factor = workspace.design.factor(all, &workspace.anchor, job)?;
        let fit = match workspace.fits.get(&sorted(all)) {
            Some(fit) if !needs_order => fit.clone(),
            _ => self.fit_anew(workspace, all, &factor, job)?,
        };
        workspace.anchor = factor;
        Ok(fit)
    }
}

impl LearningModel for Regression<'_> {
    fn residuals(&mut self, series: &[usize], job: &Job) -> Result<Vec<f64>> {
        let mut workspace = self.take_workspace(series, job)?;
        if workspace.design.rows().count == 0 {
            return Err(Error::Data(
                "no row has the target and the lags that a model needs: fill the holes, or use a coarser freq=".into(),
            ));
        }
        let fit = self.fit(&mut workspace, series, job)?;
        let unit = if fit.glm.is_some() { 1.0 } else { self.table.target.moments().spread };
        let rows = fit.residuals.iter().zip(&workspace.design.rows().weights);
        let mut residuals = vec![f64::NAN; self.table.reach()];
        residuals.extend(rows.map(|(value, row)| if *row > 0.0 { value * unit } else { f64::NAN }));
        self.workspace = Some(workspace);
        Ok(residuals)
    }

    fn compare(&mut self, base: &[usize], added: usize, job: &Job) -> Result<Option<Test>> {
        let all = [base, &[added]].concat();
        let (mut workspace, terms) = (self.take_workspace(&all, job)?, self.table.terms(&all));
        if workspace.design.rows().count < terms + SPARE_ROWS {
            self.workspace = Some(workspace);
            return Ok(None);
        }
        if terms > MAX_TERMS {
            return Err(Error::Limit(format!(
                "a model would have {terms} terms, and the limit is {MAX_TERMS}: lower default_max_lag, \
                 merge rare categories, or set maximal_selected_size"
            )));
        }
        let larger = self.larger_fit(&mut workspace, &all, job)?;
        let smaller = self.fit(&mut workspace, base, job)?;
        let rows = self.workspace.insert(workspace).design.rows();
        let comparison = Comparison { smaller: &smaller, larger: &larger, rows };
        let nominal_log_p = comparison.nominal_log_p(self.options.method);
        let mut test = Test::exact(nominal_log_p);
        if self.options.robust {
            test.log_p = nominal_log_p.max(comparison.robust_log_p(self.options.family, self.table));
        }
        test.crowded = (rows.count as f64) < self.options.rows_per_term * larger.rank as f64;
        Ok(Some(test))
    }
}

//! The built-in model: least squares, Poisson or logit regression on all lags of a set of series.

use super::design::{Design, TermId};
use super::inflation::serial_factor;
use super::modules::{LearningModel, Test};
use super::rows::{Rows, with_holes};
use super::search::sorted;
use super::table::{Column, SPARE_ROWS, Table};
use crate::regression::glm::{Family, Glm, Problem};
use crate::regression::tails::{self, Split};
use crate::threads::Job;
use crate::{Error, Result};
use std::collections::HashMap;

/// The most terms in one model: its products then take 200 MB.
const MAX_TERMS: usize = 5000;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Method {
    #[default]
    LikelihoodRatio,
    F,
    Wald,
}

#[derive(Debug, Clone, Copy, Default)]
pub struct ModelOptions {
    /// `None` for least squares.
    pub family: Option<Family>,
    pub method: Method,
    /// Whether tests allow for few rows, overdispersed counts and errors that follow each other.
    pub robust: bool,
}

pub struct Regression<'a> {
    table: &'a Table<'a>,
    options: ModelOptions,
    /// The design in use, with the series whose holes shaped its rows.
    design: Option<(Vec<usize>, Design<'a>)>,
    starts: WarmStarts,
}

/// Coefficients to start Newton's method from.
#[derive(Default)]
struct WarmStarts {
    by_set: HashMap<Vec<usize>, HashMap<TermId, f64>>,
    latest: Vec<usize>,
}

struct Fit {
    rank: usize,
    /// -2 log-likelihood, up to a constant.
    deviance: f64,
    /// 0 in rows that do not count; empty where they were not asked for.
    residuals: Vec<f64>,
    glm: Option<Glm>,
}

impl<'a> Regression<'a> {
    pub fn new(table: &'a Table<'a>, options: ModelOptions) -> Self {
        Self { table, options, design: None, starts: WarmStarts::default() }
    }

    fn terms(&self, series: &[usize]) -> usize {
        let widths: usize =
            series.iter().flat_map(|&index| self.table.columns(index)).map(Column::width).sum();
        1 + (widths + usize::from(self.table.autoregressive)) * self.table.lags.len()
    }

    /// Takes the design whose rows suit `series`. The caller puts it back.
    fn take_design(&mut self, series: &[usize], job: &Job) -> Result<(Vec<usize>, Design<'a>)> {
        let holed = with_holes(self.table, series);
        match self.design.take().filter(|(known, _)| *known == holed) {
            Some(design) => Ok(design),
            None => Rows::new(self.table, &holed, job).map(|rows| (holed, Design::new(self.table, rows))),
        }
    }

    fn fit(&mut self, design: &mut Design, series: &[usize], with_residuals: bool, job: &Job) -> Result<Fit> {
        design.select(series, job)?;
        let (ids, columns) = design.selected();
        let Some(family) = self.options.family else {
            let residuals = if with_residuals { design.residuals() } else { Vec::new() };
            let deviance = design.rows.count as f64 * design.rss().ln();
            return Ok(Fit { rank: ids.len(), deviance, residuals, glm: None });
        };
        let rows = &design.rows.weights;
        let target = self.table.target.values[self.table.reach()..].iter().zip(rows);
        let target: Vec<f64> = target.map(|(value, row)| if *row > 0.0 { *value } else { 0.0 }).collect();
        let (set, starts) = (sorted(series), &mut self.starts);
        let known = starts.by_set.get(&set).or_else(|| starts.by_set.get(&starts.latest));
        let warm =
            ids.iter().map(|id| known.and_then(|known| known.get(id)).copied().unwrap_or(0.0)).collect();
        let glm = Problem { family, columns: &columns, target: &target, rows }.fit(warm, job)?;
        starts
            .by_set
            .insert(set.clone(), ids.iter().copied().zip(glm.coefficients.iter().copied()).collect());
        starts.latest = set;
        let residuals = target.iter().zip(&glm.means).map(|(value, mean)| value - mean).collect();
        Ok(Fit { rank: ids.len(), deviance: glm.deviance, residuals, glm: Some(glm) })
    }

    fn test(&self, smaller: &Fit, larger: &Fit, rows: usize) -> Test {
        let (count, added) = (rows as f64, larger.rank.saturating_sub(smaller.rank) as f64);
        let spare = count - larger.rank as f64;
        let ratio = (smaller.deviance - larger.deviance).max(0.0);
        let wald = || match &larger.glm {
            // Under separation Wald's statistic collapses, while the likelihood ratio still holds.
            Some(glm) => glm.wald(smaller.rank).unwrap_or(ratio),
            None => spare * (ratio / count).exp_m1(),
        };
        let f_test = |statistic: f64| {
            Split { explained: statistic, unexplained: spare, degrees: (added, spare) }.log_p()
        };
        let log_p = |method: Method, inflation: f64| match method {
            Method::LikelihoodRatio => tails::chi_squared(ratio / inflation, added),
            Method::Wald => tails::chi_squared(wald() / inflation, added),
            Method::F => f_test(wald() / inflation),
        };
        let nominal_log_p = log_p(self.options.method, 1.0);
        if !self.options.robust {
            return Test::exact(nominal_log_p);
        }
        let reach = self.table.reach();
        let serial =
            if reach > 0 { serial_factor(&smaller.residuals, &larger.residuals, rows, reach) } else { 1.0 };
        let log_p = match (self.options.family, &larger.glm) {
            (Some(Family::Poisson), Some(glm)) => {
                log_p(self.options.method, serial * dispersion(&larger.residuals, &glm.means, spare))
            }
            (Some(_), _) => log_p(self.options.method, serial),
            // For least squares the three tests order models alike, and F is their exact law.
            (None, _) => log_p(Method::F, serial),
        };
        Test { log_p: log_p.max(nominal_log_p), nominal_log_p }
    }
}

/// How much more counts vary than a Poisson law allows: Pearson's estimate, and at least 1.
fn dispersion(residuals: &[f64], means: &[f64], spare: f64) -> f64 {
    let rows = residuals.iter().zip(means).filter(|(_, mean)| **mean > 0.0);
    (rows.map(|(residual, mean)| residual * residual / mean).sum::<f64>() / spare).max(1.0)
}

impl LearningModel for Regression<'_> {
    fn residuals(&mut self, series: &[usize], job: &Job) -> Result<Vec<f64>> {
        let (holed, mut design) = self.take_design(series, job)?;
        if design.rows.count == 0 {
            return Err(Error::Data(
                "no row has the target and the lags that a model needs: fill the holes, or use a coarser freq=".into(),
            ));
        }
        design.load(series, job)?;
        let fit = self.fit(&mut design, series, true, job)?;
        let mut residuals = vec![f64::NAN; self.table.reach()];
        let rows = fit.residuals.iter().zip(&design.rows.weights);
        residuals.extend(rows.map(|(value, row)| if *row > 0.0 { *value } else { f64::NAN }));
        self.design = Some((holed, design));
        Ok(residuals)
    }

    fn compare(&mut self, base: &[usize], added: usize, job: &Job) -> Result<Option<Test>> {
        let all = [base, &[added]].concat();
        let (holed, mut design) = self.take_design(&all, job)?;
        let (terms, mut test) = (self.terms(&all), None);
        if design.rows.count >= terms + SPARE_ROWS {
            if terms > MAX_TERMS {
                return Err(Error::Limit(format!(
                    "a model would have {terms} terms, and the limit is {MAX_TERMS}: lower default_max_lag, \
                     merge rare categories, or set maximal_selected_size"
                )));
            }
            design.load(&all, job)?;
            let smaller = self.fit(&mut design, base, self.options.robust, job)?;
            let larger = self.fit(&mut design, &all, self.options.robust, job)?;
            test = Some(self.test(&smaller, &larger, design.rows.count));
        }
        self.design = Some((holed, design));
        Ok(test)
    }
}

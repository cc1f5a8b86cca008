//! Poisson and logit regression, by Newton's method from a warm start.

use super::least_squares::add_fitted_values;
use super::products::{add_scaled, cross_products, dot, lower_gram};
use super::triangle::Triangle;
use crate::Result;
use crate::threads::Job;

const MAX_STEPS: usize = 100;
const MAX_HALVINGS: usize = 30;
/// The fit has converged once a step promises less deviance than this.
const CONVERGED: f64 = 1e-16;
/// Below this promise, slow progress means that coefficients are running off to infinity.
const NEGLIGIBLE: f64 = 1e-8;
/// Near an optimum, each step promises far less than this share of the one before.
const SLOW: f64 = 0.1;
/// The deviance's relative rounding error. The last steps gain less.
const ROUNDING: f64 = 1e-11;
/// The bounds of a starting mean or odds, whose logarithm must be finite, and of a product that must not overflow.
const TINY: f64 = 1e-15;
const HUGE: f64 = 1e300;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Family {
    Poisson,
    Logit,
}

impl Family {
    pub fn variance(self, mean: f64) -> f64 {
        match self {
            Self::Poisson => mean,
            Self::Logit => mean * (1.0 - mean),
        }
    }

    fn link(self, mean: f64) -> f64 {
        let odds = if self == Self::Logit { mean / (1.0 - mean) } else { mean };
        odds.clamp(TINY, HUGE).ln()
    }
}

pub struct Problem<'a> {
    pub family: Family,
    /// The first is the intercept's, all ones.
    pub columns: &'a [&'a [f64]],
    pub target: &'a [f64],
    /// 1 for each row that counts, and 0 for the others.
    pub rows: &'a [f64],
}

pub struct Glm {
    pub coefficients: Vec<f64>,
    /// 0 in rows that do not count.
    pub means: Vec<f64>,
    pub deviance: f64,
    /// The factor of the information matrix; `None` where the columns separate the target.
    information: Option<Triangle>,
}

impl Glm {
    /// Wald's statistic for the columns from `first` on. It has no meaning under separation.
    pub fn wald(&self, first: usize) -> Option<f64> {
        let scores = self.information.as_ref()?.times(&self.coefficients);
        Some(dot(&scores[first..], &scores[first..]))
    }
}

impl Problem<'_> {
    /// Starts from `warm`, unless the intercept alone does better.
    pub fn fit(&self, warm: Vec<f64>, job: &Job) -> Result<Glm> {
        let logs: Vec<f64> = self.target.iter().map(|&y| if y > 1.0 { y.ln() } else { 0.0 }).collect();
        let mut cold = vec![0.0; self.columns.len()];
        cold[0] = self.family.link(dot(self.target, self.rows) / dot(self.rows, self.rows));
        let (warm, cold) = (self.evaluate(warm, &logs), self.evaluate(cold, &logs));
        let mut fit = if warm.deviance < cold.deviance { warm } else { cold };
        let mut last_promise = f64::INFINITY;
        for _ in 0..MAX_STEPS {
            let (information, step) = self.newton_step(&fit.means, job)?;
            let promise = dot(information.projection(), information.projection());
            if promise < CONVERGED {
                let regular = information.projection().len() == step.len() && fit.deviance > NEGLIGIBLE;
                if regular {
                    fit.information = Some(information);
                }
                break;
            }
            if promise < NEGLIGIBLE && promise > SLOW * last_promise {
                break;
            }
            last_promise = promise;
            let tried = |halvings| {
                let mut coefficients = fit.coefficients.clone();
                add_scaled(&mut coefficients, 0.5_f64.powi(halvings as i32), &step);
                self.evaluate(coefficients, &logs)
            };
            let tolerated = fit.deviance + ROUNDING * (1.0 + fit.deviance);
            match (0..MAX_HALVINGS).map(tried).find(|next| next.deviance <= tolerated) {
                Some(next) => fit = next,
                None => break,
            }
        }
        Ok(fit)
    }

    fn newton_step(&self, means: &[f64], job: &Job) -> Result<(Triangle, Vec<f64>)> {
        let weights: Vec<f64> = means.iter().map(|&mean| self.family.variance(mean)).collect();
        let misses: Vec<f64> =
            (self.target.iter().zip(self.rows).zip(means)).map(|((y, row), mean)| y * row - mean).collect();
        let mut gradient = vec![0.0; self.columns.len()];
        cross_products(&[&misses], self.columns, &mut gradient);
        // Weights that vanish can leave a column nothing to say: it then stays where it is.
        let products = lower_gram(self.columns, 0, Some(&weights), job)?;
        let (information, moving) = Triangle::of(&products, &gradient, job)?;
        let mut step = vec![0.0; self.columns.len()];
        moving.into_iter().zip(information.solve()).for_each(|(index, change)| step[index] = change);
        Ok((information, step))
    }

    /// `logs` holds the logarithm of each count, and 0 for a count of 0.
    fn evaluate(&self, coefficients: Vec<f64>, logs: &[f64]) -> Glm {
        let mut means = vec![0.0; self.target.len()];
        add_fitted_values(&mut means, self.columns, &coefficients);
        // The logit's terms ln(1 + e) gather in a product, which saves a logarithm per row.
        let (mut loss, mut product) = (0.0, 1.0_f64);
        for (row, value) in means.iter_mut().enumerate() {
            let (linear, y) = (*value, self.target[row]);
            if self.rows[row] == 0.0 {
                *value = 0.0;
            } else if self.family == Family::Poisson {
                *value = linear.exp();
                loss += (*value - y) - y * (linear - logs[row]);
            } else {
                let small = (-linear.abs()).exp();
                *value = if linear > 0.0 { 1.0 } else { small } / (1.0 + small);
                loss += linear.max(0.0) - y * linear;
                product *= 1.0 + small;
                if product > HUGE {
                    loss += std::mem::replace(&mut product, 1.0).ln();
                }
            }
        }
        Glm { coefficients, means, deviance: 2.0 * (loss + product.ln()), information: None }
    }
}

//! Poisson and logit regression, from a warm start: by BFGS, and by Newton's method where that is slow.

use super::least_squares::add_fitted_values;
use super::products::{add_scaled, cross_products, dot, lower_gram};
use super::triangle::Triangle;
use crate::Result;
use crate::elementary::{exp, ln_1p};
use crate::simd::vectorised;
use crate::threads::Job;

const MAX_STEPS: usize = 100;
/// Weights that differ widely from row to row take BFGS longer than this.
const MAX_SECANT_STEPS: usize = 40;
const MAX_HALVINGS: usize = 30;
/// The fit has converged once a step promises less deviance than this.
const CONVERGED: f64 = 1e-16;
/// Below this promise, slow progress means that coefficients are running off to infinity.
const NEGLIGIBLE: f64 = 1e-8;
/// Near an optimum, each step promises far less than this share of the one before.
const SLOW: f64 = 0.1;
/// The deviance's relative rounding error. The last steps gain less.
const ROUNDING: f64 = 1e-11;
/// The bounds of a starting mean or odds, whose logarithm must be finite.
const TINY: f64 = 1e-15;
const HUGE: f64 = 1e300;
const MOST_EXPONENT: f64 = 690.0;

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
    /// The factor of the columns' products on those rows.
    pub unweighted: &'a Triangle,
    pub needs_wald: bool,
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
        if self.descend(&mut fit, &logs, job)? && !self.needs_wald {
            return Ok(fit);
        }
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
            match self.step_from(&fit, &step, &logs) {
                Some(next) => fit = next,
                None => break,
            }
        }
        Ok(fit)
    }

    /// Whether it converges. A step takes two passes over the columns, where Newton's takes one for each column.
    fn descend(&self, fit: &mut Glm, logs: &[f64], job: &Job) -> Result<bool> {
        let mut gradient = self.gradient(&fit.means);
        let mut secants: Vec<Secant> = Vec::new();
        for _ in 0..MAX_SECANT_STEPS {
            job.check()?;
            let weight = fit.means.iter().map(|&mean| self.family.variance(mean)).sum::<f64>()
                / dot(self.rows, self.rows);
            let mut step = gradient.clone();
            let shares: Vec<f64> = secants.iter().rev().map(|secant| secant.remove_from(&mut step)).collect();
            step = self.unweighted.solve_for(step).iter().map(|value| value / weight).collect();
            for (secant, share) in secants.iter().zip(shares.iter().rev()) {
                let back = dot(&secant.fall, &step) / secant.curvature;
                add_scaled(&mut step, share - back, &secant.step);
            }
            if dot(&gradient, &step) < CONVERGED {
                return Ok(fit.deviance > NEGLIGIBLE);
            }
            let Some(next) = self.step_from(fit, &step, logs) else { break };
            let next_gradient = self.gradient(&next.means);
            let less =
                |one: &[f64], other: &[f64]| one.iter().zip(other).map(|(one, other)| one - other).collect();
            let (step, fall): (Vec<f64>, Vec<f64>) =
                (less(&next.coefficients, &fit.coefficients), less(&gradient, &next_gradient));
            let curvature = dot(&step, &fall);
            (*fit, gradient) = (next, next_gradient);
            if curvature <= 0.0 {
                break;
            }
            secants.push(Secant { step, fall, curvature });
        }
        Ok(false)
    }

    /// The first of a step's halvings that does no harm.
    fn step_from(&self, fit: &Glm, step: &[f64], logs: &[f64]) -> Option<Glm> {
        let tried = |halvings: usize| {
            let mut coefficients = fit.coefficients.clone();
            add_scaled(&mut coefficients, 0.5_f64.powi(halvings as i32), step);
            self.evaluate(coefficients, logs)
        };
        let tolerated = fit.deviance + ROUNDING * (1.0 + fit.deviance);
        (0..MAX_HALVINGS).map(tried).find(|next| next.deviance <= tolerated)
    }

    /// That of the log-likelihood.
    fn gradient(&self, means: &[f64]) -> Vec<f64> {
        let misses: Vec<f64> =
            (self.target.iter().zip(self.rows).zip(means)).map(|((y, row), mean)| y * row - mean).collect();
        let mut gradient = vec![0.0; self.columns.len()];
        cross_products(&[&misses], self.columns, &mut gradient);
        gradient
    }

    fn newton_step(&self, means: &[f64], job: &Job) -> Result<(Triangle, Vec<f64>)> {
        let weights: Vec<f64> = means.iter().map(|&mean| self.family.variance(mean)).collect();
        let gradient = self.gradient(means);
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
        let mut losses = vec![0.0; means.len()];
        vectorised(
            #[inline(always)]
            || {
                let rows = means.iter_mut().zip(&mut losses).zip(self.target.iter().zip(logs).zip(self.rows));
                if self.family == Family::Poisson {
                    for ((value, loss), ((y, log), row)) in rows {
                        let mean = exp(value.clamp(-MOST_EXPONENT, MOST_EXPONENT)) * row;
                        (*value, *loss) = (mean, mean - row * (y + y * (*value - log)));
                    }
                    return;
                }
                for ((value, loss), ((y, _), row)) in rows {
                    let (linear, small) = (*value, exp(-value.abs().min(MOST_EXPONENT)));
                    *value = row * if linear > 0.0 { 1.0 } else { small } / (1.0 + small);
                    *loss = row * (linear.max(0.0) - y * linear + ln_1p(small));
                }
            },
        );
        Glm { coefficients, means, deviance: 2.0 * dot(&losses, self.rows), information: None }
    }
}

/// A step, and how far the gradient fell along it.
struct Secant {
    step: Vec<f64>,
    fall: Vec<f64>,
    curvature: f64,
}

impl Secant {
    /// Takes its part out of a gradient, and gives that part's size.
    fn remove_from(&self, gradient: &mut [f64]) -> f64 {
        let share = dot(&self.step, gradient) / self.curvature;
        add_scaled(gradient, -share, &self.fall);
        share
    }
}

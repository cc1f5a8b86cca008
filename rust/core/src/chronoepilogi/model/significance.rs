//! Whether the larger of two nested models is better by more than chance.
//!
//! The textbook tests take the errors for independent, alike and normal. The robust one asks how large
//! a share of the errors such errors would need to lose for the same evidence, and tests that share.

use super::coincidence::normal_deviate;
use super::inflation::{serial_factor, variance_factor};
use super::rows::Rows;
use crate::chronoepilogi::table::Table;
use crate::regression::glm::{Family, Glm};
use crate::regression::products::dot;
use crate::regression::tails::{self, Split};

/// A row whose fitted variance is lower is fitted perfectly, and its residual is rounding error.
const LEAST_VARIANCE: f64 = 1e-12;
/// However slow the errors, a column's lags keep this many degrees of freedom: a level and a slope, or a wave.
const SLOW_DEGREES: f64 = 2.0;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Method {
    #[default]
    LikelihoodRatio,
    F,
    Wald,
}

pub struct Fit {
    pub rank: usize,
    /// -2 log-likelihood, up to a constant.
    pub deviance: f64,
    /// 0 in rows that do not count.
    pub residuals: Vec<f64>,
    pub glm: Option<Glm>,
}

pub struct Comparison<'a> {
    pub smaller: &'a Fit,
    pub larger: &'a Fit,
    pub rows: &'a Rows,
}

impl Comparison<'_> {
    /// The terms that were added, and the rows that the larger model leaves free.
    fn degrees(&self) -> (f64, f64) {
        let added = self.larger.rank.saturating_sub(self.smaller.rank);
        (added as f64, (self.rows.count - self.larger.rank) as f64)
    }

    pub fn nominal_log_p(&self, method: Method) -> f64 {
        let (added, free) = self.degrees();
        let ratio = (self.smaller.deviance - self.larger.deviance).max(0.0);
        let wald = || match &self.larger.glm {
            // Under separation Wald's statistic collapses, while the likelihood ratio still holds.
            Some(glm) => glm.wald(self.smaller.rank).unwrap_or(ratio),
            None => free * (ratio / self.rows.count as f64).exp_m1(),
        };
        match method {
            Method::LikelihoodRatio => tails::chi_squared(ratio, added),
            Method::Wald => tails::chi_squared(wald(), added),
            Method::F => Split { explained: wald(), unexplained: free, degrees: (added, free) }.log_p(),
        }
    }

    /// The F test of the share of the errors that the added series explains, less what it owes to heavy
    /// tails, to a variance that changes with time, and to errors that follow each other.
    pub fn robust_log_p(&self, family: Option<Family>, table: &Table) -> f64 {
        let errors = self.in_deviations(&self.smaller.residuals, family);
        let left = self.in_deviations(&self.larger.residuals, family);
        let gain: Vec<f64> = errors.iter().zip(&left).map(|(error, left)| error - left).collect();
        let share = dot(&errors, &gain).powi(2) / (dot(&errors, &errors) * dot(&gain, &gain));
        if !share.is_normal() {
            return 0.0;
        }
        let (share, count) = (share.min(1.0), self.rows.count as f64);
        let deviate =
            normal_deviate(&self.rows.kept(&errors), &self.rows.kept(&gain), (count * share).sqrt());
        let mut explained = deviate.powi(2) / count;
        let (mut added, free) = self.degrees();
        if table.is_sequential() {
            let period = table.background.period_of_variance;
            // Only the errors that are left have a variance to speak of.
            let uneven = share + (1.0 - share) * variance_factor(&left, &gain, self.rows, period);
            let serial = serial_factor(&errors, &gain, share);
            explained /= uneven * serial;
            // Slow errors inflate only the slow combinations of the lags, and the others then hardly count.
            added = added.min(added / serial + SLOW_DEGREES * added / table.target.lags.len() as f64);
        }
        Split { explained, unexplained: 1.0 - explained, degrees: (added, free) }.log_p()
    }

    /// For a GLM, each residual over the standard deviation that the smaller model gives its row.
    fn in_deviations(&self, residuals: &[f64], family: Option<Family>) -> Vec<f64> {
        let (Some(family), Some(glm)) = (family, &self.smaller.glm) else { return residuals.to_vec() };
        let deviation = |mean: f64| family.variance(mean).max(LEAST_VARIANCE).sqrt();
        residuals.iter().zip(&glm.means).map(|(residual, &mean)| residual / deviation(mean)).collect()
    }
}

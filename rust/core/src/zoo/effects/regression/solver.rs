//! The coefficients of one series, from its evidence and priors.

use super::evidence::{Estimate, Evidence};
use super::shrinkage::{
    CoefficientPrior, GroupVariance, Posterior, SWEEPS, VARIANCE_INFLATION, free_share, grouped, own_share,
};
use crate::regression::triangle::Triangle;
use crate::simd::vectorised;
use crate::zoo::effects::columns::EffectTerm;
use std::ops::Range;

/// A group's variance starts at this many times that of its best estimate, so that it can show what it explains.
const FIRST_ODDS: f64 = 8.0;
/// One pass takes the noise down to this share of its variance at most, as its weights are then out of date.
const LEAST_LEFT: f64 = 0.02;

/// Coordinate ascent. Predictors can be nearly collinear, as a price and its promotion are, and so can the windows of one
/// holiday. So they move together.
struct Solver<'a> {
    evidence: &'a mut Evidence,
    priors: &'a [CoefficientPrior],
    /// The prior means.
    means: Vec<f64>,
    shares: Vec<f64>,
    /// The prior variance of each predictor's term.
    variances: Vec<f64>,
    spreads: Vec<GroupVariance>,
    spread_of: Vec<usize>,
    posteriors: Vec<Posterior>,
    /// What the evidence's precisions are multiplied by, now that the terms have explained some of the noise.
    clarity: f64,
}

/// The terms are sorted as far as the predictors go. `evidence` is left at the solution.
pub fn solve(evidence: &mut Evidence, priors: &[CoefficientPrior]) -> Vec<Posterior> {
    let joint = evidence
        .terms
        .iter()
        .take_while(|term| {
            matches!(
                term,
                EffectTerm::Drift
                    | EffectTerm::Predictor { .. }
                    | EffectTerm::Age(_)
                    | EffectTerm::Window { .. }
            )
        })
        .count();

    let mut solver = Solver::new(evidence, priors);
    vectorised(
        #[inline(always)]
        || {
            for sweep in 1..=SWEEPS + 1 {
                solver.move_together(0..joint);

                for term in joint..priors.len() {
                    solver.move_alone(term);
                }
                solver.spreads.iter_mut().for_each(|spread| spread.update(sweep));
                solver.measure_noise();
                if sweep > 1 && solver.is_idle() {
                    break;
                }
            }
        },
    );
    let mut posteriors = solver.posteriors;
    for (posterior, prior) in posteriors.iter_mut().zip(priors) {
        posterior.variance += prior.panel_prior.map_or(0.0, |panel_prior| panel_prior.mean_variance)
            * (1.0 - posterior.own_share).powi(2);
    }
    posteriors
}

impl<'a> Solver<'a> {
    fn new(evidence: &'a mut Evidence, priors: &'a [CoefficientPrior]) -> Self {
        let (groups, spread_of) = grouped(&evidence.terms);
        let shares: Vec<f64> = evidence.terms.iter().map(EffectTerm::variance_share).collect();
        let (mut precisions, mut expected) = (vec![0.0_f64; groups.len()], vec![None; groups.len()]);
        for (term, &group) in spread_of.iter().enumerate() {
            precisions[group] = precisions[group].max(evidence.precision(term) * shares[term]);
            expected[group] = priors[term]
                .panel_prior
                .map(|panel_prior| panel_prior.spread.max(expected[group].unwrap_or(0.0)))
                .or(expected[group]);
        }
        let noise = |precision: f64| if precision > 0.0 { FIRST_ODDS / precision } else { 0.0 };
        let spreads: Vec<GroupVariance> = precisions
            .into_iter()
            .zip(expected)
            .map(|(precision, expected)| GroupVariance::new(noise(precision), expected))
            .collect();
        let means: Vec<f64> = priors
            .iter()
            .map(|prior| prior.panel_prior.map_or(0.0, |panel_prior| panel_prior.mean))
            .collect();
        let first =
            |term: usize| spreads[spread_of[term]].variance + (evidence.values[term] - means[term]).powi(2);
        let variances = (0..priors.len()).map(first).collect();
        Self {
            evidence,
            priors,
            means,
            shares,
            variances,
            spreads,
            spread_of,
            posteriors: vec![Posterior::default(); priors.len()],
            clarity: VARIANCE_INFLATION.recip(),
        }
    }

    /// Effects that are not yet fitted pass for noise, and fitted ones take some noise with them.
    fn measure_noise(&mut self) {
        let Evidence { squares, count, .. } = *self.evidence;
        if count > 0.0 {
            let left = (squares / count).clamp(LEAST_LEFT, 1.0);
            self.clarity = free_share(&self.posteriors, count) / left / VARIANCE_INFLATION;
        }
    }

    /// Whether all but the drift has vanished.
    fn is_idle(&self) -> bool {
        let is_idle = |term: usize| {
            self.spreads[self.spread_of[term]].has_vanished()
                && self.posteriors[term].value == self.means[term]
        };
        (0..self.priors.len()).all(|term| self.evidence.terms[term] == EffectTerm::Drift || is_idle(term))
    }

    #[inline(always)]
    fn move_alone(&mut self, term: usize) {
        let (mean, spread) = (self.means[term], &mut self.spreads[self.spread_of[term]]);
        if spread.has_vanished() {
            self.posteriors[term] = Posterior { value: mean, variance: 0.0, own_share: 0.0 };
            return self.evidence.move_to(term, mean);
        }
        let Estimate { value, precision } = self.evidence.estimate(term);
        let estimate = Estimate { value: value - mean, precision: precision * self.clarity };
        let variance = spread.admit(estimate, self.shares[term]);
        let own_share = own_share(estimate, variance);
        let value = mean + own_share * estimate.value;
        self.posteriors[term] = Posterior { value, variance: variance * (1.0 - own_share), own_share };
        self.evidence.move_to(term, value);
    }

    /// A coefficient of the wrong sign is held at 0, and the others are solved for again.
    fn move_together(&mut self, terms: Range<usize>) {
        let vanished = |term: usize| self.spreads[self.spread_of[term]].has_vanished();
        let deviation = |term: usize| {
            if vanished(term) { 0.0 } else { self.variances[term].min(self.priors[term].ceiling).sqrt() }
        };
        let mut deviations: Vec<f64> = terms.clone().map(deviation).collect();
        let mut means = self.means[terms.clone()].to_vec();
        let posteriors = loop {
            let posteriors = joint_posteriors(self.evidence, self.clarity, &means, &deviations);
            let Some(wrong) =
                terms.clone().find(|&term| posteriors[term].value * self.priors[term].direction < 0.0)
            else {
                break posteriors;
            };
            (means[wrong], deviations[wrong]) = (0.0, 0.0);
        };
        for (term, posterior) in terms.zip(posteriors) {
            if posterior.own_share > 0.0 {
                // What the evidence alone says, once the other terms have had their say.
                let value = (posterior.value - means[term]) / posterior.own_share;
                let estimate = Estimate { value, precision: posterior.own_share / posterior.variance };
                self.variances[term] = self.spreads[self.spread_of[term]].admit(estimate, 1.0);
            }
            self.posteriors[term] = posterior;
            self.evidence.move_to(term, posterior.value);
        }
    }
}

/// The exact posterior of the first terms, with all later ones held where they are.
fn joint_posteriors(evidence: &Evidence, clarity: f64, means: &[f64], deviations: &[f64]) -> Vec<Posterior> {
    // The information is in single precision, so it may fall short of positive by this share.
    const ROUNDING: f64 = 1e-5;
    let (count, mut triangle) = (means.len(), Triangle::default());
    for term in 0..count {
        let (mut products, mut pull) = (Vec::with_capacity(term + 1), clarity * evidence.gradient[term]);
        for (other, &information) in evidence.row(term)[..count].iter().enumerate() {
            let product = clarity * f64::from(information) * if other == term { 1.0 + ROUNDING } else { 1.0 };
            pull += product * (evidence.values[other] - means[other]);
            if other <= term {
                products.push(product * deviations[term] * deviations[other] + f64::from(other == term));
            }
        }
        // A term that rounding has left no room for keeps its prior.
        if !triangle.push_products(products, pull * deviations[term]) {
            triangle.push((0..=term).map(|other| f64::from(other == term)).collect(), 0.0);
        }
    }
    let (steps, variances) = (triangle.solve(), triangle.variances());
    let posterior = |term: usize| {
        let left = variances[term].clamp(f64::EPSILON, 1.0);
        Posterior {
            value: means[term] + deviations[term] * steps[term],
            variance: left * deviations[term].powi(2),
            own_share: 1.0 - left,
        }
    };
    (0..count).map(posterior).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::zoo::effects::regression::PanelPrior;

    const FREE: CoefficientPrior =
        CoefficientPrior { panel_prior: None, ceiling: f64::INFINITY, direction: 0.0 };

    fn solved(values: &[f64], prior: CoefficientPrior) -> Vec<f64> {
        let mut evidence = Evidence::default();
        let term = |day: usize| EffectTerm::Date { month: 3, day: day as u8 + 1 };
        evidence.extend(
            values
                .iter()
                .enumerate()
                .map(|(day, &value)| (term(day), Estimate { value, precision: 1.0 }))
                .collect(),
        );
        solve(&mut evidence, &vec![prior; values.len()]).iter().map(|posterior| posterior.value).collect()
    }

    #[test]
    fn noise_vanishes_and_a_large_effect_among_it_escapes() {
        let mut values = [0.5, -1.2, 0.3, 1.4, -0.8, 0.1, -0.4, 0.9, -1.0, 0.2];
        assert_eq!(solved(&values, FREE), [0.0; 10]);
        values[0] = 30.0;
        let sizes = solved(&values, FREE);
        assert!(
            sizes[0] > 29.5
                && sizes[1..].iter().zip(&values[1..]).all(|(size, value)| size.abs() < value.abs())
        );
    }

    #[test]
    fn weak_evidence_leans_on_like_series() {
        let panel_prior = Some(PanelPrior { mean: 0.5, mean_variance: 0.0, spread: 0.01 });
        assert!(
            solved(&[-0.3, 1.1], CoefficientPrior { panel_prior, ..FREE })
                .iter()
                .all(|size| (size - 0.5).abs() < 0.1)
        );
    }
}

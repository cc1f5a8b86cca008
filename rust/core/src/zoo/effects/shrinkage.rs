//! From evidence to coefficients. Each group of terms has a prior variance that is learned from the evidence, so a
//! group that does nothing vanishes, and a term far beyond its group escapes the shrinkage.

use super::columns::{Cycle, Family, Group, Term};
use super::design::{Estimate, Evidence};
use crate::simd::vectorised;
use std::ops::Range;

/// A term more standard deviations than this from its prior is not like the others of its group.
const ESCAPE: f64 = 3.0;
/// How many terms the expected variance is worth: that of 0 for a lone series, and that of like series.
const LONE_TRUST: f64 = 0.5;
const SHARED_TRUST: f64 = 3.0;
/// A group must raise the log likelihood by this much, or it vanishes.
const LEAST_GAIN: f64 = 1.0;
/// The variance of how strongly a series follows a pattern of like series, where 1 is as they do.
const LOADING_VARIANCE: f64 = 0.25;
/// Passes over all terms. Groups are judged after half of them, and after the last.
pub const SWEEPS: usize = 10;

/// What like series say of a coefficient.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Belief {
    pub mean: f64,
    /// The variance of `mean` itself.
    pub doubt: f64,
    /// The variance of its group's coefficients about their means.
    pub spread: f64,
}

/// What is known of a coefficient before the series' own evidence.
#[derive(Debug, Clone, Copy)]
pub struct Prior {
    pub belief: Option<Belief>,
    /// The most that its variance can be.
    pub ceiling: f64,
    /// The sign that it must have, or 0.
    pub direction: f64,
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Posterior {
    pub value: f64,
    pub variance: f64,
    /// The weight of the series' own evidence.
    pub own_share: f64,
}

/// The prior variance of a group, with the sums from which its next value follows (MacKay's update).
#[derive(Debug, Clone, Default)]
pub struct Spread {
    pub variance: f64,
    expected: f64,
    trust: f64,
    squares: f64,
    freedom: f64,
    /// What the group adds to the log likelihood, while it is being judged.
    gain: Option<f64>,
    has_vanished: bool,
}

impl Spread {
    /// It starts at `noise`, the variance of an estimate, where prior and evidence weigh the same.
    pub fn new(noise: f64, expected: Option<f64>) -> Self {
        let trust = if expected.is_some() { SHARED_TRUST } else { LONE_TRUST };
        let expected = expected.unwrap_or(0.0);
        Self { variance: expected + noise, expected, trust, ..Self::default() }
    }

    pub fn has_vanished(&self) -> bool {
        self.has_vanished
    }

    /// Counts an estimate of a distance from the prior mean, and gives the prior variance that holds for it.
    #[inline(always)]
    pub fn admit(&mut self, estimate: Estimate, share: f64) -> f64 {
        let variance = self.variance * share;
        if self.has_vanished || estimate.precision <= 0.0 {
            return variance;
        }
        let (noise, square) = (estimate.precision.recip(), estimate.value * estimate.value);
        let (limit, weight) = (ESCAPE * ESCAPE * (variance + noise), variance / (variance + noise));
        self.squares += weight * weight * square.min(limit) / share;
        self.freedom += weight;
        let own = variance + (square - limit).max(0.0);
        if let Some(gain) = &mut self.gain {
            *gain += 0.5 * (square / noise - square / (own + noise) - (own / noise).ln_1p());
        }
        own
    }

    /// Takes back the degrees of freedom that the means of these estimates have used.
    pub fn discount(&mut self, freedom: f64) {
        self.freedom -= freedom;
    }

    /// Call it after each sweep, counted from 1.
    pub fn update(&mut self, sweep: usize) {
        self.variance = (self.squares + self.trust * self.expected) / (self.freedom.max(0.0) + self.trust);
        (self.squares, self.freedom) = (0.0, 0.0);
        if self.has_vanished || self.expected == 0.0 && self.gain.is_some_and(|gain| gain < LEAST_GAIN) {
            (self.variance, self.has_vanished) = (0.0, true);
        }
        self.gain = [SWEEPS / 2, SWEEPS].contains(&(sweep + 1)).then_some(0.0);
    }
}

/// The weight of an estimate against a prior of this variance.
#[inline(always)]
pub fn own_share(estimate: Estimate, variance: f64) -> f64 {
    let odds = variance * estimate.precision;
    odds / (1.0 + odds)
}

/// The groups of some terms, and the place of each term's among them.
pub fn grouped(terms: &[Term]) -> (Vec<Group>, Vec<usize>) {
    let mut groups: Vec<Group> = Vec::new();
    let mut place = |group: Group| {
        groups.iter().rposition(|known| *known == group).unwrap_or_else(|| {
            groups.push(group);
            groups.len() - 1
        })
    };
    let places = terms.iter().map(|term| place(term.group())).collect();
    (groups, places)
}

/// Terms whose common shape a series may follow more or less strongly.
fn pattern(term: &Term) -> Option<usize> {
    match (term, term.family()) {
        (_, Family::Drift | Family::Slope | Family::Lag | Family::Bend) => None,
        (Term::Wave { cycle: Cycle::Year, .. }, _) => Some(0),
        (_, Family::Place) => Some(1),
        (_, Family::Month | Family::DayOfMonth | Family::WorkingDays | Family::Weekdays) => Some(2),
        _ => Some(3),
    }
}
const PATTERNS: usize = 4;

/// Coordinate ascent. Predictors can be nearly collinear, as a price and its promotion are, so they move together.
struct Solver<'a> {
    evidence: &'a mut Evidence,
    priors: &'a [Prior],
    /// The prior means, with the loadings.
    means: Vec<f64>,
    shares: Vec<f64>,
    /// The prior variance of each predictor's term.
    variances: Vec<f64>,
    spreads: Vec<Spread>,
    spread_of: Vec<usize>,
    posteriors: Vec<Posterior>,
}

/// A pattern of like series, and how far this series' loading on it lies from 1.
struct Loading {
    shape: Vec<f64>,
    /// The information times the shape.
    pulls: Vec<f64>,
    precision: f64,
    excess: f64,
}

/// The terms are sorted as far as the predictors go. `evidence` is left at the solution.
pub fn solve(evidence: &mut Evidence, priors: &[Prior]) -> Vec<Posterior> {
    let joint =
        evidence.terms.iter().take_while(|term| matches!(term, Term::Drift | Term::Predictor { .. })).count();
    let mut loadings: Vec<Loading> =
        (0..PATTERNS).filter_map(|kind| Loading::new(evidence, priors, kind)).collect();
    let mut solver = Solver::new(evidence, priors);
    vectorised(
        #[inline(always)]
        || {
            for sweep in 1..=SWEEPS + 1 {
                solver.move_together(0..joint);
                for loading in &mut loadings {
                    solver.load(loading);
                }
                for term in joint..priors.len() {
                    solver.move_alone(term);
                }
                solver.spreads.iter_mut().for_each(|spread| spread.update(sweep));
                if sweep > 1 && loadings.is_empty() && solver.is_idle() {
                    break;
                }
            }
        },
    );
    let mut posteriors = solver.posteriors;
    for (posterior, prior) in posteriors.iter_mut().zip(priors) {
        posterior.variance +=
            prior.belief.map_or(0.0, |belief| belief.doubt) * (1.0 - posterior.own_share).powi(2);
    }
    posteriors
}

impl Loading {
    fn new(evidence: &Evidence, priors: &[Prior], kind: usize) -> Option<Self> {
        let mean = |(term, prior): (&Term, &Prior)| {
            prior.belief.filter(|_| pattern(term) == Some(kind)).map_or(0.0, |belief| belief.mean)
        };
        if evidence.terms.iter().zip(priors).all(|pair| mean(pair) == 0.0) {
            return None;
        }
        let shape: Vec<f64> = evidence.terms.iter().zip(priors).map(mean).collect();
        let mut pulls = vec![0.0; shape.len()];
        for (term, size) in shape.iter().enumerate().filter(|(_, size)| **size != 0.0) {
            pulls
                .iter_mut()
                .zip(evidence.row(term))
                .for_each(|(pull, &product)| *pull += size * f64::from(product));
        }
        let precision = shape.iter().zip(&pulls).map(|(size, pull)| size * pull).sum::<f64>().max(0.0);
        Some(Self { shape, pulls, precision, excess: 0.0 })
    }
}

impl<'a> Solver<'a> {
    fn new(evidence: &'a mut Evidence, priors: &'a [Prior]) -> Self {
        let (groups, spread_of) = grouped(&evidence.terms);
        let shares: Vec<f64> = evidence.terms.iter().map(Term::variance_share).collect();
        let (mut precisions, mut expected) = (vec![0.0_f64; groups.len()], vec![None; groups.len()]);
        for (term, &group) in spread_of.iter().enumerate() {
            precisions[group] = precisions[group].max(evidence.precision(term) * shares[term]);
            expected[group] = priors[term].belief.map(|belief| belief.spread).or(expected[group]);
        }
        let noise = |precision: f64| if precision > 0.0 { 4.0 * precision.recip() } else { 0.0 };
        let spreads: Vec<Spread> = precisions
            .into_iter()
            .zip(expected)
            .map(|(precision, expected)| Spread::new(noise(precision), expected))
            .collect();
        let means: Vec<f64> =
            priors.iter().map(|prior| prior.belief.map_or(0.0, |belief| belief.mean)).collect();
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
        }
    }

    /// Whether all but the drift has vanished.
    fn is_idle(&self) -> bool {
        let is_idle = |term: usize| {
            self.spreads[self.spread_of[term]].has_vanished && self.posteriors[term].value == self.means[term]
        };
        (0..self.priors.len()).all(|term| self.evidence.terms[term] == Term::Drift || is_idle(term))
    }

    #[inline(always)]
    fn load(&mut self, loading: &mut Loading) {
        let slope: f64 =
            loading.shape.iter().zip(&self.evidence.gradient).map(|(size, slope)| size * slope).sum();
        let prior_precision = LOADING_VARIANCE.recip();
        let step = (slope - loading.excess * prior_precision) / (loading.precision + prior_precision);
        loading.excess += step;
        for term in 0..self.means.len() {
            self.means[term] += step * loading.shape[term];
            self.evidence.values[term] += step * loading.shape[term];
            self.evidence.gradient[term] -= step * loading.pulls[term];
        }
    }

    #[inline(always)]
    fn move_alone(&mut self, term: usize) {
        let (mean, spread) = (self.means[term], &mut self.spreads[self.spread_of[term]]);
        if spread.has_vanished {
            self.posteriors[term] = Posterior { value: mean, variance: 0.0, own_share: 0.0 };
            return self.evidence.move_to(term, mean);
        }
        let estimate = self.evidence.estimate(term).less(mean);
        let variance = spread.admit(estimate, self.shares[term]);
        let own_share = own_share(estimate, variance);
        let value = mean + own_share * estimate.value;
        self.posteriors[term] = Posterior { value, variance: variance * (1.0 - own_share), own_share };
        self.evidence.move_to(term, value);
    }

    /// A coefficient of the wrong sign is held at 0, and the others are solved for again.
    fn move_together(&mut self, terms: Range<usize>) {
        let vanished = |term: usize| self.spreads[self.spread_of[term]].has_vanished;
        let deviation = |term: usize| {
            if vanished(term) { 0.0 } else { self.variances[term].min(self.priors[term].ceiling).sqrt() }
        };
        let mut deviations: Vec<f64> = terms.clone().map(deviation).collect();
        let mut means = self.means[terms.clone()].to_vec();
        let posteriors = loop {
            let posteriors = joint_posteriors(self.evidence, &means, &deviations);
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
fn joint_posteriors(evidence: &Evidence, means: &[f64], deviations: &[f64]) -> Vec<Posterior> {
    // The information is in single precision, so it may fall short of positive by this share.
    const ROUNDING: f64 = 1e-5;
    let count = means.len();
    let (mut matrix, mut pulls) = (vec![0.0; count * count], vec![0.0; count]);
    for row in 0..count {
        pulls[row] = evidence.gradient[row];
        for column in 0..count {
            let product =
                f64::from(evidence.row(row)[column]) * if row == column { 1.0 + ROUNDING } else { 1.0 };
            matrix[row * count + column] =
                product * deviations[row] * deviations[column] + f64::from(row == column);
            pulls[row] += product * (evidence.values[column] - means[column]);
        }
        pulls[row] *= deviations[row];
    }
    invert(&mut matrix, count);
    let posterior = |term: usize| {
        let row = &matrix[term * count..][..count];
        let step: f64 = row.iter().zip(&pulls).map(|(inverse, pull)| inverse * pull).sum();
        let left = row[term].clamp(f64::EPSILON, 1.0);
        Posterior {
            value: means[term] + deviations[term] * step,
            variance: left * deviations[term].powi(2),
            own_share: 1.0 - left,
        }
    };
    (0..count).map(posterior).collect()
}

/// Gauss-Jordan elimination in place. A positive definite matrix needs no pivoting.
fn invert(matrix: &mut [f64], count: usize) {
    let mut pivot_row = vec![0.0; count];
    for pivot in 0..count {
        let share = matrix[pivot * count + pivot].recip();
        matrix[pivot * count + pivot] = 1.0;
        pivot_row
            .iter_mut()
            .zip(&matrix[pivot * count..])
            .for_each(|(scaled, value)| *scaled = value * share);
        for row in matrix.chunks_exact_mut(count) {
            let factor = std::mem::take(&mut row[pivot]);
            row.iter_mut().zip(&pivot_row).for_each(|(value, scaled)| *value -= factor * scaled);
        }
        matrix[pivot * count..][..count].copy_from_slice(&pivot_row);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const FREE: Prior = Prior { belief: None, ceiling: f64::INFINITY, direction: 0.0 };

    fn solved(values: &[f64], prior: Prior) -> Vec<f64> {
        let mut evidence = Evidence::default();
        let term = |day: usize| Term::Date { month: 3, day: day as u8 + 1 };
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
        let belief = Some(Belief { mean: 0.5, doubt: 0.0, spread: 0.01 });
        assert!(solved(&[-0.3, 1.1], Prior { belief, ..FREE }).iter().all(|size| (size - 0.5).abs() < 0.1));
    }

    #[test]
    fn a_matrix_times_its_inverse_is_the_identity() {
        let matrix = [4.0, 1.0, 2.0, 1.0, 3.0, 0.5, 2.0, 0.5, 5.0];
        let mut inverse = matrix;
        invert(&mut inverse, 3);
        for (row, column) in (0..3).flat_map(|row| (0..3).map(move |column| (row, column))) {
            let product: f64 = (0..3).map(|at| matrix[3 * row + at] * inverse[3 * at + column]).sum();
            assert!((product - f64::from(row == column)).abs() < 1e-12);
        }
    }
}

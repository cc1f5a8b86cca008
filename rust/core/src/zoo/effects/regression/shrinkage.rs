//! The priors of the coefficients. Each group of terms has a prior variance that is learned from the evidence, so a
//! group that does nothing vanishes, and a term far beyond its group escapes the shrinkage.

use super::evidence::Estimate;
use crate::zoo::effects::columns::{EffectTerm, Group};

/// Errors count as if their variance were this many times what it is, as the filter is never the whole truth.
pub const VARIANCE_INFLATION: f64 = 1.25;
/// Overlapping terms count their degrees of freedom twice, so this share is always left.
const LEAST_FREE: f64 = 0.25;
/// So few errors count half, as they leave the size of the noise itself in doubt.
const FEW_ERRORS: f64 = 8.0;
/// A term more standard deviations than this from its prior is not like the others of its group.
const ESCAPE: f64 = 3.0;
/// How many terms the expected variance is worth: that of 0 for a lone series, and that of like series.
const LONE_TRUST: f64 = 0.5;
const SHARED_TRUST: f64 = 1.5;
/// A group must raise the log likelihood by this much, or it vanishes.
const LEAST_GAIN: f64 = 0.5;
/// Passes over all terms. Groups are judged after half of them, and after the last.
pub const SWEEPS: usize = 10;

/// What like series say of a coefficient.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct PanelPrior {
    pub mean: f64,
    /// The variance of `mean` itself.
    pub mean_variance: f64,
    /// The variance of its group's coefficients about their means.
    pub spread: f64,
}

impl PanelPrior {
    /// Whether no like series has this effect.
    pub fn is_idle(self) -> bool {
        self.mean == 0.0 && self.spread == 0.0
    }
}

/// What is known of a coefficient before the series' own evidence.
#[derive(Debug, Clone, Copy)]
pub struct CoefficientPrior {
    pub panel_prior: Option<PanelPrior>,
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
pub struct GroupVariance {
    pub variance: f64,
    expected: f64,
    trust: f64,
    squares: f64,
    freedom: f64,
    /// What the group adds to the log likelihood, while it is being judged.
    gain: Option<f64>,
    has_vanished: bool,
}

impl GroupVariance {
    /// It starts at `noise` above what is expected, and falls from there if the estimates are small.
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

/// The share of `count` errors' degrees of freedom that the terms leave, and less if the errors are few.
pub fn free_share(posteriors: &[Posterior], count: f64) -> f64 {
    let used: f64 = posteriors.iter().map(|posterior| posterior.own_share).sum();
    (1.0 - used / count).max(LEAST_FREE) / (1.0 + (FEW_ERRORS / count).powi(2))
}

/// The groups of some terms, and the place of each term's among them.
pub fn grouped(terms: &[EffectTerm]) -> (Vec<Group>, Vec<usize>) {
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

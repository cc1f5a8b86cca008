//! The pool: for each family of like series and each range of steps, one model that corrects the prior.

use super::prior::Prior;
use crate::features::{Sum, Term};
use crate::stats::Seasons;
use crate::zoo::series::Profile;
use crate::zoo::situations::Situation;
use std::collections::BTreeMap;

/// Where `Prior::growth` passes from one class to the next: noise about a level, a wandering level, and a trend.
const GROWTH_EDGES: [f64; 3] = [1.3, 2.2, 4.0];

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Pool {
    pub families: BTreeMap<Family, Vec<Correction>>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Family {
    pub seasons: Seasons,
    pub is_intermittent: bool,
    /// From 1 on, by how fast errors grow with the step. 0 is all classes together.
    pub growth_class: u8,
}

/// Forecast = prior + `prior_change` × (prior − anchor) + the terms, each less the anchor where it follows the level,
/// + `drift` × the series' usual error.
#[derive(Debug, Clone, PartialEq)]
pub struct Correction {
    pub last_step: u32,
    pub prior_change: f64,
    pub terms: Sum,
    pub drift: f64,
}

impl Family {
    pub(super) fn of(profile: &Profile, prior: &Prior) -> Self {
        let growth_class = 1 + GROWTH_EDGES.iter().filter(|&&edge| prior.growth() > edge).count() as u8;
        Self { seasons: profile.seasons, is_intermittent: profile.count_unit.is_some(), growth_class }
    }

    pub(super) fn of_any_growth(self) -> Self {
        Self { growth_class: 0, ..self }
    }
}

impl Pool {
    /// The series' prior with its family's correction, if there is one for these steps.
    pub fn base(
        &self,
        profile: &Profile,
        prior: &Prior,
        anchor: &Term,
        situation: &Situation,
    ) -> Option<Sum> {
        let family = Family::of(profile, prior);
        let corrections =
            self.families.get(&family).or_else(|| self.families.get(&family.of_any_growth()))?;
        let correction = corrections.iter().find(|correction| situation.first <= correction.last_step)?;
        let following = correction.terms.parts.iter().filter(|part| part.term.follows_level());
        let from_anchor = correction.prior_change + following.map(|part| part.coefficient).sum::<f64>();

        let mut sum = correction.terms.clone();
        sum.add_sum(prior.sum(correction.last_step), 1.0 + correction.prior_change);
        sum.add(anchor.clone(), -from_anchor, 0.0);
        sum.add(Term::Intercept, correction.drift * prior.error(), 1.0);
        Some(sum)
    }

    pub fn serves(&self, seasons: Seasons) -> bool {
        self.families.keys().any(|family| family.seasons == seasons)
    }

    pub fn is_sound(&self) -> bool {
        self.families.values().flatten().flat_map(|each| each.terms.terms()).all(|term| term.is_sound(0))
    }
}

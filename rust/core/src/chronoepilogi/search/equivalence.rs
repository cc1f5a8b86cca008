//! Which series can stand in for a selected one.

use super::{Class, Heuristic, Phases, Search};
use crate::Result;
use crate::chronoepilogi::modules::LagPair;

impl Search<'_> {
    /// The class of `chosen`, whose members leave `free`: a series joins one class at most.
    pub(super) fn class_of(
        &mut self,
        chosen: usize,
        given: &[usize],
        free: &mut Vec<usize>,
        phases: &Phases,
    ) -> Result<Class> {
        let candidates = if phases.early_stopping { self.ranked(given, free)? } else { free.clone() };
        let mut class = vec![chosen];
        for candidate in candidates {
            self.job.check()?;
            if self.equivalent(candidate, chosen, given, phases)? {
                class.push(candidate);
            } else if phases.early_stopping {
                break;
            }
        }
        class[1..].sort_unstable();
        free.retain(|series| class[1..].binary_search(series).is_err());
        Ok(class)
    }

    fn equivalent(
        &mut self,
        candidate: usize,
        chosen: usize,
        given: &[usize],
        phases: &Phases,
    ) -> Result<bool> {
        let redundant = |log_p: f64| log_p > phases.thresholds.equivalence.ln();
        let correlates = |log_p: f64| log_p < phases.thresholds.correlation.ln();
        Ok(match phases.heuristic {
            Heuristic::PartialCorrelation => {
                let same = |pair: &LagPair| {
                    pair.alone.into_iter().all(correlates) && pair.given_other.into_iter().all(redundant)
                };
                self.pairs(given, candidate, chosen)?.iter().any(same)
            }
            Heuristic::Residuals => self.residual_tests(given, candidate, chosen)?.into_iter().all(redundant),
            Heuristic::Exact => {
                let mut adds_nothing = |added: usize, beside: usize| -> Result<bool> {
                    let test = self.test(&[given, &[beside]].concat(), added)?;
                    Ok(test.is_some_and(|test| redundant(test.log_p)))
                };
                adds_nothing(chosen, candidate)? && adds_nothing(candidate, chosen)?
            }
        })
    }
}

//! The forward, backward, equivalence and verification phases.

use super::Search;
use crate::Result;

/// How many candidates in a row the forward phase passes over, where their test settles nothing.
const PATIENCE: usize = 20;
/// The length of a `Shortlist`.
const SHORTLIST: usize = 64;

/// When equivalents are sought, and given which of the selected series.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Equivalence {
    /// g: as each series is selected, given those before it.
    Forward,
    /// G: after the backward phase, given those before it.
    Greedy,
    /// E: after the backward phase, given all the others.
    Full,
}

/// How two series are shown to tell the same.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Heuristic {
    /// Partial correlations of single lags with the residuals.
    PartialCorrelation,
    /// Regressions of the residuals on all lags.
    Residuals,
    /// The full models.
    Exact,
}

/// Which insignificant series the backward phase removes next.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Removal {
    LeastSignificant,
    First,
}

/// Significance levels, as plain probabilities.
#[derive(Debug, Clone, Copy)]
pub struct Thresholds {
    pub forward: f64,
    pub backward: f64,
    pub equivalence: f64,
    pub correlation: f64,
}

#[derive(Debug, Clone, Copy)]
pub struct Phases {
    pub backward: Option<Removal>,
    pub equivalence: Option<Equivalence>,
    pub verification: bool,
    pub thresholds: Thresholds,
    /// Whether the forward and backward levels are shared out among the candidates (Bonferroni).
    pub corrected: bool,
    pub heuristic: Heuristic,
    pub early_stopping: bool,
    pub max_selected: usize,
}

impl Default for Phases {
    fn default() -> Self {
        Self {
            backward: Some(Removal::LeastSignificant),
            equivalence: None,
            verification: false,
            thresholds: Thresholds { forward: 0.05, backward: 0.05, equivalence: 0.05, correlation: 0.05 },
            corrected: true,
            heuristic: Heuristic::PartialCorrelation,
            early_stopping: true,
            max_selected: usize::MAX,
        }
    }
}

/// The selected series, then its equivalents.
pub type Class = Vec<usize>;

/// The leaders of the last scan of all candidates. Scanning all again can wait while one of these still beats what
/// the rest scored then (Minoux's lazy greedy search).
#[derive(Default)]
struct Shortlist {
    series: Vec<usize>,
    best_of_the_rest: f64,
}

fn selected(classes: &[Class]) -> Vec<usize> {
    classes.iter().map(|class| class[0]).collect()
}

/// The selected series of every class but one.
fn others(classes: &[Class], index: usize) -> Vec<usize> {
    let mut others = selected(classes);
    others.remove(index);
    others
}

impl Search<'_> {
    /// The classes, in the order in which they were selected.
    pub fn run(&mut self, phases: &Phases) -> Result<Vec<Class>> {
        let mut free = self.table.candidates();
        let sharers = if phases.corrected { free.len().max(1) as f64 } else { 1.0 };
        let level = |threshold: f64| (threshold / sharers).ln();
        let mut classes = self.forward(phases, level(phases.thresholds.forward), &mut free)?;
        if let Some(removal) = phases.backward {
            self.backward(removal, level(phases.thresholds.backward), &mut classes, &mut free)?;
        }
        for index in 0..classes.len() {
            let given = match phases.equivalence {
                Some(Equivalence::Full) => others(&classes, index),
                Some(Equivalence::Greedy) => selected(&classes[..index]),
                Some(Equivalence::Forward) | None => break,
            };
            classes[index] = self.class_of(classes[index][0], &given, &mut free, phases)?;
        }
        if phases.verification {
            self.verify(level(phases.thresholds.backward), &mut classes)?;
        }
        Ok(classes)
    }

    fn forward(&mut self, phases: &Phases, level: f64, free: &mut Vec<usize>) -> Result<Vec<Class>> {
        let (mut classes, mut shortlist) = (Vec::new(), Shortlist::default());
        while classes.len() < phases.max_selected {
            let given = selected(&classes);
            shortlist.series.retain(|series| free.contains(series));
            let mut leaders = self.ranked(&given, &shortlist.series)?;
            leaders.retain(|&series| self.score(&given, series) > shortlist.best_of_the_rest);
            let mut next = self.first_to_pass(&given, &leaders, level)?;
            if next.is_none() {
                let ranked = self.ranked(&given, free)?;
                next = self.first_to_pass(&given, &ranked, level)?;
                // The published method scans all candidates each time.
                if phases.corrected && ranked.len() > SHORTLIST {
                    let best_of_the_rest = self.score(&given, ranked[SHORTLIST]);
                    shortlist = Shortlist { series: ranked[..SHORTLIST].to_vec(), best_of_the_rest };
                }
            }
            let Some(next) = next else { break };
            free.retain(|&series| series != next);
            classes.push(match phases.equivalence {
                Some(Equivalence::Forward) => self.class_of(next, &given, free, phases)?,
                _ => vec![next],
            });
        }
        Ok(classes)
    }

    fn first_to_pass(&mut self, given: &[usize], ranked: &[usize], level: f64) -> Result<Option<usize>> {
        for &candidate in ranked.iter().take(PATIENCE) {
            match self.test(given, candidate)? {
                Some(test) if test.crowded => break,
                Some(test) if test.log_p < level => return Ok(Some(candidate)),
                Some(test) if test.nominal_log_p >= level => break,
                // Too few rows, or a rank owed to slow errors or heavy tails: neither speaks against those that follow.
                _ => {}
            }
        }
        Ok(None)
    }

    fn backward(
        &mut self,
        removal: Removal,
        level: f64,
        classes: &mut Vec<Class>,
        free: &mut Vec<usize>,
    ) -> Result<()> {
        while let Some(index) = self.next_to_remove(removal, level, classes)? {
            free.extend(classes.remove(index));
        }
        Ok(())
    }

    fn next_to_remove(&mut self, removal: Removal, level: f64, classes: &[Class]) -> Result<Option<usize>> {
        let (mut weakest, mut largest_log_p) = (None, f64::NEG_INFINITY);
        for index in 0..classes.len() {
            let log_p = self.log_p(&others(classes, index), classes[index][0])?;
            if log_p < level {
                continue;
            }
            if removal == Removal::First {
                return Ok(Some(index));
            }
            if weakest.is_none() || log_p > largest_log_p {
                (weakest, largest_log_p) = (Some(index), log_p);
            }
        }
        Ok(weakest)
    }

    fn verify(&mut self, level: f64, classes: &mut [Class]) -> Result<()> {
        for index in 0..classes.len() {
            let given = others(classes, index);
            for equivalent in classes[index].split_off(1) {
                if self.log_p(&given, equivalent)? < level {
                    classes[index].push(equivalent);
                }
            }
        }
        Ok(())
    }
}

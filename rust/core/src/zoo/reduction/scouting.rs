//! Scouting: long paths in a few situations tell which candidates are worth a place in the Gram
//! matrices, whose cost grows with their square, and which are worth multiplying.

use super::block::Reduction;
use super::ensemble::start_path;
use super::pilot::FIRST_THRESHOLD;
use super::problem::{FIRST_TERM, Problem, is_trend, opening};
use crate::Result;
use crate::buffer::LANES;
use crate::features::{Dictionary, Run, Term};
use crate::regression::path::{Path, Stop};
use crate::regression::weights::{effective_rows, huber};
use crate::zoo::expansion::products;
use crate::zoo::situations::Situation;
use rayon::prelude::*;

/// What a candidate earns as the best, second and third choice of a step.
const MERITS: [f32; 3] = [1.0, 0.3, 0.15];
/// The columns of a design after scouting, unless `max_terms` needs more.
const WIDTH: usize = 64;
/// A block has up to so many scouts, each on so many rows and for so many steps.
const MOST_SCOUTS: usize = 4;
const SCOUT_ROWS: usize = 600;
const SCOUT_TERMS: usize = 24;
const ROWS_PER_SCOUT_TERM: usize = 10;
/// A history of fewer rows shows no product.
const PRODUCT_ROWS: usize = 250;

impl Reduction<'_> {
    /// The terms that the block's problems get, and whether the best of them come first.
    pub(super) fn shortlist(&self, situations: &[Situation], terms: Vec<Term>) -> Result<(Vec<Term>, bool)> {
        let width = WIDTH.max(self.options.max_terms + FIRST_TERM).next_multiple_of(LANES);
        let (most, multiplies) = (width - FIRST_TERM, self.multiplies());
        // Scouts cost about as much as Gram matrices a quarter wider.
        if !multiplies && 4 * terms.len() <= 5 * most {
            return Ok((terms, false));
        }
        let mut candidates: Vec<Scouted> = terms.iter().cloned().map(Scouted::from).collect();
        self.scout(situations, if multiplies { 0.25 } else { 0.5 }, &mut candidates)?;
        if multiplies {
            let products = self.products(situations, &terms, &candidates);
            self.keep_best(&mut candidates, most);
            // The second scouts see the products too, so their word counts double.
            candidates.iter_mut().for_each(|candidate| candidate.merit /= 2.0);
            candidates.extend(products.into_iter().map(Scouted::from));
            self.scout(situations, 0.75, &mut candidates)?;
        }
        self.keep_best(&mut candidates, most);
        Ok((candidates.into_iter().map(|candidate| candidate.term).collect(), true))
    }

    fn multiplies(&self) -> bool {
        self.options.uses(Dictionary::Polynomial)
            && self.history.rows() >= PRODUCT_ROWS
            && self.history.has_predictors()
            && self.profile.intermittent_unit.is_none()
    }

    /// Each scout has an equal stretch of the block, and goes to the situation at the share `along` of it.
    fn scout(&self, situations: &[Situation], along: f32, candidates: &mut [Scouted]) -> Result<()> {
        let terms: Vec<Term> = candidates.iter().map(|candidate| candidate.term.clone()).collect();
        // Ranges of steps differ less than times of day do, so they get half the scouts on twice the rows.
        let merged = if situations[0].slot.is_some() { 1 } else { 2 };
        let (count, rows) = (situations.len().min(MOST_SCOUTS / merged), SCOUT_ROWS * merged);
        let opening = opening(self.inputs, &terms);
        let walk = |scout: usize| {
            self.job.check()?;
            let situation = &situations[((scout as f32 + along) * situations.len() as f32) as usize / count];
            let problem = self.problem(situation, self.most_rows().min(rows), &terms);
            // Few rows have little to show.
            let steps = (problem.rows.len() / ROWS_PER_SCOUT_TERM).clamp(SCOUT_TERMS / 2, SCOUT_TERMS);
            Ok(Scout::walk(problem, &opening, self.profile.intermittent_unit.is_none(), steps))
        };
        for scout in (0..count).into_par_iter().map(walk).collect::<Result<Vec<_>>>()? {
            scout.credit(candidates);
        }
        Ok(())
    }

    fn products(&self, situations: &[Situation], terms: &[Term], candidates: &[Scouted]) -> Vec<Term> {
        let mut strongest: Vec<&Scouted> =
            candidates.iter().filter(|candidate| candidate.strength > 0.0).collect();
        strongest.sort_by(|one, other| other.strength.total_cmp(&one.strength));
        let strongest: Vec<&Term> = strongest.into_iter().map(|candidate| &candidate.term).collect();
        let runs = |situation| self.finder.rows(situation, self.most_rows()).runs;
        let runs: Vec<Run> =
            situations.iter().step_by(situations.len().div_ceil(2 * MOST_SCOUTS)).flat_map(runs).collect();
        products(self.history.schema, self.inputs, terms, &strongest, &runs)
    }

    /// Keeps the `most` with the greatest merit, the best first. The baseline's terms and the trend lead, as paths may open with them.
    fn keep_best(&self, candidates: &mut Vec<Scouted>, most: usize) {
        let opens =
            |candidate: &Scouted| is_trend(&candidate.term) || self.inputs.baseline.contains(&candidate.term);
        candidates
            .sort_by(|one, other| opens(other).cmp(&opens(one)).then(other.merit.total_cmp(&one.merit)));
        candidates.truncate(most);
    }
}

/// A candidate, and what the scouts found of it.
#[derive(Clone)]
struct Scouted {
    term: Term,
    /// How often and how early it was among the best choices.
    merit: f32,
    /// The logarithm of the factor by which it cut the squares, where the BIC would keep it.
    strength: f32,
}

impl From<Term> for Scouted {
    fn from(term: Term) -> Self {
        Self { term, merit: 0.0, strength: 0.0 }
    }
}

/// What one path found, by column.
struct Scout {
    merits: Vec<f32>,
    strengths: Vec<f32>,
}

impl Scout {
    /// `opening` has the columns that undo the baseline.
    fn walk(mut problem: Problem, opening: &[usize], is_robust: bool, steps: usize) -> Self {
        let (observed, width) = (problem.observed(), problem.design.width());
        let rows = effective_rows(&observed) / problem.rows.repeats as f64;
        let weights = if is_robust {
            huber(&problem.first_misses(&observed), &observed, FIRST_THRESHOLD)
        } else {
            observed
        };
        problem.centre(&weights, width);
        let gram = problem.design.lazy_gram(&weights);
        let allowed: Vec<bool> = (0..width).map(|column| problem.allows(column)).collect();
        let stop = Stop::criterion(rows, 1.0, steps);
        let (mut path, mut merits) = (Path::default(), vec![0.0; width]);
        start_path(&mut path, &gram, &allowed, opening, stop);
        path.chosen.iter().for_each(|&column| merits[column] = 2.0 * MERITS[0]);
        for step in path.chosen.len()..stop.most_terms {
            path.go_on(&gram, Stop { most_terms: step + 1, ..stop });
            let Some(&best) = path.chosen.get(step) else { break };
            let earliness = 1.0 - 0.5 * step as f32 / steps as f32;
            for (column, merit) in best_choices(best, path.gains()).into_iter().zip(MERITS) {
                merits[column] += earliness * merit;
            }
        }
        Self { merits, strengths: strengths(&path, width, rows) }
    }

    fn credit(&self, candidates: &mut [Scouted]) {
        for (candidate, column) in candidates.iter_mut().zip(FIRST_TERM..) {
            candidate.merit += self.merits[column];
            candidate.strength += self.strengths[column];
        }
    }
}

/// The chosen column, and the two others that would have gained most.
fn best_choices(chosen: usize, gains: &[f32]) -> [usize; 3] {
    let [mut second, mut third] = [0; 2];
    for (column, &gain) in gains.iter().enumerate().filter(|(column, _)| *column != chosen) {
        if gain > gains[second] {
            (second, third) = (column, second);
        } else if gain > gains[third] {
            third = column;
        }
    }
    [chosen, second, third]
}

fn strengths(path: &Path, width: usize, rows: f64) -> Vec<f32> {
    let (mut strengths, mut left) = (vec![0.0; width], path.left.max(f32::MIN_POSITIVE));
    for (&column, coordinate) in path.chosen.iter().zip(&path.coordinates).rev() {
        let strength = (left + coordinate * coordinate).ln() - left.ln();
        strengths[column] = if f64::from(strength) > rows.ln() / rows { strength } else { 0.0 };
        left += coordinate * coordinate;
    }
    strengths
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_runners_up_follow_the_chosen_column_even_where_they_tie_with_it() {
        assert_eq!(best_choices(2, &[0.0, 1.0, 9.0, 9.0, 4.0, 2.0]), [2, 3, 4]);
    }
}

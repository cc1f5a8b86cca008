//! Scouting: long paths in a few situations tell which candidates are worth a place in the Gram
//! matrices, whose cost grows with their square, and which are worth multiplying.

use super::pilot::{first_weights, open};
use super::problem::{FIRST_TERM, Problem};
use crate::features::Term;
use crate::regression::path::Stop;

/// What a candidate earns as the best, second and third choice of a step.
const MERITS: [f32; 3] = [1.0, 0.3, 0.15];

/// What one path found, by candidate.
pub struct Scout {
    merits: Vec<f32>,
    /// The logarithm of the factor by which each cut the squares, where the BIC would keep it.
    strengths: Vec<f32>,
}

impl Scout {
    pub fn walk(mut problem: Problem, robust: bool, steps: usize) -> Self {
        let observed = problem.observed();
        let weights = first_weights(&problem, &observed, robust);
        problem.centre(&weights);
        let rows = f64::from(observed.iter().sum::<f32>()) / problem.rows.repeats as f64;
        let stop = Stop::criterion(rows, 1.0, steps);
        let mut gram = problem.design.lazy_gram(&weights);
        let (mut path, _) = open(&problem, &mut gram, stop);
        let mut merits = vec![0.0; problem.design.width()];
        path.chosen.iter().for_each(|&column| merits[column] = 2.0 * MERITS[0]);
        let mut ranked: Vec<usize> = (0..merits.len()).collect();
        for step in path.chosen.len()..stop.most_terms {
            path.go_on(&mut gram, Stop { most_terms: step + 1, ..stop });
            let Some(&best) = path.chosen.get(step) else { break };
            let (gains, weight) = (path.gains(), 1.0 - 0.5 * step as f32 / steps as f32);
            let order = |&one: &usize, &other: &usize| {
                let by_gain = gains[other].total_cmp(&gains[one]);
                (other == best).cmp(&(one == best)).then(by_gain).then(one.cmp(&other))
            };
            ranked.select_nth_unstable_by(MERITS.len(), order).0.sort_unstable_by(order);
            ranked.iter().zip(MERITS).for_each(|(&column, merit)| merits[column] += weight * merit);
        }
        let (mut strengths, mut left) = (vec![0.0; merits.len()], path.left);
        for (&column, coordinate) in path.chosen.iter().zip(&path.coordinates).rev() {
            let strength = (coordinate * coordinate / left.max(f32::MIN_POSITIVE)).ln_1p().min(20.0);
            strengths[column] = if f64::from(strength) > rows.ln() / rows { strength } else { 0.0 };
            left += coordinate * coordinate;
        }
        Self { merits: merits.split_off(FIRST_TERM), strengths: strengths.split_off(FIRST_TERM) }
    }
}

/// The first `count` places with their scores summed over the scouts, the greatest first.
fn ranked(scouts: &[Scout], count: usize, scores: impl Fn(&Scout) -> &[f32]) -> Vec<(f32, usize)> {
    let total = |at: usize| scouts.iter().map(|scout| scores(scout)[at]).sum::<f32>();
    let mut ranked: Vec<(f32, usize)> = (0..count).map(|at| (total(at), at)).collect();
    ranked.sort_by(|one, other| other.0.total_cmp(&one.0));
    ranked
}

/// The `most` terms with the greatest merit, in their own order.
pub fn shortlist(terms: &[Term], scouts: &[Scout], most: usize) -> Vec<Term> {
    let mut ranked = ranked(scouts, terms.len(), |scout| &scout.merits);
    ranked.truncate(most);
    ranked.sort_by_key(|ranked| ranked.1);
    ranked.into_iter().map(|(_, at)| terms[at].clone()).collect()
}

/// The terms that showed an effect, the strongest first.
pub fn strongest<'a>(terms: &'a [Term], scouts: &[Scout]) -> impl Iterator<Item = &'a Term> + use<'a> {
    let ranked = ranked(scouts, terms.len(), |scout| &scout.strengths);
    ranked.into_iter().take_while(|ranked| ranked.0 > 0.0).map(|(_, at)| &terms[at])
}

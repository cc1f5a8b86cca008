//! The candidates worth a place in the Gram matrices, whose cost grows with their square.

use super::pilot::{first_weights, open};
use super::problem::{FIRST_TERM, Problem};
use crate::features::Term;
use crate::regression::path::Stop;

/// What a candidate earns as the best, second and third choice of a step.
const MERITS: [f32; 3] = [1.0, 0.3, 0.15];

/// What each candidate earns along a path that goes well past the usual end.
pub fn merits(mut problem: Problem, robust: bool, steps: usize) -> Vec<f32> {
    let observed = problem.observed();
    let weights = first_weights(&problem, &observed, robust);
    problem.centre(&weights);
    let stop = Stop::criterion(f64::from(observed.iter().sum::<f32>()), 1.0, steps);
    let mut gram = problem.design.lazy_gram(&weights);
    let mut path = open(&problem, &mut gram, stop);
    let mut merits = vec![0.0; problem.design.width()];
    problem.opening.iter().for_each(|&column| merits[column] = 2.0 * MERITS[0]);
    let mut ranked: Vec<usize> = (0..merits.len()).collect();
    for step in path.chosen.len()..stop.most_terms {
        path.go_on(&mut gram, Stop { most_terms: step + 1, ..stop });
        let Some(&best) = path.chosen.get(step) else { break };
        let (gains, weight) = (path.gains(), 1.0 - 0.5 * step as f32 / steps as f32);
        let order = |&one: &usize, &other: &usize| {
            (other == best).cmp(&(one == best)).then(gains[other].total_cmp(&gains[one])).then(one.cmp(&other))
        };
        ranked.select_nth_unstable_by(MERITS.len(), order).0.sort_unstable_by(order);
        ranked.iter().zip(MERITS).for_each(|(&column, merit)| merits[column] += weight * merit);
    }
    merits.split_off(FIRST_TERM)
}

/// The `most` terms with the greatest merit in all, in their own order.
pub fn shortlist(terms: &[Term], merits: &[Vec<f32>], most: usize) -> Vec<Term> {
    let total = |at: usize| merits.iter().map(|merits| merits[at]).sum::<f32>();
    let mut ranked: Vec<(f32, usize)> = (0..terms.len()).map(|at| (total(at), at)).collect();
    ranked.sort_by(|one, other| other.0.total_cmp(&one.0));
    ranked.truncate(most);
    ranked.sort_by_key(|ranked| ranked.1);
    ranked.into_iter().map(|(_, at)| terms[at].clone()).collect()
}

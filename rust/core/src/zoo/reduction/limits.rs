//! How far a term is followed beyond the values that it was fitted on.
//!
//! A forecast's leverage grows with the square of its distance from the data, and the variance of what a
//! coefficient adds to it does too. So the part of a value beyond the training range is shrunk by its
//! leverage: hardly at all where rows are many and spread wide, and almost wholly where a term rests on few.

use super::pilot::Pilot;
use super::problem::{FIRST_TERM, Problem};
use crate::features::{Limits, Source, Term};
use crate::regression::gram::Gram;
use crate::zoo::situations::FOLDS;
use rayon::prelude::*;

/// A term never goes further beyond its range than this share of the distance at which its leverage is 1.
const LEEWAY: f64 = 0.5;

/// For each term of a block. Those of the target's past and the calendar have none, and go on as they are.
pub fn limits(
    terms: &[Term],
    problems: &[Problem],
    pilots: &[Pilot],
    grams: &[[Gram; FOLDS]],
) -> Vec<Option<Limits>> {
    let needs_limits = |term: &Term| match term {
        Term::Single(factor) => matches!(factor.signal.source, Source::Predictor(_)) && !factor.is_flag(),
        _ => matches!(term, Term::Product(_)),
    };
    if !terms.iter().any(needs_limits) {
        return vec![None; terms.len()];
    }
    let ranges: Vec<Vec<[f32; 2]>> = problems.par_iter().map(|problem| problem.design.ranges()).collect();
    let of_column = |column: usize| {
        let (mut range, mut squares) = ([f64::INFINITY, f64::NEG_INFINITY], 0.0);
        for (place, problem) in problems.iter().enumerate() {
            let [low, high] = ranges[place][column].map(|end| problem.value(column, end));
            range = [range[0].min(low), range[1].max(high)];
            let own: f32 = grams[place].iter().map(|gram| gram.diagonal()[column]).sum();
            squares += f64::from(own) / pilots[place].redundancy;
        }
        let leeway = problems[0].unit(column) * (squares / problems.len() as f64).sqrt();
        Limits { range, leeway: leeway * LEEWAY }
    };
    terms
        .iter()
        .zip(FIRST_TERM..)
        .map(|(term, column)| needs_limits(term).then(|| of_column(column)))
        .collect()
}

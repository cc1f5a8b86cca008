//! How far a term is followed beyond the values that it was fitted on.
//!
//! A forecast's leverage grows with the square of its distance from the data, and the variance of what a
//! coefficient adds to it does too. So the part of a value beyond the training range is shrunk by its
//! leverage: hardly at all where rows are many and spread wide, and almost wholly where a term rests on few
//! rows, or where other terms could stand in for it.

use super::problem::{FIRST_TERM, Problem};
use crate::features::{Limits, Sum, Term, Variable};

/// A term never goes further beyond its range than this share of the distance at which its leverage is 1.
const LEEWAY: f64 = 0.17;
/// The very ends of a range rest on single rows. One is left out for each so many rows, up to the most.
const ROWS_PER_EXTREME: usize = 200;
const MOST_EXTREMES: usize = 3;

/// Terms of the target's past and of the calendar go on as they are.
fn needs_limits(term: &Term) -> bool {
    match term {
        Term::Single(factor) => matches!(factor.signal.source, Variable::Predictor(_)) && !factor.is_flag(),
        _ => matches!(term, Term::Product(_)),
    }
}

/// `own_squares` gives each column of the model with the squares, over independent rows, that no other has.
pub fn limit(
    sum: &mut Sum,
    terms: &[Term],
    problem: &Problem,
    own_squares: impl Iterator<Item = (usize, f64)>,
) {
    let mut extremes = None;
    let left_out = (problem.rows.len() / ROWS_PER_EXTREME).min(MOST_EXTREMES);
    for (column, squares) in own_squares {
        let Some(term) = terms.get(column.wrapping_sub(FIRST_TERM)).filter(|term| needs_limits(term)) else {
            continue;
        };
        let [least, greatest] =
            extremes.get_or_insert_with(|| problem.design.extremes::<{ MOST_EXTREMES + 1 }>())[column];
        // A rare flag has nothing but its extremes.
        let rank = if least[left_out] < greatest[left_out] { left_out } else { 0 };
        let range = [least[rank], greatest[rank]].map(|end| problem.value(column, end));
        // The least leeway still tells a band that the term was cut.
        let leeway = (LEEWAY * problem.unit(column) * squares.sqrt()).max(f64::MIN_POSITIVE);
        sum.limit(term, Limits { range, leeway });
    }
}

//! The terms of a model that are held to their training range, as they may be there by chance.

use super::pilot::Pilot;
use super::problem::FIRST_TERM;
use crate::features::{Factor, Signal, Source, Term};
use crate::regression::gram::Gram;

/// The squares that a term picked by chance may explain, in error variances.
const CHANCE_SQUARES: f32 = 10.0;
/// A product's sides are held to their block's range, of which a situation with fewer rows saw but a part.
const FEW_ROWS: usize = 250;

pub fn held_columns(terms: &[Term], coefficients: &[f32], gram: &Gram, pilot: &Pilot) -> Vec<usize> {
    let mut held = doubtful_columns(terms, coefficients, gram, pilot.variance);
    if pilot.weights.len() < FEW_ROWS {
        let products = terms.iter().zip(FIRST_TERM..).filter(|(term, _)| matches!(term, Term::Product(_)));
        held.extend(products.map(|(_, column)| column).filter(|&column| coefficients[column] != 0.0));
    }
    held
}

/// The chosen columns of those predictors whose terms, taken together, explain little more than chance would.
fn doubtful_columns(terms: &[Term], coefficients: &[f32], gram: &Gram, variance: f32) -> Vec<usize> {
    let measured = |(term, column): (&Term, usize)| match term {
        Term::Single(factor @ Factor { signal: Signal { source: Source::Predictor(index), .. }, .. }) => {
            (coefficients[column] != 0.0 && !factor.is_flag()).then_some((*index, column))
        }
        _ => None,
    };
    let mut chosen: Vec<(u32, usize)> = terms.iter().zip(FIRST_TERM..).filter_map(measured).collect();
    chosen.sort_unstable();
    let is_doubtful = |columns: &&[(u32, usize)]| {
        let with =
            |one: usize| columns.iter().map(move |&(_, other)| coefficients[other] * gram.column(one)[other]);
        let squares: f32 = columns.iter().map(|&(_, one)| coefficients[one] * with(one).sum::<f32>()).sum();
        squares < CHANCE_SQUARES * (3 + columns.len()) as f32 * variance
    };
    chosen
        .chunk_by(|one, next| one.0 == next.0)
        .filter(is_doubtful)
        .flatten()
        .map(|&(_, column)| column)
        .collect()
}

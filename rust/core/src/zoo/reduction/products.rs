//! The Polynomial dictionary: products of the terms that the scouts found strongest.

use super::scouting::{Scout, strongest};
use crate::features::{Centred, Factor, Lag, Shape, Smooth, Source, Term};
use crate::panel::Kind;
use crate::stats::{deviation, mean, range, tidy};
use crate::zoo::series::{History, Inputs};
use crate::zoo::situations::Rows;

const STRONGEST: usize = 6;
const MOST_SIDES: usize = 10;

/// `rows` are all of the block's, over which each side is centred and its range taken.
pub fn products(
    history: &History,
    inputs: &Inputs,
    terms: &[Term],
    scouts: &[Scout],
    rows: &[&Rows],
) -> Vec<Term> {
    let sides: Vec<Centred> = sides(inputs, terms, scouts)
        .into_iter()
        .map(|factor| centred(history, inputs, factor, rows))
        .collect();
    let pairs = sides
        .iter()
        .enumerate()
        .flat_map(|(at, left)| sides[at + 1..].iter().map(move |right| [*left, *right]));
    // Hinges of one value bend it better than their products do.
    let pairs = pairs.filter(|[left, right]| left.factor.shaped(right.factor.shape) != right.factor);
    pairs.map(|pair| Term::Product(Box::new(pair))).collect()
}

fn sides(inputs: &Inputs, terms: &[Term], scouts: &[Scout]) -> Vec<Factor> {
    let single = |term: &Term| match term {
        Term::Single(factor)
            if !matches!(factor.shape, Shape::Since { .. } | Shape::Carried(_) | Shape::Beyond(_)) =>
        {
            Some(*factor)
        }
        _ => None,
    };
    let mut sides: Vec<Factor> = strongest(terms, scouts).filter_map(single).take(STRONGEST).collect();

    // These often matter through others alone: the kind of day, the level, and each predictor.
    let now = |source: Source| Factor::new(source, Smooth::Raw, Lag::NOW);
    let day_off = [now(Source::DayOff), now(Source::Weekday).shaped(Shape::AtMost(4.0))];
    let mut extras: Vec<Factor> =
        day_off.into_iter().filter(|flag| terms.contains(&(*flag).into())).take(1).collect();
    extras.extend(inputs.anchor.iter().filter_map(single));
    let mut predictors: Vec<Factor> = terms
        .iter()
        .filter_map(single)
        .filter(|factor| matches!(factor.signal.source, Source::Predictor(_)))
        .collect();
    predictors.dedup_by_key(|factor| factor.signal.source);
    for extra in extras.into_iter().chain(predictors) {
        if sides.len() < MOST_SIDES && !sides.contains(&extra) {
            sides.push(extra);
        }
    }
    // Flags go last, as they read best there.
    sides.sort_by_key(Factor::is_flag);
    sides
}

fn centred(history: &History, inputs: &Inputs, factor: Factor, rows: &[&Rows]) -> Centred {
    let is_boolean = |index: u32| history.schema.predictors[index as usize].kind == Kind::Flag;
    if factor.is_flag() || matches!(factor.signal.source, Source::Predictor(index) if is_boolean(index)) {
        return Centred { factor, centre: 0.0, range: [0.0, 1.0] };
    }
    let runs: Vec<_> = rows.iter().flat_map(|rows| rows.runs.iter().copied()).collect();
    let mut values = vec![0.0; runs.iter().map(|run| run.count).sum()];
    factor.fill(&inputs.signals, &runs, &mut values);
    let is_hinge = matches!(factor.shape, Shape::Above(_) | Shape::Below(_));
    crate::simd::vectorised(
        #[inline(always)]
        || {
            let centre = match factor.signal.source {
                _ if is_hinge => 0.0,
                // Rounded, it would make the model depend on the target's unit.
                Source::Target => mean(&values).0,
                _ => tidy(mean(&values).0, deviation(&values)),
            };
            Centred { factor, centre, range: range(&values) }
        },
    )
}

//! The Polynomial dictionary: products of the terms that the scouts found strongest.

use crate::features::{Centred, FILTER_FACTORS, Factor, Run, Shape, Smooth, Term, Variable};
use crate::panel::{Kind, Schema};
use crate::simd::vectorised;
use crate::stats::{deviation, mean, range, tidy};
use crate::zoo::series::Inputs;

/// So many of the strongest terms are sides, and others that often matter through them make up the most.
const STRONGEST: usize = 6;
const MOST_SIDES: usize = 10;

/// `strongest` are those of the candidates that showed an effect, in order. `runs` are the block's rows, over which each side is centred and its range taken.
pub fn products(
    schema: &Schema,
    inputs: &Inputs,
    candidates: &[Term],
    strongest: &[&Term],
    runs: &[Run],
) -> Vec<Term> {
    let sides: Vec<Centred> =
        sides(candidates, strongest).into_iter().map(|side| centred(schema, inputs, side, runs)).collect();
    let mut products = Vec::new();
    for (place, left) in sides.iter().enumerate() {
        for right in &sides[place + 1..] {
            // Hinges of one value bend it better than their products do.
            let is_one_value = left.factor.shaped(right.factor.shape) == right.factor;
            // The scale does what products of the target's own past would, and extrapolates far better.
            let is_own_past = [left, right].iter().all(|side| side.factor.signal.source == Variable::Target);
            if !is_one_value && !is_own_past {
                products.push(Term::Product(Box::new([*left, *right])));
            }
        }
    }
    products
}

/// Trends have no range that a side could be held to, and the filters' parts mean little alone.
fn side(term: &Term) -> Option<Factor> {
    match term {
        Term::Single(Factor { shape: Shape::Since { .. }, .. }) => None,
        Term::Single(factor) if FILTER_FACTORS.contains(factor) => None,
        Term::Single(factor) => Some(*factor),
        _ => None,
    }
}

fn sides(candidates: &[Term], strongest: &[&Term]) -> Vec<Factor> {
    let mut sides: Vec<Factor> = strongest.iter().filter_map(|term| side(term)).take(STRONGEST).collect();

    // These often matter through others alone: the kind of day, the level, and each predictor.
    let all: Vec<Factor> = candidates.iter().filter_map(side).collect();
    let day_flags =
        [Factor::now(Variable::DayOff), Factor::now(Variable::Weekday).shaped(Shape::AtMost(4.0))];
    let day_flag = day_flags.into_iter().find(|flag| all.contains(flag));
    let level = all.iter().copied().find(|factor| {
        factor.signal.source == Variable::Target && matches!(factor.signal.smooth, Smooth::Sma(_))
    });
    let mut predictors: Vec<Factor> =
        all.into_iter().filter(|factor| matches!(factor.signal.source, Variable::Predictor(_))).collect();
    predictors.dedup_by_key(|factor| factor.signal.source);
    for extra in day_flag.into_iter().chain(level).chain(predictors) {
        if sides.len() < MOST_SIDES && !sides.contains(&extra) {
            sides.push(extra);
        }
    }
    // Flags go last, as they read best there.
    sides.sort_by_key(Factor::is_flag);
    sides
}

fn centred(schema: &Schema, inputs: &Inputs, factor: Factor, runs: &[Run]) -> Centred {
    let source = factor.signal.source;
    if factor.is_flag()
        || matches!(source, Variable::Predictor(index) if schema.predictors[index as usize].kind == Kind::Flag)
    {
        return Centred { factor, centre: 0.0, range: [0.0, 1.0] };
    }
    let mut values = vec![0.0; runs.iter().map(|run| run.count).sum()];
    factor.fill(&inputs.signals, runs, &mut values);
    vectorised(
        #[inline(always)]
        || {
            let centre = match source {
                _ if factor.is_hinge() => 0.0,
                // Rounded, it would make the model depend on the target's unit.
                Variable::Target => mean(&values),
                _ => tidy(mean(&values), deviation(&values)),
            };
            Centred { factor, centre, range: range(&values) }
        },
    )
}

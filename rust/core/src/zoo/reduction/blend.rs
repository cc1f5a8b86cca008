//! Two models of each situation become one, by how they forecast rows that they had not seen.

use super::pilot::{Pilot, shared_rows};
use super::problem::{BASE, Problem, TARGET};
use crate::regression::gram::add_scaled;
use crate::regression::weights::{effective_rows, sum_of_products};
use crate::zoo::situations::{FOLDS, Neighbour, Neighbourhoods};
use rayon::prelude::*;

/// How far the right share may lie from the expected one: its prior standard deviation, where that is a half.
const SHARE_DEVIATION: f32 = 0.3;

/// One situation's model in the design's units.
pub struct DenseModel {
    pub coefficients: Vec<f32>,
    pub intercept: f32,
    /// Its error in each row, where it is fitted without the row's fold.
    pub errors: Vec<f32>,
}

impl DenseModel {
    /// `folds` has the coefficients that were fitted without each fold.
    pub fn of_paths(
        problem: &Problem,
        weights: &[f32],
        coefficients: Vec<f32>,
        folds: [&[f32]; FOLDS],
    ) -> Self {
        let (mut errors, total) = (vec![0.0; weights.len()], effective_rows(weights) as f32);
        for (fold, coefficients) in folds.into_iter().enumerate() {
            let (mut missed, mut weight) = (0.0, 0.0);
            for span in problem.rows.fold(fold) {
                problem.residuals(coefficients, span.clone(), &mut errors[span.clone()]);
                missed += sum_of_products(&errors[span.clone()], &weights[span.clone()], |error, weight| {
                    error * weight
                });
                weight += effective_rows(&weights[span]) as f32;
            }
            // The columns were centred on all rows. This is the intercept of the other folds alone.
            let intercept = -missed / (total - weight).max(0.5 * total).max(f32::MIN_POSITIVE);
            for span in problem.rows.fold(fold) {
                errors[span].iter_mut().for_each(|error| *error -= intercept);
            }
        }
        Self { coefficients, intercept: 0.0, errors }
    }

    pub fn of_baseline(problem: &Problem) -> Self {
        let (mut coefficients, intercept) = (vec![0.0; problem.design.width()], problem.base_bias());
        coefficients[BASE] = 1.0;
        let pairs = problem.design.column(TARGET).zip(problem.design.column(BASE));
        Self {
            coefficients,
            intercept,
            errors: pairs.map(|(target, base)| target - base - intercept).collect(),
        }
    }

    fn blend(&mut self, share: f32, other: &Self) {
        for (own, other) in [(&mut self.coefficients, &other.coefficients), (&mut self.errors, &other.errors)]
        {
            own.iter_mut().for_each(|value| *value *= share);
            add_scaled(own, 1.0 - share, other);
        }
        self.intercept = share * self.intercept + (1.0 - share) * other.intercept;
    }
}

/// Weighted sums for the regression of one model's errors on how far another's forecasts lie from its own.
#[derive(Clone, Copy, Default)]
struct Comparison {
    error_times_gap: f32,
    gap_squares: f32,
    error_squares: f32,
}

impl Comparison {
    fn of(model: &DenseModel, other: &DenseModel, weights: &[f32]) -> Self {
        let gaps: Vec<f32> = other.errors.iter().zip(&model.errors).map(|(other, own)| other - own).collect();
        let weighted: Vec<f32> = gaps.iter().zip(weights).map(|(gap, weight)| gap * weight).collect();
        Self {
            error_times_gap: sum_of_products(&weighted, &other.errors, |gap, error| gap * error),
            gap_squares: sum_of_products(&weighted, &gaps, |weighted, gap| weighted * gap),
            error_squares: sum_of_products(weights, &other.errors, |weight, error| weight * error * error),
        }
    }

    fn over(members: &[Neighbour], all: &[Self]) -> Self {
        let mut sum = Self::default();
        for &Neighbour { place, weight } in members {
            sum.error_times_gap += weight * all[place].error_times_gap;
            sum.gap_squares += weight * all[place].gap_squares;
            sum.error_squares += weight * all[place].error_squares;
        }
        sum
    }

    /// The slope of that regression on so many independent rows, shrunk towards the expected share.
    fn share(self, expected: f32, rows: f64) -> f32 {
        if self.gap_squares <= 0.0 {
            return expected;
        }
        let unexplained = self.error_squares - self.error_times_gap.powi(2) / self.gap_squares;
        // A share that is expected near an end lies nearer to it.
        let variance = (SHARE_DEVIATION * 4.0 * expected * (1.0 - expected)).powi(2);
        let stiffness = unexplained.max(0.0) / rows.max(1.0) as f32 / variance.max(f32::EPSILON);
        ((self.error_times_gap + stiffness * expected) / (self.gap_squares + stiffness)).clamp(0.0, 1.0)
    }
}

/// Blends `others` into `models`. `expected` gives the share that the models deserve before their errors
/// are seen, from the independent rows that they were fitted on.
pub fn blend(
    models: &mut [DenseModel],
    others: &[DenseModel],
    problems: &[Problem],
    pilots: &[Pilot],
    neighbourhoods: &Neighbourhoods,
    expected: impl Fn(f64) -> f32,
) {
    let compare = |((model, other), pilot): ((&DenseModel, &DenseModel), &Pilot)| {
        Comparison::of(model, other, &pilot.weights)
    };
    let comparisons: Vec<Comparison> = models.par_iter().zip(others).zip(pilots).map(compare).collect();
    // A pilot that was fitted to few rows hides how their errors persist.
    let independent_rows = |((other, problem), pilot): ((&DenseModel, &Problem), &Pilot)| {
        let pulls: Vec<f32> =
            other.errors.iter().zip(&pilot.weights).map(|(error, weight)| error * weight).collect();
        effective_rows(&pilot.weights) / problem.rows.redundancy(&pulls).max(pilot.redundancy)
    };
    let independent_rows: Vec<f64> = others.iter().zip(problems).zip(pilots).map(independent_rows).collect();
    let share = |members: &Vec<Neighbour>| {
        let rows = shared_rows(members, |place| independent_rows[place]);
        [Comparison::over(members, &comparisons).share(expected(rows), rows)]
    };
    let shares: Vec<[f32; 1]> = neighbourhoods.members.iter().map(share).collect();
    let shares = neighbourhoods.interpolate(shares.iter().map(|share| &share[..]));
    for ((model, other), share) in models.iter_mut().zip(others).zip(shares) {
        model.blend(share[0], other);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_share_moves_from_the_expected_one_to_the_best_as_rows_grow() {
        let model = |errors: [f32; 4]| DenseModel {
            coefficients: Vec::new(),
            intercept: 0.0,
            errors: errors.to_vec(),
        };
        // The other model has the same errors, and more.
        let comparison =
            Comparison::of(&model([1.0, -1.0, 1.0, -1.0]), &model([2.0, 0.0, 0.0, -2.0]), &[1.0; 4]);
        assert!((comparison.share(0.3, 1.0) - 0.3).abs() < 0.05);
        assert!(comparison.share(0.3, 1e5) > 0.99);
    }
}

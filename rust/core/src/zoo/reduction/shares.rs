//! How far a situation's search counts beside its baseline.

use super::pilot::{Pilot, shared_rows};
use super::problem::{Problem, TARGET};
use crate::regression::gram::add_scaled;
use crate::regression::weights::{effective_rows, sum_of_products};
use crate::zoo::situations::{FOLDS, Neighbour, Neighbourhoods};
use rayon::prelude::*;

/// The independent rows at which a search is expected to count for half.
const ROWS_FOR_HALF: f64 = 50.0;
/// The noise is taken to be all of the errors, as if this many rows had shown that.
const CHANCE_ROWS: f32 = 4.0;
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
        let intercept = problem.baseline_intercept();
        Self {
            coefficients: vec![0.0; problem.design.width()],
            intercept,
            errors: problem.design.column(TARGET).map(|target| target - intercept).collect(),
        }
    }

    /// Keeps `share` of itself.
    pub fn keep_share(&mut self, share: f32, other: &Self) {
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
        // A few rows can be explained by chance.
        let noise = (rows as f32 * unexplained.max(0.0) + CHANCE_ROWS * self.error_squares)
            / (rows as f32 + CHANCE_ROWS);
        let stiffness = noise / rows.max(0.1) as f32 / variance.max(f32::EPSILON);
        ((self.error_times_gap + stiffness * expected) / (self.gap_squares + stiffness)).clamp(0.0, 1.0)
    }
}

/// What a search is expected to count beside the baseline, on so many independent rows.
pub fn expected_of_search(rows: f64) -> f64 {
    rows / (rows + ROWS_FOR_HALF)
}

/// The share that each of `models` deserves beside `others`. It starts from what is `expected` of their independent
/// rows, and moves as far as they win or lose on the latest rows, which they forecast from earlier ones alone.
pub fn shares_won(
    models: &[DenseModel],
    others: &[DenseModel],
    problems: &[Problem],
    pilots: &[Pilot],
    neighbourhoods: &Neighbourhoods,
    expected: impl Fn(f64) -> f64,
) -> Vec<f32> {
    let compare = |place: usize| {
        let (problem, pilot, other) = (&problems[place], &pilots[place], &others[place]);
        let mut weights = pilot.weights.clone();
        weights[..problem.rows.latest().start].fill(0.0);
        // What the model explains is no redundancy. A pilot that was fitted to few rows hides how their errors persist.
        let redundancy = problem.rows.redundancy(&models[place].errors).max(pilot.redundancy);
        let rows = [&pilot.weights, &weights].map(|weights| effective_rows(weights) / redundancy);
        (Comparison::of(&models[place], other, &weights), rows)
    };
    let (comparisons, rows): (Vec<Comparison>, Vec<[f64; 2]>) =
        (0..models.len()).into_par_iter().map(compare).unzip();
    let share = |members: &Vec<Neighbour>| {
        let [all, latest] = [0, 1].map(|at| shared_rows(members, |place| rows[place][at]));
        [Comparison::over(members, &comparisons).share(expected(all) as f32, latest)]
    };
    let shares: Vec<[f32; 1]> = neighbourhoods.members.iter().map(share).collect();
    neighbourhoods
        .interpolate(shares.iter().map(|share| &share[..]))
        .into_iter()
        .map(|share| share[0])
        .collect()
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

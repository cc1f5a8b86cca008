//! Many forward paths, each blind to one fold and to some candidates, and their distilled mean.

use super::problem::{BASE, TARGET};
use crate::regression::gram::{Gram, Mixture, add_scaled};
use crate::regression::path::{Goal, Path, Products, Stop};
use crate::zoo::situations::FOLDS;
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

/// The products over all rows, and over all but each fold's.
pub struct FoldGrams {
    pub whole: Gram,
    without: [Gram; FOLDS],
}

impl FoldGrams {
    pub fn new(mut folds: [Gram; FOLDS]) -> Self {
        Self { whole: Gram::complement(&mut folds), without: folds }
    }
}

/// Weighted Gram matrices: a situation's own, and those of the neighbours that it learns from.
pub struct Evidence<'a> {
    pub parts: Vec<(f32, &'a FoldGrams)>,
    /// How many independent rows they are worth.
    pub rows: f64,
}

pub struct Averages {
    /// The mean coefficients of the paths that did not see each fold.
    pub folds: [Vec<f32>; FOLDS],
    pub mean: Vec<f32>,
}

/// What the paths without one fold found.
struct Found {
    coefficients: Vec<f32>,
    usable: Vec<bool>,
    left: f32,
}

#[derive(Clone, Copy)]
pub struct Effort<'a> {
    pub paths_per_fold: usize,
    pub most_terms: usize,
    /// Times the penalty of the BIC.
    pub penalty: f64,
    /// The share of the candidates that each path sees.
    pub share: f64,
    /// The share by which such a path may leave more squares than one that sees them all.
    pub slack: f64,
    /// As `Path::ridges`.
    pub ridges: &'a [f32],
}

impl<'a> Evidence<'a> {
    fn without(&self, left_out: Option<usize>) -> Mixture<'_> {
        let gram = |grams: &'a FoldGrams| left_out.map_or(&grams.whole, |fold| &grams.without[fold]);
        Mixture::new(self.parts.iter().map(|&(weight, grams)| (weight, gram(grams))))
    }

    pub fn average_paths(&self, allowed: &[bool], opening: &[usize], effort: Effort, seed: u64) -> Averages {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
        let (mut path, mut seen, mut draws) = (Path::default(), allowed.to_vec(), vec![0; allowed.len()]);
        path.ridges = effort.ridges.to_vec();
        let whole = self.without(None).diagonal().to_vec();
        let rows = self.rows * (FOLDS - 1) as f64 / FOLDS as f64;
        let stop = Stop::criterion(rows, effort.penalty * rows.max(8.0).ln(), effort.most_terms);
        let (cut, share) = ((effort.share * 255.0) as u8, 1.0 / effort.paths_per_fold as f32);
        let found: [Found; FOLDS] = std::array::from_fn(|fold| {
            let mut gram = self.without(Some(fold));
            let goal = Goal::column(&mut gram, TARGET, allowed.len());
            // A column that varies in the missing fold alone is constant here, and must not be fitted.
            let varies = |((part, whole), allowed): ((&f32, &f32), &bool)| *allowed && *part > 0.15 * whole;
            let usable: Vec<bool> = gram.diagonal().iter().zip(&whole).zip(allowed).map(varies).collect();
            let mut coefficients = vec![0.0; allowed.len()];
            path.start(&mut gram, &goal, &usable, opening);
            path.go_on(&mut gram, stop);
            path.add_coefficients(share, &mut coefficients);
            let (least_left, vital) = (path.left, path.chosen.clone());
            for _ in 1..effort.paths_per_fold {
                random.fill_bytes(&mut draws);
                seen.iter_mut()
                    .zip(&usable)
                    .zip(&draws)
                    .for_each(|((seen, usable), draw)| *seen = *usable && *draw <= cut);
                opening.iter().chain([&BASE]).for_each(|&column| seen[column] = usable[column]);
                path.start(&mut gram, &goal, &seen, opening);
                path.go_on(&mut gram, stop);
                // A path that missed a term with no stand-in would only water that term down.
                if path.left > least_left * (1.0 + (effort.slack + 15.0 / rows) as f32) {
                    vital.iter().for_each(|&column| seen[column] = true);
                    path.start(&mut gram, &goal, &seen, opening);
                    path.go_on(&mut gram, stop);
                }
                path.add_coefficients(share, &mut coefficients);
            }
            Found { coefficients, usable, left: least_left }
        });
        Averages { mean: mean_coefficients(&found, &whole), folds: found.map(|found| found.coefficients) }
    }

    /// Few terms that forecast as the given many do. They may miss them by `tolerance` times the
    /// squares that the many leave.
    pub fn distil(
        &self,
        many: &[f32],
        allowed: &[bool],
        opening: &[usize],
        most_terms: usize,
        tolerance: f32,
    ) -> Vec<f32> {
        let mut gram = self.without(None);
        let goal = Goal::combination(&mut gram, many);
        let squares = gram.diagonal()[TARGET];
        let left = (squares - 2.0 * goal.products[TARGET] + goal.squares).max(0.0);
        let used: Vec<bool> =
            many.iter().zip(allowed).map(|(coefficient, allowed)| *allowed && *coefficient != 0.0).collect();
        let mut path = Path::default();
        path.start(&mut gram, &goal, &used, &opening[..opening.len().min(most_terms)]);
        path.go_on(&mut gram, Stop { most_terms, least_gain: 0.0, enough: tolerance * left });
        path.coefficients()
    }
}

/// Paths that could not see a strong term, such as the flag of a recent event, would only water it down.
fn mean_coefficients(folds: &[Found; FOLDS], squares: &[f32]) -> Vec<f32> {
    let is_blind = |fold: &Found| {
        let unseen = || (0..squares.len()).filter(|&at| !fold.usable[at]);
        folds
            .iter()
            .any(|other| unseen().any(|at| other.coefficients[at].powi(2) * squares[at] > 0.05 * other.left))
    };
    let mut counted: Vec<&Found> = folds.iter().filter(|fold| !is_blind(fold)).collect();
    if counted.len() < FOLDS / 2 {
        counted = folds.iter().collect();
    }
    let mut mean = vec![0.0; squares.len()];
    counted.iter().for_each(|fold| add_scaled(&mut mean, 1.0 / counted.len() as f32, &fold.coefficients));
    mean
}

/// A belief about how much of a blend one forecast deserves, before its errors are seen.
#[derive(Clone, Copy)]
pub struct Belief {
    pub share: f32,
    pub doubt: f32,
}

impl Belief {
    /// The share of `one` beside `other`, given what both forecast for rows they had not seen.
    pub fn update(self, one: &[f32], other: &[f32], target: &[f32], weights: &[f32], rows: f64) -> f32 {
        let (mut along, mut apart, mut missed) = (0.0, 0.0, 0.0);
        for (((one, other), target), weight) in one.iter().zip(other).zip(target).zip(weights) {
            along += weight * (one - other) * (target - other);
            apart += weight * (one - other) * (one - other);
            missed += weight * (target - other) * (target - other);
        }
        if apart <= 0.0 {
            return self.share;
        }
        let noise = (missed - along * along / apart).max(0.0) / rows.max(1.0) as f32;
        let stiffness = noise / (self.doubt * self.doubt);
        ((along + stiffness * self.share) / (apart + stiffness)).clamp(0.0, 1.0)
    }
}

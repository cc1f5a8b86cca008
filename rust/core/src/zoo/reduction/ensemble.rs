//! Many forward paths, each blind to one fold and to some candidates, and their distilled mean.

use super::problem::TARGET;
use crate::regression::gram::{Gram, add_scaled};
use crate::regression::path::{Goal, Path, Products, Stop};
use crate::zoo::situations::FOLDS;
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

/// A column with less of its squares outside a fold varies in that fold alone, and the others cannot fit it.
const LEAST_SHARE_SEEN: f32 = 0.15;
/// A term is vital if a path without it leaves this share more squares.
const VITAL_SHARE: f32 = 0.04;
/// In few rows, the best of many terms removes about so many error variances by chance.
const CHANCE_SQUARES: f64 = 15.0;
/// A distilled model may add this share to the squared error.
const TOLERANCE: f32 = 0.002;
/// The anchor is undone where its coefficient is this close to -1.
const UNDONE: f32 = 0.25;

/// The products over all rows, and over all but each fold's.
pub struct FoldGrams {
    pub whole: Gram,
    without: [Gram; FOLDS],
}

#[derive(Clone, Copy)]
pub struct PathOptions<'a> {
    /// The first sees all candidates, and each other a random half.
    pub paths_per_fold: usize,
    pub most_terms: usize,
    /// Times the penalty of the BIC.
    pub penalty: f64,
    /// How many independent rows the Gram matrices are worth.
    pub rows: f64,
    pub allowed: &'a [bool],
    /// The columns that every path starts with.
    pub opening: &'a [usize],

    /// The share of its own squares that is added to each other column, which shrinks its coefficient.
    pub ridge: f32,
    /// The variance of a coefficient's estimate, were its column as large as the target.
    pub noise_share: f32,
    pub seed: u64,
}

pub struct Averages {
    /// The mean coefficients of the paths that did not see each fold.
    pub folds: [Vec<f32>; FOLDS],
    pub mean: Vec<f32>,
}

/// The mean of the paths in one neighbourhood, and the products that they ran on.
pub struct SharedPaths {
    pub averages: Averages,
    pub gram: Gram,
    /// As in `PathOptions`.
    pub noise_share: f32,
}

/// What the paths without one fold found.
struct FoldFit {
    coefficients: Vec<f32>,
    usable: Vec<bool>,
    /// The squares that the path of all usable candidates left.
    left: f32,
}

impl FoldGrams {
    /// From each fold's own products.
    pub fn new(mut folds: [Gram; FOLDS]) -> Self {
        Self { whole: Gram::complement(&mut folds), without: folds }
    }

    pub fn average_paths(&self, options: &PathOptions) -> Averages {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(options.seed);
        let mut path = Path::default();
        path.ridges = vec![options.ridge; options.allowed.len()];
        for &column in options.opening {
            path.ridges[column] = opening_ridge(&self.whole, column, options.noise_share);
        }
        let fits = std::array::from_fn(|fold| self.fit_without(fold, options, &mut path, &mut random));
        Averages {
            mean: mean_coefficients(&fits, self.whole.diagonal()),
            folds: fits.map(|fit| fit.coefficients),
        }
    }

    fn fit_without(
        &self,
        fold: usize,
        options: &PathOptions,
        path: &mut Path,
        random: &mut impl Rng,
    ) -> FoldFit {
        let (gram, width) = (&self.without[fold], options.allowed.len());
        let rows = options.rows * (FOLDS - 1) as f64 / FOLDS as f64;
        let stop = Stop::criterion(rows, options.penalty * rows.max(8.0).ln(), options.most_terms);
        let goal = Goal::column(gram, TARGET);
        let walk = |path: &mut Path, visible: &[bool]| {
            path.start(gram, &goal, visible, options.opening);
            path.go_on(gram, stop);
        };
        let varies =
            |column: usize| gram.diagonal()[column] > LEAST_SHARE_SEEN * self.whole.diagonal()[column];
        let usable: Vec<bool> = (0..width).map(|column| options.allowed[column] && varies(column)).collect();
        let (mut coefficients, share) = (vec![0.0; width], 1.0 / options.paths_per_fold as f32);
        walk(path, &usable);
        path.add_coefficients(share, &mut coefficients);
        let (left, best) = (path.left, path.chosen.clone());
        let slack = VITAL_SHARE + (CHANCE_SQUARES / rows) as f32;
        for _ in 1..options.paths_per_fold {
            let mut visible: Vec<bool> =
                usable.iter().map(|&usable| usable & (random.next_u32().is_multiple_of(2))).collect();
            options.opening.iter().for_each(|&column| visible[column] = usable[column]);
            walk(path, &visible);
            // A path that missed a term with no stand-in would only water that term down.
            if path.left > left * (1.0 + slack) {
                best.iter().for_each(|&column| visible[column] = true);
                walk(path, &visible);
            }
            path.add_coefficients(share, &mut coefficients);
        }

        FoldFit { coefficients, usable, left }
    }
}

/// What is added to a part of the baseline is expected to be about 1 at most, however little that part varies.
fn opening_ridge(gram: &Gram, column: usize, noise_share: f32) -> f32 {
    noise_share * gram.diagonal()[TARGET] / gram.diagonal()[column].max(f32::MIN_POSITIVE)
}

/// Paths that could not see a vital term, such as the flag of a recent event, would only water it down.
fn mean_coefficients(fits: &[FoldFit; FOLDS], squares: &[f32]) -> Vec<f32> {
    let is_vital = |column: usize| {
        fits.iter().any(|fit| fit.coefficients[column].powi(2) * squares[column] > VITAL_SHARE * fit.left)
    };
    let saw_enough =
        |fit: &&FoldFit| (0..squares.len()).all(|column| fit.usable[column] || !is_vital(column));
    let mut counted: Vec<&FoldFit> = fits.iter().filter(saw_enough).collect();
    if counted.len() < FOLDS / 2 {
        counted = fits.iter().collect();
    }
    let mut mean = vec![0.0; squares.len()];
    counted.iter().for_each(|fit| add_scaled(&mut mean, 1.0 / counted.len() as f32, &fit.coefficients));
    mean
}

/// Starts a path with `opening`, whose last column is the anchor, if that all but undoes the anchor beside the strongest
/// terms: the level does not wander. Otherwise it starts with the others alone. Tells which.
pub fn start_path(
    path: &mut Path,
    gram: &impl Products,
    allowed: &[bool],
    opening: &[usize],
    stop: Stop,
) -> bool {
    let goal = Goal::column(gram, TARGET);
    if let Some(&anchor) = opening.last().filter(|_| stop.most_terms > opening.len()) {
        path.start(gram, &goal, allowed, opening);
        path.go_on(gram, Stop { most_terms: stop.most_terms.min(path.chosen.len() + 2), ..stop });
        if (path.coefficients()[anchor] + 1.0).abs() < UNDONE {
            return true;
        }
    }
    path.start(gram, &goal, allowed, without_anchor(opening));
    false
}

/// An opening that leaves the level to the baseline.
pub fn without_anchor(opening: &[usize]) -> &[usize] {
    opening.split_last().map_or(&[], |(_, others)| others)
}

/// Few terms that forecast as the given many do. They may miss them by `TOLERANCE` times the squares that
/// the many leave. Gives their path, and their coefficients.
pub fn distil(paths: &SharedPaths, many: &[f32], opening: &[usize], most_terms: usize) -> (Path, Vec<f32>) {
    let (gram, opening) = (&paths.gram, &opening[..opening.len().min(most_terms)]);
    let whole = Goal::combination(gram, many);
    let left = (gram.diagonal()[TARGET] - 2.0 * whole.products[TARGET] + whole.squares).max(0.0);
    let used: Vec<bool> = many.iter().map(|coefficient| *coefficient != 0.0).collect();
    // The opening keeps its coefficients, and takes over little of what is dropped.
    let (mut path, mut rest) = (Path::default(), many.to_vec());
    path.ridges = vec![0.0; many.len()];
    for &column in opening {
        (path.ridges[column], rest[column]) = (opening_ridge(gram, column, paths.noise_share), 0.0);
    }
    path.start(gram, &Goal::combination(gram, &rest), &used, opening);
    path.go_on(gram, Stop { most_terms, least_gain: 0.0, enough: TOLERANCE * left });
    let mut few = path.coefficients();
    opening.iter().for_each(|&column| few[column] += many[column]);
    (path, few)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::regression::design::Design;

    /// The target is 3 times column 2 and 5 times column 3, which is a flag in the last fold alone. Column 4 is noise.
    fn grams() -> FoldGrams {
        let wave = |row: usize, rate: f64| (row as f64 * rate).sin();
        let row = |row: usize| {
            let (strong, flag) = (wave(row, 1.0), f64::from(row >= 380));
            [3.0 * strong + 5.0 * flag + 0.1 * wave(row, 2.3), 0.0, strong, flag, wave(row, 0.37)]
        };
        let design = Design::from_rows(&(0..400).flat_map(row).collect::<Vec<_>>(), 5);
        FoldGrams::new(std::array::from_fn(|fold| design.gram(&[1.0; 400], 100 * fold..100 * (fold + 1))))
    }

    #[test]
    fn terms_with_no_stand_in_are_not_watered_down() {
        let allowed: Vec<bool> = (0..16).map(|column| (2..5).contains(&column)).collect();
        let options = PathOptions {
            paths_per_fold: 4,
            most_terms: 5,
            penalty: 1.0,
            rows: 400.0,
            allowed: &allowed,
            opening: &[],
            ridge: 0.0,
            noise_share: 0.0,
            seed: 1,
        };
        let grams = grams();
        let averages = grams.average_paths(&options);
        let many = averages.mean.clone();
        assert!((many[2] - 3.0).abs() < 0.02 && (many[3] - 5.0).abs() < 0.05, "{many:?}");
        let few = distil(&SharedPaths { averages, gram: grams.whole, noise_share: 0.0 }, &many, &[], 1).1;
        assert_eq!(few.iter().position(|coefficient| *coefficient != 0.0), Some(2));
        assert_eq!(few.iter().filter(|coefficient| **coefficient != 0.0).count(), 1);
    }
}

//! Forward paths in each neighbourhood of a block, and the models that its situations take from them.

use super::ensemble::{FoldGrams, PathOptions, SharedPaths, without_anchor};
use super::pilot::{Pilot, allowed_by_all, shared_rows};
use super::problem::{Problem, TARGET};
use super::shares::DenseModel;
use crate::features::Term;
use crate::regression::gram::Gram;
use crate::regression::weights::effective_rows;
use crate::zoo::situations::{FOLDS, Neighbour, Neighbourhoods, Situation};
use rayon::prelude::*;

/// Where terms beyond doubt are many, weaker ones are likely real too, and the BIC's penalty falls to this share.
const LEAST_PENALTY: f64 = 0.2;
const MANY_SURE_TERMS: f64 = 4.0;
/// With about so many independent rows or fewer, terms that all but cancel would get large coefficients, and
/// blow up when they part. A ridge shrinks them, and fades with the square of the rows.
const RIDGE_ROWS: f64 = 50.0;
/// A fit that leaves less than this share of the squares is shrunk less.
const NEARLY_EXACT: f64 = 0.1;
/// Paths may be this long whatever `max_terms` is, as distillation then picks the best of their terms.
const PATH_TERMS: usize = 30;

/// A block's terms and problems, with the rows weighed for one type of day.
pub struct WeighedBlock<'a> {
    pub situations: &'a [Situation],
    pub terms: &'a [Term],
    pub problems: &'a [Problem],
    pub pilots: &'a [Pilot],
    pub grams: Vec<[Gram; FOLDS]>,
    pub opening: &'a [usize],

    pub max_terms: usize,
}

impl WeighedBlock<'_> {
    pub fn paths(&self, neighbourhoods: &Neighbourhoods, paths_per_fold: usize) -> Vec<SharedPaths> {
        let pilots = self.pilots;
        let sure_terms =
            pilots.iter().map(|pilot| pilot.sure_terms as f64).sum::<f64>() / pilots.len() as f64;
        let richness = ((sure_terms - 1.0) / (MANY_SURE_TERMS - 1.0)).clamp(0.0, 1.0);
        let fit = |members: &Vec<Neighbour>| {
            let grams = self.shared_grams(members);
            let allowed = allowed_by_all(members, self.problems, grams.whole.width());

            let centre = members
                .iter()
                .max_by(|one, other| one.weight.total_cmp(&other.weight))
                .map_or(0, |member| member.place);
            let rows = shared_rows(members, |place| pilots[place].independent_rows);
            let unexplained = (self.unexplained_share(centre) / NEARLY_EXACT).min(1.0);
            let options = PathOptions {
                paths_per_fold,
                most_terms: self.max_terms.max(PATH_TERMS),
                penalty: 1.0 - (1.0 - LEAST_PENALTY) * richness,
                rows,
                allowed: &allowed,
                opening: self.opening(centre),
                ridge: (unexplained / (1.0 + rows / RIDGE_ROWS).powi(2)) as f32,
                noise_share: (self.unexplained_share(centre) / rows.max(1.0)) as f32,
                seed: u64::from(self.situations[centre].first),
            };
            SharedPaths {
                averages: grams.average_paths(&options),
                gram: grams.whole,
                noise_share: options.noise_share,
            }
        };
        neighbourhoods.members.par_iter().map(fit).collect()
    }

    pub fn opening(&self, place: usize) -> &[usize] {
        if self.pilots[place].undoes_anchor { self.opening } else { without_anchor(self.opening) }
    }

    pub fn squares(&self, place: usize, column: usize) -> f32 {
        self.grams[place].iter().map(|gram| gram.diagonal()[column]).sum()
    }

    /// The share of the target's squares that the pilot left.
    fn unexplained_share(&self, place: usize) -> f64 {
        let (squares, pilot) = (self.squares(place, TARGET), &self.pilots[place]);
        f64::from(pilot.variance / squares.max(f32::MIN_POSITIVE)) * effective_rows(&pilot.weights)
    }

    /// Each member counts as in a sum of absolute errors, where squares would let the noisiest decide.
    fn shared_grams(&self, members: &[Neighbour]) -> FoldGrams {
        let variance = |member: &Neighbour| self.pilots[member.place].variance.max(f32::MIN_POSITIVE);
        let largest = members.iter().map(variance).fold(0.0, f32::max);
        // A member that is fitted exactly would silence the others.
        const MOST_WEIGHT: f32 = 10.0;
        let weight =
            |member: &Neighbour| member.weight * (largest / variance(member)).sqrt().min(MOST_WEIGHT);
        let sum = |fold: usize| {
            Gram::sum(members.iter().map(|member| (weight(member), &self.grams[member.place][fold])))
        };
        FoldGrams::new(std::array::from_fn(sum))
    }

    pub fn models(&self, neighbourhoods: &Neighbourhoods, paths: &[SharedPaths]) -> Vec<DenseModel> {
        let means = neighbourhoods.interpolate(paths.iter().map(|paths| &paths.averages.mean[..]));
        let folds: [_; FOLDS] = std::array::from_fn(|fold| {
            neighbourhoods.interpolate(paths.iter().map(|paths| &paths.averages.folds[fold][..]))
        });
        let model = |(place, mean): (usize, Vec<f32>)| {
            let folds = folds.each_ref().map(|fold| &fold[place][..]);
            DenseModel::of_paths(&self.problems[place], &self.pilots[place].weights, mean, folds)
        };
        means.into_par_iter().enumerate().map(model).collect()
    }
}

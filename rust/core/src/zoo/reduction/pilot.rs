//! The first, quick fit of a problem. It weighs the rows.

use super::problem::{BASE, Problem, TARGET};
use crate::regression::design::{Appender, Design};
use crate::regression::gram::Mixture;
use crate::regression::path::{Goal, Path, Products, Stop};
use crate::stats::{persistence, spacing};

const MOST_TERMS: usize = 12;
const REWEIGHTINGS: usize = 2;
/// In robust standard deviations. The first is low, as the forecast is a median.
const HUBER: f32 = 0.7;
const FAR: f32 = 12.0;
/// Up to `FEW_ROWS` independent rows, the ridge is worth so many of them. Beyond, it fades.
const RIDGE: f32 = 6.0;
const FEW_ROWS: f32 = 50.0;
/// A fit that leaves less than this share of the squares is shrunk less.
const NEARLY_EXACT: f32 = 0.1;

pub struct Pilot {
    /// The columns that every path starts with.
    pub opening: Vec<usize>,
    pub residuals: Vec<f32>,
    /// Huber's weights, times those that the rows came with.
    pub weights: Vec<f32>,
    /// The weighted mean square of the residuals.
    pub variance: f32,
    /// The robust size of the residuals, or 0 for a fit of the mean.
    pub error_size: f32,
    /// How many rows carry the information of one, as errors overlap and rows repeat.
    pub redundancy: f64,
    /// How many independent rows the errors are worth, however rich the fit.
    independent: f32,
    /// From 0 to 1: how many terms are beyond doubt. Where many are, weaker ones are likely real
    /// too, and the search may be bold. Where few are, they are likely chance.
    pub richness: f64,
    /// The target and the chosen columns alone.
    narrow: Design,
    terms: usize,
}

impl Pilot {
    /// Unless `robust`, the fit is of the mean, and outliers keep their weight. Unless it
    /// `may_be_bold`, its richness is 0.
    pub fn fit(problem: &mut Problem, given: &[f32], robust: bool, overlap: u32, may_be_bold: bool) -> Self {
        let mut weights = first_weights(problem, given, robust);
        problem.centre(&weights);
        let rows = effective_rows(given) / problem.rows.repeats as f64;
        let stop = Stop::criterion(rows, rows.ln(), MOST_TERMS);
        let mut gram = problem.design.lazy_gram(&weights);
        let (mut path, is_open) = open(problem, &mut gram, stop);
        path.go_on(&mut gram, stop);
        drop(gram);
        let opening = if is_open { problem.opening.clone() } else { Vec::new() };
        let mut appender = Appender::new(given.len(), 1 + path.chosen.len());
        for column in [TARGET].into_iter().chain(path.chosen.iter().copied()) {
            appender.push(problem.design.column(column));
        }
        let mut narrow = appender.finish();
        let (mut residuals, mut error_size) = (vec![0.0; given.len()], 0.0);
        // In a near-exact fit, the few rows that the terms suit least are no outliers.
        let least_size = 0.05 * size(&narrow.column(TARGET).collect::<Vec<_>>(), given);
        for _ in 0..REWEIGHTINGS {
            solve(&mut narrow, &weights, path.chosen.len(), Stop { most_terms: 0, ..stop })
                .residuals(&narrow, &mut residuals);
            error_size = if robust { size(&residuals, given).max(least_size) } else { 0.0 };
            weights = huber_at(&residuals, given, error_size);
            discount_incomplete(&mut weights, &residuals, problem.incomplete());
        }
        let squares: f32 =
            residuals.iter().zip(&weights).map(|(residual, weight)| weight * residual * residual).sum();
        let variance = squares / weights.iter().sum::<f32>().max(f32::MIN_POSITIVE);
        let bounded: Vec<f32> =
            residuals.iter().zip(&weights).map(|(residual, weight)| residual * weight).collect();
        let persistence = persistence(&bounded, f64::from(overlap));
        let least_gain = (persistence * rows.ln() / rows) as f32 * path.left;
        let sure =
            path.coordinates[opening.len()..].iter().filter(|coordinate| coordinate.powi(2) >= least_gain);
        let richness = if may_be_bold { (sure.count() as f64 / 3.0 - 0.4).clamp(0.0, 1.0) } else { 0.0 };
        let redundancy = problem.rows.repeats as f64 * persistence.powf(1.0 - 0.9 * richness);
        Self {
            opening,
            residuals,
            weights,
            variance,
            error_size,
            redundancy,
            independent: (rows / persistence).max(1.0) as f32,
            richness,
            narrow,
            terms: path.chosen.len(),
        }
    }

    /// How far each column is shrunk, given all columns' squares. With few independent rows, terms that all
    /// but cancel would otherwise get large coefficients, and blow up when they part.
    pub fn ridges(&self, squares: &[f32]) -> Vec<f32> {
        let unexplained =
            self.variance * self.weights.iter().sum::<f32>() / squares[TARGET].max(f32::MIN_POSITIVE);
        let doubt = (unexplained / NEARLY_EXACT).min(1.0);
        let scarcity = (FEW_ROWS / self.independent).min(1.0) / self.independent;
        let mut ridges = vec![RIDGE * doubt * scarcity; squares.len()];
        self.opening.iter().for_each(|&column| ridges[column] = 0.0);
        ridges
    }

    /// What the criterion gains, per row, if days off get coefficients of their own, beyond the
    /// `covered` strongest differences.
    pub fn gain_of_day_types(&self, days_off: &[bool], covered: usize) -> f64 {
        let flags = || days_off.iter().map(|&off| f32::from(off));
        let rows = effective_rows(&self.weights);
        let off = f64::from(flags().zip(&self.weights).map(|(flag, weight)| flag * weight).sum::<f32>());
        let (terms, rows, fewest) =
            (self.terms, rows / self.redundancy, off.min(rows - off) / self.redundancy);
        if fewest < 60.0 || terms <= covered {
            return 0.0;
        }
        let mut appender = Appender::new(days_off.len(), 2 * terms + 2);
        (0..=terms).for_each(|column| appender.push(self.narrow.column(column)));
        appender.push(flags());
        for column in 1..=terms {
            appender.push(self.narrow.column(column).zip(flags()).map(|(value, flag)| value * flag));
        }
        let path = solve(
            &mut appender.finish(),
            &self.weights,
            terms + 1,
            Stop::criterion(rows, rows.ln(), 2 * terms + 1),
        );
        let beyond = path.coordinates.get(terms + 1 + covered..).unwrap_or_default();
        let gain: f32 = beyond.iter().map(|coordinate| coordinate * coordinate).sum();
        f64::from(gain / path.left.max(f32::MIN_POSITIVE)).ln_1p() - beyond.len() as f64 * rows.ln() / rows
    }
}

/// Before there are residuals, only values far from the base model, or else the anchor, count less.
pub fn first_weights(problem: &Problem, given: &[f32], robust: bool) -> Vec<f32> {
    if !robust {
        return given.to_vec();
    }
    let pairs = problem.design.column(TARGET).zip(problem.design.column(BASE));
    let misses: Vec<f32> = pairs.map(|(target, base)| target - base).collect();
    huber(&about_median(&misses, given), given, 3.0)
}

/// Starts a path, and tells whether it has the problem's opening. That stays only if it all but
/// undoes the anchor, beside the strongest terms.
pub fn open(problem: &Problem, gram: &mut impl Products, stop: Stop) -> (Path, bool) {
    let (goal, allowed) =
        (Goal::column(gram, TARGET, problem.design.width()), problem.choices(gram.diagonal()));
    let mut path = Path::default();
    if let Some(&anchor) = problem.opening.last().filter(|_| stop.most_terms > problem.opening.len()) {
        path.start(gram, &goal, &allowed, &problem.opening);
        path.go_on(gram, Stop { most_terms: stop.most_terms.min(path.chosen.len() + 2), ..stop });
        if (path.coefficients()[anchor] + 1.0).abs() < 0.25 {
            return (path, true);
        }
    }
    path.start(gram, &goal, &allowed, &[]);
    (path, false)
}

/// Least squares of the first column on the `forced` next ones, and on later ones until `stop`.
fn solve(design: &mut Design, weights: &[f32], forced: usize, stop: Stop) -> Path {
    design.centre(weights);
    let gram = design.gram(weights, 0..design.rows());
    let mut gram = Mixture::new([(1.0, &gram)].into_iter());
    let goal = Goal::column(&mut gram, TARGET, design.width());
    let allowed: Vec<bool> = (0..design.width()).map(|column| column != TARGET).collect();
    let mut path = Path::default();
    path.start(&mut gram, &goal, &allowed, &(1..=forced).collect::<Vec<_>>());
    path.go_on(&mut gram, stop);
    path
}

impl Path {
    fn residuals(&self, design: &Design, out: &mut [f32]) {
        let mut coefficients = vec![0.0; design.width()];
        coefficients[TARGET] = 1.0;
        self.add_coefficients(-1.0, &mut coefficients);
        design.combine(&coefficients, 0..design.rows(), out);
    }
}

pub fn effective_rows(weights: &[f32]) -> f64 {
    f64::from(weights.iter().sum::<f32>())
}

/// A sample of the values in rows that count.
fn sample(values: &[f32], weights: &[f32]) -> Vec<f32> {
    let rows = values.iter().zip(weights).step_by(spacing(values.len(), 256));
    rows.filter(|(_, weight)| **weight > 0.5).map(|(value, _)| *value).collect()
}

fn quantile(values: &mut [f32], level: f32) -> f32 {
    let rank = (level * values.len() as f32) as usize;
    if values.is_empty() { 0.0 } else { *values.select_nth_unstable_by(rank, f32::total_cmp).1 }
}

fn about_median(values: &[f32], weights: &[f32]) -> Vec<f32> {
    let median = quantile(&mut sample(values, weights), 0.5);
    values.iter().map(|value| value - median).collect()
}

/// A robust standard deviation about 0.
fn size(values: &[f32], weights: &[f32]) -> f32 {
    let mut sizes: Vec<f32> = sample(values, weights).into_iter().map(f32::abs).collect();
    (1.48 * quantile(&mut sizes, 0.5)).max(0.15 * quantile(&mut sizes, 0.9))
}

/// Huber's weights at `threshold` robust standard deviations. Far beyond it they fall with the
/// square, so that no single row can own the sum of squares.
pub fn huber(residuals: &[f32], given: &[f32], threshold: f32) -> Vec<f32> {
    weigh(residuals, given, size(residuals, given), threshold)
}

/// The weights of a fit whose residuals have this robust size.
pub fn huber_at(residuals: &[f32], given: &[f32], size: f32) -> Vec<f32> {
    weigh(residuals, given, size, HUBER)
}

fn weigh(residuals: &[f32], given: &[f32], size: f32, threshold: f32) -> Vec<f32> {
    if size < 1e-12 {
        return given.to_vec();
    }
    let (near, far) = (threshold * size, FAR * size);
    let weight = |(residual, given): (&f32, &f32)| {
        given * (near / residual.abs()).min(1.0) * (far / residual.abs()).min(1.0)
    };
    residuals.iter().zip(given).map(weight).collect()
}

/// Rows that lack a predictor count less, as far as their errors show that it matters.
fn discount_incomplete(weights: &mut [f32], residuals: &[f32], incomplete: &[bool]) {
    if !incomplete.contains(&true) {
        return;
    }
    let mut sums = [[0.0f32; 2]; 2];
    for ((weight, residual), &incomplete) in weights.iter().zip(residuals).zip(incomplete) {
        sums[usize::from(incomplete)][0] += f32::from(*weight > 0.0) * residual.abs();
        sums[usize::from(incomplete)][1] += f32::from(*weight > 0.0);
    }
    if sums.iter().all(|[sum, rows]| *sum > 0.0 && *rows >= 20.0) {
        let [whole, lacking] = sums.map(|[sum, rows]| sum / rows);
        let share = (whole / lacking).clamp(0.1, 1.0).powi(3);
        weights
            .iter_mut()
            .zip(incomplete)
            .filter(|(_, incomplete)| **incomplete)
            .for_each(|(weight, _)| *weight *= share);
    }
}

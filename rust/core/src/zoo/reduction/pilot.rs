//! The first, quick fit of a block's problems. It weighs the rows, and tells how much they are worth.

use super::ensemble::start_path;
use super::problem::{Problem, TARGET};
use crate::regression::gram::Gram;
use crate::regression::path::{Path, Stop};
use crate::regression::weights::{effective_rows, huber, huber_at, robust_size, sum_of_products};
use crate::zoo::situations::{Neighbour, Neighbourhoods};
use rayon::prelude::*;

const MOST_TERMS: usize = 12;
/// In robust standard deviations. It is low, as a model's sum is a median. The errors' quantiles give the mean.
const HUBER_THRESHOLD: f32 = 1.1;
/// The same before there is a fit, when only wild rows can be told.
pub const FIRST_THRESHOLD: f32 = 3.0;
/// Rows are weighed again while that cuts the absolute error by this share, as it does among spikes.
const SETTLED: f32 = 0.02;
const MOST_ROUNDS: usize = 8;
/// In a fit that is all but exact, residuals under this share of the target's size are no outliers.
const LEAST_SIZE: f32 = 0.05;

/// What the pilot is to fit.
pub struct PilotSetup<'a> {
    pub neighbourhoods: &'a Neighbourhoods,
    /// It reads only so many of the first columns.
    pub width: usize,
    /// The columns that undo the baseline.
    pub opening: &'a [usize],
    /// Otherwise the fit is of the mean, and outliers keep their weight.
    pub is_robust: bool,
}

/// What the pilot found for one problem.
#[derive(Clone, Default)]
pub struct Pilot {
    /// Huber's weights, times those that the rows came with.
    pub weights: Vec<f32>,
    pub residuals: Vec<f32>,
    /// The weighted mean square of the residuals.
    pub variance: f32,
    /// How many rows carry the information of one.
    pub redundancy: f64,
    /// The weights' sum over that.
    pub independent_rows: f64,
    /// How many of the terms pass the BIC, once that is allowed for.
    pub sure_terms: usize,
    /// Whether paths start by undoing the baseline, as the level does not wander.
    pub undoes_anchor: bool,
    absolute_error: f32,
    /// The least that the residuals' robust size is taken to be.
    least_size: f32,
}

/// One neighbourhood's path.
struct SharedFit {
    path: Path,
    coefficients: Vec<f32>,
    undoes_anchor: bool,
    rows: f64,
}

impl PilotSetup<'_> {
    /// `given` has each problem's weights before outliers are looked at.
    pub fn fit(&self, problems: &mut [Problem], given: &[Vec<f32>]) -> Vec<Pilot> {
        let start = |(problem, given): (&Problem, &Vec<f32>)| self.start(problem, given);
        let mut pilots: Vec<Pilot> = problems.par_iter().zip(given).map(start).collect();
        let total_error = |pilots: &[Pilot]| pilots.iter().map(|pilot| pilot.absolute_error).sum::<f32>();
        let mut fits = Vec::new();
        for _ in 0..MOST_ROUNDS {
            let before = total_error(&pilots);
            fits = self.round(problems, given, &mut pilots);
            if !self.is_robust || total_error(&pilots) >= (1.0 - SETTLED) * before {
                break;
            }
        }
        for ((pilot, problem), nearest) in
            pilots.iter_mut().zip(&*problems).zip(self.neighbourhoods.nearest())
        {
            pilot.conclude(problem, &fits[nearest]);
        }
        pilots
    }

    fn start(&self, problem: &Problem, given: &[f32]) -> Pilot {
        let least_size = LEAST_SIZE * robust_size(&problem.design.column(TARGET).collect::<Vec<_>>(), given);
        let misses = problem.first_misses(given);
        let weights = if self.is_robust { huber(&misses, given, FIRST_THRESHOLD) } else { given.to_vec() };
        Pilot { weights, absolute_error: absolute_error(&misses, given), least_size, ..Pilot::default() }
    }

    /// Fits on the pilots' weights, and gives them new ones.
    fn round(&self, problems: &mut [Problem], given: &[Vec<f32>], pilots: &mut [Pilot]) -> Vec<SharedFit> {
        let gram = |(problem, pilot): (&mut Problem, &Pilot)| {
            problem.centre(&pilot.weights, self.width);
            Gram::of(&problem.design, self.width, &pilot.weights, std::iter::once(0..pilot.weights.len()))
        };
        let grams: Vec<Gram> = problems.par_iter_mut().zip(&*pilots).map(gram).collect();
        let fit = |members: &Vec<Neighbour>| self.shared_fit(members, problems, given, &grams);
        let fits: Vec<SharedFit> = self.neighbourhoods.members.par_iter().map(fit).collect();
        let coefficients = self.neighbourhoods.interpolate(fits.iter().map(|fit| &fit.coefficients[..]));
        pilots.par_iter_mut().zip(coefficients).enumerate().for_each(|(place, (pilot, coefficients))| {
            let (problem, given) = (&problems[place], &given[place]);
            pilot.residuals.resize(given.len(), 0.0);
            problem.residuals(&coefficients, 0..given.len(), &mut pilot.residuals);
            let size =
                if self.is_robust { robust_size(&pilot.residuals, given).max(pilot.least_size) } else { 0.0 };
            pilot.absolute_error = absolute_error(&pilot.residuals, given);
            pilot.weights = huber_at(&pilot.residuals, given, HUBER_THRESHOLD, size);
        });
        fits
    }

    fn shared_fit(
        &self,
        members: &[Neighbour],
        problems: &[Problem],
        given: &[Vec<f32>],
        grams: &[Gram],
    ) -> SharedFit {
        let gram = Gram::sum(members.iter().map(|member| (member.weight, &grams[member.place])));
        let rows =
            shared_rows(members, |place| effective_rows(&given[place]) / problems[place].rows.repeats as f64);
        let stop = Stop::criterion(rows, rows.ln(), MOST_TERMS);
        let mut path = Path::default();
        let allowed = allowed_by_all(members, problems, self.width);
        let undoes_anchor = start_path(&mut path, &gram, &allowed, self.opening, stop);
        path.go_on(&gram, stop);
        SharedFit { coefficients: path.coefficients(), path, undoes_anchor, rows }
    }
}

impl Pilot {
    fn conclude(&mut self, problem: &Problem, fit: &SharedFit) {
        let pulls: Vec<f32> =
            self.residuals.iter().zip(&self.weights).map(|(residual, weight)| residual * weight).collect();
        let squares = sum_of_products(&pulls, &self.residuals, |pull, residual| pull * residual);
        self.variance = squares / (effective_rows(&self.weights) as f32).max(f32::MIN_POSITIVE);
        self.redundancy = problem.rows.redundancy(&pulls);
        self.independent_rows = effective_rows(&self.weights) / self.redundancy;
        self.undoes_anchor = fit.undoes_anchor;
        let persistence = self.redundancy / problem.rows.repeats as f64;
        let least_gain = (persistence * fit.rows.ln() / fit.rows) as f32 * fit.path.left;
        let chosen_freely = fit.path.coordinates.iter().skip(fit.path.opened);
        self.sure_terms = chosen_freely.filter(|coordinate| coordinate.powi(2) >= least_gain).count();
    }
}

fn absolute_error(errors: &[f32], weights: &[f32]) -> f32 {
    sum_of_products(errors, weights, |error, weight| error.abs() * weight)
}

/// What the BIC gains per row if working days and days off each get a model of their own, of the first
/// `width` columns.
pub fn gain_of_day_types(problem: &mut Problem, pilot: &Pilot, days_off: &[bool], width: usize) -> f64 {
    /// With fewer independent rows of one type, its model would be mostly noise.
    const ROWS_FOR_A_DAY_TYPE: f64 = 60.0;
    let of_type = |is_off: bool| -> Vec<f32> {
        pilot
            .weights
            .iter()
            .zip(days_off)
            .map(|(weight, off)| if *off == is_off { *weight } else { 0.0 })
            .collect()
    };
    let (working, off) = (of_type(false), of_type(true));
    if effective_rows(&working).min(effective_rows(&off)) < ROWS_FOR_A_DAY_TYPE * pilot.redundancy {
        return 0.0;
    }
    let rows = pilot.independent_rows;
    let allowed: Vec<bool> = (0..width).map(|column| problem.allows(column)).collect();
    let mut fit = |weights: &[f32]| {
        problem.centre(weights, width);
        let (gram, mut path) =
            (Gram::of(&problem.design, width, weights, std::iter::once(0..weights.len())), Path::default());
        let stop = Stop::criterion(effective_rows(weights) / pilot.redundancy, rows.ln(), usize::MAX);
        start_path(&mut path, &gram, &allowed, &[], stop);
        path.go_on(&gram, stop);
        path
    };
    let [all, working, off] = [&pilot.weights, &working, &off].map(|weights| fit(weights));
    let more_terms = (working.chosen.len() + off.chosen.len() + 1) as f64 - all.chosen.len() as f64;
    // An exact fit leaves only rounding, which says nothing.
    let rounding = pilot.least_size.powi(2) * effective_rows(&pilot.weights) as f32 + f32::MIN_POSITIVE;
    f64::from((all.left + rounding) / (working.left + off.left + rounding)).ln()
        - more_terms.max(0.0) * rows.ln() / rows
}

/// Whether each of the first `width` columns is allowed in all of a neighbourhood's problems.
pub fn allowed_by_all(members: &[Neighbour], problems: &[Problem], width: usize) -> Vec<bool> {
    (0..width).map(|column| members.iter().all(|member| problems[member.place].allows(column))).collect()
}

/// What a neighbourhood's rows are worth. The errors of one day are much alike, so that grows only with the
/// square root of its size.
pub fn shared_rows(members: &[Neighbour], rows: impl Fn(usize) -> f64) -> f64 {
    let size: f64 = members.iter().map(|member| f64::from(member.weight)).sum();
    members.iter().map(|member| f64::from(member.weight) * rows(member.place)).sum::<f64>() / size.sqrt()
}

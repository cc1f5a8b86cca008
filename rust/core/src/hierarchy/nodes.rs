//! All nodes' own forecasts, and the projection of their means and of their paths.

use super::Groups;
use super::base::{Base, PATHS, Step};
use super::preconditioner::Largest;
use super::projection::Projection;
use crate::distribution::{How, Portion};
use crate::threads::Job;
use crate::{Error, Result};
use rayon::prelude::*;
use std::array::from_fn;

/// How near a projection must come, in standard deviations. Paths only set a band's width.
const MEAN_TOLERANCE: f64 = 1e-5;
const PATH_TOLERANCE: f64 = 0.3;
/// Paths that are projected side by side.
const LANES: usize = 8;

/// The sums, and then the series.
pub struct Nodes<'a> {
    pub groups: &'a Groups,
    pub bases: &'a [&'a Base],
    pub how: How,
    largest: Largest,
    launches: Vec<usize>,
    job: &'a Job,
}

/// For each step, every node's coherent mean.
pub struct Means(Vec<Vec<f64>>);

impl Means {
    pub fn at(&self, node: usize, at: usize) -> f64 {
        self.0[at][node]
    }
}

/// Of a row's value over the paths, less its value at the steps' means.
#[derive(Clone, Copy, Default)]
pub struct Moments {
    sum: f64,
    squares: f64,
}

impl Moments {
    fn add(&mut self, value: f64) {
        self.sum += value;
        self.squares += value * value;
    }

    pub fn mean(self) -> f64 {
        self.sum / PATHS as f64
    }

    pub fn variance(self) -> f64 {
        (self.squares / PATHS as f64 - self.mean().powi(2)).max(0.0)
    }
}

/// A node's paths in one row, before and after they were reconciled.
#[derive(Clone, Copy, Default)]
pub struct Change {
    pub before: Moments,
    pub after: Moments,
}

impl<'a> Nodes<'a> {
    pub fn new(groups: &'a Groups, bases: &'a [&'a Base], how: How, job: &'a Job) -> Result<Self> {
        let is_complete = bases.len() == groups.nodes();
        if !is_complete || !bases.iter().all(|base| base.has_rows_of(bases[0])) {
            return Err(Error::Data("a hierarchy needs the same stamps in all series: set freq=".into()));
        }
        let launches = (0..bases.len()).filter(|&node| bases[node].is_launch).collect();
        Ok(Self { groups, bases, how, largest: Largest::of(groups), launches, job })
    }

    fn projection(&self, at: usize) -> Projection<'_> {
        // A series that has stopped may come back, but not because the others sell more.
        let spread = |base: &&Base| {
            let Step { mean, low, spread, .. } = base.steps[at];
            if base.is_launch || mean <= low { 0.0 } else { spread }
        };
        Projection::new(self.groups, &self.largest, self.bases.iter().map(spread))
    }

    /// The sums' own forecasts know nothing of a launch, so it stays out of the projection, and comes on top.
    fn project<const N: usize>(
        &self,
        projection: &Projection,
        values: &mut [[f64; N]],
        tolerance: f64,
    ) -> Result<()> {
        let set_aside: Vec<_> = self
            .launches
            .iter()
            .map(|&node| (node, std::mem::replace(&mut values[node], [0.0; N])))
            .collect();
        projection.apply(values, tolerance, self.job)?;
        set_aside.into_iter().for_each(|(node, own)| values[node] = own);
        Ok(())
    }

    pub fn coherent_means(&self) -> Result<Means> {
        let of_step = |at: usize| {
            let mut means: Vec<_> = self.bases.iter().map(|base| [base.steps[at].mean]).collect();
            self.project(&self.projection(at), &mut means, MEAN_TOLERANCE)?;
            for ([mean], base) in means.iter_mut().zip(self.bases) {
                *mean = mean.max(base.steps[at].low).min(base.steps[at].high);
            }
            self.groups.add_up(&mut means);
            Ok(means.into_flattened())
        };
        (0..self.bases[0].steps.len()).into_par_iter().map(of_step).collect::<Result<_>>().map(Means)
    }

    /// Every node's tally of a row before its first step.
    fn observed<const N: usize>(&self, row: usize) -> Vec<[f64; N]> {
        self.bases.iter().map(|base| [base.observed(row); N]).collect()
    }

    fn tally<const N: usize>(
        &self,
        tallies: &mut [[f64; N]],
        share: f64,
        values: impl Iterator<Item = [f64; N]>,
    ) {
        for (tally, value) in tallies.iter_mut().zip(values) {
            *tally = from_fn(|lane| self.how.add(tally[lane], share * value[lane]));
        }
    }

    /// The least and the most that each node can be in a row. A sum's follow from its series'.
    pub fn ranges(&self, row: usize) -> Vec<[f64; 2]> {
        let mut tallies = self.observed(row);
        for Portion { at, share } in self.bases[0].steps_of(row) {
            let mut ranges: Vec<_> =
                self.bases.iter().map(|base| [base.steps[at].low, base.steps[at].high]).collect();
            self.groups.add_up(&mut ranges);
            self.tally(&mut tallies, share, ranges.into_iter());
        }
        tallies
            .iter()
            .zip(self.bases)
            .map(|(tally, base)| tally.map(|side| side / base.divisor(row)))
            .collect()
    }

    /// Projects each path of each of a row's steps, and compares the row's values before and after.
    pub fn reconcile_paths(&self, row: usize, means: &Means) -> Result<Vec<Change>> {
        let mut changes = vec![Change::default(); self.bases.len()];
        let steps: Vec<_> =
            self.bases[0].steps_of(row).into_iter().map(|step| (step, self.projection(step.at))).collect();
        for first in (0..PATHS).step_by(LANES) {
            let (mut before, mut after) = (self.observed::<LANES>(row), self.observed(row));
            for &(Portion { at, share }, ref projection) in &steps {
                let of_node = |base: &&Base| from_fn(|lane| base.deviation(at, first + lane));
                let mut deviations: Vec<[f64; LANES]> = self.bases.iter().map(of_node).collect();
                let paths = deviations.iter().zip(self.bases);
                self.tally(
                    &mut before,
                    share,
                    paths.map(|(own, base)| own.map(|by| base.steps[at].mean + by)),
                );
                self.project(projection, &mut deviations, PATH_TOLERANCE)?;
                self.groups.add_up(&mut deviations);
                let paths = deviations.iter().enumerate();
                self.tally(&mut after, share, paths.map(|(node, own)| own.map(|by| means.at(node, at) + by)));
            }
            for (node, (change, base)) in changes.iter_mut().zip(self.bases).enumerate() {
                let own_centre = base.value(row, self.how, |at| base.steps[at].mean);
                let (centre, divisor) =
                    (base.value(row, self.how, |at| means.at(node, at)), base.divisor(row));
                before[node].iter().for_each(|tally| change.before.add(tally / divisor - own_centre));
                after[node].iter().for_each(|tally| change.after.add(tally / divisor - centre));
            }
        }
        Ok(changes)
    }
}

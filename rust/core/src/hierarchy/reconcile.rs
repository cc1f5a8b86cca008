//! From every node's own forecast to forecasts that add up.
//!
//! The means are projected onto coherent ones, and so is each sample path. A node's band keeps its shape, moves with
//! its mean, and widens or narrows as its paths did.

use super::Groups;
use super::base::{Base, PATHS, Step};
use super::projection::{LANES, Lanes, Projection};
use crate::distribution::{How, Probabilities, zeroed};
use crate::threads::Job;
use crate::{Error, Result};
use rayon::prelude::*;
use std::array::from_fn;

/// How near a projection must come, in standard deviations. Paths only set a band's width.
const MEAN_TOLERANCE: f64 = 1e-6;
const PATH_TOLERANCE: f64 = 0.1;
/// This share of a step's variance is added before and after, as a peak that is nearly settled has none to compare.
const LEAST_VARIANCE: f64 = 0.01;

/// A column of means and one for each probability. The rows are the sums' and then the series', each in turn.
///
/// `nodes` are in that order too. `how` is that of their periods, if they have any.
pub fn reconcile(
    groups: &Groups,
    nodes: &[&Base],
    probabilities: &Probabilities,
    how: How,
    job: &Job,
) -> Result<Vec<f64>> {
    let hierarchy = Hierarchy::new(groups, nodes, how, job)?;
    let means = hierarchy.coherent_means()?;
    let (width, rows) = (probabilities.width(), nodes[0].rows.len() / probabilities.width());
    let mut columns = zeroed(nodes.len() * rows * width)?;
    // A few rows at a time, so that the paths in memory do not grow with the horizon.
    let at_once = rayon::current_num_threads();
    for first in (0..rows).step_by(at_once) {
        let tasks = (first..rows.min(first + at_once)).into_par_iter();
        let made: Result<Vec<_>> = tasks.map(|row| hierarchy.row(row, &means, probabilities)).collect();
        for (row, values) in (first..).zip(made?) {
            for (node, values) in values.chunks_exact(width).enumerate() {
                probabilities.write(values, node * rows + row, &mut columns);
            }
        }
    }
    Ok(columns)
}

struct Hierarchy<'a> {
    groups: &'a Groups,
    nodes: &'a [&'a Base],
    /// The number of series in each sum.
    counts: Vec<f64>,
    how: How,
    job: &'a Job,
}

/// Every node's coherent mean at every step, in blocks of steps.
struct Means(Vec<Vec<Lanes>>);

impl Means {
    fn at(&self, node: usize, at: usize) -> f64 {
        self.0[at / LANES][node][at % LANES]
    }
}

/// The sum and the sum of squares of a row's value over the paths, around its value at the means.
#[derive(Clone, Copy, Default)]
struct Moments {
    sum: f64,
    squares: f64,
}

impl Moments {
    fn add(&mut self, value: f64) {
        self.sum += value;
        self.squares += value * value;
    }

    fn mean(self) -> f64 {
        self.sum / PATHS as f64
    }

    fn variance(self) -> f64 {
        (self.squares / PATHS as f64 - self.mean().powi(2)).max(0.0)
    }
}

/// A node's paths in one row, before and after they were reconciled.
#[derive(Clone, Copy, Default)]
struct Change {
    before: Moments,
    after: Moments,
}

impl<'a> Hierarchy<'a> {
    fn new(groups: &'a Groups, nodes: &'a [&'a Base], how: How, job: &'a Job) -> Result<Self> {
        let layout = |node: &'a Base| node.periods.iter().flatten().map(|period| &period.steps);
        let is_alike =
            |node: &&'a Base| node.steps.len() == nodes[0].steps.len() && layout(node).eq(layout(nodes[0]));
        if nodes.len() != groups.sums() + groups.parents().len() || !nodes.iter().all(is_alike) {
            return Err(Error::Data("a hierarchy needs the same stamps in all series: set freq=".into()));
        }
        let counts = groups.members().iter().map(|members| members.len() as f64).collect();
        Ok(Self { groups, nodes, counts, how, job })
    }

    /// Makes all nodes' `values` add up, but for the adding itself. `steps` says which step each lane is.
    fn project(&self, values: &mut [Lanes], steps: [usize; LANES], tolerance: f64) -> Result<()> {
        // The sums' forecasts know nothing of a launch, so it stays out, and comes on top.
        let spread = |node: &&Base| steps.map(|at| if node.is_launch { 0.0 } else { node.steps[at].spread });
        let projection = Projection::new(self.groups, &self.counts, self.nodes.iter().map(spread).collect());
        let launches = (0..values.len()).filter(|&node| self.nodes[node].is_launch);
        let set_aside: Vec<_> = launches.map(|node| (node, std::mem::take(&mut values[node]))).collect();
        projection.apply(values, tolerance, self.job)?;
        set_aside.into_iter().for_each(|(node, own)| values[node] = own);
        Ok(())
    }

    fn coherent_means(&self) -> Result<Means> {
        let steps = self.nodes[0].steps.len();
        let block = |block: usize| {
            let steps: [usize; LANES] = from_fn(|lane| (block * LANES + lane).min(steps - 1));
            let mut means: Vec<Lanes> =
                self.nodes.iter().map(|node| steps.map(|at| node.steps[at].mean)).collect();
            self.project(&mut means, steps, MEAN_TOLERANCE)?;
            for (means, node) in means.iter_mut().zip(self.nodes) {
                *means = from_fn(|lane| {
                    means[lane].max(node.steps[steps[lane]].low).min(node.steps[steps[lane]].high)
                });
            }
            self.groups.add_up(&mut means);
            Ok(means)
        };
        (0..steps.div_ceil(LANES)).into_par_iter().map(block).collect::<Result<_>>().map(Means)
    }

    /// A node's value in a row, given its value at each step.
    fn value(&self, node: usize, row: usize, at_step: impl Fn(usize) -> f64) -> f64 {
        match &self.nodes[node].periods {
            Some(periods) => periods[row].value(self.how, at_step),
            None => at_step(row),
        }
    }

    /// The steps that a row holds.
    fn steps(&self, row: usize) -> Vec<usize> {
        self.nodes[0].periods.as_ref().map_or_else(|| vec![row], |periods| periods[row].steps.clone())
    }

    /// For all nodes, the mean and the ascending quantiles of one row.
    fn row(&self, row: usize, means: &Means, probabilities: &Probabilities) -> Result<Vec<f64>> {
        let (width, is_linear) = (probabilities.width(), self.how.is_linear());
        let changes = match width > 1 || !is_linear {
            true => self.reconcile_paths(row, means)?,
            false => vec![Change::default(); self.nodes.len()],
        };
        let mut at_means: Vec<_> =
            (0..self.nodes.len()).map(|node| [self.value(node, row, |at| means.at(node, at))]).collect();
        if is_linear {
            self.groups.add_up(&mut at_means);
        }
        let (ranges, last_step) = (self.ranges(row), self.steps(row).pop().unwrap_or(0));
        let mut values = Vec::with_capacity(self.nodes.len() * width);
        for (node, base) in self.nodes.iter().enumerate() {
            let (own, Change { before, after }) = (&base.rows[row * width..][..width], changes[node]);
            let of_steps = |read: fn(&Step) -> f64| self.value(node, row, |at| read(&base.steps[at]));
            let [low, high] = ranges[node];
            let mean = match is_linear {
                true => at_means[node][0],
                false => {
                    let shift = at_means[node][0] + after.mean() - of_steps(|step| step.mean) - before.mean();
                    (own[0] + shift).max(low).min(high)
                }
            };
            let least = LEAST_VARIANCE * base.steps[last_step].spread.powi(2) + f64::MIN_POSITIVE;
            let stretch = ((after.variance() + least) / (before.variance() + least)).min(f64::MAX).sqrt();
            let (floor, ceiling) = (of_steps(|step| step.low), of_steps(|step| step.high));
            values.push(mean);
            for (&quantile, probability) in own[1..].iter().zip(&probabilities.ascending) {
                let mut moved = mean + stretch * (quantile - own[0]);
                // An edge that rests on a bound stays there, or a slow seller's band would leave out 0.
                if probability.value < 0.5 && quantile <= floor {
                    moved = moved.min(quantile);
                } else if probability.value > 0.5 && quantile >= ceiling {
                    moved = moved.max(quantile);
                }
                if base.is_count && self.how != How::Mean && quantile.fract() == 0.0 {
                    moved = moved.round() + 0.0;
                }
                values.push(moved.max(low).min(high));
            }
        }
        Ok(values)
    }

    /// The least and the most that each node can be in a row. A sum's follow from its series'.
    fn ranges(&self, row: usize) -> Vec<[f64; 2]> {
        let mut tallies: Vec<[f64; 2]> =
            (0..self.nodes.len()).map(|node| [self.observed(node, row); 2]).collect();
        for at in self.steps(row) {
            let mut ranges: Vec<_> =
                self.nodes.iter().map(|node| [node.steps[at].low, node.steps[at].high]).collect();
            self.groups.add_up(&mut ranges);
            self.tally(&mut tallies, ranges.into_iter());
        }
        let divided = |(node, tally): (usize, [f64; 2])| tally.map(|side| side / self.divisor(node, row));
        tallies.into_iter().enumerate().map(divided).collect()
    }

    fn observed(&self, node: usize, row: usize) -> f64 {
        self.nodes[node].periods.as_ref().map_or(0.0, |periods| periods[row].observed)
    }

    fn divisor(&self, node: usize, row: usize) -> f64 {
        self.nodes[node].periods.as_ref().map_or(1.0, |periods| periods[row].divisor)
    }

    fn tally<const N: usize>(&self, tallies: &mut [[f64; N]], values: impl Iterator<Item = [f64; N]>) {
        for (tally, value) in tallies.iter_mut().zip(values) {
            *tally = from_fn(|lane| self.how.add(tally[lane], value[lane]));
        }
    }

    fn reconcile_paths(&self, row: usize, means: &Means) -> Result<Vec<Change>> {
        let mut changes = vec![Change::default(); self.nodes.len()];
        for first in (0..PATHS).step_by(LANES) {
            let mut before: Vec<Lanes> =
                (0..self.nodes.len()).map(|node| [self.observed(node, row); LANES]).collect();
            let mut after = before.clone();
            for at in self.steps(row) {
                let of_node = |node: &&Base| from_fn(|lane| node.deviation(at, first + lane));
                let mut deviations: Vec<Lanes> = self.nodes.iter().map(of_node).collect();
                let paths = deviations.iter().zip(self.nodes);
                self.tally(&mut before, paths.map(|(own, node)| own.map(|by| node.steps[at].mean + by)));
                self.project(&mut deviations, [at; LANES], PATH_TOLERANCE)?;
                self.groups.add_up(&mut deviations);
                let paths = deviations.iter().enumerate();
                self.tally(&mut after, paths.map(|(node, own)| own.map(|by| means.at(node, at) + by)));
            }
            for (node, change) in changes.iter_mut().enumerate() {
                let own_centre = self.value(node, row, |at| self.nodes[node].steps[at].mean);
                let (centre, divisor) =
                    (self.value(node, row, |at| means.at(node, at)), self.divisor(node, row));
                before[node].iter().for_each(|tally| change.before.add(tally / divisor - own_centre));
                after[node].iter().for_each(|tally| change.after.add(tally / divisor - centre));
            }
        }
        Ok(changes)
    }
}

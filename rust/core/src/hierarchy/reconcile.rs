//! From every node's own forecast to forecasts that add up.
//!
//! The means are projected onto coherent ones, and so is each sample path. A node's band keeps its shape, moves with
//! its mean, and widens or narrows as its paths did.

use super::Groups;
use super::base::Base;
use super::nodes::{Change, Means, Nodes};
use crate::Result;
use crate::distribution::{How, Probabilities, Probability};
use crate::panel::limits::zeros;
use crate::threads::Job;
use rayon::prelude::*;

/// This share of a step's variance is added before and after, as a peak that is nearly settled has none to compare.
const LEAST_VARIANCE: f64 = 0.01;

/// A column of means and one for each probability. The rows are the sums' and then the series', each in turn.
///
/// `bases` are in that order too. `how` is that of their periods, if they have any.
pub fn reconcile(
    groups: &Groups,
    bases: &[&Base],
    probabilities: &Probabilities,
    how: How,
    job: &Job,
) -> Result<Vec<f64>> {
    let nodes = Nodes::new(groups, bases, how, job)?;
    let means = nodes.coherent_means()?;
    let (width, rows) = (probabilities.width(), bases[0].rows.len() / probabilities.width());
    let mut columns = zeros(bases.len() * rows * width)?;
    // A few rows at a time, so that the paths in memory do not grow with the horizon.
    let at_once = rayon::current_num_threads();
    for first in (0..rows).step_by(at_once) {
        let tasks = (first..rows.min(first + at_once)).into_par_iter();
        let made: Result<Vec<_>> =
            tasks.map(|row| reconciled_row(&nodes, row, &means, &probabilities.ascending)).collect();
        for (row, values) in (first..).zip(made?) {
            for (node, values) in values.chunks_exact(width).enumerate() {
                probabilities.write(values, node * rows + row, &mut columns);
            }
        }
    }
    Ok(columns)
}

/// For each node, the mean and the ascending quantiles of one row.
fn reconciled_row(nodes: &Nodes, row: usize, means: &Means, ascending: &[Probability]) -> Result<Vec<f64>> {
    let (how, width) = (nodes.how, 1 + ascending.len());
    let changes = match ascending.is_empty() && how.is_linear() {
        true => vec![Change::default(); nodes.bases.len()],
        false => nodes.reconcile_paths(row, means)?,
    };
    let at_means = |(node, base): (usize, &&Base)| [base.value(row, how, |at| means.at(node, at))];
    let mut centres: Vec<_> = nodes.bases.iter().enumerate().map(at_means).collect();
    if how.is_linear() {
        // Again, so that the observed parts of periods add up too.
        nodes.groups.add_up(&mut centres);
    }
    let last_step = nodes.bases[0].steps_of(row).pop().map_or(0, |step| step.at);
    let mut values = Vec::with_capacity(nodes.bases.len() * width);
    for (node, (base, [low, high])) in nodes.bases.iter().zip(nodes.ranges(row)).enumerate() {
        let (own, Change { before, after }) = (&base.rows[row * width..][..width], changes[node]);
        let [mut mean] = centres[node];
        if !how.is_linear() {
            let own_centre = base.value(row, how, |at| base.steps[at].mean);
            mean = (own[0] + (mean + after.mean()) - (own_centre + before.mean())).max(low).min(high);
        }
        let least = LEAST_VARIANCE * base.steps[last_step].spread.powi(2) + f64::MIN_POSITIVE;
        let shift = Shift {
            from: own[0],
            to: mean,
            stretch: ((after.variance() + least) / (before.variance() + least)).min(f64::MAX).sqrt(),
            floor: base.value(row, how, |at| base.steps[at].low),
            ceiling: base.value(row, how, |at| base.steps[at].high),
            is_whole: base.is_whole && how != How::Mean,
        };
        values.push(mean);
        values.extend(
            own[1..].iter().zip(ascending).map(|(&own, at)| shift.apply(own, at.value).max(low).min(high)),
        );
    }
    Ok(values)
}

/// How one node's distribution in one row is moved.
struct Shift {
    /// The mean before and after.
    from: f64,
    to: f64,
    stretch: f64,
    /// The least and the most that it could be before.
    floor: f64,
    ceiling: f64,
    is_whole: bool,
}

impl Shift {
    fn apply(&self, quantile: f64, probability: f64) -> f64 {
        let mut moved = self.to + self.stretch * (quantile - self.from);
        // An edge that rests on a bound stays there, or a slow seller's band would leave out 0.
        if probability < 0.5 && quantile <= self.floor {
            moved = moved.min(quantile);
        } else if probability > 0.5 && quantile >= self.ceiling {
            moved = moved.max(quantile);
        }
        // Adding 0 turns -0 into 0.
        if self.is_whole && quantile.fract() == 0.0 { moved.round() + 0.0 } else { moved }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_band_moves_with_its_mean_but_stays_on_its_floor() {
        let shift = Shift { from: 2.0, to: 3.0, stretch: 0.5, floor: 0.0, ceiling: 99.0, is_whole: false };
        assert_eq!([shift.apply(0.0, 0.1), shift.apply(1.0, 0.3), shift.apply(5.0, 0.9)], [0.0, 2.5, 4.5]);
        assert_eq!(Shift { is_whole: true, ..shift }.apply(5.0, 0.9), 5.0);
    }
}

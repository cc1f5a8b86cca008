//! The distribution of a period's sum, mean, peak or low, from paths that are held one step at a time.

use super::copula::SHARED_PATHS;
use super::table::QuantileTable;
use super::{Copula, Distribution, How, Period, Portion, Probability, SHARED_TAPES};
use crate::Result;
use crate::panel::limits::zeros;
use crate::threads::Job;
use std::ops::Range;

/// Each path is used with its mirror image. This many pairs put the edges of an 80% band within about 3% of its width.
const PAIRS: usize = 1024;
/// A quantile far out gets enough pairs for about this many to lie beyond it.
const PAIRS_BEYOND: f64 = 20.0;

/// One series' forecast, ready to be totalled.
pub struct Totals<'a> {
    distribution: &'a Distribution,
    key: u64,
    steps: Range<usize>,
    how: How,
    /// Whether a period's point is its mean, and not its median.
    gives_means: bool,
}

impl<'a> Totals<'a> {
    /// `key` and `steps` are the series' own. A period's point is a mean if the steps' points are.
    pub fn new(distribution: &'a Distribution, key: u64, steps: Range<usize>, how: How) -> Self {
        let mut points = distribution.points.iter().enumerate();
        let gives_means = points.all(|(at, point)| *point == distribution.marginals.mean(at));
        Self { distribution, key, steps, how, gives_means }
    }

    pub fn with_means(self) -> Self {
        Self { gives_means: true, ..self }
    }

    /// For each period, its point and its quantiles.
    pub fn rows(&self, periods: &[Period], ascending: &[Probability], job: &Job) -> Result<Vec<f64>> {
        let rarest = ascending.iter().map(|at| at.value.min(1.0 - at.value)).fold(0.5, f64::min);
        let pairs = ((PAIRS_BEYOND / (2.0 * rarest)) as usize).clamp(PAIRS, SHARED_PATHS);
        let mut copula =
            Copula::new(&self.distribution.errors, self.key, self.steps.clone(), &SHARED_TAPES, pairs);
        let (mut tallies, mut table, mut drawn) = (vec![0.0; 2 * pairs], QuantileTable::default(), 0);
        let mut rows = zeros(periods.len() * (1 + ascending.len()))?;
        for (period, row) in periods.iter().zip(rows.chunks_exact_mut(1 + ascending.len())) {
            if let [Portion { at, .. }] = period.steps[..] {
                self.read_lone_step(period, at, ascending, row);
                continue;
            }
            tallies.fill(period.observed);
            for &Portion { at, share } in &period.steps {
                job.check()?;
                // A week that two months share is drawn once.
                for _ in drawn..=at {
                    copula.advance();
                }
                drawn = at + 1;
                table.fill(&*self.distribution.marginals, at);
                table.add_to(&mut tallies, copula.scores(), share, self.how);
            }
            self.read_paths(period, &mut tallies, ascending, row);
        }
        Ok(rows)
    }

    /// A period with one step left needs no paths.
    fn read_lone_step(&self, period: &Period, at: usize, ascending: &[Probability], row: &mut [f64]) {
        let Distribution { points, marginals, .. } = self.distribution;
        row[0] = if self.gives_means { marginals.mean(at) } else { points[at] };
        if !ascending.is_empty() {
            marginals.quantiles(at, ascending, &mut row[1..]);
        }
        row.iter_mut().for_each(|value| *value = period.value(self.how, |_| *value));
    }

    fn read_paths(&self, period: &Period, tallies: &mut [f64], ascending: &[Probability], row: &mut [f64]) {
        row[0] = match self.gives_means {
            true if self.how.is_linear() => period.value(self.how, |at| self.distribution.marginals.mean(at)),
            true => mean(tallies),
            false => order_statistic(tallies, 0, 0.5).1 / period.divisor,
        };
        let mut settled = 0;
        for (value, probability) in row[1..].iter_mut().zip(ascending) {
            let (rank, tally) = order_statistic(tallies, settled, probability.value);
            (settled, *value) = (rank, tally / period.divisor);
        }
    }
}

/// Taken around the first value, so that equal values give exactly that value.
fn mean(values: &[f64]) -> f64 {
    values[0] + values.iter().map(|value| value - values[0]).sum::<f64>() / values.len() as f64
}

/// The rank and the value of a quantile. The first `settled` values must be the lowest.
fn order_statistic(values: &mut [f64], settled: usize, probability: f64) -> (usize, f64) {
    let rank = ((probability * values.len() as f64) as usize).min(values.len() - 1);
    (rank, *values[settled..].select_nth_unstable_by(rank - settled, f64::total_cmp).1)
}

#[cfg(test)]
mod tests {
    use super::super::samples::{Normal, errors};
    use super::*;

    /// The point and the 0.9 quantile of 16 steps around 10.
    fn row(lasting: f64, how: How, observed: f64) -> Vec<f64> {
        let (points, marginals) = (vec![10.0; 16], Box::new(Normal(10.0)));
        let distribution = Distribution {
            points,
            marginals,
            errors: errors(5, 16, lasting),
            ordinary_history: Vec::new(),
            notices: Vec::new(),
        };
        let period = Period {
            start: 0,
            steps: (0..16).map(|at| Portion { at, share: 1.0 }).collect(),
            observed,
            divisor: 1.0,
            is_cut_short: false,
        };
        let totals = Totals::new(&distribution, 0x9e37_79b9_7f4a_7c15, 1..17, how);
        totals.rows(&[period], &[Probability::new(0.9)], &Job::default()).unwrap()
    }

    #[test]
    fn a_sum_spreads_with_the_root_of_its_steps_only_if_errors_pass() {
        let (passing, lasting) = (row(0.0, How::Sum, 40.0), row(1.0, How::Sum, 40.0));
        assert_eq!([passing[0], lasting[0]], [200.0; 2]);
        assert!(((passing[1] - 200.0) / (1.28 * 4.0) - 1.0).abs() < 0.3, "{passing:?}");
        assert!(((lasting[1] - 200.0) / (1.28 * 16.0) - 1.0).abs() < 0.15, "{lasting:?}");
    }

    #[test]
    fn a_peak_lies_above_each_step_and_never_below_what_was_observed() {
        // The mean of the largest of 16 independent standard normals is 1.77.
        assert!((row(0.0, How::Max, 0.0)[0] - 11.77).abs() < 0.15);
        assert_eq!(row(0.0, How::Max, 50.0), [50.0; 2]);
    }
}

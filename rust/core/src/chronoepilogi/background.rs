//! The trend and the seasons of a target, which every model holds.
//!
//! Any series that trends, or that has the target's season, helps a model that lacks them, though it
//! tells nothing that the row's number does not.

use crate::regression::least_squares::IncrementalLeastSquares;
use crate::simd;
use std::sync::Arc;

/// Functions of the row's number.
#[derive(Debug, Default)]
pub struct Background {
    /// Trends and waves, with a value for each row of the table.
    pub(super) curves: Vec<Arc<[f64]>>,
    /// Seasons of a whole number of rows, with a level for each phase.
    pub(super) periods: Vec<usize>,
    /// That of the errors' size, as where nights are quiet.
    pub(super) period_of_variance: Option<usize>,
    /// The span of the curves, once the seasons are out of them.
    span: Option<IncrementalLeastSquares>,
}

impl Background {
    pub(super) fn new(
        rows: usize,
        curves: Vec<Arc<[f64]>>,
        periods: Vec<usize>,
        period_of_variance: Option<usize>,
    ) -> Self {
        if curves.is_empty() {
            return Self { curves, periods, period_of_variance, span: None };
        }
        let mut span = IncrementalLeastSquares::new(&vec![0.0; rows]);
        span.add(&vec![1.0; rows]);
        for curve in &curves {
            let mut curve = curve.to_vec();
            remove_seasons(&mut curve, &periods);
            span.add(&curve);
        }
        Self { curves, periods, period_of_variance, span: Some(span) }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.curves.is_empty() && self.periods.is_empty()
    }

    /// How many terms it gives a regression.
    pub(super) fn terms(&self) -> usize {
        self.curves.len() + self.periods.iter().map(|period| period - 1).sum::<usize>()
    }

    /// Takes a column's own share of this trend and these seasons out of it. It has no holes.
    pub(super) fn remove_from(&self, values: &mut [f64]) {
        remove_seasons(values, &self.periods);
        if let Some(span) = &self.span {
            span.remove_from(values);
        }
    }
}

fn remove_seasons(values: &mut [f64], periods: &[usize]) {
    for &period in periods {
        let means = phase_means(values, period);
        for cycle in values.chunks_mut(period) {
            cycle.iter_mut().zip(&means).for_each(|(value, mean)| *value -= mean);
        }
    }
}

/// The mean of each phase of a period that is no longer than `values`.
pub(super) fn phase_means(values: &[f64], period: usize) -> Vec<f64> {
    let mut means = vec![0.0; period];
    simd::vectorised(
        #[inline(always)]
        || {
            for cycle in values.chunks(period) {
                means.iter_mut().zip(cycle).for_each(|(sum, value)| *sum += value);
            }
        },
    );
    let whole_cycles = (values.len() / period) as f64;
    let (longer, shorter) = means.split_at_mut(values.len() % period);
    longer.iter_mut().for_each(|sum| *sum /= whole_cycles + 1.0);
    shorter.iter_mut().for_each(|sum| *sum /= whole_cycles);
    means
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_trend_and_a_season_leave_nothing() {
        let line: Arc<[f64]> = (0..100).map(f64::from).collect();
        let mut values: Vec<f64> =
            (0..100).map(|row| 3.0 * f64::from(row) + f64::from(row % 7).exp()).collect();
        Background::new(100, vec![line], vec![7], None).remove_from(&mut values);
        assert!(values.iter().all(|value| value.abs() < 1e-10));
    }
}

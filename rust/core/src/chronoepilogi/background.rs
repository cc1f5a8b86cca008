//! The trend and the seasons of a target, which every model holds.
//!
//! Any series that trends, or that has the target's season, helps a model that lacks them, though it
//! tells nothing that the row's number does not.

use crate::regression::least_squares::add_fitted_values;
use crate::regression::products::{cross_products, lower_gram};
use crate::regression::triangle::Triangle;
use crate::threads::Job;
use crate::{Result, simd};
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
    /// A constant and the curves, less their seasons and any that are collinear; and their factor.
    basis: Vec<Vec<f64>>,
    triangle: Triangle,
}

impl Background {
    pub(super) fn new(curves: Vec<Arc<[f64]>>, periods: Vec<usize>, job: &Job) -> Result<Self> {
        let mut columns: Vec<Vec<f64>> = curves.iter().map(|curve| curve.to_vec()).collect();
        columns.iter_mut().for_each(|column| remove_seasons(column, &periods));
        columns.extend(curves.first().map(|curve| vec![1.0; curve.len()]));
        let products = lower_gram(&columns.iter().map(Vec::as_slice).collect::<Vec<_>>(), 0, None, job)?;
        let (triangle, kept) = Triangle::of(&products, &vec![0.0; columns.len()], job)?;
        let basis = kept.into_iter().map(|place| std::mem::take(&mut columns[place])).collect();
        Ok(Self { curves, periods, period_of_variance: None, basis, triangle })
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
        let basis: Vec<&[f64]> = self.basis.iter().map(Vec::as_slice).collect();
        let mut products = vec![0.0; basis.len()];
        cross_products(&[values], &basis, &mut products);
        let opposites: Vec<f64> = self.triangle.solve_for(products).into_iter().map(|slope| -slope).collect();
        add_fitted_values(values, &basis, &opposites);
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

pub(super) fn phase_sums(values: &[f64], period: usize) -> Vec<f64> {
    let mut sums = vec![0.0; period];
    simd::vectorised(
        #[inline(always)]
        || {
            for cycle in values.chunks(period) {
                sums.iter_mut().zip(cycle).for_each(|(sum, value)| *sum += value);
            }
        },
    );
    sums
}

/// The mean of each phase of a period that is no longer than `values`.
pub(super) fn phase_means(values: &[f64], period: usize) -> Vec<f64> {
    let mut means = phase_sums(values, period);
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
        Background::new(vec![line], vec![7], &Job::default()).unwrap().remove_from(&mut values);
        assert!(values.iter().all(|value| value.abs() < 1e-10));
    }
}

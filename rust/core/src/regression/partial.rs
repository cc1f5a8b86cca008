//! Whether a column still tells something about another, once others are known.

use super::least_squares::IncrementalLeastSquares;
use super::moments::Moments;
use super::products::dot;
use super::tails::{self, Split};
use super::triangle::Triangle;
use crate::threads::Job;
use crate::{Error, Result};

/// The most categories that a column may have in a regression.
pub const MAX_CATEGORIES: usize = 200;

/// NaN marks a missing value. A test uses the rows in which none of its columns has one.
#[derive(Debug, Clone, Copy)]
pub struct Input<'a> {
    pub values: &'a [f64],
    /// Each distinct value is a category.
    pub categorical: bool,
}

/// What one column adds to the regression of a response on an intercept and the given columns.
#[derive(Debug, Clone, Copy)]
pub struct Contribution {
    split: Split,
    rows: f64,
    sign: f64,
    /// 1 for numbers, else the number of categories.
    indicators: f64,
}

impl Contribution {
    pub fn of(response: &[f64], tested: Input, given: &[Input], job: &Job) -> Result<Self> {
        let mut complete: Vec<bool> = response.iter().map(|value| !value.is_nan()).collect();
        for input in given.iter().chain([&tested]) {
            complete.iter_mut().zip(input.values).for_each(|(row, value)| *row &= !value.is_nan());
        }
        let keep = |values: &[f64]| -> Vec<f64> {
            let mut kept = values.to_vec();
            if complete.contains(&false) {
                let mut rows = complete.iter();
                kept.retain(|_| rows.next() == Some(&true));
            }
            kept
        };
        let response = standardised(&keep(response));
        // Copies that went through single precision or a text file still count as copies.
        let mut fit = IncrementalLeastSquares::with_tolerance(&response, Triangle::COLLINEAR.sqrt());
        fit.add(&vec![1.0; response.len()]);
        for input in given {
            add(&mut fit, &keep(input.values), input.categorical, job)?;
        }
        let (rank, rows) = (fit.len(), response.len() as f64);
        let nothing_left = fit.rss() <= Triangle::COLLINEAR * rows;
        let indicators = add(&mut fit, &keep(tested.values), tested.categorical, job)? as f64;
        let gained = if nothing_left { &[] } else { &fit.projection()[rank..] };
        let degrees = (gained.len() as f64, rows - fit.len() as f64);
        let split = Split { explained: dot(gained, gained), unexplained: fit.rss(), degrees };
        Ok(Self { split, rows, sign: gained.first().map_or(1.0, |along| along.signum()), indicators })
    }

    /// Pearson's partial correlation, and the logarithm of its two-sided p-value.
    pub fn correlation(self) -> (f64, f64) {
        (self.sign * self.split.share().sqrt(), self.split.log_p())
    }

    /// The likelihood-ratio statistic for mixed types, and the logarithm of its p-value.
    ///
    /// As in tigramite's `RegressionCI`, each category counts as one degree of freedom.
    pub fn likelihood_ratio(self) -> (f64, f64) {
        let statistic = -self.rows * (-self.split.share()).ln_1p();
        (statistic, tails::chi_squared(statistic, self.indicators))
    }
}

fn standardised(values: &[f64]) -> Vec<f64> {
    Moments::of(values).standardise(values, values.len())
}

/// Adds the values, or an indicator for each category among them. Returns how many columns that is.
fn add(fit: &mut IncrementalLeastSquares, values: &[f64], categorical: bool, job: &Job) -> Result<usize> {
    job.check()?;
    if !categorical {
        fit.add(&standardised(values));
        return Ok(1);
    }
    let mut categories = Vec::new();
    for value in values {
        if !categories.contains(value) {
            categories.push(*value);
        }
        if categories.len() > MAX_CATEGORIES {
            return Err(Error::Limit(format!(
                "a categorical column has more than {MAX_CATEGORIES} categories: merge the rare ones"
            )));
        }
    }
    // The intercept stands for the first.
    for category in categories.iter().skip(1) {
        job.check()?;
        fit.add(&values.iter().map(|value| f64::from(value == category)).collect::<Vec<_>>());
    }
    Ok(categories.len())
}

//! Pearson correlations and one-way ANOVA of residuals with every lag of a column.
//!
//! Only the products need a pass over the rows. Each lag's other sums are the whole column's, less
//! the few rows that fall out at the edges or in holes.

use crate::chronoepilogi::table::{Column, Table};
use crate::regression::moments::{Moments, Sums};
use crate::regression::products::cross_products;
use crate::regression::tails::Split;
use std::borrow::Cow;
use std::ops::Range;

/// What is left of a sum of squares after subtractions is rounding error below this share of it.
const VANISHED: f64 = 1e-12;
/// The squares of values with such a spread neither overflow nor vanish.
const SAFE_SPREADS: Range<f64> = 1e-100..1e100;
/// A mean of so many standard deviations costs a product three of its sixteen digits.
const SAFE_OFFSET: f64 = 1e3;

/// The stretches in which `marks` are `mark`.
pub fn runs_of(marks: &[f64], mark: f64) -> Vec<Range<usize>> {
    let (mut runs, mut start) = (Vec::new(), 0);
    for run in marks.chunk_by(|a, b| a == b) {
        if run[0] == mark {
            runs.push(start..start + run.len());
        }
        start += run.len();
    }
    runs
}

/// Residuals laid out so that each lag is a window into them.
pub struct Residuals {
    /// Standardised; 0 in gaps, which include `reach` rows past the table's end.
    values: Vec<f64>,
    /// 0 in gaps, else 1.
    present: Vec<f64>,
    gaps: Vec<Range<usize>>,
    sums: Sums,
    rows: usize,
}

/// A numeric column without NaN.
struct Filled<'a> {
    values: Cow<'a, [f64]>,
    /// The sums are of the values less this.
    centre: f64,
    sums: Sums,
    holes: Vec<usize>,
}

impl<'a> Filled<'a> {
    fn new(column: &'a Column, rows: usize) -> Self {
        let moments = column.moments();
        let usable_as_it_is =
            SAFE_SPREADS.contains(&moments.spread) && moments.mean.abs() < SAFE_OFFSET * moments.spread;
        if moments.count == rows && usable_as_it_is {
            let count = rows as f64;
            let sums = Sums { count, sum: 0.0, squares: count * moments.spread.powi(2) };
            return Self {
                values: Cow::Borrowed(&column.values),
                centre: moments.mean,
                sums,
                holes: Vec::new(),
            };
        }
        let values = moments.standardise(&column.values, rows);
        let searched = if moments.count == rows { 0 } else { rows };
        let holes = (0..searched).filter(|&row| column.at(row).is_nan()).collect();
        Self { sums: Sums::of(&values, 0.0, 1.0), values: values.into(), centre: 0.0, holes }
    }
}

impl Residuals {
    pub fn new(table: &Table, residuals: &[f64]) -> Self {
        let (rows, reach) = (table.len(), table.reach());
        let known = &residuals[reach..];
        let moments = Moments::of(known);
        let mut values = vec![0.0; reach];
        values.extend(moments.standardise(known, rows));
        let mut present = vec![0.0; reach];
        present.extend(known.iter().map(|value| f64::from(!value.is_nan())));
        present.resize(rows + reach, 0.0);
        let gaps = runs_of(&present, 0.0);
        let sums = Sums { count: moments.count as f64, ..Sums::of(&values, 0.0, 1.0) };
        Self { values, present, gaps, sums, rows }
    }

    /// For each column, the split of the residuals' variation by each lag. All have the same lags.
    pub fn correlations(&self, columns: &[&Column]) -> Vec<Vec<Split>> {
        let lags = &columns[0].lags;
        let filled: Vec<_> = columns.iter().map(|column| Filled::new(column, self.rows)).collect();
        let left: Vec<&[f64]> = filled.iter().map(|column| &*column.values).collect();
        let right: Vec<_> = lags.clone().map(|lag| &self.values[lag..lag + self.rows]).collect();
        let mut products = vec![0.0; left.len() * right.len()];
        cross_products(&left, &right, &mut products);
        filled
            .iter()
            .zip(products.chunks(right.len()))
            .map(|(column, sums)| self.splits(column, lags, sums))
            .collect()
    }

    fn splits(&self, column: &Filled, lags: &Range<usize>, products: &[f64]) -> Vec<Split> {
        let split = |((lag, product), x): ((usize, &f64), Sums)| {
            let y = self.residual_sums(column, lag);
            let x = Sums { count: y.count, ..x };
            if x.variation() <= VANISHED * column.sums.squares
                || y.variation() <= VANISHED * self.sums.squares
            {
                return Split::default();
            }
            let covariation = product - column.centre * y.sum - x.sum * y.sum / y.count;
            let explained = covariation.powi(2) / x.variation();
            Split { explained, unexplained: y.variation() - explained, degrees: (1.0, y.count - 2.0) }
        };
        lags.clone().zip(products).zip(self.column_sums(column, lags)).map(split).collect()
    }

    /// For each lag, the column's sums without the values that meet a gap in the residuals.
    fn column_sums(&self, column: &Filled, lags: &Range<usize>) -> Vec<Sums> {
        let (mut sums, values) = (column.sums, &*column.values);
        let count = |sums: &mut Sums, row: usize, lag: usize, sign: f64| {
            let deviation = values.get(row.wrapping_sub(lag)).map_or(0.0, |value| value - column.centre);
            sums.sum += sign * deviation;
            sums.squares += sign * deviation * deviation;
        };
        self.gaps.iter().cloned().flatten().for_each(|row| count(&mut sums, row, lags.start, -1.0));
        let mut by_lag = Vec::with_capacity(lags.len());
        by_lag.push(sums);
        // One lag further, each gap hides one earlier value and frees its last.
        for lag in lags.clone().skip(1) {
            for gap in &self.gaps {
                count(&mut sums, gap.start, lag, -1.0);
                count(&mut sums, gap.end, lag, 1.0);
            }
            by_lag.push(sums);
        }
        by_lag
    }

    /// Without the residuals that meet a hole in the column.
    fn residual_sums(&self, column: &Filled, lag: usize) -> Sums {
        let mut sums = self.sums;
        for hole in &column.holes {
            sums.count -= self.present[hole + lag];
            sums.sum -= self.values[hole + lag];
            sums.squares -= self.values[hole + lag].powi(2);
        }
        sums
    }

    /// The split of the residuals' variation by the categories at each lag.
    pub fn analyses_of_variance(&self, column: &Column, categories: usize) -> Vec<Split> {
        let at_lag = |lag: usize| {
            let rows = column.values.iter().zip(&self.values[lag..]).zip(&self.present[lag..]);
            let known = rows.filter(|((category, _), present)| **present > 0.0 && !category.is_nan());
            by_category(known.map(|((category, value), _)| (*category, *value)), categories)
        };
        column.lags.clone().map(at_lag).collect()
    }
}

/// One-way ANOVA of `(category, value)` pairs, whose values are roughly centred.
pub fn by_category(pairs: impl Iterator<Item = (f64, f64)>, categories: usize) -> Split {
    let (mut groups, mut all) = (vec![(0.0, 0.0); categories], Sums::default());
    for (category, value) in pairs {
        let (count, sum) = &mut groups[category as usize];
        (*count, *sum) = (*count + 1.0, *sum + value);
        all = Sums { count: all.count + 1.0, sum: all.sum + value, squares: all.squares + value * value };
    }
    if all.variation() <= VANISHED * all.squares {
        return Split::default();
    }
    groups.retain(|(count, _)| *count > 0.0);
    let mean = all.sum / all.count;
    let explained: f64 = groups.iter().map(|(count, sum)| count * (sum / count - mean).powi(2)).sum();
    let seen = groups.len() as f64;
    Split { explained, unexplained: all.variation() - explained, degrees: (seen - 1.0, all.count - seen) }
}

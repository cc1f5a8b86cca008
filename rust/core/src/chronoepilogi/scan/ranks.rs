//! Spearman's correlation and the Kruskal-Wallis test, with ranks taken among the rows that pair up.

use super::pearson::by_category;
use crate::chronoepilogi::table::{Column, Table};
use crate::regression::products::dot;
use crate::regression::tails::{self, Split};

/// The known values with their rows, in rising order. One sort serves every lag.
pub struct Order(Vec<(f64, usize)>);

impl Order {
    pub fn new(values: &[f64]) -> Self {
        let mut known: Vec<_> =
            values.iter().copied().zip(0..).filter(|(value, _)| !value.is_nan()).collect();
        known.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        Self(known)
    }

    /// Centred mid-ranks by `row + shift`, among the rows that `paired` marks there; 0 elsewhere.
    fn ranks(&self, shift: usize, paired: &[bool], count: usize) -> Vec<f64> {
        let (mut ranks, mut below) = (vec![0.0; paired.len()], 0);
        for tie in self.0.chunk_by(|a, b| a.0 == b.0) {
            let rows = tie.iter().map(|(_, row)| row + shift).filter(|&row| paired.get(row) == Some(&true));
            let size = rows.clone().count();
            rows.for_each(|row| ranks[row] = below as f64 + (size as f64 - count as f64) / 2.0);
            below += size;
        }
        ranks
    }
}

/// The logarithm of each lag's p-value. `order` is that of the residuals.
pub fn rank_tests(table: &Table, residuals: &[f64], order: &Order, column: &Column) -> Vec<f64> {
    let column_order = Order::new(if column.categories.is_none() { &column.values } else { &[] });
    let at_lag = |lag: usize| {
        let pairs_up =
            |row: usize| row >= table.reach() && !residuals[row].is_nan() && !column.at(row - lag).is_nan();
        let paired: Vec<bool> = (0..table.len()).map(pairs_up).collect();
        let count = paired.iter().filter(|paired| **paired).count();
        let y = order.ranks(0, &paired, count);
        if let Some(categories) = column.categories {
            let pairs = (0..table.len()).filter(|&row| paired[row]).map(|row| (column.at(row - lag), y[row]));
            let split = by_category(pairs, categories);
            return tails::chi_squared((count as f64 - 1.0) * split.share(), split.degrees.0);
        }
        let x = column_order.ranks(lag, &paired, count);
        let explained = dot(&x, &y).powi(2) / dot(&x, &x);
        Split { explained, unexplained: dot(&y, &y) - explained, degrees: (1.0, count as f64 - 2.0) }.log_p()
    };
    column.lags.clone().map(at_lag).collect()
}

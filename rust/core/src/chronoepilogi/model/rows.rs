//! The rows that a model is fitted to, where values are missing.

use crate::Result;
use crate::chronoepilogi::scan::{Measures, Scan, runs_of};
use crate::chronoepilogi::table::{Column, Table};
use crate::threads::Job;
use std::ops::Range;

/// A subset of the rows from `Table::reach` on.
#[derive(Debug, Clone)]
pub struct Rows {
    /// 1 for a row that counts, else 0.
    pub weights: Vec<f64>,
    pub count: usize,
}

/// Those of `series` that have holes, sorted. They alone decide a model's rows.
pub fn with_holes(table: &Table, series: &[usize]) -> Vec<usize> {
    let mut holed = series.to_vec();
    holed.sort_unstable();
    holed.retain(|&index| table.columns(index).any(|column| table.has_holes(column)));
    holed
}

impl Rows {
    /// The rows in which the target and every lag of `holed` are known.
    ///
    /// A scattered hole costs one row for each lag, and a few series can leave none. So where that
    /// loses over half, a row needs only the strongest lag of each series; the others take the
    /// last known value.
    pub fn new(table: &Table, holed: &[usize], job: &Job) -> Result<Self> {
        let own = Some(&table.target).filter(|target| table.autoregressive && table.has_holes(target));
        let weights = table.target.values[table.reach()..].iter().map(|value| f64::from(!value.is_nan()));
        let targets = Self::counted(weights.collect());
        let columns = holed.iter().flat_map(|&index| table.columns(index)).chain(own);
        let complete = targets.requiring(table, columns.map(|column| (column, column.lags.clone())));
        if table.target.lags.len() == 1 || 2 * complete.count >= targets.count {
            return Ok(complete);
        }
        let scan = Scan { table, measures: Measures::default() };
        let strongest = scan.strongest(&table.target.values, holed, 1, job)?;
        let lags = strongest.iter().flatten().map(|best| (best.column, best.lag));
        let lags = lags.chain(own.map(|target| (target, target.lags.start)));
        let lenient = targets.requiring(table, lags.map(|(column, lag)| (column, lag..lag + 1)));
        Ok(if 2 * complete.count >= lenient.count { complete } else { lenient })
    }

    /// The stretches of rows that count.
    pub fn runs(&self) -> Vec<Range<usize>> {
        runs_of(&self.weights, 1.0)
    }

    /// The values in the rows that count.
    pub fn kept(&self, values: &[f64]) -> Vec<f64> {
        self.runs().into_iter().map(|run| &values[run]).collect::<Vec<_>>().concat()
    }

    pub fn counted(weights: Vec<f64>) -> Self {
        Self { count: weights.iter().filter(|&&weight| weight > 0.0).count(), weights }
    }

    fn requiring<'a>(
        &self,
        table: &Table,
        needs: impl Iterator<Item = (&'a Column<'a>, Range<usize>)>,
    ) -> Self {
        let mut weights = self.weights.clone();
        for (column, lags) in needs {
            for hole in (0..table.len()).filter(|&row| column.at(row).is_nan()) {
                let place = |lag: usize| (hole + lag).saturating_sub(table.reach()).min(self.weights.len());
                weights[place(lags.start)..place(lags.end)].fill(0.0);
            }
        }
        Self::counted(weights)
    }
}

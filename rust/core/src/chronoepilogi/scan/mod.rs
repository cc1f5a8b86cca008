//! The scan of all candidates at all lags, for their association with the residuals.
//!
//! Residuals go in. Each series' strongest lags come out, and how those of two series relate.

mod lag_pairs;
mod pearson;
mod ranks;

pub use lag_pairs::LagPairs;
pub(super) use pearson::runs_of;

use super::modules::Association;
use super::table::{Column, Table};
use crate::Result;
use crate::regression::products::tasks_worth_a_thread;
use crate::regression::tails::Split;
use crate::threads::Job;
use pearson::Residuals;
use ranks::{Order, rank_tests};
use rayon::prelude::*;

/// Numeric columns with the same lags share one pass over the residuals, so many at a time.
const BAND: usize = 4;
/// So many series are prepared and then scanned, while they are still in the cache.
const BATCH: usize = 2 * BAND;

#[derive(Debug, Clone, Copy, Default)]
pub struct Measures {
    /// In place of Pearson's correlation.
    pub spearman: bool,
    /// In place of one-way ANOVA.
    pub kruskal: bool,
    /// Whether a column that wanders is judged by its steps too.
    pub steps: bool,
}

/// One lag of one of a series' columns, with the strength of its association.
#[derive(Debug, Clone, Copy)]
pub struct Lagged<'a> {
    pub(in crate::chronoepilogi) column: &'a Column<'a>,
    pub lag: usize,
    pub log_p: f64,
}

#[derive(Debug, Clone, Copy)]
pub struct Scan<'a> {
    pub table: &'a Table<'a>,
    pub measures: Measures,
}

/// The residuals, in the form that each measure reads.
struct Target<'a> {
    residuals: &'a [f64],
    laid_out: Residuals,
    order: Order,
}

impl<'a> Scan<'a> {
    /// For each series, its `keep` strongest lags, the strongest first.
    pub fn strongest(
        &self,
        residuals: &[f64],
        series: &[usize],
        keep: usize,
        job: &Job,
    ) -> Result<Vec<Vec<Lagged<'a>>>> {
        let ranked = if self.measures.spearman || self.measures.kruskal { residuals } else { &[] };
        let target =
            Target { residuals, laid_out: Residuals::new(self.table, residuals), order: Order::new(ranked) };
        let least = tasks_worth_a_thread(BATCH * self.table.len() * self.table.target.lags.len());
        let batches = series.par_chunks(BATCH).with_min_len(least);
        let by_batch: Vec<_> =
            batches.map(|batch| self.scan_batch(&target, batch, keep, job)).collect::<Result<_>>()?;
        Ok(by_batch.into_iter().flatten().collect())
    }

    fn scan_batch(
        &self,
        target: &Target,
        series: &[usize],
        keep: usize,
        job: &Job,
    ) -> Result<Vec<Vec<Lagged<'a>>>> {
        let (owners, columns): (Vec<usize>, Vec<&Column>) = self.columns(series).unzip();
        let alike = columns.chunk_by(|a, b| a.categories.or(b.categories).is_none() && a.lags == b.lags);
        let mut by_column = Vec::with_capacity(columns.len());
        for band in alike.flat_map(|run| run.chunks(BAND)) {
            job.check()?;
            by_column.extend(self.scan_band(target, band, keep));
        }
        let mut strongest = vec![Vec::new(); series.len()];
        for (owner, lags) in owners.into_iter().zip(by_column) {
            strongest[owner].extend(lags);
        }
        Ok(strongest.into_iter().map(|lags| best(lags, keep)).collect())
    }

    /// The columns to scan, each with the place of its owner in `series`.
    fn columns(&self, series: &[usize]) -> impl Iterator<Item = (usize, &'a Column<'a>)> {
        let Self { table, measures } = *self;
        let views = move |column| {
            let adjusted = table.adjusted(column);
            [Some(adjusted), if measures.steps { adjusted.steps() } else { None }]
        };
        series.iter().enumerate().flat_map(move |(owner, &index)| {
            table.columns(index).flat_map(views).flatten().map(move |column| (owner, column))
        })
    }

    /// The strongest lags of numeric columns that have the same lags, or of one categorical column.
    fn scan_band(&self, target: &Target, columns: &[&'a Column<'a>], keep: usize) -> Vec<Vec<Lagged<'a>>> {
        let by_ranks = |column: &&Column| rank_tests(self.table, target.residuals, &target.order, column);
        let log_ps = match columns[0].categories {
            None if !self.measures.spearman => {
                target.laid_out.correlations(columns).iter().map(|splits| log_ps(splits, keep)).collect()
            }
            Some(count) if !self.measures.kruskal => {
                vec![log_ps(&target.laid_out.analyses_of_variance(columns[0], count), keep)]
            }
            _ => columns.iter().map(by_ranks).collect(),
        };
        columns.iter().zip(log_ps).map(|(column, log_ps)| best_of(column, log_ps, keep)).collect()
    }
}

/// `log_ps` has a value for each of the column's lags.
fn best_of<'a>(column: &'a Column<'a>, log_ps: Vec<f64>, keep: usize) -> Vec<Lagged<'a>> {
    best(column.lags.clone().zip(log_ps).map(|(lag, log_p)| Lagged { column, lag, log_p }).collect(), keep)
}

fn best(mut lags: Vec<Lagged>, keep: usize) -> Vec<Lagged> {
    lags.sort_by(|a, b| a.log_p.total_cmp(&b.log_p));
    lags.truncate(keep);
    lags.shrink_to_fit();
    lags
}

/// Tails are dear, so a lag that cannot be among the `keep` strongest gets 0 in place of its own.
fn log_ps(splits: &[Split], keep: usize) -> Vec<f64> {
    let mut order: Vec<_> = splits.iter().map(|split| split.share()).enumerate().collect();
    order.sort_by(|(_, a), (_, b)| b.total_cmp(a));
    let (mut log_ps, mut stronger) = (vec![0.0; splits.len()], Vec::new());
    for (place, _) in order {
        // Shares rank only tests with the same degrees of freedom, and holes make those differ.
        let split = splits[place];
        if stronger.iter().filter(|&&degrees| degrees == split.degrees).count() < keep {
            log_ps[place] = split.log_p();
            stronger.push(split.degrees);
        }
    }
    log_ps
}

impl Association for Scan<'_> {
    fn scores(&mut self, residuals: &[f64], candidates: &[usize], job: &Job) -> Result<Vec<f64>> {
        let strongest = self.strongest(residuals, candidates, 1, job)?;
        Ok(strongest.iter().map(|lags| lags.first().map_or(0.0, |best| -best.log_p)).collect())
    }
}

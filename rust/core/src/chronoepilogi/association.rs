//! The scan of all candidates at all lags, for their association with the residuals.

use super::modules::Association;
use super::pearson::Residuals;
use super::ranks::{Order, rank_tests};
use super::table::{Column, Table};
use crate::Result;
use crate::regression::products::tasks_worth_a_thread;
use crate::regression::tails::Split;
use crate::threads::Job;
use rayon::prelude::*;

/// Columns that share one pass over the residuals.
const BAND: usize = 4;

/// Tests on ranks, in place of Pearson's correlation and of one-way ANOVA.
#[derive(Debug, Clone, Copy, Default)]
pub struct Measures {
    pub spearman: bool,
    pub kruskal: bool,
}

/// One lag of one of a series' columns, with the strength of its association.
#[derive(Debug, Clone, Copy)]
pub struct Lagged<'a> {
    pub(super) column: &'a Column<'a>,
    pub lag: usize,
    pub log_p: f64,
}

#[derive(Debug, Clone, Copy)]
pub struct Scan<'a> {
    pub table: &'a Table<'a>,
    pub measures: Measures,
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
        let table = self.table;
        let columns: Vec<(usize, &Column)> = (series.iter().enumerate())
            .flat_map(|(owner, &index)| table.columns(index).map(move |column| (owner, column)))
            .collect();
        let laid_out = Residuals::new(table, residuals);
        let order = Order::new(if self.measures.spearman || self.measures.kruskal { residuals } else { &[] });
        let band = |band: &[(usize, &'a Column<'a>)]| {
            job.check()?;
            let numeric = band.iter().map(|(_, column)| *column).filter(|column| column.categories.is_none());
            let numeric: Vec<_> = numeric.filter(|_| !self.measures.spearman).collect();
            let mut correlations = laid_out.correlations(&numeric).into_iter();
            let tests = |&(owner, column): &(usize, &'a Column<'a>)| {
                let log_ps = match column.categories {
                    None if !self.measures.spearman => log_ps(&correlations.next().unwrap_or_default(), keep),
                    Some(count) if !self.measures.kruskal => {
                        log_ps(&laid_out.analyses_of_variance(column, count), keep)
                    }
                    _ => rank_tests(table, residuals, &order, column),
                };
                let lags = table.lags.clone().zip(log_ps).map(|(lag, log_p)| Lagged { column, lag, log_p });
                (owner, best(lags.collect(), keep))
            };
            Ok(band.iter().map(tests).collect::<Vec<_>>())
        };
        let least = tasks_worth_a_thread(BAND * table.len() * table.lags.len());
        let bands = columns.par_chunks(BAND).with_min_len(least).map(band).collect::<Result<Vec<_>>>()?;
        let mut strongest = vec![Vec::new(); series.len()];
        bands.into_iter().flatten().for_each(|(owner, lags)| strongest[owner].extend(lags));
        Ok(strongest.into_iter().map(|lags| best(lags, keep)).collect())
    }
}

fn best(mut lags: Vec<Lagged>, keep: usize) -> Vec<Lagged> {
    lags.sort_by(|a, b| a.log_p.total_cmp(&b.log_p));
    lags.truncate(keep);
    lags.shrink_to_fit();
    lags
}

/// Tails are dear, so a lag that cannot be among the `keep` strongest gets 0 in place of its own.
fn log_ps(splits: &[Split], keep: usize) -> Vec<f64> {
    let beaten = |split: &Split| {
        let mut stronger =
            splits.iter().filter(|other| other.degrees == split.degrees && other.share() > split.share());
        stronger.nth(keep - 1).is_some()
    };
    splits.iter().map(|split| if beaten(split) { 0.0 } else { split.log_p() }).collect()
}

impl Association for Scan<'_> {
    fn scores(&mut self, residuals: &[f64], candidates: &[usize], job: &Job) -> Result<Vec<f64>> {
        let strongest = self.strongest(residuals, candidates, 1, job)?;
        Ok(strongest.iter().map(|lags| lags.first().map_or(0.0, |best| -best.log_p)).collect())
    }
}

//! The products of lagged terms with each other, on one set of rows.
//!
//! One lag further on both sides, a product gains and loses a value at the ends of each run of rows and
//! is otherwise the same. So two series with L lags take 2L passes over the rows, and not L².

use super::rows::Rows;
use super::terms::Lags;
use crate::Result;
use crate::regression::least_squares::add_fitted_values;
use crate::regression::products::{cross_products, tasks_worth_a_thread};
use crate::threads::Job;
use rayon::prelude::*;
use std::ops::Range;

struct Block {
    lags: Lags,
    /// The number of its first term.
    first: usize,
    /// Its first term with 0 in the rows that do not count, if there are any.
    masked_head: Option<Vec<f64>>,
}

impl Block {
    fn head(&self, rows: usize) -> &[f64] {
        self.masked_head.as_deref().unwrap_or(self.lags.window(0, rows))
    }
}

/// Terms are numbered in the order in which they came.
pub struct Gram {
    pub rows: Rows,
    runs: Vec<Range<usize>>,
    blocks: Vec<Block>,
    /// The lower triangle, row by row.
    products: Vec<Vec<f64>>,
}

impl Gram {
    pub fn new(rows: Rows) -> Self {
        Self { runs: rows.runs(), rows, blocks: Vec::new(), products: Vec::new() }
    }

    pub fn len(&self) -> usize {
        self.products.len()
    }

    pub fn product(&self, one: usize, other: usize) -> f64 {
        self.products[one.max(other)][one.min(other)]
    }

    /// The values of every term.
    pub fn terms(&self) -> Vec<&[f64]> {
        let rows = self.rows.weights.len();
        let windows =
            self.blocks.iter().flat_map(|block| (0..block.lags.count).map(move |place| (block, place)));
        windows.map(|(block, place)| block.lags.window(place, rows)).collect()
    }

    pub fn append(&mut self, lags: Lags, job: &Job) -> Result<()> {
        let (len, gaps) = (self.rows.weights.len(), self.rows.count < self.rows.weights.len());
        let masked =
            || lags.window(0, len).iter().zip(&self.rows.weights).map(|(value, row)| value * row).collect();
        self.blocks.push(Block { masked_head: gaps.then(masked), lags, first: self.len() });
        let new = &self.blocks[self.blocks.len() - 1];
        let heads = self.blocks.iter().map(|block| block.head(len));
        let with_heads: Vec<f64> = if new.lags.is_season {
            heads.flat_map(|head| new.lags.sums_by_phase(head).split_off(1)).collect()
        } else {
            products_of(&heads.collect::<Vec<_>>(), &self.terms()[new.first + 1..])
        };
        let mut rows = vec![self.with_every_term(new.head(len))];
        for place in 1..new.lags.count {
            job.check()?;
            let with_heads = with_heads[place - 1..].iter().step_by(new.lags.count - 1);
            rows.push(self.next_row(&new.lags, place, &rows[place - 1], with_heads.copied()));
        }
        for mut row in rows {
            row.truncate(self.len() + 1);
            self.products.push(row);
        }
        job.check()
    }

    fn with_every_term(&self, values: &[f64]) -> Vec<f64> {
        let (terms, mut products) = (self.terms(), Vec::new());
        for run in self.blocks.chunk_by(|a, b| !a.lags.is_season && !b.lags.is_season) {
            if run[0].lags.is_season {
                products.extend(run[0].lags.sums_by_phase(values));
            } else {
                let count: usize = run.iter().map(|block| block.lags.count).sum();
                products.extend(products_of(&terms[run[0].first..][..count], &[values]));
            }
        }
        products
    }

    /// The sum of `coefficient * term`, with a coefficient for every term.
    pub fn combination(&self, mut coefficients: Vec<f64>) -> Vec<f64> {
        let mut total = vec![0.0; self.rows.weights.len()];
        for block in self.blocks.iter().filter(|block| block.lags.is_season) {
            let own = &mut coefficients[block.first..][..block.lags.count];
            block.lags.add_by_phase(own, &mut total);
            own.fill(0.0);
        }
        let others =
            self.terms().into_iter().zip(coefficients).filter(|(_, coefficient)| *coefficient != 0.0);
        let (terms, coefficients): (Vec<_>, Vec<_>) = others.unzip();
        add_fitted_values(&mut total, &terms, &coefficients);
        total
    }

    /// The products of the term at `place` of `lags`, from those of the one before it.
    fn next_row(
        &self,
        lags: &Lags,
        place: usize,
        before: &[f64],
        with_heads: impl Iterator<Item = f64>,
    ) -> Vec<f64> {
        let (mut row, own) = (Vec::with_capacity(before.len()), &lags.source[lags.start + place - 1..]);
        for (block, with_head) in self.blocks.iter().zip(with_heads) {
            row.push(with_head);
            row.extend(&before[block.first..][..block.lags.count - 1]);
            let other = &block.lags.source[block.lags.start..];
            for run in &self.runs {
                let ends = other[run.start..].iter().zip(&other[run.end..]);
                for (product, (lost, gained)) in row[block.first + 1..].iter_mut().zip(ends) {
                    *product += own[run.end] * gained - own[run.start] * lost;
                }
            }
        }
        row
    }

    /// Drops some terms that came together. Later ones move down.
    pub fn remove(&mut self, terms: Range<usize>) {
        self.blocks.retain(|block| !terms.contains(&block.first));
        for block in self.blocks.iter_mut().filter(|block| block.first >= terms.end) {
            block.first -= terms.len();
        }
        self.products.drain(terms.clone());
        for row in &mut self.products[terms.start..] {
            row.drain(terms.clone());
        }
    }
}

/// For each of `many` in turn, its products with each of `few`.
fn products_of(many: &[&[f64]], few: &[&[f64]]) -> Vec<f64> {
    const BAND: usize = 8;
    let mut products = vec![0.0; many.len() * few.len()];
    let Some(rows) = few.first().map(|term| term.len()) else { return products };
    let bands = many.par_chunks(BAND).zip(products.par_chunks_mut(BAND * few.len()));
    bands.with_min_len(tasks_worth_a_thread(BAND * few.len() * rows)).for_each(|(band, out)| match few {
        // The kernel is widest on its right.
        [_] => cross_products(few, band, out),
        _ => cross_products(band, few, out),
    });
    products
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn products_are_the_plain_ones_on_rows_with_gaps() {
        let weights: Vec<f64> = (0..40).map(|row| f64::from(row % 11 > 1 && row != 39)).collect();
        let mut gram = Gram::new(Rows::counted(weights.clone()));
        for (rate, start, count) in [(0.3, 2, 1), (0.7, 0, 5), (1.9, 1, 2), (2.3, 3, 4)] {
            let source = (0..46).map(|row| (f64::from(row) * rate).sin()).collect();
            gram.append(Lags::new(source, start, count), &Job::default()).unwrap();
            if count == 5 {
                let pulses = (0..46).map(|row| f64::from(row % 4 == 0)).collect();
                gram.append(Lags { is_season: true, ..Lags::new(pulses, 0, 3) }, &Job::default()).unwrap();
            }
        }
        gram.remove(9..11);
        let terms = gram.terms();
        assert_eq!((terms.len(), gram.len()), (13, 13));
        for (one, other) in (0..169).map(|pair| (pair / 13, pair % 13)) {
            let plain: f64 = (0..40).map(|row| terms[one][row] * terms[other][row] * weights[row]).sum();
            assert!((gram.product(one, other) - plain).abs() < 1e-12);
        }
    }
}

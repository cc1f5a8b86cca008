//! Least squares on one set of rows, which series enter and leave without a refit.
//!
//! A series costs one pass over the rows, for its products with the terms already there. From then
//! on, adding and removing it only updates the triangular factor.

use super::rows::Rows;
use super::table::{Column, Table};
use crate::Result;
use crate::regression::products::{combine, dot, lower_gram};
use crate::regression::triangle::Triangle;
use crate::threads::Job;
use std::sync::Arc;

/// A term's series (`None` for what every model has) and its place among that series' terms.
pub type TermId = (Option<usize>, usize);

/// One column of the regression: a window into values that all lags of a series share.
struct Term {
    id: TermId,
    source: Arc<Vec<f64>>,
    start: usize,
}

pub struct Design<'a> {
    table: &'a Table<'a>,
    pub rows: Rows,
    /// The response, the intercept, the target's lags, and then each loaded series.
    terms: Vec<Term>,
    /// The lower triangle of the terms' products.
    gram: Vec<Vec<f64>>,
    /// The terms in `triangle`, in its order. Collinear ones stay out.
    active: Vec<usize>,
    triangle: Triangle,
}

/// A column's terms, as sources and starts.
///
/// The nearest lag and the steps between lags span the same as all the lags, and stay far from
/// collinear on a series that trends or wanders.
fn expand(table: &Table, column: &Column) -> Vec<(Arc<Vec<f64>>, usize)> {
    let start = |lag: usize| table.window(lag).start;
    let moments = column.moments();
    let mut last = if column.categories.is_some() { 0.0 } else { moments.mean };
    let carried = |row: usize| {
        last = Some(column.at(row)).filter(|value| !value.is_nan()).unwrap_or(last);
        last
    };
    let filled: Vec<f64> = (0..table.len()).map(carried).collect();
    if let Some(categories) = column.categories {
        let indicator =
            |category: usize| filled.iter().map(|&value| f64::from(value == category as f64)).collect();
        let lagged = |source: Arc<Vec<f64>>| table.lags.clone().map(move |lag| (source.clone(), start(lag)));
        return (1..categories).map(|category| Arc::new(indicator(category))).flat_map(lagged).collect();
    }
    let unit = moments.unit();
    let steps =
        Arc::new(filled.iter().zip(&filled[1..]).map(|(before, after)| (after - before) * unit).collect());
    let level = (Arc::new(moments.standardise(&filled, filled.len())), start(table.lags.start));
    [level]
        .into_iter()
        .chain(table.lags.clone().skip(1).map(|lag| (Arc::clone(&steps), start(lag))))
        .collect()
}

/// The target in standard deviations, less its own nearest lag where every model has that.
fn response(table: &Table) -> Vec<f64> {
    let (values, moments) = (table.target.values, table.target.moments());
    let (nearest, unit) = (&values[table.window(table.lags.start)], moments.unit());
    let change = |(value, nearest): (&f64, &f64)| {
        let change = (value - if table.autoregressive { *nearest } else { moments.mean }) * unit;
        if change.is_nan() { 0.0 } else { change }
    };
    values[table.reach()..].iter().zip(nearest).map(change).collect()
}

impl<'a> Design<'a> {
    pub fn new(table: &'a Table<'a>, rows: Rows) -> Self {
        let (active, triangle) = (Vec::new(), Triangle::default());
        let mut design = Self { table, rows, terms: Vec::new(), gram: Vec::new(), active, triangle };
        let fixed =
            [response(table), vec![1.0; design.rows.weights.len()]].map(|source| (Arc::new(source), 0));
        let own = if table.autoregressive { expand(table, &table.target) } else { Vec::new() };
        design.append(None, fixed.into_iter().chain(own).collect());
        design
    }

    fn append(&mut self, series: Option<usize>, windows: Vec<(Arc<Vec<f64>>, usize)>) {
        let term = |(place, (source, start))| Term { id: (series, place), source, start };
        self.terms.extend(windows.into_iter().enumerate().map(term));
    }

    fn values(&self, term: usize) -> &[f64] {
        &self.terms[term].source[self.terms[term].start..][..self.rows.weights.len()]
    }

    fn belongs(&self, term: usize, series: &[usize]) -> bool {
        self.terms[term].id.0.is_none_or(|owner| series.contains(&owner))
    }

    /// Makes `series` ready for `select`. Where one is new, all that are not named make room.
    pub fn load(&mut self, series: &[usize], job: &Job) -> Result<()> {
        let loaded = |index: &usize| self.terms.iter().any(|term| term.id.0 == Some(*index));
        let new: Vec<usize> = series.iter().copied().filter(|index| !loaded(index)).collect();
        if !new.is_empty() && !self.gram.is_empty() {
            self.unload_all_but(series);
        }
        for index in new {
            let table = self.table;
            self.append(Some(index), table.columns(index).flat_map(|column| expand(table, column)).collect());
        }
        let columns: Vec<_> = (0..self.terms.len()).map(|term| self.values(term)).collect();
        let weights = (self.rows.count < self.rows.weights.len()).then_some(&*self.rows.weights);
        let products = lower_gram(&columns, self.gram.len(), weights, job)?;
        self.gram.extend(products);
        Ok(())
    }

    fn unload_all_but(&mut self, series: &[usize]) {
        self.deselect_all_but(series);
        let kept: Vec<usize> = (0..self.terms.len()).filter(|&term| self.belongs(term, series)).collect();
        if kept.len() < self.terms.len() {
            let row =
                |place: usize| kept[..=place].iter().map(|&other| self.gram[kept[place]][other]).collect();
            self.gram = (0..kept.len()).map(row).collect();
            self.active.iter_mut().for_each(|term| *term = kept.partition_point(|other| other < term));
            self.terms.retain(|term| term.id.0.is_none_or(|owner| series.contains(&owner)));
        }
    }

    fn deselect_all_but(&mut self, series: &[usize]) {
        for place in (0..self.active.len()).rev() {
            if !self.belongs(self.active[place], series) {
                self.active.remove(place);
                self.triangle.remove(place, |_, _| {});
            }
        }
    }

    /// Makes the model that of `series`, which are loaded. Terms that it gains come last.
    pub fn select(&mut self, series: &[usize], job: &Job) -> Result<()> {
        self.deselect_all_but(series);
        let mut waiting = vec![true; self.terms.len()];
        self.active.iter().for_each(|&term| waiting[term] = false);
        for term in (1..self.terms.len()).filter(|&term| waiting[term]) {
            job.check()?;
            let product = |&other: &usize| self.gram[term.max(other)][term.min(other)];
            let products = || self.active.iter().chain([&term]).map(product).collect();
            if self.belongs(term, series) && self.triangle.push_products(products(), self.gram[term][0]) {
                self.active.push(term);
            }
        }
        Ok(())
    }

    /// The selected model's terms, the intercept first.
    pub fn selected(&self) -> (Vec<TermId>, Vec<&[f64]>) {
        self.active.iter().map(|&term| (self.terms[term].id, self.values(term))).unzip()
    }

    /// The residual sum of squares, or the rounding error of a perfect fit if that is more.
    pub fn rss(&self) -> f64 {
        let (total, moments) = (self.gram[0][0], self.table.target.moments());
        let last_digit = 8.0 * f64::EPSILON * (1.0 + moments.mean.abs() * moments.unit());
        let rounding = Triangle::COLLINEAR * total + self.rows.count as f64 * last_digit.powi(2);
        (total - dot(self.triangle.projection(), self.triangle.projection())).max(rounding)
    }

    /// In the target's units, and 0 in rows that do not count.
    pub fn residuals(&self) -> Vec<f64> {
        let (mut residuals, spread) =
            (combine(&self.selected().1, &self.triangle.solve()), self.table.target.moments().spread);
        for ((value, response), weight) in residuals.iter_mut().zip(self.values(0)).zip(&self.rows.weights) {
            *value = (response - *value) * weight * spread;
        }
        residuals
    }
}

//! The columns of a regression, as windows into values that all lags of a series share.

use crate::chronoepilogi::background::phase_sums;
use crate::chronoepilogi::table::{Column, Table};
use std::sync::Arc;

/// `count` terms, each a window into `source` that starts one value after the one before.
#[derive(Debug, Clone)]
pub struct Lags {
    pub source: Arc<[f64]>,
    pub start: usize,
    pub count: usize,
    /// Whether these are the indicators of a season, which cost one pass over the rows for all of them.
    pub is_season: bool,
}

impl Lags {
    pub fn new(source: Arc<[f64]>, start: usize, count: usize) -> Self {
        Self { source, start, count, is_season: false }
    }

    /// One term, with a value for each row of the table.
    pub fn of_curve(table: &Table, curve: Arc<[f64]>) -> Self {
        Self::new(curve, table.reach(), 1)
    }

    /// An indicator for each phase but one: they are the lags of a pulse.
    pub fn of_season(table: &Table, period: usize) -> Self {
        let mut pulses = vec![0.0; table.len() + period];
        pulses.iter_mut().step_by(period).for_each(|pulse| *pulse = 1.0);
        Self { source: pulses.into(), start: 0, count: period - 1, is_season: true }
    }

    /// For numbers, the nearest lag and the steps between lags. They span the same as all the lags, and
    /// stay far from collinear on a series that trends or wanders.
    pub fn of_column(table: &Table, column: &Column) -> Vec<Self> {
        let filled = column.filled(table.len());
        let (start, count) = (table.window(column.lags.end - 1).start, column.lags.len());
        if let Some(categories) = column.categories {
            let indicator =
                |category: usize| filled.iter().map(|&code| f64::from(code == category as f64)).collect();
            return (1..categories).map(|category| Self::new(indicator(category), start, count)).collect();
        }
        let moments = column.moments();
        let levels = moments.standardise(&filled, filled.len()).into();
        let nearest = Self::new(levels, start + count - 1, 1);
        if count == 1 {
            return vec![nearest];
        }
        let unit = moments.unit();
        let steps = filled.iter().zip(&filled[1..]).map(|(before, after)| (after - before) * unit).collect();
        vec![nearest, Self::new(steps, start, count - 1)]
    }

    /// For a season: the product of each of its terms with some values.
    pub fn sums_by_phase(&self, values: &[f64]) -> Vec<f64> {
        let sums = phase_sums(values, self.count + 1);
        (0..self.count).map(|place| sums[self.phase(place)]).collect()
    }

    /// For a season: adds the sum of `coefficient * term` to `total`.
    pub fn add_by_phase(&self, coefficients: &[f64], total: &mut [f64]) {
        let mut levels = vec![0.0; self.count + 1];
        coefficients.iter().enumerate().for_each(|(place, level)| levels[self.phase(place)] = *level);
        for cycle in total.chunks_mut(levels.len()) {
            cycle.iter_mut().zip(&levels).for_each(|(value, level)| *value += level);
        }
    }

    /// For a season: the first row in which the term at `place` is 1.
    fn phase(&self, place: usize) -> usize {
        let period = self.count + 1;
        (period - place) % period
    }

    /// The term at `place`, over so many rows.
    pub fn window(&self, place: usize, rows: usize) -> &[f64] {
        &self.source[self.start + place..][..rows]
    }
}

/// What every model has: the intercept first, then the background and the target's own lags.
pub fn common(table: &Table) -> Vec<Lags> {
    let mut terms = vec![Lags::of_curve(table, vec![1.0; table.len()].into())];
    terms.extend(table.background.periods.iter().map(|&period| Lags::of_season(table, period)));
    terms.extend(table.background.curves.iter().map(|curve| Lags::of_curve(table, curve.clone())));
    if table.autoregressive {
        terms.extend(Lags::of_column(table, &table.target));
    }
    terms
}

/// The target from `Table::reach` on, in standard deviations, less its nearest lag where every model has that.
pub fn response(table: &Table) -> Vec<f64> {
    let (values, moments) = (&table.target.values, table.target.moments());
    let (nearest, unit) = (&values[table.window(table.target.lags.start)], moments.unit());
    let change = |(value, nearest): (&f64, &f64)| {
        let change = (value - if table.autoregressive { *nearest } else { moments.mean }) * unit;
        if change.is_nan() { 0.0 } else { change }
    };
    values[table.reach()..].iter().zip(nearest).map(change).collect()
}

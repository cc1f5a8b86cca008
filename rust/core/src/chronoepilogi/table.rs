//! The series to choose from, borrowed as they are: lags are windows into them, never copies.

use super::background::Background;
use crate::regression::moments::Moments;
use crate::regression::triangle::Triangle;
use crate::stats::spacing;
use crate::{Error, Result};
use std::borrow::Cow;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

/// The most lags of each series.
pub const MAX_LAGS: usize = 1000;

/// The rows that a model needs beyond one for each of its terms.
pub(super) const SPARE_ROWS: usize = 3;

/// A column wanders if its steps are under this share of its spread: an autocorrelation of 7/8 or more.
const WANDERING_STEP: f64 = 0.5;
/// Enough to tell a wandering column, at a small part of the cost of one scan.
const SAMPLED_STEPS: usize = 256;

/// NaN marks a missing value. A column may end before the target does.
#[derive(Debug, Clone)]
pub struct Column<'a> {
    pub(super) values: Cow<'a, [f64]>,
    /// For a categorical column: its values are whole numbers below this.
    pub(super) categories: Option<usize>,
    /// The lags that it enters a model with.
    pub(super) lags: Range<usize>,
    moments: OnceLock<Moments>,
    /// Itself without the table's background, once a scan has asked for that.
    adjusted: OnceLock<Box<Column<'static>>>,
    steps: OnceLock<Option<Box<Column<'static>>>>,
}

impl<'a> Column<'a> {
    pub fn new(values: impl Into<Cow<'a, [f64]>>, categories: Option<usize>, lags: Range<usize>) -> Self {
        let (moments, adjusted, steps) = Default::default();
        Self { values: values.into(), categories, lags, moments, adjusted, steps }
    }

    /// For a column whose future is known. It keeps its lags, which undo its part in the target's own
    /// past, and gains as many from the target's own step on. Two runs of lags are two columns.
    pub fn known(self) -> Vec<Self> {
        if self.lags.start <= self.lags.len() {
            return vec![Self { lags: 0..self.lags.end, ..self }];
        }
        vec![Self { lags: 0..self.lags.len(), ..self.clone() }, self]
    }

    pub(super) fn moments(&self) -> Moments {
        *self.moments.get_or_init(|| Moments::of(&self.values))
    }

    pub(super) fn at(&self, row: usize) -> f64 {
        self.values.get(row).copied().unwrap_or(f64::NAN)
    }

    /// How many terms it gives a regression.
    pub(super) fn terms(&self) -> usize {
        self.categories.map_or(1, |count| count.saturating_sub(1)) * self.lags.len()
    }

    /// A value for each of `rows` rows: holes take the last known one, and those at the start the first.
    pub(super) fn filled(&self, rows: usize) -> Vec<f64> {
        let mut last = self.values.iter().copied().find(|value| !value.is_nan()).unwrap_or(0.0);
        let carried = |row: usize| {
            if !self.at(row).is_nan() {
                last = self.at(row);
            }
            last
        };
        (0..rows).map(carried).collect()
    }

    /// If it wanders, its change from each row to the next. What is new in such a column is a small part
    /// of its variance, so its level hardly correlates even with residuals that it explains.
    pub(super) fn steps(&self) -> Option<&Column<'static>> {
        let steps = self.steps.get_or_init(|| {
            if self.categories.is_some() {
                return None;
            }
            // This reads the column in order, which brings it into the cache for the sample.
            let spread = self.moments().spread;
            let step = |row: usize| self.at(row) - self.at(row.wrapping_sub(1));
            let rows = 0..self.values.len();
            let sample: Vec<f64> =
                rows.clone().step_by(spacing(rows.len(), SAMPLED_STEPS)).map(step).collect();
            if Moments::of(&sample).spread >= WANDERING_STEP * spread {
                return None;
            }
            Some(Box::new(Column::new(rows.map(step).collect::<Vec<_>>(), None, self.lags.clone())))
        });
        steps.as_deref()
    }

    fn varies(&self) -> bool {
        let mut known = self.values.iter().filter(|value| !value.is_nan());
        known.next().is_some_and(|first| known.any(|value| value != first))
    }
}

#[derive(Debug, Clone)]
pub struct Table<'a> {
    pub(super) target: Column<'a>,
    /// What is selected whole: one column, or a group of them.
    pub(super) series: Vec<Vec<Column<'a>>>,
    /// Whether every model has the target's own lags.
    pub(super) autoregressive: bool,
    pub(super) background: Arc<Background>,
}

impl<'a> Table<'a> {
    /// No column is longer than the target, or has a farther lag. The target's lags are `0..1` where the
    /// rows are independent cases.
    pub fn new(target: Column<'a>, series: Vec<Vec<Column<'a>>>, autoregressive: bool) -> Result<Self> {
        let lags = target.lags.len();
        if lags == 0 || lags > MAX_LAGS {
            return Err(Error::Limit(format!("default_max_lag must be from 1 to {MAX_LAGS}")));
        }
        let table = Self { target, series, autoregressive, background: Arc::default() };
        let (usable, needed) = (table.usable_rows(), table.needed_rows());
        if usable < needed {
            return Err(Error::Data(format!(
                "too few rows for the lags: lags up to {} leave {usable} rows with a target, and testing one \
                 series needs {needed}. Give more rows, or lower default_max_lag or horizon",
                table.reach()
            )));
        }
        Ok(table)
    }

    pub fn with_background(self, background: Arc<Background>) -> Self {
        Self { background, ..self }
    }

    /// With one lag more at the near end, which is the target's own step if that is one step ahead.
    ///
    /// The authors' package ranks its candidates on these lags, though no model can use the nearest.
    /// A series that only moves with the target then ends the forward phase early.
    pub fn as_published_for_ranking(&self) -> Self {
        let mut table = self.clone();
        for column in table.series.iter_mut().flatten() {
            column.lags.start = column.lags.start.saturating_sub(1);
        }
        table
    }

    /// The number of rows.
    pub(super) fn len(&self) -> usize {
        self.target.values.len()
    }

    /// The rows that have a target and come late enough for its lags.
    pub(super) fn usable_rows(&self) -> usize {
        self.target.values.iter().skip(self.reach()).filter(|value| !value.is_nan()).count()
    }

    /// The fewest rows on which one series can be tested.
    pub(super) fn needed_rows(&self) -> usize {
        self.terms(&[]) + self.target.terms() + SPARE_ROWS
    }

    /// How many terms the model of `series` has.
    pub(super) fn terms(&self, series: &[usize]) -> usize {
        let own = if self.autoregressive { self.target.terms() } else { 0 };
        let others: usize = series.iter().flat_map(|&index| self.columns(index)).map(Column::terms).sum();
        1 + self.background.terms() + own + others
    }

    /// The longest lag, which is also the first row that has all its lags.
    pub(super) fn reach(&self) -> usize {
        self.target.lags.end - 1
    }

    /// Whether the rows are steps of time, and not independent cases.
    pub(super) fn is_sequential(&self) -> bool {
        self.reach() > 0
    }

    /// The rows of a column that stand, at `lag`, beside the rows from `reach` on.
    pub(super) fn window(&self, lag: usize) -> Range<usize> {
        self.reach() - lag..self.len() - lag
    }

    /// The series that are neither constant nor empty.
    pub(super) fn candidates(&self) -> Vec<usize> {
        (0..self.series.len()).filter(|&index| self.series[index].iter().any(Column::varies)).collect()
    }

    pub(super) fn has_holes(&self, column: &Column) -> bool {
        column.moments().count < self.len()
    }

    /// The columns of a series that can tell anything. An empty one would cost its group every row.
    pub(super) fn columns(&self, series: usize) -> impl Iterator<Item = &Column<'a>> {
        self.series[series].iter().filter(|column| column.varies())
    }

    /// A column as a model sees it: without the background, which would drown what else it tells.
    pub(super) fn adjusted<'c>(&self, column: &'c Column<'c>) -> &'c Column<'c> {
        if self.background.is_empty() || column.categories.is_some() {
            return column;
        }
        column.adjusted.get_or_init(|| {
            let mut values = column.moments().standardise(&column.filled(self.len()), self.len());
            self.background.remove_from(&mut values);
            let only_rounding_is_left = Moments::of(&values).spread.powi(2) <= Triangle::COLLINEAR;
            if only_rounding_is_left {
                values.fill(0.0);
            }
            if self.has_holes(column) {
                (0..self.len()).filter(|&row| column.at(row).is_nan()).for_each(|row| values[row] = f64::NAN);
            }
            Box::new(Column::new(values, None, column.lags.clone()))
        })
    }
}

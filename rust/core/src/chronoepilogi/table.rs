//! The series to choose from, borrowed as they are: lags are windows into them, never copies.

use crate::regression::moments::Moments;
use crate::{Error, Result};
use std::ops::Range;
use std::sync::OnceLock;

/// The most lags of each series.
pub const MAX_LAGS: usize = 1000;

/// The rows that a model needs beyond one for each of its terms.
pub(super) const SPARE_ROWS: usize = 3;

/// NaN marks a missing value. A column may end before the target does.
#[derive(Debug, Clone)]
pub struct Column<'a> {
    pub values: &'a [f64],
    /// For a categorical column: its values are whole numbers below this.
    pub categories: Option<usize>,
    moments: OnceLock<Moments>,
}

impl<'a> Column<'a> {
    pub fn new(values: &'a [f64], categories: Option<usize>) -> Self {
        Self { values, categories, moments: OnceLock::new() }
    }

    pub(super) fn moments(&self) -> Moments {
        *self.moments.get_or_init(|| Moments::of(self.values))
    }

    pub(super) fn at(&self, row: usize) -> f64 {
        self.values.get(row).copied().unwrap_or(f64::NAN)
    }

    /// How many terms each lag gives a regression.
    pub(super) fn width(&self) -> usize {
        self.categories.map_or(1, |count| count.saturating_sub(1))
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
    /// `0..1` where the rows are independent cases.
    pub(super) lags: Range<usize>,
    /// Whether every model has the target's own lags.
    pub(super) autoregressive: bool,
}

impl<'a> Table<'a> {
    pub fn new(
        target: &'a [f64],
        mut series: Vec<Vec<Column<'a>>>,
        lags: Range<usize>,
        autoregressive: bool,
    ) -> Result<Self> {
        if lags.is_empty() || lags.len() > MAX_LAGS {
            return Err(Error::Limit(format!("default_max_lag must be from 1 to {MAX_LAGS}")));
        }
        for column in series.iter_mut().flatten() {
            column.values = &column.values[..column.values.len().min(target.len())];
        }
        let table = Self { target: Column::new(target, None), series, lags, autoregressive };
        let usable = target.iter().skip(table.reach()).filter(|value| !value.is_nan()).count();
        let needed = 1 + table.lags.len() * (1 + usize::from(autoregressive)) + SPARE_ROWS;
        if usable < needed {
            return Err(Error::Data(format!(
                "too few rows for the lags: lags up to {} leave {usable} rows with a target, and testing one \
                 series needs {needed}. Give more rows, or lower default_max_lag or horizon",
                table.reach()
            )));
        }
        Ok(table)
    }

    /// With one lag more at the near end, which is the target's own step if that is one step ahead.
    ///
    /// The authors' package ranks its candidates on these lags, though no model can use the nearest.
    /// A series that only moves with the target then ends the forward phase early.
    pub fn as_published_for_ranking(&self) -> Self {
        Self { lags: self.lags.start.saturating_sub(1)..self.lags.end, ..self.clone() }
    }

    /// The number of rows.
    pub(super) fn len(&self) -> usize {
        self.target.values.len()
    }

    /// The longest lag, which is also the first row that has all its lags.
    pub(super) fn reach(&self) -> usize {
        self.lags.end - 1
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
}

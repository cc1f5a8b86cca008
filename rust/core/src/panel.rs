//! Many series on one grid: what every algorithm takes.

use crate::time::Grid;
use serde::{Deserialize, Serialize};
use std::ops::Range;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Kind {
    Numeric,
    /// Booleans, as 0 and 1.
    Flag,
    /// Values index these sorted names. A category that is not among them is -1.
    Categorical(Vec<String>),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Predictor {
    pub name: String,
    pub kind: Kind,
}

/// What holds for the whole panel.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Schema {
    pub grid: Grid,
    /// One name, or several where each target column became a series of its own.
    pub targets: Vec<String>,
    /// Sorted by name, so that column order changes no result.
    pub predictors: Vec<Predictor>,
    /// The predictor that marks public holidays.
    pub holiday: Option<usize>,
}

/// One series, dense on the grid, with NaN for what is missing.
#[derive(Debug, Clone)]
pub struct Series<'a> {
    /// A stable hash of the id alone: the same in any table, process or partition.
    pub key: u64,
    /// Which of `Schema::targets` this series holds.
    pub target_index: usize,
    /// The position of the first value of `target` and of every predictor.
    pub start: i64,
    /// From the first observed value to the last, which is the forecast's origin. Never empty.
    pub target: &'a [f64],
    /// Each ends with its last known value, before or after the origin, and may be empty.
    pub predictors: Vec<&'a [f64]>,
    /// The steps after the origin to forecast: `1..25` for 24 steps and no gap.
    pub steps: Range<usize>,
}

#[derive(Debug, Clone)]
pub struct Panel {
    schema: Schema,
}

impl Panel {
    pub fn schema(&self) -> &Schema {
        &self.schema
    }

    /// The public holidays of `country=` around the panel's span, as sorted `Moment::day` values.
    pub fn holidays(&self) -> &[i32] {
        &[]
    }

    /// Every series, sorted by id.
    pub fn series(&self, _index: usize) -> Series<'_> {
        unimplemented!()
    }

    /// How messages name a series, such as `series 'A'`.
    pub fn label(&self, _index: usize) -> String {
        unimplemented!()
    }

    pub fn len(&self) -> usize {
        0
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }
}

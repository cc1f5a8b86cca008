//! What holds for a whole panel.

use crate::time::Grid;
use crate::{Error, Result};
use serde::{Deserialize, Serialize};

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
    /// `known=` promises its future values, whether or not the panel has them yet.
    pub known: bool,
}

/// What holds for the whole panel.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Schema {
    pub grid: Grid,
    /// One name, or several (sorted) where each target column became a series of its own.
    pub targets: Vec<String>,
    /// Sorted by name, so that column order changes no result.
    pub predictors: Vec<Predictor>,
    /// The predictor that marks public holidays. It is a `Kind::Flag`.
    pub holiday: Option<usize>,
}

impl Schema {
    /// Refuses a schema that no table could have given. Call it on any that was deserialised.
    pub fn validate(&self) -> Result<()> {
        self.grid.validate()?;
        if self.targets.is_empty() || self.holiday.is_some_and(|index| index >= self.predictors.len()) {
            return Err(Error::Format("the saved list of columns is damaged: fit again".into()));
        }
        Ok(())
    }

    /// The name of a column, counting the targets first and then the predictors.
    pub(super) fn column_name(&self, column: usize) -> &str {
        self.targets.get(column).unwrap_or_else(|| &self.predictors[column - self.targets.len()].name)
    }
}

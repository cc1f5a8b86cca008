//! Forecasts of predictors, as they were issued.

use super::require;
use numpy::PyReadonlyArray1;
use pyo3::prelude::*;
use tercet_core::panel::{Issues, Panel};

/// `tercet.tables.issues.Arrays`.
#[derive(FromPyObject)]
pub struct IssueArrays<'py> {
    predictors: Vec<usize>,
    values: Vec<PyReadonlyArray1<'py, f64>>,
    positions: PyReadonlyArray1<'py, i64>,
    issued: PyReadonlyArray1<'py, i64>,
    rows: Vec<(usize, usize)>,
    now: i64,
    is_scenario: bool,
}

impl IssueArrays<'_> {
    pub fn checked(self, panel: &Panel) -> PyResult<Issues> {
        let issues = Issues {
            predictors: self.predictors,
            values: self.values.iter().map(|values| values.as_array().to_vec()).collect(),
            positions: self.positions.as_array().to_vec(),
            issued: self.issued.as_array().to_vec(),
            rows: self.rows.into_iter().map(|(first, end)| first..end).collect(),
            now: self.now,
            is_scenario: self.is_scenario,
        };
        let count = issues.positions.len();
        let is_sound = issues.predictors.len() == issues.values.len()
            && issues.predictors.iter().all(|&predictor| predictor < panel.schema().predictors.len())
            && issues.values.iter().map(Vec::len).chain([issues.issued.len()]).all(|length| length == count)
            && issues.rows.len() == panel.names().len()
            && issues.rows.iter().all(|rows| rows.start <= rows.end && rows.end <= count);
        require(is_sound, "the issues do not fit the panel").map(|()| issues)
    }
}

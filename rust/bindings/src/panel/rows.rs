//! What is needed to join a table's rows to stored ones, before they are made into a panel.

use super::Array;
use super::arrays::Arrays;
use super::time::PyGrid;
use crate::call::raise;
use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;
use std::collections::BTreeMap;
use tercet_core::panel::{self, Instants};

/// The stamp of each row as a grid counts it, and the reason for each id whose stamps cannot be used.
#[pyfunction]
fn instants<'py>(
    py: Python<'py>,
    table: Arrays<'py>,
    ids: usize,
    targets: usize,
    grid: &PyGrid,
) -> PyResult<(Array<'py, i64>, BTreeMap<usize, String>)> {
    let rows = table.as_rows(table.width().max(targets))?;
    let Instants { stamps, faults } =
        panel::instants(&rows, ids, targets, grid.grid.zone()).map_err(raise)?;
    Ok((stamps.into_pyarray(py), faults))
}

/// Which values are ones that feeds write for a blank.
#[pyfunction]
fn are_codes<'py>(py: Python<'py>, values: PyReadonlyArray1<f64>) -> Array<'py, bool> {
    PyArray1::from_iter(py, values.as_array().iter().map(|&value| panel::is_code(value)))
}

/// One series' values in a column, with NaN for the codes that stand for blanks.
#[pyfunction]
fn without_codes<'py>(
    py: Python<'py>,
    values: PyReadonlyArray1<f64>,
    is_target: bool,
) -> PyResult<Array<'py, f64>> {
    Ok(panel::without_codes(values.as_slice()?, is_target).into_pyarray(py))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(instants, module)?)?;
    module.add_function(wrap_pyfunction!(are_codes, module)?)?;
    module.add_function(wrap_pyfunction!(without_codes, module)?)
}

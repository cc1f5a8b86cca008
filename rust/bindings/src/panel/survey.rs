//! What holds for a table in parts: each part is surveyed into bytes, and the driver settles on them all.

use super::arrays::Arrays;
use super::ingest::{Settings, request};
use super::time::PyGrid;
use super::{PyPanel, require};
use crate::call::{raise, run};
use pyo3::prelude::*;
use pyo3::types::PyBytes;
use tercet_core::panel::{Coverage, Panel, Request, Spacing};
use tercet_core::storage::{decode, encode};
use tercet_core::time::Clues;
use tercet_core::{Error, Result};

fn clues<'a>(request: &'a Request) -> PyResult<&'a Clues> {
    request.clues.as_ref().ok_or_else(|| raise(Error::Option("the grid is settled already".into())))
}

/// Takes the surveys one at a time, so that they are never all in memory.
fn merge_all<T: Default>(surveys: &Bound<'_, PyAny>, merge: impl Fn(T, &[u8]) -> Result<T>) -> PyResult<T> {
    surveys.try_iter()?.try_fold(T::default(), |whole, survey| {
        surveys.py().check_signals()?;
        merge(whole, survey?.cast::<PyBytes>()?.as_bytes()).map_err(raise)
    })
}

#[pyfunction]
fn survey_spacing(
    py: Python<'_>,
    settings: Settings<'_>,
    data: Arrays<'_>,
    future: Option<Arrays<'_>>,
    threads: usize,
) -> PyResult<Vec<u8>> {
    let request = request(settings, Some(&data), future.as_ref(), None)?;
    let clues = clues(&request)?;
    run(py, Some(threads), None, |_| encode(&Spacing::survey(&request, clues)?))
}

/// `data` is any rows of the table. Only the type of their stamps counts.
#[pyfunction]
fn settle_grid(settings: Settings<'_>, data: Arrays<'_>, surveys: &Bound<'_, PyAny>) -> PyResult<PyGrid> {
    let request = request(settings, Some(&data), None, None)?;
    let clues = clues(&request)?;
    let whole = merge_all(surveys, |whole: Spacing, part| Ok(whole.merged(decode(part)?, clues)))?;
    Ok(PyGrid { grid: whole.grid(clues, request.skip).map_err(raise)? })
}

#[pyfunction]
fn survey_coverage(
    py: Python<'_>,
    settings: Settings<'_>,
    data: Arrays<'_>,
    threads: usize,
) -> PyResult<Vec<u8>> {
    let request = request(settings, Some(&data), None, None)?;
    require(request.clues.is_none(), "the grid must be settled first")?;
    run(py, Some(threads), None, |job| encode(&Coverage::survey(&request, job)?))
}

/// The last observed position, and the bytes of a `Whole`.
#[pyfunction]
fn settle_coverage(settings: Settings<'_>, surveys: &Bound<'_, PyAny>) -> PyResult<(i64, Vec<u8>)> {
    let request = request(settings, None, None, None)?;
    let whole = merge_all(surveys, |whole: Coverage, part| Ok(whole.merged(decode(part)?)))?;
    let (end, whole) = whole.settle(&request).map_err(raise)?;
    Ok((end, encode(&whole).map_err(raise)?))
}

#[pyfunction]
fn join_panels(parts: Vec<PyRef<'_, PyPanel>>) -> PyResult<PyPanel> {
    Panel::join(&parts.iter().map(|part| &part.panel).collect::<Vec<_>>()).map(PyPanel::from).map_err(raise)
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(survey_spacing, module)?)?;
    module.add_function(wrap_pyfunction!(settle_grid, module)?)?;
    module.add_function(wrap_pyfunction!(survey_coverage, module)?)?;
    module.add_function(wrap_pyfunction!(settle_coverage, module)?)?;
    module.add_function(wrap_pyfunction!(join_panels, module)?)
}

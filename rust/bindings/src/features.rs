//! The Zoo's kernels.

use crate::call::{raise, run};
use numpy::{PyReadonlyArray1, PyReadwriteArray1};
use pyo3::prelude::*;
use tercet_core::Error;
use tercet_core::features::{Term, Timeline, fill_matrix};
use tercet_core::regression::gram::gram_matrix as fill_gram;
use tercet_core::time::Moment;

/// `terms` is the JSON of a list of `Term`. `calendar` has the rows' local stamps in seconds, which
/// may be empty, and their holiday flags.
#[pyfunction]
fn feature_matrix(
    py: Python<'_>,
    terms: &str,
    columns: Vec<PyReadonlyArray1<'_, f64>>,
    calendar: (PyReadonlyArray1<'_, i64>, PyReadonlyArray1<'_, bool>),
    step: u32,
    mut out: PyReadwriteArray1<'_, f64>,
    threads: Option<usize>,
) -> PyResult<()> {
    let unreadable = |cause| raise(Error::Option(format!("a term has a number out of range: {cause}")));
    let terms: Vec<Term> = serde_json::from_str(terms).map_err(unreadable)?;
    let columns = columns.iter().map(|column| column.as_slice()).collect::<Result<Vec<_>, _>>()?;
    let (seconds, holidays, out) =
        (calendar.0.as_slice()?, calendar.1.as_slice()?.to_vec(), out.as_slice_mut()?);
    run(py, threads, None, |job| {
        let mut moments = Moment::of_seconds(seconds);
        moments.resize(holidays.len(), Moment::default());
        fill_matrix(&terms, &columns, &Timeline::new(0, moments, holidays, 1), step, out, job)
    })
}

/// `rows` is a matrix in C order, with a row for each weight.
#[pyfunction]
fn gram_matrix(
    py: Python<'_>,
    rows: PyReadonlyArray1<'_, f64>,
    weights: PyReadonlyArray1<'_, f64>,
    mut out: PyReadwriteArray1<'_, f64>,
    threads: Option<usize>,
) -> PyResult<()> {
    let (rows, weights, out) = (rows.as_slice()?, weights.as_slice()?, out.as_slice_mut()?);
    run(py, threads, None, |job| fill_gram(rows, weights, out, job))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(feature_matrix, module)?)?;
    module.add_function(wrap_pyfunction!(gram_matrix, module)?)
}

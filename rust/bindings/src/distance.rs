//! Distances between rows.

use crate::call;
use numpy::ndarray::ArrayView2;
use numpy::{PyReadonlyArray2, PyReadwriteArray1};
use pyo3::prelude::*;
use tercet_core::distance::{Metric, Rows, pairwise};
use tercet_core::{Error, Result};

fn rows<'a>(matrix: ArrayView2<'a, f64>) -> Result<Rows<'a>> {
    let values = matrix.to_slice().ok_or_else(|| Error::Data("the rows must be in C order".into()))?;
    Ok(Rows::new(values, matrix.ncols(), matrix.ncols()))
}

/// Fills `out`, which NumPy allocates: it asks for huge pages, and so spares most page faults.
#[pyfunction]
fn pairwise_distances(
    py: Python<'_>,
    left: PyReadonlyArray2<'_, f64>,
    right: Option<PyReadonlyArray2<'_, f64>>,
    metric: &str,
    mut out: PyReadwriteArray1<'_, f64>,
    threads: Option<usize>,
) -> PyResult<()> {
    let (left, right, out) =
        (left.as_array(), right.as_ref().map(|right| right.as_array()), out.as_slice_mut()?);
    call::run(py, threads, None, |job| {
        pairwise(Metric::parse(metric)?, rows(left)?, right.map(rows).transpose()?, out, job)
    })
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("METRICS", Metric::NAMES)?;
    module.add_function(wrap_pyfunction!(pairwise_distances, module)?)
}

//! Truncated draws.

use crate::call;
use numpy::{PyReadonlyArray1, PyReadwriteArray2, PyUntypedArrayMethods};
use pyo3::prelude::*;
use tercet_core::sampling::{Distribution, Truncated, sample};

/// Fills a row of `out` for each `loc` and `scale`.
#[pyfunction]
fn sample_truncated(
    distr: &str,
    loc: PyReadonlyArray1<'_, f64>,
    scale: PyReadonlyArray1<'_, f64>,
    df: f64,
    seed: u64,
    mut out: PyReadwriteArray2<'_, f64>,
    threads: Option<usize>,
) -> PyResult<()> {
    let (py, columns) = (out.py(), out.shape()[1]);
    let (loc, scale, out) = (loc.as_array(), scale.as_array(), out.as_slice_mut()?);
    call::run(py, threads, None, |job| {
        let distribution = Distribution::parse(distr)?;
        let law = |row: usize| Truncated::new(distribution, loc[row], scale[row], df);
        sample(law, columns, seed, out, job)
    })
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("DISTRIBUTIONS", Distribution::NAMES)?;
    module.add_function(wrap_pyfunction!(sample_truncated, module)?)
}

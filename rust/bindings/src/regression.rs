//! The regression kernels. Python has checked the shapes and values.

use crate::call::run;
use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;
use tercet_core::regression::least_squares::IncrementalLeastSquares;
use tercet_core::regression::partial::{Contribution, Input, MAX_CATEGORIES};

#[pyclass(module = "tercet._core")]
struct LeastSquares(IncrementalLeastSquares);

#[pymethods]
impl LeastSquares {
    #[new]
    fn new(target: PyReadonlyArray1<f64>) -> PyResult<Self> {
        Ok(Self(IncrementalLeastSquares::new(target.as_slice()?)))
    }

    fn __len__(&self) -> usize {
        self.0.len()
    }

    fn add(&mut self, py: Python<'_>, column: PyReadonlyArray1<f64>) -> PyResult<bool> {
        let column = column.as_slice()?;
        Ok(py.detach(|| self.0.add(column)))
    }

    fn remove(&mut self, py: Python<'_>, index: usize) {
        py.detach(|| self.0.remove(index));
    }

    fn coefficients<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<f64>> {
        self.0.coefficients().into_pyarray(py)
    }

    fn residuals<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<f64>> {
        PyArray1::from_slice(py, self.0.residuals())
    }

    fn rss(&self) -> f64 {
        self.0.rss()
    }
}

/// `inputs` are the tested column and then the given ones, each with whether it is categorical.
/// Gives the statistic and the logarithm of its p-value.
#[pyfunction]
fn contribution(
    py: Python<'_>,
    response: PyReadonlyArray1<f64>,
    inputs: Vec<(PyReadonlyArray1<f64>, bool)>,
    mixed: bool,
    threads: Option<usize>,
) -> PyResult<(f64, f64)> {
    let response = response.as_slice()?;
    let inputs =
        inputs.iter().map(|(values, kind)| Ok(Input { values: values.as_slice()?, categorical: *kind }));
    let inputs = inputs.collect::<PyResult<Vec<_>>>()?;
    let gain = run(py, threads, None, |job| Contribution::of(response, inputs[0], &inputs[1..], job))?;
    Ok(if mixed { gain.likelihood_ratio() } else { gain.correlation() })
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("MAX_CATEGORIES", MAX_CATEGORIES)?;
    module.add_class::<LeastSquares>()?;
    module.add_function(wrap_pyfunction!(contribution, module)?)
}

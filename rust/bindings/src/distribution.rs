//! Bands, paths and totals, from any algorithm.

use pyo3::prelude::*;
use tercet_core::distribution::Source;

/// An algorithm applied to a panel.
#[pyclass(name = "Source", module = "tercet._core", frozen)]
pub struct PySource(pub Box<dyn Source>);

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<PySource>()
}

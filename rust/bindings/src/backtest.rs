//! What a backtest needs beside `Panel.cut`.

use crate::call;
use crate::panel::PyPanel;
use numpy::{IntoPyArray, PyArray1};
use pyo3::prelude::*;
use tercet_core::naive;

/// The forecast, its standard error and the scale of errors.
#[pyfunction]
fn seasonal_naive<'py>(
    py: Python<'py>,
    panel: &PyPanel,
    season: usize,
) -> PyResult<[Bound<'py, PyArray1<f64>>; 3]> {
    let naive = call::run(py, Some(1), None, |_| Ok(naive::seasonal_naive(&panel.panel, season)))?;
    Ok([naive.forecast, naive.deviation, naive.scale].map(|values| values.into_pyarray(py)))
}

#[pyfunction]
fn categories_seen(panel: &PyPanel) -> Vec<Vec<String>> {
    panel.panel.categories_seen()
}

#[pyfunction]
fn with_categories(panel: &PyPanel, kept: Vec<Vec<String>>) -> PyPanel {
    panel.panel.with_categories(&kept).into()
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(seasonal_naive, module)?)?;
    module.add_function(wrap_pyfunction!(categories_seen, module)?)?;
    module.add_function(wrap_pyfunction!(with_categories, module)?)
}

//! What a backtest needs beside `Panel.cut`.

use crate::call;
use crate::panel::PyPanel;
use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;
use tercet_core::naive;
use tercet_core::panel::bridged;

type Values<'py> = Bound<'py, PyArray1<f64>>;

/// `naive::Naive`.
#[derive(IntoPyObject)]
struct Naive<'py> {
    forecast: Values<'py>,
    deviation: Values<'py>,
    absolute_scale: Values<'py>,
    squared_scale: Values<'py>,
}

#[pyfunction]
fn seasonal_naive<'py>(py: Python<'py>, panel: &PyPanel, season: usize) -> PyResult<Naive<'py>> {
    let naive = call::run(py, Some(1), None, |_| Ok(naive::seasonal_naive(&panel.panel, season)))?;
    Ok(Naive {
        forecast: naive.forecast.into_pyarray(py),
        deviation: naive.deviation.into_pyarray(py),
        absolute_scale: naive.absolute_scale.into_pyarray(py),
        squared_scale: naive.squared_scale.into_pyarray(py),
    })
}

/// The target of each of `series` at its position, or NaN where there is none. Blanks up to the position
/// `bridged_until` take the value of a season before.
#[pyfunction]
#[pyo3(signature = (panel, series, positions, bridged_until=None))]
fn targets_at<'py>(
    py: Python<'py>,
    panel: &PyPanel,
    series: PyReadonlyArray1<i64>,
    positions: PyReadonlyArray1<i64>,
    bridged_until: Option<i64>,
) -> PyResult<Values<'py>> {
    let target = |index: usize| {
        let (series, season) = (panel.panel.series(index), panel.panel.schema().grid.season());
        match bridged_until {
            Some(last) => bridged(series.target, (last + 1 - series.start).max(0) as usize, season),
            None => series.target.into(),
        }
    };
    let targets: Vec<_> = (0..panel.panel.len()).map(target).collect();
    let at = |(&index, &position): (&i64, &i64)| {
        let target = targets.get(index as usize)?;
        target.get(usize::try_from(position - panel.panel.start(index as usize)).ok()?).copied()
    };
    let cells = series.as_slice()?.iter().zip(positions.as_slice()?);
    Ok(PyArray1::from_iter(py, cells.map(|cell| at(cell).unwrap_or(f64::NAN))))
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
    module.add_function(wrap_pyfunction!(targets_at, module)?)?;
    module.add_function(wrap_pyfunction!(categories_seen, module)?)?;
    module.add_function(wrap_pyfunction!(with_categories, module)?)
}

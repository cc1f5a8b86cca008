//! Panels for Python. Other bindings take a `&PyPanel` and read its `panel`.

mod ingest;
mod survey;
mod time;

use crate::call::raise;
use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;
use pyo3::types::PyBytes;
use tercet_core::Error;
use tercet_core::panel::{Horizon, Panel, limits};
use tercet_core::time::Span;
use time::PyGrid;

type Array<'py, T> = Bound<'py, PyArray1<T>>;

#[pyclass(name = "Panel", module = "tercet._core", frozen)]
pub struct PyPanel {
    pub panel: Panel,
}

impl From<Panel> for PyPanel {
    fn from(panel: Panel) -> Self {
        Self { panel }
    }
}

fn span(option: &str, text: Option<&str>) -> PyResult<Option<Span>> {
    text.map(|text| Span::parse(option, text)).transpose().map_err(raise)
}

fn horizon(length: Option<&str>, gap: Option<&str>) -> PyResult<Horizon> {
    Ok(Horizon { length: span("horizon", length)?, gap: span("gap", gap)? })
}

fn require(holds: bool, message: &str) -> PyResult<()> {
    if holds { Ok(()) } else { Err(raise(Error::Option(message.into()))) }
}

fn require_rising(indices: &[usize], count: usize) -> PyResult<()> {
    require(
        indices.is_sorted_by(|a, b| a < b) && indices.last() < Some(&count),
        "indices must rise, and be in range",
    )
}

impl PyPanel {
    fn each<'py>(&self, py: Python<'py>, value: impl Fn(usize) -> i64) -> Array<'py, i64> {
        PyArray1::from_iter(py, (0..self.panel.len()).map(value))
    }

    fn check_index(&self, index: usize) -> PyResult<()> {
        require(index < self.panel.len(), "there is no such series")
    }
}

#[pymethods]
impl PyPanel {
    /// Reads what `to_bytes` wrote, and refuses anything else.
    #[new]
    fn new(bytes: &[u8]) -> PyResult<Self> {
        Panel::from_bytes(bytes).map(Self::from).map_err(raise)
    }

    fn to_bytes<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyBytes>> {
        Ok(PyBytes::new(py, &self.panel.to_bytes().map_err(raise)?))
    }

    fn __getnewargs__<'py>(&self, py: Python<'py>) -> PyResult<(Bound<'py, PyBytes>,)> {
        Ok((self.to_bytes(py)?,))
    }

    fn __len__(&self) -> usize {
        self.panel.len()
    }

    #[getter]
    fn grid(&self) -> PyGrid {
        PyGrid { grid: self.panel.schema().grid.clone() }
    }

    /// The names of the ids, of the targets and of the predictors.
    fn outline(&self) -> (Vec<String>, Vec<String>, Vec<String>) {
        let schema = self.panel.schema();
        (
            self.panel.names().to_vec(),
            schema.targets.clone(),
            schema.predictors.iter().map(|each| each.name.clone()).collect(),
        )
    }

    fn label(&self, index: usize) -> PyResult<String> {
        self.check_index(index).map(|()| self.panel.label(index))
    }

    fn keys<'py>(&self, py: Python<'py>) -> Array<'py, u64> {
        PyArray1::from_iter(py, (0..self.panel.len()).map(|index| self.panel.key(index)))
    }

    /// For each series: which id it has, and which target.
    fn identities<'py>(&self, py: Python<'py>) -> (Array<'py, i64>, Array<'py, i64>) {
        let identity = |index| self.panel.identity(index);
        (self.each(py, |index| identity(index).0 as i64), self.each(py, |index| identity(index).1 as i64))
    }

    /// For each series: the position of its first observed target.
    fn starts<'py>(&self, py: Python<'py>) -> Array<'py, i64> {
        self.each(py, |index| self.panel.series(index).start)
    }

    /// For each series: the position of its last observed target.
    fn origins<'py>(&self, py: Python<'py>) -> Array<'py, i64> {
        self.each(py, |index| self.panel.series(index).origin())
    }

    /// For each series: its first step to forecast, and one past its last.
    fn steps<'py>(&self, py: Python<'py>) -> (Array<'py, i64>, Array<'py, i64>) {
        let steps = |index| self.panel.steps(index);
        (self.each(py, |index| steps(index).start as i64), self.each(py, |index| steps(index).end as i64))
    }

    /// Series by series: how many steps past the origin each predictor is known.
    fn reaches<'py>(&self, py: Python<'py>) -> Array<'py, i64> {
        let reaches = (0..self.panel.len()).map(|index| self.panel.series(index)).flat_map(|series| {
            series.predictors.into_iter().map(|values| values.len() as i64 - series.target.len() as i64)
        });
        PyArray1::from_iter(py, reaches)
    }

    /// A copy of a series' target, or of one of its predictors.
    #[pyo3(signature = (index, predictor=None))]
    fn values<'py>(
        &self,
        py: Python<'py>,
        index: usize,
        predictor: Option<usize>,
    ) -> PyResult<Array<'py, f64>> {
        self.check_index(index)?;
        let series = self.panel.series(index);
        require(predictor < Some(series.predictors.len()), "there is no such predictor")?;
        Ok(PyArray1::from_slice(py, predictor.map_or(series.target, |column| series.predictors[column])))
    }

    fn holidays(&self) -> Vec<i32> {
        self.panel.holidays().to_vec()
    }

    /// The first and the last local day that any series has or forecasts.
    fn day_span(&self) -> Option<(i32, i32)> {
        self.panel.day_span()
    }

    /// For each of all series' steps: the series, the position, and whether the user asked for it.
    fn forecast_rows<'py>(&self, py: Python<'py>) -> (Array<'py, i64>, Array<'py, i64>, Array<'py, bool>) {
        let (mut series, mut positions, mut wanted) = (Vec::new(), Vec::new(), Vec::new());
        for index in 0..self.panel.len() {
            let (origin, steps) = (self.panel.series(index).origin(), self.panel.steps(index));
            series.extend(steps.clone().map(|_| index as i64));
            positions.extend(steps.clone().map(|step| origin + step as i64));
            wanted.extend(steps.map(|step| self.panel.is_wanted(index, step)));
        }
        (series.into_pyarray(py), positions.into_pyarray(py), wanted.into_pyarray(py))
    }

    /// The stamp of each series at its position: on the local clock if `wall`, else in UTC.
    fn stamps<'py>(
        &self,
        py: Python<'py>,
        series: PyReadonlyArray1<i64>,
        positions: PyReadonlyArray1<i64>,
        wall: bool,
    ) -> PyResult<Array<'py, i64>> {
        let (series, positions) = (series.as_slice()?, positions.as_slice()?);
        let known = series.iter().all(|&index| (index as usize) < self.panel.len());
        require(known && series.len() == positions.len(), "each position needs a series of the panel")?;
        Ok(self.panel.stamps(series, positions, wall).into_pyarray(py))
    }

    fn with_holidays(&self, days: Vec<i32>) -> Self {
        self.panel.clone().with_holidays(days).into()
    }

    fn tail(&self, rows: usize) -> Self {
        self.panel.tail(rows).into()
    }

    fn select(&self, indices: Vec<usize>) -> PyResult<Self> {
        require_rising(&indices, self.panel.len()).map(|()| self.panel.select(&indices).into())
    }

    fn select_predictors(&self, indices: Vec<usize>) -> PyResult<Self> {
        require_rising(&indices, self.panel.schema().predictors.len())?;
        Ok(self.panel.select_predictors(&indices).into())
    }

    /// `reach` holds each series' predictors in turn. Gives the panel, the series kept and the actuals.
    fn cut<'py>(
        &self,
        py: Python<'py>,
        cutoffs: PyReadonlyArray1<i64>,
        reach: PyReadonlyArray1<i64>,
        length: Option<&str>,
        gap: Option<&str>,
    ) -> PyResult<(Self, Array<'py, i64>, Array<'py, f64>)> {
        let (cutoffs, reach, width) =
            (cutoffs.as_slice()?, reach.as_slice()?, self.panel.schema().predictors.len());
        let fits = cutoffs.len() == self.panel.len() && reach.len() == width * cutoffs.len();
        require(fits, "each series needs a cutoff, and a reach for each predictor")?;
        let cut =
            self.panel.cut(cutoffs, &|series, column| reach[series * width + column], &horizon(length, gap)?);
        let cut = cut.map_err(raise)?;
        let kept = PyArray1::from_iter(py, cut.kept.into_iter().map(|index| index as i64));
        Ok((cut.panel.into(), kept, cut.actual.into_pyarray(py)))
    }
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("MAX_STEPS", limits::MAX_STEPS)?;
    module.add("MAX_FORECAST_ROWS", limits::MAX_FORECAST_ROWS)?;
    survey::register(module)?;
    module.add_class::<PyPanel>()?;
    module.add_class::<PyGrid>()?;
    module.add_function(wrap_pyfunction!(ingest::build_panel, module)?)?;
    module.add_function(wrap_pyfunction!(time::is_zone, module)?)?;
    module.add_function(wrap_pyfunction!(time::wall_times, module)?)?;
    module.add_function(wrap_pyfunction!(time::check_span, module)?)?;
    module.add_function(wrap_pyfunction!(time::parse_dates, module)?)
}

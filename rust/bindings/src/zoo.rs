//! The Zoo.

use crate::call::{raise, run};
use crate::distribution::PySource;
use crate::panel::PyPanel;
use numpy::{IntoPyArray, PyArray1};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict};
use std::sync::Arc;
use tercet_core::features::Dictionary;
use tercet_core::saved::{v1, v2, v3};
use tercet_core::threads::Job;
use tercet_core::zoo::{
    self, Alerting, Cells, Fitting, Grouping, Options, Point, Predicting, ScaleKind, Shared, Table, Zoo,
};

/// Read from the attributes of Python's checked settings.
#[derive(FromPyObject)]
struct Settings {
    daily_cycle: Option<bool>,
    transformations: Vec<String>,
    max_terms: usize,
    max_lag: Option<u32>,
    uses_target: bool,
    limits: Option<[f64; 2]>,
    scale: String,
    pool: bool,
    point: String,
    uses_effects: bool,
    directions: Vec<(String, i8)>,
}

impl Settings {
    fn options(self) -> PyResult<Options> {
        let named = Dictionary::ALL
            .into_iter()
            .filter(|(_, name)| self.transformations.iter().any(|given| given == name));
        Ok(Options {
            daily_cycle: self.daily_cycle,
            dictionaries: named.map(|(dictionary, _)| dictionary).collect(),
            max_terms: self.max_terms,
            max_lag: self.max_lag,
            target_offsets: self.uses_target,
            bounds: self.limits,
            scale: ScaleKind::ALL.into_iter().find(|(_, name)| *name == self.scale).map(|(kind, _)| kind),
            pool: self.pool,
            point: Point::parse(&self.point).map_err(raise)?,
            effects: self.uses_effects,
            monotone: self.directions,
        })
    }
}

/// A table on its way to the user. A text column is its codes and its texts.
#[pyclass(name = "Report", module = "tercet._core", frozen, get_all)]
struct Report {
    series: Py<PyArray1<i64>>,
    /// Empty where rows have no stamp.
    positions: Py<PyArray1<i64>>,
    columns: Py<PyDict>,
    notices: Vec<String>,
}

fn report(
    py: Python<'_>,
    threads: Option<usize>,
    make: impl FnOnce(&Job) -> tercet_core::Result<Table> + Send,
) -> PyResult<Report> {
    let Table { series, positions, columns: cells, notices } = run(py, threads, None, make)?;
    let columns = PyDict::new(py);
    for (name, cells) in cells {
        match cells {
            Cells::Floats(values) => columns.set_item(name, values.into_pyarray(py))?,
            Cells::Ints(values) => columns.set_item(name, values.into_pyarray(py))?,
            Cells::Texts(codes, texts) => {
                columns.set_item(name, (codes.into_pyarray(py), zoo::in_order(texts)))?
            }
        }
    }
    let (series, positions) = (series.into_pyarray(py).unbind(), positions.into_pyarray(py).unbind());
    Ok(Report { series, positions, columns: columns.unbind(), notices })
}

/// What the series of a panel learn from each other, for `zoo_source` on its parts.
#[pyfunction]
fn zoo_shared<'py>(
    py: Python<'py>,
    panel: &PyPanel,
    settings: Settings,
    threads: Option<usize>,
) -> PyResult<Bound<'py, PyBytes>> {
    let options = settings.options()?;
    let bytes =
        run(py, threads, None, |job| v3::zoo::encode(&Shared::learn(&panel.panel, &options, job)?, &[]))?;
    Ok(PyBytes::new(py, &bytes))
}

/// Without `shared`, that is learnt from this panel.
#[pyfunction]
fn zoo_source(
    py: Python<'_>,
    panel: &PyPanel,
    settings: Settings,
    shared: Option<&[u8]>,
    threads: Option<usize>,
) -> PyResult<PySource> {
    let (panel, options) = (&panel.panel, settings.options()?);
    let fitting = run(py, threads, None, |job| {
        let shared = shared.map(|bytes| v3::zoo::decode_shared(bytes, panel.schema())).transpose()?;
        Fitting::new(panel, options, shared, job)
    })?;
    Ok(PySource(Box::new(fitting)))
}

#[pyclass(name = "Zoo", module = "tercet._core", frozen)]
struct PyZoo(Arc<Zoo>);

#[pymethods]
impl PyZoo {
    #[staticmethod]
    fn fit(
        py: Python<'_>,
        panel: &PyPanel,
        settings: Settings,
        threads: Option<usize>,
        progress: Option<Py<PyAny>>,
    ) -> PyResult<Self> {
        let options = settings.options()?;
        Ok(Self(Arc::new(run(py, threads, progress.as_ref(), |job| Zoo::fit(&panel.panel, options, job))?)))
    }

    #[staticmethod]
    fn from_bytes(bytes: &[u8], version: u32, history: &PyPanel, settings: Settings) -> PyResult<Self> {
        let decode = match version {
            1 => v1::zoo::decode,
            2 => v2::zoo::decode,
            _ => v3::zoo::decode,
        };
        Ok(Self(Arc::new(decode(bytes, &history.panel, settings.options()?).map_err(raise)?)))
    }

    fn to_bytes<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyBytes>> {
        Ok(PyBytes::new(py, &v3::zoo::encode(&self.0.shared, &self.0.series).map_err(raise)?))
    }

    fn only(&self, index: usize) -> Self {
        Self(Arc::new(self.0.only(index)))
    }

    fn source(&self, panel: &PyPanel) -> PySource {
        PySource(Box::new(Predicting { zoo: self.0.clone(), panel: panel.panel.clone() }))
    }

    fn holds_whole_history(&self) -> bool {
        self.0.holds_whole_history()
    }

    fn reaches(&self) -> Vec<String> {
        self.0.reaches()
    }

    fn profiles(&self, py: Python<'_>, threads: Option<usize>) -> PyResult<Report> {
        report(py, threads, |_| Ok(self.0.profiles()))
    }

    fn situations(&self, py: Python<'_>, threads: Option<usize>) -> PyResult<Report> {
        report(py, threads, |_| Ok(self.0.situations()))
    }

    fn terms(&self, py: Python<'_>, threads: Option<usize>) -> PyResult<Report> {
        report(py, threads, |_| Ok(self.0.terms()))
    }

    fn effects(&self, py: Python<'_>, threads: Option<usize>) -> PyResult<Report> {
        report(py, threads, |_| Ok(self.0.effects()))
    }

    fn breaks(&self, py: Python<'_>, threads: Option<usize>) -> PyResult<Report> {
        report(py, threads, |_| Ok(self.0.breaks()))
    }

    fn importance(&self, py: Python<'_>, by: &str, threads: Option<usize>) -> PyResult<Report> {
        report(py, threads, |_| Ok(self.0.importance(Grouping::parse(by)?)))
    }

    fn response(&self, py: Python<'_>, column: usize, threads: Option<usize>) -> PyResult<Report> {
        report(py, threads, |job| self.0.response(column, job))
    }

    fn explain_by_term(&self, py: Python<'_>, panel: &PyPanel, threads: Option<usize>) -> PyResult<Report> {
        report(py, threads, |job| self.0.explain_by_term(&panel.panel, job))
    }

    fn explain_by_column(&self, py: Python<'_>, panel: &PyPanel, threads: Option<usize>) -> PyResult<Report> {
        report(py, threads, |job| self.0.explain_by_column(&panel.panel, job))
    }

    fn fitted(&self, py: Python<'_>, panel: &PyPanel, threads: Option<usize>) -> PyResult<Report> {
        report(py, threads, |job| self.0.fitted(&panel.panel, job))
    }

    fn anomalies(
        &self,
        py: Python<'_>,
        panel: &PyPanel,
        first_positions: Vec<i64>,
        level: f64,
        threads: Option<usize>,
    ) -> PyResult<Report> {
        report(py, threads, |job| self.0.anomalies(&panel.panel, &first_positions, level, job))
    }

    fn events(
        this: PyRef<'_, Self>,
        panel: &PyPanel,
        firsts: Vec<i64>,
        level: f64,
        direction: &str,
        min_steps: usize,
        threads: Option<usize>,
    ) -> PyResult<Report> {
        let (zoo, alerting) =
            (&this.0, Alerting { level, above: direction != "down", below: direction != "up", min_steps });
        report(this.py(), threads, |job| zoo.events(&panel.panel, &firsts, alerting, job))
    }
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("DICTIONARIES", Dictionary::ALL.map(|(_, name)| name))?;
    module.add("SCALES", ScaleKind::ALL.map(|(_, name)| name))?;
    module.add("POINTS", Point::NAMES)?;
    module.add("POOLED_ROWS", zoo::TRAINING_ROWS)?;
    module.add("POOLED_SERIES", zoo::SAMPLED_SERIES)?;
    module.add_class::<Report>()?;
    module.add_class::<PyZoo>()?;
    module.add_function(wrap_pyfunction!(zoo_shared, module)?)?;
    module.add_function(wrap_pyfunction!(zoo_source, module)?)
}

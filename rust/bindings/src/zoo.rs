//! The Zoo.

use crate::call::{raise, run};
use crate::panel::PyPanel;
use numpy::{IntoPyArray, PyArray1};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict};
use tercet_core::features::Dictionary;
use tercet_core::zoo::{
    self, Column, Grouping, Levels, Noticed, Options, Pool, ScaleKind, Searches, Table, Zoo,
};
use tercet_core::{Error, storage};

type Values<'py> = Bound<'py, PyArray1<f64>>;
/// Series, positions and columns, and the notices. A text column is its codes and its texts.
type Report<'py> = (Bound<'py, PyArray1<i64>>, Bound<'py, PyArray1<i64>>, Bound<'py, PyDict>, Vec<String>);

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
}

impl From<Settings> for Options {
    fn from(settings: Settings) -> Self {
        let named = Dictionary::ALL
            .into_iter()
            .filter(|(_, name)| settings.transformations.iter().any(|given| given == name));
        Self {
            daily_cycle: settings.daily_cycle,
            dictionaries: named.map(|(dictionary, _)| dictionary).collect(),
            max_terms: settings.max_terms,
            max_lag: settings.max_lag,
            target_offsets: settings.uses_target,
            bounds: settings.limits,
            scale: ScaleKind::ALL.into_iter().find(|(_, name)| *name == settings.scale).map(|(kind, _)| kind),
            pool: settings.pool,
            mean: settings.point == "mean",
            effects: true,
            monotone: Vec::new(),
        }
    }
}

fn report(py: Python<'_>, Noticed { result: table, notices }: Noticed<Table>) -> PyResult<Report<'_>> {
    let columns = PyDict::new(py);
    for (name, column) in table.columns {
        match column {
            Column::Floats(values) => columns.set_item(name, values.into_pyarray(py))?,
            Column::Ints(values) => columns.set_item(name, values.into_pyarray(py))?,
            Column::Texts(codes, texts) => {
                columns.set_item(name, (codes.into_pyarray(py), zoo::in_order(texts)))?
            }
        }
    }
    Ok((table.series.into_pyarray(py), table.positions.into_pyarray(py), columns, notices))
}

#[pyfunction]
fn zoo_pool<'py>(
    py: Python<'py>,
    panel: &PyPanel,
    settings: Settings,
    threads: Option<usize>,
) -> PyResult<Bound<'py, PyBytes>> {
    let options = settings.into();
    let bytes =
        run(py, threads, None, |job| storage::encode(&zoo::fit_pool(&panel.panel, &options, job)?.0))?;
    Ok(PyBytes::new(py, &bytes))
}

/// Lets the fits of one backtest share the searches of their long series.
#[pyclass(name = "Searches", module = "tercet._core", frozen)]
struct PySearches(Searches);

#[pymethods]
impl PySearches {
    #[new]
    fn new() -> Self {
        Self(Searches::default())
    }
}

/// `known` may hold a pool from `zoo_pool`, which is otherwise fitted on this panel, and earlier searches.
#[pyfunction]
fn zoo_forecast<'py>(
    py: Python<'py>,
    panel: &PyPanel,
    settings: Settings,
    levels: Vec<f64>,
    known: (Option<Vec<u8>>, Option<Py<PySearches>>),
    threads: Option<usize>,
    progress: Option<Py<PyAny>>,
) -> PyResult<Values<'py>> {
    let (panel, options, (pool, searches)) = (&panel.panel, settings.into(), known);
    let values = run(py, threads, progress.as_ref(), |job| {
        let pool: Option<Pool> = pool.as_deref().map(storage::decode).transpose()?;
        zoo::forecast(
            panel,
            &options,
            pool,
            searches.as_ref().map(|searches| &searches.get().0),
            &Levels::new(&levels),
            job,
        )
    })?;
    Ok(values.into_pyarray(py))
}

/// Holds the panel of its fit, or after loading the end of it.
#[pyclass(name = "Zoo", module = "tercet._core", frozen)]
struct PyZoo {
    zoo: Zoo,
    stored: Py<PyPanel>,
}

#[pymethods]
impl PyZoo {
    #[staticmethod]
    fn fit(
        py: Python<'_>,
        stored: Py<PyPanel>,
        settings: Settings,
        threads: Option<usize>,
        progress: Option<Py<PyAny>>,
    ) -> PyResult<Self> {
        let (panel, options) = (&stored.get().panel, settings.into());
        Ok(Self { zoo: run(py, threads, progress.as_ref(), |job| Zoo::fit(panel, options, job))?, stored })
    }

    #[staticmethod]
    fn from_bytes(bytes: &[u8], stored: Py<PyPanel>) -> PyResult<Self> {
        let zoo: Zoo = storage::decode(bytes).map_err(raise)?;
        zoo.validate(&stored.get().panel).map_err(raise)?;
        Ok(Self { zoo, stored })
    }

    fn to_bytes<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyBytes>> {
        Ok(PyBytes::new(py, &storage::encode(&self.zoo).map_err(raise)?))
    }

    fn memory(&self) -> usize {
        self.zoo.memory()
    }

    fn holds_whole_history(&self) -> bool {
        self.zoo.holds_whole_history(&self.stored.get().panel)
    }

    fn reaches(&self) -> Vec<String> {
        self.zoo.reaches()
    }

    fn predict<'py>(
        &self,
        py: Python<'py>,
        panel: &PyPanel,
        levels: Vec<f64>,
        threads: Option<usize>,
    ) -> PyResult<(Values<'py>, Vec<String>)> {
        let stored = &self.stored.get().panel;
        let noticed =
            run(py, threads, None, |job| self.zoo.predict(stored, &panel.panel, &Levels::new(&levels), job))?;
        Ok((noticed.result.into_pyarray(py), noticed.notices))
    }

    /// The table called `name`. `number` is the level of anomalies, or the predictor of a response.
    fn report<'py>(
        &self,
        py: Python<'py>,
        name: &str,
        panel: &PyPanel,
        number: f64,
        threads: Option<usize>,
    ) -> PyResult<Report<'py>> {
        let (zoo, stored, panel) = (&self.zoo, &self.stored.get().panel, &panel.panel);
        let plain = |result| Ok(Noticed { result, notices: Vec::new() });
        let table = run(py, threads, None, |job| match name {
            "profiles" => plain(zoo.profiles(stored)),
            "history" => plain(Zoo::history(stored)),
            "situations" => plain(zoo.situations(stored)),
            "terms" => plain(zoo.terms(stored)),
            "importance by column" => plain(zoo.importance(stored, Grouping::Column)),
            "importance by dictionary" => plain(zoo.importance(stored, Grouping::Dictionary)),
            "importance by situation" => plain(zoo.importance(stored, Grouping::Situation)),
            "explain by term" => zoo.explain(stored, panel, false, job),
            "explain by column" => zoo.explain(stored, panel, true, job),
            "fitted" => zoo.fitted(stored, panel, job),
            "anomalies" => zoo.anomalies(stored, panel, number, job),
            "response" => zoo.response(stored, number as usize, job),
            _ => Err(Error::Option(format!("a zoo has no table '{name}'"))),
        })?;
        report(py, table)
    }
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("DICTIONARIES", Dictionary::ALL.map(|(_, name)| name))?;
    module.add("SCALES", ScaleKind::ALL.map(|(_, name)| name))?;
    module.add("POOLED_ROWS", zoo::SHORT_ROWS)?;
    module.add("POOLED_SERIES", zoo::SAMPLED_SERIES)?;
    module.add_class::<PySearches>()?;
    module.add_class::<PyZoo>()?;
    module.add_function(wrap_pyfunction!(zoo_pool, module)?)?;
    module.add_function(wrap_pyfunction!(zoo_forecast, module)?)
}

//! Tetragon's options and fitted model.

use crate::call::{self, raise};
use crate::panel::PyPanel;
use numpy::{IntoPyArray, PyArray1};
use pyo3::prelude::*;
use pyo3::types::PyBytes;
use tercet_core::Result;
use tercet_core::distance::Metric;
use tercet_core::tetragon::{self, Benchmark, Distr, Expansion, Form, Model, Options, Scale, Setting};

type Array<'py, T> = Bound<'py, PyArray1<T>>;
type Forecasts<'py> = (Array<'py, f64>, Option<String>);

/// `tercet.tetragon.search.Search`, which has checked the values.
#[derive(FromPyObject)]
struct Search {
    seq_len: Option<Vec<usize>>,
    method: Option<Vec<String>>,
    distr: Option<Vec<String>>,
    expansion: Option<Vec<String>>,
    form: Option<Vec<String>>,
    stride: Option<Vec<usize>>,
    n_windows: usize,
    n_sample: usize,
    n_best: usize,
    n_draws: usize,
    seed: u64,
    error_scale: String,
    error_benchmark: String,
}

impl Search {
    fn parse(self) -> Result<Options> {
        fn each<T>(names: &Option<Vec<String>>, parse: fn(&str) -> Result<T>) -> Result<Vec<T>> {
            names.iter().flatten().map(|name| parse(name)).collect()
        }
        let options = Options {
            seq_lens: self.seq_len.unwrap_or_default(),
            methods: each(&self.method, Metric::parse)?,
            distrs: each(&self.distr, Distr::parse)?,
            expansions: each(&self.expansion, Expansion::parse)?,
            forms: each(&self.form, Form::parse)?,
            strides: self.stride.unwrap_or_default(),
            n_windows: self.n_windows,
            n_sample: self.n_sample,
            n_best: self.n_best,
            n_draws: self.n_draws,
            seed: self.seed,
            error_scale: Scale::parse(&self.error_scale)?,
            error_benchmark: Benchmark::parse(&self.error_benchmark)?,
        };
        options.check().map(|()| options)
    }
}

#[pyfunction]
fn tetragon_forecast<'py>(
    py: Python<'py>,
    search: Search,
    panel: &PyPanel,
    levels: Vec<f64>,
    threads: Option<usize>,
    progress: Option<Py<PyAny>>,
) -> PyResult<Forecasts<'py>> {
    let work = |job: &_| tetragon::forecast(&search.parse()?, &panel.panel, &levels, job);
    call::run(py, threads, progress.as_ref(), work).map(|(values, note)| (values.into_pyarray(py), note))
}

#[pyclass(module = "tercet._core", frozen)]
struct TetragonModel(Model);

#[pymethods]
impl TetragonModel {
    #[staticmethod]
    fn fit(
        py: Python<'_>,
        search: Search,
        panel: &PyPanel,
        threads: Option<usize>,
        progress: Option<Py<PyAny>>,
    ) -> PyResult<Self> {
        call::run(py, threads, progress.as_ref(), |job| Model::fit(&search.parse()?, &panel.panel, job))
            .map(Self)
    }

    #[staticmethod]
    fn from_bytes(bytes: &[u8], panel: &PyPanel) -> PyResult<Self> {
        Model::from_bytes(bytes, &panel.panel).map(Self).map_err(raise)
    }

    fn to_bytes<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyBytes>> {
        Ok(PyBytes::new(py, &self.0.to_bytes().map_err(raise)?))
    }

    fn explore(
        &self,
        py: Python<'_>,
        setting: usize,
        panel: &PyPanel,
        threads: Option<usize>,
    ) -> PyResult<Self> {
        call::run(py, threads, None, |job| self.0.explore(setting, &panel.panel, job)).map(Self)
    }

    fn predict<'py>(
        &self,
        py: Python<'py>,
        panel: &PyPanel,
        levels: Vec<f64>,
        threads: Option<usize>,
        progress: Option<Py<PyAny>>,
    ) -> PyResult<Forecasts<'py>> {
        let work = |job: &_| self.0.predict(&panel.panel, &levels, job);
        call::run(py, threads, progress.as_ref(), work).map(|(values, note)| (values.into_pyarray(py), note))
    }

    fn summary<'py>(
        &self,
        py: Python<'py>,
        panel: &PyPanel,
        index: usize,
        probabilities: Vec<f64>,
    ) -> PyResult<Array<'py, f64>> {
        let work = |job: &_| self.0.summary(&panel.panel, index, &probabilities, job);
        Ok(call::run(py, Some(1), None, work)?.into_pyarray(py))
    }

    fn shortfall(&self, panel: &PyPanel) -> Option<String> {
        self.0.shortfall(&panel.panel)
    }

    fn memory(&self, panel: &PyPanel) -> usize {
        self.0.memory(&panel.panel)
    }

    fn settings(&self) -> Vec<(usize, &str, &str, &str, &str, usize)> {
        let row = |&Setting { seq_len, method, distr, expansion, form, stride }| {
            (seq_len, method.name(), distr.name(), expansion.name(), form.name(), stride)
        };
        self.0.settings.iter().map(row).collect()
    }

    /// Each setting's scores in turn.
    fn history<'py>(&self, py: Python<'py>) -> Array<'py, f64> {
        PyArray1::from_iter(py, self.0.history.iter().flat_map(|scores| scores.0))
    }

    /// Each series' scores in turn; and for each its windows and its order of differencing.
    fn series<'py>(&self, py: Python<'py>) -> (Array<'py, f64>, Array<'py, i64>, Array<'py, i64>) {
        let series = || self.0.series.iter();
        (
            PyArray1::from_iter(py, series().flat_map(|fitted| fitted.scores.0)),
            PyArray1::from_iter(py, series().map(|fitted| fitted.choice.windows as i64)),
            PyArray1::from_iter(py, series().map(|fitted| fitted.order as i64)),
        )
    }

    /// For each member of each blend: its series, its setting and its weight.
    fn members<'py>(&self, py: Python<'py>) -> (Array<'py, i64>, Array<'py, i64>, Array<'py, f64>) {
        let members = || {
            let series = self.0.series.iter().zip(0..);
            series.flat_map(|(fitted, index)| fitted.choice.members.iter().map(move |member| (index, member)))
        };
        (
            PyArray1::from_iter(py, members().map(|(index, _)| index)),
            PyArray1::from_iter(py, members().map(|(_, member)| member.setting as i64)),
            PyArray1::from_iter(py, members().map(|(_, member)| member.weight)),
        )
    }
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    let choices = [
        ("method", Metric::NAMES),
        ("distr", Distr::NAMES),
        ("expansion", Expansion::NAMES),
        ("form", Form::NAMES),
        ("error_scale", Scale::NAMES),
        ("error_benchmark", Benchmark::NAMES),
    ];
    module.add("TETRAGON_CHOICES", choices)?;
    module.add("TETRAGON_LIMITS", tetragon::LIMITS)?;
    module.add("TETRAGON_MAX_CHOICES", tetragon::MAX_CHOICES)?;
    module.add("TETRAGON_SCORES", tetragon::SCORES)?;
    module.add("TETRAGON_STATISTICS", tetragon::STATISTICS)?;
    module.add_class::<TetragonModel>()?;
    module.add_function(wrap_pyfunction!(tetragon_forecast, module)?)
}

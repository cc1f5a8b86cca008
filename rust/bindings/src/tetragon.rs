//! Tetragon's options and fitted model.

use crate::call::{self, raise};
use crate::distribution::PySource;
use crate::panel::PyPanel;
use numpy::{IntoPyArray, PyArray1};
use pyo3::prelude::*;
use pyo3::types::PyBytes;
use std::sync::Arc;
use tercet_core::distance::Metric;
use tercet_core::distribution::{Distribution, Source};
use tercet_core::panel::Panel;
use tercet_core::saved::{v1, v2, v3};
use tercet_core::tetragon::{
    self, Benchmark, Clock, Distr, Expansion, Fitted, Form, Model, Options, Scale, Setting, Tetragon,
};
use tercet_core::threads::Job;
use tercet_core::{Error, Result};

type Array<'py, T> = Bound<'py, PyArray1<T>>;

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
    breaks: bool,
    clock: String,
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
            breaks: self.breaks,
            clock: Clock::parse(&self.clock)?,
        };
        options.check().map(|()| options)
    }
}

/// Tetragon applied to a panel.
struct Applied {
    tetragon: Tetragon,
    panel: Py<PyPanel>,
}

impl Source for Applied {
    fn panel(&self) -> &Panel {
        &self.panel.get().panel
    }

    fn distribution(&self, index: usize, origins: usize, job: &Job) -> Result<Distribution> {
        self.tetragon.distribution(self.panel(), index, origins, job)
    }
}

/// Searches each series when its forecast is asked for.
#[pyfunction]
fn tetragon_source(search: Search, panel: Py<PyPanel>) -> PyResult<PySource> {
    let tetragon = Tetragon::new(&search.parse().map_err(raise)?, &panel.get().panel.schema().grid);
    Ok(PySource(Box::new(Applied { tetragon, panel })))
}

/// An entry for each series, and in `scores` all its scores in turn.
#[derive(IntoPyObject)]
struct SeriesColumns<'py> {
    scores: Array<'py, f64>,
    windows: Array<'py, i64>,
    order: Array<'py, i64>,
}

/// An entry for each member of each blend.
#[derive(IntoPyObject)]
struct MemberColumns<'py> {
    series: Array<'py, i64>,
    setting: Array<'py, i64>,
    weight: Array<'py, f64>,
}

#[derive(IntoPyObject)]
struct SettingRow {
    seq_len: usize,
    method: &'static str,
    distr: &'static str,
    expansion: &'static str,
    form: &'static str,
    stride: usize,
}

#[pyclass(module = "tercet._core", frozen)]
struct TetragonModel(Arc<Model>);

impl TetragonModel {
    fn new(model: Model) -> Self {
        Self(Arc::new(model))
    }
}

fn check_index(index: usize, count: usize) -> PyResult<()> {
    if index < count { Ok(()) } else { Err(raise(Error::Option(format!("{index} is not below {count}")))) }
}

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
        let work = |job: &_| Model::fit(&search.parse()?, &panel.panel, job);
        call::run(py, threads, progress.as_ref(), work).map(Self::new)
    }

    #[staticmethod]
    fn from_bytes(bytes: &[u8], version: u32, panel: &PyPanel) -> PyResult<Self> {
        let decode = match version {
            1 => v1::tetragon::decode,
            2 => v2::tetragon::decode,
            _ => v3::tetragon::decode,
        };
        decode(bytes, &panel.panel).map(Self::new).map_err(raise)
    }

    fn to_bytes<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyBytes>> {
        Ok(PyBytes::new(py, &v3::tetragon::encode(&self.0).map_err(raise)?))
    }

    fn source(&self, panel: Py<PyPanel>) -> PySource {
        PySource(Box::new(Applied { tetragon: Tetragon::fitted(self.0.clone()), panel }))
    }

    fn explore(
        &self,
        py: Python<'_>,
        setting: usize,
        panel: &PyPanel,
        threads: Option<usize>,
    ) -> PyResult<Self> {
        check_index(setting, self.0.settings.len())?;
        call::run(py, threads, None, |job| self.0.explore(setting, &panel.panel, job)).map(Self::new)
    }

    fn summary<'py>(
        &self,
        py: Python<'py>,
        panel: &PyPanel,
        index: usize,
        probabilities: Vec<f64>,
    ) -> PyResult<Array<'py, f64>> {
        check_index(index, self.0.series.len().min(panel.panel.len()))?;
        let work = |job: &_| self.0.summary(&panel.panel, index, &probabilities, job);
        Ok(call::run(py, Some(1), None, work)?.into_pyarray(py))
    }

    fn notices(&self, panel: &PyPanel) -> Vec<String> {
        self.0.notices(&panel.panel)
    }

    /// The series, the position, the kind and the rows of each.
    fn breaks(&self, py: Python<'_>, panel: &PyPanel) -> Vec<(usize, i64, &'static str, usize)> {
        let (options, panel) = (&self.0.options, &panel.panel);
        let of_series = |index: usize| {
            let found = tetragon::found_breaks(options, panel, index).into_iter();
            found.map(move |(position, found)| (index, position, found.kind.name(), found.rows.len()))
        };
        py.detach(|| (0..panel.len()).flat_map(of_series).collect())
    }

    fn memory(&self, panel: &PyPanel) -> usize {
        self.0.memory(&panel.panel)
    }

    fn settings(&self) -> Vec<SettingRow> {
        let row = |&Setting { seq_len, method, distr, expansion, form, stride }| SettingRow {
            seq_len,
            method: method.name(),
            distr: distr.name(),
            expansion: expansion.name(),
            form: form.name(),
            stride,
        };
        self.0.settings.iter().map(row).collect()
    }

    /// Each setting's scores in turn.
    fn scores<'py>(&self, py: Python<'py>) -> Array<'py, f64> {
        PyArray1::from_iter(py, self.0.scores.iter().flat_map(|scores| scores.0))
    }

    fn series<'py>(&self, py: Python<'py>) -> SeriesColumns<'py> {
        let column = |value: fn(&Fitted) -> usize| {
            PyArray1::from_iter(py, self.0.series.iter().map(|each| value(each) as i64))
        };
        SeriesColumns {
            scores: PyArray1::from_iter(py, self.0.series.iter().flat_map(|fitted| fitted.scores.0)),
            windows: column(|fitted| fitted.blend.windows),
            order: column(|fitted| fitted.order),
        }
    }

    fn members<'py>(&self, py: Python<'py>) -> MemberColumns<'py> {
        let members = || {
            let series = self.0.series.iter().zip(0..);
            series.flat_map(|(fitted, index)| fitted.blend.members.iter().map(move |member| (index, member)))
        };
        MemberColumns {
            series: PyArray1::from_iter(py, members().map(|(index, _)| index)),
            setting: PyArray1::from_iter(py, members().map(|(_, member)| member.setting as i64)),
            weight: PyArray1::from_iter(py, members().map(|(_, member)| member.weight)),
        }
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
        ("clock", Clock::NAMES),
    ];
    module.add("TETRAGON_CHOICES", choices)?;
    module.add("TETRAGON_LIMITS", tetragon::LIMITS)?;
    module.add("TETRAGON_MAX_CHOICES", tetragon::MAX_CHOICES)?;
    module.add("TETRAGON_SCORES", tetragon::SCORES)?;
    module.add("TETRAGON_STATISTICS", tetragon::STATISTICS)?;
    module.add_class::<TetragonModel>()?;
    module.add_function(wrap_pyfunction!(tetragon_source, module)?)
}

//! Sums of series, and forecasts that add up.

use crate::call::{raise, run};
use crate::distribution::{PySource, Request};
use crate::panel::PyPanel;
use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;
use pyo3::types::PyBytes;
use tercet_core::distribution::{How, Noted};
use tercet_core::hierarchy::{self, Base, Groups, RestoredSums};
use tercet_core::panel::Window;
use tercet_core::saved;

/// A `Window`'s fields. No picks means all positions.
type PlainWindow = (i64, i64, Vec<i64>);

/// The forecasts of some series, before they are reconciled. They can be pickled, to leave a cluster's part.
#[pyclass(name = "Bases", module = "tercet._core", frozen)]
struct PyBases(Vec<Base>);

#[pymethods]
impl PyBases {
    #[new]
    fn new(bytes: &[u8]) -> PyResult<Self> {
        saved::decode(bytes).map(Self).map_err(raise)
    }

    fn __getnewargs__<'py>(&self, py: Python<'py>) -> PyResult<(Bound<'py, PyBytes>,)> {
        Ok((PyBytes::new(py, &saved::encode(&self.0).map_err(raise)?),))
    }
}

/// The latest window of any series.
#[pyfunction]
fn latest_window(panel: &PyPanel) -> PlainWindow {
    let window = panel.panel.latest_window();
    (window.first, window.end, window.picks.unwrap_or_default())
}

/// Every series forecast in one window, but for those that have ended, which have no steps.
#[pyfunction]
fn in_window(panel: &PyPanel, window: PlainWindow) -> PyResult<PyPanel> {
    let (first, end, picks) = window;
    let picks = Some(picks).filter(|picks| !picks.is_empty());
    panel.panel.in_window(&Window { first, end, picks }).map(PyPanel::from).map_err(raise)
}

/// `parents` has each series' sums in turn, as indices into `names`.
#[pyfunction]
fn sum_series(
    py: Python<'_>,
    panel: &PyPanel,
    parents: PyReadonlyArray1<u32>,
    names: Vec<String>,
    is_like_for_like: bool,
    threads: Option<usize>,
) -> PyResult<PyPanel> {
    let members =
        Groups::new(parents.as_slice()?.to_vec(), panel.panel.len(), names.len()).map_err(raise)?.members();
    run(py, threads, None, |_| panel.panel.sums(&members, names, is_like_for_like)).map(PyPanel::from)
}

/// Also gives the source's panel with ordinary histories, and what the user should know.
#[pyfunction]
fn base_forecasts(
    py: Python<'_>,
    source: &PySource,
    request: Request<'_>,
    threads: Option<usize>,
    progress: Option<Py<PyAny>>,
) -> PyResult<(PyBases, PyPanel, Vec<String>)> {
    let (probabilities, over) = (request.probabilities(), request.over());
    let work = |job: &_| {
        let Noted { result, notices } = hierarchy::base_forecasts(&*source.0, &probabilities, over, job)?;
        Ok((result.bases, source.0.panel().with_targets(result.ordinary_histories)?, notices))
    };
    let (bases, ordinary, notices) = run(py, threads, progress.as_ref(), work)?;
    Ok((PyBases(bases), ordinary.into(), notices))
}

/// A column of means and one for each probability, one after another. `source` forecasts the ordinary histories of
/// `sums`, and `series` come in any number of parts.
#[pyfunction]
fn reconcile<'py>(
    py: Python<'py>,
    source: &PySource,
    sums: &PyPanel,
    series: Vec<Py<PyBases>>,
    parents: PyReadonlyArray1<u32>,
    request: Request<'_>,
    threads: Option<usize>,
) -> PyResult<Bound<'py, PyArray1<f64>>> {
    let series: Vec<&Base> = series.iter().flat_map(|part| &part.get().0).collect();
    let groups = Groups::new(parents.as_slice()?.to_vec(), series.len(), sums.panel.len()).map_err(raise)?;
    let (probabilities, over) = (request.probabilities(), request.over());
    let work = |job: &_| {
        let restored = RestoredSums::new(&*source.0, &sums.panel, &groups, &series);
        let of_sums = hierarchy::base_forecasts(&restored, &probabilities, over, job)?.result.bases;
        let bases: Vec<&Base> = of_sums.iter().chain(series.iter().copied()).collect();
        hierarchy::reconcile(&groups, &bases, &probabilities, over.map_or(How::Sum, |over| over.how), job)
    };
    Ok(run(py, threads, None, work)?.into_pyarray(py))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<PyBases>()?;
    module.add_function(wrap_pyfunction!(latest_window, module)?)?;
    module.add_function(wrap_pyfunction!(in_window, module)?)?;
    module.add_function(wrap_pyfunction!(sum_series, module)?)?;
    module.add_function(wrap_pyfunction!(base_forecasts, module)?)?;
    module.add_function(wrap_pyfunction!(reconcile, module)?)
}

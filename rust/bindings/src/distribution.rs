//! Bands, paths and totals, from any algorithm.

use crate::call::{raise, run};
use crate::panel::PyPanel;
use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;
use tercet_core::Error;
use tercet_core::distribution::{self, How, Noted, Over, Probabilities, Source};
use tercet_core::time::Span;

type Array<'py, T> = Bound<'py, PyArray1<T>>;
/// Values, and what the user should know of them.
type Values<'py> = (Array<'py, f64>, Vec<String>);

fn values(py: Python<'_>, noted: Noted<Vec<f64>>) -> Values<'_> {
    (noted.result.into_pyarray(py), noted.notices)
}

/// Read from the attributes of Python's `Request`.
#[derive(FromPyObject)]
pub struct Request<'py> {
    levels: Vec<f64>,
    quantiles: Vec<f64>,
    periods: Option<Bound<'py, PyOver>>,
}

impl Request<'_> {
    pub fn probabilities(&self) -> Probabilities {
        Probabilities::new(&self.levels, &self.quantiles)
    }

    pub fn over(&self) -> Option<&Over> {
        self.periods.as_ref().map(|periods| &periods.get().0)
    }
}

/// An algorithm applied to a panel.
#[pyclass(name = "Source", module = "tercet._core", frozen)]
pub struct PySource(pub Box<dyn Source>);

#[pymethods]
impl PySource {
    /// A column of points and one for each probability, one after another.
    fn forecast<'py>(
        &self,
        py: Python<'py>,
        request: Request<'_>,
        threads: Option<usize>,
        progress: Option<Py<PyAny>>,
    ) -> PyResult<Values<'py>> {
        let (probabilities, over) = (request.probabilities(), request.over());
        let work = |job: &_| distribution::forecast(&*self.0, &probabilities, over, job);
        Ok(values(py, run(py, threads, progress.as_ref(), work)?))
    }

    /// For each step that the user asked for, the value in each path.
    fn sample<'py>(
        &self,
        py: Python<'py>,
        paths: usize,
        seed: u64,
        threads: Option<usize>,
        progress: Option<Py<PyAny>>,
    ) -> PyResult<Values<'py>> {
        let work = |job: &_| distribution::sample(&*self.0, paths, seed, job);
        Ok(values(py, run(py, threads, progress.as_ref(), work)?))
    }
}

/// The periods that a forecast is totalled over.
#[pyclass(name = "Over", module = "tercet._core", frozen)]
pub struct PyOver(pub Over);

/// For each series' periods in turn.
#[derive(Default, IntoPyObject)]
struct PeriodRows<Ints, Flags> {
    series: Ints,
    starts: Ints,
    steps: Ints,
    cut_short: Flags,
}

#[pymethods]
impl PyOver {
    /// With no `span`, the whole forecast is one period.
    #[new]
    fn new(span: Option<&str>, how: &str) -> PyResult<Self> {
        let span = span.map(|text| Span::parse("over", text)).transpose().map_err(raise)?;
        let known = How::ALL.into_iter().find(|(_, name)| *name == how);
        let (how, _) = known.ok_or_else(|| raise(Error::Option(format!("there is no how='{how}'"))))?;
        Ok(Self(Over { span, how }))
    }

    fn without_gaps(&self, panel: &PyPanel) -> PyResult<PyPanel> {
        self.0.without_gaps(&panel.panel).map(PyPanel::from).map_err(raise)
    }

    fn rows<'py>(
        &self,
        py: Python<'py>,
        panel: &PyPanel,
    ) -> PyResult<PeriodRows<Array<'py, i64>, Array<'py, bool>>> {
        let mut rows: PeriodRows<Vec<i64>, Vec<bool>> = PeriodRows::default();
        for index in 0..panel.panel.len() {
            for period in self.0.periods(&panel.panel, index).map_err(raise)? {
                rows.series.push(index as i64);
                rows.starts.push(period.start);
                rows.steps.push(period.steps.len() as i64);
                rows.cut_short.push(period.is_cut_short);
            }
        }
        Ok(PeriodRows {
            series: rows.series.into_pyarray(py),
            starts: rows.starts.into_pyarray(py),
            steps: rows.steps.into_pyarray(py),
            cut_short: rows.cut_short.into_pyarray(py),
        })
    }

    /// The value of each period, from `by_step`, which has one for each series' steps in turn.
    fn totals<'py>(
        &self,
        py: Python<'py>,
        panel: &PyPanel,
        by_step: PyReadonlyArray1<f64>,
    ) -> PyResult<Array<'py, f64>> {
        let (panel, mut rest, mut totals) = (&panel.panel, by_step.as_slice()?, Vec::new());
        for index in 0..panel.len() {
            let own = rest.split_off(..panel.steps(index).len());
            let own = own.ok_or_else(|| raise(Error::Option("each step needs a value".into())))?;
            let periods = self.0.periods(panel, index).map_err(raise)?;
            totals.extend(periods.iter().map(|period| period.value(self.0.how, |at| own[at])));
        }
        Ok(totals.into_pyarray(py))
    }
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("HOWS", How::ALL.map(|(_, name)| name))?;
    module.add_class::<PyOver>()?;
    module.add_class::<PySource>()
}

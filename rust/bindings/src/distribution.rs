//! Bands, paths and totals, from any algorithm.

use crate::call::{raise, run};
use crate::panel::PyPanel;
use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;
use tercet_core::Error;
use tercet_core::distribution::{self, Division, How, Noted, Over, Probabilities, Source};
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
    own_quantiles: Vec<Vec<f64>>,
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
        let own = &request.own_quantiles;
        if own.iter().any(|column| column.len() != self.0.panel().len()) {
            return Err(raise(Error::Option("each series needs a probability".into())));
        }
        let work = |job: &_| distribution::forecast(&*self.0, &probabilities, own, over, job);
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
#[derive(IntoPyObject)]
struct PeriodRows<'py> {
    series: Array<'py, i64>,
    starts: Array<'py, i64>,
    steps: Array<'py, f64>,
    cut_short: Array<'py, bool>,
    observed: Array<'py, f64>,
}

/// For each step of each period: the period's row, the step's place among all series' steps, and its share.
type Portions<'py> = (Array<'py, i64>, Array<'py, i64>, Array<'py, f64>);

#[pymethods]
impl PyOver {
    /// There is one of `spans` for all series, or one for each. With neither those nor `walls`, the whole forecast is one period.
    #[new]
    #[pyo3(signature = (how, spans=Vec::new(), walls=Vec::new(), are_stamps=false))]
    fn new(how: &str, spans: Vec<String>, walls: Vec<i64>, are_stamps: bool) -> PyResult<Self> {
        let parse = |text: &String| Span::parse("over", text).map_err(raise);
        let division = match &spans[..] {
            [] if walls.is_empty() => Division::Whole,
            [] => Division::Listed { walls, are_stamps },
            [span] => Division::Span(parse(span)?),
            _ => Division::OwnSpans(spans.iter().map(parse).collect::<PyResult<_>>()?),
        };
        let known = How::ALL.into_iter().find(|(_, name)| *name == how);
        let (how, _) = known.ok_or_else(|| raise(Error::Option(format!("there is no how='{how}'"))))?;
        Ok(Self(Over { division, how }))
    }

    fn without_gaps(&self, panel: &PyPanel) -> PyResult<PyPanel> {
        self.0.without_gaps(&panel.panel).map(PyPanel::from).map_err(raise)
    }

    fn rows<'py>(&self, py: Python<'py>, panel: &PyPanel) -> PyResult<PeriodRows<'py>> {
        let (mut series, mut starts, mut cut_short) = (Vec::new(), Vec::new(), Vec::new());
        let (mut steps, mut observed) = (Vec::new(), Vec::new());
        for index in 0..panel.panel.len() {
            for period in self.0.periods(&panel.panel, index).map_err(raise)? {
                series.push(index as i64);
                starts.push(period.start);
                steps.push(period.steps.iter().map(|step| step.share).sum());
                cut_short.push(period.is_cut_short);
                observed.push(period.observed);
            }
        }
        Ok(PeriodRows {
            series: series.into_pyarray(py),
            starts: starts.into_pyarray(py),
            steps: steps.into_pyarray(py),
            cut_short: cut_short.into_pyarray(py),
            observed: observed.into_pyarray(py),
        })
    }

    fn portions<'py>(&self, py: Python<'py>, panel: &PyPanel) -> PyResult<Portions<'py>> {
        let (mut rows, mut cells, mut shares) = (Vec::new(), Vec::new(), Vec::new());
        let (mut row, mut first_cell) = (0, 0);
        for index in 0..panel.panel.len() {
            for period in self.0.periods(&panel.panel, index).map_err(raise)? {
                for step in period.steps {
                    rows.push(row);
                    cells.push((first_cell + step.at) as i64);
                    shares.push(step.share);
                }
                row += 1;
            }
            first_cell += panel.panel.steps(index).len();
        }
        Ok((rows.into_pyarray(py), cells.into_pyarray(py), shares.into_pyarray(py)))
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

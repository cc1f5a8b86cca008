//! ChronoEpilogi.

mod hosted;
mod settings;

use crate::call::{raise, run};
use crate::panel::PyPanel;
use hosted::{Host, Hosted};
use numpy::{IntoPyArray, PyArray1, PyArrayMethods, PyReadonlyArray1};
use pyo3::prelude::*;
use settings::Settings;
use tercet_core::Result;
use tercet_core::chronoepilogi::{
    self, Class, Column, LagPairs, MAX_LAGS, Memo, Regression, Scan, Search, Table,
};
use tercet_core::panel::limits::MAX_MAGNITUDE;
use tercet_core::regression::moments::magnitude;
use tercet_core::threads::Job;

/// The target and then the other columns.
#[derive(FromPyObject)]
enum Columns<'py> {
    /// Those of its one series.
    Panel(Bound<'py, PyPanel>),
    Arrays(Vec<Bound<'py, PyArray1<f64>>>),
}

impl Columns<'_> {
    fn slices(&self) -> PyResult<Vec<&[f64]>> {
        match self {
            Self::Panel(panel) => {
                let series = panel.get().panel.series(0);
                Ok([series.target].into_iter().chain(series.predictors).collect())
            }
            // SAFETY: `self` keeps the arrays alive, and no Rust code borrows them mutably. A checked
            // borrow would cost the square of their number, as they are often views of one block.
            Self::Arrays(arrays) => arrays.iter().map(|array| Ok(unsafe { array.as_slice() }?)).collect(),
        }
    }
}

/// Read from the attributes of Python's `Problem`.
#[derive(FromPyObject)]
struct Problem<'py> {
    columns: Columns<'py>,
    /// For each column, 0 if it is numeric.
    categories: Vec<usize>,
    /// The columns of each series.
    members: Vec<Vec<usize>>,
    lags: (usize, usize),
    autoregressive: bool,
}

impl Problem<'_> {
    fn table(&self) -> PyResult<Table<'_>> {
        let slices = self.columns.slices()?;
        let column =
            |&index: &usize| Column::new(slices[index], Some(self.categories[index]).filter(|&n| n > 0));
        let series = self.members.iter().map(|members| members.iter().map(column).collect()).collect();
        Table::new(slices[0], series, self.lags.0..self.lags.1, self.autoregressive).map_err(raise)
    }
}

/// A problem, its settings, and what replaces the model, the association and the partial correlation.
#[derive(FromPyObject)]
struct Task<'py>(Problem<'py>, Settings, [Option<Bound<'py, PyAny>>; 3]);

/// The series that are in a model, and those to ask about.
type Question = (Vec<usize>, Vec<usize>);

/// The work done on one problem with one set of modules.
#[pyclass(module = "tercet._core")]
#[derive(Default)]
struct Selection(Memo);

impl Selection {
    fn search<T: Send>(
        &mut self,
        py: Python<'_>,
        Task(problem, settings, replacements): &Task<'_>,
        work: impl FnOnce(&mut Search) -> Result<T> + Send,
    ) -> PyResult<T> {
        let (table, memo) = (&problem.table()?, &mut self.0);
        let scan = Scan { table, measures: settings.measures() };
        let published = settings.correction.is_none().then(|| table.as_published_for_ranking());
        let mut ranking = Scan { table: published.as_ref().unwrap_or(table), ..scan };
        let mut model = Regression::new(table, settings.model());
        let mut partial = LagPairs { scan, strongest: settings.paired_lags };
        if replacements.iter().all(Option::is_none) {
            return run(py, settings.threads, None, |job| {
                let (model, association, partial) = (&mut model, &mut ranking, &mut partial);
                work(&mut Search { table, model, association, partial, memo, job })
            });
        }
        let host = &Host::new(py, settings.threads);
        let mut search = Search {
            table,
            model: &mut Hosted { host, built_in: model, replacement: replacements[0].as_ref() },
            association: &mut Hosted { host, built_in: ranking, replacement: replacements[1].as_ref() },
            partial: &mut Hosted { host, built_in: partial, replacement: replacements[2].as_ref() },
            memo,
            job: &Job::default(),
        };
        work(&mut search).map_err(|error| host.raise(error))
    }
}

#[pymethods]
impl Selection {
    #[new]
    fn new() -> Self {
        Self::default()
    }

    fn classes(&mut self, py: Python<'_>, task: Task<'_>) -> PyResult<Vec<Class>> {
        let phases = task.1.phases(task.0.autoregressive);
        self.search(py, &task, |search| search.run(&phases))
    }

    /// The logarithm of the model test's p-value, for each series that is asked about.
    fn tests(&mut self, py: Python<'_>, task: Task<'_>, questions: Vec<Question>) -> PyResult<Vec<f64>> {
        let tests =
            questions.iter().flat_map(|(given, series)| series.iter().map(move |&added| (given, added)));
        self.search(py, &task, |search| tests.map(|(given, added)| search.log_p(given, added)).collect())
    }

    /// The best lag and the logarithm of its association's p-value, for each series that is asked about.
    fn best_lags(
        &mut self,
        py: Python<'_>,
        task: Task<'_>,
        questions: Vec<Question>,
    ) -> PyResult<Vec<(usize, f64)>> {
        let residuals: Vec<_> = self.search(py, &task, |search| {
            questions.iter().map(|(given, _)| search.residuals(given)).collect()
        })?;
        let Task(problem, settings, _) = &task;
        let (scan, nearest) =
            (Scan { table: &problem.table()?, measures: settings.measures() }, problem.lags.0);
        run(py, settings.threads, None, |job| {
            let mut best = Vec::new();
            for ((_, series), residuals) in questions.iter().zip(&residuals) {
                let strongest = scan.strongest(residuals, series, 1, job)?;
                best.extend(
                    strongest.iter().map(|lags| lags.first().map_or((nearest, 0.0), |at| (at.lag, at.log_p))),
                );
            }
            Ok(best)
        })
    }
}

/// Whether no value is infinite, or larger than a panel may hold.
#[pyfunction]
fn within_magnitude(py: Python<'_>, columns: Columns<'_>) -> PyResult<bool> {
    let slices = columns.slices()?;
    Ok(py.detach(|| slices.iter().all(|values| magnitude(values) <= MAX_MAGNITUDE)))
}

/// Each mask holds each series' predictors in turn.
#[pyfunction]
fn narrow<'py>(
    py: Python<'py>,
    panel: &PyPanel,
    candidates: PyReadonlyArray1<bool>,
    autoregressive: bool,
    threads: Option<usize>,
) -> PyResult<Bound<'py, PyArray1<bool>>> {
    let (panel, candidates) = (&panel.panel, candidates.as_slice()?);
    Ok(run(py, threads, None, |job| chronoepilogi::narrow(panel, candidates, autoregressive, job))?
        .into_pyarray(py))
}

#[pyfunction]
fn empty_predictors(panel: &PyPanel, emptied: PyReadonlyArray1<bool>) -> PyResult<PyPanel> {
    let (emptied, width) = (emptied.as_slice()?, panel.panel.schema().predictors.len());
    Ok(panel.panel.emptying(|series, predictor| emptied[series * width + predictor]).into())
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("MAX_LAGS", MAX_LAGS)?;
    module.add_class::<Selection>()?;
    module.add_function(wrap_pyfunction!(within_magnitude, module)?)?;
    module.add_function(wrap_pyfunction!(narrow, module)?)?;
    module.add_function(wrap_pyfunction!(empty_predictors, module)?)
}

//! ChronoEpilogi.

mod hosted;
mod settings;

use crate::call::{raise, run};
use crate::panel::PyPanel;
use hosted::{Host, Hosted};
use numpy::{IntoPyArray, PyArray1, PyArrayMethods, PyReadonlyArray1};
use pyo3::prelude::*;
use settings::Settings;
use std::borrow::Cow;
use std::sync::Arc;
use tercet_core::Result;
use tercet_core::chronoepilogi::{
    self, Background, Class, Column, LagPairs, MAX_LAGS, Memo, Regression, Scan, Search, Table,
    find_background,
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
            Self::Arrays(arrays) => arrays.iter().map(contiguous_values).collect(),
        }
    }
}

/// A checked borrow would cost the square of the arrays' number, as they are often views of one block.
fn contiguous_values<'a>(array: &'a Bound<'_, PyArray1<f64>>) -> PyResult<&'a [f64]> {
    // SAFETY: `as_slice` refuses an array with gaps between its values, so the slice covers nothing else.
    // The reference keeps the array alive, and NumPy resizes none that is referred to. No Rust code
    // borrows it mutably. Python code could write to it while the slice is held, in two ways:
    // - The user's own modules run in the meantime, and may reach the user's table. So with such modules
    //   `Problem::table` copies the values, and drops each slice before any of them is called.
    // - Otherwise the GIL is released, and another thread or a signal handler may run. As with NumPy's own
    //   functions, the caller must not change a table while a call reads it.
    Ok(unsafe { array.as_slice() }?)
}

/// Read from the attributes of Python's `Problem`.
#[derive(FromPyObject)]
struct Problem<'py> {
    columns: Columns<'py>,
    /// For each column, 0 if it is numeric.
    categories: Vec<usize>,
    /// For each column, whether it counts at the target's own step.
    known: Vec<bool>,
    /// The columns of each series.
    members: Vec<Vec<usize>>,
    /// The nearest, and one past the farthest.
    lags: (usize, usize),
    autoregressive: bool,
    target_type: String,
}

impl Problem<'_> {
    /// It borrows the columns, unless they are to be `copied`.
    fn table(&self, copied: bool) -> PyResult<Table<'_>> {
        let (slices, lags) = (self.columns.slices()?, self.lags.0..self.lags.1);
        let values = |index: usize| {
            let values = &slices[index][..slices[index].len().min(slices[0].len())];
            if copied { Cow::Owned(values.to_vec()) } else { Cow::Borrowed(values) }
        };
        let columns = |&index: &usize| {
            let categories = Some(self.categories[index]).filter(|&count| count > 0);
            let column = Column::new(values(index), categories, lags.clone());
            if self.known[index] { column.known() } else { vec![column] }
        };
        let series = self.members.iter().map(|members| members.iter().flat_map(columns).collect()).collect();
        Table::new(Column::new(values(0), None, lags.clone()), series, self.autoregressive).map_err(raise)
    }
}

/// The user's own modules. `None` keeps the built-in one.
#[derive(FromPyObject)]
struct Replacements<'py> {
    model: Option<Bound<'py, PyAny>>,
    association: Option<Bound<'py, PyAny>>,
    partial_correlation: Option<Bound<'py, PyAny>>,
}

impl Replacements<'_> {
    fn any(&self) -> bool {
        self.model.is_some() || self.association.is_some() || self.partial_correlation.is_some()
    }
}

#[derive(FromPyObject)]
struct Task<'py> {
    problem: Problem<'py>,
    settings: Settings,
    replacements: Replacements<'py>,
}

/// The series that are in a model, and those to ask about.
type Question = (Vec<usize>, Vec<usize>);

/// The work done on one problem with one set of modules.
#[pyclass(module = "tercet._core")]
#[derive(Default)]
struct Selection {
    memo: Memo,
    background: Option<Arc<Background>>,
}

impl Selection {
    fn table<'a>(&mut self, py: Python<'_>, task: &'a Task<'_>) -> PyResult<Table<'a>> {
        let table = task.problem.table(task.replacements.any())?;
        // The published method has no background, and a user's model holds what the user gave it.
        if !task.settings.is_corrected() || task.replacements.model.is_some() {
            return Ok(table);
        }
        let background = match &self.background {
            Some(background) => background.clone(),
            None => run(py, task.settings.threads, None, |job| find_background(&table, job))?.into(),
        };
        self.background = Some(background.clone());
        Ok(table.with_background(background))
    }

    fn search<T: Send>(
        &mut self,
        py: Python<'_>,
        task: &Task<'_>,
        work: impl FnOnce(&mut Search) -> Result<T> + Send,
    ) -> PyResult<T> {
        let Task { settings, replacements, .. } = task;
        let (table, memo) = (&self.table(py, task)?, &mut self.memo);
        let scan = Scan { table, measures: settings.measures() };
        let published = if settings.is_corrected() { None } else { Some(table.as_published_for_ranking()) };
        let mut ranking = Scan { table: published.as_ref().unwrap_or(table), ..scan };
        let mut model = Regression::new(table, settings.model(&task.problem.target_type));
        let mut partial = LagPairs { scan, strongest: settings.paired_lags };
        if !replacements.any() {
            return run(py, settings.threads, None, |job| {
                let (model, association, partial) = (&mut model, &mut ranking, &mut partial);
                work(&mut Search { table, model, association, partial, memo, job })
            });
        }
        let host = &Host::new(py, settings.threads);
        let mut search = Search {
            table,
            model: &mut Hosted { host, built_in: model, replacement: replacements.model.as_ref() },
            association: &mut Hosted {
                host,
                built_in: ranking,
                replacement: replacements.association.as_ref(),
            },
            partial: &mut Hosted {
                host,
                built_in: partial,
                replacement: replacements.partial_correlation.as_ref(),
            },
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
        let phases = task.settings.phases(task.problem.autoregressive);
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
        let scan = Scan { table: &self.table(py, &task)?, measures: task.settings.measures() };
        let (nearest, _) = task.problem.lags;
        run(py, task.settings.threads, None, |job| {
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
fn leaders(py: Python<'_>, panel: &PyPanel, threads: Option<usize>) -> PyResult<Vec<Vec<usize>>> {
    run(py, threads, None, |job| chronoepilogi::leaders(&panel.panel, job))
}

#[pyfunction]
fn usual_lags(season: usize, rows: usize) -> usize {
    chronoepilogi::usual_lags(season, rows)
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
    module.add_function(wrap_pyfunction!(leaders, module)?)?;
    module.add_function(wrap_pyfunction!(usual_lags, module)?)?;
    module.add_function(wrap_pyfunction!(empty_predictors, module)?)
}

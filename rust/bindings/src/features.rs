//! The Zoo's kernels.

use crate::call::{raise, run};
use numpy::{PyReadonlyArray1, PyReadwriteArray1};
use pyo3::prelude::*;
use tercet_core::Error;
use tercet_core::features::{Factor, NamedColumn, Term, TermParser, Timeline, fill_matrix};
use tercet_core::regression::gram::gram_matrix as fill_gram;
use tercet_core::time::Moment;

fn parse(parser: &mut TermParser, terms: &[String]) -> PyResult<Vec<Term>> {
    terms.iter().map(|text| parser.term(text).map_err(raise)).collect()
}

/// The columns that these terms name.
#[pyfunction]
fn term_columns(terms: Vec<String>) -> PyResult<Vec<String>> {
    let mut parser = TermParser::default();
    parse(&mut parser, &terms)?;
    Ok(parser.columns.into_iter().map(|column| column.name).collect())
}

#[derive(FromPyObject)]
struct GivenColumn<'py> {
    name: String,
    values: PyReadonlyArray1<'py, f64>,
    categories: Vec<String>,
}

/// `columns` are those of `term_columns`. `calendar` has the rows' local stamps in seconds, if they
/// are known, and their holiday flags.
#[pyfunction]
fn feature_matrix(
    py: Python<'_>,
    terms: Vec<String>,
    columns: Vec<GivenColumn<'_>>,
    calendar: (Option<PyReadonlyArray1<'_, i64>>, PyReadonlyArray1<'_, bool>),
    step: u32,
    mut out: PyReadwriteArray1<'_, f64>,
    threads: Option<usize>,
) -> PyResult<()> {
    let seconds = calendar.0.as_ref().map(|seconds| seconds.as_slice()).transpose()?;
    let (holidays, out) = (calendar.1.as_slice()?.to_vec(), out.as_slice_mut()?);
    let named = |column: &GivenColumn| NamedColumn {
        name: column.name.clone(),
        categories: column.categories.clone(),
    };
    let last_hour = seconds.and_then(<[i64]>::last).map_or(0.0, |&second| second as f64 / 3600.0);
    let mut parser =
        TermParser::new(columns.iter().map(named).collect(), holidays.len() as f64 - 1.0, last_hour);
    let terms = parse(&mut parser, &terms)?;
    if seconds.is_none() && terms.iter().flat_map(Term::factors).any(Factor::reads_calendar) {
        return Err(raise(Error::Option("calendar terms need the rows' stamps: pass time=".into())));
    }
    let columns = columns.iter().map(|column| column.values.as_slice()).collect::<Result<Vec<_>, _>>()?;
    run(py, threads, None, |job| {
        let mut moments = Moment::of_seconds(seconds.unwrap_or_default());
        moments.resize(holidays.len(), Moment::default());
        fill_matrix(&terms, &columns, &Timeline::new(0, moments, holidays, 1), step, out, job)
    })
}

/// `rows` is a matrix in C order, with a row for each weight.
#[pyfunction]
fn gram_matrix(
    py: Python<'_>,
    rows: PyReadonlyArray1<'_, f64>,
    weights: PyReadonlyArray1<'_, f64>,
    mut out: PyReadwriteArray1<'_, f64>,
    threads: Option<usize>,
) -> PyResult<()> {
    let (rows, weights, out) = (rows.as_slice()?, weights.as_slice()?, out.as_slice_mut()?);
    run(py, threads, None, |job| fill_gram(rows, weights, out, job))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(term_columns, module)?)?;
    module.add_function(wrap_pyfunction!(feature_matrix, module)?)?;
    module.add_function(wrap_pyfunction!(gram_matrix, module)?)
}

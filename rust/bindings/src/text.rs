//! Text as files hold it: encodings, workbooks and the names of zones.

use crate::call::raise;
use pyo3::prelude::*;
use pyo3::types::PyBytes;
use std::borrow::Cow;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Mutex, PoisonError};
use tercet_core::Error;
use tercet_core::time::Zone;
use tercet_files::{Limits, StrayLine};

/// Text in any encoding as UTF-8. What is UTF-8 already is not copied.
#[pyfunction]
fn to_utf8<'py>(content: Bound<'py, PyBytes>) -> PyResult<Bound<'py, PyBytes>> {
    let (py, bytes) = (content.py(), content.as_bytes());
    match py.detach(|| tercet_files::decode(bytes)) {
        Ok(Cow::Borrowed(text)) if text.len() == bytes.len() => Ok(content.clone()),
        Ok(text) => Ok(PyBytes::new(py, text.as_bytes())),
        Err(StrayLine(line)) => Err(raise(Error::Data(format!(
            "the text is UTF-8, but line {line} is not: type that line again, or pass encoding="
        )))),
    }
}

/// The name by which other libraries know a zone: `+08:00` for `UTC+8`.
#[pyfunction]
fn zone_name(text: String) -> Option<String> {
    Zone::try_from(text).ok().map(|zone| zone.name().to_owned())
}

#[pyclass(module = "tercet._core", frozen)]
struct Workbook {
    book: Mutex<tercet_files::Workbook>,
    limits: Limits,
    /// Each sheet's name, and whether it is visible.
    #[pyo3(get)]
    sheets: Vec<(String, bool)>,
}

#[pymethods]
impl Workbook {
    #[new]
    fn new(py: Python<'_>, content: &[u8], max_bytes: usize, max_empty_cells: usize) -> PyResult<Self> {
        let book = parse(py, || tercet_files::Workbook::open(content))?;
        let sheets = book.sheets().into_iter().map(|sheet| (sheet.name, sheet.is_visible)).collect();
        let limits = Limits { bytes: max_bytes, empty_cells: max_empty_cells };
        Ok(Self { book: Mutex::new(book), limits, sheets })
    }

    /// A sheet as comma-separated text, and the number of each of its rows.
    fn sheet<'py>(&self, py: Python<'py>, name: &str) -> PyResult<(Bound<'py, PyBytes>, Vec<u32>)> {
        let read = || self.book.lock().unwrap_or_else(PoisonError::into_inner).sheet(name, self.limits);
        let sheet = parse(py, read)?;
        Ok((PyBytes::new(py, sheet.csv.as_bytes()), sheet.lines))
    }
}

/// Runs calamine, which may panic on a damaged file.
fn parse<T: Send>(
    py: Python<'_>,
    work: impl FnOnce() -> Result<T, tercet_files::Error> + Send,
) -> PyResult<T> {
    let damaged = |cause: &str| Error::Data(format!("this is not a workbook that can be opened ({cause})"));
    Err(raise(match py.detach(|| catch_unwind(AssertUnwindSafe(work))) {
        Ok(Ok(result)) => return Ok(result),
        Ok(Err(tercet_files::Error::Damaged(cause))) => damaged(&cause.to_string()),
        Ok(Err(limit)) => Error::Limit(format!("{limit}, which is the limit: save the table alone as CSV")),
        Err(_) => damaged("it is damaged"),
    }))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(to_utf8, module)?)?;
    module.add_function(wrap_pyfunction!(zone_name, module)?)?;
    module.add_class::<Workbook>()
}

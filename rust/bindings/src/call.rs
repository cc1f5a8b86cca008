//! The one way into the core: GIL released, Ctrl-C heard, errors mapped.

use pyo3::prelude::*;
use std::panic::{AssertUnwindSafe, catch_unwind};
use tercet_core::threads::{Job, Workers};
use tercet_core::{Error, Result};

pyo3::import_exception!(tercet.errors, TercetError);
pyo3::import_exception!(tercet.errors, DataError);
pyo3::import_exception!(tercet.errors, OptionError);
pyo3::import_exception!(tercet.errors, LimitError);
pyo3::import_exception!(tercet.errors, FormatError);

pub fn raise(error: Error) -> PyErr {
    match error {
        Error::Data(message) => DataError::new_err(message),
        Error::Option(message) => OptionError::new_err(message),
        Error::Limit(message) => LimitError::new_err(message),
        Error::Format(message) => FormatError::new_err(message),
        Error::Interrupted => pyo3::exceptions::PyKeyboardInterrupt::new_err(()),
    }
}

/// Runs `work` on a pool of `threads`. While it lasts, `progress` is called with the units done.
pub fn run<T: Send>(
    py: Python<'_>,
    threads: Option<usize>,
    progress: Option<&Py<PyAny>>,
    work: impl FnOnce(&Job) -> Result<T> + Send,
) -> PyResult<T> {
    // Taken with the GIL held, so that no other Python thread forks while the pools are locked.
    let workers = Workers::new(threads).map_err(raise)?;
    let mut stopped = None;
    let watch = |done: usize| {
        stopped = Python::attach(|py| {
            py.check_signals()?;
            progress.map(|report| report.call1(py, (done,))).transpose()
        })
        .err();
        stopped.is_none()
    };
    let outcome = py.detach(|| catch_unwind(AssertUnwindSafe(|| workers.run(work, watch))));
    match (stopped, outcome) {
        (Some(error), _) => Err(error),
        (None, Ok(result)) => result.map_err(raise),
        (None, Err(_)) => Err(TercetError::new_err("tercet hit an internal fault: please report it")),
    }
}

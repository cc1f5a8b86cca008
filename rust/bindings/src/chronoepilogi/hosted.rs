//! The three modules, where the user has replaced some of them.
//!
//! The phases then run on the caller's thread, and only the built-in modules go to the pool. So
//! Python code keeps its thread's state, hears Ctrl-C, and may call tercet itself.

use crate::call::{raise, run};
use numpy::{PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;
use std::cell::Cell;
use tercet_core::chronoepilogi::modules::{Association, LagPair, LearningModel, PartialCorrelation, Test};
use tercet_core::threads::Job;
use tercet_core::{Error, Result};

pub struct Host<'py> {
    py: Python<'py>,
    threads: Option<usize>,
    /// The exception that is unwinding the phases.
    failure: Cell<Option<PyErr>>,
}

impl<'py> Host<'py> {
    pub fn new(py: Python<'py>, threads: Option<usize>) -> Self {
        Self { py, threads, failure: Cell::new(None) }
    }

    pub fn raise(&self, error: Error) -> PyErr {
        self.failure.take().unwrap_or_else(|| raise(error))
    }
}

pub struct Hosted<'a, 'py, M> {
    pub host: &'a Host<'py>,
    pub built_in: M,
    pub replacement: Option<&'a Bound<'py, PyAny>>,
}

impl<'py, M: Send> Hosted<'_, 'py, M> {
    fn call<T: Send>(
        &mut self,
        built_in: impl FnOnce(&mut M, &Job) -> Result<T> + Send,
        replaced: impl FnOnce(&Bound<'py, PyAny>) -> PyResult<T>,
    ) -> Result<T> {
        let (host, module) = (self.host, &mut self.built_in);
        let outcome = match self.replacement {
            Some(replacement) => replaced(replacement),
            None => run(host.py, host.threads, None, |job| built_in(module, job)),
        };
        outcome.and_then(|value| host.py.check_signals().map(|()| value)).map_err(|exception| {
            host.failure.set(Some(exception));
            Error::Interrupted
        })
    }
}

fn floats(array: Bound<'_, PyAny>) -> PyResult<Vec<f64>> {
    Ok(array.extract::<PyReadonlyArray1<f64>>()?.as_array().to_vec())
}

impl<M: LearningModel + Send> LearningModel for Hosted<'_, '_, M> {
    fn residuals(&mut self, series: &[usize], _: &Job) -> Result<Vec<f64>> {
        self.call(
            |model, job| model.residuals(series, job),
            |model| floats(model.call_method1("residuals", (series,))?),
        )
    }

    fn compare(&mut self, base: &[usize], added: usize, _: &Job) -> Result<Option<Test>> {
        self.call(
            |model, job| model.compare(base, added, job),
            |model| {
                let (log_p, crowded) = model.call_method1("compare", (base, added))?.extract()?;
                Ok(Some(Test { crowded, ..Test::exact(log_p) }))
            },
        )
    }
}

impl<M: Association + Send> Association for Hosted<'_, '_, M> {
    fn scores(&mut self, residuals: &[f64], candidates: &[usize], _: &Job) -> Result<Vec<f64>> {
        self.call(
            |scan, job| scan.scores(residuals, candidates, job),
            |scan| floats(scan.call1((PyArray1::from_slice(scan.py(), residuals), candidates))?),
        )
    }
}

impl<M: PartialCorrelation + Send> PartialCorrelation for Hosted<'_, '_, M> {
    fn pairs(
        &mut self,
        residuals: &[f64],
        candidate: usize,
        condition: usize,
        _: &Job,
    ) -> Result<Vec<LagPair>> {
        self.call(
            |partial, job| partial.pairs(residuals, candidate, condition, job),
            |partial| {
                let pairs =
                    partial.call1((PyArray1::from_slice(partial.py(), residuals), candidate, condition))?;
                let pairs: Vec<[[f64; 2]; 2]> = pairs.extract()?;
                Ok(pairs.into_iter().map(|[alone, given_other]| LagPair { alone, given_other }).collect())
            },
        )
    }
}

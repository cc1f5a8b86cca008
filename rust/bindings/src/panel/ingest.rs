//! A table's columns, as NumPy arrays, into a panel.

use super::time::PyGrid;
use super::{Array, PyPanel, horizon, require, span};
use crate::call::{raise, run};
use numpy::{PyArrayMethods, PyReadonlyArray1, PyUntypedArrayMethods};
use pyo3::prelude::*;
use std::sync::Arc;
use tercet_core::panel::{
    self, Aggregate, Column, Kind, MissingRows, Predictor, Request, Rows, Source, Stamps,
};
use tercet_core::storage;
use tercet_core::time::{Clues, Zone};

/// `tercet.tables.reading.Arrays`.
#[derive(FromPyObject)]
pub struct Arrays<'py> {
    rows: usize,
    ids: Option<PyReadonlyArray1<'py, u32>>,
    ticks: Option<PyReadonlyArray1<'py, i64>>,
    nanos: Option<i64>,
    zoned: bool,
    // Not `PyReadonlyArray1`: its bookkeeping is quadratic in the columns of one block.
    columns: Vec<Option<Array<'py, f64>>>,
}

/// `tercet.tables.Predictor`.
#[derive(FromPyObject)]
pub struct Described {
    name: String,
    kind: String,
    categories: Vec<String>,
    known: bool,
}

/// `tercet.tables.reading.Settings`.
#[derive(FromPyObject)]
pub struct Settings<'py> {
    names: Vec<String>,
    targets: Vec<String>,
    predictors: Vec<Described>,
    holiday: Option<usize>,
    id_candidates: String,
    grid: Option<Bound<'py, PyGrid>>,
    zone: Option<String>,
    freq: Option<String>,
    aggregate: Option<String>,
    missing_rows: Option<String>,
    end: Option<i64>,
    whole: Option<Vec<u8>>,
    horizon: Option<String>,
    gap: Option<String>,
    needs_steps: bool,
    skip: bool,
}

fn column<'a>(array: &'a Array<'_, f64>, rows: usize) -> PyResult<Column<'a>> {
    let stride = if rows > 1 { array.strides()[0] } else { 0 };
    let usable = array.len() == rows && stride >= 0 && stride % 8 == 0 && array.data().is_aligned();
    require(usable, "a column must be an aligned array that runs forwards, with a value for each row")?;
    let stride = stride as usize / 8;
    let reach = rows.checked_sub(1).map_or(0, |last| last * stride + 1);
    // SAFETY: NumPy keeps an array's first and last values, and so all between, in one allocation,
    // which `array` keeps alive. The pointer is aligned, and nothing in this module writes to it.
    let values = if reach == 0 { &[] } else { unsafe { std::slice::from_raw_parts(array.data(), reach) } };
    Ok(Column { values, stride })
}

impl Arrays<'_> {
    fn as_rows(&self, width: usize) -> PyResult<Rows<'_>> {
        let ids = self.ids.as_ref().map(PyReadonlyArray1::as_slice).transpose()?;
        let ticks = self.ticks.as_ref().map(PyReadonlyArray1::as_slice).transpose()?;
        let lengths = [ids.map(<[u32]>::len), ticks.map(<[i64]>::len)];
        let even = lengths.into_iter().flatten().all(|length| length == self.rows);
        require(
            even && self.columns.len() == width && self.rows < u32::MAX as usize,
            "the columns do not match",
        )?;
        let stamps = match (ticks, self.nanos) {
            (None, _) => Stamps::InOrder,
            (Some(ticks), None) => Stamps::Numbers(ticks),
            (Some(ticks), Some(nanos)) => Stamps::Times { ticks, nanos, zoned: self.zoned },
        };
        let columns =
            self.columns.iter().map(|array| array.as_ref().map(|array| column(array, self.rows)).transpose());
        Ok(Rows { len: self.rows, ids, stamps, columns: columns.collect::<PyResult<_>>()? })
    }
}

impl From<Described> for Predictor {
    fn from(Described { name, kind, categories, known }: Described) -> Self {
        let kind = match kind.as_str() {
            "flag" => Kind::Flag,
            "categorical" => Kind::Categorical(categories),
            _ => Kind::Numeric,
        };
        Self { name, kind, known }
    }
}

/// The panel; the id, target and reason of each series left out; and the last observed position.
type Built = (PyPanel, Vec<(usize, usize, String)>, i64);

#[pyfunction]
pub fn build_panel(
    py: Python<'_>,
    settings: Settings<'_>,
    data: Option<Arrays<'_>>,
    future: Option<Arrays<'_>>,
    history: Option<&PyPanel>,
    threads: Option<usize>,
) -> PyResult<Built> {
    let request = request(settings, data.as_ref(), future.as_ref(), history)?;
    let built = run(py, threads, None, |job| panel::build(&request, job))?;
    let skipped = built.skipped.into_iter().map(|each| (each.id, each.target_index, each.reason)).collect();
    Ok((built.panel.into(), skipped, built.end))
}

pub fn request<'a>(
    settings: Settings<'_>,
    data: Option<&'a Arrays<'_>>,
    future: Option<&'a Arrays<'_>>,
    history: Option<&'a PyPanel>,
) -> PyResult<Request<'a>> {
    let width = settings.targets.len() + settings.predictors.len();
    let missing_rows = settings
        .missing_rows
        .map(|name| if name == "zero" { MissingRows::Zero } else { MissingRows::Unknown });
    let grid = match settings.grid {
        Some(given) => Source::Given(given.get().grid.clone()),
        None => Source::Inferred(Clues {
            calendar: data.is_some_and(|data| data.nanos.is_some()),
            zone: settings.zone.map(Zone::try_from).transpose().map_err(raise)?,
            freq: span("freq", settings.freq.as_deref())?,
            aggregate: settings.aggregate.is_some(),
            sparse: missing_rows.is_some(),
            zeros: missing_rows == Some(MissingRows::Zero),
        }),
    };
    Ok(Request {
        names: Arc::new(settings.names),
        targets: settings.targets,
        predictors: settings.predictors.into_iter().map(Predictor::from).collect(),
        holiday: settings.holiday,
        id_candidates: settings.id_candidates,
        grid,
        data: data.map(|arrays| arrays.as_rows(width)).transpose()?,
        future: future.map(|arrays| arrays.as_rows(width)).transpose()?,
        history: history.map(|stored| &stored.panel),
        aggregate: settings.aggregate.as_deref().map(Aggregate::parse).transpose().map_err(raise)?,
        missing_rows,
        end: settings.end,
        whole: settings.whole.as_deref().map(storage::decode).transpose().map_err(raise)?,
        horizon: horizon(settings.horizon.as_deref(), settings.gap.as_deref())?,
        needs_steps: settings.needs_steps,
        skip: settings.skip,
    })
}

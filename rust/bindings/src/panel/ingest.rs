//! A table's columns and the options for reading it, into a panel.

use super::arrays::Arrays;
use super::time::PyGrid;
use super::{PyPanel, horizon, require, span};
use crate::call::{raise, run};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use std::sync::Arc;
use tercet_core::panel::{
    self, Aggregate, AttributeValue, CapacitySource, Horizon, Kind, MissingRows, Predictor, Request, Schema,
    Start,
};
use tercet_core::storage;
use tercet_core::threads::Job;
use tercet_core::time::{Clues, Grid, Zone};

/// Fewer values than this are read in less time than it takes to wake a thread.
const SMALL_TABLE: usize = 1 << 18;

/// `tercet.tables.Predictor`.
#[derive(FromPyObject)]
pub struct Described {
    name: String,
    kind: String,
    categories: Vec<String>,
    known: bool,
}

/// `tercet.tables.reading.Attribute`.
#[derive(FromPyObject)]
pub struct Attribute<'py> {
    pub name: String,
    /// Text or None for each id.
    texts: Bound<'py, PyAny>,
}

/// `tercet.tables.reading.Settings`.
#[derive(FromPyObject)]
pub struct Settings<'py> {
    names: Vec<String>,
    attributes: Vec<Attribute<'py>>,
    targets: Vec<String>,
    predictors: Vec<Described>,
    holiday: Option<usize>,
    holiday_names: Vec<String>,
    fixed_capacity: Option<f64>,
    capacity_column: Option<Described>,
    id_candidates: String,
    grid: Option<Bound<'py, PyGrid>>,
    zone: Option<String>,
    freq: Option<String>,
    labels: bool,
    aggregate: Option<String>,
    missing_rows: Option<String>,
    end: Option<i64>,
    whole: Option<Vec<u8>>,
    horizon: Option<String>,
    gap: Option<String>,
    /// The stamp, and whether it is on the local clock.
    start: Option<(i64, bool)>,
    stored_stamps: Vec<i64>,
    future_is_old: bool,
    reported: Vec<Option<i64>>,
    known_until: Vec<i64>,
    needs_steps: bool,
    launches: bool,
    skip: bool,
}

impl From<&Described> for Predictor {
    fn from(described: &Described) -> Self {
        let kind = match described.kind.as_str() {
            "flag" => Kind::Flag,
            "categorical" => Kind::Categorical(described.categories.clone()),
            _ => Kind::Numeric,
        };
        Self { name: described.name.clone(), kind, known: described.known }
    }
}

impl Settings<'_> {
    fn schema(&self) -> Schema {
        let column = |column: &Described| match column.kind.as_str() {
            "flag" => CapacitySource::Active(column.name.clone()),
            _ => CapacitySource::Column { name: column.name.clone(), known: column.known },
        };
        Schema {
            grid: self.grid.as_ref().map_or_else(Grid::counting, |given| given.get().grid.clone()),
            targets: self.targets.clone(),
            predictors: self.predictors.iter().map(Predictor::from).collect(),
            holiday: self.holiday,
            holiday_names: self.holiday_names.clone(),
            attributes: self.attributes.iter().map(|attribute| attribute.name.clone()).collect(),
            capacity: self
                .capacity_column
                .as_ref()
                .map(column)
                .or(self.fixed_capacity.map(CapacitySource::Fixed)),
        }
    }

    fn missing_rows(&self) -> Option<MissingRows> {
        let name = self.missing_rows.as_ref()?;
        Some(if name == "zero" { MissingRows::Zero } else { MissingRows::Unknown })
    }

    /// What the grid is found with, unless it is given.
    fn clues(&self, data: Option<&Arrays<'_>>) -> PyResult<Option<Clues>> {
        if self.grid.is_some() {
            return Ok(None);
        }
        Ok(Some(Clues {
            calendar: data.is_some_and(|data| data.nanos.is_some()),
            zone: self.zone.clone().map(Zone::try_from).transpose().map_err(raise)?,
            freq: span("freq", self.freq.as_deref())?,
            labels: self.labels,
            aggregate: self.aggregate.is_some(),
            sparse: self.missing_rows.is_some(),
            zeros: self.missing_rows() == Some(MissingRows::Zero),
        }))
    }
}

/// The values of each of `ids` ids in turn.
pub fn attribute_values(attributes: &[Attribute<'_>], ids: usize) -> PyResult<Vec<AttributeValue>> {
    let mut values = vec![AttributeValue::BLANK; ids * attributes.len()];
    for (column, attribute) in attributes.iter().enumerate() {
        let texts: Vec<Option<PyBackedStr>> = attribute.texts.extract()?;
        require(texts.len() == ids, "an attribute needs a value for each id")?;
        for (id, text) in texts.iter().enumerate() {
            values[id * attributes.len() + column] =
                text.as_deref().map_or(AttributeValue::BLANK, AttributeValue::of);
        }
    }
    Ok(values)
}

#[pyclass(module = "tercet._core", frozen, get_all)]
pub struct Built {
    panel: Py<PyPanel>,
    /// The id and the target of each series that is left out, and why.
    skipped: Vec<((usize, usize), String)>,
    notices: Vec<String>,
    /// The last observed position.
    end: i64,
}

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
    let rows: usize = request.data.iter().chain(&request.future).map(|rows| rows.len).sum();
    let stored = request.history.map_or(0, |panel| panel.value_count());
    let built = if rows * request.schema.column_count() + stored < SMALL_TABLE {
        panel::build(&request, &Job::default()).map_err(raise)?
    } else {
        run(py, threads, None, |job| panel::build(&request, job))?
    };
    let skipped = built.skipped.into_iter().map(|each| ((each.id, each.target_index), each.reason)).collect();
    Ok(Built {
        panel: Py::new(py, PyPanel::from(built.panel))?,
        skipped,
        notices: built.notices,
        end: built.end,
    })
}

pub fn request<'a>(
    settings: Settings<'_>,
    data: Option<&'a Arrays<'_>>,
    future: Option<&'a Arrays<'_>>,
    history: Option<&'a PyPanel>,
) -> PyResult<Request<'a>> {
    let schema = settings.schema();
    let start = settings.start.map(|(stamp, wall)| Start { stamp, wall });
    Ok(Request {
        attributes: Arc::new(attribute_values(&settings.attributes, settings.names.len())?),
        clues: settings.clues(data)?,
        data: data.map(|arrays| arrays.as_rows(schema.column_count())).transpose()?,
        future: future.map(|arrays| arrays.as_rows(schema.column_count())).transpose()?,
        schema,
        history: history.map(|stored| &stored.panel),
        future_is_old: settings.future_is_old,
        aggregate: settings.aggregate.as_deref().map(Aggregate::parse).transpose().map_err(raise)?,
        missing_rows: settings.missing_rows(),
        end: settings.end,
        whole: settings.whole.as_deref().map(storage::decode).transpose().map_err(raise)?,
        horizon: Horizon { start, ..horizon(settings.horizon.as_deref(), settings.gap.as_deref())? },
        needs_steps: settings.needs_steps,
        launches: settings.launches,
        skip: settings.skip,
        stored_stamps: settings.stored_stamps,
        reported: settings.reported,
        known_until: settings.known_until,
        names: Arc::new(settings.names),
        id_candidates: settings.id_candidates,
    })
}

//! Panels for Python. Other bindings take a `&PyPanel` and read its `panel`.

mod arrays;
mod calendars;
mod ingest;
mod issues;
mod rows;
mod survey;
mod time;

use crate::call::{raise, run};
use issues::IssueArrays;
use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;
use pyo3::types::PyBytes;
use std::collections::HashMap;
use tercet_core::Error;
use tercet_core::calendar::{Calendars, MAX_EVENT_DAYS};
use tercet_core::panel::{CapacitySource, Horizon, Lever, Panel, limits};
use tercet_core::saved::{v1, v3};
use tercet_core::time::Span;
use time::PyGrid;

type Array<'py, T> = Bound<'py, PyArray1<T>>;
type ForecastRows<'py> = (Array<'py, i64>, Array<'py, i64>, Array<'py, bool>);

#[pyclass(name = "Panel", module = "tercet._core", frozen)]
pub struct PyPanel {
    pub panel: Panel,
}

impl From<Panel> for PyPanel {
    fn from(panel: Panel) -> Self {
        Self { panel }
    }
}

fn span(option: &str, text: Option<&str>) -> PyResult<Option<Span>> {
    text.map(|text| Span::parse(option, text)).transpose().map_err(raise)
}

fn horizon(length: Option<&str>, gap: Option<&str>) -> PyResult<Horizon> {
    Ok(Horizon { length: span("horizon", length)?, gap: span("gap", gap)?, start: None })
}

fn require(holds: bool, message: &str) -> PyResult<()> {
    if holds { Ok(()) } else { Err(raise(Error::Option(message.into()))) }
}

fn require_rising(indices: &[usize], count: usize) -> PyResult<()> {
    require(
        indices.is_sorted_by(|a, b| a < b) && indices.last() < Some(&count),
        "indices must rise, and be in range",
    )
}

impl PyPanel {
    fn each<'py>(&self, py: Python<'py>, value: impl Fn(usize) -> i64) -> Array<'py, i64> {
        PyArray1::from_iter(py, (0..self.panel.len()).map(value))
    }

    fn check_groups(&self, groups: &[usize]) -> PyResult<()> {
        require(
            groups.len() == self.panel.len() && groups.iter().all(|&group| group < groups.len()),
            "each series needs a group",
        )
    }

    fn check_index(&self, index: usize) -> PyResult<()> {
        require(index < self.panel.len(), "there is no such series")
    }
}

#[pymethods]
impl PyPanel {
    /// Reads what `to_bytes` wrote at a version of the saved format, and refuses anything else.
    #[new]
    #[pyo3(signature = (bytes, version=2))]
    fn new(bytes: &[u8], version: u32) -> PyResult<Self> {
        let panel = if version == 1 { v1::panel::decode(bytes) } else { v3::panel::decode(bytes) };
        Ok(panel.map_err(raise)?.into())
    }

    fn to_bytes<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyBytes>> {
        let bytes = v3::panel::encode(&self.panel).map_err(raise)?;
        PyBytes::new_with(py, bytes.len(), |out| {
            out.copy_from_slice(&bytes);
            Ok(())
        })
    }

    fn __getnewargs__<'py>(&self, py: Python<'py>) -> PyResult<(Bound<'py, PyBytes>,)> {
        Ok((self.to_bytes(py)?,))
    }

    fn __len__(&self) -> usize {
        self.panel.len()
    }

    #[getter]
    fn grid(&self) -> PyGrid {
        PyGrid { grid: self.panel.schema().grid.clone() }
    }

    /// The names of the `ids`, `targets`, `predictors`, `holidays`, `attributes` and any column of `capacities`.
    fn outline(&self) -> HashMap<&'static str, Vec<&str>> {
        fn texts(names: &[String]) -> Vec<&str> {
            names.iter().map(String::as_str).collect()
        }
        let schema = self.panel.schema();
        let capacities = match &schema.capacity {
            Some(CapacitySource::Column { name, .. } | CapacitySource::Active(name)) => vec![name.as_str()],
            _ => Vec::new(),
        };
        HashMap::from([
            ("ids", texts(self.panel.names())),
            ("targets", texts(&schema.targets)),
            ("predictors", schema.predictors.iter().map(|each| each.name.as_str()).collect()),
            ("holidays", texts(&schema.holiday_names)),
            ("attributes", texts(&schema.attributes)),
            ("capacities", capacities),
        ])
    }

    fn label(&self, index: usize) -> PyResult<String> {
        self.check_index(index).map(|()| self.panel.label(index))
    }

    fn keys<'py>(&self, py: Python<'py>) -> Array<'py, u64> {
        PyArray1::from_iter(py, (0..self.panel.len()).map(|index| self.panel.key(index)))
    }

    /// For each series: which id it has, and which target.
    fn identities<'py>(&self, py: Python<'py>) -> (Array<'py, i64>, Array<'py, i64>) {
        let identity = |index| self.panel.identity(index);
        (self.each(py, |index| identity(index).0 as i64), self.each(py, |index| identity(index).1 as i64))
    }

    /// For each series: the position of its first observed target.
    fn starts<'py>(&self, py: Python<'py>) -> Array<'py, i64> {
        self.each(py, |index| self.panel.start(index))
    }

    /// For each series: the position of its last observed target.
    fn origins<'py>(&self, py: Python<'py>) -> Array<'py, i64> {
        self.each(py, |index| self.panel.origin(index))
    }

    /// For each series: its first step to forecast, and one past its last.
    fn steps<'py>(&self, py: Python<'py>) -> (Array<'py, i64>, Array<'py, i64>) {
        let steps = |index| self.panel.steps(index);
        (self.each(py, |index| steps(index).start as i64), self.each(py, |index| steps(index).end as i64))
    }

    /// Series by series: how many steps past the origin each predictor is known.
    fn reaches<'py>(&self, py: Python<'py>) -> Array<'py, i64> {
        let reaches = (0..self.panel.len()).map(|index| self.panel.series(index)).flat_map(|series| {
            series.predictors.into_iter().map(|values| values.len() as i64 - series.target.len() as i64)
        });
        PyArray1::from_iter(py, reaches)
    }

    /// A copy of a series' target, or of one of its predictors.
    #[pyo3(signature = (index, predictor=None))]
    fn values<'py>(
        &self,
        py: Python<'py>,
        index: usize,
        predictor: Option<usize>,
    ) -> PyResult<Array<'py, f64>> {
        self.check_index(index)?;
        let series = self.panel.series(index);
        require(predictor < Some(series.predictors.len()), "there is no such predictor")?;
        Ok(PyArray1::from_slice(py, predictor.map_or(series.target, |column| series.predictors[column])))
    }

    /// A series' capacity at each of `rows` rows from its start, if it has any.
    fn capacities<'py>(
        &self,
        py: Python<'py>,
        index: usize,
        rows: usize,
    ) -> PyResult<Option<Array<'py, f64>>> {
        self.check_index(index)?;
        let capacity = self.panel.series(index).capacity;
        Ok(capacity.map(|capacity| PyArray1::from_iter(py, (0..rows).map(|row| capacity.at(row)))))
    }

    /// For each series: whether it has no values, and is forecast from like series.
    fn launches<'py>(&self, py: Python<'py>) -> Array<'py, bool> {
        PyArray1::from_iter(py, (0..self.panel.len()).map(|index| self.panel.is_launch(index)))
    }

    /// The hash of a series' value for each attribute.
    fn attributes(&self, index: usize) -> PyResult<Vec<u64>> {
        self.check_index(index)?;
        Ok(self.panel.attributes(index).iter().map(|value| value.hash).collect())
    }

    fn with_attributes(&self, attributes: Vec<ingest::Attribute<'_>>) -> PyResult<Self> {
        let values = ingest::attribute_values(&attributes, self.panel.names().len())?;
        let names = attributes.into_iter().map(|attribute| attribute.name).collect();
        Ok(self.panel.clone().with_attributes(names, values).into())
    }

    /// Each id's first value of a predictor, or NaN. With `only`, it is None if any id has another.
    fn first_values<'py>(
        &self,
        py: Python<'py>,
        predictor: usize,
        only: bool,
    ) -> PyResult<Option<Array<'py, f64>>> {
        require(predictor < self.panel.schema().predictors.len(), "there is no such predictor")?;
        Ok(self.panel.first_values(predictor, only).map(|values| values.into_pyarray(py)))
    }

    fn calendar(&self, index: usize) -> PyResult<calendars::PyCalendar> {
        self.check_index(index)?;
        Ok(calendars::PyCalendar(self.panel.calendar(index).clone()))
    }

    /// The first and the last local day that any series has or forecasts.
    fn day_span(&self) -> Option<(i32, i32)> {
        self.panel.day_span()
    }

    /// For each of all series' steps: the series, the position, and whether the user asked for it.
    fn forecast_rows<'py>(&self, py: Python<'py>) -> PyResult<ForecastRows<'py>> {
        let rows = (0..self.panel.len()).map(|index| self.panel.steps(index).len()).sum();
        let mut series = limits::room_for(rows).map_err(raise)?;
        let mut positions = limits::room_for(rows).map_err(raise)?;
        let mut wanted = limits::room_for(rows).map_err(raise)?;
        for index in 0..self.panel.len() {
            let (origin, steps) = (self.panel.origin(index), self.panel.steps(index));
            series.extend(steps.clone().map(|_| index as i64));
            positions.extend(steps.clone().map(|step| origin + step as i64));
            wanted.extend(steps.map(|step| self.panel.is_wanted(index, step)));
        }
        Ok((series.into_pyarray(py), positions.into_pyarray(py), wanted.into_pyarray(py)))
    }

    /// The stamp of each series at its position: on the local clock if `wall`, else in UTC.
    fn stamps<'py>(
        &self,
        py: Python<'py>,
        series: PyReadonlyArray1<i64>,
        positions: PyReadonlyArray1<i64>,
        wall: bool,
    ) -> PyResult<Array<'py, i64>> {
        let (series, positions) = (series.as_slice()?, positions.as_slice()?);
        let known = series.iter().all(|&index| (index as usize) < self.panel.len());
        require(known && series.len() == positions.len(), "each position needs a series of the panel")?;
        Ok(self.panel.stamps(series, positions, wall).map_err(raise)?.into_pyarray(py))
    }

    /// `of_id` says which of `distinct` each id has. It is empty if all have the first.
    fn with_calendars(
        &self,
        distinct: Vec<calendars::PyCalendar>,
        of_id: PyReadonlyArray1<u32>,
    ) -> PyResult<Self> {
        let distinct = distinct.into_iter().map(|calendar| calendar.0).collect();
        let calendars = Calendars::new(distinct, of_id.as_slice()?.to_vec());
        require(calendars.is_sound(self.panel.names().len()), "each id needs a sound calendar")?;
        Ok(self.panel.clone().with_calendars(calendars).into())
    }

    /// Series with nothing to forecast look as far ahead as they did in an `earlier` panel.
    fn with_steps_of(&self, earlier: &Self) -> PyResult<Self> {
        Ok(self.panel.with_steps_of(&earlier.panel).map_err(raise)?.into())
    }

    fn without_steps(&self, indices: Vec<usize>) -> PyResult<Self> {
        require_rising(&indices, self.panel.len()).map(|()| self.panel.without_steps(&indices).into())
    }

    /// The predictors that can act on rivals, each with whether it is a price. `groups` has each series' own.
    fn levers(&self, groups: Vec<usize>) -> PyResult<Vec<(usize, bool)>> {
        self.check_groups(&groups)?;
        Ok(self.panel.levers(&groups).into_iter().map(|lever| (lever.predictor, lever.is_price)).collect())
    }

    fn with_rivals(
        &self,
        py: Python<'_>,
        groups: Vec<usize>,
        levers: Vec<(usize, bool)>,
        threads: Option<usize>,
    ) -> PyResult<Self> {
        self.check_groups(&groups)?;
        require(
            levers.iter().all(|lever| lever.0 < self.panel.schema().predictors.len()),
            "there is no such predictor",
        )?;
        let levers = levers.into_iter().map(|(predictor, is_price)| Lever { predictor, is_price }).collect();
        run(py, threads, None, |_| Ok(self.panel.with_rivals(&groups, levers).into()))
    }

    fn with_empty_predictors(&self, names: Vec<String>) -> Self {
        self.panel.with_empty_predictors(names).into()
    }

    fn with_leaders(&self, names: Vec<String>, links: Vec<[usize; 3]>) -> PyResult<Self> {
        let is_sound = |&[follower, name, leader]: &[usize; 3]| {
            follower.max(leader) < self.panel.len() && name < names.len()
        };
        require(links.iter().all(is_sound), "there is no such series")?;
        Ok(self.panel.with_leaders(names, &links).into())
    }

    fn with_issues(&self, py: Python<'_>, issues: IssueArrays<'_>, threads: Option<usize>) -> PyResult<Self> {
        let issues = issues.checked(&self.panel)?;
        run(py, threads, None, |_| Ok(self.panel.with_issues(issues).into()))
    }

    fn tail(&self, rows: usize) -> PyResult<Self> {
        Ok(self.panel.tail(rows).map_err(raise)?.into())
    }

    fn select(&self, indices: Vec<usize>) -> PyResult<Self> {
        require_rising(&indices, self.panel.len()).map(|()| self.panel.select(&indices).into())
    }

    fn select_predictors(&self, indices: Vec<usize>) -> PyResult<Self> {
        require_rising(&indices, self.panel.schema().predictors.len())?;
        Ok(self.panel.select_predictors(&indices).into())
    }

    /// `reach` holds each series' predictors in turn. Gives the panel, the series kept and the actuals.
    fn cut<'py>(
        &self,
        py: Python<'py>,
        cutoffs: PyReadonlyArray1<i64>,
        reach: PyReadonlyArray1<i64>,
        length: Option<&str>,
        gap: Option<&str>,
    ) -> PyResult<(Self, Array<'py, i64>, Array<'py, f64>)> {
        let (cutoffs, reach, width) =
            (cutoffs.as_slice()?, reach.as_slice()?, self.panel.schema().predictors.len());
        let fits = cutoffs.len() == self.panel.len() && reach.len() == width * cutoffs.len();
        require(fits, "each series needs a cutoff, and a reach for each predictor")?;
        let cut =
            self.panel.cut(cutoffs, &|series, column| reach[series * width + column], &horizon(length, gap)?);
        let cut = cut.map_err(raise)?;
        let kept = PyArray1::from_iter(py, cut.kept.into_iter().map(|index| index as i64));
        Ok((cut.panel.into(), kept, cut.actual.into_pyarray(py)))
    }
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("MAX_STEPS", limits::MAX_STEPS)?;
    module.add("MAX_FORECAST_ROWS", limits::MAX_FORECAST_ROWS)?;
    module.add("MAX_EVENT_DAYS", MAX_EVENT_DAYS)?;
    module.add_class::<calendars::PyCalendar>()?;
    module.add_class::<ingest::Built>()?;
    rows::register(module)?;
    survey::register(module)?;
    module.add_class::<PyPanel>()?;
    module.add_class::<PyGrid>()?;
    module.add_function(wrap_pyfunction!(ingest::build_panel, module)?)?;
    module.add_function(wrap_pyfunction!(time::is_zone, module)?)?;
    module.add_function(wrap_pyfunction!(time::wall_times, module)?)?;
    module.add_function(wrap_pyfunction!(time::check_span, module)?)?;
    module.add_function(wrap_pyfunction!(time::parse_dates, module)?)
}

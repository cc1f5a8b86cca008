//! Grids, spans and dates in text.

use super::{Array, require};
use crate::call::raise;
use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use tercet_core::Error;
use tercet_core::saved::v3::panel::GridRecord;
use tercet_core::time::{self, CALENDAR, Clock, Grid, NUMBERS, Span, Unreadable, Zone};

#[pyclass(name = "Grid", module = "tercet._core", frozen, eq)]
#[derive(PartialEq)]
pub struct PyGrid {
    pub grid: Grid,
}

#[pymethods]
impl PyGrid {
    /// Reads what `to_json` wrote, and refuses anything else.
    #[new]
    fn new(json: &str) -> PyResult<Self> {
        let unreadable =
            |cause| raise(Error::Format(format!("the saved time grid cannot be read ({cause}): fit again")));
        let record: GridRecord = serde_json::from_str(json).map_err(unreadable)?;
        Ok(Self { grid: record.restore().map_err(raise)? })
    }

    fn to_json(&self) -> PyResult<String> {
        serde_json::to_string(&GridRecord::of(&self.grid))
            .map_err(|cause| raise(Error::Format(cause.to_string())))
    }

    fn __getnewargs__(&self) -> PyResult<(String,)> {
        Ok((self.to_json()?,))
    }

    fn __str__(&self) -> String {
        self.grid.describe()
    }

    #[getter]
    fn zone(&self) -> Option<&str> {
        self.grid.zone().map(Zone::name)
    }

    #[getter]
    fn step_seconds(&self) -> Option<f64> {
        self.grid.step_seconds()
    }

    #[getter]
    fn per_day(&self) -> Option<usize> {
        self.grid.per_day()
    }

    #[getter]
    fn per_week(&self) -> Option<usize> {
        self.grid.per_week()
    }

    #[getter]
    fn season(&self) -> usize {
        self.grid.season()
    }

    fn slot_text(&self, slot: u32) -> String {
        self.grid.slot_text(slot)
    }

    fn position_text(&self, position: i64) -> String {
        self.grid.position_text(position)
    }

    /// The day, slot, second, weekday, month and day of the month of `count` positions.
    fn moments(&self, start: i64, count: usize) -> Vec<(i32, u32, u32, u8, u8, u8)> {
        let moments = self.grid.moments(start, count).into_iter();
        moments.map(|at| (at.day, at.slot, at.second, at.weekday, at.month, at.day_of_month)).collect()
    }

    /// The last position at or before a stamp, which is on the local clock if `wall`.
    fn floor(&self, stamp: i64, wall: bool) -> PyResult<i64> {
        require(
            if self.grid.has_calendar() { CALENDAR } else { NUMBERS }.contains(&stamp),
            "a stamp is out of range",
        )?;
        let stamp = if wall { Clock::new(self.grid.zone()).instant(stamp) } else { stamp };
        Ok(self.grid.cursor().ceiling(stamp + 1) - 1)
    }

    /// The stamp of the position that each stamp counts for. One that has none stays as it is. All are in UTC.
    fn snapped<'py>(&self, py: Python<'py>, stamps: PyReadonlyArray1<i64>) -> PyResult<Array<'py, i64>> {
        let (stamps, mut cursor) = (stamps.as_slice()?, self.grid.cursor());
        let range = if self.grid.has_calendar() { CALENDAR } else { NUMBERS };
        require(stamps.iter().all(|stamp| range.contains(stamp)), "a stamp is out of range")?;
        let snapped = |&stamp: &i64| cursor.position(stamp).map_or(stamp, |position| cursor.stamp(position));
        Ok(PyArray1::from_iter(py, stamps.iter().map(snapped)))
    }

    /// A stamp in UTC, as messages print it.
    fn stamp_text(&self, stamp: i64) -> PyResult<String> {
        require(
            if self.grid.has_calendar() { CALENDAR } else { NUMBERS }.contains(&stamp),
            "a stamp is out of range",
        )?;
        Ok(self.grid.stamp_text(stamp))
    }

    /// The steps by which a series' rows may be late, before a hierarchy takes it to have ended.
    #[getter]
    fn longest_delay(&self) -> i64 {
        tercet_core::panel::longest_delay(&self.grid)
    }

    /// How many steps the span given as `option` holds, from a position on.
    fn count(&self, option: &str, span: &str, position: i64) -> PyResult<i64> {
        require(NUMBERS.contains(&position), "a position is out of range")?;
        let span = Span::parse(option, span).map_err(raise)?;
        tercet_core::panel::count_steps(option, &span, &self.grid, position).map_err(raise)
    }
}

#[pyfunction]
pub fn check_span(option: &str, text: &str) -> PyResult<()> {
    Span::parse(option, text).map(drop).map_err(raise)
}

#[pyfunction]
pub fn is_zone(name: String) -> bool {
    Zone::try_from(name).is_ok()
}

/// Instants on the clock of a zone.
#[pyfunction]
pub fn wall_times(zone: String, instants: Vec<i64>) -> PyResult<Vec<i64>> {
    let zone = Zone::try_from(zone).map_err(raise)?;
    let mut clock = Clock::new(Some(&zone));
    Ok(instants.into_iter().map(|instant| clock.wall(instant)).collect())
}

#[derive(IntoPyObject)]
pub enum Parsed<'py> {
    /// The stamps, their zone, whether there were days and times, and whether the day came first.
    Dates((Array<'py, i64>, Option<String>, bool, bool, Option<bool>)),
    /// The kind of trouble, and the index of a text that shows it.
    Unreadable((&'static str, usize)),
}

#[pyfunction]
pub fn parse_dates<'py>(py: Python<'py>, texts: Vec<PyBackedStr>, dayfirst: Option<bool>) -> Parsed<'py> {
    let texts: Vec<&str> = texts.iter().map(|text| &**text).collect();
    match time::parse_dates(&texts, dayfirst) {
        Ok(dates) => Parsed::Dates((
            dates.stamps.into_pyarray(py),
            dates.zone,
            dates.has_days,
            dates.has_times,
            dates.dayfirst,
        )),
        Err(Unreadable::NotADate(index)) => Parsed::Unreadable(("not a date", index)),
        Err(Unreadable::Ambiguous(index)) => Parsed::Unreadable(("ambiguous", index)),
        Err(Unreadable::NoOffset(index)) => Parsed::Unreadable(("no offset", index)),
        Err(Unreadable::UnclearZone(index)) => Parsed::Unreadable(("unclear zone", index)),
        Err(Unreadable::NoYear(index)) => Parsed::Unreadable(("no year", index)),
    }
}

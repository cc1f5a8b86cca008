//! Calendars, as `tercet.tables.calendars` makes them.

use pyo3::prelude::*;
use std::collections::HashMap;
use std::sync::Arc;
use tercet_core::calendar::{Calendar, Country, Event, NamedDay};

/// `tercet.tables.events.Event`.
#[derive(FromPyObject)]
struct EventRow {
    day: i32,
    name: String,
    before: u16,
    after: u16,
}

#[pyclass(name = "Calendar", module = "tercet._core", frozen, eq, from_py_object)]
#[derive(Clone, PartialEq)]
pub struct PyCalendar(pub Calendar);

#[pymethods]
impl PyCalendar {
    /// One with no country and no events.
    #[new]
    fn new() -> Self {
        Self(Calendar::default())
    }

    /// `weekend` has a bit for each weekday from Monday up, and `exceptions` are the days that break that rule.
    #[staticmethod]
    fn of_country(weekend: u8, exceptions: Vec<i32>, holidays: Vec<(i32, String)>) -> Self {
        let mut names = HashMap::new();
        let named = |(day, name): (i32, String)| {
            let name: &Arc<str> = names.entry(name).or_insert_with_key(|name| name.as_str().into());
            NamedDay { day, name: name.clone() }
        };
        let country = Country::new(weekend, exceptions, holidays.into_iter().map(named).collect());
        Self(Calendar::new(Some(Arc::new(country)), Vec::new()))
    }

    /// The same with more events.
    fn with_events(&self, events: Vec<EventRow>) -> Self {
        let event = |row: EventRow| Event {
            day: row.day,
            name: row.name.into(),
            before: row.before,
            after: row.after,
        };
        let all = self.0.events().iter().cloned().chain(events.into_iter().map(event));
        Self(Calendar::new(self.0.country().cloned(), all.collect()))
    }

    fn is_working_day(&self, day: i32) -> bool {
        self.0.is_working_day(day)
    }

    /// The day and the name of each.
    fn holidays(&self) -> Vec<(i32, &str)> {
        self.0.holidays().iter().map(|holiday| (holiday.day, &*holiday.name)).collect()
    }

    /// The day and the name of each, and the days before and after.
    fn events(&self) -> Vec<(i32, &str, u16, u16)> {
        self.0.events().iter().map(|event| (event.day, &*event.name, event.before, event.after)).collect()
    }
}

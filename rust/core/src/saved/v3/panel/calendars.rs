//! The records of a panel's calendars. A country, an event or a name that several share is written once.

use crate::Result;
use crate::calendar::{Calendar, Calendars, Country, Event, NamedDay};
use crate::error::damaged;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use std::hash::Hash;
use std::sync::Arc;

#[derive(Serialize, Deserialize)]
pub(super) struct CalendarsRecord {
    /// Those of holidays and events, which give their index here.
    names: Vec<String>,
    countries: Vec<CountryRecord>,
    events: Vec<EventRecord>,
    distinct: Vec<CalendarRecord>,
    of_id: Vec<u32>,
}

#[derive(Serialize, Deserialize)]
struct CountryRecord {
    weekend: u8,
    exceptions: Vec<i32>,
    holiday_days: Vec<i32>,
    holiday_names: Vec<usize>,
}

#[derive(Serialize, Deserialize)]
struct EventRecord {
    day: i32,
    name: usize,
    before: u16,
    after: u16,
}

/// Indices into the lists of `CalendarsRecord`.
#[derive(Serialize, Deserialize)]
struct CalendarRecord {
    country: Option<usize>,
    events: Vec<usize>,
}

/// The index in `records` of the one for `key`, which is made at first need.
fn index_of<K: Hash + Eq, R>(
    key: K,
    known: &mut FxHashMap<K, usize>,
    records: &mut Vec<R>,
    make: impl FnOnce() -> R,
) -> usize {
    *known.entry(key).or_insert_with(|| {
        records.push(make());
        records.len() - 1
    })
}

fn at<T: Clone>(values: &[T], index: usize) -> Result<T> {
    values.get(index).cloned().ok_or_else(|| damaged("a calendar refers to nothing"))
}

impl CalendarsRecord {
    pub fn of(calendars: &Calendars) -> Self {
        let (mut names, mut countries, mut events) = (Vec::new(), Vec::new(), Vec::new());
        let (mut known_names, mut known_countries, mut known_events) = Default::default();
        let mut name_index =
            |name: &Arc<str>| index_of(name.clone(), &mut known_names, &mut names, || name.to_string());
        let mut distinct = Vec::new();
        for calendar in calendars.distinct() {
            let country = calendar.country().map(|country| {
                index_of(Arc::as_ptr(country), &mut known_countries, &mut countries, || CountryRecord {
                    weekend: country.weekend(),
                    exceptions: country.exceptions().to_vec(),
                    holiday_days: country.holidays().iter().map(|holiday| holiday.day).collect(),
                    holiday_names: country
                        .holidays()
                        .iter()
                        .map(|holiday| name_index(&holiday.name))
                        .collect(),
                })
            });
            let own_events = calendar.events().iter().map(|event| {
                let Event { day, before, after, .. } = *event;
                let record = || EventRecord { day, name: name_index(&event.name), before, after };
                index_of(event, &mut known_events, &mut events, record)
            });
            distinct.push(CalendarRecord { country, events: own_events.collect() });
        }
        Self { names, countries, events, distinct, of_id: calendars.of_id().to_vec() }
    }

    pub fn restore(self) -> Result<Calendars> {
        let names: Vec<Arc<str>> = self.names.into_iter().map(Arc::from).collect();
        let mut countries = Vec::new();
        for record in self.countries {
            let pairs = record.holiday_days.iter().zip(record.holiday_names);
            let holidays = pairs.map(|(&day, name)| Ok(NamedDay { day, name: at(&names, name)? }));
            countries.push(Arc::new(Country::new(
                record.weekend,
                record.exceptions,
                holidays.collect::<Result<_>>()?,
            )));
        }
        let mut events = Vec::new();
        for EventRecord { day, name, before, after } in self.events {
            events.push(Event { day, name: at(&names, name)?, before, after });
        }
        let mut distinct = Vec::new();
        for record in self.distinct {
            let country = record.country.map(|index| at(&countries, index)).transpose()?;
            let own_events = record.events.iter().map(|&index| at(&events, index));
            distinct.push(Calendar::new(country, own_events.collect::<Result<_>>()?));
        }
        Ok(Calendars::new(distinct, self.of_id))
    }
}

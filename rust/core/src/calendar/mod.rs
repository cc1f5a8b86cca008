//! Weekends, named holidays and events, by local day (`Moment::day`).
//!
//! The table's reader makes them from `country=` and `events=`. Each series of a panel has one `Calendar`.

mod country;

pub use country::{Country, NamedDay};

use rustc_hash::FxHashMap;
use std::sync::Arc;

/// The most days that an event reaches before or after its own.
pub const MAX_EVENT_DAYS: u16 = 366;

/// A row of `events=`.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Event {
    pub day: i32,
    pub name: Arc<str>,
    /// How many days before and after `day` it acts as well.
    pub before: u16,
    pub after: u16,
}

/// With no country, there are no holidays, and the weekend is Saturday and Sunday.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Calendar {
    country: Option<Arc<Country>>,
    events: Vec<Event>,
}

impl Calendar {
    pub fn new(country: Option<Arc<Country>>, mut events: Vec<Event>) -> Self {
        events.sort_unstable();
        events.dedup();
        Self { country, events }
    }

    pub fn country(&self) -> Option<&Arc<Country>> {
        self.country.as_ref()
    }

    pub fn has_country(&self) -> bool {
        self.country.is_some()
    }

    /// By the custom of that date. A weekend day that was made a working day is none.
    pub fn is_weekend(&self, day: i32) -> bool {
        match &self.country {
            Some(country) => country.is_weekend(day),
            None => country::is_among(Country::SATURDAY_AND_SUNDAY, day),
        }
    }

    pub fn is_holiday(&self, day: i32) -> bool {
        self.holidays().binary_search_by_key(&day, |holiday| holiday.day).is_ok()
    }

    pub fn is_working_day(&self, day: i32) -> bool {
        !self.is_weekend(day) && !self.is_holiday(day)
    }

    /// The public holidays around the panel's span, sorted by day. Several may share one.
    pub fn holidays(&self) -> &[NamedDay] {
        self.country.as_ref().map_or(&[], |country| country.holidays())
    }

    /// All of the series' events, past and future, sorted by day.
    pub fn events(&self) -> &[Event] {
        &self.events
    }
}

/// The calendars of a panel's ids.
#[derive(Debug, Clone, PartialEq)]
pub struct Calendars {
    distinct: Vec<Calendar>,
    /// Which of them each id has. It is empty if all have the first.
    of_id: Vec<u32>,
}

impl Default for Calendars {
    fn default() -> Self {
        Self::new(vec![Calendar::default()], Vec::new())
    }
}

impl Calendars {
    pub fn new(distinct: Vec<Calendar>, of_id: Vec<u32>) -> Self {
        Self { distinct, of_id }
    }

    /// From the calendar of each id in turn.
    pub fn of_each(calendars: &[&Calendar]) -> Self {
        if calendars.is_empty() {
            return Self::default();
        }
        let (mut distinct, mut of_id) = (Vec::new(), Vec::new());
        // Most ids share the very same calendar, whose address is much quicker to hash than its days.
        let (mut by_address, mut by_content) = (FxHashMap::default(), FxHashMap::default());
        for &calendar in calendars {
            let index = by_address.entry(std::ptr::from_ref(calendar)).or_insert_with(|| {
                *by_content.entry(calendar).or_insert_with(|| {
                    distinct.push(calendar.clone());
                    distinct.len() as u32 - 1
                })
            });
            of_id.push(*index);
        }
        Self { distinct, of_id }
    }

    pub fn distinct(&self) -> &[Calendar] {
        &self.distinct
    }

    pub fn of_id(&self) -> &[u32] {
        &self.of_id
    }

    pub fn index_of(&self, id: usize) -> usize {
        self.of_id.get(id).map_or(0, |&index| index as usize)
    }

    /// Whether these can serve a panel of `ids` ids.
    pub fn is_sound(&self, ids: usize) -> bool {
        let is_date =
            |day: i32| crate::time::CALENDAR.contains(&i64::from(day).saturating_mul(crate::time::DAY));
        let is_sound_event =
            |event: &Event| is_date(event.day) && event.before.max(event.after) <= MAX_EVENT_DAYS;
        let mut countries: Vec<&Arc<Country>> = self.distinct.iter().filter_map(Calendar::country).collect();
        countries.sort_unstable_by_key(|country| Arc::as_ptr(country));
        countries.dedup_by_key(|country| Arc::as_ptr(country));
        !self.distinct.is_empty()
            && [0, ids].contains(&self.of_id.len())
            && self.of_id.iter().all(|&index| (index as usize) < self.distinct.len())
            && self.distinct.iter().flat_map(Calendar::events).all(is_sound_event)
            && countries.iter().flat_map(|country| country.holidays()).all(|holiday| is_date(holiday.day))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// 2 January 1970.
    const FRIDAY: i32 = 1;

    #[test]
    fn a_country_has_its_own_weekend_and_moved_working_days() {
        let holidays = vec![NamedDay { day: FRIDAY + 3, name: "Feast".into() }];
        let country = Country::new(0b011_0000, vec![FRIDAY + 1], holidays);
        let calendar = Calendar::new(Some(Arc::new(country)), Vec::new());
        let working =
            |calendar: &Calendar| [0, 1, 2, 3, 8].map(|later| calendar.is_working_day(FRIDAY + later));
        assert_eq!(working(&calendar), [false, true, true, false, false]);
        assert_eq!(working(&Calendar::default()), [true, false, false, true, false]);
    }

    #[test]
    fn equal_calendars_are_kept_once() {
        let sale = || Calendar::new(None, vec![Event { day: 9, name: "sale".into(), before: 0, after: 1 }]);
        let calendars = Calendars::of_each(&[&sale(), &Calendar::default(), &sale()]);
        assert_eq!((calendars.distinct().len(), calendars.of_id()), (2, &[0, 1, 0][..]));
    }
}

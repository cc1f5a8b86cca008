//! The days off of one country or region.

use std::sync::Arc;

/// A public holiday. Its name is in English, and the same in every year.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NamedDay {
    pub day: i32,
    pub name: Arc<str>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Country {
    /// A bit for each day of today's weekend, the lowest for Monday.
    weekend: u8,
    /// The sorted days that break that rule: moved working days, and those of an earlier weekend.
    exceptions: Vec<i32>,
    holidays: Vec<NamedDay>,
}

impl Country {
    pub const SATURDAY_AND_SUNDAY: u8 = 0b110_0000;

    pub fn new(weekend: u8, mut exceptions: Vec<i32>, mut holidays: Vec<NamedDay>) -> Self {
        exceptions.sort_unstable();
        holidays.sort_unstable();
        holidays.dedup();
        Self { weekend, exceptions, holidays }
    }

    pub fn weekend(&self) -> u8 {
        self.weekend
    }

    pub fn exceptions(&self) -> &[i32] {
        &self.exceptions
    }

    pub fn holidays(&self) -> &[NamedDay] {
        &self.holidays
    }

    pub(super) fn is_weekend(&self, day: i32) -> bool {
        is_among(self.weekend, day) != self.exceptions.binary_search(&day).is_ok()
    }
}

/// Whether a day falls on one of `weekdays`, which has a bit for each.
pub(super) fn is_among(weekdays: u8, day: i32) -> bool {
    weekdays >> crate::time::weekday(day.into()) & 1 == 1
}

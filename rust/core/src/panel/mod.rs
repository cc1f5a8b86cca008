//! Many series on one grid: what every algorithm takes. `ingest` builds a panel from a table's rows.

mod capacity;
mod categories;
mod derived;
mod ingest;
mod issues;
mod join;
pub mod limits;
mod moments;
mod rivals;
mod schema;
mod slice;
mod steps;
mod sums;
#[cfg(test)]
pub(crate) mod testing;
mod validate;
mod windows;

pub use capacity::{Capacity, CapacitySource};
pub use ingest::{
    Aggregate, Built, Column, Coverage, Instants, MissingRows, NO_SERIES, Numbers, Request, Rows, Skipped,
    Spacing, Stamps, Whole, build, instants, is_code, without_codes,
};
pub use issues::{Issues, Paths};
pub use rivals::Lever;
use schema::Role;
pub use schema::{Kind, Predictor, Schema};
pub use slice::Cut;
pub use steps::{Horizon, Start, count_steps};
pub use sums::bridged;
pub use windows::{Window, longest_delay};

use crate::Result;
use crate::calendar::{Calendar, Calendars};
use crate::time::{Cursor, Grid};
use std::ops::Range;
use std::sync::Arc;

/// A series' value of an id's part, or of a column that is constant within each series.
#[derive(Debug, Clone, Copy)]
pub struct AttributeValue {
    /// A stable hash of its text.
    pub hash: u64,
    /// NaN unless it is a number.
    pub number: f64,
}

impl AttributeValue {
    pub const BLANK: Self = Self { hash: 0, number: f64::NAN };

    pub fn of(text: &str) -> Self {
        let number = text.parse().ok().filter(|number: &f64| number.abs() <= limits::MAX_MAGNITUDE);
        Self { hash: stable_hash([text]), number: number.unwrap_or(f64::NAN) }
    }
}

/// One series, dense on the grid, with NaN for what is missing.
#[derive(Debug, Clone)]
pub struct Series<'a> {
    /// A stable hash of the id alone: the same in any table, process or partition.
    pub key: u64,
    /// Which of `Panel::names` it has.
    pub id: usize,
    /// Which of `Schema::targets` this series holds.
    pub target_index: usize,
    /// The position of the first value of `target` and of every predictor.
    pub start: i64,
    /// From the first observed value to the last, which is the forecast's origin. Never empty. That of a
    /// launch is all blank.
    pub target: &'a [f64],
    /// Each ends with its last known value, before or after the origin, and may be empty.
    pub predictors: Vec<&'a [f64]>,
    pub capacity: Option<Capacity<'a>>,
    pub calendar: &'a Calendar,
    /// As `Panel::attributes` gives them.
    pub attributes: &'a [AttributeValue],
    /// The steps after the origin to forecast: `1..25` for 24 steps and no gap.
    pub steps: Range<usize>,
}

impl Series<'_> {
    /// The position of the last observed target.
    pub fn origin(&self) -> i64 {
        self.start + self.target.len() as i64 - 1
    }

    /// Whether it has no values, and is to be forecast from like series.
    pub fn is_launch(&self) -> bool {
        self.target[0].is_nan()
    }
}

/// What is remembered of the readings that `aggregate=` gathered into periods, to judge later ones by.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Readings {
    /// The stamp of the first reading in the last period.
    pub last_period_from: i64,
    /// How many a period usually has, or 0 if they are not evenly spaced.
    pub per_period: usize,
}

/// All about a series but its values.
#[derive(Debug, Clone)]
pub(crate) struct Entry {
    /// Which of `Panel::names` it has.
    pub id: usize,
    pub target_index: usize,
    pub start: i64,
    /// The position of its last target in `data`: the origin, or an excluded row after it.
    pub last_value: i64,
    /// The position of its last row in `data`, whose target may be blank.
    pub last_row: i64,
    pub steps: Range<usize>,
    /// The steps that the user asked for, where those are not all of `steps`.
    pub picks: Option<Box<[usize]>>,
    /// Its own anchor, where that is not the panel's.
    pub grid: Option<Arc<Grid>>,
    pub readings: Option<Readings>,
}

/// Clones, selections and cuts share their values.
#[derive(Debug, Clone)]
pub struct Panel {
    pub(crate) schema: Schema,
    pub(crate) names: Arc<Vec<String>>,
    /// For each of `names` in turn, its value of each of `Schema::attributes`.
    pub(crate) attributes: Arc<Vec<AttributeValue>>,
    pub(crate) calendars: Arc<Calendars>,
    /// Sorted by id and then by target.
    pub(crate) entries: Vec<Entry>,
    /// For each series, where each of its `Schema::series_width` columns lies in `values`.
    pub(crate) extents: Vec<Range<usize>>,
    pub(crate) values: Arc<Vec<f64>>,
    pub(crate) moments: moments::MomentTable,
    pub(crate) derived: derived::Derived,
}

impl Panel {
    pub fn schema(&self) -> &Schema {
        &self.schema
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub(crate) fn extents(&self, index: usize) -> &[Range<usize>] {
        let width = self.schema.series_width();
        &self.extents[index * width..][..width]
    }

    /// Every series, sorted by id.
    pub fn series(&self, index: usize) -> Series<'_> {
        let (entry, extents) = (&self.entries[index], self.extents(index));
        let values = |extent: &Range<usize>| &self.values[extent.clone()];
        let (predictors, capacities) = extents[1..].split_at(self.schema.predictors.len());
        let capacity = match self.schema.capacity {
            Some(CapacitySource::Fixed(value)) => Some(Capacity::fixed(value)),
            Some(CapacitySource::Active(_)) => Some(Capacity::of_switch(values(&capacities[0]))),
            _ => capacities.first().map(values).and_then(Capacity::of),
        };
        Series {
            key: self.key(index),
            id: entry.id,
            target_index: entry.target_index,
            start: entry.start,
            target: values(&extents[0]),
            predictors: predictors.iter().map(values).collect(),
            capacity,
            calendar: self.calendar(index),
            attributes: self.attributes(index),
            steps: entry.steps.clone(),
        }
    }

    /// `Series::key`. A wide table's column has the key that its name would have as an id.
    pub fn key(&self, index: usize) -> u64 {
        let entry = &self.entries[index];
        stable_hash(self.schema.name_parts(&self.names[entry.id], Some(entry.target_index)))
    }

    /// `Series::start`.
    pub fn start(&self, index: usize) -> i64 {
        self.entries[index].start
    }

    /// `Series::origin`.
    pub fn origin(&self, index: usize) -> i64 {
        self.start(index) + self.extents(index)[0].len() as i64 - 1
    }

    /// `Series::steps`.
    pub fn steps(&self, index: usize) -> Range<usize> {
        self.entries[index].steps.clone()
    }

    /// `Series::is_launch`.
    pub fn is_launch(&self, index: usize) -> bool {
        self.values[self.extents(index)[0].start].is_nan()
    }

    /// Whether the user asked for a step. `future` may pick only some of `Series::steps`.
    pub fn is_wanted(&self, index: usize, step: usize) -> bool {
        self.entries[index].picks.as_ref().is_none_or(|picks| picks.binary_search(&step).is_ok())
    }

    /// The last position at which any series has a target, even an excluded one.
    pub fn last_observed(&self) -> Option<i64> {
        (0..self.len())
            .filter(|&index| !self.is_launch(index))
            .map(|index| self.entries[index].last_value)
            .max()
    }

    /// A series' value for each of `Schema::attributes`.
    pub fn attributes(&self, index: usize) -> &[AttributeValue] {
        let width = self.schema.attributes.len();
        &self.attributes[self.entries[index].id * width..][..width]
    }

    /// The same series with other attributes. `values` has those of each id in turn.
    pub fn with_attributes(mut self, names: Vec<String>, values: Vec<AttributeValue>) -> Self {
        assert_eq!(values.len(), names.len() * self.names.len());
        self.schema.attributes = names;
        self.attributes = Arc::new(values);
        self
    }

    /// The weekends, holidays and events of a series.
    pub fn calendar(&self, index: usize) -> &Calendar {
        &self.calendars.distinct()[self.calendar_index(index)]
    }

    /// The same for series that share a calendar, in this panel and in any selection of it.
    pub fn calendar_index(&self, index: usize) -> usize {
        self.calendars.index_of(self.entries[index].id)
    }

    pub fn with_calendars(self, calendars: Calendars) -> Self {
        Self { calendars: Arc::new(calendars), ..self }
    }

    /// How messages name a series, such as `series 'A'`.
    pub fn label(&self, index: usize) -> String {
        let entry = &self.entries[index];
        self.schema.label(&self.names[entry.id], Some(entry.target_index))
    }

    /// Which of the table's ids a series has, and which of its targets.
    pub fn identity(&self, index: usize) -> (usize, usize) {
        (self.entries[index].id, self.entries[index].target_index)
    }

    /// The ids that `identity` counts through, as text.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// The grid that gives a series its stamps. It differs from the schema's in its anchor at most.
    pub fn grid_of(&self, index: usize) -> &Grid {
        self.entries[index].grid.as_deref().unwrap_or(&self.schema.grid)
    }

    /// The stamp of each of `series` at its position: on the local clock if `wall`, else in UTC.
    pub fn stamps(&self, series: &[i64], positions: &[i64], wall: bool) -> Result<Vec<i64>> {
        // Most series are forecast for the same few positions, and the stamp of a month is slow to find.
        const REMEMBERED: usize = 256;
        let mut known = [None; REMEMBERED];
        let mut shared = self.schema.grid.cursor();
        let at =
            |cursor: &mut Cursor, position| if wall { cursor.wall(position) } else { cursor.stamp(position) };
        let mut stamps = limits::room_for(series.len())?;
        for (&index, &position) in series.iter().zip(positions) {
            let memory = &mut known[position as usize % REMEMBERED];
            stamps.push(match (&self.entries[index as usize].grid, *memory) {
                (Some(own), _) => at(&mut own.cursor(), position),
                (None, Some((remembered, stamp))) if remembered == position => stamp,
                (None, _) => memory.insert((position, at(&mut shared, position))).1,
            });
        }
        Ok(stamps)
    }

    /// The first and the last local day that any series has or forecasts.
    pub fn day_span(&self) -> Option<(i32, i32)> {
        let first = (0..self.len()).map(|index| self.start(index)).min()?;
        let last =
            (0..self.len()).map(|index| self.origin(index) + self.steps(index).end as i64 - 1).max()?;
        let day = |position| self.schema.grid.moments(position, 1)[0].day;
        Some((day(first), day(last)))
    }
}

/// The hash of an id's parts, or of an attribute's value. Saved models rely on it, so it never changes.
pub fn stable_hash<'a>(parts: impl IntoIterator<Item = &'a str>) -> u64 {
    let fnv = |hash: u64, byte: u8| (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3);
    let hash = parts.into_iter().flat_map(|part| part.bytes().chain([0xff])).fold(0xcbf2_9ce4_8422_2325, fnv);
    // FNV alone leaves similar ids with similar high bits, and samples are drawn by key.
    let mixed = (hash ^ (hash >> 32)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    mixed ^ (mixed >> 29)
}

/// `extent` without the missing values at its end.
fn trim_end(values: &[f64], extent: Range<usize>) -> Range<usize> {
    let known = values[extent.clone()].iter().rposition(|value| !value.is_nan());
    extent.start..extent.start + known.map_or(0, |last| last + 1)
}

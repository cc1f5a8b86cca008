//! Many series on one grid: what every algorithm takes.

mod build;
mod categories;
mod checks;
mod coverage;
mod fill;
mod join;
pub mod limits;
mod merge;
mod place;
mod plan;
mod rows;
mod schema;
mod slice;
mod spacing;
mod steps;
mod sums;
mod windows;

pub use build::{Built, MissingRows, Request, Skipped, Source, build};
pub use coverage::{Coverage, Whole};
pub use merge::Aggregate;
pub use rows::{Column, NO_SERIES, Rows, Stamps};
pub use schema::{Kind, Predictor, Schema};
pub use slice::Cut;
pub use spacing::Spacing;
pub use steps::{Horizon, count_steps};
pub use sums::bridged;
pub use windows::Window;

use crate::time::{Cursor, Grid, NUMBERS};
use crate::{Error, Result};
use serde::{Deserialize, Serialize};
use std::ops::Range;
use std::sync::Arc;

/// Joins the values of several id columns into one name.
const SEPARATOR: char = '\u{1f}';

/// One series, dense on the grid, with NaN for what is missing.
#[derive(Debug, Clone)]
pub struct Series<'a> {
    /// A stable hash of the id alone: the same in any table, process or partition.
    pub key: u64,
    /// Which of `Schema::targets` this series holds.
    pub target_index: usize,
    /// The position of the first value of `target` and of every predictor.
    pub start: i64,
    /// From the first observed value to the last, which is the forecast's origin. Never empty.
    pub target: &'a [f64],
    /// Each ends with its last known value, before or after the origin, and may be empty.
    pub predictors: Vec<&'a [f64]>,
    /// The steps after the origin to forecast: `1..25` for 24 steps and no gap.
    pub steps: Range<usize>,
}

impl Series<'_> {
    /// The position of the last observed target.
    pub fn origin(&self) -> i64 {
        self.start + self.target.len() as i64 - 1
    }
}

/// All about a series but its values.
#[derive(Debug, Clone, Serialize, Deserialize)]
struct Entry {
    /// Which of `Panel::names` it has.
    id: usize,
    target_index: usize,
    start: i64,
    /// The position of its last row in `data`, whose target may be blank.
    last_row: i64,
    steps: Range<usize>,
    /// The steps that the user asked for, where those are not all of `steps`.
    picks: Option<Box<[usize]>>,
    /// Its own anchor, where that is not the panel's.
    grid: Option<Arc<Grid>>,
}

/// Clones, selections and cuts share their values. Serialising writes all that is shared, so take
/// a `tail` first.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Panel {
    schema: Schema,
    names: Arc<Vec<String>>,
    entries: Vec<Entry>,
    /// For each series, where its target and then each predictor lie in `values`.
    extents: Vec<Range<usize>>,
    values: Arc<Vec<f64>>,
    holidays: Vec<i32>,
}

impl Panel {
    pub fn schema(&self) -> &Schema {
        &self.schema
    }

    /// The public holidays of `country=` around the panel's span, as sorted `Moment::day` values.
    pub fn holidays(&self) -> &[i32] {
        &self.holidays
    }

    pub fn with_holidays(mut self, mut days: Vec<i32>) -> Self {
        days.sort_unstable();
        days.dedup();
        self.holidays = days;
        self
    }

    fn extents(&self, index: usize) -> &[Range<usize>] {
        let width = 1 + self.schema.predictors.len();
        &self.extents[index * width..][..width]
    }

    /// Every series, sorted by id.
    pub fn series(&self, index: usize) -> Series<'_> {
        let (entry, extents) = (&self.entries[index], self.extents(index));
        Series {
            key: self.key(index),
            target_index: entry.target_index,
            start: entry.start,
            target: &self.values[extents[0].clone()],
            predictors: extents[1..].iter().map(|extent| &self.values[extent.clone()]).collect(),
            steps: entry.steps.clone(),
        }
    }

    /// `Series::key`. A wide table's column has the key that its name would have as an id.
    pub fn key(&self, index: usize) -> u64 {
        let entry = &self.entries[index];
        let fnv = |hash: u64, byte: u8| (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3);
        let parts = name_parts(&self.schema, &self.names[entry.id], Some(entry.target_index));
        let hash = parts.flat_map(|part| part.bytes().chain([0xff])).fold(0xcbf2_9ce4_8422_2325, fnv);
        // FNV alone leaves similar ids with similar high bits, and samples are drawn by key.
        let mixed = (hash ^ (hash >> 32)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        mixed ^ (mixed >> 29)
    }

    /// How messages name a series, such as `series 'A'`.
    pub fn label(&self, index: usize) -> String {
        let entry = &self.entries[index];
        label(&self.schema, &self.names[entry.id], Some(entry.target_index))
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

    /// `Series::steps`.
    pub fn steps(&self, index: usize) -> Range<usize> {
        self.entries[index].steps.clone()
    }

    /// The stamp of each of `series` at its position: on the local clock if `wall`, else in UTC.
    pub fn stamps(&self, series: &[i64], positions: &[i64], wall: bool) -> Vec<i64> {
        let mut shared = self.schema.grid.cursor();
        let at =
            |cursor: &mut Cursor, position| if wall { cursor.wall(position) } else { cursor.stamp(position) };
        let stamp = |(&index, &position): (&i64, &i64)| match &self.entries[index as usize].grid {
            Some(own) => at(&mut own.cursor(), position),
            None => at(&mut shared, position),
        };
        series.iter().zip(positions).map(stamp).collect()
    }

    /// The first and the last local day that any series has or forecasts.
    pub fn day_span(&self) -> Option<(i32, i32)> {
        let last = |(index, entry): (usize, &Entry)| {
            entry.start + (self.extents(index)[0].len() + entry.steps.end) as i64
        };
        let day = |position| self.schema.grid.moments(position, 1)[0].day;
        let first = self.entries.iter().map(|entry| entry.start).min()?;
        Some((day(first), day(self.entries.iter().enumerate().map(last).max()? - 2)))
    }

    /// Whether the user asked for a step. `future` may pick only some of `Series::steps`.
    pub fn is_wanted(&self, index: usize, step: usize) -> bool {
        self.entries[index].picks.as_ref().is_none_or(|picks| picks.binary_search(&step).is_ok())
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Only the values that this panel can see are written, not all that it shares.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        postcard::to_stdvec(&self.tail(usize::MAX)).map_err(|cause| Error::Format(cause.to_string()))
    }

    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let panel: Self = postcard::from_bytes(bytes).map_err(|_| damaged())?;
        panel.validate().map(|()| panel)
    }

    /// Refuses a panel that no table could have given. Call it on any that was deserialised.
    pub fn validate(&self) -> Result<()> {
        self.schema.validate()?;
        self.entries.iter().filter_map(|entry| entry.grid.as_deref()).try_for_each(Grid::validate)?;
        let sound = self.entries.len().checked_mul(1 + self.schema.predictors.len()) == Some(self.extents.len())
            && self.extents.iter().all(|extent| self.values.get(extent.clone()).is_some())
            // Overlapping extents would let a small file stand for a vast panel.
            && self.extents.iter().map(Range::len).sum::<usize>() <= self.values.len().saturating_mul(self.schema.targets.len())
            // A value may be the sum of all of a table's rows, but no larger.
            && !self.values.iter().any(|value| value.abs() > limits::MAX_MAGNITUDE * f64::from(u32::MAX))
            && self.holidays.is_sorted()
            && self.entries.is_sorted_by(|a, b| (a.id, a.target_index) < (b.id, b.target_index))
            && (0..self.len()).all(|index| self.is_sound(index))
            && limits::check_forecast_rows(self.entries.iter().map(|entry| entry.steps.len()).sum()).is_ok();
        if sound { Ok(()) } else { Err(damaged()) }
    }

    fn is_sound(&self, index: usize) -> bool {
        let entry = &self.entries[index];
        if entry.id >= self.names.len() || entry.target_index >= self.schema.targets.len() {
            return false;
        }
        let series = self.series(index);
        let observed = |value: Option<&f64>| value.is_some_and(|value| !value.is_nan());
        let has_kind = |(values, predictor): (&&[f64], &Predictor)| match &predictor.kind {
            Kind::Categorical(names) => !values.iter().any(|&code| code < -1.0 || code >= names.len() as f64),
            Kind::Numeric | Kind::Flag => true,
        };
        NUMBERS.contains(&entry.start)
            && NUMBERS.contains(&entry.last_row)
            && self.grid_of(index).cursor().reaches(entry.start)
            && observed(series.target.first())
            && observed(series.target.last())
            && (1..=entry.steps.end).contains(&entry.steps.start)
            && entry.steps.end <= limits::MAX_STEPS + 1
            && series.predictors.iter().zip(&self.schema.predictors).all(has_kind)
    }
}

fn damaged() -> Error {
    Error::Format("the saved history is damaged: fit again".into())
}

/// The values of the id columns, and the target's name where there are several.
fn name_parts<'a>(schema: &'a Schema, name: &'a str, target: Option<usize>) -> impl Iterator<Item = &'a str> {
    let target = target.filter(|_| schema.targets.len() > 1).map(|index| schema.targets[index].as_str());
    name.split(SEPARATOR).filter(move |_| !name.is_empty()).chain(target)
}

fn label(schema: &Schema, name: &str, target: Option<usize>) -> String {
    match name_parts(schema, name, target).collect::<Vec<_>>()[..] {
        [] if schema.targets.len() > 1 => "the table".into(),
        [] => format!("series '{}'", schema.targets[0]),
        [part] => format!("series '{part}'"),
        ref parts => format!("series ('{}')", parts.join("', '")),
    }
}

/// `extent` without the missing values at its end.
fn trim_end(values: &[f64], extent: Range<usize>) -> Range<usize> {
    let known = values[extent.clone()].iter().rposition(|value| !value.is_nan());
    extent.start..extent.start + known.map_or(0, |last| last + 1)
}

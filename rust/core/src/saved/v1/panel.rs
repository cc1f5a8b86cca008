//! The records of a panel.

use crate::calendar::{Calendar, Calendars, Country, NamedDay};
use crate::time::{self, Zone};
use crate::{Result, panel, storage};
use serde::Deserialize;
use std::ops::Range;
use std::sync::Arc;

/// Reads a panel, and refuses anything else.
pub fn decode(bytes: &[u8]) -> Result<panel::Panel> {
    let panel = storage::decode::<Panel>(bytes)?.migrate()?;
    panel.validate()?;
    Ok(panel)
}

#[derive(Deserialize)]
struct Panel {
    schema: Schema,
    names: Vec<String>,
    entries: Vec<Entry>,
    extents: Vec<Range<usize>>,
    values: Vec<f64>,
    holidays: Vec<i32>,
}

#[derive(Deserialize)]
struct Schema {
    grid: Grid,
    targets: Vec<String>,
    predictors: Vec<Predictor>,
    holiday: Option<usize>,
}

#[derive(Deserialize)]
struct Predictor {
    name: String,
    kind: Kind,
    known: bool,
}

#[derive(Deserialize)]
enum Kind {
    Numeric,
    Flag,
    Categorical(Vec<String>),
}

#[derive(Deserialize)]
struct Entry {
    id: usize,
    target_index: usize,
    start: i64,
    last_row: i64,
    steps: Range<usize>,
    picks: Option<Box<[usize]>>,
    grid: Option<Grid>,
}

#[derive(Deserialize)]
struct Grid {
    axis: Axis,
    step: i64,
    phase: i64,
    snap: Snap,
    zone: Option<String>,
    opening: Option<Opening>,
}

#[derive(Deserialize)]
enum Axis {
    Numbers,
    Elapsed,
    Wall,
    Months { day: MonthDay, time: i64 },
}

#[derive(Deserialize)]
enum MonthDay {
    Day(u8),
    FirstWorkday,
    LastWorkday,
    Weekday { week: u8, weekday: u8 },
}

#[derive(Deserialize)]
enum Snap {
    Never,
    Near,
    Back,
    Forward,
}

#[derive(Deserialize)]
struct Opening {
    day: u32,
    open: Vec<u32>,
    /// It follows from the others.
    _per_day: Option<u32>,
}

impl Panel {
    fn migrate(self) -> Result<panel::Panel> {
        let targets = self.extents.iter().step_by(1 + self.schema.predictors.len());
        let mut lengths = targets.map(Range::len);
        let entries = self.entries.into_iter().map(|entry| entry.migrate(lengths.next().unwrap_or(0)));
        // Holidays had no names, and every weekend was Saturday and Sunday.
        let name: Arc<str> = "Public holiday".into();
        let holidays: Vec<_> =
            self.holidays.iter().map(|&day| NamedDay { day, name: name.clone() }).collect();
        let country = Country::new(Country::SATURDAY_AND_SUNDAY, Vec::new(), holidays);
        let calendar =
            Calendar::new(Some(Arc::new(country)).filter(|_| !self.holidays.is_empty()), Vec::new());
        Ok(panel::Panel {
            moments: Default::default(),
            derived: Default::default(),
            entries: entries.collect::<Result<_>>()?,
            schema: self.schema.migrate()?,
            names: Arc::new(self.names),
            attributes: Arc::default(),
            calendars: Arc::new(Calendars::new(vec![calendar], Vec::new())),
            extents: self.extents,
            values: Arc::new(self.values),
        })
    }
}

impl Schema {
    fn migrate(self) -> Result<panel::Schema> {
        let holiday_column = self.holiday.and_then(|index| self.predictors.get(index));
        Ok(panel::Schema {
            holiday: self.holiday,
            holiday_names: holiday_column.iter().map(|column| column.name.clone()).collect(),
            predictors: self.predictors.into_iter().map(Predictor::migrate).collect(),
            ..panel::Schema::new(self.grid.migrate()?, self.targets)
        })
    }
}

impl Predictor {
    fn migrate(self) -> panel::Predictor {
        let kind = match self.kind {
            Kind::Numeric => panel::Kind::Numeric,
            Kind::Flag => panel::Kind::Flag,
            Kind::Categorical(names) => panel::Kind::Categorical(names),
        };
        panel::Predictor { name: self.name, kind, known: self.known }
    }
}

impl Entry {
    /// `length` is that of its target.
    fn migrate(self, length: usize) -> Result<panel::Entry> {
        Ok(panel::Entry {
            id: self.id,
            target_index: self.target_index,
            start: self.start,
            last_value: self.start.saturating_add_unsigned(length as u64).saturating_sub(1),
            last_row: self.last_row,
            steps: self.steps,
            picks: self.picks,
            grid: self.grid.map(Grid::migrate).transpose()?.map(Arc::new),
            readings: None,
        })
    }
}

impl Grid {
    fn migrate(self) -> Result<time::Grid> {
        let axis = match self.axis {
            Axis::Numbers => time::Axis::Numbers,
            Axis::Elapsed => time::Axis::Elapsed,
            Axis::Wall => time::Axis::Wall,
            Axis::Months { day, time } => time::Axis::Months { day: day.migrate(), time },
        };
        let snap = match self.snap {
            Snap::Never => time::Snap::Never,
            Snap::Near => time::Snap::Near,
            Snap::Back => time::Snap::Back,
            Snap::Forward => time::Snap::Forward,
        };
        let zone = self.zone.map(Zone::from_version_1).transpose();
        let zone = zone.map_err(|cause| storage::damaged(&cause.to_string()))?;
        let opening = self.opening.map(|opening| time::Opening::of(opening.day, opening.open));
        Ok(time::Grid { axis, step: self.step, phase: self.phase, snap, zone, opening })
    }
}

impl MonthDay {
    fn migrate(self) -> time::MonthDay {
        match self {
            Self::Day(number) => time::MonthDay::Day(number),
            Self::FirstWorkday => time::MonthDay::FirstWorkday,
            Self::LastWorkday => time::MonthDay::LastWorkday,
            Self::Weekday { week, weekday } => time::MonthDay::Weekday { week, weekday },
        }
    }
}

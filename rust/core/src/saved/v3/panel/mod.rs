//! The records of a panel. Only the values that it can see are written, not all that it shares.

mod calendars;
mod grid;
mod schema;
mod values;

pub use grid::GridRecord;

use crate::error::damaged;
use crate::panel::limits::room_for;
use crate::panel::{AttributeValue, Entry, Panel, Readings};
use crate::{Error, Result, saved};
use calendars::CalendarsRecord;
use schema::SchemaRecord;
use serde::{Deserialize, Serialize};
use std::sync::Arc;
use values::ColumnRecord;

pub fn encode(panel: &Panel) -> Result<Vec<u8>> {
    let column = |column: usize| {
        let each = (0..panel.len()).map(|index| &panel.values[panel.extents(index)[column].clone()]);
        ColumnRecord::of(&each.collect::<Vec<_>>())
    };
    let record = PanelRecord {
        schema: SchemaRecord::of(&panel.schema),
        names: panel.names.to_vec(),
        attributes: panel.attributes.iter().map(|value| value.hash).collect(),
        numbers: (0..)
            .zip(panel.attributes.iter().map(|value| value.number))
            .filter(|(_, number)| !number.is_nan())
            .collect(),
        calendars: CalendarsRecord::of(&panel.calendars),
        series: SeriesRecord::of(&panel.entries),
        columns: (0..panel.schema.series_width()).map(column).collect::<Result<_>>()?,
    };
    // These records always have an encoding, so only memory can be lacking.
    saved::encode(&record)
        .map_err(|_| Error::Limit("there is no memory to save the history: use fewer series".into()))
}

/// Reads what `encode` wrote, and refuses anything else.
pub fn decode(bytes: &[u8]) -> Result<Panel> {
    let record: PanelRecord = saved::decode(bytes)?;
    let (entries, width) = (record.series.restore()?, record.columns.len());
    let counts = record.columns.iter().map(|column| column.count(entries.len()));
    let mut values = room_for(counts.sum::<Result<usize>>()?)?;
    let mut extents = vec![0..0; entries.len() * width];
    for (index, column) in record.columns.iter().enumerate() {
        let mut first = values.len();
        column.append_to(&mut values);
        for (series, &length) in column.lengths.iter().enumerate() {
            extents[series * width + index] = first..first + length;
            first += length;
        }
    }
    let mut attributes: Vec<_> =
        record.attributes.iter().map(|&hash| AttributeValue { hash, number: f64::NAN }).collect();
    for (place, number) in record.numbers {
        attributes.get_mut(place).ok_or_else(|| damaged("an attribute is out of place"))?.number = number;
    }
    let panel = Panel {
        moments: Default::default(),
        derived: Default::default(),
        schema: record.schema.restore()?,
        names: Arc::new(record.names),
        attributes: Arc::new(attributes),
        calendars: Arc::new(record.calendars.restore()?),
        entries,
        extents,
        values: Arc::new(values),
    };
    panel.validate()?;
    Ok(panel)
}

#[derive(Serialize, Deserialize)]
struct PanelRecord {
    schema: SchemaRecord,
    names: Vec<String>,
    attributes: Vec<u64>,
    /// Those of them that are numbers, each with its place. Version 2 lacks them.
    #[serde(default)]
    numbers: Vec<(usize, f64)>,
    calendars: CalendarsRecord,
    series: SeriesRecord,
    /// The targets, each predictor, and any capacities.
    columns: Vec<ColumnRecord>,
}

/// A list for each field of `Entry`, with a value for each series.
#[derive(Serialize, Deserialize)]
struct SeriesRecord {
    id: Vec<usize>,
    target: Vec<usize>,
    start: Vec<i64>,
    last_value: Vec<i64>,
    last_row: Vec<i64>,
    first_step: Vec<usize>,
    end_step: Vec<usize>,
    picks: Vec<Option<Box<[usize]>>>,
    grid: Vec<Option<Box<GridRecord>>>,
    last_period_from: Vec<Option<i64>>,
    readings_per_period: Vec<usize>,
}

impl SeriesRecord {
    fn of(entries: &[Entry]) -> Self {
        fn each<T>(entries: &[Entry], field: impl Fn(&Entry) -> T) -> Vec<T> {
            entries.iter().map(field).collect()
        }
        Self {
            id: each(entries, |entry| entry.id),
            target: each(entries, |entry| entry.target_index),
            start: each(entries, |entry| entry.start),
            last_value: each(entries, |entry| entry.last_value),
            last_row: each(entries, |entry| entry.last_row),
            first_step: each(entries, |entry| entry.steps.start),
            end_step: each(entries, |entry| entry.steps.end),
            picks: each(entries, |entry| entry.picks.clone()),
            grid: each(entries, |entry| entry.grid.as_deref().map(GridRecord::of).map(Box::new)),
            last_period_from: each(entries, |entry| entry.readings.map(|readings| readings.last_period_from)),
            readings_per_period: each(entries, |entry| {
                entry.readings.map_or(0, |readings| readings.per_period)
            }),
        }
    }

    fn restore(&self) -> Result<Vec<Entry>> {
        fn at<T: Clone>(values: &[T], index: usize) -> Result<T> {
            values.get(index).cloned().ok_or_else(|| damaged("a series lacks a field"))
        }
        let entry = |index: usize| {
            let per_period = at(&self.readings_per_period, index)?;
            let readings = at(&self.last_period_from, index)?;
            Ok(Entry {
                id: self.id[index],
                target_index: at(&self.target, index)?,
                start: at(&self.start, index)?,
                last_value: at(&self.last_value, index)?,
                last_row: at(&self.last_row, index)?,
                steps: at(&self.first_step, index)?..at(&self.end_step, index)?,
                picks: at(&self.picks, index)?,
                grid: at(&self.grid, index)?.map(|grid| grid.restore()).transpose()?.map(Arc::new),
                readings: readings.map(|last_period_from| Readings { last_period_from, per_period }),
            })
        };
        (0..self.id.len()).map(entry).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::panel::testing::Table;

    #[test]
    fn a_panel_comes_back_whole_and_a_part_of_its_bytes_is_refused() {
        let table = Table::of(&[&[1.0, f64::NAN, 3.0], &[200.0]]).with_predictor(&[0.1, 0.5, -0.0, 1e-310]);
        let panel = table.panel(2);
        let bytes = encode(&panel).unwrap();
        let back = decode(&bytes).unwrap();
        for index in 0..2 {
            assert_eq!(format!("{:?}", back.series(index)), format!("{:?}", panel.series(index)));
        }
        assert!((0..bytes.len()).all(|end| matches!(decode(&bytes[..end]), Err(Error::Format(_)))));
    }
}

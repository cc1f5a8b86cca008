//! All that a panel is built from.

use super::aggregate::Aggregate;
use super::rows::Rows;
use super::sorted::Sorted;
use crate::Result;
use crate::panel::{AttributeValue, Horizon, Panel, Schema};
use crate::time::Clues;
use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// What an absent row means.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum MissingRows {
    Zero,
    Unknown,
}

/// The way to a few rows that lie far beyond the rest of a table.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(super) struct Leap {
    /// Where the rest ends.
    pub from: i64,
    /// Whether it would add more zeros than the rest has steps.
    pub is_refused: bool,
}

/// What a part of a table cannot tell from its own rows.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct Whole {
    /// The first and the last period, each if the readings of all series cover only a part of it.
    pub(super) partial: Option<[Option<i64>; 2]>,
    pub(super) leap: Option<Leap>,
    /// Whether any series ends in rows with no target.
    pub(super) blank_ends: bool,
    /// Whether any series has a target at all.
    pub(super) observed: bool,
}

#[derive(Debug, Clone)]
pub struct Request<'a> {
    /// The ids as text, in their sorted order. A table without ids has one, which is empty.
    pub names: Arc<Vec<String>>,
    /// For each id in turn, its value of each of `Schema::attributes`.
    pub attributes: Arc<Vec<AttributeValue>>,
    pub schema: Schema,
    /// With these, the grid is found in the stamps, and takes the place of the schema's.
    pub clues: Option<Clues>,
    /// The columns that an error may suggest for `id=`, as it should print them.
    pub id_candidates: String,
    pub data: Option<Rows<'a>>,
    pub future: Option<Rows<'a>>,
    /// A panel with the same schema, whose rows go in front of each series' first row in `data`.
    pub history: Option<&'a Panel>,
    /// The distinct stamps of the rows that `history` was summed from, rising. They show how a whole period looks.
    pub stored_stamps: Vec<i64>,
    /// `future` is left from an earlier fit: it only fills blanks, and says nothing of the steps to forecast.
    pub future_is_old: bool,
    /// For each id, the stamp up to which it has reported, if that is before the table's end. Its absent rows are
    /// zeros only so far. Empty if no id is late.
    pub reported: Vec<Option<i64>>,
    /// For each id and column in turn, the last position whose value may tell a code from a true value. Empty if all may.
    pub known_until: Vec<i64>,
    pub aggregate: Option<Aggregate>,
    pub missing_rows: Option<MissingRows>,
    /// The last observed position of the whole table, where `data` is only a part of it.
    pub end: Option<i64>,
    /// What else that table's rows have settled.
    pub whole: Option<Whole>,
    pub horizon: Horizon,
    /// Whether a series with nothing to forecast is a fault.
    pub needs_steps: bool,
    /// Whether a series with no values is kept, to be forecast from the others.
    pub launches: bool,
    /// Whether a faulty series is left out, or fails the call.
    pub skip: bool,
}

/// A request's tables, by series and time.
pub(super) struct Tables<'a> {
    pub data: Option<Sorted<'a>>,
    pub future: Option<Sorted<'a>>,
}

impl<'a> Request<'a> {
    /// A request for `data` as it stands, with every option off.
    pub fn new(names: Vec<String>, schema: Schema, data: Option<Rows<'a>>) -> Self {
        Self {
            names: Arc::new(names),
            attributes: Arc::default(),
            schema,
            clues: None,
            id_candidates: String::new(),
            data,
            future: None,
            history: None,
            stored_stamps: Vec::new(),
            future_is_old: false,
            reported: Vec::new(),
            known_until: Vec::new(),
            aggregate: None,
            missing_rows: None,
            end: None,
            whole: None,
            horizon: Horizon::default(),
            needs_steps: false,
            launches: false,
            skip: false,
        }
    }

    pub(super) fn tables(&self) -> Result<Tables<'_>> {
        let zone = match &self.clues {
            Some(clues) => clues.zone.as_ref(),
            None => self.schema.grid.zone(),
        };
        let sort = |rows| Sorted::new(rows, self.names.len(), self.schema.targets.len(), zone);
        Ok(Tables {
            data: self.data.as_ref().map(sort).transpose()?,
            future: self.future.as_ref().map(sort).transpose()?,
        })
    }

    pub(super) fn reported(&self, id: usize) -> Option<i64> {
        self.reported.get(id).copied().flatten()
    }

    pub(super) fn absent_rows_are_zeros(&self) -> bool {
        self.missing_rows == Some(MissingRows::Zero)
    }

    /// Whether no newer rows take the place of stored values.
    pub(super) fn keeps_all_history(&self) -> bool {
        self.data.is_none()
    }
}

//! What holds for a whole panel.

use super::capacity::CapacitySource;
use crate::time::Grid;
use crate::{Error, Result};

/// Joins the values of several id columns into one name.
const SEPARATOR: char = '\u{1f}';

#[derive(Debug, Clone, PartialEq)]
pub enum Kind {
    Numeric,
    /// Booleans, as 0 and 1.
    Flag,
    /// Values index these sorted names. A category that is not among them is -1.
    Categorical(Vec<String>),
}

#[derive(Debug, Clone, PartialEq)]
pub struct Predictor {
    pub name: String,
    pub kind: Kind,
    /// `known=` promises its future values, whether or not the panel has them yet.
    pub known: bool,
}

/// What holds for the whole panel.
#[derive(Debug, Clone, PartialEq)]
pub struct Schema {
    pub grid: Grid,
    /// One name, or several (sorted) where each target column became a series of its own.
    pub targets: Vec<String>,
    /// Sorted by name, so that column order changes no result.
    pub predictors: Vec<Predictor>,
    /// The predictor that marks holidays. It is a `Kind::Flag`, but its values are 0 on ordinary rows, and
    /// else 1 + an index into `holiday_names`.
    pub holiday: Option<usize>,
    /// First that column's own name, which stands for a flag or an unknown name; then the names in it, sorted.
    pub holiday_names: Vec<String>,
    /// The parts of a compound id, and then the columns that are constant within each series.
    pub attributes: Vec<String>,
    pub capacity: Option<CapacitySource>,
}

/// What a table's column is for.
#[derive(Debug, Clone, Copy)]
pub(super) enum Role<'a> {
    Target,
    Predictor(&'a Kind),
    Capacity,
}

impl Schema {
    /// Targets alone.
    pub fn new(grid: Grid, targets: Vec<String>) -> Self {
        let (predictors, holiday_names, attributes) = (Vec::new(), Vec::new(), Vec::new());
        Self { grid, targets, predictors, holiday: None, holiday_names, attributes, capacity: None }
    }

    /// Refuses a schema that no table could have given. Call it on any that was deserialised.
    pub fn validate(&self) -> Result<()> {
        self.grid.validate()?;
        let has_sound_holidays = match self.holiday {
            Some(index) => index < self.predictors.len() && !self.holiday_names.is_empty(),
            None => self.holiday_names.is_empty(),
        };
        if self.targets.is_empty()
            || !has_sound_holidays
            || !self.capacity.iter().all(CapacitySource::is_sound)
        {
            return Err(Error::Format("the saved list of columns is damaged: fit again".into()));
        }
        Ok(())
    }

    pub fn has_capacity_column(&self) -> bool {
        matches!(self.capacity, Some(CapacitySource::Column { .. } | CapacitySource::Active(_)))
    }

    /// Whether the target is a share of a capacity, and not just switched on and off.
    pub fn has_shares(&self) -> bool {
        matches!(self.capacity, Some(CapacitySource::Column { .. } | CapacitySource::Fixed(_)))
    }

    /// The columns of one series: its target, the predictors, and any column of capacities.
    pub(crate) fn series_width(&self) -> usize {
        1 + self.predictors.len() + usize::from(self.has_capacity_column())
    }

    /// The columns of a table, which are those of a series with every target in front.
    pub fn column_count(&self) -> usize {
        self.targets.len() + self.series_width() - 1
    }

    pub(super) fn role(&self, column: usize) -> Role<'_> {
        let Some(index) = column.checked_sub(self.targets.len()) else { return Role::Target };
        self.predictors.get(index).map_or(Role::Capacity, |predictor| Role::Predictor(&predictor.kind))
    }

    pub(super) fn column_name(&self, column: usize) -> &str {
        match (self.role(column), &self.capacity) {
            (Role::Target, _) => &self.targets[column],
            (Role::Capacity, Some(CapacitySource::Column { name, .. } | CapacitySource::Active(name))) => {
                name
            }
            _ => &self.predictors[column - self.targets.len()].name,
        }
    }

    /// The values of the id columns, and the target's name where there are several.
    pub(super) fn name_parts<'a>(
        &'a self,
        name: &'a str,
        target: Option<usize>,
    ) -> impl Iterator<Item = &'a str> {
        let target = target.filter(|_| self.targets.len() > 1).map(|index| self.targets[index].as_str());
        name.split(SEPARATOR).filter(move |_| !name.is_empty()).chain(target)
    }

    /// How messages name an id, or one of its series.
    pub(super) fn label(&self, name: &str, target: Option<usize>) -> String {
        match self.name_parts(name, target).collect::<Vec<_>>()[..] {
            [] if self.targets.len() > 1 => "the table".into(),
            [] => format!("series '{}'", self.targets[0]),
            [part] => format!("series '{part}'"),
            ref parts => format!("series ('{}')", parts.join("', '")),
        }
    }
}

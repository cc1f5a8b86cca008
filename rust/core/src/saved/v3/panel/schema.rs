//! The record of a panel's columns.

use super::GridRecord;
use crate::Result;
use crate::panel::{CapacitySource, Kind, Predictor, Schema};
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
pub(super) struct SchemaRecord {
    grid: GridRecord,
    targets: Vec<String>,
    predictors: Vec<PredictorRecord>,
    holiday: Option<usize>,
    holiday_names: Vec<String>,
    attributes: Vec<String>,
    capacity: Option<CapacityRecord>,
}

#[derive(Serialize, Deserialize)]
struct PredictorRecord {
    name: String,
    known: bool,
    is_flag: bool,
    /// Those of a categorical predictor.
    categories: Option<Vec<String>>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum CapacityRecord {
    Fixed(f64),
    Column { name: String, known: bool },
    Active(String),
}

impl SchemaRecord {
    pub fn of(schema: &Schema) -> Self {
        let predictor = |predictor: &Predictor| PredictorRecord {
            name: predictor.name.clone(),
            known: predictor.known,
            is_flag: predictor.kind == Kind::Flag,
            categories: if let Kind::Categorical(names) = &predictor.kind {
                Some(names.clone())
            } else {
                None
            },
        };
        Self {
            grid: GridRecord::of(&schema.grid),
            targets: schema.targets.clone(),
            predictors: schema.predictors.iter().map(predictor).collect(),
            holiday: schema.holiday,
            holiday_names: schema.holiday_names.clone(),
            attributes: schema.attributes.clone(),
            capacity: schema.capacity.clone().map(|source| match source {
                CapacitySource::Fixed(value) => CapacityRecord::Fixed(value),
                CapacitySource::Active(name) => CapacityRecord::Active(name),
                CapacitySource::Column { name, known } => CapacityRecord::Column { name, known },
            }),
        }
    }

    pub fn restore(self) -> Result<Schema> {
        let predictor = |record: PredictorRecord| {
            let kind = match record.categories {
                Some(names) => Kind::Categorical(names),
                None if record.is_flag => Kind::Flag,
                None => Kind::Numeric,
            };
            Predictor { name: record.name, kind, known: record.known }
        };
        Ok(Schema {
            grid: self.grid.restore()?,
            targets: self.targets,
            predictors: self.predictors.into_iter().map(predictor).collect(),
            holiday: self.holiday,
            holiday_names: self.holiday_names,
            attributes: self.attributes,
            capacity: self.capacity.map(|record| match record {
                CapacityRecord::Fixed(value) => CapacitySource::Fixed(value),
                CapacityRecord::Active(name) => CapacitySource::Active(name),
                CapacityRecord::Column { name, known } => CapacitySource::Column { name, known },
            }),
        })
    }
}

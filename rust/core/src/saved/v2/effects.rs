//! The records of the effects.

use crate::Result;
use crate::panel::Schema;
use crate::zoo::effects::{Effects, SharedEffects};
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
pub struct EffectsRecord {}

impl EffectsRecord {
    pub fn of(_effects: &Effects) -> Self {
        Self {}
    }

    pub fn restore(self, _schema: &Schema) -> Result<Effects> {
        Ok(Effects::default())
    }
}

#[derive(Serialize, Deserialize)]
pub struct SharedRecord {}

impl SharedRecord {
    pub fn of(_shared: &SharedEffects) -> Self {
        Self {}
    }

    pub fn restore(self, _schema: &Schema) -> Result<SharedEffects> {
        Ok(SharedEffects::default())
    }
}

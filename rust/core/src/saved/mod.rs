//! The payload of a saved model: the records of each format version, and their migration into today's types.
//! The container around it is written in Python.

mod twin;
pub mod v1;
pub mod v2;
pub mod v3;

use crate::error::damaged;
use crate::{Error, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;

/// Records as MessagePack, with their fields' names, so that a later version can add to them.
pub fn encode<T: Serialize>(records: &T) -> Result<Vec<u8>> {
    rmp_serde::to_vec_named(records)
        .map_err(|cause| Error::Format(format!("the model cannot be saved: {cause}")))
}

/// Checks the encoding alone. The bytes come from a file, so the caller must still check every index and size.
pub fn decode<T: DeserializeOwned>(payload: &[u8]) -> Result<T> {
    rmp_serde::from_slice(payload).map_err(|cause| damaged(&cause.to_string()))
}

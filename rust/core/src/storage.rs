//! The compact encoding in which values travel between processes, and in which format version 1 was saved.

pub use crate::error::damaged;
use crate::{Error, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;

pub fn encode<T: Serialize>(model: &T) -> Result<Vec<u8>> {
    postcard::to_stdvec(model).map_err(|cause| Error::Format(format!("the model cannot be saved: {cause}")))
}

/// Checks the encoding alone. The bytes come from a file, so the caller must still check every index and size.
pub fn decode<T: DeserializeOwned>(payload: &[u8]) -> Result<T> {
    match postcard::take_from_bytes(payload) {
        Ok((model, [])) => Ok(model),
        Ok(_) => Err(damaged("bytes are left over")),
        Err(cause) => Err(damaged(&cause.to_string())),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn floats_keep_every_bit() {
        let values = [f64::NAN, f64::NEG_INFINITY, -0.0, 1e-310];
        let back: [f64; 4] = decode(&encode(&values).unwrap()).unwrap();
        assert_eq!(back.map(f64::to_bits), values.map(f64::to_bits));
    }

    #[test]
    fn a_short_long_or_boastful_payload_is_a_format_error() {
        let payload = encode(&vec![1.0, 2.0]).unwrap();
        let vast_length = encode(&(u64::MAX >> 8)).unwrap();
        for bad in [&payload[..9], &[&payload[..], &[0]].concat(), &vast_length] {
            assert!(matches!(decode::<Vec<f64>>(bad), Err(Error::Format(_))));
        }
    }
}

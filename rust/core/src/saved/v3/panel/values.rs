//! One column of all series, in the narrowest type that loses nothing. Sales take an eighth of the room so.

use crate::Result;
use crate::error::damaged;
use crate::panel::limits::room_for;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Encoding {
    /// Whole numbers from 0 to 254. 255 is a blank.
    U8,
    F32,
    F64,
}

#[derive(Serialize, Deserialize)]
pub(super) struct ColumnRecord {
    /// How many values each series has.
    pub lengths: Vec<usize>,
    encoding: Encoding,
    /// Little-endian.
    #[serde(with = "serde_bytes")]
    bytes: Vec<u8>,
}

impl Encoding {
    fn width(self) -> usize {
        match self {
            Self::U8 => 1,
            Self::F32 => 4,
            Self::F64 => 8,
        }
    }
}

impl ColumnRecord {
    pub fn of(series: &[&[f64]]) -> Result<Self> {
        let values = || series.iter().copied().flatten().copied();
        let survive = |trip: fn(f64) -> f64| {
            values().all(|value| value.is_nan() || trip(value).to_bits() == value.to_bits())
        };
        let encoding = if survive(|value| (value as u8).min(u8::MAX - 1).into()) {
            Encoding::U8
        } else if survive(|value| (value as f32).into()) {
            Encoding::F32
        } else {
            Encoding::F64
        };
        let lengths: Vec<usize> = series.iter().map(|values| values.len()).collect();
        let mut bytes = room_for(lengths.iter().sum::<usize>() * encoding.width())?;
        for values in series.iter().map(|values| values.iter()) {
            match encoding {
                Encoding::U8 => {
                    bytes.extend(values.map(|&value| if value.is_nan() { u8::MAX } else { value as u8 }))
                }
                Encoding::F32 => bytes.extend(values.flat_map(|&value| (value as f32).to_le_bytes())),
                Encoding::F64 => bytes.extend(values.flat_map(|value| value.to_le_bytes())),
            }
        }
        Ok(Self { lengths, encoding, bytes })
    }

    /// How many values it has, if they are those of this many `series`.
    pub fn count(&self, series: usize) -> Result<usize> {
        let count = self.lengths.iter().fold(0_usize, |sum, &length| sum.saturating_add(length));
        if self.lengths.len() != series || count.checked_mul(self.encoding.width()) != Some(self.bytes.len())
        {
            return Err(damaged("a column of the history has the wrong length"));
        }
        Ok(count)
    }

    pub fn append_to(&self, values: &mut Vec<f64>) {
        let bytes = &self.bytes;
        match self.encoding {
            Encoding::U8 => {
                values.extend(bytes.iter().map(|&byte| if byte == u8::MAX { f64::NAN } else { byte.into() }))
            }
            Encoding::F32 => {
                values.extend(bytes.as_chunks().0.iter().map(|&each| f64::from(f32::from_le_bytes(each))))
            }
            Encoding::F64 => values.extend(bytes.as_chunks().0.iter().map(|&each| f64::from_le_bytes(each))),
        }
    }
}

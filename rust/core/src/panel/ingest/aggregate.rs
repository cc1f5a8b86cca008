//! How the values of rows that share a position become one.

use crate::{Error, Result};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Aggregate {
    Sum,
    Mean,
    Median,
    Min,
    Max,
    First,
    Last,
}

impl Aggregate {
    pub fn parse(name: &str) -> Result<Self> {
        Ok(match name {
            "sum" => Self::Sum,
            "mean" => Self::Mean,
            "median" => Self::Median,
            "min" => Self::Min,
            "max" => Self::Max,
            "first" => Self::First,
            "last" => Self::Last,
            _ => return Err(Error::Option(format!("aggregate='{name}' is unknown"))),
        })
    }

    /// One value from readings in order of time, passing over blanks. Row order cannot matter: they are sorted
    /// by value in `scratch`, and of several at the first or last stamp, the least or greatest counts.
    pub(super) fn apply(self, stamps: &[i64], values: &[f64], scratch: &mut Vec<f64>) -> f64 {
        let present = || stamps.iter().zip(values).filter(|(_, value)| !value.is_nan());
        let only_stamp = match self {
            Self::First => present().next(),
            Self::Last => present().next_back(),
            _ => None,
        };
        let counted = present().filter(|(stamp, _)| only_stamp.is_none_or(|(only, _)| only == *stamp));
        scratch.clear();
        scratch.extend(counted.map(|(_, value)| value));
        scratch.sort_unstable_by(f64::total_cmp);
        let (Some(&least), Some(&greatest)) = (scratch.first(), scratch.last()) else { return f64::NAN };
        let count = scratch.len();
        match self {
            Self::Sum => scratch.iter().sum(),
            // Measured from the least, so that the mean of equal values is exactly that value.
            Self::Mean => least + scratch.iter().map(|value| value - least).sum::<f64>() / count as f64,
            Self::Median => f64::midpoint(scratch[(count - 1) / 2], scratch[count / 2]),
            Self::Min | Self::First => least,
            Self::Max | Self::Last => greatest,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_aggregate_passes_over_blanks() {
        let (stamps, values) = ([1, 2, 3, 4, 5], [f64::NAN, 4.0, 1.0, 7.0, f64::NAN]);
        let expected = [
            ("sum", 12.),
            ("mean", 4.),
            ("median", 4.),
            ("min", 1.),
            ("max", 7.),
            ("first", 4.),
            ("last", 7.),
        ];
        for (name, value) in expected {
            assert_eq!(
                Aggregate::parse(name).unwrap().apply(&stamps, &values, &mut Vec::new()),
                value,
                "{name}"
            );
        }
        assert!(Aggregate::Sum.apply(&[1], &[f64::NAN], &mut Vec::new()).is_nan());
    }
}

//! `capacity=`: what a target is modelled as a share of. `active=` is a capacity of 1 or 0.

use super::limits::MAX_MAGNITUDE;

#[derive(Debug, Clone, PartialEq)]
pub enum CapacitySource {
    Fixed(f64),
    /// `known` means that `known=` names it, so that a backtest knows it ahead.
    Column {
        name: String,
        known: bool,
    },
    /// The column that says whether a series is on sale. It is always known ahead.
    Active(String),
}

impl CapacitySource {
    pub(super) fn is_sound(&self) -> bool {
        match *self {
            Self::Fixed(value) => value > 0.0 && value <= MAX_MAGNITUDE,
            Self::Column { .. } | Self::Active(_) => true,
        }
    }
}

/// One series' capacity, by the rows of `Series::target` and beyond.
#[derive(Debug, Clone, Copy)]
pub struct Capacity<'a> {
    /// Blank only before the first known value.
    values: &'a [f64],
    first: f64,
}

impl<'a> Capacity<'a> {
    pub(super) fn fixed(value: f64) -> Self {
        Self { values: &[], first: value }
    }

    /// `None` if no value is known, as at an early cutoff.
    pub(super) fn of(values: &'a [f64]) -> Option<Self> {
        let first = *values.get(values.partition_point(|value| value.is_nan()))?;
        Some(Self { values, first })
    }

    /// A series is active until a row says otherwise.
    pub(super) fn of_switch(values: &'a [f64]) -> Self {
        Self { values, first: 1.0 }
    }

    /// Never negative. The first known value holds before it, and the last one after.
    pub fn at(&self, row: usize) -> f64 {
        match self.values.get(row).or(self.values.last()) {
            Some(&value) if !value.is_nan() => value,
            _ => self.first,
        }
    }

    /// A value as a share of its row's capacity. It is blank where there is none.
    pub fn share(&self, row: usize, value: f64) -> f64 {
        let capacity = self.at(row);
        if capacity > 0.0 { value / capacity } else { f64::NAN }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_nearest_known_capacity_holds_beyond_either_end() {
        let capacity = Capacity::of(&[f64::NAN, 2.0, 0.0, 4.0]).unwrap();
        assert_eq!([0, 1, 2, 3, 9].map(|row| capacity.at(row)), [2.0, 2.0, 0.0, 4.0, 4.0]);
        assert_eq!(capacity.share(3, 1.0), 0.25);
        assert!(capacity.share(2, 1.0).is_nan());
    }
}

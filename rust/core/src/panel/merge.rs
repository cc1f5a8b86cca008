//! Values from rows into dense columns, with rows that share a position made into one.

use super::place::Placed;
use super::rows::{Column, Sorted};
use crate::{Error, Result};
use std::ops::Range;

/// How the values of rows that share a position become one.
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

    /// `readings` are stamps with values. They are sorted first, so that row order cannot matter.
    fn apply(self, readings: &mut [(i64, f64)]) -> f64 {
        let by_time = matches!(self, Self::First | Self::Last);
        readings
            .sort_unstable_by(|a, b| if by_time && a.0 != b.0 { a.0.cmp(&b.0) } else { a.1.total_cmp(&b.1) });
        let (Some(&(_, first)), Some(&(_, last))) = (readings.first(), readings.last()) else {
            return f64::NAN;
        };
        let (count, values) = (readings.len(), readings.iter().map(|reading| reading.1));
        match self {
            Self::Sum => values.sum(),
            // Measured from the first, so that the mean of equal values is exactly that value.
            Self::Mean => first + values.map(|value| value - first).sum::<f64>() / count as f64,
            Self::Median => f64::midpoint(readings[(count - 1) / 2].1, readings[count / 2].1),
            Self::Min | Self::First => first,
            Self::Max | Self::Last => last,
        }
    }
}

/// Why a column of a series cannot be filled. The numbers are places among the sorted rows.
pub(super) enum Flaw {
    TooLarge(usize),
    Conflict(usize, usize),
}

/// One column of a table, and how its rows are merged.
pub(super) struct Filler<'a> {
    pub sorted: &'a Sorted<'a>,
    pub column: Column<'a>,
    pub aggregate: Option<Aggregate>,
}

impl Filler<'_> {
    fn value(&self, place: usize) -> f64 {
        self.column.get(self.sorted.row(place))
    }

    /// Writes all of a series' rows into `out`, which starts at position `start`.
    pub fn write(&self, placed: &Placed, start: i64, out: &mut [f64]) -> std::result::Result<(), Flaw> {
        match (placed.span(), placed.scattered()) {
            (Some(span), None) => {
                let out = &mut out[(span.start - start) as usize..][..placed.len()];
                self.sorted.copy(self.column, placed.places.start, out);
                // No early exit, so that the loop is vectorised.
                if !out.iter().fold(false, |found, &value| found | too_large(value)) {
                    return Ok(());
                }
                Err(Flaw::TooLarge(
                    placed.places.start + out.iter().take_while(|&&value| !too_large(value)).count(),
                ))
            }
            _ => self.each(placed, i64::MIN, |position, value| out[(position - start) as usize] = value),
        }
    }

    /// Calls `visit` with each position from `from` on, and its one value.
    pub fn each(
        &self,
        placed: &Placed,
        from: i64,
        mut visit: impl FnMut(i64, f64),
    ) -> std::result::Result<(), Flaw> {
        let (mut row, mut readings) = (0, Vec::new());
        while row < placed.len() {
            let position = placed.position(row);
            let count = (row..placed.len()).take_while(|&other| placed.position(other) == position).count();
            let place = placed.places.start + row;
            if position >= from {
                let value = if count == 1 {
                    self.value(place)
                } else {
                    self.merge(place..place + count, &mut readings)?
                };
                if too_large(value) {
                    return Err(Flaw::TooLarge(place));
                }
                visit(position, value);
            }
            row += count;
        }
        Ok(())
    }

    fn merge(&self, places: Range<usize>, readings: &mut Vec<(i64, f64)>) -> std::result::Result<f64, Flaw> {
        if let Some(place) = places.clone().find(|&place| too_large(self.value(place))) {
            return Err(Flaw::TooLarge(place));
        }
        let Some(aggregate) = self.aggregate else {
            let first = self.value(places.start);
            let differs = |&place: &usize| {
                self.value(place) != first && !(self.value(place).is_nan() && first.is_nan())
            };
            return places
                .clone()
                .find(differs)
                .map_or(Ok(first), |other| Err(Flaw::Conflict(places.start, other)));
        };
        readings.clear();
        readings.extend(
            places
                .map(|place| (self.sorted.stamps[place], self.value(place)))
                .filter(|(_, value)| !value.is_nan()),
        );
        Ok(aggregate.apply(readings))
    }
}

/// Infinite, or so large that sums of its squares would be.
#[inline]
fn too_large(value: f64) -> bool {
    value.abs() > super::limits::MAX_MAGNITUDE
}

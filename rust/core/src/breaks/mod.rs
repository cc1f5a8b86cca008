//! Wild values, outages, closures, shocks and level shifts. In: a target. Out: the same without them, and their list.

mod cleaning;

use crate::stats::{Affine, Seasons};
use crate::time::Grid;
pub use cleaning::cleaned;
use std::ops::Range;

crate::named::named!(BreakKind, "kind of break" {
    WildValue = "wild value",
    Outage = "outage",
    Closure = "closure",
    Shock = "shock",
    LevelShift = "level shift",
});

#[derive(Debug, Clone, PartialEq)]
pub struct Break {
    pub kind: BreakKind,
    /// For a level shift, the first row at the new level and no other.
    pub rows: Range<usize>,
}

/// A target as it is known at its last row, with all of it moved to that row's level.
pub struct Cleaned {
    /// What terms read: it has no holes.
    pub filled: Vec<f64>,
    /// What models learn from, and bands are calibrated on: NaN in holes, and in rows that would mislead.
    pub observed: Vec<f64>,
    pub breaks: Vec<Break>,
    /// Where the latest level shift may yet be undone.
    pub doubt: Option<Return>,
}

/// The chance that a series goes back to an earlier level, which its bands must cover.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Return {
    pub probability: f64,
    /// From the level of `Cleaned` to the other one.
    pub change: Affine,
}

/// `values` has NaN in its holes, and at least one number. It may start and end with a hole.
pub fn scan(values: &[f64], seasons: Seasons, _grid: &Grid) -> Cleaned {
    let mut filled = values.to_vec();
    let first = values.iter().position(|value| !value.is_nan()).unwrap_or(0);
    filled[..first].fill(values[first]);
    let filled = cleaned(filled, seasons.main as usize);
    Cleaned { filled, observed: values.to_vec(), breaks: Vec::new(), doubt: None }
}

//! The limits on a panel's size. Each is checked before the memory it guards is taken.

use crate::{Error, Result};

/// How far past its last observed target a series can be forecast, any gap included.
pub const MAX_STEPS: usize = 1_000_000;
/// The rows of one forecast, over all series.
pub const MAX_FORECAST_ROWS: usize = 50_000_000;
/// The size of a value. Beyond it, products of squares overflow.
pub const MAX_MAGNITUDE: f64 = 1e100;
/// A grid may always hold this many values, however few rows fill it.
pub const FREE_GRID_VALUES: usize = 20_000_000;
/// Beyond that, it may have this many positions for each row.
pub const MAX_POSITIONS_PER_ROW: usize = 200;

pub(super) fn check_forecast_rows(rows: usize) -> Result<()> {
    if rows <= MAX_FORECAST_ROWS {
        return Ok(());
    }
    Err(Error::Limit(format!(
        "the forecast would have {rows} rows, and the limit is {MAX_FORECAST_ROWS}: shorten the horizon, or \
         forecast fewer series in one call"
    )))
}

pub(super) fn grid_fits(positions: usize, columns: usize, rows: usize) -> bool {
    positions.saturating_mul(columns) <= FREE_GRID_VALUES
        || positions <= rows.saturating_mul(MAX_POSITIONS_PER_ROW)
}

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

/// An empty vector that holds `len` values without growing. Where memory runs out, this is an error: a plain
/// allocation would abort the process.
pub fn room_for<T>(len: usize) -> Result<Vec<T>> {
    let mut values = Vec::new();
    values.try_reserve_exact(len).map_err(|_| out_of_memory::<T>(len))?;
    Ok(values)
}

/// As `room_for`, but full of zeros. The system maps their pages only once they are written.
pub fn zeros<T: bytemuck::Zeroable>(len: usize) -> Result<Vec<T>> {
    bytemuck::try_zeroed_vec(len).map_err(|()| out_of_memory::<T>(len))
}

fn out_of_memory<T>(len: usize) -> Error {
    let megabytes = len.saturating_mul(size_of::<T>()).div_ceil(1 << 20);
    Error::Limit(format!(
        "there is no memory for another {megabytes} MB: pass fewer series, columns, steps or levels in one call"
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn memory_that_cannot_be_had_is_an_error() {
        assert!(matches!(room_for::<f64>(usize::MAX >> 8), Err(Error::Limit(_))));
        assert!(matches!(zeros::<f64>(usize::MAX >> 8), Err(Error::Limit(_))));
    }
}

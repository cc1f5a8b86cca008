//! The dates and times of a panel's positions, worked out once for all of its series.

use super::Panel;
use crate::time::{Grid, Moment};
use std::sync::{Arc, OnceLock};

/// A longer table would hold far more than any model reads.
const MOST_POSITIONS: i64 = 500_000;
/// The positions past the last forecast that it holds, beyond a day.
const MARGIN: i64 = 16;

/// Clones, selections and cuts of a panel share it.
#[derive(Debug, Clone, Default)]
pub(crate) struct MomentTable(Arc<OnceLock<Table>>);

#[derive(Debug)]
struct Table {
    grid: Grid,
    start: i64,
    moments: Vec<Moment>,
}

impl Panel {
    /// As `Grid::moments`.
    pub fn moments(&self, start: i64, len: usize) -> Vec<Moment> {
        let (grid, table) = (&self.schema.grid, self.moments.0.get_or_init(|| self.moment_table()));
        let first = usize::try_from(start.saturating_sub(table.start)).ok().filter(|_| table.grid == *grid);
        match first.and_then(|first| table.moments.get(first..first.checked_add(len)?)) {
            Some(moments) => moments.to_vec(),
            None => grid.moments(start, len),
        }
    }

    /// Empty unless the series overlap enough for it to pay.
    fn moment_table(&self) -> Table {
        let (grid, mut start, mut end, mut rows) = (self.schema.grid.clone(), i64::MAX, i64::MIN, 0_i64);
        for entry in &self.entries {
            let own_end = entry.last_value.saturating_add(entry.steps.end as i64);
            (start, end) = (start.min(entry.start), end.max(own_end));
            rows = rows.saturating_add(own_end.saturating_sub(entry.start));
        }
        let span = end.saturating_sub(start);
        let pays = span <= MOST_POSITIONS && 2 * span <= rows;
        let len = if pays { (span + MARGIN) as usize + grid.per_day().unwrap_or(1) } else { 0 };
        Table { moments: grid.moments(start, len), grid, start }
    }
}

//! Whether rows at irregular times, such as order lines, cover their first and their last period.
//!
//! A period is partial if its stretch beyond the table's rows would usually hold some. What is usual shows in the same
//! stretch of other periods, as for invoices on the 1st, and of other weeks, as for a shop that shuts on Sundays.

use crate::time::{Cursor, Grid, WEEK};
use std::ops::Range;

/// Chance leaves a stretch that usually has this many rows empty less than once in a hundred times.
const TELLING_ROWS: usize = 5;
/// The nearest stretches that show what is usual.
const COMPARED: i64 = 7;

/// The first and the last period of some rising `stamps`, each if they cover only a part of it.
pub(super) fn partial_periods(grid: &Grid, stamps: &[i64]) -> [Option<i64>; 2] {
    let (Some(&first), Some(&last)) = (stamps.first(), stamps.last()) else { return [None; 2] };
    let mut cursor = grid.cursor();
    let (opening, closing) = (cursor.position_or_next(first), cursor.position_or_next(last));
    let mut starts = |periods: &mut dyn Iterator<Item = i64>| -> Vec<i64> {
        periods.map(|period| start_of(&mut cursor, period)).collect()
    };
    let others = COMPARED.min(closing - opening);
    let edges = starts(&mut (opening..=opening + others));
    let head = is_missed(grid, stamps, edges[0]..first, &edges, 1);
    let edges = starts(&mut (closing + 1 - others..=closing + 1).rev());
    let tail = is_missed(grid, stamps, last + 1..edges[0], &edges, -1);
    [head.then_some(opening), tail.then_some(closing)]
}

/// The first instant of a period, whose stamp may be that of its last day.
fn start_of(cursor: &mut Cursor, period: i64) -> i64 {
    let (mut before, mut within) = (cursor.stamp(period - 1), cursor.stamp(period));
    while within - before > 1 {
        let middle = before.midpoint(within);
        *(if cursor.position_or_next(middle) < period { &mut before } else { &mut within }) = middle;
    }
    within
}

/// Whether an `empty` stretch at the first of some periods' `edges` usually has rows. The others lie to its `side`.
fn is_missed(grid: &Grid, stamps: &[i64], empty: Range<i64>, edges: &[i64], side: i64) -> bool {
    // The median count of rows in the stretch when it is moved, where it then lies among the stamps.
    let usual = |shifts: &mut dyn Iterator<Item = i64>| {
        let rows_before = |stamp: i64| stamps.partition_point(|&other| other < stamp);
        let mut counts: Vec<usize> = shifts
            .map(|shift| empty.start + shift..empty.end + shift)
            .filter(|moved| stamps[0] <= moved.start && moved.end <= stamps[stamps.len() - 1])
            .map(|moved| rows_before(moved.end).saturating_sub(rows_before(moved.start)))
            .collect();
        counts.sort_unstable();
        counts.get(counts.len().saturating_sub(1) / 2).copied()
    };
    let in_periods = usual(&mut edges[1..].iter().map(|edge| edge - edges[0]));
    let weeks = (empty.end - empty.start) / WEEK + 1;
    let in_weeks =
        usual(&mut (1..=COMPARED).map(|count| side * count * weeks * WEEK)).filter(|_| grid.has_calendar());
    in_periods.is_some_and(|rows| rows.min(in_weeks.unwrap_or(rows)) >= TELLING_ROWS)
}

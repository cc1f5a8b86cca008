//! Which steps of a series are forecast, from `horizon=`, `gap=` and the stamps of `future`.

use super::limits::MAX_STEPS;
use crate::time::{Grid, Span};
use crate::{Error, Result};
use std::ops::Range;

/// Holidays can close a market or a shop for about this many days in a row.
const LONGEST_CLOSURE_DAYS: usize = 10;

#[derive(Debug, Clone, Default)]
pub struct Horizon {
    pub length: Option<Span>,
    pub gap: Option<Span>,
}

/// The steps after the origin, and the ones among them that are wanted if not all are.
pub(super) type Steps = (Range<usize>, Option<Box<[usize]>>);

/// Where one series ends.
pub(super) struct Edge<'a> {
    pub grid: &'a Grid,
    pub origin: i64,
    pub last_row: i64,
    /// The distinct positions of its rows in `future`, if that table was given.
    pub future: Option<&'a [i64]>,
}

impl Horizon {
    /// A `Data` error is this series' own. Any other holds for the whole call.
    pub(super) fn steps(&self, edge: &Edge) -> Result<Steps> {
        let gap =
            self.gap.as_ref().map_or(Ok(0), |gap| count_steps("gap", gap, edge.grid, edge.origin + 1))?;
        let earliest = edge.origin + 1 + gap;
        let future = edge.future.map(|all| &all[all.partition_point(|&position| position < earliest)..]);
        match (&self.length, future) {
            (None, None) if edge.last_row < earliest => Ok((1..1, None)),
            (None, None) => edge.range(earliest..edge.last_row + 1),
            (Some(length), None) => {
                edge.range(earliest..earliest + count_steps("horizon", length, edge.grid, earliest)?)
            }
            (None, Some([])) => Err(edge.lacks(earliest.max(edge.last_row + 1))),
            (None, Some(future)) => edge.picked(future),
            (Some(length), Some(future)) => edge.continued(length, gap, future),
        }
    }
}

/// The steps in the span given as `option`, from a position on. Only a horizon must have any.
pub fn count_steps(option: &str, span: &Span, grid: &Grid, from: i64) -> Result<i64> {
    match grid.cursor().count(from, span) {
        Some(steps) if steps > MAX_STEPS as i64 => Err(Error::Limit(format!(
            "{option}={span} is past the limit of {MAX_STEPS} steps: shorten it, or use a coarser freq= with aggregate="
        ))),
        Some(steps) if steps > 0 || option != "horizon" => Ok(steps),
        _ if !grid.has_calendar() => Err(Error::Option(format!(
            "{option}={span} is a length of time, but the rows have no dates: give a number of steps"
        ))),
        _ => Err(Error::Option(format!(
            "{option}={span} is shorter than the data's step of {}: lengthen it, or give a number of steps",
            grid.step_text()
        ))),
    }
}

impl Edge<'_> {
    fn range(&self, positions: Range<i64>) -> Result<Steps> {
        let last = positions.end - 1;
        if last - self.origin > MAX_STEPS as i64 {
            return Err(Error::Limit(format!(
                "the forecast would end at {}, {} steps after the last value at {}, and the limit is {MAX_STEPS}: \
                 check horizon=, gap= and the stamps of future",
                self.grid.position_text(last),
                last - self.origin,
                self.grid.position_text(self.origin)
            )));
        }
        if !self.grid.cursor().reaches(last) {
            return Err(Error::Limit(
                "the forecast would run past the last possible stamp: shorten the horizon".into(),
            ));
        }
        Ok(((positions.start - self.origin) as usize..(positions.end - self.origin) as usize, None))
    }

    /// Exactly these positions, of which there is at least one.
    fn picked(&self, positions: &[i64]) -> Result<Steps> {
        let (steps, _) = self.range(positions[0]..positions[positions.len() - 1] + 1)?;
        let picks = || positions.iter().map(|position| (position - self.origin) as usize).collect();
        Ok((steps.clone(), (steps.len() > positions.len()).then(picks)))
    }

    /// `length` steps from the first of `future`, which must continue the data but for the gap.
    fn continued(&self, length: &Span, gap: i64, future: &[i64]) -> Result<Steps> {
        let latest = self.last_row + 1 + gap;
        let closure = match self.grid.per_week() {
            Some(steps) if self.grid.has_closed_times() => (steps * LONGEST_CLOSURE_DAYS / 7) as i64,
            _ => 0,
        };
        let first = future
            .first()
            .copied()
            .filter(|&first| first <= latest + closure)
            .ok_or_else(|| self.lacks(latest))?;
        let steps = count_steps("horizon", length, self.grid, first)?;
        let wanted = match length.steps() {
            Some(_) => &future[..future.len().min(steps as usize)],
            None => &future[..future.partition_point(|&position| position < first + steps)],
        };
        let last = wanted[wanted.len() - 1];
        if let Some(pair) = wanted.windows(2).find(|pair| pair[1] - pair[0] > 1 + closure) {
            return Err(self.lacks(pair[0] + 1));
        }
        let short = if length.steps().is_some() {
            wanted.len() < steps as usize
        } else {
            last + 1 + closure < first + steps
        };
        if short { Err(self.lacks(last + 1)) } else { self.picked(wanted) }
    }

    fn lacks(&self, position: i64) -> Error {
        Error::Data(format!(
            "future has no row for {}, and the last value is at {}: give future a row for every id and every step \
             to forecast, or skip steps with gap=",
            self.grid.position_text(position),
            self.grid.position_text(self.origin)
        ))
    }
}

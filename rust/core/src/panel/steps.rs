//! Which steps of a series are forecast, from `horizon=`, `gap=` and the stamps of `future`.

use super::limits::MAX_STEPS;
use crate::time::{Clock, Grid, Span};
use crate::{Error, Result};
use std::ops::Range;

/// Holidays can close a market or a shop for about this many days in a row.
const LONGEST_CLOSURE_DAYS: usize = 10;

#[derive(Debug, Clone, Default)]
pub struct Horizon {
    pub length: Option<Span>,
    pub gap: Option<Span>,
    pub start: Option<Start>,
}

/// The first stamp to forecast, for every series.
#[derive(Debug, Clone, Copy)]
pub struct Start {
    pub stamp: i64,
    /// It is on the local clock, and not in UTC.
    pub wall: bool,
}

impl Start {
    /// The first position at or after it.
    pub fn position(self, grid: &Grid) -> i64 {
        let instant = if self.wall { Clock::new(grid.zone()).instant(self.stamp) } else { self.stamp };
        grid.cursor().ceiling(instant)
    }
}

#[derive(Debug, Clone, PartialEq)]
pub(super) struct Steps {
    pub range: Range<usize>,
    /// The ones that are wanted, if not all are.
    pub picks: Option<Box<[usize]>>,
}

impl Steps {
    /// The same stamps as steps after `origin`, which excluded or blank rows may put before `edge.last_value`.
    pub fn counted_from(self, origin: i64, edge: &Edge) -> Result<Self> {
        let shift = (edge.last_value - origin) as usize;
        if shift == 0 || self.range.is_empty() {
            return Ok(self);
        }
        Edge { last_value: origin, ..*edge }.check_reach(edge.last_value + self.range.end as i64 - 1)?;
        Ok(Self {
            range: self.range.start + shift..self.range.end + shift,
            picks: self.picks.map(|picks| picks.iter().map(|step| step + shift).collect()),
        })
    }
}

/// Where one series ends.
#[derive(Clone, Copy)]
pub(super) struct Edge<'a> {
    pub grid: &'a Grid,
    /// The position that the steps follow.
    pub last_value: i64,
    pub last_row: i64,
    /// The distinct positions of its rows in `future`, if that table was given.
    pub future: Option<&'a [i64]>,
}

impl Horizon {
    /// A `Data` error is this series' own. Any other holds for the whole call.
    pub(super) fn steps(&self, edge: &Edge) -> Result<Steps> {
        let earliest = self.earliest(edge)?;
        let future = edge.future.map(|all| &all[all.partition_point(|&position| position < earliest)..]);
        // Blank rows at the end may put off the first step, unless `start` fixes it.
        let latest = if self.start.is_some() { earliest } else { earliest + edge.last_row - edge.last_value };
        match (&self.length, future) {
            (None, None) if edge.last_row < earliest => Ok(Steps { range: 1..1, picks: None }),
            (None, None) => edge.range(earliest..edge.last_row + 1),
            (Some(length), None) => {
                edge.range(earliest..earliest + count_steps("horizon", length, edge.grid, earliest)?)
            }
            (None, Some([])) => Err(edge.lacks(earliest.max(edge.last_row + 1))),
            (None, Some(future)) if self.start.is_some() && future[0] > earliest + edge.longest_closure() => {
                Err(edge.lacks(earliest))
            }
            (None, Some(future)) => edge.picked(future),
            (Some(length), Some(future)) => edge.continued(length, latest, future),
        }
    }

    /// The first position that may be forecast.
    fn earliest(&self, edge: &Edge) -> Result<i64> {
        let next = edge.last_value + 1;
        if let Some(start) = self.start {
            let first = start.position(edge.grid);
            if first < next {
                return Err(Error::Data(format!(
                    "start= is {}, but it has a value for {}: give a later start=, or leave out the rows from then on",
                    edge.grid.position_text(first),
                    edge.grid.position_text(edge.last_value)
                )));
            }
            return Ok(first);
        }
        match &self.gap {
            Some(gap) => Ok(next + count_steps("gap", gap, edge.grid, next)?),
            None => Ok(next),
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
    fn check_reach(&self, last: i64) -> Result<()> {
        if last - self.last_value > MAX_STEPS as i64 {
            return Err(Error::Limit(format!(
                "the forecast would end at {}, {} steps after the last value at {}, and the limit is {MAX_STEPS}: \
                 check horizon=, gap=, start= and the stamps of future",
                self.grid.position_text(last),
                last - self.last_value,
                self.grid.position_text(self.last_value)
            )));
        }
        if !self.grid.cursor().reaches(last) {
            return Err(Error::Limit(
                "the forecast would run past the last possible stamp: shorten the horizon".into(),
            ));
        }
        Ok(())
    }

    fn step(&self, position: i64) -> usize {
        (position - self.last_value) as usize
    }

    fn range(&self, positions: Range<i64>) -> Result<Steps> {
        self.check_reach(positions.end - 1)?;
        Ok(Steps { range: self.step(positions.start)..self.step(positions.end), picks: None })
    }

    /// How many steps in a row `future` may skip, as a market does on holidays.
    fn longest_closure(&self) -> i64 {
        match self.grid.per_week() {
            Some(steps) if self.grid.has_closed_times() => (steps * LONGEST_CLOSURE_DAYS / 7) as i64,
            _ => 0,
        }
    }

    /// Exactly these positions, of which there is at least one.
    fn picked(&self, positions: &[i64]) -> Result<Steps> {
        let mut steps = self.range(positions[0]..positions[positions.len() - 1] + 1)?;
        if steps.range.len() > positions.len() {
            steps.picks = Some(positions.iter().map(|&position| self.step(position)).collect());
        }
        Ok(steps)
    }

    /// `length` steps from the first of `future`, which must come by the position `latest`.
    fn continued(&self, length: &Span, latest: i64, future: &[i64]) -> Result<Steps> {
        let closure = self.longest_closure();
        let first = match future.first() {
            Some(&first) if first <= latest + closure => first,
            _ => return Err(self.lacks(latest)),
        };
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
            self.grid.position_text(self.last_value)
        ))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn steps(horizon: &Horizon, last_value: i64, future: Option<&[i64]>) -> Result<Steps> {
        horizon.steps(&Edge { grid: &Grid::counting(), last_value, last_row: last_value, future })
    }

    fn three_steps() -> Horizon {
        Horizon { length: Span::parse("horizon", "3").ok(), ..Horizon::default() }
    }

    #[test]
    fn start_fixes_the_stamps_however_late_the_last_value() {
        let horizon = Horizon { start: Some(Start { stamp: 20, wall: true }), ..three_steps() };
        assert_eq!(steps(&horizon, 19, None).unwrap().range, 1..4);
        assert_eq!(steps(&horizon, 15, Some(&[18, 19, 20, 21, 22, 23])).unwrap().range, 5..8);
        assert!(matches!(steps(&horizon, 20, None), Err(Error::Data(_))));
    }

    #[test]
    fn future_picks_steps_alone_and_must_continue_a_horizon() {
        let picked = steps(&Horizon::default(), 10, Some(&[12, 15])).unwrap();
        assert_eq!(picked, Steps { range: 2..6, picks: Some([2, 5].into()) });
        assert!(matches!(steps(&three_steps(), 10, Some(&[11, 13, 14])), Err(Error::Data(_))));
    }
}

//! The periods of `over=`, and what is known of each before the forecast.

use crate::panel::{Panel, Window, bridged, count_steps};
use crate::time::{Boundary, Grid, Span};
use crate::{Error, Result};
use serde::{Deserialize, Serialize};

/// What is taken of a period's values.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum How {
    Sum,
    Mean,
    Max,
    Min,
}

impl How {
    pub const ALL: [(Self, &str); 4] =
        [(Self::Sum, "sum"), (Self::Mean, "mean"), (Self::Max, "max"), (Self::Min, "min")];

    /// Whether the mean of a period follows from the means of its steps.
    pub fn is_linear(self) -> bool {
        matches!(self, Self::Sum | Self::Mean)
    }

    /// The tally of no values.
    fn empty(self) -> f64 {
        match self {
            Self::Sum | Self::Mean => 0.0,
            Self::Max => f64::NEG_INFINITY,
            Self::Min => f64::INFINITY,
        }
    }

    /// A tally with one more value. A blank makes it blank.
    #[inline(always)]
    pub(crate) fn add(self, tally: f64, value: f64) -> f64 {
        match self {
            Self::Sum | Self::Mean => tally + value,
            Self::Max if value > tally || value.is_nan() => value,
            Self::Min if value < tally || value.is_nan() => value,
            Self::Max | Self::Min => tally,
        }
    }
}

/// One of a series' steps, counted from 0, and the share of it that lies in a period.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Portion {
    pub at: usize,
    pub share: f64,
}

/// One row of a forecast over periods.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Period {
    /// The position of its first stamp, which may be in the history.
    pub start: i64,
    /// Never empty.
    pub steps: Vec<Portion>,
    /// The tally of its values before the forecast.
    pub observed: f64,
    /// What a tally of all its values is divided by: their number for a mean, and else 1.
    pub divisor: f64,
    /// Whether the forecast ends before it does.
    pub is_cut_short: bool,
}

impl Period {
    /// The period's value, given that of each of its steps.
    pub fn value(&self, how: How, at_step: impl Fn(usize) -> f64) -> f64 {
        let add = |tally, step: &Portion| how.add(tally, step.share * at_step(step.at));
        self.steps.iter().fold(self.observed, add) / self.divisor
    }
}

/// How the steps are divided into periods.
#[derive(Debug, Clone)]
pub enum Division {
    /// One period of the whole forecast.
    Whole,
    Span(Span),
    /// One for each series.
    OwnSpans(Vec<Span>),
    /// The start of each period on the local clock, and the end of the last, rising. They may be the stamps of whole steps.
    Listed {
        walls: Vec<i64>,
        are_stamps: bool,
    },
}

#[derive(Debug, Clone)]
pub struct Over {
    pub division: Division,
    pub how: How,
}

impl Over {
    /// The start of each period that a window reaches, and of the one after.
    fn boundaries(&self, panel: &Panel, index: usize, window: &Window) -> Result<Vec<Boundary>> {
        // A part of a week has no peak of its own.
        let (grid, splits_weeks) = (panel.grid_of(index), self.how.is_linear());
        let span = match &self.division {
            Division::Whole => return Ok(vec![Boundary::at(window.first), Boundary::at(window.end)]),
            Division::Listed { walls, are_stamps } => {
                return listed(walls, grid, window, splits_weeks && !are_stamps);
            }
            Division::Span(span) => span,
            Division::OwnSpans(spans) => {
                spans.get(index).ok_or_else(|| Error::Option("each series needs a span".into()))?
            }
        };
        if span.steps().is_none() && count_steps("over", span, grid, window.first)? == 0 {
            return Err(Error::Option(format!("over={span} is no period: give at least one step")));
        }
        Ok(grid.boundaries(span, window.first, window.end - 1, splits_weeks))
    }

    /// The panel with the steps between each origin and its forecast added, where the first period holds them.
    pub fn without_gaps(&self, panel: &Panel) -> Result<Panel> {
        let widened = |index: usize| {
            let window = panel.window(index);
            if panel.steps(index).start == 1 || window.is_empty() {
                return Ok(window);
            }
            let start = self.boundaries(panel, index, &window)?[0].position;
            Ok(window.opened_at(start.max(panel.origin(index) + 1)))
        };
        panel.with_windows(&(0..panel.len()).map(widened).collect::<Result<Vec<_>>>()?)
    }

    /// The periods that a series' forecast reaches.
    pub fn periods(&self, panel: &Panel, index: usize) -> Result<Vec<Period>> {
        let window = panel.window(index);
        if window.is_empty() {
            return Ok(Vec::new());
        }
        let mut periods = Vec::new();
        for bounds in self.boundaries(panel, index, &window)?.windows(2) {
            let (from, to) = (bounds[0], bounds[1]);
            let share = |position: i64| {
                let until = if position == to.position { to.before } else { 1.0 };
                until - if position == from.position { from.before } else { 0.0 }
            };
            let end = to.position + i64::from(to.before > 0.0);
            let wanted = (from.position.max(window.first)..end.min(window.end))
                .filter(|&position| window.holds(position));
            let portion =
                |position| Portion { at: (position - window.first) as usize, share: share(position) };
            let steps: Vec<Portion> = wanted.map(portion).collect();
            if steps.is_empty() {
                continue;
            }
            let (mut observed, mut count) =
                (self.how.empty(), steps.iter().map(|step| step.share).sum::<f64>());
            for (position, value) in before_forecast(panel, index, from.position, window.first) {
                observed = self.how.add(observed, share(position) * value);
                count += share(position);
            }
            let divisor = if self.how == How::Mean { count } else { 1.0 };
            periods.push(Period {
                start: from.first_stamp,
                steps,
                observed,
                divisor,
                is_cut_short: end > window.end,
            });
        }
        Ok(periods)
    }
}

/// Those of a user's own calendar that a window reaches.
fn listed(walls: &[i64], grid: &Grid, window: &Window, splits_weeks: bool) -> Result<Vec<Boundary>> {
    let boundary = |wall: &i64| grid.boundary_at(*wall, splits_weeks);
    let begun = walls.partition_point(|wall| boundary(wall).first_stamp <= window.first);
    let end = walls.partition_point(|wall| boundary(wall).first_stamp < window.end);
    if begun == 0 || end == walls.len() {
        let stamp = grid.position_text(if begun == 0 { window.first } else { window.end - 1 });
        return Err(Error::Option(format!(
            "the table in over= has no period for {stamp}: extend it over the whole forecast"
        )));
    }
    // A split week may reach one period further on either side.
    let mut near: Vec<Boundary> =
        walls[begun.saturating_sub(2)..walls.len().min(end + 2)].iter().map(boundary).collect();
    let is_before_window = |start: &&Boundary| (start.position, start.before) <= (window.first, 0.0);
    near.drain(..near.iter().take_while(is_before_window).count().saturating_sub(1));
    Ok(near)
}

/// A series' positions from `start` to before `end`, with its values. Blanks are bridged, or a sum would come short.
fn before_forecast(panel: &Panel, index: usize, start: i64, end: i64) -> Vec<(i64, f64)> {
    if start >= end {
        return Vec::new();
    }
    let series = panel.series(index);
    let values = bridged(series.target, (end - series.start) as usize, panel.grid_of(index).season());
    let first = start.max(series.start);
    (first..)
        .zip(values[(first - series.start) as usize..].iter().copied())
        .filter(|(_, value)| !value.is_nan())
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_period_counts_its_observed_part_and_a_blank_step_blanks_it() {
        let steps = [1, 2].map(|at| Portion { at, share: 1.0 }).into();
        let period = Period { start: 0, steps, observed: 6.0, divisor: 1.0, is_cut_short: false };
        let values = [100.0, 1.0, 8.0];
        assert_eq!(
            [How::Sum, How::Max, How::Min].map(|how| period.value(how, |at| values[at])),
            [15.0, 8.0, 1.0]
        );
        for (how, _) in How::ALL {
            assert!(period.value(how, |at| [0.0, f64::NAN, 9.0][at]).is_nan());
        }
    }
}

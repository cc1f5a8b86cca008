//! How a table's rows cover its grid: where they end, and what absent ones may mean. That of a table
//! in parts is the merger of theirs.

use super::checks::Ends;
use super::periods::{distinct, partial_periods, shared_readings};
use super::plan::Plan;
use super::request::{Request, Whole};
use super::sales::Evidence;
use super::sorted::Sorted;
use crate::Result;
use crate::threads::Job;
use serde::{Deserialize, Serialize};

/// Where one series ends.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct SeriesEnd {
    observed: i64,
    last_row: i64,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Coverage {
    /// Of the series that are observed last. Some may prove to be strays.
    latest: Vec<SeriesEnd>,
    ends: Ends,
    sales: Evidence,
    blank_ends: bool,
    readings: Option<Vec<i64>>,
}

impl Coverage {
    /// That of a request's `data`, on its schema's grid.
    pub fn survey(request: &Request, job: &Job) -> Result<Self> {
        let request = &Request { whole: Some(Whole::default()), future: None, ..request.clone() };
        let mut tables = request.tables()?;
        if let Some(data) = &mut tables.data {
            data.leave_out_closed_times(&request.schema.grid, Sorted::has_target)?;
        }
        let plan = Plan::new(request, &request.schema, &tables, job)?;
        let series_ends = plan.units.iter().filter_map(|unit| {
            Some(SeriesEnd { observed: unit.last_observed(plan.data?)?, last_row: unit.data.span()?.end - 1 })
        });
        Ok(Self {
            latest: Ends::greatest(series_ends.collect()),
            ends: Ends::of(&plan),
            sales: Evidence::of(&plan),
            blank_ends: plan.has_blank_ends(),
            readings: shared_readings(&plan),
        })
    }

    pub fn merged(self, other: Self) -> Self {
        Self {
            latest: Ends::greatest([self.latest, other.latest].concat()),
            ends: self.ends.merged(other.ends),
            sales: self.sales.merged(other.sales),
            blank_ends: self.blank_ends || other.blank_ends,
            readings: other.readings.map(|more| distinct(self.readings.into_iter().flatten().chain(more))),
        }
    }

    /// The `end` and `whole` of each part's `Request`.
    pub fn settle(self, request: &Request) -> Result<(i64, Whole)> {
        self.sales.refuse_export(request)?;
        let grid = &request.schema.grid;
        let leap = self.ends.leap(request, grid);
        let refused = leap.filter(|leap| leap.is_refused);
        let end = self.latest.iter().find(|end| refused.is_none_or(|leap| end.last_row <= leap.from));
        let partial = self.readings.map(|stamps| partial_periods(grid, &stamps));
        let whole = Whole { partial, leap, blank_ends: self.blank_ends, observed: end.is_some() };
        Ok((end.map_or(0, |end| end.observed), whole))
    }
}

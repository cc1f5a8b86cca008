//! How a table's rows cover its grid: where they end, and what absent ones may mean. That of a table
//! in parts is the merger of theirs.

use super::build::{MissingRows, Request};
use super::place::partial_periods;
use super::plan::{Plan, Unit};
use super::{Aggregate, label};
use crate::threads::Job;
use crate::time::Grid;
use crate::{Error, Result};
use serde::{Deserialize, Serialize};
use std::cmp::Reverse;

/// What a part cannot tell from its own rows.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct Whole {
    /// The first and the last period, each if the readings of all series cover only a part of it.
    partial: Option<[Option<i64>; 2]>,
    /// Where the table's rows end, if a few strays lie far beyond.
    pub(super) before_strays: Option<i64>,
    /// Whether any series ends in rows with no target.
    pub(super) blank_ends: bool,
}

/// Enough of a table's ends to tell whether its last rows are strays.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Tail {
    first: Option<i64>,
    /// The positions of the last rows, falling.
    latest: Vec<i64>,
    rows: usize,
}

impl Tail {
    /// One more than the most that can be strays.
    pub const ROWS: usize = 3;

    pub fn of(plan: &Plan, latest: &[(Reverse<i64>, usize, usize)]) -> Self {
        Self {
            first: plan.units.iter().filter_map(|unit| unit.data.span()).map(|span| span.start).min(),
            latest: latest.iter().take(Self::ROWS).map(|row| row.0.0).collect(),
            rows: plan.data.map_or(0, |data| data.rows.len),
        }
    }

    fn merged(self, other: Self) -> Self {
        Self {
            first: self.first.into_iter().chain(other.first).min(),
            latest: greatest([self.latest, other.latest].concat()),
            rows: self.rows + other.rows,
        }
    }

    pub fn before_strays(&self, grid: &Grid) -> Option<i64> {
        let (first, year) = (self.first?, grid.per_year().map_or(10_000, |steps| steps as i64));
        let is_far = |pair: &&[i64]| pair[0] - pair[1] > year.max(pair[1] - first);
        self.latest.windows(2).rfind(is_far).filter(|_| self.rows >= 20).map(|pair| pair[1])
    }
}

fn greatest<T: Ord>(mut values: Vec<T>) -> Vec<T> {
    values.sort_unstable_by(|a, b| b.cmp(a));
    values.truncate(Tail::ROWS);
    values
}

/// Whether a target holds sales with no zeros.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
struct Tally {
    zero: bool,
    fraction: bool,
    one_to_three: bool,
    /// The small values less the large ones.
    lead: i64,
    /// The least and the greatest value.
    range: Option<(f64, f64)>,
}

impl Tally {
    fn of(values: impl Iterator<Item = f64>) -> Self {
        let mut tally = Self::default();
        for value in values.filter(|value| value.is_finite()) {
            tally.add(Self {
                zero: value == 0.0,
                fraction: value.fract() != 0.0,
                one_to_three: (1.0..=3.0).contains(&value),
                lead: if value.abs() <= 50.0 { 1 } else { -1 },
                range: Some((value, value)),
            });
            if tally.zero {
                break;
            }
        }
        tally
    }

    fn add(&mut self, other: Self) {
        self.zero |= other.zero;
        self.fraction |= other.fraction;
        self.one_to_three |= other.one_to_three;
        self.lead += other.lead;
        self.range = self.range.into_iter().chain(other.range).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
    }

    fn looks_like_counts(&self) -> bool {
        !self.zero && !self.fraction && self.one_to_three && self.lead > 0
    }

    /// Sales are one unit's worth or several. What varies by less is a level, such as a price or a weight.
    fn looks_like_amounts(&self) -> bool {
        !self.zero && self.range.is_some_and(|(low, high)| high == low || high >= 2.0 * low)
    }
}

/// How absent rows are spread among the others.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
struct Gaps {
    count: i64,
    /// The absent steps less the present ones.
    lead: i64,
}

impl Gaps {
    /// A gap counts for no more steps than this, so that outages weigh little.
    const LONGEST: i64 = 7;
    /// Fewer may be closed times that a short table cannot prove.
    const FEWEST: i64 = 20;

    fn of(unit: &Unit) -> Self {
        let Some(positions) = unit.data.scattered() else {
            return Self { count: 0, lead: -(unit.data.len() as i64) };
        };
        let absent = positions.windows(2).map(|pair| pair[1] - pair[0] - 1).filter(|&absent| absent >= 0);
        let gaps =
            absent.map(|absent| Self { count: (absent > 0).into(), lead: absent.min(Self::LONGEST) - 1 });
        gaps.fold(Self::default(), Self::merged)
    }

    fn merged(self, other: Self) -> Self {
        Self { count: self.count + other.count, lead: self.lead + other.lead }
    }

    fn prevail(&self) -> bool {
        self.count >= Self::FEWEST && self.lead > 0
    }
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Coverage {
    /// Of the series that are observed last: where, and where their rows end. Some may prove to be strays.
    ends: Vec<(i64, i64)>,
    tail: Tail,
    /// The first row that is absent, in words, if the user has not said what that means.
    absence: Option<String>,
    gaps: Gaps,
    tallies: Vec<Tally>,
    blank_ends: bool,
    readings: Option<Vec<i64>>,
}

impl Coverage {
    /// That of a request's `data`, on `grid`.
    pub fn survey(request: &Request, grid: &Grid, job: &Job) -> Result<Self> {
        let request = &Request { whole: Some(Whole::default()), ..request.clone() };
        let (schema, (data, _)) = (request.schema(grid.clone()), request.sorted());
        let plan = Plan::new(request, &schema, data.as_ref(), None, job)?;
        let ends = |unit: &Unit| {
            Some((unit.last_observed(data.as_ref()?, schema.targets.len())?, unit.data.span()?.end - 1))
        };
        Ok(Self {
            ends: greatest(plan.units.iter().filter_map(ends).collect()),
            tail: Tail::of(&plan, &plan.latest_rows()),
            absence: plan.unexplained_absence(),
            gaps: plan.gaps(),
            tallies: plan.tallies(),
            blank_ends: plan.has_blank_ends(),
            readings: plan.shared_readings(),
        })
    }

    pub fn merged(mut self, other: Self) -> Self {
        self.tallies.resize(other.tallies.len(), Tally::default());
        self.tallies.iter_mut().zip(other.tallies).for_each(|(sum, tally)| sum.add(tally));
        Self {
            ends: greatest([self.ends, other.ends].concat()),
            tail: self.tail.merged(other.tail),
            absence: self.absence.into_iter().chain(other.absence).min(),
            gaps: self.gaps.merged(other.gaps),
            tallies: self.tallies,
            blank_ends: self.blank_ends || other.blank_ends,
            readings: other.readings.map(|more| distinct(self.readings.into_iter().flatten().chain(more))),
        }
    }

    /// The `end` and `whole` of each part's `Request`.
    pub fn settle(self, request: &Request, grid: &Grid) -> Result<(i64, Whole)> {
        self.absence.map_or(Ok(()), |absence| refuse_sales(&absence, self.gaps, &self.tallies, request))?;
        let before_strays =
            self.tail.before_strays(grid).filter(|_| request.missing_rows == Some(MissingRows::Zero));
        let end = self.ends.iter().find(|(_, last_row)| before_strays.is_none_or(|rest| *last_row <= rest));
        let partial = self.readings.map(|stamps| partial_periods(grid, &stamps));
        Ok((
            end.map_or(0, |&(observed, _)| observed),
            Whole { partial, before_strays, blank_ends: self.blank_ends },
        ))
    }
}

impl Plan<'_> {
    pub(super) fn check_absent_rows(&self) -> Result<()> {
        let refuse = |absence: String| refuse_sales(&absence, self.gaps(), &self.tallies(), self.request);
        self.unexplained_absence().map_or(Ok(()), refuse)
    }

    fn unexplained_absence(&self) -> Option<String> {
        let gap = |(name, unit): (&String, &Unit)| {
            let (row, _) = unit.data.widest_gap().filter(|&(_, gap)| gap > 1)?;
            let stamp = self.schema.grid.position_text(unit.data.position(row - 1) + 1);
            Some(format!("{} has none for {stamp}", label(self.schema, name, None)))
        };
        self.request
            .missing_rows
            .is_none()
            .then(|| self.request.names.iter().zip(&self.units).find_map(gap))?
    }

    pub(super) fn has_blank_ends(&self) -> bool {
        let ends_blank = |unit: &Unit| {
            Some(unit.last_observed(self.data?, self.schema.targets.len())? < unit.data.span()?.end - 1)
        };
        self.units.iter().any(|unit| ends_blank(unit) == Some(true))
    }

    fn gaps(&self) -> Gaps {
        self.units.iter().map(Gaps::of).fold(Gaps::default(), Gaps::merged)
    }

    fn tallies(&self) -> Vec<Tally> {
        let Some(rows) = self.data.map(|data| data.rows) else { return Vec::new() };
        let targets = rows.columns[..self.schema.targets.len()].iter();
        targets
            .map(|column| Tally::of(column.iter().flat_map(|of| (0..rows.len).map(|row| of.get(row)))))
            .collect()
    }

    /// Marks the periods whose sums would look like sudden falls.
    pub(super) fn find_partial_periods(&mut self) {
        let grid = &self.schema.grid;
        let Some(data) = self.data.filter(|_| self.sums_readings()) else { return };
        let own = || Some(partial_periods(grid, &self.shared_readings()?));
        let shared = self.request.whole.map_or_else(own, |whole| whole.partial);
        for (id, unit) in self.units.iter_mut().enumerate() {
            unit.partial = shared.unwrap_or_else(|| partial_periods(grid, data.run(id)));
        }
    }

    fn sums_readings(&self) -> bool {
        self.schema.grid.has_bins() && self.request.aggregate == Some(Aggregate::Sum)
    }

    /// Where absent rows are zeros, a series' own rows do not show how far the readings go. All stamps do.
    fn shared_readings(&self) -> Option<Vec<i64>> {
        let zeros = self.request.missing_rows == Some(MissingRows::Zero);
        let data = self.data.filter(|_| zeros && self.sums_readings())?;
        Some(distinct((0..self.units.len()).flat_map(|id| data.run(id)).copied()))
    }
}

fn distinct(stamps: impl Iterator<Item = i64>) -> Vec<i64> {
    let mut stamps: Vec<i64> = stamps.collect();
    stamps.sort_unstable();
    stamps.dedup();
    stamps
}

/// Sales with absent rows and no zeros are usually an export that left the zeros out.
fn refuse_sales(absence: &str, gaps: Gaps, tallies: &[Tally], request: &Request) -> Result<()> {
    // Readings that are averaged, or picked from, are not amounts.
    let sparse = gaps.prevail() && matches!(request.aggregate, None | Some(Aggregate::Sum));
    for (name, tally) in request.targets.iter().zip(tallies) {
        let finding = if tally.looks_like_counts() {
            format!("rows are absent ({absence}), and column '{name}' holds small whole numbers but never 0")
        } else if sparse && tally.looks_like_amounts() {
            format!("most rows are absent ({absence}), and column '{name}' is never 0")
        } else {
            continue;
        };
        return Err(Error::Data(format!(
            "{finding}. If an absent row means 0, as in a sales export, pass missing_rows='zero'; if its value is \
             not known, pass missing_rows='unknown'"
        )));
    }
    Ok(())
}

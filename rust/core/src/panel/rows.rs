//! A table's rows as the user has them, and the same rows sorted by series and time.

use crate::time::{BLANK, CALENDAR, Clock, NUMBERS, Reading, Zone};
use std::collections::HashSet;
use std::ops::Range;

/// The id of a row that belongs to no series.
pub const NO_SERIES: u32 = u32::MAX;

/// A column whose values lie `stride` apart, so that one of a row-major block needs no copy.
#[derive(Debug, Clone, Copy)]
pub struct Column<'a> {
    pub values: &'a [f64],
    pub stride: usize,
}

impl Column<'_> {
    #[inline]
    pub(super) fn get(&self, row: usize) -> f64 {
        self.values[row * self.stride]
    }
}

#[derive(Debug, Clone, Copy)]
pub enum Stamps<'a> {
    /// The rows of each series follow one another.
    InOrder,
    Numbers(&'a [i64]),
    /// Ticks since 1970, each `nanos` long: in UTC if `zoned`, else on the wall clock.
    Times {
        ticks: &'a [i64],
        nanos: i64,
        zoned: bool,
    },
}

#[derive(Debug, Clone)]
pub struct Rows<'a> {
    pub len: usize,
    /// Each row's place among the sorted ids. Without ids, the rows hold for every series.
    pub ids: Option<&'a [u32]>,
    pub stamps: Stamps<'a>,
    /// The targets and then the predictors; `None` for one that this table lacks.
    pub columns: Vec<Option<Column<'a>>>,
}

impl Rows<'_> {
    /// The stamp of each of `rows`. One that is out of range stays so.
    fn stamps_of(&self, rows: impl Iterator<Item = usize>) -> Vec<i64> {
        match self.stamps {
            Stamps::InOrder => rows.map(|_| 0).collect(),
            Stamps::Numbers(ticks) | Stamps::Times { ticks, nanos: 1000, .. } => {
                rows.map(|row| ticks[row]).collect()
            }
            // Rounded, as stamps that were once floats are a few hundred nanoseconds off.
            Stamps::Times { ticks, nanos: 1, .. } => rows
                .map(|row| {
                    if ticks[row] == BLANK { BLANK } else { ticks[row].saturating_add(500).div_euclid(1000) }
                })
                .collect(),
            Stamps::Times { ticks, nanos, .. } => {
                rows.map(|row| ticks[row].saturating_mul(nanos / 1000)).collect()
            }
        }
    }
}

/// Rows by series and then by time.
pub(super) struct Sorted<'a> {
    pub rows: &'a Rows<'a>,
    /// The table's row at each place, unless that is the place itself.
    order: Option<Vec<u32>>,
    pub stamps: Vec<i64>,
    /// The places of each id's rows. A table without ids has one group.
    groups: Vec<Range<usize>>,
    /// The groups that cannot be used, each with the reason.
    pub faults: Vec<(usize, String)>,
}

impl<'a> Sorted<'a> {
    /// Wall-clock stamps are read in `zone`. The first `targets` columns tell which rows are blank.
    pub fn new(rows: &'a Rows<'a>, ids: usize, targets: usize, zone: Option<&Zone>) -> Self {
        let (groups, order) =
            rows.ids.map_or_else(|| (std::iter::once(0..rows.len).collect(), None), |of| group(of, ids));
        let stamps = match &order {
            Some(order) => rows.stamps_of(order.iter().map(|&row| row as usize)),
            None => rows.stamps_of(0..rows.len),
        };
        let mut sorted = Self { rows, order, stamps, groups, faults: Vec::new() };
        for group in 0..sorted.groups.len() {
            if let Err(reason) = sorted.arrange(group, targets, zone) {
                sorted.groups[group].end = sorted.groups[group].start;
                sorted.faults.push((group, reason));
            }
        }
        sorted
    }

    pub fn places(&self, id: usize) -> Range<usize> {
        self.groups[if self.rows.ids.is_some() { id } else { 0 }].clone()
    }

    /// Fails with the reason why an id's rows cannot be used.
    pub fn check(&self, id: usize) -> Result<(), String> {
        let group = if self.rows.ids.is_some() { id } else { 0 };
        let found = self.faults.binary_search_by_key(&group, |fault| fault.0);
        found.map_or(Ok(()), |index| Err(self.faults[index].1.clone()))
    }

    pub fn run(&self, id: usize) -> &[i64] {
        &self.stamps[self.places(id)]
    }

    #[inline]
    pub fn row(&self, place: usize) -> usize {
        self.order.as_ref().map_or(place, |order| order[place] as usize)
    }

    /// The values of a column at consecutive places.
    pub fn copy(&self, column: Column, first: usize, out: &mut [f64]) {
        if self.order.is_none() && column.stride == 1 {
            out.copy_from_slice(&column.values[first..][..out.len()]);
        } else {
            out.iter_mut().zip(first..).for_each(|(value, place)| *value = column.get(self.row(place)));
        }
    }

    fn arrange(&mut self, group: usize, targets: usize, zone: Option<&Zone>) -> Result<(), String> {
        let places = self.groups[group].clone();
        let range = match self.rows.stamps {
            Stamps::InOrder => {
                self.stamps[places].iter_mut().zip(0..).for_each(|(stamp, count)| *stamp = count);
                return Ok(());
            }
            Stamps::Numbers(_) => NUMBERS,
            Stamps::Times { .. } => CALENDAR,
        };
        if let (Stamps::Times { zoned: false, .. }, Some(zone)) = (self.rows.stamps, zone) {
            self.localise(places.clone(), targets, zone)?;
        }
        if !self.stamps[places.clone()].is_sorted() {
            self.sort(places.clone());
        }
        let blanks = self.stamps[places.clone()].partition_point(|&stamp| stamp == BLANK);
        if let Some(place) = places.clone().take(blanks).find(|&place| self.has_target(place, targets)) {
            return Err(format!(
                "row {} has a value but no time: fill it in, or drop the row",
                self.row(place)
            ));
        }
        self.groups[group].start += blanks;
        let mut stamped = self.groups[group].clone();
        match [stamped.next(), stamped.last()]
            .into_iter()
            .flatten()
            .find(|&place| !range.contains(&self.stamps[place]))
        {
            Some(place) => Err(format!(
                "the time in row {} is out of range: correct it, or drop the row",
                self.row(place)
            )),
            None => Ok(()),
        }
    }

    pub fn has_target(&self, place: usize, targets: usize) -> bool {
        self.rows.columns[..targets].iter().flatten().any(|column| !column.get(self.row(place)).is_nan())
    }

    fn sort(&mut self, places: Range<usize>) {
        let order = self.order.get_or_insert_with(|| (0..self.rows.len as u32).collect());
        let (stamps, order) = (&mut self.stamps[places.clone()], &mut order[places]);
        let mut pairs: Vec<(i64, u32)> = stamps.iter().copied().zip(order.iter().copied()).collect();
        pairs.sort_unstable();
        for (place, pair) in pairs.into_iter().enumerate() {
            (stamps[place], order[place]) = pair;
        }
    }

    /// Turns wall-clock stamps into instants. Only the order of the rows can tell the two passes of
    /// a doubled hour apart.
    fn localise(&mut self, places: Range<usize>, targets: usize, zone: &Zone) -> Result<(), String> {
        let (mut clock, mut passed) = (Clock::new(Some(zone)), HashSet::new());
        let run = &self.stamps[places.clone()];
        let newest_first = 2 * run.windows(2).filter(|pair| pair[0] > pair[1]).count() > run.len();
        for count in 0..places.len() {
            let place = if newest_first { places.end - 1 - count } else { places.start + count };
            let wall = self.stamps[place];
            if !CALENDAR.contains(&wall) {
                continue;
            }
            self.stamps[place] = match clock.read(wall) {
                Reading::Once(instant) => instant,
                Reading::Twice(_, second) if passed.remove(&wall) => second,
                Reading::Twice(first, _) => {
                    passed.insert(wall);
                    first
                }
                // Some exports keep a blank row for the hour that the clocks skip.
                Reading::Never(_) if !self.has_target(place, targets) => BLANK,
                Reading::Never(_) => {
                    return Err(format!(
                        "the clocks in {} skipped {} (row {}), so these are not its local times. If they are UTC, \
                         give the column that zone; if every day has 24 hours, leave tz= out",
                        zone.name(),
                        Clock::new(None).text(wall, true),
                        self.row(place)
                    ));
                }
            };
        }
        Ok(())
    }
}

/// The places of each id's rows, and a stable order that brings them together if they are not.
fn group(ids: &[u32], count: usize) -> (Vec<Range<usize>>, Option<Vec<u32>>) {
    let mut groups = vec![0..0; count];
    let (mut row, mut together) = (0, true);
    for run in ids.chunk_by(|a, b| a == b) {
        if let Some(group) = groups.get_mut(run[0] as usize) {
            together &= group.end == 0;
            *group = row..row + group.len() + run.len();
        }
        row += run.len();
    }
    if together {
        return (groups, None);
    }
    let mut total = 0;
    for group in &mut groups {
        let rows = group.len();
        *group = total..total;
        total += rows;
    }
    let mut order = vec![0; total];
    for (row, &id) in ids.iter().enumerate() {
        if let Some(group) = groups.get_mut(id as usize) {
            order[group.end] = row as u32;
            group.end += 1;
        }
    }
    (groups, Some(order))
}

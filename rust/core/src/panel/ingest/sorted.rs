//! A table's rows by series and then by time. A *place* counts rows in that order.

use super::rows::{Column, Rows, Stamps};
use crate::Result;
use crate::panel::limits::room_for;
use crate::time::{BLANK, CALENDAR, Clock, Grid, NUMBERS, Reading, Zone};
use std::borrow::Cow;
use std::collections::{BTreeMap, HashSet};
use std::ops::Range;

pub(super) struct Sorted<'a> {
    pub rows: &'a Rows<'a>,
    /// How many of the first columns are targets.
    targets: usize,
    /// The table's row at each place, unless that is the place itself.
    order: Option<Vec<u32>>,
    pub stamps: Cow<'a, [i64]>,
    /// The places of each id's rows. A table without ids has one group.
    groups: Vec<Range<usize>>,
    /// The groups that cannot be used, each with the reason.
    pub faults: BTreeMap<usize, String>,
}

/// Rows with a target that were left out, as their time of the week is closed.
pub(super) struct Strays {
    pub count: usize,
    /// The id and the stamp of the first.
    pub id: usize,
    pub stamp: i64,
}

impl<'a> Sorted<'a> {
    /// Wall-clock stamps are read in `zone`.
    pub fn new(rows: &'a Rows<'a>, ids: usize, targets: usize, zone: Option<&Zone>) -> Result<Self> {
        let Grouping { groups, order } = match rows.ids {
            Some(of_rows) => Grouping::of(of_rows, ids)?,
            None => Grouping { groups: std::iter::once(0..rows.len).collect(), order: None },
        };
        let stamps = stamps_of(rows, order.as_deref())?;
        let mut sorted = Self { rows, targets, order, stamps, groups, faults: BTreeMap::new() };
        for group in 0..sorted.groups.len() {
            if let Some(reason) = sorted.arrange(group, zone)? {
                sorted.forget(group);
                sorted.faults.insert(group, reason);
            }
        }
        Ok(sorted)
    }

    fn group_of(&self, id: usize) -> usize {
        if self.rows.ids.is_some() { id } else { 0 }
    }

    pub fn places(&self, id: usize) -> Range<usize> {
        self.groups[self.group_of(id)].clone()
    }

    /// Fails with the reason why an id's rows cannot be used.
    pub fn check(&self, id: usize) -> std::result::Result<(), String> {
        match self.faults.get(&self.group_of(id)) {
            Some(reason) => Err(reason.clone()),
            None => Ok(()),
        }
    }

    /// Carries on as if the table had no rows for an id.
    fn forget(&mut self, id: usize) {
        let group = self.group_of(id);
        self.groups[group].end = self.groups[group].start;
        self.faults.remove(&group);
    }

    /// The stamps of an id, in order.
    pub fn run(&self, id: usize) -> &[i64] {
        &self.stamps[self.places(id)]
    }

    #[inline]
    pub fn row(&self, place: usize) -> usize {
        self.order.as_ref().map_or(place, |order| order[place] as usize)
    }

    /// Makes `out` the values of a column at `places`.
    pub fn gather(&self, column: Column, places: Range<usize>, out: &mut Vec<f64>) {
        out.clear();
        match &self.order {
            None => column.append(places, out),
            Some(order) => out.extend(order[places].iter().map(|&row| column.get(row as usize))),
        }
    }

    pub fn has_value(&self, place: usize, column: usize) -> bool {
        self.rows.columns[column].is_some_and(|column| !column.get(self.row(place)).is_nan())
    }

    pub fn has_target(&self, place: usize) -> bool {
        (0..self.targets).any(|target| self.has_value(place, target))
    }

    pub fn is_excluded(&self, place: usize) -> bool {
        self.rows.excluded.is_some_and(|excluded| excluded[self.row(place)])
    }

    /// Drops the rows at times of the week that `grid` has closed, and counts those whose place `is_missed`.
    pub fn leave_out_closed_times(
        &mut self,
        grid: &Grid,
        is_missed: fn(&Self, usize) -> bool,
    ) -> Result<Option<Strays>> {
        if !grid.has_closed_times() {
            return Ok(None);
        }
        let (mut cursor, mut strays) = (grid.cursor(), None);
        let mut last_clean = 0..0;
        for group in 0..self.groups.len() {
            let places = self.groups[group].clone();
            let run = &self.stamps[places.clone()];
            if *run == self.stamps[last_clean.clone()] || !run.iter().any(|&stamp| cursor.is_closed(stamp)) {
                last_clean = places;
                continue;
            }
            let mut kept = Vec::with_capacity(places.len());
            for place in places.clone() {
                let stamp = self.stamps[place];
                if !cursor.is_closed(stamp) {
                    kept.push((stamp, self.row(place) as u32));
                } else if is_missed(self, place) {
                    strays.get_or_insert(Strays { count: 0, id: group, stamp }).count += 1;
                }
            }
            self.groups[group].end = places.start + kept.len();
            self.rewrite(places.start, &kept)?;
        }
        Ok(strays)
    }

    /// Puts a group's rows in order of time, or gives the reason why they cannot be used.
    fn arrange(&mut self, group: usize, zone: Option<&Zone>) -> Result<Option<String>> {
        let places = self.groups[group].clone();
        match (self.rows.stamps, zone) {
            (Stamps::InOrder, _) => {
                for (stamp, count) in self.own_stamps()?[places].iter_mut().zip(0..) {
                    *stamp = count;
                }
                return Ok(None);
            }
            (Stamps::Times { zoned: false, .. }, Some(zone)) => {
                self.own_stamps()?;
                if let Err(reason) = self.localise(places.clone(), zone) {
                    return Ok(Some(reason));
                }
            }
            _ => {}
        }
        if !self.stamps[places.clone()].is_sorted() {
            let mut pairs = room_for(places.len())?;
            pairs.extend(places.clone().map(|place| (self.stamps[place], self.row(place) as u32)));
            pairs.sort_unstable();
            self.rewrite(places.start, &pairs)?;
        }
        let blanks = self.stamps[places.clone()].partition_point(|&stamp| stamp == BLANK);
        if let Some(place) = places.take(blanks).find(|&place| self.has_target(place)) {
            let row = self.row(place);
            return Ok(Some(format!("row {row} has a value but no time: fill it in, or drop the row")));
        }
        self.groups[group].start += blanks;
        Ok(self.out_of_range(self.groups[group].clone()))
    }

    fn out_of_range(&self, places: Range<usize>) -> Option<String> {
        let range = if let Stamps::Numbers(_) = self.rows.stamps { NUMBERS } else { CALENDAR };
        let ends = [places.start, places.last()?];
        let place = ends.into_iter().find(|&place| !range.contains(&self.stamps[place]))?;
        Some(format!("the time in row {} is out of range: correct it, or drop the row", self.row(place)))
    }

    /// The stamps, copied first if they are still the table's own.
    fn own_stamps(&mut self) -> Result<&mut [i64]> {
        if let Cow::Borrowed(stamps) = self.stamps {
            let mut copy = room_for(stamps.len())?;
            copy.extend_from_slice(stamps);
            self.stamps = Cow::Owned(copy);
        }
        Ok(self.stamps.to_mut())
    }

    /// Puts pairs of a stamp and its row at the places from `first` on.
    fn rewrite(&mut self, first: usize, pairs: &[(i64, u32)]) -> Result<()> {
        let mut order = match self.order.take() {
            Some(order) => order,
            None => {
                let mut order = room_for(self.rows.len)?;
                order.extend(0..self.rows.len as u32);
                order
            }
        };
        let stamps = self.own_stamps()?;
        for (place, &pair) in (first..).zip(pairs) {
            (stamps[place], order[place]) = pair;
        }
        self.order = Some(order);
        Ok(())
    }

    /// Turns wall-clock stamps into instants. Only the order of the rows can tell the two passes of
    /// a doubled hour apart.
    fn localise(&mut self, places: Range<usize>, zone: &Zone) -> std::result::Result<(), String> {
        let (mut clock, mut passed) = (Clock::new(Some(zone)), HashSet::new());
        let run = &self.stamps[places.clone()];
        let newest_first = 2 * run.windows(2).filter(|pair| pair[0] > pair[1]).count() > run.len();
        for count in 0..places.len() {
            let place = if newest_first { places.end - 1 - count } else { places.start + count };
            let wall = self.stamps[place];
            if !CALENDAR.contains(&wall) {
                continue;
            }
            let instant = match clock.read(wall) {
                Reading::Once(instant) => instant,
                Reading::Twice(_, second) if passed.remove(&wall) => second,
                Reading::Twice(first, _) => {
                    passed.insert(wall);
                    first
                }
                // Some exports keep a blank row for the hour that the clocks skip.
                Reading::Never(_) if !self.has_target(place) => BLANK,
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
            self.stamps.to_mut()[place] = instant;
        }
        Ok(())
    }
}

/// The stamps of a table's rows as the grid counts them.
pub struct Instants {
    /// For each row in turn. It is `BLANK` for one with no time or no id, or whose id has a fault.
    pub stamps: Vec<i64>,
    /// The ids whose stamps cannot be used, each with the reason.
    pub faults: BTreeMap<usize, String>,
}

/// Wall-clock stamps are read in `zone`, and rows with no time are counted from 0 in each of the `ids`.
pub fn instants(rows: &Rows, ids: usize, targets: usize, zone: Option<&Zone>) -> Result<Instants> {
    let sorted = Sorted::new(rows, ids, targets, zone)?;
    let mut stamps = room_for(rows.len)?;
    stamps.resize(rows.len, BLANK);
    for place in sorted.groups.iter().cloned().flatten() {
        stamps[sorted.row(place)] = sorted.stamps[place];
    }
    Ok(Instants { stamps, faults: sorted.faults })
}

/// The stamp of each row in `order`. One that is out of range stays so.
fn stamps_of<'a>(rows: &Rows<'a>, order: Option<&[u32]>) -> Result<Cow<'a, [i64]>> {
    const MICROSECOND: i64 = 1000;
    let (ticks, nanos) = match rows.stamps {
        Stamps::InOrder => (&[][..], MICROSECOND),
        Stamps::Numbers(ticks) => (ticks, MICROSECOND),
        Stamps::Times { ticks, nanos, .. } => (ticks, nanos),
    };
    if order.is_none() && nanos == MICROSECOND && ticks.len() == rows.len {
        return Ok(Cow::Borrowed(ticks));
    }
    let mut stamps = room_for(rows.len)?;
    match order {
        _ if ticks.is_empty() => stamps.resize(rows.len, 0),
        Some(order) => stamps.extend(order.iter().map(|&row| ticks[row as usize])),
        None => stamps.extend_from_slice(ticks),
    }
    if nanos < MICROSECOND {
        // Rounded, as stamps that were once floats are a few hundred nanoseconds off.
        for stamp in stamps.iter_mut().filter(|stamp| **stamp != BLANK) {
            *stamp = stamp.saturating_add(MICROSECOND / 2).div_euclid(MICROSECOND);
        }
    } else if nanos > MICROSECOND {
        for stamp in &mut stamps {
            *stamp = stamp.saturating_mul(nanos / MICROSECOND);
        }
    }
    Ok(Cow::Owned(stamps))
}

/// The places of each id's rows, and a stable order that brings them together if they are not.
struct Grouping {
    groups: Vec<Range<usize>>,
    order: Option<Vec<u32>>,
}

impl Grouping {
    fn of(ids: &[u32], count: usize) -> Result<Self> {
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
            return Ok(Self { groups, order: None });
        }
        let mut total = 0;
        for group in &mut groups {
            let rows = group.len();
            *group = total..total;
            total += rows;
        }
        let mut order = room_for(total)?;
        order.resize(total, 0);
        for (row, &id) in ids.iter().enumerate() {
            if let Some(group) = groups.get_mut(id as usize) {
                order[group.end] = row as u32;
                group.end += 1;
            }
        }
        Ok(Self { groups, order: Some(order) })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::panel::NO_SERIES;

    #[test]
    fn rows_come_by_id_and_time_and_strangers_stay_out() {
        let values = [10.0, 20.0, 30.0, 40.0, 50.0];
        let rows = Rows {
            len: 5,
            ids: Some(&[1, 0, NO_SERIES, 1, 0]),
            stamps: Stamps::Numbers(&[7, 4, 0, 6, 5]),
            columns: vec![Some(values[..].into())],
            excluded: None,
        };
        let sorted = Sorted::new(&rows, 2, 1, None).unwrap();
        assert_eq!((sorted.run(0), sorted.run(1)), (&[4, 5][..], &[6, 7][..]));
        let mut gathered = Vec::new();
        sorted.gather(values[..].into(), sorted.places(1), &mut gathered);
        assert_eq!(gathered, [40.0, 10.0]);
    }

    #[test]
    fn a_value_with_no_time_costs_only_its_own_series() {
        let rows = Rows {
            len: 2,
            ids: Some(&[0, 1]),
            stamps: Stamps::Numbers(&[3, BLANK]),
            columns: vec![Some([1.0, 2.0][..].into())],
            excluded: None,
        };
        let sorted = Sorted::new(&rows, 2, 1, None).unwrap();
        assert_eq!(sorted.check(0), Ok(()));
        assert!(sorted.check(1).unwrap_err().starts_with("row 1 has a value but no time"));
    }
}

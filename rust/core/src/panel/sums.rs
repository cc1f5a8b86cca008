//! Sums of series, as series of their own. A sum of such sums is the same, so a cluster can add up part by part.
//!
//! A series counts as 0 before it starts and, if it has no steps to forecast, after it ends. Its blanks are bridged,
//! and a sum is blank only where all of its series are.

use super::{Entry, Kind, Panel, Schema, Series, limits};
use crate::Result;
use crate::calendar::Calendars;
use rayon::prelude::*;
use std::borrow::Cow;
use std::sync::Arc;

/// The first `len` values, with each blank and each value past the end taken from a season before.
pub fn bridged(values: &[f64], len: usize, season: usize) -> Cow<'_, [f64]> {
    if let Some(whole) = values.get(..len).filter(|values| !values.iter().any(|value| value.is_nan())) {
        return Cow::Borrowed(whole);
    }
    let mut filled = values.to_vec();
    filled.resize(len, f64::NAN);
    for row in 1..len {
        if filled[row].is_nan() {
            filled[row] = filled[if row >= season { row - season } else { row - 1 }];
        }
    }
    Cow::Owned(filled)
}

/// Where one sum lies.
struct Outline {
    /// The series that have values, or all if none has.
    members: Vec<usize>,
    /// The largest, whose calendar the sum takes.
    leader: usize,
    /// A series that has steps to forecast, if any has.
    current: Option<usize>,
    start: i64,
    /// Of the target, and then of each predictor.
    lengths: Vec<usize>,
}

impl Panel {
    /// For each list of `members`, none of which is empty, their sum under its name.
    ///
    /// The series that have steps must all have the same window, which becomes their sums'. A sum's predictors are
    /// the means of its series', weighted by their sizes. For categories and holidays it takes the highest code.
    /// With `is_like_for_like`, a series counts at its first value before it starts, so that it makes no step in a sum.
    pub fn sums(&self, members: &[Vec<usize>], names: Vec<String>, is_like_for_like: bool) -> Result<Self> {
        let size = |index| {
            let known = self.series(index).target.iter().filter(|value| !value.is_nan());
            known.map(|value| value.abs()).sum::<f64>().max(f64::MIN_POSITIVE)
        };
        let sizes: Vec<f64> = (0..self.len()).into_par_iter().map(size).collect();
        let outlines: Vec<Outline> =
            members.par_iter().map(|members| self.outline(members, &sizes)).collect();

        let (mut extents, mut total) = (Vec::new(), 0);
        for length in outlines.iter().flat_map(|outline| &outline.lengths) {
            extents.push(total..total + length);
            total += length;
        }
        let mut values = limits::room_for(total)?;
        values.resize(total, f64::NAN);
        let mut rest = &mut values[..];
        let mut next_column = |length: &usize| rest.split_off_mut(..*length).unwrap_or_default();
        let columns: Vec<Vec<_>> =
            outlines.iter().map(|outline| outline.lengths.iter().map(&mut next_column).collect()).collect();
        columns
            .into_par_iter()
            .zip(&outlines)
            .for_each(|(columns, outline)| self.fill_sum(outline, &sizes, columns, is_like_for_like));

        let calendars: Vec<_> = outlines.iter().map(|outline| self.calendar(outline.leader)).collect();
        let sums = Self {
            moments: self.moments.clone(),
            derived: Default::default(),
            schema: self.schema_of_sums(),
            names: Arc::new(names),
            attributes: Arc::default(),
            calendars: Arc::new(Calendars::of_each(&calendars)),
            entries: outlines
                .iter()
                .enumerate()
                .map(|(id, outline)| self.entry_of_sum(id, outline))
                .collect(),
            extents,
            values: Arc::new(values),
        };
        let window = |outline: &Outline| outline.current.map(|index| self.window(index)).unwrap_or_default();
        sums.with_windows(&outlines.iter().map(window).collect::<Vec<_>>())
    }

    /// The same, with the last values of each series replaced by its `latest`, and any earlier ones by the first of those.
    pub fn with_targets(&self, latest: Vec<Vec<f64>>) -> Result<Self> {
        let mut values = limits::room_for(self.values.len())?;
        values.extend_from_slice(&self.values);
        for (index, own) in latest.into_iter().enumerate() {
            let target = &mut values[self.extents(index)[0].clone()];
            let Some(&first) = own.first() else { continue };
            let latest_first = own.into_iter().rev().chain(std::iter::repeat(first));
            target.iter_mut().rev().zip(latest_first).for_each(|(value, own)| *value = own);
        }
        Ok(Self { values: Arc::new(values), ..self.with_own_predictors() })
    }

    fn outline(&self, all: &[usize], sizes: &[f64]) -> Outline {
        let mut members: Vec<usize> = all.iter().copied().filter(|&index| !self.is_launch(index)).collect();
        if members.is_empty() {
            members = all.to_vec();
        }
        let start = members.iter().map(|&index| self.start(index)).min().unwrap_or(0);
        let length = |column: usize, among: &[usize]| {
            let filled = among.iter().filter(|&&index| !self.extents(index)[column].is_empty());
            let ends = filled.map(|&index| self.start(index) + self.extents(index)[column].len() as i64);
            ends.max().map_or(0, |end| (end - start) as usize)
        };
        let predictors = (1..=self.schema.predictors.len()).map(|column| length(column, &members));
        Outline {
            lengths: [length(0, all)].into_iter().chain(predictors).collect(),
            leader: members
                .iter()
                .copied()
                .max_by(|&one, &other| sizes[one].total_cmp(&sizes[other]))
                .unwrap_or(0),
            current: all.iter().copied().find(|&index| !self.steps(index).is_empty()),
            members,
            start,
        }
    }

    /// `columns` are blank, and as long as the outline says.
    fn fill_sum(
        &self,
        outline: &Outline,
        sizes: &[f64],
        mut columns: Vec<&mut [f64]>,
        is_like_for_like: bool,
    ) {
        let members: Vec<Series> = outline.members.iter().map(|&index| self.series(index)).collect();
        if !members[0].is_launch() {
            add_targets(&members, outline.start, self.schema.grid.season(), columns[0]);
            for series in members.iter().filter(|_| is_like_for_like) {
                columns[0][..(series.start - outline.start) as usize]
                    .iter_mut()
                    .for_each(|sum| *sum += series.target[0]);
            }
        }
        for (place, column) in columns[1..].iter_mut().enumerate() {
            let is_code = matches!(self.schema.predictors[place].kind, Kind::Categorical(_))
                || self.schema.holiday == Some(place);
            let mut weights = vec![0.0; column.len()];
            for (series, &index) in members.iter().zip(&outline.members) {
                let rows = column.iter_mut().zip(&mut weights).skip((series.start - outline.start) as usize);
                for ((mixed, weight), &value) in
                    rows.zip(series.predictors[place]).filter(|(_, value)| !value.is_nan())
                {
                    *weight += sizes[index];
                    // A running mean, so that a value on which all agree stays exact.
                    *mixed = match is_code || mixed.is_nan() {
                        true => value.max(*mixed),
                        false => *mixed + (value - *mixed) * (sizes[index] / *weight),
                    };
                }
            }
        }
    }

    /// Its steps are set later.
    fn entry_of_sum(&self, id: usize, outline: &Outline) -> Entry {
        let origin = outline.start + outline.lengths[0] as i64 - 1;
        Entry {
            id,
            target_index: 0,
            start: outline.start,
            last_value: origin,
            last_row: origin,
            readings: None,
            ..self.entries[outline.leader].clone()
        }
    }

    fn schema_of_sums(&self) -> Schema {
        let mut schema = Schema { attributes: Vec::new(), capacity: None, ..self.schema.clone() };
        schema.targets.truncate(1);
        for (place, predictor) in schema.predictors.iter_mut().enumerate() {
            // The mean of flags is a share.
            if predictor.kind == Kind::Flag && schema.holiday != Some(place) {
                predictor.kind = Kind::Numeric;
            }
        }
        schema
    }
}

/// Sets `total`, which begins at the position `start`.
fn add_targets(members: &[Series], start: i64, season: usize, total: &mut [f64]) {
    total.fill(0.0);
    let (mut observed, mut covered) = (vec![false; total.len()], vec![false; total.len()]);
    for series in members {
        let first = (series.start - start) as usize;
        let len = if series.steps.is_empty() { series.target.len() } else { total.len() - first };
        total[first..]
            .iter_mut()
            .zip(&*bridged(series.target, len, season))
            .for_each(|(sum, value)| *sum += value);
        observed[first..].iter_mut().zip(series.target).for_each(|(seen, value)| *seen |= !value.is_nan());
        covered[first..first + len].fill(true);
    }
    // The last value is the origin, and is never blank.
    for row in (0..total.len() - 1).filter(|&row| covered[row] && !observed[row]) {
        total[row] = f64::NAN;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::panel::testing::Table;

    const BLANK: f64 = f64::NAN;

    #[test]
    fn blanks_and_later_values_come_from_a_season_before() {
        assert_eq!(*bridged(&[1.0, BLANK, 3.0, BLANK, 5.0], 7, 2), [1.0, 1.0, 3.0, 1.0, 5.0, 1.0, 5.0]);
        assert_eq!(*bridged(&[1.0, 2.0, BLANK], 2, 2), [1.0, 2.0]);
    }

    #[test]
    fn a_late_series_is_carried_on_and_one_that_has_ended_is_not() {
        let panel = Table::of(&[&[0.0, 0.0]]).panel(1);
        let series = |start, target, steps| Series { start, target, steps, ..panel.series(0) };
        let members = [
            series(10, &[1.0, 1.0, BLANK, 1.0, BLANK, 1.0][..], 1..2),
            series(11, &[10.0, BLANK, 20.0, 30.0], 2..3),
            series(10, &[100.0], 1..1),
        ];
        let mut total = [0.0; 6];
        add_targets(&members, 10, 1, &mut total);
        assert_eq!(format!("{total:?}"), "[101.0, 11.0, NaN, 21.0, 31.0, 31.0]");
    }
}

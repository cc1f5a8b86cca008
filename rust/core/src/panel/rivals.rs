//! `rivals=`: what the other series of a group charge and promote, as further predictors of each series.
//!
//! Only each group's totals are held. A series' own columns are those less its own part, so they take no memory.

use super::{Kind, Panel, Predictor, Series};
use crate::stats::{mean, median, range, sample};
use rayon::prelude::*;
use std::sync::Arc;

/// The rows that a predictor's usual value is taken from.
const SAMPLED_ROWS: usize = 200;
/// A total less one's own part is rounded to this, so that rivals who never move give a constant.
const PRECISION: f64 = 1e-9;

/// A predictor whose values in one series act on the others.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Lever {
    /// Among the schema's predictors.
    pub predictor: usize,
    /// Whether it counts by its ratio to its usual value, and not by the difference.
    pub is_price: bool,
}

#[derive(Debug)]
pub(crate) struct Rivals {
    levers: Vec<Lever>,
    /// For each id: its group, its mean size, and its usual value of each lever.
    members: Vec<Member>,
    groups: Vec<Group>,
}

#[derive(Debug, Clone, Default)]
struct Member {
    group: usize,
    size: f64,
    usual: Vec<f64>,
}

#[derive(Debug)]
struct Group {
    start: i64,
    size: f64,
    /// For each lever, from `start` on: the members' moves, each times its size.
    totals: Vec<Vec<f64>>,
}

impl Member {
    fn of(series: &Series, group: usize, levers: &[Lever]) -> Self {
        let usual = |lever: &Lever| {
            let values = series.predictors[lever.predictor];
            let past = &values[..values.len().min(series.target.len())];
            median(&mut sample(past, SAMPLED_ROWS)).unwrap_or(f64::NAN)
        };
        let size = if series.is_launch() { 0.0 } else { mean(series.target).max(0.0) };
        Self { group, size, usual: levers.iter().map(usual).collect() }
    }

    /// How far a lever lies from its usual value in each row, times the size. It is 0 where nothing is on sale.
    fn moves<'a>(&self, series: &'a Series, place: usize, lever: Lever) -> impl Iterator<Item = f64> + 'a {
        let (usual, size) = (self.usual[place], self.size);
        // Most prices hold for many rows.
        let mut last = (f64::NAN, 0.0);
        series.predictors[lever.predictor].iter().enumerate().map(move |(row, &value)| {
            if value != last.0 {
                last = (value, if lever.is_price { libm::log(value / usual) } else { value - usual });
            }
            let is_on_sale = series.capacity.is_none_or(|capacity| capacity.at(row) > 0.0);
            if last.1.is_finite() && is_on_sale { size * last.1 } else { 0.0 }
        })
    }
}

impl Panel {
    /// The numbers and flags that are known ahead and differ within a group. `groups` has each series' own.
    pub fn levers(&self, groups: &[usize]) -> Vec<Lever> {
        let members = members_by_group(groups);
        let lever = |predictor: usize| {
            let Predictor { kind, known, .. } = &self.schema.predictors[predictor];
            let all = || (0..self.len()).map(|index| self.series(index));
            let is_ahead =
                *known || all().any(|series| series.predictors[predictor].len() > series.target.len());
            let mut neighbours = members.iter().flat_map(|members| members.windows(2));
            if matches!(kind, Kind::Categorical(_))
                || self.schema.holiday == Some(predictor)
                || !is_ahead
                || !neighbours.any(|pair| differ(&self.series(pair[0]), &self.series(pair[1]), predictor))
            {
                return None;
            }
            let is_price =
                *kind == Kind::Numeric && all().all(|series| range(series.predictors[predictor])[0] > 0.0);
            Some(Lever { predictor, is_price })
        };
        (0..self.schema.predictors.len()).filter_map(lever).collect()
    }

    /// With one more predictor for each lever, such as `rival price`. Each id must have one series.
    pub fn with_rivals(&self, groups: &[usize], levers: Vec<Lever>) -> Self {
        let own: Vec<Member> = (0..self.len())
            .into_par_iter()
            .map(|index| Member::of(&self.series(index), groups[index], &levers))
            .collect();
        let groups =
            members_by_group(groups).par_iter().map(|members| self.group(members, &own, &levers)).collect();
        let mut members = vec![Member::default(); self.names.len()];
        for (entry, member) in self.entries.iter().zip(own) {
            members[entry.id] = member;
        }
        let name = |lever: &Lever| format!("rival {}", self.schema.predictors[lever.predictor].name);
        let mut panel = self.with_empty_predictors(levers.iter().map(name));
        panel.derived.rivals = Some(Arc::new(Rivals { levers, members, groups }));
        panel
    }

    /// The last predictors are the rivals' values of these.
    pub fn rival_levers(&self) -> &[Lever] {
        self.derived.rivals.as_ref().map_or(&[], |rivals| &rivals.levers)
    }

    /// For each lever, the mean move of a series' rivals in each of its rows, by their sizes. For a price, that is a factor.
    pub fn rival_values(&self, series: &Series) -> Vec<Vec<f64>> {
        let Some(rivals) = &self.derived.rivals else { return Vec::new() };
        let member = &rivals.members[series.id];
        let group = &rivals.groups[member.group];
        let size_of_others = group.size - member.size;
        let values = |(place, (&lever, totals)): (usize, (&Lever, &Vec<f64>))| {
            if size_of_others <= PRECISION * group.size {
                return Vec::new();
            }
            let mut values = totals.get((series.start - group.start) as usize..).unwrap_or_default().to_vec();
            values.iter_mut().zip(member.moves(series, place, lever)).for_each(|(total, own)| *total -= own);
            for value in &mut values {
                let mean = (*value / size_of_others / PRECISION).round() * PRECISION;
                *value = if lever.is_price { libm::exp(mean) } else { mean };
            }
            values
        };
        rivals.levers.iter().zip(&group.totals).enumerate().map(values).collect()
    }

    fn group(&self, members: &[usize], all: &[Member], levers: &[Lever]) -> Group {
        let start = members.iter().map(|&index| self.start(index)).min().unwrap_or(0);
        let mut totals = vec![Vec::new(); levers.len()];
        for &index in members {
            let series = self.series(index);
            let first = (series.start - start) as usize;
            for (place, (&lever, totals)) in levers.iter().zip(&mut totals).enumerate() {
                totals.resize(totals.len().max(first + series.predictors[lever.predictor].len()), 0.0);
                let moves = all[index].moves(&series, place, lever);
                totals[first..].iter_mut().zip(moves).for_each(|(total, own)| *total += own);
            }
        }
        Group { start, size: members.iter().map(|&index| all[index].size).sum(), totals }
    }
}

fn members_by_group(groups: &[usize]) -> Vec<Vec<usize>> {
    let mut members = vec![Vec::new(); groups.iter().max().map_or(0, |last| last + 1)];
    groups.iter().enumerate().for_each(|(index, &group)| members[group].push(index));
    members
}

/// Whether two series have different values of a predictor at any stamp.
fn differ(one: &Series, other: &Series, predictor: usize) -> bool {
    let start = one.start.max(other.start);
    let [one, other] =
        [one, other].map(|series| series.predictors[predictor].iter().skip((start - series.start) as usize));
    one.zip(other).any(|(one, other)| (one - other).abs() > 0.0)
}

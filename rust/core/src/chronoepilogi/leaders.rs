//! `cross=True`: for each series of a panel, the others whose past tells of its future.
//!
//! One product of matrices for each lag finds the pairs whose surprises go together. ChronoEpilogi then chooses among
//! the few that each series has.

use super::narrowing::{boundary, own_lags};
use super::table::{Column, Table};
use crate::distance::{Metric, Rows, pairwise};
use crate::distribution::Probability;
use crate::panel::Panel;
use crate::regression::least_squares::IncrementalLeastSquares;
use crate::stats::{deviation, mean, sum_of, within};
use crate::threads::Job;
use crate::{Error, Result};
use rayon::prelude::*;
use std::ops::Range;

/// The work grows as the square of the series.
const MAX_CROSS_SERIES: usize = 3000;
/// The latest positions that pairs are compared over.
const MOST_ROWS: i64 = 2000;
/// Lags are tried up to so many past the horizon, but no more of them than the most.
const LAGS_PAST_HORIZON: usize = 7;
const MOST_LAGS: usize = 64;
/// The chance that a series which follows no other has any candidate.
const FALSE_FINDS: f64 = 0.01;
const MOST_CANDIDATES: usize = 8;
/// A surprise is what so many of a series' own lags, and those of a season, leave. It is held within so many deviations.
const NEAR_LAGS: usize = 4;
const FENCE: f64 = 4.0;

#[derive(Clone, Copy, Default)]
struct Lead {
    /// Standard normal where there is none.
    score: f32,
    lag: u32,
}

/// Each series' leaders.
pub fn leaders(panel: &Panel, job: &Job) -> Result<Vec<Vec<usize>>> {
    let count = panel.len();
    if count > MAX_CROSS_SERIES {
        return Err(Error::Limit(format!(
            "cross=True compares all pairs of series, and there are {count}, where the limit is {MAX_CROSS_SERIES}: \
             forecast them in groups"
        )));
    }
    let (Some(end), Some(start)) = (panel.last_observed(), (0..count).map(|index| panel.start(index)).min())
    else {
        return Ok(vec![Vec::new(); count]);
    };
    let window = start.max(end + 1 - MOST_ROWS)..end + 1;
    let nearest = (0..count).map(|index| nearest_lag(panel, index, end)).min().unwrap_or(0);
    let horizon = (0..count).map(|index| panel.steps(index).end).max().unwrap_or(1);
    let lags = nearest..(horizon + LAGS_PAST_HORIZON).min(nearest + MOST_LAGS);
    let leads = screen(panel, window, lags.clone(), job)?;
    let least = -Probability::new(FALSE_FINDS / (2 * count * lags.len()).max(1) as f64).score;
    let of_series = |(index, leads): (usize, &[Lead])| {
        let mut candidates: Vec<(usize, Lead)> = leads.iter().copied().enumerate().collect();
        candidates.retain(|(other, lead)| *other != index && f64::from(lead.score) > least);
        candidates.sort_by(|one, other| other.1.score.total_cmp(&one.1.score));
        candidates.truncate(MOST_CANDIDATES);
        select(panel, index, &candidates, job)
    };
    leads.par_chunks(count).enumerate().map(of_series).collect()
}

/// The nearest lag of a series that ends at `end` which a forecast of this one can read.
fn nearest_lag(panel: &Panel, index: usize, end: i64) -> usize {
    usize::try_from(panel.origin(index) + panel.steps(index).start as i64 - end).unwrap_or(0)
}

/// For each series in turn, each one's strongest lead over it.
fn screen(panel: &Panel, window: Range<i64>, lags: Range<usize>, job: &Job) -> Result<Vec<Lead>> {
    let (count, width) = (panel.len(), window.clone().count());
    let mut all = vec![0.0; count * width];
    let fill = |(index, row): (usize, &mut [f64])| surprises(panel, index, window.start, row);
    let present: Vec<usize> = all.par_chunks_mut(width).enumerate().map(fill).collect();
    let (mut leads, mut distances) = (vec![Lead::default(); count * count], vec![0.0; count * count]);
    for lag in lags.take_while(|lag| 2 * lag < width) {
        let followers = Rows::new(&all[lag..], width - lag, width);
        let earlier = Rows::new(&all[..all.len() - lag], width - lag, width);
        pairwise(Metric::SquaredEuclidean, followers, Some(earlier), &mut distances, job)?;
        let [own, others] = [followers, earlier].map(|rows| {
            (0..count).map(|index| sum_of(rows.row(index), |value| value * value)).collect::<Vec<_>>()
        });
        let by_follower = leads.par_chunks_mut(count).zip(distances.par_chunks(count)).enumerate();
        by_follower.for_each(|(index, (leads, distances))| {
            for (other, (lead, distance)) in leads.iter_mut().zip(distances).enumerate() {
                let rows = present[index].min(present[other]).saturating_sub(lag);
                let product = 0.5 * (own[index] + others[other] - distance);
                let score = (product.abs() * (rows as f64 / (own[index] * others[other])).sqrt()) as f32;
                if score > lead.score && lag >= nearest_lag(panel, index, panel.origin(other)) {
                    *lead = Lead { score, lag: lag as u32 };
                }
            }
        });
    }
    Ok(leads)
}

/// Writes what a series' own past leaves unexplained at each position from `first` on, and gives the count of those.
fn surprises(panel: &Panel, index: usize, first: i64, out: &mut [f64]) -> usize {
    let (series, season) = (panel.series(index), panel.schema().grid.season());
    let mut lags: Vec<usize> = (1..=NEAR_LAGS).collect();
    if season > NEAR_LAGS && series.target.len() > 4 * season {
        lags.extend([season, season + 1]);
    }
    let (values, centre) = (series.target, mean(series.target));
    let earliest = usize::try_from(first - series.start).unwrap_or(0).max(lags[lags.len() - 1]);
    let is_whole = |row: &usize| lags.iter().chain(&[0]).all(|lag| !values[row - lag].is_nan());
    let rows: Vec<usize> = (earliest..values.len()).filter(is_whole).collect();
    let lagged = |lag: usize| rows.iter().map(|row| values[row - lag] - centre).collect::<Vec<_>>();
    if rows.len() < 4 * lags.len() {
        return 0;
    }
    let mut fit = IncrementalLeastSquares::new(&lagged(0));
    for column in lags.iter().map(|&lag| lagged(lag)).chain([vec![1.0; rows.len()]]) {
        fit.add(&column);
    }
    let unit = deviation(fit.residuals());
    // What is left of a series that its past explains wholly is rounding.
    if unit <= 1e-9 * deviation(values) {
        return 0;
    }
    for (&row, residual) in rows.iter().zip(fit.residuals()) {
        out[(series.start + row as i64 - first) as usize] = within(residual / unit, [-FENCE, FENCE]);
    }
    rows.len()
}

fn select(panel: &Panel, index: usize, candidates: &[(usize, Lead)], job: &Job) -> Result<Vec<usize>> {
    if candidates.is_empty() {
        return Ok(Vec::new());
    }
    let series = panel.series(index);
    let lags = own_lags(panel, &series, series.steps.start.max(1));
    let column = |&(other, Lead { lag, .. }): &(usize, Lead)| {
        // It is moved so that its strongest lag is the nearest. The next tells what part of that was a surprise.
        let leader = panel.series(other);
        let start = leader.start + i64::from(lag) - lags.start as i64;
        let at = |position: i64| leader.target.get(usize::try_from(position - start).ok()?).copied();
        let values: Vec<f64> =
            (series.start..=series.origin()).map(|position| at(position).unwrap_or(f64::NAN)).collect();
        vec![Column::new(values, None, lags.start..lags.end.min(lags.start + 2))]
    };
    let own = Column::new(series.target, None, lags.clone());
    match Table::new(own, candidates.iter().map(column).collect(), true)
        .and_then(|table| boundary(table, job))
    {
        Ok(places) => Ok(places.into_iter().map(|place| candidates[place].0).collect()),
        Err(Error::Data(_) | Error::Limit(_)) => Ok(Vec::new()),
        Err(error) => Err(error),
    }
}

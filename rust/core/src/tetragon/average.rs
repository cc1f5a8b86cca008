//! Averages the weighted segments, and joins the average on to the end of the series.
//!
//! A segment began in another state than the present one. Three *traits* describe such a state, and
//! the forecast is the average segment plus, at each step, a share of the gap in each trait.
//! Integration has fixed shares for the last value and its differences. Carrying learns the shares,
//! for the level, the last value and the value a season earlier.

use super::forecast::Forecast;
use super::past::Past;
use super::segments::{Join, Segments};
use super::steps::{Steps, WIDTH};
use crate::simd;

/// The prior shares count as much as this many segments.
const PRIOR_SEGMENTS: f64 = 6.0;
/// Before any evidence, a level lasts, this share of a season's shape returns,
const PRIOR_SEASON: f64 = 0.2;
/// and half of the last value's departure from the level fades at this rate.
const PRIOR_FADE: f64 = 0.85;
/// The most that the level scales a forecast up.
const MAX_RATIO: f64 = 3.0;
/// Fewer segments than this say nothing of the spread.
const MIN_SPREAD_SEGMENTS: usize = 3;

type Traits = [Steps; 3];

/// The forecast of `reach` steps, in the data's own units.
pub fn average(past: &Past, segments: &Segments, reach: usize) -> Forecast {
    let mut forecast = Forecast::naive(past, reach);
    let own_spread = segments.starts.len() >= MIN_SPREAD_SEGMENTS;
    // Segments lie closer to their own average than the next one will.
    let concentration: f64 = segments.weights.iter().map(|weight| weight * weight).sum();
    let widening = ((1.0 + concentration) / (1.0 - concentration).max(0.1)).sqrt();
    let mut rows = vec![Row { values: Steps::ZERO, traits: [Steps::ZERO; 3] }; segments.starts.len()];
    simd::vectorised(
        #[inline(always)]
        || {
            for first in (0..reach).step_by(WIDTH) {
                let (path, spread) = Block::new(past, segments, first).average(&mut rows);
                for (lane, step) in (first..reach.min(first + WIDTH)).enumerate() {
                    forecast.path[step] += past.unit * path.0[lane];
                    if own_spread {
                        forecast.spread[step] = past.unit * widening * spread.0[lane];
                    }
                }
            }
        },
    );
    forecast
}

/// A segment's values in one block, and the state that it began in.
#[derive(Clone, Copy)]
struct Row {
    values: Steps,
    traits: Traits,
}

/// `WIDTH` steps of a forecast.
struct Block<'a> {
    past: &'a Past<'a>,
    segments: &'a Segments,
    first: usize,
    /// How far before a start the same point of the season lies, for each step.
    season_lags: [usize; WIDTH],
}

impl<'a> Block<'a> {
    #[inline(always)]
    fn new(past: &'a Past, segments: &'a Segments, first: usize) -> Self {
        let season_lags = std::array::from_fn(|lane| past.season - (first + lane) % past.season);
        Self { past, segments, first, season_lags }
    }

    /// The path, and the segments' mean distance from it once they are joined on too.
    #[inline(always)]
    fn average(&self, rows: &mut [Row]) -> (Steps, Steps) {
        let mean = self.gather(rows);
        let present = self.traits(self.past.origin());
        let shares = match self.segments.join {
            Join::Integrated { .. } => {
                let ahead = Steps::from_fn(|lane| (self.first + lane + 1) as f64);
                [1.0.into(), ahead, ahead * (ahead + 1.0) * 0.5]
            }
            Join::Carried { .. } => self.lasting_shares(rows),
        };
        let mut spread = Steps::ZERO;
        for (row, &weight) in rows.iter().zip(&self.segments.weights) {
            spread += (row.values - combine(&shares, &row.traits)).abs() * weight;
        }
        let path = mean.values + combine(&shares, &present) - combine(&shares, &mean.traits);
        let Some(growth) = self.growth(present[0].0[0], mean.traits[0].0[0]) else { return (path, spread) };
        // The level's share scales the segments, where it would have shifted them.
        let scaled =
            [(mean.values - self.past.zero) * growth, mean.traits[1] * -growth, mean.traits[2] * -growth];
        let path = path + combine(&shares, &scaled) - shares[0] * (present[0] - mean.traits[0]);
        (path, spread * (shares[0] * growth + 1.0))
    }

    /// Fills `rows` with each segment's departure from the weighted mean, and returns that mean.
    #[inline(always)]
    fn gather(&self, rows: &mut [Row]) -> Row {
        let mut mean = Row { values: Steps::ZERO, traits: [Steps::ZERO; 3] };
        for ((row, &start), &weight) in rows.iter_mut().zip(&self.segments.starts).zip(&self.segments.weights)
        {
            *row = Row {
                values: Steps::load(&self.past.padded()[start + self.first..]),
                traits: self.traits(start),
            };
            mean.values += row.values * weight;
            for k in 0..3 {
                mean.traits[k] += row.traits[k] * weight;
            }
        }
        for row in rows {
            row.values = row.values - mean.values;
            for k in 0..3 {
                row.traits[k] = row.traits[k] - mean.traits[k];
            }
        }
        mean
    }

    /// The state just before `start`.
    #[inline(always)]
    fn traits(&self, start: usize) -> Traits {
        let values = self.past.padded();
        let mut traits = [Steps::ZERO; 3];
        match self.segments.join {
            Join::Integrated { order } => {
                for (lower, slot) in traits.iter_mut().enumerate().take(order) {
                    *slot = self.past.differenced(lower)[start - 1].into();
                }
            }
            Join::Carried { level_len, seasonal, .. } => {
                let level = self.past.mean_before(start, level_len);
                (traits[0], traits[1]) = (level.into(), (values[start - 1] - level).into());
                if seasonal {
                    traits[2] = Steps::from_fn(|lane| values[start - self.season_lags[lane]]) - level;
                }
            }
        }
        traits
    }

    /// Regresses the segments on their traits, shrunk to the priors and kept between 0 and 1.
    #[inline(always)]
    fn lasting_shares(&self, rows: &[Row]) -> Traits {
        const SWEEPS: usize = 4;
        // Each trait times itself, times the next trait, and times the values.
        let [mut squares, mut products, mut moments] = [[Steps::ZERO; 3]; 3];
        for (row, &weight) in rows.iter().zip(&self.segments.weights) {
            for k in 0..3 {
                let weighted = row.traits[k] * weight;
                moments[k] += weighted * row.values;
                squares[k] += weighted * row.traits[k];
                products[k] += weighted * row.traits[(k + 1) % 3];
            }
        }
        let fade = Steps::from_fn(|lane| 0.5 * PRIOR_FADE.powi((self.first + lane + 1) as i32));
        let priors: Traits = [1.0.into(), fade, PRIOR_SEASON.into()];
        let mut shares = priors;
        for _ in 0..SWEEPS {
            for k in 0..3 {
                let (next, previous) = ((k + 1) % 3, (k + 2) % 3);
                let ridge = squares[k] * (PRIOR_SEGMENTS / rows.len() as f64) + 1e-12;
                let others = products[k] * shares[next] + products[previous] * shares[previous];
                shares[k] = ((moments[k] + ridge * priors[k] - others) / (squares[k] + ridge)).share();
            }
        }
        shares
    }

    /// By what share the present level exceeds the segments', where levels differ by a factor.
    #[inline(always)]
    fn growth(&self, present: f64, mean: f64) -> Option<f64> {
        let (present, mean) = ((present - self.past.zero).abs(), (mean - self.past.zero).abs());
        let scaled = matches!(self.segments.join, Join::Carried { scaled: true, .. });
        (scaled && present < MAX_RATIO * mean).then(|| present / mean - 1.0)
    }
}

#[inline(always)]
fn combine(shares: &Traits, traits: &Traits) -> Steps {
    shares[0] * traits[0] + shares[1] * traits[1] + shares[2] * traits[2]
}

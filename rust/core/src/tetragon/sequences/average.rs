//! Averages the weighted segments, and joins the average on to the end of the series.
//!
//! A segment began in another state than the present one. Three *traits* describe such a state, and
//! the forecast is the average segment plus, at each step, a share of the gap in each trait.
//! Integration has fixed shares for the last value and its differences. Carrying learns the shares,
//! for the level, the last value and the value a season earlier.

use super::columns::NEAREST;
use super::segments::{Join, Segments};
use crate::simd;
use crate::tetragon::lanes::{Lanes, WIDTH};
use crate::tetragon::series::past::Past;

/// The prior shares count as much as this many segments.
const PRIOR_SEGMENTS: f64 = 6.0;
/// Before any evidence, a level lasts, this share of a season's shape returns,
const PRIOR_SEASON: f64 = 0.2;
/// and this share of the last value's departure from the level
const PRIOR_DEPARTURE: f64 = 0.5;
/// fades at this rate.
const PRIOR_FADE: f64 = 0.85;
/// Each share is fitted this many times, given the other two.
const SWEEPS: usize = 4;
/// A trait that varies by less than this, in squared mean changes, keeps its prior share.
const LEAST_VARIANCE: f64 = 1e-12;
/// The most that the level scales a forecast up.
const MAX_RATIO: f64 = 3.0;
/// Fewer segments than this say nothing of the spread.
const MIN_SPREAD_SEGMENTS: usize = 3;
/// However much of the weight one segment has, the others count as this share.
const LEAST_REST: f64 = 0.1;

/// Adds the forecast's change from the last value to each step of `path`, in the data's own units. Writes the
/// segments' spread around it, unless `spread` is empty.
pub fn average(past: &Past, segments: &Segments, path: &mut [f64], spread: &mut [f64]) {
    let has_spread = !spread.is_empty() && segments.starts.len() >= MIN_SPREAD_SEGMENTS;
    // Segments lie closer to their own average than the next one will.
    let concentration: f64 = segments.weights.iter().map(|weight| weight * weight).sum();
    let widening = ((1.0 + concentration) / (1.0 - concentration).max(LEAST_REST)).sqrt();
    simd::vectorised(
        #[inline(always)]
        || {
            let mut rows = [Segment::default(); NEAREST];
            let averager = Averager::new(past, segments, &mut rows[..segments.starts.len()]);
            let (mut first, mut place, mut fade) = (0, 0, PRIOR_DEPARTURE * PRIOR_FADE);
            while first < path.len() {
                // A block ends with the season, so that the values a season earlier lie side by side.
                let len =
                    averager.season.map_or(WIDTH, |season| WIDTH.min(season - place)).min(path.len() - first);
                let block = averager.block(first, place, fade);
                let (change, stretch) = averager.change(&block);
                for (value, change) in path[first..first + len].iter_mut().zip(change.0) {
                    *value += past.unit * change;
                    fade *= PRIOR_FADE;
                }
                if has_spread {
                    let own = averager.spread(&block) * stretch * (past.unit * widening);
                    spread[first..first + len].iter_mut().zip(own.0).for_each(|(value, own)| *value = own);
                }
                first += len;
                place = if Some(place + len) == averager.season { 0 } else { place + len };
            }
        },
    );
}

#[derive(Clone, Copy, Default)]
struct Segment {
    start: usize,
    weight: f64,
    /// The traits that are the same at every step, less their means. Carrying's third depends on the step.
    traits: [f64; 3],
}

/// What holds for all steps of a forecast.
struct Averager<'a> {
    values: &'a [f64],
    /// Where the data's own 0 lies among the values.
    zero: f64,
    join: Join,
    /// `None` unless the value a season earlier is a trait.
    season: Option<usize>,
    segments: &'a [Segment],
    /// The forecast itself, as a segment that starts at the origin.
    present: Segment,
    mean_traits: [f64; 3],
    /// The weighted sums of the first two traits' squares, and of their product.
    squares: [f64; 2],
    product: f64,
}

/// `WIDTH` steps of a forecast.
struct Block {
    first: usize,
    /// Where `first` lies in the season.
    place: usize,
    mean_values: Lanes,
    /// Of `Averager::third_trait`.
    mean_third: Lanes,
    shares: [Lanes; 3],
}

impl<'a> Averager<'a> {
    #[inline(always)]
    fn new(past: &'a Past, found: &Segments, segments: &'a mut [Segment]) -> Self {
        let mut mean_traits = [0.0; 3];
        for ((segment, &start), &weight) in segments.iter_mut().zip(&found.starts).zip(&found.weights) {
            *segment = Segment { start, weight, traits: traits(past, found.join, start) };
            (0..3).for_each(|k| mean_traits[k] += weight * segment.traits[k]);
        }
        let (mut squares, mut product) = ([0.0; 2], 0.0);
        for Segment { weight, traits, .. } in segments.iter_mut() {
            (0..3).for_each(|k| traits[k] -= mean_traits[k]);
            (0..2).for_each(|k| squares[k] += *weight * traits[k] * traits[k]);
            product += *weight * traits[0] * traits[1];
        }
        let mut present =
            Segment { start: past.origin(), weight: 0.0, traits: traits(past, found.join, past.origin()) };
        (0..3).for_each(|k| present.traits[k] -= mean_traits[k]);
        let season = matches!(found.join, Join::Carried { seasonal: true, .. }).then_some(past.season);
        let (values, zero, join) = (past.padded(), past.zero, found.join);
        Self { values, zero, join, season, segments, present, mean_traits, squares, product }
    }

    /// Up to a constant.
    #[inline(always)]
    fn third_trait(&self, segment: &Segment, place: usize) -> Lanes {
        match self.season {
            Some(season) => Lanes::load(self.values, segment.start - season + place) - segment.traits[0],
            None => segment.traits[2].into(),
        }
    }

    /// `fade` is the prior share of the last value's departure at step `first`.
    #[inline(always)]
    fn block(&self, first: usize, place: usize, fade: f64) -> Block {
        // Sums are taken from the nearest segment's values, so that segments that agree give exact zeros.
        let nearest = &self.segments[0];
        let (base_values, base_third) =
            (Lanes::load(self.values, nearest.start + first), self.third_trait(nearest, place));
        let [mut values, mut thirds, mut third_squares] = [Lanes::ZERO; 3];
        let (mut moments, mut products) = ([Lanes::ZERO; 3], [Lanes::ZERO; 2]);
        for segment in self.segments {
            let value = Lanes::load(self.values, segment.start + first) - base_values;
            let third = self.third_trait(segment, place) - base_third;
            let (weighted_value, weighted_third) = (value * segment.weight, third * segment.weight);
            values += weighted_value;
            thirds += weighted_third;
            third_squares += weighted_third * third;
            moments[2] += weighted_third * value;
            for k in 0..2 {
                moments[k] += weighted_value * segment.traits[k];
                products[k] += weighted_third * segment.traits[k];
            }
        }
        let shares = if let Join::Carried { .. } = self.join {
            moments[2] = moments[2] - thirds * values;
            let squares =
                [self.squares[0].into(), self.squares[1].into(), (third_squares - thirds * thirds).abs()];
            let fade = Lanes::from_fn(|lane| PRIOR_FADE.powi(lane as i32)) * fade;
            let priors = [1.0.into(), fade, PRIOR_SEASON.into()];
            self.lasting_shares(squares, [self.product.into(), products[1], products[0]], moments, priors)
        } else {
            let ahead = Lanes::from_fn(|lane| (first + lane + 1) as f64);
            [1.0.into(), ahead, ahead * (ahead + 1.0) * 0.5]
        };
        Block { first, place, mean_values: base_values + values, mean_third: base_third + thirds, shares }
    }

    /// Regresses the segments on their traits, shrunk to the priors and kept between 0 and 1. The sums are of each trait
    /// times itself, times the next trait, and times the values.
    #[inline(always)]
    fn lasting_shares(
        &self,
        squares: [Lanes; 3],
        products: [Lanes; 3],
        moments: [Lanes; 3],
        priors: [Lanes; 3],
    ) -> [Lanes; 3] {
        let [mut alone, mut per_next, mut per_previous] = [[Lanes::ZERO; 3]; 3];
        for k in 0..3 {
            let ridge = squares[k] * (PRIOR_SEGMENTS / self.segments.len() as f64) + LEAST_VARIANCE;
            let inverse = Lanes::from(1.0) / (squares[k] + ridge);
            alone[k] = (moments[k] + ridge * priors[k]) * inverse;
            (per_next[k], per_previous[k]) = (products[k] * inverse, products[(k + 2) % 3] * inverse);
        }
        let mut shares = priors;
        for _ in 0..SWEEPS {
            for k in 0..3 {
                shares[k] =
                    (alone[k] - per_next[k] * shares[(k + 1) % 3] - per_previous[k] * shares[(k + 2) % 3])
                        .share();
            }
        }
        shares
    }

    /// How far a segment's traits lead one to expect it from the average.
    #[inline(always)]
    fn expected_gap(&self, segment: &Segment, block: &Block) -> Lanes {
        let third = self.third_trait(segment, block.place) - block.mean_third;
        block.shares[0] * segment.traits[0] + block.shares[1] * segment.traits[1] + block.shares[2] * third
    }

    /// The path, and the factor on the segments' spread.
    #[inline(always)]
    fn change(&self, block: &Block) -> (Lanes, Lanes) {
        let path = block.mean_values + self.expected_gap(&self.present, block);
        let [mean_level, mean_departure, _] = self.mean_traits;
        let (present, mean) =
            ((mean_level + self.present.traits[0] - self.zero).abs(), (mean_level - self.zero).abs());
        if !matches!(self.join, Join::Carried { scaled: true, .. }) || present >= MAX_RATIO * mean {
            return (path, 1.0.into());
        }
        // The level's share scales the segments, where it would have shifted them.
        let (shares, growth) = (&block.shares, present / mean - 1.0);
        let mean_season = if self.season.is_some() { block.mean_third - mean_level } else { Lanes::ZERO };
        let scaled = shares[0] * (block.mean_values - self.zero)
            - shares[1] * mean_departure
            - shares[2] * mean_season;
        (path + scaled * growth - shares[0] * self.present.traits[0], shares[0] * growth + 1.0)
    }

    /// The segments' mean distance from the path, once they are joined on too.
    #[inline(always)]
    fn spread(&self, block: &Block) -> Lanes {
        let mut spread = Lanes::ZERO;
        for segment in self.segments {
            let gap = Lanes::load(self.values, segment.start + block.first) - block.mean_values;
            spread += (gap - self.expected_gap(segment, block)).abs() * segment.weight;
        }
        spread
    }
}

/// The state just before `start`.
#[inline(always)]
fn traits(past: &Past, join: Join, start: usize) -> [f64; 3] {
    match join {
        Join::Integrated { order } => {
            let difference =
                |lower: usize| if lower < order { past.differenced(lower)[start - 1] } else { 0.0 };
            [difference(0), difference(1), difference(2)]
        }
        Join::Carried { level_len, .. } => {
            let level = past.mean_before(start, level_len);
            [level, past.padded()[start - 1] - level, 0.0]
        }
    }
}

//! How errors move together, across steps and across series.
//!
//! A path gives every past origin a standard normal multiplier, and its error is the sum of the past errors times
//! their multipliers. That is a Gaussian copula with the correlations that the past errors had. A multiplier depends
//! on the seed, the path and the origin alone, so series that erred together do so in each path, in any partition.
//! Past errors are few, so the rest of each score comes from a prior: a level that all steps share, and a part that
//! each step hands on to the next as far as their past errors were alike.

use super::{PastErrors, Probability};
use crate::sampling::Stream;
use crate::simd::vectorised;
use crate::stats::ramp;
use std::ops::Range;
use std::sync::LazyLock;

/// The past origins that are asked for. More would cost time, and reach back to other conditions.
pub const ORIGINS: usize = 64;
/// The prior counts as much as this many origins.
const PRIOR_ORIGINS: f32 = 4.0;
/// The correlation of neighbouring steps, where past errors do not say.
const PRIOR_CORRELATION: f32 = 0.5;
/// The level's share of the prior's variance, over the first steps' correlation.
const LEVEL_SHARE: f32 = 0.5;

/// What is added to the part that all steps have in common, and their mean correlations at which that begins and is whole.
const MORE_IN_COMMON: f32 = 0.4;
const TOGETHER: [f64; 2] = [0.08, 0.3];
/// No error counts as more than this many mean absolute errors, or one wild value would set every correlation.
const WILDEST: f32 = 3.0;

/// The most paths that `SHARED_TAPES` serves.
pub const SHARED_PATHS: usize = 8192;
/// The draws behind bands, which take no seed.
pub static SHARED_TAPES: LazyLock<Tapes> = LazyLock::new(|| Tapes::new(0, SHARED_PATHS));

/// Paths whose scores are summed in registers at once.
const BLOCK: usize = 64;
/// The places on a tape at which draws may start. It is a prime that is 2 modulo 3, so cubing shuffles them.
const PLACES: u64 = 16_361;

/// Tapes of standard normal draws. Each origin, and each step of each series, reads a stretch of its own, with
/// a draw for each path. That is many times faster than drawing afresh, and no path depends on how many there are.
pub struct Tapes {
    of_origins: Vec<f32>,

    of_steps: Vec<f32>,
}

/// A stretch of a tape, and what it is multiplied by.
#[derive(Clone, Copy)]
struct Draws<'a> {
    values: &'a [f32],
    sign: f32,
}

impl Tapes {
    pub fn new(seed: u64, paths: usize) -> Self {
        let tape = |unit: u64| {
            let mut stream = Stream::new(seed, unit);
            let len = PLACES as usize + paths.next_multiple_of(BLOCK);
            (0..len).map(|_| Probability::new(stream.uniform()).score as f32).collect()
        };
        Self { of_origins: tape(0), of_steps: tape(2) }
    }

    /// The `number`-th draws of the series with this key.
    fn of_series(&self, key: u64, number: u64) -> Draws<'_> {
        let stride = 1 + (key >> 32) % (PLACES - 1);
        Draws::new(&self.of_steps, (key % PLACES + number * stride) % PLACES, key.wrapping_add(number))
    }
}

impl<'a> Draws<'a> {
    fn of_origin(tape: &'a [f32], origin: i64) -> Self {
        Self::new(tape, origin.rem_euclid(PLACES as i64) as u64, origin as u64)
    }

    /// A sign that is random in `name` keeps stretches that overlap from adding up.
    fn new(tape: &'a [f32], place: u64, name: u64) -> Self {
        let sign = if Stream::new(name, 0).uniform() < 0.5 { -1.0 } else { 1.0 };
        Self { values: &tape[(place.pow(3) % PLACES) as usize..], sign }
    }
}

/// One series' past errors at one step.
struct Column {
    /// By origin, scaled to a sum of squares of 1. An unknown error is 0.
    errors: Vec<f32>,
    known: f32,
}

impl Column {
    /// `None` where no error is known, or all are 0.
    fn new(past: &PastErrors, at: usize) -> Option<Self> {
        let steps = past.errors.len().checked_div(past.origins.len())?;
        let column = || past.errors[at..].iter().step_by(steps);
        let known = || column().filter(|error| error.is_finite());
        let count = known().count();
        let size = known().map(|error| error.abs()).sum::<f64>() / count as f64;
        if !size.is_normal() {
            return None;
        }
        let tamed = |error: &f64| ((error / size) as f32).clamp(-WILDEST, WILDEST);
        // What is cut off lopsided errors is spread over all of them, or they would seem to share a bias.
        let cut = known().map(|error| (error / size) as f32 - tamed(error)).sum::<f32>() / count as f32;
        let errors = column().map(|error| if error.is_finite() { tamed(error) + cut } else { 0.0 });
        Self::scaled(errors.collect(), count as f32)
    }

    fn scaled(mut errors: Vec<f32>, known: f32) -> Option<Self> {
        let norm = errors.iter().map(|error| error * error).sum::<f32>().sqrt();
        errors.iter_mut().for_each(|error| *error /= norm);
        norm.is_normal().then_some(Self { errors, known })
    }

    /// Its weight against the prior.
    fn trust(&self) -> f32 {
        self.known / (self.known + PRIOR_ORIGINS)
    }

    fn correlation(&self, other: &Self) -> f32 {
        self.errors.iter().zip(&other.errors).map(|(one, other)| one * other).sum()
    }
}

/// Where the steps of an origin erred together, later ones do so more: a few origins show too little of that.
fn strengthen_common_part(columns: &mut [Option<Column>], origins: usize) {
    let (mut common, steps) = (vec![0.0; origins], columns.iter().flatten().count() as f32);
    for column in columns.iter().flatten() {
        common.iter_mut().zip(&column.errors).for_each(|(mean, error)| *mean += error / steps);
    }
    let correlation =
        (steps * common.iter().map(|mean| mean * mean).sum::<f32>() - 1.0) / (steps - 1.0).max(1.0);
    let more = MORE_IN_COMMON * ramp(correlation.into(), TOGETHER) as f32;
    for column in columns {
        *column = column.take().and_then(|Column { mut errors, known }| {
            errors.iter_mut().zip(&common).for_each(|(error, mean)| *error += more * mean);
            Column::scaled(errors, known)
        });
    }
}

/// For each step, the correlation of its errors with those of the step before. Each starts from the one before it.
fn correlations(columns: &[Option<Column>]) -> Vec<f32> {
    let (mut correlations, mut latest) = (vec![0.0], PRIOR_CORRELATION);
    for pair in columns.windows(2) {
        if let [Some(one), Some(next)] = pair {
            latest += next.known / (next.known + 0.5 * PRIOR_ORIGINS)
                * (one.correlation(next).clamp(0.0, 1.0) - latest);
        }
        correlations.push(latest);
    }
    correlations
}

/// Gives one series' standard normal scores in every path, a step at a time.
pub struct Copula<'a> {
    tapes: &'a Tapes,
    key: u64,
    multipliers: Vec<Draws<'a>>,
    columns: Vec<Option<Column>>,
    correlations: Vec<f32>,

    /// The steps given so far.
    given: usize,
    /// The part of the prior that steps hand on, in each path. It has a variance of 1.
    handed: Vec<f32>,
    scores: Vec<f32>,
    paths: usize,
}

impl<'a> Copula<'a> {
    /// `key` and `steps` are the series' own.
    pub fn new(past: &PastErrors, key: u64, steps: Range<usize>, tapes: &'a Tapes, paths: usize) -> Self {
        let mut columns: Vec<_> = (0..steps.len()).map(|at| Column::new(past, at)).collect();
        strengthen_common_part(&mut columns, past.origins.len());
        // Named by their first steps, so that a series whose last value is late still lines up with the others.
        let origins: Vec<i64> = past.origins.iter().map(|origin| origin + steps.start as i64).collect();
        let padded = paths.next_multiple_of(BLOCK);
        Self {
            tapes,
            key,
            multipliers: origins.iter().map(|&origin| Draws::of_origin(&tapes.of_origins, origin)).collect(),
            correlations: correlations(&columns),

            columns,
            given: 0,

            handed: vec![0.0; padded],
            scores: vec![0.0; padded],
            paths,
        }
    }

    /// The next step's score in each path.
    pub fn advance(&mut self) -> &[f32] {
        let at = self.given;
        self.given += 1;
        let trust = self.columns[at].as_ref().map_or(0.0, Column::trust);
        self.draw_prior(at, 1.0 - trust);
        if let Some(column) = &self.columns[at] {
            add_errors(&mut self.scores, column, &self.multipliers, trust);
        }
        self.scores()
    }

    /// Those of the latest step again.
    pub fn scores(&self) -> &[f32] {
        &self.scores[..self.paths]
    }

    /// Sets the scores to the prior's, with this variance.
    fn draw_prior(&mut self, at: usize, variance: f32) {
        let (level, shock) =
            (self.tapes.of_series(self.key, 0), self.tapes.of_series(self.key, at as u64 + 1));
        let level_share = LEVEL_SHARE * self.correlations.get(1).copied().unwrap_or(0.0);
        let kept = ((self.correlations[at] - level_share) / (1.0 - level_share)).max(0.0);
        let new = shock.sign * (1.0 - kept * kept).max(0.0).sqrt();
        let (of_level, of_handed) =
            (level.sign * (variance * level_share).sqrt(), (variance * (1.0 - level_share)).sqrt());
        for ((score, handed), (shock, level)) in
            self.scores.iter_mut().zip(&mut self.handed).zip(shock.values.iter().zip(level.values))
        {
            *handed = kept * *handed + new * shock;
            *score = of_level * level + of_handed * *handed;
        }
    }
}

/// Adds to `scores` the errors of a column times their multipliers, with this variance.
fn add_errors(scores: &mut [f32], column: &Column, multipliers: &[Draws], variance: f32) {
    let scale = variance.sqrt();
    vectorised(
        #[inline(always)]
        || {
            for (block, scores) in scores.as_chunks_mut::<BLOCK>().0.iter_mut().enumerate() {
                let mut sums = [0.0; BLOCK];
                for (error, multipliers) in column.errors.iter().zip(multipliers) {
                    let (error, draws) =
                        (error * multipliers.sign, &multipliers.values[block * BLOCK..][..BLOCK]);
                    for lane in 0..BLOCK {
                        sums[lane] += error * draws[lane];
                    }
                }
                scores.iter_mut().zip(sums).for_each(|(score, sum)| *score += scale * sum);
            }
        },
    );
}

#[cfg(test)]
mod tests {
    use super::super::samples::errors;
    use super::*;

    const PATHS: usize = 4000;

    fn scores(past: &PastErrors, key: u64, steps: usize, paths: usize) -> Vec<Vec<f32>> {
        let tapes = Tapes::new(3, paths);
        let mut copula =
            Copula::new(past, Stream::new(key, 0).below(usize::MAX) as u64, 1..1 + steps, &tapes, paths);
        (0..steps).map(|_| copula.advance().to_vec()).collect()
    }

    fn covariance(one: &[f32], other: &[f32]) -> f32 {
        one.iter().zip(other).map(|(one, other)| one * other).sum::<f32>() / one.len() as f32
    }

    #[test]
    fn scores_are_standard_with_any_past() {
        let mut holed = errors(1, 6, 0.5);
        holed.errors.iter_mut().skip(4).step_by(6).for_each(|error| *error = f64::NAN);
        holed.errors[0] = 1e200;
        for past in [PastErrors::default(), errors(1, 6, 0.9), holed] {
            for step in scores(&past, 1, 6, PATHS) {
                assert!((covariance(&step, &step) - 1.0).abs() < 0.08);
            }
        }
    }

    #[test]
    fn steps_depend_on_each_other_as_their_errors_did() {
        let first_with_last = |lasting| {
            let scores = scores(&errors(1, 6, lasting), 1, 6, PATHS);
            covariance(&scores[0], &scores[5])
        };
        assert!(first_with_last(0.9) > 0.7);
        assert!(first_with_last(0.0).abs() < 0.3);
    }

    #[test]
    fn series_depend_on_each_other_as_their_errors_did() {
        let one = scores(&errors(1, 2, 0.0), 1, 2, PATHS);
        assert!(covariance(&one[0], &scores(&errors(1, 2, 0.0), 2, 2, PATHS)[0]) > 0.6);
        assert!(covariance(&one[0], &scores(&errors(2, 2, 0.0), 2, 2, PATHS)[0]).abs() < 0.3);
    }

    #[test]
    fn a_path_is_the_same_however_many_are_drawn() {
        let past = errors(1, 3, 0.5);
        assert_eq!(scores(&past, 1, 3, 10)[2], scores(&past, 1, 3, 200)[2][..10]);
    }
}

//! How errors move together, across steps and across series.
//!
//! A path gives every past origin a standard normal multiplier, and its error is the sum of the past errors times
//! their multipliers. That is a Gaussian copula with the correlations that the past errors had. A multiplier depends
//! on the seed, the path and the origin alone, so series that erred together do so in each path, in any partition.
//! Past errors are few, so the rest of each score comes from a prior: a random walk plus noise.
//! They also come from the rows that the model was fitted to, where errors cancel, so each path gets a `Level` too.

use super::{PastErrors, Probability};
use crate::sampling::Stream;
use crate::simd::vectorised;
use std::ops::Range;
use std::sync::LazyLock;

/// The past origins that are asked for. More would cost time, and reach back to other conditions.
pub const ORIGINS: usize = 64;
/// The prior counts as much as this many origins.
const PRIOR_ORIGINS: f32 = 4.0;
/// The share of an error that lasts to the next step, where past errors do not say.
const PRIOR_PERSISTENCE: f32 = 0.4;
/// The level's share of the variance rises with the steps' mean correlation, and is half of its most at this one. With
/// no level, 80% bands held 73% of real sums; with a fixed one, those of independent errors would be far too wide.
const MOST_LEVEL: f32 = 0.5;
const HALFWAY_CORRELATION: f32 = 0.3;
/// No error counts as more than this many mean absolute errors, or one wild value would set every correlation.
const WILDEST: f32 = 3.0;

/// The most paths that `SHARED_NOISE` serves.
pub const SHARED_PATHS: usize = 8192;
/// The noise behind bands, which take no seed.
pub static SHARED_NOISE: LazyLock<Noise> = LazyLock::new(|| Noise::new(0, SHARED_PATHS));

/// Paths whose scores are summed in registers at once.
const BLOCK: usize = 64;
/// The places on a tape at which draws may start. It is a prime that is 2 modulo 3, so cubing shuffles them.
const PLACES: u64 = 16_361;

/// Tapes of standard normal draws. Each origin, and each step of each series, reads a stretch of its own, with
/// a draw for each path. That is many times faster than drawing afresh, and no path depends on how many there are.
pub struct Noise {
    of_origins: Vec<f32>,
    of_levels: Vec<f32>,
    of_steps: Vec<f32>,
}

/// A stretch of a tape, and what it is multiplied by.
#[derive(Clone, Copy)]
struct Draws<'a> {
    values: &'a [f32],
    sign: f32,
}

impl Noise {
    pub fn new(seed: u64, paths: usize) -> Self {
        let tape = |unit: u64| {
            let mut stream = Stream::new(seed, unit);
            let len = PLACES as usize + paths.next_multiple_of(BLOCK);
            (0..len).map(|_| Probability::new(stream.uniform()).score as f32).collect()
        };
        Self { of_origins: tape(0), of_levels: tape(1), of_steps: tape(2) }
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
        let tamed = |error: &f64| {
            if error.is_finite() { ((error / size) as f32).clamp(-WILDEST, WILDEST) } else { 0.0 }
        };
        Self::scaled(column().map(tamed).collect(), count as f32)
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

/// The correlation between the errors of neighbouring steps, shrunk towards the prior's.
fn persistence(columns: &[Option<Column>]) -> f32 {
    let (mut sum, mut weight) = (PRIOR_ORIGINS * PRIOR_PERSISTENCE, PRIOR_ORIGINS);
    for pair in columns.windows(2) {
        if let [Some(one), Some(next)] = pair {
            sum += next.known * one.correlation(next);
            weight += next.known;
        }
    }
    (sum / weight).clamp(0.0, 1.0)
}

/// The part of each path's scores that is the same at all steps.
struct Level {
    /// Of the scores' variance.
    share: f32,
    scores: Vec<f32>,
}

impl Level {
    /// Between series, levels move together as the past errors' totals over all steps did.
    fn new(columns: &[Option<Column>], origins: &[i64], key: u64, noise: &Noise, paths: usize) -> Self {
        let (mut totals, mut steps, mut known) = (vec![0.0; origins.len()], 0.0, 0.0);
        for column in columns.iter().flatten() {
            totals.iter_mut().zip(&column.errors).for_each(|(total, error)| *total += error);
            (steps, known) = (steps + 1.0, column.known.max(known));
        }
        let covariances = totals.iter().map(|total| total * total).sum::<f32>() - steps;
        let correlation = if steps > 1.0 { (covariances / (steps * (steps - 1.0))).max(0.0) } else { 0.0 };
        let Some(totals) = Column::scaled(totals, known) else {
            return Self { share: 0.0, scores: vec![0.0; paths] };
        };
        let share = MOST_LEVEL * correlation / (correlation + HALFWAY_CORRELATION);
        let own = noise.of_series(key, 0);
        let scale = own.sign * (share * (1.0 - totals.trust())).sqrt();
        let mut scores: Vec<f32> = own.values[..paths].iter().map(|draw| scale * draw).collect();
        let multipliers: Vec<_> =
            origins.iter().map(|&origin| Draws::of_origin(&noise.of_levels, origin)).collect();
        add_errors(&mut scores, &totals, &multipliers, share * totals.trust());
        Self { share, scores }
    }
}

/// Gives one series' standard normal scores in every path, a step at a time.
pub struct Copula<'a> {
    noise: &'a Noise,
    key: u64,
    steps: Range<usize>,
    multipliers: Vec<Draws<'a>>,
    columns: Vec<Option<Column>>,
    persistence: f32,
    level: Level,
    /// The steps given so far, and the latest of them that had past errors.
    given: usize,
    latest_shown: Option<usize>,
    /// The prior's random walk in each path, scaled to a variance of 1.
    walk: Vec<f32>,
    scores: Vec<f32>,
    paths: usize,
}

impl<'a> Copula<'a> {
    /// `key` and `steps` are the series' own.
    pub fn new(past: &PastErrors, key: u64, steps: Range<usize>, noise: &'a Noise, paths: usize) -> Self {
        let columns: Vec<_> = (0..steps.len()).map(|at| Column::new(past, at)).collect();
        // Named by their first steps, so that a series whose last value is late still lines up with the others.
        let origins: Vec<i64> = past.origins.iter().map(|origin| origin + steps.start as i64).collect();
        let padded = paths.next_multiple_of(BLOCK);
        Self {
            noise,
            key,
            steps,
            multipliers: origins.iter().map(|&origin| Draws::of_origin(&noise.of_origins, origin)).collect(),
            persistence: persistence(&columns),
            level: Level::new(&columns, &origins, key, noise, padded),
            columns,
            given: 0,
            latest_shown: None,
            walk: vec![0.0; padded],
            scores: vec![0.0; padded],
            paths,
        }
    }

    /// The next step's score in each path.
    pub fn advance(&mut self) -> &[f32] {
        let at = self.given;
        self.given += 1;
        if self.columns[at].is_some() {
            self.latest_shown = Some(at);
        }
        let shown = self.latest_shown.and_then(|shown| self.columns[shown].as_ref());
        // A step that the history could not show takes what lasts of the latest one that it could.
        let lasting = if self.latest_shown == Some(at) { 1.0 } else { self.persistence };
        let (trust, rest) = (lasting * shown.map_or(0.0, Column::trust), 1.0 - self.level.share);
        self.draw_prior(at, rest * (1.0 - trust));
        if let Some(column) = self.latest_shown.and_then(|shown| self.columns[shown].as_ref()) {
            add_errors(&mut self.scores, column, &self.multipliers, rest * trust);
        }
        &self.scores[..self.paths]
    }

    /// Sets the scores to the level, plus the prior's with this variance.
    fn draw_prior(&mut self, at: usize, variance: f32) {
        let (shock, jitter) = (
            self.noise.of_series(self.key, 2 * at as u64 + 1),
            self.noise.of_series(self.key, 2 * at as u64 + 2),
        );
        let new_share = if at == 0 { 1.0 } else { ((self.steps.start + at) as f32).recip() };
        let (kept, new) = ((1.0 - new_share).sqrt(), shock.sign * new_share.sqrt());
        let lasting = (variance * self.persistence).sqrt();
        let passing = jitter.sign * (variance * (1.0 - self.persistence)).sqrt();
        let draws = shock.values.iter().zip(jitter.values).zip(&self.level.scores);
        for ((score, walk), ((shock, jitter), level)) in self.scores.iter_mut().zip(&mut self.walk).zip(draws)
        {
            *walk = kept * *walk + new * shock;
            *score = level + lasting * *walk + passing * jitter;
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
        let noise = Noise::new(3, paths);
        let mut copula =
            Copula::new(past, Stream::new(key, 0).below(usize::MAX) as u64, 1..1 + steps, &noise, paths);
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

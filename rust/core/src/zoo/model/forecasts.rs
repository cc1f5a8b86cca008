//! From a model's sum to the distribution of a forecast, in the target's units.

use crate::breaks::OtherLevel;
use crate::distribution::{ErrorModel, Marginals, NODES, Probability, Spread};
use crate::elementary::exp;
use crate::simd::vectorised;
use crate::stats::{Affine, within};
use crate::zoo::series::Scale;
use std::sync::Arc;

/// A forecast stays within so many ranges of the history's extremes, and so many more for each history's length ahead.
const ROOM: f64 = 2.0;
const ROOM_AHEAD: f64 = 8.0;
/// A band may go this many times as far from its forecast.
const BAND_ROOM: f64 = 10.0;
/// A wider doubt of the level lifts the mean no further, as that would rest on giants that may not exist.
const MOST_RELATIVE_ERROR: f64 = 1.5;
pub const OPEN: [f64; 2] = [f64::NEG_INFINITY, f64::INFINITY];
const MEDIAN: Probability = Probability { value: 0.5, score: 0.0 };

/// One forecast, before it is taken back to the target's units.
#[derive(Debug, Clone, Copy)]
pub struct StepForecast {
    /// Its model's place in the set.
    pub model: usize,
    pub step: u32,
    /// On the models' scale, unless `is_constant`.
    pub sum: f64,
    /// The same, taken back from that scale.
    pub unscaled: f64,
    /// That of its error, on the same scale.
    pub size: f64,
    /// What the limits of its terms took off the sum. It widens the band, and moves no point forecast.
    pub cut: f64,
    pub is_constant: bool,
    /// Whether it falls on one of the `OffTimes`. On a day that effects know to be closed, `restore` gives 0.
    pub is_closed: bool,
    /// Puts today's level and the effects back.
    pub restore: Affine,
    /// The standard error of what `restore` does: as a share of the value, and in its units.
    pub relative_error: f64,
    pub absolute_error: f64,
    /// What the share is of, or 1.
    pub capacity: f64,
}

/// What `StepForecast::cut` does to a quantile.
#[derive(Clone, Copy, PartialEq)]
enum Cuts {
    Widen,
    LeftOut,
}

/// What no forecast goes beyond.
#[derive(Debug, Clone, Copy)]
pub struct Guards {
    /// The least and the greatest value that the models have met, and the rows of their fit.
    pub extremes: [f64; 2],
    pub rows: usize,
    /// The mean size of a change from one row to the next, in the latest third of the history.
    pub usual_change: f64,
    /// The floor and the ceiling that the history shows, as shares of any capacity.
    pub support: [f64; 2],
    /// The user's, in the target's units.
    pub bounds: [f64; 2],
    pub two_values: Option<[f64; 2]>,
}

/// The forecasts of one series.
pub struct Forecasts {
    pub steps: Vec<StepForecast>,
    pub errors: Arc<ErrorModel>,
    pub scale: Scale,

    pub guards: Guards,
    pub other_level: Option<OtherLevel>,
    /// `Adjusted::chance_of_zero`.
    pub chance_of_zero: f64,
    /// `Adjusted::ordinary_level`.
    pub level: Affine,
    /// Whether the point forecast is the mean, and not the median.
    pub is_mean: bool,
    pub is_whole: bool,
}

impl Guards {
    /// How far beyond its extremes a value on the models' level may lie, before it is held back as runaway extrapolation.
    #[inline(always)]
    fn room(&self, step: u32) -> f64 {
        let [low, high] = self.extremes;
        (high - low) * (ROOM + ROOM_AHEAD * f64::from(step) / self.rows as f64)
    }

    #[inline(always)]
    fn hold(&self, share: f64, capacity: f64) -> f64 {
        within(within(share, self.support) * capacity, self.bounds)
    }
}

impl Forecasts {
    /// The sum of the terms in the target's units, held back from runaway extrapolation.
    #[inline(always)]
    pub fn guarded(&self, at: usize) -> f64 {
        let ([low, high], room) = (self.guards.extremes, self.guards.room(self.steps[at].step));
        within(self.steps[at].unscaled, [low - room, high + room])
    }

    /// That with today's level and the effects.
    pub fn centre(&self, at: usize) -> f64 {
        self.steps[at].restore.apply(self.guarded(at))
    }

    pub fn point(&self, at: usize) -> f64 {
        let mut point = [0.0];
        self.points(at, &mut point);
        point[0]
    }

    /// Those of as many steps from `first` on as `out` has room for.
    pub fn points(&self, first: usize, out: &mut [f64]) {
        if self.is_mean { self.means(first, out) } else { self.quantiles(first, &[MEDIAN], out) }
    }

    /// The point forecast, were there no floor and no ceiling.
    pub fn unbounded_point(&self, at: usize) -> f64 {
        let mut share = [self.centre(at)];
        match &*self.errors {
            ErrorModel::Continuous(spread) if self.is_mean => self.continuous_means(spread, at, &mut share),
            ErrorModel::Continuous(spread) => self.continuous(spread, at, &[MEDIAN], &mut share),
            ErrorModel::Counts(_) if self.is_mean => {}
            ErrorModel::Counts(_) => return self.point(at),
        }
        share[0] * self.steps[at].capacity
    }

    /// The models learnt from values that a floor had held already, so a mean is held only as a whole.
    fn means(&self, first: usize, out: &mut [f64]) {
        match (&*self.errors, self.guards.two_values) {
            (ErrorModel::Continuous(spread), None) => self.continuous_means(spread, first, out),
            (_, pair) => out
                .iter_mut()
                .zip(first..)
                .for_each(|(mean, at)| *mean = within(self.centre(at), pair.unwrap_or(OPEN))),
        }
        for (mean, step) in out.iter_mut().zip(&self.steps[first..]) {
            *mean = self.guards.hold(if step.is_closed { 0.0 } else { *mean }, step.capacity);
        }
    }

    fn continuous_means(&self, spread: &Spread, first: usize, out: &mut [f64]) {
        const STEPS_AT_ONCE: usize = 8;
        let (nodes, weights) = &*NODES;
        let mut all = [*weights; STEPS_AT_ONCE];
        for (means, first) in out.chunks_mut(STEPS_AT_ONCE).zip((first..).step_by(STEPS_AT_ONCE)) {
            self.with_own_errors(spread, first, nodes, Cuts::LeftOut, all[..means.len()].as_flattened_mut());
            for ((mean, values), step) in means.iter_mut().zip(&all).zip(&self.steps[first..]) {
                let median = values[values.len() / 2];
                let lift: f64 =
                    values.iter().zip(weights).map(|(value, weight)| weight * (value - median)).sum();
                // No mean lies further from its median than values lie from each other. Far ahead on a bent scale, tails
                // that the history never showed would say otherwise.
                let most = step.restore.factor.abs() * self.guards.usual_change;
                *mean = median + within(lift, [-most, most]);
                if !step.is_constant {
                    *mean += step.restore.factor * spread.mean_offset;
                }
                if step.relative_error > 0.0 {
                    *mean *= exp(0.5 * step.relative_error.min(MOST_RELATIVE_ERROR).powi(2));
                }
            }
        }
    }

    /// Quantiles as shares of any capacity, with no floor or ceiling. The effects' own errors add to the models' errors.
    fn continuous(&self, spread: &Spread, first: usize, probabilities: &[Probability], out: &mut [f64]) {
        self.with_own_errors(spread, first, probabilities, Cuts::Widen, out);
        for (values, at) in out.chunks_exact_mut(probabilities.len()).zip(first..) {
            let StepForecast { relative_error, absolute_error, .. } = self.steps[at];
            if relative_error == 0.0 && absolute_error == 0.0 {
                continue;
            }
            let mut middle = [0.0];
            self.with_own_errors(spread, at, &[MEDIAN], Cuts::LeftOut, &mut middle);
            vectorised(
                #[inline(always)]
                || {
                    for (value, &Probability { score, .. }) in values.iter_mut().zip(probabilities) {
                        // Independent errors add in squares.
                        let relative =
                            middle[0] * (exp(within(relative_error * score, [-700.0, 700.0])) - 1.0);
                        let squares = (*value - middle[0]).powi(2)
                            + relative.powi(2)
                            + (absolute_error * score).powi(2);
                        *value = middle[0] + squares.sqrt().copysign(score);
                    }
                },
            );
        }
    }

    fn with_own_errors(
        &self,
        spread: &Spread,
        first: usize,
        probabilities: &[Probability],
        cuts: Cuts,
        out: &mut [f64],
    ) {
        if out.is_empty() {
            return;
        }
        let (width, count) = (probabilities.len(), out.len() / probabilities.len());
        out.iter_mut().zip(probabilities).for_each(|(error, at)| *error = spread.quantiles.at(at.score));
        vectorised(
            #[inline(always)]
            || {
                let median = spread.quantiles.at(0.0);
                let line = |at: usize| {
                    let StepForecast { size, cut, .. } = self.steps[at];
                    let wider = if cuts == Cuts::Widen && cut != 0.0 { size.hypot(cut) } else { size };
                    (self.held_sum(at) + (size - wider) * median, wider)
                };
                // The first row holds the errors until its own turn comes.
                let (errors, later) = out.split_at_mut(width);
                for (values, at) in later.chunks_exact_mut(width).zip(first + 1..) {
                    let (sum, size) = line(at);
                    values.iter_mut().zip(&*errors).for_each(|(value, error)| *value = sum + size * error);
                }
                let (sum, size) = line(first);
                errors.iter_mut().for_each(|error| *error = sum + size * *error);
                self.scale.inverse_all(out);
                for (values, at) in out.chunks_exact_mut(width).zip(first..first + count) {
                    let step = &self.steps[at];
                    let room = if step.is_constant { 0.0 } else { BAND_ROOM * self.guards.room(step.step) };
                    let guard = [self.guarded(at) - room, self.guarded(at) + room];
                    values.iter_mut().for_each(|value| *value = step.restore.apply(within(*value, guard)));
                }
            },
        );
    }

    /// A sum that has run away is held as a point is, and its errors lie around that.
    #[inline(always)]
    fn held_sum(&self, at: usize) -> f64 {
        let guarded = self.guarded(at);
        if guarded == self.steps[at].unscaled { self.steps[at].sum } else { self.scale.forward(guarded) }
    }
}

impl Marginals for Forecasts {
    fn quantiles(&self, first: usize, probabilities: &[Probability], out: &mut [f64]) {
        if let ErrorModel::Continuous(spread) = &*self.errors {
            self.continuous(spread, first, probabilities, out);
        }
        for (out, at) in out.chunks_exact_mut(probabilities.len()).zip(first..) {
            let step = &self.steps[at];
            match (&*self.errors, self.guards.two_values) {
                _ if step.is_closed => out.fill(0.0),
                (_, Some([low, high])) => {
                    let chance_of_low = (high - self.centre(at)) / (high - low);
                    for (quantile, probability) in out.iter_mut().zip(probabilities) {
                        *quantile = if probability.value <= chance_of_low { low } else { high };
                    }
                }
                (ErrorModel::Counts(_), _) if step.is_constant || step.restore.factor == 0.0 => {
                    out.fill(self.centre(at))
                }
                (ErrorModel::Counts(dispersion), _) => {
                    dispersion.widened(step.relative_error).quantiles(self.centre(at), probabilities, out);
                }
                (ErrorModel::Continuous(_), _) => {
                    // A level that is not believed widens the band, and moves no point forecast.
                    if let Some(other_level) = self.other_level {
                        let pairs = out.iter_mut().zip(probabilities);
                        pairs.for_each(|(value, at)| {
                            *value = other_level.stretch(*value, at.value, step.step)
                        });
                    }
                    out[..probabilities.partition_point(|at| at.value < self.chance_of_zero)].fill(0.0);
                    (1..out.len()).for_each(|at| out[at] = out[at].max(out[at - 1]));
                }
            }
            out.iter_mut().for_each(|quantile| *quantile = self.guards.hold(*quantile, step.capacity));
        }
    }

    fn mean(&self, at: usize) -> f64 {
        let mut mean = [0.0];
        self.means(at, &mut mean);
        mean[0]
    }

    fn ordinary_mean(&self, at: usize, mean: f64) -> f64 {
        let StepForecast { restore, capacity, is_closed, .. } = self.steps[at];
        if is_closed {
            return 0.0;
        }
        self.level.apply(if restore.factor * capacity > 0.0 {
            restore.undo(mean / capacity)
        } else {
            self.guarded(at)
        })
    }

    fn is_whole(&self) -> bool {
        self.is_whole
    }
}

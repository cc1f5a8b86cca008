//! From a model's sum to the distribution of a forecast, in the target's units.

use super::Noise;
use super::spread::Spread;
use crate::breaks::Return;
use crate::distribution::{Marginals, Probability};
use crate::stats::Affine;
use crate::zoo::series::Scale;
use std::sync::{Arc, LazyLock};

/// The middles of equally likely slices, over which a mean is taken.
static SLICES: LazyLock<[Probability; 64]> =
    LazyLock::new(|| std::array::from_fn(|slice| Probability::new((slice as f64 + 0.5) / 64.0)));
/// A forecast stays within so many ranges of the history's extremes, and so many more for each history's length ahead.
const ROOM: f64 = 2.0;
const ROOM_AHEAD: f64 = 8.0;
/// A band may go this many times as far.
const BAND_ROOM: f64 = 10.0;

/// One forecast, before it is taken back to the target's units.
#[derive(Debug, Clone, Copy)]
pub struct StepForecast {
    /// Its model's place in the set.
    pub model: usize,
    pub step: u32,
    /// On the models' scale, unless `is_constant`.
    pub sum: f64,
    /// That of its error, on the same scale. For counts, the factor on the variance.
    pub size: f64,
    pub is_constant: bool,
    /// Whether it falls on a closed day or in an off-season.
    pub is_off: bool,
    /// Puts today's level and the effects back.
    pub restore: Affine,
    /// The standard error of what `restore` does: as a share of the value, and in its units.
    pub relative_error: f64,
    pub absolute_error: f64,
    /// What the share is of, or 1.
    pub capacity: f64,
}

/// What no forecast goes beyond.
#[derive(Debug, Clone, Copy)]
pub struct ForecastBounds {
    /// The least and the greatest value that the models have met, and the rows of their fit.
    pub extremes: [f64; 2],
    pub rows: usize,
    /// The floor and the ceiling that the history shows, as shares of any capacity.
    pub support: [f64; 2],
    /// The user's, in the target's units.
    pub bounds: [f64; 2],
    pub two_values: Option<[f64; 2]>,
}

/// The forecasts of one series.
pub struct Forecasts {
    pub steps: Vec<StepForecast>,
    pub noise: Arc<Noise>,
    pub scale: Scale,
    /// What a mean must add for the rare spikes that the bands leave out.
    pub spikes: f64,
    /// How far a mean may lie from the median.
    pub mean_reach: f64,
    pub limits: ForecastBounds,
    pub doubt: Option<Return>,
    /// Whether the point forecast is the mean, and not the median.
    pub is_mean: bool,
    pub is_count: bool,
}

impl ForecastBounds {
    /// Holds a value on the models' level back from runaway extrapolation. `reach` is 1 for a point.
    fn guard(&self, value: f64, step: u32, reach: f64) -> f64 {
        let [low, high] = self.extremes;
        let room = reach * (high - low) * (ROOM + ROOM_AHEAD * f64::from(step) / self.rows as f64);
        value.max(low - room).min(high + room)
    }

    fn hold(&self, share: f64, capacity: f64) -> f64 {
        (share.max(self.support[0]).min(self.support[1]) * capacity).max(self.bounds[0]).min(self.bounds[1])
    }
}

impl Forecasts {
    /// The sum of the terms, taken back from the models' scale.
    pub fn unscaled(&self, at: usize) -> f64 {
        let step = &self.steps[at];
        if step.is_constant { step.sum } else { self.scale.inverse(step.sum) }
    }

    /// `unscaled`, held back from runaway extrapolation.
    pub fn guarded(&self, at: usize) -> f64 {
        self.limits.guard(self.unscaled(at), self.steps[at].step, 1.0)
    }

    /// With today's level and the effects: the median of a continuous target, and the mean of counts.
    fn centre(&self, at: usize) -> f64 {
        self.steps[at].restore.apply(self.guarded(at))
    }

    pub fn point(&self, at: usize) -> f64 {
        if self.is_mean {
            return self.mean(at);
        }
        let mut median = [0.0];
        self.quantiles(at, &[Probability { value: 0.5, score: 0.0 }], &mut median);
        median[0]
    }

    /// The point forecast, were there no floor and no ceiling.
    pub fn unbounded_point(&self, at: usize) -> f64 {
        let step = &self.steps[at];
        let share = match &*self.noise {
            Noise::Continuous(spread) if self.is_mean => self.continuous_mean(spread, at, |share| share),
            Noise::Counts(_) if !self.is_mean => return self.point(at),
            _ => self.centre(at),
        };
        share * step.capacity
    }

    /// How far `actual` lies from the median, in units of the band on that side. The band ends at `upper`.
    pub fn score(&self, at: usize, actual: f64, upper: Probability) -> f64 {
        let lower = Probability { value: 1.0 - upper.value, score: -upper.score };
        let mut band = [0.0; 3];
        self.quantiles(at, &[lower, Probability { value: 0.5, score: 0.0 }, upper], &mut band);
        let room = if actual > band[1] { band[2] - band[1] } else { band[1] - band[0] };
        let rounding = 1e-9 * actual.abs().max(band[1].abs());
        if (actual - band[1]).abs() <= rounding {
            return 0.0;
        }
        ((actual - band[1]) / room.max(rounding)).clamp(-1e9, 1e9)
    }

    fn continuous_mean(&self, spread: &Spread, at: usize, hold: impl Fn(f64) -> f64) -> f64 {
        let (factor, centre) = (self.steps[at].restore.factor, self.centre(at));
        let mean = average(|slice| hold(self.continuous(spread, at, slice) + self.spikes * factor));
        let reach = self.mean_reach * factor.max(f64::MIN_POSITIVE);
        mean.max(hold(centre - reach)).min(hold(centre + reach))
    }

    fn continuous(&self, spread: &Spread, at: usize, probability: Probability) -> f64 {
        let (step, score) = (&self.steps[at], probability.score);
        if score == 0.0 {
            return self.centre(at);
        }
        let error = step.size * spread.shape.at(score);
        let own = if step.is_constant { step.sum } else { self.scale.inverse(step.sum + error) };
        let mut value = step.restore.apply(self.limits.guard(own, step.step, BAND_ROOM));
        if step.relative_error > 0.0 || step.absolute_error > 0.0 {
            // Independent errors add in squares.
            let centre = self.centre(at);
            let relative = centre * (step.relative_error * score).exp_m1();
            let squares = (value - centre).powi(2) + relative.powi(2) + (step.absolute_error * score).powi(2);
            value = centre + squares.sqrt().copysign(score);
        }
        self.doubt.map_or(value, |doubt| doubt.stretch(value, probability.value))
    }
}

pub fn slices() -> impl Iterator<Item = Probability> {
    SLICES.iter().copied()
}

fn average(each: impl Fn(Probability) -> f64) -> f64 {
    slices().map(each).sum::<f64>() / SLICES.len() as f64
}

impl Marginals for Forecasts {
    fn quantiles(&self, at: usize, probabilities: &[Probability], out: &mut [f64]) {
        let step = &self.steps[at];
        match (&*self.noise, self.limits.two_values) {
            _ if step.is_off => out.fill(0.0),
            (_, Some([low, high])) => {
                let chance_of_low = (high - self.centre(at)) / (high - low);
                for (quantile, probability) in out.iter_mut().zip(probabilities) {
                    *quantile = if probability.value <= chance_of_low { low } else { high };
                }
            }
            (Noise::Counts(_), _) if step.is_constant || step.restore.factor == 0.0 => {
                out.fill(self.centre(at))
            }
            (Noise::Counts(dispersion), _) => {
                dispersion.widened(step.size, step.relative_error).quantiles(
                    self.centre(at),
                    probabilities,
                    out,
                );
            }
            (Noise::Continuous(spread), _) => {
                let mut least = f64::NEG_INFINITY;
                for (quantile, &probability) in out.iter_mut().zip(probabilities) {
                    least = least.max(self.continuous(spread, at, probability));
                    *quantile = least;
                }
            }
        }
        out.iter_mut().for_each(|quantile| *quantile = self.limits.hold(*quantile, step.capacity));
    }

    fn mean(&self, at: usize) -> f64 {
        let step = &self.steps[at];
        let hold = |share: f64| self.limits.hold(share, step.capacity);
        match (&*self.noise, self.limits.two_values) {
            _ if step.is_off => hold(0.0),
            (_, Some([low, high])) => hold(self.centre(at).max(low).min(high)),
            (Noise::Continuous(spread), _) if !step.is_constant || step.relative_error > 0.0 => {
                self.continuous_mean(spread, at, hold)
            }
            _ => hold(self.centre(at)),
        }
    }

    fn is_count(&self) -> bool {
        self.is_count
    }
}

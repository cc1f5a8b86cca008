//! The models of one plan, and the forecasts that they give.

use super::single::Model;
use crate::features::{Run, Signals, Term};
use crate::panel::{Schema, limits::MAX_STEPS};
use crate::stats::range;
use crate::zoo::bands::{Dispersion, Spread};
use crate::zoo::options::Options;
use crate::zoo::reduction::Kind;
use crate::zoo::series::{History, Profile};
use crate::zoo::situations::{Availability, Plan, Situation};
use serde::{Deserialize, Serialize};
use statrs::distribution::{ContinuousCDF, Normal};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Noise {
    Continuous(Box<Spread>),
    Counts(Dispersion),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ModelSet {
    pub plan: Plan,
    pub models: Vec<Model>,
    pub noise: Noise,
    /// What a forecast of the mean must add for the rare spikes that the bands leave out.
    pub spikes: f64,
}

/// The quantiles asked for, ascending, with the median in the middle.
pub struct Levels {
    probabilities: Vec<f64>,
    scores: Vec<f64>,
    /// Normal scores of equally likely slices, over which a mean is taken.
    slices: Vec<f64>,
}

impl Levels {
    /// `levels` are ascending percentages, each between 0 and 100.
    pub fn new(levels: &[f64]) -> Self {
        const SLICES: usize = 64;
        let score = |probability: f64| Normal::standard().inverse_cdf(probability.clamp(1e-12, 1.0 - 1e-12));
        let lower = levels.iter().rev().map(|level| 0.5 - level / 200.0);
        let probabilities: Vec<f64> =
            lower.chain([0.5]).chain(levels.iter().map(|level| 0.5 + level / 200.0)).collect();
        let scores = probabilities.iter().map(|&probability| score(probability)).collect();
        Self {
            probabilities,
            scores,
            slices: (0..SLICES).map(|slice| score((slice as f64 + 0.5) / SLICES as f64)).collect(),
        }
    }

    pub fn slices(&self) -> &[f64] {
        &self.slices
    }

    /// How many values a forecast has: the point, and two for each level.
    pub fn width(&self) -> usize {
        self.probabilities.len()
    }
}

/// How a model's sum became a point forecast. Each stage that changes it is a row of an explanation.
#[derive(Debug, Clone, Copy, Default)]
pub struct Stages {
    pub model: usize,
    pub sum: f64,
    /// In the target's own units.
    pub unscaled: f64,
    /// The median or the mean of the forecast's distribution.
    pub central: f64,
    pub bounded: f64,
}

/// Forecasts for some rows: their stages, and `Levels::width` ascending quantiles of each.
pub struct Forecasts {
    pub stages: Vec<Stages>,
    pub quantiles: Vec<f64>,
}

/// A history made ready for a set of models.
pub struct Forecaster<'a> {
    pub set: &'a ModelSet,
    pub profile: &'a Profile,
    pub options: &'a Options,
    pub history: &'a History<'a>,
    pub signals: Signals<'a>,
    /// The least and the greatest value seen, in the fit or since.
    extremes: [f64; 2],
    /// Bands up to this position are those of rows that the models were fitted to.
    pub seen_until: i64,
}

impl ModelSet {
    /// Which model forecasts each row at its step, if the set has one for all of them.
    pub fn assign(&self, history: &History, rows: &[Run]) -> Option<Vec<usize>> {
        let (count, mut from) = (self.models.len(), 0);
        // The next row's model is mostly the same or the next, so the search goes on from there.
        let find = |run: &Run| {
            from = (from..count)
                .chain(0..from)
                .find(|&at| self.models[at].situation.serves(history, run.row, run.step))?;
            Some(from)
        };
        rows.iter().map(find).collect()
    }

    /// Whether there is a model for each row, whose inputs all exist.
    pub fn can_forecast(&self, history: &History, rows: &[Run], availability: &Availability) -> bool {
        let has_inputs = |(run, &model): (&Run, &usize)| {
            self.models[model]
                .sum
                .terms()
                .all(|term| availability.has(term, &Situation::generic(run.step, run.step)))
        };
        let same = *availability == self.plan.availability;
        self.assign(history, rows).is_some_and(|models| same || rows.iter().zip(&models).all(has_inputs))
    }

    fn terms(&self) -> impl Iterator<Item = &Term> {
        let gauges = match &self.noise {
            Noise::Continuous(spread) => spread.gauges(),
            Noise::Counts(_) => &[],
        };
        self.models.iter().flat_map(|model| model.sum.terms()).chain(gauges)
    }

    pub fn is_sound(&self, schema: &Schema) -> bool {
        let (availability, predictors) = (&self.plan.availability, schema.predictors.len());
        let is_situation = |Model { situation, .. }: &Model| {
            (1..=situation.last).contains(&situation.first)
                && situation.last as usize <= MAX_STEPS
                && situation.slot.is_none_or(|slot| Some(slot as usize) < schema.grid.per_day())
        };
        availability.predictors.len() == predictors
            && availability.holiday == schema.holiday
            && self.models.iter().all(is_situation)
            && self.terms().all(|term| term.is_sound(predictors))
    }
}

impl<'a> Forecaster<'a> {
    /// For the rows after the history.
    pub fn new(
        set: &'a ModelSet,
        profile: &'a Profile,
        options: &'a Options,
        history: &'a History<'a>,
    ) -> Self {
        Self::on_signals(set, profile, options, history, history.signals(profile.target(history), 1))
    }

    pub fn on_signals(
        set: &'a ModelSet,
        profile: &'a Profile,
        options: &'a Options,
        history: &'a History<'a>,
        mut signals: Signals<'a>,
    ) -> Self {
        signals.prepare(set.terms());
        let ([low, high], [fit_low, fit_high]) = (range(&history.observed), profile.range);
        Self {
            set,
            profile,
            options,
            history,
            signals,
            extremes: [low.min(fit_low), high.max(fit_high)],
            seen_until: i64::MIN,
        }
    }

    /// `rows` are runs of one row each, and `models` is what `assign` gave for them.
    pub fn forecast(&self, rows: &[Run], models: &[usize], levels: &Levels) -> Forecasts {
        let width = levels.width();
        let mut all = Forecasts {
            stages: vec![Stages::default(); rows.len()],
            quantiles: vec![0.0; rows.len() * width],
        };
        let mut order: Vec<usize> = (0..rows.len()).collect();
        order.sort_by_key(|&at| models[at]);
        for places in order.chunk_by(|&one, &next| models[one] == models[next]) {
            let model = &self.set.models[models[places[0]]];
            let runs = joined(places.iter().map(|&at| rows[at]), self.signals.stride());
            let readings = match &self.set.noise {
                Noise::Continuous(spread) => spread.read(&self.signals, &runs),
                Noise::Counts(_) => Vec::new(),
            };
            for (at, (sum, &place)) in
                model.sum.evaluate(&self.signals, &runs).into_iter().zip(places).enumerate()
            {
                let quantiles = &mut all.quantiles[place * width..][..width];
                let position = self.history.position(rows[place].row);
                let optimism = if position <= self.seen_until { model.errors.optimism } else { 1.0 };
                let size = |spread: &Spread| {
                    optimism
                        * spread.size(
                            &readings,
                            at,
                            &model.errors,
                            sum,
                            rows[place].step,
                            (position, self.history.timeline.is_day_off(rows[place].row)),
                        )
                };
                let [unscaled, central, held] = self.distribute(model, sum, size, levels, quantiles);
                let bounded = self.bound(held, rows[place].step, quantiles);
                all.stages[place] = Stages { model: models[place], sum, unscaled, central, bounded };
            }
        }
        all
    }

    /// Writes the quantiles, and returns the sum in the target's units, the point forecast, and the
    /// point forecast of the distribution held within the bounds.
    fn distribute(
        &self,
        model: &Model,
        sum: f64,
        size: impl Fn(&Spread) -> f64,
        levels: &Levels,
        quantiles: &mut [f64],
    ) -> [f64; 3] {
        if model.kind == Kind::Constant {
            quantiles.fill(sum);
            return [sum; 3];
        }
        let unscaled = self.profile.scale.inverse(sum);
        match &self.set.noise {
            Noise::Counts(dispersion) => {
                quantiles.copy_from_slice(&levels.probabilities);
                dispersion.quantiles(sum, quantiles);
                let point = if self.options.mean { unscaled } else { quantiles[quantiles.len() / 2] };
                [unscaled, point, point]
            }
            Noise::Continuous(spread) => {
                let size = size(spread);
                let at_score = |&score: &f64| self.profile.scale.inverse(sum + size * spread.quantile(score));
                quantiles
                    .iter_mut()
                    .zip(&levels.scores)
                    .for_each(|(quantile, score)| *quantile = at_score(score));
                if !self.options.mean {
                    return [unscaled; 3];
                }
                let ([floor, ceiling], share) = (self.bounds(), (levels.slices.len() as f64).recip());
                let add = |[free, held]: [f64; 2], value: f64| {
                    [free + share * value, held + share * value.max(floor).min(ceiling)]
                };
                let [free, held] =
                    levels.slices.iter().map(|score| at_score(score) + self.set.spikes).fold([0.0; 2], add);
                [unscaled, if free.is_finite() { free } else { held }, held]
            }
        }
    }

    fn bounds(&self) -> [f64; 2] {
        self.options
            .bounds
            .unwrap_or([if self.extremes[0] >= 0.0 { 0.0 } else { f64::NEG_INFINITY }, f64::INFINITY])
    }

    /// Holds the point within a guard against runaway extrapolation, and all within the bounds.
    fn bound(&self, point: f64, step: u32, quantiles: &mut [f64]) -> f64 {
        let ([low, high], [floor, ceiling]) = (self.extremes, self.bounds());
        let room = (high - low) * (2.0 + 8.0 * f64::from(step) / self.profile.rows as f64);
        let within = |value: f64, room: f64| value.max(low - room).min(high + room).max(floor).min(ceiling);
        let point = within(point, room);
        let middle = quantiles.len() / 2;
        for (at, quantile) in quantiles.iter_mut().enumerate() {
            *quantile = match at.cmp(&middle) {
                std::cmp::Ordering::Less => within(*quantile, 10.0 * room).min(point),
                std::cmp::Ordering::Equal => point,
                std::cmp::Ordering::Greater => within(*quantile, 10.0 * room).max(point),
            };
        }
        point
    }
}

/// Rows that follow one another at the stride are read far faster as one run.
fn joined(rows: impl ExactSizeIterator<Item = Run>, stride: usize) -> Vec<Run> {
    let mut runs: Vec<Run> = Vec::with_capacity(rows.len());
    for row in rows {
        match runs.last_mut() {
            Some(run) if (run.row + run.count * stride, run.step) == (row.row, row.step) => run.count += 1,
            _ => runs.push(row),
        }
    }
    runs
}

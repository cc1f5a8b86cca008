//! The models of one plan, with their bands.

use crate::features::{Run, Signals, Sum, Term};
use crate::filters::Blend;
use crate::panel::{Schema, limits::MAX_STEPS};
use crate::regression::products::add_scaled;
use crate::stats::{deviation_from, mean, median, sample, spacing, standard_deviation};
use crate::zoo::bands::{Dispersion, Errors, Gauges, Noise, RecentErrors, Spread, slices, tame_mean};
use crate::zoo::options::{Options, Point};
use crate::zoo::reduction::{Draft, Kind};
use crate::zoo::search::Searched;
use crate::zoo::series::{History, OffTimes, Scale};
use crate::zoo::situations::{Availability, Plan, Situation};
use std::sync::Arc;

/// A situation, and the sum of terms that forecasts it.
#[derive(Debug, Clone, PartialEq)]
pub struct Model {
    pub situation: Situation,
    pub kind: Kind,
    pub sum: Sum,

    /// The rows that it was searched on, and the target's standard deviation over them.
    pub rows: u32,
    pub standard_deviation: f64,
    pub errors: Errors,
}

#[derive(Debug, Clone, PartialEq)]
pub struct ModelSet {
    pub plan: Plan,
    pub models: Vec<Model>,
    /// What the filters' terms of those models read.
    pub blend: Option<Blend>,
    pub noise: Arc<Noise>,
    /// What a forecast of the mean must add for the rare spikes that the bands leave out.
    pub spikes: f64,
    /// How far a mean may lie from the median, in the target's units.
    pub mean_reach: f64,
    /// How the errors in rows that updates brought compare with the bands.
    pub since_search: Option<RecentErrors>,
}

/// Whether models get the figures that only reports need.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    ForecastOnly,
    Kept,
}

impl ModelSet {
    /// Fits the bands to the drafts' held-out errors.
    pub fn calibrate(
        history: &History,
        searched: &mut Searched,
        plan: Plan,
        options: &Options,
        purpose: Purpose,
    ) -> Self {
        let Searched { profile, inputs, blend, drafts } = searched;
        leave_out(&OffTimes::of(history, profile.seasons), drafts, inputs.signals.stride());
        let signals = &inputs.signals;
        let gauges = if options.target_offsets && profile.count_unit.is_none() {
            Gauges::new(profile.seasons, &signals.frame.target)
        } else {
            Gauges::default()
        };
        let (noise, errors) = match profile.count_unit {
            Some(unit) => {
                (Noise::Counts(Dispersion::fit(drafts, unit)), drafts.iter().map(Errors::of).collect())
            }
            None => {
                let (spread, errors) = Spread::fit(history, signals, gauges, drafts);
                (Noise::Continuous(Box::new(spread)), errors)
            }
        };
        let spikes = match &noise {
            Noise::Continuous(spread) if options.point == Point::Mean => {
                missed_by_the_mean(spread, drafts, &errors, profile.scale)
            }
            _ => 0.0,
        };
        let mut models: Vec<Model> =
            drafts.iter().zip(errors).map(|(draft, errors)| Model::new(draft, errors)).collect();
        if purpose == Purpose::Kept {
            models.iter_mut().zip(&*drafts).for_each(|(model, draft)| model.measure(draft, signals));
        }
        Self {
            plan,
            models,
            blend: blend.take(),
            noise: Arc::new(noise),
            spikes,
            mean_reach: mean_reach(history),
            since_search: None,
        }
    }

    /// Which model forecasts each row at its step, if the set has one for all of them.
    pub fn assign(&self, history: &History, rows: &[Run]) -> Option<Vec<usize>> {
        let mut last = 0;
        let find = |run: &Run| {
            last = self.find(history, run, last)?;
            Some(last)
        };
        rows.iter().map(find).collect()
    }

    /// The next row's model is mostly the same as the last row's or the one after, so the search starts `from` there.
    pub fn find(&self, history: &History, run: &Run, from: usize) -> Option<usize> {
        (from..self.models.len())
            .chain(0..from)
            .find(|&at| self.models[at].situation.serves(history, run.row, run.step))
    }

    /// Whether there is a model for each row, which uses all the inputs that exist and no others.
    pub fn suits(&self, history: &History, rows: &[Run], availability: &Availability) -> bool {
        let Some(models) = self.assign(history, rows) else { return false };
        if *availability == self.plan.availability {
            return true;
        }
        let has_inputs = |(run, &model): (&Run, &usize)| {
            self.models[model]
                .sum
                .terms()
                .all(|term| availability.has(term, &Situation::generic(run.step, run.step)))
        };
        let last_step = rows.last().map_or(1, |run| run.step);
        rows.iter().zip(&models).all(has_inputs) && !availability.exceeds(&self.plan.availability, last_step)
    }

    pub fn terms(&self) -> impl Iterator<Item = &Term> {
        let gauges = match &*self.noise {
            Noise::Continuous(spread) => &spread.gauges.terms[..],
            Noise::Counts(_) => &[],
        };
        self.models.iter().flat_map(|model| model.sum.terms()).chain(gauges)
    }

    /// Whether a set from a saved file can be used safely.
    pub fn is_sound(&self, schema: &Schema) -> bool {
        let (availability, predictors) = (&self.plan.availability, schema.predictors.len());
        let is_sound = |Model { situation, sum, .. }: &Model| {
            (1..=situation.last).contains(&situation.first)
                && situation.last as usize <= MAX_STEPS
                && situation.slot.is_none_or(|slot| Some(slot as usize) < schema.grid.per_day())
                && !sum.parts.is_empty()
        };
        availability.predictors.len() == predictors
            && availability.holiday == schema.holiday
            && self.models.iter().all(is_sound)
            && self.terms().all(|term| term.is_sound(predictors))
    }
}

impl Model {
    fn new(draft: &Draft, errors: Errors) -> Self {
        let Draft { situation, kind, .. } = *draft;
        let rows = mean(if kind == Kind::Constant { &draft.held_out } else { &draft.actual }).1 as u32;
        Self { situation, kind, sum: draft.sum.clone(), rows, standard_deviation: 0.0, errors }
    }

    /// Finds how much each term varies, and how much smaller errors are on the rows that the model has seen.
    fn measure(&mut self, Draft { runs, actual, held_out, .. }: &Draft, signals: &Signals) {
        let [mut values, mut spare, mut seen, mut unseen] = [(); 4].map(|()| actual.clone());
        for part in &mut self.sum.parts {
            part.fill(signals, runs, &mut values, &mut spare);
            add_scaled(&mut seen, -part.coefficient, &values);
            // Rows that do not count become NaN.
            add_scaled(&mut values, 0.0, actual);
            part.standard_deviation = standard_deviation(&values);
        }
        self.standard_deviation = standard_deviation(actual);
        if self.errors.size > 0.0 {
            add_scaled(&mut unseen, -1.0, held_out);
            self.errors.optimism *= (tame_mean(&seen) / tame_mean(&unseen)).clamp(0.5, 1.0);
        }
    }
}

/// No distribution's mean lies further from its median than its values do on average. Far tails, which a bent scale
/// stretches and few errors vouch for, would take a forecast's mean much further than the history's values lie.
fn mean_reach(history: &History) -> f64 {
    /// In so few rows one step or spike passes for a skew, and it counts half.
    const ROWS_FOR_A_SKEW: f64 = 80.0;
    let middle = median(&mut sample(&history.observed, 200)).unwrap_or(0.0);
    let rows = history.observed_rows() as f64;
    deviation_from(&history.observed, middle) * rows / (rows + ROWS_FOR_A_SKEW)
}

/// Times at which a series is always 0 are forecast without error, and would narrow the bands of all others.
fn leave_out(off_times: &OffTimes, drafts: &mut [Draft], stride: usize) {
    if off_times.is_empty() {
        return;
    }
    for Draft { runs, actual, .. } in drafts {
        let rows = runs.iter().flat_map(|run| (0..run.count).map(|at| run.row + at * stride));
        actual
            .iter_mut()
            .zip(rows)
            .filter(|(_, row)| off_times.contains(*row))
            .for_each(|(value, _)| *value = f64::NAN);
    }
}

/// How far the held-out targets lay above the means of their distributions, if that is no chance.
fn missed_by_the_mean(spread: &Spread, drafts: &[Draft], errors: &[Errors], scale: Scale) -> f64 {
    const SAMPLED_ROWS: usize = 10_000;
    const STANDARD_ERRORS: f64 = 3.0;
    let shape: Vec<f64> = slices().map(|slice| spread.shape.at(slice.score)).collect();
    let mut misses = Vec::new();
    for (draft, errors) in drafts.iter().zip(errors) {
        let miss = |(&actual, made): (&f64, &f64)| {
            let slices = shape.iter().map(|error| scale.inverse(made + errors.size * error));
            scale.inverse(actual) - slices.sum::<f64>() / shape.len() as f64
        };
        let rows = draft.actual.iter().zip(&draft.held_out);
        misses.extend(rows.step_by(spacing(draft.actual.len() * drafts.len(), SAMPLED_ROWS)).map(miss));
    }
    let (bias, count) = mean(&misses);
    let rows =
        (count as f64).min(drafts.iter().map(|draft| draft.actual.len() as f64 / draft.redundancy).sum());
    let is_sure =
        bias.is_finite() && bias.abs() * rows.sqrt() > STANDARD_ERRORS * standard_deviation(&misses);
    if is_sure { bias } else { 0.0 }
}

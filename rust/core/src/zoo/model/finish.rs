//! From drafts to a set of models, with their bands calibrated.

use super::set::{Levels, ModelSet, Noise};
use super::single::Model;
use crate::Result;
use crate::features::Signals;
use crate::regression::products::add_scaled;
use crate::simd::vectorised;
use crate::stats::{mean, spacing, standard_deviation};
use crate::zoo::bands::{Dispersion, Errors, Spread, gauges, tame_mean};
use crate::zoo::baseline::Pool;
use crate::zoo::options::Options;
use crate::zoo::reduction::{Draft, Kind};
use crate::zoo::search::Builder;
use crate::zoo::series::{History, Profile, Scale};
use crate::zoo::situations::Plan;
use rayon::prelude::*;

/// With `kept`, the models also get the figures that only reports need.
pub fn finish(
    history: &History,
    options: &Options,
    profile: &Profile,
    signals: &mut Signals,
    plan: Plan,
    drafts: Vec<Draft>,
    kept: bool,
) -> ModelSet {
    let gauges = if options.target_offsets { gauges(profile.seasons) } else { Vec::new() };
    signals.prepare(gauges.iter().chain(drafts.iter().filter(|_| kept).flat_map(|draft| draft.sum.terms())));
    let (spread, errors) = Spread::fit(history, signals, gauges, &drafts);
    let is_continuous_mean = options.mean && profile.count_unit.is_none();
    let spikes =
        if is_continuous_mean { missed_by_the_mean(&spread, &drafts, &errors, profile.scale) } else { 0.0 };
    let noise = match profile.count_unit {
        Some(unit) => Noise::Counts(Dispersion::fit(&drafts, unit)),
        None => Noise::Continuous(Box::new(spread)),
    };
    let model = |(draft, errors): (&Draft, Errors)| {
        let Draft { situation, kind, .. } = *draft;
        let rows = mean(if kind == Kind::Constant { &draft.held_out } else { &draft.actual }).1 as u32;
        Model { situation, kind, sum: draft.sum.clone(), rows, deviation: 0.0, errors }
    };
    let mut models: Vec<Model> = drafts.iter().zip(errors).map(model).collect();
    if kept {
        models.par_iter_mut().zip(&drafts).for_each(|(model, draft)| measure(model, draft, signals));
    }
    ModelSet { plan, models, noise, spikes }
}

/// How far the held-out targets lay above the means of their distributions, if that is no chance.
fn missed_by_the_mean(spread: &Spread, drafts: &[Draft], errors: &[Errors], scale: Scale) -> f64 {
    const SAMPLED_ROWS: usize = 20_000;
    let shape: Vec<f64> = Levels::new(&[]).slices().iter().map(|&score| spread.quantile(score)).collect();
    let mut misses = Vec::new();
    for (draft, errors) in drafts.iter().zip(errors) {
        let rows = draft.actual.iter().zip(&draft.held_out);
        let miss = |(&actual, made): (&f64, &f64)| {
            let slices = shape.iter().map(|error| scale.inverse(made + errors.size * error));
            scale.inverse(actual) - slices.sum::<f64>() / shape.len() as f64
        };
        misses.extend(rows.step_by(spacing(draft.actual.len() * drafts.len(), SAMPLED_ROWS)).map(miss));
    }
    let (bias, count) = mean(&misses);
    let rows =
        (count as f64).min(drafts.iter().map(|draft| draft.actual.len() as f64 / draft.redundancy).sum());
    if bias.is_finite() && bias.abs() * rows.sqrt() > 3.0 * standard_deviation(&misses) { bias } else { 0.0 }
}

fn measure(model: &mut Model, Draft { runs, actual, held_out, .. }: &Draft, signals: &Signals) {
    let deviation = |values: &[f64]| {
        vectorised(
            #[inline(always)]
            || standard_deviation(values),
        )
    };
    let [mut values, mut spare, mut seen, mut unseen] = [(); 4].map(|()| actual.clone());
    for part in &mut model.sum.parts {
        part.fill(signals, runs, &mut values, &mut spare);
        add_scaled(&mut seen, -part.coefficient, &values);
        // Rows that do not count become NaN.
        add_scaled(&mut values, 0.0, actual);
        part.deviation = deviation(&values);
    }
    model.deviation = deviation(actual);
    if model.errors.size > 0.0 {
        add_scaled(&mut unseen, -1.0, held_out);
        model.errors.optimism *= (tame_mean(&seen) / tame_mean(&unseen)).clamp(0.5, 1.0);
    }
}

impl Builder<'_> {
    /// With `kept`, the models also get the figures that only reports need.
    pub fn build(mut self, pool: &Pool, kept: bool) -> Result<(Profile, ModelSet)> {
        let drafts = self.drafts(pool)?;
        let Self { history, options, profile, plan, mut inputs, .. } = self;
        let set = finish(history, options, &profile, &mut inputs.signals, plan, drafts, kept);
        Ok((profile, set))
    }
}

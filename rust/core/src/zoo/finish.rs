//! From drafts to a set of models, with their bands calibrated.

use super::counts::Dispersion;
use super::history::History;
use super::model::{Draft, Errors, Kind, Model};
use super::options::Options;
use super::profile::Profile;
use super::set::{ModelSet, Noise};
use super::situation::Plan;
use super::spread::{Spread, gauges, tame_mean};
use super::stats::{mean, standard_deviation};
use crate::features::Signals;
use crate::regression::products::add_scaled;
use crate::simd::vectorised;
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
    ModelSet { plan, models, noise }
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

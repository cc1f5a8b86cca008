//! The models of one plan, with their bands.

use crate::breaks::OffTimes;
use crate::distribution::{Dispersion, ErrorModel, ErrorSize, HeldOutErrors, Spread};
use crate::features::{Run, Signals, Sum, Term};
use crate::filters::Blend;
use crate::panel::{Schema, limits::MAX_STEPS};
use crate::regression::products::add_scaled;
use crate::stats::{count_present, standard_deviation};
use crate::zoo::reduction::{Draft, ModelKind};
use crate::zoo::series::{History, Inputs, Profile};
use crate::zoo::situations::{Availability, Plan, Situation};
use std::sync::Arc;

/// A situation, and the sum of terms that forecasts it.
#[derive(Debug, Clone, PartialEq)]
pub struct Model {
    pub situation: Situation,
    pub kind: ModelKind,
    pub sum: Sum,

    /// The rows that it was searched on, and the target's standard deviation over them.
    pub rows: u32,
    pub standard_deviation: f64,
    pub errors: ErrorSize,
}

#[derive(Debug, Clone, PartialEq)]
pub struct ModelSet {
    pub plan: Plan,
    pub models: Vec<Model>,
    /// What the filters' terms of those models read.
    pub blend: Option<Blend>,
    pub errors: Arc<ErrorModel>,
    pub has_off_times: bool,
}

/// Whether models get the figures that only reports need.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    ForecastOnly,
    Kept,
}

impl ModelSet {
    /// Fits the model of errors to the drafts' held-out ones.
    pub fn with_errors(
        history: &History,
        profile: &Profile,
        inputs: &Inputs,
        plan: Plan,
        blend: Option<Blend>,
        drafts: Vec<Draft>,
        purpose: Purpose,
    ) -> Self {
        let off_times = history.off_times(profile.seasons);
        let mut held_out = Vec::with_capacity(drafts.len() + 2);
        for (model, draft) in drafts.iter().enumerate() {
            add_held_out_errors(model, draft, &inputs.signals, &off_times, &mut held_out);
        }
        let last_step = plan.steps().1 as usize;
        let variances = match &blend {
            Some(blend) => blend.variances(last_step, history.rows()),
            None => vec![1.0; last_step],
        };
        let (spread, sizes) = Spread::fit(&held_out, variances, drafts.len(), history.rows());
        let errors = match profile.intermittent_unit {
            Some(unit) => ErrorModel::Counts(Dispersion::fit(&held_out, unit)),
            None => ErrorModel::Continuous(Box::new(spread)),
        };
        let model =
            |(draft, size)| Model::new(draft, size, history, (purpose == Purpose::Kept).then_some(inputs));
        let models = drafts.into_iter().zip(sizes).map(model).collect();
        Self { plan, models, blend, errors: Arc::new(errors), has_off_times: !off_times.is_empty() }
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
        self.models.iter().flat_map(|model| model.sum.terms())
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
            && !matches!(&*self.errors, ErrorModel::Continuous(spread) if !spread.is_sound())
            && self.terms().all(|term| term.is_sound(predictors))
    }
}

impl Model {
    /// With `inputs`, it measures how much the target and each term vary.
    fn new(draft: Draft, errors: ErrorSize, history: &History, inputs: Option<&Inputs>) -> Self {
        let Draft { situation, kind, sum, runs, actual, .. } = draft;
        let mut model = Self { situation, kind, sum, rows: 0, standard_deviation: 0.0, errors };
        let Some(inputs) = inputs else { return model };
        let serves = |row: &usize| {
            !history.observed[*row].is_nan() && situation.serves(history, *row, situation.first)
        };
        model.rows = if kind == ModelKind::Searched {
            count_present(&actual)
        } else {
            (0..history.rows()).filter(serves).count()
        } as u32;
        model.standard_deviation = standard_deviation(&actual);
        measure_terms(&mut model.sum, inputs, &runs, &actual);
        model
    }
}

/// Finds how much each term varies in the rows of `actual`. The target's lags count by their distance from the anchor,
/// and the anchor by what they leave of it, or a lag and an anchor that cancel would pass for the chief terms.
fn measure_terms(sum: &mut Sum, inputs: &Inputs, runs: &[Run], actual: &[f64]) {
    let [mut values, mut anchor, mut spare] = [(); 3].map(|()| vec![0.0; actual.len()]);
    if let Some(term) = inputs.anchor() {
        term.fill(&inputs.signals, runs, &mut anchor, &mut spare);
    }
    let anchored = sum.parts.iter().filter(|part| inputs.is_anchored(&part.term));
    let taken: f64 = anchored.map(|part| part.coefficient).sum();
    for part in &mut sum.parts {
        part.fill(&inputs.signals, runs, &mut values, &mut spare);
        // Rows that do not count become NaN.
        add_scaled(&mut values, 0.0, actual);
        if inputs.is_anchored(&part.term) {
            add_scaled(&mut values, -1.0, &anchor);
        }
        part.standard_deviation = standard_deviation(&values);
        if inputs.anchor() == Some(&part.term) && part.coefficient != 0.0 {
            part.standard_deviation *= (1.0 + taken / part.coefficient).abs();
        }
    }
}

/// Adds a draft's errors at each of its steps. Off times are forecast without error, and would
/// narrow the bands of all others.
fn add_held_out_errors(
    model: usize,
    draft: &Draft,
    signals: &Signals,
    off_times: &OffTimes,
    all: &mut Vec<HeldOutErrors>,
) {
    let (first, stride, mut start) = (all.len(), signals.stride(), 0);
    for &Run { row, count, step } in &draft.runs {
        let place = (first..all.len()).find(|&at| all[at].step == step).unwrap_or(all.len());
        if place == all.len() {
            let overlap = (step as usize).div_ceil(stride);
            all.push(HeldOutErrors { model, step, overlap, ..HeldOutErrors::default() });
        }
        let (own, known) = (&mut all[place], start..start + count);
        let (actual, made) = (&draft.actual[known.clone()], &draft.held_out[known]);
        let added = own.errors.len();
        own.forecasts.extend(made);
        own.errors.extend(actual.iter().zip(made).map(|(actual, made)| actual - made));
        if let Some(filters) = &signals.filters {
            own.volatilities
                .extend((0..count).map(|turn| filters.volatilities[row - step as usize + turn * stride]));
        }
        if !off_times.is_empty() {
            let off = (0..count).filter(|turn| off_times.contains(row + turn * stride));
            off.for_each(|turn| own.errors[added + turn] = f64::NAN);
        }
        start += count;
    }
    all[first..].iter_mut().for_each(HeldOutErrors::drop_unknown);
}

//! The models run over a history. No forecast reads a later row than its origin, and so none goes through the scan for
//! breaks: wild values are tamed as they come, and only the level shifts that the fit itself found are followed.

use super::gaps::gaps;
use super::likeness::Likeness;
use crate::Result;
use crate::features::Run;
use crate::holes::filled;
use crate::panel::Panel;
use crate::threads::Job;
use crate::zoo::model::{
    Adjusted, Forecaster, Forecasts, Guards, Hindsight, ModelSet, SeriesModel, Trained, Zoo,
};
use crate::zoo::options::Options;
use crate::zoo::report::for_each_series;
use crate::zoo::report::table::Value::Float;
use crate::zoo::report::table::{FLOATS, Table};
use crate::zoo::series::{History, Scale};
use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::Arc;

/// A forecast is at a new level once its origin has seen this many rows of it.
const ROWS_TO_NOTICE: i64 = 3;
/// Differences of less than this share of the values are rounding error.
const ROUNDING: f64 = 1e-9;

/// A slow seller's noise is at least this many units, so that a rare sale is no surprise.
const LEAST_UNITS: f64 = 0.7;

/// A history's observed rows, each with the model that forecasts it.
pub struct Replay<'a> {
    options: &'a Options,
    pub model: Cow<'a, SeriesModel>,
    set: Arc<ModelSet>,
    /// The panel that the models learnt from, and the series' place in it.
    trained_on: (&'a Panel, usize),
    pub hindsight: Arc<Hindsight>,
    /// The history that is replayed: without effects or wild values, and at the models' level.
    pub adjusted: Adjusted<'a>,
    /// Its target, with only the effects taken out.
    pub values: Vec<f64>,
    pub likeness: Likeness,
    pub rows: Vec<Run>,
    pub models: Vec<usize>,
}

/// For each row that has a step of history behind it, the first model that serves it.
fn nearest_models(set: &ModelSet, history: &History) -> Option<(Vec<Run>, Vec<usize>)> {
    let mut known = HashMap::new();
    let (mut rows, mut models) = (Vec::new(), Vec::new());
    for row in (0..history.rows()).filter(|&row| !history.recorded[row].is_nan()) {
        let find = || {
            set.models.iter().position(|model| model.situation.serves(history, row, model.situation.first))
        };
        let key = (history.timeline.moments[row].slot, history.timeline.is_day_off(row));
        let model = (*known.entry(key).or_insert_with(find))?;
        let step = set.models[model].situation.first;
        if row >= step as usize {
            rows.push(Run { row, count: 1, step });
            models.push(model);
        }
    }
    Some((rows, models))
}

impl Zoo {
    pub fn fitted(&self, panel: &Panel, job: &Job) -> Result<Table> {
        for_each_series(panel, &[("actual", FLOATS), ("fitted", FLOATS)], job, |table, index| {
            let replay = self.replay(panel, index, true, job)?;
            let forecasts = replay.forecasts(&replay.forecaster());
            for (at, run) in replay.rows.iter().enumerate() {
                let values = [replay.actual(at, &forecasts), forecasts.point(at)].map(Float);
                table.push(index, Some(replay.adjusted.history.position(run.row)), values);
            }
            Ok(())
        })
    }

    /// Uses the fit's models if `as_fitted` and they cover the day, and else models for one step ahead.
    pub(super) fn replay<'a>(
        &'a self,
        panel: &'a Panel,
        index: usize,
        as_fitted: bool,
        job: &Job,
    ) -> Result<Replay<'a>> {
        let (series, method, options) = (panel.series(index), self.method(job), &self.options);
        let place = self.place_of(&series);
        let (model, trained_on) = match place {
            Some(place) => (Cow::Borrowed(&self.series[place]), (&self.history, place)),
            None => (method.fit(panel, &series, true)?.model, (panel, index)),
        };
        let trained = Trained { method, model: &model, panel: trained_on.0, index: trained_on.1 };
        let hindsight = match place.and_then(|place| self.hindsights[place].get()) {
            Some(kept) => kept.clone(),
            None => Arc::new(trained.hindsight()?),
        };
        if let Some(place) = place {
            self.hindsights[place].get_or_init(|| hindsight.clone());
        }
        let adjusted = Adjusted::without_effects(History::new(panel, &series, usize::MAX, 1), &model.effects);

        let mut set = model.sets[0].clone();
        let is_next_step = set.plan.steps().0 == 1 && !model.profile.daily_cycle;
        let mut found =
            if as_fitted || is_next_step { nearest_models(&set, &adjusted.history) } else { None };
        if found.is_none() {
            set = trained.next_step(&hindsight, true)?;
            found = nearest_models(&set, &adjusted.history);
        }
        let (rows, models) = found.unwrap_or_default();
        let (values, likeness) = (unclipped(&adjusted), Likeness::of(&adjusted.history, &model.profile));
        let mut replay =
            Replay { options, model, set, trained_on, hindsight, adjusted, values, likeness, rows, models };
        replay.tame();
        Ok(replay)
    }

    /// What predictors explain of each row, by models that never read the target. It is empty where there are none.
    pub(super) fn explained(&self, replay: &Replay, job: &Job) -> Result<Vec<f64>> {
        let Replay { model, adjusted, hindsight, trained_on: (panel, index), .. } = replay;
        if model.profile.intermittent_unit.is_some() || !hindsight.has_predictors {
            return Ok(Vec::new());
        }
        let set =
            Trained { method: self.method(job), model, panel, index: *index }.next_step(hindsight, false)?;
        let (rows, models) = nearest_models(&set, &adjusted.history).unwrap_or_default();
        let sums = Forecaster::new(model, &set, &self.options, adjusted, model.profile.stride())
            .sums(&rows, &models);
        let mut explained = vec![f64::NAN; adjusted.history.rows()];
        rows.iter().zip(sums).for_each(|(run, sum)| explained[run.row] = model.profile.scale.inverse(sum));
        Ok(explained)
    }
}

/// The target without effects. Only later rows can tell a return from a fault, so here a negative value stays.
fn unclipped(adjusted: &Adjusted) -> Vec<f64> {
    let History { observed, recorded, .. } = &adjusted.history;
    let value = |row: usize| match recorded[row] < 0.0 && !observed[row].is_nan() {
        true => adjusted.restoration(row).change.undo(recorded[row]),
        false => observed[row],
    };
    (0..observed.len()).map(value).collect()
}

impl Replay<'_> {
    pub fn actual(&self, at: usize, forecasts: &Forecasts) -> f64 {
        self.adjusted.history.recorded[self.rows[at].row] * forecasts.steps[at].capacity
    }

    pub fn forecaster(&self) -> Forecaster<'_> {
        Forecaster::new(&self.model, &self.set, self.options, &self.adjusted, self.model.profile.stride())
    }

    pub fn forecasts(&self, forecaster: &Forecaster) -> Forecasts {
        let (mut forecasts, Hindsight { levels, guards, .. }) =
            (forecaster.forecast(&self.rows, &self.models), &*self.hindsight);
        // A forecaster takes its guards and closed days from all of its history, later rows too.
        forecasts.guards = Guards { extremes: [f64::NEG_INFINITY, f64::INFINITY], ..*guards };
        for (step, run) in forecasts.steps.iter_mut().zip(&self.rows) {
            let origin = self.adjusted.history.position(run.row) - i64::from(run.step);
            step.restore = levels.at(origin + 1 - ROWS_TO_NOTICE).then(step.restore);
            step.is_closed = false;
        }
        forecasts
    }

    /// That of rounding, or for a slow seller a part of one unit.
    pub fn least_noise(&self, scale: Scale) -> f64 {
        let [low, high] = self.model.profile.range.map(|end| scale.forward(end).abs());
        self.model
            .profile
            .intermittent_unit
            .map_or((ROUNDING * low.max(high)).max(f64::MIN_POSITIVE), |unit| LEAST_UNITS * unit)
    }

    /// Has the models read the values at their level, and without the wild ones.
    fn tame(&mut self) {
        let (history, scale) = (&self.adjusted.history, self.model.profile.scale);
        let moved =
            |(row, &value): (usize, &f64)| self.hindsight.levels.at(history.position(row)).undo(value);
        let mut values: Vec<f64> = self.values.iter().enumerate().map(moved).collect();
        let gaps = gaps(&scale.forward_all(&values), &self.likeness, self.least_noise(scale));
        for (value, gap) in values.iter_mut().zip(gaps).filter(|(_, gap)| gap.is_wild) {
            *value = scale.inverse(gap.tamed(scale.forward(*value)));
        }
        let history = &mut self.adjusted.history;
        history.filled = filled(values.clone().into(), history.schema.grid.season());
        history.observed = values.into();
    }
}

//! The models run over the history: fitted values and anomalies.

use super::by_term::Contribution;
use super::for_each_series;
use super::table::Value::{Float, Text};
use super::table::{FLOATS, TEXTS, Table};
use crate::Result;
use crate::distribution::{Marginals, Probability};
use crate::features::{Run, number};
use crate::panel::Panel;
use crate::threads::Job;
use crate::zoo::model::{Adjusted, Forecaster, ModelSet, SeriesModel, Zoo};
use crate::zoo::series::{History, names};
use crate::zoo::situations::Plan;
use std::borrow::Cow;
use std::sync::Arc;

/// A history's observed rows, each with the model that forecasts it.
struct Replay<'a> {
    model: Cow<'a, SeriesModel>,
    set: Arc<ModelSet>,
    adjusted: Adjusted<'a>,
    rows: Vec<Run>,
    models: Vec<usize>,
}

/// For each row that has a step of history behind it, the first model that serves it.
fn nearest_models(set: &ModelSet, history: &History) -> Option<(Vec<Run>, Vec<usize>)> {
    let mut known = std::collections::HashMap::new();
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
    /// Uses the fit's models if `as_fitted` and they cover the day, and else models for one step ahead.
    fn replay<'a>(
        &'a self,
        panel: &'a Panel,
        index: usize,
        as_fitted: bool,
        job: &Job,
    ) -> Result<Replay<'a>> {
        let (series, method) = (panel.series(index), self.method(job));
        let place = self.place_of(&series);
        let model = match place {
            Some(place) => Cow::Borrowed(&self.series[place]),
            None => Cow::Owned(method.fit(panel, &series, None, true)?.model.into_owned()),
        };
        let adjusted = Adjusted::without_effects(History::new(panel, &series, usize::MAX, 1), &model.effects);
        let mut set = model.sets[0].clone();
        let is_next_step = set.plan.steps().0 == 1 && !model.profile.daily_cycle;
        let mut found = nearest_models(&set, &adjusted.history).filter(|_| as_fitted || is_next_step);
        if found.is_none() {
            let plan = Plan::next_step(&model.profile, set.plan.availability.without_holes());
            set = match place {
                Some(place) => self.set_for(place, plan, job)?,
                None => Arc::new(method.fit_plan(&adjusted.history, model.profile.clone(), plan)?),
            };
            found = nearest_models(&set, &adjusted.history);
        }
        let (rows, models) = found.unwrap_or_default();
        Ok(Replay { model, set, adjusted, rows, models })
    }

    pub fn fitted(&self, panel: &Panel, job: &Job) -> Result<Table> {
        for_each_series(panel, &[("actual", FLOATS), ("fitted", FLOATS)], job, |table, index| {
            let Replay { model, set, adjusted, rows, models } = self.replay(panel, index, true, job)?;
            let forecasts = Forecaster::new(&model, &set, &self.options, &adjusted, model.profile.stride())
                .forecast(&rows, &models);
            for (at, run) in rows.iter().enumerate() {
                let actual = adjusted.history.recorded[run.row] * forecasts.steps[at].capacity;
                table.push(
                    index,
                    Some(adjusted.history.position(run.row)),
                    [Float(actual), Float(forecasts.point(at))],
                );
            }
            Ok(())
        })
    }

    pub fn anomalies(&self, panel: &Panel, level: f64, job: &Job) -> Result<Table> {
        let numbers = ["actual", "expected", "lo", "hi", "score"].map(|name| (name, FLOATS));
        let probabilities = [0.5 - level / 200.0, 0.5, 0.5 + level / 200.0].map(Probability::new);
        for_each_series(panel, &[&numbers[..], &[("explanation", TEXTS)]].concat(), job, |table, index| {
            let Replay { model, set, adjusted, rows, models } = self.replay(panel, index, false, job)?;
            let (history, seasons) = (&adjusted.history, model.profile.seasons);
            let forecaster = Forecaster::new(&model, &set, &self.options, &adjusted, model.profile.stride());
            let forecasts = forecaster.forecast(&rows, &models);
            // The first rows have no history to judge them by.
            let warm =
                (3 * seasons.main as usize).max(seasons.longest() as usize).max(3).min(history.rows() / 3);
            for (at, run) in rows.iter().enumerate().filter(|(_, run)| run.row >= warm) {
                let actual = history.recorded[run.row] * forecasts.steps[at].capacity;
                let score = forecasts.score(at, actual, probabilities[2]);
                if score.abs() > 1.0 {
                    let mut band = [0.0; 3];
                    forecasts.quantiles(at, &probabilities, &mut band);
                    let text = explanation(&forecaster, models[at], *run, score > 0.0);
                    let values = [actual, band[1], band[0], band[2], score.abs()].map(Float);
                    table.push(
                        index,
                        Some(history.position(run.row)),
                        values.into_iter().chain([Text(&text)]),
                    );
                }
            }
            Ok(())
        })
    }
}

/// The side, and the terms that the expected value owes most to.
fn explanation(forecaster: &Forecaster, model: usize, run: Run, above: bool) -> String {
    let names = names(forecaster.adjusted.history.schema, forecaster.adjusted.history.target_index);
    let parts = forecaster.contributions(model, run).zip(&forecaster.set.models[model].sum.parts);
    let mut terms: Vec<(f64, Contribution)> =
        parts.map(|(each, part)| ((part.coefficient * part.deviation).abs(), each)).collect();
    terms.retain(|(size, _)| *size > 0.0);
    terms.sort_by(|one, other| other.0.total_cmp(&one.0));
    let shown = |(_, each): &(f64, Contribution)| {
        let value = if each.term.follows_level() {
            forecaster.model.profile.scale.inverse(each.value)
        } else {
            each.value
        };
        format!("{} is {}", names.term(&each.term), number(value, 4))
    };
    let reasons: Vec<String> = terms.iter().take(3).map(shown).collect();
    let side = if above { "above" } else { "below" };
    if reasons.is_empty() {
        format!("{side} its usual value")
    } else {
        format!("{side} the value expected when {}", reasons.join(", "))
    }
}

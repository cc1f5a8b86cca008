//! The models run over the history: fitted values, anomalies, and a predictor's response.

use super::explain::Contribution;
use super::table::{
    FLOATS, Heading, TEXTS, Table,
    Value::{Float, Text},
};
use crate::breaks::cleaned;
use crate::features::{Run, number};
use crate::panel::{Kind, Panel};
use crate::stats::{mean, spacing};
use crate::threads::Job;
use crate::zoo::model::{
    Choice, Forecaster, Forecasts, Levels, ModelSet, Noticed, Session, Zoo, each_series,
};
use crate::zoo::series::{History, names};
use crate::zoo::situations::Plan;
use crate::{Error, Result};
use std::borrow::Cow;

/// A point this many half-bands out is kept from the forecasts of later points.
const GROSS_SCORE: f64 = 1.5;
const CLEANING_ROUNDS: usize = 4;

/// A history's observed rows, each with the model that forecasts it.
struct Replay<'a> {
    choice: Choice<'a>,
    history: History<'a>,
    rows: Vec<Run>,
    models: Vec<usize>,
}

/// For each row that has a step of history behind it, the first model that serves it.
fn nearest_models(set: &ModelSet, history: &History) -> Option<(Vec<Run>, Vec<usize>)> {
    let mut known = std::collections::HashMap::new();
    let (mut rows, mut models) = (Vec::new(), Vec::new());
    for row in (0..history.rows()).filter(|&row| !history.observed[row].is_nan()) {
        let serves =
            |model: &crate::zoo::model::Model| model.situation.serves(history, row, model.situation.first);
        let key = (history.timeline.moments[row].slot, history.timeline.is_day_off(row));
        let model = (*known.entry(key).or_insert_with(|| set.models.iter().position(serves)))?;
        let step = set.models[model].situation.first;
        if row >= step as usize {
            rows.push(Run { row, count: 1, step });
            models.push(model);
        }
    }
    Some((rows, models))
}

impl<'a> Replay<'a> {
    /// Uses the fit's models if `as_fitted` and they cover the day, and else models for one step ahead.
    fn new(session: &Session<'a>, index: usize, as_fitted: bool) -> Result<Self> {
        let series = session.panel.series(index);
        let history = History::new(session.panel, &series, usize::MAX, 1);
        let mut choice = session.fitted_choice(index)?;
        let first_step = choice.set.plan.steps().0;
        let is_next_step = first_step == 1 && !choice.profile.daily_cycle;
        let mut found = nearest_models(&choice.set, &history).filter(|_| as_fitted || is_next_step);
        if found.is_none() {
            let availability = choice.set.plan.availability.without_holes();
            let plan = Plan::next_step(&choice.profile, availability);
            choice = session.for_plan(index, choice.profile, plan, &history, false)?;
            found = nearest_models(&choice.set, &history);
        }
        let (rows, models) = found.unwrap_or_default();
        Ok(Self { choice, history, rows, models })
    }

    fn forecaster<'s>(&'s self, zoo: &'s Zoo, history: &'s History, scaled: Vec<f64>) -> Forecaster<'s> {
        let profile = &*self.choice.profile;
        let target = cleaned(scaled, profile.seasons.main as usize);
        let signals = history.signals(target, profile.stride());
        let mut forecaster =
            Forecaster::on_signals(&self.choice.set, profile, &zoo.options, history, signals);
        forecaster.seen_until = profile.origin;
        forecaster
    }

    fn scaled(&self) -> Vec<f64> {
        self.history.scaled(self.choice.profile.scale)
    }

    fn score(&self, forecasts: &Forecasts, at: usize) -> f64 {
        forecasts.score(at, self.history.observed[self.rows[at].row])
    }
}

impl Zoo {
    fn replay(
        &self,
        stored: &Panel,
        panel: &Panel,
        headings: &[Heading],
        as_fitted: bool,
        job: &Job,
        fill: impl Fn(&mut Table, usize, Replay) + Sync,
    ) -> Result<Noticed<Table>> {
        let session = Session::new(self, stored, panel, job);
        let one = |index: usize| {
            let mut table = Table::new(headings);
            fill(&mut table, index, Replay::new(&session, index, as_fitted)?);
            Ok(table)
        };
        let tables = each_series(panel, 0..panel.len(), job, one)?;
        Ok(session.finish(Table::joined(headings, tables)))
    }

    pub fn fitted(&self, stored: &Panel, panel: &Panel, job: &Job) -> Result<Noticed<Table>> {
        self.replay(
            stored,
            panel,
            &[("actual", FLOATS), ("fitted", FLOATS)],
            true,
            job,
            |table, index, replay| {
                let Replay { history, rows, models, .. } = &replay;
                let forecasts = replay.forecaster(self, history, replay.scaled()).forecast(
                    rows,
                    models,
                    &Levels::new(&[]),
                );
                for (run, stages) in rows.iter().zip(forecasts.stages) {
                    table.push(
                        index,
                        Some(history.position(run.row)),
                        [Float(history.observed[run.row]), Float(stages.bounded)],
                    );
                }
            },
        )
    }

    pub fn anomalies(&self, stored: &Panel, panel: &Panel, level: f64, job: &Job) -> Result<Noticed<Table>> {
        let headings = [
            ("actual", FLOATS),
            ("expected", FLOATS),
            ("lo", FLOATS),
            ("hi", FLOATS),
            ("score", FLOATS),
            ("explanation", TEXTS),
        ];
        let (levels, strict) = (Levels::new(&[level]), Levels::new(&[99.0]));
        self.replay(stored, panel, &headings, false, job, |table, index, replay| {
            let Replay { history, rows, models, choice } = &replay;
            // The first rows have no history to judge them by.
            let seasons = choice.profile.seasons;
            let warm =
                (3 * seasons.main as usize).max(seasons.longest() as usize).max(3).min(history.rows() / 3);
            // A spike would spoil the forecasts after it, so the first gross point of each run is set aside.
            let (actual, mut scaled) = (replay.scaled(), replay.scaled());
            for _ in 0..CLEANING_ROUNDS {
                let forecasts =
                    replay.forecaster(self, history, scaled.clone()).forecast(rows, models, &strict);
                let is_gross: Vec<bool> = (0..rows.len())
                    .map(|at| rows[at].row >= warm && replay.score(&forecasts, at).abs() > GROSS_SCORE)
                    .collect();
                let before = scaled.clone();
                for (at, run) in rows.iter().enumerate() {
                    let is_echo = (at.saturating_sub(3)..at).any(|earlier| {
                        is_gross[earlier] && before[rows[earlier].row] == actual[rows[earlier].row]
                    });
                    let expected = choice.profile.scale.forward(forecasts.stages[at].bounded);
                    scaled[run.row] = if is_gross[at] && !is_echo { expected } else { actual[run.row] };
                }
                if rows.iter().all(|run| scaled[run.row] == before[run.row]) {
                    break;
                }
            }
            let forecaster = replay.forecaster(self, history, scaled);
            let forecasts = forecaster.forecast(rows, models, &levels);
            for (at, run) in rows
                .iter()
                .enumerate()
                .filter(|(at, run)| run.row >= warm && replay.score(&forecasts, *at).abs() > 1.0)
            {
                let (score, band) = (replay.score(&forecasts, at), &forecasts.quantiles[3 * at..][..3]);
                let text = explanation(&forecaster, models[at], *run, score > 0.0);
                let values = [history.observed[run.row], band[1], band[0], band[2], score.abs()].map(Float);
                table.push(index, Some(history.position(run.row)), values.into_iter().chain([Text(&text)]));
            }
        })
    }

    /// How the mean fitted value moves when a predictor is held at each of its values, at all lags.
    pub fn response(&self, stored: &Panel, column: usize, job: &Job) -> Result<Noticed<Table>> {
        const POINTS: usize = 41;
        const ROWS: usize = 1500;
        let predictor = &stored.schema().predictors[column];
        if matches!(predictor.kind, Kind::Categorical(_)) {
            return Err(Error::Option(format!(
                "'{}' has categories, not a response curve: see its rows in terms()",
                predictor.name
            )));
        }
        self.replay(
            stored,
            stored,
            &[("value", FLOATS), ("effect", FLOATS)],
            true,
            job,
            |table, index, mut replay| {
                let mut values: Vec<f64> = replay.history.predictors[column]
                    .iter()
                    .copied()
                    .filter(|value| !value.is_nan())
                    .collect();
                values.sort_unstable_by(f64::total_cmp);
                let mut points: Vec<f64> = (0..POINTS)
                    .filter_map(|at| values.get(values.len() * (2 * at + 1) / (2 * POINTS)).copied())
                    .collect();
                points.dedup();
                let spacing = spacing(replay.rows.len(), ROWS);
                let (rows, models): (Vec<_>, Vec<_>) =
                    replay.rows.iter().zip(&replay.models).step_by(spacing).unzip();
                let mut effects = Vec::new();
                for &point in &points {
                    replay.history.predictors[column] =
                        Cow::Owned(vec![point; replay.history.timeline.moments.len()]);
                    let forecasts = replay.forecaster(self, &replay.history, replay.scaled()).forecast(
                        &rows,
                        &models,
                        &Levels::new(&[]),
                    );
                    effects.push(mean(&forecasts.quantiles).0);
                }
                let centre = mean(&effects).0;
                points.iter().zip(effects).for_each(|(&point, effect)| {
                    table.push(index, None, [Float(point), Float(effect - centre)])
                });
            },
        )
    }
}

/// The side, and the terms that the expected value owes most to.
fn explanation(forecaster: &Forecaster, model: usize, run: Run, above: bool) -> String {
    let names = names(forecaster.history.schema, forecaster.history.target_index);
    let parts = forecaster.contributions(model, run).zip(&forecaster.set.models[model].sum.parts);
    let mut terms: Vec<(f64, Contribution)> =
        parts.map(|(each, part)| ((part.coefficient * part.deviation).abs(), each)).collect();
    terms.retain(|(size, _)| *size > 0.0);
    terms.sort_by(|one, other| other.0.total_cmp(&one.0));
    let shown = |(_, each): &(f64, Contribution)| {
        let value =
            if each.term.follows_level() { forecaster.profile.scale.inverse(each.value) } else { each.value };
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

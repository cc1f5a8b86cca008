//! Each forecast as its exact algebra: a coefficient times a value for each term, and the steps back to the target's units.

use super::for_each_series;
use super::shares::column_label;
use super::table::Value::{Float, Int, Text};
use super::table::{FLOATS, Heading, INTS, TEXTS, Table};
use crate::Result;
use crate::features::{Run, Term};
use crate::panel::Panel;
use crate::threads::Job;
use crate::zoo::effects::EffectAtRow;
use crate::zoo::model::{Forecaster, Forecasts, Zoo};
use crate::zoo::series::names;

const HEADINGS: [Heading; 7] = [
    ("model", INTS),
    ("term", TEXTS),
    ("dictionary", TEXTS),
    ("column", TEXTS),
    ("value", FLOATS),
    ("coefficient", FLOATS),
    ("contribution", FLOATS),
];

/// A term of a forecast, with its lags as they were at that step.
pub struct Contribution {
    pub term: Term,
    pub value: f64,
    pub coefficient: f64,
}

/// Something that happened to the sum of the terms.
struct Adjustment {
    label: String,
    column: &'static str,
    amount: f64,
}

impl Forecaster<'_> {
    pub fn contributions(&self, model: usize, run: Run) -> impl Iterator<Item = Contribution> {
        self.set.models[model].sum.parts.iter().map(move |part| {
            let (mut value, mut spare) = ([0.0], [0.0]);
            part.fill(&self.signals, &[run], &mut value, &mut spare);
            let term = part.term.clone().settled(run.step, run.step);
            Contribution { term, value: value[0], coefficient: part.coefficient }
        })
    }

    /// What the effects do to each of these forecasts, whose rows follow one another.
    pub fn effects_in(&self, rows: &[Run], forecasts: &Forecasts) -> Vec<Vec<EffectAtRow>> {
        let mut by_row = vec![Vec::new(); rows.len()];
        let Some(first) = rows.first().map(|run| run.row) else { return by_row };
        let bases: Vec<f64> =
            (0..rows.len()).map(|at| self.adjusted.to_today.apply(forecasts.guarded(at))).collect();
        let history = self.adjusted.with_all_predictors();
        for effect in self.model.effects.explain(&history, first..first + rows.len(), &bases) {
            by_row[effect.row - first].push(effect);
        }
        by_row
    }

    /// `in_effects` is the sum of the effects' terms, which is on their own scale.
    fn adjustments(
        &self,
        forecasts: &Forecasts,
        at: usize,
        in_effects: f64,
    ) -> impl Iterator<Item = Adjustment> {
        let step = &forecasts.steps[at];
        let (unscaled, guarded) = (step.unscaled, forecasts.guarded(at));
        let (at_level, restored) = (self.adjusted.to_today.apply(guarded), step.restore.apply(guarded));
        let in_units = restored * step.capacity;
        let (point, unbounded) =
            (forecasts.point(at), if step.is_closed { 0.0 } else { forecasts.unbounded_point(at) });
        let (centre, centre_column) = match (step.is_closed, forecasts.is_mean) {
            (true, _) => ("Closed", "(season)"),
            (_, true) => ("Mean", "(mean)"),
            _ => ("Median", "(median)"),
        };
        let all = [
            (format!("Scale({})", self.model.profile.scale.name()), "(scale)", unscaled - step.sum),
            ("Level".into(), "(level)", at_level - guarded),
            ("Scale(effects)".into(), "(scale)", restored - at_level - in_effects),
            ("Capacity".into(), "(capacity)", in_units - restored),
            (centre.into(), centre_column, unbounded - in_units),
            ("Bound".into(), "(bound)", point - unbounded + guarded - unscaled),
        ];
        all.into_iter()
            .map(|(label, column, amount)| Adjustment { label, column, amount })
            .filter(|each| each.amount != 0.0)
    }
}

impl Zoo {
    pub fn explain_by_term(&self, panel: &Panel, job: &Job) -> Result<Table> {
        for_each_series(panel, &HEADINGS, job, |table, index| {
            let applied = self.apply(panel, index, job)?;
            let (forecaster, (rows, models)) =
                (applied.forecaster(&self.options, 1), applied.ahead(panel.steps(index))?);
            let forecasts = forecaster.forecast(&rows, &models);
            let (names, effects) =
                (names(panel.schema(), panel.identity(index).1), applied.model.effects.list(panel.schema()));
            let effects_in = forecaster.effects_in(&rows, &forecasts);
            for (at, &run) in
                rows.iter().enumerate().filter(|(_, run)| panel.is_wanted(index, run.step as usize))
            {
                let position = Some(applied.adjusted.history.position(run.row));
                let mut push = |term: &str, dictionary: &str, column: &str, value: f64, coefficient: f64| {
                    let labels =
                        [Int(applied.first_number + models[at]), Text(term), Text(dictionary), Text(column)];
                    table.push(
                        index,
                        position,
                        labels.into_iter().chain([value, coefficient, value * coefficient].map(Float)),
                    );
                };
                for Contribution { term, value, coefficient } in forecaster.contributions(models[at], run) {
                    push(
                        &names.term(&term),
                        term.dictionary().name(),
                        &column_label(&names, &term),
                        value,
                        coefficient,
                    );
                }
                let mut in_effects = 0.0;
                for EffectAtRow { effect, value, .. } in &effects_in[at] {
                    let effect = &effects[*effect];
                    push(&effect.name, effect.dictionary.name(), &effect.column, *value, effect.coefficient);
                    in_effects += value * effect.coefficient;
                }
                for Adjustment { label, column, amount } in forecaster.adjustments(&forecasts, at, in_effects)
                {
                    push(&label, "adjustment", column, amount, 1.0);
                }
            }
            table.notices.clone_from(&applied.notices);
            Ok(())
        })
    }
}

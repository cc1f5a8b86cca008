//! Each forecast as contributions that add up to it.

use super::describe::{column_label, credit};
use super::table::{
    FLOATS, Heading, INTS, TEXTS, Table,
    Value::{Float, Int, Text},
};
use crate::Result;
use crate::features::{Run, Term};
use crate::panel::Panel;
use crate::threads::Job;
use crate::zoo::model::{Forecaster, Levels, Noticed, Session, Stages, Zoo, each_series};
use crate::zoo::series::names;
use std::collections::BTreeMap;

const BY_TERM: [Heading; 7] = [
    ("model", INTS),
    ("term", TEXTS),
    ("dictionary", TEXTS),
    ("column", TEXTS),
    ("value", FLOATS),
    ("coefficient", FLOATS),
    ("contribution", FLOATS),
];
const BY_COLUMN: [Heading; 2] = [("column", TEXTS), ("contribution", FLOATS)];

/// A term of a forecast, with its lags as they were at that step.
pub struct Contribution {
    pub term: Term,
    pub value: f64,
    pub coefficient: f64,
}

impl Forecaster<'_> {
    pub fn contributions(&self, model: usize, run: Run) -> impl Iterator<Item = Contribution> {
        self.set.models[model].sum.parts.iter().map(move |part| {
            let (mut value, mut spare) = ([0.0], [0.0]);
            part.fill(&self.signals, &[run], &mut value, &mut spare);
            Contribution {
                term: part.term.clone().settled(run.step, run.step),
                value: value[0],
                coefficient: part.coefficient,
            }
        })
    }

    /// What happened to the sum of the terms: its label, its column, and the amount.
    fn adjustments(&self, stages: &Stages) -> impl Iterator<Item = (String, &'static str, f64)> {
        let centre = if self.options.mean { ("Mean", "(mean)") } else { ("Median", "(median)") };
        let all = [
            (format!("Scale({})", self.profile.scale.name()), "(scale)", stages.unscaled - stages.sum),
            (centre.0.into(), centre.1, stages.central - stages.unscaled),
            ("Bound".into(), "(bound)", stages.bounded - stages.central),
        ];
        all.into_iter().filter(|(.., amount)| *amount != 0.0)
    }
}

impl Zoo {
    pub fn explain(
        &self,
        stored: &Panel,
        panel: &Panel,
        by_column: bool,
        job: &Job,
    ) -> Result<Noticed<Table>> {
        let (session, levels) = (Session::new(self, stored, panel, job), Levels::new(&[]));
        let headings = if by_column { &BY_COLUMN[..] } else { &BY_TERM };
        let explain = |index: usize| {
            session.forecast(index, &levels, |forecaster, choice, rows, forecasts| {
                let (mut table, names) =
                    (Table::new(headings), names(panel.schema(), panel.identity(index).1));
                for (run, stages) in rows
                    .iter()
                    .zip(&forecasts.stages)
                    .filter(|(run, _)| panel.is_wanted(index, run.step as usize))
                {
                    let (position, number) =
                        (Some(forecaster.history.position(run.row)), choice.first_number + stages.model);
                    let (contributions, adjustments) =
                        (forecaster.contributions(stages.model, *run), forecaster.adjustments(stages));
                    if by_column {
                        let mut totals = BTreeMap::new();
                        contributions.for_each(|each| {
                            credit(&mut totals, &names, &each.term, each.coefficient * each.value)
                        });
                        for (column, amount) in
                            totals.into_iter().chain(adjustments.map(|(_, column, amount)| (column, amount)))
                        {
                            table.push(index, position, [Text(column), Float(amount)]);
                        }
                        continue;
                    }
                    let mut push =
                        |term: &str, dictionary: &str, column: &str, value: f64, coefficient: f64| {
                            let numbers = [Float(value), Float(coefficient), Float(value * coefficient)];
                            table.push(
                                index,
                                position,
                                [Int(number), Text(term), Text(dictionary), Text(column)]
                                    .into_iter()
                                    .chain(numbers),
                            );
                        };
                    for Contribution { term, value, coefficient } in contributions {
                        push(
                            &names.term(&term),
                            term.dictionary().name(),
                            &column_label(&names, &term),
                            value,
                            coefficient,
                        );
                    }
                    adjustments
                        .for_each(|(label, column, amount)| push(&label, "adjustment", column, amount, 1.0));
                }
                table
            })
        };
        let tables = each_series(panel, 0..panel.len(), job, explain)?;
        Ok(session.finish(Table::joined(headings, tables)))
    }
}

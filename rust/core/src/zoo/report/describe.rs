//! Tables that describe a fitted zoo: its situations, terms and what matters in them.

use super::table::{
    FLOATS, Heading, INTS, TEXTS, Table,
    Value::{self, Float, Int, Text},
};
use crate::features::{Names, Source, Term};
use crate::panel::Panel;
use crate::zoo::model::{Model, ModelSet, SeriesZoo, Zoo};
use crate::zoo::reduction::Kind;
use crate::zoo::series::names;
use crate::zoo::situations::{DayType, Reach, Situation};
use rayon::prelude::*;
use std::collections::BTreeMap;

const SITUATION: [Heading; 5] =
    [("model", INTS), ("time_of_day", TEXTS), ("day_type", TEXTS), ("first_step", INTS), ("last_step", INTS)];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Grouping {
    Column,
    Dictionary,
    Situation,
}

/// A listed model, with what its rows in any table need.
struct Entry<'a> {
    number: usize,
    model: &'a Model,
    set: &'a ModelSet,
    time_of_day: String,
}

impl Entry<'_> {
    fn situation(&self) -> [Value<'_>; 5] {
        let Situation { day_type, first, last, .. } = self.model.situation;
        let day_type = match day_type {
            DayType::Any => "any",
            DayType::Working => "working day",
            DayType::Off => "day off",
        };
        [Int(self.number), Text(&self.time_of_day), Text(day_type), Int(first as usize), Int(last as usize)]
    }
}

impl Model {
    /// Each term's part of the sum of all terms' standard deviations in the forecast. A model of
    /// the intercept alone owes all to that.
    fn shares(&self) -> Vec<f64> {
        let sizes: Vec<f64> =
            self.sum.parts.iter().map(|part| (part.coefficient * part.deviation).abs()).collect();
        let total: f64 = sizes.iter().sum();
        sizes.iter().map(|size| if total > 0.0 { size / total } else { 1.0 / sizes.len() as f64 }).collect()
    }
}

pub fn column_label(names: &Names, term: &Term) -> String {
    Some(names.columns(term).join(" × "))
        .filter(|label| !label.is_empty())
        .unwrap_or_else(|| INTERCEPT.into())
}

const INTERCEPT: &str = "(intercept)";

/// Adds an amount to the term's columns. A product of two columns gives half to each.
pub fn credit<'a>(totals: &mut BTreeMap<&'a str, f64>, names: &'a Names, term: &Term, amount: f64) {
    let mut columns = names.columns(term);
    columns.extend(columns.is_empty().then_some(INTERCEPT));
    columns.iter().for_each(|column| *totals.entry(column).or_default() += amount / columns.len() as f64);
}

fn largest_first(totals: BTreeMap<&str, f64>) -> Vec<(&str, f64)> {
    let mut totals: Vec<_> = totals.into_iter().filter(|(_, share)| *share > 0.0).collect();
    totals.sort_by(|one, other| other.1.total_cmp(&one.1));
    totals
}

fn reach_text(reach: &Reach, last_step: u32) -> String {
    match reach.until {
        None => "absent".into(),
        Some(until) if i64::from(until) >= i64::from(last_step) => "known".into(),
        Some(0) => "up to the origin".into(),
        Some(until) if until > 0 => format!("up to step {until}"),
        Some(until) => format!("{} steps late", until.unsigned_abs()),
    }
}

impl Zoo {
    fn describe(
        &self,
        stored: &Panel,
        headings: &[Heading],
        fill: impl Fn(&mut Table, usize, &Names, &[Entry]) + Sync,
    ) -> Table {
        let one = |(index, series): (usize, &SeriesZoo)| {
            let (sets, mut table) = (series.sets(), Table::new(headings));
            let models = sets.iter().flat_map(|set| set.models.iter().map(move |model| (&**set, model)));
            let time_of_day = |model: &Model| {
                model.situation.slot.map_or("any".into(), |slot| stored.grid_of(index).slot_text(slot))
            };
            let entries = models.enumerate().map(|(number, (set, model))| Entry {
                number,
                model,
                set,
                time_of_day: time_of_day(model),
            });
            let entries: Vec<_> = entries.collect();
            fill(&mut table, index, &names(stored.schema(), stored.identity(index).1), &entries);
            table
        };
        Table::joined(headings, self.series.par_iter().enumerate().map(one).collect())
    }

    pub fn situations(&self, stored: &Panel) -> Table {
        let more = [
            ("availability", TEXTS),
            ("kind", TEXTS),
            ("scale", TEXTS),
            ("rows", INTS),
            ("terms", INTS),
            ("error", FLOATS),
        ];
        self.describe(stored, &[&SITUATION[..], &more].concat(), |table, index, names, entries| {
            for entry @ Entry { model, set, .. } in entries {
                let sources = || model.sum.terms().flat_map(Term::factors).map(|factor| factor.signal.source);
                let reaches = set.plan.availability.predictors.iter().zip(names.predictors).enumerate();
                let used = reaches.filter(|(column, _)| {
                    sources().any(|source| source == Source::Predictor(*column as u32))
                });
                let availability: Vec<_> = used
                    .map(|(_, (reach, column))| {
                        format!("{} {}", column.name, reach_text(reach, model.situation.last))
                    })
                    .collect();
                let availability = availability.join(", ");
                let scale = if model.kind == Kind::Constant {
                    "linear"
                } else {
                    self.series[index].profile.scale.name()
                };
                let own = [
                    Text(&availability),
                    Text(model.kind.name()),
                    Text(scale),
                    Int(model.rows as usize),
                    Int(model.sum.parts.len()),
                    Float(model.errors.size),
                ];
                table.push(index, None, entry.situation().into_iter().chain(own));
            }
        })
    }

    pub fn terms(&self, stored: &Panel) -> Table {
        let more = [
            ("term", TEXTS),
            ("dictionary", TEXTS),
            ("column", TEXTS),
            ("coefficient", FLOATS),
            ("normalised", FLOATS),
            ("share", FLOATS),
        ];
        self.describe(stored, &[&SITUATION[..], &more].concat(), |table, index, names, entries| {
            for entry @ Entry { model, .. } in entries {
                let mut parts: Vec<_> = model.sum.parts.iter().zip(model.shares()).collect();
                parts.sort_by(|one, other| other.1.total_cmp(&one.1));
                for (part, share) in parts {
                    let normalised = if model.deviation > 0.0 {
                        part.coefficient * part.deviation / model.deviation
                    } else {
                        0.0
                    };
                    let (term, column) = (names.term(&part.term), column_label(names, &part.term));
                    let own = [
                        Text(&term),
                        Text(part.term.dictionary().name()),
                        Text(&column),
                        Float(part.coefficient),
                        Float(normalised),
                        Float(share),
                    ];
                    table.push(index, None, entry.situation().into_iter().chain(own));
                }
            }
        })
    }

    /// Over a series, each model counts by the steps that it serves and how much its target varies.
    pub fn importance(&self, stored: &Panel, by: Grouping) -> Table {
        let key =
            [(if by == Grouping::Dictionary { "dictionary" } else { "column" }, TEXTS), ("share", FLOATS)];
        let headings = [if by == Grouping::Situation { &SITUATION[..] } else { &[] }, &key].concat();
        self.describe(stored, &headings, |table, index, names, entries| {
            let stride = self.series[index].profile.stride() as u32;
            let weight = |Entry { model, .. }: &Entry| {
                let steps = f64::from((model.situation.last - model.situation.first) / stride + 1);
                steps * f64::from(model.rows.max(1)) * model.deviation.max(f64::MIN_POSITIVE)
            };
            for group in entries.chunks(if by == Grouping::Situation { 1 } else { entries.len().max(1) }) {
                let (mut totals, whole) = (BTreeMap::new(), group.iter().map(weight).sum::<f64>());
                for entry in group {
                    for (term, share) in entry.model.sum.terms().zip(entry.model.shares()) {
                        let amount = share * (weight(entry) / whole);
                        match by {
                            Grouping::Dictionary => {
                                *totals.entry(term.dictionary().name()).or_default() += amount
                            }
                            _ => credit(&mut totals, names, term, amount),
                        }
                    }
                }
                for (key, share) in largest_first(totals).into_iter().filter(|(_, share)| *share > 1e-12) {
                    let situation = group[0].situation().into_iter().filter(|_| by == Grouping::Situation);
                    table.push(index, None, situation.chain([Text(key), Float(share)]));
                }
            }
        })
    }

    /// A row for each series: what was found about it.
    pub fn profiles(&self, stored: &Panel) -> Table {
        let headings = [
            ("daily_cycle", INTS),
            ("scale", TEXTS),
            ("intermittent", INTS),
            ("rows", INTS),
            ("missing", INTS),
            ("models", INTS),
            ("terms", INTS),
        ];
        self.describe(stored, &headings, |table, index, _, entries| {
            let profile = &self.series[index].profile;
            let terms = entries.iter().map(|entry| entry.model.sum.parts.len()).sum();
            let (daily, counts) = (Int(profile.daily_cycle.into()), Int(profile.count_unit.is_some().into()));
            let missing = profile.rows.saturating_sub(profile.observed_rows);
            table.push(
                index,
                None,
                [
                    daily,
                    Text(profile.scale.name()),
                    counts,
                    Int(profile.rows),
                    Int(missing),
                    Int(entries.len()),
                    Int(terms),
                ],
            );
        })
    }

    /// How far each predictor reached at the fit, for the first series.
    pub fn reaches(&self) -> Vec<String> {
        let plans = self.series.iter().take(1).map(|series| &series.fitted.plan);
        plans
            .flat_map(|plan| {
                plan.availability.predictors.iter().map(|reach| reach_text(reach, plan.steps().1))
            })
            .collect()
    }

    /// The stored rows in which the target was observed.
    pub fn history(stored: &Panel) -> Table {
        let mut table = Table::new(&[("actual", FLOATS)]);
        for index in 0..stored.len() {
            let series = stored.series(index);
            for (position, &value) in (series.start..).zip(series.target).filter(|(_, value)| !value.is_nan())
            {
                table.push(index, Some(position), [Float(value)]);
            }
        }
        table
    }
}

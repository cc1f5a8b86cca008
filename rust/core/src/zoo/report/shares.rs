//! The terms of each model, effects among them, and how much of its forecasts each accounts for.

use super::describe::{Listed, SITUATION};
use super::table::Value::{Float, Text};
use super::table::{FLOATS, TEXTS, Table};
use crate::features::{Dictionary, Names, Term};
use crate::zoo::effects::Effect;
use crate::zoo::model::{Model, Zoo};
use crate::zoo::reduction::ModelKind;
use crate::zoo::series::{Scale, names};
use std::collections::BTreeMap;

const INTERCEPT: &str = "(intercept)";

crate::named::named!(Grouping, "grouping" { Column = "column", Dictionary = "dictionary", Situation = "situation", });

/// A term of the search, or an effect.
struct Share<'a> {
    name: String,
    dictionary: Dictionary,
    /// Two for a product of different columns.
    columns: Vec<&'a str>,
    coefficient: f64,
    /// The coefficient times the term's standard deviation, on the model's scale.
    spread: f64,
    /// Its spread's part of the sum of all.
    share: f64,
}

fn columns<'a>(names: &'a Names, term: &Term) -> Vec<&'a str> {
    let columns = names.columns(term);
    if columns.is_empty() { vec![INTERCEPT] } else { columns }
}

pub fn column_label(names: &Names, term: &Term) -> String {
    columns(names, term).join(" × ")
}

/// A model's terms, largest first, and the standard deviation of the target with its effects.
fn shares<'a>(model: &Model, effects: &'a [Effect], scale: Scale, names: &'a Names) -> (Vec<Share<'a>>, f64) {
    let searched = model.sum.parts.iter().map(|part| Share {
        name: names.term(&part.term),
        dictionary: part.term.dictionary(),
        columns: columns(names, &part.term),
        coefficient: part.coefficient,
        spread: part.coefficient * part.standard_deviation,
        share: 0.0,
    });
    let unit = unit_of_scale(model, scale);
    let effects = effects.iter().filter(|_| model.kind != ModelKind::Constant).map(|effect| Share {
        name: effect.name.clone(),
        dictionary: effect.dictionary,
        columns: vec![&effect.column],
        coefficient: effect.coefficient,
        spread: (effect.standard_deviation / unit).copysign(effect.coefficient),
        share: 0.0,
    });
    let whole = effects.clone().map(|effect| effect.spread).fold(model.standard_deviation, f64::hypot);
    let mut all: Vec<Share> = searched.chain(effects).collect();
    let (total, count) = (all.iter().map(|each| each.spread.abs()).sum::<f64>(), all.len() as f64);
    all.iter_mut()
        .for_each(|each| each.share = if total > 0.0 { each.spread.abs() / total } else { count.recip() });
    all.sort_by(|one, other| other.share.total_cmp(&one.share));
    (all, whole)
}

/// What a step of 1 on the scale is worth in the target's units, near the model's usual forecast.
fn unit_of_scale(model: &Model, scale: Scale) -> f64 {
    let (centre, step) = (model.errors.centre, model.errors.size);
    let unit = (scale.inverse(centre + step) - scale.inverse(centre - step)) / (2.0 * step);
    if unit.is_normal() { unit } else { 1.0 }
}

impl Zoo {
    pub fn terms(&self) -> Table {
        let texts = ["term", "dictionary", "column"].map(|name| (name, TEXTS));
        let numbers = ["coefficient", "normalised", "share"].map(|name| (name, FLOATS));
        self.describe(&[&SITUATION[..], &texts, &numbers].concat(), |table, index, series| {
            let schema = self.history.schema();
            let (names, effects) =
                (names(schema, self.history.identity(index).1), series.effects.list(schema));
            for listed in self.listed(index) {
                let (shares, whole) = shares(listed.model, &effects, series.profile.scale, &names);
                for Share { name, dictionary, columns, coefficient, spread, share } in shares {
                    let column = columns.join(" × ");
                    let numbers =
                        [coefficient, if whole > 0.0 { spread / whole } else { 0.0 }, share].map(Float);
                    let texts = [&name, dictionary.name(), &column].map(Text);
                    table.push(index, None, listed.situation().into_iter().chain(texts).chain(numbers));
                }
            }
        })
    }

    /// Over a series, each model counts by the steps that it serves and how much its target varies. A product of two
    /// columns gives half to each.
    pub fn importance(&self, by: Grouping) -> Table {
        let key =
            [(if by == Grouping::Dictionary { "dictionary" } else { "column" }, TEXTS), ("share", FLOATS)];
        let headings = [if by == Grouping::Situation { &SITUATION[..] } else { &[] }, &key].concat();
        self.describe(&headings, |table, index, series| {
            let (schema, listed) = (self.history.schema(), self.listed(index));
            let (names, effects) =
                (names(schema, self.history.identity(index).1), series.effects.list(schema));
            for group in listed.chunks(if by == Grouping::Situation { 1 } else { listed.len().max(1) }) {
                let (mut totals, mut all) = (BTreeMap::<&str, f64>::new(), 0.0);
                for Listed { model, .. } in group {
                    let (shares, whole) = shares(model, &effects, series.profile.scale, &names);
                    let steps =
                        (model.situation.last - model.situation.first) / series.profile.stride() as u32 + 1;
                    let weight =
                        f64::from(steps) * f64::from(model.rows.max(1)) * whole.max(f64::MIN_POSITIVE);
                    all += weight;
                    for each in shares {
                        let keys = if by == Grouping::Dictionary {
                            vec![each.dictionary.name()]
                        } else {
                            each.columns
                        };
                        keys.iter().for_each(|key| {
                            *totals.entry(key).or_default() += weight * each.share / keys.len() as f64
                        });
                    }
                }
                let mut totals: Vec<(&str, f64)> =
                    totals.into_iter().map(|(key, total)| (key, total / all)).collect();
                totals.sort_by(|one, other| other.1.total_cmp(&one.1));
                for (key, share) in totals.into_iter().filter(|(_, share)| *share > 1e-12) {
                    let situation = group[0].situation().into_iter().filter(|_| by == Grouping::Situation);
                    table.push(index, None, situation.chain([Text(key), Float(share)]));
                }
            }
        })
    }
}

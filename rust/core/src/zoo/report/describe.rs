//! Tables that describe a fitted zoo: its series, situations, effects and breaks.

use super::table::Value::{self, Float, Int, Text};
use super::table::{FLOATS, Heading, INTS, TEXTS, Table};
use crate::features::{Term, Variable};
use crate::zoo::model::{Model, ModelSet, SeriesModel, Zoo};
use crate::zoo::reduction::ModelKind;
use crate::zoo::situations::{DayType, Reach, Situation};
use rayon::prelude::*;

pub const SITUATION: [Heading; 5] =
    [("model", INTS), ("time_of_day", TEXTS), ("day_type", TEXTS), ("first_step", INTS), ("last_step", INTS)];

/// A model, with what its rows in any table need.
pub struct Listed<'a> {
    number: usize,
    pub model: &'a Model,
    set: &'a ModelSet,
    time_of_day: String,
}

impl Listed<'_> {
    pub fn situation(&self) -> [Value<'_>; 5] {
        let Situation { day_type, first, last, .. } = self.model.situation;
        let day_type = match day_type {
            DayType::Any => "any",
            DayType::Working => "working day",
            DayType::Off => "day off",
        };
        [Int(self.number), Text(&self.time_of_day), Text(day_type), Int(first as usize), Int(last as usize)]
    }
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
    pub(super) fn describe(
        &self,
        headings: &[Heading],
        fill: impl Fn(&mut Table, usize, &SeriesModel) + Sync,
    ) -> Table {
        let one = |(index, series): (usize, &SeriesModel)| {
            let mut table = Table::new(headings);
            fill(&mut table, index, series);
            table
        };
        Table::joined(headings, self.series.par_iter().enumerate().map(one).collect())
    }

    pub(super) fn listed(&self, index: usize) -> Vec<Listed<'_>> {
        let mut listed = Vec::new();
        for set in &self.series[index].sets {
            for model in &set.models {
                let time_of_day = model
                    .situation
                    .slot
                    .map_or("any".into(), |slot| self.history.grid_of(index).slot_text(slot));
                listed.push(Listed { number: listed.len(), model, set, time_of_day });
            }
        }
        listed
    }

    pub fn situations(&self) -> Table {
        let more = [
            ("availability", TEXTS),
            ("kind", TEXTS),
            ("scale", TEXTS),
            ("rows", INTS),
            ("terms", INTS),
            ("error", FLOATS),
        ];
        self.describe(&[&SITUATION[..], &more].concat(), |table, index, series| {
            for listed @ Listed { model, .. } in &self.listed(index) {
                let availability = self.availability(listed);
                let scale =
                    if model.kind == ModelKind::Constant { "linear" } else { series.profile.scale.name() };
                let texts = [&availability, model.kind.name(), scale].map(Text);
                let numbers =
                    [Int(model.rows as usize), Int(model.sum.parts.len()), Float(model.errors.size)];
                table.push(index, None, listed.situation().into_iter().chain(texts).chain(numbers));
            }
        })
    }

    /// How far each predictor that a model reads was known.
    fn availability(&self, Listed { model, set, .. }: &Listed) -> String {
        let sources = || model.sum.terms().flat_map(Term::factors).map(|factor| factor.signal.source);
        let reaches = set.plan.availability.predictors.iter().zip(&self.history.schema().predictors).zip(0..);
        let used =
            reaches.filter(|(_, column)| sources().any(|source| source == Variable::Predictor(*column)));
        let texts = used.map(|((reach, predictor), _)| {
            format!("{} {}", predictor.name, reach_text(reach, model.situation.last))
        });
        texts.collect::<Vec<_>>().join(", ")
    }

    pub fn effects(&self) -> Table {
        let headings = [
            ("effect", TEXTS),
            ("column", TEXTS),
            ("size", FLOATS),
            ("unit", TEXTS),
            ("lo", FLOATS),
            ("hi", FLOATS),
        ];
        self.describe(&headings, |table, index, series| {
            let mut effects = series.effects.list(self.history.schema());
            effects.sort_by(|one, other| other.standard_deviation.total_cmp(&one.standard_deviation));
            for effect in effects {
                let [low, high] = effect.interval.map(Float);
                let row = [
                    Text(&effect.name),
                    Text(&effect.column),
                    Float(effect.size),
                    Text(effect.unit.name()),
                    low,
                    high,
                ];
                table.push(index, None, row);
            }
        })
    }

    /// Each is stamped with its first row.
    pub fn breaks(&self) -> Table {
        self.describe(&[("kind", TEXTS), ("rows", INTS)], |table, index, series| {
            for found in &series.breaks {
                let rows = found.positions.end.abs_diff(found.positions.start) as usize;
                table.push(index, Some(found.positions.start), [Text(found.kind.name()), Int(rows)]);
            }
        })
    }

    /// A row for each series: what was found about it.
    pub fn profiles(&self) -> Table {
        let counts = ["daily_cycle", "intermittent", "rows", "missing", "models", "terms", "effects"];
        let headings: Vec<Heading> =
            [("scale", TEXTS)].into_iter().chain(counts.map(|name| (name, INTS))).collect();
        self.describe(&headings, |table, index, SeriesModel { profile, sets, effects, .. }| {
            let (models, target) =
                (sets.iter().flat_map(|set| &set.models), self.history.series(index).target);
            let counts = [
                profile.daily_cycle.into(),
                profile.intermittent_unit.is_some().into(),
                target.len(),
                target.iter().filter(|value| value.is_nan()).count(),
                models.clone().count(),
                models.map(|model| model.sum.parts.len()).sum(),
                effects.list(self.history.schema()).len(),
            ];
            table.push(index, None, [Text(profile.scale.name())].into_iter().chain(counts.map(Int)));
        })
    }

    /// How far each predictor reached at the fit, for the first series.
    pub fn reaches(&self) -> Vec<String> {
        let Some(series) = self.series.first() else { return Vec::new() };
        let (plan, covered) = (&series.sets[0].plan, series.effects.covered_predictors());
        let text = |(column, reach)| {
            if covered.contains(&column) { "known".into() } else { reach_text(reach, plan.steps().1) }
        };
        plan.availability.predictors.iter().enumerate().map(text).collect()
    }
}

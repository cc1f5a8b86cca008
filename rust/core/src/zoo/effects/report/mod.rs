//! The effects as a planner reads them: named, sized, and credited with their part of a forecast.

mod names;

use super::columns::{Columns, EffectKind, EffectTerm, Periods, Reading};
use super::{Coefficient, Effects, Link, MOST_LOG_FACTOR};
use crate::features::Dictionary;
use crate::panel::Schema;
use crate::zoo::series::History;
use names::Label;
use std::ops::Range;

/// The standard errors either side of a 95% interval.
const INTERVAL: f64 = 1.96;

crate::named::named!(EffectUnit, "unit" { Units = "units", Percent = "percent", Elasticity = "elasticity", });

/// One effect as a planner reads it, such as a holiday, a promotion or the yearly shape.
#[derive(Debug, Clone, PartialEq)]
pub struct Effect {
    pub name: String,
    /// What explanations credit it to: a predictor, the name of a holiday or an event, or `(season)`.
    pub column: String,
    pub dictionary: Dictionary,
    pub unit: EffectUnit,
    pub size: f64,
    /// A 95% interval of `size`.
    pub interval: [f64; 2],
    /// What its value is multiplied by: to give the target's units if effects add, and else the logarithm of a factor.
    pub coefficient: f64,
    /// Its standard deviation over the history, in the target's units.
    pub standard_deviation: f64,
}

/// What one effect does to one forecast, measured against an ordinary value of its column.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct EffectAtRow {
    /// Its place in `Effects::list`.
    pub effect: usize,
    pub row: usize,
    pub value: f64,
    /// In the target's units. A row's amounts add up to what its change adds to the forecast without effects.
    pub amount: f64,
}

/// The terms that are reported as one effect: the waves of a shape, the places of a season, or else one term.
fn is_same_effect(one: &EffectTerm, next: &EffectTerm) -> bool {
    match (one, next) {
        (EffectTerm::Wave { cycle, .. }, EffectTerm::Wave { cycle: next, .. }) => cycle == next,
        (EffectTerm::Age(_), EffectTerm::Age(_))
        | (EffectTerm::Place(_), EffectTerm::Place(_))
        | (EffectTerm::Hour(_), EffectTerm::Hour(_)) => true,
        _ => false,
    }
}

impl Effects {
    /// The terms of each effect in the list. The closed days follow these.
    fn listed(&self) -> Vec<Range<usize>> {
        let mut end = 0;
        let next = |terms: &[EffectTerm]| {
            end += terms.len();
            end - terms.len()..end
        };
        self.terms.chunk_by(is_same_effect).map(next).collect()
    }

    pub fn list(&self, schema: &Schema) -> Vec<Effect> {
        let closure = |term: &EffectTerm| {
            let Label { name, column } = self.closed_label(term, schema);
            let (unit, dictionary) = (EffectUnit::Percent, term.dictionary());
            Effect {
                name,
                column,
                dictionary,
                unit,
                size: -100.0,
                interval: [-100.0; 2],
                coefficient: -1.0,
                standard_deviation: 0.0,
            }
        };
        self.listed()
            .into_iter()
            .map(|terms| self.effect(terms, schema))
            .chain(self.closed_days.iter().map(closure))
            .collect()
    }

    fn reading_of(&self, term: &EffectTerm) -> Option<&Reading> {
        term.predictor().and_then(|index| self.readings.iter().find(|reading| reading.index == index))
    }

    /// How much of its predictor a term's value of 1 stands for.
    fn value_unit(&self, term: &EffectTerm) -> f64 {
        self.reading_of(term).map_or(1.0, |reading| reading.unit)
    }

    fn effect(&self, terms: Range<usize>, schema: &Schema) -> Effect {
        let term = &self.terms[terms.start];
        let (coefficient, error) = self.size(terms.clone());
        let per = self.value_unit(term);
        let price =
            self.reading_of(term).filter(|reading| reading.is_like_price).map(|reading| reading.ordinary);
        let (unit, shown): (_, &dyn Fn(f64) -> f64) = match self.link {
            Link::Multiply if price.is_some() => {
                (EffectUnit::Elasticity, &|size| size * (price.unwrap_or(per) / per))
            }
            Link::Multiply => {
                (EffectUnit::Percent, &|size: f64| 100.0 * (size / per).min(MOST_LOG_FACTOR).exp_m1())
            }
            Link::Add { unit } => (EffectUnit::Units, &move |size| size * unit / per),
        };
        let scale = if let Link::Add { unit } = self.link { unit } else { self.level };
        let variation = |size: &Coefficient| (size.coefficient * f64::from(size.variation)).powi(2);
        let Label { name, column } = self.label(term, schema);
        Effect {
            name,
            column,
            dictionary: term.dictionary(),
            unit,
            size: shown(coefficient),
            interval: [-INTERVAL, INTERVAL].map(|errors| shown(coefficient + errors * error)),
            coefficient: if let Link::Add { unit } = self.link {
                coefficient * unit / per
            } else {
                coefficient / per
            },
            standard_deviation: scale * self.sizes[terms].iter().map(variation).sum::<f64>().sqrt(),
        }
    }

    /// With its standard error. That of a shape is its value furthest from 0, and a holiday's includes that of
    /// holidays in general.
    fn size(&self, terms: Range<usize>) -> (f64, f64) {
        let sizes = &self.sizes[terms.clone()];
        let pair = |size: &Coefficient| (size.coefficient, f64::from(size.standard_error));
        let furthest = |one: &(f64, f64), other: &(f64, f64)| one.0.abs().total_cmp(&other.0.abs());
        match self.terms[terms.start] {
            EffectTerm::Wave { cycle, .. } => {
                let at_knot = |knot: usize| {
                    let parts = self.terms[terms.clone()]
                        .iter()
                        .zip(sizes)
                        .map(|(term, size)| (term.at_knot(knot), pair(size)));
                    parts.fold((0.0, 0.0_f64), |sum, (value, (size, error))| {
                        (sum.0 + value * size, sum.1.hypot(value * error))
                    })
                };
                (0..cycle.knots()).map(at_knot).max_by(furthest).unwrap_or_default()
            }
            // That at the launch.
            EffectTerm::Age(_) => sizes
                .iter()
                .map(pair)
                .fold((0.0, 0.0), |sum, (size, error)| (sum.0 + size, error.hypot(sum.1))),
            EffectTerm::Named { shift: 0, .. } => {
                let general = self
                    .terms
                    .binary_search(&EffectTerm::Holiday { shift: 0 })
                    .map_or((0.0, 0.0), |at| pair(&self.sizes[at]));
                let own = pair(&sizes[0]);
                (general.0 + own.0, general.1.hypot(own.1))
            }
            _ => sizes.iter().map(pair).max_by(furthest).unwrap_or_default(),
        }
    }

    /// `bases` are the forecasts of `rows` without effects.
    pub fn explain(&self, history: &History, rows: Range<usize>, bases: &[f64]) -> Vec<EffectAtRow> {
        if rows.is_empty() || self.terms.is_empty() && self.closed_days.is_empty() {
            return Vec::new();
        }
        let periods = Periods::new(history, rows.clone(), self.stamps_start);
        let source = Columns::new(history, &periods, &self.readings);
        let listed = self.listed();
        // For each row, the effects that touch it, with their parts of the sum in place of amounts.
        let mut touching = vec![Vec::new(); rows.len()];
        for (effect, terms) in listed.iter().enumerate() {
            let mut parts = vec![(0.0, 0.0); rows.len()];
            for at in terms.clone() {
                for entry in source.by_row(&self.terms[at], self.link == Link::Multiply) {
                    let (value, part) = &mut parts[entry.period as usize];
                    *value += f64::from(entry.value);
                    *part += f64::from(entry.value) * self.sizes[at].coefficient;
                }
            }
            let is_shape = terms.len() > 1 || matches!(self.terms[terms.start], EffectTerm::Wave { .. });
            let size = self.size(terms.clone()).0;
            for (at, (value, amount)) in
                parts.into_iter().enumerate().filter(|(_, parts)| *parts != (0.0, 0.0))
            {
                let value = if is_shape && size != 0.0 { amount / size } else { value };
                let value = value * self.value_unit(&self.terms[terms.start]);
                touching[at].push(EffectAtRow { effect, row: rows.start + at, value, amount });
            }
        }
        let kind = |part: &EffectAtRow| self.terms[listed[part.effect].start].kind();
        for (parts, &base) in touching.iter_mut().zip(bases) {
            credit_holidays(parts, kind);
            let unit = self.amount_per_unit(parts.iter().map(|part| part.amount).sum(), base);
            parts.iter_mut().for_each(|part| part.amount *= unit);
        }
        for (effect, term) in (listed.len()..).zip(&self.closed_days) {
            for at in source.by_row(term, true).iter().map(|entry| entry.period as usize) {
                touching[at] =
                    vec![EffectAtRow { effect, row: rows.start + at, value: 1.0, amount: -bases[at] }];
            }
        }
        touching.into_iter().flatten().collect()
    }

    /// Factors share what they add together in proportion to their logarithms.
    fn amount_per_unit(&self, sum: f64, base: f64) -> f64 {
        match self.link {
            Link::Add { unit } => unit,
            Link::Multiply if sum == 0.0 => base,
            Link::Multiply => base * sum.clamp(-MOST_LOG_FACTOR, MOST_LOG_FACTOR).exp_m1() / sum,
        }
    }
}

/// The holidays of a row get the credit for what any holiday would have done there.
fn credit_holidays(parts: &mut Vec<EffectAtRow>, kind: impl Fn(&EffectAtRow) -> EffectKind) {
    let named = parts.iter().filter(|part| kind(part) == EffectKind::Named).count();
    if named == 0 {
        return;
    }
    let is_general = |part: &EffectAtRow| matches!(kind(part), EffectKind::Holiday | EffectKind::HolidayOn);
    let general: f64 = parts.iter().filter(|part| is_general(part)).map(|part| part.amount).sum();
    parts.retain(|part| !is_general(part));
    parts
        .iter_mut()
        .filter(|part| kind(part) == EffectKind::Named)
        .for_each(|part| part.amount += general / named as f64);
}

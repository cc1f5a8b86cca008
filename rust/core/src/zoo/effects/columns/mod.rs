//! What effects are made of. In: a history. Out: the terms that could have an effect, and their values in each period.

mod age;
mod candidates;
mod civil;
mod dates;
mod periods;
mod predictors;
mod term;

pub use age::{age_terms, ages, still_to_come};
pub use dates::Dates;
pub use periods::{Pace, Periods};
pub use predictors::{Reading, Role};
pub use term::{Cycle, EffectKind, EffectTerm, EventPart, Group, Part, WindowShape};

use crate::zoo::series::History;

/// A term's value in a period. Most terms are 0 in most periods, which get no entry.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Entry {
    pub period: u32,
    pub value: f32,
}

/// A period may have several entries, which add up.
pub type Column = Vec<Entry>;

/// Gives the column of any term over a stretch of a history.
pub struct Columns<'a> {
    pub history: &'a History<'a>,
    pub periods: &'a Periods,
    pub dates: Dates<'a>,
    pub readings: &'a [Reading],
}

impl<'a> Columns<'a> {
    pub fn new(history: &'a History<'a>, periods: &'a Periods, readings: &'a [Reading]) -> Self {
        Self { history, periods, dates: Dates::new(history, periods), readings }
    }

    /// Prices are read by their logarithm where effects multiply.
    pub fn of(&self, term: &EffectTerm, multiplies: bool) -> Column {
        let count = self.periods.len();
        match *term {
            EffectTerm::Drift => nonzero((0..count).map(|period| (period + 1) as f64 / count as f64 - 1.0)),
            EffectTerm::Age(stage) => {
                nonzero(ages(self.history, self.periods).map(|age| still_to_come(stage, age)))
            }
            EffectTerm::Place(place) => {
                nonzero(self.periods.places.iter().map(|&own| f64::from(own == place)))
            }
            EffectTerm::Predictor { index, part } => {
                let reading = self.reading(index);
                let values = reading.values(self.history, part, self.periods.rows(), multiplies);
                nonzero(self.periods.means(&values).iter().copied())
            }
            EffectTerm::Wave { cycle, .. } => {
                let at = |phase: f32| {
                    let (before, share) = cycle.around(phase);
                    let [before, after] =
                        [before, (before + 1) % cycle.knots()].map(|knot| term.at_knot(knot));
                    before + f64::from(share) * (after - before)
                };
                nonzero(self.dates.phases(cycle).into_iter().map(at))
            }
            _ => self.dates.column(term),
        }
    }

    /// The same with an entry for each row, where a period has several.
    pub fn by_row(&self, term: &EffectTerm, multiplies: bool) -> Column {
        match *term {
            EffectTerm::Predictor { index, part } => nonzero(
                self.reading(index).values(self.history, part, self.periods.rows(), multiplies).into_iter(),
            ),
            EffectTerm::Hour(hour) => {
                let moments = &self.history.timeline.moments[self.periods.rows()];
                nonzero(moments.iter().map(|moment| f64::from(moment.second / 3600 == u32::from(hour))))
            }
            _ => {
                let rows = |entry: Entry| {
                    self.periods
                        .rows_of(entry.period as usize)
                        .map(move |row| Entry { period: row as u32, ..entry })
                };
                self.of(term, multiplies).into_iter().flat_map(rows).collect()
            }
        }
    }

    pub fn reading(&self, index: usize) -> &Reading {
        self.readings
            .iter()
            .find(|reading| reading.index == index)
            .expect("a reading for each predictor term")
    }
}

fn nonzero(values: impl ExactSizeIterator<Item = f64>) -> Column {
    let mut column = Vec::with_capacity(values.len());
    for (period, value) in values.enumerate() {
        if value.abs() > 0.0 {
            column.push(Entry { period: period as u32, value: value as f32 });
        }
    }
    column
}

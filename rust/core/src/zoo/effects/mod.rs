//! Calendar and predictor effects. In: a history, and what its panel shares. Out: named effects, which are
//! taken out of the history before the search and put back into each forecast.
//!
//! `columns` has the terms and their values, `closed_days` the days with no sales, `regression` the coefficients, and
//! `scan` the days that nobody named. `study` runs these for one series in its `setting`, and `shared` and `layers` for
//! a panel, whose seasons can be `borrowed`, and whose `peers` give a launch its level. `fit` makes `Effects` of a study,
//! `rows` applies them, and `report` names them.

mod borrowed;
mod closed_days;
mod columns;
mod fit;
mod layers;
mod peers;
mod regression;
mod report;
mod rows;
mod scan;
mod setting;
mod shared;
mod study;
mod year;

pub(crate) use columns::{Cycle, EffectTerm, EventPart, Part, Reading, Role, WindowShape};
pub(crate) use layers::{Attribute, Learned};
pub use peers::PeerLevel;
pub(crate) use peers::Sizing;
pub(crate) use regression::{Link, PanelPrior};
pub use report::{Effect, EffectAtRow, EffectUnit};
pub use rows::RowEffects;
pub use shared::SharedEffects;

/// No sum of effects multiplies or divides by more than the exponential of this.
const MOST_LOG_FACTOR: f64 = 12.0;

/// The effects of one series. The default is none.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Effects {
    pub(crate) link: Link,
    /// Whether a weekly stamp is the first day of its week.
    pub(crate) stamps_start: bool,
    pub(crate) readings: Vec<Reading>,
    /// Sorted.
    pub(crate) terms: Vec<EffectTerm>,
    /// One for each term.
    pub(crate) sizes: Vec<Coefficient>,
    /// Where any of these is not 0, the series is.
    pub(crate) closed_days: Vec<EffectTerm>,
    /// The target's mean.
    pub(crate) level: f64,

    pub(crate) covered: Vec<usize>,
    pub(crate) covers_calendar: bool,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Coefficient {
    pub coefficient: f64,
    pub standard_error: f32,
    /// The standard deviation of the term's value over the history.
    pub variation: f32,
}

impl Effects {
    fn coefficient(&self, term: &EffectTerm) -> f64 {
        self.terms.binary_search(term).map_or(0.0, |at| self.sizes[at].coefficient)
    }

    /// The predictors that the search must leave alone, as these effects account for them.
    pub fn covered_predictors(&self) -> Vec<usize> {
        self.covered.clone()
    }

    /// Whether some predictor adds an amount, and is left to the search as well.
    pub fn shares_amounts_with_search(&self) -> bool {
        self.link != Link::Multiply
            && self.readings.iter().any(|reading| !self.covered.contains(&reading.index))
    }

    /// Whether these effects account for holidays and the year, so that those alone are no reason for a search.
    pub fn covers_calendar(&self) -> bool {
        self.covers_calendar
    }
}

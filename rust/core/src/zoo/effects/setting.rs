//! What a series' regression is given: its rows, its candidates, and what its panel says of them.

use super::columns::{
    Columns, EffectKind, EffectTerm, EventPart, Pace, Part, Periods, Reading, Role, age_terms,
};
use super::regression::{CoefficientPrior, Link, PanelPrior, Response};
use super::scan;
use crate::filters::{NO_NOISE, Whitening};
use crate::zoo::options::Options;
use crate::zoo::series::History;
use std::ops::Range;

/// The prior standard deviation of an elasticity is at most this.
const ELASTICITY: f64 = 3.0;
/// So is that of what a number does over its whole range. A few rows at one end would otherwise give any slope.
const OVER_RANGE: f64 = 1.5;

/// What a series takes from its panel.
pub struct Guidance<'a> {
    /// Sorted by term.
    pub panel_priors: Vec<(&'a EffectTerm, PanelPrior)>,
    pub readings: &'a [Reading],
    pub closed_days: &'a [EffectTerm],

    /// Whether effects multiply in nearly all of its series.
    pub multiplies: bool,
    /// The unit of effects in a panel with negative values, for a series with no values of its own.
    pub unit: Option<f64>,
    /// Whether a weekly stamp is the first day of its week.
    pub stamps_start: bool,
    /// The position at which the panel's oldest series first sold.
    pub opening: Option<i64>,
}

impl Guidance<'_> {
    pub fn panel_prior(&self, term: &EffectTerm) -> Option<PanelPrior> {
        self.panel_priors
            .binary_search_by(|(known, _)| (*known).cmp(term))
            .ok()
            .map(|at| self.panel_priors[at].1)
    }
}

/// What stays the same from pass to pass.
pub struct Setting<'a> {
    pub source: Columns<'a>,
    pub guidance: &'a Guidance<'a>,
    pub options: &'a Options,
}

pub fn training_rows(history: &History) -> Range<usize> {
    let grid = &history.schema.grid;
    history.rows().saturating_sub(Pace::of(grid).training_rows(grid))..history.rows()
}

pub fn period_means(history: &History, periods: &Periods) -> Vec<f64> {
    let mut values = periods.means(&history.observed[periods.rows()]).into_owned();
    // Zeros before the first sale are no season.
    let idle = values.iter().take_while(|value| value.is_nan() || **value == 0.0).count();
    if idle < values.len() {
        values[..idle].fill(f64::NAN);
    }
    values
}

impl Setting<'_> {
    pub fn allows(&self, term: &EffectTerm) -> bool {
        *term == EffectTerm::Drift
            || self.options.uses(term.dictionary())
                && self.options.max_lag.is_none_or(|most| term.lag() <= most)
    }

    /// Whether a term may be fitted. In sub-daily data, the search has better terms for most of the calendar.
    pub fn may_fit(&self, term: &EffectTerm) -> bool {
        let is_own = matches!(
            term.kind(),
            EffectKind::Event
                | EffectKind::Window
                | EffectKind::EventDay
                | EffectKind::Named
                | EffectKind::Slope
                | EffectKind::Bend
                | EffectKind::Drift
        );
        let is_far = self.source.history.looks_far_ahead();
        self.allows(term)
            && (self.source.periods.pace != Pace::Hours
                || is_own
                || (is_far && term.kind() == EffectKind::SlowYear))
    }

    /// Sorted: the drift, the predictors' terms, the calendar's, and those in which like series have an effect.
    pub fn candidates(&self) -> Vec<EffectTerm> {
        let Columns { history, dates, readings, .. } = &self.source;
        let mut terms = vec![EffectTerm::Drift];
        terms.extend(readings.iter().flat_map(|reading| reading.terms(history, self.options)));
        if self.source.periods.is_short() {
            let is_shared = |term: &EffectTerm| {
                self.guidance.panel_prior(term).is_some_and(|panel_prior| panel_prior.mean != 0.0)
            };
            terms
                .retain(|term| !matches!(term.kind(), EffectKind::Lag | EffectKind::Bend) || is_shared(term));
        }
        // What no series of the panel shows is not tried again. An event may be this series' alone.
        let is_idle = |term: &EffectTerm| {
            !matches!(term, EffectTerm::Event { .. })
                && !dates.is_event_window(term)
                && self.guidance.panel_prior(term).is_some_and(PanelPrior::is_idle)
        };
        terms.extend(dates.candidates().into_iter().filter(|term| !is_idle(term)));
        // One series alone cannot tell its life cycle from its level's wandering.
        let is_shown = |term: &EffectTerm| {
            self.guidance.panel_priors.is_empty()
                || self.guidance.panel_prior(term).is_some_and(|panel_prior| !panel_prior.is_idle())
        };
        terms.extend(age_terms(history, self.guidance.opening).into_iter().filter(is_shown));
        let shared = self
            .guidance
            .panel_priors
            .iter()
            .filter(|(term, panel_prior)| panel_prior.mean != 0.0 && dates.knows(term));
        terms.extend(
            shared
                .map(|(term, _)| *term)
                .filter(|term| {
                    term.predictor().is_none() && !term.is_borrowed() && term.kind() != EffectKind::Age
                })
                .cloned(),
        );
        terms.retain(|term| self.may_fit(term));
        terms.sort();
        terms.dedup();
        terms
    }

    pub fn prior(&self, term: &EffectTerm) -> CoefficientPrior {
        let direction = match *term {
            EffectTerm::Predictor { index, part: Part::Slope } => {
                self.source.reading(index).direction(self.source.history, self.options)
            }
            _ => 0.0,
        };
        let ceiling = match term.predictor().map(|index| self.source.reading(index).role) {
            Some(Role::Price) => ELASTICITY.powi(2),
            Some(Role::Number) => OVER_RANGE.powi(2),
            _ => f64::INFINITY,
        };
        CoefficientPrior { panel_prior: self.guidance.panel_prior(term), ceiling, direction }
    }
}

/// How much better holidays and events explain a weekly series if each stamp starts its week than if it ends it.
pub fn start_preference(history: &History) -> f64 {
    let fit = |stamps_start: bool| {
        let periods = Periods::new(history, training_rows(history), stamps_start);
        let response = Response::new(period_means(history, &periods), periods.season);
        let link = if response.is_positive { Link::Multiply } else { response.additive_link() };
        let residuals = response.residuals(link, &vec![0.0; periods.len()], periods.rhythm);
        let scores = Whitening::of(&residuals, false, NO_NOISE)?.scores();
        let dates = Columns::new(history, &periods, &[]).dates;
        let is_own_day = |term: &EffectTerm| {
            matches!(term, EffectTerm::Named { shift: 0, .. } | EffectTerm::Event { part: EventPart::On, .. })
        };
        let own_days = dates.closable_days().into_iter().filter(is_own_day);
        Some(
            own_days
                .map(|term| scan::lean(&dates.column(&term), &scores, scan::MOST_OF_A_YEAR).powi(2))
                .sum::<f64>(),
        )
    };
    fit(true).zip(fit(false)).map_or(0.0, |(start, end)| start - end)
}

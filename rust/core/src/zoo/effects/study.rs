//! The regression of one series on its effects. Each pass filters what the effects so far leave, and improves them.

use super::columns::{Columns, EventPart, Family, Pace, Part, Periods, Reading, Role, Term};
use super::design::{Design, Estimate, Evidence};
use super::noise::{Filter, Noise};
use super::response::{Link, Response};
use super::scan;
use super::shrinkage::{Belief, Posterior, Prior, solve};
use crate::stats::{mean, standard_deviation};
use crate::zoo::options::Options;
use crate::zoo::series::{History, ScaleKind};
use std::ops::Range;

/// Errors count as if their variance were this many times what it is, as the filter is never the whole truth.
const DOUBT: f64 = 1.5;
/// Noise counts as at least this share of the target's variation. Below it, effects would fit rounding.
const LEAST_NOISE: f64 = 1e-3;
/// A pass that moves no period by more standard deviations than this leaves the weights much as they were.
const SETTLED: f64 = 3.0;
const MOST_PASSES: usize = 4;
/// If a pass leaves less than this share of the noise, what had vanished in it gets another chance.
const CLEARER: f64 = 0.8;
/// The prior standard deviation of an elasticity is at most this.
const ELASTICITY: f64 = 3.0;
/// Effects add if that raises the log likelihood by this much. Most things that people count multiply.
const ADDING_MARGIN: f64 = 4.0;
/// With fewer periods, a series' own spread is no unit for the effects of like series.
const OWN_UNIT_PERIODS: usize = 10;
/// The latest seasons that show a series' own seasonal pattern.
const PATTERN_SEASONS: usize = 12;

/// What a series takes from its panel.
pub struct Guidance<'a> {
    /// Sorted by term.
    pub beliefs: Vec<(&'a Term, Belief)>,
    pub readings: &'a [Reading],
    pub closures: &'a [Term],
    /// Whether effects multiply in nearly all of its series.
    pub multiplies: bool,
    /// The unit of effects in a panel with negative values, for a series with too few rows to have its own.
    pub unit: Option<f64>,
    /// Whether a weekly stamp is the first day of its week.
    pub stamps_start: bool,
}

impl Guidance<'_> {
    pub fn belief(&self, term: &Term) -> Option<Belief> {
        self.beliefs.binary_search_by(|(known, _)| (*known).cmp(term)).ok().map(|at| self.beliefs[at].1)
    }
}

/// What stays the same from pass to pass.
pub struct Setting<'a> {
    pub source: Columns<'a>,
    pub guidance: &'a Guidance<'a>,
    pub options: &'a Options,
}

#[derive(Clone)]
pub struct Study {
    pub response: Response,
    pub link: Link,
    pub design: Design,
    /// One for each of the design's terms.
    pub sizes: Vec<Posterior>,
    /// The terms' sum in each period.
    sums: Vec<f64>,
    /// That of the noise in the latest pass.
    pub deviation: f64,
    least_deviation: f64,
}

pub fn training_rows(history: &History) -> Range<usize> {
    let grid = &history.schema.grid;
    history.rows().saturating_sub(Pace::of(grid).training_rows(grid))..history.rows()
}

pub fn observed(history: &History, periods: &Periods) -> Vec<f64> {
    periods.means(&history.observed[periods.rows()]).into_owned()
}

impl Setting<'_> {
    pub fn allows(&self, term: &Term) -> bool {
        *term == Term::Drift
            || self.options.uses(term.dictionary())
                && self.options.max_lag.is_none_or(|most| term.lag() <= most)
    }

    /// Sorted: the drift, the predictors' terms, the calendar's, and those in which like series have an effect.
    pub fn candidates(&self) -> Vec<Term> {
        let Columns { history, dates, readings, .. } = &self.source;
        let mut terms = vec![Term::Drift];
        terms.extend(readings.iter().flat_map(|reading| reading.terms(history, self.options)));
        terms.extend(dates.candidates());
        let shared =
            self.guidance.beliefs.iter().filter(|(term, belief)| belief.mean != 0.0 && dates.knows(term));
        terms.extend(
            shared
                .map(|(term, _)| *term)
                .filter(|term| !matches!(term, Term::Predictor { .. } | Term::Place(_) | Term::Level))
                .cloned(),
        );
        terms.retain(|term| self.allows(term));
        terms.sort();
        terms.dedup();
        terms
    }

    pub fn prior(&self, term: &Term) -> Prior {
        let direction = match *term {
            Term::Predictor { index, part: Part::Slope } => {
                self.source.reading(index).direction(self.source.history, self.options)
            }
            _ => 0.0,
        };
        let ceiling = if self.source.is_price(term) { ELASTICITY * ELASTICITY } else { f64::INFINITY };
        Prior { belief: self.guidance.belief(term), ceiling, direction }
    }
}

impl Study {
    /// With no terms but the drift.
    pub fn new(setting: &Setting, response: Response, link: Link) -> Self {
        let periods = setting.source.periods;
        let sums = vec![0.0; periods.len()];
        let values = response.residuals(link, &sums, &periods.places).values;
        let end = periods.season.max(values.len() / 20).min(values.len());
        let ((first, firsts), (last, lasts)) = (mean(&values[..end]), mean(&values[values.len() - end..]));
        let drift = if firsts.min(lasts) > 0 { last - first } else { 0.0 };
        let design = Design::new(&setting.source, vec![Term::Drift], link == Link::Multiply);
        let least_deviation = (LEAST_NOISE * standard_deviation(&values)).max(1e-9);
        let sizes = vec![Posterior { value: drift, ..Posterior::default() }];
        Self {
            response,
            link,
            sums: design.combine(&[drift]),
            design,
            sizes,
            deviation: 0.0,
            least_deviation,
        }
    }

    /// Fits all candidates and the days that a scan finds, on the link that suits them. Stops after `passes`.
    pub fn of(setting: &Setting, response: Response, passes: usize) -> Self {
        let (link, may_add) = first_link(setting, &response);
        let mut study = Self::new(setting, response, link);
        let mut terms = setting.candidates();
        if terms.len() == 1 {
            return study;
        }
        let has_predictors = terms[1].predictor().is_some();
        if has_predictors && (may_add || setting.guidance.beliefs.is_empty()) {
            study = study.with_predictors(setting, &terms, may_add);
        }
        study.set_terms(setting, terms.clone());
        let mut last_deviation = f64::INFINITY;
        for pass in 0..passes.min(MOST_PASSES) {
            let Some(filter) = study.filter(setting, pass > 0) else { break };
            if filter.deviation < CLEARER * last_deviation {
                terms.extend(
                    scan::recurring_days(&setting.source, &filter.scores())
                        .into_iter()
                        .filter(|term| setting.allows(term)),
                );
                terms.sort();
                terms.dedup();
                study.set_sized_terms(setting, terms.clone(), |_| 0.0);
            } else {
                study.drop_vanished(setting);
            }
            last_deviation = filter.deviation;
            let moved = study.improve(setting, &filter);
            if pass == 0 && may_add && study.link == Link::Multiply && study.calendar_adds(setting, &filter) {
                study = study.added(setting);
                last_deviation = f64::INFINITY;
            } else if moved < SETTLED * filter.deviation.min(0.15) {
                break;
            }
        }
        study
    }

    /// Predictors come first and alone, as they can dwarf the noise that all else is judged against.
    fn with_predictors(mut self, setting: &Setting, terms: &[Term], may_add: bool) -> Self {
        let is_main = |term: &&Term| matches!(term.family(), Family::Drift | Family::Slope | Family::Holiday);
        self.set_terms(setting, terms.iter().filter(is_main).cloned().collect());
        let fitted = |mut study: Self| {
            study.filter(setting, false).map(|filter| study.improve(setting, &filter));
            study
        };
        let multiplied = fitted(self);
        if !may_add || multiplied.sizes[1..].iter().all(|size| size.value == 0.0) {
            return multiplied;
        }
        let added = fitted(multiplied.clone().added(setting));
        let forecasts =
            |study: &Self| Some(study.response.forecasts(study.link, &study.filter(setting, false)?.errors));
        match (forecasts(&added), forecasts(&multiplied)) {
            (Some(one), Some(other)) if is_better(&one, &other, &added.response) => added,
            _ => multiplied,
        }
    }

    /// Whether the effects found fit better as amounts, all in one unit, than as factors.
    fn calendar_adds(&self, setting: &Setting, filter: &Filter) -> bool {
        if self.sizes[1..].iter().all(|size| size.value == 0.0) {
            return false;
        }
        let (response, link, places) =
            (&self.response, self.response.additive_link(), &setting.source.periods.places);
        let left = response.residuals(Link::Multiply, &self.sums, places).values;
        let drift = self.design.combine(&self.sizes[..1].iter().map(|size| size.value).collect::<Vec<_>>());
        let mut columns: Vec<[f64; 4]> = (0..left.len())
            .map(|at| {
                [left[at], response.values[at] / response.mean, (self.sums[at] - drift[at]).exp(), drift[at]]
            })
            .map(|values| values.map(|value| if value.is_nan() { 0.0 } else { value }))
            .collect();
        filter.forward(&mut columns);
        for regressor in [3, 2] {
            let product = |other: usize| -> f64 {
                columns
                    .iter()
                    .enumerate()
                    .map(|(at, row)| f64::from(filter.weight(at)) * row[regressor] * row[other])
                    .sum()
            };
            let squares = product(regressor).max(f64::MIN_POSITIVE);
            let slopes = [product(1) / squares, if regressor == 3 { product(2) / squares } else { 0.0 }];
            for row in &mut columns {
                (row[1], row[2]) = (row[1] - slopes[0] * row[regressor], row[2] - slopes[1] * row[regressor]);
            }
        }
        let errors = |lane: usize| {
            columns.iter().zip(&filter.errors).map(|(row, known)| row[lane] + 0.0 * known).collect::<Vec<_>>()
        };
        is_better(
            &response.forecasts(link, &errors(1)),
            &response.forecasts(Link::Multiply, &errors(0)),
            response,
        )
    }

    /// The same terms as amounts, starting from their sizes as factors.
    fn added(self, setting: &Setting) -> Self {
        let link = self.response.additive_link();
        let mut added = Self::new(setting, self.response, link);
        added.set_terms(setting, self.design.terms);
        added.sizes[1..].copy_from_slice(&self.sizes[1..]);
        added.sums = added.design.combine(&added.coefficients());
        added
    }

    fn coefficients(&self) -> Vec<f64> {
        self.sizes.iter().map(|size| size.value).collect()
    }

    /// `terms` are sorted. A new one starts at what like series have.
    pub fn set_terms(&mut self, setting: &Setting, terms: Vec<Term>) {
        self.set_sized_terms(setting, terms, |term| {
            setting.guidance.belief(term).map_or(0.0, |belief| belief.mean)
        });
    }

    pub fn set_sized_terms(&mut self, setting: &Setting, terms: Vec<Term>, start: impl Fn(&Term) -> f64) {
        if terms == self.design.terms {
            return;
        }
        let mut is_moved = false;
        let size = |term: &Term| match self.design.terms.binary_search(term) {
            Ok(at) => self.sizes[at],
            Err(_) => {
                let value = start(term);
                is_moved |= value != 0.0;
                let variance = setting
                    .guidance
                    .belief(term)
                    .map_or(0.0, |belief| belief.doubt + belief.spread * term.variance_share());
                Posterior { value, variance, own_share: 0.0 }
            }
        };
        self.sizes = terms.iter().map(size).collect();
        self.design =
            std::mem::take(&mut self.design).with_terms(&setting.source, terms, self.link == Link::Multiply);
        if is_moved {
            self.sums = self.design.combine(&self.coefficients());
        }
    }

    fn drop_vanished(&mut self, setting: &Setting) {
        let is_kept = |(term, size): &(&Term, &Posterior)| {
            **term == Term::Drift || size.value != 0.0 || size.variance > 0.0
        };
        let terms =
            self.design.terms.iter().zip(&self.sizes).filter(is_kept).map(|(term, _)| term.clone()).collect();
        self.set_terms(setting, terms);
    }

    /// `None` if the periods are too few to tell anything.
    pub fn filter(&self, setting: &Setting, is_strict: bool) -> Option<Filter> {
        let residuals = self.response.residuals(self.link, &self.sums, &setting.source.periods.places);
        Some(Noise::choose(&residuals, self.least_deviation)?.filter(
            &residuals,
            is_strict,
            self.least_deviation,
        ))
    }

    pub fn evidence(&self, filter: &Filter) -> Evidence {
        self.design.evidence(filter, self.coefficients(), filter.deviation * DOUBT.sqrt())
    }

    /// Gives the largest change of the effects in any period.
    pub fn improve(&mut self, setting: &Setting, filter: &Filter) -> f64 {
        let priors: Vec<Prior> = self.design.terms.iter().map(|term| setting.prior(term)).collect();
        let mut sizes = solve(&mut self.evidence(filter), &priors);
        if !self.response.can_add() {
            for (term, (new, old)) in sizes.iter_mut().zip(&self.sizes).enumerate().skip(1) {
                let step = new.value - old.value;
                let rise = self
                    .design
                    .column(term)
                    .iter()
                    .map(|entry| step * f64::from(entry.value))
                    .fold(0.0, f64::max);
                if rise > 0.0 && new.value != 0.0 {
                    new.value = old.value + step * self.response.true_rise(rise) / rise;
                }
            }
        }
        let drifted = sizes[0].value - self.sizes[0].value;
        (self.sizes, self.deviation) = (sizes, filter.deviation);
        let sums = self.design.combine(&self.coefficients());
        let drift = |period: usize| drifted * ((period + 1) as f64 / sums.len() as f64 - 1.0);
        let moved = (0..sums.len())
            .map(|period| (sums[period] - self.sums[period] - drift(period)).abs())
            .fold(0.0, f64::max);
        self.sums = sums;
        moved
    }

    /// Each weekday's or month's mean distance from its season's mean, in the latest seasons.
    pub fn season(&self, periods: &Periods) -> Vec<(Term, Estimate)> {
        if periods.season < 2 || periods.pace == Pace::Steps {
            return Vec::new();
        }
        let values = self.response.residuals(self.link, &self.sums, &periods.places).values;
        let mut distances: [Vec<f64>; 12] = Default::default();
        let seasons = values.rchunks_exact(periods.season).zip(periods.places.rchunks_exact(periods.season));
        for (values, places) in seasons.take(PATTERN_SEASONS) {
            let (centre, count) = mean(values);
            for (value, &place) in
                values.iter().zip(places).filter(|(value, _)| 2 * count > periods.season && !value.is_nan())
            {
                distances[usize::from(place)].push(value - centre);
            }
        }
        let (mut squares, mut freedom) = (0.0, 0);
        for distances in distances.iter().filter(|distances| !distances.is_empty()) {
            let centre = mean(distances).0;
            squares += distances.iter().map(|distance| (distance - centre).powi(2)).sum::<f64>();
            freedom += distances.len() - 1;
        }
        let variance = DOUBT * (squares / freedom as f64).max(self.least_deviation.powi(2));
        let estimate = |distances: &[f64]| Estimate {
            value: mean(distances).0,
            precision: distances.len() as f64 / variance,
        };
        let places = (0..).zip(&distances).filter(|(_, distances)| freedom >= 3 && !distances.is_empty());
        places.map(|(place, distances)| (Term::Place(place), estimate(distances))).collect()
    }

    /// The target without its effects, in its own units.
    pub fn adjusted(&self) -> Vec<f64> {
        let drift = self.design.combine(&[self.sizes[0].value]);
        let effects = self.sums.iter().zip(drift).map(|(sum, drift)| sum - drift);
        let adjusted = |(value, effect): (&f64, f64)| match self.link {
            Link::Multiply => value * (-effect).exp(),
            Link::Add { unit } => value - unit * effect,
        };
        self.response.values.iter().zip(effects).map(adjusted).collect()
    }
}

/// The link to start on, and whether effects may turn out to add instead.
fn first_link(setting: &Setting, response: &Response) -> (Link, bool) {
    if let Some(unit) = setting.guidance.unit.filter(|_| mean(&response.values).1 < OWN_UNIT_PERIODS) {
        return (Link::Add { unit }, false);
    }
    match setting.options.scale {
        _ if !response.is_positive => (response.additive_link(), false),
        _ if !response.can_add() => (Link::Multiply, false),
        Some(ScaleKind::Linear) => (response.additive_link(), false),
        Some(ScaleKind::Log) => (Link::Multiply, false),
        _ => (Link::Multiply, !setting.guidance.multiplies && 1.0 > 0.0),
    }
}

/// Whether additive forecasts beat multiplicative ones. Errors are measured against the root of the level, which is
/// halfway between the two, so that the shape of the effects decides and not that of the noise.
fn is_better(added: &[f64], multiplied: &[f64], response: &Response) -> bool {
    let (mut added_loss, mut multiplied_loss, mut count) = (0.0, 0.0, 0.0);
    for ((value, added), multiplied) in response.values.iter().zip(added).zip(multiplied) {
        if !(added + multiplied).is_nan() {
            let weight = (multiplied + 0.1 * response.mean).sqrt().recip();
            added_loss += weight * (value - added).abs();
            multiplied_loss += weight * (value - multiplied).abs();
            count += 1.0;
        }
    }
    count * (multiplied_loss / added_loss).ln() > ADDING_MARGIN
}

/// How much better holidays and events explain a weekly series if each stamp starts its week than if it ends it.
pub fn start_preference(history: &History) -> f64 {
    let fit = |stamps_start: bool| {
        let periods = Periods::new(history, training_rows(history), stamps_start);
        let response = Response::new(observed(history, &periods));
        let link = if response.is_positive { Link::Multiply } else { response.additive_link() };
        let residuals = response.residuals(link, &vec![0.0; periods.len()], &periods.places);
        let scores = Noise::choose(&residuals, 1e-9)?.filter(&residuals, false, 1e-9).scores();
        let dates = Columns::new(history, &periods, &[]).dates;
        let is_own_day = |term: &Term| {
            matches!(term, Term::Named { shift: 0, .. } | Term::Event { part: EventPart::On, .. })
        };
        let own_days = dates.days_off().into_iter().filter(is_own_day);
        Some(own_days.map(|term| scan::lean(&dates.column(&term), &scores, 5.0).powi(2)).sum::<f64>())
    };
    fit(true).zip(fit(false)).map_or(0.0, |(start, end)| start - end)
}

/// Whether a reading's effect is all that the predictor does, so that the search need not see it.
pub fn is_covered(reading: &Reading, has_effect: bool, setting: &Setting) -> bool {
    let Columns { history, periods, .. } = setting.source;
    if reading.direction(history, setting.options) != 0.0 {
        return true;
    }
    match 1.0 as i32 {
        0 => false,
        2 => periods.pace != Pace::Hours,
        _ => {
            periods.pace != Pace::Hours
                && (periods.len() < 200
                    || reading.role == Role::Price
                    || has_effect && reading.role != Role::Number)
        }
    }
}

//! Calendar and predictor effects. In: a history, and what its panel shares. Out: named effects, which are
//! taken out of the history before the search and put back into each forecast.
//!
//! It is a regression with the errors of exponential smoothing. `columns` gives the terms and their values, `response`
//! the target's scale, `noise` the filter, `design` the evidence, `shrinkage` the coefficients, and `scan` the days
//! that nobody named. `study` runs these for one series, `shared` and `layers` for a panel, and `report` names the result.

mod columns;
mod design;
mod layers;
mod noise;
mod report;
mod response;
mod scan;
mod shared;
mod shrinkage;
mod study;

pub(crate) use columns::{Cycle, EventPart, Part, Reading, Role, Term};
pub(crate) use layers::{Attribute, Learned};
pub use report::{Effect, EffectAtRow, EffectUnit};
pub(crate) use response::Link;
pub use shared::{Launch, SharedEffects};
pub(crate) use shrinkage::Belief;

use crate::stats::{Affine, mean};
use crate::zoo::options::Options;
use crate::zoo::series::History;
use columns::{Column, Columns, Pace, Periods};
use design::{Design, Evidence};
use response::Response;
use shrinkage::Posterior;
use study::{Setting, Study, observed, training_rows};

/// A value that effects have cut to less than this share says nothing of the level.
const LEAST_FACTOR: f64 = 0.1;
/// No sum of effects multiplies or divides by more than the exponential of this.
const MOST_LOG_FACTOR: f64 = 12.0;
/// A term that never moves a period by this share of the noise is not kept.
const NEGLIGIBLE: f64 = 0.01;

/// The effects of one series. The default is none.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Effects {
    pub(crate) link: Link,
    /// Whether a weekly stamp is the first day of its week.
    pub(crate) stamps_start: bool,
    pub(crate) readings: Vec<Reading>,
    /// Sorted.
    pub(crate) terms: Vec<Term>,
    /// One for each term.
    pub(crate) sizes: Vec<Size>,
    /// Where any of these is not 0, the series is.
    pub(crate) closures: Vec<Term>,
    /// The target's mean.
    pub(crate) level: f64,
    pub(crate) covered: Vec<usize>,
    pub(crate) covers_calendar: bool,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Size {
    pub coefficient: f64,
    pub standard_error: f32,
    /// The standard deviation of the term's value over the history.
    pub variation: f32,
}

/// What the effects do in each row of a history's timeline, the rows ahead among them.
#[derive(Debug, Clone, Default)]
pub struct RowEffects {
    /// From the value without effects to the value with them. Empty if the series has none.
    pub changes: Vec<Affine>,
    /// The standard error of each change, as a share of the value. Empty if it is 0 throughout.
    pub relative_errors: Vec<f64>,
    /// The same for what is added, in the target's units.
    pub absolute_errors: Vec<f64>,
}

impl RowEffects {
    /// The target without the effects. NaN where they leave nothing to learn from, as on a closed day.
    pub fn remove_from(&self, observed: &[f64]) -> Vec<f64> {
        if self.changes.is_empty() {
            return observed.to_vec();
        }
        let remove = |(&value, change): (&f64, &Affine)| {
            if change.factor < LEAST_FACTOR { f64::NAN } else { change.undo(value) }
        };
        observed.iter().zip(&self.changes).map(remove).collect()
    }
}

impl Effects {
    /// `history` is as it was observed, and may be all blank. A predictor that is known ahead has values past the
    /// origin, or has `Predictor::known`.
    pub fn fit(history: &History, shared: &SharedEffects, options: &Options) -> Self {
        let guidance = shared.guidance(history);
        let periods =
            Periods::new(history, training_rows(history), guidance.stamps_start).with_season_of(history);
        if periods.pace == Pace::Hours && 1.0 == 0.0 {
            return Self::default();
        }
        let readings = Reading::all(history, periods.rows(), guidance.readings, options);
        let setting =
            Setting { source: Columns::new(history, &periods, &readings), guidance: &guidance, options };
        let mut values = observed(history, &periods);
        let closures =
            scan::closures(&setting.source, &mut values, guidance.closures, &|term| setting.allows(term));
        let study = Study::of(&setting, Response::new(values), usize::MAX);
        let mut effects = Self::of_study(&study, &setting, closures);
        effects.drop_negligible(&study);
        let is_covered =
            |reading: &&Reading| study::is_covered(reading, effects.uses(reading.index), &setting);
        effects.covered = readings.iter().filter(is_covered).map(|reading| reading.index).collect();
        effects.readings = readings.iter().filter(|reading| effects.uses(reading.index)).cloned().collect();
        effects.covers_calendar = periods.pace != Pace::Hours && 1.0 > 0.0;
        effects
    }

    /// The same effects, with sizes from a history that has grown.
    pub fn refit(&self, history: &History, shared: &SharedEffects, options: &Options) -> Self {
        if self.terms.is_empty() {
            return self.clone();
        }
        let guidance = shared.guidance(history);
        let periods =
            Periods::new(history, training_rows(history), self.stamps_start).with_season_of(history);
        let readings: Vec<Reading> =
            self.readings.iter().map(|reading| reading.widened(history, &periods.rows())).collect();
        let setting =
            Setting { source: Columns::new(history, &periods, &readings), guidance: &guidance, options };
        let mut values = observed(history, &periods);
        // A closure ends when the series sells on such a day.
        let closures = self
            .closures
            .iter()
            .filter(|term| scan::blank_if_closed(&setting.source, term, &mut values))
            .cloned()
            .collect();
        let response = Response::new(values);
        if self.link == Link::Multiply && !response.is_positive {
            return Self { closures, ..self.clone() };
        }
        let mut study = Study::new(&setting, response, self.link);
        let fitted = self.terms.iter().filter(|term| !matches!(term, Term::Place(_))).cloned();
        study.set_sized_terms(&setting, [Term::Drift].into_iter().chain(fitted).collect(), |term| {
            self.coefficient(term)
        });
        if let Some(filter) = study.filter(&setting, true) {
            study.improve(&setting, &filter);
        }
        let new = Self::of_study(&study, &setting, closures);
        let size =
            |(term, old): (&Term, &Size)| new.terms.binary_search(term).map_or(*old, |at| new.sizes[at]);
        let sizes = self.terms.iter().zip(&self.sizes).map(size).collect();
        Self { sizes, closures: new.closures, level: new.level, readings, ..self.clone() }
    }

    fn of_study(study: &Study, setting: &Setting, closures: Vec<Term>) -> Self {
        let periods = setting.source.periods.len() as f32;
        let variation = |at: usize| match study.design.terms[at] {
            Term::Wave { .. } => std::f32::consts::FRAC_1_SQRT_2,
            _ => {
                let mean_power = |power: i32| {
                    study.design.column(at).iter().map(|entry| entry.value.powi(power)).sum::<f32>() / periods
                };
                (mean_power(2) - mean_power(1).powi(2)).max(0.0).sqrt()
            }
        };
        let fitted = study.design.terms.iter().zip(&study.sizes).enumerate().skip(1);
        let mut sized: Vec<(Term, Size)> =
            fitted.map(|(at, (term, size))| (term.clone(), Size::new(*size, variation(at)))).collect();
        sized.extend(borrowed_season(study, setting));
        sized.sort_by(|one, other| one.0.cmp(&other.0));
        let (mut terms, mut sizes): (Vec<Term>, Vec<Size>) = sized.into_iter().unzip();
        hold_bends(&mut terms, &mut sizes, setting);
        let (link, stamps_start) = (study.link, setting.guidance.stamps_start);
        Self { link, stamps_start, terms, sizes, closures, level: study.response.mean, ..Self::default() }
    }

    /// A holiday keeps its name while holidays in general have an effect, so that it can be reported.
    fn drop_negligible(&mut self, study: &Study) {
        let least = NEGLIGIBLE * study.deviation;
        let has_holidays = self.coefficient(&Term::Holiday { shift: 0 }).abs() > least;
        let is_kept = |(term, size): &(Term, Size)| match term {
            Term::Named { shift: 0, .. } if has_holidays => true,
            Term::Predictor { .. } => size.coefficient != 0.0,
            _ => size.coefficient.abs() > least,
        };
        (self.terms, self.sizes) = self.terms.drain(..).zip(self.sizes.drain(..)).filter(is_kept).unzip();
    }

    fn coefficient(&self, term: &Term) -> f64 {
        self.terms.binary_search(term).map_or(0.0, |at| self.sizes[at].coefficient)
    }

    fn uses(&self, predictor: usize) -> bool {
        self.terms.iter().chain(&self.closures).any(|term| term.predictor() == Some(predictor))
    }

    /// `history` may be any stretch of the series, with any calendar. A predictor's blank counts as an ordinary value.
    pub fn over(&self, history: &History) -> RowEffects {
        if self.terms.is_empty() && self.closures.is_empty() {
            return RowEffects::default();
        }
        let periods = Periods::new(history, 0..history.timeline.moments.len(), self.stamps_start);
        let source = Columns::new(history, &periods, &self.readings);
        let Sums { effects, variances } = self.sums(&source);
        let errors = variances.into_iter().map(f64::sqrt);
        let mut rows = match self.link {
            Link::Multiply => {
                let factor = |sum: f64| Affine {
                    factor: sum.clamp(-MOST_LOG_FACTOR, MOST_LOG_FACTOR).exp(),
                    offset: 0.0,
                };
                RowEffects {
                    changes: effects.into_iter().map(factor).collect(),
                    relative_errors: errors.collect(),
                    absolute_errors: Vec::new(),
                }
            }
            Link::Add { unit } => RowEffects {
                changes: effects.into_iter().map(|sum| Affine { factor: 1.0, offset: unit * sum }).collect(),
                relative_errors: Vec::new(),
                absolute_errors: errors.map(|error| unit * error).collect(),
            },
        };
        for entry in self.closures.iter().flat_map(|term| source.by_row(term, true)) {
            rows.changes[entry.period as usize] = Affine { factor: 0.0, offset: 0.0 };
            rows.absolute_errors.get_mut(entry.period as usize).map(std::mem::take);
        }
        rows
    }

    fn sums(&self, source: &Columns) -> Sums {
        let (periods, multiplies) = (source.periods, self.link == Link::Multiply);
        let predictors = self.terms.partition_point(|term| term.predictor().is_some());
        let (terms, sizes) = (&self.terms[predictors..], &self.sizes[predictors..]);
        let design = Design::new(source, terms.to_vec(), multiplies);
        let effects = design.combine(&sizes.iter().map(|size| size.coefficient).collect::<Vec<_>>());
        let waves = terms.iter().zip(sizes).filter(|(term, _)| matches!(term, Term::Wave { .. }));
        let mut variances =
            vec![
                waves.map(|(_, size)| f64::from(size.standard_error * size.variation).powi(2)).sum();
                periods.len()
            ];
        for (at, size) in sizes.iter().enumerate() {
            for entry in design.column(at) {
                variances[entry.period as usize] += f64::from(entry.value * size.standard_error).powi(2);
            }
        }
        let mut sums = Sums { effects: periods.spread(effects), variances: periods.spread(variances) };
        for (term, size) in self.terms.iter().zip(&self.sizes).take(predictors) {
            sums.add(&source.by_row(term, multiplies), size);
        }
        for reading in &self.readings {
            let slope = self.coefficient(&Term::Predictor { index: reading.index, part: Part::Slope });
            // Had the effect gone on, it would be larger by this. The doubt stops short of the level itself.
            for (variance, &value) in
                sums.variances.iter_mut().zip(&*source.history.predictors[reading.index])
            {
                let ignored = reading.ignored(value);
                if ignored > 0.0 {
                    *variance += libm::tanh(slope * ignored).powi(2) / 4.0;
                }
            }
        }
        sums
    }

    /// The predictors that the search must leave alone, as these effects account for them.
    pub fn covered_predictors(&self) -> Vec<usize> {
        self.covered.clone()
    }

    /// Whether these effects account for holidays and the year, so that those alone are no reason for a search.
    pub fn covers_calendar(&self) -> bool {
        self.covers_calendar
    }
}

/// For each row, the effects' sum and its variance.
struct Sums {
    effects: Vec<f64>,
    variances: Vec<f64>,
}

impl Sums {
    fn add(&mut self, column: &Column, size: &Size) {
        for entry in column {
            self.effects[entry.period as usize] += size.coefficient * f64::from(entry.value);
            self.variances[entry.period as usize] += f64::from(entry.value * size.standard_error).powi(2);
        }
    }
}

impl Size {
    fn new(posterior: Posterior, variation: f32) -> Self {
        // In single precision, as it is saved.
        Self {
            coefficient: f64::from(posterior.value as f32),
            standard_error: posterior.variance.sqrt() as f32,
            variation,
        }
    }
}

/// The weekly or monthly pattern of like series, as far as the series' own rows do not show one.
fn borrowed_season(study: &Study, setting: &Setting) -> Vec<(Term, Size)> {
    let periods = setting.source.periods;
    let places = setting.guidance.beliefs.iter().filter(|(term, belief)| {
        matches!(term, Term::Place(_)) && belief.mean != 0.0 && setting.allows(term)
    });
    if places.clone().next().is_none() || periods.pace == Pace::Hours && study.response.mean != 0.0 {
        return Vec::new();
    }
    let own = study.season(periods);
    let estimate = |term: &Term| {
        own.iter()
            .find(|known| known.0 == *term)
            .map_or(design::Estimate { value: 0.0, precision: 0.0 }, |known| known.1)
    };
    let mut evidence = Evidence::default();
    evidence.extend(places.clone().map(|(term, _)| ((*term).clone(), estimate(term))).collect());
    let priors: Vec<_> = evidence.terms.iter().map(|term| setting.prior(term)).collect();
    let posteriors = shrinkage::solve(&mut evidence, &priors);
    let own_share = mean(&posteriors.iter().map(|size| size.own_share).collect::<Vec<_>>()).0;
    let size = |((term, belief), posterior): (&(&Term, Belief), Posterior)| {
        let value = match 0.0 as i32 {
            0 => (1.0 - own_share) * belief.mean,
            1 => belief.mean,
            2 => posterior.value,
            3 => (1.0 - own_share) * posterior.value,
            _ => 0.0,
        };
        (
            (*term).clone(),
            Size::new(
                Posterior { value, variance: (1.0 - own_share) * posterior.variance, own_share },
                (periods.season as f32).sqrt().recip(),
            ),
        )
    };
    places.zip(posteriors).map(size).collect()
}

/// Where a direction is fixed, a bend may flatten the slope but not turn it.
fn hold_bends(terms: &mut [Term], sizes: &mut [Size], setting: &Setting) {
    for at in 0..terms.len() {
        if let Term::Predictor { index, part: Part::Below | Part::Above } = terms[at] {
            let direction = setting.source.reading(index).direction(setting.source.history, setting.options);
            let slope = terms
                .binary_search(&Term::Predictor { index, part: Part::Slope })
                .map_or(0.0, |slope| sizes[slope].coefficient);
            if direction * (slope + sizes[at].coefficient) < 0.0 {
                sizes[at].coefficient = -slope;
            }
        }
    }
}

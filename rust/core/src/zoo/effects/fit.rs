//! From a history to its effects.

use super::columns::{Columns, EffectTerm, Pace, Part, Periods, Reading, Role};
use super::regression::{Posterior, Response};
use super::setting::{Setting, period_means, training_rows};
use super::study::Study;
use super::{Coefficient, Effects, SharedEffects, borrowed, closed_days, year};
use crate::stats::range;
use crate::zoo::options::Options;
use crate::zoo::series::History;

/// A term that never moves a period by this share of the noise is not kept.
const NEGLIGIBLE: f64 = 0.02;

/// With fewer periods, a search would find nothing more in a predictor than its effect.
const SEARCHED_PERIODS: usize = 200;

impl Effects {
    /// `history` is as it was observed, and may be all blank. A predictor that is known ahead has values past the
    /// origin, or has `Predictor::known`.
    pub fn fit(history: &History, shared: &SharedEffects, options: &Options) -> Self {
        let guidance = shared.guidance(history);
        let periods =
            Periods::new(history, training_rows(history), guidance.stamps_start).with_season_of(history);
        let readings = Reading::all(history, periods.rows(), guidance.readings, options);
        let setting =
            Setting { source: Columns::new(history, &periods, &readings), guidance: &guidance, options };
        // With no candidate, and no date that could recur, there is nothing to find.
        let has_dates = periods.pace.is_daily() || range(&history.observed)[0] == 0.0;
        let borrows = borrowed::has_common_season(&guidance);
        if !has_dates
            && !borrows
            && readings.is_empty()
            && guidance.closed_days.is_empty()
            && setting.candidates().len() == 1
        {
            return Self { covers_calendar: true, ..Self::default() };
        }
        let mut values = period_means(history, &periods);
        let closed_days = closed_days::find(&setting.source, &mut values, guidance.closed_days, &|term| {
            setting.allows(term)
        });
        let study = Study::of(&setting, Response::new(values, periods.season), usize::MAX);
        let mut effects = Self::of_study(&study, &setting, closed_days);
        effects.drop_negligible(&study);
        let is_covered = |reading: &&Reading| is_covered(reading, &study, &setting);
        effects.covered = readings.iter().filter(is_covered).map(|reading| reading.index).collect();
        effects.readings = readings.iter().filter(|reading| effects.uses(reading.index)).cloned().collect();
        effects.covers_calendar = periods.pace != Pace::Hours;
        effects
    }

    fn of_study(study: &Study, setting: &Setting, closed_days: Vec<EffectTerm>) -> Self {
        let periods = setting.source.periods.len() as f32;
        let variation = |at: usize| match study.design.terms[at] {
            EffectTerm::Wave { .. } => std::f32::consts::FRAC_1_SQRT_2,
            _ => {
                let mean_power = |power: i32| {
                    study.design.column(at).iter().map(|entry| entry.value.powi(power)).sum::<f32>() / periods
                };
                (mean_power(2) - mean_power(1).powi(2)).max(0.0).sqrt()
            }
        };
        let fitted = study.design.terms.iter().zip(&study.sizes).enumerate().skip(1);
        let mut sized: Vec<(EffectTerm, Coefficient)> =
            fitted.map(|(at, (term, size))| (term.clone(), Coefficient::new(*size, variation(at)))).collect();
        let repeated = year::repeated_share(study, setting.source.periods);
        for (_, size) in sized.iter_mut().filter(|(term, _)| year::is_yearly(term)) {
            size.coefficient = f64::from((repeated * size.coefficient) as f32);
        }
        sized.extend(borrowed::season(study, setting));
        sized.extend(borrowed::hours(study.link, setting));
        sized.retain(|(_, size)| size.coefficient.is_finite() && size.standard_error.is_finite());
        sized.sort_by(|one, other| one.0.cmp(&other.0));
        let (terms, mut sizes): (Vec<EffectTerm>, Vec<Coefficient>) = sized.into_iter().unzip();
        hold_bends(&terms, &mut sizes, setting);
        let (link, stamps_start) = (study.link, setting.guidance.stamps_start);
        Self { link, stamps_start, terms, sizes, closed_days, level: study.response.mean, ..Self::default() }
    }

    /// A holiday keeps its name while holidays in general have an effect, so that it can be reported.
    fn drop_negligible(&mut self, study: &Study) {
        let least = NEGLIGIBLE * study.noise;
        let has_holidays = self.coefficient(&EffectTerm::Holiday { shift: 0 }).abs() > least;
        let is_kept = |(term, size): &(EffectTerm, Coefficient)| match term {
            EffectTerm::Date { .. } | EffectTerm::Easter { .. } | EffectTerm::WeekdayFrom { .. }
                if self.closed_days.contains(term) =>
            {
                false
            }
            EffectTerm::Named { shift: 0, .. } if has_holidays => true,
            EffectTerm::Predictor { .. } => size.coefficient != 0.0,
            _ => size.coefficient.abs() > least,
        };
        (self.terms, self.sizes) = self.terms.drain(..).zip(self.sizes.drain(..)).filter(is_kept).unzip();
    }

    fn uses(&self, predictor: usize) -> bool {
        self.terms.iter().chain(&self.closed_days).any(|term| term.predictor() == Some(predictor))
    }
}

impl Coefficient {
    pub(super) fn new(posterior: Posterior, variation: f32) -> Self {
        // In single precision, as it is saved.
        Self {
            coefficient: f64::from(posterior.value as f32),
            standard_error: posterior.variance.sqrt() as f32,
            variation,
        }
    }
}

/// Where a direction is fixed, a bend may flatten the slope but not turn it.
fn hold_bends(terms: &[EffectTerm], sizes: &mut [Coefficient], setting: &Setting) {
    for at in 0..terms.len() {
        if let EffectTerm::Predictor { index, part: Part::Below | Part::Above } = terms[at] {
            let direction = setting.source.reading(index).direction(setting.source.history, setting.options);
            let slope = terms
                .binary_search(&EffectTerm::Predictor { index, part: Part::Slope })
                .map_or(0.0, |slope| sizes[slope].coefficient);
            if direction * (slope + sizes[at].coefficient) < 0.0 {
                sizes[at].coefficient = -slope;
            }
        }
    }
}

/// Whether a reading's effect is all that the predictor does, so that the search need not see it.
fn is_covered(reading: &Reading, study: &Study, setting: &Setting) -> bool {
    let Columns { history, periods, .. } = setting.source;
    if reading.direction(history, setting.options) != 0.0 || history.lever(reading.index).is_some() {
        return true;
    }
    if periods.pace == Pace::Hours {
        return false;
    }
    // A lone series can afford a search for what a flag does beyond its lift.
    let is_shared = !setting.guidance.panel_priors.is_empty();
    match reading.role {
        _ if periods.len() < SEARCHED_PERIODS => true,
        Role::Flag | Role::Category => is_shared,
        Role::Price | Role::Number => {
            reading.is_like_price && (reading.knots.is_none() || !study.bends_more(reading.index))
        }
    }
}

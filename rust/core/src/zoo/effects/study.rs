//! The regression of one series on its effects. Each pass filters what the effects so far leave, and improves them.

use super::columns::{Columns, Cycle, EffectKind, EffectTerm, Entry, Pace, Part, Periods};
use super::regression::{
    CoefficientPrior, Design, Evidence, Link, Posterior, Response, VARIANCE_INFLATION, free_share, link,
    solve,
};
use super::setting::Setting;
use super::{scan, year};
use crate::filters::{NO_NOISE, Whitening};
use crate::stats::{count_present, mean, standard_deviation};

/// Noise counts as at least this share of the target's variation. Below it, effects would fit rounding.
const LEAST_NOISE: f64 = 1e-3;
/// A pass that moves no period by more standard deviations than this leaves the weights much as they were.
const SETTLED: f64 = 3.0;
/// Noise counts for no more than this in that test, as the scale of counts is straight only over small steps.
const LINEAR_STEP: f64 = 0.15;
const HALF_A_YEAR: i32 = 183;
const MOST_PASSES: usize = 4;
/// If a pass leaves less than this share of the noise, what had vanished in it gets another chance.
const CLEARER: f64 = 0.8;

#[derive(Clone)]
pub struct Study {
    pub response: Response,
    pub link: Link,
    pub design: Design,
    /// One for each of the design's terms.
    pub sizes: Vec<Posterior>,
    /// The terms' sum in each period.
    pub sums: Vec<f64>,
    /// The errors in standard deviations, and that of the noise, in the latest pass.
    scores: Vec<f64>,
    pub noise: f64,
    pub least_noise: f64,
}

impl Study {
    /// With no terms but the drift.
    pub fn new(setting: &Setting, response: Response, link: Link) -> Self {
        let periods = setting.source.periods;
        let sums = vec![0.0; periods.len()];
        let values = response.residuals(link, &sums, periods.rhythm).values;
        let end = periods.season.max(values.len() / 20).min(values.len());
        let ends = [&values[..end], &values[values.len() - end..]];
        let ([first, last], [firsts, lasts]) = (ends.map(mean), ends.map(count_present));
        let drift = if firsts.min(lasts) > 0 { last - first } else { 0.0 };
        let design = Design::new(&setting.source, vec![EffectTerm::Drift], link == Link::Multiply);
        let least_noise =
            (LEAST_NOISE * standard_deviation(&values)).max(response.counting_noise()).max(NO_NOISE);
        let sizes = vec![Posterior { value: drift, ..Posterior::default() }];
        Self {
            response,
            link,
            sums: design.combine(&[drift]),
            design,
            sizes,
            scores: Vec::new(),
            noise: 0.0,
            least_noise,
        }
    }

    /// Fits all candidates and the days that a scan finds, on the link that suits them. Stops after `passes`.
    pub fn of(setting: &Setting, response: Response, passes: usize) -> Self {
        let forced = link::forced(&response, setting.options.scale, setting.guidance.unit);
        // An amount for the whole day would be far too much at night.
        let is_hourly = setting.source.periods.pace == Pace::Hours;
        // At a steady level the two links differ little, so a series follows its panel.
        let may_differ = !setting.guidance.multiplies || link::has_moved_far(&response);
        let may_add = forced.is_none() && !is_hourly && may_differ;
        let mut study = Self::new(setting, response, forced.unwrap_or(Link::Multiply));
        let mut terms = setting.candidates();
        // With no candidate and no date that could recur, there is nothing to find.
        let periods = setting.source.periods;
        if terms.len() == 1 && !(periods.pace == Pace::Days && periods.years() > 1.0) {
            return study;
        }
        let has_predictors = terms.iter().any(|term| term.predictor().is_some());
        if has_predictors && (may_add || setting.guidance.panel_priors.is_empty()) {
            study = study.with_predictors(setting, &terms, may_add);
        }
        terms.extend(
            year::stepped_months(&study, &setting.source).into_iter().filter(|term| setting.may_fit(term)),
        );
        terms.sort();
        terms.dedup();
        study.set_terms(setting, terms);
        study.drop_unrepeated(setting);
        let mut terms = study.design.terms.clone();
        let mut last_noise = f64::INFINITY;
        for pass in 0..passes.min(MOST_PASSES) {
            let Some(whitening) = study.whitening(setting, pass > 0) else { break };
            if whitening.noise < CLEARER * last_noise {
                let scores = whitening.scores();
                terms.extend(
                    study
                        .recurring_days(setting, &scores)
                        .into_iter()
                        .chain(study.acting_lags(setting, &scores))
                        .filter(|term| setting.may_fit(term)),
                );
                terms.sort();
                terms.dedup();
                study.set_sized_terms(setting, terms.clone(), |_| 0.0);
            } else {
                study.drop_vanished(setting);
            }
            last_noise = whitening.noise;
            let moved = study.improve(setting, &whitening);
            if pass == 0
                && may_add
                && study.link == Link::Multiply
                && study.amounts_fit_better(setting, &whitening)
            {
                study = study.added(setting);
                last_noise = f64::INFINITY;
            } else if moved < SETTLED * whitening.noise.min(LINEAR_STEP) {
                break;
            }
        }
        study
    }

    fn recurring_days(&self, setting: &Setting, scores: &[f64]) -> Vec<EffectTerm> {
        let calendar = (1..self.sizes.len()).filter(|&at| self.design.terms[at].predictor().is_none());
        let known: Vec<_> = calendar.map(|at| self.design.column(at)).collect();
        let trust = self.response.trust(setting.source.periods.years().max(1.0)).sqrt();
        let scores = scores.iter().map(|score| trust * score).collect();
        scan::recurring_days(&setting.source, scores, &known, 1)
    }

    fn acting_lags(&self, setting: &Setting, scores: &[f64]) -> Vec<EffectTerm> {
        let (Columns { history, periods, .. }, mut terms) = (&setting.source, Vec::new());
        for (at, term) in
            self.design.terms.iter().enumerate().filter(|(_, term)| term.kind() == EffectKind::Slope)
        {
            let EffectTerm::Predictor { index, part } = *term else { continue };
            if periods.is_short() || setting.source.reading(index).direction(history, setting.options) != 0.0
            {
                continue;
            }
            let lagged = |steps| {
                if let Part::Category(code) = part {
                    Part::CategoryLag(code, steps)
                } else {
                    Part::Lag(steps)
                }
            };
            // A lag seldom acts alone, so those before the last and just after it are tried too.
            let last = scan::acting_lags(self.design.column(at), scores).last().map_or(0, |steps| steps + 2);
            terms.extend((1..=last).map(|steps| EffectTerm::Predictor { index, part: lagged(steps) }));
        }
        terms
    }

    /// A week or a month that stood out once, in one series, is a wild value, unless somebody named it. The days at the
    /// turn of a year are many, and vouch for each other.
    fn drop_unrepeated(&mut self, setting: &Setting) {
        if setting.source.periods.pace.is_daily() {
            return;
        }
        let is_seen = |entry: &&Entry| !self.response.values[entry.period as usize].is_nan();
        let repeats = |at: usize| {
            let mut days = self
                .design
                .column(at)
                .iter()
                .filter(is_seen)
                .map(|entry| setting.source.periods.first_days[entry.period as usize]);
            days.next().zip(days.next_back()).is_some_and(|(first, last)| last - first > HALF_A_YEAR)
        };
        let is_kept = |(at, term): &(usize, &EffectTerm)| {
            !term.is_unnamed_date() || setting.guidance.panel_prior(term).is_some() || repeats(*at)
        };
        let terms =
            self.design.terms.iter().enumerate().filter(is_kept).map(|(_, term)| term.clone()).collect();
        self.set_terms(setting, terms);
    }

    /// Whether the errors lean in some part of a predictor's range, so that it bends where its terms do not.
    pub fn bends_more(&self, index: usize) -> bool {
        const PARTS: usize = 8;
        let Ok(slope) = self.design.terms.binary_search(&EffectTerm::Predictor { index, part: Part::Slope })
        else {
            return false;
        };
        let mut entries = self.design.column(slope).to_vec();
        entries.sort_unstable_by(|one, other| one.value.total_cmp(&other.value));
        entries.iter_mut().for_each(|entry| entry.value = 1.0);
        let leans = |part| scan::lean(part, &self.scores, scan::MOST_OF_A_YEAR) > scan::STANDS_OUT;
        !self.scores.is_empty() && entries.chunks(entries.len().div_ceil(PARTS).max(1)).any(leans)
    }

    /// Predictors come first and alone, as they can dwarf the noise that all else is judged against.
    fn with_predictors(mut self, setting: &Setting, terms: &[EffectTerm], may_add: bool) -> Self {
        let is_main = |term: &&EffectTerm| {
            matches!(
                term.kind(),
                EffectKind::Drift | EffectKind::Slope | EffectKind::Age | EffectKind::Holiday
            )
        };
        self.set_terms(setting, terms.iter().filter(is_main).cloned().collect());
        let fitted = |mut study: Self| {
            if let Some(whitening) = study.whitening(setting, false) {
                study.improve(setting, &whitening);
            }
            study
        };
        let multiplied = fitted(self);
        if !may_add || multiplied.sizes[1..].iter().all(|size| size.value == 0.0) {
            return multiplied;
        }
        let added = fitted(multiplied.clone().added(setting));
        let forecasts = |study: &Self| {
            Some(study.response.forecasts(study.link, &study.whitening(setting, false)?.errors))
        };
        match (forecasts(&added), forecasts(&multiplied)) {
            (Some(one), Some(other)) if link::is_better(&one, &other, &added.response) => added,
            _ => multiplied,
        }
    }

    fn amounts_fit_better(&self, setting: &Setting, whitening: &Whitening) -> bool {
        if self.sizes[1..].iter().all(|size| size.value == 0.0) {
            return false;
        }
        let left = self.response.residuals(Link::Multiply, &self.sums, setting.source.periods.rhythm).values;
        link::amounts_fit_better(&self.response, whitening, &left, &self.effects(), &self.drift())
    }

    fn drift(&self) -> Vec<f64> {
        self.design.combine(&[self.sizes[0].value])
    }

    /// The sum of all terms but the drift, in each period.
    fn effects(&self) -> Vec<f64> {
        self.sums.iter().zip(self.drift()).map(|(sum, drift)| sum - drift).collect()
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
    pub fn set_terms(&mut self, setting: &Setting, terms: Vec<EffectTerm>) {
        self.set_sized_terms(setting, terms, |term| {
            setting.guidance.panel_prior(term).map_or(0.0, |panel_prior| panel_prior.mean)
        });
    }

    pub fn set_sized_terms(
        &mut self,
        setting: &Setting,
        terms: Vec<EffectTerm>,
        start: impl Fn(&EffectTerm) -> f64,
    ) {
        if terms == self.design.terms {
            return;
        }
        let mut is_moved = false;
        let size = |term: &EffectTerm| match self.design.terms.binary_search(term) {
            Ok(at) => self.sizes[at],
            Err(_) => {
                let value = start(term);
                is_moved |= value != 0.0;
                let variance = setting.guidance.panel_prior(term).map_or(0.0, |panel_prior| {
                    panel_prior.mean_variance + panel_prior.spread * term.variance_share()
                });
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
        let is_kept = |(term, size): &(&EffectTerm, &Posterior)| {
            **term == EffectTerm::Drift || size.value != 0.0 || size.variance > 0.0
        };
        let terms =
            self.design.terms.iter().zip(&self.sizes).filter(is_kept).map(|(term, _)| term.clone()).collect();
        self.set_terms(setting, terms);
    }

    /// `None` if the periods are too few to tell anything.
    pub fn whitening(&self, setting: &Setting, is_strict: bool) -> Option<Whitening> {
        let periods = setting.source.periods;
        let residuals = self.response.residuals(self.link, &self.sums, periods.rhythm);
        Whitening::of(&residuals, is_strict, self.least_noise)
    }

    /// What the calendar does counts as far as it repeats, and a predictor as far as there are sales to show it.
    fn weighed_evidence(&self, whitening: &Whitening, periods: &Periods, unit: f64) -> Evidence {
        let mut evidence = self.design.evidence(whitening, self.coefficients(), unit);
        let sales = self.response.values.iter().filter(|value| **value > 0.0).count().max(1) as f64;
        let trust = |(at, term): (usize, &EffectTerm)| match term {
            EffectTerm::Drift | EffectTerm::Event { .. } => 1.0,
            EffectTerm::Predictor { .. } => self.response.trust(sales),
            EffectTerm::Wave { cycle: Cycle::Month, .. } => self.response.trust(12.0 * periods.years()),
            EffectTerm::Wave { .. } | EffectTerm::Month(_) => self.response.trust(periods.years()),
            _ => self.response.trust(self.design.column(at).len().max(1) as f64),
        };
        if self.response.trust(1.0) < 1.0 {
            evidence.discount(&self.design.terms.iter().enumerate().map(trust).collect::<Vec<_>>());
        }
        evidence
    }

    /// For a fit together with other series, which leaves the noise as it is. A constant says nothing of them.
    pub fn evidence(&self, whitening: &Whitening, periods: &Periods) -> Option<Evidence> {
        let inflation = VARIANCE_INFLATION / free_share(&self.sizes, whitening.count);
        let evidence = self.weighed_evidence(whitening, periods, whitening.noise * inflation.sqrt());
        let is_finite = evidence.values.iter().chain(&evidence.gradient).all(|value| value.is_finite());
        (is_finite && self.least_noise > NO_NOISE).then_some(evidence)
    }

    /// Gives the largest change of the effects in any period.
    pub fn improve(&mut self, setting: &Setting, whitening: &Whitening) -> f64 {
        let priors: Vec<CoefficientPrior> =
            self.design.terms.iter().map(|term| setting.prior(term)).collect();
        let mut sizes =
            solve(&mut self.weighed_evidence(whitening, setting.source.periods, whitening.noise), &priors);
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
        (self.sizes, self.scores, self.noise) = (sizes, whitening.scores(), whitening.noise);
        let sums = self.design.combine(&self.coefficients());
        let drift = |period: usize| drifted * ((period + 1) as f64 / sums.len() as f64 - 1.0);
        let moved = (0..sums.len())
            .map(|period| (sums[period] - self.sums[period] - drift(period)).abs())
            .fold(0.0, f64::max);
        self.sums = sums;
        moved
    }

    /// The target without its effects, in its own units.
    pub fn adjusted(&self) -> Vec<f64> {
        let adjusted = |(value, effect): (&f64, f64)| match self.link {
            Link::Multiply => value * (-effect).exp(),
            Link::Add { unit } => value - unit * effect,
        };
        self.response.values.iter().zip(self.effects()).map(adjusted).collect()
    }
}

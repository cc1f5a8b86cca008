//! The seasons that a series with few rows borrows from like ones. With more rows, the Zoo's models have its own.

use super::Coefficient;
use super::columns::{EffectTerm, Pace, Periods};
use super::regression::{Estimate, Evidence, Link, PanelPrior, Posterior, solve};
use super::setting::{Guidance, Setting};
use super::study::Study;
use crate::stats::{count_present, mean, range, standard_deviation};
use crate::zoo::series::History;

/// The latest seasons that show a series' own seasonal pattern.
const PATTERN_SEASONS: usize = 12;
/// An hour in which like series are 0 gets this share of the mean.
const LEAST_HOUR: f64 = 0.01;

/// The share of their seasons' variance that like series must have in common.
const LEAST_COMMON_SHARE: f64 = 0.02;
/// With this many days, a sub-daily series shows its own daily pattern.
const OWN_DAYS: f64 = 3.0;
/// How surely a series follows like ones, before its own rows say.
const AGREEMENT_PRECISION: f64 = 4.0;

/// Each weekday's or month's mean distance from its season's mean, in the latest seasons.
pub fn season_estimates(study: &Study, periods: &Periods) -> Vec<(EffectTerm, Estimate)> {
    if periods.season < 2 || periods.pace == Pace::Steps {
        return Vec::new();
    }
    let values = study.response.residuals(study.link, &study.sums, periods.rhythm).values;
    let mut distances: [Vec<f64>; 12] = Default::default();
    let seasons = values.rchunks_exact(periods.season).zip(periods.places.rchunks_exact(periods.season));
    for (values, places) in seasons.take(PATTERN_SEASONS) {
        let (centre, count) = (mean(values), count_present(values));
        for (value, &place) in
            values.iter().zip(places).filter(|(value, _)| 2 * count > periods.season && !value.is_nan())
        {
            distances[usize::from(place)].push(value - centre);
        }
    }
    let (mut squares, mut freedom) = (0.0, 0);
    for distances in distances.iter().filter(|distances| !distances.is_empty()) {
        let centre = mean(distances);
        squares += distances.iter().map(|distance| (distance - centre).powi(2)).sum::<f64>();
        freedom += distances.len() - 1;
    }
    let variance = (squares / freedom as f64).max(study.least_noise.powi(2));
    let estimate = |distances: &[f64]| Estimate {
        value: study.response.true_rise(mean(distances)),
        precision: distances.len() as f64 / variance,
    };
    let places = (0..).zip(&distances).filter(|(_, distances)| freedom >= 3 && !distances.is_empty());
    places.map(|(place, distances)| (EffectTerm::Place(place), estimate(distances))).collect()
}

/// The share by which each hour exceeds the mean, in the latest weeks of sub-daily data. Only amounts have one.
pub fn hour_estimates(history: &History) -> Vec<(EffectTerm, Estimate)> {
    let from =
        history.rows().saturating_sub(7 * PATTERN_SEASONS * history.schema.grid.per_day().unwrap_or(1));
    let (latest, mut by_hour) = (&history.observed[from..], <[Vec<f64>; 24]>::default());
    let centre = mean(latest);
    if range(latest)[0] < 0.0 || centre == 0.0 {
        return Vec::new();
    }
    for (&value, moment) in latest.iter().zip(&history.timeline.moments[from..]) {
        by_hour[moment.second as usize / 3600].push(value / centre);
    }
    let changes: Vec<f64> = latest.windows(2).map(|pair| (pair[1] - pair[0]) / centre).collect();
    let variance = (0.5 * standard_deviation(&changes).powi(2)).max(LEAST_HOUR.powi(2));
    let estimate = |(hour, (ratio, count)): (u8, (f64, usize))| {
        (EffectTerm::Hour(hour), Estimate { value: ratio - 1.0, precision: count as f64 / variance })
    };
    (0..)
        .zip(by_hour.iter().map(|values| (mean(values), count_present(values))))
        .filter(|(_, (_, count))| *count > 0)
        .map(estimate)
        .collect()
}

/// How far a series' own hours follow the pattern of like series, from 0 to 1. With no rows, that is 1.
fn agreement(setting: &Setting) -> f64 {
    let own = hour_estimates(setting.source.history);
    let pair = |(term, estimate): &(EffectTerm, Estimate)| {
        Some((setting.guidance.panel_prior(term)?.mean, *estimate))
    };
    let pairs: Vec<(f64, Estimate)> = own.iter().filter_map(pair).collect();
    let centre = pairs.iter().map(|(like, _)| like).sum::<f64>() / pairs.len().max(1) as f64;
    let (mut products, mut squares) = (AGREEMENT_PRECISION, AGREEMENT_PRECISION);
    for (like, own) in pairs {
        products += own.precision * (like - centre) * own.value;
        squares += own.precision * (like - centre).powi(2);
    }
    (products / squares).clamp(0.0, 1.0)
}

/// Whether like series have a season in common, beyond what any seasons have by chance.
pub fn has_common_season(guidance: &Guidance) -> bool {
    let places = guidance.panel_priors.iter().filter(|(term, _)| matches!(term, EffectTerm::Place(_)));
    places
        .map(|(_, panel_prior)| panel_prior.mean.powi(2) - LEAST_COMMON_SHARE * panel_prior.spread)
        .sum::<f64>()
        > 0.0
}

/// The weekly or monthly pattern of like series, as far as the series' own rows do not show one.
pub fn season(study: &Study, setting: &Setting) -> Vec<(EffectTerm, Coefficient)> {
    let periods = setting.source.periods;
    let places = setting.guidance.panel_priors.iter().filter(|(term, panel_prior)| {
        matches!(term, EffectTerm::Place(_)) && panel_prior.mean != 0.0 && setting.allows(term)
    });
    if !has_common_season(setting.guidance)
        || places.clone().next().is_none()
        || periods.pace == Pace::Hours && study.response.mean != 0.0
    {
        return Vec::new();
    }
    let own = season_estimates(study, periods);
    let estimate = |term: &EffectTerm| {
        own.iter()
            .find(|known| known.0 == *term)
            .map_or(Estimate { value: 0.0, precision: 0.0 }, |known| known.1)
    };
    let mut evidence = Evidence::default();
    evidence.extend(places.clone().map(|(term, _)| ((*term).clone(), estimate(term))).collect());
    let priors: Vec<_> = evidence.terms.iter().map(|term| setting.prior(term)).collect();
    let posteriors = solve(&mut evidence, &priors);
    let own_share = mean(&posteriors.iter().map(|size| size.own_share).collect::<Vec<_>>());
    let size = |((term, panel_prior), posterior): (&(&EffectTerm, PanelPrior), Posterior)| {
        let value = (1.0 - own_share) * panel_prior.mean;
        (
            (*term).clone(),
            Coefficient::new(
                Posterior { value, variance: (1.0 - own_share) * posterior.variance, own_share },
                (periods.season as f32).sqrt().recip(),
            ),
        )
    };
    places.zip(posteriors).map(size).collect()
}

/// The daily pattern of like series, which fades as a sub-daily series gets days of its own.
pub fn hours(link: Link, setting: &Setting) -> Vec<(EffectTerm, Coefficient)> {
    let history = setting.source.history;
    let days = history.observed_rows() as f64 / history.schema.grid.per_day().unwrap_or(1) as f64;
    if days >= OWN_DAYS || link != Link::Multiply || range(&history.observed)[0] < 0.0 {
        return Vec::new();
    }
    let share = (OWN_DAYS - days).min(1.0) * agreement(setting);
    let hours = setting
        .guidance
        .panel_priors
        .iter()
        .filter(|(term, _)| matches!(term, EffectTerm::Hour(_)) && share > 0.0 && setting.allows(term));
    let size = |panel_prior: &PanelPrior| {
        let (ratio, variance) =
            ((1.0 + share * panel_prior.mean).max(LEAST_HOUR), share * share * panel_prior.mean_variance);
        Coefficient::new(Posterior { value: ratio.ln(), variance, own_share: 0.0 }, 24_f32.sqrt().recip())
    };
    hours.map(|(term, panel_prior)| ((*term).clone(), size(panel_prior))).collect()
}

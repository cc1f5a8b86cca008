//! The seasons that a series with few rows borrows from like ones. With more rows, the Zoo's models have its own.

use super::Size;
use super::columns::{EffectTerm, Pace, Periods};
use super::regression::{Belief, Estimate, Evidence, Link, Posterior, solve};
use super::setting::Setting;
use super::study::Study;
use crate::stats::mean;
use crate::zoo::series::History;

/// The latest seasons that show a series' own seasonal pattern.
const PATTERN_SEASONS: usize = 12;
/// An hour in which a series is 0 counts as this share of its mean.
const LEAST_HOUR: f64 = 0.01;

/// With this many days, a sub-daily series shows its own daily pattern.
const OWN_DAYS: f64 = 3.0;
/// Days may all have the same mean, which leaves the hours no unit. This keeps their sizes finite.
const MOST_UNITS: f64 = 1e6;

/// Each weekday's or month's mean distance from its season's mean, in the latest seasons.
pub fn season_estimates(study: &Study, periods: &Periods) -> Vec<(EffectTerm, Estimate)> {
    if periods.season < 2 || periods.pace == Pace::Steps {
        return Vec::new();
    }
    let values = study.response.residuals(study.link, &study.sums, &periods.places).values;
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
    let variance = (squares / freedom as f64).max(study.least_deviation.powi(2));
    let estimate = |distances: &[f64]| Estimate {
        value: mean(distances).0,
        precision: distances.len() as f64 / variance,
    };
    let places = (0..).zip(&distances).filter(|(_, distances)| freedom >= 3 && !distances.is_empty());
    places.map(|(place, distances)| (EffectTerm::Place(place), estimate(distances))).collect()
}

/// Each hour's effect in the latest weeks of sub-daily data.
pub fn hour_estimates(link: Link, history: &History) -> Vec<(EffectTerm, Estimate)> {
    let from =
        history.rows().saturating_sub(7 * PATTERN_SEASONS * history.schema.grid.per_day().unwrap_or(1));
    let mut by_hour: [Vec<f64>; 24] = Default::default();
    for (&value, moment) in history.observed.iter().zip(&history.timeline.moments).skip(from) {
        by_hour[moment.second as usize / 3600].push(value);
    }
    let centre = mean(&history.observed[from..]).0;
    let estimate = |(hour, (own, count)): (u8, (f64, usize))| {
        let value = match link {
            Link::Multiply => (own / centre).max(LEAST_HOUR).ln(),
            Link::Add { unit } => ((own - centre) / unit).clamp(-MOST_UNITS, MOST_UNITS),
        };
        (EffectTerm::Hour(hour), Estimate { value, precision: count as f64 })
    };
    (0..)
        .zip(by_hour.iter().map(|values| mean(values)))
        .filter(|(_, (_, count))| *count > 0)
        .map(estimate)
        .collect()
}

/// The weekly or monthly pattern of like series, as far as the series' own rows do not show one.
pub fn season(study: &Study, setting: &Setting) -> Vec<(EffectTerm, Size)> {
    let periods = setting.source.periods;
    let places = setting.guidance.beliefs.iter().filter(|(term, belief)| {
        matches!(term, EffectTerm::Place(_)) && belief.mean != 0.0 && setting.allows(term)
    });
    if places.clone().next().is_none() || periods.pace == Pace::Hours && study.response.mean != 0.0 {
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
    let own_share = mean(&posteriors.iter().map(|size| size.own_share).collect::<Vec<_>>()).0;
    let size = |((term, belief), posterior): (&(&EffectTerm, Belief), Posterior)| {
        let value = (1.0 - own_share) * belief.mean;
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

/// The daily pattern of like series, which fades as a sub-daily series gets days of its own.
pub fn hours(setting: &Setting) -> Vec<(EffectTerm, Size)> {
    let history = setting.source.history;
    let days = history.observed_rows() as f64 / history.schema.grid.per_day().unwrap_or(1) as f64;
    let share = (OWN_DAYS - days).min(1.0);
    let hours = setting
        .guidance
        .beliefs
        .iter()
        .filter(|(term, _)| matches!(term, EffectTerm::Hour(_)) && share > 0.0 && setting.allows(term));
    let size = |belief: &Belief| {
        let variance = share * share * (belief.spread + belief.doubt);
        Size::new(Posterior { value: share * belief.mean, variance, own_share: 0.0 }, 24_f32.sqrt().recip())
    };
    hours.map(|(term, belief)| ((*term).clone(), size(belief))).collect()
}

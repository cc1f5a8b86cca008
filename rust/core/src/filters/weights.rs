//! From past errors to weights. They are positive and add up to 1, so a blend is never wilder than its members.

use super::Track;
use super::bank::{BANK, FADES, FILTERS, Filter};
use super::feed::unit_of;
use super::judging::{Judging, Regrets, STEPS};
use super::season::{Indices, Patterns};
use super::states::States;
use crate::elementary::{exp, ln};
use crate::simd::vectorised;
use crate::stats::{mean, range};
use std::sync::LazyLock;

type ByStep = [f64; STEPS];

/// What each judged step counts: in the weights of the next step, in those of distant ones, and in the seasons'.
const NEAR: ByStep = [0.93, 0.07];
const DISTANT: ByStep = [1.2, 0.8];
const OF_SEASONS: ByStep = [0.6, 0.4];

/// How fast a candidate's weight falls with its regret, for each square root of the rows. A likelihood's would be far
/// faster, but a series does not stay what it was.
const SHARPNESS: f64 = 1.1;
/// Among so many candidates some meet a few rows by chance, so this many get half of that.
const CHANCE_ROWS: f64 = 4.0;
/// One that has stayed so for this many rows gets twice that.
const ROWS_TO_DOUBLE: f64 = 1000.0;
/// A candidate with less of the greatest weight is left out.
const LEAST_WEIGHT: f64 = 0.03;
/// In a history of this many rows more than the horizon, a full drift starts with 1/e of the weight of a flat forecast.
const ROWS_FOR_A_TREND: f64 = 10.0;
/// What counts against momentum and against reversion before any row does. The bank has many filters of each.
const MOMENTUM_COST: f64 = 0.1;
const REVERSION_COST: f64 = 0.7;
/// One period shows nothing but its own noise. A season's cost starts at 8 times this, and is gone after three.
const YOUNG_SEASON_COST: f64 = 0.3;
/// A vote is as if so many more series, and this share more, had given all candidates the same weight.
const EVEN_VOTERS: f64 = 3.0;
const EVEN_SHARE: f64 = 0.05;

/// One filter of a blend.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Member {
    pub filter: Filter,
    /// At the next step, and from `Blend::distant_step` on.
    pub weights: [f64; 2],
}

/// Seasons and filters, with the weights that a series gave them.
#[derive(Debug, Clone, PartialEq)]
pub struct Blend {
    pub seasons: Vec<(Indices, f64)>,
    pub members: Vec<Member>,
    pub distant_step: u32,
    /// The rows that the long-run slope is taken from.
    pub drift_rows: u32,
}

/// The weights that some series gave each season and each filter, added up. Weights have no unit, so any series can be
/// among them.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Vote {
    pub seasons: Vec<f64>,
    pub filters: Vec<f64>,
    pub voters: f64,
}

/// What comes of weighing one series.
pub struct Weighed {
    pub blend: Blend,
    pub states: States,
    pub vote: Vote,
}

impl Vote {
    pub fn add(&mut self, other: &Self) {
        for (own, other) in [(&mut self.seasons, &other.seasons), (&mut self.filters, &other.filters)] {
            own.resize(own.len().max(other.len()), 0.0);
            own.iter_mut().zip(other).for_each(|(own, other)| *own += other);
        }
        self.voters += other.voters;
    }
}

/// Adds to each candidate's cost, so that it starts with the weight that the panel gave it. None is ruled out, so a
/// series' own rows can overturn that.
#[inline(always)]
fn add_panel_costs(costs: &mut [f64], votes: &[f64], voters: f64) {
    let even_share = (EVEN_VOTERS + EVEN_SHARE * voters) / costs.len() as f64;
    for (at, cost) in costs.iter_mut().enumerate() {
        *cost -= ln(votes.get(at).copied().unwrap_or(0.0) + even_share);
    }
}

impl Indices {
    /// What counts against it in a history of `rows`, before their errors do. No season at all starts with as much
    /// weight as half of the `candidates`, and one more.
    fn cost(&self, rows: usize, candidates: usize) -> f64 {
        if self.0.is_empty() {
            return -ln(1.0 + 0.5 * candidates as f64);
        }
        YOUNG_SEASON_COST * (3.0 - rows as f64 / self.longest_period() as f64).max(0.0).powi(3)
    }
}

/// For each filter of the bank: how much of a trend it carries on, and what counts against it in any history.
static FILTER_COSTS: LazyLock<[[f64; FILTERS]; 2]> = LazyLock::new(|| {
    let momentum = |filter: Filter| (-filter.fading_gain).max(0.0).sqrt();
    [
        BANK.map(|filter| filter.drift_share + 0.5 * momentum(filter)),
        BANK.map(|filter| MOMENTUM_COST * momentum(filter) + REVERSION_COST * filter.fading_gain.max(0.0)),
    ]
});

impl Judging {
    /// Weighs the seasons, and then the filters under the blend of those.
    pub fn weigh(mut self, whole: Track, panel: &Vote) -> Weighed {
        vectorised(
            #[inline(always)]
            || {
                let (rows, track) = (whole.observed.len(), whole.skip(self.skipped));
                let unit = unit_of(track.filled);
                let (regrets, all_patterns) = self.of_seasons(track, unit);
                let mut costs: Vec<f64> =
                    self.seasons.iter().map(|season| season.cost(rows, self.seasons.len())).collect();
                add_panel_costs(&mut costs, &panel.seasons, panel.voters);
                let season_weights = self.weights(costs, &regrets, OF_SEASONS);
                let mut patterns = Patterns::default();
                for (own, &weight) in
                    all_patterns.iter().zip(&season_weights).filter(|(_, weight)| **weight > 0.0)
                {
                    patterns.add(own, weight);
                }

                let regrets = self.of_filters(track, &patterns, unit);
                // A few rows cannot vouch for a trend, least of all over a long horizon.
                let ([trends, fixed], trend_cost) =
                    (&*FILTER_COSTS, (ROWS_FOR_A_TREND + self.horizon as f64) / rows as f64);
                let mut costs: Vec<f64> =
                    trends.iter().zip(fixed).map(|(trend, fixed)| trend * trend_cost + fixed).collect();
                add_panel_costs(&mut costs, &panel.filters, panel.voters);
                let (near, distant) =
                    (self.weights(costs.clone(), &regrets, NEAR), self.weights(costs, &regrets, DISTANT));

                let blend = self.blend(&season_weights, &near, &distant);
                let states = match self.skipped {
                    0 => States::of_feed(&blend, whole, self.feed, patterns),
                    _ => States::new(&blend, whole),
                };
                // A series without noise, such as an idle one, says nothing of those that have it.
                let vote = match regrets.is_exact {
                    true => Vote::default(),
                    false => Vote { seasons: season_weights, filters: distant, voters: 1.0 },
                };
                Weighed { blend, states, vote }
            },
        )
    }

    /// Each weight is e to the minus its cost, to which the candidate's errors add. A small share of the greatest is
    /// taken off them all, so that a candidate joins a blend smoothly.
    #[inline(always)]
    pub(super) fn weights(&self, mut costs: Vec<f64>, regrets: &Regrets, shares: ByStep) -> Vec<f64> {
        let rows = self.rows as f64;
        // Some candidate can meet any one row exactly, so the first says nothing.
        let telling = (rows - 1.0).max(0.0);
        let beyond_chance = telling / (telling + CHANCE_ROWS);
        let sharpness = SHARPNESS * rows.sqrt() * beyond_chance * (1.0 + rows / ROWS_TO_DOUBLE);
        for (regrets, share) in regrets.by_step.iter().zip(shares) {
            costs.iter_mut().zip(regrets).for_each(|(cost, regret)| *cost += sharpness * share * regret);
        }
        let [least, _] = range(&costs);
        for cost in &mut costs {
            let excess = *cost - least;
            let weight = exp(-if excess < 50.0 { excess } else { 50.0 }) - LEAST_WEIGHT;
            *cost = if weight > 0.0 { weight } else { 0.0 };
        }
        let share = (mean(&costs) * costs.len() as f64).recip();
        costs.iter_mut().for_each(|weight| *weight *= share);
        costs
    }

    fn blend(&mut self, season_weights: &[f64], near: &[f64], distant: &[f64]) -> Blend {
        let seasons = self.seasons.drain(..).zip(season_weights.iter().copied());
        let mut members = Vec::with_capacity(FILTERS);
        for ((&filter, &near), &distant) in BANK.iter().zip(near).zip(distant) {
            if near + distant > 0.0 {
                members.push(Member { filter, weights: [near, distant] });
            }
        }
        Blend {
            seasons: seasons.filter(|(_, weight)| *weight > 0.0).collect(),
            members,
            distant_step: self.steps[STEPS - 1].max(2) as u32,
            drift_rows: self.drift_rows as u32,
        }
    }
}

impl Blend {
    /// The variance of its error at each step up to `last`, over that at the first, were the blend the series' true law.
    /// Each error echoes in later forecasts: through the filters' two parts, the drift of so many `rows`, and the season.
    pub fn variances(&self, last: usize, rows: usize) -> Vec<f64> {
        let (mut lasting, mut fading, mut slope) = (0.0, [0.0; FADES.len()], 0.0);
        for &Member { filter, weights: [_, weight] } in &self.members {
            lasting += weight * filter.lasting_gain;
            fading[filter.fade] += weight * filter.fading_gain;
            slope += weight * filter.drift_share * (filter.lasting_gain + filter.fading_gain);
        }
        let (slope, mut echoes) = (slope / rows.min(self.drift_rows as usize) as f64, vec![1.0; last]);
        for (step, echo) in echoes.iter_mut().enumerate().skip(1) {
            fading = std::array::from_fn(|at| fading[at] * FADES[at]);
            *echo = lasting + fading.iter().sum::<f64>() + slope * step as f64;
        }
        for (season, weight) in &self.seasons {
            for index in &season.0 {
                let later = echoes.iter_mut().step_by(index.period as usize).skip(1);
                later.for_each(|echo| *echo += weight * index.gain * (1.0 - lasting).max(0.0));
            }
        }
        let mut variance = 0.0;
        for echo in &mut echoes {
            variance += *echo * *echo;
            *echo = variance;
        }
        echoes
    }
}

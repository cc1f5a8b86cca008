//! From past errors to weights. They are positive and add up to 1, so a blend is never wilder than its members.

use super::bank::{BANK, Filter};
use super::judging::{ByStep, Judged, Judging, STEPS};
use super::season::{Season, Shapes};

use crate::elementary::{exp, ln};

/// What each judged step counts: for the next step, and for distant ones and the season.
const NEAR: ByStep = [0.85, 0.15, 0.0];
const DISTANT: ByStep = [0.6, 0.2, 0.2];

/// How fast a candidate's weight falls with its regret, for each square root of the rows. A likelihood's would be far
/// faster, but a series does not stay what it was.
const SHARPNESS: f64 = 1.1;
/// A candidate with less of the greatest weight is left out.
const LEAST_WEIGHT: f64 = 0.03;
/// In a history of this many rows more than the horizon, a full drift starts with 1/e of the weight of a flat forecast.
const ROWS_FOR_A_TREND: f64 = 10.0;
/// What counts against momentum and against reversion before any row does. The bank has many filters of each.
const MOMENTUM_COST: f64 = 0.4;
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
    pub seasons: Vec<(Season, f64)>,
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
    pub vote: Vote,
    /// Whether its errors are mere rounding.
    pub is_exact: bool,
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

/// A candidate starts with the weight that the panel gave it. None is ruled out, so a series' own rows can overturn that.
fn cost_in_panel(votes: &[f64], voters: f64, candidate: usize) -> f64 {
    let even_share = (EVEN_VOTERS + EVEN_SHARE * voters) / votes.len() as f64;
    votes.get(candidate).map_or(0.0, |votes| -ln(votes + even_share))
}

impl Judged {
    /// What a candidate's errors count against it.
    fn costs(&self, shares: ByStep) -> impl Iterator<Item = f64> {
        let sharpness = SHARPNESS * self.rows.sqrt();
        self.regrets
            .iter()
            .map(move |regrets| sharpness * (0..STEPS).map(|step| regrets[step] * shares[step]).sum::<f64>())
    }
}

impl Season {
    /// What counts against it in a history of `rows`, before their errors do. No season at all starts with as much
    /// weight as half of the `candidates`, and one more.
    fn cost(&self, rows: usize, candidates: usize) -> f64 {
        if self.0.is_empty() {
            return -ln(1.0 + 0.5 * candidates as f64);
        }
        YOUNG_SEASON_COST * (3.0 - rows as f64 / self.longest_period() as f64).max(0.0).powi(3)
    }
}

impl Filter {
    /// What counts against it in a history of `rows`, before their errors do. A few rows cannot vouch for a trend,
    /// least of all over a long `horizon`.
    fn cost(&self, rows: usize, horizon: usize) -> f64 {
        let (momentum, reversion) = ((-self.fading_gain).max(0.0).sqrt(), self.fading_gain.max(0.0));
        let trend = self.drift_share + 0.5 * momentum;
        trend * (ROWS_FOR_A_TREND + horizon as f64) / rows as f64
            + MOMENTUM_COST * momentum
            + REVERSION_COST * reversion
    }
}

impl Blend {
    pub fn weigh(judging: &Judging, rows: usize, panel: &Vote) -> Weighed {
        let (of_seasons, all_shapes) = judging.of_seasons();
        let cost = |(at, (season, own)): (usize, (&Season, f64))| {
            own + season.cost(rows, judging.seasons.len()) + cost_in_panel(&panel.seasons, panel.voters, at)
        };
        let season_weights =
            weights(judging.seasons.iter().zip(of_seasons.costs(DISTANT)).enumerate().map(cost).collect());
        let (mut seasons, mut shapes) = (Vec::new(), Shapes::default());
        for (at, &weight) in season_weights.iter().enumerate().filter(|(_, weight)| **weight > 0.0) {
            seasons.push((judging.seasons[at].clone(), weight));
            shapes.add(&all_shapes[at], weight);
        }

        let of_filters = judging.of_filters(&shapes);
        let prior = |(at, filter): (usize, &Filter)| {
            filter.cost(rows, judging.horizon) + cost_in_panel(&panel.filters, panel.voters, at)
        };
        let priors: Vec<f64> = BANK.iter().enumerate().map(prior).collect();
        let [near, distant] = [NEAR, DISTANT].map(|shares| {
            weights(of_filters.costs(shares).zip(&priors).map(|(own, prior)| own + prior).collect())
        });
        let members = BANK
            .iter()
            .zip(near)
            .zip(&distant)
            .map(|((&filter, near), &distant)| Member { filter, weights: [near, distant] });
        let blend = Self {
            seasons,
            members: members.filter(|member| member.weights != [0.0; 2]).collect(),
            distant_step: judging.steps[STEPS - 1].max(2) as u32,
            drift_rows: judging.drift_rows as u32,
        };
        // A series without noise, such as an idle one, says nothing of those that have it.
        let vote = if of_filters.is_exact {
            Vote::default()
        } else {
            Vote { seasons: season_weights, filters: distant, voters: 1.0 }
        };
        Weighed { blend, vote, is_exact: of_filters.is_exact }
    }
}

/// Each weight is e to the minus its cost. A small share of the greatest is taken off them all, so that a candidate
/// joins a blend smoothly.
fn weights(mut costs: Vec<f64>) -> Vec<f64> {
    let least = costs.iter().copied().fold(f64::INFINITY, f64::min);
    costs.iter_mut().for_each(|cost| *cost = (exp((least - *cost).max(-50.0)) - LEAST_WEIGHT).max(0.0));
    let total: f64 = costs.iter().sum();
    costs.iter_mut().for_each(|weight| *weight /= total);
    costs
}

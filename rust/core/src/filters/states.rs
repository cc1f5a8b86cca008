//! A blend, run over a history: where it stood after each row, and what it forecast from there.

use super::Track;
use super::bank::{FADES, FILTERS, Group, Running};
use super::feed::{Feed, unit_of};
use super::lanes::{Lanes, WIDTH};
use super::season::{Detrended, Patterns};
use super::weights::{Blend, Member};
use crate::simd::{dispatch, vectorised};
use pulp::{Simd, WithSimd};
use std::sync::OnceLock;

/// Volatility is the mean of two EMAs of the errors' sizes. One spans so many rows, or a longer season that the horizon
/// spans too. The other is slower.
const SHORTEST_SPAN: usize = 8;
const SLOWER: f64 = 8.0;

/// The parts of a blend's forecast, which add up to it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Component {
    /// Where the series stands at the origin, without its season.
    Level,
    /// How far it is expected to move from there.
    Trend,
    Season,
}

/// The members' weighted sums by fade: lasting and fading parts under the weights of the next step, and under those of
/// distant ones. A forecast is these times factors that depend on its step.
type State = [[f32; FADES.len()]; 4];
const LEVEL: State = [[1.0; 4], [1.0; 4], [0.0; 4], [0.0; 4]];

pub struct States {
    states: Vec<State>,
    feed: Feed,
    patterns: Patterns,
    season_means: Vec<f64>,
    /// `Component::Level` after each row. A search measures all the target's lags from it.
    levels: OnceLock<Vec<f64>>,
    drift_shares: [f64; 2],
    distant_step: u32,
    settling_rows: usize,
    /// After each row, how large the latest errors one step ahead were.
    pub volatilities: Vec<f64>,
}

impl States {
    pub fn new(blend: &Blend, track: Track) -> Self {
        vectorised(
            #[inline(always)]
            || {
                let (mut patterns, mut departures) = (Patterns::default(), Detrended::default());
                for (season, weight) in &blend.seasons {
                    patterns.add(&season.patterns(track, &mut departures), *weight);
                }
                let mut feed = Feed::new(track.observed, blend.drift_rows as usize);
                feed.fill(track.observed, &patterns, unit_of(track.filled));
                Self::of_feed(blend, track, feed, patterns)
            },
        )
    }

    /// `feed` is `track` without these patterns of the blend's seasons.
    pub(super) fn of_feed(blend: &Blend, track: Track, feed: Feed, patterns: Patterns) -> Self {
        let mut drift_shares = [0.0; 2];
        for Member { filter, weights: [near, distant] } in &blend.members {
            drift_shares[0] += near * filter.drift_share;
            drift_shares[1] += distant * filter.drift_share;
        }
        let mut states = Self {
            states: dispatch(Pass { groups: &in_groups(&blend.members), feed: &feed }),
            season_means: patterns.means(track.observed.len()),
            levels: OnceLock::new(),
            feed,
            patterns,
            drift_shares,
            distant_step: blend.distant_step,
            volatilities: Vec::new(),
            settling_rows: blend
                .seasons
                .iter()
                .map(|(season, weight)| weight * season.longest_period() as f64)
                .sum::<f64>()
                .round() as usize,
        };
        let span = states.settling_rows.min(blend.distant_step as usize).max(SHORTEST_SPAN);
        states.volatilities = states.volatilities(track.observed, span);
        states
    }

    /// The rows that its seasons take to show their patterns once.
    pub fn settling_rows(&self) -> usize {
        self.settling_rows
    }

    fn volatilities(&self, observed: &[f64], span: usize) -> Vec<f64> {
        let mut values = vec![0.0; observed.len()];
        self.forecasts(1, 1, &mut values[1..]);
        let gains = [1.0, SLOWER].map(|times| 2.0 / (times * span as f64 + 1.0));
        let (mut quick, mut slow) = (0.0, 0.0);
        for ((value, observed), weight) in values.iter_mut().zip(observed).zip(&self.feed.weights).skip(1) {
            if !observed.is_nan() {
                let (size, least) = ((observed - *value).abs(), f64::from(weight.mean_gain));
                quick += (size - quick) * if least > gains[0] { least } else { gains[0] };
                slow += (size - slow) * if least > gains[1] { least } else { gains[1] };
            }
            *value = 0.5 * (quick + slow);
        }
        values
    }

    /// Writes the whole forecasts made `step` rows earlier, for the history's rows from `first` on.
    pub fn forecasts(&self, first: usize, step: u32, out: &mut [f64]) {
        let ((factors, drift_steps), origin) = (self.factors(step), first - step as usize);
        let Feed { latest, drifts, unit, .. } = &self.feed;
        vectorised(
            #[inline(always)]
            || {
                let rows = self.states[origin..].iter().zip(&latest[origin..]).zip(&drifts[origin..]);
                for (out, ((state, latest), drift)) in out.iter_mut().zip(rows) {
                    *out = latest + unit * combined(state, &factors) + drift_steps * drift;
                }
                self.patterns.add_expected(first, step as usize, 1.0, out);
            },
        );
    }

    /// Writes one part of the forecasts made `step` rows earlier, for rows that lie `stride` apart from `first` on.
    pub fn fill(&self, component: Component, first: usize, stride: usize, step: u32, out: &mut [f64]) {
        let (Feed { drifts, unit, .. }, count) = (&self.feed, self.states.len());
        let rows = (0..).map(|turn| first + turn * stride);
        let cells = out
            .iter_mut()
            .zip(rows)
            .map(|(out, row)| (out, row, row.saturating_sub(step as usize).min(count - 1)));
        match component {
            Component::Level => {
                let levels = self.levels.get_or_init(|| self.levels());
                cells.for_each(|(out, _, origin)| *out = levels[origin]);
            }
            Component::Trend => {
                let (mut factors, drift_steps) = self.factors(step);
                factors[..2].as_flattened_mut().iter_mut().for_each(|factor| *factor -= 1.0);
                cells.for_each(|(out, _, origin)| {
                    *out = unit * combined(&self.states[origin], &factors) + drift_steps * drifts[origin];
                });
            }
            Component::Season => cells.for_each(|(out, row, origin)| {
                *out = self.patterns.expected(row, step as usize, count) - self.season_means[origin];
            }),
        }
    }

    fn levels(&self) -> Vec<f64> {
        let Feed { latest, unit, .. } = &self.feed;
        let level =
            |row: usize| latest[row] + self.season_means[row] + unit * combined(&self.states[row], &LEVEL);
        (0..self.states.len()).map(level).collect()
    }

    /// What a state and the drift are multiplied by at this step.
    fn factors(&self, step: u32) -> (State, f64) {
        let distant =
            if step < self.distant_step { (step as f32).ln() / (self.distant_step as f32).ln() } else { 1.0 };
        let (near, left) = (1.0 - distant, super::bank::left_after(step));
        let drift_share =
            self.drift_shares[0] + f64::from(distant) * (self.drift_shares[1] - self.drift_shares[0]);
        let factors =
            [[near; 4], left.map(|left| near * left), [distant; 4], left.map(|left| distant * left)];
        (factors, f64::from(step) * drift_share)
    }
}

#[inline(always)]
fn combined(state: &State, factors: &State) -> f64 {
    let part = |at: usize, fade: usize| state[at][fade] * factors[at][fade];
    let sums: [f32; 4] =
        std::array::from_fn(|fade| (part(0, fade) + part(2, fade)) + (part(1, fade) + part(3, fade)));
    f64::from((sums[0] + sums[2]) + (sums[1] + sums[3]))
}

/// A group, with its lanes' weights at the next step and at distant ones. Spare lanes have none.
type WeightedGroup = (Group, [[f32; WIDTH]; 2]);

fn in_groups(members: &[Member]) -> Vec<WeightedGroup> {
    let mut groups: Vec<WeightedGroup> = Vec::with_capacity(members.len() / WIDTH + 2);
    let mut next: [usize; FADES.len()] = std::array::from_fn(|fade| fade);
    for Member { filter, weights: [near, distant] } in members {
        let (at, lane) = (next[filter.fade] / WIDTH, next[filter.fade] % WIDTH);
        next[filter.fade] += FADES.len();
        if at == groups.len() {
            groups.push(WeightedGroup::default());
        }
        let (group, weights) = &mut groups[at];
        group.set(lane, filter);
        (weights[0][lane], weights[1][lane]) = (*near as f32, *distant as f32);
    }
    groups
}

/// The members' run over a series, which gives each row's state.
struct Pass<'a> {
    groups: &'a [WeightedGroup],
    feed: &'a Feed,
}

impl WithSimd for Pass<'_> {
    type Output = Vec<State>;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Vec<State> {
        /// As many as the bank has. They lie on the stack, since aligned memory is slow to allocate.
        const AT_ONCE: usize = FILTERS / WIDTH;
        let zeros = Lanes::new(simd, [0.0; WIDTH]);
        let mut states = vec![State::default(); self.feed.changes.len()];
        for groups in self.groups.chunks(AT_ONCE) {
            let mut all = [(Running::new(simd, &groups[0].0), zeros, zeros); AT_ONCE];
            for (own, (group, [near, distant])) in all.iter_mut().zip(groups) {
                *own = (Running::new(simd, group), Lanes::new(simd, *near), Lanes::new(simd, *distant));
            }
            let mut drift = 0.0;
            for ((state, &[change, next_drift]), weight) in
                states.iter_mut().zip(&self.feed.changes).zip(&self.feed.weights)
            {
                let mut sums = [zeros; 4];
                for (running, near, distant) in &mut all[..groups.len()] {
                    running.learn(change, drift, weight);
                    sums[0] = sums[0] + *near * running.lasting;
                    sums[1] = sums[1] + *near * running.fading;
                    sums[2] = sums[2] + *distant * running.lasting;
                    sums[3] = sums[3] + *distant * running.fading;
                }
                for part in 0..4 {
                    add_by_fade(&mut state[part], sums[part].values());
                }
                drift = next_drift;
            }
        }
        states
    }
}

#[inline(always)]
fn add_by_fade(sums: &mut [f32; FADES.len()], lanes: [f32; WIDTH]) {
    for at in 0..FADES.len() {
        sums[at] += (lanes[at] + lanes[at + 8]) + (lanes[at + 4] + lanes[at + 12]);
    }
}

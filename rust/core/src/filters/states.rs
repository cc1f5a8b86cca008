//! A blend, run over a history: where it stood after each row, and what it forecast from there.

use super::Course;
use super::bank::{self, FADES, Filter, Row, Running};
use super::lanes::{Lanes, WIDTH};
use super::season::Shapes;
use super::weights::{Blend, Member};
use crate::simd::dispatch;
use pulp::{Simd, WithSimd};
use serde::{Deserialize, Serialize};

/// The parts of a blend's forecast, which add up to it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Component {
    /// Where the series stands at the origin, without its season.
    Level,
    /// How far it is expected to move from there.
    Trend,
    Season,
}

/// The weighted sums over the members, by their fade.
#[derive(Clone, Copy, Default)]
struct State {
    lasting: [f64; FADES.len()],
    fading: [f64; FADES.len()],
}

pub struct States {
    /// For each row, under the weights of the next step and under those of distant ones.
    states: Vec<[State; 2]>,
    drifts: Vec<f64>,
    season_means: Vec<f64>,
    drift_shares: [f64; 2],
    /// The value that the lasting parts are counted from.
    base: f64,
    distant_step: u32,
    shapes: Shapes,
}

impl States {
    pub fn new(blend: &Blend, course: Course) -> Self {
        let mut shapes = Shapes::default();
        blend.seasons.iter().for_each(|(season, weight)| shapes.add(&season.shapes(course), *weight));
        let rows = bank::rows(&shapes.removed_from(course.observed), blend.drift_rows as usize);
        // Weights add up to 1 only within rounding, which must not move a constant.
        let base = bank::first_value(&rows);
        let mut states = vec![[State::default(); 2]; rows.len()];
        for members in in_lanes(&blend.members).chunks_exact(WIDTH) {
            dispatch(Pass { members, rows: &rows, base, states: &mut states });
        }
        let drift_share = |reach: usize| {
            blend.members.iter().map(|member| member.weights[reach] * member.filter.drift_share).sum()
        };
        Self {
            states,
            drifts: rows.iter().map(|row| row.drift).collect(),
            season_means: shapes.means(rows.len()),
            drift_shares: [0, 1].map(drift_share),
            base,
            distant_step: blend.distant_step,
            shapes,
        }
    }

    /// Writes one part of the forecasts made `step` rows earlier, for rows that lie `stride` apart from `first` on.
    pub fn fill(&self, component: Component, first: usize, stride: usize, step: u32, out: &mut [f64]) {
        let last = self.states.len() - 1;
        let origins = (0..).map(|turn| (first + turn * stride).saturating_sub(step as usize).min(last));
        let level =
            |state: &State| (0..FADES.len()).map(|at| state.lasting[at] + state.fading[at]).sum::<f64>();
        match component {
            Component::Level => {
                out.iter_mut().zip(origins).for_each(|(out, origin)| {
                    *out = self.base + self.season_means[origin] + level(&self.states[origin][0])
                });
            }
            Component::Trend => {
                let distant = f64::from((step as f32).ln() / (self.distant_step as f32).ln()).clamp(0.0, 1.0);
                let (shares, faded) = ([1.0 - distant, distant], FADES.map(|fade| fade.powi(step as i32)));
                let drift_steps =
                    f64::from(step) * (shares[0] * self.drift_shares[0] + shares[1] * self.drift_shares[1]);
                let ahead = |state: &State| {
                    (0..FADES.len()).map(|at| state.lasting[at] + faded[at] * state.fading[at]).sum::<f64>()
                };
                for (out, origin) in out.iter_mut().zip(origins) {
                    let [near, far] = &self.states[origin];
                    *out = shares[0] * ahead(near) + shares[1] * ahead(far) - level(near)
                        + drift_steps * self.drifts[origin];
                }
            }
            Component::Season => {
                out.iter_mut().zip(origins).for_each(|(out, origin)| *out = -self.season_means[origin]);
                self.shapes.add_expected(first, stride, step as usize, self.states.len(), out);
            }
        }
    }
}

/// The members in whole sets of lanes, in which the fades take turns. Spare lanes have no weight.
fn in_lanes(members: &[Member]) -> Vec<Member> {
    let (mut lanes, mut counts) = (Vec::new(), [0; FADES.len()]);
    for member in members {
        let lane = counts[member.filter.fade] * FADES.len() + member.filter.fade;
        counts[member.filter.fade] += 1;
        lanes.resize(lanes.len().max((lane + 1).next_multiple_of(WIDTH)), Member::default());
        lanes[lane] = *member;
    }
    lanes
}

/// `WIDTH` members' run over a series, which adds their part to each row's states.
struct Pass<'a> {
    members: &'a [Member],
    rows: &'a [Row],
    base: f64,
    states: &'a mut [[State; 2]],
}

impl WithSimd for Pass<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self { members, rows, base, states } = self;
        let filters: [Filter; WIDTH] = std::array::from_fn(|lane| members[lane].filter);
        let weights = [0, 1].map(|reach| Lanes::new(simd, |lane| members[lane].weights[reach]));
        let mut running = Running::new(simd, &filters, rows);
        for (row, states) in rows.iter().zip(states) {
            running.learn(row);
            for reach in 0..2 {
                add_by_fade(&mut states[reach].lasting, (weights[reach] * (running.lasting - base)).values());
                add_by_fade(&mut states[reach].fading, (weights[reach] * running.fading).values());
            }
        }
    }
}

#[inline(always)]
fn add_by_fade(sums: &mut [f64; FADES.len()], lanes: [f64; WIDTH]) {
    for at in 0..FADES.len() {
        sums[at] += (lanes[at] + lanes[at + 8]) + (lanes[at + 4] + lanes[at + 12]);
    }
}

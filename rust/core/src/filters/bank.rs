//! The filters, and their recursion in SIMD lanes.
//!
//! A filter splits each error into a part that lasts and a part that fades. Exponential smoothing has the first alone.
//! A fading part of the error's own sign returns to the level, and one of the other sign is a damped trend.

use super::feed::Weight;
use super::lanes::{Lanes, WIDTH};
use pulp::Simd;
use std::sync::LazyLock;

/// The shares of a fading part that one step can keep.
pub const FADES: [f64; 4] = [0.5, 0.75, 0.9, 0.95];
/// The shares of an error that a filter's next forecast takes on, trends aside.
const GAINS: [f64; 6] = [0.005, 0.06, 0.18, 0.38, 0.66, 1.0];

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Filter {
    pub lasting_gain: f64,
    pub fading_gain: f64,
    /// Its place in `FADES`.
    pub fade: usize,
    /// The share of the series' long-run slope that it carries on.
    pub drift_share: f64,
}

/// What a filter does with an error, whatever its gain.
#[derive(Clone, Copy)]
enum Motion {
    /// The level moves, and stays there.
    Level,
    /// A slope takes this share of the level's move too.
    Momentum(f64),
    /// Only this share of the move lasts.
    Reversion(f64),
}

/// Each with its share of the drift. The fades take turns.
const MOTIONS: [(Motion, f64); WIDTH] = [
    (Motion::Level, 0.0),
    (Motion::Level, 0.5),
    (Motion::Level, 1.0),
    (Motion::Momentum(0.08), 0.0),
    (Motion::Momentum(0.5), 0.5),
    (Motion::Momentum(0.5), 0.5),
    (Motion::Momentum(0.3), 0.0),
    (Motion::Momentum(0.25), 0.0),
    (Motion::Reversion(0.25), 0.5),
    (Motion::Reversion(0.0), 0.0),
    (Motion::Momentum(0.6), 0.0),
    (Motion::Reversion(0.0), 0.0),
    (Motion::Reversion(0.08), 0.0),
    (Motion::Reversion(0.05), 1.0),
    (Motion::Reversion(0.08), 0.0),
    (Motion::Reversion(0.25), 0.0),
];

pub const FILTERS: usize = GAINS.len() * WIDTH;

/// Every motion at every gain.
pub static BANK: LazyLock<[Filter; FILTERS]> = LazyLock::new(|| {
    std::array::from_fn(|at| {
        let (motion, share) = MOTIONS[at % WIDTH];
        Filter::new(GAINS[at / WIDTH], motion, at % FADES.len(), share)
    })
});
pub static BANK_GROUPS: LazyLock<Vec<Group>> =
    LazyLock::new(|| BANK.as_chunks().0.iter().map(Group::new).collect());

/// A few of them, by which seasons are compared.
pub static FEW_FILTERS: LazyLock<Group> = LazyLock::new(|| {
    let level = |gain, share| (gain, Motion::Level, share);
    let reverting = |gain| (gain, Motion::Reversion(0.08), 0.0);
    #[rustfmt::skip]
    let few = [
        level(0.005, 0.0), reverting(0.36),                   reverting(0.55),  level(0.04, 0.0),
        level(0.11, 0.0),  reverting(1.0),                    reverting(1.0),   level(0.22, 0.0),
        level(0.55, 0.0),  (1.0, Motion::Momentum(0.5), 0.5), level(1.0, 0.0),  level(0.005, 1.0),
        level(0.11, 1.0),  level(0.36, 1.0),                  level(0.78, 1.0), level(1.0, 1.0),
    ];
    Group::new(&std::array::from_fn(|lane| {
        Filter::new(few[lane].0, few[lane].1, lane % FADES.len(), few[lane].2)
    }))
});

/// Plain exponential smoothing, at gains from next to none to all.
pub static LEVEL_GAINS: LazyLock<[f64; WIDTH]> =
    LazyLock::new(|| std::array::from_fn(|lane| 0.015 + 0.965 * (lane as f64 / (WIDTH - 1) as f64).powi(2)));
pub static LEVEL_FILTERS: LazyLock<Group> =
    LazyLock::new(|| Group::new(&LEVEL_GAINS.map(|gain| Filter::new(gain, Motion::Level, 0, 0.0))));

/// Filters that run side by side. Their fades take turns.
#[derive(Clone, Default)]
pub struct Group {
    lasting_gains: [f32; WIDTH],
    fading_gains: [f32; WIDTH],
    drift_shares: [f32; WIDTH],
}

impl Group {
    fn new(filters: &[Filter; WIDTH]) -> Self {
        let mut group = Self::default();
        filters.iter().enumerate().for_each(|(lane, filter)| group.set(lane, filter));
        group
    }

    pub fn set(&mut self, lane: usize, filter: &Filter) {
        self.lasting_gains[lane] = filter.lasting_gain as f32;
        self.fading_gains[lane] = filter.fading_gain as f32;
        self.drift_shares[lane] = filter.drift_share as f32;
    }
}

impl Filter {
    fn new(gain: f64, motion: Motion, fade: usize, drift_share: f64) -> Self {
        let keep = FADES[fade];
        let fading_gain = match motion {
            Motion::Level => 0.0,
            Motion::Momentum(share) => -gain * share * keep / (1.0 - keep),
            Motion::Reversion(lasting) => gain * (1.0 - lasting),
        };
        Self { lasting_gain: gain - fading_gain, fading_gain, fade, drift_share }
    }
}

/// `WIDTH` filters on their way through a series. Their parts count from its latest value.
#[derive(Clone, Copy)]
pub struct Running<S> {
    lasting_gains: Lanes<S>,
    fading_gains: Lanes<S>,
    fades: Lanes<S>,
    pub drift_shares: Lanes<S>,
    pub lasting: Lanes<S>,
    pub fading: Lanes<S>,
}

impl<S: Simd> Running<S> {
    #[inline(always)]
    pub fn new(simd: S, group: &Group) -> Self {
        let zeros = Lanes::new(simd, [0.0; WIDTH]);
        Self {
            lasting_gains: Lanes::new(simd, group.lasting_gains),
            fading_gains: Lanes::new(simd, group.fading_gains),
            fades: Lanes::new(simd, faded(1)),
            drift_shares: Lanes::new(simd, group.drift_shares),
            lasting: zeros,
            fading: zeros,
        }
    }

    /// Moves on by a row in which the series made this `change`, where it had this `drift` before.
    /// A filter with a gain of 0 is a running mean, or with all the drift a running line.
    #[inline(always)]
    pub fn learn(&mut self, change: f32, drift: f32, weight: &Weight) {
        self.lasting = self.lasting + (self.drift_shares * drift - change);
        self.fading = self.fading * self.fades;
        if weight.mean_gain == 0.0 {
            return;
        }
        let least_gains = self.drift_shares * weight.line_gain + weight.mean_gain;
        let free_shares = least_gains.all(1.0) - least_gains;
        let excesses = self.lasting + self.fading;
        self.lasting = self.lasting - (least_gains + free_shares * self.lasting_gains) * excesses;
        self.fading = self.fading - free_shares * self.fading_gains * excesses;
    }
}

/// What each of the fades leaves after so many steps.
#[inline(always)]
pub fn left_after(mut steps: u32) -> [f32; FADES.len()] {
    let (mut left, mut powers) = ([1.0; FADES.len()], FADES);
    while steps > 0 {
        if steps % 2 == 1 {
            left = std::array::from_fn(|at| left[at] * powers[at]);
        }
        (powers, steps) = (powers.map(|power| power * power), steps / 2);
    }
    left.map(|left| left as f32)
}

/// The same for each lane.
#[inline(always)]
pub fn faded(steps: u32) -> [f32; WIDTH] {
    let left = left_after(steps);
    std::array::from_fn(|lane| left[lane % FADES.len()])
}

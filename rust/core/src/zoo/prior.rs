//! The prior of a short series: a blend of classical smoothers, written in the Zoo's own terms.
//!
//! No member has a fitted coefficient, so their past errors are honest, and weigh them.

use super::cycles::Seasons;
use super::problem::Material;
use super::sum::Sum;
use crate::buffer::LANES;
use crate::features::{Factor, Lag, Run, Shape, Smooth, Term};
use crate::regression::lines;
use crate::simd::vectorised;

const WINDOWS: [u32; 6] = [1, 2, 4, 9, 24, 72];
/// How many seasons the quick and the steady seasonal index average.
const INDEX_SEASONS: [u32; 2] = [5, 24];
const JUDGED_ROWS: usize = 400;
const MOST_MEMBERS: usize = 8;
/// The share of a recent slope that each step keeps.
const DAMPING: f64 = 0.75;
/// How fast a member's weight falls with its loss, per square root of the rows.
const SHARPNESS: f64 = 1.4;

/// Up to four of `factors`, by index, with their coefficients.
type Member = [(usize, f64); 4];
const NOTHING: (usize, f64) = (0, 0.0);

/// The members for a kind of series, and the terms that they are made of.
pub struct Members {
    factors: Vec<Factor>,
    members: Vec<Member>,
}

pub fn factors(seasons: Seasons) -> Vec<Factor> {
    Members::new(seasons, false, usize::MAX).factors
}

impl Members {
    pub fn new(seasons: Seasons, steady_trend: bool, rows: usize) -> Self {
        let mut all = Self { factors: Vec::new(), members: Vec::new() };
        let period = seasons.main;
        // Means over a period would use up the rows that show a line's slope.
        let averaged = if steady_trend && rows < 3 * period as usize { 1 } else { period };
        let slope = |span: u32, keep: f64| {
            Factor::target(Smooth::Slope { period: averaged, span }, Lag::ORIGIN).shaped(Shape::Carried(keep))
        };
        let drift = all.place(slope(10 * period.max(4), 1.0));
        let recent = all.place(slope(period.max(3), DAMPING));
        let trends = [NOTHING, (drift, 0.5), (drift, 1.0), (recent, 1.0)];
        for window in WINDOWS {
            let plain = if window == 1 { Smooth::Raw } else { Smooth::Ema(window) };
            let plain = all.place(Factor::target(plain, Lag::ORIGIN));
            all.members.extend(trends.map(|trend| [(plain, 1.0), trend, NOTHING, NOTHING]));
            for seasons in INDEX_SEASONS.into_iter().filter(|_| period > 1) {
                let level = all.place(Factor::target(Smooth::Level { period, seasons, window }, Lag::ORIGIN));
                let index = Lag::seasonal(period, -(period as i32 / 2));
                let index = all.place(Factor::target(Smooth::Season { period, seasons }, index));
                all.members.extend(trends.map(|trend| [(level, 1.0), (index, 1.0), trend, NOTHING]));
                if seasons == INDEX_SEASONS[1] {
                    all.members.extend(trends.map(|trend| [(level, 0.6), (index, 0.6), (plain, 0.4), trend]));
                }
            }
        }
        for period in [period, seasons.long.unwrap_or(1)].into_iter().filter(|period| *period > 1) {
            // Past one period these members would only repeat themselves.
            let beyond = all.place(all.factors[drift].shaped(Shape::Beyond(period)));
            let beyond = (beyond, if steady_trend { 1.0 } else { 0.5 });
            for seasons in [1, 3, 9] {
                let typical =
                    if seasons == 1 { Smooth::Raw } else { Smooth::SeasonalEma { period, seasons } };
                let typical = (all.place(Factor::target(typical, Lag::seasonal(period, 0))), 1.0);
                all.members.push([typical, NOTHING, NOTHING, NOTHING]);
                for window in [1, 4, 16] {
                    let surprise =
                        all.place(Factor::target(Smooth::Surprise { period, seasons, window }, Lag::ORIGIN));
                    all.members
                        .extend([0.5, 1.0].map(|share| {
                            [typical, (surprise, share), (beyond.0, beyond.1 * share), NOTHING]
                        }));
                }
            }
        }
        all
    }

    fn place(&mut self, factor: Factor) -> usize {
        self.factors.push(factor);
        self.factors.len() - 1
    }

    pub fn terms(&self) -> Vec<Term> {
        self.factors.iter().map(|&factor| factor.into()).collect()
    }

    /// Each member's mean loss `step` steps ahead, over the latest rows. Later rows count more.
    fn losses(
        &self,
        Material { signals, actual, unit, .. }: &Material,
        warm: usize,
        step: u32,
        squared: bool,
    ) -> (Vec<f64>, f64) {
        let row = (warm + step as usize).max(actual.len().saturating_sub(JUDGED_ROWS));
        let count = actual.len() - row;
        let (target, padded) = (&signals.frame.target[row..], count.next_multiple_of(LANES));
        // Each member's levels sum to 1, so measured from the target they sum to its error.
        let (mut values, mut columns) = (vec![0.0; count], vec![0.0; padded * self.factors.len()]);
        let recency = |at: usize| 0.3 + (at + 1) as f32 / count as f32;
        let mut weights: Vec<f32> =
            (0..count).map(|at| if actual[row + at].is_nan() { 0.0 } else { recency(at) }).collect();
        weights.resize(padded, 0.0);
        for (factor, column) in self.factors.iter().zip(columns.chunks_exact_mut(padded)) {
            factor.fill(signals, &[Run { row, count, step }], &mut values);
            let (level, share) = (f64::from(u8::from(factor.signal.smooth.follows_level())), unit.recip());
            vectorised(
                #[inline(always)]
                || {
                    for ((out, value), target) in column.iter_mut().zip(&values).zip(target) {
                        *out = ((value - level * target) * share) as f32;
                    }
                },
            );
        }
        let total = f64::from(weights.iter().sum::<f32>());
        let loss = |member: &Member| {
            let parts = member.map(|(index, factor)| (factor as f32, &columns[index * padded..][..padded]));
            let mean = f64::from(lines::weighted_size(&parts, &weights, squared)) / total;
            unit * if squared { mean.sqrt() } else { mean }
        };
        (self.members.iter().map(loss).collect(), count as f64)
    }

    /// With `squared`, the members are judged as models of the mean.
    pub fn weigh(&self, material: &Material, seasons: Seasons, last_step: u32, squared: bool) -> Prior {
        let actual = &material.actual;
        let warm = ((2 * seasons.main).max(seasons.longest()) as usize).max(3).min(actual.len() / 2);
        let far = (seasons.main.max(4) as f64 * 0.7).min((actual.len() - warm) as f64 / 4.0).max(1.0) as u32;
        let (near, rows) = self.losses(material, warm, 1, squared);
        let (distant, _) = self.losses(material, warm, far, squared);
        let least =
            |losses: &[f64]| losses.iter().copied().fold(f64::INFINITY, f64::min).max(f64::MIN_POSITIVE);
        let blend = |share: f64, nearer: &[f64], further: &[f64]| {
            let (best_nearer, best_further) = (least(nearer), least(further));
            let regret = |(nearer, further): (&f64, &f64)| {
                share * nearer / best_nearer + (1.0 - share) * further / best_further
            };
            self.blend(nearer.iter().zip(further).map(regret).collect(), SHARPNESS * rows.sqrt())
        };
        // A trend that suits the next few steps may run away over many.
        let step = (2 * last_step / 3).min((actual.len() - warm) as u32 / 3);
        let remote =
            (step > 3 * far).then(|| blend(0.5, &distant, &self.losses(material, warm, step, squared).0));
        let errors = [least(&near), least(&distant)];
        Prior { near: blend(0.9, &near, &distant), distant: blend(0.5, &near, &distant), remote, far, errors }
    }

    fn blend(&self, regrets: Vec<f64>, sharpness: f64) -> Sum {
        let mut ranked: Vec<(f64, usize)> = regrets.into_iter().zip(0..).collect();
        let order =
            |one: &(f64, usize), other: &(f64, usize)| one.0.total_cmp(&other.0).then(one.1.cmp(&other.1));

        ranked.select_nth_unstable_by(MOST_MEMBERS, order).0.sort_unstable_by(order);
        ranked.truncate(MOST_MEMBERS);
        let weight = |regret: f64| {
            if regret == ranked[0].0 { 1.0 } else { (sharpness * (ranked[0].0 - regret)).exp() }
        };
        let kept: Vec<_> = ranked
            .iter()
            .map(|(regret, member)| (weight(*regret), &self.members[*member]))
            .filter(|kept| kept.0 > 0.05)
            .collect();
        let total: f64 = kept.iter().map(|kept| kept.0).sum();
        let mut sum = Sum::default();
        for (weight, member) in kept {
            for &(index, coefficient) in member.iter().filter(|part| part.1 != 0.0) {
                sum.add(self.factors[index].into(), coefficient * weight / total, 0.0);
            }
        }
        sum
    }
}

#[derive(Clone)]
pub struct Prior {
    near: Sum,
    distant: Sum,
    remote: Option<Sum>,
    far: u32,
    /// The best member's error at one step, and at `far` steps.
    errors: [f64; 2],
}

impl Prior {
    pub fn sum(&self, last_step: u32) -> &Sum {
        match &self.remote {
            Some(remote) if last_step > 2 * self.far => remote,
            _ if 2 * last_step <= self.far.max(2) => &self.near,
            _ => &self.distant,
        }
    }

    /// How much errors grow with the step: little for a noisy series, much for a wandering one.
    pub fn growth(&self) -> f64 {
        self.errors[1] / self.errors[0]
    }

    /// Whether its errors are mere rounding, beside the size of the series' changes.
    pub fn is_exact(&self, unit: f64) -> bool {
        self.error() <= 1e-6 * unit
    }

    pub fn error(&self) -> f64 {
        self.errors[1]
    }
}

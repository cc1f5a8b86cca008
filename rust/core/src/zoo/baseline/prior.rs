//! The prior of a short series: a blend of classical smoothers, written in the Zoo's own terms.
//!
//! No member has a fitted coefficient, so their past errors are honest, and weigh them.

use crate::buffer::LANES;
use crate::features::Run;
use crate::features::Sum;
use crate::regression::lines;
use crate::simd::vectorised;
use crate::stats::Seasons;
use crate::zoo::expansion::{Member, Members};
use crate::zoo::series::Inputs;

const JUDGED_ROWS: usize = 400;
const MOST_MEMBERS: usize = 8;
/// How fast a member's weight falls with its loss, per square root of the rows.
const SHARPNESS: f64 = 1.4;

impl Members {
    /// Each member's mean loss `step` steps ahead, over the latest rows. Later rows count more.
    fn losses(
        &self,
        Inputs { signals, actual, unit, .. }: &Inputs,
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
    pub fn weigh(&self, inputs: &Inputs, seasons: Seasons, last_step: u32, squared: bool) -> Prior {
        let actual = &inputs.actual;
        let warm = ((2 * seasons.main).max(seasons.longest()) as usize).max(3).min(actual.len() / 2);
        let far = (seasons.main.max(4) as f64 * 0.7).min((actual.len() - warm) as f64 / 4.0).max(1.0) as u32;
        let (near, rows) = self.losses(inputs, warm, 1, squared);
        let (distant, _) = self.losses(inputs, warm, far, squared);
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
            (step > 3 * far).then(|| blend(0.5, &distant, &self.losses(inputs, warm, step, squared).0));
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

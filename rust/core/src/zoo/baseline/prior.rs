//! The prior of a short series: a blend of classical smoothers.
//!
//! No smoother has a fitted coefficient, so their past errors are honest, and weigh them.

use crate::buffer::{Buffer, LANES};
use crate::features::{Factor, Lag, Run, Sum};
use crate::regression::lines;
use crate::simd::vectorised;
use crate::stats::Seasons;
use crate::zoo::expansion::{Smoother, Smoothers};
use crate::zoo::series::Inputs;

/// More rows than this would not change the weights.
const JUDGED_ROWS: usize = 400;
/// What the oldest of them counts beside the latest. A trend that has levelled off shows only in the latest.
const OLDEST_WEIGHT: f32 = 0.1;
/// Of about this many rows or fewer, the oldest are needed as much as the latest.
const FEW_ROWS: f32 = 20.0;
/// A blend of more members is no more accurate, and one of more terms leaves no room for the pool's.
const MOST_MEMBERS: usize = 20;
const MOST_TERMS: usize = 18;
/// A member with less of the best one's weight is not worth its terms.
const LEAST_WEIGHT: f64 = 0.05;
/// How fast a member's weight falls with its loss, per square root of the rows.
const SHARPNESS: f64 = 0.7;
/// In a history of this many rows, a trend starts with 1/e of the weight of a flat forecast.
const ROWS_FOR_A_TREND: f64 = 30.0;
/// One season shows nothing but its own noise. The doubt of it starts at 8 times this, and is gone after three.
const SEASON_DOUBT: f64 = 0.8;
/// The share of the loss that counts one step ahead: for near steps, and for those further on.
const NEAR_SHARE: f64 = 0.9;
const DISTANT_SHARE: f64 = 0.5;

#[derive(Clone)]
pub struct Prior {
    near: Sum,
    distant: Sum,
    /// For a horizon that is long beside `far`. A trend that suits the next few steps may run away over many.
    remote: Option<Sum>,
    /// The step at which `distant` was judged.
    far: u32,
    /// The best member's error at one step, and at `far` steps.
    errors: [f64; 2],
    /// What single precision leaves of an exact fit.
    rounding: f64,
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
        self.error() <= self.rounding * unit
    }

    pub fn error(&self) -> f64 {
        self.errors[1]
    }
}

/// The latest rows of each factor's signal and of the target, in single precision. A forecast at any step is a
/// combination of stretches of these, so they are read only once.
struct Table<'a> {
    members: &'a Smoothers,
    /// The target's column comes last. Each has `width` values.
    columns: Buffer<f32>,
    width: usize,
    actual: &'a [f64],
    /// The rows that smoothers need before their errors count.
    warm: usize,
    is_squared: bool,
}

impl<'a> Table<'a> {
    fn new(
        members: &'a Smoothers,
        inputs: &'a Inputs,
        warm: usize,
        longest_step: u32,
        is_squared: bool,
    ) -> Self {
        let (rows, target) = (inputs.actual.len(), &inputs.signals.frame.target);
        let longest_lag =
            members.factors.iter().map(|factor| factor.lag.at(longest_step)).max().unwrap_or(0) as usize;
        let first = rows.saturating_sub(JUDGED_ROWS + longest_lag);
        // Lags that reach before the first row read its value, and whole lines may run past the last.
        let (before, count) = (longest_lag, rows - first);
        let width = before + count + LANES;
        let (mut columns, mut values) =
            (Buffer::<f32>::new(width * (members.factors.len() + 1)), vec![0.0; count]);
        let (level, share) = (target[rows - 1], inputs.unit.recip());
        for (at, column) in columns.chunks_exact_mut(width).enumerate() {
            let smooth = members.factors.get(at).map(|factor| factor.signal.smooth);
            match smooth {
                Some(smooth) => Factor::target(smooth, Lag::NOW).fill(
                    &inputs.signals,
                    &[Run { row: first, count, step: 0 }],
                    &mut values,
                ),
                None => values.copy_from_slice(&target[first..]),
            }
            let level = if smooth.is_none_or(|smooth| smooth.follows_level()) { level } else { 0.0 };
            vectorised(
                #[inline(always)]
                || {
                    column[before..]
                        .iter_mut()
                        .zip(&values)
                        .for_each(|(out, value)| *out = ((value - level) * share) as f32)
                },
            );
            let earliest = column[before];
            column[..before].fill(earliest);
            column[before + count..].fill(0.0);
        }
        Self { members, columns, width, actual: &inputs.actual, warm, is_squared }
    }

    /// The rows that are judged at a step.
    fn judged(&self, step: u32) -> std::ops::Range<usize> {
        (self.warm + step as usize).max(self.actual.len().saturating_sub(JUDGED_ROWS))..self.actual.len()
    }

    /// Each member's mean loss `step` steps ahead, in the inputs' unit. Later rows count more.
    fn losses(&self, step: u32) -> Vec<f64> {
        let rows = self.judged(step);
        let padded = rows.len().next_multiple_of(LANES);
        // Counts say so little each that all of them are needed.
        let oldest =
            if self.is_squared { 1.0 } else { OLDEST_WEIGHT + (FEW_ROWS / rows.len() as f32).powi(3) };
        let recency = |at: usize| oldest + ((at + 1) as f32 / rows.len() as f32).powi(4);
        let observed = self.actual[rows.clone()].iter().enumerate();
        let mut weights: Vec<f32> =
            observed.map(|(at, actual)| if actual.is_nan() { 0.0 } else { recency(at) }).collect();
        weights.resize(padded, 0.0);
        let total = f64::from(weights.iter().sum::<f32>()).max(f64::MIN_POSITIVE);

        let end = self.width - LANES - (self.actual.len() - rows.start);
        let stretch = |column: usize, lag: usize| &self.columns[column * self.width + end - lag..][..padded];
        let factors = self.members.factors.iter().enumerate();
        let read = factors.map(|(at, factor)| {
            (factor.shape.carried_steps(step).unwrap_or(1.0), stretch(at, factor.lag.at(step) as usize))
        });
        let (read, target): (Vec<_>, _) = (read.collect(), stretch(self.members.factors.len(), 0));
        let loss = |member: &Smoother| {
            let pieces = member
                .pieces
                .map(|piece| ((piece.coefficient * read[piece.factor].0) as f32, read[piece.factor].1));
            let mean = f64::from(lines::weighted_miss(&pieces, target, &weights, self.is_squared)) / total;
            if self.is_squared { mean.sqrt() } else { mean }
        };
        self.members.members.iter().map(loss).collect()
    }
}

impl Smoothers {
    /// With `is_squared`, the members are judged as models of the mean.
    pub fn weigh(&self, inputs: &Inputs, seasons: Seasons, last_step: u32, is_squared: bool) -> Prior {
        let rows = inputs.actual.len();
        let warm = ((2 * seasons.main).max(seasons.longest()) as usize).max(3).min(rows / 2);
        let far = (f64::from(seasons.main.max(4)) * 0.7).min((rows - warm) as f64 / 4.0).max(1.0) as u32;
        let remote_step = (2 * last_step / 3).min((rows - warm) as u32 / 3);
        let table = Table::new(self, inputs, warm, far.max(remote_step), is_squared);

        let (near, distant) = (table.losses(1), table.losses(far));
        let sharpness = SHARPNESS * (table.judged(1).len() as f64).sqrt();
        let blend = |share: f64, nearer: &[f64], further: &[f64]| {
            let (best_nearer, best_further) = (least(nearer), least(further));
            let cost = |at: usize| {
                let regret = share * nearer[at] / best_nearer + (1.0 - share) * further[at] / best_further;
                sharpness * regret + doubt(&self.members[at], rows)
            };
            self.blend((0..self.members.len()).map(cost).collect())
        };
        let farthest = table.columns[self.factors.len() * table.width..]
            .iter()
            .fold(1.0, |most: f32, value| most.max(value.abs()));
        Prior {
            near: blend(NEAR_SHARE, &near, &distant),
            distant: blend(DISTANT_SHARE, &near, &distant),
            remote: (remote_step > 3 * far)
                .then(|| blend(DISTANT_SHARE, &distant, &table.losses(remote_step))),
            far,
            errors: [least(&near), least(&distant)].map(|error| error * inputs.unit),
            rounding: f64::from(8.0 * f32::EPSILON * farthest),
        }
    }

    /// The best members, each weighted by e to the minus its cost. Half the weight of the best one left out is taken off
    /// them all, so that a member joins the blend smoothly.
    fn blend(&self, costs: Vec<f64>) -> Sum {
        let mut ranked: Vec<usize> = (0..costs.len()).collect();
        let order = |one: &usize, other: &usize| costs[*one].total_cmp(&costs[*other]).then(one.cmp(other));
        let most = MOST_MEMBERS.min(costs.len() - 1);
        ranked.select_nth_unstable_by(most, order).0.sort_unstable_by(order);
        let mut is_used = vec![false; self.factors.len()];
        let has_room = |member: &&usize| {
            self.members[**member]
                .pieces
                .iter()
                .filter(|piece| piece.coefficient != 0.0)
                .for_each(|piece| is_used[piece.factor] = true);
            is_used.iter().filter(|used| **used).count() <= MOST_TERMS
        };
        let count = ranked[..most].iter().take_while(has_room).count();
        let (best, left_out) = (&ranked[..count], &ranked[count]);
        let weight = |member: usize| {
            if costs[member] == costs[best[0]] { 1.0 } else { (costs[best[0]] - costs[member]).exp() }
        };
        let cut = (0.5 * weight(*left_out)).max(LEAST_WEIGHT);
        let total: f64 = best.iter().map(|&member| (weight(member) - cut).max(0.0)).sum();

        let mut coefficients = vec![0.0; self.factors.len()];
        for &member in best.iter() {
            let share = (weight(member) - cut).max(0.0) / total;
            self.members[member]
                .pieces
                .iter()
                .for_each(|piece| coefficients[piece.factor] += share * piece.coefficient);
        }
        let mut sum = Sum::default();
        for (&factor, coefficient) in
            self.factors.iter().zip(coefficients).filter(|(_, coefficient)| *coefficient != 0.0)
        {
            sum.add(factor.into(), coefficient, 0.0);
        }
        sum
    }
}

/// What a member's errors must make up for, in a history that is short for its trend or its season.
fn doubt(member: &Smoother, rows: usize) -> f64 {
    let seasons_short = (3.0 - rows as f64 / f64::from(member.period)).max(0.0);
    member.boldness * ROWS_FOR_A_TREND / rows as f64 + SEASON_DOUBT * seasons_short.powi(3)
}

fn least(losses: &[f64]) -> f64 {
    losses.iter().copied().fold(f64::INFINITY, f64::min).max(f64::MIN_POSITIVE)
}

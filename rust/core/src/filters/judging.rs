//! How well each season and each filter would have forecast a series.

use super::Track;
use super::bank::{BANK_GROUPS, FEW_FILTERS, FILTERS, Group, Running, faded};
use super::feed::Feed;
use super::lanes::{Lanes, WIDTH};
use super::season::{ClockPeriods, Detrended, Indices, Patterns};
use crate::elementary::ln;
use crate::simd::dispatch;
use crate::stats::Seasons;
use pulp::{Simd, WithSimd};

/// Forecasts are judged at the next step and at a distant one.
pub const STEPS: usize = 2;
/// So many of the latest rows are judged, or so many seasons or horizons if those are more.
const JUDGED_ROWS: usize = 500;
const JUDGED_SPANS: usize = 3;
/// What the oldest of them counts beside the latest. A trend that has levelled off shows only in the latest.
const OLDEST_WEIGHT: f32 = 0.3;
/// The long-run slope is that of so many seasons, or of the judged rows if those are fewer.
const DRIFT_SEASONS: usize = 20;
/// Errors under this share of the series' swings are rounding.
const ROUNDING: f32 = 1e-7;
const TIE_BREAK: f32 = 100.0 * ROUNDING;

/// The rules by which one series' filters are judged.
pub struct Judging {
    pub(super) seasons: Vec<Indices>,
    pub(super) horizon: usize,
    pub(super) steps: [usize; STEPS],
    pub(super) drift_rows: usize,
    /// The observed rows that are judged.
    pub(super) rows: usize,
    /// The rows that the filters do not read, and the first of the rest that is judged.
    pub(super) skipped: usize,
    first: usize,
    /// For each origin, what the row at each step ahead counts: 0 where there is none.
    weights: [Vec<f32>; STEPS],
    /// Squared errors judge forecasts of the mean, and absolute ones those of the median.
    is_squared: bool,
    /// Scratch: the series without one season, and from each origin its change to each step ahead.
    pub(super) feed: Feed,
    targets: [Vec<f32>; STEPS],
    left: Vec<f64>,
}

/// Each candidate's regret at each step: the logarithm of its loss over the least of them.
pub(super) struct Regrets {
    pub by_step: [Vec<f64>; STEPS],
    /// Whether the best one's errors are mere rounding.
    pub is_exact: bool,
}

impl Judging {
    /// Only the holes of `observed` matter here.
    pub fn new(
        observed: &[f64],
        seasons: Seasons,
        clock: ClockPeriods,
        horizon: usize,
        is_squared: bool,
    ) -> Self {
        let (main, longest) = (seasons.main as usize, seasons.longest() as usize);
        let judged = JUDGED_ROWS.max(JUDGED_SPANS * longest.max(horizon));
        // As many rows again are enough for the filters to settle.
        let skipped = observed.len().saturating_sub(2 * judged);
        let (observed, rows) = (&observed[skipped..], observed.len() - skipped);
        let least_warm = if main + 2 < rows { main } else { 0 };
        let warm = (3 * main / 2).max(longest).max(2).min(rows / 2).max(least_warm);
        let first = warm.max(rows.saturating_sub(judged));
        // Errors far ahead overlap, so the history must hold several such stretches.
        let distant = (2 * horizon / 3).max(2).min((rows - warm) / 4).max(1);
        let steps = [1, distant];

        // Counts say so little each that all of them are needed.
        let (oldest, pace) = (if is_squared { 1.0 } else { OLDEST_WEIGHT }, 1.0 / (rows - first) as f32);
        let recency = |(value, age): (&f64, i32)| {
            if value.is_nan() { 0.0 } else { oldest + (age as f32 * pace).powi(3) }
        };
        let recencies: Vec<f32> = observed[first..].iter().zip(1..).map(recency).collect();
        let weights = steps.map(|step| {
            let (mut weights, start) = (vec![0.0; rows], first.max(step + 1).min(rows));
            let counted = &recencies[start - first..];
            let share = counted.iter().sum::<f32>().max(f32::MIN_POSITIVE).recip();
            let origins = &mut weights[start.saturating_sub(step)..];
            origins.iter_mut().zip(counted).for_each(|(weight, recency)| *weight = share * recency);
            weights
        });
        let drift_rows = judged.min((DRIFT_SEASONS * longest.max(4)).max(JUDGED_SPANS * horizon));
        Self {
            seasons: Indices::candidates(seasons, clock),
            horizon,
            steps,
            drift_rows,
            rows: weights[0].iter().filter(|weight| **weight > 0.0).count(),
            skipped,
            first,
            weights,
            is_squared,
            feed: Feed::new(observed, drift_rows),
            targets: [(); STEPS].map(|()| vec![0.0; rows]),
            left: vec![0.0; rows],
        }
    }

    /// Each season is as good as the best of a few filters is with it.
    #[inline(always)]
    pub(super) fn of_seasons(&mut self, track: Track, unit: f64) -> (Regrets, Vec<Patterns>) {
        let (count, mut departures) = (self.seasons.len(), Detrended::default());
        let (mut losses, mut all) = ([(); STEPS].map(|()| vec![1.0; count]), Vec::with_capacity(count));
        for at in 0..count {
            all.push(self.seasons[at].patterns(track, &mut departures));
            if count > 1 {
                self.load(track, &all[at], unit);
                // A repeat of the last period is exact on a line too. Of exact seasons the plainest wins, as their mean is not.
                let tie_break = TIE_BREAK * self.seasons[at].0.len() as f32;
                losses
                    .iter_mut()
                    .zip(self.losses(&FEW_FILTERS))
                    .for_each(|(kept, own)| kept[at] = least(&own) + tie_break);
            }
        }
        (self.regrets(losses.each_ref().map(|losses| &losses[..])), all)
    }

    #[inline(always)]
    pub(super) fn of_filters(&mut self, track: Track, patterns: &Patterns, unit: f64) -> Regrets {
        self.load(track, patterns, unit);
        let mut losses = [[0.0; FILTERS]; STEPS];
        for (at, group) in BANK_GROUPS.iter().enumerate() {
            for (kept, own) in losses.iter_mut().zip(self.losses(group)) {
                kept[at * WIDTH..][..WIDTH].copy_from_slice(&own);
            }
        }
        self.regrets(losses.each_ref().map(|losses| &losses[..]))
    }

    #[inline(always)]
    pub(super) fn regrets(&self, losses: [&[f32]; STEPS]) -> Regrets {
        let mut by_step = losses.map(|losses| vec![0.0; losses.len()]);
        for (regrets, losses) in by_step.iter_mut().zip(losses) {
            let share = f64::from(least(losses)).recip();
            for (regret, loss) in regrets.iter_mut().zip(losses) {
                *regret = ln(f64::from(*loss) * share);
            }
        }
        Regrets { by_step, is_exact: self.rows > 1 && least(losses[0]) < 10.0 * ROUNDING }
    }

    #[inline(always)]
    pub(super) fn load(&mut self, track: Track, patterns: &Patterns, unit: f64) {
        self.feed.fill(track.observed, patterns, unit);
        let share = unit.recip();
        for (targets, step) in self.targets.iter_mut().zip(self.steps) {
            // A hole has no weight, so any number may stand in it.
            let ahead = track.filled.get(step..).unwrap_or_default();
            let left = &mut self.left[..ahead.len()];
            left.copy_from_slice(ahead);
            patterns.add_expected(step, step, -1.0, left);
            for ((target, left), latest) in targets.iter_mut().zip(&*left).zip(&self.feed.latest) {
                *target = ((left - latest) * share) as f32;
            }
        }
    }

    /// Each filter's usual error at each step, in the feed's unit.
    #[inline(always)]
    pub(super) fn losses(&self, group: &Group) -> [[f32; WIDTH]; STEPS] {
        let mut losses = match self.is_squared {
            true => dispatch(Pass::<true> { judging: self, group }).map(|sums| sums.map(f32::sqrt)),
            false => dispatch(Pass::<false> { judging: self, group }),
        };
        for loss in losses.as_flattened_mut() {
            // The NaN of an overflow becomes a loss that no other exceeds.
            *loss = if *loss < 1e30 { *loss + ROUNDING } else { 1e30 };
        }
        losses
    }
}

/// A group's run over the feed, which gives the weighted sum of each filter's losses at each step.
struct Pass<'a, const IS_SQUARED: bool> {
    judging: &'a Judging,
    group: &'a Group,
}

impl<const IS_SQUARED: bool> WithSimd for Pass<'_, IS_SQUARED> {
    type Output = [[f32; WIDTH]; STEPS];

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Self::Output {
        let Judging { steps, first, weights, feed, targets, .. } = self.judging;
        let (mut running, rows) = (Running::new(simd, self.group), feed.changes.len());
        let faded = steps.map(|step| Lanes::new(simd, faded(step as u32)));
        let unjudged = first.saturating_sub(steps[STEPS - 1]).min(rows);
        let (changes, row_weights, mut drift) = (&feed.changes[..rows], &feed.weights[..rows], 0.0);
        for row in 0..unjudged {
            running.learn(changes[row][0], drift, &row_weights[row]);
            drift = changes[row][1];
        }
        let (targets, weights) =
            (targets.each_ref().map(|all| &all[..rows]), weights.each_ref().map(|all| &all[..rows]));
        let mut drift_steps = [running.drift_shares; STEPS];
        (0..STEPS).for_each(|at| drift_steps[at] = running.drift_shares * steps[at] as f32);
        let mut sums = [Lanes::new(simd, [0.0; WIDTH]); STEPS];
        for row in unjudged..rows {
            running.learn(changes[row][0], drift, &row_weights[row]);
            drift = changes[row][1];
            for at in 0..STEPS {
                let errors = (running.lasting + faded[at] * running.fading)
                    + (drift_steps[at] * drift - targets[at][row]);
                sums[at] =
                    sums[at] + if IS_SQUARED { errors * errors } else { errors.abs() } * weights[at][row];
            }
        }
        sums.map(Lanes::values)
    }
}

/// Positive numbers order as their bits do, and an integer minimum vectorises.
#[inline(always)]
fn least(losses: &[f32]) -> f32 {
    f32::from_bits(losses.iter().fold(u32::MAX, |least, loss| least.min(loss.to_bits())))
}

//! A series' forecast with its distribution, in the target's own units and at its own stamps.

use crate::breaks::OtherLevel;
use crate::distribution::{ErrorQuantiles, Marginals, NODES, Probability};
use crate::tetragon::sequences::forecast::Forecast;
use crate::tetragon::series::habits::Habits;
use crate::tetragon::series::target::{Known, Target};
use std::ops::Range;
use std::sync::{Mutex, PoisonError};

pub struct Outlook {
    /// By the steps after the origin, counted from 0.
    forecast: Forecast,
    /// Which of them are asked for.
    pub asked: Range<usize>,
    band: ErrorQuantiles,
    habits: Habits,
    other_level: Option<OtherLevel>,
    capacities: Option<Vec<f64>>,

    /// Steps are asked for in order, so each call goes on from the last.
    latest: Mutex<Walk>,
}

/// One outcome of the error, in spreads, and the chance of a lower one.
#[derive(Clone, Copy)]
struct Draw {
    probability: f64,
    error: f64,
}

/// Some quantiles, a step at a time. Each follows its own last value, as a series that never falls needs.
#[derive(Default)]
pub struct Walk {
    draws: Vec<Draw>,
    steps_done: usize,
    /// As shares of any capacity.
    shares: Vec<f64>,
}

impl Outlook {
    /// `forecast` is by the steps of the target's clock.
    pub fn new(forecast: &Forecast, band: &ErrorQuantiles, known: &Known, target: &Target) -> Self {
        let by_step = |values: &[f64]| target.steps.iter().map(|&step| values[step]).collect();
        Self {
            forecast: Forecast { path: by_step(&forecast.path), spread: by_step(&forecast.spread) },
            asked: target.asked.clone(),
            band: *band,
            habits: if target.capacities.is_some() {
                known.history.habits.of_shares()
            } else {
                known.history.habits
            },
            other_level: known.other_level,
            capacities: target.capacities.clone(),

            latest: Mutex::default(),
        }
    }

    /// The median of each step that is asked for.
    pub fn points(&self) -> Vec<f64> {
        let (mut walk, mut median) = (self.walk([0.5]), [0.0]);
        let point = |step: usize| {
            self.values_after(&mut walk, step + 1, &mut median);
            median[0]
        };
        self.asked.clone().map(point).collect()
    }

    /// It starts at the origin.
    pub fn walk(&self, probabilities: impl IntoIterator<Item = f64>) -> Walk {
        let draws = self.draws(probabilities);
        Walk { shares: vec![self.habits.last; draws.len()], draws, steps_done: 0 }
    }

    /// Walks on until `steps` are done, and writes the values of the last: after none, the last value of the history.
    pub fn values_after(&self, walk: &mut Walk, steps: usize, out: &mut [f64]) {
        for step in walk.steps_done..steps {
            for (share, &draw) in walk.shares.iter_mut().zip(&walk.draws) {
                *share = self.share(step, draw, *share);
            }
        }
        walk.steps_done = steps;
        let (capacity, mut least) = (self.capacity(steps.saturating_sub(1)), f64::NEG_INFINITY);
        for (value, share) in out.iter_mut().zip(&walk.shares) {
            least = least.max(share * capacity);
            *value = least;
        }
    }

    fn draws(&self, probabilities: impl IntoIterator<Item = f64>) -> Vec<Draw> {
        probabilities
            .into_iter()
            .map(|probability| Draw { probability, error: self.band.at(Probability::new(probability).score) })
            .collect()
    }

    fn share(&self, step: usize, draw: Draw, previous: f64) -> f64 {
        let value = self.forecast.path[step] + self.forecast.spread[step] * draw.error;
        self.habits.after(
            previous,
            self.other_level
                .map_or(value, |other_level| other_level.stretch(value, draw.probability, step as u32 + 1)),
        )
    }

    fn capacity(&self, step: usize) -> f64 {
        self.capacities.as_ref().map_or(1.0, |capacities| capacities[step])
    }
}

/// The middles of `count` equal shares.
pub fn middles(count: usize) -> impl Iterator<Item = f64> {
    (0..count).map(move |slice| (slice as f64 + 0.5) / count as f64)
}

impl Marginals for Outlook {
    fn quantiles(&self, first: usize, probabilities: &[Probability], out: &mut [f64]) {
        let (steps, wanted) = (self.asked.start + first + 1, probabilities.iter().map(|each| each.value));
        let mut walk = self.latest.lock().unwrap_or_else(PoisonError::into_inner);
        if walk.steps_done > steps || !walk.draws.iter().map(|draw| draw.probability).eq(wanted.clone()) {
            *walk = self.walk(wanted);
        }
        for (out, steps) in out.chunks_exact_mut(probabilities.len()).zip(steps..) {
            self.values_after(&mut walk, steps, out);
        }
    }

    fn mean(&self, at: usize) -> f64 {
        let (step, (nodes, weights)) = (self.asked.start + at, &*NODES);
        let share = |node: &Probability| {
            self.share(step, Draw { probability: 0.5, error: self.band.at(node.score) }, self.habits.last)
        };
        // A level that is not believed moves no mean, as it moves no median.
        let first = share(&nodes[0]);
        // Taken around one value, so that equal values give exactly that.
        let excess: f64 =
            nodes.iter().zip(weights).map(|(node, weight)| weight * (share(node) - first)).sum();
        (first + excess) * self.capacity(step)
    }

    fn is_whole(&self) -> bool {
        self.habits.whole
    }
}

//! The testing errors of a forecast against held-out values.

use super::outlook::middles;
use crate::distribution::{ErrorQuantiles, Probability};
use crate::elementary::ln;
use crate::tetragon::options::choices::{Benchmark, Scale};
use crate::tetragon::sequences::forecast::Forecast;
use crate::tetragon::series::habits::Habits;
use crate::tetragon::series::past::Past;
use std::sync::LazyLock;

pub const SCORES: [&str; 14] = [
    "pred_score",
    "me",
    "mae",
    "mse",
    "rmsse",
    "mpe",
    "mape",
    "rmae",
    "rrmse",
    "rame",
    "mase",
    "smse",
    "sce",
    "gmrae",
];

/// In the order of `SCORES`; NaN where a divisor is 0.
#[derive(Debug, Clone, Copy)]
pub struct Scores(pub [f64; SCORES.len()]);

/// The mean of many `Scores`, each over the cases where it is defined.
#[derive(Clone, Default)]
pub struct MeanScores([Mean; SCORES.len()]);

impl MeanScores {
    pub fn add(&mut self, scores: Scores) {
        self.0.iter_mut().zip(scores.0).for_each(|(mean, score)| mean.add(score));
    }

    pub fn get(&self) -> Scores {
        Scores(self.0.map(Mean::get))
    }
}

#[derive(Clone, Copy, Default)]
struct Mean {
    total: f64,
    count: f64,
}

impl Mean {
    fn add(&mut self, value: f64) {
        if value.is_finite() {
            self.total += value;
            self.count += 1.0;
        }
    }

    fn get(self) -> f64 {
        self.total / self.count
    }
}

/// The mean of the finite values; NaN if there are none.
pub fn mean(values: impl Iterator<Item = f64>) -> f64 {
    let mut mean = Mean::default();
    values.for_each(|value| mean.add(value));
    mean.get()
}

/// What the errors in one window are measured against.
pub struct Yardstick<'a> {
    pub actual: &'a [f64],
    benchmark: f64,
    scale: f64,
    root_square_scale: f64,
}

impl<'a> Yardstick<'a> {
    pub fn new(past: &Past, actual: &'a [f64], scale: Scale, benchmark: Benchmark) -> Self {
        let (count, average) = (past.origin() as f64, past.mean_before(past.origin(), past.origin()));
        let root_mean_square = |values: &[f64], centre: f64| {
            past.unit
                * (values.iter().map(|value| (value - centre).powi(2)).sum::<f64>() / (count - 1.0)).sqrt()
        };
        let (scale, root_square_scale) = match scale {
            Scale::Naive => (past.unit, root_mean_square(&past.differenced(1)[1..], 0.0)),
            Scale::Deviation => [root_mean_square(past.differenced(0), average); 2].into(),
        };
        let benchmark = past.last + if benchmark == Benchmark::Average { past.unit * average } else { 0.0 };
        Self { actual, benchmark, scale, root_square_scale }
    }

    pub fn score(&self, forecast: &Forecast, band: &ErrorQuantiles, habits: Habits) -> Scores {
        let mut point = forecast.path.clone();
        habits.keep(&mut point);
        let steps = || self.actual.iter().zip(&point).filter(|(actual, _)| !actual.is_nan());
        let over = |term: fn(f64, f64, f64) -> f64| {
            mean(steps().map(|(&actual, point)| term(actual - point, actual, actual - self.benchmark)))
        };
        let (me, mae, mse) = (over(|e, _, _| e), over(|e, _, _| e.abs()), over(|e, _, _| e * e));
        let log_ratio = over(|e, _, b| if (e / b).is_normal() { ln((e / b).abs()) } else { f64::NAN });
        Scores([
            self.prediction_score(forecast, band, habits),
            me,
            mae,
            mse,
            mse.sqrt() / self.root_square_scale,
            over(|e, actual, _| e / actual),
            over(|e, actual, _| (e / actual).abs()),
            mae / over(|_, _, b| b.abs()),
            (mse / over(|_, _, b| b * b)).sqrt(),
            (me / over(|_, _, b| b)).abs(),
            mae / self.scale,
            mse / (self.scale * self.scale),
            me * steps().count() as f64 / self.scale,
            libm::exp(log_ratio),
        ])
    }

    /// The mean of 1 − 2 |F(actual) − ½|, where a tie counts half.
    fn prediction_score(&self, forecast: &Forecast, band: &ErrorQuantiles, habits: Habits) -> f64 {
        const SAMPLE: usize = 50;
        static SLICES: LazyLock<Vec<Probability>> =
            LazyLock::new(|| middles(SAMPLE).map(Probability::new).collect());
        let errors: Vec<f64> = SLICES.iter().map(|slice| band.at(slice.score)).collect();
        let rounding = 1e-9 * self.scale;
        let steps = self.actual.iter().zip(&forecast.path).zip(&forecast.spread);
        mean(steps.filter(|((actual, _), _)| !actual.is_nan()).map(|((actual, path), spread)| {
            let excess = |error: &f64| habits.after(habits.last, path + spread * error) - actual;
            let below = errors.partition_point(|error| excess(error) < -rounding);
            let not_above =
                below + errors[below..].iter().take_while(|error| excess(error) <= rounding).count();
            1.0 - ((below + not_above) as f64 / SAMPLE as f64 - 1.0).abs()
        }))
    }
}

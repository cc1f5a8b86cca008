//! The conditions under which a forecast is made, on which the size of its error depends.

use super::spread::Errors;
use crate::features::{Factor, Lag, Run, Signals, Smooth, Term};
use crate::stats::{Seasons, mean, spacing};

/// Three volatilities, the forecast's level and its distance from the usual, its distance from the last seasons, the
/// step, and whether the day is off.
pub const CONDITIONS: usize = 8;
pub type Conditions = [f64; CONDITIONS];
/// What each condition adds to the logarithm of the size, until the errors say otherwise.
pub const EXPECTED_SLOPES: Conditions = [0.1, 0.15, 0.2, 0.0, 0.0, 0.0, 0.3, 0.0];

/// The share of the usual volatility that is added to each, so that a calm spell never promises certainty.
const CALM: f64 = 0.1;
/// A level further out than this many deviations tells no more of the error.
const EXTREME_LEVEL: f64 = 2.5;

/// The terms that conditions are read from: three volatilities and the typical value. There are none where the models
/// do not read the target.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Gauges {
    pub terms: Vec<Term>,
    /// Added to each volatility.
    pub floors: [f64; 3],
}

/// What is known of one forecast, beside the gauges.
#[derive(Clone, Copy)]
pub struct Circumstances {
    /// On the model's scale.
    pub forecast: f64,
    pub step: u32,
    pub position: i64,
    pub is_day_off: bool,
}

/// Each gauge's value in each of some rows.
pub struct Readings(Vec<Vec<f64>>);

impl Gauges {
    pub fn new(seasons: Seasons, target: &[f64]) -> Self {
        let (season, span) = (seasons.main, seasons.main.max(8));
        let swings = [(1, span), (season, span), (season, 8 * span)];
        let floor = |(period, _): (u32, u32)| {
            let pairs = target.iter().skip(period as usize).zip(target).step_by(spacing(target.len(), 500));
            let changes: Vec<f64> = pairs.map(|(new, old)| (new - old).abs()).collect();
            (CALM * mean(&changes).0).max(f64::MIN_POSITIVE)
        };
        let volatilities =
            swings.map(|(period, window)| Factor::target(Smooth::Swing { period, window }, Lag::ORIGIN));
        let typical =
            Factor::target(Smooth::SeasonalEma { period: season, seasons: 7 }, Lag::seasonal(season, 0));
        Self {
            terms: volatilities.into_iter().chain([typical]).map(Term::Single).collect(),
            floors: swings.map(floor),
        }
    }

    pub fn read(&self, signals: &Signals, runs: &[Run]) -> Readings {
        let read = |gauge: &Factor| {
            let mut values = vec![0.0; runs.iter().map(|run| run.count).sum()];
            gauge.fill(signals, runs, &mut values);
            values
        };
        Readings(self.terms.iter().flat_map(Term::factors).map(read).collect())
    }

    /// Those of the `at`-th row that was read, for a model with these errors.
    pub fn conditions(
        &self,
        readings: &Readings,
        at: usize,
        errors: &Errors,
        now: Circumstances,
    ) -> Conditions {
        let level = (now.forecast - errors.centre) / (errors.width + CALM * errors.size);
        let level = level.clamp(-EXTREME_LEVEL, EXTREME_LEVEL);
        let step = ln(f64::from(now.step) / errors.step);
        let mut conditions = [0.0, 0.0, 0.0, level, level.abs(), 0.0, step, f64::from(now.is_day_off)];
        if let [volatilities @ .., typical] = &readings.0[..] {
            for ((condition, volatility), floor) in conditions.iter_mut().zip(volatilities).zip(self.floors) {
                *condition = ln(volatility[at] / floor + 1.0);
            }
            conditions[5] = ln((now.forecast - typical[at]).abs() / errors.size + 1.0);
        }
        conditions.map(|condition| if condition.is_finite() { condition } else { 0.0 })
    }
}

/// Single precision is ample here, and twice as fast.
fn ln(value: f64) -> f64 {
    f64::from((value as f32).ln())
}

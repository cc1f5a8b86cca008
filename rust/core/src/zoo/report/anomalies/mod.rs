//! Anomalies. In: a zoo, and rows to score. Out: their fitted values, or the anomalous ones with their kinds and scores.
//!
//! `replay` forecasts each row from those before it. A row then has two residuals: the error of its forecast one step ahead, and its gap from a `rhythm` that follows
//! nothing quickly. `watch` passes them through layers that read earlier rows alone: `spikes` reads the errors, `level`
//! the moving average of the gaps and its change, and `scatter` the spread of both.

mod level;
mod replay;
mod rhythm;
mod running;
mod scatter;
mod spikes;
mod watch;

use super::by_term::Contribution;
use super::for_each_series;
use super::table::Value::{Float, Int, Text};
use super::table::{FLOATS, INTS, TEXTS, Table};
use crate::Result;
use crate::distribution::{Marginals, Probability};
use crate::features::{Dictionary, Run, number};
use crate::panel::Panel;
use crate::threads::Job;
use crate::zoo::model::{Forecaster, Forecasts, Method, Zoo};
use crate::zoo::options::Options;
use crate::zoo::series::names;
use crate::zoo::situations::Plan;
use replay::{Replay, nearest_models};
use rhythm::Gap;
use spikes::Band;
use watch::{Anomaly, watch};

/// A value is kept from later forecasts if it is so many times as far out as the edge of the band at this level.
const GROSS_SCORE: f64 = 1.5;
const GROSS_LEVEL: f64 = 99.0;
/// Each round finds one more row of a spike, and frees the rows that only seemed gross beside an earlier one.
const TAMING_ROUNDS: usize = 3;
/// More gross values in a row than this are a new level, which the lags must follow.
const LONGEST_SPIKE: usize = 2;
/// The first rows have too little history to be judged by: this many seasons, or a third of a short series.
const WARM_SEASONS: usize = 3;
/// An explanation names this many terms.
const NAMED_TERMS: usize = 3;

/// Where layers disagree, the first of these names the row.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum AnomalyKind {
    Stuck,
    Shift,
    Noise,
    Drift,
    Spike,
}

impl AnomalyKind {
    fn name(self) -> &'static str {
        match self {
            Self::Stuck => "stuck",
            Self::Shift => "shift",
            Self::Noise => "noise",
            Self::Drift => "drift",
            Self::Spike => "spike",
        }
    }
}

/// One row, as the layers see it.
#[derive(Clone, Copy)]
struct Reading {
    /// Its place among the forecasts.
    at: usize,
    row: usize,
    actual: f64,
    band: Band,
    /// The error of the forecast, and the gap from the baseline, both on the models' scale.
    error: f64,
    gap: Gap,
}

/// What one layer finds in one row.
#[derive(Clone, Copy)]
struct Alarm {
    kind: AnomalyKind,
    /// Standard deviations, over those that raise an alarm.
    score: f64,
    /// For a shift or a drift, the gap from the baseline that the series had before.
    earlier_gap: Option<f64>,
}

impl Zoo {
    /// Scores each series' rows from its position in `first_positions` on, or all if that is empty.
    pub fn anomalies(&self, panel: &Panel, first_positions: &[i64], level: f64, job: &Job) -> Result<Table> {
        let numbers = ["actual", "expected", "lo", "hi", "score"].map(|name| (name, FLOATS));
        let headings = [&numbers[..], &[("explanation", TEXTS), ("kind", TEXTS), ("event", INTS)]].concat();
        for_each_series(panel, &headings, job, |table, index| {
            let mut replay = self.replay(panel, index, false, job)?;
            let forecasts = tamed_forecasts(&mut replay);
            let readings = readings(&replay, &forecasts, &self.explained(&replay, job)?, level);
            let history = &replay.adjusted.history;
            let mut found = watch(&readings, &history.recorded, &replay.rhythm, 1.0 - level / 100.0);
            let first = first_positions.get(index).copied().unwrap_or(i64::MIN);
            found.retain(|anomaly| history.position(anomaly.reading.row) >= first);
            let forecaster = replay.forecaster();
            for anomaly in &found {
                let Anomaly { reading, alarm, event, .. } = anomaly;
                let band = shown_band(anomaly, &replay, &forecasts).above(forecasts.limits.support[0]);
                let text = explanation(anomaly, reading.actual > band.expected, &replay, &forecaster);
                let numbers = [reading.actual, band.expected, band.low, band.high, alarm.score].map(Float);
                let others = [Text(&text), Text(alarm.kind.name()), Int(1 + event - found[0].event)];
                table.push(index, Some(history.position(reading.row)), numbers.into_iter().chain(others));
            }
            Ok(())
        })
    }

    /// What predictors explain of each row, on the models' scale, by models that never read the target.
    fn explained(&self, replay: &Replay, job: &Job) -> Result<Vec<f64>> {
        let Replay { model, adjusted, trained, .. } = replay;
        let mut explained = vec![0.0; adjusted.history.rows()];
        if replay.rhythm.is_intermittent || trained.history.predictors.iter().all(|values| values.is_empty())
        {
            return Ok(explained);
        }
        let mut options = Options { target_offsets: false, ..self.options.clone() };
        options.dictionaries.retain(|dictionary| *dictionary != Dictionary::Trend);
        let plan = Plan::next_step(&model.profile, replay.set.plan.availability.without_holes());
        let method = Method { options: &options, ..self.method(job) };
        let set = method.models(&trained.history, &model.profile, plan)?.0;
        let (rows, models) = nearest_models(&set, &adjusted.history).unwrap_or_default();
        let sums =
            Forecaster::new(model, &set, &options, adjusted, model.profile.stride()).sums(&rows, &models);
        explained.fill(f64::NAN);
        rows.iter().zip(sums).for_each(|(run, sum)| explained[run.row] = sum);
        Ok(explained)
    }
}

/// The band of each forecast at `level`.
fn bands(forecasts: &Forecasts, level: f64) -> impl Iterator<Item = Band> {
    let probabilities = [0.5 - level / 200.0, 0.5, 0.5 + level / 200.0].map(Probability::new);
    (0..forecasts.steps.len()).map(move |at| {
        let mut quantiles = [0.0; 3];
        forecasts.quantiles(at, &probabilities, &mut quantiles);
        Band { low: quantiles[0], expected: quantiles[1], high: quantiles[2] }
    })
}

/// A spike would spoil the forecasts after it, so lags read its own forecast in its place.
fn tamed_forecasts(replay: &mut Replay) -> Forecasts {
    let untamed = replay.adjusted.history.observed.to_vec();
    let (mut forecasts, mut is_tamed) = (replay.forecasts(), vec![false; replay.rows.len()]);
    for _ in 0..TAMING_ROUNDS {
        let is_out =
            |(at, band): (usize, Band)| band.score(replay.actual(at, &forecasts)).abs() > GROSS_SCORE;
        let is_gross: Vec<bool> = bands(&forecasts, GROSS_LEVEL).enumerate().map(is_out).collect();
        let should_tame = |at: usize| {
            let before = || at.saturating_sub(LONGEST_SPIKE)..at;
            let has_sound_lags = before().all(|earlier| is_tamed[earlier] || !is_gross[earlier]);
            is_gross[at] && has_sound_lags && !before().all(|earlier| is_gross[earlier])
        };
        let chosen: Vec<bool> = (0..is_gross.len()).map(should_tame).collect();
        if !chosen.contains(&true) && !is_tamed.contains(&true) {
            break;
        }
        let mut values = untamed.clone();
        for (at, run) in replay.rows.iter().enumerate().filter(|(at, _)| chosen[*at]) {
            values[run.row] = forecasts.guarded(at);
        }
        replay.read_from(values);
        (forecasts, is_tamed) = (replay.forecasts(), chosen);
    }
    forecasts
}

fn readings(replay: &Replay, forecasts: &Forecasts, explained: &[f64], level: f64) -> Vec<Reading> {
    let profile = &replay.model.profile;
    let scaled = profile.scale.forward_all(&replay.values);
    let unexplained: Vec<f64> =
        scaled.iter().zip(explained).map(|(value, explained)| value - explained).collect();
    let gaps = rhythm::gaps(&unexplained, &replay.rhythm);
    let seasons = (WARM_SEASONS * profile.seasons.main as usize).max(profile.seasons.longest() as usize);
    let warm = seasons.min(profile.rows / WARM_SEASONS);
    let reading = |(at, band): (usize, Band)| {
        let row = replay.rows[at].row;
        let expected =
            replay.adjusted.restoration(row).change.undo(band.expected / forecasts.steps[at].capacity);
        let error = scaled[row] - profile.scale.forward(expected);
        Reading { at, row, actual: replay.actual(at, forecasts), band, error, gap: gaps[row] }
    };
    let is_judged = |reading: &Reading| reading.row >= warm && reading.band.expected.is_finite();
    bands(forecasts, level).enumerate().map(reading).filter(is_judged).collect()
}

/// A shift or a drift is measured from where the series would have been without it.
fn shown_band(anomaly: &Anomaly, replay: &Replay, forecasts: &Forecasts) -> Band {
    let Anomaly { reading: Reading { at, row, gap, .. }, alarm, band, .. } = *anomaly;
    let Some(earlier_gap) = alarm.earlier_gap else { return band };
    let scale = replay.model.profile.scale;
    let without = scale.inverse(scale.forward(replay.values[row]) - gap.wild - gap.size + earlier_gap);
    let expected = replay.adjusted.restoration(row).change.apply(without) * forecasts.steps[at].capacity;
    band.moved(expected - band.expected)
}

fn explanation(anomaly: &Anomaly, is_above: bool, replay: &Replay, forecaster: &Forecaster) -> String {
    let (side, at) = (if is_above { "above" } else { "below" }, anomaly.reading.at);
    match anomaly.alarm.kind {
        AnomalyKind::Stuck => "the same value as before, which this series seldom repeats".into(),
        AnomalyKind::Noise => "more scattered than this series usually is".into(),
        AnomalyKind::Shift => format!("{side} the level that it had until a sudden step"),
        AnomalyKind::Drift => format!("{side} the level that it has slowly left"),
        AnomalyKind::Spike => match &main_terms(forecaster, replay.models[at], replay.rows[at])[..] {
            [] => format!("{side} its usual value"),
            terms => format!("{side} the value expected when {}", terms.join(", ")),
        },
    }
}

/// The terms that the expected value owes most to, each with its value.
fn main_terms(forecaster: &Forecaster, model: usize, run: Run) -> Vec<String> {
    let names = names(forecaster.adjusted.history.schema, forecaster.adjusted.history.target_index);
    let parts = forecaster.contributions(model, run).zip(&forecaster.set.models[model].sum.parts);
    let mut terms: Vec<(f64, Contribution)> =
        parts.map(|(each, part)| ((part.coefficient * part.standard_deviation).abs(), each)).collect();
    terms.retain(|(size, _)| *size > 0.0);
    terms.sort_by(|one, other| other.0.total_cmp(&one.0));
    let scale = forecaster.model.profile.scale;
    let shown = |(_, each): &(f64, Contribution)| {
        let value = if each.term.follows_level() { scale.inverse(each.value) } else { each.value };
        format!("{} is {}", names.term(&each.term), number(value, 4))
    };
    terms.iter().take(NAMED_TERMS).map(shown).collect()
}

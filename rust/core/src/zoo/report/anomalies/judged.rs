//! A series' rows, each passed through the layers, and the anomalous ones in the target's units and in words.

use super::super::by_term::Contribution;
use super::gaps::{Gap, gaps};
use super::layers::{Alarm, Kind, Layers, Reading};
use super::record::Tolerance;
use super::replay::Replay;
use crate::distribution::{Marginals, Probability};
use crate::features::{Run, number};
use crate::stats::within;
use crate::zoo::model::{Forecaster, Forecasts};
use crate::zoo::series::{Scale, names};

/// The first rows have too little history to be judged by: this many seasons, or a third of a short series.
const WARM_SEASONS: usize = 3;
/// Alarms are one event if no more than this part of a day lies between them.
const EVENT_PAUSE: usize = 8;
/// Nights and closed days do not end an event. A series that rests in over this share of its rows has no other calm.
const MOSTLY_AT_REST: f64 = 0.8;
/// The noise in the root of a count is at least this, so that a rare sale is no surprise.
const LEAST_ROOT_NOISE: f64 = 0.35;
/// A leap with a higher score is a fault beyond doubt.
const GROSS_SCORE: f64 = 2.0;
/// A score that stands for a value where nothing has ever varied.
const MOST_SCORE: f64 = 1e9;
/// An explanation names this many terms.
const NAMED_TERMS: usize = 3;

#[derive(Clone, Copy)]
pub struct Anomaly {
    /// Its place among the replay's rows.
    at: usize,
    pub position: i64,
    pub alarm: Alarm,
    pub actual: f64,
    /// The expected value, between the edges of its band.
    pub band: [f64; 3],
    /// Counts the runs of anomalies.
    pub event: usize,
}

pub struct Judged<'a> {
    pub anomalies: Vec<Anomaly>,
    /// Whether the last event may yet go on.
    pub is_open: bool,
    forecaster: Forecaster<'a>,
    replay: &'a Replay<'a>,
}

impl<'a> Judged<'a> {
    /// `explained` is what predictors explain of each row. Only anomalies that are `wanted` count.
    pub fn new(replay: &'a Replay, explained: &[f64], level: f64, wanted: impl Fn(&Anomaly) -> bool) -> Self {
        let (forecaster, likeness, history) =
            (replay.forecaster(), &replay.likeness, &replay.adjusted.history);
        let forecasts = replay.forecasts(&forecaster);
        let view = View::new(replay, &forecasts, explained, level);
        let mut layers =
            Layers::new(likeness, Tolerance { rate: 1.0 - level / 100.0, least_noise: view.least_noise });
        let (profile, pause) = (&replay.model.profile, likeness.part_of_a_day(EVENT_PAUSE));
        let seasons = (WARM_SEASONS * likeness.season).max(profile.seasons.longest() as usize);
        let warm = seasons.min(profile.rows / WARM_SEASONS);

        let (mut anomalies, mut calm_rows, mut last_leap) = (Vec::<Anomaly>::new(), 0, 0);
        let (mut is_gross, mut resting_rows) = (vec![false; history.rows()], 0.0);
        for (at, &Run { row, .. }) in replay.rows.iter().enumerate() {
            let (mut reading, actual) = (view.reading(at), replay.actual(at, &forecasts));
            resting_rows += f64::from(reading.rests);
            // A forecast that reads a fault of a day or a week before is no guide.
            if [1, 7].iter().any(|seasons| {
                likeness.earlier(row, seasons * likeness.season).is_some_and(|other| is_gross[other])
            }) {
                reading.band_score = 0.0;
            }
            let anomaly = |alarm: Alarm| {
                let (alarm, band) =
                    (Alarm { score: alarm.score.min(MOST_SCORE), ..alarm }, view.band(at, alarm));
                Anomaly { at, position: history.position(row), alarm, actual, band, event: 0 }
            };
            let Some(anomaly) = layers.read(&reading).filter(|_| row >= warm).map(anomaly).filter(&wanted)
            else {
                calm_rows += usize::from(!reading.rests || resting_rows > MOSTLY_AT_REST * at as f64);
                continue;
            };
            is_gross[row] = anomaly.alarm.is_leap && anomaly.alarm.score > GROSS_SCORE && likeness.season > 1;
            // A leap within a fault that has settled is a fault of its own.
            let is_new = calm_rows > pause || (anomaly.alarm.is_leap && at - last_leap > pause.max(3));
            if is_new || anomaly.alarm.is_leap {
                last_leap = at;
            }
            let event = anomalies.last().map_or(0, |last| last.event + usize::from(is_new));
            anomalies.push(Anomaly { event, ..anomaly });
            calm_rows = 0;
        }
        Self { anomalies, is_open: calm_rows <= pause, forecaster, replay }
    }

    pub fn explanation(&self, anomaly: &Anomaly) -> String {
        let side = if anomaly.alarm.is_above { "above" } else { "below" };
        match anomaly.alarm.kind {
            Kind::Stuck => "the same value as before, which this series seldom repeats".into(),
            Kind::Noise => "more scattered than this series usually is".into(),
            Kind::Shift => format!("{side} the level that it had until a sudden step"),
            Kind::Drift => format!("{side} the level that it has slowly left"),
            Kind::Spike => match &self.main_terms(anomaly.at)[..] {
                terms @ [_, ..] if anomaly.alarm.usual_gap.is_none() => {
                    format!("{side} the value expected when {}", terms.join(", "))
                }
                _ => format!("{side} the value expected when compared with earlier rows"),
            },
        }
    }

    /// The terms that the expected value owes most to, each with its value.
    fn main_terms(&self, at: usize) -> Vec<String> {
        let (forecaster, model) = (&self.forecaster, self.replay.models[at]);
        let names = names(forecaster.adjusted.history.schema, forecaster.adjusted.history.target_index);
        let parts = forecaster
            .contributions(model, self.replay.rows[at])
            .zip(&forecaster.set.models[model].sum.parts);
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
}

/// A replay on the scale on which its gaps are taken.
struct View<'a> {
    replay: &'a Replay<'a>,
    forecasts: &'a Forecasts,
    probabilities: [Probability; 3],
    scale: Scale,
    least_noise: f64,
    /// Both are without what predictors explain.
    values: Vec<f64>,
    gaps: Vec<Gap>,
}

impl<'a> View<'a> {
    fn new(replay: &'a Replay, forecasts: &'a Forecasts, explained: &[f64], level: f64) -> Self {
        let (profile, are_counts) = (&replay.model.profile, replay.hindsight.are_counts);
        let own = if replay.likeness.is_sub_daily() {
            // Machines' metrics rest near 0 and burst, where a logarithm would make much of nothing.
            Scale::Linear
        } else {
            profile.scale
        };
        let scale = if are_counts && own == Scale::Linear { Scale::Sqrt } else { own };
        let unexplained = |scale: Scale| {
            let mut values = scale.forward_all(&replay.values);
            values
                .iter_mut()
                .zip(explained)
                .for_each(|(value, explained)| *value -= scale.forward(*explained));
            values
        };
        let least_noise =
            if are_counts && scale == Scale::Sqrt { LEAST_ROOT_NOISE } else { replay.least_noise(scale) };
        let (scaled, values) = (unexplained(scale), unexplained(own));
        let gaps = gaps(&scaled, &replay.likeness, least_noise);
        // About half of the rows beyond a band turn out to be no leap from the rows before.
        let tail = (1.0 - level / 100.0).min(0.49);
        let probabilities = [tail, 0.5, 1.0 - tail].map(Probability::new);
        Self { replay, forecasts, probabilities, scale, least_noise, values, gaps }
    }

    fn forecast(&self, at: usize) -> [f64; 3] {
        let mut quantiles = [0.0; 3];
        self.forecasts.quantiles(at, &self.probabilities, &mut quantiles);
        quantiles
    }

    fn reading(&self, at: usize) -> Reading {
        let Self { replay, scale, .. } = self;
        let (row, recorded) = (replay.rows[at].row, &replay.adjusted.history.recorded);
        let ([low, expected, high], actual) = (self.forecast(at), replay.actual(at, self.forecasts));
        let room = if actual > expected { high - expected } else { expected - low };
        let ordinary =
            replay.adjusted.restoration(row).change.undo(expected / self.forecasts.steps[at].capacity);
        let repeats = |row: usize| row > 0 && recorded[row] == recorded[row - 1];
        let rested = || replay.likeness.earlier(row, replay.likeness.season).is_some_and(repeats);
        Reading {
            value: self.values[row],
            gap: self.gaps[row],
            error: scale.forward(replay.values[row]) - scale.forward(ordinary),
            band_score: (actual - expected).abs() / room.max(f64::MIN_POSITIVE),
            recorded: recorded[row],
            repeats: repeats(row),
            rests: repeats(row) && replay.likeness.season > 1 && rested(),
        }
    }

    /// The forecast's band, moved to where the series would have been without its fault.
    fn band(&self, at: usize, alarm: Alarm) -> [f64; 3] {
        let (band, row) = (self.forecast(at), self.replay.rows[at].row);
        let Some(usual_gap) = alarm.usual_gap.filter(|_| !self.gaps[row].size.is_nan()) else { return band };
        let usual = self.scale.forward(self.replay.values[row]) - self.gaps[row].size + usual_gap;
        let expected = self.replay.adjusted.restoration(row).change.apply(self.scale.inverse(usual));
        let moved = expected * self.forecasts.steps[at].capacity - band[1];
        let mut band = band.map(|value| value + moved);
        if alarm.kind == Kind::Spike {
            // The forecast's band held it, so it is a record that it has passed.
            let reach = (self.replay.actual(at, self.forecasts) - band[1]).abs() / alarm.score;
            band = [band[0].max(band[1] - reach), band[1], band[2].min(band[1] + reach)];
        }
        band.map(|value| within(value, [self.forecasts.guards.support[0], f64::INFINITY]))
    }
}

//! Anomalies. In: a zoo, and rows to score. Out: their fitted values, the anomalous ones, or the events that those make.
//!
//! `replay` forecasts each row from those before it. `gaps` compares it with the like rows that `likeness` finds, which follow
//! nothing quickly. `layers` read errors and gaps row by row, and `departures` over windows. Each signal is held against
//! its own `record`, so an alarm is for what the series has not done before. `judged` puts that together.

mod departures;
mod gaps;
mod judged;
mod layers;
mod likeness;
mod record;
mod replay;
mod stillness;

use super::for_each_series;
use super::table::Value::{Float, Int, Position, Text};
use super::table::{FLOATS, INTS, TEXTS, Table};
use crate::Result;
use crate::features::number;
use crate::panel::Panel;
use crate::threads::Job;
use crate::zoo::model::Zoo;
use judged::{Anomaly, Judged};
use layers::Kind;

/// What counts as an event.
#[derive(Debug, Clone, Copy)]
pub struct Alerting {
    pub level: f64,
    /// Whether values above the expected one count, and those below.
    pub above: bool,
    pub below: bool,
    /// An event opens once it has so many anomalous rows.
    pub min_steps: usize,
}

impl Zoo {
    /// Scores each series' rows from its position in `first_positions` on, or all if that is empty.
    pub fn anomalies(&self, panel: &Panel, first_positions: &[i64], level: f64, job: &Job) -> Result<Table> {
        let numbers = ["actual", "expected", "lo", "hi", "score"].map(|name| (name, FLOATS));
        let headings = [&numbers[..], &[("explanation", TEXTS), ("kind", TEXTS), ("event", INTS)]].concat();
        for_each_series(panel, &headings, job, |table, index| {
            let replay = self.replay(panel, index, false, job)?;
            let judged = Judged::new(&replay, &self.explained(&replay, job)?, level, |_| true);
            let first = first_positions.get(index).copied().unwrap_or(i64::MIN);
            let found = &judged.anomalies[judged.anomalies.partition_point(|each| each.position < first)..];
            for anomaly in found {
                let &Anomaly { position, alarm, actual, band: [low, expected, high], event, .. } = anomaly;
                let text = judged.explanation(anomaly);
                let numbers = [actual, expected, low, high, alarm.score].map(Float);
                let others = [Text(&text), Text(alarm.kind.name()), Int(1 + event - found[0].event)];
                table.push(index, Some(position), numbers.into_iter().chain(others));
            }
            Ok(())
        })
    }

    /// Each series' events that reach its position in `first_positions`, and the one before those.
    ///
    /// Its position is the one that raised it. `resumed` is its first alarm from both of those on, or beyond its `last`.
    pub fn events(
        &self,
        panel: &Panel,
        first_positions: &[i64],
        alerting: Alerting,
        job: &Job,
    ) -> Result<Table> {
        let positions = ["resumed", "last", "is_open"].map(|name| (name, INTS));
        let headings =
            [&positions[..], &[("kind", TEXTS), ("score", FLOATS), ("explanation", TEXTS)]].concat();
        for_each_series(panel, &headings, job, |table, index| {
            let (replay, first) = (
                self.replay(panel, index, false, job)?,
                first_positions.get(index).copied().unwrap_or(i64::MIN),
            );
            let wanted = |each: &Anomaly| if each.alarm.is_above { alerting.above } else { alerting.below };
            let judged = Judged::new(&replay, &self.explained(&replay, job)?, alerting.level, wanted);
            let events: Vec<_> = judged.anomalies.chunk_by(|one, next| one.event == next.event).collect();
            let earlier = events.partition_point(|rows| rows[rows.len() - 1].position < first);
            for (place, rows) in events.iter().enumerate().skip(earlier.saturating_sub(1)) {
                let from = |position: i64| rows.iter().map(|each| each.position).find(|&own| own >= position);
                let Some(raised) = rows.get(alerting.min_steps.max(1) - 1).map(|each| each.position) else {
                    continue;
                };
                let (last, telling) = (rows[rows.len() - 1].position, most_telling(rows));
                let resumed = from(raised.max(first)).unwrap_or(last + 1);
                let is_open = judged.is_open && place + 1 == events.len();
                let [actual, expected] = [telling.actual, telling.band[1]].map(|value| number(value, 4));
                let text = format!("{actual} where {expected} was expected: {}", judged.explanation(telling));
                let score = rows.iter().map(|each| each.alarm.score).fold(0.0, f64::max);
                let values = [Position(resumed), Position(last), Int(usize::from(is_open))];
                let finding = [Text(telling.alarm.kind.name()), Float(score), Text(&text)];
                table.push(index, Some(raised), values.into_iter().chain(finding));
            }
            Ok(())
        })
    }
}

/// The row that lies furthest out, among those of the commonest kind. Any lasting fault begins as a spike.
fn most_telling(rows: &[Anomaly]) -> &Anomaly {
    let mut counts = [0; Kind::Spike as usize + 1];
    rows.iter()
        .filter(|each| each.alarm.kind != Kind::Spike)
        .for_each(|each| counts[each.alarm.kind as usize] += 1);
    let weight =
        |each: &Anomaly| (counts[each.alarm.kind as usize], (each.actual - each.band[1]).abs().to_bits());
    rows.iter().max_by_key(|each| weight(each)).expect("an event has rows")
}

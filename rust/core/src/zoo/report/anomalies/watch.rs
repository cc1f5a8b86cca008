//! Passes each row through all the layers, and names what they find.

use super::level::LevelWatch;
use super::rhythm::Rhythm;
use super::scatter::{NoiseWatch, StuckWatch};
use super::spikes::{Band, SpikeWatch};
use super::{Alarm, AnomalyKind, Reading};
use crate::distribution::Probability;

/// An alarm of any kind but a spike lasts for many rows, so chance raises one this many times as rarely.
const LASTING_RARITY: f64 = 10.0;
/// A lower level than goes with this rate loosens the spikes alone.
const LASTING_RATE: f64 = 0.001;
/// Alarms are one event if no more than this share of a day lies between them.
const EVENT_PAUSE: usize = 8;

pub struct Anomaly {
    pub reading: Reading,
    pub alarm: Alarm,
    pub band: Band,
    /// Counts the runs of anomalies.
    pub event: usize,
}

/// `recorded` has the value of every row. `rate` is the share of ordinary rows that may be taken for spikes.
pub fn watch(readings: &[Reading], recorded: &[f64], rhythm: &Rhythm, rate: f64) -> Vec<Anomaly> {
    let fence = -Probability::new(rate.min(LASTING_RATE) / LASTING_RARITY / 2.0).score;
    let (mut levels, mut noise) = (LevelWatch::new(rhythm, fence), NoiseWatch::new(rhythm, fence));
    let (mut stuck, mut spikes) = (StuckWatch::default(), SpikeWatch::new(rate, recorded.len()));
    let repeats = |row: usize| row > 0 && recorded[row] == recorded[row - 1];
    let pause = if rhythm.is_yearly { 0 } else { rhythm.season / EVENT_PAUSE };
    let mut found: Vec<Anomaly> = Vec::new();
    let mut calm_rows = 0;
    for &reading in readings {
        let Reading { row, band, error, gap, .. } = reading;
        let rests = rhythm.season > 1 && rhythm.earlier(row, rhythm.season).is_some_and(repeats);
        let mut alarm = stuck.read(repeats(row), rests, fence);
        // Nights and closed days would water down what is usual, and cut an event into days.
        let is_at_rest = rests && repeats(row);
        if alarm.is_none() && !is_at_rest && !(gap.size + error).is_nan() {
            let roughness = noise.roughness;
            let noisy = noise.read(error, gap.size);
            alarm = levels
                .read(gap.size + if rhythm.is_intermittent { 0.0 } else { gap.wild }, roughness)
                .into_iter()
                .chain(noisy)
                .min_by_key(|alarm| alarm.kind);
        }
        let corrected = spikes.corrected(band);
        if let Some(score) = spikes.read(&reading, alarm.map(|alarm| alarm.kind), rhythm)
            && alarm.is_none_or(|alarm| {
                matches!(alarm.kind, AnomalyKind::Shift | AnomalyKind::Drift) && score > alarm.score
            })
        {
            alarm = Some(Alarm { kind: AnomalyKind::Spike, score, earlier_gap: None });
        }
        let Some(alarm) = alarm else {
            calm_rows += usize::from(!is_at_rest);
            continue;
        };
        let event = found.last().map_or(0, |last| last.event + usize::from(calm_rows > pause));
        calm_rows = 0;
        found.push(Anomaly { reading, alarm, band: corrected, event });
    }
    found
}

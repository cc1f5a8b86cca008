//! What each row is asked: has the series leapt, lain, varied or stood still like this before?

use super::departures::{Departure, Departures, Window};
use super::gaps::{Gap, LATEST, LONGEST_SPIKE, outside};
use super::likeness::Likeness;
use super::record::{Record, Tolerance};
use super::stillness::{Constancy, Repeats};
use crate::stats::within;

/// A lower level than goes with this rate loosens the leaps alone, whose record then gives way to the forecast's band.
/// The other signals are ten times as strict.
const LOOSEST_RATE: f64 = 0.001;
/// A drift is a mean over these multiples of the rows that show a level, and is learnt so many of those late.
const DRIFT_LEVELS: [usize; 2] = [1, 3];
const DRIFT_DELAY: usize = 14;
/// Noise is measured over a day, but over no fewer and no more rows than these.
const NOISE_ROWS: [usize; 2] = [21, 48];
/// In it one change counts as no more than so many usual ones, so that a spike is no noise.
const MOST_CHANGE: f64 = 8.0;
/// A row is mistimed if what came early or late explains so many usual changes of its gap.
const MISTIMED: f64 = 4.0;

/// Where layers disagree, the first of these names the row.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Stuck,
    Shift,
    Noise,
    Drift,
    Spike,
}

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Stuck => "stuck",
            Self::Shift => "shift",
            Self::Noise => "noise",
            Self::Drift => "drift",
            Self::Spike => "spike",
        }
    }
}

/// One row, without its effects and what its predictors explain.
#[derive(Clone, Copy)]
pub struct Reading {
    pub value: f64,
    pub gap: Gap,
    /// That of the forecast one step ahead: on the gap's scale, and in halves of the forecast's band.
    pub error: f64,
    pub band_score: f64,
    /// Whether the value is that of the row before, and whether it was a season ago too, as at night.
    pub repeats: bool,
    pub rests: bool,
    /// The value as the table has it.
    pub recorded: f64,
}

#[derive(Clone, Copy)]
pub struct Alarm {
    pub kind: Kind,
    /// It is over 1.
    pub score: f64,
    /// The gap that was to be expected, unless it is the forecast that was missed.
    pub usual_gap: Option<f64>,
    /// Whether the row leapt, even if within a longer fault.
    pub is_leap: bool,
    pub is_above: bool,
}

pub struct Layers {
    level_rows: usize,
    stuck: Repeats,
    constancy: Constancy,
    /// For single rows: leaps that neither the forecast nor the season foresaw, gaps, and values.
    spikes: [Record; 3],
    spike_rows: usize,
    gaps: Departures,
    values: Departures,
    noise: Departures,
    /// The level of the gaps before the last departure, and the rows since it held.
    left: (f64, usize),
    rows: f64,
    mean_value: f64,
    mean_change: f64,
    last_value: f64,
    last_gap: f64,
}

impl Layers {
    pub fn new(likeness: &Likeness, tolerance: Tolerance) -> Self {
        let (level_rows, rate) = (likeness.level_rows(), tolerance.rate.min(LOOSEST_RATE) / 10.0);
        let strict = Tolerance { rate, ..tolerance };
        let loose = Tolerance {
            rate: (tolerance.rate * (tolerance.rate / LOOSEST_RATE).max(1.0)).min(0.5),
            ..tolerance
        };
        let window = |width: usize, is_step: bool| Window { width, is_step, delay: width };
        // Over more than a third of a day, a drift would look like a step.
        let widths =
            || (1..).map(|power| 3usize.pow(power)).take_while(|&width| width <= (level_rows / 3).max(9));
        let quick = |is_step: bool| widths().map(move |width| window(width, is_step));
        let slow = DRIFT_LEVELS
            .map(|levels| Window { delay: DRIFT_DELAY * level_rows, ..window(levels * level_rows, false) });
        Self {
            level_rows,
            stuck: Repeats::new(rate),
            constancy: Constancy::new(level_rows),
            spikes: [loose, strict, strict].map(|tolerance| Record::new(tolerance, 1)),
            spike_rows: 0,
            gaps: Departures::new(quick(true).chain(quick(false)).chain(slow), level_rows, strict),
            values: Departures::new(quick(false), level_rows, strict),
            noise: Departures::new(
                [window(level_rows.clamp(NOISE_ROWS[0], NOISE_ROWS[1]), false)],
                level_rows,
                strict,
            ),
            left: (0.0, usize::MAX),
            rows: 0.0,
            mean_value: 0.0,
            mean_change: 0.0,
            last_value: 0.0,
            last_gap: 0.0,
        }
    }

    pub fn read(&mut self, reading: &Reading) -> Option<Alarm> {
        let moved = self.constancy.read(reading.recorded);
        let alarm = self.read_varying(reading);
        moved.or(alarm)
    }

    fn read_varying(&mut self, reading: &Reading) -> Option<Alarm> {
        let stuck = self.stuck.read(reading);
        // Nights and closed days would water down what is usual, and cut an event into days.
        if stuck.is_some() || reading.rests || !(reading.gap.size + reading.error).is_finite() {
            return stuck;
        }
        self.rows += 1.0;
        let beyond = outside(reading.gap.size, reading.gap.leeway);
        let is_mistimed = (reading.gap.size - beyond).abs() > MISTIMED * self.mean_change;
        let spike = self.spike(reading, if is_mistimed { beyond } else { reading.gap.size });
        self.spike_rows = if spike.is_some() { self.spike_rows + 1 } else { 0 };
        // A spike would stay in the means after it, and so would a job that ran a little late.
        let is_lone = (1..=LONGEST_SPIKE).contains(&self.spike_rows) || is_mistimed;
        let (value, gap) =
            if is_lone { (self.last_value, reading.gap.level) } else { (reading.value, reading.gap.size) };
        let found = [self.level(value, gap), self.noise(reading.gap.size), spike];
        let alarm = found.into_iter().flatten().min_by_key(|alarm| alarm.kind)?;
        Some(Alarm { is_leap: spike.is_some() && alarm.kind != Kind::Noise, ..alarm })
    }

    fn spike(
        &mut self,
        &Reading { value, gap, error, band_score, .. }: &Reading,
        gap_in_time: f64,
    ) -> Option<Alarm> {
        let [leaps, gaps, values] = &mut self.spikes;
        let (earlier_level, rows_since) = self.left;
        // The way back from a departure is no leap.
        let other = if rows_since < LATEST { earlier_level } else { gap.level };
        let leap =
            outside(gap.size, [gap.leeway[0] + gap.level.min(other), gap.leeway[1] + gap.level.max(other)]);
        // A forecast also errs where its lags hold an old fault, and a gap where the season has moved.
        let unforeseen = if error == 0.0 { 0.0 } else { within(leap / error, [0.0, 1.0]) };
        let mut score = leaps.score(unforeseen * error).min(band_score);
        leaps.learn(unforeseen * error);
        if rows_since > 0 && self.rows > 1.0 {
            for (record, size) in [(gaps, gap_in_time), (values, value - self.mean_value)] {
                score = score.max(record.score(size));
                record.learn(size);
            }
        }
        let usual_gap = (band_score <= 1.0).then_some(0.0);
        let is_above = if usual_gap.is_some() { gap.size > 0.0 } else { error > 0.0 };
        (score > 1.0).then_some(Alarm { kind: Kind::Spike, score, usual_gap, is_leap: true, is_above })
    }

    fn level(&mut self, value: f64, gap: f64) -> Option<Alarm> {
        self.last_value = value;
        self.mean_value += (value - self.mean_value) / self.rows;
        let of_gaps = self.gaps.read(gap);
        self.left = of_gaps.map_or((self.left.0, self.left.1.saturating_add(1)), |found| (found.from, 0));
        // Values have a season, so only the gaps can tell how long a departure lasts.
        let of_values = self.values.read(value - self.mean_value).filter(|found| found.rows <= found.width);
        let Departure { width, is_sudden, score, from, size, .. } = of_gaps.or(of_values)?;
        let kind = if is_sudden || width < self.level_rows { Kind::Shift } else { Kind::Drift };
        Some(Alarm { kind, score, usual_gap: Some(from), is_leap: false, is_above: size > 0.0 })
    }

    fn noise(&mut self, gap: f64) -> Option<Alarm> {
        let most = if self.mean_change > 0.0 { MOST_CHANGE * self.mean_change } else { f64::INFINITY };
        let change = (gap - self.last_gap).abs().min(most);
        self.last_gap = gap;
        self.mean_change += (change - self.mean_change) / self.rows;
        let found = self.noise.read(change - self.mean_change).filter(|found| found.size > 0.0)?;
        Some(Alarm {
            kind: Kind::Noise,
            score: found.score,
            usual_gap: None,
            is_leap: false,
            is_above: gap > 0.0,
        })
    }
}

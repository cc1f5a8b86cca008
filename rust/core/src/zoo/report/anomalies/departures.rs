//! Stretches in which a signal's mean lies where it has not been before.

use super::record::{Record, Tolerance};
use crate::stats::ramp;

/// A departure holds until this share of it is left, so that noise does not split it into many.
const HOLD: f64 = 1.0 / 3.0;
/// A window shows a departure clearly if that is so many of its standard deviations.
const CLEAR: f64 = 6.0;
/// A step with this score raises no alarm, but shows that a departure which is found later came suddenly.
const HINT_SCORE: f64 = 0.6;
/// A signal counts as a random walk from where its slow changes have the first share of a walk's variance, and fully
/// from the second.
const RANDOM_WALK: [f64; 2] = [0.25, 0.6];

/// A mean over the latest rows, and what it is measured from.
#[derive(Clone, Copy)]
pub struct Window {
    pub width: usize,
    /// Whether it is measured from the rows just before it, and not from 0.
    pub is_step: bool,
    /// It is learnt so many rows late, or what grows slowly would pass for usual as it grew.
    pub delay: usize,
}

#[derive(Clone, Copy)]
pub struct Departure {
    /// That of the window that found it.
    pub width: usize,
    /// Where the signal was before, and how far it has gone from there.
    pub from: f64,
    pub size: f64,
    pub is_sudden: bool,
    /// The highest so far.
    pub score: f64,
    pub rows: usize,
    /// The fewest rows whose mean shows it clearly.
    shown_by: usize,
    /// How long before it was found the signal was last known to be at `from`.
    age: usize,
}

struct Gauge {
    window: Window,
    record: Record,
    /// What it read in each row, and how many of those are learnt.
    readings: Vec<f64>,
    learnt: usize,
}

impl Gauge {
    fn score(&mut self, size: f64) -> f64 {
        let (Window { width, delay, .. }, row) = (self.window, self.readings.len());
        self.readings.push(size);
        while self.learnt + delay.min(row / 4).max(width) <= row {
            self.record.learn(self.readings[self.learnt]);
            self.learnt += 1;
        }
        self.record.score(size)
    }
}

/// How much of a random walk a signal is, from how its mean changes over a few rows and over many.
struct Wandering {
    widths: [usize; 2],
    /// For each width, the variance of the steps of a random walk that would change as much.
    variances: [f64; 2],
    rows: f64,
}

impl Wandering {
    fn learn(&mut self, changes: [f64; 2]) {
        if (changes[0] + changes[1]).is_nan() {
            return;
        }
        self.rows += 1.0;
        for ((variance, change), width) in self.variances.iter_mut().zip(changes).zip(self.widths) {
            *variance += (1.5 * change * change / width as f64 - *variance) / self.rows;
        }
    }

    /// How far it may go by chance in so many rows.
    fn reach(&self, rows: usize) -> f64 {
        let [narrow, wide] = self.variances;
        let likeness = ramp(wide / narrow.max(f64::MIN_POSITIVE), RANDOM_WALK);
        CLEAR * likeness * (wide.min(narrow) * rows as f64).sqrt()
    }
}

pub struct Departures {
    gauges: Vec<Gauge>,
    /// The signal's running totals.
    sums: Vec<f64>,
    wandering: Wandering,
    current: Option<Departure>,
    /// The row after the last departure. That stays in wide windows for a while, where it must raise no second alarm.
    cleared: usize,
    /// The row and the size of the latest step.
    last_step: (usize, f64),
}

impl Departures {
    pub fn new(windows: impl IntoIterator<Item = Window>, level_rows: usize, tolerance: Tolerance) -> Self {
        let gauge = |window: Window| Gauge {
            window,
            record: Record::new(tolerance, window.width),
            readings: Vec::new(),
            learnt: 0,
        };
        let gauges = windows.into_iter().map(gauge).collect();
        let wandering = Wandering { widths: [3, level_rows], variances: [0.0; 2], rows: 0.0 };
        Self { gauges, wandering, sums: vec![0.0], current: None, cleared: 0, last_step: (0, 0.0) }
    }

    pub fn read(&mut self, value: f64) -> Option<Departure> {
        let row = self.sums.len() - 1;
        self.sums.push(self.sums[row] + value);
        self.follow(row);
        if self.current.is_none() {
            self.wandering
                .learn(self.wandering.widths.map(|width| self.mean(0, width) - self.mean(width, width)));
        }
        for gauge in 0..self.gauges.len() {
            match (self.look_through(gauge, row), &mut self.current) {
                (Some(found), Some(current)) if found.size * current.size > 0.0 => {
                    current.score = current.score.max(found.score);
                }
                (Some(found), current) => *current = Some(found),
                (None, _) => {}
            }
        }
        self.current
    }

    fn look_through(&mut self, gauge: usize, row: usize) -> Option<Departure> {
        let Window { width, is_step, delay } = self.gauges[gauge].window;
        let from = if is_step { self.mean(width, 3 * width) } else { 0.0 };
        let size = self.mean(0, width) - from;
        let score = self.gauges[gauge].score(size);
        let age = if is_step { width } else { delay.max(self.wandering.widths[1]) };
        // The way back is a step too, but it leads to 0.
        let leads_away = score > HINT_SCORE && (from + size) / size > 0.5;
        if !leads_away {
            return None;
        }
        if is_step {
            self.last_step = (row, size);
        }
        let fresh = width.min(row + 1 - self.cleared);
        let fresh_share = (self.mean(0, fresh) - from) * fresh as f64 / (size * width as f64);
        if score * fresh_share.min(1.0) <= 1.0 || size.abs() < self.wandering.reach(age) {
            return None;
        }
        let clear = self.gauges.iter().filter(|gauge| CLEAR * gauge.record.standard_deviation() < size.abs());
        let shown_by = clear.map(|gauge| gauge.window.width).min().unwrap_or(width);
        let is_sudden = self.last_step.1 * size > 0.0 && row - self.last_step.0 <= width;
        Some(Departure { width, from, size, is_sudden, score, rows: 1, shown_by, age })
    }

    /// The longer a departure has lasted, the more rows it takes to end it.
    fn follow(&mut self, row: usize) {
        let Some(mut current) = self.current.take() else { return };
        current.rows += 1;
        if current.is_sudden {
            self.last_step = (row, current.size);
        }
        let rows = (current.rows + current.width).div_ceil(3).min(current.shown_by.max(current.rows / 8));
        let left = self.mean(0, rows) - current.from;
        if left / current.size > HOLD && left.abs() > self.wandering.reach(current.age + current.rows) {
            self.current = Some(current);
        } else {
            self.cleared = row;
        }
    }

    /// The mean of the `count` values before the latest `skipped`. NaN if there are not that many.
    fn mean(&self, skipped: usize, count: usize) -> f64 {
        let Some(first) = self.sums.len().checked_sub(1 + count + skipped) else { return f64::NAN };
        (self.sums[first + count] - self.sums[first]) / count as f64
    }
}

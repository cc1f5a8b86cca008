//! Stretches in which a signal's mean lies where it has not been before.

use super::record::{Record, Tolerance};

/// A departure holds until this share of it is left, so that noise does not split it into many.
const HOLD: f64 = 1.0 / 3.0;
/// A window shows a departure clearly if that is so many of its standard deviations.
const CLEAR: f64 = 6.0;
/// A step with this score raises no alarm, but shows that a departure which is found later came suddenly.
const HINT_SCORE: f64 = 0.6;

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
}

struct Gauge {
    window: Window,
    record: Record,
    /// What it read in each row, and how many of those are learnt.
    readings: Vec<f64>,
    learnt: usize,
    /// The mean square of the learnt readings' changes over one width, and their count.
    changes: (f64, f64),
}

impl Gauge {
    fn score(&mut self, size: f64, narrow_step: f64) -> f64 {
        let (Window { width, delay, .. }, row) = (self.window, self.readings.len());
        self.readings.push(size);
        while self.learnt + delay.min(row / 4).max(width) <= row {
            let reading = self.readings[self.learnt];
            let change = reading - self.readings[self.learnt.saturating_sub(width)];
            if !change.is_nan() {
                self.changes.1 += 1.0;
                self.changes.0 += (change * change - self.changes.0) / self.changes.1;
            }
            self.record.learn(reading);
            self.learnt += 1;
        }
        let score = self.record.score(size);
        if delay == width {
            return score;
        }
        // In a random walk, the change over a width has a sixth of that width times the variance of the narrowest step.
        // As far as the signal is one, it may have wandered on since its record was learnt.
        let likeness = (6.0 * self.changes.0 / (width as f64 * narrow_step * narrow_step)).min(1.0);
        let wandering = likeness * (self.changes.0 * delay as f64 / width as f64).sqrt();
        score.min(size.abs() / (CLEAR * wandering))
    }
}

pub struct Departures {
    gauges: Vec<Gauge>,
    /// The signal's running totals.
    sums: Vec<f64>,
    current: Option<Departure>,
    /// The row after the last departure. That stays in wide windows for a while, where it must raise no second alarm.
    cleared: usize,
    /// The row and the size of the latest step.
    last_step: (usize, f64),
}

impl Departures {
    /// Where any window is learnt late, the first must be a step of three rows.
    pub fn new(windows: impl IntoIterator<Item = Window>, tolerance: Tolerance) -> Self {
        let gauge = |window: Window| Gauge {
            window,
            record: Record::new(tolerance, window.width),
            readings: Vec::new(),
            learnt: 0,
            changes: (0.0, 0.0),
        };
        let gauges = windows.into_iter().map(gauge).collect();
        Self { gauges, sums: vec![0.0], current: None, cleared: 0, last_step: (0, 0.0) }
    }

    pub fn read(&mut self, value: f64) -> Option<Departure> {
        let row = self.sums.len() - 1;
        self.sums.push(self.sums[row] + value);
        self.follow(row);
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
        let Window { width, is_step, .. } = self.gauges[gauge].window;
        let from = if is_step { self.mean(width, 3 * width) } else { 0.0 };
        let size = self.mean(0, width) - from;
        let narrow_step = self.gauges[0].record.standard_deviation();
        let score = self.gauges[gauge].score(size, narrow_step);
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
        if score * fresh_share.min(1.0) <= 1.0 {
            return None;
        }
        let clear = self.gauges.iter().filter(|gauge| CLEAR * gauge.record.standard_deviation() < size.abs());
        let shown_by = clear.map(|gauge| gauge.window.width).min().unwrap_or(width);
        let is_sudden = self.last_step.1 * size > 0.0 && row - self.last_step.0 <= width;
        Some(Departure { width, from, size, is_sudden, score, rows: 1, shown_by })
    }

    /// The longer a departure has lasted, the more rows it takes to end it.
    fn follow(&mut self, row: usize) {
        let Some(mut current) = self.current.take() else { return };
        current.rows += 1;
        if current.is_sudden {
            self.last_step = (row, current.size);
        }
        let rows = (current.rows + current.width).div_ceil(3).min(current.shown_by.max(current.rows / 8));
        if (self.mean(0, rows) - current.from) / current.size > HOLD {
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

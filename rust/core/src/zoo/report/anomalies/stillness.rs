//! A series that stands still though it has always moved, or moves though it has always stood still.

use super::layers::{Alarm, Kind, Reading};
use super::record::MOST_CHANCE;
use crate::elementary::ln;

/// A value is stuck once it has come again more often than this, in a series that has changed so many times.
const LEAST_REPEATS: f64 = 2.5;
const LEAST_CHANGES: f64 = 20.0;
/// A series that has left its constant more often has a habit, whose reach the records know.
const MOST_SPELLS: usize = 8;

#[derive(Default)]
pub struct Repeats {
    /// Minus the logarithm of the rate of false alarms.
    rarity: f64,
    changes: f64,
    run: f64,
    longest: f64,
}

impl Repeats {
    pub fn new(rate: f64) -> Self {
        Self { rarity: -ln(rate), ..Self::default() }
    }

    pub fn read(&mut self, reading: &Reading) -> Option<Alarm> {
        // The longest of n runs grows as ln(n).
        let fence = (self.longest * (self.rarity / ln(self.changes.max(2.0))).max(2.0)).max(LEAST_REPEATS);
        let is_sure = self.changes > LEAST_CHANGES;
        if !reading.repeats {
            self.longest = self.longest.max(if is_sure { self.run.min(2.0 * fence) } else { self.run });
            (self.run, self.changes) = (0.0, self.changes + 1.0);
        } else if !reading.rests {
            self.run += 1.0;
        }
        let alarm = Alarm {
            kind: Kind::Stuck,
            score: self.run / fence,
            usual_gap: Some(0.0),
            is_leap: false,
            is_above: reading.gap.size > 0.0,
        };
        (is_sure && alarm.score > 1.0).then_some(alarm)
    }
}

/// A constant, such as whether a host is up, has too few swings for a `Record` to show its reach.
#[derive(Default)]
pub struct Constancy {
    /// After so many rows away, the series has a new constant, if any.
    level_rows: usize,
    constant: Option<f64>,
    rows_held: f64,
    rows_away: usize,
    /// How often it has left a constant.
    spells: usize,
}

impl Constancy {
    pub fn new(level_rows: usize) -> Self {
        Self { level_rows, ..Self::default() }
    }

    pub fn read(&mut self, value: f64) -> Option<Alarm> {
        if self.rows_away == self.level_rows {
            (self.constant, self.rows_held) = (None, 0.0);
        }
        let constant = *self.constant.get_or_insert(value);
        if value == constant {
            (self.rows_held, self.rows_away) = (self.rows_held + 1.0, 0);
            return None;
        }
        self.spells += usize::from(self.rows_away == 0);
        self.rows_away += 1;
        // What rests each night is no constant.
        let least_held = MOST_CHANCE.recip().max(2.0 * self.level_rows as f64);
        let alarm = Alarm {
            kind: if self.rows_away == 1 { Kind::Spike } else { Kind::Shift },
            score: self.rows_held / self.spells as f64 / least_held,
            usual_gap: Some(0.0),
            is_leap: false,
            is_above: value > constant,
        };
        (self.spells <= MOST_SPELLS && alarm.score > 1.0).then_some(alarm)
    }
}

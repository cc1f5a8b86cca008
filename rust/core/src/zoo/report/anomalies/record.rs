//! How far a signal has gone before, and how far chance could take it.

use crate::elementary::{exp, ln};
use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// A value is learnt as no more than this many times its fence. So one fault hides no other, and a habit is soon usual.
const MOST_LEARNT: f64 = 1.3;
/// Where the history is shorter than the level asks for, a record must be beaten by this power of the shortfall.
const TAIL_POWER: f64 = 0.01;
/// Many signals are watched at once, so each may pass its normal reach only this many times as rarely.
const SIGNALS: f64 = 10.0;
/// However slow a signal, no more of its swings than this raise an alarm by chance.
pub const MOST_CHANCE: f64 = 0.01;
/// With fewer swings than this, a signal has shown nothing of its reach.
const LEAST_SWINGS: usize = 4;

/// What a user's level and a series' precision ask of every signal.
#[derive(Clone, Copy)]
pub struct Tolerance {
    /// How often a row may raise an alarm by chance.
    pub rate: f64,
    /// No row's standard deviation is taken to be less.
    pub least_noise: f64,
}

/// The size that a signal passes, on either side of 0, as seldom as is tolerated.
///
/// Each swing to one side is one try, so a signal that wanders has had few. The fence is the higher of the signal's own
/// peaks and of what a normal signal would reach, by Student's t.
pub struct Record {
    rate: f64,
    /// The signal is a mean of so many rows.
    width: f64,
    least_variance: f64,
    peaks: [Peaks; 2],
    /// The furthest value of the swing that is under way.
    swing: f64,
    swings: usize,
    rows: f64,
    mean_square: f64,
    /// In standard deviations, and as a factor on the peak.
    normal_reach: f64,
    margin: f64,
}

impl Record {
    pub fn new(Tolerance { rate, least_noise }: Tolerance, width: usize) -> Self {
        Self {
            rate,
            width: width as f64,
            least_variance: (least_noise.powi(2) / width as f64).max(f64::MIN_POSITIVE),
            peaks: Default::default(),
            swing: 0.0,
            swings: 0,
            rows: 0.0,
            mean_square: 0.0,
            normal_reach: f64::INFINITY,
            margin: 1.0,
        }
    }

    pub fn standard_deviation(&self) -> f64 {
        self.mean_square.max(self.least_variance).sqrt()
    }

    /// It is over 1 for a value that raises an alarm.
    pub fn score(&self, value: f64) -> f64 {
        value.abs() / self.fence(value)
    }

    fn fence(&self, value: f64) -> f64 {
        let under_way = if value * self.swing > 0.0 { self.swing.abs() } else { 0.0 };
        let peak = self.peaks[usize::from(value > 0.0)].lowest(under_way);
        (self.margin * peak).max(self.normal_reach * self.standard_deviation())
    }

    pub fn learn(&mut self, value: f64) {
        if value.is_nan() {
            return;
        }
        // What has never varied has no fence to hold a value to.
        let has_varied = self.mean_square > self.least_variance;
        let size = if has_varied { value.abs().min(MOST_LEARNT * self.fence(value)) } else { value.abs() };
        self.rows += 1.0;
        // Later rows count more, as the first ones had little history to be measured from.
        self.mean_square += (size * size - self.mean_square) * 2.0 / (self.rows + 1.0);
        if value * self.swing > 0.0 {
            self.swing = size.max(self.swing.abs()).copysign(value);
            return;
        }
        let tolerated = 0.5 * self.rate * self.rows;
        self.peaks[usize::from(self.swing > 0.0)].push(self.swing.abs(), tolerated.ceil() as usize);
        (self.swing, self.swings) = (size.copysign(value), self.swings + 1);
        // These change slowly once there are many swings.
        if self.swings >= LEAST_SWINGS && (self.swings < 64 || self.swings.is_multiple_of(16)) {
            let chance =
                (self.rate / SIGNALS * self.rows / self.swings as f64).min(MOST_CHANCE.max(self.rate));
            let tries = (self.swings as f64).min(self.rows / self.width);
            self.normal_reach = (tries * (exp((-2.0 * ln(chance) / tries).min(700.0)) - 1.0)).sqrt();
            self.margin = exp(TAIL_POWER * ln(tolerated.ceil() / tolerated));
        }
    }
}

/// The few highest of many sizes. As bits, those sort as they do as numbers.
#[derive(Default)]
struct Peaks {
    highest: BinaryHeap<Reverse<u64>>,
    others: BinaryHeap<u64>,
}

impl Peaks {
    /// `kept` never falls.
    fn push(&mut self, size: f64, kept: usize) {
        self.others.push(size.to_bits());
        if self.highest.peek().is_some_and(|lowest| size.to_bits() > lowest.0) {
            self.others.extend(self.highest.pop().map(|lowest| lowest.0));
        }
        while self.highest.len() < kept
            && let Some(next) = self.others.pop()
        {
            self.highest.push(Reverse(next));
        }
    }

    /// The lowest of those few. Where they are only one, a swing that is `under_way` may have taken its place.
    fn lowest(&self, under_way: f64) -> f64 {
        let lowest = self.highest.peek().map_or(0.0, |lowest| f64::from_bits(lowest.0));
        if self.highest.len() <= 1 { lowest.max(under_way) } else { lowest }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_fault_hides_no_other_but_a_habit_is_learnt() {
        let mut record = Record::new(Tolerance { rate: 1e-4, least_noise: 0.0 }, 1);
        let calm = |record: &mut Record| (0..200).for_each(|row| record.learn(f64::from(row % 2 * 2 - 1)));
        assert_eq!(record.score(1e6), 0.0);
        calm(&mut record);
        record.learn(1e12);
        assert!(record.score(2.0) < 1.0 && record.score(20.0) > 1.0);
        for _ in 0..4 {
            calm(&mut record);
            record.learn(20.0);
        }
        assert!(record.score(20.0) < 1.0 && record.score(-20.0) > 1.0);
    }
}

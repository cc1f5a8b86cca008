//! Statistics that are updated a row at a time, and so know nothing of later rows.

/// A spread is trusted once it rests on this many separate windows,
const LEAST_WINDOWS: f64 = 3.0;
/// and counts as twice as large while it rests on this many, much as Student's t has it far out.
const DOUBLING_WINDOWS: f64 = 6.0;
/// A value counts as no further out than this many standard deviations, or a fault would teach that it is usual.
const MOST_DEVIATIONS: f64 = 3.0;

/// The usual value and spread of a statistic.
pub struct Usual {
    /// The rows that one value of the statistic spans, and the rows that are remembered.
    window: f64,
    memory: f64,
    /// No standard deviation is taken to be less.
    floor: f64,
    count: f64,
    mean: f64,
    variance: f64,
}

impl Usual {
    pub fn new(window: usize, memory: usize, floor: f64) -> Self {
        Self { window: window as f64, memory: memory as f64, floor, count: 0.0, mean: 0.0, variance: 0.0 }
    }

    pub fn mean(&self) -> f64 {
        self.mean
    }

    /// The standard deviation. It is infinite until enough has been seen.
    pub fn spread(&self) -> f64 {
        let windows = self.count / self.window;
        if windows < LEAST_WINDOWS {
            return f64::INFINITY;
        }
        self.variance.sqrt().max(self.floor) * (1.0 + DOUBLING_WINDOWS / windows)
    }

    /// How many standard deviations `value` lies above the mean.
    pub fn score(&self, value: f64) -> f64 {
        (value - self.mean) / self.spread()
    }

    pub fn learn(&mut self, value: f64) {
        if value.is_nan() {
            return;
        }
        // What has never varied has no spread to hold a value to.
        let reach =
            if self.variance.sqrt() > self.floor { MOST_DEVIATIONS * self.spread() } else { f64::INFINITY };
        let gap = (value - self.mean).max(-reach).min(reach);
        self.count += 1.0;
        let rate = self.count.min(self.memory).recip();
        self.mean += rate * gap;
        self.variance = (1.0 - rate) * (self.variance + rate * gap * gap);
    }
}

/// Means over the latest values.
pub struct Trail {
    sums: Vec<f64>,
}

impl Trail {
    pub fn new() -> Self {
        Self { sums: vec![0.0] }
    }

    pub fn len(&self) -> usize {
        self.sums.len() - 1
    }

    pub fn push(&mut self, value: f64) {
        self.sums.push(self.sums[self.sums.len() - 1] + value);
    }

    /// The mean of the `count` values before the latest `skipped`. NaN if there are not that many.
    pub fn mean(&self, count: usize, skipped: usize) -> f64 {
        let Some(first) = self.sums.len().checked_sub(1 + count + skipped) else { return f64::NAN };
        (self.sums[first + count] - self.sums[first]) / count as f64
    }
}

/// The median of the latest five values, which two wild ones do not move.
#[derive(Default)]
pub struct Middle([f64; 5]);

impl Middle {
    pub fn push(&mut self, value: f64) {
        self.0.rotate_left(1);
        self.0[4] = value;
    }

    pub fn get(&self) -> f64 {
        let mut sorted = self.0;
        sorted.sort_unstable_by(f64::total_cmp);
        sorted[2]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_wild_value_hardly_moves_the_spread() {
        let mut usual = Usual::new(1, 1000, 0.0);
        assert_eq!(usual.score(5.0), 0.0);
        (0..500).for_each(|row| usual.learn(if row % 2 == 0 { 9.0 } else { 11.0 }));
        usual.learn(1e12);
        assert!((usual.score(14.0) - 4.0).abs() < 0.1);
    }

    #[test]
    fn a_trail_gives_means_of_what_it_holds() {
        let mut trail = Trail::new();
        [1.0, 2.0, 6.0].into_iter().for_each(|value| trail.push(value));
        assert_eq!([trail.mean(2, 0), trail.mean(2, 1)], [4.0, 1.5]);
        assert!(trail.mean(2, 2).is_nan());
    }
}

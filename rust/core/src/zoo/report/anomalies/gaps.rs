//! How far each value lies from what is usual at its time.
//!
//! Forecasts one step ahead follow a drift at once. What is usual takes weeks to.

use super::likeness::Likeness;
use crate::stats::within;

/// More rows than this are no spike, but a new level.
pub const LONGEST_SPIKE: usize = 2;
/// The level of the gaps is the median of so many, which a spike does not move.
pub const LATEST: usize = 2 * LONGEST_SPIKE + 1;
/// What happens daily may come this part of a day early or late: 20 minutes.
const JITTER: usize = 72;
/// A value is wild if it leaps by this many times the usual leap, and by this many times the largest.
const WILD_LEAPS: [f64; 2] = [12.0, 1.5];
/// The season counts not at all where the series follows under the first share of its moves, and fully from the second.
const FOLLOWED: [f64; 2] = [0.2, 0.7];

/// A value less the usual one.
#[derive(Clone, Copy)]
pub struct Gap {
    /// NaN where either is unknown.
    pub size: f64,
    /// The lowest and the highest gap that a season which comes early or late would give.
    pub leeway: [f64; 2],
    /// Where the gaps before it stood.
    pub level: f64,
    /// Whether it leaps from there by far too much to be real.
    pub is_wild: bool,
}

impl Gap {
    /// What `value` would have been without its leap.
    pub fn tamed(&self, value: f64) -> f64 {
        value - self.size + self.level
    }
}

/// How far a value lies outside a range. NaN if either is.
pub fn outside(value: f64, [low, high]: [f64; 2]) -> f64 {
    value - if low.is_nan() { low } else { within(value, [low, high]) }
}

pub fn gaps(values: &[f64], likeness: &Likeness, least_noise: f64) -> Vec<Gap> {
    let jitter = likeness.part_of_a_day(JITTER);
    let near =
        |row: usize| values[row.saturating_sub(jitter)..(row + jitter + 1).min(values.len())].iter().copied();
    let extremes =
        |pick: fn(f64, f64) -> f64| (0..values.len()).map(|row| near(row).fold(f64::NAN, pick)).collect();
    let [lows, highs]: [Vec<f64>; 2] = [f64::min, f64::max].map(extremes);

    let (mut season, mut wildness) = (SeasonalShare::default(), Wildness::default());
    let (mut tamed, mut latest) = (Vec::with_capacity(values.len()), [0.0; LATEST]);
    let gap = |(row, &value): (usize, &f64)| {
        let like = likeness.like_rows(row);
        let middle = like.middle(&tamed);
        let usual = season.usual(middle, likeness);
        let size = outside(value, usual);
        let mut sorted = latest;
        sorted.sort_unstable_by(f64::total_cmp);
        let mut gap = Gap { size, leeway: [0.0; 2], level: sorted[LONGEST_SPIKE], is_wild: false };
        if jitter > 0 {
            // Only what the like rows show within those minutes counts, and not how far off they lie as a whole.
            let [low, high] = [like.middle(&lows)[0], like.middle(&highs)[1]];
            let room = |beyond: f64| within(beyond, [0.0, high - low]);
            gap.leeway = [-room(usual[0] - low), room(high - usual[1])];
        }
        if !size.is_nan() {
            gap.is_wild = wildness.read((size - gap.level).abs(), least_noise);
            latest.rotate_left(1);
            latest[LATEST - 1] = size;
        }
        tamed.push(if gap.is_wild { gap.tamed(value) } else { value });
        season.learn(&tamed, likeness);
        gap
    };
    values.iter().enumerate().map(gap).collect()
}

/// How far a series follows the moves of its like rows. Those of a random walk are no season.
#[derive(Default)]
struct SeasonalShare {
    /// The like rows' value for each row so far, and its mean over the latest week.
    centres: Vec<f64>,
    level: f64,
    rows: f64,
    /// The sums of a regression of the series' moves on theirs.
    products: f64,
    squares: f64,
}

impl SeasonalShare {
    fn usual(&mut self, middle: [f64; 2], likeness: &Likeness) -> [f64; 2] {
        let centre = 0.5 * (middle[0] + middle[1]);
        self.centres.push(centre);
        if !centre.is_nan() {
            self.rows += 1.0;
            self.level += (centre - self.level) / self.rows.min((7 * likeness.level_rows()) as f64);
        }
        let followed = if self.squares > 0.0 { self.products / self.squares } else { 1.0 };
        let share = within((followed - FOLLOWED[0]) / (FOLLOWED[1] - FOLLOWED[0]), [0.0, 1.0]);
        middle.map(|end| self.level + share * (end - self.level))
    }

    fn learn(&mut self, values: &[f64], likeness: &Likeness) {
        let row = values.len() - 1;
        let Some(earlier) = row.checked_sub((likeness.season / 8).max(1)) else { return };
        let (own, seasonal) = (values[row] - values[earlier], self.centres[row] - self.centres[earlier]);
        if !(own + seasonal).is_nan() {
            let most = 3.0 * seasonal.abs().max((self.squares / self.rows).sqrt());
            self.products += within(own, [-most, most]) * seasonal;
            self.squares += seasonal * seasonal;
        }
    }
}

#[derive(Default)]
struct Wildness {
    /// The usual leap and the largest.
    leaps: [f64; 2],
    rows: usize,
    wild_rows: usize,
}

impl Wildness {
    fn read(&mut self, leap: f64, least_noise: f64) -> bool {
        let [usual, largest] = self.leaps;
        let mut fence = (WILD_LEAPS[0] * usual.max(least_noise)).max(WILD_LEAPS[1] * largest);
        if self.rows < LATEST {
            fence = f64::INFINITY;
        }
        self.rows += 1;
        self.wild_rows = if leap > fence { self.wild_rows + 1 } else { 0 };
        // What has never varied has no fence to hold a leap to.
        let learnt = if largest > least_noise { leap.min(fence) } else { leap };
        self.leaps = [usual + (learnt - usual) / self.rows as f64, largest.max(learnt)];
        (1..=LONGEST_SPIKE).contains(&self.wild_rows)
    }
}

#[cfg(test)]
mod tests {
    use super::super::likeness::tests::daily;
    use super::*;

    #[test]
    fn a_glitch_is_tamed_and_a_new_level_stays_in_the_gaps_for_weeks() {
        let mut values: Vec<f64> =
            (0..200).map(|row| (row % 7) as f64 + 0.1 * ((row * row) as f64).sin()).collect();
        values[100] = 1e12;
        values[150..].iter_mut().for_each(|value| *value += 50.0);
        let gaps = gaps(&values, &daily(), 1e-9);
        assert!(gaps[100].is_wild && (gaps[100].tamed(1e12) - 2.0).abs() < 0.5);
        assert!(gaps[7..100].iter().chain(&gaps[101..150]).all(|gap| gap.size.abs() < 0.5));
        assert!(gaps[152..175].iter().all(|gap| gap.size > 49.0) && gaps[199].size.abs() < 0.5);
    }
}

//! How far each value lies from those at the same time of earlier weeks or years.
//!
//! Forecasts one step ahead follow a drift at once. This rhythm takes weeks to.

use super::running::{Middle, Usual};

/// The baseline is the median of this many weeks, or days where the fit had too few weeks,
const SEASONS: usize = 7;
/// or of this many years.
const YEARS: usize = 3;
/// Fewer rows than this show no level. A series with no season is compared with rows that lie so far apart.
const LEVEL_ROWS: usize = 7;
/// Spreads are those of this many seasons: half a year of days.
const MEMORY_SEASONS: usize = 180;
/// A value is wild if it leaps by this many standard deviations,
const WILD_DEVIATIONS: f64 = 10.0;
/// and by this many times the largest leap that is remembered.
const WILD_RECORD: f64 = 1.5;
/// More wild values in a row than this are a new level.
const LONGEST_WILD: usize = 2;

/// The seasons and the noise of one series, as its fit found them.
pub struct Rhythm {
    /// The shortest season, or 1.
    pub season: usize,
    pub is_yearly: bool,
    /// The week of sub-daily data, if the fit had two.
    pub week: Option<usize>,
    /// For sub-daily data, each row's count of steps on the local clock.
    pub clock: Vec<i64>,
    /// No row's noise is taken to be less: rounding, or for slow sellers a part of one unit.
    pub least_noise: f64,
    pub is_intermittent: bool,
}

impl Rhythm {
    /// How many rows show a level: a day of sub-daily data, and else a few.
    pub fn level_rows(&self) -> usize {
        if self.is_yearly { LEVEL_ROWS } else { self.season.max(LEVEL_ROWS) }
    }

    /// What is usual for a mean over `window` rows.
    pub fn usual(&self, window: usize) -> Usual {
        Usual::new(window, self.memory(), self.least_noise / (window as f64).sqrt())
    }

    /// The same for a long mean. In daily and coarser data those are mostly the level's wandering, which takes as long
    /// to change as the baseline lags, so that a history holds far fewer separate ones than it has windows.
    pub fn usual_mean(&self, window: usize) -> Usual {
        let lag = if self.clock.is_empty() { SEASONS * self.level_rows() } else { 0 };
        Usual::new(window + lag, self.memory(), self.least_noise / (window as f64).sqrt())
    }

    pub fn memory(&self) -> usize {
        MEMORY_SEASONS * self.level_rows()
    }

    /// The row at the same time of day, about `lag` rows before `row`.
    pub fn earlier(&self, row: usize, lag: usize) -> Option<usize> {
        let guess = row.checked_sub(lag)?;
        let slip = self.clock.get(row).map_or(0, |time| time - lag as i64 - self.clock[guess]);
        guess.checked_add_signed(slip as isize).filter(|&earlier| earlier < row)
    }
}

/// A value less its baseline. NaN where either is unknown.
#[derive(Clone, Copy)]
pub struct Gap {
    pub size: f64,
    /// The part of it that is a leap which is far too large to be real. It is 0 in nearly every row.
    pub wild: f64,
    /// How far it leaps from the latest gaps, and the standard deviation of that.
    pub leap: f64,
    pub leap_spread: f64,
    /// For a wild value, what it would have been without the leap.
    pub tamed: f64,
}

pub fn gaps(values: &[f64], rhythm: &Rhythm) -> Vec<Gap> {
    let (mut tamed, mut gaps) = (Vec::with_capacity(values.len()), Vec::with_capacity(values.len()));
    let (mut recent, mut leaps) = (Middle::default(), rhythm.usual(1));
    let (mut record, mut wild_rows, fade) = (0.0f64, 0, 1.0 - (rhythm.memory() as f64).recip());
    for (row, &value) in values.iter().enumerate() {
        let (baseline, level) = (baseline(&tamed, row, value, rhythm), recent.get());
        let size = value - baseline;
        let mut gap = Gap { size, wild: 0.0, leap: size - level, leap_spread: leaps.spread(), tamed: value };
        if !size.is_nan() {
            let (leap, fence) = (size - level, (WILD_DEVIATIONS * leaps.spread()).max(WILD_RECORD * record));
            wild_rows = if leap.abs() > fence { wild_rows + 1 } else { 0 };
            if (1..=LONGEST_WILD).contains(&wild_rows) {
                gap = Gap { size: level, wild: leap, tamed: baseline + level, ..gap };
            }
            record = (fade * record).max(leap.abs().min(fence));
            leaps.learn(leap);
            recent.push(size);
        }
        tamed.push(gap.tamed);
        gaps.push(gap);
    }
    gaps
}

/// The median of the earlier values at the same place in the season. Of two middle ones, it is whatever between them is
/// nearest to `value`, so that a fault in one of two seasons has no echo.
fn baseline(earlier: &[f64], row: usize, value: f64, rhythm: &Rhythm) -> f64 {
    let season = if rhythm.season > 1 { rhythm.season } else { LEVEL_ROWS };
    let lag = rhythm.week.unwrap_or(season);
    let (mut values, mut count) = ([0.0; SEASONS], 0);
    for back in 1..=if rhythm.is_yearly { YEARS } else { SEASONS } {
        let Some(other) = rhythm.earlier(row, back * lag) else { break };
        values[count] = earlier[other];
        count += usize::from(!earlier[other].is_nan());
    }
    if count == 0 {
        return f64::NAN;
    }
    values[..count].sort_unstable_by(f64::total_cmp);
    value.max(values[(count - 1) / 2]).min(values[count / 2])
}

#[cfg(test)]
pub mod tests {
    use super::*;

    pub fn daily() -> Rhythm {
        Rhythm {
            season: 7,
            is_yearly: false,
            week: None,
            clock: Vec::new(),
            least_noise: 1e-9,
            is_intermittent: false,
        }
    }

    #[test]
    fn a_glitch_is_tamed_and_a_new_level_stays_in_the_gaps_for_weeks() {
        let mut values: Vec<f64> =
            (0..200).map(|row| (row % 7) as f64 + 0.1 * ((row * row) as f64).sin()).collect();
        values[100] = 1e12;
        values[150..].iter_mut().for_each(|value| *value += 50.0);
        let gaps = gaps(&values, &daily());
        assert!((gaps[100].tamed - 2.0).abs() < 0.5 && gaps[100].wild > 1e11);
        assert!(gaps[7..150].iter().all(|gap| gap.size.abs() < 0.5));
        assert!(gaps[152..175].iter().all(|gap| gap.size > 49.0) && gaps[199].size.abs() < 0.5);
    }

    #[test]
    fn earlier_rows_keep_their_time_of_day_when_the_clocks_change() {
        let rhythm = Rhythm { clock: vec![0, 1, 2, 4, 5, 6], ..daily() };
        assert_eq!(
            [rhythm.earlier(2, 2), rhythm.earlier(4, 4), rhythm.earlier(1, 4)],
            [Some(0), Some(1), None]
        );
    }
}

//! The filter of a level and a season as a linear map, for a regression whose errors wander. It turns the residuals, and
//! any regressor, into errors one row ahead. Those are independent, so a wandering level does not fake an effect.

use super::level::LevelGain;
use std::ops::{Add, Mul, Sub};

/// How fast a season changes, in the terms of a level's gain.
const SEASON_GAIN: f64 = 0.03;
/// Errors of more standard deviations than this count less.
pub const HUBER: f64 = 2.0;
/// The standard deviation of the errors of a constant.
pub const NO_NOISE: f64 = 1e-9;
/// The mean square of a standard normal error that is clamped at `HUBER`.
const CLAMPED_SQUARE: f64 = 0.92;
/// A normal error's standard deviation over its mean size.
const SIZE_TO_DEVIATION: f64 = 1.25;

/// A target less its regressors' effects.
pub struct Residuals {
    /// NaN where there is nothing to learn from.
    pub values: Vec<f64>,
    /// Each one's variance beside the usual one. Empty if they are all alike.
    pub variances: Vec<f64>,
    /// The rows of a season, or 1.
    pub period: usize,
    /// The error, in standard deviations, from which one counts as wild.
    pub fence: f64,
}

/// What one row's error does to the level and the season, and how much it counts.
#[derive(Debug, Clone, Copy, Default)]
struct Gains {
    level: f32,
    season: f32,
    weight: f32,
    place: u16,
}

/// A Kalman filter with its gains fixed, which makes it linear: it can be run on any column.
pub struct Whitening {
    gains: Vec<Gains>,
    period: usize,
    /// The residuals' errors one row ahead. NaN where there is none.
    pub errors: Vec<f64>,
    /// What turns each error into standard deviations.
    scales: Vec<f32>,
    pub noise: f64,
    /// The errors' weighted squares, and their count.
    pub squares: f64,
    pub count: f64,
}

pub trait Number:
    Copy + Default + From<f32> + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self>
{
}
impl Number for f32 {}
impl Number for f64 {}

impl Whitening {
    /// A wild value counts less: by the inverse of its size, or with `is_strict` of its square. That is for when the
    /// effects are roughly known, as they would look wild themselves. `None` if the residuals are too few to have errors.
    pub fn of(residuals: &Residuals, is_strict: bool, least_noise: f64) -> Option<Self> {
        let LevelGain { gain, error } = LevelGain::of(&residuals.values, residuals.period)?;
        let deviation = (SIZE_TO_DEVIATION * error).max(least_noise);
        let mut whitening = Self::blank(residuals.values.len(), residuals.period);
        let (mut seasons, mut season_variances) =
            (vec![f64::NAN; whitening.period], vec![1.0; whitening.period]);
        let (mut level, mut level_variance, mut clamped_squares) = (0.0, 0.0, 0.0);
        let (fence, precision) = (residuals.fence * residuals.fence, deviation.powi(-2));
        for (row, &value) in residuals.values.iter().enumerate() {
            let gains = &mut whitening.gains[row];
            let place = usize::from(gains.place);
            level_variance += gain * gain;
            if value.is_nan() {
                continue;
            }
            if seasons[place].is_nan() {
                (seasons[place], gains.season) = (value - level, 1.0);
                continue;
            }
            let season_variance = season_variances[place] + SEASON_GAIN * SEASON_GAIN;
            let usual = level_variance + season_variance + 1.0 - gain;
            let steadiness = residuals.variances.get(row).map_or(1.0, |variance| variance.recip());
            let (error, mut share) = (value - level - seasons[place], usual.recip());
            let square = error * error * precision * share * steadiness;
            (whitening.errors[row], whitening.scales[row]) = (error, ((share * steadiness) as f32).sqrt());
            if square > fence {
                share *= if is_strict { fence / square } else { (fence / square).sqrt() };
            }
            clamped_squares += square.min(fence);
            whitening.squares += error * error * share * steadiness;
            whitening.count += 1.0;
            let (level_gain, season_gain) = (level_variance * share, season_variance * share);
            (gains.level, gains.season, gains.weight) =
                (level_gain as f32, season_gain as f32, (share * steadiness) as f32);
            level += level_gain * error;
            seasons[place] += season_gain * error;
            level_variance *= 1.0 - level_gain;
            season_variances[place] = season_variance * (1.0 - season_gain);
        }
        whitening.noise =
            (deviation * (clamped_squares / whitening.count / CLAMPED_SQUARE).sqrt()).max(least_noise);
        (whitening.count >= 3.0).then_some(whitening)
    }

    /// One that learns from no row.
    fn blank(rows: usize, period: usize) -> Self {
        let places = (0..period as u16).cycle().take(rows);
        Self {
            gains: places.map(|place| Gains { place, ..Gains::default() }).collect(),
            period,
            errors: vec![f64::NAN; rows],
            scales: vec![0.0; rows],
            noise: 0.0,
            squares: 0.0,
            count: 0.0,
        }
    }

    /// The errors in standard deviations.
    pub fn scores(&self) -> Vec<f64> {
        let unit = self.noise.recip();
        self.errors.iter().zip(&self.scales).map(|(error, &scale)| error * f64::from(scale) * unit).collect()
    }

    pub fn weight(&self, row: usize) -> f32 {
        self.gains[row].weight
    }

    /// Turns `N` columns into their errors one row ahead.
    #[inline(always)]
    pub fn forward<T: Number, const N: usize>(&self, columns: &mut [[T; N]]) {
        let (mut level, mut seasons) = ([T::default(); N], vec![[T::default(); N]; self.period]);
        for (values, gains) in columns.iter_mut().zip(&self.gains) {
            let stored = &mut seasons[usize::from(gains.place)];
            let (mut errors, mut season) = (*values, *stored);
            for lane in 0..N {
                errors[lane] = errors[lane] - season[lane] - level[lane];
                level[lane] = level[lane] + T::from(gains.level) * errors[lane];
                season[lane] = season[lane] + T::from(gains.season) * errors[lane];
            }
            (*values, *stored) = (errors, season);
        }
    }

    /// Weighs errors and applies the transpose of `forward`. Then the plain product of any column with the result is
    /// the weighted product of its errors with these, and so sparse columns stay sparse.
    #[inline(always)]
    pub fn backward<T: Number, const N: usize>(&self, errors: &mut [[T; N]]) {
        let (mut level, mut seasons) = ([T::default(); N], vec![[T::default(); N]; self.period]);
        for (values, gains) in errors.iter_mut().zip(&self.gains).rev() {
            let stored = &mut seasons[usize::from(gains.place)];
            let (mut results, mut season) = (*values, *stored);
            for lane in 0..N {
                let direct = T::from(gains.weight) * results[lane] + T::from(gains.season) * season[lane];
                results[lane] = direct + T::from(gains.level) * level[lane];
                level[lane] = level[lane] - results[lane];
                season[lane] = season[lane] - results[lane];
            }
            (*values, *stored) = (results, season);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn filter_of(values: Vec<f64>, period: usize) -> Whitening {
        let residuals = Residuals { values, variances: Vec::new(), period, fence: HUBER };
        Whitening::of(&residuals, false, 1e-9).unwrap()
    }

    fn jumble(row: usize, seed: usize) -> f64 {
        ((row * row + seed) as f64 * 12.9898).sin()
    }

    #[test]
    fn backward_is_the_weighted_transpose_of_forward() {
        let values = (0..200).map(|row| if row % 31 == 5 { f64::NAN } else { jumble(row, 0) });
        let whitening = filter_of(values.collect(), 7);
        let column = |seed| (0..200).map(|row| [jumble(row, seed)]).collect::<Vec<_>>();
        let (one, mut one_errors, mut other) = (column(1), column(1), column(2));
        whitening.forward(&mut one_errors);
        whitening.forward(&mut other);
        let direct: f64 =
            (0..200).map(|at| f64::from(whitening.weight(at)) * one_errors[at][0] * other[at][0]).sum();
        whitening.backward(&mut other);
        let sparse: f64 = (0..200).map(|at| one[at][0] * other[at][0]).sum();
        assert!((direct - sparse).abs() < 1e-9, "{direct} and {sparse}");
    }

    #[test]
    fn a_fixed_season_has_no_errors_and_a_wild_value_little_weight() {
        let whitening =
            filter_of((0..100).map(|at| if at == 60 { 50.0 } else { jumble(at, 0) }).collect(), 4);
        let mut season: Vec<[f64; 1]> = (0..100).map(|row| [10.0 + f64::from(row % 4)]).collect();
        whitening.forward(&mut season);
        assert!(season[4..].iter().all(|[error]| error.abs() < 1e-9));
        assert!(whitening.weight(60) < 0.1 * whitening.weight(59));
    }
}

//! What is left when the effects are gone: a level and a season that wander, and noise. The filter turns that into
//! independent errors, so that a wandering level does not fake an effect.

use crate::simd::vectorised;
use std::ops::{Add, Mul, Sub};

/// The candidates, which are tried side by side: how fast the level follows the values, and how fast the season does.
const LEVEL_RATES: [f32; 8] = [0.015, 0.05, 0.12, 0.25, 0.42, 0.62, 0.82, 0.98];
const SEASON_RATES: [f32; 2] = [0.02, 0.17];
const CANDIDATES: usize = LEVEL_RATES.len() * SEASON_RATES.len();
/// The latest periods that choose among them.
const JUDGED_PERIODS: usize = 730;
/// Errors of more standard deviations than this count less.
pub const HUBER: f64 = 2.0;
/// The standard deviation of the errors of a constant.
pub const NO_NOISE: f64 = 1e-9;
/// The mean square of a standard normal error that is clamped at `HUBER`.
const CLAMPED_SQUARE: f64 = 0.92;
/// A normal error's standard deviation over its mean size.
const SIZE_TO_DEVIATION: f64 = 1.25;

/// The target on the effects' scale, less the effects found so far.
pub struct Residuals<'a> {
    /// NaN where there is nothing to learn from.
    pub values: Vec<f64>,
    /// Each one's variance beside the usual one. Empty if they are all alike.
    pub variances: Vec<f64>,
    /// Each one's place in the season.
    pub places: &'a [u16],
    /// The error, in standard deviations, from which one counts as wild.
    pub fence: f64,
}

#[derive(Debug, Clone, Copy)]
pub struct Smoothing {
    level_rate: f32,
    season_rate: f32,
    /// The standard deviation of an error.
    deviation: f64,
}

/// What one period's error does to the level and the season, and how much it counts.
#[derive(Debug, Clone, Copy, Default)]
struct Gains {
    level: f32,
    season: f32,
    weight: f32,
    place: u16,
}

/// A Kalman filter with its gains fixed, which makes it linear: it can be run on any column.
pub struct Filter {
    gains: Vec<Gains>,
    places: usize,
    /// The residuals' errors one period ahead. NaN where there is none.
    pub errors: Vec<f64>,
    /// What turns each error into standard deviations.
    scales: Vec<f32>,
    pub deviation: f64,
    /// The errors' weighted squares, and their count.
    pub squares: f64,
    pub count: f64,
}

fn place_count(places: &[u16]) -> usize {
    usize::from(places.iter().copied().max().unwrap_or(0)) + 1
}

impl Smoothing {
    /// The candidate with the least absolute errors. `None` if the residuals are too few to have any.
    pub fn choose(residuals: &Residuals, least_deviation: f64) -> Option<Self> {
        let from = residuals.values.len().saturating_sub(JUDGED_PERIODS);
        let is_long_enough =
            residuals.values[from..].iter().filter(|value| !value.is_nan()).count() > JUDGED_PERIODS / 4;
        let from = if is_long_enough { from } else { 0 };
        let (values, places) = (&residuals.values[from..], &residuals.places[from..]);
        let unit = mean_change(values, places)?.max(least_deviation);
        let Trial { sizes, variances, count } = vectorised(
            #[inline(always)]
            || Trial::run(values, places, unit, residuals.fence as f32),
        );
        let best = (0..CANDIDATES).min_by(|&one, &other| sizes[one].total_cmp(&sizes[other]))?;
        let size = f64::from(sizes[best] / count / (variances[best] / count).sqrt());
        let deviation = (SIZE_TO_DEVIATION * size * unit).max(least_deviation);
        Some(Self { level_rate: level_rate(best), season_rate: season_rate(best), deviation })
    }

    /// A wild value counts less: by the inverse of its size, or with `is_strict` of its square. That is for when the
    /// effects are roughly known, as they would look wild themselves.
    pub fn filter(&self, residuals: &Residuals, is_strict: bool, least_deviation: f64) -> Filter {
        let [rate, season_rate] = [self.level_rate, self.season_rate].map(f64::from);
        let mut filter = Filter::blank(residuals.places);
        let (mut seasons, mut season_variances) = (vec![f64::NAN; filter.places], vec![1.0; filter.places]);
        let (mut level, mut level_variance, mut last_excess, mut clamped_squares) = (0.0, 0.0, 0.0_f64, 0.0);
        let (fence, precision) = (residuals.fence * residuals.fence, self.deviation.powi(-2));
        for (period, &value) in residuals.values.iter().enumerate() {
            let (gains, place) = (&mut filter.gains[period], usize::from(residuals.places[period]));
            level_variance += rate * rate;
            if value.is_nan() {
                continue;
            }
            if seasons[place].is_nan() {
                (seasons[place], gains.season) = (value - level, 1.0);
                continue;
            }
            let season_variance = season_variances[place] + season_rate * season_rate;
            let usual = level_variance + season_variance + 1.0 - rate;
            let steadiness = residuals.variances.get(period).map_or(1.0, |variance| variance.recip());
            let (error, mut share) = (value - level - seasons[place], usual.recip());
            let square = error * error * precision * share * steadiness;
            (filter.errors[period], filter.scales[period]) = (error, ((share * steadiness) as f32).sqrt());
            let mut excess = 0.0;
            if square > fence {
                let wildness = if is_strict { square / fence } else { (square / fence).sqrt() };
                excess = (usual * (wildness - 1.0)).copysign(error);
                // A second wild value on the same side is a new level.
                if excess * last_excess > 0.0 {
                    level_variance += excess.abs().min(last_excess.abs());
                }
                share = (usual + excess.abs()).recip();
            }
            last_excess = excess;
            clamped_squares += square.min(fence);
            filter.squares += error * error * share * steadiness;
            filter.count += 1.0;
            let (level_gain, season_gain) = (level_variance * share, season_variance * share);
            (gains.level, gains.season, gains.weight) =
                (level_gain as f32, season_gain as f32, (share * steadiness) as f32);
            level += level_gain * error;
            seasons[place] += season_gain * error;
            level_variance *= 1.0 - level_gain;
            season_variances[place] = season_variance * (1.0 - season_gain);
        }
        filter.deviation =
            (self.deviation * (clamped_squares / filter.count / CLAMPED_SQUARE).sqrt()).max(least_deviation);
        filter
    }
}

#[inline(always)]
fn level_rate(candidate: usize) -> f32 {
    LEVEL_RATES[candidate % LEVEL_RATES.len()]
}

#[inline(always)]
fn season_rate(candidate: usize) -> f32 {
    SEASON_RATES[candidate / LEVEL_RATES.len()]
}

/// For each candidate, the sums of its errors' sizes and of their variances.
struct Trial {
    sizes: [f32; CANDIDATES],
    variances: [f32; CANDIDATES],
    count: f32,
}

impl Trial {
    /// The recursion of `Smoothing::filter` with no weights, in `unit`s. An error counts half beyond `limit`.
    #[inline(always)]
    fn run(values: &[f64], places: &[u16], unit: f64, limit: f32) -> Self {
        let rates: [f32; CANDIDATES] = std::array::from_fn(level_rate);
        let season_rates: [f32; CANDIDATES] = std::array::from_fn(season_rate);
        let mut seasons: Vec<Option<Place>> = vec![None; place_count(places)];
        let [mut level, mut level_variance, mut sizes, mut variances] = [[0f32; CANDIDATES]; 4];
        let mut count = 0.0;
        for (&value, &place) in values.iter().zip(places) {
            for lane in 0..CANDIDATES {
                level_variance[lane] += rates[lane] * rates[lane];
            }
            if value.is_nan() {
                continue;
            }
            let Some(season) = &mut seasons[usize::from(place)] else {
                let offsets = level.map(|level| -level);
                seasons[usize::from(place)] =
                    Some(Place { first: value, offsets, variances: [1.0; CANDIDATES] });
                continue;
            };
            let value = ((value - season.first) / unit) as f32;
            count += 1.0;
            for lane in 0..CANDIDATES {
                let season_variance = season.variances[lane] + season_rates[lane] * season_rates[lane];
                let variance = level_variance[lane] + season_variance + 1.0 - rates[lane];
                let (share, error) = (1.0 / variance, value - level[lane] - season.offsets[lane]);
                let size = error.abs();
                sizes[lane] += if size < limit { size } else { 0.5 * (limit + size) };
                variances[lane] += variance;
                level[lane] += level_variance[lane] * share * error;
                season.offsets[lane] += season_variance * share * error;
                level_variance[lane] *= 1.0 - level_variance[lane] * share;
                season.variances[lane] = season_variance * (1.0 - season_variance * share);
            }
        }
        Self { sizes, variances, count }
    }
}

/// A place in the season under each candidate, measured from its first value.
#[derive(Clone)]
struct Place {
    first: f64,
    offsets: [f32; CANDIDATES],
    variances: [f32; CANDIDATES],
}

/// The mean size of the changes from one season to the next.
fn mean_change(values: &[f64], places: &[u16]) -> Option<f64> {
    let mut last = vec![f64::NAN; place_count(places)];
    let (mut sum, mut count) = (0.0, 0.0);
    for (&value, &place) in values.iter().zip(places).filter(|(value, _)| !value.is_nan()) {
        let change = (value - std::mem::replace(&mut last[usize::from(place)], value)).abs();
        if !change.is_nan() {
            sum += change;
            count += 1.0;
        }
    }
    (count >= 3.0).then(|| sum / count)
}

pub trait Number:
    Copy + Default + From<f32> + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self>
{
}
impl Number for f32 {}
impl Number for f64 {}

impl Filter {
    /// One that learns from no period.
    fn blank(places: &[u16]) -> Self {
        Self {
            gains: places.iter().map(|&place| Gains { place, ..Gains::default() }).collect(),
            places: place_count(places),
            errors: vec![f64::NAN; places.len()],
            scales: vec![0.0; places.len()],
            deviation: 0.0,
            squares: 0.0,
            count: 0.0,
        }
    }

    /// The errors in standard deviations.
    pub fn scores(&self) -> Vec<f64> {
        let unit = self.deviation.recip();
        self.errors.iter().zip(&self.scales).map(|(error, &scale)| error * f64::from(scale) * unit).collect()
    }

    pub fn weight(&self, period: usize) -> f32 {
        self.gains[period].weight
    }

    /// Turns `N` columns into their errors one period ahead.
    #[inline(always)]
    pub fn forward<T: Number, const N: usize>(&self, columns: &mut [[T; N]]) {
        let (mut level, mut seasons) = ([T::default(); N], vec![[T::default(); N]; self.places]);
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
        let (mut level, mut seasons) = ([T::default(); N], vec![[T::default(); N]; self.places]);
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

    fn filter_of(values: Vec<f64>, places: &[u16]) -> Filter {
        let residuals = Residuals { values, variances: Vec::new(), places, fence: HUBER };
        Smoothing::choose(&residuals, 1e-9).unwrap().filter(&residuals, false, 1e-9)
    }

    fn jumble(period: usize, seed: usize) -> f64 {
        ((period * period + seed) as f64 * 12.9898).sin()
    }

    #[test]
    fn backward_is_the_weighted_transpose_of_forward() {
        let places: Vec<u16> = (0..200).map(|period| period % 7).collect();
        let values = (0..200).map(|period| if period % 31 == 5 { f64::NAN } else { jumble(period, 0) });
        let filter = filter_of(values.collect(), &places);
        let column = |seed| (0..200).map(|period| [jumble(period, seed)]).collect::<Vec<_>>();
        let (one, mut one_errors, mut other) = (column(1), column(1), column(2));
        filter.forward(&mut one_errors);
        filter.forward(&mut other);
        let direct: f64 =
            (0..200).map(|at| f64::from(filter.weight(at)) * one_errors[at][0] * other[at][0]).sum();
        filter.backward(&mut other);
        let sparse: f64 = (0..200).map(|at| one[at][0] * other[at][0]).sum();
        assert!((direct - sparse).abs() < 1e-9, "{direct} and {sparse}");
    }

    #[test]
    fn a_fixed_season_has_no_errors_and_a_wild_value_little_weight() {
        let places: Vec<u16> = (0..100).map(|period| period % 4).collect();
        let filter =
            filter_of((0..100).map(|at| if at == 60 { 50.0 } else { jumble(at, 0) }).collect(), &places);
        let mut season: Vec<[f64; 1]> = places.iter().map(|&place| [10.0 + f64::from(place)]).collect();
        filter.forward(&mut season);
        assert!(season[4..].iter().all(|[error]| error.abs() < 1e-9));
        assert!(filter.weight(60) < 0.1 * filter.weight(59));
    }
}

//! The size of a continuous target's errors: each model's own, times a growth with the step, times a factor for the
//! latest volatility and for the forecast's level.

use super::HeldOutErrors;
use super::quantiles::ErrorQuantiles;
use crate::elementary::{exp, ln};
use crate::simd::vectorised;
use crate::stats::{deviation_from, mean, persistence, sort, sum_of, within};

/// A series does not stay what it was, so its errors are expected to grow with this power of the step beyond what a
/// model of it says.
const CHANGE: f64 = 0.1;
/// They grow as a power of that expectation. This is its standard deviation about 1 before any error is seen, and its most.
const POWER_DEVIATION: f64 = 0.5;
const MOST_POWER: f64 = 3.0;
/// The variance of the logarithm of a size that rests on one error.
const SIZE_VARIANCE: f64 = 0.7;
/// Errors that are few show too little of what can happen: by this share over their number.
const UNSEEN: f64 = 1.5;
/// What the volatility and the level add to the logarithm of the size, until so many errors say otherwise.
const EXPECTED_SLOPES: [f64; 2] = [0.4, 0.0];
const SLOPE_ROWS: [f64; 2] = [20.0, 50.0];
/// Conditions that were measured on so many errors count half.
const ROWS_FOR_CONDITIONS: f64 = 4.0;
/// A volatility says half as much of this step as of the next.
const VOLATILITY_STEPS: f64 = 100.0;
/// Beyond so many deviations of the level, or so many times the usual volatility either way, neither tells more.
const EXTREME_LEVEL: f64 = 2.5;
const EXTREME_VOLATILITY: f64 = 6.0;
/// More errors than this would not change the quantiles.
const SAMPLED_ERRORS: usize = 2000;
/// In a size, no error counts as more than so many usual ones.
const LARGE: f64 = 6.0;

/// One model's errors, on its scale.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct ErrorSize {
    /// The mean absolute error at this step, in usual conditions.
    pub size: f64,
    pub step: u32,
    /// The mean and the absolute deviation of its forecasts.
    pub centre: f64,
    pub width: f64,
}

/// What the models of one series share.
#[derive(Debug, Clone, PartialEq)]
pub struct Spread {
    /// The size at each step over that at the first. Later steps have the last.
    pub growth: Vec<f64>,
    /// 0 where volatilities are not known.
    pub usual_volatility: f64,
    /// What the volatility and the level add to the logarithm of the size.
    pub slopes: [f64; 2],
    pub quantiles: ErrorQuantiles,
    /// What a mean has beyond that of the quantiles, in the target's units. Only files of 0.2.0 or earlier hold any.
    pub mean_offset: f64,
}

/// One `HeldOutErrors` in brief.
struct Summary<'a> {
    errors: &'a HeldOutErrors,
    size: f64,
    /// How many independent errors it is worth.
    rows: f64,
    /// The logarithms of the size that later errors will have, and of the growth that was expected.
    height: f64,
    expected: f64,
}

impl Spread {
    /// `variances` says how errors are expected to grow, at each step from the first. Also gives each model's size.
    pub fn fit(
        all: &[HeldOutErrors],
        variances: Vec<f64>,
        models: usize,
        history_rows: usize,
    ) -> (Self, Vec<ErrorSize>) {
        vectorised(
            #[inline(always)]
            || {
                let mut growth = variances;

                for (growth, step) in growth.iter_mut().zip(1..) {
                    *growth = 0.5 * ln(*growth) + CHANGE * ln(f64::from(step));
                }
                let mut summaries = Vec::with_capacity(all.len());
                for errors in all {
                    summaries.extend(Summary::of(errors, at_step(&growth, errors.step)));
                }
                let line = Line::through(&summaries);
                let mut sizes = line.sizes(&summaries, models);
                growth.iter_mut().for_each(|growth| *growth = exp(line.power * *growth));

                let usual_volatility =
                    summaries.first().map_or(0.0, |first| mean(&first.errors.volatilities));
                let mut sample = Sample::of(&summaries, &sizes, usual_volatility, history_rows);
                let rows =
                    summaries.iter().map(|summary| summary.rows).sum::<f64>().min(sample.errors.len() as f64);
                let slopes = sample.slopes(rows).map(|slope| slope * rows / (rows + ROWS_FOR_CONDITIONS));
                let unit = sample.standardise(slopes);
                sizes.iter_mut().for_each(|size| size.size *= unit);
                (
                    Self {
                        growth,
                        usual_volatility,
                        slopes,
                        mean_offset: 0.0,
                        quantiles: ErrorQuantiles::fit(&sample.errors, rows),
                    },
                    sizes,
                )
            },
        )
    }

    /// The size of one forecast's error, which the quantiles are multiplied by. `volatility` is that at its origin.
    pub fn size(&self, own: &ErrorSize, step: u32, forecast: f64, volatility: Option<f64>) -> f64 {
        let volatility = volatility.map_or(0.0, |now| volatility_score(now, self.usual_volatility, step));
        let growth = at_step(&self.growth, step) / at_step(&self.growth, own.step);
        own.size * growth * factor(self.slopes, volatility, own.level_score(forecast))
    }

    /// Whether one from a saved file can be used safely.
    pub fn is_sound(&self) -> bool {
        !self.growth.is_empty() && self.quantiles.is_sound()
    }
}

fn at_step(by_step: &[f64], step: u32) -> f64 {
    by_step[(step as usize).clamp(1, by_step.len()) - 1]
}

#[inline(always)]
fn volatility_score(now: f64, usual: f64, step: u32) -> f64 {
    let fade = if usual > 0.0 { VOLATILITY_STEPS / (VOLATILITY_STEPS + f64::from(step)) } else { 0.0 };
    fade * ln(within(now / usual, [EXTREME_VOLATILITY.recip(), EXTREME_VOLATILITY]))
}

#[inline(always)]
fn factor(slopes: [f64; 2], volatility: f64, level: f64) -> f64 {
    exp(within(slopes[0] * volatility + slopes[1] * level, [-2.0, 2.0]))
}

impl ErrorSize {
    #[inline(always)]
    fn level_score(&self, forecast: f64) -> f64 {
        within((forecast - self.centre) / self.width.max(f64::MIN_POSITIVE), [-EXTREME_LEVEL, EXTREME_LEVEL])
    }
}

impl<'a> Summary<'a> {
    /// `None` if all errors are 0. The size is the square of their mean root, which a few large ones hardly move.
    #[inline(always)]
    fn of(errors: &'a HeldOutErrors, expected: f64) -> Option<Self> {
        let count = errors.errors.len() as f64;
        let size = (sum_of(&errors.errors, |error| error.abs().sqrt()) / count).powi(2);
        if !size.is_normal() {
            return None;
        }
        let rows = count / persistence(&errors.errors, errors.overlap);
        Some(Self { errors, size, rows, height: ln(size * (1.0 + UNSEEN / rows)), expected })
    }
}

/// The logarithm of the size, as a line in that of the expected growth.
struct Line {
    start: f64,
    power: f64,
}

impl Line {
    fn through(summaries: &[Summary]) -> Self {
        let total =
            |each: &dyn Fn(&Summary) -> f64| summaries.iter().map(|one| one.rows * each(one)).sum::<f64>();
        let rows = total(&|_| 1.0).max(f64::MIN_POSITIVE);
        let (expected, height) = (total(&|one| one.expected) / rows, total(&|one| one.height) / rows);
        let stiffness = SIZE_VARIANCE / POWER_DEVIATION.powi(2);
        let products = total(&|one| (one.expected - expected) * (one.height - height));
        let power = (products + stiffness) / (total(&|one| (one.expected - expected).powi(2)) + stiffness);
        let power = within(power, [0.0, MOST_POWER]);
        Self { start: height - power * expected, power }
    }

    /// Each model keeps as much of its distance from the line as is no chance.
    fn sizes(&self, summaries: &[Summary], models: usize) -> Vec<ErrorSize> {
        let by_model = || summaries.chunk_by(|one, next| one.errors.model == next.errors.model);
        let distance = |own: &[Summary]| {
            let rows: f64 = own.iter().map(|one| one.rows).sum();
            let sum: f64 =
                own.iter().map(|one| one.rows * (one.height - self.start - self.power * one.expected)).sum();
            (sum / rows, SIZE_VARIANCE / rows)
        };
        let excess: f64 =
            by_model().map(distance).map(|(distance, chance)| distance * distance - chance).sum();
        let variance = (excess / by_model().count() as f64).max(0.0);
        let mut sizes = vec![ErrorSize::default(); models];
        for own in by_model() {
            let ((distance, chance), middle) = (distance(own), &own[own.len() / 2]);
            let size =
                exp(self.start + self.power * middle.expected + distance * variance / (variance + chance));
            let centre = mean(&middle.errors.forecasts);
            // Forecasts that move by less than their errors say nothing of those.
            let width = deviation_from(&middle.errors.forecasts, centre) + 0.2 * size;
            sizes[middle.errors.model] = ErrorSize { size, step: middle.errors.step, centre, width };
        }
        sizes
    }
}

/// Some errors of all models and steps, each in units of its size, with its two conditions.
struct Sample {
    errors: Vec<f64>,
    conditions: [Vec<f64>; 2],
}

impl Sample {
    /// A row that is missed at several steps is missed much alike, so each is taken about once.
    #[inline(always)]
    fn of(summaries: &[Summary], sizes: &[ErrorSize], usual_volatility: f64, history_rows: usize) -> Self {
        let all: usize = summaries.iter().map(|summary| summary.errors.errors.len()).sum();
        let every = all.div_ceil(history_rows.clamp(30, SAMPLED_ERRORS)).max(1);
        // A multiple of 7 would meet one weekday alone.
        let every = every + usize::from(every.is_multiple_of(7));
        let [mut errors, mut volatilities, mut levels] =
            [(); 3].map(|()| Vec::with_capacity(all / every + summaries.len()));
        for (turn, Summary { errors: own, size, .. }) in summaries.iter().enumerate() {
            let (first, share) = (errors.len(), size.recip());
            for at in (turn % every..own.errors.len()).step_by(every) {
                errors.push(own.errors[at] * share);
                volatilities.push(own.volatilities.get(at).copied().unwrap_or(usual_volatility));
                levels.push(own.forecasts[at]);
            }
            volatilities[first..]
                .iter_mut()
                .for_each(|now| *now = volatility_score(*now, usual_volatility, own.step));
            levels[first..].iter_mut().for_each(|level| *level = sizes[own.model].level_score(*level));
        }
        Self { errors, conditions: [volatilities, levels] }
    }

    /// One Newton step of a gamma regression of the errors' sizes, from the expected slopes.
    #[inline(always)]
    fn slopes(&self, rows: f64) -> [f64; 2] {
        let [volatilities, levels] = &self.conditions;
        let mut sizes = self.errors.clone();
        for ((size, &volatility), &level) in sizes.iter_mut().zip(volatilities).zip(levels) {
            *size = within(size.abs() / factor(EXPECTED_SLOPES, volatility, level), [0.0, LARGE]);
        }
        let (usual, centres) =
            (mean(&sizes).max(f64::MIN_POSITIVE).recip(), [mean(volatilities), mean(levels)]);
        let stiffness = SLOPE_ROWS.map(|prior| prior * sizes.len().max(1) as f64 / rows.max(1.0));
        let (mut gradient, mut squares, mut product) = ([0.0; 2], stiffness, 0.0);
        for ((size, volatility), level) in sizes.iter().zip(volatilities).zip(levels) {
            let centred = [volatility - centres[0], level - centres[1]];
            gradient = [0, 1].map(|at| gradient[at] + centred[at] * (size * usual - 1.0));
            squares = [0, 1].map(|at| squares[at] + centred[at] * centred[at]);
            product += centred[0] * centred[1];
        }
        let determinant = squares[0] * squares[1] - product * product;
        [0, 1].map(|at| {
            EXPECTED_SLOPES[at] + (gradient[at] * squares[1 - at] - gradient[1 - at] * product) / determinant
        })
    }

    /// Divides the errors by what their conditions explain, sorts them, and makes their mean size 1. Returns what that was.
    #[inline(always)]
    fn standardise(&mut self, slopes: [f64; 2]) -> f64 {
        let [volatilities, levels] = &self.conditions;
        for ((error, &volatility), &level) in self.errors.iter_mut().zip(volatilities).zip(levels) {
            *error /= factor(slopes, volatility, level);
        }
        sort(&mut self.errors);
        let unit = sum_of(&self.errors, |error| within(error.abs(), [0.0, LARGE])) / self.errors.len() as f64;
        let unit = if unit.is_normal() { unit } else { 1.0 };
        self.errors.iter_mut().for_each(|error| *error /= unit);
        unit
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::distribution::Probability;
    use crate::sampling::Stream;

    /// Normal errors at three steps, with the standard deviation that `deviation` gives for a step and a forecast.
    fn fit(expected: impl Fn(f64) -> f64, deviation: impl Fn(f64, f64) -> f64) -> impl Fn(u32, f64) -> f64 {
        let mut stream = Stream::new(1, 0);
        let all = [1, 4, 16].map(|step| {
            let forecasts: Vec<f64> = (0..2000).map(|_| stream.uniform()).collect();
            let error =
                |&forecast| deviation(f64::from(step), forecast) * Probability::new(stream.uniform()).score;
            let errors = forecasts.iter().map(error).collect();
            HeldOutErrors { model: 0, step, overlap: 1, forecasts, errors, volatilities: Vec::new() }
        });
        let (spread, sizes) =
            Spread::fit(&all, (1..=64).map(|step| expected(f64::from(step))).collect(), 1, 2000);
        move |step, forecast| spread.size(&sizes[0], step, forecast, None) * spread.quantiles.at(1.0)
    }

    #[test]
    fn errors_grow_as_they_were_seen_to_whatever_was_expected() {
        let (walk, noise) =
            (fit(|step| 0.5 + 0.5 * step, |step, _| step.sqrt()), fit(|step| step, |_, _| 3.0));
        assert!((walk(1, 0.5) - 1.0).abs() < 0.15 && (walk(25, 0.5) / 5.0 - 1.0).abs() < 0.15);
        assert!((noise(1, 0.5) / 3.0 - 1.0).abs() < 0.1 && (noise(64, 0.5) / 3.0 - 1.0).abs() < 0.1);
    }

    #[test]
    fn errors_follow_the_level_where_they_did() {
        let size = fit(|_| 1.0, |_, forecast| forecast.exp());
        assert!((size(4, 0.9) / size(4, 0.1) / 0.8_f64.exp() - 1.0).abs() < 0.2);
    }

    #[test]
    fn no_errors_give_no_size() {
        let (spread, sizes) = Spread::fit(&[], vec![1.0], 1, 1);
        assert!(spread.is_sound() && spread.size(&sizes[0], 5, 1.0, Some(0.0)) == 0.0);
    }
}

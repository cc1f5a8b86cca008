//! The target on the scale on which its effects add up.

use crate::breaks::blank_runs;
use crate::elementary::ln;
use crate::filters::{HUBER, Residuals};
use crate::simd::vectorised;
use crate::stats::{mean, standard_deviation};

/// Negative values, such as returns, or zeros that are rarer than this are left out.
const STRAY_SHARE: f64 = 0.01;
/// The softness for each zero to a positive value.
const SOFTNESS_PER_ODDS: f64 = 4.0;
/// The times that something must be seen to count half, over the softness.
const LUMPINESS: f64 = 0.5;
/// The local level that zeros are measured against spans this many periods, or as many sales if they are rare.
const LEVEL_SPAN: f64 = 10.0;
/// That level is at least this share of the mean.
const LEAST_LEVEL: f64 = 0.1;

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum Link {
    /// The effects' sum is the logarithm of a factor.
    #[default]
    Multiply,
    /// The effects' sum is added, in this unit. Where it is the mean, the two links agree for small effects.
    Add { unit: f64 },
}

#[derive(Clone)]
pub struct Response {
    /// For each period, in the target's units. NaN where there is nothing to learn from.
    pub values: Vec<f64>,
    pub mean: f64,
    /// Whether the values are amounts, which effects can multiply.
    pub is_positive: bool,
    has_zeros: bool,
    /// What is added before the logarithm, as a share of the expected value. It is 0 without zeros, and large for
    /// intermittent demand, whose effects are thus those on its mean.
    softness: f64,
    /// Of positive values without zeros.
    logarithms: Vec<f64>,
}

/// Whether values are amounts, whose effects are shares of their level. Those of other series are shares of their spread.
pub fn are_amounts(values: &[f64]) -> bool {
    let count = |is_counted: fn(&&f64) -> bool| values.iter().filter(is_counted).count() as f64;
    count(|value| **value < 0.0) <= STRAY_SHARE * count(|value| **value > 0.0)
}

impl Response {
    pub fn new(mut values: Vec<f64>, season: usize) -> Self {
        let count = |values: &[f64], is_counted: fn(f64) -> bool| {
            values.iter().filter(|value| is_counted(**value)).count() as f64
        };
        let negatives = count(&values, |value| value < 0.0);
        let positives = count(&values, |value| value > 0.0);
        if !are_amounts(&values) {
            return Self {
                mean: mean(&values),
                values,
                is_positive: false,
                has_zeros: false,
                softness: 0.0,
                logarithms: Vec::new(),
            };
        }
        if negatives > 0.0 {
            values.iter_mut().filter(|value| **value < 0.0).for_each(|value| *value = f64::NAN);
        }
        let mut zeros = count(&values, |value| value == 0.0);
        let has_zeros = zeros > 0.0;
        if has_zeros {
            // A closure or a stock-out says nothing of effects.
            blank_runs(&mut values, season);
            zeros = count(&values, |value| value == 0.0);
        }
        if zeros > STRAY_SHARE * positives {
            let softness = SOFTNESS_PER_ODDS * zeros / positives.max(1.0);
            return Self {
                mean: mean(&values),
                values,
                is_positive: true,
                has_zeros,
                softness,
                logarithms: Vec::new(),
            };
        }
        values.iter_mut().filter(|value| **value == 0.0).for_each(|value| *value = f64::NAN);
        let mean = mean(&values);
        let mut logarithms = values.clone();
        map(
            &mut logarithms,
            #[inline(always)]
            |value| ln(value.max(f64::MIN_POSITIVE)) + 0.0 * value,
        );
        Self { values, mean, is_positive: true, has_zeros, softness: 0.0, logarithms }
    }

    /// The standard deviation that chance alone gives slow sales, as a share of their mean. A robust measure of the
    /// noise takes the few sales for outliers, and comes out lower.
    pub fn counting_noise(&self) -> f64 {
        let odds = self.softness / SOFTNESS_PER_ODDS;
        if odds == 0.0 || self.values.iter().any(|value| value.fract() > 0.0) {
            return 0.0;
        }
        odds.min(self.mean.recip()).sqrt()
    }

    /// Effects that are added would move a zero.
    pub fn can_add(&self) -> bool {
        !self.has_zeros
    }

    pub fn additive_link(&self) -> Link {
        let unit = if self.is_positive { self.mean } else { standard_deviation(&self.values) };
        // One value has no spread, and equal ones have only that of rounding.
        Link::Add {
            unit: [unit, self.mean.abs()]
                .into_iter()
                .find(|unit| *unit > 1e-9 * self.mean.abs())
                .unwrap_or(1.0),
        }
    }

    pub fn residuals(&self, link: Link, effects: &[f64], period: usize) -> Residuals {
        let plain = |values: Vec<f64>| Residuals { values, variances: Vec::new(), period, fence: HUBER };
        match link {
            Link::Add { unit } => plain(
                self.values
                    .iter()
                    .zip(effects)
                    .map(|(value, effect)| (value - self.mean) / unit - effect)
                    .collect(),
            ),
            Link::Multiply if self.softness == 0.0 => {
                plain(self.logarithms.iter().zip(effects).map(|(value, effect)| value - effect).collect())
            }
            Link::Multiply => self.softened(effects, period),
        }
    }

    /// The logarithm, made straighter around the expected value, as in a step of a Poisson regression.
    fn softened(&self, effects: &[f64], period: usize) -> Residuals {
        let softness = self.softness;
        let factors: Vec<f64> = effects.iter().map(|effect| effect.clamp(-20.0, 20.0).exp()).collect();
        let levels = self.local_levels(&factors);
        let expected = || levels.iter().zip(&factors).map(|(level, factor)| level * factor);
        let mut ratios: Vec<f64> =
            self.values.iter().zip(expected()).map(|(value, expected)| value / expected).collect();
        // The part of the variance that is that of counts falls as more is expected.
        let counted = softness / (1.0 + softness);
        let variances = expected().map(|expected| 1.0 - counted + counted * self.mean / expected).collect();
        map(
            &mut ratios,
            #[inline(always)]
            |ratio| (1.0 + softness) * ln((ratio + softness) * (1.0 + softness).recip()) + 0.0 * ratio,
        );
        let mut values = levels;
        // Only a closure can be marked for inlining into the vector path.
        #[allow(clippy::redundant_closure)]
        map(
            &mut values,
            #[inline(always)]
            |level| ln(level),
        );
        values.iter_mut().zip(ratios).for_each(|(value, ratio)| *value += ratio);
        Residuals { values, variances, period, fence: HUBER * (1.0 + softness).sqrt() }
    }

    /// The mean of the values near each period, without their effects.
    fn local_levels(&self, factors: &[f64]) -> Vec<f64> {
        let keep = 1.0 - (LEVEL_SPAN * (1.0 + self.softness / SOFTNESS_PER_ODDS)).recip();
        let step = |[values, weights]: [f64; 2], period: usize| match self.values[period] {
            value if value.is_nan() => [values, weights],
            value => [keep * values + value, keep * weights + factors[period]],
        };
        let mut sums = [0.0; 2];
        let mut earlier = Vec::with_capacity(factors.len());
        for period in 0..factors.len() {
            earlier.push(sums);
            sums = step(sums, period);
        }
        let least = (LEAST_LEVEL * self.mean / mean(factors)).max(f64::MIN_POSITIVE);
        let mut levels = vec![0.0; factors.len()];
        sums = [0.0; 2];
        for period in (0..factors.len()).rev() {
            sums = step(sums, period);
            levels[period] = ((earlier[period][0] + sums[0]) / (earlier[period][1] + sums[1])).max(least);
        }
        levels
    }

    /// The share of its evidence that counts for something that was seen so many `times`. A few lumpy orders fall on the same
    /// day by chance far more often than normal errors would.
    pub fn trust(&self, times: f64) -> f64 {
        times / (times + LUMPINESS * self.softness).max(f64::MIN_POSITIVE)
    }

    /// The rise in the logarithm that a rise on the softened scale stands for. Without it, a large effect overshoots.
    pub fn true_rise(&self, rise: f64) -> f64 {
        let stretch = 1.0 + self.softness;
        if self.softness == 0.0 || rise <= 0.0 { rise } else { (stretch * (rise / stretch).exp_m1()).ln_1p() }
    }

    /// The forecasts one period ahead that made these errors, in the target's units.
    pub fn forecasts(&self, link: Link, errors: &[f64]) -> Vec<f64> {
        let forecast = |(value, error): (&f64, &f64)| match link {
            Link::Multiply => value * (-error).exp(),
            Link::Add { unit } => value - unit * error,
        };
        self.values.iter().zip(errors).map(forecast).collect()
    }
}

#[inline(always)]
fn map(values: &mut [f64], each: impl Fn(f64) -> f64) {
    vectorised(
        #[inline(always)]
        || {
            for value in values {
                *value = each(*value);
            }
        },
    );
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stock_out_is_blanked_and_intermittent_zeros_are_kept() {
        let steady =
            Response::new((0..200).map(|day| if (50..70).contains(&day) { 0.0 } else { 30.0 }).collect(), 7);
        assert!(steady.values[50..70].iter().all(|value| value.is_nan()) && !steady.can_add());
        let slow = Response::new((0..200).map(|day| f64::from(day % 5 == 0)).collect(), 7);
        assert!(slow.values.iter().all(|value| !value.is_nan()) && !slow.can_add());
    }
}

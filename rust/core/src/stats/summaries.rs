//! Summaries of values among which NaN marks the missing.

pub use crate::elementary::spacing;
pub use crate::order::{median, order_statistic, quantile_of_sorted, sort};

/// The values present among about `wanted` evenly spaced ones.
pub fn sample(values: &[f64], wanted: usize) -> Vec<f64> {
    values.iter().step_by(spacing(values.len(), wanted)).copied().filter(|value| !value.is_nan()).collect()
}

/// Sums `each(value)` where that is a number, and counts those.
#[inline(always)]
fn sum_present(values: &[f64], each: impl Fn(f64) -> f64) -> (f64, f64) {
    const STREAMS: usize = 8;
    let (mut sums, mut counts) = ([0.0; STREAMS], [0.0; STREAMS]);
    let (chunks, rest) = values.as_chunks::<STREAMS>();
    for chunk in chunks {
        for lane in 0..STREAMS {
            let value = each(chunk[lane]);
            let present = !value.is_nan();
            sums[lane] += if present { value } else { 0.0 };
            counts[lane] += if present { 1.0 } else { 0.0 };
        }
    }

    for width in [4, 2, 1] {
        for lane in 0..width {
            sums[lane] += sums[lane + width];
            counts[lane] += counts[lane + width];
        }
    }
    let rest = rest.iter().map(|&value| each(value)).filter(|value| !value.is_nan());
    rest.fold((sums[0], counts[0]), |(sum, count), value| (sum + value, count + 1.0))
}

/// The mean of the values present, or 0 if there is none.
#[inline(always)]
pub fn mean(values: &[f64]) -> f64 {
    // Summed from a value among them, so that a constant's mean is exact.
    let first = values.iter().copied().find(|value| !value.is_nan()).unwrap_or(0.0);
    let (sum, count) = sum_present(values, |value| value - first);
    first + sum / count.max(1.0)
}

#[inline(always)]
pub fn count_present(values: &[f64]) -> usize {
    values.iter().filter(|value| !value.is_nan()).count()
}

/// The mean of the values no larger than `fence`.
#[inline(always)]
pub fn mean_within(values: &[f64], fence: f64) -> f64 {
    let (sum, count) = sum_present(values, |value| if value.abs() > fence { f64::NAN } else { value });
    sum / count.max(1.0)
}

/// The mean absolute deviation from the mean.
#[inline(always)]
pub fn deviation(values: &[f64]) -> f64 {
    deviation_from(values, mean(values))
}

#[inline(always)]
pub fn deviation_from(values: &[f64], centre: f64) -> f64 {
    let (sum, count) = sum_present(values, |value| (value - centre).abs());
    sum / count.max(1.0)
}

#[inline(always)]
pub fn standard_deviation(values: &[f64]) -> f64 {
    // In units of the absolute deviation, as the squares of extreme values would overflow.
    let centre = mean(values);
    let unit = deviation_from(values, centre).max(f64::MIN_POSITIVE);
    let share = unit.recip();
    let (sum, count) = sum_present(values, |value| ((value - centre) * share).powi(2));
    unit * (sum / count.max(1.0)).sqrt()
}

#[inline(always)]
pub fn range(values: &[f64]) -> [f64; 2] {
    const STREAMS: usize = 8;
    let widen = |low: &mut f64, high: &mut f64, [least, greatest]: [f64; 2]| {
        *low = if least < *low { least } else { *low };
        *high = if greatest > *high { greatest } else { *high };
    };
    let (mut lows, mut highs) = ([f64::INFINITY; STREAMS], [f64::NEG_INFINITY; STREAMS]);
    let (chunks, rest) = values.as_chunks::<STREAMS>();
    for chunk in chunks {
        (0..STREAMS).for_each(|lane| widen(&mut lows[lane], &mut highs[lane], [chunk[lane]; 2]));
    }
    let [mut low, mut high] = [f64::INFINITY, f64::NEG_INFINITY];
    lows.into_iter().zip(highs).for_each(|ends| widen(&mut low, &mut high, ends.into()));
    rest.iter().for_each(|&value| widen(&mut low, &mut high, [value; 2]));
    [low, high]
}

/// `value` with no more digits than matter beside `spread`, so that it prints short.
pub fn tidy(value: f64, spread: f64) -> f64 {
    let digits = 1 - spread.log10().floor().clamp(-290.0, 290.0) as i32;
    let power = 10f64.powi(digits.abs());
    let tidied = if digits >= 0 { (value * power).round() / power } else { (value / power).round() * power };
    if tidied.is_finite() { tidied + 0.0 } else { value }
}

/// Unlike `clamp`, it takes any ends, vectorises, and turns a NaN into the low one.
#[inline(always)]
pub fn within(value: f64, [low, high]: [f64; 2]) -> f64 {
    let raised = if value > low { value } else { low };
    if raised < high { raised } else { high }
}

/// Rises smoothly from 0 at `low` to 1 at `high`.
pub fn ramp(value: f64, [low, high]: [f64; 2]) -> f64 {
    let share = ((value - low) / (high - low)).clamp(0.0, 1.0);
    share * share * (3.0 - 2.0 * share)
}

/// The sum of `each` over values with no NaN, in streams that vectorise.
#[inline(always)]
pub fn sum_of(values: &[f64], each: impl Fn(f64) -> f64) -> f64 {
    sum_present(values, each).0
}

/// How many of these errors say what one would, where `overlap` of them in a row share some of their cause. It is how
/// much more the sums of such stretches vary than sums of independent errors do.
#[inline(always)]
pub fn persistence<T: Copy + Into<f64>>(errors: &[T], overlap: usize) -> f64 {
    if overlap <= 1 {
        return 1.0;
    }
    // Roots keep a wild error from deciding, and squares from overflowing.
    let roots: Vec<f64> =
        errors.iter().map(|&error| error.into().abs().sqrt().copysign(error.into())).collect();
    let of_sums: f64 = roots.chunks(overlap).map(|stretch| stretch.iter().sum::<f64>().powi(2)).sum();
    (of_sums / sum_of(&roots, |root| root * root)).max(1.0).min(overlap as f64)
}

pub fn is_never_negative(values: &[f64]) -> bool {
    !values.iter().fold(false, |found, &value| found | (value < 0.0))
}

#[inline(always)]
pub fn has_holes(values: &[f64]) -> bool {
    values.iter().fold(false, |found, value| found | value.is_nan())
}

//! Summaries of values among which NaN marks the missing.

pub use crate::elementary::spacing;

/// The values present among about `wanted` evenly spaced ones.
pub fn sample(values: &[f64], wanted: usize) -> Vec<f64> {
    values.iter().step_by(spacing(values.len(), wanted)).copied().filter(|value| !value.is_nan()).collect()
}

/// Reorders `values`, which has no NaN.
pub fn median(values: &mut [f64]) -> Option<f64> {
    (!values.is_empty()).then(|| *values.select_nth_unstable_by(values.len() / 2, f64::total_cmp).1)
}

/// Sums `each(value)` where that is a number, and counts those.
#[inline(always)]
fn sum_present(values: &[f64], each: impl Fn(f64) -> f64) -> (f64, f64) {
    const STREAMS: usize = 16;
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
    let whole = (sums.iter().sum(), counts.iter().sum());
    let rest = rest.iter().map(|&value| each(value)).filter(|value| !value.is_nan());
    rest.fold(whole, |(sum, count), value| (sum + value, count + 1.0))
}

/// The mean of the values present (0 if there is none), and how many they are.
#[inline(always)]
pub fn mean(values: &[f64]) -> (f64, usize) {
    // Summed from a value among them, so that a constant's mean is exact.
    let first = values.iter().copied().find(|value| !value.is_nan()).unwrap_or(0.0);
    let (sum, count) = sum_present(values, |value| value - first);
    (first + sum / count.max(1.0), count as usize)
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
    deviation_from(values, mean(values).0)
}

#[inline(always)]
pub fn deviation_from(values: &[f64], centre: f64) -> f64 {
    let (sum, count) = sum_present(values, |value| (value - centre).abs());
    sum / count.max(1.0)
}

#[inline(always)]
pub fn standard_deviation(values: &[f64]) -> f64 {
    // In units of the absolute deviation, as the squares of extreme values would overflow.
    let centre = mean(values).0;
    let unit = deviation_from(values, centre).max(f64::MIN_POSITIVE);
    let share = unit.recip();
    let (sum, count) = sum_present(values, |value| ((value - centre) * share).powi(2));
    unit * (sum / count.max(1.0)).sqrt()
}

#[inline(always)]
pub fn range(values: &[f64]) -> [f64; 2] {
    let widen = |[low, high]: [f64; 2], &value: &f64| {
        [if value < low { value } else { low }, if value > high { value } else { high }]
    };
    values.iter().fold([f64::INFINITY, f64::NEG_INFINITY], widen)
}

/// `value` with no more digits than matter beside `spread`, so that it prints short.
pub fn tidy(value: f64, spread: f64) -> f64 {
    let digits = 1 - spread.log10().floor().clamp(-290.0, 290.0) as i32;
    let power = 10f64.powi(digits.abs());
    let tidied = if digits >= 0 { (value * power).round() / power } else { (value / power).round() * power };
    if tidied.is_finite() { tidied + 0.0 } else { value }
}

/// The factor by which these autocorrelated errors inflate a variance, which `overlap` steps bound.
pub fn persistence(errors: &[f32], overlap: f64) -> f64 {
    let squares: f32 = errors.iter().map(|error| error * error).sum();
    let lagged: f32 = errors.iter().zip(errors.iter().skip(1)).map(|(one, next)| one * next).sum();
    let correlation = f64::from(lagged / squares.max(f32::MIN_POSITIVE)).clamp(0.0, 0.99);
    ((1.0 + correlation) / (1.0 - correlation)).min(overlap)
}

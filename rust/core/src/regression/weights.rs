//! Robust weights of rows.

use crate::elementary::spacing;
use crate::order::{median, order_statistic};

/// Beyond so many robust standard deviations weights fall with the square, so that no row can own the sum of squares.
const FAR: f32 = 12.0;
/// The standard deviation of a normal variable, over the median of its size.
const DEVIATIONS_PER_MEDIAN: f32 = 1.48;
/// Where most values are 0 their median size says nothing, and this share of the ninth decile stands in.
const LEAST_SHARE_OF_LARGE: f32 = 0.15;
/// Quantiles are taken of about so many values.
const SAMPLED_VALUES: usize = 128;

pub fn effective_rows(weights: &[f32]) -> f64 {
    f64::from(sum_of_products(weights, weights, |weight, _| weight))
}

/// The sum of `each` over the pairs, in streams that vectorise.
#[inline(always)]
pub fn sum_of_products(left: &[f32], right: &[f32], each: impl Fn(f32, f32) -> f32) -> f32 {
    const STREAMS: usize = 8;
    let ((left, last_left), (right, last_right)) =
        (left.as_chunks::<STREAMS>(), right.as_chunks::<STREAMS>());
    let mut sums = [0.0; STREAMS];
    for (left, right) in left.iter().zip(right) {
        (0..STREAMS).for_each(|stream| sums[stream] += each(left[stream], right[stream]));
    }
    sums.into_iter().chain(last_left.iter().zip(last_right).map(|(left, right)| each(*left, *right))).sum()
}

/// A sample of the values in rows that count in full.
fn sample(values: &[f32], weights: &[f32]) -> Vec<f32> {
    let rows = (0..values.len()).step_by(spacing(values.len(), SAMPLED_VALUES));
    let mut sample = Vec::with_capacity(rows.len());
    sample.extend(rows.filter(|&row| weights[row] > 0.5).map(|row| values[row]));
    sample
}

pub fn subtract_median(values: &mut [f32], weights: &[f32]) {
    let median = median(&mut sample(values, weights)).unwrap_or(0.0);
    values.iter_mut().for_each(|value| *value -= median);
}

/// A robust standard deviation about 0.
pub fn robust_size(values: &[f32], weights: &[f32]) -> f32 {
    let mut sizes = sample(values, weights);
    sizes.iter_mut().for_each(|size| *size = size.abs());
    let [large, median] = [0.9, 0.5].map(|share| order_statistic(&mut sizes, share).unwrap_or(0.0));
    (DEVIATIONS_PER_MEDIAN * median).max(LEAST_SHARE_OF_LARGE * large)
}

/// The `given` weights times Huber's, at `threshold` robust standard deviations.
pub fn huber(residuals: &[f32], given: &[f32], threshold: f32) -> Vec<f32> {
    huber_at(residuals, given, threshold, robust_size(residuals, given))
}

/// The same, for residuals of a known robust `size`.
pub fn huber_at(residuals: &[f32], given: &[f32], threshold: f32, size: f32) -> Vec<f32> {
    if size < 1e-12 {
        return given.to_vec();
    }
    let (near, far) = (threshold * size, FAR * size);
    let weight = |(residual, given): (&f32, &f32)| {
        let miss = residual.abs();
        given * near * far / (if miss > near { miss } else { near } * if miss > far { miss } else { far })
    };
    residuals.iter().zip(given).map(weight).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_row_pulls_no_harder_beyond_the_threshold_and_less_when_it_is_wild() {
        let residuals = [0.5, 2.0, -4.0, 1200.0];
        let weights = huber_at(&residuals, &[1.0; 4], 1.0, 1.0);
        let pulls: Vec<f32> =
            residuals.iter().zip(weights).map(|(residual, weight)| residual * weight).collect();
        assert_eq!(pulls[..3], [0.5, 1.0, -1.0]);
        assert!((pulls[3] - 0.01).abs() < 1e-6);
    }

    #[test]
    fn the_size_ignores_rows_that_do_not_count() {
        assert_eq!(robust_size(&[1.0, -1.0, 50.0, 50.0, 1.0], &[1.0, 1.0, 0.0, 0.0, 1.0]), 1.48);
    }
}

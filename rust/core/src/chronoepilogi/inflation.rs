//! How much errors that follow each other inflate a model test.
//!
//! Errors several steps ahead overlap, and a season or a level that the lags miss lingers in them.
//! Any slow series then seems to explain them, since the rows are fewer than they look.

use crate::regression::moments::Moments;
use crate::regression::products::sliding_dots;

/// Autocorrelations within this many standard errors of 0 are taken for chance.
const CHANCE: f64 = 3.0;

/// From lag 1 to `lags`.
fn autocorrelations(values: &[f64], lags: usize) -> Vec<f64> {
    let padded = Moments::of(values).standardise(values, values.len() + lags);
    let mut sums = vec![0.0; lags + 1];
    sliding_dots(&padded[..values.len()], &padded, &mut sums);
    sums[1..].iter().map(|sum| if sums[0] > 0.0 { sum / sums[0] } else { 0.0 }).collect()
}

/// Bartlett's factor, at least 1, for the series that took the residuals from `before` to `after`.
///
/// Both hold 0 in rows that do not count. `reach` is the model's longest lag.
pub fn serial_factor(before: &[f64], after: &[f64], rows: usize, reach: usize) -> f64 {
    let mut errors = autocorrelations(after, (reach + rows.isqrt()).min(rows / 4));
    let Some(last) = errors.iter().rposition(|value| value.abs() * (rows as f64).sqrt() > CHANCE) else {
        return 1.0;
    };
    errors.truncate(last + 1);
    let gain: Vec<f64> = before.iter().zip(after).map(|(before, after)| before - after).collect();
    let shared: f64 = errors.iter().zip(autocorrelations(&gain, errors.len())).map(|(a, b)| a * b).sum();
    (1.0 + 2.0 * shared).max(1.0)
}

//! How much the order of the rows inflates a model test. Each factor is at least 1.
//!
//! Two unrelated series correlate more by chance if both have their variance in the same few rows, or in
//! the same few frequencies: the rows are then fewer than they look. The `gain` is what the tested series
//! adds to the fitted values. It and the errors hold 0 in rows that do not count.

use super::rows::Rows;
use super::spectrum::periodogram;
use crate::regression::products::dot;

/// Bartlett's factor over all lags, which is the overlap of the two spectra.
///
/// The gain is this `share` of the errors' variance.
pub fn serial_factor(errors: &[f64], gain: &[f64], share: f64) -> f64 {
    let (errors, gain) = (periodogram(errors, errors.len()), periodogram(gain, gain.len()));
    // A whole and its part overlap by `share` more than chance, even if both are white.
    let by_chance =
        (1.0 + share) * errors.iter().sum::<f64>() * gain.iter().sum::<f64>() / errors.len() as f64;
    (dot(&errors, &gain) / by_chance).max(1.0)
}

/// White's variance over the textbook's, for errors whose variance changes slowly, and with a `period`.
///
/// A row's variance is judged by other rows alone. So a series that itself widens the errors, as a
/// promotion does, is not held to blame for that.
pub fn variance_factor(errors: &[f64], gain: &[f64], rows: &Rows, period: Option<usize>) -> f64 {
    let stretch = errors.len().isqrt();
    let slow = overlap(errors, gain, rows, (0..).flat_map(|group| std::iter::repeat_n(group, stretch)));
    slow * period.map_or(1.0, |period| overlap(errors, gain, rows, (0..period).cycle()))
}

#[derive(Default, Clone)]
struct Group {
    rows: f64,
    error_squares: f64,
    gain_squares: f64,
    /// Of both squares in the same row.
    products: f64,
}

/// How much larger than usual the errors are in the groups where the gain is large. `groups` has one for each row.
fn overlap(errors: &[f64], gain: &[f64], rows: &Rows, groups: impl Iterator<Item = usize>) -> f64 {
    let mut sums: Vec<Group> = Vec::new();
    for (row, group) in groups.take(errors.len()).enumerate() {
        if group == sums.len() {
            sums.push(Group::default());
        }
        let (sum, error, gain) = (&mut sums[group], errors[row].powi(2), gain[row].powi(2));
        sum.rows += rows.weights[row];
        sum.error_squares += error;
        sum.gain_squares += gain;
        sum.products += error * gain;
    }
    let with_others =
        |sum: &Group| (sum.error_squares * sum.gain_squares - sum.products) / (sum.rows - 1.0).max(1.0);
    let by_chance = dot(errors, errors) * dot(gain, gain) / rows.count as f64;
    (sums.iter().map(with_others).sum::<f64>() / by_chance).max(1.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_common_quiet_half_doubles_the_variance() {
        let rows = Rows::counted(vec![1.0; 400]);
        let late: Vec<f64> = (0..400).map(|row| f64::from(row >= 200)).collect();
        let even: Vec<f64> = (0..400).map(|row| f64::from(row % 2)).collect();
        assert!((variance_factor(&late, &late, &rows, None) - 2.0).abs() < 1e-12);
        assert!((variance_factor(&even, &even, &rows, Some(2)) - 2.0).abs() < 1e-12);
        assert_eq!(variance_factor(&late, &even, &rows, None), 1.0);
    }

    #[test]
    fn one_frequency_is_worth_a_few_rows() {
        let wave: Vec<f64> =
            (0..512).map(|row| (f64::from(row) * std::f64::consts::PI / 4.0).sin()).collect();
        assert!(512.0 / serial_factor(&wave, &wave, 1.0) < 5.0);
    }
}

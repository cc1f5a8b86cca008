//! Least squares that gain and lose columns without refitting, by an updated QR factorisation.

use super::moments::magnitude;
use super::products::{add_scaled, dot};
use super::triangle::Triangle;
use crate::simd;

/// Well above the rounding error of a column's length, and below any difference that data can mean.
const TOLERANCE: f64 = 1e-10;
/// A pass of Gram-Schmidt that leaves less than this share of a column's length has lost digits.
const CANCELLED: f64 = 0.5;

/// The fit of a target on the columns added so far. There is no implicit intercept.
#[derive(Debug, Clone)]
pub struct IncrementalLeastSquares {
    /// Q: an orthonormal basis of the columns.
    basis: Vec<Vec<f64>>,
    triangle: Triangle,
    residuals: Vec<f64>,
    tolerance: f64,
}

impl IncrementalLeastSquares {
    pub fn new(target: &[f64]) -> Self {
        Self::with_tolerance(target, TOLERANCE)
    }

    /// A column is collinear if at most `tolerance` of its length lies outside the others' span.
    pub fn with_tolerance(target: &[f64], tolerance: f64) -> Self {
        Self { basis: Vec::new(), triangle: Triangle::default(), residuals: target.to_vec(), tolerance }
    }

    /// The number of columns.
    pub fn len(&self) -> usize {
        self.basis.len()
    }

    pub fn is_empty(&self) -> bool {
        self.basis.is_empty()
    }

    /// Appends a column as long as the target. A collinear one changes nothing and gives false.
    pub fn add(&mut self, column: &[f64]) -> bool {
        assert_eq!(column.len(), self.residuals.len());
        // At unit scale, squares neither overflow nor vanish.
        let scale = magnitude(column);
        if !scale.is_normal() {
            return false;
        }
        let mut direction: Vec<f64> = column.iter().map(|value| value / scale).collect();
        let original = dot(&direction, &direction).sqrt();
        let (mut coordinates, mut length) = (vec![0.0; self.len() + 1], original);
        // Where a pass cancels most of the column, a second one restores orthogonality.
        for _ in 0..2 {
            for (unit, coordinate) in self.basis.iter().zip(&mut coordinates) {
                let along = dot(unit, &direction);
                add_scaled(&mut direction, -along, unit);
                *coordinate += along * scale;
            }
            length = dot(&direction, &direction).sqrt();
            if length > CANCELLED * original {
                break;
            }
        }
        if length.is_nan() || length <= self.tolerance * original {
            return false;
        }
        direction.iter_mut().for_each(|value| *value /= length);
        coordinates[self.len()] = length * scale;
        let along = dot(&direction, &self.residuals);
        add_scaled(&mut self.residuals, -along, &direction);
        self.basis.push(direction);
        self.triangle.push(coordinates, along);
        true
    }

    /// Removes the column at `index`. Later ones move down by one.
    pub fn remove(&mut self, index: usize) {
        let along = self.triangle.remove(index, |row, rotation| {
            let (before, after) = self.basis.split_at_mut(row + 1);
            before[row].iter_mut().zip(&mut after[0]).for_each(|(a, b)| (*a, *b) = rotation.apply(*a, *b));
        });
        if let Some(unit) = self.basis.pop() {
            add_scaled(&mut self.residuals, along, &unit);
        }
    }

    /// One per column, in their order.
    pub fn coefficients(&self) -> Vec<f64> {
        self.triangle.solve()
    }

    /// The target's coordinate along what each column adds to those before it.
    pub fn projection(&self) -> &[f64] {
        self.triangle.projection()
    }

    pub fn residuals(&self) -> &[f64] {
        &self.residuals
    }

    /// The residual sum of squares.
    pub fn rss(&self) -> f64 {
        dot(&self.residuals, &self.residuals)
    }
}

/// Adds the sum of `coefficient * column` to `total`.
pub fn add_fitted_values(total: &mut [f64], columns: &[&[f64]], coefficients: &[f64]) {
    // So many columns share one pass over the total.
    const BAND: usize = 8;
    let ((bands, rest), (factors, last_factors)) =
        (columns.as_chunks::<BAND>(), coefficients.as_chunks::<BAND>());
    for (band, factors) in bands.iter().zip(factors) {
        simd::vectorised(
            #[inline(always)]
            || add_band(total, *band, *factors),
        );
    }
    rest.iter().zip(last_factors).for_each(|(column, factor)| add_scaled(total, *factor, column));
}

#[inline(always)]
fn add_band<const BAND: usize>(total: &mut [f64], mut band: [&[f64]; BAND], factors: [f64; BAND]) {
    for column in &mut band {
        *column = &column[..total.len()];
    }
    for row in 0..total.len() {
        let mut sum = total[row];
        for place in 0..BAND {
            sum += factors[place] * band[place][row];
        }
        total[row] = sum;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn adds_refuses_and_removes_columns() {
        let wave = |rate: f64| (0..50).map(|i| (f64::from(i) * rate).cos()).collect::<Vec<_>>();
        let (a, b, c) = (wave(0.0), wave(0.3), wave(0.31));
        let target: Vec<_> = b.iter().zip(&c).map(|(b, c)| 2.0 * b - 3.0 * c).collect();
        let mut fit = IncrementalLeastSquares::new(&target);
        assert!(fit.add(&a) && fit.add(&b) && fit.add(&c));
        assert!(!fit.add(&target) && !fit.add(&[0.0; 50]));
        fit.remove(0);
        let found = fit.coefficients();
        assert!((found[0] - 2.0).abs() < 1e-10 && (found[1] + 3.0).abs() < 1e-10 && fit.rss() < 1e-20);
        fit.remove(0);
        assert!((fit.coefficients()[0] - dot(&c, &target) / dot(&c, &c)).abs() < 1e-12);
        assert!(dot(fit.residuals(), &c).abs() < 1e-12);
    }
}

//! The triangular factor of a least-squares problem, kept current as columns come and go.

use super::products::{add_scaled, cross_products, dot};
use crate::Result;
use crate::threads::Job;
use std::ops::Range;

/// R of `X = QR`, with the target's coordinates in Q.
#[derive(Debug, Clone, Default)]
pub struct Triangle {
    /// Each down to the diagonal.
    columns: Vec<Vec<f64>>,
    projection: Vec<f64>,
}

/// A rotation of two neighbouring rows.
#[derive(Debug, Clone, Copy)]
pub struct Rotation {
    cos: f64,
    sin: f64,
}

impl Rotation {
    pub fn apply(self, upper: f64, lower: f64) -> (f64, f64) {
        (self.cos * upper + self.sin * lower, self.cos * lower - self.sin * upper)
    }
}

impl Triangle {
    /// By products alone, a column is collinear if less than this share of its squared length is new.
    pub const COLLINEAR: f64 = 1e-12;

    /// From the lower triangle of some columns' products, and those with the target. Also gives the
    /// places of the columns that it holds: collinear ones stay out.
    pub fn of(products: &[Vec<f64>], with_target: &[f64], job: &Job) -> Result<(Self, Vec<usize>)> {
        let (mut triangle, mut kept) = (Self::default(), Vec::new());
        for (place, row) in products.iter().enumerate() {
            job.check()?;
            let with_kept = kept.iter().chain([&place]).map(|&other| row[other]).collect();
            if triangle.push_products(with_kept, with_target[place]) {
                kept.push(place);
            }
        }
        Ok((triangle, kept))
    }

    /// Each column down to its diagonal. They are the rows of the products' Cholesky factor.
    pub fn columns(&self) -> &[Vec<f64>] {
        &self.columns
    }

    /// The squares of these are what each column explains beyond those before it.
    pub fn projection(&self) -> &[f64] {
        &self.projection
    }

    /// Appends a column by its coordinates, and the target's coordinate along what is new in it.
    pub fn push(&mut self, coordinates: Vec<f64>, along: f64) {
        self.columns.push(coordinates);
        self.projection.push(along);
    }

    /// Appends a column by its inner products: with each column so far and then itself, and with
    /// the target. A collinear one changes nothing and gives false.
    pub fn push_products(&mut self, products: Vec<f64>, with_target: f64) -> bool {
        self.push_partly_solved(Vec::new(), products, with_target)
    }

    /// Turns some columns' products with each column so far into their coordinates.
    pub fn solve_transposed(&self, products: &mut [Vec<f64>]) {
        // Rows go in bands, so that most of the work is products of matrices.
        const BAND: usize = 10;
        let mut known = vec![0.0; products.len() * BAND];
        for (band, start) in self.columns.chunks(BAND).zip((0..).step_by(BAND)) {
            let solved: Vec<_> = products.iter().map(|column| &column[..start]).collect();
            let above: Vec<_> = band.iter().map(|column| &column[..start]).collect();
            cross_products(&solved, &above, &mut known[..solved.len() * band.len()]);
            for (values, known) in products.iter_mut().zip(known.chunks(band.len())) {
                for ((column, known), row) in band.iter().zip(known).zip(start..) {
                    let within: f64 = (start..row).map(|at| values[at] * column[at]).sum();
                    values[row] = (values[row] - known - within) / column[row];
                }
            }
        }
    }

    /// As `push_products`, for a column whose first `coordinates` are known, and then the `rest` of its products.
    pub fn push_partly_solved(
        &mut self,
        coordinates: Vec<f64>,
        rest: impl IntoIterator<Item = f64>,
        with_target: f64,
    ) -> bool {
        let (solved, last, mut products) = (coordinates.len(), self.columns.len(), coordinates);
        products.extend(rest);
        for (row, column) in self.columns.iter().enumerate().skip(solved) {
            products[row] = (products[row] - dot(&products[..row], &column[..row])) / column[row];
        }
        let new = products[last] - dot(&products[..last], &products[..last]);
        if new.is_nan() || new <= Self::COLLINEAR * products[last] {
            return false;
        }
        products[last] = new.sqrt();
        let along = (with_target - dot(&products[..last], &self.projection)) / products[last];
        self.push(products, along);
        true
    }

    /// Removes a column, and returns the target's coordinate that is lost with it.
    ///
    /// `rotated` hears of each rotation of a row with the next, which Q's columns must follow.
    pub fn remove(&mut self, index: usize, mut rotated: impl FnMut(usize, Rotation)) -> f64 {
        self.columns.remove(index);
        // Each later column now reaches one row below the diagonal: rotate that entry away.
        for row in index..self.columns.len() {
            let (upper, lower) = (self.columns[row][row], self.columns[row][row + 1]);
            let length = upper.hypot(lower);
            let rotation = Rotation { cos: upper / length, sin: lower / length };
            for column in self.columns[row..].iter_mut().chain([&mut self.projection]) {
                (column[row], column[row + 1]) = rotation.apply(column[row], column[row + 1]);
            }
            self.columns[row].pop();
            rotated(row, rotation);
        }
        self.projection.pop().unwrap_or_default()
    }

    /// Removes neighbouring columns together, which is many times faster than one at a time.
    pub fn remove_all(&mut self, columns: Range<usize>) {
        self.columns.drain(columns.clone());
        // Each later column now reaches as many rows below the diagonal: Householder's reflection clears them.
        for row in columns.start..self.columns.len() {
            let mut normal = self.columns[row].split_off(row);
            let diagonal = -dot(&normal, &normal).sqrt().copysign(normal[0]);
            self.columns[row].push(diagonal);
            normal[0] -= diagonal;
            let factor = (diagonal * normal[0]).recip();
            for column in self.columns[row + 1..].iter_mut().chain([&mut self.projection]) {
                let reflected = &mut column[row..row + normal.len()];
                add_scaled(reflected, factor * dot(&normal, reflected), &normal);
            }
        }
        self.projection.truncate(self.columns.len());
    }

    /// The least-squares coefficients, one per column.
    pub fn solve(&self) -> Vec<f64> {
        self.back_substitute(self.projection.clone())
    }

    /// The coefficients of another target, from its products with each column.
    pub fn solve_for(&self, products: Vec<f64>) -> Vec<f64> {
        let mut coordinates = [products];
        self.solve_transposed(&mut coordinates);
        let [coordinates] = coordinates;
        self.back_substitute(coordinates)
    }

    /// The coefficients' variances where the noise has one of 1: the diagonal of the products' inverse.
    pub fn variances(&self) -> Vec<f64> {
        let mut inverse = vec![0.0; self.columns.len()];
        let variance = |first: usize| {
            for (row, column) in self.columns.iter().enumerate().skip(first) {
                let known: f64 = (first..row).map(|at| inverse[at] * column[at]).sum();
                inverse[row] = (f64::from(row == first) - known) / column[row];
            }
            inverse[first..].iter().map(|value| value * value).sum()
        };
        (0..self.columns.len()).map(variance).collect()
    }

    fn back_substitute(&self, mut solution: Vec<f64>) -> Vec<f64> {
        for (index, column) in self.columns.iter().enumerate().rev() {
            solution[index] /= column[index];
            let (above, coefficient) = solution.split_at_mut(index);
            add_scaled(above, -coefficient[0], &column[..index]);
        }
        solution
    }

    /// R times a vector: the inverse of `solve`.
    pub fn times(&self, coefficients: &[f64]) -> Vec<f64> {
        let mut product = vec![0.0; self.columns.len()];
        for (column, coefficient) in self.columns.iter().zip(coefficients) {
            add_scaled(&mut product[..column.len()], *coefficient, column);
        }
        product
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_variances_are_the_diagonal_of_the_inverse() {
        let triangle = factor_of(&[0.1, 0.13, 0.7]);
        for (column, variance) in triangle.variances().into_iter().enumerate() {
            let inverse = triangle.solve_for((0..3).map(|other| f64::from(other == column)).collect());
            assert!((variance / inverse[column] - 1.0).abs() < 1e-9);
        }
    }

    fn factor_of(rates: &[f64]) -> Triangle {
        let wave = |rate: f64| (0..60).map(|row| (f64::from(row) * rate).cos()).collect::<Vec<_>>();
        let mut triangle = Triangle::default();
        for (place, &rate) in rates.iter().enumerate() {
            let products = rates[..=place].iter().map(|&other| dot(&wave(rate), &wave(other))).collect();
            assert!(triangle.push_products(products, dot(&wave(rate), &wave(0.33))));
        }
        triangle
    }

    #[test]
    fn removing_columns_together_gives_the_fit_without_them() {
        let mut triangle = factor_of(&[0.0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6]);
        triangle.remove_all(1..4);
        let expected = factor_of(&[0.0, 0.4, 0.5, 0.6]).solve();
        assert_eq!(triangle.solve().len(), 4);
        assert!(
            triangle.solve().iter().zip(expected).all(|(found, expected)| (found - expected).abs() < 1e-12)
        );
    }
}

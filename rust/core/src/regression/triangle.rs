//! The triangular factor of a least-squares problem, kept current as columns come and go.

use super::products::{add_scaled, dot};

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
    pub fn push_products(&mut self, mut products: Vec<f64>, with_target: f64) -> bool {
        let last = self.columns.len();
        for (row, column) in self.columns.iter().enumerate() {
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

    /// The least-squares coefficients, one per column.
    pub fn solve(&self) -> Vec<f64> {
        let mut solution = self.projection.clone();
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

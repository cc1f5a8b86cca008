//! Forward selection on a Gram matrix: incremental least squares with no pass over the rows.

use super::gram::add_scaled;
use super::lines::{self, on_lines};

use crate::simd::vectorised;

/// A candidate with less than this share of its norm left is collinear with those chosen.
const COLLINEAR: f32 = 5e-5;
/// Gains below this share of the target's sum of squares are rounding noise.
const NOISE: f32 = 2e-6;
/// Gains within this share of each other are equal but for rounding.
const TIED: f32 = 1e-4;

/// The products of a design's columns with each other.
pub trait Products {
    fn diagonal(&self) -> &[f32];
    fn write_column(&self, index: usize, out: &mut [f32]);
}

/// What a path is to explain: its products with every column, and its own sum of squares.
pub struct Goal {
    pub products: Vec<f32>,
    pub squares: f32,
}

impl Goal {
    /// The combination of the design's own columns that has these coefficients.
    pub fn combination(gram: &impl Products, coefficients: &[f32]) -> Self {
        let (mut products, mut column) = (vec![0.0; coefficients.len()], vec![0.0; coefficients.len()]);
        for (index, &coefficient) in coefficients.iter().enumerate().filter(|(_, value)| **value != 0.0) {
            gram.write_column(index, &mut column);
            add_scaled(&mut products, coefficient, &column);
        }
        let squares =
            products.iter().zip(coefficients).map(|(product, coefficient)| product * coefficient).sum();
        Self { products, squares }
    }

    pub fn column(gram: &impl Products, index: usize) -> Self {
        let mut products = vec![0.0; gram.diagonal().len()];
        gram.write_column(index, &mut products);
        Self { squares: products[index], products }
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Stop {
    pub most_terms: usize,
    /// A term must remove at least this share of the squares that are left.
    pub least_gain: f32,
    /// The path ends once no more than these squares are left.
    pub enough: f32,
}

impl Stop {
    /// The information criterion `rows × ln(squares) + penalty × terms`.
    pub fn criterion(rows: f64, penalty: f64, most_terms: usize) -> Self {
        let most_terms = most_terms.min((rows / 3.0) as usize);
        Self { most_terms, least_gain: -(-penalty / rows.max(1.0)).exp_m1() as f32, enough: 0.0 }
    }
}

/// The state of a path. Its buffers serve one path after another.
#[derive(Default)]
pub struct Path {
    /// The columns chosen, in order.
    pub chosen: Vec<usize>,
    /// How many of them it was started with.
    pub opened: usize,
    /// The goal's coordinate along each chosen column's orthogonal part. Its square is that column's gain.
    pub coordinates: Vec<f32>,
    /// The goal's squares that the chosen columns leave.
    pub left: f32,
    /// For each column or none, the share of its own squares that is added to it, which shrinks its coefficient.
    pub ridges: Vec<f32>,
    noise: f32,
    /// Every column's coordinate along each chosen direction: the Cholesky factor, extended.
    factor: Vec<f32>,
    products: Vec<f32>,
    norms: Vec<f32>,
    floors: Vec<f32>,
    gains: Vec<f32>,
}

impl Path {
    /// Begins a path with those of the `opening` columns that are allowed and not collinear.
    pub fn start(&mut self, gram: &impl Products, goal: &Goal, allowed: &[bool], opening: &[usize]) {
        self.norms.clear();
        self.norms.extend_from_slice(gram.diagonal());
        self.norms.iter_mut().zip(&self.ridges).for_each(|(norm, ridge)| *norm *= 1.0 + ridge);
        self.floors.clear();
        let floor = |(norm, allowed): (&f32, &bool)| if *allowed { COLLINEAR * norm } else { f32::INFINITY };
        self.floors.extend(self.norms.iter().zip(allowed).map(floor));
        self.products.clone_from(&goal.products);
        self.gains.resize(allowed.len(), 0.0);
        self.chosen.clear();
        self.coordinates.clear();
        self.factor.clear();
        (self.left, self.noise) = (goal.squares, NOISE * goal.squares);
        for &column in opening {
            if self.norms[column] > self.floors[column] {
                vectorised(
                    #[inline(always)]
                    || self.add(gram, column),
                );
            }
        }
        self.opened = self.chosen.len();
    }

    /// What each column would have gained at the last step.
    pub fn gains(&self) -> &[f32] {
        &self.gains
    }

    /// Adds the allowed column closest in angle to the residual until `stop` says no.
    pub fn go_on(&mut self, gram: &impl Products, stop: Stop) {
        vectorised(
            #[inline(always)]
            || {
                while self.chosen.len() < stop.most_terms && self.left > stop.enough {
                    let (best, gain) = self.best();
                    if gain <= (stop.least_gain * self.left).max(self.noise) {
                        break;
                    }
                    self.add(gram, best);
                }
            },
        );
    }

    #[inline(always)]
    fn best(&mut self) -> (usize, f32) {
        let candidates = self.products.iter().zip(&self.norms).zip(&self.floors);
        for (gain, ((product, norm), floor)) in self.gains.iter_mut().zip(candidates) {
            let full = product * product / norm;
            *gain = if norm > floor { full } else { 0.0 };
        }
        // Non-negative floats order as their bits do, and an integer maximum vectorises.
        let gain = f32::from_bits(self.gains.iter().fold(0, |most, gain| most.max(gain.to_bits())));
        // Of gains equal but for rounding the earliest wins, so that copies never decide by noise.
        let tied = gain * (1.0 - TIED);
        let first =
            self.gains.iter().enumerate().map(|(at, gain)| if *gain >= tied { at as u32 } else { u32::MAX });
        (first.fold(u32::MAX, u32::min) as usize, if gain.is_finite() { gain } else { 0.0 })
    }

    #[inline(always)]
    fn add(&mut self, gram: &impl Products, best: usize) {
        let (width, known) = (self.norms.len(), self.factor.len());
        self.factor.resize(known + width, 0.0);
        let (earlier, direction) = self.factor.split_at_mut(known);
        gram.write_column(best, direction);
        let (earlier, own) = (&*earlier, &mut *direction);
        on_lines!(|simd: S, earlier: &'a [f32], best: usize, own: &'a mut [f32]| {
            let rows = earlier.chunks_exact(own.len()).map(|row| (-row[best], row));
            lines::add_rows(simd, own, rows);
        });
        let inverse_length = self.norms[best].sqrt().recip();
        let coordinate = self.products[best] * inverse_length;
        direction[best] = self.norms[best];
        for ((along, product), norm) in direction.iter_mut().zip(&mut self.products).zip(&mut self.norms) {
            *along *= inverse_length;
            *product -= coordinate * *along;
            *norm -= *along * *along;
        }
        self.floors[best] = f32::INFINITY;
        self.left = (self.left - coordinate * coordinate).max(0.0);
        self.chosen.push(best);
        self.coordinates.push(coordinate);
    }

    /// Adds `share` times the least-squares coefficients to `sums`, which has a place per column.
    pub fn add_coefficients(&self, share: f32, sums: &mut [f32]) {
        let mut solved = self.coordinates.clone();
        for (step, row) in self.factor.chunks_exact(self.norms.len()).enumerate().rev() {
            let later: f32 = (step + 1..solved.len()).map(|at| row[self.chosen[at]] * solved[at]).sum();
            solved[step] = (solved[step] - later) / row[self.chosen[step]];
            sums[self.chosen[step]] += share * solved[step];
        }
    }

    /// For each chosen column, the share of its squares that the other chosen ones leave: 1 over its variance inflation.
    pub fn own_shares(&self, gram: &impl Products) -> Vec<f32> {
        let (count, width) = (self.chosen.len(), self.norms.len());
        let mut inverse_row = vec![0.0; count];
        let own_share = |first: usize| {
            // One row of the Cholesky factor's inverse. Its squares add up to the diagonal of the Gram matrix's.
            inverse_row.fill(0.0);
            inverse_row[first] = 1.0;
            for step in first..count {
                let direction = &self.factor[step * width..][..width];
                inverse_row[step] /= direction[self.chosen[step]];
                let solved = inverse_row[step];
                (step + 1..count)
                    .for_each(|later| inverse_row[later] -= solved * direction[self.chosen[later]]);
            }
            let variance: f32 = inverse_row.iter().map(|value| value * value).sum();
            (variance * gram.diagonal()[self.chosen[first]]).recip()
        };
        (0..count).map(own_share).collect()
    }

    pub fn coefficients(&self) -> Vec<f32> {
        let mut coefficients = vec![0.0; self.norms.len()];
        self.add_coefficients(1.0, &mut coefficients);
        coefficients
    }
}

#[cfg(test)]
mod tests {
    use super::super::design::Design;
    use super::*;

    #[test]
    fn a_path_finds_the_terms_of_an_exact_sum_and_how_far_they_overlap() {
        // The first column is twice the second less the third, whose cosine is 0.6. The last has no part in it.
        let rows = [[1.4, 1.0, 0.6, 0.0], [-0.8, 0.0, 0.8, 0.0], [0.0, 0.0, 0.0, 1.0]];
        let gram = Design::from_rows(rows.as_flattened(), 4).gram(&[1.0; 3], 0..3);
        let allowed: Vec<bool> = (0..16).map(|column| (1..4).contains(&column)).collect();
        let mut path = Path::default();
        path.start(&gram, &Goal::column(&gram, 0), &allowed, &[]);
        path.go_on(&gram, Stop { most_terms: 3, least_gain: 0.0, enough: 0.0 });
        assert_eq!(path.chosen, [1, 2]);
        let coefficients = path.coefficients();
        assert!((coefficients[1] - 2.0).abs() < 1e-5 && (coefficients[2] + 1.0).abs() < 1e-5);
        assert!(path.own_shares(&gram).iter().all(|share| (share - 0.64).abs() < 1e-5));
    }
}

//! A rough inverse of the projection's system: exact among the largest sums, and diagonal for the others.
//!
//! Large sums overlap so much that a diagonal alone takes ten times the iterations.

use super::Groups;
use crate::regression::triangle::Triangle;
use std::array::from_fn;

/// The most sums whose system is solved exactly. Beyond this, it costs more than the iterations that it saves.
const LARGEST_SUMS: usize = 256;

/// The sums of the coarsest levels.
pub struct Largest {
    sums: Vec<usize>,
    /// For each series, the places among `sums` of those that it is in, rising.
    places: Vec<u8>,
    levels: usize,
}

impl Largest {
    pub fn of(groups: &Groups) -> Self {
        let distinct = |level: usize| {
            let mut sums: Vec<usize> = groups.parents().map(|parents| parents[level] as usize).collect();
            sums.sort_unstable();
            sums.dedup();
            (level, sums)
        };
        let mut coarsest_first: Vec<_> =
            (0..groups.parents().next().map_or(0, <[u32]>::len)).map(distinct).collect();
        coarsest_first.sort_by_key(|(_, sums)| sums.len());
        let (mut sums, mut levels, mut place_of) = (Vec::new(), Vec::new(), vec![0; groups.sums()]);
        for (level, own) in coarsest_first {
            if sums.len() + own.len() > LARGEST_SUMS {
                break;
            }
            own.iter().zip(sums.len()..).for_each(|(&sum, place)| place_of[sum] = place as u8);
            sums.extend(own);
            levels.push(level);
        }
        let mut places = Vec::new();
        for parents in groups.parents() {
            places.extend(levels.iter().map(|&level| place_of[parents[level] as usize]));
        }
        Self { sums, places, levels: levels.len() }
    }
}

pub struct Preconditioner<'a> {
    largest: &'a Largest,
    /// Of the largest sums' system.
    factor: Triangle,
    /// For all sums.
    inverse_diagonal: Vec<f64>,
}

impl<'a> Preconditioner<'a> {
    /// `diagonal` is the system's, and `weights` are the series'.
    pub fn new(largest: &'a Largest, diagonal: &[f64], weights: &[f64]) -> Self {
        let size = largest.sums.len();
        let mut products: Vec<Vec<f64>> = (1..=size).map(|width| vec![0.0; width]).collect();
        for (places, weight) in largest.places.chunks_exact(largest.levels.max(1)).zip(weights) {
            for (level, &row) in places.iter().enumerate() {
                let row = &mut products[usize::from(row)];
                places[..level].iter().for_each(|&column| row[usize::from(column)] += weight);
            }
        }
        let mut factor = Triangle::default();
        for (row, (mut products, &sum)) in products.into_iter().zip(&largest.sums).enumerate() {
            products[row] = diagonal[sum];
            // A sum that the others all but fix is left to its diagonal, as the small ones are.
            if !factor.push_products(products, 0.0) {
                factor.push([vec![0.0; row], vec![diagonal[sum].sqrt()]].concat(), 0.0);
            }
        }
        Self { largest, factor, inverse_diagonal: diagonal.iter().map(|each| each.recip()).collect() }
    }

    #[inline(always)]
    pub fn apply<const N: usize>(&self, residual: &[[f64; N]], out: &mut [[f64; N]]) {
        for ((out, residual), inverse) in out.iter_mut().zip(residual).zip(&self.inverse_diagonal) {
            *out = from_fn(|lane| inverse * residual[lane]);
        }
        let sums = &self.largest.sums;
        let (rows, mut solved) = (self.factor.columns().iter(), Vec::<[f64; N]>::new());
        for (row, &sum) in rows.clone().zip(sums) {
            let mut rest = residual[sum];
            for (known, entry) in solved.iter().zip(row) {
                rest = from_fn(|lane| rest[lane] - entry * known[lane]);
            }
            let pivot = row[solved.len()];
            solved.push(from_fn(|lane| rest[lane] / pivot));
        }
        for (place, (row, &sum)) in rows.zip(sums).enumerate().rev() {
            let own: [f64; N] = from_fn(|lane| solved[place][lane] / row[place]);
            for (earlier, entry) in solved[..place].iter_mut().zip(row) {
                *earlier = from_fn(|lane| earlier[lane] - entry * own[lane]);
            }
            out[sum] = own;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_small_system_is_solved_exactly() {
        // A total and two sums of one series each, all with a weight of 1.
        let largest = Largest::of(&Groups::new(vec![0, 1, 0, 2], 2, 3).unwrap());
        let mut solution = [[0.0]; 3];
        Preconditioner::new(&largest, &[3.0, 2.0, 2.0], &[1.0, 1.0])
            .apply(&[[8.0], [5.0], [7.0]], &mut solution);
        assert_eq!(solution.map(|[value]| (value * 1e9).round() / 1e9), [1.0, 2.0, 3.0]);
    }
}

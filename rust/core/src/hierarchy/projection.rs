//! The coherent values that are nearest to some that are not, by weighted least squares.
//!
//! With `S` the summing matrix and `W` each node's weight, the series move by `W S' x`, where
//! `(W_sums + S W_series S') x` is each sum's gap to its series. That system is solved by conjugate gradients, which
//! only ever add series up and spread sums out, so no matrix is formed, however the levels cross.

use super::Groups;
use crate::Result;
use crate::simd::vectorised;
use crate::threads::Job;
use std::array::from_fn;

/// Problems that are solved side by side: steps, or paths.
pub const LANES: usize = 8;
pub type Lanes = [f64; LANES];

/// The result adds up after any number of iterations. This many are several times what hierarchies have needed.
const MOST_ITERATIONS: usize = 1000;
/// A sum that is certain still yields this share of what its series do, as two such sums may contradict each other.
const LEAST_YIELD: f64 = 1e-6;

/// How readily each node gives way.
pub struct Projection<'a> {
    groups: &'a Groups,
    /// For all nodes.
    weights: Vec<Lanes>,
    /// For the sums: the inverse of the system's diagonal, or 0 where the series cannot move.
    preconditioner: Vec<Lanes>,
    /// For the sums: the size against which a gap is small.
    sizes: Vec<Lanes>,
}

impl<'a> Projection<'a> {
    /// `spreads` are the standard deviations of all nodes' errors, and `counts` the number of series in each sum.
    pub fn new(groups: &'a Groups, counts: &[f64], mut spreads: Vec<Lanes>) -> Self {
        let own = spreads[..groups.sums()].to_vec();
        groups.add_up(&mut spreads);
        let (mut preconditioner, mut sizes) = (Vec::new(), Vec::new());
        for ((below, own), count) in spreads.iter_mut().zip(own).zip(counts) {
            let weight: Lanes = from_fn(|lane| (own[lane] / count.sqrt()).max(LEAST_YIELD * below[lane]));
            preconditioner.push(from_fn(|lane| {
                if below[lane] > 0.0 { (weight[lane] + below[lane]).recip() } else { 0.0 }
            }));
            sizes.push(from_fn(|lane| own[lane].max(below[lane] / count.sqrt())));
            *below = weight;
        }
        Self { groups, weights: spreads, preconditioner, sizes }
    }

    /// Moves the series among all nodes' `values`, until each sum is within `tolerance` spreads of where it should be.
    /// The sums are left to be added up.
    pub fn apply(&self, values: &mut [Lanes], tolerance: f64, job: &Job) -> Result<()> {
        vectorised(
            #[inline(always)]
            || {
                let mut gaps = values[..self.groups.sums()].to_vec();
                self.groups.add_up(values);
                for (gap, total) in gaps.iter_mut().zip(&*values) {
                    *gap = from_fn(|lane| gap[lane] - total[lane]);
                }
                let solution = self.solve(gaps, tolerance, job)?;
                let series = values.iter_mut().zip(&self.weights).skip(self.groups.sums());
                for ((value, weight), parents) in series.zip(self.groups.parents()) {
                    let pull = total_of(&solution, parents);
                    *value = from_fn(|lane| value[lane] + weight[lane] * pull[lane]);
                }
                Ok(())
            },
        )
    }

    #[inline(always)]
    fn solve(&self, mut residual: Vec<Lanes>, tolerance: f64, job: &Job) -> Result<Vec<Lanes>> {
        let blank = vec![[0.0; LANES]; residual.len()];
        let (mut solution, mut direction, mut image) = (blank.clone(), blank.clone(), blank);
        let mut earlier_energy = [0.0; LANES];
        for _ in 0..MOST_ITERATIONS {
            job.check()?;
            let Some(energy) = self.energy_unless_solved(&residual, tolerance) else { break };
            let kept = ratio(energy, earlier_energy);
            for ((direction, residual), inverse) in
                direction.iter_mut().zip(&residual).zip(&self.preconditioner)
            {
                *direction = from_fn(|lane| inverse[lane] * residual[lane] + kept[lane] * direction[lane]);
            }
            let length = ratio(energy, self.multiply(&direction, &mut image));
            for (sum, (solution, residual)) in solution.iter_mut().zip(&mut residual).enumerate() {
                let (direction, image) = (direction[sum], image[sum]);
                *solution = from_fn(|lane| solution[lane] + length[lane] * direction[lane]);
                *residual = from_fn(|lane| residual[lane] - length[lane] * image[lane]);
            }
            earlier_energy = energy;
        }
        Ok(solution)
    }

    /// The preconditioned sum of squares of the residual, unless it is within the tolerance for every sum.
    #[inline(always)]
    fn energy_unless_solved(&self, residual: &[Lanes], tolerance: f64) -> Option<Lanes> {
        let (mut energy, mut excess) = ([0.0; LANES], [0.0; LANES]);
        for ((residual, inverse), size) in residual.iter().zip(&self.preconditioner).zip(&self.sizes) {
            for lane in 0..LANES {
                energy[lane] += inverse[lane] * residual[lane] * residual[lane];
                let beyond = inverse[lane] * (residual[lane].abs() - tolerance * size[lane]);
                excess[lane] += if beyond > 0.0 { beyond } else { 0.0 };
            }
        }
        (excess != [0.0; LANES]).then_some(energy)
    }

    /// Sets `image` to the system's matrix times `direction`, and gives the dot product of the two.
    #[inline(always)]
    fn multiply(&self, direction: &[Lanes], image: &mut [Lanes]) -> Lanes {
        let (of_sums, of_series) = self.weights.split_at(self.groups.sums());
        for ((image, direction), weight) in image.iter_mut().zip(direction).zip(of_sums) {
            *image = from_fn(|lane| weight[lane] * direction[lane]);
        }
        for (weight, parents) in of_series.iter().zip(self.groups.parents()) {
            let pull = total_of(direction, parents);
            for &sum in parents {
                let image = &mut image[sum as usize];
                *image = from_fn(|lane| image[lane] + weight[lane] * pull[lane]);
            }
        }
        let mut product = [0.0; LANES];
        for (direction, image) in direction.iter().zip(&*image) {
            product = from_fn(|lane| product[lane] + direction[lane] * image[lane]);
        }
        product
    }
}

#[inline(always)]
fn total_of(values: &[Lanes], sums: &[u32]) -> Lanes {
    let mut total = [0.0; LANES];
    for &sum in sums {
        let value = &values[sum as usize];
        total = from_fn(|lane| total[lane] + value[lane]);
    }
    total
}

/// 0 in a lane that is solved exactly, or has not begun.
#[inline(always)]
fn ratio(above: Lanes, below: Lanes) -> Lanes {
    from_fn(|lane| if below[lane] > 0.0 { above[lane] / below[lane] } else { 0.0 })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn projected(groups: &Groups, spreads: &[f64], values: &[f64]) -> Vec<f64> {
        let counts: Vec<f64> = groups.members().iter().map(|members| members.len() as f64).collect();
        let lanes = |values: &[f64]| values.iter().map(|&value| [value; LANES]).collect::<Vec<_>>();
        let mut values = lanes(values);
        Projection::new(groups, &counts, lanes(spreads)).apply(&mut values, 1e-12, &Job::default()).unwrap();
        groups.add_up(&mut values);
        values.iter().map(|lanes| (lanes[0] * 1e4).round() / 1e4).collect()
    }

    #[test]
    fn a_gap_is_shared_by_weight_and_a_certain_series_stays() {
        let groups = Groups::new(vec![0; 4], 4, 1).unwrap();
        let found = projected(&groups, &[8.0, 1.0, 2.0, 3.0, 0.0], &[50.0, 10.0, 10.0, 10.0, 10.0]);
        assert_eq!(found, [46.0, 11.0, 12.0, 13.0, 10.0]);
    }

    #[test]
    fn coherent_values_stay_and_certain_sums_may_contradict_each_other() {
        let crossed = Groups::new(vec![0, 2, 0, 3, 1, 2, 1, 3], 4, 4).unwrap();
        let coherent = [3.0, 7.0, 4.0, 6.0, 1.0, 2.0, 3.0, 4.0];
        assert_eq!(projected(&crossed, &[1.0; 8], &coherent), coherent);
        let spreads = [0.0, 0.0, 0.0, 0.0, 1.0, 1.0, 1.0, 1.0];
        assert_eq!(projected(&crossed, &spreads, &[2.0, 2.0, 6.0, 6.0, 0.0, 0.0, 0.0, 0.0])[4..], [2.0; 4]);
    }
}

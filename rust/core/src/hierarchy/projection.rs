//! The coherent values that are nearest to some that are not, by weighted least squares.
//!
//! With `S` the summing matrix and `W` each node's weight, the series move by `W S' x`, where
//! `(W_sums + S W_series S') x` is each sum's gap to its series. That system is solved by conjugate gradients, which
//! only ever add series up and spread sums out, so no matrix over the series is formed, however the levels cross.

use super::Groups;
use super::preconditioner::{Largest, Preconditioner};
use crate::Result;
use crate::simd::vectorised;
use crate::threads::Job;
use std::array::from_fn;

/// The result adds up after any number of iterations. This many are several times what hierarchies have needed.
const MOST_ITERATIONS: usize = 1000;

/// The projection at one step. It takes `N` sets of values side by side.
pub struct Projection<'a> {
    groups: &'a Groups,
    /// For all nodes.
    weights: Vec<f64>,
    preconditioner: Preconditioner<'a>,
    /// For the sums: the size against which a gap is small, or 0 if their series cannot move.
    sizes: Vec<f64>,
}

impl<'a> Projection<'a> {
    /// `spreads` are the standard deviations of each node's errors.
    ///
    /// A series' weight is its variance, so small ones move little. A sum's is the mean of its series', and more as far as it
    /// errs more than they would if they were independent. Its own variance alone would trust it too little: series share
    /// errors, such as a missed trend, that their past ones hide.
    pub fn new(groups: &'a Groups, largest: &'a Largest, spreads: impl Iterator<Item = f64>) -> Self {
        let mut weights: Vec<f64> = spreads.map(|spread| spread * spread).collect();
        let own_variances = weights[..groups.sums()].to_vec();
        groups.add_up(weights.as_chunks_mut::<1>().0);
        let (mut diagonal, mut sizes) = (Vec::new(), Vec::new());
        for ((weight, &count), own) in weights.iter_mut().zip(groups.counts()).zip(own_variances) {
            let (variance, can_move) = (*weight, weight.is_normal());
            *weight = if can_move { variance.sqrt() * own.max(variance).sqrt() / count as f64 } else { 1.0 };
            diagonal.push(*weight + variance);
            sizes.push(if can_move { variance.sqrt() } else { 0.0 });
        }
        let preconditioner = Preconditioner::new(largest, &diagonal, &weights[groups.sums()..]);
        Self { groups, weights, preconditioner, sizes }
    }

    /// Moves the series among all nodes' `values`, until each sum is within `tolerance` spreads of where it should be.
    /// The sums are left to be added up.
    pub fn apply<const N: usize>(&self, values: &mut [[f64; N]], tolerance: f64, job: &Job) -> Result<()> {
        vectorised(
            #[inline(always)]
            || {
                let mut gaps = values[..self.groups.sums()].to_vec();
                self.groups.add_up(values);
                for ((gap, total), &size) in gaps.iter_mut().zip(&*values).zip(&self.sizes) {
                    *gap = from_fn(|lane| if size > 0.0 { gap[lane] - total[lane] } else { 0.0 });
                }
                let mut moves = vec![[0.0; N]; values.len()];
                let solution = self.solve(gaps, tolerance, &mut moves, job)?;
                self.move_series(&solution, &mut moves);
                for (value, by) in values.iter_mut().zip(&moves).skip(self.groups.sums()) {
                    *value = from_fn(|lane| value[lane] + by[lane]);
                }
                Ok(())
            },
        )
    }

    /// `scratch` has room for all nodes.
    #[inline(always)]
    fn solve<const N: usize>(
        &self,
        mut residual: Vec<[f64; N]>,
        tolerance: f64,
        scratch: &mut [[f64; N]],
        job: &Job,
    ) -> Result<Vec<[f64; N]>> {
        let (mut solution, mut direction) = (vec![[0.0; N]; residual.len()], vec![[0.0; N]; residual.len()]);
        let mut earlier_energy = [0.0; N];
        for _ in 0..MOST_ITERATIONS {
            job.check()?;
            let is_far =
                |(gaps, size): (&[f64; N], &f64)| gaps.iter().any(|gap| gap.abs() > tolerance * size);
            if !residual.iter().zip(&self.sizes).any(is_far) {
                break;
            }
            self.preconditioner.apply(&residual, scratch);
            let energy = dot(&residual, scratch);
            let kept = ratio(energy, earlier_energy);
            for (direction, descent) in direction.iter_mut().zip(&*scratch) {
                *direction = from_fn(|lane| descent[lane] + kept[lane] * direction[lane]);
            }
            self.multiply(&direction, scratch);
            let length = ratio(energy, dot(&direction, scratch));
            for (sum, (solution, residual)) in solution.iter_mut().zip(&mut residual).enumerate() {
                let (direction, image) = (direction[sum], scratch[sum]);
                *solution = from_fn(|lane| solution[lane] + length[lane] * direction[lane]);
                *residual = from_fn(|lane| residual[lane] - length[lane] * image[lane]);
            }
            earlier_energy = energy;
        }
        Ok(solution)
    }

    /// Sets the series among all nodes in `out` to `W S' x`.
    #[inline(always)]
    fn move_series<const N: usize>(&self, x: &[[f64; N]], out: &mut [[f64; N]]) {
        out[..x.len()].copy_from_slice(x);
        self.groups.spread_out(out);
        for (pull, weight) in out[x.len()..].iter_mut().zip(&self.weights[x.len()..]) {
            *pull = from_fn(|lane| weight * pull[lane]);
        }
    }

    /// Sets the sums among all nodes in `out` to the system's matrix times `x`.
    #[inline(always)]
    fn multiply<const N: usize>(&self, x: &[[f64; N]], out: &mut [[f64; N]]) {
        self.move_series(x, out);
        self.groups.add_up(out);
        for ((image, x), weight) in out.iter_mut().zip(x).zip(&self.weights) {
            *image = from_fn(|lane| image[lane] + weight * x[lane]);
        }
    }
}

/// Over the length of the shorter.
#[inline(always)]
fn dot<const N: usize>(one: &[[f64; N]], other: &[[f64; N]]) -> [f64; N] {
    let mut product = [0.0; N];
    for (one, other) in one.iter().zip(other) {
        product = from_fn(|lane| product[lane] + one[lane] * other[lane]);
    }
    product
}

/// 0 in a lane that is solved exactly, or has not begun.
#[inline(always)]
fn ratio<const N: usize>(above: [f64; N], below: [f64; N]) -> [f64; N] {
    from_fn(|lane| if below[lane] > 0.0 { above[lane] / below[lane] } else { 0.0 })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn projected(groups: &Groups, spreads: &[f64], values: &[f64]) -> Vec<f64> {
        let (largest, mut values) = (Largest::of(groups), values.to_vec());
        let nodes = values.as_chunks_mut::<1>().0;
        Projection::new(
            groups,
            &largest,
            std::iter::repeat_n(0.0, groups.sums()).chain(spreads.iter().copied()),
        )
        .apply(nodes, 1e-7, &Job::default())
        .unwrap();
        groups.add_up(nodes);
        values.iter().map(|value| (value * 1e4).round() / 1e4).collect()
    }

    #[test]
    fn a_gap_is_shared_by_variance_and_a_certain_series_stays() {
        let groups = Groups::new(vec![0; 3], 3, 1).unwrap();
        assert_eq!(projected(&groups, &[1.0, 2.0, 0.0], &[50.0, 10.0, 10.0, 10.0]), [45.0, 13.0, 22.0, 10.0]);
    }

    #[test]
    fn coherent_values_stay_and_sums_that_contradict_each_other_meet_halfway() {
        let crossed = Groups::new(vec![0, 2, 0, 3, 1, 2, 1, 3], 4, 4).unwrap();
        let coherent = [3.0, 7.0, 4.0, 6.0, 1.0, 2.0, 3.0, 4.0];
        assert_eq!(projected(&crossed, &[1.0; 4], &coherent), coherent);
        assert_eq!(projected(&crossed, &[1.0; 4], &[2.0, 2.0, 8.0, 8.0, 0.0, 0.0, 0.0, 0.0])[4..], [2.0; 4]);
    }
}

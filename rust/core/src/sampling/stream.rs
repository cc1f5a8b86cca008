//! Random streams that are the same on every platform.

use rand_xoshiro::rand_core::{Rng, SeedableRng};
use rand_xoshiro::{SplitMix64, Xoshiro256PlusPlus};

pub struct Stream(Xoshiro256PlusPlus);

impl Stream {
    /// The stream of one unit of work.
    pub fn new(seed: u64, unit: u64) -> Self {
        // Mixed first, or the units of neighbouring seeds would share streams.
        Self(Xoshiro256PlusPlus::seed_from_u64(SplitMix64::seed_from_u64(seed).next_u64() ^ unit))
    }

    /// A uniform draw strictly between 0 and 1.
    #[inline(always)]
    pub fn uniform(&mut self) -> f64 {
        f64::from_bits(1f64.to_bits() | self.0.next_u64() >> 12) - (1.0 - f64::EPSILON / 2.0)
    }

    /// A whole number below `count`.
    #[inline(always)]
    pub fn below(&mut self, count: usize) -> usize {
        ((u128::from(self.0.next_u64()) * count as u128) >> 64) as usize
    }

    pub fn fill(&mut self, out: &mut [f64]) {
        out.fill_with(|| self.uniform());
    }

    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        for last in (1..items.len()).rev() {
            items.swap(last, self.below(last + 1));
        }
    }
}

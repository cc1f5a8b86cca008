//! Which sums each series is in.

use crate::{Error, Result};

/// A sparse summing matrix. Its nodes are the sums and then the series.
#[derive(Debug, Clone)]
pub struct Groups {
    /// For each series, its sum at each level.
    parents: Vec<u32>,
    levels: usize,
    sums: usize,
}

impl Groups {
    pub fn new(parents: Vec<u32>, series: usize, sums: usize) -> Result<Self> {
        let levels = parents.len() / series.max(1);
        if levels == 0 || levels * series != parents.len() || parents.iter().any(|&sum| sum as usize >= sums)
        {
            return Err(Error::Option("each series needs a sum at each level".into()));
        }
        Ok(Self { parents, levels, sums })
    }

    pub fn sums(&self) -> usize {
        self.sums
    }

    /// For each series, the sums that it is in.
    #[inline(always)]
    pub fn parents(&self) -> std::slice::ChunksExact<'_, u32> {
        self.parents.chunks_exact(self.levels)
    }

    /// For each sum, the series that are in it.
    pub fn members(&self) -> Vec<Vec<usize>> {
        let mut members = vec![Vec::new(); self.sums];
        for (series, parents) in self.parents().enumerate() {
            parents.iter().for_each(|&sum| members[sum as usize].push(series));
        }
        members
    }

    /// Sets each sum among all nodes' `values` to the total of its series.
    #[inline(always)]
    pub fn add_up<const N: usize>(&self, values: &mut [[f64; N]]) {
        let (sums, series) = values.split_at_mut(self.sums);
        sums.fill([0.0; N]);
        for (own, parents) in series.iter().zip(self.parents()) {
            for &sum in parents {
                let sum = &mut sums[sum as usize];
                *sum = std::array::from_fn(|lane| sum[lane] + own[lane]);
            }
        }
    }
}

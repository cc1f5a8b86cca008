//! Which sums each series is in.

use crate::{Error, Result};
use std::array::from_fn;

/// A node that is added to a sum.
#[derive(Debug, Clone, Copy, PartialEq)]
struct Edge {
    node: u32,
    sum: u32,
}

/// A sparse summing matrix. Its nodes are the sums and then the series.
#[derive(Debug, Clone)]
pub struct Groups {
    /// For each series, its sum at each level.
    parents: Vec<u32>,
    levels: usize,
    /// The number of series in each sum.
    counts: Vec<usize>,
    /// In the order of adding up. Each level is added up from the smallest one that nests within it.
    edges: Vec<Edge>,
}

impl Groups {
    pub fn new(parents: Vec<u32>, series: usize, sums: usize) -> Result<Self> {
        let (levels, mut counts) = (parents.len() / series.max(1), vec![0; sums]);
        let is_in_range = parents.iter().all(|&sum| (sum as usize) < sums);
        if is_in_range {
            parents.iter().for_each(|&sum| counts[sum as usize] += 1);
        }
        if levels == 0 || levels * series != parents.len() || !is_in_range || counts.contains(&0) {
            return Err(Error::Option("each series needs a sum at each level, and each sum a series".into()));
        }
        let groups = Self { parents, levels, counts, edges: Vec::new() };
        Ok(Self { edges: groups.fewest_edges(), ..groups })
    }

    pub fn sums(&self) -> usize {
        self.counts.len()
    }

    pub fn nodes(&self) -> usize {
        self.sums() + self.parents().len()
    }

    pub fn counts(&self) -> &[usize] {
        &self.counts
    }

    /// For each series, the sums that it is in.
    pub fn parents(&self) -> std::slice::ChunksExact<'_, u32> {
        self.parents.chunks_exact(self.levels)
    }

    /// For each sum, the series that are in it.
    pub fn members(&self) -> Vec<Vec<usize>> {
        let mut members = vec![Vec::new(); self.sums()];
        for (series, parents) in self.parents().enumerate() {
            parents.iter().for_each(|&sum| members[sum as usize].push(series));
        }
        members
    }

    fn fewest_edges(&self) -> Vec<Edge> {
        // A level's sums are one another's equals, so this counts them.
        let size = |&level: &usize| self.edges_between(level, level).map_or(0, |edges| edges.len());
        let mut finest_first: Vec<usize> = (0..self.levels).collect();
        finest_first.sort_by_cached_key(|level| std::cmp::Reverse(size(level)));
        let mut edges = Vec::new();
        for (place, &level) in finest_first.iter().enumerate() {
            match finest_first[..place].iter().rev().find_map(|&finer| self.edges_between(finer, level)) {
                Some(nested) => edges.extend(nested),
                None => {
                    let series = self.parents().zip(self.sums() as u32..);
                    edges.extend(series.map(|(parents, node)| Edge { node, sum: parents[level] }));
                }
            }
        }
        edges
    }

    /// From each sum of one level to the sum of another that holds it. `None` if the levels cross.
    fn edges_between(&self, finer: usize, coarser: usize) -> Option<Vec<Edge>> {
        let (mut holders, mut edges) = (vec![None; self.sums()], Vec::new());
        for parents in self.parents() {
            let (node, sum) = (parents[finer], parents[coarser]);
            match holders[node as usize].replace(sum) {
                None => edges.push(Edge { node, sum }),
                Some(holder) if holder != sum => return None,
                Some(_) => {}
            }
        }
        Some(edges)
    }

    /// Sets each sum among all nodes' `values` to the total of its series.
    #[inline(always)]
    pub fn add_up<const N: usize>(&self, values: &mut [[f64; N]]) {
        values[..self.sums()].fill([0.0; N]);
        for edge in &self.edges {
            let (own, sum) = (values[edge.node as usize], &mut values[edge.sum as usize]);
            *sum = from_fn(|lane| sum[lane] + own[lane]);
        }
    }

    /// Sets each series among all nodes' `values` to the total of the sums that it is in, which are overwritten.
    #[inline(always)]
    pub fn spread_out<const N: usize>(&self, values: &mut [[f64; N]]) {
        values[self.sums()..].fill([0.0; N]);
        for edge in self.edges.iter().rev() {
            let (sum, own) = (values[edge.sum as usize], &mut values[edge.node as usize]);
            *own = from_fn(|lane| own[lane] + sum[lane]);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nested_levels_add_up_from_each_other_and_crossed_ones_from_the_series() {
        // A total, two rows and two columns.
        let groups = Groups::new(vec![0, 1, 3, 0, 1, 4, 0, 2, 3, 0, 2, 4], 4, 5).unwrap();
        assert_eq!(groups.edges.len(), 4 + 4 + 2);
        let mut values = [9.0, 9.0, 9.0, 9.0, 9.0, 1.0, 2.0, 3.0, 4.0].map(|value| [value]);
        groups.add_up(&mut values);
        assert_eq!(values.as_flattened()[..5], [10.0, 3.0, 7.0, 4.0, 6.0]);
        groups.spread_out(&mut values);
        assert_eq!(values.as_flattened()[5..], [17.0, 19.0, 21.0, 23.0]);
    }
}

//! The course that a series would have taken through a row: that of other seasons, from the level just before it.

use super::jumps::{Jumps, other_seasons, usual_range};
use crate::stats::within;

pub struct Course {
    pub edge: usize,
    stride: usize,
    level: f64,
    others: [Option<Analogue>; 4],
}

/// The row of another season that matches the edge, and the level just before it.
#[derive(Clone, Copy)]
struct Analogue {
    edge: usize,
    level: f64,
}

impl Course {
    pub fn new(values: &[f64], jumps: &Jumps, edge: usize) -> Self {
        let Jumps { width, stride, .. } = *jumps;
        let level_before = |row: usize| values[row - width..row].iter().sum::<f64>() / width as f64;
        let (season, first) = ((edge - width) / stride, width + (edge - width) % stride);
        let whole = (values.len() - width - first) / stride + 1;
        let analogue = |season: usize| {
            let edge = first + season * stride;
            Analogue { edge, level: level_before(edge) }
        };
        let others = other_seasons(season, whole).map(|other| other.map(analogue));
        Self { edge, stride, level: level_before(edge), others }
    }

    /// The usual value at `row` that is nearest to its own. Past one stride the course repeats.
    pub fn expected(&self, values: &[f64], row: usize) -> f64 {
        let ahead = (row as isize - self.edge as isize) % self.stride as isize;
        let change = |other: Option<Analogue>| {
            let Analogue { edge, level } = other?;
            Some(values.get(edge.checked_add_signed(ahead)?)? - level)
        };
        let usual = usual_range(self.others.map(|other| change(other).unwrap_or(0.0)));
        within(values[row], usual.map(|change| self.level + change))
    }
}

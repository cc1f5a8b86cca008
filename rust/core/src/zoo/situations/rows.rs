//! The rows that a situation trains on, grouped into folds.

use super::plan::Situation;
use crate::features::Run;
use crate::zoo::series::{History, Profile};
use std::ops::Range;

pub const FOLDS: usize = 4;
/// A time-generic model trains on this many rows at most, spread over the whole history.
const MOST_ROWS: usize = 8000;
/// With fewer origins, each is used for every training step.
const FEW_ORIGINS: usize = 160;
const TRAINING_STEPS: u32 = 3;
/// A fold has a span of origins for each so many rows, up to the most.
const SPAN_ROWS: usize = 60;
const MOST_SPANS: usize = 3;

pub struct Rows {
    /// Fold by fold.
    pub runs: Vec<Run>,
    pub folds: [Range<usize>; FOLDS],
    stride: usize,
    /// How many times each row of the history is among them, with different steps.
    pub repeats: usize,
}

impl Rows {
    pub fn len(&self) -> usize {
        self.folds[FOLDS - 1].end
    }

    /// Each row of the history, with the step it is forecast at.
    pub fn iter(&self) -> impl Iterator<Item = (usize, u32)> {
        self.runs.iter().flat_map(|run| (0..run.count).map(|at| (run.row + at * self.stride, run.step)))
    }

    /// About one in `spacing` of the rows.
    pub fn every(&self, spacing: usize) -> impl Iterator<Item = usize> {
        let sample = move |run: &Run| {
            let (row, stride) = (run.row, self.stride);
            (row % spacing..run.count).step_by(spacing).map(move |at| row + at * stride)
        };
        self.runs.iter().flat_map(sample)
    }

    /// What the rows are worth, as they repeat and their errors overlap.
    pub fn independent(&self) -> f64 {
        (self.len() / self.repeats) as f64 / f64::from(self.longest_step()).powf(0.7)
    }

    pub fn longest_step(&self) -> u32 {
        self.runs.iter().map(|run| run.step).max().unwrap_or(1)
    }
}

/// Finds rows for the situations of one history.
pub struct RowFinder {
    stride: usize,
    /// The first origin with enough history behind it.
    warm: usize,
    rows: usize,
    /// Stretches of rows between clock changes, with the slot that each starts at.
    stretches: Vec<(Range<usize>, usize)>,
}

impl RowFinder {
    pub fn new(history: &History, profile: &Profile) -> Self {
        let (stride, rows) = (profile.stride(), history.rows());
        let mut stretches = vec![(0..rows, 0)];
        if profile.daily_cycle {
            let follows = |slot: u32, next: u32| next == slot + 1 || (next == 0 && slot + 1 == stride as u32);
            let mut start = 0;
            let regular = history.timeline.moments[..rows].chunk_by(|one, next| follows(one.slot, next.slot));
            stretches = regular
                .map(|moments| {
                    start += moments.len();
                    (start - moments.len()..start, moments[0].slot as usize)
                })
                .collect();
        }
        let seasons = profile.seasons;
        let warm = (seasons.longest().max(2 * seasons.main).max(3) as usize).min(rows / 3);
        Self { stride, warm, rows, stretches }
    }

    /// Folds are made of long spans of origins, the same for every situation, since errors that
    /// are close in time are alike.
    pub fn rows(&self, situation: &Situation, most_rows: usize) -> Rows {
        let origins = self.rows - self.warm;
        let steps = self.training_steps(situation, (origins / 2).max(1) as u32);
        let few = origins < FEW_ORIGINS;
        let repeats = if few { steps.len() } else { 1 };
        let spans = FOLDS * (origins / self.stride / SPAN_ROWS).clamp(1, MOST_SPANS);
        let usable = if few { origins - steps[0] as usize } else { origins };
        let longest_span = (most_rows.min(MOST_ROWS) * self.stride / repeats).div_ceil(spans);
        let (mut runs, mut count) = (Vec::new(), 0);
        let folds = std::array::from_fn(|fold| {
            let start = count;
            for span in (fold..spans).step_by(FOLDS) {
                let end = self.warm + usable * (span + 1) / spans;
                let len = (end - (self.warm + usable * span / spans)).min(longest_span);
                for (piece, &step) in steps.iter().enumerate() {
                    let share =
                        if few { 0..len } else { len * piece / steps.len()..len * (piece + 1) / steps.len() };
                    let first = end - len + step as usize;
                    count += self.add_runs(
                        first + share.start..first + share.end,
                        situation.slot,
                        step,
                        &mut runs,
                    );
                }
            }
            start..count
        });
        Rows { runs, folds, stride: self.stride, repeats }
    }

    /// Few, long runs from all over the history, for a model that is not fitted to them.
    pub fn sample(&self, situation: &Situation, most_rows: usize) -> Rows {
        let origins = self.rows - self.warm;
        let steps = self.training_steps(situation, (origins / 2).max(1) as u32);
        let is_few = origins < FEW_ORIGINS / 4;
        let repeats = if is_few { steps.len() } else { 1 };
        let pieces = if is_few {
            1
        } else if origins <= most_rows {
            steps.len()
        } else {
            6
        };
        let (mut runs, mut count) = (Vec::new(), 0);
        for at in 0..pieces * repeats {
            // The longest step goes first, since the last origins cannot show it.
            let (piece, step) = (at / repeats, steps[steps.len() - 1 - at % steps.len()]);
            let usable = origins - steps[0] as usize;
            let end = self.warm + usable * (piece + 1) / pieces + step as usize;
            let len = usable.div_ceil(pieces).min(most_rows.div_ceil(pieces * repeats));
            count += self.add_runs(end - len..end, None, step, &mut runs);
        }
        let folds = std::array::from_fn(|fold| if fold == 0 { 0..count } else { count..count });
        Rows { runs, folds, stride: self.stride, repeats }
    }

    /// The situation's share of the last `rows` rows.
    pub fn latest(&self, situation: &Situation, rows: usize) -> Vec<Run> {
        let (steps, mut runs) =
            (self.training_steps(situation, ((self.rows - self.warm) / 2).max(1) as u32), Vec::new());
        for (piece, &step) in steps.iter().enumerate() {
            let [start, end] = [piece, piece + 1].map(|at| self.rows - rows + rows * at / steps.len());
            self.add_runs(start..end, situation.slot, step, &mut runs);
        }
        runs
    }

    /// A few steps that stand for all of the situation's, none longer than the history can show.
    fn training_steps(&self, situation: &Situation, longest: u32) -> Vec<u32> {
        let (first, width, stride) = (situation.first, situation.last - situation.first, self.stride as u32);
        let mut steps: Vec<u32> = if situation.slot.is_some() {
            let middle = if width < stride { situation.last } else { first + width / stride / 2 * stride };
            let middle = middle - (middle.saturating_sub(longest).div_ceil(stride) * stride).min(middle - 1);
            // With one step alone, the weekday would stand in for the origin's, which other steps do not share.
            let days = (width / stride + 1).min(TRAINING_STEPS).min(middle.div_ceil(stride));
            let earliest = middle - (days - 1) / 2 * stride;
            (0..days).map(|day| earliest + day * stride).collect()
        } else {
            let count = (width + 1).min(TRAINING_STEPS);
            let spaced =
                (0..count).map(|at| u64::from(width + 1) * u64::from(2 * at + 1) / u64::from(2 * count));
            spaced.map(|offset| (first + offset as u32).min(longest)).collect()
        };
        steps.dedup();
        steps
    }

    fn add_runs(&self, rows: Range<usize>, slot: Option<u32>, step: u32, runs: &mut Vec<Run>) -> usize {
        let mut added = 0;
        for (stretch, first_slot) in &self.stretches {
            let (start, end) = (rows.start.max(stretch.start), rows.end.min(stretch.end));
            if start < end {
                let slot_at_start = (first_slot + start - stretch.start) % self.stride;
                let row = start + (slot.unwrap_or(0) as usize + self.stride - slot_at_start) % self.stride;
                let count = end.saturating_sub(row).div_ceil(self.stride);
                runs.extend((count > 0).then_some(Run { row, count, step }));
                added += count;
            }
        }
        added
    }
}

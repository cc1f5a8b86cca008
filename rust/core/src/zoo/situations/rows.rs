//! The rows that a situation trains on, grouped into folds.

use super::plan::Situation;
use crate::features::Run;
use crate::stats::{persistence, ramp};
use crate::zoo::series::{History, Profile};
use std::ops::Range;

pub const FOLDS: usize = 4;
const LATEST_FOLD: usize = FOLDS - 1;
/// So many steps stand for all of a situation's.
const TRAINING_STEPS: u32 = 3;
/// With fewer origins, each is used at every training step. With more, at one of them.
const FEW_ORIGINS: usize = 160;
/// A fold has a span of origins for each so many rows, so that it sees several parts of a long history.
const SPAN_ROWS: usize = 60;
const MOST_SPANS: usize = 3;
/// The share of its weight that the oldest row loses, and so does one that lies so many years from this time of year.
const MOST_DISCOUNT: f64 = 0.6;
const LIKE_SEASON_YEARS: f64 = 0.35;

pub struct Rows {
    /// From the earliest origins to the latest.
    pub runs: Vec<Run>,
    /// Places among the rows.
    spans: Vec<Range<usize>>,
    stride: usize,
    /// How many times each row of the history is among them, with different steps.
    pub repeats: usize,
}

impl Rows {
    pub fn len(&self) -> usize {
        self.spans.last().map_or(0, |span| span.end)
    }

    /// Each row of the history, with the step it is forecast at.
    pub fn iter(&self) -> impl Iterator<Item = (usize, u32)> {
        self.runs.iter().flat_map(|run| (0..run.count).map(|turn| (run.row + turn * self.stride, run.step)))
    }

    /// How much each row counts. A day's shape changes over the years, and from winter to summer, so origins count by
    /// how recent they are and how near to this time of year. The weights add up to the rows that they are worth.
    pub fn relevance(&self, history: &History) -> Vec<f32> {
        let age = |(row, step): (usize, u32)| (history.origin() + step as usize - row) as f64;
        let oldest = self.iter().next().map_or(1.0, age).max(1.0);
        let year = history.schema.grid.per_year().unwrap_or(f64::INFINITY);
        let weight = |age: f64| {
            let years = age / year;
            let other_season =
                ramp((years - f64::from((years + 0.5) as i32)).abs(), [0.0, LIKE_SEASON_YEARS]);
            ((1.0 - MOST_DISCOUNT * age / oldest) * (1.0 - MOST_DISCOUNT * other_season)) as f32
        };
        let mut weights: Vec<f32> = self.iter().map(age).map(weight).collect();
        let share = weights.iter().sum::<f32>() / weights.iter().map(|weight| weight * weight).sum::<f32>();
        weights.iter_mut().for_each(|weight| *weight *= share);
        weights
    }

    /// The values of a column in these rows.
    pub fn pick(&self, column: &[f64]) -> Vec<f64> {
        let mut values = Vec::with_capacity(self.len());
        for run in &self.runs {
            values.extend(
                (0..run.count).map(|turn| column.get(run.row + turn * self.stride).unwrap_or(&f64::NAN)),
            );
        }
        values
    }

    /// The last fold is the latest spans, so that it is forecast from earlier rows alone. The others take turns.
    pub fn fold(&self, fold: usize) -> impl Iterator<Item = Range<usize>> {
        let (earlier, latest) = self.spans.split_at(self.spans.len() / FOLDS * LATEST_FOLD);
        let (spans, first, every) =
            if fold == LATEST_FOLD { (latest, 0, 1) } else { (earlier, fold, LATEST_FOLD) };
        spans.iter().skip(first).step_by(every).cloned()
    }

    /// The places of the last fold's rows.
    pub fn latest(&self) -> Range<usize> {
        self.spans[self.spans.len() / FOLDS * LATEST_FOLD].start..self.len()
    }

    pub fn longest_step(&self) -> u32 {
        self.runs.iter().map(|run| run.step).max().unwrap_or(1)
    }

    /// How many of these rows carry the information of one, as they repeat and a model's `errors` in them persist.
    pub fn redundancy(&self, errors: &[f32]) -> f64 {
        let overlap = self.longest_step().div_ceil(self.stride as u32);
        self.repeats as f64 * persistence(errors, overlap as usize)
    }

    /// Runs that follow on from each other are joined, as each run costs time to read.
    fn push(&mut self, run: Run) {
        match self.runs.last_mut() {
            Some(last) if last.step == run.step && last.row + last.count * self.stride == run.row => {
                last.count += run.count
            }
            _ => self.runs.push(run),
        }
        self.spans.last_mut().expect("a span is open").end += run.count;
    }

    fn open_span(&mut self) {
        self.spans.push(self.len()..self.len());
    }
}

/// Rows between two clock changes.
struct Stretch {
    rows: Range<usize>,
    first_slot: usize,
}

/// Finds rows for the situations of one history.
pub struct RowFinder {
    stride: usize,
    /// The origins that have enough history behind them.
    origins: Range<usize>,
    stretches: Vec<Stretch>,
}

impl RowFinder {
    pub fn new(history: &History, profile: &Profile) -> Self {
        let (stride, rows, seasons) = (profile.stride(), history.rows(), profile.seasons);
        let mut stretches = vec![Stretch { rows: 0..rows, first_slot: 0 }];
        if profile.daily_cycle {
            stretches.clear();
            let follows = |slot: u32, next: u32| next == slot + 1 || (next == 0 && slot + 1 == stride as u32);
            for moments in history.timeline.moments[..rows].chunk_by(|one, next| follows(one.slot, next.slot))
            {
                let start = stretches.last().map_or(0, |stretch| stretch.rows.end);
                stretches.push(Stretch {
                    rows: start..start + moments.len(),
                    first_slot: moments[0].slot as usize,
                });
            }
        }
        let warm_up = (seasons.longest().max(2 * seasons.main).max(3) as usize).min(rows / 3);
        Self { stride, origins: warm_up..rows, stretches }
    }

    /// Folds are made of long spans of origins, the same for every situation, since errors that are close
    /// in time are alike. Beyond `most_rows` they are thinned.
    pub fn rows(&self, situation: &Situation, most_rows: usize) -> Rows {
        let steps = self.training_steps(situation);
        let repeats = if self.origins.len() < FEW_ORIGINS { steps.len() } else { 1 };
        let spans = FOLDS * (self.origins.len() / self.stride / SPAN_ROWS).clamp(1, MOST_SPANS);
        let kept = thinned(self.origins_at(steps[0]), spans, most_rows.saturating_mul(self.stride) / repeats);
        let mut rows = Rows { runs: Vec::new(), spans: Vec::new(), stride: self.stride, repeats };
        for origins in kept {
            rows.open_span();
            for (place, &step) in steps.iter().enumerate() {
                let own =
                    if repeats > 1 { origins.clone() } else { part(origins.clone(), place, steps.len()) };
                self.add(own, situation.slot, step, &mut rows);
            }
        }
        rows
    }

    /// The origins that have a row this many steps later.
    fn origins_at(&self, step: u32) -> Range<usize> {
        self.origins.start..self.origins.end.saturating_sub(step as usize).max(self.origins.start)
    }

    /// A few steps that stand for all of the situation's, none longer than the history can show.
    fn training_steps(&self, situation: &Situation) -> Vec<u32> {
        let longest = (self.origins.len() / 2).max(1) as u32;
        let (first, width, day) = (situation.first, situation.last - situation.first, self.stride as u32);
        if situation.slot.is_none() {
            let count = u64::from(TRAINING_STEPS.min(width + 1));
            let middle = |part: u64| first + (u64::from(width + 1) * (2 * part + 1) / (2 * count)) as u32;
            let mut steps: Vec<u32> = (0..count).map(|part| middle(part).min(longest)).collect();
            steps.dedup();
            return steps;
        }
        let middle = if width < day { situation.last } else { first + width / day / 2 * day };
        let middle = middle - (middle.saturating_sub(longest).div_ceil(day) * day).min(middle - 1);
        // With one step alone, the weekday would stand in for the origin's, which other steps do not share.
        let days = (width / day + 1).min(TRAINING_STEPS).min(middle.div_ceil(day));
        let earliest = middle - (days - 1) / 2 * day;
        (0..days).map(|later| earliest + later * day).collect()
    }

    /// Adds the rows at this time of day that lie `step` after these origins.
    fn add(&self, origins: Range<usize>, slot: Option<u32>, step: u32, rows: &mut Rows) {
        for stretch in &self.stretches {
            let start = (origins.start + step as usize).max(stretch.rows.start);
            let end = (origins.end + step as usize).min(stretch.rows.end);
            if start >= end {
                continue;
            }
            let slot_at_start = (stretch.first_slot + start - stretch.rows.start) % self.stride;
            let row = start + (slot.unwrap_or(0) as usize + self.stride - slot_at_start) % self.stride;
            if row < end {
                rows.push(Run { row, count: (end - row).div_ceil(self.stride), step });
            }
        }
    }
}

/// Equal spans, of which each keeps its latest so that `most` are left. Later spans keep more, in a line.
fn thinned(whole: Range<usize>, spans: usize, mut most: usize) -> Vec<Range<usize>> {
    let mut kept = vec![0..0; spans];
    for span in (0..spans).rev() {
        kept[span] = latest(part(whole.clone(), span, spans), most.saturating_mul(2).div_ceil(span + 2));
        most -= kept[span].len();
    }
    kept
}

/// One of `count` equal parts.
fn part(whole: Range<usize>, place: usize, count: usize) -> Range<usize> {
    whole.start + whole.len() * place / count..whole.start + whole.len() * (place + 1) / count
}

fn latest(whole: Range<usize>, most: usize) -> Range<usize> {
    whole.end - whole.len().min(most)..whole.end
}

#[cfg(test)]
mod tests {
    use super::*;

    fn hourly(days: usize) -> RowFinder {
        let rows = 24 * days;
        RowFinder {
            stride: 24,
            origins: 168..rows,
            stretches: vec![Stretch { rows: 0..rows, first_slot: 0 }],
        }
    }

    const AT_FIVE: Situation =
        Situation { slot: Some(5), day_type: super::super::DayType::Any, first: 6, last: 6 };

    #[test]
    fn each_row_at_a_time_of_day_is_in_one_fold() {
        let rows = hourly(500).rows(&AT_FIVE, usize::MAX);
        assert_eq!(rows.runs, [Run { row: 197, count: 492, step: 6 }]);
        let mut places: Vec<usize> = (0..FOLDS).flat_map(|fold| rows.fold(fold).flatten()).collect();
        places.sort_unstable();
        assert!(places.into_iter().eq(0..492));
    }

    #[test]
    fn a_thinned_history_keeps_its_latest_row_and_its_reach() {
        let rows: Vec<usize> = hourly(3000).rows(&AT_FIVE, 600).iter().map(|(row, _)| row).collect();
        assert!(rows.len().abs_diff(600) <= 12 && rows.last() == Some(&(24 * 2999 + 5)));
        assert_eq!(thinned(0..400, 4, 100), [90..100, 180..200, 270..300, 360..400]);
        assert!(rows[0] < 24 * 300);
    }
}

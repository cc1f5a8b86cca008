//! Finds the jumps that are far too large for a series, and follows each until the series is back.
//!
//! Narrow jumps come first, and what they find is mended at once, so that it cannot disturb the wider ones.

use super::course::Course;
use super::cycles::Cycles;
use super::edges;
use super::episode::{Episode, LONGEST_WILD};
use super::jumps::{Jumps, WIDTH_FACTOR, stabilised};
use crate::stats::{is_never_negative, median, ramp};
use std::cell::OnceCell;
use std::ops::Range;

/// The standard deviations at which a jump begins to be believed, and is believed fully.
const SCORES: [f64; 2] = [4.5, 7.0];
/// A series shows the noise of a width if it is this many times as long.
const LEAST_WIDTHS: usize = 8;
/// Wider jumps than this, or than two seasons, are the slow changes that models follow by themselves.
const WIDEST: usize = 27;
/// A jump must be this many times as large if no other season, or no earlier row, is there to check it by.
const UNCHECKED: f64 = 3.0;
/// Medians are of this many evenly spaced rows at most.
const SAMPLED_ROWS: usize = 15;
/// Jumps of less than this share of the level are rounding error.
const ROUNDING: f64 = 1e-9;
/// Each row is followed this many times at most on average, which keeps a series of nothing but jumps cheap.
const EFFORT: usize = 8;
/// The noise of a jump of three rows over that of a jump of one: for white noise, and for a random walk.
const WANDERING: [f64; 2] = [0.58, 1.45];
/// The odds that a random walk's jump lasts, if it is just large enough to be believed.
const JUMP_ODDS: f64 = 9.0;

pub fn find(observed: &[f64], cycles: &Cycles) -> Vec<Episode> {
    if observed.len() < LEAST_WIDTHS {
        return Vec::new();
    }
    let mut filled = observed.to_vec();
    cycles.fill_holes(&mut filled);
    let is_proportional = is_never_negative(observed);
    let values = stabilised(filled, is_proportional);
    let (effort, wandering) = (EFFORT * observed.len(), OnceCell::new());
    let mut search =
        EpisodeFinder { observed, cycles, is_proportional, values, effort, wandering, found: Vec::new() };
    let widest = WIDEST.max(2 * cycles.main).min(observed.len() / LEAST_WIDTHS);
    let mut jumps = search.jumps(1);
    loop {
        let known = search.found.len();
        search.pass(&mut jumps);
        if jumps.width * WIDTH_FACTOR > widest {
            break;
        }
        if search.level_out(known) {
            jumps = search.jumps(jumps.width * WIDTH_FACTOR);
        } else {
            jumps.widen(observed, cycles);
        }
    }
    search.found
}

struct EpisodeFinder<'a> {
    observed: &'a [f64],
    cycles: &'a Cycles,
    is_proportional: bool,
    /// Stabilised, filled, and without the sure episodes found so far.
    values: Vec<f64>,
    /// How many more rows may be followed.
    effort: usize,
    wandering: OnceCell<f64>,
    found: Vec<Episode>,
}

impl EpisodeFinder<'_> {
    fn jumps(&self, width: usize) -> Jumps {
        Jumps::new(&self.values, self.observed, width, self.cycles)
    }

    /// Finds the episodes that begin with a jump of one width.
    fn pass(&mut self, jumps: &mut Jumps) {
        let width = jumps.width;
        // Few jumps may understate the noise, and few seasons show the usual jump poorly.
        let caution =
            1.0 + (LEAST_WIDTHS / 2 * width + self.cycles.longest) as f64 / self.values.len() as f64;
        if jumps.is_calm(caution * SCORES[0]) {
            return;
        }
        for shift in self.found.iter().filter(|episode| episode.belief == 1.0 && !episode.has_ended) {
            jumps.set_aside(shift.rows.start);
        }
        let (noise, mut row) = (caution * jumps.noise(&self.values), 0);
        while self.effort > 0
            && let Some(edge) = edges::next(jumps, row, SCORES[0] * noise)
        {
            row = edge + width;
            let Some(episode) = self.examine(jumps, edge, noise) else { continue };
            if episode.has_ended {
                row = episode.rows.end.max(edge + 1);
            }
            // A doubtful episode stays, as a wider jump may be surer of it.
            if episode.belief == 1.0 {
                self.mend(jumps, edge, &episode);
            }
            self.found.push(episode);
        }
    }

    /// The episode that begins at `edge`, if any.
    fn examine(&mut self, jumps: &Jumps, edge: usize, noise: f64) -> Option<Episode> {
        let noise = noise
            .max(edges::local_noise(jumps, edge, self.cycles))
            .max(ROUNDING * self.values[edge - 1].abs());
        let abrupt = edges::abrupt_part(jumps, edge) / noise;
        if abrupt <= SCORES[0] {
            return None;
        }
        let course = Course::new(&self.values, jumps, edge);
        let size = self.median_departure(&course, edge..edge + jumps.width)?;
        // The way back from a peak is a jump too, but it leads to where the series was before.
        let earlier = edge.saturating_sub(self.cycles.rows_before(jumps.width));
        let beyond = size - self.median_departure(&course, earlier..edge).unwrap_or(0.0);
        let sign = jumps.surprises[edge].signum();
        // Medians are noisy, so they need only show half of the jump.
        let score = abrupt.min(2.0 * (sign * size).min(sign * beyond) / noise);
        let belief = self.belief(jumps, edge, score);
        if belief == 0.0 {
            return None;
        }
        let episode = Episode { belief, ..self.follow(&course, jumps.width, size) };
        if episode.has_ended {
            return Some(episode);
        }
        if self.is_at_the_start(edge) {
            // So few rows are no level to shift from: it is they that are wild.
            return Some(Episode {
                rows: 0..edge,
                has_ended: true,
                held: edge as f64,
                size: -size,
                ..episode
            });
        }
        Some(Episode { first_odds: JUMP_ODDS * (self.wandering() * SCORES[1] / score).powi(2), ..episode })
    }

    /// Whether no more rows were observed before `edge` than could all be wild.
    fn is_at_the_start(&self, edge: usize) -> bool {
        self.observed[..edge].iter().filter(|value| !value.is_nan()).nth(LONGEST_WILD).is_none()
    }

    fn belief(&self, jumps: &Jumps, edge: usize, score: f64) -> f64 {
        if score <= SCORES[0] {
            return 0.0;
        }
        let recurrence = edges::recurrence(jumps, edge, self.cycles);
        let is_unchecked =
            self.is_at_the_start(edge) || (!self.cycles.has_other_season(edge, self.values.len()));
        ramp(if is_unchecked { score / UNCHECKED } else { score }, SCORES) * (1.0 - recurrence)
    }

    fn mend(&mut self, jumps: &mut Jumps, edge: usize, episode: &Episode) {
        if !episode.has_ended {
            return jumps.set_aside(edge);
        }
        let course = Course::new(&self.values, jumps, edge);
        let mended = |row| if row < edge { self.values[edge] } else { course.expected(&self.values, row) };
        let mended: Vec<f64> = episode.rows.clone().map(mended).collect();
        self.values[episode.rows.clone()].copy_from_slice(&mended);
        jumps.refresh(&self.values, self.observed, episode.rows.clone());
    }

    fn median_departure(&self, course: &Course, rows: Range<usize>) -> Option<f64> {
        let spacing = rows.len().div_ceil(SAMPLED_ROWS);
        let present = rows.rev().step_by(spacing).filter(|&row| !self.observed[row].is_nan());
        let pairs = present.map(|row| (self.values[row], course.expected(&self.values, row)));
        let active = pairs.filter(|&(value, expected)| value != 0.0 || expected != 0.0);
        median(&mut active.map(|(value, expected)| value - expected).collect::<Vec<_>>())
    }

    /// Each row votes for the new level or the old. The episode ends where the new one led by most, once the old one
    /// has won enough back.
    fn follow(&mut self, course: &Course, width: usize, size: f64) -> Episode {
        let (edge, len) = (course.edge, self.values.len());
        let first_expected = course.expected(&self.values, edge + width / 2);
        let (mut lead, mut best_lead, mut end, mut has_ended) = (0.0, 0.0, edge + 1, false);
        let mut remaining = 1.0;
        for row in (edge..len).filter(|&row| !self.observed[row].is_nan()) {
            self.effort = self.effort.saturating_sub(1);
            let expected = course.expected(&self.values, row);
            // Where little is expected, as at night, a proportional change hardly shows.
            let say =
                if self.is_proportional { (expected.max(0.0) / first_expected).abs().min(1.0) } else { 1.0 };
            let vote = (2.0 * (self.values[row] - expected) / size - say).clamp(-say, say);
            lead += vote;
            remaining += ((vote + say) / 2.0 - say * remaining) / (width + 1) as f64;
            if lead > best_lead {
                (best_lead, end) = (lead, row + 1);
            }
            has_ended = 2.0 * (best_lead - lead) >= best_lead.sqrt().max(width as f64);
            if has_ended || end - edge > self.cycles.longest_shock {
                break;
            }
        }
        // Closed times after a wild value neither bear it out nor end it.
        has_ended |= best_lead <= LONGEST_WILD as f64 && self.observed[end..].contains(&0.0);
        let is_old = !has_ended && end - edge > self.cycles.longest_shock;
        let held = if is_old { best_lead * (len - edge) as f64 / (end - edge) as f64 } else { best_lead };
        let rows = edge..if has_ended { end } else { len };
        Episode {
            rows,
            has_ended,
            held,
            size,
            remaining: if is_old { 1.0 } else { remaining },
            width,
            first_odds: 0.0,
            belief: 1.0,
        }
    }

    /// From 0 to 1: how much of an ordinary jump lasts.
    fn wandering(&self) -> f64 {
        *self.wandering.get_or_init(|| {
            let ratio = self.jumps(WIDTH_FACTOR).noise(&self.values) / self.jumps(1).noise(&self.values);
            if ratio.is_finite() { ramp(ratio, WANDERING) } else { 0.0 }
        })
    }

    /// Takes the sure level shifts out of the values, from episode `first` on. Returns whether there were any.
    fn level_out(&mut self, first: usize) -> bool {
        let (mut offset, mut end) = (0.0, self.values.len());
        for shift in self.found[first..].iter().rev().filter(|found| found.belief == 1.0 && !found.has_ended)
        {
            self.values[shift.rows.start..end].iter_mut().for_each(|value| *value += offset);
            (offset, end) = (offset + shift.size, shift.rows.start);
        }
        if end == self.values.len() {
            return false;
        }
        self.values[..end].iter_mut().for_each(|value| *value += offset);
        true
    }
}

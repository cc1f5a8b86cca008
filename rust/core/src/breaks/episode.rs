//! Rows that depart from what went before, and the names that they get.

use super::cycles::Cycles;
use super::{Break, BreakKind};
use std::ops::Range;

/// More wild values in a row than this are a shock.
pub const LONGEST_WILD: usize = 2;
/// Zeros for more days than this are a closure.
const LONGEST_OUTAGE_DAYS: usize = 2;

#[derive(Debug, Clone)]
pub struct Episode {
    /// If it has not ended, these run to the last row.
    pub rows: Range<usize>,
    pub has_ended: bool,
    /// How many rows bear it out. Holes and closed times do not.
    pub held: f64,
    /// Its signed size, on the scale of `jumps::stabilised`.
    pub size: f64,
    /// The share of that which its latest rows still show.
    pub remaining: f64,
    /// How many rows its first one may be off by.
    pub width: usize,
    /// The odds that it lasts before any row has borne it out, which are high for a jump of a wandering series.
    pub first_odds: f64,
    /// From 0 to 1: how sure it is that this is a break, and not the series' own way.
    pub belief: f64,
}

impl Episode {
    /// The rows that it accounts for. Of a level shift, those are the ones at its edge.
    pub fn span(&self) -> Range<usize> {
        let Range { start, end } = self.rows;
        if self.has_ended {
            start..end
        } else {
            start.saturating_sub(self.width - 1)..end.min(start + self.width)
        }
    }

    pub fn is_believed(&self) -> bool {
        self.belief >= 0.5
    }
}

/// A shift that takes a few rows is found as several. All but the last are rows on the way.
pub fn join_stages(episodes: &mut [Episode]) {
    for index in 1..episodes.len() {
        let [stage, next] = &mut episodes[index - 1..=index] else { continue };
        let is_near = (1..=LONGEST_WILD).contains(&(next.rows.start - stage.rows.start));
        if is_near && !stage.has_ended && !next.has_ended {
            next.belief = next.belief.max(stage.belief);
            (stage.rows.end, stage.has_ended) = (next.rows.start, true);
            stage.held = stage.rows.len() as f64;
        }
    }
}

/// The believed episodes that have ended. Those that touch, as the stages of a recovery do, are one break.
pub fn name_ended(episodes: &[Episode], values: &[f64], cycles: &Cycles) -> Vec<Break> {
    let mut spans: Vec<Range<usize>> = Vec::new();
    for episode in episodes.iter().filter(|episode| episode.has_ended && episode.is_believed()) {
        match spans.last_mut() {
            Some(span) if episode.rows.start <= span.end => span.end = span.end.max(episode.rows.end),
            _ => spans.push(episode.rows.clone()),
        }
    }
    spans.into_iter().map(|rows| name_passing(rows, values, cycles)).collect()
}

/// The break of `rows`, after which the series is taken to be as it was.
pub fn name_passing(rows: Range<usize>, values: &[f64], cycles: &Cycles) -> Break {
    let kind = if !is_all_zero(&values[rows.clone()]) {
        if rows.len() <= LONGEST_WILD { BreakKind::WildValue } else { BreakKind::Shock }
    } else if is_all_zero(&values[..rows.start]) {
        BreakKind::Launch
    } else if rows.len() <= LONGEST_OUTAGE_DAYS * cycles.per_day {
        BreakKind::Outage
    } else {
        BreakKind::Closure
    };
    Break { kind, rows }
}

/// Holes aside.
pub fn is_all_zero(values: &[f64]) -> bool {
    values.iter().all(|value| *value == 0.0 || value.is_nan())
}

//! Wild values, outages, closures, shocks and level shifts. In: a target. Out: the same without them, and their list.
//!
//! A break begins as an `Episode`: rows that depart from what went before. `zeros` finds runs of zeros, and
//! `departures` follows each of the surprising `jumps` until the series is back. `belief` discounts what recurs or
//! is common. An episode that ended is blanked, and filled as a hole is. One that did not is a level shift, and
//! `shifts` moves the history to its level, as far as it is likely to last.

mod belief;
mod clock;
mod course;
mod cycles;
mod departures;
mod edges;
mod episode;
mod jumps;
mod shifts;
#[cfg(test)]
mod tests;
mod zeros;

pub use clock::scan_on_clock;
pub use zeros::{OffTimes, Zeros, blank_runs};

use crate::stats::{Affine, Seasons};
use crate::time::Grid;
use cycles::Cycles;
use episode::Episode;
use std::borrow::Cow;
use std::ops::Range;

crate::named::named!(BreakKind, "kind of break" {
    WildValue = "wild value",
    Outage = "outage",
    Closure = "closure",
    Shock = "shock",
    LevelShift = "level shift",
    /// Zeros, or a trickle, before the series began in earnest.
    Launch = "wait for the launch",
    /// Zeros up to the last row, which are likely to go on.
    Stop = "stop",
});

#[derive(Debug, Clone, PartialEq)]
pub struct Break {
    pub kind: BreakKind,
    /// For a level shift or a stop, the first row at the new level and no other.
    pub rows: Range<usize>,
}

/// What the user should know of a series of `rows` rows with these breaks: that its forecast does without its newest.
pub fn notice(breaks: &[Break], rows: usize) -> Option<String> {
    let is_passing = |kind| !matches!(kind, BreakKind::LevelShift | BreakKind::Stop);
    let newest = breaks.iter().find(|found| found.rows.end == rows && is_passing(found.kind))?;
    let which = match newest.rows.len() {
        1 => "its last row was".into(),
        count => format!("its last {count} rows were"),
    };
    Some(format!("{which} set aside ({}), so the forecast goes on from the rows before", newest.kind.name()))
}

/// A target as it is known at its last row, with all of it moved to that row's level.
pub struct Cleaned {
    /// What terms read: it has no holes.
    pub filled: Vec<f64>,
    /// What models learn from, and bands are calibrated on: NaN in holes, and in rows that would mislead.
    pub observed: Vec<f64>,
    /// In the order of their first rows.
    pub breaks: Vec<Break>,
    /// Where the latest level shift may yet be undone.
    pub other_level: Option<OtherLevel>,
}

/// The chance that a series is at another level than `Cleaned` has, which its bands must cover. That is the
/// earlier level after a shift that is believed, and the new one after a shift that is not believed yet.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct OtherLevel {
    pub probability: f64,
    /// What is added to that in the long run, and the rows for which the present level has held.
    pub later_probability: f64,
    pub held: f64,
    /// From the level of `Cleaned` to the other one.
    pub change: Affine,
}

impl OtherLevel {
    /// A forecast's quantile at `probability`, with the tail on the other level's side stretched so as to hold that
    /// level's chance. The median stays.
    pub fn stretch(self, quantile: f64, probability: f64, step: u32) -> f64 {
        let move_to_other = self.change.apply(quantile) - quantile;
        if move_to_other * (probability - 0.5) <= 0.0 {
            return quantile;
        }
        let tail = probability.min(1.0 - probability);
        let ahead = f64::from(step) / (f64::from(step) + self.held);
        let chance = self.probability + self.later_probability * ahead * ahead;
        let (whole, none) = ((0.5 * chance).min(0.25), (1.5 * chance).min(0.5));
        quantile + move_to_other * ((none - tail) / (none - whole)).clamp(0.0, 1.0)
    }
}

/// `values` has NaN in its holes, and at least one number. It may start and end with a hole.
/// `occasions` are the rising rows at which something happened that a model can learn from, such as a flag going up.
pub fn scan(values: &[f64], occasions: &[usize], seasons: Seasons, grid: &Grid) -> Cleaned {
    let cycles = Cycles::new(seasons, grid, values.len());
    let episodes = episodes(values, occasions, &cycles);
    let mut cleaned =
        Cleaned { filled: values.to_vec(), observed: values.to_vec(), breaks: Vec::new(), other_level: None };
    let ended = || episodes.iter().filter(|episode| episode.has_ended);
    for episode in ended() {
        cleaned.observed[episode.rows.clone()].fill(f64::NAN);
    }
    shifts::follow(&mut cleaned, &episodes, &cycles);

    let seen: Vec<Vec<f64>> = ended().map(|episode| cleaned.filled[episode.rows.clone()].to_vec()).collect();
    cleaned.filled.copy_from_slice(&cleaned.observed);
    cycles.fill_holes(&mut cleaned.filled);
    for (episode, seen) in ended().zip(seen) {
        // A doubtful episode is mended in part, so that no forecast jumps as it becomes believed.
        for (row, seen) in episode.rows.clone().zip(seen).filter(|(_, seen)| !seen.is_nan()) {
            cleaned.filled[row] = between(seen, cleaned.filled[row], episode.belief);
            if !episode.is_believed() {
                // A zero stays one, so that counts stay counts.
                cleaned.observed[row] = if seen == 0.0 { 0.0 } else { cleaned.filled[row] };
            }
        }
    }
    cleaned.breaks.extend(episode::name_ended(&episodes, values, &cycles));
    cleaned.breaks.sort_by_key(|found| found.rows.start);
    cleaned
}

/// In the order of their first rows.
fn episodes(values: &[f64], occasions: &[usize], cycles: &Cycles) -> Vec<Episode> {
    let mut episodes = zeros::find(values, cycles);
    let mut rest = Cow::Borrowed(values);
    // A doubtful run of zeros stays: it says little by its length, and may say more by its depth.
    for run in episodes.iter().filter(|run| run.belief == 1.0) {
        rest.to_mut()[run.rows.clone()].fill(f64::NAN);
    }
    episodes.extend(departures::find(&rest, cycles));
    belief::keep_surest(&mut episodes, values.len());
    belief::discount_explained(&mut episodes, occasions, values.len());
    belief::discount_common(&mut episodes, values.len(), cycles);
    episodes.sort_by_key(|episode| episode.rows.start);
    episode::join_stages(&mut episodes);
    episodes
}

/// The value `share` of the way from `from` to `to`, which is exactly `to` at 1 however wild `from` is.
fn between(from: f64, to: f64, share: f64) -> f64 {
    (1.0 - share) * from + share * to
}

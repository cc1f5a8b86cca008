//! What makes an episode no break: it recurs with a season, or the series has many like it.

use super::cycles::Cycles;
use super::episode::Episode;
use crate::stats::{ramp, sort};

/// An echo of these shares of an episode's size begins to explain it, and explains it fully.
const ECHO_SHARES: [f64; 2] = [0.3, 0.6];
/// Episodes that cover these shares of the rows begin to be the series' own way, and are so fully. A peak in each
/// month of daily data is above both.
const COMMON_SHARES: [f64; 2] = [0.01, 0.025];
/// Any series may have this many episodes that are alike.
const FREE_EPISODES: usize = 3;

/// From 0 to 1: how surely an episode recurs.
///
/// `echo` gives the share of the episode that shows so many rows later, or earlier, where that can be told.
pub fn recurs(lag: f64, echo: impl Fn(isize) -> Option<f64>) -> f64 {
    const TIMES: usize = 4;
    let turns = (1..=TIMES as isize).flat_map(|turn| [-turn, turn]);
    let echoes = turns.filter_map(|turn| echo((turn as f64 * lag).round() as isize));
    let (mut count, mut largest, mut second) = (0, 0.0f64, 0.0f64);
    for echo in echoes.take(TIMES) {
        (count, largest, second) = (count + 1, largest.max(echo), second.max(largest.min(echo)));
    }
    // One echo among several times is a coincidence.
    ramp(if count > 2 { second } else { largest }, ECHO_SHARES)
}

/// Drops each doubtful episode that overlaps a surer one, as both are views of one break.
pub fn keep_surest(episodes: &mut Vec<Episode>, rows: usize) {
    if episodes.len() < 2 {
        return;
    }
    episodes.sort_by(|one, other| other.belief.total_cmp(&one.belief));
    let mut taken = vec![false; rows];
    episodes.retain(|episode| {
        let span = &mut taken[episode.span()];
        let is_kept = episode.belief == 1.0 || !span.contains(&true);
        if is_kept {
            span.fill(true);
        }
        is_kept
    });
}

/// Lowers the belief in each episode that came with an occasion and has ended, unless occasions are too common to say much.
pub fn discount_explained(episodes: &mut [Episode], occasions: &[usize], rows: usize) {
    /// The rows after an occasion in which an episode may begin.
    const REACH: usize = 3;
    const CHANCE_SHARES: [f64; 2] = [0.15, 0.5];
    let chance = ramp((REACH * occasions.len()) as f64 / rows as f64, CHANCE_SHARES);
    let came_with_one = |episode: &Episode| {
        let earlier =
            &occasions[..occasions.partition_point(|&row| row < episode.rows.start + episode.width)];
        episode.has_ended
            && earlier.last().is_some_and(|row| row + REACH + episode.width > episode.rows.start + 1)
    };
    let mut sizes: Vec<f64> =
        episodes.iter().filter(|episode| came_with_one(episode)).map(|episode| episode.size).collect();
    sort(&mut sizes);
    for episode in episodes.iter_mut().filter(|episode| came_with_one(episode)) {
        // A glitch may fall on an occasion too, but no other occasion did as much.
        if count_alike(&sizes, episode.size) > 1 {
            episode.belief *= chance;
        }
    }
}

/// Lowers the belief in each episode by how many others go at least half as far the same way, and drops those that
/// have none left.
pub fn discount_common(episodes: &mut Vec<Episode>, rows: usize, cycles: &Cycles) {
    let mut sizes: Vec<f64> = episodes.iter().map(|episode| episode.size).collect();
    sort(&mut sizes);
    for episode in episodes.iter_mut() {
        let alike = count_alike(&sizes, episode.size);
        let covered = alike.saturating_sub(FREE_EPISODES) * episode.rows.len().min(cycles.level_rows);
        episode.belief *= 1.0 - ramp(covered as f64 / rows as f64, COMMON_SHARES);
    }
    episodes.retain(|episode| episode.belief > 0.0);
}

/// How many of the sorted `sizes` go at least half as far as `size`, the same way.
fn count_alike(sizes: &[f64], size: f64) -> usize {
    let below = sizes.partition_point(|&other| other < size / 2.0);
    if size > 0.0 { sizes.len() - below } else { below }
}

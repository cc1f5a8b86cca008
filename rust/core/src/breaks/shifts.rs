//! Weighs whether each level shift lasts, and moves the history before it to the new level.

use super::cycles::Cycles;
use super::episode::{Episode, is_all_zero, name_passing};
use super::{Break, BreakKind, Cleaned, OtherLevel, between};
use crate::stats::{Affine, count_present, deviation, is_never_negative, mean, ramp, range};

/// Only the latest shifts are followed, as each costs a pass over the history.
const MOST_SHIFTS: usize = 32;
/// A shift is as likely as not to hold for one more row once it has held for this many after its first.
const EVEN_ROWS_SOON: f64 = 1.7;
/// It is as likely to last as not once it has held for this many rows after its first,
const EVEN_ROWS: f64 = 2.8;
/// and for this many days, since a holiday or a storm takes one.
const EVEN_DAYS: f64 = 1.25;
/// What is expected of any series counts as much as this many of its own episodes.
const PRIOR_EPISODES: f64 = 2.0;
/// Forecasts keep the likelier level, and pass from one to the other between these chances.
const LIKELY: [f64; 2] = [0.25, 0.75];
/// A shift with these shares of it left is surely on its way back, and is not yet.
const FADING: [f64; 2] = [0.4, 0.8];
/// A smaller chance of another level is left out of the bands.
const LEAST_DOUBT: f64 = 0.01;
/// The other level is a multiple of the present one up to this factor.
const MOST_FACTOR: f64 = 10.0;
/// Swings that grew by these shares of the level's growth show a shift to be an amount, and to be a factor.
const PROPORTIONAL: [f64; 2] = [0.1, 0.8];
/// A shift of so many times all that went before begins to be outlandish, and is so fully.
const OUTLANDISH: [f64; 2] = [3.0, 8.0];
/// The chance that a series which has stopped comes back at some time.
const RESUMES: f64 = 0.5;
/// A fill reads about this many seasons.
const READ_SEASONS: usize = 5;
/// If the share of zeros changes by more, the series is of another kind now, and no factor makes its past alike.
const OTHER_KIND: f64 = 0.3;

/// Moves both series of `cleaned` to today's level. Episodes that have ended must be blank in `observed`.
pub fn follow(cleaned: &mut Cleaned, episodes: &[Episode], cycles: &Cycles) {
    let open = episodes.iter().enumerate().rev().filter(|(_, episode)| !episode.has_ended);
    for (index, episode) in open.take(MOST_SHIFTS) {
        let edge = episode.rows.start;
        let Some(shift) = Shift::measure(&cleaned.observed, edge, cycles) else { continue };
        let prospect = Prospect::of(episode, shift.outlandishness, &episodes[..index], cycles);
        if episode.is_believed() {
            cleaned.breaks.extend(name(&cleaned.observed, edge, &prospect, cycles));
        }
        cleaned.other_level = cleaned.other_level.or(shift.other_level(&prospect, episode.held));
        undo_in_part(cleaned, edge, prospect.undone, cycles);
        if shift.is_of_other_kind && prospect.followed >= 0.5 {
            cleaned.observed[..edge].fill(f64::NAN);
            cleaned.filled[..edge].fill(f64::NAN);
            return;
        }
        for values in [&mut cleaned.observed, &mut cleaned.filled] {
            values[..edge]
                .iter_mut()
                .for_each(|value| *value = between(*value, shift.moved(*value), prospect.followed));
        }
    }
}

/// What is made of a shift. One that is too long for a wild value and too short for a new level is neither followed
/// nor undone, and so left for the models to fade out. An outlandish one is undone until it is followed.
struct Prospect {
    /// That it holds for as long again as it has, and a season more.
    chance: f64,
    /// The share of it that the history is moved by.
    followed: f64,
    /// The share of it that is taken out of the rows since.
    undone: f64,
}

impl Prospect {
    fn of(shift: &Episode, outlandishness: f64, earlier: &[Episode], cycles: &Cycles) -> Self {
        let soon = chance_to_last(shift, earlier, EVEN_ROWS_SOON, shift.held + 1.0);
        let even_rows = EVEN_ROWS.max(EVEN_DAYS * cycles.per_day as f64);
        let later = chance_to_last(shift, earlier, even_rows, 2.0 * shift.held + cycles.level_rows as f64);
        let chance = later.min(soon) * ramp(shift.remaining, FADING);
        let followed = ramp(chance, LIKELY);
        let left = between(ramp(soon, LIKELY), followed, outlandishness);
        Self { chance, followed: shift.belief * followed, undone: shift.belief * (1.0 - left) }
    }
}

/// The chance that a shift holds for `rows` in all.
///
/// Short episodes are far more common than long ones, so the odds grow with the square of the rows held, and are even
/// at `even_rows`. Each earlier episode that came as far, and was about as large, then has a vote.
fn chance_to_last(shift: &Episode, earlier: &[Episode], even_rows: f64, rows: f64) -> f64 {
    // That a series wanders from row to row says less of the days ahead.
    let odds = shift.first_odds * (EVEN_ROWS_SOON / even_rows).powi(2)
        + ((shift.held - 1.0).max(0.0) / even_rows).powi(2);
    let (mut votes, mut lasted) = (PRIOR_EPISODES, PRIOR_EPISODES * odds / (1.0 + odds));
    for episode in earlier.iter().filter(|episode| episode.rows.start > 0) {
        let came_as_far = ramp(episode.held / shift.held.max(1.0), [0.5, 1.0]);
        let vote = episode.belief * came_as_far * ramp((episode.size / shift.size).abs(), [0.25, 0.75]);
        let went_on = ramp(episode.held / rows, [0.5, 1.0]);
        votes += vote;
        lasted += if episode.has_ended { vote * went_on } else { vote };
    }
    lasted / votes
}

fn name(observed: &[f64], edge: usize, prospect: &Prospect, cycles: &Cycles) -> Option<Break> {
    if prospect.undone.max(prospect.followed) < LIKELY[0] {
        return None;
    }
    if prospect.undone > prospect.followed {
        return Some(name_passing(edge..observed.len(), observed, cycles));
    }
    let kind = if is_all_zero(&observed[edge..]) { BreakKind::Stop } else { BreakKind::LevelShift };
    Some(Break { kind, rows: edge..edge + 1 })
}

/// Takes the rows from `edge` on `share` of the way back to the course that they left.
fn undo_in_part(cleaned: &mut Cleaned, edge: usize, share: f64, cycles: &Cycles) {
    if share == 0.0 {
        return;
    }
    let Some(course) = course(&cleaned.observed, edge, cleaned.observed.len() - edge, cycles) else { return };
    for values in [&mut cleaned.observed, &mut cleaned.filled] {
        for (value, &expected) in values[edge..].iter_mut().zip(&course) {
            *value = between(*value, expected, share);
        }
    }
    if share == 1.0 {
        cleaned.observed[edge..].fill(f64::NAN);
    }
}

/// What the rows before `edge` lead one to expect of the next `rows`.
fn course(observed: &[f64], edge: usize, rows: usize, cycles: &Cycles) -> Option<Vec<f64>> {
    let last = observed[..edge].iter().rposition(|value| !value.is_nan())?;
    let first = last.saturating_sub(READ_SEASONS * cycles.stride(cycles.level_rows));
    let mut values = observed[first..edge].to_vec();
    values.resize(edge - first + rows, f64::NAN);
    cycles.fill_holes(&mut values);
    Some(values.split_off(edge - first))
}

/// A level shift, in the target's units.
struct Shift {
    before: f64,
    after: f64,
    /// How much the swings around the level grew.
    factor: f64,
    never_negative: bool,
    is_of_other_kind: bool,
    /// From 0 to 1: how surely it is beyond what the series could do, as a value in another unit is.
    outlandishness: f64,
}

impl Shift {
    fn measure(observed: &[f64], edge: usize, cycles: &Cycles) -> Option<Self> {
        let actual = &observed[edge..observed.len().min(edge + 2 * cycles.level_rows)];
        let mut expected = course(observed, edge, actual.len(), cycles)?;
        expected.iter_mut().zip(actual).for_each(|(expected, actual)| *expected += 0.0 * actual);
        let (before, after, rows) = (mean(&expected), mean(actual), count_present(actual));
        if rows == 0 {
            return None;
        }
        let earlier = &observed[edge.saturating_sub(cycles.stride(actual.len()))..edge];
        let earlier = &earlier[..earlier.len().min(actual.len())];
        let never_negative = is_never_negative(observed);
        let ratio = if never_negative && before > 0.0 { after / before } else { 1.0 };
        // A shift may add to each value or multiply it. The swings tell which, once there are enough rows.
        let growth = ((deviation(actual) / deviation(earlier) - 1.0) / (ratio - 1.0)).min(1.0);
        let swings = between(1.0, ratio, ramp(growth, PROPORTIONAL));
        let has_zeros = zero_share(earlier) > 0.0;
        let told = if has_zeros { 0.0 } else { ramp(rows as f64 / cycles.level_rows as f64, [0.5, 1.5]) };
        let is_of_other_kind = after > 0.0 && (zero_share(actual) - zero_share(earlier)).abs() > OTHER_KIND;
        let [low, high] = range(&observed[..edge]);
        let beyond = (after - before).abs() / (high - low).max(before.abs());
        let below = if never_negative && after > 0.0 { low / after } else { 0.0 };
        let outlandishness = ramp(beyond.max(below).ln(), OUTLANDISH.map(f64::ln));
        Some(Self {
            before,
            after,
            factor: between(ratio, swings, told),
            never_negative,
            is_of_other_kind,
            outlandishness,
        })
    }

    fn moved(&self, value: f64) -> f64 {
        let moved = self.after + self.factor * (value - self.before);
        if self.never_negative && (moved < 0.0 || value == 0.0) { 0.0 } else { moved }
    }

    fn other_level(&self, prospect: &Prospect, held: f64) -> Option<OtherLevel> {
        let Prospect { chance, followed, undone } = *prospect;
        let level = between(self.after, self.before, undone);
        let (other, chance) =
            if followed > undone { (self.before, 1.0 - chance) } else { (self.after, chance) };
        // A level near 0 has no shape left to scale up.
        let change = if self.never_negative && other < MOST_FACTOR * level {
            Affine { factor: other / level, offset: 0.0 }
        } else {
            Affine { factor: 1.0, offset: other - level }
        };
        let probability = (followed + undone * (1.0 - self.outlandishness)) * chance;
        let later_probability =
            if self.after == 0.0 { followed * (RESUMES - probability).max(0.0) } else { 0.0 };
        (probability + later_probability >= LEAST_DOUBT).then_some(OtherLevel {
            probability,
            later_probability,
            held,
            change,
        })
    }
}

fn zero_share(values: &[f64]) -> f64 {
    values.iter().filter(|&&value| value == 0.0).count() as f64 / count_present(values).max(1) as f64
}

//! The few series whose stamps decide a table's grid.

use super::{Clock, Clues, SECOND, WEEK};

/// Runs are drawn until there are this many, with this many stamps in all.
const RUNS: usize = 100;
const STAMPS: usize = 100_000;

/// A sample of the distinct `runs`, and any other that shows one more time of the week to be open.
///
/// The choice and its order go by the stamps alone. So the witnesses of a table are also the
/// witnesses of its parts' witnesses, and a cluster finds the grid that one machine would.
pub fn witnesses<'a>(mut runs: Vec<&'a [i64]>, clues: &Clues) -> Vec<&'a [i64]> {
    runs.dedup();
    runs.sort_by_cached_key(|run| (run.first() == run.last(), hash(run)));
    runs.dedup();
    let mut stamps = 0;
    let completes = |(index, run): (usize, &&[i64])| {
        stamps += run.len();
        index + 1 >= RUNS && stamps >= STAMPS
    };
    let Some(last) = runs.iter().enumerate().position(completes) else { return runs };
    let (mut seen, mut clock) = (vec![false; (WEEK / SECOND) as usize], Clock::new(clues.zone.as_ref()));
    let mut opens_more = |run: &[i64]| {
        let seconds = run.iter().map(|&stamp| (clock.wall(stamp).rem_euclid(WEEK) / SECOND) as usize);
        seconds.fold(false, |more, second| more | !std::mem::replace(&mut seen[second], true))
    };
    let kept = |&(index, run): &(usize, &[i64])| (clues.calendar && opens_more(run)) || index <= last;
    runs.into_iter().enumerate().filter(kept).map(|(_, run)| run).collect()
}

fn hash(run: &[i64]) -> u64 {
    run.iter().fold(1, |hash, &stamp| {
        let mixed = (hash ^ stamp as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        mixed ^ (mixed >> 32)
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::time::DAY;

    #[test]
    fn parts_give_the_witnesses_of_the_whole() {
        let every_monday = |first: i64| (first..first + 200).map(|week| week * WEEK + 4 * DAY).collect();
        let mut owned: Vec<Vec<i64>> = (0..2000).map(|series| every_monday(series % 1500)).collect();
        owned.push(vec![2 * DAY]);
        let runs: Vec<&[i64]> = owned.iter().map(Vec::as_slice).collect();
        let clues = Clues { calendar: true, ..Clues::default() };
        let whole = witnesses(runs.clone(), &clues);
        assert_eq!((whole.len(), whole[500]), (501, &[2 * DAY][..]));
        let parts = runs.rchunks(700).flat_map(|part| witnesses(part.to_vec(), &clues));
        assert_eq!(witnesses(parts.collect(), &clues), whole);
    }
}

//! The few series whose stamps decide a table's grid.

use super::{Clock, Clues, SECOND, WEEK};

/// Runs are drawn until there are this many, with this many stamps in all.
const RUNS: usize = 100;
const STAMPS: usize = 100_000;

/// A sample of the distinct `runs`, and any other that has far more rows at some time of the week than those before.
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
    if !clues.calendar {
        runs.truncate(last + 1);
        return runs;
    }
    let (mut records, mut index) = (Records::new(clues), 0);
    runs.retain(|run| {
        index += 1;
        records.are_broken_by(run) || index <= last + 1
    });
    runs
}

/// For each second of the week, the most rows that any run has had there. One row may be a stray, so a run
/// that has many is a witness too.
struct Records<'a> {
    clock: Clock<'a>,
    /// As the number of binary digits, so that few runs can break a record.
    most: Vec<u8>,
    /// Scratch, which stays zero.
    rows: Vec<u32>,
}

impl<'a> Records<'a> {
    fn new(clues: &'a Clues) -> Self {
        let seconds = (WEEK / SECOND) as usize;
        Self { clock: Clock::new(clues.zone.as_ref()), most: vec![0; seconds], rows: vec![0; seconds] }
    }

    fn are_broken_by(&mut self, run: &[i64]) -> bool {
        let mut seconds = Vec::new();
        for &stamp in run {
            let second = (self.clock.wall(stamp).rem_euclid(WEEK) / SECOND) as usize;
            if self.rows[second] == 0 {
                seconds.push(second);
            }
            self.rows[second] += 1;
        }
        let mut broken = false;
        for second in seconds {
            let digits = 1 + std::mem::take(&mut self.rows[second]).ilog2() as u8;
            broken |= digits > self.most[second];
            self.most[second] = self.most[second].max(digits);
        }
        broken
    }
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

//! The hours and days of the week at which data can occur.

use super::{DAY, Grid, SECOND};
use serde::{Deserialize, Serialize};

/// Weeks start on Thursday, as 1970 did.
const THURSDAY: usize = 3;
/// A time counts as closed once the chance that it is empty by luck is below this.
const LUCK: f64 = 1e-3;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Opening {
    /// The steps of a whole day, open or not.
    day: u32,
    /// The open steps of the week, rising.
    open: Vec<u32>,
    /// How many steps an open day has, if all have the same ones.
    per_day: Option<u32>,
}

impl Opening {
    /// `None` if nothing is closed, or everything.
    fn new(day: usize, is_open: impl Fn(usize) -> bool) -> Option<Self> {
        let open: Vec<u32> = (0..7 * day).filter(|&step| is_open(step)).map(|step| step as u32).collect();
        let day = day as u32;
        (1..7 * day as usize).contains(&open.len()).then(|| Self {
            day,
            per_day: shared_hours(day, &open),
            open,
        })
    }

    pub fn monday_to_friday(day: usize) -> Option<Self> {
        Self::new(day, |step| (step / day + THURSDAY) % 7 < 5)
    }

    /// What `runs` of stamps always skip on a wall-clock `grid`, where that can hardly be chance.
    pub fn find(grid: &Grid, runs: &[&[i64]]) -> Option<Self> {
        let day = grid.steps_in(DAY).filter(|_| grid.step >= SECOND)?;
        Census::take(grid, day, runs)?.opening()
    }

    pub fn per_day(&self) -> Option<usize> {
        self.per_day.map(|steps| steps as usize)
    }

    pub fn per_week(&self) -> usize {
        self.open.len()
    }

    /// The open days of the week, where 0 is Monday.
    pub fn weekdays(&self) -> Vec<usize> {
        let is_open =
            |weekday| self.open.iter().any(|step| ((step / self.day) as usize + THURSDAY) % 7 == weekday);
        (0..7).filter(|&weekday| is_open(weekday)).collect()
    }

    #[inline]
    pub fn index(&self, position: i64) -> i64 {
        let count = self.open.len() as i64;
        let week = position.div_euclid(count).saturating_mul(7 * i64::from(self.day));
        week.saturating_add(self.open[position.rem_euclid(count) as usize].into())
    }

    /// The position of an index or, if that is closed, the next position as an error.
    #[inline]
    pub fn position(&self, index: i64) -> Result<i64, i64> {
        let week = 7 * i64::from(self.day);
        let position = |rank| index.div_euclid(week) * self.open.len() as i64 + rank as i64;
        self.open.binary_search(&(index.rem_euclid(week) as u32)).map(position).map_err(position)
    }

    pub fn is_valid(&self, day: usize) -> bool {
        self.day as usize == day
            && self.open.is_sorted_by(|a, b| a < b)
            && self.open.last().is_some_and(|&last| (last as usize) < 7 * day)
            && self.per_day == shared_hours(self.day, &self.open)
    }
}

fn shared_hours(day: u32, open: &[u32]) -> Option<u32> {
    let mut days = open.chunk_by(|a, b| a / day == b / day);
    let first = days.next()?;
    let same = |other: &[u32]| other.iter().map(|step| step % day).eq(first.iter().map(|step| step % day));
    days.all(same).then_some(first.len() as u32)
}

/// For each step of the week: how often it had a row, and how often a series ran past it.
struct Census {
    day: usize,
    rows: Vec<u64>,
    chances: Vec<u64>,
    /// The length of the longest series, in steps.
    longest: usize,
}

impl Census {
    /// `None` as soon as it is plain that nothing is closed, or that the wall clock does not fit.
    fn take(grid: &Grid, day: usize, runs: &[&[i64]]) -> Option<Self> {
        let week = 7 * day;
        let (mut rows, mut edges) = (vec![0; week], vec![0_i64; 2 * week]);
        let (mut unseen, mut whole_weeks, mut longest) = (week, 0, 0);
        let mut cursor = grid.cursor();
        for run in runs {
            let mut seen: Option<(i64, i64, i64)> = None;
            for &stamp in *run {
                // Stamps that are off the grid are reported when the rows are placed.
                let Some(index) = cursor.position(stamp) else { continue };
                match seen {
                    Some((_, last, earlier)) if index <= last && stamp != earlier && !grid.has_bins() => {
                        return None;
                    }
                    Some((_, last, _)) if index <= last => continue,
                    _ => seen = Some((seen.map_or(index, |(first, ..)| first), index, stamp)),
                }
                let count = &mut rows[index.rem_euclid(week as i64) as usize];
                unseen -= usize::from(*count == 0);
                *count += 1;
                if unseen == 0 {
                    return None;
                }
            }
            let Some((first, last, _)) = seen else { continue };
            let (from, length) = (first.rem_euclid(week as i64) as usize, (last - first + 1) as usize);
            whole_weeks += (length / week) as u64;
            edges[from] += 1;
            edges[from + length % week] -= 1;
            longest = longest.max(length);
        }
        let mut chances = vec![whole_weeks; week];
        let mut passing = 0;
        for (step, edge) in edges.iter().enumerate() {
            passing += edge;
            chances[step % week] += passing as u64;
        }
        Some(Self { day, rows, chances, longest })
    }

    /// How often these steps lack a row. The first row of each of `proven` groups is not counted,
    /// as it is why the group is among them.
    fn absence(&self, steps: impl Iterator<Item = usize>, proven: usize) -> f64 {
        let (rows, chances) = self.totals(steps);
        (chances - rows + 1) as f64 / (chances + 2 - proven as u64) as f64
    }

    fn totals(&self, steps: impl Iterator<Item = usize>) -> (u64, u64) {
        steps.fold((0, 0), |(rows, chances), step| (rows + self.rows[step], chances + self.chances[step]))
    }

    /// The chances that these steps had, if they never had a row.
    fn missed(&self, steps: impl Iterator<Item = usize>) -> Option<f64> {
        let (rows, chances) = self.totals(steps);
        (rows == 0).then_some(chances as f64)
    }

    fn opening(&self) -> Option<Opening> {
        let (day, week) = (self.day, 7 * self.day);
        let times: Vec<_> = (0..day).map(|time| self.missed((time..week).step_by(day))).collect();
        // One outage takes out a whole day, so a day is one chance, however many steps it has.
        let days: Vec<_> =
            (0..7).map(|at| Some(self.missed(at * day..(at + 1) * day)? / day as f64)).collect();
        let usual = (0..week).filter(|step| times[step % day].is_none() && days[step / day].is_none());
        let absent = self.absence(usual, times.iter().filter(|missed| missed.is_none()).count());

        // Among many steps, some will be empty by luck.
        let nightly_luck = LUCK * (24.0 / day as f64).min(1.0);
        let closed_time = |time: usize| {
            self.longest > 2 * day && times[time].is_some_and(|n| absent.powf(n) < nightly_luck)
        };
        // Weekends are so often closed that they need less proof.
        let weekend = match days[5 - THURSDAY..7 - THURSDAY] {
            [Some(saturdays), Some(sundays)] if saturdays.min(sundays) >= 1.0 => {
                absent.powf(saturdays + sundays) < 30.0 * LUCK
            }
            _ => false,
        };
        let closed_day = |at: usize| {
            (weekend && (at + THURSDAY) % 7 >= 5)
                || (self.longest > 2 * week && days[at].is_some_and(|n| absent.powf(n) < LUCK))
        };
        let by_day = self.hours_differ_by_day();
        Opening::new(day, |step| {
            self.rows[step] > 0 || !(by_day || closed_day(step / day) || closed_time(step % day))
        })
    }

    /// Whether any empty step can be taken as closed, as a short Saturday needs: after a few weeks of
    /// nearly full data.
    fn hours_differ_by_day(&self) -> bool {
        let week = 7 * self.day;
        let seen = || (0..week).filter(|&step| self.rows[step] > 0);
        let absent = self.absence(seen(), seen().count());
        self.longest > 3 * week && absent.powi((self.longest / week) as i32) * (week as f64) < 50.0 * LUCK
    }
}

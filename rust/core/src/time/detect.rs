//! The step and anchor that stamps keep to. A *run* is one series' stamps, in order.

use super::civil::{MonthDay, month_of};
use super::grid::{Axis, Snap};
use super::{Clock, DAY, Grid, HOUR, WEEK, Zone};

/// How many stamps are enough to find an anchor.
const ANCHOR_SAMPLE: usize = 256;
/// How many series are enough to tell whether each keeps to months.
const SERIES_SAMPLE: usize = 20;
/// The days that a year of stamps fall on suggest every rule that could give the others.
const RULE_SAMPLE: usize = 12;
/// With no more than one gap in this many off the usual step, those are stray stamps, and no sign of a finer one.
const GAPS_PER_STRAY: usize = 10;
/// The shortest month, and the shortest day.
const LEAST_MONTH: i64 = 28 * DAY - HOUR;
const LEAST_DAY: i64 = 23 * HOUR;

/// Each distinct value with its count, rising.
fn tally(values: impl Iterator<Item = i64>) -> Vec<(i64, usize)> {
    let mut counts: Vec<(i64, usize)> = Vec::new();
    for value in values {
        match counts.last_mut() {
            Some((last, count)) if *last == value => *count += 1,
            _ => counts.push((value, 1)),
        }
    }
    counts.sort_unstable();
    counts
        .chunk_by(|a, b| a.0 == b.0)
        .map(|same| (same[0].0, same.iter().map(|(_, count)| count).sum()))
        .collect()
}

/// The commonest value, and of several the smallest.
fn commonest(counts: &[(i64, usize)]) -> Option<i64> {
    counts.iter().rev().max_by_key(|(_, count)| count).map(|&(value, _)| value)
}

fn gcd(a: i64, b: i64) -> i64 {
    if b == 0 { a } else { gcd(b, a % b) }
}

/// Where a stamp lies along an axis.
fn coordinate(axis: Axis, clock: &mut Clock, stamp: i64) -> i64 {
    match axis {
        Axis::Numbers | Axis::Elapsed => stamp,
        Axis::Wall => clock.wall(stamp),
        Axis::Months { .. } => month_of(clock.wall(stamp).div_euclid(DAY)),
    }
}

/// A grid, and how well the stamps keep to it.
pub(super) struct Detected {
    pub grid: Grid,
    /// The pairs of neighbouring stamps.
    pub gaps: usize,
    /// Those that are exactly one step apart.
    pub single_steps: usize,
    /// The steps that all gaps add up to.
    pub length: f64,
}

impl Detected {
    fn along(axis: Axis, zone: Option<&Zone>, runs: &[&[i64]]) -> Option<Self> {
        let gaps = runs.iter().flat_map(|run| {
            let (mut clock, mut previous) = (Clock::new(zone), None);
            run.iter().filter_map(move |&stamp| {
                let here = coordinate(axis, &mut clock, stamp);
                previous.replace(here).map(|previous| here - previous).filter(|&gap| gap > 0)
            })
        });
        let counts = tally(gaps);
        let count = |keep: &dyn Fn(i64) -> bool| -> usize {
            counts.iter().filter(|(gap, _)| keep(*gap)).map(|(_, count)| count).sum()
        };
        let (usual, gaps) = (commonest(&counts)?, count(&|_| true));
        let strays = GAPS_PER_STRAY * count(&|gap| gap % usual != 0) <= gaps;
        let step = if strays { usual } else { counts.iter().fold(usual, |step, &(gap, _)| gcd(step, gap)) };
        Some(Self {
            grid: Grid::new(axis, step, zone).anchored(runs),
            gaps,
            single_steps: count(&|gap| gap == step),
            length: counts.iter().map(|&(gap, count)| gap as f64 / step as f64 * count as f64).sum(),
        })
    }

    /// The grid that fits best, or `None` if no run has two different stamps.
    pub fn find(calendar: bool, zone: Option<&Zone>, runs: &[&[i64]]) -> Option<Self> {
        if !calendar {
            return Self::along(Axis::Numbers, None, runs);
        }
        let first = Self::along(if zone.is_some() { Axis::Elapsed } else { Axis::Wall }, zone, runs)?;
        let mean_gap = (first.length * first.grid.step as f64 / first.gaps as f64) as i64;
        let is_daily = mean_gap >= LEAST_DAY;
        let may_follow_the_clock = zone.is_some() && (is_daily || !first.is_unbroken());
        // Of equals the last wins: days follow the local clock, and hours do not.
        let mut rivals = vec![first];
        if may_follow_the_clock && let Some(wall) = Self::along(Axis::Wall, zone, runs) {
            rivals.insert(usize::from(is_daily), wall);
        }
        if mean_gap >= LEAST_MONTH {
            let monthly = Self::along(Axis::Months { day: MonthDay::END, time: 0 }, zone, runs);
            rivals.extend(monthly.filter(|found| found.grid.suits_each(runs)));
        }
        Self::best(rivals, runs)
    }

    /// Of the rivals with nearly the most single steps, the last that has the fewest stamps off its grid.
    fn best(mut rivals: Vec<Self>, runs: &[&[i64]]) -> Option<Self> {
        let most = rivals.iter().map(|rival| rival.single_steps).max()?;
        rivals.retain(|rival| 4 * rival.single_steps >= 3 * most);
        if rivals.len() > 1 {
            rivals.sort_by_cached_key(|rival| std::cmp::Reverse(rival.grid.misfits(runs)));
        }
        rivals.pop()
    }

    pub fn is_unbroken(&self) -> bool {
        self.single_steps == self.gaps
    }

    /// Whether most neighbours are a step apart, or at least a fair share of the grid has rows.
    pub fn is_regular(&self) -> bool {
        2 * self.single_steps > self.gaps || self.length <= 4.0 * self.gaps as f64
    }
}

impl Grid {
    /// The same step, anchored where most of the stamps lie.
    pub(super) fn anchored(mut self, runs: &[&[i64]]) -> Self {
        // An odd stride, so that the sample does not fall in with a cycle of the stamps.
        let stride = (runs.iter().map(|run| run.len()).sum::<usize>() / ANCHOR_SAMPLE) | 1;
        let sample: Vec<i64> = runs.iter().copied().flatten().copied().step_by(stride).collect();
        let mut clock = Clock::new(self.zone.as_ref());
        let phases =
            sample.iter().map(|&stamp| coordinate(self.axis, &mut clock, stamp).rem_euclid(self.step));
        self.phase = commonest(&tally(phases)).unwrap_or(0);
        if let Axis::Months { .. } = self.axis {
            let walls: Vec<i64> = sample.iter().map(|&stamp| clock.wall(stamp)).collect();
            let time = commonest(&tally(walls.iter().map(|wall| wall.rem_euclid(DAY)))).unwrap_or(0);
            let days: Vec<i64> = walls.iter().map(|wall| wall.div_euclid(DAY)).collect();
            self.axis = Axis::Months { day: month_day(&days), time };
        }
        self
    }

    /// This grid's step on the anchor of one series, if all its stamps then fit: weeks that end on
    /// another day than the other series' do, or another fiscal year.
    pub fn shifted_to(&self, run: &[i64]) -> Option<Self> {
        Some(self.clone().anchored(&[run])).filter(|grid| grid.misfits(&[run]) == 0)
    }

    /// Whether most stamps keep to this step, each series on an anchor of its own.
    fn suits_each(&self, runs: &[&[i64]]) -> bool {
        let some = &runs[..runs.len().min(SERIES_SAMPLE)];
        let misfits = some.iter().map(|&run| self.clone().anchored(&[run]).misfits(&[run]));
        4 * misfits.sum::<usize>() <= some.iter().map(|run| run.len()).sum()
    }

    /// The step of a series that is plainly coarser than this grid, such as months among days.
    pub fn coarser_step(&self, run: &[i64]) -> Option<String> {
        let own = Detected::find(self.has_calendar(), self.zone(), &[run])?;
        let coarser = own.grid.step_seconds() > self.step_seconds()
            || (!self.has_calendar() && own.grid.step > self.step);
        if coarser && own.is_unbroken() { Some(own.grid.step_text()) } else { None }
    }

    pub(super) fn misfits(&self, runs: &[&[i64]]) -> usize {
        let mut cursor = self.cursor();
        let mut count = |run: &[i64]| match cursor.unbroken(run) {
            Some(_) => 0,
            None => run.iter().filter(|&&stamp| cursor.position(stamp).is_none()).count(),
        };
        runs.iter().map(|run| count(run)).sum()
    }

    /// Lets weekly and monthly stamps be a few days off, if a few are: holidays move them.
    pub(super) fn allowing_moved_days(mut self, runs: &[&[i64]]) -> Self {
        let coarse =
            matches!(self.axis, Axis::Months { .. }) || (self.has_calendar() && self.step % WEEK == 0);
        if coarse && runs.iter().any(|run| (1..=run.len() / 4).contains(&self.misfits(&[run]))) {
            self.snap = Snap::Near;
        }
        self
    }
}

/// The rule that gives the most of `days`, and of several the plainest.
fn month_day(days: &[i64]) -> MonthDay {
    let months: Vec<i64> = days.iter().map(|&day| month_of(day)).collect();
    let (mut best, mut most_hits, mut tried) = (MonthDay::END, 0, Vec::new());
    for rule in days.iter().take(RULE_SAMPLE).flat_map(|&day| MonthDay::candidates(day)) {
        if most_hits == days.len() || tried.contains(&rule) {
            continue;
        }
        tried.push(rule);
        let hits = days.iter().zip(&months).filter(|&(&day, &month)| rule.within(month) == day).count();
        if hits > most_hits {
            (best, most_hits) = (rule, hits);
        }
    }
    best
}

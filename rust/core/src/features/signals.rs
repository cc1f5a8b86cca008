//! The columns that terms read: each computed when it is first read, and laid out for contiguous reads.

use super::{Frame, Lag, Signal, Smooth, Timeline};
use crate::buffer::Buffer;
use crate::filters::{Component, States, Track};
use crate::simd::vectorised;
use rustc_hash::FxHashMap;
use std::borrow::Cow;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

/// `count` rows, one stride apart, each forecast from `step` steps earlier.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Run {
    pub row: usize,
    pub count: usize,
    pub step: u32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
struct Key {
    signal: Signal,
    /// Which of the two averages of `Smooth::LikeDays`.
    of_days_off: bool,
}

/// Values lie by their place in the stride, so that a time of day is one contiguous slice.
pub struct Signals<'a> {
    pub frame: Frame<'a>,
    stride: usize,
    /// The whole strides that hold the timeline.
    turns: usize,
    /// `Smooth::Filtered` is missing without them.
    pub filters: Option<States>,
    computed: Mutex<FxHashMap<Key, Arc<OnceLock<Buffer<f64>>>>>,
}

/// What `Signals` has worked out, without the columns that it borrows.
pub struct Computed {
    target: Vec<f64>,
    stride: usize,
    filters: Option<States>,
    signals: Mutex<FxHashMap<Key, Arc<OnceLock<Buffer<f64>>>>>,
}

impl Computed {
    pub fn stride(&self) -> usize {
        self.stride
    }

    /// The columns must be those that it was worked out from.
    pub fn into_signals<'a>(self, predictors: &'a [Cow<'a, [f64]>], timeline: &'a Timeline) -> Signals<'a> {
        let frame = Frame { target: self.target, predictors, timeline };
        Signals { filters: self.filters, computed: self.signals, ..Signals::new(frame, self.stride) }
    }
}

impl<'a> Signals<'a> {
    pub fn into_computed(self) -> Computed {
        Computed {
            target: self.frame.target,
            stride: self.stride,
            filters: self.filters,
            signals: self.computed,
        }
    }

    pub fn new(frame: Frame<'a>, stride: usize) -> Self {
        let turns = frame.timeline.moments.len().div_ceil(stride);

        Self { frame, stride, turns, filters: None, computed: Mutex::default() }
    }

    pub fn stride(&self) -> usize {
        self.stride
    }

    /// The target, of which `observed` has NaN in the rows that are not to be learnt from.
    pub fn track<'c>(&'c self, observed: &'c [f64]) -> Track<'c> {
        Track {
            observed,
            filled: &self.frame.target,
            clock: &self.frame.timeline.clock,
            days_off: &self.frame.timeline.days_off,
        }
    }

    /// Writes the signal's value at this lag for each row of the runs.
    pub(super) fn read(&self, signal: Signal, lag: Lag, runs: &[Run], out: &mut [f64]) {
        if let Smooth::Filtered(component) = signal.smooth {
            return self.read_filtered(component, runs, out);
        }
        let key = Key { signal, of_days_off: false };
        self.read_stored(key, lag, runs, out);
        if !matches!(signal.smooth, Smooth::LikeDays { .. }) {
            return;
        }
        let mut of_days_off = Buffer::new(out.len());
        self.read_stored(Key { of_days_off: true, ..key }, lag, runs, &mut of_days_off);
        let (timeline, mut pairs) = (self.frame.timeline, out.iter_mut().zip(&*of_days_off));
        for run in runs {
            let rows = (0..run.count).map(|turn| run.row + turn * self.stride);
            for (row, (out, of_days_off)) in rows.zip(&mut pairs) {
                *out = if timeline.is_day_off(row) { *of_days_off } else { *out };
            }
        }
    }

    fn read_filtered(&self, component: Component, runs: &[Run], mut out: &mut [f64]) {
        let Some(filters) = &self.filters else { return out.fill(f64::NAN) };
        for run in runs {
            let out = out.split_off_mut(..run.count).expect("a place per row");
            filters.fill(component, run.row, self.stride, run.step, out);
        }
    }

    fn read_stored(&self, key: Key, lag: Lag, runs: &[Run], mut out: &mut [f64]) {
        let cell =
            self.computed.lock().unwrap_or_else(PoisonError::into_inner).entry(key).or_default().clone();
        let values = cell.get_or_init(|| self.compute(key));
        for run in runs {
            let out = out.split_off_mut(..run.count).expect("a place per row");
            let lag = lag.at(run.step);
            self.copy(values, run.row as i64 - lag, out);
            self.follow_the_clock(values, run, lag, out);
        }
    }

    /// Reads again the rows whose lag spans a clock change, unless that would reach past the origin.
    fn follow_the_clock(&self, values: &[f64], run: &Run, lag: i64, out: &mut [f64]) {
        let (start, end) = (run.row as i64, (run.row + run.count * self.stride) as i64);
        for change in self.frame.timeline.clock_changes(lag) {
            let local_lag = lag - change.skipped;
            if change.row >= end || change.row + local_lag <= start || local_lag < i64::from(run.step) {
                continue;
            }
            let turn = |row: i64| ((row - start).max(0) as usize).div_ceil(self.stride).min(run.count);
            let turns = turn(change.row)..turn(change.row + local_lag);
            self.copy(values, start + (turns.start * self.stride) as i64 - local_lag, &mut out[turns]);
        }
    }

    fn compute(&self, key: Key) -> Buffer<f64> {
        let mut in_order = Buffer::new(self.turns * self.stride);
        let (rows, padding) = in_order.split_at_mut(self.frame.timeline.moments.len());
        padding.fill(f64::NAN);
        vectorised(
            #[inline(always)]
            || self.frame.compute(key.signal, key.of_days_off, rows),
        );
        if self.stride > 1 { self.by_place(&in_order) } else { in_order }
    }

    fn by_place(&self, in_order: &[f64]) -> Buffer<f64> {
        /// So many turns stay in the nearest cache while each place takes its values from them.
        const TILE: usize = 8;
        let mut by_place = Buffer::new(in_order.len());
        let (stride, turns, out) = (self.stride, self.turns, &mut *by_place);
        let whole = turns / TILE * TILE;
        for first in (0..whole).step_by(TILE) {
            let tile: [&[f64]; TILE] =
                std::array::from_fn(|turn| &in_order[(first + turn) * stride..][..stride]);
            for place in 0..stride {
                let values: [f64; TILE] = std::array::from_fn(|turn| tile[turn][place]);
                out[place * turns + first..][..TILE].copy_from_slice(&values);
            }
        }
        for turn in whole..turns {
            (0..stride).for_each(|place| out[place * turns + turn] = in_order[turn * stride + place]);
        }
        by_place
    }

    /// Copies the values from `row` on, a stride apart. The first value stands in for rows before
    /// it, and rows past the end are missing.
    #[inline(always)]
    fn copy(&self, values: &[f64], row: i64, out: &mut [f64]) {
        let stride = self.stride as i64;
        let (turn, place) =
            if stride == 1 { (row, 0) } else { (row.div_euclid(stride), row.rem_euclid(stride) as usize) };
        let values = &values[place * self.turns..][..self.turns];
        let early = (-turn).clamp(0, out.len() as i64) as usize;
        let (before, rest) = out.split_at_mut(early);
        let turn = turn.clamp(0, self.turns as i64) as usize;
        let (inside, after) = rest.split_at_mut(rest.len().min(self.turns - turn));
        before.iter_mut().for_each(|out| *out = values[0]);
        after.fill(f64::NAN);
        inside.copy_from_slice(&values[turn..][..inside.len()]);
    }
}

#[cfg(test)]
mod tests {
    use super::super::Factor;
    use super::*;
    use crate::time::Moment;

    /// Ten days of four steps from a Monday, whose target is the row's number.
    fn read(factor: Factor, stride: usize, run: Run) -> Vec<f64> {
        let moment = |row: u32| Moment { slot: row % 4, weekday: (row / 4 % 7) as u8, ..Moment::default() };
        let timeline = Timeline::new(0, (0..40).map(moment).collect(), vec![false; 40], 4);
        let frame = Frame { target: (0..40).map(f64::from).collect(), predictors: &[], timeline: &timeline };
        let mut out = vec![0.0; run.count];
        factor.fill(&Signals::new(frame, stride), &[run], &mut out);
        out
    }

    #[test]
    fn the_first_value_at_a_place_stands_in_for_earlier_rows() {
        for lag in [Lag::fixed(6), Lag::recent(4)] {
            let values = read(Factor::target(Smooth::Raw, lag), 4, Run { row: 1, count: 10, step: 2 });
            assert_eq!(values, [3.0, 3.0, 3.0, 7.0, 11.0, 15.0, 19.0, 23.0, 27.0, 31.0]);
        }
    }

    #[test]
    fn rows_past_the_end_are_missing() {
        let values = read(Factor::target(Smooth::Raw, Lag::fixed(-1)), 1, Run { row: 38, count: 2, step: 1 });
        assert_eq!(format!("{values:?}"), "[39.0, NaN]");
    }

    #[test]
    fn a_monday_is_like_the_friday_before() {
        let latest_like_day = Factor::target(Smooth::LikeDays { period: 4, seasons: 1 }, Lag::seasonal(4, 0));
        let sunday_to_tuesday = read(latest_like_day, 4, Run { row: 25, count: 3, step: 2 });
        assert_eq!(sunday_to_tuesday, [21.0, 17.0, 29.0]);
    }
}

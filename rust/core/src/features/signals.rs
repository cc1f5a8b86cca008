//! The columns that terms read: each computed once per series, and laid out for contiguous reads.

use super::{Smooth, Term};
use crate::buffer::Buffer;
use crate::simd::vectorised;
use crate::threads::THREADED_ROWS;
use crate::time::Moment;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Source {
    Target,
    Predictor(u32),
    Weekday,
    Month,
    /// A public holiday or a weekend.
    DayOff,
    /// A public holiday from Monday to Friday.
    Holiday,
    /// 24 December to 1 January.
    YearEnd,
    /// Hours since 1970 on the local clock.
    Clock,
    /// The position on the grid.
    Position,
    DayOfMonth,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Signal {
    pub source: Source,
    pub smooth: Smooth,
}

/// The calendar of a series' rows, which runs on past its last forecast.
pub struct Timeline {
    pub start: i64,
    pub moments: Vec<Moment>,
    pub holidays: Vec<bool>,
    /// The first row after each clock change, with the steps that the clock skipped.
    changes: Vec<(i64, i64)>,
    /// The lags that follow the local clock.
    local_lags: Range<i64>,
}

impl Timeline {
    /// `per_day` is the number of steps in a day.
    pub fn new(start: i64, moments: Vec<Moment>, holidays: Vec<bool>, per_day: usize) -> Self {
        let day = per_day as i64;
        let change = |(pair, row): (&[Moment], i64)| {
            let skipped = i64::from(pair[1].slot) - i64::from(pair[0].slot) - 1;
            (skipped != 0 && skipped != -day).then(|| (row, (skipped + day / 2).rem_euclid(day) - day / 2))
        };
        let changes =
            if day < 24 { Vec::new() } else { moments.windows(2).zip(1..).filter_map(change).collect() };
        Self { start, moments, holidays, changes, local_lags: day - day / 8..90 * day }
    }

    pub fn is_day_off(&self, row: usize) -> bool {
        self.holidays[row] || self.moments[row].weekday >= 5
    }
}

/// What signals are made from.
pub struct Frame<'a> {
    /// On the models' scale, with its holes filled.
    pub target: Vec<f64>,
    pub predictors: &'a [Cow<'a, [f64]>],
    pub timeline: &'a Timeline,
}

impl Frame<'_> {
    #[inline(always)]
    fn compute(&self, signal: Signal, out: &mut [f64]) {
        let timeline = self.timeline;
        let moments = &timeline.moments;
        let flag = |holds: bool| f64::from(u8::from(holds));
        match signal.source {
            Source::Target => smooth_column(&self.target, signal.smooth, out),
            Source::Predictor(index) => smooth_column(&self.predictors[index as usize], signal.smooth, out),
            Source::Weekday => fill_rows(out, |row| f64::from(moments[row].weekday)),
            Source::Month => fill_rows(out, |row| f64::from(moments[row].month)),
            Source::DayOfMonth => fill_rows(out, |row| f64::from(moments[row].day_of_month)),
            Source::DayOff => fill_rows(out, |row| flag(timeline.is_day_off(row))),
            Source::Holiday => fill_rows(out, |row| flag(timeline.holidays[row] && moments[row].weekday < 5)),
            Source::YearEnd => fill_rows(out, |row| {
                flag(matches!((moments[row].month, moments[row].day_of_month), (12, 24..) | (1, 1)))
            }),
            Source::Clock => fill_rows(out, |row| {
                24.0 * f64::from(moments[row].day) + f64::from(moments[row].second) / 3600.0
            }),
            Source::Position => fill_rows(out, |row| (timeline.start + row as i64) as f64),
        }
    }
}

#[inline(always)]
fn fill_rows(out: &mut [f64], value: impl Fn(usize) -> f64) {
    out.iter_mut().enumerate().for_each(|(row, out)| *out = value(row));
}

/// Averages carry the last value through a hole, and are missing wherever the column is.
#[inline(always)]
fn smooth_column(values: &[f64], smooth: Smooth, out: &mut [f64]) {
    let start = values.iter().take_while(|value| value.is_nan()).count().min(out.len());
    let values = &values[start..values.len().min(out.len())];
    let (before, rest) = out.split_at_mut(start);
    let (out, after) = rest.split_at_mut(values.len());
    before.fill(f64::NAN);
    after.fill(f64::NAN);
    let has_holes = smooth != Smooth::Raw && values.iter().fold(false, |any, value| any | value.is_nan());
    let mut carried = Cow::Borrowed(values);
    if has_holes {
        let carried = carried.to_mut();
        (1..values.len()).filter(|&at| values[at].is_nan()).for_each(|at| carried[at] = carried[at - 1]);
    }
    smooth.apply(&carried, out);
    if has_holes {
        out.iter_mut().zip(values).filter(|(_, value)| value.is_nan()).for_each(|(out, _)| *out = f64::NAN);
    }
}

/// Bridges each hole of up to `longest` rows that has a value on both sides: by a line, or for
/// categories and flags by the value before it.
pub fn fill_short_holes(values: &[f64], longest: usize, numeric: bool) -> Cow<'_, [f64]> {
    let mut filled = Cow::Borrowed(values);
    if !values.iter().fold(false, |any, value| any | value.is_nan()) {
        return filled;
    }
    let mut last = None;
    for (at, &value) in values.iter().enumerate().filter(|(_, value)| !value.is_nan()) {
        if let Some(before) = last.replace(at).filter(|before| (2..=longest + 1).contains(&(at - before))) {
            let slope = if numeric { (value - values[before]) / (at - before) as f64 } else { 0.0 };
            fill_rows(&mut filled.to_mut()[before..at], |row| values[before] + slope * row as f64);
        }
    }
    filled
}

/// `count` rows, one stride apart, each forecast from `step` steps earlier.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Run {
    pub row: usize,
    pub count: usize,
    pub step: u32,
}

/// Values are stored by their place in the stride, so that a time of day is one contiguous slice.
pub struct Signals<'a> {
    pub frame: Frame<'a>,
    stride: usize,
    depth: usize,
    signals: Vec<Signal>,
    /// Each signal's place in `signals`.
    places: FxHashMap<Signal, usize>,
    values: Vec<Arc<Buffer<f64>>>,
}

impl<'a> Signals<'a> {
    pub fn new(frame: Frame<'a>, stride: usize) -> Self {
        let depth = frame.timeline.moments.len().div_ceil(stride);
        Self {
            frame,
            stride,
            depth,
            signals: Vec::new(),
            places: FxHashMap::with_capacity_and_hasher(64, Default::default()),
            values: Vec::new(),
        }
    }

    pub fn stride(&self) -> usize {
        self.stride
    }

    /// Shares the signals that do not come from the target.
    pub fn with_target(&self, target: Vec<f64>) -> Self {
        let shared =
            self.signals.iter().zip(&self.values).filter(|(signal, _)| signal.source != Source::Target);
        let mut other = Self::new(Frame { target, ..self.frame }, self.stride);
        other.signals.extend(shared.clone().map(|(signal, _)| signal));
        other.values.extend(shared.map(|(_, values)| values.clone()));
        other.places.extend(other.signals.iter().copied().zip(0..));
        other
    }

    /// Computes what these terms read. It must come before they are filled.
    pub fn prepare<'t>(&mut self, terms: impl IntoIterator<Item = &'t Term>) {
        let known = self.signals.len();
        for signal in terms.into_iter().flat_map(Term::factors).map(|factor| factor.signal) {
            if *self.places.entry(signal).or_insert(self.signals.len()) == self.signals.len() {
                self.signals.push(signal);
            }
        }
        let (new, fold) = (&self.signals[known..], |signal: &Signal| Arc::new(self.fold(*signal)));
        let values: Vec<_> = if self.depth * self.stride < THREADED_ROWS {
            new.iter().map(fold).collect()
        } else {
            new.par_iter().map(fold).collect()
        };
        self.values.extend(values);
    }

    fn fold(&self, signal: Signal) -> Buffer<f64> {
        let mut flat = Buffer::new(self.depth * self.stride);
        let (rows, padding) = flat.split_at_mut(self.frame.timeline.moments.len());
        padding.fill(f64::NAN);
        vectorised(
            #[inline(always)]
            || self.frame.compute(signal, rows),
        );
        if self.stride == 1 {
            return flat;
        }
        const TURNS: usize = 32;
        let mut folded = Buffer::new(flat.len());
        for (tile, turns) in flat.chunks(TURNS * self.stride).enumerate() {
            for (place, out) in folded.chunks_exact_mut(self.depth).enumerate() {
                let turns = turns.chunks_exact(self.stride);
                out[tile * TURNS..].iter_mut().zip(turns).for_each(|(out, turn)| *out = turn[place]);
            }
        }
        folded
    }

    /// All of a prepared signal, to be read with `read`.
    pub(super) fn values(&self, signal: Signal) -> &[f64] {
        &self.values[*self.places.get(&signal).expect("terms are prepared before they are filled")]
    }

    /// Copies a run's values at this lag. One of about a day or more follows the local clock, unless
    /// that would reach past the origin.
    #[inline(always)]
    pub(super) fn read(&self, values: &[f64], run: &Run, lag: i64, out: &mut [f64]) {
        let (Timeline { changes, local_lags, .. }, row) = (self.frame.timeline, run.row as i64);
        self.copy(values, row - lag, out);
        for &(change, skipped) in changes.iter().filter(|_| local_lags.contains(&lag)) {
            let local_lag = lag - skipped;
            let place = |at: i64| ((at - row).max(0) as usize).div_ceil(self.stride).min(run.count);
            let (first, end) = (place(change), place(change + local_lag));
            if first < end && local_lag >= i64::from(run.step) {
                self.copy(values, row + (first * self.stride) as i64 - local_lag, &mut out[first..end]);
            }
        }
    }

    /// Copies the values from `row` on, a stride apart. The first value stands in for rows before
    /// it, and rows past the end are missing.
    #[inline(always)]
    fn copy(&self, values: &[f64], row: i64, out: &mut [f64]) {
        let stride = self.stride as i64;
        let (turn, place) =
            if stride == 1 { (row, 0) } else { (row.div_euclid(stride), row.rem_euclid(stride)) };
        let values = &values[place as usize * self.depth..][..self.depth];
        if let Some(inside) = usize::try_from(turn).ok().and_then(|turn| values.get(turn..turn + out.len())) {
            return out.copy_from_slice(inside);
        }
        for (out, turn) in out.iter_mut().zip(turn..) {
            *out = values.get(turn.max(0) as usize).copied().unwrap_or(f64::NAN);
        }
    }
}

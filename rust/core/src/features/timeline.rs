//! When each row of a series is.

use crate::time::Moment;
use std::ops::Range;

/// Lags longer than this many days count steps: so far back, an hour either way says nothing.
const LONGEST_LOCAL_LAG_DAYS: i64 = 90;

/// The calendar of a series' rows, which runs on past its last forecast.
#[derive(Clone)]
pub struct Timeline {
    pub start: i64,
    pub moments: Vec<Moment>,
    pub holidays: Vec<bool>,
    /// Holidays and weekends. Call `mark_days_off` once either has changed.
    pub days_off: Vec<bool>,
    /// Saturdays and Sundays, unless the series' country has others.
    pub weekends: Vec<bool>,
    /// Each row's count of steps on the local clock, from the first row.
    pub clock: Vec<u32>,
    pub(super) steps_per_day: usize,
    clock_changes: Vec<ClockChange>,
    /// The lags that follow the local clock: those of about a day or more.
    local_lags: Range<i64>,
}

#[derive(Clone, Copy)]
pub(super) struct ClockChange {
    /// The first row after it.
    pub row: i64,
    /// The steps that the clock skipped. It is negative where the clock went back.
    pub skipped: i64,
}

impl Timeline {
    pub fn new(start: i64, moments: Vec<Moment>, holidays: Vec<bool>, steps_per_day: usize) -> Self {
        let day = steps_per_day as i64;
        let clock_changes = if day < 24 { Vec::new() } else { clock_changes(&moments, day) };
        let local_lags = day - day / 8..LONGEST_LOCAL_LAG_DAYS * day;
        let weekends = moments.iter().map(|moment| moment.weekday >= 5).collect();
        let clock = local_clock(moments.len(), &clock_changes);
        let mut timeline = Self {
            start,
            moments,
            holidays,
            days_off: Vec::new(),
            weekends,
            clock,
            steps_per_day,
            clock_changes,
            local_lags,
        };
        timeline.mark_days_off();
        timeline
    }

    pub fn mark_days_off(&mut self) {
        self.days_off.clear();
        self.days_off
            .extend(self.holidays.iter().zip(&self.weekends).map(|(holiday, weekend)| holiday | weekend));
    }

    #[inline(always)]
    pub fn is_day_off(&self, row: usize) -> bool {
        self.days_off[row]
    }

    /// The changes that this lag follows.
    pub(super) fn clock_changes(&self, lag: i64) -> &[ClockChange] {
        if self.local_lags.contains(&lag) { &self.clock_changes } else { &[] }
    }
}

fn local_clock(rows: usize, changes: &[ClockChange]) -> Vec<u32> {
    let (mut clock, mut skipped) = (Vec::with_capacity(rows), 0);
    for (end, more) in changes.iter().map(|change| (change.row, change.skipped)).chain([(rows as i64, 0)]) {
        clock.extend((clock.len() as i64..end).map(|row| (row + skipped).max(0) as u32));
        skipped += more;
    }
    clock
}

fn clock_changes(moments: &[Moment], day: i64) -> Vec<ClockChange> {
    let mut changes = Vec::new();
    for (pair, row) in moments.windows(2).zip(1..) {
        let skipped = i64::from(pair[1].slot) - i64::from(pair[0].slot) - 1;
        if skipped != 0 && skipped != -day {
            changes.push(ClockChange { row, skipped: (skipped + day / 2).rem_euclid(day) - day / 2 });
        }
    }
    changes
}

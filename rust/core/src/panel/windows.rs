//! The positions that each series is forecast at, and how to move them.

use super::Panel;
use super::limits::{MAX_STEPS, check_forecast_rows};
use crate::time::Grid;
use crate::{Error, Result};
use std::collections::HashMap;

/// A forecast's positions: from `first` to before `end`.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Window {
    pub first: i64,
    pub end: i64,
    /// The positions that the user asked for, where those are not all.
    pub picks: Option<Vec<i64>>,
}

impl Window {
    pub fn is_empty(&self) -> bool {
        self.end <= self.first
    }

    /// Whether the user asked for a position that lies within.
    pub fn holds(&self, position: i64) -> bool {
        self.picks.as_ref().is_none_or(|picks| picks.binary_search(&position).is_ok())
    }

    /// The window with all positions from an earlier `first` added.
    pub fn opened_at(self, first: i64) -> Self {
        let picks = self.picks.map(|picks| (first..self.first).chain(picks).collect());
        Self { first, end: self.end, picks }
    }
}

/// The steps by which a series' rows may be late: a season, or a month if that is longer.
pub fn longest_delay(grid: &Grid) -> i64 {
    (grid.season() as i64).max((grid.per_year().unwrap_or(0.0) / 12.0).ceil() as i64)
}

impl Panel {
    pub fn window(&self, index: usize) -> Window {
        let (entry, origin) = (&self.entries[index], self.origin(index));
        let position = |step: usize| origin + step as i64;
        let picks = entry.picks.as_ref().map(|picks| picks.iter().copied().map(position).collect());
        Window { first: position(entry.steps.start), end: position(entry.steps.end), picks }
    }

    /// That of the series whose forecast starts last. If none has steps, it is empty and before any other.
    pub fn latest_window(&self) -> Window {
        let windows = (0..self.len()).map(|index| self.window(index)).filter(|window| !window.is_empty());
        windows.max().unwrap_or(Window { first: i64::MIN, end: i64::MIN, picks: None })
    }

    /// Every series forecast in one window. One that lags it by more than its length and more than `longest_delay` has
    /// ended, and gets no steps.
    pub fn in_window(&self, window: &Window) -> Result<Self> {
        let patience = (window.end - window.first).max(longest_delay(&self.schema.grid));
        let none = Window::default();
        self.with_windows((0..self.len()).map(|index| {
            let own = self.window(index);
            let has_ended = window.first > own.first + patience && window.end > own.end + patience;
            if has_ended { &none } else { window }
        }))
    }

    /// The same series, of which those at `indices` have no steps.
    pub fn without_steps(&self, indices: &[usize]) -> Self {
        let mut panel = self.clone();
        for &index in indices {
            (panel.entries[index].steps, panel.entries[index].picks) = (1..1, None);
        }
        panel
    }

    /// The same series, of which those with nothing to forecast look as far ahead as they did in an `earlier` panel.
    /// A new one looks as far as the first did.
    pub fn with_steps_of(&self, earlier: &Self) -> Result<Self> {
        let places: HashMap<u64, usize> =
            (0..earlier.len()).map(|index| (earlier.key(index), index)).collect();
        let window = |index: usize| {
            if !self.steps(index).is_empty() || earlier.is_empty() {
                return self.window(index);
            }
            let place = places.get(&self.key(index)).copied().unwrap_or(0);
            let shift = self.entries[index].last_value - earlier.entries[place].last_value;
            let Window { first, end, .. } = earlier.window(place);
            Window { first: first + shift, end: end + shift, picks: None }
        };
        self.with_windows(&(0..self.len()).map(window).collect::<Vec<_>>())
    }

    /// The same series, each forecast in a window that is empty or follows its origin.
    pub fn with_windows<'a>(&self, windows: impl IntoIterator<Item = &'a Window>) -> Result<Self> {
        let mut panel = self.clone();
        for (index, (entry, window)) in panel.entries.iter_mut().zip(windows).enumerate() {
            let origin = self.origin(index);
            if window.is_empty() {
                (entry.steps, entry.picks) = (1..1, None);
                continue;
            }
            if window.first <= origin || window.end - origin > MAX_STEPS as i64 + 1 {
                let (label, stamp) = (self.label(index), self.grid_of(index).position_text(window.first));
                return Err(Error::Data(format!(
                    "{label} cannot be forecast from {stamp} on, as the others are"
                )));
            }
            let step = |position: i64| (position - origin) as usize;
            entry.steps = step(window.first)..step(window.end);
            entry.picks = window.picks.as_ref().map(|picks| picks.iter().copied().map(step).collect());
        }
        check_forecast_rows(panel.entries.iter().map(|entry| entry.steps.len()).sum())?;
        Ok(panel)
    }
}

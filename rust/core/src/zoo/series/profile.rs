//! What is found out once about a series, and holds for all of its models.

use super::cycles::{CYCLE_DAYS, find_periods, has_daily_cycle, has_steady_trend};
use super::history::{History, TRAINING_ROWS};
use super::intermittence::count_unit;
use super::scale::Scale;
use crate::stats::{Seasons, range};
use crate::threads::join_if_long;
use crate::time::Grid;
use crate::zoo::options::Options;
use serde::{Deserialize, Serialize};

/// A series of up to this many rows, with no daily cycle, is searched only if it has more than the filters know.
pub const SHORT_ROWS: usize = 3000;
/// Only counts, of which each says little, series of few seasons, and those of a panel are short for that long.
const SHORT_CONTINUOUS_ROWS: usize = 1200;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Profile {
    pub seasons: Seasons,
    pub daily_cycle: bool,
    pub periods: Vec<f64>,
    /// Whether the whole history lies along one sloping line.
    pub steady_trend: bool,
    pub scale: Scale,
    /// For intermittent demand, the size of one unit. Its models are of the mean.
    pub count_unit: Option<f64>,
    /// Whether like series of its panel have voted on the filters, which spares it a search.
    pub has_pool: bool,
    /// The rows of the fit, and how many of them were observed.
    pub rows: usize,
    pub observed_rows: usize,
    pub range: [f64; 2],
    /// The position of the fit's origin, from which trends count.
    pub origin: i64,
}

impl Profile {
    /// On the linear scale. `choose_scale` may then find a better one.
    pub fn of(history: &History, options: &Options) -> Self {
        let grid = &history.schema.grid;
        let values = &*history.filled;
        let seasons = Seasons::of(grid, values);
        let has_times_of_day = seasons.main > 1 && grid.per_day() == Some(seasons.main as usize);
        // Terms of their own cover every harmonic of these.
        let known = [Some(seasons.main as f64), grid.per_week().map(|week| week as f64)];
        let periods =
            || find_periods(values, &known.into_iter().flatten().collect::<Vec<_>>(), grid.per_year());
        let all_else = || Self {
            seasons,
            daily_cycle: has_times_of_day
                && options.daily_cycle.unwrap_or_else(|| has_daily_cycle(grid, values)),
            periods: Vec::new(),
            steady_trend: has_steady_trend(grid, seasons, values),
            scale: Scale::Linear,
            count_unit: count_unit(history, seasons.main as usize),
            has_pool: false,
            rows: history.rows(),
            observed_rows: history.observed_rows(),
            range: range(&history.observed),
            origin: history.position(history.origin()),
        };
        let (periods, profile) = join_if_long(values.len(), periods, all_else);
        Self { periods, ..profile }
    }

    /// The same findings, for the `target` on another scale.
    pub fn on_scale(&self, scale: Scale, grid: &Grid, target: &[f64]) -> Self {
        Self { scale, steady_trend: has_steady_trend(grid, self.seasons, target), ..self.clone() }
    }

    pub fn is_short(&self) -> bool {
        let continuous = (CYCLE_DAYS * self.seasons.main as usize).clamp(SHORT_CONTINUOUS_ROWS, SHORT_ROWS);
        !self.daily_cycle
            && self.rows <= if self.count_unit.is_some() || self.has_pool { SHORT_ROWS } else { continuous }
    }

    /// The rows that prediction reads: enough for the longest lag, and to warm up every average.
    pub fn memory(&self) -> usize {
        let longest = self.seasons.longest() as usize;
        (26 * longest).min(20_000).max(5 * longest).max(SHORT_ROWS)
    }

    pub fn stride(&self) -> usize {
        if self.daily_cycle { self.seasons.main as usize } else { 1 }
    }

    pub fn target(&self, history: &History) -> Vec<f64> {
        self.scale.forward_all(&history.filled)
    }

    pub fn is_sound(&self, grid: &Grid) -> bool {
        let Seasons { main, long } = self.seasons;
        (1..=TRAINING_ROWS).contains(&self.rows)
            && [main, long.unwrap_or(1)].iter().all(|season| (1..=self.rows).contains(&(*season as usize)))
            && long.is_none_or(|long| long > main)
            && (!self.daily_cycle || grid.per_day() == Some(main as usize))
            && self.periods.len() <= 8
    }
}

//! What is found out once about a series, and holds for all of its models.

use super::cycles::{find_periods, has_daily_cycle};
use super::history::{History, TRAINING_ROWS};
use super::intermittence::intermittent_unit;
use super::scale::Scale;
use super::support::Support;
use crate::stats::{Seasons, count_present, ramp, range};
use crate::time::Grid;
use crate::zoo::options::Options;

/// The rows from which a search of a series' own past begins to add to the filters, and counts in full.
const OWN_PAST_ROWS: [f64; 2] = [1000.0, 1600.0];
/// It takes this many times as many days, whose calendar effects know, and steps under an hour, which say less each.
const MORE_DAYS: f64 = 2.0;
const MORE_MINUTES: f64 = 2.7;

#[derive(Debug, Clone, PartialEq)]
pub struct Profile {
    pub seasons: Seasons,
    /// From 0 to 1: how far a search may add to the filters. At 0 there is none.
    pub search_weight: f64,
    /// Whether each time of day has its own models.
    pub daily_cycle: bool,
    /// Those found in the spectrum.
    pub periods: Vec<f64>,
    pub scale: Scale,
    /// For intermittent demand, the size of one unit. Its models are of the mean.
    pub intermittent_unit: Option<f64>,
    /// The rows of the fit, and how many of them had a value.
    pub rows: usize,
    pub recorded_rows: usize,
    pub range: [f64; 2],
    /// The position of the fit's origin, from which trends count.
    pub origin: i64,
}

impl Profile {
    /// On the linear scale. `choose_scale` may then find a better one.
    pub fn of(history: &History, seasons: Seasons, support: Support, options: &Options) -> Self {
        let (grid, values, range) = (&history.schema.grid, &*history.filled, range(&history.observed));
        // Terms of their own cover every harmonic of these.
        let known = [f64::from(seasons.main), grid.per_week().unwrap_or(1) as f64];
        let periods = find_periods(values, &known, grid.per_year());
        let is_asked_for =
            options.daily_cycle == Some(true) || !options.allows_filters(history.steps_ahead as u32);
        let search_weight = match is_asked_for || has_more_than_its_past(history, seasons) {
            true => 1.0,
            false => {
                periods.iter().map(|period| period.certainty).fold(weight_of_own_past(history), f64::max)
            }
        };
        let has_times_of_day = seasons.main > 1 && grid.per_day() == Some(seasons.main as usize);
        Self {
            seasons,
            search_weight,
            daily_cycle: has_times_of_day
                && search_weight > 0.0
                && range[0] < range[1]
                && options.daily_cycle.unwrap_or_else(|| has_daily_cycle(grid, values)),
            periods: periods.iter().map(|period| period.steps).collect(),
            scale: Scale::Linear,
            intermittent_unit: intermittent_unit(history, support, seasons),
            rows: history.rows(),
            recorded_rows: count_present(&history.recorded),
            range,
            origin: history.position(history.origin()),
        }
    }

    pub fn is_constant(&self) -> bool {
        self.range[0] == self.range[1]
    }

    pub fn stride(&self) -> usize {
        if self.daily_cycle { self.seasons.main as usize } else { 1 }
    }

    pub fn is_sound(&self, grid: &Grid) -> bool {
        let Seasons { main, long } = self.seasons;
        (1..=TRAINING_ROWS).contains(&self.rows)
            && [main, long.unwrap_or(1)].iter().all(|season| (1..=self.rows).contains(&(*season as usize)))
            && long.is_none_or(|long| long > main)
            && (!self.daily_cycle || (grid.per_day() == Some(main as usize) && self.search_weight > 0.0))
            && self.periods.len() <= 8
    }
}

/// Whether it has predictors, or holidays or a year that neither effects nor the filters know.
fn has_more_than_its_past(history: &History, seasons: Seasons) -> bool {
    let has_years =
        || history.spans_years() && history.schema.grid.per_year() > Some(2.0 * f64::from(seasons.longest()));
    history.has_predictors() || (!history.is_calendar_adjusted && (has_years() || history.has_holidays()))
}

fn weight_of_own_past(history: &History) -> f64 {
    let times = match history.schema.grid.per_day() {
        Some(1) if history.is_calendar_adjusted => MORE_DAYS,
        Some(25..) => MORE_MINUTES,
        _ => 1.0,
    };
    ramp(history.rows() as f64 / times, OWN_PAST_ROWS)
}

//! The cycles of a series: those of its calendar, and those found in its values.

use super::history::History;
use crate::regression::products::{add_scaled, dot};
use crate::stats::{Seasons, autocovariance, changes, deviation, mean};
use crate::time::Grid;
use realfft::RealFftPlanner;
use std::cell::RefCell;

/// With fewer days, a model for each time of day has too few rows to beat one for all.
pub const CYCLE_DAYS: usize = 42;
/// How many times a line's power exceeds its neighbours'.
const LINE_POWER: f64 = 16.0;
/// The spectrum is of this many of the latest rows at most.
const SPECTRUM_ROWS: usize = 8192;
const MOST_PERIODS: usize = 3;
const MOST_DATES: usize = 5;
pub const MONTH_END: usize = 0;

/// Whether the autocorrelation spikes at a day. Changes are used, since a trend would drown it.
pub fn has_daily_cycle(grid: &Grid, values: &[f64]) -> bool {
    let (Some(step), Some(day), Some(year)) = (grid.step_seconds(), grid.per_day(), grid.per_year()) else {
        return false;
    };
    if !(600.0..=43_200.0).contains(&step) || day < 2 || values.len() < CYCLE_DAYS * day {
        return false;
    }
    let changes = changes(&values[values.len().saturating_sub(2 * year as usize)..], day.div_ceil(4));
    let between =
        autocovariance(&changes, day + day / 2).min(autocovariance(&changes, day + day.div_ceil(4)));
    let spike = (autocovariance(&changes, day) - between) / autocovariance(&changes, 0);
    // A fixed daily shape shows in the means by time of day long before it does in a correlation.
    let mut sums = vec![0.0; day];
    changes.chunks_exact(day).for_each(|changes| add_scaled(&mut sums, 1.0, changes));
    let shape = dot(&sums, &sums) / autocovariance(&changes, 0);
    spike > 0.02 + 3.0 * (day as f64 / 4.0 / changes.len() as f64).sqrt() || shape > 3.5 + 16.0 / day as f64
}

/// Whether the means of equal parts of the history lie on a line. Each part is a whole number of
/// years, or else of seasons, if the history holds enough.
pub fn has_steady_trend(grid: &Grid, seasons: Seasons, values: &[f64]) -> bool {
    let cycles = [grid.per_year().unwrap_or(1.0).round() as usize, seasons.longest() as usize];
    let cycle = cycles.into_iter().find(|&cycle| cycle > 1 && 3 * cycle <= values.len()).unwrap_or(1);
    let part = (values.len() / 8 / cycle).max(1) * cycle;
    let means: Vec<f64> = values.rchunks_exact(part).map(|part| mean(part).0).collect();
    let (centre, unit, middle) = (mean(&means).0, deviation(&means), (means.len() - 1) as f64 / 2.0);
    let means: Vec<f64> = means.iter().map(|mean| (mean - centre) / unit).collect();
    let times: Vec<f64> = (0..means.len()).map(|at| at as f64 - middle).collect();
    dot(&means, &times).powi(2) > 0.97 * dot(&means, &means) * dot(&times, &times)
}

/// The days of the month on which daily values stand out from the weeks around, as pay days and billing runs do.
pub fn unusual_dates(history: &History, week: usize) -> Vec<usize> {
    let excess = |rows: &[f64]| rows[week] - 0.5 * (rows[0] + rows[2 * week]);
    let excesses: Vec<f64> = history.observed.windows(2 * week + 1).map(excess).collect();
    let (share, mut sums) = (deviation(&excesses).max(f64::MIN_POSITIVE).recip(), [[0.0f64; 2]; 32]);
    for (excess, days) in excesses.iter().zip(history.timeline.moments[week..].windows(2)) {
        let ends_month = (days[1].day_of_month == 1).then_some(MONTH_END);
        for date in ends_month.into_iter().chain([days[0].day_of_month.into()]).filter(|_| !excess.is_nan()) {
            sums[date] = [sums[date][0] + (excess * share).clamp(-4.0, 4.0), sums[date][1] + 1.0];
        }
    }
    let score = |date: usize| sums[date][0].abs() / sums[date][1].max(1.0).sqrt();
    let mut dates: Vec<usize> = (0..sums.len()).filter(|&date| score(date) > 4.5).collect();
    dates.sort_by(|&one, &other| score(other).total_cmp(&score(one)));
    dates.truncate(MOST_DATES);
    dates
}

/// Periods, in steps, at which the spectrum has a sharp line that is no harmonic of a `known`
/// period, nor one of the year's first four.
pub fn find_periods(values: &[f64], known: &[f64], year: Option<f64>) -> Vec<f64> {
    const PADDING: usize = 4;
    const NEIGHBOURS: usize = 12;
    thread_local!(static PLANNER: RefCell<RealFftPlanner<f64>> = RefCell::new(RealFftPlanner::new()));

    let mut input = changes(&values[values.len().saturating_sub(SPECTRUM_ROWS)..], 1);
    let rows = input.len();
    if rows < 64 {
        return Vec::new();
    }
    for (at, value) in input.iter_mut().enumerate() {
        // A smooth taper keeps a strong line from leaking into its neighbours.
        let edge = 4.0 * (at as f64 + 0.5) / rows as f64 * (1.0 - (at as f64 + 0.5) / rows as f64);
        *value *= edge * edge;
    }
    let size = (PADDING / 2 * rows).next_power_of_two();
    input.resize(size, 0.0);
    let transform = PLANNER.with_borrow_mut(|planner| planner.plan_fft_forward(size));
    let mut spectrum = transform.make_output_vec();
    transform.process(&mut input, &mut spectrum).expect("the buffers have the plan's size");
    let power: Vec<f64> = spectrum.iter().map(|wave| wave.norm_sqr()).collect();

    let bin = size.div_ceil(rows);
    let total: f64 = power.iter().sum();
    let mut lines = Vec::new();
    for at in (4 * bin..power.len() - 1).filter(|&at| power[at] > power[at - 1].max(power[at + 1])) {
        let side = |bins: std::ops::Range<usize>| power.get(bins).map_or(0.0, |side| mean(side).0);
        let below = side(at.saturating_sub(NEIGHBOURS * bin).max(bin)..at - 2 * bin);
        let above = side(at + 2 * bin..(at + NEIGHBOURS * bin).min(power.len()));
        if power[at] < LINE_POWER * below.max(above) || power[at] < 1e-6 * total {
            continue;
        }
        let [left, middle, right] = [at - 1, at, at + 1].map(|at| power[at].max(f64::MIN_POSITIVE).ln());
        let frequency = (at as f64 + 0.5 * (left - right) / (left - 2.0 * middle + right)) / size as f64;
        let is_harmonic = |period: &f64| {
            let harmonic = frequency * period;
            harmonic > 0.5 && (harmonic - harmonic.round()).abs() < (0.75 * period / rows as f64).min(0.1)
        };
        if !known.iter().chain(year.iter().filter(|year| frequency * **year < 4.5)).any(is_harmonic) {
            lines.push((power[at] / (frequency * frequency), whole_if_close(frequency.recip(), rows)));
        }
    }
    lines.sort_by(|one, other| other.0.total_cmp(&one.0));
    lines.into_iter().take(MOST_PERIODS).map(|(_, period)| period).collect()
}

/// Rounds a period where that moves its phase by next to nothing over the rows.
fn whole_if_close(period: f64, rows: usize) -> f64 {
    let turns = |period: f64| rows as f64 / period;
    if (turns(period) - turns(period.round())).abs() < 0.03 { period.round() } else { period }
}

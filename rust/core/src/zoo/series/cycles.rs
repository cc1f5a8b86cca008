//! The cycles of a series: those of its calendar, and those found in its values.

use super::history::History;
use crate::regression::products::{add_scaled, dot};
use crate::simd::vectorised;
use crate::stats::{autocovariance, changes, deviation, ramp};
use crate::time::Grid;
use realfft::RealFftPlanner;
use std::cell::RefCell;

/// With fewer days, a model for each time of day has too few rows to beat one for all.
const CYCLE_DAYS: usize = 42;
/// A line begins to count, and is certain, where its power is so many times that of the bins beside it.
const LINE_POWER: [f64; 2] = [16.0, 28.0];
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

pub struct SpectralLine {
    pub steps: f64,
    /// From 0 to 1.
    pub certainty: f64,
}

/// Periods at which the spectrum has a sharp line that is no harmonic of a `known`
/// period, nor one of the year's first four.
pub fn find_periods(values: &[f64], known: &[f64], year: Option<f64>) -> Vec<SpectralLine> {
    const PADDING: usize = 4;
    const NEIGHBOURS: usize = 12;
    thread_local!(static PLANNER: RefCell<RealFftPlanner<f32>> = RefCell::new(RealFftPlanner::new()));

    let values = &values[values.len().saturating_sub(SPECTRUM_ROWS)..];
    let rows = values.len() - 1;
    if rows < 64 {
        return Vec::new();
    }
    let size = (PADDING / 2 * rows).next_power_of_two();
    let mut input = vec![0.0_f32; size];
    vectorised(
        #[inline(always)]
        || {
            let pace = (rows as f32).recip();
            for ((value, change), at) in input.iter_mut().zip(changes(values, 1)).zip(0_i32..) {
                // A smooth taper keeps a strong line from leaking into its neighbours.
                let along = (at as f32 + 0.5) * pace;
                *value = change as f32 * (4.0 * along * (1.0 - along)).powi(2);
            }
        },
    );

    let transform = PLANNER.with_borrow_mut(|planner| planner.plan_fft_forward(size));
    let mut spectrum = transform.make_output_vec();
    transform.process(&mut input, &mut spectrum).expect("the buffers have the plan's size");
    let power: Vec<f64> = spectrum.iter().map(|wave| f64::from(wave.norm_sqr())).collect();

    let bin = size.div_ceil(rows);
    let (mut sums, mut total) = (vec![0.0; power.len() + 1], 0.0);
    for (sum, power) in sums[1..].iter_mut().zip(&power) {
        total += power;
        *sum = total;
    }
    let side = |first: usize, end: usize| {
        let end = end.min(power.len());
        if first < end { (sums[end] - sums[first]) / (end - first) as f64 } else { 0.0 }
    };
    let mut lines = Vec::new();
    for at in 4 * bin..power.len() - 1 {
        let (first, end) = (at.saturating_sub(NEIGHBOURS * bin).max(bin), at - 2 * bin);
        if power[at] * ((end - first) as f64) < LINE_POWER[0] * (sums[end] - sums[first])
            || power[at] <= power[at - 1].max(power[at + 1])
            || power[at] < 1e-6 * total
        {
            continue;
        }
        let below = side(first, end);
        let certainty = ramp(
            power[at] / below.max(side(at + 2 * bin, at + NEIGHBOURS * bin)).max(f64::MIN_POSITIVE),
            LINE_POWER,
        );
        if certainty == 0.0 {
            continue;
        }
        let [left, middle, right] = [at - 1, at, at + 1].map(|at| power[at].max(f64::MIN_POSITIVE).ln());
        let frequency = (at as f64 + 0.5 * (left - right) / (left - 2.0 * middle + right)) / size as f64;
        let is_harmonic = |period: &f64| {
            let harmonic = frequency * period;
            harmonic > 0.5 && (harmonic - harmonic.round()).abs() < (0.75 * period / rows as f64).min(0.1)
        };
        if !known.iter().chain(year.iter().filter(|year| frequency * **year < 4.5)).any(is_harmonic) {
            lines.push((
                power[at] / (frequency * frequency),
                SpectralLine { steps: whole_if_close(frequency.recip(), rows), certainty },
            ));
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

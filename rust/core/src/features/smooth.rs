//! Running summaries of a column. Each value depends on that row and earlier ones alone.

use crate::filters::Component;

/// Windows count steps, but for `seasons`, which counts whole periods.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Smooth {
    Raw,
    Sma(u32),
    Ema(u32),
    /// The EMA of the values at the same place in earlier periods.
    SeasonalEma {
        period: u32,
        seasons: u32,
    },
    /// The EMA of how far the values lay from their seasonal EMA.
    Surprise {
        period: u32,
        seasons: u32,
        window: u32,
    },
    /// The seasonal index without the level. It needs a centred mean, so it is that of half a period ago.
    Season {
        period: u32,
        seasons: u32,
    },
    /// The EMA of the values less their seasonal index.
    Level {
        period: u32,
        seasons: u32,
        window: u32,
    },
    /// The change per step, over `span` steps, of the mean of a period.
    Slope {
        period: u32,
        span: u32,
    },
    /// The EMA of the absolute change over `period` steps.
    Swing {
        period: u32,
        window: u32,
    },
    /// The median of the latest values at the same place in the period.
    Median {
        period: u32,
        seasons: u32,
    },
    /// The seasonal EMA over working days alone or days off alone: those like the forecast's own day.
    LikeDays {
        period: u32,
        seasons: u32,
    },
    /// The EMA of how far the values lay from that of their like days.
    LikeDaysSurprise {
        period: u32,
        seasons: u32,
        window: u32,
    },
    /// A part of the forecast of a model's blend of filters. It depends on the step, so `Signals` has it.
    Filtered(Component),
}

/// A median sorts its values, at a cost that grows with the square of their number.
const MOST_MEDIAN_VALUES: usize = 15;

impl Smooth {
    /// Whether the result is in the column's own units and moves with its level.
    pub fn follows_level(self) -> bool {
        matches!(
            self,
            Self::Raw
                | Self::Sma(_)
                | Self::Ema(_)
                | Self::SeasonalEma { .. }
                | Self::Level { .. }
                | Self::Median { .. }
                | Self::LikeDays { .. }
                | Self::Filtered(Component::Level)
        )
    }

    /// The period (1 if it has none) and the two windows.
    pub fn sizes(self) -> [u32; 3] {
        match self {
            Self::Raw | Self::Filtered(_) => [1, 1, 1],
            Self::Sma(window) | Self::Ema(window) => [1, 1, window],
            Self::SeasonalEma { period, seasons }
            | Self::Season { period, seasons }
            | Self::Median { period, seasons }
            | Self::LikeDays { period, seasons } => [period, seasons, 1],
            Self::Surprise { period, seasons, window }
            | Self::Level { period, seasons, window }
            | Self::LikeDaysSurprise { period, seasons, window } => [period, seasons, window],
            Self::Slope { period, span: window } | Self::Swing { period, window } => [period, 1, window],
        }
    }

    pub fn is_sound(self) -> bool {
        let is_long_median =
            matches!(self, Self::Median { seasons, .. } if seasons as usize > MOST_MEDIAN_VALUES);
        !is_long_median && self.sizes().iter().all(|size| (1..1 << 30).contains(size))
    }

    /// `values` has no NaN, and `out` has its length. Averages of like days need a calendar: `Frame` makes them.
    #[inline(always)]
    pub fn apply(self, values: &[f64], out: &mut [f64]) {
        let [period, seasons, window] = self.sizes().map(|size| size as usize);
        out.copy_from_slice(values);
        match self {
            Self::Raw | Self::LikeDays { .. } | Self::LikeDaysSurprise { .. } | Self::Filtered(_) => {}
            Self::Median { .. } => median(values, period, seasons, out),
            Self::Sma(_) => sma(values, window, out),
            Self::Ema(_) => ema(out, window),
            Self::SeasonalEma { .. } => seasonal_ema(out, period, seasons),
            Self::Surprise { .. } => {
                seasonal_ema(out, period, seasons);
                smooth_changes(values, period, window, out, |change| change);
            }
            Self::Swing { .. } => smooth_changes(values, period, window, out, f64::abs),
            Self::Season { .. } => season(values, period, seasons, out),
            Self::Level { .. } => level(values, period, seasons, window, out),
            Self::Slope { .. } => {
                sma(values, period, out);
                for at in (0..out.len()).rev() {
                    let span = window.min((at + 1).saturating_sub(period));
                    out[at] = (out[at] - out[at - span]) / span.max(period.min(window)) as f64;
                }
            }
        }
    }
}

fn gain(window: usize) -> f64 {
    2.0 / (window as f64 + 1.0)
}

/// The mean of as much of the window as exists.
fn sma(values: &[f64], window: usize, out: &mut [f64]) {
    let Some(&first) = values.first() else { return };
    // Summed from the first value, so that a large offset costs no precision.
    let mut sum = 0.0;
    for (at, (out, value)) in out.iter_mut().zip(values).take(window).enumerate() {
        sum += value - first;
        *out = first + sum / (at + 1) as f64;
    }
    let share = 1.0 / window as f64;
    let start = window.min(values.len());
    for ((out, new), old) in out[start..].iter_mut().zip(&values[start..]).zip(values) {
        sum += new - old;
        *out = first + sum * share;
    }
}

/// In place. It is the plain mean until that would weigh the newest value less than the EMA does.
#[inline(always)]
pub(super) fn ema(values: &mut [f64], window: usize) {
    if window == 1 {
        return;
    }
    let (gain, mut mean) = (gain(window), 0.0);
    let (warming, warm) = values.split_at_mut(values.len().min(window.div_ceil(2)));
    for (at, value) in warming.iter_mut().enumerate() {
        mean += (*value - mean) / (at + 1) as f64;
        *value = mean;
    }
    // Two rows a turn, which halves the chain of dependent operations.
    let (pairs, last) = warm.as_chunks_mut::<2>();
    let (keep, origin) = (1.0 - gain, mean);
    mean = 0.0;
    for [first, second] in pairs {
        let (early, late) = (gain * (*first - origin), gain * (*second - origin));
        *first = origin + (keep * mean + early);
        mean = keep * keep * mean + (keep * early + late);
        *second = origin + mean;
    }
    last.iter_mut().for_each(|value| *value = origin + keep * mean + gain * (*value - origin));
}

#[inline(always)]
fn seasonal_ema(values: &mut [f64], period: usize, seasons: usize) {
    let mut turns = values.chunks_mut(period);
    let Some(mut previous) = turns.next() else { return };
    for (turn, current) in turns.enumerate() {
        let gain = gain(seasons).max(1.0 / (turn + 2) as f64);
        current.iter_mut().zip(&*previous).for_each(|(value, mean)| *value = mean + gain * (*value - mean));
        previous = current;
    }
}

/// The median of as many of the `seasons` values as exist.
#[inline(always)]
fn median(values: &[f64], period: usize, seasons: usize, out: &mut [f64]) {
    /// Rows whose values are sorted side by side, in SIMD lanes.
    const WIDTH: usize = 16;
    let mut sorted = [[0.0; WIDTH]; MOST_MEDIAN_VALUES];
    let mut row = 0;
    while row < values.len() {
        let count = seasons.min(row / period + 1);
        let end = if count < seasons { values.len().min(count * period) } else { values.len() };
        let width = WIDTH.min(end - row);
        for season in 0..count {
            let rest = &values[row - season * period..];
            let mut new = match rest.first_chunk() {
                Some(lanes) => *lanes,
                None => std::array::from_fn(|lane| rest[lane.min(width - 1)]),
            };
            // An insertion sort with no branch.
            for old in &mut sorted[..season] {
                for lane in 0..WIDTH {
                    let (one, other) = (old[lane], new[lane]);
                    old[lane] = if one < other { one } else { other };
                    new[lane] = if one > other { one } else { other };
                }
            }
            sorted[season] = new;
        }
        let middles = sorted[(count - 1) / 2].iter().zip(&sorted[count / 2]);
        out[row..row + width]
            .iter_mut()
            .zip(middles)
            .for_each(|(out, (low, high))| *out = 0.5 * (low + high));
        row += width;
    }
}

/// Replaces `expected` by the EMA of `shape(value - expected a period earlier)`.
#[inline(always)]
fn smooth_changes(
    values: &[f64],
    period: usize,
    window: usize,
    expected: &mut [f64],
    shape: impl Fn(f64) -> f64,
) {
    let start = period.min(values.len());
    expected.copy_within(..values.len() - start, start);
    let (unknown, changes) = expected.split_at_mut(start);
    unknown.fill(0.0);
    changes.iter_mut().zip(&values[start..]).for_each(|(change, value)| *change = shape(value - *change));
    ema(changes, window);
}

fn season(values: &[f64], period: usize, seasons: usize, out: &mut [f64]) {
    let half = period / 2;
    let start = (2 * half).min(values.len());
    sma(values, period, out);
    for at in (start..values.len()).rev() {
        let centred = if period.is_multiple_of(2) { 0.5 * (out[at] + out[at - 1]) } else { out[at] };
        out[at] = values[at - half] - centred;
    }
    out[..start].fill(0.0);
    seasonal_ema(&mut out[start..], period, seasons);
}

/// The EMA, less the same EMA of the seasonal index as that index stands at each row.
fn level(values: &[f64], period: usize, seasons: usize, window: usize, out: &mut [f64]) {
    let mut index = vec![0.0; values.len()];
    season(values, period, seasons, &mut index);
    ema(out, window);
    let (gain, half) = (gain(window), period / 2);
    let keep = 1.0 - gain;
    // What one place of the period, last met half a period ago, weighs in a warm EMA.
    let revised_weight = gain * keep.powi(half as i32) / (1.0 - keep.powi(period as i32));
    let earlier = |at: usize, back: usize| at.checked_sub(back).map_or(0.0, |at| index[at]);
    let mut seasonal = 0.0;
    for (at, out) in out.iter_mut().enumerate() {
        seasonal = keep * seasonal + gain * earlier(at, period - half);
        seasonal += revised_weight * (index[at] - earlier(at, period));
        *out -= seasonal;
    }
}

//! Candidates from the target's own past.

use super::candidates::SAMPLED_VALUES;
use super::predictors::ROWS_BESIDE_A_KNOT;
use crate::features::{Factor, Lag, Shape, Smooth};
use crate::stats::{Seasons, order_statistic, sample};
use crate::zoo::series::{History, Profile};

/// Windows are shares and multiples of the season, or of so many steps if it is shorter.
pub(super) const LEAST_SPAN: u32 = 8;

/// The share of the values that lie beyond each knot.
const OUTER_SHARE: f64 = 0.2;

fn raw(lag: Lag) -> Factor {
    Factor::target(Smooth::Raw, lag)
}

/// As it stood at the origin.
fn latest(smooth: Smooth) -> Factor {
    Factor::target(smooth, Lag::ORIGIN)
}

/// As it stood at the latest row at the same place in the period.
fn in_season(period: u32, smooth: Smooth) -> Factor {
    Factor::target(smooth, Lag::seasonal(period, 0))
}

pub(super) fn target_factors(history: &History, profile: &Profile) -> Vec<Factor> {
    let (grid, seasons) = (&history.schema.grid, profile.seasons);
    let mut factors = lags_and_averages(seasons);
    if grid.per_day() == Some(seasons.main as usize) && seasons.main > 1 {
        factors.extend(within_days(seasons.main));
    }

    factors.extend(hinges(history, profile));
    // A term may lack a third of the rows at most. Averages that are still filling up are all but the same column.
    let reach = |factor: &Factor| match factor.signal.smooth {
        Smooth::Sma(window) => factor.lag.at(1) + i64::from(window) - 1,
        Smooth::Ema(window) => factor.lag.at(1) + i64::from(window / 2),
        _ => factor.lag.at(1),
    };

    factors.retain(|factor| 3 * reach(factor) < history.rows() as i64);
    let year = grid.per_week().filter(|_| grid.per_day() == Some(1)).map(|week| 52 * week);
    if let Some(year) = year.filter(|year| 2 * history.rows() > 5 * year) {
        let (year, week) = (year as u32, seasons.longest());
        factors.push(raw(Lag::seasonal(year, 0)));
        factors.push(Factor::target(Smooth::Sma(week), Lag::seasonal(year, -(week as i32) / 2)));
        factors.push(Factor::target(Smooth::Sma(week), Lag::recent(year as i32)));
    }
    factors
}

/// The latest value, and that of the season before, may act otherwise where they are low or high.
fn hinges(history: &History, profile: &Profile) -> Vec<Factor> {
    let mut values = profile.scale.forward_all(&sample(&history.filled, SAMPLED_VALUES));
    if (history.rows() as f64) * OUTER_SHARE < ROWS_BESIDE_A_KNOT {
        return Vec::new();
    }

    // Knots are not rounded, or the model would depend on the target's unit.
    let mut knot = |share: f64| order_statistic(&mut values, share).unwrap_or(0.0);
    let shapes = [Shape::Below(knot(OUTER_SHARE)), Shape::Above(knot(1.0 - OUTER_SHARE))];
    let seasonal = (profile.seasons.main > 1).then(|| Lag::seasonal(profile.seasons.main, 0));
    [Lag::ORIGIN]
        .into_iter()
        .chain(seasonal)
        .flat_map(|lag| shapes.map(|shape| raw(lag).shaped(shape)))
        .collect()
}

/// For data with several steps a day.
fn within_days(day: u32) -> Vec<Factor> {
    let mut factors =
        Vec::from([1, 4, 14].map(|seasons| in_season(day, Smooth::LikeDays { period: day, seasons })));

    factors.push(in_season(day, Smooth::Median { period: day, seasons: 7 }));
    factors.push(latest(Smooth::Median { period: day.div_ceil(8), seasons: 9 }));
    // Machines and markets keep to the hour.
    let hour = day / 24;
    if hour > 1 && day.is_multiple_of(24) {
        let smooths = [
            Smooth::Raw,
            Smooth::Median { period: hour, seasons: 3 },
            Smooth::Median { period: hour, seasons: 9 },
            Smooth::SeasonalEma { period: hour, seasons: 24 },
        ];
        factors.extend(smooths.map(|smooth| in_season(hour, smooth)));
    }
    factors
}

fn lags_and_averages(Seasons { main, long }: Seasons) -> Vec<Factor> {
    let span = main.max(LEAST_SPAN);
    let spaced = (4..=span as i32).rev().step_by((span as usize).div_ceil(12));
    let mut factors: Vec<_> = (0..4).chain(spaced).map(|back| raw(Lag::recent(back))).collect();
    let week = long.unwrap_or(4 * span);
    factors.extend([main, week].map(|window| latest(Smooth::Sma(window))));
    factors.extend([3, span / 2, span, week, 4 * week].map(|window| latest(Smooth::Ema(window))));
    factors.push(Factor::target(Smooth::Sma(span), Lag::recent(span as i32)));
    for (period, turns) in [(main, 8), (long.unwrap_or(1), 4)].into_iter().filter(|(period, _)| *period > 1) {
        factors.extend((0..turns).map(|turn| raw(Lag::seasonal(period, (turn * period) as i32))));
        factors.extend([-2, -1, 1, 2].map(|shift| raw(Lag::seasonal(period, shift))));
        factors.extend([3, 7, 20].map(|seasons| in_season(period, Smooth::SeasonalEma { period, seasons })));
        factors.push(Factor::target(around(span), Lag::seasonal(period, -(span as i32) / 8)));
    }
    if let Some(week) = long {
        factors.extend([-1, 1].map(|shift| raw(Lag::seasonal(main, main as i32 + shift))));
        factors.extend(
            [week, week - main].map(|back| Factor::target(Smooth::Sma(main), Lag::recent(back as i32))),
        );
    }
    factors
}

/// A mean over a quarter of the span. Read an eighth of the span ahead, it is centred.
pub(super) fn around(span: u32) -> Smooth {
    Smooth::Sma(2 * (span / 8) + 1)
}

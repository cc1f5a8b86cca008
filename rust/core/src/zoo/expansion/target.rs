//! Candidates from the target's own past.

use super::smoothers::smoother_factors;
use crate::features::{Factor, Lag, Smooth};
use crate::stats::Seasons;
use crate::zoo::series::{History, Profile};

/// Windows are shares and multiples of the season, or of so many steps if it is shorter.
pub(super) const LEAST_SPAN: u32 = 8;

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
    let mut factors = if profile.is_short() { short_target(seasons) } else { long_target(seasons) };
    if grid.per_day() == Some(seasons.main as usize) && seasons.main > 1 {
        factors.extend(within_days(seasons.main));
    }
    // A lag may leave a third of the rows without a value at most.
    factors.retain(|factor| 3 * factor.lag.at(1) < history.rows() as i64);
    let year = grid.per_week().filter(|_| grid.per_day() == Some(1)).map(|week| 52 * week);
    if let Some(year) = year.filter(|year| 2 * history.rows() > 5 * year) {
        let (year, week) = (year as u32, seasons.longest());
        factors.push(raw(Lag::seasonal(year, 0)));
        factors.push(Factor::target(Smooth::Sma(week), Lag::seasonal(year, -(week as i32) / 2)));
        factors.push(Factor::target(Smooth::Sma(week), Lag::recent(year as i32)));
    }
    factors
}

/// For data with several steps a day.
fn within_days(day: u32) -> Vec<Factor> {
    let mut factors =
        Vec::from([1, 4, 14].map(|seasons| in_season(day, Smooth::LikeDays { period: day, seasons })));
    let windows = [1, day.div_ceil(4), day];
    factors
        .extend(windows.map(|window| latest(Smooth::LikeDaysSurprise { period: day, seasons: 14, window })));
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

fn long_target(Seasons { main, long }: Seasons) -> Vec<Factor> {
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
    let period = long.unwrap_or(main);
    if period > 1 {
        factors.push(latest(Smooth::Surprise { period, seasons: 1, window: 1 }));
        factors.extend(
            [1, span / 4, span].map(|window| latest(Smooth::Surprise { period, seasons: 7, window })),
        );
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

/// Beside a baseline: its own smoothers, and a few lags.
fn short_target(seasons: Seasons) -> Vec<Factor> {
    let Seasons { main, long } = seasons;
    let mut factors: Vec<_> = (0..4).map(|back| raw(Lag::recent(back))).collect();
    factors.extend(smoother_factors(seasons));
    factors.extend([main, 2 * main.max(2), 4 * main.max(2)].map(|window| latest(Smooth::Sma(window))));
    for period in [main, long.unwrap_or(1)].into_iter().filter(|period| *period > 1) {
        let turns = if long.is_some_and(|long| long != period) { 7 } else { 3 };
        factors.extend((1..turns).map(|turn| raw(Lag::seasonal(period, (turn * period) as i32))));
        factors.extend([-1, 1].map(|shift| raw(Lag::seasonal(period, shift))));
        factors.push(Factor::target(Smooth::Sma(3), Lag::seasonal(period, -1)));
        factors.push(Factor::target(Smooth::Sma(main), Lag::recent(period as i32)));
    }
    factors
}

/// The few that carry most of a forecast, on which scales are compared.
pub(super) fn essential_target(Seasons { main, long }: Seasons) -> Vec<Factor> {
    let mut factors = vec![raw(Lag::ORIGIN), raw(Lag::recent(1)), latest(Smooth::Sma(main))];
    for period in [main, long.unwrap_or(1)].into_iter().filter(|period| *period > 1) {
        factors.extend([raw(Lag::seasonal(period, 0)), raw(Lag::recent(period as i32))]);
    }
    let period = long.unwrap_or(main);
    factors.push(in_season(period, Smooth::SeasonalEma { period, seasons: 7 }));
    factors.push(latest(Smooth::Sma(4 * period)));
    factors
}

//! Expansion: the candidate terms of a block of situations.

use super::screening::{Depth, Screened, Screening};
use super::smoothers::smoother_factors;
use crate::features::{Dictionary, Factor, Lag, Shape, Smooth, Source, Term};
use crate::panel::Kind;
use crate::stats::{Seasons, deviation, spacing, tidy};
use crate::zoo::options::Options;
use crate::zoo::series::{History, MONTH_END, Profile, unusual_dates};
use crate::zoo::situations::{Availability, Rows, Situation};

const HOURS_A_YEAR: f64 = 8766.0;

/// Where several candidates are equally good the first wins, so plain ones come first.
pub struct Expansion<'a> {
    pub history: &'a History<'a>,
    pub profile: &'a Profile,
    pub options: &'a Options,
    pub availability: &'a Availability,
    pub screening: &'a Screening,
}

impl Expansion<'_> {
    /// `rows` are the block's training rows, over which knots are placed.
    pub fn candidates(&self, block: &[Situation], rows: &[Rows]) -> Vec<Term> {
        let seasons = self.profile.seasons;
        let mut terms = Vec::with_capacity(256);
        for column in &self.screening.predictors {
            self.predictor(column, &block[0], rows, &mut terms);
        }
        self.calendar(&mut terms);
        let mut factors = if self.profile.is_short() { short_target(seasons) } else { long_target(seasons) };
        factors.retain(|factor| 3 * factor.lag.at(1) < self.history.rows() as i64);
        factors.extend(
            self.screening.target_lags.iter().map(|&lag| Factor::target(Smooth::Raw, Lag::fixed(lag))),
        );
        if let Some(year) = self.yearly_lag() {
            factors.push(Factor::target(Smooth::Raw, Lag::seasonal(year, 0)));
            let week = seasons.longest();
            factors.push(Factor::target(Smooth::Sma(week), Lag::seasonal(year, -(week as i32) / 2)));
            factors.push(Factor::target(Smooth::Sma(week), Lag::recent(year as i32)));
        }
        terms.extend(factors.into_iter().map(Term::Single));
        self.waves(&mut terms);
        let usable = |term: &Term, at: &Situation| {
            self.options.allows(term, at.last) && self.availability.has(term, at)
        };
        terms.retain(|term| block.iter().any(|situation| usable(term, situation)));
        terms
    }

    /// 52 weeks, where the main season is shorter and the history holds over two of them.
    fn yearly_lag(&self) -> Option<u32> {
        let grid = &self.history.schema.grid;
        let year = 52 * grid.per_week().filter(|_| grid.per_day() == Some(1))?;
        (self.history.rows() > 2 * year + year / 2).then_some(year as u32)
    }

    fn predictor(&self, column: &Screened, situation: &Situation, rows: &[Rows], terms: &mut Vec<Term>) {
        let reach = &self.availability.predictors[column.index];
        let Some(until) = reach.until else { return };
        let is_known = i64::from(until) >= i64::from(situation.last);
        let Seasons { main, long } = self.profile.seasons;
        let read =
            |smooth: Smooth, lag: Lag| Factor::new(Source::Predictor(column.index as u32), smooth, lag);
        // The freshest value that will exist, and the target's own seasonal lags.
        let latest = |back: i32| {
            if is_known { Lag::fixed(back) } else { Lag { period: 1, delay: -until, offset: back } }
        };
        let delay = (-until).max(0);
        let seasonal = [Some(main).filter(|main| *main > 1), long].into_iter().flatten();
        let mut echoes: Vec<Lag> = seasonal.map(|period| Lag { period, delay, offset: 0 }).collect();
        echoes.extend((until > 0).then_some(Lag::ORIGIN));
        let found = column.lags.iter().map(|&lag| Lag::fixed(lag));

        let mut factors = Vec::new();
        match &self.history.schema.predictors[column.index].kind {
            Kind::Categorical(names) => {
                let lags = [latest(0)]
                    .into_iter()
                    .chain(found)
                    .chain(echoes.first().copied().filter(|_| names.len() <= 8));
                for lag in lags.take(if column.depth == Depth::Full { 3 } else { 1 }) {
                    factors.extend(
                        (0..names.len())
                            .map(|code| read(Smooth::Raw, lag).shaped(Shape::Equals(code as f64))),
                    );
                }
            }
            _ if column.depth == Depth::Light => {
                factors.extend(
                    [latest(0)].into_iter().chain(found).chain(echoes).map(|lag| read(Smooth::Raw, lag)),
                );
                factors.extend(outward_hinges(
                    factors[0],
                    &knots(&self.history.predictors[column.index], rows, &[0.3, 0.7]),
                ));
            }
            _ => {
                let span = main.max(8);
                let (quick, slow) = (Smooth::Ema(span / 4 + 1), Smooth::Ema(span));
                let near = if is_known { &[0, 1, 2, 3, -1, -2][..] } else { &[0, 1, 2, 3] };
                let lags = near.iter().map(|&back| latest(back)).chain(found).chain(echoes.iter().copied());
                factors.extend(lags.map(|lag| read(Smooth::Raw, lag)));
                let averages = [
                    quick,
                    slow,
                    Smooth::Ema(4 * span),
                    Smooth::Sma(span / 2),
                    Smooth::Sma(span),
                    Smooth::Sma(7 * span),
                ];
                factors.extend(averages.map(|smooth| read(smooth, latest(0))));
                factors.extend(column.windows.iter().map(|&window| read(Smooth::Sma(window), latest(0))));
                if is_known {
                    factors.push(read(Smooth::Sma(2 * (span / 8) + 1), Lag::fixed(-(span as i32) / 8)));
                    factors.extend(echoes.iter().flat_map(|&lag| [read(quick, lag), read(slow, lag)]));
                    let typical = [3, 20].map(|seasons| Smooth::SeasonalEma { period: main, seasons });
                    factors.extend(typical.map(|smooth| read(smooth, Lag::seasonal(main, 0))));
                }
                let values = &self.history.predictors[column.index];
                let (fine, coarse) =
                    (knots(values, rows, &FINE), knots(values, rows, &[0.15, 0.4, 0.6, 0.85]));
                let hinges = fine.iter().flat_map(|&knot| [Shape::Above(knot), Shape::Below(knot)]);
                let now = factors[0];
                if is_known {
                    factors.extend(hinges.map(|shape| now.shaped(shape)));
                    let around = read(Smooth::Sma(2 * (span / 8) + 1), Lag::fixed(-(span as i32) / 8));
                    factors.extend(outward_hinges(around, &coarse));
                    let bent = [read(quick, Lag::NOW), read(slow, Lag::NOW)].into_iter();
                    let bent = bent.chain(
                        echoes
                            .iter()
                            .map(|&lag| read(if lag == Lag::ORIGIN { quick } else { Smooth::Raw }, lag)),
                    );
                    factors.extend(bent.flat_map(|factor| outward_hinges(factor, &coarse)));
                } else {
                    factors.extend(outward_hinges(now, &coarse));
                }
                let best_lag = column.lags.first().map(|&lag| read(Smooth::Raw, Lag::fixed(lag)));
                factors.extend(best_lag.into_iter().flat_map(|factor| outward_hinges(factor, &coarse)));
            }
        }
        terms.extend(factors.into_iter().map(Term::Single));
    }

    fn calendar(&self, terms: &mut Vec<Term>) {
        let (grid, seasons) = (&self.history.schema.grid, self.profile.seasons);
        let at = |source: Source, lag: Lag| Factor::new(source, Smooth::Raw, lag);
        let mut factors = Vec::new();
        let days = grid.per_day().map_or(0, |day| self.history.rows() / day);
        if let Some(day) = grid.per_day().filter(|_| days >= 10) {
            let (day, week) = (day as u32, grid.per_week().unwrap_or(7 * day) as u32);
            let weekday = at(Source::Weekday, Lag::NOW);
            factors.extend((0..7).map(|name| weekday.shaped(Shape::Equals(f64::from(name)))));
            factors.extend((0..6).map(|name| weekday.shaped(Shape::AtMost(f64::from(name)))));
            let yesterday = Lag::fixed(day as i32);
            factors.extend([3.0, 4.0].map(|name| at(Source::Weekday, yesterday).shaped(Shape::AtMost(name))));
            if self.history.has_holidays() {
                let lags =
                    [Lag::NOW, yesterday, Lag::fixed(-(day as i32)), Lag::ORIGIN, Lag::seasonal(week, 0)];
                let lags = lags.into_iter().chain([Lag::seasonal(day, 0), Lag::seasonal(day, day as i32)]);
                factors.extend(lags.flat_map(|lag| [at(Source::DayOff, lag), at(Source::Holiday, lag)]));
            }
            if day == 1 && days > 180 {
                let (date, found) =
                    (at(Source::DayOfMonth, Lag::NOW), unusual_dates(self.history, week as usize));
                let steps = [5.0, 15.0, 24.0].into_iter().filter(|_| !found.is_empty());
                factors.extend(found.iter().map(|&day| match day {
                    MONTH_END => at(Source::DayOfMonth, Lag::fixed(-1)).shaped(Shape::Equals(1.0)),
                    day => date.shaped(Shape::Equals(day as f64)),
                }));
                factors.extend(steps.map(|day| date.shaped(Shape::AtMost(day))));
            }
            if days > 300 {
                let lags = [Lag::NOW, Lag::seasonal(seasons.main, 0), Lag::seasonal(week, 0)];
                factors.extend(lags.map(|lag| at(Source::YearEnd, lag)));
            }
        }
        if self.history.spans_years() && grid.per_year().is_some_and(|steps| steps > 3.0) {
            factors.extend(
                (1..12).map(|month| at(Source::Month, Lag::NOW).shaped(Shape::AtMost(f64::from(month)))),
            );
        }
        // A line through a wandering level would only mislead, where recent values can give the level.
        let has_level = self.options.target_offsets && self.options.uses(Dictionary::TimeOffsets);
        factors.extend((self.profile.steady_trend || !has_level).then(|| self.trend()));
        terms.extend(factors.into_iter().map(Term::Single));
    }

    fn trend(&self) -> Factor {
        let at = |source: Source| Factor::new(source, Smooth::Raw, Lag::NOW);
        let origin = self.history.timeline.moments[self.history.origin()];
        match self.history.schema.grid.step_seconds() {
            Some(_) => {
                let origin = 24.0 * f64::from(origin.day) + f64::from(origin.second) / 3600.0;
                at(Source::Clock).shaped(Shape::Since { origin, unit: 24.0 })
            }
            None => {
                at(Source::Position).shaped(Shape::Since { origin: self.profile.origin as f64, unit: 1.0 })
            }
        }
    }

    fn waves(&self, terms: &mut Vec<Term>) {
        let step_hours =
            self.history.schema.grid.step_seconds().map_or(f64::INFINITY, |seconds| seconds / 3600.0);
        let span_hours = step_hours * self.history.rows() as f64;
        let pair = |source: Source, period: f64| {
            [Shape::Sin(period), Shape::Cos(period)]
                .map(|shape| Factor::new(source, Smooth::Raw, Lag::NOW).shaped(shape))
        };
        // Each period with its harmonics, of which some are the Periodic dictionary's own.
        let mut cycles: Vec<(Source, f64, f64, u32, &[u32])> = Vec::new();
        if !self.profile.daily_cycle && span_hours > 48.0 {
            cycles.push((Source::Clock, 24.0, step_hours, 6, &[1, 2, 4]));
        }
        if span_hours > 336.0 {
            cycles.push((
                Source::Clock,
                168.0,
                step_hours,
                if self.profile.daily_cycle { 1 } else { 3 },
                &[1],
            ));
        }
        if self.history.spans_years() {
            cycles.push((Source::Clock, HOURS_A_YEAR, step_hours, 4, &[1]));
        }
        if !step_hours.is_finite() {
            cycles.push((Source::Position, f64::from(self.profile.seasons.main), 1.0, 4, &[1]));
        }
        cycles
            .extend(self.profile.periods.iter().map(|&period| (Source::Position, period, 1.0, 1, &[1][..])));
        for (source, period, step, harmonics, periodic) in cycles {
            for harmonic in (1..=harmonics).filter(|&harmonic| period / f64::from(harmonic) > 1.99 * step) {
                let is_periodic = periodic.contains(&harmonic) && self.options.uses(Dictionary::Periodic);
                // At two steps a period, one of the pair would be all but 0, and the other is a seasonal flag.
                if period / f64::from(harmonic) > 2.1 * step {
                    terms.extend(pair(source, period / f64::from(harmonic)).map(|wave| match is_periodic {
                        true => Term::Single(wave),
                        false => Term::Fourier { period, waves: vec![(wave, 1.0)] },
                    }));
                }
            }
        }
    }
}

const FINE: [f64; 9] = [0.05, 0.15, 0.27, 0.39, 0.5, 0.61, 0.73, 0.85, 0.95];

/// Quantiles of the values at the training rows that lie strictly inside their range.
fn knots(values: &[f64], rows: &[Rows], levels: &[f64]) -> Vec<f64> {
    let every = spacing(rows.iter().map(Rows::len).sum(), 200);
    let sampled = rows.iter().flat_map(|rows| rows.every(every)).filter_map(|row| values.get(row));
    let mut sample: Vec<f64> = sampled.copied().filter(|value| !value.is_nan()).collect();
    if sample.len() < 30 {
        return Vec::new();
    }
    sample.sort_unstable_by(f64::total_cmp);
    let spread = deviation(&sample);
    let mut knots: Vec<f64> =
        levels.iter().map(|level| tidy(sample[(level * sample.len() as f64) as usize], spread)).collect();
    knots.retain(|&knot| sample[0] < knot && knot < sample[sample.len() - 1]);
    knots.dedup();
    knots
}

/// Hinges that are 0 in the middle of the range and grow towards its ends.
fn outward_hinges(factor: Factor, knots: &[f64]) -> impl Iterator<Item = Factor> {
    let shape = |(at, &knot): (usize, &f64)| {
        if at < knots.len() / 2 { Shape::Below(knot) } else { Shape::Above(knot) }
    };
    knots.iter().enumerate().map(shape).map(move |shape| factor.shaped(shape))
}

fn long_target(Seasons { main, long }: Seasons) -> Vec<Factor> {
    let span = main.max(8);
    let raw = |lag: Lag| Factor::target(Smooth::Raw, lag);
    let latest = |smooth: Smooth| Factor::target(smooth, Lag::ORIGIN);
    let spacing = (span as usize).div_ceil(12);
    let mut factors: Vec<_> =
        (0..4).chain((4..=span as i32).rev().step_by(spacing)).map(|back| raw(Lag::recent(back))).collect();
    factors.push(latest(Smooth::Sma(main)));
    let windows = [3, span / 2, span, long.unwrap_or(4 * span), 4 * long.unwrap_or(4 * span)];
    factors.extend(
        windows.iter().flat_map(|&window| [latest(Smooth::Sma(window)), latest(Smooth::Ema(window))]),
    );
    factors.push(Factor::target(Smooth::Sma(span), Lag::recent(span as i32)));
    for (period, turns) in [(main, 8), (long.unwrap_or(1), 4)].into_iter().filter(|(period, _)| *period > 1) {
        let seasonal = |turn: u32, shift: i32| Lag::seasonal(period, (turn * period) as i32 + shift);
        factors.extend((0..turns).map(|turn| raw(seasonal(turn, 0))));
        factors.extend([-2, -1, 1, 2].map(|shift| raw(seasonal(0, shift))));
        for seasons in [3, 7, 20] {
            factors.push(Factor::target(Smooth::SeasonalEma { period, seasons }, seasonal(0, 0)));
        }
        for (seasons, window) in [(1, 1), (7, 1), (7, span / 4), (7, span)] {
            factors.push(latest(Smooth::Surprise { period, seasons, window }));
        }
        factors.push(Factor::target(Smooth::Sma(2 * (span / 8) + 1), seasonal(0, -(span as i32) / 8)));
    }
    if let Some(week) = long {
        factors.extend([-1, 1].map(|shift| raw(Lag::seasonal(main, main as i32 + shift))));
        factors.push(Factor::target(Smooth::Sma(main), Lag::recent(week as i32)));
        factors.push(Factor::target(Smooth::Sma(main), Lag::recent((week - main) as i32)));
    }
    factors
}

/// The same for every series of these seasons, so that one pooled model can serve them all.
pub fn short_target(seasons: Seasons) -> Vec<Factor> {
    let Seasons { main, long } = seasons;
    let raw = |lag: Lag| Factor::target(Smooth::Raw, lag);
    let mut factors: Vec<_> = (0..4).map(|back| raw(Lag::recent(back))).collect();
    factors.extend(smoother_factors(seasons));
    factors.extend(
        [main, main.max(2) * 2, 4 * main.max(2)]
            .map(|window| Factor::target(Smooth::Sma(window), Lag::ORIGIN)),
    );
    for period in [main, long.unwrap_or(1)].into_iter().filter(|period| *period > 1) {
        let turns = if long.is_some_and(|long| long != period) { 7 } else { 3 };
        factors.extend((1..turns).map(|turn| raw(Lag::seasonal(period, (turn * period) as i32))));
        factors.extend([-1, 1].map(|shift| raw(Lag::seasonal(period, shift))));
        factors.push(Factor::target(Smooth::Sma(3), Lag::seasonal(period, -1)));
        factors.push(Factor::target(Smooth::Sma(main), Lag::recent(period as i32)));
    }
    factors
}

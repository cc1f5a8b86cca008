//! Classical smoothers, written in the Zoo's own terms: naive, exponential, Theta, Holt and Holt-Winters.

use crate::features::{Factor, Lag, Shape, Smooth, Term};
use crate::stats::Seasons;

/// The windows of the level, each about three times the last.
const WINDOWS: [u32; 6] = [1, 2, 4, 9, 24, 72];
/// How many seasons the quick and the steady seasonal index average.
const QUICK_INDEX: u32 = 5;
const STEADY_INDEX: u32 = 24;
/// How many seasons a repeated season averages.
const REPEATED_SEASONS: [u32; 3] = [1, 3, 9];
/// The share of a recent slope that each step keeps.
const DAMPING: f64 = 0.75;
/// The steps over which the very latest slope is taken, and the share of it that each step keeps.
const LOCAL_SPAN: u32 = 6;
const LOCAL_DAMPING: f64 = 0.88;
/// A level that all but stands still, as a slow seller's rate does.
const STILL_WINDOW: u32 = 300;
/// The share of the seasonal index that is kept where it is shrunk, as a noisy one should be.
const SHRUNK_INDEX: f64 = 0.6;

/// One of `Smoothers::factors`, by index, times a coefficient.
#[derive(Clone, Copy, Default)]
pub struct Piece {
    pub factor: usize,
    pub coefficient: f64,
}

#[derive(Clone, Copy)]
pub struct Smoother {
    /// Unused ones have a coefficient of 0.
    pub pieces: [Piece; 4],
    /// How much of a trend it carries on, from 0 to 1. A few rows cannot vouch for that.
    pub boldness: f64,
    /// The season that it repeats, or 1.
    pub period: u32,
}

/// The smoothers for a kind of series, and the factors that they are made of.
pub struct Smoothers {
    pub factors: Vec<Factor>,
    pub members: Vec<Smoother>,
}

pub fn smoother_factors(seasons: Seasons) -> Vec<Factor> {
    Smoothers::new(seasons, false, usize::MAX).factors
}

/// The terms with which the pool may correct a prior. With the prior, the target and the intercept, those of one season
/// fill two lines of a Gram matrix.
pub fn correcting_factors(seasons: Seasons) -> Vec<Factor> {
    let period = seasons.main;
    let latest = |smooth: Smooth| Factor::target(smooth, Lag::ORIGIN);
    let mut factors: Vec<Factor> =
        (0..3).map(|back| Factor::target(Smooth::Raw, Lag::recent(back))).collect();
    factors.extend(WINDOWS[2..].iter().map(|&window| latest(Smooth::Ema(window))));
    factors.extend([slope(period, 10 * period.max(4), 1.0), slope(period, period.max(3), DAMPING)]);
    if period > 1 {
        let levels = [(STEADY_INDEX, 1), (STEADY_INDEX, 4), (STEADY_INDEX, 24), (QUICK_INDEX, 2)];
        factors.extend(levels.map(|(seasons, window)| latest(Smooth::Level { period, seasons, window })));
        factors.extend([QUICK_INDEX, STEADY_INDEX].map(|seasons| seasonal_index(period, seasons)));
        factors.extend(
            [-1, 1, period as i32].map(|shift| Factor::target(Smooth::Raw, Lag::seasonal(period, shift))),
        );
        factors.push(Factor::target(Smooth::Sma(period), Lag::recent(period as i32)));
    }
    for period in [Some(period), seasons.long].into_iter().flatten().filter(|period| *period > 1) {
        factors.extend(REPEATED_SEASONS.map(|seasons| typical(period, seasons)));
        let surprises = [(1, 1), (1, 4), (3, 1), (3, 4), (3, 16), (9, 4)];
        factors
            .extend(surprises.map(|(seasons, window)| latest(Smooth::Surprise { period, seasons, window })));
    }
    factors
}

/// Of the mean of `period` steps, over `span`, carried on with each step keeping the share `keep`.
fn slope(period: u32, span: u32, keep: f64) -> Factor {
    Factor::target(Smooth::Slope { period, span }, Lag::ORIGIN).shaped(Shape::Carried(keep))
}

fn seasonal_index(period: u32, seasons: u32) -> Factor {
    Factor::target(Smooth::Season { period, seasons }, Lag::seasonal(period, -(period as i32 / 2)))
}

/// The value at the same place in the period, averaged over so many seasons.
fn typical(period: u32, seasons: u32) -> Factor {
    let smooth = if seasons == 1 { Smooth::Raw } else { Smooth::SeasonalEma { period, seasons } };
    Factor::target(smooth, Lag::seasonal(period, 0))
}

impl Piece {
    fn times(self, share: f64) -> Self {
        Self { coefficient: share * self.coefficient, ..self }
    }
}

impl Smoothers {
    pub fn new(seasons: Seasons, steady_trend: bool, rows: usize) -> Self {
        let mut all = Self { factors: Vec::with_capacity(48), members: Vec::with_capacity(160) };
        let period = seasons.main;
        // Means over a period would use up the rows that show a line's slope.
        let averaged = if steady_trend && rows < 3 * period as usize { 1 } else { period };
        let long_run = slope(averaged, 10 * period.max(4), 1.0);
        let (drift, recent) = (all.piece(long_run), all.piece(slope(averaged, period.max(3), DAMPING)));
        let trends = [Piece::default(), drift.times(0.5), drift, recent];
        // Without a season to average out, the latest slope can be fresher.
        let local = if period > LOCAL_SPAN { all.piece(slope(2, LOCAL_SPAN, LOCAL_DAMPING)) } else { recent };
        let still = all.piece(Factor::target(Smooth::Ema(STILL_WINDOW), Lag::ORIGIN));
        all.add(&[still], 0.0);
        for window in WINDOWS {
            let plain = all.piece(Factor::target(
                if window == 1 { Smooth::Raw } else { Smooth::Ema(window) },
                Lag::ORIGIN,
            ));
            all.add_with_trends(&[plain], &[trends[0], trends[1], trends[2], local]);
            // A level that hardly moves has a season that hardly does.
            let indexes =
                if window <= WINDOWS[3] { &[QUICK_INDEX, STEADY_INDEX][..] } else { &[STEADY_INDEX] };
            for &seasons in indexes.iter().filter(|_| period > 1) {
                let level = all.piece(Factor::target(Smooth::Level { period, seasons, window }, Lag::ORIGIN));
                let index = all.piece(seasonal_index(period, seasons));
                all.add_with_trends(&[level, index], &trends);
                if seasons == STEADY_INDEX {
                    all.add_with_trends(
                        &[
                            level.times(SHRUNK_INDEX),
                            index.times(SHRUNK_INDEX),
                            plain.times(1.0 - SHRUNK_INDEX),
                        ],
                        &trends,
                    );
                }
            }
        }
        for period in [Some(period), seasons.long].into_iter().flatten().filter(|period| *period > 1) {
            // Past one period these members would only repeat themselves.
            let beyond =
                all.piece(long_run.shaped(Shape::Beyond(period))).times(if steady_trend { 1.0 } else { 0.5 });
            all.add_seasonal_repeats(period, beyond);
        }
        all
    }

    pub fn terms(&self) -> Vec<Term> {
        self.factors.iter().map(|&factor| factor.into()).collect()
    }

    /// The typical value at the same place in the period, moved by how far the latest values lay from theirs.
    fn add_seasonal_repeats(&mut self, period: u32, beyond: Piece) {
        for seasons in REPEATED_SEASONS {
            let typical = self.piece(typical(period, seasons));
            self.add(&[typical], 0.0);
            for window in [1, 4, 16] {
                let surprise =
                    self.piece(Factor::target(Smooth::Surprise { period, seasons, window }, Lag::ORIGIN));
                for share in [0.5, 1.0] {
                    self.add(&[typical, surprise.times(share), beyond.times(share)], share);
                }
            }
        }
    }

    fn add_with_trends(&mut self, pieces: &[Piece], trends: &[Piece]) {
        for trend in trends {
            self.add(pieces, trend.coefficient).pieces[3] = *trend;
        }
    }

    fn add(&mut self, given: &[Piece], boldness: f64) -> &mut Smoother {
        let mut pieces = [Piece::default(); 4];
        pieces[..given.len()].copy_from_slice(given);
        let period = given.iter().map(|piece| self.factors[piece.factor].lag.period).max().unwrap_or(1);
        self.members.push(Smoother { pieces, boldness, period });
        self.members.last_mut().expect("one was just added")
    }

    fn piece(&mut self, factor: Factor) -> Piece {
        let place = self
            .factors
            .iter()
            .position(|known| known.signal == factor.signal && *known == factor)
            .unwrap_or_else(|| {
                self.factors.push(factor);
                self.factors.len() - 1
            });
        Piece { factor: place, coefficient: 1.0 }
    }
}

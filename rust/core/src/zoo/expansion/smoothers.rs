//! Classical smoothers, written in the Zoo's own terms.

use crate::features::{Factor, Lag, Shape, Smooth, Term};
use crate::stats::Seasons;

const WINDOWS: [u32; 6] = [1, 2, 4, 9, 24, 72];
/// How many seasons the quick and the steady seasonal index average.
const INDEX_SEASONS: [u32; 2] = [5, 24];
/// The share of a recent slope that each step keeps.
const DAMPING: f64 = 0.75;

/// Up to four of `factors`, by index, with their coefficients.
pub type Member = [(usize, f64); 4];
const NOTHING: (usize, f64) = (0, 0.0);

/// The members for a kind of series, and the terms that they are made of.
pub struct Members {
    pub factors: Vec<Factor>,
    pub members: Vec<Member>,
}

pub fn smoother_factors(seasons: Seasons) -> Vec<Factor> {
    Members::new(seasons, false, usize::MAX).factors
}

impl Members {
    pub fn new(seasons: Seasons, steady_trend: bool, rows: usize) -> Self {
        let mut all = Self { factors: Vec::new(), members: Vec::new() };
        let period = seasons.main;
        // Means over a period would use up the rows that show a line's slope.
        let averaged = if steady_trend && rows < 3 * period as usize { 1 } else { period };
        let slope = |span: u32, keep: f64| {
            Factor::target(Smooth::Slope { period: averaged, span }, Lag::ORIGIN).shaped(Shape::Carried(keep))
        };
        let drift = all.place(slope(10 * period.max(4), 1.0));
        let recent = all.place(slope(period.max(3), DAMPING));
        let trends = [NOTHING, (drift, 0.5), (drift, 1.0), (recent, 1.0)];
        for window in WINDOWS {
            let plain = if window == 1 { Smooth::Raw } else { Smooth::Ema(window) };
            let plain = all.place(Factor::target(plain, Lag::ORIGIN));
            all.members.extend(trends.map(|trend| [(plain, 1.0), trend, NOTHING, NOTHING]));
            for seasons in INDEX_SEASONS.into_iter().filter(|_| period > 1) {
                let level = all.place(Factor::target(Smooth::Level { period, seasons, window }, Lag::ORIGIN));
                let index = Lag::seasonal(period, -(period as i32 / 2));
                let index = all.place(Factor::target(Smooth::Season { period, seasons }, index));
                all.members.extend(trends.map(|trend| [(level, 1.0), (index, 1.0), trend, NOTHING]));
                if seasons == INDEX_SEASONS[1] {
                    all.members.extend(trends.map(|trend| [(level, 0.6), (index, 0.6), (plain, 0.4), trend]));
                }
            }
        }
        for period in [period, seasons.long.unwrap_or(1)].into_iter().filter(|period| *period > 1) {
            // Past one period these members would only repeat themselves.
            let beyond = all.place(all.factors[drift].shaped(Shape::Beyond(period)));
            let beyond = (beyond, if steady_trend { 1.0 } else { 0.5 });
            for seasons in [1, 3, 9] {
                let typical =
                    if seasons == 1 { Smooth::Raw } else { Smooth::SeasonalEma { period, seasons } };
                let typical = (all.place(Factor::target(typical, Lag::seasonal(period, 0))), 1.0);
                all.members.push([typical, NOTHING, NOTHING, NOTHING]);
                for window in [1, 4, 16] {
                    let surprise =
                        all.place(Factor::target(Smooth::Surprise { period, seasons, window }, Lag::ORIGIN));
                    all.members
                        .extend([0.5, 1.0].map(|share| {
                            [typical, (surprise, share), (beyond.0, beyond.1 * share), NOTHING]
                        }));
                }
            }
        }
        all
    }

    fn place(&mut self, factor: Factor) -> usize {
        self.factors.push(factor);
        self.factors.len() - 1
    }

    pub fn terms(&self) -> Vec<Term> {
        self.factors.iter().map(|&factor| factor.into()).collect()
    }
}

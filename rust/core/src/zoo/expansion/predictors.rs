//! Candidates from one predictor.

use super::screening::Screened;
use super::target::{LEAST_SPAN, around};
use crate::features::{Factor, Lag, Shape, Smooth, Variable};
use crate::stats::{Seasons, deviation, tidy};

/// The quantiles at which hinges bend: for a known value, for its lags and averages, and for a lesser predictor.
const FINE: [f64; 11] = [0.01, 0.05, 0.15, 0.27, 0.39, 0.5, 0.61, 0.73, 0.85, 0.95, 0.99];
const COARSE: [f64; 6] = [0.02, 0.15, 0.4, 0.6, 0.85, 0.98];
const ROUGH: [f64; 2] = [0.3, 0.7];
/// A knot needs so many rows of the history on each side.
pub(super) const ROWS_BESIDE_A_KNOT: f64 = 30.0;
/// With more categories, a column gets no flags at the target's seasonal lag.
const FEW_CATEGORIES: usize = 8;

/// A predictor, as a block of situations will know it.
pub(super) struct PredictorTerms<'a> {
    pub screened: &'a Screened,
    pub seasons: Seasons,
    pub rows: usize,
    /// 0 where a step is longer.
    pub steps_per_hour: u32,
    /// Its last value, in steps from the origin.
    pub until: i32,
    /// Whether that is at or after the block's last step.
    pub is_known: bool,
    /// Some of its values in the block's rows, rising.
    pub sample: Vec<f64>,
}

impl PredictorTerms<'_> {
    fn read(&self, smooth: Smooth, lag: Lag) -> Factor {
        Factor::new(Variable::Predictor(self.screened.index as u32), smooth, lag)
    }

    fn raw(&self, lag: Lag) -> Factor {
        self.read(Smooth::Raw, lag)
    }

    /// So many steps before the freshest value that will exist.
    fn latest(&self, back: i32) -> Lag {
        if self.is_known { Lag::fixed(back) } else { Lag { period: 1, delay: -self.until, offset: back } }
    }

    /// The rows that the target's own lags read. A model that has those must take out what the predictor did there.
    fn target_lags(&self) -> Vec<Lag> {
        let periods =
            [self.seasons.main, self.seasons.long.unwrap_or(1)].into_iter().filter(|period| *period > 1);
        let mut lags: Vec<Lag> =
            periods.map(|period| Lag { period, delay: (-self.until).max(0), offset: 0 }).collect();
        if self.until > 0 {
            lags.push(Lag::ORIGIN);
        }
        lags
    }

    /// The freshest value, and the lags that screening found.
    fn own_lags(&self) -> impl Iterator<Item = Lag> {
        [self.latest(0)].into_iter().chain(self.screened.lags.iter().map(|&lag| Lag::fixed(lag)))
    }

    pub fn categories(&self, count: usize, is_leading: bool) -> Vec<Factor> {
        let seasonal = self.target_lags().first().copied().filter(|_| count <= FEW_CATEGORIES);
        let lags = self.own_lags().chain(seasonal).take(if is_leading { 3 } else { 1 });
        lags.flat_map(|lag| (0..count).map(move |code| self.raw(lag).shaped(Shape::Equals(code as f64))))
            .collect()
    }

    pub fn few_terms(&self) -> Vec<Factor> {
        let mut factors: Vec<Factor> =
            self.own_lags().chain(self.target_lags()).map(|lag| self.raw(lag)).collect();
        factors.extend(self.outward_hinges(factors[0], &ROUGH));
        factors
    }

    pub fn all_terms(&self) -> Vec<Factor> {
        let (span, freshest) = (self.seasons.main.max(LEAST_SPAN), self.latest(0));
        let near = [1, 2, 3, -1, -2]
            .into_iter()
            .filter(|back| *back > 0 || self.is_known)
            .map(|back| self.latest(back));
        let lags = self.own_lags().chain(near).chain(self.target_lags());
        let mut factors: Vec<Factor> = lags.map(|lag| self.raw(lag)).collect();
        let (quick, slow) = (Smooth::Ema(span / 4 + 1), Smooth::Ema(span));
        let mut averages = vec![quick, slow, Smooth::Ema(4 * span)];
        averages.extend(self.screened.windows.iter().map(|&window| Smooth::Sma(window)));
        factors.extend(averages.into_iter().map(|smooth| self.read(smooth, freshest)));
        if let Some(&lag) = self.screened.lags.first() {
            factors.extend(self.outward_hinges(self.raw(Lag::fixed(lag)), &COARSE));
        }
        if !self.is_known {
            factors.extend(self.outward_hinges(self.raw(freshest), &COARSE));
            return factors;
        }
        let centred = self.read(around(span), Lag::fixed(-(span as i32) / 8));
        factors.push(centred);
        let mut bent = vec![centred, self.read(quick, Lag::NOW), self.read(slow, Lag::NOW)];
        if self.steps_per_hour > 1 {
            // Readings within an hour jitter, and a steep hinge of them would make the forecast jagged.
            factors.extend(
                self.outward_hinges(self.read(Smooth::Sma(2 * self.steps_per_hour), Lag::NOW), &FINE),
            );
            factors.extend(self.outward_hinges(self.raw(Lag::NOW), &ROUGH));
        } else {
            factors.extend(self.outward_hinges(self.raw(Lag::NOW), &FINE));
        }
        if self.seasons.main > 1 {
            bent.push(self.raw(Lag::seasonal(self.seasons.main, 0)));
        }
        factors.extend(bent.into_iter().flat_map(|factor| self.outward_hinges(factor, &COARSE)));
        factors
    }

    /// Quantiles of the values above the least, where a column such as rain mostly rests.
    fn knots(&self, levels: &[f64]) -> Vec<f64> {
        let [least, .., greatest] = self.sample[..] else { return Vec::new() };
        let above = &self.sample[self.sample.partition_point(|value| *value == least)..];
        if above.is_empty() {
            return Vec::new();
        }
        let rows = (self.rows * above.len()) as f64 / self.sample.len() as f64;
        let levels = levels.iter().filter(|level| level.min(1.0 - **level) * rows >= ROWS_BESIDE_A_KNOT);
        let spread = deviation(&self.sample);
        let mut knots: Vec<f64> =
            levels.map(|level| tidy(above[(level * above.len() as f64) as usize], spread)).collect();
        knots.retain(|&knot| least < knot && knot < greatest);
        knots.dedup();
        knots
    }

    /// Hinges that are 0 in the middle of the range and grow towards its ends.
    fn outward_hinges(&self, factor: Factor, levels: &[f64]) -> Vec<Factor> {
        let knots = self.knots(levels);
        let (low, high) = knots.split_at(knots.len() / 2);
        let shapes =
            low.iter().map(|&knot| Shape::Below(knot)).chain(high.iter().map(|&knot| Shape::Above(knot)));
        shapes.map(|shape| factor.shaped(shape)).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_column_that_is_mostly_zero_bends_among_its_other_values() {
        let screened = Screened { index: 0, is_leading: true, lags: Vec::new(), windows: Vec::new() };
        let sample = (-89..=10).map(|rain| f64::from(rain.max(0))).collect();
        let seasons = Seasons { main: 7, long: None };
        let rain = PredictorTerms {
            screened: &screened,
            seasons,
            rows: 3000,
            steps_per_hour: 0,
            until: 1,
            is_known: true,
            sample,
        };
        assert_eq!(rain.knots(&COARSE), [2.0, 5.0, 7.0, 9.0]);
    }
}

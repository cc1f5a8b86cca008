//! Finds a target's trend and seasons, from the target alone and with no dates.
//!
//! They are added one at a time to a regression on the target's last values, as long as they improve it
//! by more than chance. No candidate has a say, so the choice favours none of them.

use super::cycles::{FALSE_ALARMS, strongest_season, strongest_wave};
use super::design::{Design, Factor};
use super::rows::Rows;
use super::terms::Lags;
use crate::Result;
use crate::chronoepilogi::background::Background;
use crate::chronoepilogi::table::{Column, Table};
use crate::regression::tails::chi_squared;
use crate::threads::Job;
use std::f64::consts::PI;
use std::sync::Arc;

/// The trend follows up to 16 cycles over the table. Anything faster counts as a wave.
const MOST_TREND_TERMS: usize = 34;
/// A shorter table has a smoother trend, which leaves the candidates something to explain.
const ROWS_PER_TREND_TERM: usize = 8;
/// A year of days, or a week of half hours. Longer seasons are left to waves, which cost far fewer terms.
const LONGEST_PERIOD: usize = 366;
/// With fewer cycles, a level for each phase would fit most of the noise.
const FEWEST_CYCLES: usize = 3;
/// Of seasons and waves together. The model tests allow for what any further ones leave.
const MOST_CYCLES: usize = 8;
/// So many of the target's lags follow a series that wanders smoothly, which then needs no trend.
const MOST_OWN_LAGS: usize = 3;

/// Terms of the background that come together.
#[derive(Clone)]
enum Part {
    Curves(Vec<Arc<[f64]>>),
    Season(usize),
}

impl Part {
    fn terms(&self, table: &Table) -> Vec<Lags> {
        match self {
            Self::Curves(curves) => curves.iter().map(|curve| Lags::of_curve(table, curve.clone())).collect(),
            Self::Season(period) => vec![Lags::of_season(table, *period)],
        }
    }
}

/// The target on its own last values. The parts of the background are its series.
struct Autoregression<'a> {
    table: Table<'a>,
    design: Design,
    factor: Factor,
}

impl<'a> Autoregression<'a> {
    fn new(target: &'a [f64], lags: usize, job: &Job) -> Result<Self> {
        let target = Column::new(target, None, 1..1 + lags.max(1));
        let table =
            Table { target, series: Vec::new(), autoregressive: lags > 0, background: Arc::default() };
        let design = Design::new(&table, Rows::new(&table, &[], job)?, job)?;
        let factor = design.factor(&[], &Factor::default(), job)?;
        Ok(Self { table, design, factor })
    }

    fn load(&mut self, parts: &[Part], wanted: &[usize], job: &Job) -> Result<()> {
        self.design.load(wanted, |part| parts[part].terms(&self.table), job)
    }

    fn rows(&self) -> usize {
        self.design.rows().count
    }

    fn is_perfect(&self) -> bool {
        self.design.rss(&self.factor) <= self.design.least_rss
    }

    /// The likelihood-ratio statistic of a larger model, which leaves `rss`.
    fn likelihood_ratio(&self, rss: f64) -> f64 {
        self.rows() as f64 * (self.design.rss(&self.factor) / rss.max(self.design.least_rss)).ln()
    }

    /// Schwarz's criterion: above 0 if so many more terms are worth what they explain.
    fn worth(&self, rss: f64, terms: usize) -> f64 {
        self.likelihood_ratio(rss) - terms as f64 * (self.rows() as f64).ln()
    }
}

struct Detector<'a> {
    /// Decides what stays.
    judge: Autoregression<'a>,
    /// Their residuals show what to try. One lag shows the season of a series that wanders, and none that
    /// of a short one. More would hide a season without explaining all of it.
    scouts: [Autoregression<'a>; 2],
    /// The trend's terms, the smoothest first, and then each cycle that was tried.
    parts: Vec<Part>,
    trend_terms: usize,
    chosen: Vec<usize>,
    /// How many more terms the models have rows for.
    room: usize,
}

/// Empty where the rows are independent cases.
pub fn find_background(table: &Table, job: &Job) -> Result<Background> {
    if !table.is_sequential() {
        return Ok(Background::default());
    }
    let mut detector = Detector::new(table, job)?;
    for _ in 0..MOST_CYCLES {
        detector.extend_trend(job)?;
        let Some(cycle) = detector.next_cycle(job)? else { break };
        detector.choose(&[cycle], job)?;
    }
    let (mut curves, mut periods) = (Vec::new(), Vec::new());
    for &part in &detector.chosen {
        match &detector.parts[part] {
            Part::Curves(more) => curves.extend(more.iter().cloned()),
            Part::Season(period) => {
                periods.retain(|shorter| period % shorter != 0);
                periods.push(*period);
            }
        }
    }
    let mut background = Background::new(curves, periods, job)?;
    background.period_of_variance = detector.period_of_variance();
    Ok(background)
}

impl<'a> Detector<'a> {
    fn new(table: &'a Table, job: &Job) -> Result<Self> {
        let target = &*table.target.values;
        let judge = Autoregression::new(target, table.target.lags.len().min(MOST_OWN_LAGS), job)?;
        let trend_terms = MOST_TREND_TERMS.min(judge.rows() / ROWS_PER_TREND_TERM);
        let parts =
            trend(table.len(), trend_terms).into_iter().map(|curve| Part::Curves(vec![curve])).collect();
        // Half of the rows that are to spare stay free for the candidates.
        let room = (table.usable_rows() - table.needed_rows()) / 2;
        let scouts = [Autoregression::new(target, 1, job)?, Autoregression::new(target, 0, job)?];
        Ok(Self { judge, scouts, parts, trend_terms, chosen: Vec::new(), room })
    }

    fn with(&mut self, more: &[usize], job: &Job) -> Result<Factor> {
        let wanted = [&self.chosen, more].concat();
        // The whole trend stays loaded, as each round tries it again.
        let cycles = wanted.iter().copied().filter(|&part| part >= self.trend_terms);
        self.judge.load(&self.parts, &(0..self.trend_terms).chain(cycles).collect::<Vec<_>>(), job)?;
        self.judge.design.factor(&wanted, &self.judge.factor, job)
    }

    fn choose(&mut self, more: &[usize], job: &Job) -> Result<()> {
        let factor = self.with(more, job)?;
        self.room = self.room.saturating_sub(factor.terms.len() - self.judge.factor.terms.len());
        self.judge.factor = factor;
        self.chosen.extend(more);
        Ok(())
    }

    /// Adds as many of the trend's next terms as are worth most. A season that is gone may show more.
    fn extend_trend(&mut self, job: &Job) -> Result<()> {
        if self.judge.is_perfect() {
            return Ok(());
        }
        let unchosen = (0..self.trend_terms).filter(|term| !self.chosen.contains(term));
        let further: Vec<usize> = unchosen.take(self.room).collect();
        let gains = self.with(&further, job)?.gains();
        let mut rss = self.judge.design.rss(&self.judge.factor);
        let (mut best_count, mut best_worth) = (0, 0.0);
        for (gain, count) in gains[self.judge.factor.terms.len()..].iter().zip(1..=further.len()) {
            rss -= gain;
            let worth = self.judge.worth(rss, count);
            if worth > best_worth {
                (best_count, best_worth) = (count, worth);
            }
        }
        self.choose(&further[..best_count], job)
    }

    fn proposals(&mut self, scout: usize, job: &Job) -> Result<Vec<Part>> {
        let scout = &mut self.scouts[scout];
        scout.load(&self.parts, &self.chosen, job)?;
        scout.factor = scout.design.factor(&self.chosen, &scout.factor, job)?;
        let residuals = scout.design.residuals(&scout.factor);
        let longest = LONGEST_PERIOD.min(self.judge.rows() / FEWEST_CYCLES).min(self.room + 1);
        let season = strongest_season(&residuals, longest).map(Part::Season);
        let curves = strongest_wave(&residuals).map(|frequency| wave(scout.table.len(), frequency));
        Ok(season.into_iter().chain(curves.map(Part::Curves)).collect())
    }

    fn period_of_variance(&self) -> Option<usize> {
        let (design, rows) = (&self.judge.design, self.judge.rows());
        let sizes: Vec<f64> = design.residuals(&self.judge.factor).into_iter().map(f64::abs).collect();
        let usual = sizes.iter().sum::<f64>() / rows as f64;
        let excess: Vec<f64> =
            sizes.iter().zip(&design.rows().weights).map(|(size, row)| size - usual * row).collect();
        strongest_season(&excess, LONGEST_PERIOD.min(rows / FEWEST_CYCLES))
    }

    fn next_cycle(&mut self, job: &Job) -> Result<Option<usize>> {
        if self.judge.is_perfect() {
            return Ok(None);
        }
        for scout in 0..self.scouts.len() {
            let proposals = self.proposals(scout, job)?;
            if let Some(part) = self.best_of(proposals, job)? {
                return Ok(Some(part));
            }
        }
        Ok(None)
    }

    /// Of the proposals that improve the model by more than chance, the one that is worth most.
    fn best_of(&mut self, proposals: Vec<Part>, job: &Job) -> Result<Option<usize>> {
        let (mut best, mut best_worth) = (None, f64::NEG_INFINITY);
        for proposal in proposals {
            let part = self.parts.len();
            self.parts.push(proposal);
            let factor = self.with(&[part], job)?;
            let (rss, terms) =
                (self.judge.design.rss(&factor), factor.terms.len() - self.judge.factor.terms.len());
            let log_p = chi_squared(self.judge.likelihood_ratio(rss), terms as f64);
            let beyond_chance = log_p < (FALSE_ALARMS / self.judge.rows() as f64).ln();
            let worth = self.judge.worth(rss, terms);
            if beyond_chance && terms <= self.room && worth > best_worth {
                (best, best_worth) = (Some(part), worth);
            }
        }
        Ok(best)
    }
}

/// A line, a parabola, and cosines of ever more half cycles: `count` curves.
fn trend(rows: usize, count: usize) -> Vec<Arc<[f64]>> {
    let line = ramp(rows);
    let parabola = line.iter().map(|value| value * value).collect();
    let half_cycle: Arc<[f64]> = line.iter().map(|value| (PI / 2.0 * (value + 1.0)).cos()).collect();
    let mut cosines = vec![vec![1.0; rows].into(), half_cycle.clone()];
    // Chebyshev's recurrence is many times faster than a cosine for each value.
    for order in 2..count {
        let earlier = cosines[order - 1].iter().zip(&*cosines[order - 2]).zip(&*half_cycle);
        cosines.push(earlier.map(|((last, before), first)| 2.0 * first * last - before).collect());
    }
    [line, parabola].into_iter().chain(cosines.into_iter().skip(1)).take(count).collect()
}

/// From -1 to 1.
fn ramp(rows: usize) -> Arc<[f64]> {
    (0..rows).map(|row| (2 * row + 1) as f64 / rows as f64 - 1.0).collect()
}

/// A sine and a cosine, each also times the row's number, so that the wave may grow or drift.
fn wave(rows: usize, frequency: f64) -> Vec<Arc<[f64]>> {
    let (sine, cosine): (Vec<f64>, Vec<f64>) =
        (0..rows).map(|row| (frequency * row as f64).sin_cos()).unzip();
    let growing = |curve: &[f64]| curve.iter().zip(&*ramp(rows)).map(|(value, ramp)| value * ramp).collect();
    vec![growing(&sine), growing(&cosine), sine.into(), cosine.into()]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sampling::Stream;

    fn found(shape: impl Fn(f64) -> f64) -> Background {
        let mut stream = Stream::new(0, 0);
        let values: Vec<f64> = (0..700).map(|row| shape(f64::from(row)) + stream.uniform()).collect();
        let table = Table::new(Column::new(values, None, 1..2), Vec::new(), true).unwrap();
        find_background(&table, &Job::default()).unwrap()
    }

    #[test]
    fn each_shape_gets_the_fewest_terms_that_hold_it() {
        assert!(found(|_| 0.0).is_empty());
        let line = found(|row| row / 100.0);
        assert_eq!((line.curves.len(), line.periods), (1, vec![]));
        let pulses = found(|row| 3.0 * f64::from(row % 12.0 == 5.0));
        assert_eq!((pulses.curves.len(), pulses.periods), (0, vec![12]));
        let tide = found(|row| (2.0 * PI * row / 12.42).sin());
        assert_eq!((tide.curves.len(), tide.periods), (4, vec![]));
    }
}

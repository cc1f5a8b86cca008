//! What reconciliation needs of one node's own forecast. It is small, and holds no history.

use crate::Result;
use crate::distribution::{
    Copula, Distribution, How, Marginals, Noted, ORIGINS, Over, Period, Portion, Probabilities, Probability,
    SHARED_TAPES, Source, Totals, each_series, step_rows,
};
use crate::panel::limits::zeros;
use crate::threads::Job;
use serde::{Deserialize, Serialize};
use std::sync::LazyLock;

/// The paths that are reconciled. Each is compared with itself before and after, so a few measure the change well.
pub const PATHS: usize = 32;
/// A normal score is kept in one byte, in these units.
const SCORE_UNIT: f32 = 1.0 / 32.0;

/// The five points of Gauss-Hermite quadrature, between two scores beyond which a step is taken never to fall.
static SCORES: LazyLock<[Probability; 7]> = LazyLock::new(|| {
    [-5.0, -2.856_970, -1.355_626, 0.0, 1.355_626, 2.856_970, 5.0].map(Probability::at_score)
});
const QUADRATURE_WEIGHTS: [f64; 7] = [0.0, 0.011_257, 0.222_076, 0.533_334, 0.222_076, 0.011_257, 0.0];

/// One step's distribution, in brief.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(super) struct Step {
    pub mean: f64,
    /// `Marginals::ordinary_mean`.
    pub ordinary_mean: f64,
    /// The standard deviation.
    pub spread: f64,
    /// What it can be at least and at most, which is within any bounds.
    pub low: f64,
    pub high: f64,
}

impl Step {
    fn new(marginals: &dyn Marginals, at: usize) -> Self {
        let (mean, mut quantiles) = (marginals.mean(at), [0.0; 7]);
        marginals.quantiles(at, &*SCORES, &mut quantiles);
        let inner = quantiles.iter().zip(QUADRATURE_WEIGHTS).filter(|(_, weight)| *weight > 0.0);
        let variance: f64 = inner.map(|(quantile, weight)| weight * (quantile - mean).powi(2)).sum();
        Self {
            mean,
            ordinary_mean: marginals.ordinary_mean(at, mean),
            spread: variance.sqrt(),
            low: quantiles[0].min(mean),
            high: quantiles[6].max(mean),
        }
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Base {
    pub(super) steps: Vec<Step>,
    /// For each step, its score in each path. Empty where no quantile is asked for.
    scores: Vec<[i8; PATHS]>,
    /// `None` where each step is a row of the result.
    periods: Option<Vec<Period>>,
    /// For each row of the result, the mean and the ascending quantiles.
    pub(super) rows: Vec<f64>,
    pub(super) is_whole: bool,
    /// It has no history, so the forecasts of its sums know nothing of it.
    pub(super) is_launch: bool,
}

impl Base {
    pub(super) fn has_rows_of(&self, other: &Self) -> bool {
        let (own, others) = (self.periods.iter().flatten(), other.periods.iter().flatten());
        self.steps.len() == other.steps.len()
            && own.map(|period| &period.steps).eq(others.map(|period| &period.steps))
    }

    /// The steps that a row of the result holds.
    pub(super) fn steps_of(&self, row: usize) -> Vec<Portion> {
        self.periods
            .as_ref()
            .map_or_else(|| vec![Portion { at: row, share: 1.0 }], |periods| periods[row].steps.clone())
    }

    /// `Period::observed`.
    pub(super) fn observed(&self, row: usize) -> f64 {
        self.periods.as_ref().map_or(0.0, |periods| periods[row].observed)
    }

    /// `Period::divisor`.
    pub(super) fn divisor(&self, row: usize) -> f64 {
        self.periods.as_ref().map_or(1.0, |periods| periods[row].divisor)
    }

    /// `Period::value`.
    pub(super) fn value(&self, row: usize, how: How, at_step: impl Fn(usize) -> f64) -> f64 {
        self.periods.as_ref().map_or_else(|| at_step(row), |periods| periods[row].value(how, &at_step))
    }

    /// How far a step lies from its mean in a path, were it normal.
    #[inline(always)]
    pub(super) fn deviation(&self, at: usize, path: usize) -> f64 {
        self.steps[at].spread * f64::from(f32::from(self.scores[at][path]) * SCORE_UNIT)
    }
}

pub struct BaseForecasts {
    pub bases: Vec<Base>,
    /// Each one's `Distribution::ordinary_history`.
    pub ordinary_histories: Vec<Vec<f64>>,
}

/// Each series' forecast, as `reconcile` takes it.
pub fn base_forecasts(
    source: &dyn Source,
    probabilities: &Probabilities,
    over: Option<&Over>,
    job: &Job,
) -> Result<Noted<BaseForecasts>> {
    let (panel, ascending) = (source.panel(), &probabilities.ascending);
    let needs_paths = !ascending.is_empty() || over.is_some_and(|over| !over.how.is_linear());
    let make = |index: usize, distribution: &Distribution| {
        let (key, steps, marginals) = (panel.key(index), panel.steps(index), &*distribution.marginals);
        let brief: Vec<Step> = (0..steps.len()).map(|at| Step::new(marginals, at)).collect();
        let periods = over.map(|over| over.periods(panel, index)).transpose()?;
        let rows = match over.zip(periods.as_ref()) {
            Some((over, periods)) => Totals::new(distribution, key, steps.clone(), over.how)
                .with_means()
                .rows(periods, ascending, job)?,
            None => {
                let mut rows = step_rows(distribution, ascending)?;
                rows.iter_mut()
                    .step_by(probabilities.width())
                    .zip(&brief)
                    .for_each(|(point, step)| *point = step.mean);
                rows
            }
        };
        let mut scores: Vec<[i8; PATHS]> = zeros(if needs_paths { steps.len() } else { 0 })?;
        let mut copula = Copula::new(&distribution.errors, key, steps, &SHARED_TAPES, PATHS);
        for scores in &mut scores {
            scores
                .iter_mut()
                .zip(copula.advance())
                .for_each(|(kept, score)| *kept = (score / SCORE_UNIT).round() as i8);
        }
        let is_launch = panel.is_launch(index);
        let base = Base { steps: brief, scores, periods, rows, is_whole: marginals.is_whole(), is_launch };
        Ok((base, if is_launch { Vec::new() } else { distribution.ordinary_history.clone() }))
    };
    let (mut made, origins) = (Vec::with_capacity(panel.len()), if needs_paths { ORIGINS } else { 0 });
    let notices = each_series(source, origins, probabilities.width(), job, make, |each| made.push(each))?;
    let (bases, ordinary_histories) = made.into_iter().unzip();
    Ok(Noted { result: BaseForecasts { bases, ordinary_histories }, notices })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::distribution::samples::Normal;

    #[test]
    fn a_normal_step_is_summarised_exactly() {
        let step = Step::new(&Normal(10.0), 0);
        assert_eq!([step.mean, step.low, step.high], [10.0, 5.0, 15.0]);
        assert!((step.spread - 1.0).abs() < 1e-4);
    }
}

//! Chooses a series' scale, by how well quick fits on each forecast the target in its own units.

use super::builder::Builder;
use super::history::cleaned;
use super::rows::Rows;
use super::scale::{Scale, ScaleKind};
use super::scouting::shortlist;
use super::situation::Situation;
use super::stats::range;
use crate::features::{Run, Shape, Smooth, Source, Term};
use crate::{Error, Result};
use rayon::prelude::*;

const TRIED_SITUATIONS: usize = 3;
const TRIED_ROWS: usize = 500;
const TRIED_TERMS: usize = 22;
/// Another scale must cut the error by this share, as a linear model is the easiest to read.
const MARGIN: f64 = 0.012;
/// `Scale::Asinh` is tried where some value lies this many of its widths out.
const SPIKE: f64 = 5.0;

impl Builder<'_> {
    /// The builder must be on the linear scale.
    pub fn choose_scale(&mut self) -> Result<()> {
        let (observed, extremes) = (self.history.observed, self.profile.range);
        if let Some(kind) = self.options.scale {
            let unfit = || {
                Error::Data(
                    "it has negative values, which scale=\"log\" and \"sqrt\" cannot take: use \"asinh\""
                        .into(),
                )
            };
            let scale = Scale::fit(kind, observed, extremes);
            let scale = if extremes[0] < 0.0 && kind != ScaleKind::Asinh {
                scale.ok_or_else(unfit)?
            } else {
                scale.unwrap_or(Scale::Linear)
            };
            self.profile.count_unit = self.profile.count_unit.filter(|_| scale == Scale::Linear);
            self.set_scale(scale);
            return Ok(());
        }
        if self.profile.count_unit.is_some() || self.profile.observed_rows < 12 || extremes[0] == extremes[1]
        {
            return Ok(());
        }
        let by_regression = !self.profile.is_short() || !self.screening.predictors.is_empty();
        let trials = if by_regression { self.trials()? } else { Vec::new() };
        let kinds = if by_regression {
            &[ScaleKind::Sqrt, ScaleKind::Log, ScaleKind::Asinh][..]
        } else if self.profile.seasons.main == 1 {
            // With no season to multiply, a logarithm would only make a trend explode.
            &[ScaleKind::Sqrt]
        } else {
            &[ScaleKind::Log]
        };
        let Some(linear) = self.loss(&trials) else { return Ok(()) };
        let margin = if by_regression { MARGIN } else { 0.0 };
        let mut best = (linear * (1.0 - margin), Scale::Linear, self.prior.take());
        for scale in kinds.iter().filter_map(|&kind| Scale::fit(kind, observed, extremes)) {
            // The logarithm bends further the way that the square root does.
            if by_regression && matches!(scale, Scale::Log { .. }) && best.1 == Scale::Linear {
                continue;
            }
            if let Scale::Asinh { centre, width } = scale
                && (extremes[1] - centre).max(centre - extremes[0]) < SPIKE * width
            {
                continue;
            }
            self.job.check()?;
            self.set_scale(scale);
            if let Some(loss) = self.loss(&trials).filter(|loss| *loss < best.0) {
                best = (loss, scale, self.prior.take());
            }
        }
        self.set_scale(best.1);
        self.prior = best.2;
        Ok(())
    }

    fn set_scale(&mut self, scale: Scale) {
        if scale != self.profile.scale {
            (self.profile.scale, self.prior) = (scale, None);
            let actual = self.history.scaled(scale);
            let target = cleaned(actual.clone(), self.profile.seasons.main as usize);
            self.material.replace_target(actual, target);
            self.material.signals.prepare(&self.material.anchor);
        }
    }

    /// A few situations across the plan, each with those of its candidates that are cheap to redo.
    fn trials(&mut self) -> Result<Vec<(Situation, Vec<Term>)>> {
        let rows = |situation: &Situation| self.finder.rows(situation, TRIED_ROWS);
        let varies = |situation: &&Situation| {
            let [low, high] =
                range(&rows(situation).iter().map(|(row, _)| self.history.observed[row]).collect::<Vec<_>>());
            low < high
        };
        let all: Vec<&Situation> = self.plan.blocks.iter().flatten().collect();
        let wanted = if self.profile.daily_cycle { TRIED_SITUATIONS } else { 1 }.min(all.len());
        let spaced = (0..wanted).map(|at| all[all.len() * (3 * at + 2) / (3 * wanted)]).filter(varies);
        let is_cheap = |term: &Term| {
            term.factors().all(|factor| match (factor.signal.source, factor.signal.smooth) {
                (Source::Target, Smooth::Raw | Smooth::SeasonalEma { seasons: 7 | 9, .. }) => {
                    factor.shape == Shape::Linear
                }
                (Source::Target, smooth) => {
                    smooth == Smooth::Sma(self.profile.seasons.main)
                        || smooth == Smooth::Sma(self.profile.seasons.longest())
                }
                _ => true,
            })
        };
        let trial = |situation: &Situation| {
            let mut terms = self.expansion().candidates(&[*situation], &[rows(situation)]);
            terms.retain(is_cheap);
            (*situation, terms)
        };
        let mut trials: Vec<_> = spaced.map(trial).collect();
        self.material.signals.prepare(trials.iter().flat_map(|trial| &trial.1));
        let shorten = |(situation, terms): &mut (Situation, Vec<Term>)| {
            let scout = self.reduction().scout(situation, TRIED_ROWS, terms, None, TRIED_TERMS / 2 + 1)?;
            *terms = shortlist(terms, &[scout], TRIED_TERMS);
            Ok(())
        };
        trials.par_iter_mut().try_for_each(shorten)?;
        Ok(trials)
    }

    fn loss(&mut self, trials: &[(Situation, Vec<Term>)]) -> Option<f64> {
        if trials.is_empty() {
            self.weigh_prior();
            let prior = self.prior.as_ref()?;
            let (rows, season) = (self.history.rows(), self.profile.seasons.main as usize);
            let step = (season.max(4) / 3).clamp(1, rows / 6);
            let row = (2 * season + step).min(rows / 2);
            let forecasts = prior
                .sum(step as u32)
                .evaluate(&self.material.signals, &[Run { row, count: rows - row, step: step as u32 }]);
            return Some(self.miss((row..rows).zip(forecasts)));
        }
        self.material.signals.prepare(trials.iter().flat_map(|trial| &trial.1));
        let loss = |(situation, terms): &(Situation, Vec<Term>)| {
            let rows: Rows = self.finder.rows(situation, TRIED_ROWS);
            let cell = self.reduction().cell(*situation, rows, terms, None);
            let fitted = cell
                .problem
                .actual
                .iter()
                .zip(&cell.pilot.residuals)
                .map(|(actual, residual)| actual - self.material.unit * f64::from(*residual));
            self.miss(cell.problem.rows.iter().map(|(row, _)| row).zip(fitted))
        };

        Some(trials.par_iter().map(loss).collect::<Vec<_>>().into_iter().sum())
    }

    /// The absolute error of forecasts on the current scale, in the target's units. Later rows count more.
    fn miss(&self, forecasts: impl Iterator<Item = (usize, f64)>) -> f64 {
        let [low, high] = self.profile.range;
        let miss = |(row, forecast): (usize, f64)| {
            row as f64
                * (self.history.observed[row] - self.profile.scale.inverse(forecast).max(low).min(high)).abs()
        };
        forecasts.map(miss).filter(|miss| !miss.is_nan()).sum()
    }
}

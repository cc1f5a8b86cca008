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

const TRIED_SITUATIONS: usize = 4;
const TRIED_ROWS: usize = 1000;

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
            return Ok(self.set_scale(scale));
        }
        if self.profile.count_unit.is_some() || self.profile.observed_rows < 12 || extremes[0] == extremes[1]
        {
            return Ok(());
        }
        let by_regression = !self.profile.is_short()
            ||  !self.screening.predictors.is_empty();
        let trials = if by_regression { self.trials()? } else { Vec::new() };
        let kinds = if by_regression {
            &[ScaleKind::Sqrt, ScaleKind::Log, ScaleKind::Asinh][..]
        } else if tune!("skind", 3.0) == 2.0 || (tune!("skind", 3.0) == 3.0 && self.profile.seasons.main == 1)
        {
            &[ScaleKind::Sqrt]
        } else {
            &[ScaleKind::Log]
        };
        let Some(linear) = self.loss(&trials) else { return Ok(()) };
        let margin = if by_regression { tune!("margin", 0.012) } else { tune!("smargin", 0.0) };
        let mut best = (linear * (1.0 - margin), Scale::Linear, self.prior.take());
        for scale in kinds.iter().filter_map(|&kind| Scale::fit(kind, observed, extremes)) {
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
        let wanted =
            if self.profile.daily_cycle { tune!("tried", 3.0) as usize } else { 1 }
                .min(all.len());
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
        super::lap("trial-signals");
        let shorten = |(situation, terms): &mut (Situation, Vec<Term>)| {
            let scout =
                self.reduction().scout(situation, TRIED_ROWS, terms, None, tune!("tsteps", 12.0) as usize)?;
            *terms = shortlist(terms, &[scout], tune!("tkeep", 22.0) as usize);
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
            let step = (season.max(4) / tune!("sstep", 3.0) as usize).clamp(1, rows / 6);
            let row = (2 * season + step).min(rows / 2);
            let forecasts = prior
                .sum(step as u32)
                .evaluate(&self.material.signals, &[Run { row, count: rows - row, step: step as u32 }]);
            return Some(self.miss((row..rows).zip(forecasts)));
        }
        self.material.signals.prepare(trials.iter().flat_map(|trial| &trial.1));
        let loss = |(situation, terms): &(Situation, Vec<Term>)| {
            super::lap("trial-signals");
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

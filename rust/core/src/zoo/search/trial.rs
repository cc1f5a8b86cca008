//! Chooses a series' scale, by how well quick fits on each forecast the target in its own units.

use super::builder::{Builder, new_prior};
use crate::features::{Run, Shape, Smooth, Source, Term};
use crate::stats::range;
use crate::threads::join_if_long;
use crate::zoo::baseline::Prior;
use crate::zoo::reduction::{Reduction, shortlist};
use crate::zoo::series::{Inputs, Profile, Scale, ScaleKind};
use crate::zoo::situations::{Rows, Situation};
use crate::{Error, Result};
use rayon::prelude::*;

const TRIED_SITUATIONS: usize = 3;
const TRIED_ROWS: usize = 500;
const TRIED_TERMS: usize = 22;
/// Another scale must cut the error by this share, as a linear model is the easiest to read.
const MARGIN: f64 = 0.012;
/// In few rows, one scale wins by about this over their square root by chance.
const LUCK: f64 = 0.5;
/// `Scale::Asinh` is tried where some value lies this many of its widths out.
const SPIKE: f64 = 5.0;

type Trial = (Situation, Vec<Term>);

/// A scale that competes with the linear one.
struct Rival<'a> {
    profile: Profile,
    inputs: Inputs<'a>,
    prior: Option<Prior>,
    loss: f64,
}

impl<'a> Builder<'a> {
    /// The builder must be on the linear scale.
    pub fn choose_scale(&mut self) -> Result<()> {
        let (observed, extremes) = (&self.history.observed, self.profile.range);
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
            if scale != Scale::Linear {
                (self.profile, self.inputs) = self.on_scale(scale);
            }
            return Ok(());
        }
        if self.profile.count_unit.is_some() || self.profile.observed_rows < 12 || extremes[0] == extremes[1]
        {
            return Ok(());
        }
        let by_regression = !self.profile.is_short() || !self.screening.predictors.is_empty();
        let fit = |kind: ScaleKind| Scale::fit(kind, observed, extremes);
        let trials = if by_regression { self.trials()? } else { Vec::new() };
        let rows = (trials.len() * TRIED_ROWS.min(self.history.rows() / self.profile.stride())).max(1);
        let margin = if by_regression { MARGIN.max(LUCK / (rows as f64).sqrt()) } else { 0.0 };
        let scales = if by_regression {
            let has_spikes = |scale: &Scale| {
                matches!(*scale, Scale::Asinh { centre, width }
                    if (extremes[1] - centre).max(centre - extremes[0]) >= SPIKE * width)
            };
            [fit(ScaleKind::Sqrt), fit(ScaleKind::Asinh).filter(has_spikes)]
        } else {
            // With no season to multiply, a logarithm would only make a trend explode.
            [fit(if self.profile.seasons.main == 1 { ScaleKind::Sqrt } else { ScaleKind::Log }), None]
        };
        if trials.is_empty() {
            self.weigh_prior();
        }
        self.job.check()?;
        let rival = |scale: Option<Scale>| self.rival(scale?, &trials);
        let (linear, (first, spiky)) = join_if_long(
            self.history.rows(),
            || self.loss(Scale::Linear, &self.inputs, self.prior.as_ref(), &trials),
            || join_if_long(self.history.rows(), || rival(scales[0]), || rival(scales[1])),
        );
        let Some(bar) = linear.map(|loss| loss * (1.0 - margin)) else { return Ok(()) };
        // The logarithm bends further the way that the square root does.
        let bends = by_regression && first.as_ref().is_some_and(|root| root.loss < bar);
        let further = bends.then(|| rival(fit(ScaleKind::Log))).flatten();
        let winners = [first, further, spiky].into_iter().flatten().filter(|rival| rival.loss < bar);
        if let Some(best) = winners.min_by(|one, other| one.loss.total_cmp(&other.loss)) {
            (self.profile, self.inputs, self.prior) = (best.profile, best.inputs, best.prior);
        }
        Ok(())
    }

    fn on_scale(&self, scale: Scale) -> (Profile, Inputs<'a>) {
        let inputs = self.inputs.on_scale(self.history, scale);
        (self.profile.on_scale(scale, &self.history.schema.grid, &inputs.signals.frame.target), inputs)
    }

    fn rival(&self, scale: Scale, trials: &[Trial]) -> Option<Rival<'a>> {
        let (profile, mut inputs) = self.on_scale(scale);
        inputs.signals.prepare(trials.iter().flat_map(|trial| &trial.1));
        let weigh = || new_prior(&profile, self.options, self.plan.steps().1, &mut inputs);
        let prior = trials.is_empty().then(weigh).flatten();
        let loss = self.loss(scale, &inputs, prior.as_ref(), trials)?;
        Some(Rival { profile, inputs, prior, loss })
    }

    /// A few situations across the plan, each with those of its candidates that are cheap to redo.
    fn trials(&mut self) -> Result<Vec<Trial>> {
        let rows = |situation: &Situation| self.finder.rows(situation, TRIED_ROWS);
        let varies = |situation: &&Situation| {
            let [low, high] =
                range(&rows(situation).iter().map(|(row, _)| self.history.observed[row]).collect::<Vec<_>>());
            low < high
        };
        let all: Vec<&Situation> = self.plan.blocks.iter().flatten().collect();
        let wanted = if self.profile.daily_cycle { TRIED_SITUATIONS } else { 1 }.min(all.len());
        let spaced =
            (0..wanted).into_par_iter().map(|at| all[all.len() * (3 * at + 2) / (3 * wanted)]).filter(varies);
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
        self.inputs.signals.prepare(trials.iter().flat_map(|trial| &trial.1));
        let shorten = |(situation, terms): &mut Trial| {
            let scout = self.reduction().scout(situation, TRIED_ROWS, terms, None, TRIED_TERMS / 2 + 1)?;
            *terms = shortlist(terms, &[scout], TRIED_TERMS);
            Ok(())
        };
        trials.par_iter_mut().try_for_each(shorten)?;
        Ok(trials)
    }

    /// That of the trials, or with none, of the prior. `inputs` is on the `scale`.
    fn loss(&self, scale: Scale, inputs: &Inputs, prior: Option<&Prior>, trials: &[Trial]) -> Option<f64> {
        if trials.is_empty() {
            let (rows, season) = (self.history.rows(), self.profile.seasons.main as usize);
            let step = (season.max(4) / 3).max(self.plan.steps().1 as usize / 6).clamp(1, rows / 6);
            let row = (2 * season + step).min(rows / 2);
            let forecasts = prior?
                .sum(step as u32)
                .evaluate(&inputs.signals, &[Run { row, count: rows - row, step: step as u32 }]);
            return Some(self.miss(scale, (row..rows).zip(forecasts)));
        }
        let loss = |(situation, terms): &Trial| {
            let rows: Rows = self.finder.rows(situation, TRIED_ROWS);
            let cell = Reduction { inputs, ..self.reduction() }.cell(*situation, rows, terms, None);
            let fitted = cell
                .problem
                .actual
                .iter()
                .zip(&cell.pilot.residuals)
                .map(|(actual, residual)| actual - inputs.unit * f64::from(*residual));
            self.miss(scale, cell.problem.rows.iter().map(|(row, _)| row).zip(fitted))
        };

        Some(trials.par_iter().map(loss).collect::<Vec<_>>().into_iter().sum())
    }

    /// The absolute error of forecasts on a scale, in the target's units. Later rows count more.
    fn miss(&self, scale: Scale, forecasts: impl Iterator<Item = (usize, f64)>) -> f64 {
        let [low, high] = self.profile.range;
        let miss = |(row, forecast): (usize, f64)| {
            row as f64 * (self.history.observed[row] - scale.inverse(forecast).max(low).min(high)).abs()
        };
        forecasts.map(miss).filter(|miss| !miss.is_nan()).sum()
    }
}

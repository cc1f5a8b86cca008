//! Chooses a series' scale, by how well quick fits forecast the target in its own units.
//!
//! Three scales are tried: the linear one, one that is bent all the way to a logarithm or an asinh, and
//! one halfway. The bend that is taken is a mean of theirs, weighted by their losses, so that a little more
//! data moves it only a little.

use super::{Scaled, Search};
use crate::elementary::ln;
use crate::features::Term;
use crate::stats::{mean, range};
use crate::zoo::options::ScaleKind;
use crate::zoo::reduction::quick_fit;
use crate::zoo::series::{Profile, Scale};
use crate::zoo::situations::Situation;
use crate::{Error, Result};
use rayon::prelude::*;

const BENDS: [f64; 3] = [0.0, 0.5, 1.0];
/// Fewer rows show no bend, and it takes twice as many for it to count in full.
const LEAST_ROWS: usize = 16;
const TRIED_TIMES_OF_DAY: usize = 3;
const TRIED_ROWS: usize = 500;
/// The share by which losses differ by chance, times the square root of the rows.
const LUCK: f64 = 0.25;
/// In such chance differences: where all scales are alike, this much makes the mean bend snap to 0.
const MARGIN: f64 = 2.0;
/// A mean bend this close to an end is taken for that end, so that a clear case gets a plain scale.
const SNAP: f64 = 0.2;
/// Bands are best where errors are of one size at every level. That counts this much beside the forecasts' error.
const EVENNESS: f64 = 0.05;

/// A few terms in one situation.
struct Trial {
    situation: Situation,
    terms: Vec<Term>,
}

/// A row, and its forecast on the scale that is tried.
type Forecast = (usize, f64);

impl<'a> Search<'a, '_> {
    /// `profile` is on the linear scale.
    pub(super) fn on_best_scale(&self, profile: Profile) -> Result<Scaled<'a>> {
        let linear = self.on_own_scale(profile);
        let scale = match self.options.scale {
            Some(kind) => asked_scale(kind, &self.history.observed, linear.profile.range)?,
            None => self.best_scale(&linear),
        };
        self.job.check()?;
        Ok(if scale == Scale::Linear { linear } else { self.on_scale(&linear, scale) })
    }

    fn best_scale(&self, linear: &Scaled<'a>) -> Scale {
        let profile = &linear.profile;
        if profile.count_unit.is_some() || profile.observed_rows < LEAST_ROWS {
            return Scale::Linear;
        }
        let kind = if profile.range[0] < 0.0 { ScaleKind::Asinh } else { ScaleKind::Log };
        let Some(full) = Scale::fit(kind, &self.history.observed, profile.range) else {
            return Scale::Linear;
        };
        // A trend may go on over the horizon at the pace at which it crossed the history's range.
        let growth = (f64::from(self.plan.steps().1) / profile.rows as f64).min(1.0);
        let bent = |bend: f64| full.bent(bend, profile.range, growth);
        let trials = self.trials(profile);
        let try_bend = |bend: f64| {
            let other = (bend > 0.0).then(|| self.on_scale(linear, bent(bend)));
            let series = other.as_ref().unwrap_or(linear);
            let Some(trials) = &trials else {
                let log_slope = |row: usize| ln(series.profile.scale.slope(self.history.observed[row]));
                return self.judging(series).least_loss(log_slope);
            };
            let forecasts: Vec<Forecast> =
                trials.iter().flat_map(|trial| self.by_regression(series, trial)).collect();
            (self.loss(series, &forecasts), forecasts.len())
        };
        let tried: Vec<(f64, usize)> = match trials {
            Some(_) => BENDS.into_par_iter().map(try_bend).collect(),
            None => BENDS.map(try_bend).into(),
        };
        let luck = LUCK / (tried[0].1.max(1) as f64).sqrt();
        // A regression is easiest to read on the linear scale, so another must beat that by more than luck.
        let margin = if trials.is_some() { MARGIN * luck } else { 0.0 };
        let trust = (profile.observed_rows as f64 / LEAST_ROWS as f64 - 1.0).min(1.0);
        bent(trust * mean_bend([tried[0].0 - margin, tried[1].0, tried[2].0], luck))
    }

    /// A few situations across the plan. `None` for a short series with no predictors, whose filters judge the scales.
    fn trials(&self, profile: &Profile) -> Option<Vec<Trial>> {
        let screening = self.screening.as_ref().filter(|_| !profile.is_short() || self.has_predictors())?;
        let all: Vec<&Situation> = self.plan.blocks.iter().flatten().collect();
        let count = all.len().min(if profile.daily_cycle { TRIED_TIMES_OF_DAY } else { 1 });
        let varies = |situation: &Situation| {
            let [low, high] = range(&self.finder.rows(situation, TRIED_ROWS).pick(&self.history.observed));
            low < high
        };
        let spaced = (0..count).map(|place| *all[all.len() * (3 * place + 2) / (3 * count)]).filter(varies);
        // A trend may be steady on some of the scales alone.
        let profile = Profile { steady_trend: true, ..profile.clone() };
        let expansion = self.expansion(&profile, screening);
        Some(spaced.map(|situation| Trial { situation, terms: expansion.essentials(situation) }).collect())
    }

    fn by_regression(&self, series: &Scaled, trial: &Trial) -> Vec<Forecast> {
        let rows = self.finder.rows(&trial.situation, TRIED_ROWS);
        let places: Vec<usize> = rows.iter().map(|(row, _)| row).collect();
        places.into_iter().zip(quick_fit(&series.inputs, rows, &trial.terms)).collect()
    }

    /// The logarithm of the absolute error in the target's units, in which later rows count more, and some of
    /// Laplace's negative log-likelihood of errors that are of one size on the scale.
    fn loss(&self, Scaled { profile, inputs }: &Scaled, forecasts: &[Forecast]) -> f64 {
        let [low, high] = profile.range;
        let (mut error, mut scaled_errors, mut log_slopes) = (0.0, Vec::new(), Vec::new());
        for &(row, forecast) in forecasts.iter().filter(|(row, _)| !inputs.actual[*row].is_nan()) {
            let unscaled = profile.scale.inverse(forecast).max(low).min(high);
            let (miss, slope) =
                ((self.history.observed[row] - unscaled).abs(), profile.scale.slope(unscaled));
            error += row as f64 * miss;
            scaled_errors.push(miss * slope);
            log_slopes.push(ln(slope));
        }
        let floor = 1e-9 * (high - low);
        let likelihood = (mean(&scaled_errors).0 / mean(&log_slopes).0.exp() + floor).ln();
        (error + floor).ln() + EVENNESS * likelihood
    }
}

fn asked_scale(kind: ScaleKind, observed: &[f64], range: [f64; 2]) -> Result<Scale> {
    if range[0] < 0.0 && matches!(kind, ScaleKind::Sqrt | ScaleKind::Log) {
        let cause = "it has negative values, which scale=\"log\" and \"sqrt\" cannot take: use \"asinh\"";
        return Err(Error::Data(cause.into()));
    }
    Ok(Scale::fit(kind, observed, range).unwrap_or(Scale::Linear))
}

/// The mean of `BENDS`, whose weights fall by a factor of e for each `luck` of their losses.
fn mean_bend(losses: [f64; 3], luck: f64) -> f64 {
    let least = losses.into_iter().fold(f64::INFINITY, f64::min);
    let weights = losses.map(|loss| ((least - loss) / luck).exp());
    let bend = weights.iter().zip(BENDS).map(|(weight, bend)| weight * bend).sum::<f64>()
        / weights.iter().sum::<f64>();
    // A hundredth of a bend changes no forecast, and a power that near 0 would lose digits.
    let bend = ((bend - SNAP) / (1.0 - 2.0 * SNAP) * 100.0).round() / 100.0;
    if bend > 0.0 { bend.min(1.0) } else { 0.0 }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_clear_winner_is_taken_as_it_is() {
        assert_eq!(mean_bend([0.0, 1.0, 1.0], 0.01), 0.0);
        assert_eq!(mean_bend([1.0, 0.0, 1.0], 0.01), 0.5);
        assert_eq!(mean_bend([1.0, 1.0, 0.0], 0.01), 1.0);
        assert_eq!(mean_bend([f64::NAN; 3], 0.01), 0.0);
    }

    #[test]
    fn the_bend_has_no_jump_where_one_scale_overtakes_another() {
        let bends: Vec<f64> =
            (-50..=50).map(|lead| mean_bend([0.0, 0.005, f64::from(lead) * 1e-3], 0.01)).collect();
        assert!(bends.windows(2).all(|pair| (0.0..0.05).contains(&(pair[0] - pair[1]))));
        assert_eq!((bends[0], bends[100]), (1.0, 0.0));
    }
}

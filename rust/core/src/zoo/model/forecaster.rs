//! A set of models, run on a history.

use super::adjusted::Adjusted;
use super::forecasts::{Forecasts, Guards, OPEN, StepForecast};
use super::method::{ReadySeries, SeriesModel, rows_ahead};
use super::set::ModelSet;
use crate::Result;
use crate::breaks::OffTimes;
use crate::distribution::{Distribution, ErrorModel, PastErrors};
use crate::error::damaged;
use crate::features::{Run, Signals};
use crate::filters::States;
use crate::panel::Panel;
use crate::simd::vectorised;
use crate::stats::{range, sum_of};
use crate::zoo::options::Options;
use crate::zoo::reduction::ModelKind;
use crate::zoo::series::is_whole;
use std::ops::Range;

pub struct Forecaster<'a> {
    pub model: &'a SeriesModel,
    pub set: &'a ModelSet,
    pub options: &'a Options,
    pub adjusted: &'a Adjusted<'a>,
    pub signals: Signals<'a>,
}

impl<'a> Forecaster<'a> {
    /// Rows that lie `stride` apart are read fastest.
    pub fn new(
        model: &'a SeriesModel,
        set: &'a ModelSet,
        options: &'a Options,
        adjusted: &'a Adjusted<'a>,
        stride: usize,
    ) -> Self {
        let (history, scale) = (&adjusted.history, model.profile.scale);
        let mut signals = history.signals(scale.forward_all(&history.filled), stride);
        if let Some(blend) = &set.blend {
            let observed = scale.where_observed(&signals.frame.target, &history.observed, &history.filled);
            signals.filters = Some(States::new(blend, signals.track(&observed)));
        }
        Self { model, set, options, adjusted, signals }
    }

    /// `rows` are runs of one row each, and `models` is what `ModelSet::assign` gave for them.
    pub fn forecast(&self, rows: &[Run], models: &[usize]) -> Forecasts {
        let Self { model: SeriesModel { profile, .. }, set, adjusted, .. } = self;
        let history = &adjusted.history;
        let off_times =
            if set.has_off_times { history.off_times(profile.seasons) } else { OffTimes::default() };
        let step = |(run, &model): (&Run, &usize)| {
            let restoration = adjusted.restoration(run.row);

            StepForecast {
                model,
                step: run.step,
                sum: 0.0,
                unscaled: 0.0,
                size: 0.0,
                cut: 0.0,
                is_constant: set.models[model].kind == ModelKind::Constant,
                is_closed: off_times.contains(run.row),
                restore: restoration.change,
                relative_error: restoration.relative_error,
                absolute_error: restoration.absolute_error,
                capacity: history.capacities.get(run.row).copied().unwrap_or(1.0),
            }
        };
        let mut steps: Vec<StepForecast> = rows.iter().zip(models).map(step).collect();
        self.each_model(rows, models, |model, places, runs| {
            self.evaluate(model, places, runs, rows, &mut steps)
        });

        let guards = self.guards();
        Forecasts {
            steps,
            errors: set.errors.clone(),
            scale: profile.scale,

            other_level: adjusted.other_level,
            chance_of_zero: adjusted.chance_of_zero,
            level: adjusted.ordinary_level(),
            is_mean: self.model.gives_means,
            is_whole: guards.support[0] == 0.0 && !history.schema.has_shares() && is_whole(&history.recorded),
            guards,
        }
    }

    /// The models' sums alone, on their scale.
    pub fn sums(&self, rows: &[Run], models: &[usize]) -> Vec<f64> {
        let mut sums = vec![0.0; rows.len()];
        self.each_model(rows, models, |model, places, runs| {
            let own = self.set.models[model].sum.evaluate(&self.signals, runs);
            places.iter().zip(own).for_each(|(&place, sum)| sums[place] = sum);
        });
        sums
    }

    /// Calls `each` with a model, the places of its rows, and those rows as few runs.
    fn each_model(&self, rows: &[Run], models: &[usize], mut each: impl FnMut(usize, &[usize], &[Run])) {
        let mut order: Vec<usize> = (0..rows.len()).collect();
        order.sort_by_key(|&place| models[place]);
        for places in order.chunk_by(|&one, &next| models[one] == models[next]) {
            each(
                models[places[0]],
                places,
                &joined(places.iter().map(|&place| rows[place]), self.signals.stride()),
            );
        }
    }

    /// Writes the sum and the size of the error into one model's steps.
    fn evaluate(
        &self,
        model: usize,
        places: &[usize],
        runs: &[Run],
        rows: &[Run],
        steps: &mut [StepForecast],
    ) {
        let model = &self.set.models[model];
        let sums = model.sum.evaluate(&self.signals, runs);
        let mut unscaled = sums.clone();
        if model.kind != ModelKind::Constant {
            vectorised(
                #[inline(always)]
                || self.model.profile.scale.inverse_all(&mut unscaled),
            );
        }
        for (at, &place) in places.iter().enumerate() {
            (steps[place].sum, steps[place].unscaled) = (sums[at], unscaled[at]);
        }
        // The variance of a count follows from its mean.
        let ErrorModel::Continuous(spread) = &*self.set.errors else { return };
        let cuts = model.sum.cuts(&self.signals, runs);
        for (at, &place) in places.iter().enumerate() {
            let Run { row, step, .. } = rows[place];
            let volatility = self
                .signals
                .filters
                .as_ref()
                .and_then(|filters| filters.volatilities.get(row - step as usize));
            steps[place].size = spread.size(&model.errors, step, sums[at], volatility.copied());
            steps[place].cut = cuts.get(at).copied().unwrap_or(0.0);
        }
    }

    fn guards(&self) -> Guards {
        let (history, profile) = (&self.adjusted.history, &self.model.profile);
        let [low, high] = range(&history.observed);
        let support = self.model.support.given(&history.recorded);
        let is_share = history.schema.has_shares() && range(&history.recorded)[1] <= 1.0;
        let floor = if support.is_never_negative { 0.0 } else { OPEN[0] };
        let ceiling = support.ceiling.unwrap_or(if is_share { 1.0 } else { OPEN[1] });
        Guards {
            extremes: [low.min(profile.range[0]), high.max(profile.range[1])],
            rows: profile.rows,
            usual_change: usual_change(&history.filled[2 * history.origin() / 3..]),

            support: if self.options.bounds.is_some() { OPEN } else { [floor, ceiling] },
            bounds: self.options.bounds.unwrap_or(OPEN),
            two_values: support.two_values,
        }
    }

    /// The past rows at `steps` from some origins, each of which is a line of a table and a row of the history. With each
    /// come its model and its cell in that table.
    pub fn forecasts_from(
        &self,
        origins: &[(usize, usize)],
        steps: Range<usize>,
    ) -> (Vec<Run>, Vec<usize>, Vec<usize>) {
        let (history, mut rows, mut models, mut cells) =
            (&self.adjusted.history, Vec::new(), Vec::new(), Vec::new());
        for (column, step) in steps.clone().enumerate() {
            for &(line, origin) in origins.iter().filter(|(_, origin)| origin + step < history.rows()) {
                let run = Run { row: origin + step, count: 1, step: step as u32 };
                let Some(model) = self.set.find(history, &run, models.last().copied().unwrap_or(0)) else {
                    continue;
                };
                rows.push(run);
                models.push(model);
                cells.push(line * steps.len() + column);
            }
        }
        (rows, models, cells)
    }

    /// How the models miss `steps` from up to `count` earlier origins, a stride apart.
    fn past_errors(&self, steps: Range<usize>, count: usize) -> PastErrors {
        let (history, stride) = (&self.adjusted.history, self.signals.stride());
        let warm = (self.model.profile.seasons.longest() as usize).min(history.rows() / 3);
        let latest_first =
            (1..).map_while(|back| history.origin().checked_sub(back * stride).filter(|&row| row >= warm));
        let mut origins: Vec<usize> =
            latest_first.filter(|row| row + steps.start < history.rows()).take(count).collect();
        origins.reverse();

        let lines: Vec<_> = origins.iter().copied().enumerate().collect();
        let (rows, models, cells) = self.forecasts_from(&lines, steps.clone());
        let actual = self.model.profile.scale.forward_all(&history.observed);
        let mut errors = vec![f64::NAN; origins.len() * steps.len()];
        for (at, sum) in self.sums(&rows, &models).into_iter().enumerate() {
            if self.set.models[models[at]].kind != ModelKind::Constant {
                errors[cells[at]] = actual[rows[at].row] - sum;
            }
        }
        PastErrors { origins: origins.into_iter().map(|row| history.position(row)).collect(), errors }
    }
}

impl ReadySeries<'_> {
    pub fn forecaster<'s>(&'s self, options: &'s Options, stride: usize) -> Forecaster<'s> {
        Forecaster::new(&self.model, &self.set, options, &self.adjusted, stride)
    }

    /// The rows of these steps, and the model of each.
    pub fn ahead(&self, steps: Range<usize>) -> Result<(Vec<Run>, Vec<usize>)> {
        let rows = rows_ahead(&self.adjusted.history, steps);
        let models = self
            .set
            .assign(&self.adjusted.history, &rows)
            .ok_or_else(|| damaged("a situation has no model"))?;
        Ok((rows, models))
    }

    pub fn distribution(
        mut self,
        options: &Options,
        panel: &Panel,
        index: usize,
        origins: usize,
    ) -> Result<Distribution> {
        let series = panel.series(index);
        self.notices.extend(self.doubts(panel, index, &series, options));
        let steps = series.steps.clone();
        // Earlier origins are at the same time of day where that has its own models, and further apart where the horizon is long and they overlap.
        let per_day = self.model.profile.stride();
        let stride = per_day * if origins == 0 { 1 } else { 1 + steps.end / (5 * per_day) };
        let forecaster = match self.computed.take().filter(|computed| computed.stride() == stride) {
            Some(computed) => {
                let Self { model, set, adjusted, .. } = &self;
                let signals = computed.into_signals(&adjusted.history.predictors, &adjusted.history.timeline);
                Forecaster { model, set, options, adjusted, signals }
            }
            None => self.forecaster(options, if origins == 0 { 1 } else { stride }),
        };
        let (rows, models) = self.ahead(steps.clone())?;
        let mut forecasts = forecaster.forecast(&rows, &models);
        let errors = match panel.paths(&series).and_then(|paths| forecaster.replay(&paths, steps.clone())) {
            Some(replayed) => {
                replayed.widen(&mut forecasts);
                replayed.into_past_errors(origins)
            }
            None if origins == 0 => PastErrors::default(),
            None => forecaster.past_errors(steps, origins),
        };
        drop(forecaster);
        let mut points = vec![0.0; rows.len()];
        forecasts.points(0, &mut points);
        Ok(Distribution {
            points,
            marginals: Box::new(forecasts),
            errors,
            ordinary_history: self.adjusted.into_ordinary(),
            notices: self.notices,
        })
    }
}

fn usual_change(values: &[f64]) -> f64 {
    let changes: Vec<f64> = values.iter().zip(&values[1..]).map(|(before, after)| after - before).collect();
    sum_of(&changes, f64::abs) / changes.len().max(1) as f64
}

/// Rows that follow one another at the stride are read far faster as one run.
pub fn joined(rows: impl ExactSizeIterator<Item = Run>, stride: usize) -> Vec<Run> {
    let mut runs: Vec<Run> = Vec::with_capacity(rows.len());
    for row in rows {
        match runs.last_mut() {
            Some(run) if (run.row + run.count * stride, run.step) == (row.row, row.step) => run.count += 1,
            _ => runs.push(row),
        }
    }
    runs
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rows_join_where_they_follow_at_the_stride_and_share_a_step() {
        let rows = [(3, 1), (27, 1), (51, 2), (52, 2)].map(|(row, step)| Run { row, count: 1, step });
        let counts: Vec<usize> = joined(rows.into_iter(), 24).iter().map(|run| run.count).collect();
        assert_eq!(counts, [2, 1, 1]);
    }
}

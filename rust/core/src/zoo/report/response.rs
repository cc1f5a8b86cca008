//! A predictor's fitted curve.

use super::for_each_series;
use super::table::Value::Float;
use super::table::{FLOATS, Table};
use crate::features::Run;
use crate::panel::Kind;
use crate::stats::{mean, order_statistic, sample, sort, spacing};
use crate::threads::Job;
use crate::zoo::model::{Forecaster, ModelSet, Zoo};
use crate::zoo::series::History;
use crate::{Error, Result};

/// Enough for a smooth curve, and for a steady mean.
const POINTS: usize = 41;
const ROWS: usize = 1500;

impl Zoo {
    /// How the mean fitted value moves when a predictor is held at each of its values, at all lags.
    pub fn response(&self, column: usize, job: &Job) -> Result<Table> {
        let predictor = &self.history.schema().predictors[column];
        if matches!(predictor.kind, Kind::Categorical(_)) {
            let name = &predictor.name;
            return Err(Error::Option(format!(
                "'{name}' has categories, not a response curve: see its rows in terms()"
            )));
        }
        for_each_series(&self.history, &[("value", FLOATS), ("effect", FLOATS)], job, |table, index| {
            let (model, series) = (&self.series[index], self.history.series(index));
            // Over a year, the rows meet all the weather that there is.
            let year = self.history.schema().grid.per_year().unwrap_or(0.0) as usize;
            let adjusted =
                self.method(job).adjust_for(model, &self.history, &series, (2 * ROWS).max(year))?;
            let (rows, models) = sampled_rows(&model.sets[0], &adjusted.history);
            let points = quantiles(series.predictors[column]);
            let mean_forecast = |&point: &f64| {
                let values = vec![point; adjusted.history.timeline.moments.len()];
                let held = adjusted.with_predictors([(column, values)], &model.effects);
                let forecasts =
                    Forecaster::new(model, &model.sets[0], &self.options, &held, 1).forecast(&rows, &models);
                job.check().map(|()| mean(&(0..rows.len()).map(|at| forecasts.point(at)).collect::<Vec<_>>()))
            };
            let curve = points.iter().map(mean_forecast).collect::<Result<Vec<f64>>>()?;
            let centre = mean(&curve);
            for (point, forecast) in points.into_iter().zip(curve) {
                table.push(index, None, [Float(point), Float(forecast - centre)]);
            }
            Ok(())
        })
    }
}

/// Rows from all over the history, each with the nearest model that serves it.
fn sampled_rows(set: &ModelSet, history: &History) -> (Vec<Run>, Vec<usize>) {
    let with_model = |row: usize| {
        let serves = |step: u32| row >= step as usize;
        let mut models = set.models.iter().map(|model| model.situation);
        let model = models.position(|at| serves(at.first) && at.serves(history, row, at.first))?;
        Some((Run { row, count: 1, step: set.models[model].situation.first }, model))
    };
    (0..history.rows()).step_by(spacing(history.rows(), ROWS)).filter_map(with_model).unzip()
}

fn quantiles(values: &[f64]) -> Vec<f64> {
    let mut values = sample(values, usize::MAX);
    sort(&mut values);
    let mut points: Vec<f64> = (0..POINTS)
        .filter_map(|at| order_statistic(&mut values, (at as f64 + 0.5) / POINTS as f64))
        .collect();
    points.dedup();
    points
}

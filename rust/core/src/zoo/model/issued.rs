//! What the errors of predictors' forecasts add to the Zoo's own: earlier origins, replayed with the issues of the time.

use super::forecaster::Forecaster;
use super::forecasts::Forecasts;
use crate::distribution::{ErrorModel, PastErrors};
use crate::features::Run;
use crate::panel::Paths;
use std::f64::consts::FRAC_PI_2;
use std::ops::Range;

/// Errors at earlier origins, origin by origin and step by step, as shares of any capacity. NaN where unknown.
pub struct Replayed {
    origins: Vec<i64>,
    with_truth: Vec<f64>,
    as_issued: Vec<f64>,
}

impl Forecaster<'_> {
    /// None where there are no earlier issues.
    pub fn replay(&self, paths: &Paths, steps: Range<usize>) -> Option<Replayed> {
        let (history, (&now, earlier)) = (&self.adjusted.history, paths.origins.split_last()?);
        // A series whose rows are late was as late at each origin.
        let late = now - history.position(history.origin());
        let warm = (self.model.profile.seasons.longest() as usize).min(history.rows() / 3);
        let origin_row = |(line, origin): (usize, &i64)| Some((line, history.row_at(origin - late)?));
        let lines: Vec<_> =
            earlier.iter().enumerate().filter_map(origin_row).filter(|line| line.1 >= warm).collect();
        if lines.is_empty() {
            return None;
        }
        let blank = vec![f64::NAN; earlier.len() * steps.len()];
        let origins = earlier.iter().map(|origin| origin - late).collect();
        let mut replayed = Replayed { origins, with_truth: blank.clone(), as_issued: blank };
        self.errors_into(self, &lines, &steps, &mut replayed.with_truth);

        // Origins whose horizons lie apart share one copy of the predictors.
        let stride = history.schema.grid.per_day().unwrap_or(1);
        let copies = (2 * paths.leads).div_ceil(stride).clamp(1, lines.len());
        let truth = self.adjusted.with_all_predictors().predictors;
        for copy in 0..copies {
            let own: Vec<_> = lines.iter().copied().skip(copy).step_by(copies).collect();
            let as_issued = |(predictor, issued): &(usize, Vec<f64>)| {
                let mut values = truth[*predictor].to_vec();
                for &(line, row) in &own {
                    let ahead = values.iter_mut().skip((row as i64 + late + 1) as usize);
                    let pairs = ahead.zip(&issued[line * paths.leads..][..paths.leads]);
                    pairs.filter(|(_, issued)| !issued.is_nan()).for_each(|(value, issued)| *value = *issued);
                }
                (*predictor, values)
            };
            let adjusted =
                self.adjusted.with_predictors(paths.predictors.iter().map(as_issued), &self.model.effects);
            let other = Forecaster::new(self.model, self.set, self.options, &adjusted, self.signals.stride());
            self.errors_into(&other, &own, &steps, &mut replayed.as_issued);
        }
        for (at, error) in replayed.as_issued.iter_mut().enumerate() {
            let lead = (steps.start + at % steps.len()) as i64 - late;
            let cell = usize::try_from(lead - 1).ok().map(|lead| at / steps.len() * paths.leads + lead);
            if cell.is_some_and(|cell| paths.predictors.iter().all(|(_, issued)| issued[cell].is_nan())) {
                *error = f64::NAN;
            }
        }
        Some(replayed)
    }

    /// How `other` misses this one's history, from each origin's line among the errors and its row.
    fn errors_into(
        &self,
        other: &Forecaster,
        origins: &[(usize, usize)],
        steps: &Range<usize>,
        errors: &mut [f64],
    ) {
        let history = &self.adjusted.history;
        let (rows, models, cells) = self.forecasts_from(origins, steps.clone());
        let (forecasts, mut points) = (other.forecast(&rows, &models), vec![0.0; rows.len()]);
        forecasts.points(0, &mut points);
        for (at, Run { row, .. }) in rows.into_iter().enumerate() {
            let actual = self.adjusted.restoration(row).change.apply(history.observed[row]);
            errors[cells[at]] = actual - points[at] / forecasts.steps[at].capacity;
        }
    }
}

impl Replayed {
    pub fn widen(&self, forecasts: &mut Forecasts) {
        let width = forecasts.steps.len();
        for at in 0..width {
            let pairs = self.with_truth.iter().zip(&self.as_issued).skip(at).step_by(width);
            let (mut own, mut all, mut count) = (0.0, 0.0, 0.0);
            for (with_truth, as_issued) in pairs.filter(|(one, other)| (*one + *other).is_finite()) {
                (own, all, count) = (own + with_truth.abs(), all + as_issued.abs(), count + 1.0);
            }
            // Mean sizes, as squares would let a few storms set every band.
            let added = (FRAC_PI_2 * (all * all - own * own).max(0.0)).sqrt() / f64::max(count, 1.0);
            let (centre, step) = (forecasts.centre(at), &mut forecasts.steps[at]);
            match *forecasts.errors {
                ErrorModel::Continuous(_) => step.absolute_error = step.absolute_error.hypot(added),
                ErrorModel::Counts(_) => {
                    step.relative_error =
                        step.relative_error.hypot(added / centre.max(added).max(f64::MIN_POSITIVE));
                }
            }
        }
    }

    /// Those of the latest `count` origins.
    pub fn into_past_errors(mut self, count: usize) -> PastErrors {
        let (first, width) =
            (self.origins.len().saturating_sub(count), self.as_issued.len() / self.origins.len());
        PastErrors { origins: self.origins.split_off(first), errors: self.as_issued.split_off(first * width) }
    }
}

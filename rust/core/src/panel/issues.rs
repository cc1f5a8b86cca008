//! `issued=`: forecasts of predictors, each as it was issued, and what was known of them at any origin.

use super::{Kind, Panel, Series};
use crate::regression::least_squares::IncrementalLeastSquares;
use crate::stats::mean;
use rayon::prelude::*;
use std::ops::Range;
use std::sync::Arc;

/// Errors are learnt from up to so many earlier origins, which lie a day or a step apart.
const MOST_ORIGINS: usize = 365;
/// They are those whose latest issue was as old as today's is, or else the so many that come nearest to that.
const FEWEST_ORIGINS: usize = 30;
/// A predictor's usual value is its mean over so many days or steps up to the origin.
const USUAL_DAYS: i64 = 7;
/// A correction counts for half where it explains so many times the variance that chance would.
const HALF_EVIDENCE: f64 = 6.0;

/// Rows that are sorted by id, position and issue.
#[derive(Debug, Clone)]
pub struct Issues {
    /// The predictors that it gives values of, and for each its value in every row.
    pub predictors: Vec<usize>,
    pub values: Vec<Vec<f64>>,
    pub positions: Vec<i64>,
    /// The first position at which a row had been issued.
    pub issued: Vec<i64>,
    /// For each of the panel's ids.
    pub rows: Vec<Range<usize>>,
    /// The origin. Nothing that was issued later is read.
    pub now: i64,
    /// Whether the latest issue is to be taken as true, as a member of an ensemble is.
    pub is_scenario: bool,
}

/// One series' predictors over its horizon, as they were expected at each of some origins.
pub struct Paths {
    /// Rising positions, of which the last is now.
    pub origins: Vec<i64>,
    pub leads: usize,
    /// For each predictor, its place in the schema and then, origin by origin, its value at each lead from 1 on.
    pub predictors: Vec<(usize, Vec<f64>)>,
}

impl Issues {
    /// The rows of one position that had been issued by `origin`, the latest first.
    fn known(&self, id: usize, position: i64, origin: i64) -> impl Iterator<Item = usize> {
        let rows = self.rows[id].clone();
        let first = rows.start + self.positions[rows.clone()].partition_point(|&at| at < position);
        let count = (first..rows.end)
            .take_while(|&row| self.positions[row] == position && self.issued[row] <= origin);
        (first..first + count.count()).rev()
    }

    fn latest(&self, id: usize, column: usize, position: i64, origin: i64) -> f64 {
        let mut values = self.known(id, position, origin).map(|row| self.values[column][row]);
        values.find(|value| !value.is_nan()).unwrap_or(f64::NAN)
    }

    /// What came true where the table says so, and elsewhere the latest issue.
    fn past(&self, series: &Series, column: usize) -> Vec<f64> {
        let given = series.predictors[self.predictors[column]];
        let value = |(row, position): (usize, i64)| match given.get(row) {
            Some(value) if !value.is_nan() => *value,
            _ => self.latest(series.id, column, position, self.now),
        };
        (series.start..=self.now).enumerate().map(value).collect()
    }

    /// Those of the `earlier` positions, the latest first, that are most like now; and then now.
    fn origins(&self, series: &Series, earlier: impl Iterator<Item = i64>, leads: usize) -> Vec<i64> {
        let age = |origin: i64| {
            let row =
                (1..=leads as i64).find_map(|lead| self.known(series.id, origin + lead, origin).next())?;
            Some(origin - self.issued[row])
        };
        let Some(age_now) = age(self.now).filter(|_| !self.is_scenario) else { return vec![self.now] };
        let earlier = earlier.take(7 * MOST_ORIGINS);
        let mut unlike: Vec<(i64, i64)> =
            earlier.filter_map(|origin| Some(((age(origin)? - age_now).abs(), origin))).collect();
        unlike.sort_by_key(|&(difference, _)| difference);
        let most = unlike.get(FEWEST_ORIGINS).map_or(i64::MAX, |&(difference, _)| difference);
        unlike.retain(|&(difference, _)| difference <= most);
        let mut origins: Vec<i64> = unlike.into_iter().take(MOST_ORIGINS).map(|(_, origin)| origin).collect();
        origins.sort_unstable();
        origins.push(self.now);
        origins
    }
}

impl Panel {
    /// With these predictors as they were known at the issues' origin.
    pub fn with_issues(&self, issues: Issues) -> Self {
        let mut panel = self.clone();
        let issues = panel.derived.issues.insert(Arc::new(issues)).clone();
        let columns = |index: usize| {
            let series = panel.series(index);
            let Paths { leads, predictors, .. } = panel.paths(&series).expect("it has issues");
            let whole = |(column, (_, paths)): (usize, &(usize, Vec<f64>))| {
                [&issues.past(&series, column), &paths[paths.len() - leads..]].concat()
            };
            predictors.iter().enumerate().map(whole).collect::<Vec<_>>()
        };
        let all: Vec<_> = (0..self.len()).into_par_iter().map(columns).collect();
        for (index, columns) in all.iter().enumerate() {
            for (&predictor, values) in issues.predictors.iter().zip(columns) {
                panel.schema.predictors[predictor].known = true;
                panel.set_predictor(index, predictor, values);
            }
        }
        panel
    }

    pub fn paths(&self, series: &Series) -> Option<Paths> {
        let issues = self.derived.issues.as_deref()?;
        let leads = usize::try_from(series.origin() + series.steps.end as i64 - 1 - issues.now).unwrap_or(0);
        let stride = self.schema.grid.per_day().unwrap_or(1);
        // Models belong to times of day, so earlier origins go by the clock, which moves twice a year.
        let moments = self.moments(series.start, usize::try_from(issues.now + 1 - series.start).unwrap_or(0));
        let is_at_this_time = |&position: &i64| {
            stride == 1 || moments[(position - series.start) as usize].slot == moments[moments.len() - 1].slot
        };
        let origins = issues.origins(series, (series.start..issues.now).rev().filter(is_at_this_time), leads);
        let of_column = |(column, &predictor): (usize, &usize)| {
            let of_origin = |&origin: &i64| {
                (1..=leads as i64).map(move |lead| issues.latest(series.id, column, origin + lead, origin))
            };
            let mut paths: Vec<f64> = origins.iter().flat_map(of_origin).collect();
            if self.schema.predictors[predictor].kind == Kind::Numeric {
                let past =
                    Past { start: series.start, values: issues.past(series, column), stride: stride as i64 };
                (0..leads).for_each(|lead| past.calibrate(&origins, lead, &mut paths));
            }
            (predictor, paths)
        };
        let predictors = issues.predictors.iter().enumerate().map(of_column).collect();
        Some(Paths { origins, leads, predictors })
    }
}

struct Past {
    start: i64,
    values: Vec<f64>,
    stride: i64,
}

impl Past {
    fn at(&self, position: i64) -> f64 {
        let row = usize::try_from(position - self.start).ok();
        row.and_then(|row| self.values.get(row)).copied().unwrap_or(f64::NAN)
    }

    /// Model output statistics: the issues of one lead lose their bias, and give way to the usual value as far as that
    /// has been nearer to what came true.
    fn calibrate(&self, origins: &[i64], lead: usize, paths: &mut [f64]) {
        let (leads, ahead) = (paths.len() / origins.len(), lead as i64 + 1);
        let pull = |origin: i64, issued: f64| {
            let latest = origin - (-ahead).rem_euclid(self.stride);
            let like: Vec<f64> = (0..USUAL_DAYS).map(|days| self.at(latest - days * self.stride)).collect();
            Some(mean(&like) - issued).filter(|_| like.iter().any(|value| !value.is_nan())).unwrap_or(0.0)
        };
        let mut issued: Vec<&mut f64> = paths.iter_mut().skip(lead).step_by(leads).collect();
        let pulls: Vec<f64> =
            origins.iter().zip(&issued).map(|(&origin, value)| pull(origin, **value)).collect();
        let errors = origins.iter().zip(&issued).map(|(&origin, value)| self.at(origin + ahead) - **value);
        let (errors, known_pulls): (Vec<f64>, Vec<f64>) =
            errors.zip(&pulls).filter(|(error, _)| !error.is_nan()).unzip();
        if errors.len() < FEWEST_ORIGINS {
            return;
        }
        let mut fit = IncrementalLeastSquares::new(&errors);
        let total = fit.rss();
        if !(total > 0.0 && fit.add(&vec![1.0; errors.len()]) && fit.add(&known_pulls)) {
            return;
        }
        let explained = (total - fit.rss()) * errors.len() as f64;
        let (trust, coefficients) = (explained / (explained + HALF_EVIDENCE * fit.rss()), fit.coefficients());
        for (value, pull) in issued.iter_mut().zip(pulls) {
            **value += trust * (coefficients[0] + coefficients[1] * pull);
        }
    }
}

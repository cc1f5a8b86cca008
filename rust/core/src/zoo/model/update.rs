//! New rows move a zoo's coefficients, effects and bands, with no new search.
//!
//! Each update starts again from what the search found and takes all rows since, so two updates give what one does.

use super::adjusted::LevelMark;
use super::fitted::Zoo;
use super::forecaster::{Forecaster, joined};
use super::method::{SeriesModel, found_breaks};
use super::set::{Model, ModelSet};
use crate::Result;
use crate::features::{Run, Signals, Term};
use crate::panel::{Panel, Series};
use crate::regression::products::{add_scaled, cross_products, dot};
use crate::regression::triangle::Triangle;
use crate::stats::mean;
use crate::threads::Job;
use crate::zoo::bands::{Noise, RecentErrors};
use crate::zoo::reduction::Kind;
use crate::zoo::series::{History, TRAINING_ROWS};
use std::sync::Arc;

/// How a model's terms vary together is read from at least so many of its latest rows, and at most so many are learnt from.
const LEAST_ROWS: usize = 96;
const MOST_ROWS: usize = 1000;
/// The latest rows are most like those to come, so each counts as this many of the search's.
const NEW_ROW_WEIGHT: f64 = 2.0;
/// The share of each term's variance that is added to it, which keeps like terms from cancelling each other.
const RIDGE: f64 = 0.05;
/// An error counts as no more than this many usual ones.
const HUBER: f64 = 1.5;

impl Zoo {
    /// The zoo for a history that has grown or was corrected. New series are fitted.
    pub fn updated(&self, panel: &Panel, job: &Job) -> Result<Self> {
        let update = |index: usize| {
            let series = panel.series(index);
            let revised =
                self.place_of(&series).map(|place| self.revised(place, panel, &series, job)).transpose()?;
            match revised.flatten() {
                Some(model) => Ok(model),
                None => Ok(self.method(job).fit(panel, &series, None, true)?.model.into_owned()),
            }
        };
        let series = Self::each_series(panel, job, update)?;
        Ok(Self::new(self.options.clone(), self.shared.clone(), panel.clone(), series))
    }

    /// `None` if the series has outgrown its models.
    fn revised(
        &self,
        place: usize,
        panel: &Panel,
        series: &Series,
        job: &Job,
    ) -> Result<Option<SeriesModel>> {
        let mut model = self.series[place].clone();
        if has_same_past(&self.history.series(place), series) {
            return Ok(Some(model));
        }
        model.repairs = None;
        if model.effects != Default::default() {
            let whole = History::new(panel, series, TRAINING_ROWS, series.steps.end);
            model.effects = model.effects.refit(&whole, &self.shared.effects, &self.options);
        }
        let adjusted = self.method(job).adjust_for(&model, panel, series, model.profile.memory())?;
        if model.is_outgrown(&adjusted.history) {
            return Ok(None);
        }
        let start = adjusted.history.position(0);
        model.breaks.retain(|found| found.positions.start < start);
        model.breaks.extend(found_breaks(&adjusted));
        model.support = model.support.given(&adjusted.history.recorded);
        model.level = LevelMark::new(&adjusted.history, model.profile.memory());

        let revise = |set: &Arc<ModelSet>| {
            let searched = as_searched(set);
            let forecaster =
                Forecaster::new(&model, &searched, &self.options, &adjusted, model.profile.stride());
            Arc::new(revised_set(&forecaster))
        };
        model.sets = model.sets.iter().map(revise).collect();
        Ok(Some(model))
    }
}

fn has_same_past(old: &Series, new: &Series) -> bool {
    let past = |values: &'_ [f64]| {
        values.iter().take(old.target.len()).map(|value| value.to_bits()).collect::<Vec<_>>()
    };
    (old.start, old.target.len()) == (new.start, new.target.len())
        && past(old.target) == past(new.target)
        && old.predictors.iter().zip(&new.predictors).all(|(old, new)| past(old) == past(new))
}

/// The set without what earlier updates added.
fn as_searched(set: &ModelSet) -> ModelSet {
    let mut set = ModelSet { since_search: None, ..set.clone() };
    for model in &mut set.models {
        let revisions = std::mem::take(&mut model.revisions);
        model.sum.parts.iter_mut().zip(revisions).for_each(|(part, revision)| part.coefficient -= revision);
    }
    set
}

fn revised_set(forecaster: &Forecaster) -> ModelSet {
    let (history, profile) = (&forecaster.adjusted.history, &forecaster.model.profile);
    let first_new = history.first_row_after(profile.origin);
    let actual = history.scaled(profile.scale);
    let mut by_slot = vec![Vec::new(); profile.stride()];
    for row in (0..history.rows()).filter(|&row| !actual[row].is_nan()) {
        by_slot[history.timeline.moments[row].slot as usize % profile.stride()].push(row);
    }

    let mut set = forecaster.set.clone();
    let (mut new_rows, mut their_models) = (Vec::new(), Vec::new());
    for (number, model) in set.models.iter_mut().enumerate().filter(|(_, model)| model.kind != Kind::Constant)
    {
        let rows = latest_rows(
            model,
            history,
            &by_slot[model.situation.slot.unwrap_or(0) as usize % by_slot.len()],
            first_new,
        );
        let new = &rows[rows.partition_point(|run| run.row < first_new)..];
        if !new.is_empty() {
            let most = if profile.count_unit.is_some() { f64::INFINITY } else { HUBER * model.errors.size };
            revise(
                model,
                &forecaster.signals,
                &rows,
                &new.iter().map(|run| actual[run.row]).collect::<Vec<_>>(),
                most,
            );
            new_rows.extend_from_slice(new);
            their_models.resize(new_rows.len(), number);
        }
    }
    set.since_search = Some(lately(forecaster, &new_rows, &their_models, &actual));
    set
}

/// Those of `candidates` that the model serves: the new ones, and enough before them.
fn latest_rows(model: &Model, history: &History, candidates: &[usize], first_new: usize) -> Vec<Run> {
    let situation = model.situation;
    let step =
        if situation.slot.is_some() { situation.first } else { situation.first.midpoint(situation.last) };
    let served =
        candidates.iter().rev().filter(|&&row| row >= step as usize && situation.serves(history, row, step));
    let latest = served
        .enumerate()
        .take_while(|&(count, &row)| count < MOST_ROWS && (count < LEAST_ROWS || row >= first_new));
    let mut rows: Vec<Run> = latest.map(|(_, &row)| Run { row, count: 1, step }).collect();
    rows.reverse();
    rows
}

/// Recursive least squares, in which the search's rows are taken to have varied as `rows` do. `actual` has the values of
/// the last of them, which are new, and no error counts as more than `most`.
fn revise(model: &mut Model, signals: &Signals, rows: &[Run], actual: &[f64], most: f64) {
    let (parts, runs) = (&mut model.sum.parts, joined(rows.iter().copied(), signals.stride()));
    let (first_new, mut spare) = (rows.len() - actual.len(), vec![0.0; rows.len()]);
    let (mut columns, mut errors) = (vec![vec![0.0; rows.len()]; parts.len()], actual.to_vec());
    for (part, column) in parts.iter().zip(&mut columns) {
        part.fill(signals, &runs, column, &mut spare);
        add_scaled(&mut errors, -part.coefficient, &column[first_new..]);
    }
    errors.iter_mut().for_each(|error| *error = error.max(-most).min(most));

    // Terms that follow the level are measured from one of them, so that together they follow it as before.
    let follows_level: Vec<bool> = parts.iter().map(|part| part.term.follows_level()).collect();
    let anchor = follows_level.iter().position(|follows| *follows);
    let anchor_values = anchor.map_or_else(Vec::new, |anchor| columns[anchor].clone());
    let mut means = Vec::new();
    for (column, _) in columns.iter_mut().zip(&follows_level).filter(|(_, follows)| **follows) {
        add_scaled(column, -1.0, &anchor_values);
    }
    for column in &mut columns {
        let centre = mean(column).0;
        column.iter_mut().for_each(|value| *value -= centre);
        means.push(centre);
    }

    let weight = NEW_ROW_WEIGHT / (f64::from(model.rows) + NEW_ROW_WEIGHT * actual.len() as f64);
    let slope = |column: &Vec<f64>| weight * rows.len() as f64 * dot(&column[first_new..], &errors);
    let mut revisions = solve(&columns, &columns.iter().map(slope).collect::<Vec<_>>());
    if let Some(intercept) = parts.iter().position(|part| part.term == Term::Intercept) {
        revisions[intercept] = weight * errors.iter().sum::<f64>() - dot(&means, &revisions);
    }
    if let Some(anchor) = anchor {
        revisions[anchor] = -revisions
            .iter()
            .zip(&follows_level)
            .filter(|(_, follows)| **follows)
            .map(|(change, _)| change)
            .sum::<f64>();
    }
    if revisions.iter().all(|revision| revision.is_finite()) {
        parts.iter_mut().zip(&revisions).for_each(|(part, revision)| part.coefficient += revision);
        model.revisions = revisions;
    }
}

/// The ridge coefficients for these products of the columns with a target. A constant column gets 0.
fn solve(columns: &[Vec<f64>], with_target: &[f64]) -> Vec<f64> {
    let (columns, count): (Vec<&[f64]>, _) = (columns.iter().map(Vec::as_slice).collect(), columns.len());
    let mut gram = vec![0.0; count * count];
    cross_products(&columns, &columns, &mut gram);
    let ridge = RIDGE + count as f64 / columns[0].len() as f64 / 4.0;
    let (mut triangle, mut used) = (Triangle::default(), Vec::new());
    for (column, products) in
        gram.chunks_exact(count).enumerate().filter(|(column, products)| products[*column].is_normal())
    {
        let products = used
            .iter()
            .map(|&other: &usize| products[other])
            .chain([(1.0 + ridge) * products[column]])
            .collect();
        if triangle.push_products(products, with_target[column]) {
            used.push(column);
        }
    }
    let mut coefficients = vec![0.0; count];
    used.into_iter()
        .zip(triangle.solve())
        .for_each(|(column, coefficient)| coefficients[column] = coefficient);
    coefficients
}

/// How the errors in new rows, which the models had not seen, compare with what their bands expected.
fn lately(forecaster: &Forecaster, rows: &[Run], models: &[usize], actual: &[f64]) -> RecentErrors {
    const COUNTS_SPAN: f64 = 200.0;
    let history = &forecaster.adjusted.history;
    let forecasts = forecaster.forecast(rows, models);
    let judged = rows.iter().zip(&forecasts.steps).filter(|(_, step)| !step.is_off && step.size > 0.0);
    let ratios = judged.map(|(run, step)| {
        let error = actual[run.row] - step.sum;
        let ratio = match &*forecasts.noise {
            Noise::Continuous(_) => error / step.size,
            Noise::Counts(dispersion) => error * error / dispersion.variance(step.sum),
        };
        (ratio, (history.origin() - run.row) as f64)
    });
    let span = match &*forecasts.noise {
        Noise::Continuous(spread) => spread.lately.span,
        Noise::Counts(_) => COUNTS_SPAN,
    };
    RecentErrors {
        score: RecentErrors::score_of(ratios, span, 1.0),
        origin: history.position(history.origin()),
        span,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_constant_column_is_left_alone_and_the_others_are_shrunk() {
        let wave: Vec<f64> = (0..1000).map(|row| if row % 2 == 0 { 1.0 } else { -1.0 }).collect();
        let coefficients = solve(&[vec![0.0; 1000], wave], &[0.0, 2000.0]);
        assert_eq!(coefficients[0], 0.0);
        assert!((1.85..1.95).contains(&coefficients[1]));
    }
}

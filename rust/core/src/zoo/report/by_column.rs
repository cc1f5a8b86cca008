//! Each forecast in the target's units: a level, a season, and what each predictor and event adds to those.
//!
//! A column's part is measured against an ordinary value of it, by forecasting again with that value.

use super::for_each_series;
use super::table::Value::{Float, Text};
use super::table::{FLOATS, Heading, TEXTS, Table};
use crate::Result;
use crate::features::{Run, Term, Variable};
use crate::panel::{Kind, Panel, Series};
use crate::stats::{count_present, mean, median, sample};
use crate::threads::Job;
use crate::zoo::model::{Adjusted, Forecaster, Forecasts, ReadySeries, Zoo};
use crate::zoo::series::History;
use std::collections::BTreeSet;

const HEADINGS: [Heading; 2] = [("column", TEXTS), ("contribution", FLOATS)];
const LEVEL: &str = "(level)";
const SEASON: &str = "(season)";
/// An ordinary value is the mean at the same time of day, within this many days of the same date in each year.
const NEARBY_DAYS: i64 = 15;
/// On coarser steps, within this many of them.
const NEARBY_STEPS: i64 = 6;

/// What a model's own terms may read, beside the target and the clock.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Cause {
    Predictor(usize),
    Holidays,
}

/// The amounts of one forecast, by column.
#[derive(Default)]
struct Amounts<'a>(Vec<(&'a str, f64)>);

impl<'a> Amounts<'a> {
    fn add(&mut self, column: &'a str, amount: f64) {
        match self.0.iter_mut().find(|(known, _)| *known == column) {
            Some((_, total)) => *total += amount,
            None => self.0.push((column, amount)),
        }
    }

    fn total(&self) -> f64 {
        self.0.iter().map(|(_, amount)| amount).sum()
    }

    /// Makes the amounts add up to the point forecast. A capacity, or the move to a mean or median, scales them all.
    fn settle(&mut self, forecasts: &Forecasts, at: usize) {
        const LARGEST_MOVE: f64 = 3.0;
        let (step, point) = (&forecasts.steps[at], forecasts.point(at));
        self.0.iter_mut().for_each(|(_, amount)| *amount *= step.capacity);
        if step.is_closed {
            return self.add(SEASON, point - self.total());
        }
        let unbounded = forecasts.unbounded_point(at);
        let factor = unbounded / self.total();
        if (0.0..LARGEST_MOVE).contains(&factor) {
            self.0.iter_mut().for_each(|(_, amount)| *amount *= factor);
        }
        self.add(LEVEL, unbounded - self.total());
        if point != unbounded {
            self.add("(bound)", point - unbounded);
        }
    }
}

impl Zoo {
    pub fn explain_by_column(&self, panel: &Panel, job: &Job) -> Result<Table> {
        for_each_series(panel, &HEADINGS, job, |table, index| {
            let (series, applied) = (panel.series(index), self.apply(panel, index, job)?);
            let (forecaster, (rows, models)) =
                (applied.forecaster(&self.options, 1), applied.ahead(series.steps.clone())?);
            let (history, forecasts) = (&applied.adjusted.history, forecaster.forecast(&rows, &models));
            let (effects, effects_in) =
                (applied.model.effects.list(panel.schema()), forecaster.effects_in(&rows, &forecasts));

            let causes = causes(&forecaster);
            let actual = at_todays_level(&applied.adjusted, &forecasts);
            let without =
                |causes: &[Cause]| self.at_ordinary_values(&applied, &series, causes, &rows, &models);
            let ordinary = if causes.is_empty() { actual.clone() } else { without(&causes) };
            let each_without: Vec<Vec<f64>> = causes.iter().map(|cause| without(&[*cause])).collect();
            let levels = levels(&applied, &rows, &ordinary);

            for (at, run) in
                rows.iter().enumerate().filter(|(_, run)| panel.is_wanted(index, run.step as usize))
            {
                let mut amounts = Amounts(vec![(LEVEL, levels[at]), (SEASON, ordinary[at] - levels[at])]);
                let alone: Vec<f64> = each_without.iter().map(|without| actual[at] - without[at]).collect();
                for (cause, amount) in causes.iter().zip(shared_out(&alone, actual[at] - ordinary[at])) {
                    amounts.add(cause.name(history), amount);
                }
                effects_in[at].iter().for_each(|each| amounts.add(&effects[each.effect].column, each.amount));
                amounts.settle(&forecasts, at);
                for (column, amount) in amounts.0 {
                    table.push(index, Some(history.position(run.row)), [Text(column), Float(amount)]);
                }
            }
            table.notices.clone_from(&applied.notices);
            Ok(())
        })
    }

    /// The forecasts without effects, were these causes ordinary in the rows ahead.
    fn at_ordinary_values(
        &self,
        applied: &ReadySeries,
        series: &Series,
        causes: &[Cause],
        rows: &[Run],
        models: &[usize],
    ) -> Vec<f64> {
        let mut adjusted = applied.adjusted.clone();
        let history = &mut adjusted.history;
        for cause in causes {
            match *cause {
                Cause::Predictor(column) => {
                    history.predictors[column] = ordinary_values(history, series, column).into()
                }
                Cause::Holidays => {
                    let first = history.rows();
                    history.timeline.holidays[first..].fill(false);
                    history.timeline.mark_days_off();
                }
            }
        }
        // A holiday that becomes a working day may need another model.
        let models = applied.set.assign(&adjusted.history, rows).unwrap_or_else(|| models.to_vec());
        let forecaster = Forecaster::new(&applied.model, &applied.set, &self.options, &adjusted, 1);
        at_todays_level(&adjusted, &forecaster.forecast(rows, &models))
    }
}

impl Cause {
    fn name<'a>(self, history: &History<'a>) -> &'a str {
        match (self, history.schema.holiday) {
            (Self::Predictor(column), _) | (Self::Holidays, Some(column)) => {
                &history.schema.predictors[column].name
            }
            (Self::Holidays, None) => "(holiday)",
        }
    }
}

fn causes(forecaster: &Forecaster) -> Vec<Cause> {
    let history = &forecaster.adjusted.history;
    let predictors =
        forecaster.set.terms().flat_map(Term::factors).filter_map(|factor| match factor.signal.source {
            Variable::Predictor(column) => Some(Cause::Predictor(column as usize)),
            _ => None,
        });
    let mut causes: BTreeSet<Cause> = predictors.collect();
    if history.timeline.holidays[history.rows()..].contains(&true) && !history.is_calendar_adjusted {
        causes.insert(Cause::Holidays);
    }
    causes.into_iter().collect()
}

fn at_todays_level(adjusted: &Adjusted, forecasts: &Forecasts) -> Vec<f64> {
    (0..forecasts.steps.len()).map(|at| adjusted.to_today.apply(forecasts.guarded(at))).collect()
}

/// What causes do together, beyond the sum of what each does `alone`, goes to them by their sizes.
fn shared_out(alone: &[f64], together: f64) -> impl Iterator<Item = f64> {
    let (rest, sizes) =
        (together - alone.iter().sum::<f64>(), alone.iter().map(|amount| amount.abs()).sum::<f64>());
    alone.iter().map(move |amount| {
        amount + rest * if sizes > 0.0 { amount.abs() / sizes } else { 1.0 / alone.len() as f64 }
    })
}

/// A predictor with ordinary values ahead. One that has no values ahead is read through lags, so it gets them throughout.
fn ordinary_values(history: &History, series: &Series, column: usize) -> Vec<f64> {
    let (grid, mut values) = (&history.schema.grid, history.predictors[column].to_vec());
    let past = &series.predictors[column][..series.predictors[column].len().min(series.target.len())];
    let is_numeric = history.schema.predictors[column].kind == Kind::Numeric && !has_a_usual_value(past);
    let usual = if is_numeric { mean(past) } else { most_common(past) };
    if values.len() <= history.rows() {
        values.fill(usual);
        return values;
    }
    let day = grid.per_day().unwrap_or(1) as i64;
    let nearby = if grid.per_day().is_some() { NEARBY_DAYS } else { NEARBY_STEPS };
    let year = grid.per_year().filter(|year| *year > 1.0 && is_numeric);
    for (row, value) in values.iter_mut().enumerate().skip(history.rows()) {
        let (mut nearby_values, own) = (Vec::new(), history.position(row) - series.start);
        let years_back = year
            .into_iter()
            .flat_map(|year| (0..=(own as f64 / year) as i64).map(move |back| back as f64 * year));
        for same_date in years_back.map(|steps| own - (steps / day as f64).round() as i64 * day) {
            let rows = (-nearby..=nearby).filter_map(|days| usize::try_from(same_date + days * day).ok());
            nearby_values.extend(rows.filter_map(|row| past.get(row)));
        }
        let (average, count) = (mean(&nearby_values), count_present(&nearby_values));
        *value = if count > 0 { average } else { usual };
    }
    values
}

/// Whether a column mostly has one value, as a regular price or a dry day does.
fn has_a_usual_value(values: &[f64]) -> bool {
    let mut values = sample(values, 500);
    let middle = median(&mut values);
    2 * values.iter().filter(|value| Some(**value) == middle).count() > values.len()
}

fn most_common(values: &[f64]) -> f64 {
    let mut values = sample(values, 500);
    values.sort_unstable_by(f64::total_cmp);
    values.chunk_by(|one, next| one == next).rev().max_by_key(|run| run.len()).map_or(0.0, |run| run[0])
}

/// The forecasts without their season: the mean of the season up to each row, brought up to date by its slope.
fn levels(applied: &ReadySeries, rows: &[Run], forecasts: &[f64]) -> Vec<f64> {
    let Adjusted { history, to_today: level, .. } = &applied.adjusted;
    let season = (applied.model.profile.seasons.longest() as usize).min(history.rows());
    if season == 1 {
        return forecasts.to_vec();
    }
    let mut values: Vec<f64> = history.filled.iter().map(|&value| level.apply(value)).collect();
    for (run, &forecast) in rows.iter().zip(forecasts) {
        // Steps that a gap skips repeat the last season.
        (values.len()..run.row).for_each(|row| values.push(values[row - season]));
        values.push(forecast);
    }
    let mut sums = vec![0.0];
    values.iter().for_each(|value| sums.push(sums[sums.len() - 1] + value));
    let mean_up_to = |row: usize| (sums[row + 1] - sums[row + 1 - season]) / season as f64;
    let level_at = |run: &Run| {
        let change =
            if run.row + 1 >= 2 * season { mean_up_to(run.row) - mean_up_to(run.row - season) } else { 0.0 };
        mean_up_to(run.row) + change * (season - 1) as f64 / (2 * season) as f64
    };
    rows.iter().map(level_at).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_interaction_goes_to_the_causes_by_their_sizes() {
        assert_eq!(shared_out(&[3.0, -1.0, 0.0], 6.0).collect::<Vec<_>>(), [6.0, 0.0, 0.0]);
    }

    #[test]
    fn a_regular_price_is_the_ordinary_one() {
        let prices = [5.0, 5.0, 3.0, 5.0, 4.0];
        assert!(has_a_usual_value(&prices) && most_common(&prices) == 5.0);
        assert!(!has_a_usual_value(&[1.0, 2.0, 3.0]));
    }
}

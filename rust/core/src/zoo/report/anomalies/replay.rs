//! The models run over a history. No forecast reads a later row than its origin, and so none goes through the scan for
//! breaks: wild values are tamed as they come, and only the level shifts that the fit itself found are followed.

use super::rhythm::{Rhythm, gaps};
use crate::Result;
use crate::breaks::{BreakKind, filled};
use crate::features::Run;
use crate::panel::{Panel, Series};
use crate::stats::{Affine, deviation, mean};
use crate::threads::Job;
use crate::zoo::model::{Adjusted, ForecastBounds, Forecaster, Forecasts, ModelSet, SeriesModel, Zoo};
use crate::zoo::options::Options;
use crate::zoo::report::for_each_series;
use crate::zoo::report::table::Value::Float;
use crate::zoo::report::table::{FLOATS, Table};
use crate::zoo::series::{History, Profile, TRAINING_ROWS};
use crate::zoo::situations::Plan;
use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::Arc;

/// A forecast is at a new level once its origin has seen this many rows of it.
const ROWS_TO_NOTICE: i64 = 3;
/// Differences of less than this share of the values are rounding error.
const ROUNDING: f64 = 1e-9;
/// A slow seller's noise is at least this many units, so that a rare sale is no surprise.
const LEAST_UNITS: f64 = 0.7;

/// A history's observed rows, each with the model that forecasts it.
pub struct Replay<'a> {
    options: &'a Options,
    pub model: Cow<'a, SeriesModel>,
    pub set: Arc<ModelSet>,
    /// The history that the models learnt from.
    pub trained: Adjusted<'a>,
    /// The history that is replayed: without effects or wild values, and at the models' level.
    pub adjusted: Adjusted<'a>,
    /// Its target, with only the effects taken out.
    pub values: Vec<f64>,
    pub rhythm: Rhythm,
    pub rows: Vec<Run>,
    pub models: Vec<usize>,
    levels: Levels,
    limits: ForecastBounds,
}

/// For each row that has a step of history behind it, the first model that serves it.
pub fn nearest_models(set: &ModelSet, history: &History) -> Option<(Vec<Run>, Vec<usize>)> {
    let mut known = HashMap::new();
    let (mut rows, mut models) = (Vec::new(), Vec::new());
    for row in (0..history.rows()).filter(|&row| !history.recorded[row].is_nan()) {
        let find = || {
            set.models.iter().position(|model| model.situation.serves(history, row, model.situation.first))
        };
        let key = (history.timeline.moments[row].slot, history.timeline.is_day_off(row));
        let model = (*known.entry(key).or_insert_with(find))?;
        let step = set.models[model].situation.first;
        if row >= step as usize {
            rows.push(Run { row, count: 1, step });
            models.push(model);
        }
    }
    Some((rows, models))
}

impl Zoo {
    pub fn fitted(&self, panel: &Panel, job: &Job) -> Result<Table> {
        for_each_series(panel, &[("actual", FLOATS), ("fitted", FLOATS)], job, |table, index| {
            let replay = self.replay(panel, index, true, job)?;
            let forecasts = replay.forecasts();
            for (at, run) in replay.rows.iter().enumerate() {
                let values = [replay.actual(at, &forecasts), forecasts.point(at)].map(Float);
                table.push(index, Some(replay.adjusted.history.position(run.row)), values);
            }
            Ok(())
        })
    }

    /// Uses the fit's models if `as_fitted` and they cover the day, and else models for one step ahead.
    pub(super) fn replay<'a>(
        &'a self,
        panel: &'a Panel,
        index: usize,
        as_fitted: bool,
        job: &Job,
    ) -> Result<Replay<'a>> {
        let (series, method, options) = (panel.series(index), self.method(job), &self.options);
        let place = self.place_of(&series);
        let (model, own_panel, own_series) = match place {
            Some(place) => (Cow::Borrowed(&self.series[place]), &self.history, self.history.series(place)),
            None => (Cow::Owned(method.fit(panel, &series, true)?.model.into_owned()), panel, series.clone()),
        };
        let own_series = Series { steps: 1..2, ..own_series };
        let trained = method.adjust_for(&model, own_panel, &own_series, TRAINING_ROWS)?;
        let whole = |panel, series| {
            Adjusted::without_effects(History::new(panel, series, usize::MAX, 1), &model.effects)
        };
        let levels = Levels::of(&trained, || whole(own_panel, &own_series).history);
        let adjusted = whole(panel, &series);

        let mut set = model.sets[0].clone();
        let is_next_step = set.plan.steps().0 == 1 && !model.profile.daily_cycle;
        let mut found = nearest_models(&set, &adjusted.history).filter(|_| as_fitted || is_next_step);
        if found.is_none() {
            let plan = Plan::next_step(&model.profile, set.plan.availability.without_holes());
            set = match place {
                Some(place) => self.set_for(place, plan, job)?,
                None => Arc::new(method.models(&trained.history, &model.profile, plan)?.0),
            };
            found = nearest_models(&set, &adjusted.history);
        }
        let (rows, models) = found.unwrap_or_default();
        let limits = Forecaster::new(&model, &set, options, &trained, 1).forecast(&[], &[]).limits;
        let (values, rhythm) =
            (adjusted.history.observed.to_vec(), rhythm(&adjusted.history, &model.profile));
        let mut replay =
            Replay { options, model, set, trained, adjusted, values, rhythm, rows, models, levels, limits };
        replay.read_from(replay.tamed());
        Ok(replay)
    }
}

impl Replay<'_> {
    pub fn actual(&self, at: usize, forecasts: &Forecasts) -> f64 {
        self.adjusted.history.recorded[self.rows[at].row] * forecasts.steps[at].capacity
    }

    pub fn forecaster(&self) -> Forecaster<'_> {
        Forecaster::new(&self.model, &self.set, self.options, &self.adjusted, self.model.profile.stride())
    }

    pub fn forecasts(&self) -> Forecasts {
        let mut forecasts = self.forecaster().forecast(&self.rows, &self.models);
        // A forecaster takes its limits and closed days from all of its history, later rows too.
        forecasts.limits = ForecastBounds { extremes: [f64::NEG_INFINITY, f64::INFINITY], ..self.limits };
        for (step, run) in forecasts.steps.iter_mut().zip(&self.rows) {
            let origin = self.adjusted.history.position(run.row) - i64::from(run.step);
            step.restore = self.levels.at(origin + 1 - ROWS_TO_NOTICE).then(step.restore);
            step.is_closed = false;
        }
        forecasts
    }

    /// Has the models read these values, which are at their level.
    pub fn read_from(&mut self, values: Vec<f64>) {
        let history = &mut self.adjusted.history;
        history.filled = filled(values.clone().into(), history.schema.grid.season());
        history.observed = values.into();
    }

    /// The values at the models' level, without the wild ones.
    fn tamed(&self) -> Vec<f64> {
        let (history, scale) = (&self.adjusted.history, self.model.profile.scale);
        let moved = |(row, &value): (usize, &f64)| self.levels.at(history.position(row)).undo(value);
        let mut values: Vec<f64> = self.values.iter().enumerate().map(moved).collect();
        let gaps = gaps(&scale.forward_all(&values), &self.rhythm);
        for (value, gap) in values.iter_mut().zip(gaps).filter(|(_, gap)| gap.wild != 0.0) {
            *value = scale.inverse(gap.tamed);
        }
        values
    }
}

fn rhythm(history: &History, profile: &Profile) -> Rhythm {
    let (grid, season) = (&history.schema.grid, profile.seasons.main as usize);
    let per_day = grid.per_day().filter(|&per_day| per_day > 1 && !grid.has_closed_times());
    let clock = |per_day: usize| {
        let moments = history.timeline.moments.iter();
        moments.map(|moment| i64::from(moment.day) * per_day as i64 + i64::from(moment.slot)).collect()
    };
    let size = profile.range.map(|end| profile.scale.forward(end).abs());
    Rhythm {
        season,
        is_yearly: season > 1 && grid.per_year().is_some_and(|year| year.round() as usize == season),
        week: profile.seasons.long.map(|week| week as usize),
        clock: per_day.map_or(Vec::new(), clock),
        least_noise: match profile.intermittent_unit {
            Some(unit) => LEAST_UNITS * unit,
            None => (ROUNDING * size[0].max(size[1])).max(f64::MIN_POSITIVE),
        },
        is_intermittent: profile.intermittent_unit.is_some(),
    }
}

/// The way from the models' level to that of each stretch between the fit's level shifts, by its first position.
struct Levels(Vec<(i64, Affine)>);

impl Levels {
    /// `unmoved` gives the history of `trained` as it was before the scan.
    fn of<'a>(trained: &Adjusted, unmoved: impl FnOnce() -> History<'a>) -> Self {
        let shifts = trained
            .breaks
            .iter()
            .filter(|found| matches!(found.kind, BreakKind::LevelShift | BreakKind::Stop));
        let (moved, mut edges) = (&trained.history, vec![0]);
        edges.extend(shifts.map(|shift| shift.rows.start));
        if edges.len() == 1 && trained.to_today == Affine::IDENTITY {
            return Self(Vec::new());
        }
        edges.push(moved.rows());
        let unmoved = unmoved();
        let stretch = |ends: &[usize]| {
            let pair = |row: usize| {
                Some((moved.observed[row], unmoved.observed[unmoved.row_at(moved.position(row))?]))
            };
            let pairs = (ends[0]..ends[1]).filter_map(pair).filter(|(from, to)| !(from + to).is_nan());
            let (from, to): (Vec<f64>, Vec<f64>) = pairs.unzip();
            let factor =
                Some(deviation(&to) / deviation(&from)).filter(|factor| factor.is_normal()).unwrap_or(1.0);
            (moved.position(ends[0]), Affine { factor, offset: mean(&to) - factor * mean(&from) })
        };
        Self(edges.windows(2).map(stretch).collect())
    }

    fn at(&self, position: i64) -> Affine {
        let later = self.0.partition_point(|(first, _)| *first <= position);
        self.0.get(later.saturating_sub(1)).map_or(Affine::IDENTITY, |(_, level)| *level)
    }
}

//! A fitted zoo, and its choice of models for a forecast.

use super::hindsight::Hindsight;
use super::method::{Method, ReadySeries, SeriesModel, plan, rows_ahead};
use super::notices::lacking_columns;
use super::set::{ModelSet, Purpose};
use super::shared::{Shared, naming};
use crate::Result;
use crate::error::damaged;
use crate::features::Dictionary;
use crate::panel::{Panel, Series, limits::MAX_STEPS};
use crate::threads::Job;
use crate::zoo::options::Options;
use crate::zoo::reduction::ModelKind;
use crate::zoo::series::{History, Profile, TRAINING_ROWS};
use crate::zoo::situations::{Availability, Plan, Situation};
use rayon::prelude::*;
use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

/// The sets built for other situations that are kept at hand: a day of half hours, twice over.
const SPARE_SETS: usize = 96;
/// The model of calendar terms learns from three years of days, or from six seasons.
const CALENDAR_ROWS: usize = 1100;

const STARVED: &str = "there is too little history for the usual models, so one of calendar terms alone was used. Pass more rows in data=";

/// Nothing changes a zoo once it is made, but for its spare sets and hindsights, which no result depends on.
pub struct Zoo {
    pub options: Options,
    pub shared: Arc<Shared>,
    pub history: Panel,
    /// In the order of `history`.
    pub series: Vec<SeriesModel>,
    places: HashMap<u64, usize>,
    /// Built from `history` for situations that the fit did not meet, each with its series' place.
    spare_sets: Mutex<Vec<(usize, Arc<ModelSet>)>>,
    /// For each of `series`.
    pub(crate) hindsights: Vec<OnceLock<Arc<Hindsight>>>,
}

impl Zoo {
    pub fn fit(panel: &Panel, options: Options, job: &Job) -> Result<Self> {
        let shared = Shared::learn(panel, &options, job)?;
        let method = Method { options: &options, shared: &shared, purpose: Purpose::Kept, job };
        let fit = |index: usize| Ok(method.fit(panel, &panel.series(index), true)?.model.into_owned());
        let series = Self::each_series(panel, job, fit)?;
        Ok(Self::new(options, Arc::new(shared), panel.clone(), series))
    }

    pub fn new(options: Options, shared: Arc<Shared>, history: Panel, series: Vec<SeriesModel>) -> Self {
        let places = (0..history.len()).map(|index| (history.key(index), index)).collect();
        let hindsights = vec![OnceLock::new(); series.len()];
        Self { options, shared, history, series, places, hindsights, spare_sets: Mutex::default() }
    }

    /// Refuses a zoo from a saved file that does not belong to its history, or that could not be used safely.
    pub fn validated(self) -> Result<Self> {
        let schema = self.history.schema();
        let is_sound = |series: &SeriesModel| {
            series.profile.is_sound(&schema.grid)
                && !series.sets.is_empty()
                && series.sets.iter().all(|set| set.is_sound(schema))
        };
        if self.series.len() != self.history.len() || !self.series.iter().all(is_sound) {
            return Err(damaged("its models do not fit its history"));
        }
        Ok(self)
    }

    /// The zoo of one series, whose forecasts are those that it has in the whole.
    pub fn only(&self, index: usize) -> Self {
        Self::new(
            self.options.clone(),
            self.shared.clone(),
            self.history.select(&[index]),
            vec![self.series[index].clone()],
        )
    }

    /// False for a zoo from format version 1 whose history was longer than its memory.
    pub fn holds_whole_history(&self) -> bool {
        self.series
            .iter()
            .enumerate()
            .all(|(index, series)| self.history.series(index).target.len() >= series.profile.rows)
    }

    /// Each series is a task of its own, so that long and short ones share the threads fairly.
    pub(crate) fn each_series<T: Send>(
        panel: &Panel,
        job: &Job,
        each: impl Fn(usize) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let one = |index: usize| {
            job.check()?;
            let result = each(index).map_err(|error| naming(error, panel, index));
            job.advance(1);
            result
        };
        (0..panel.len()).into_par_iter().with_max_len(1).map(one).collect()
    }

    pub(crate) fn method<'a>(&'a self, job: &'a Job) -> Method<'a> {
        Method { options: &self.options, shared: &self.shared, purpose: Purpose::Kept, job }
    }

    /// Where a series stands in `series`, unless it is new.
    pub fn place_of(&self, series: &Series) -> Option<usize> {
        self.places.get(&series.key).copied()
    }

    /// A series of this zoo's history or of a newer one, ready for its forecast. A new series is fitted now.
    pub fn apply<'a>(&'a self, panel: &'a Panel, index: usize, job: &Job) -> Result<ReadySeries<'a>> {
        let (series, method) = (panel.series(index), self.method(job));
        let mut notices = lacking_columns(panel, index);
        let fit_anew = |notices| Ok(ReadySeries { notices, ..method.fit(panel, &series, false)? });
        let Some(place) = self.place_of(&series) else { return fit_anew(notices) };
        let model = &self.series[place];
        let adjusted = method.adjust_for(model, panel, &series, TRAINING_ROWS)?;
        if model.is_outgrown(&adjusted.history) || self.has_new_columns(place, panel, index, &mut notices) {
            return fit_anew(notices);
        }

        let (history, profile) = (&adjusted.history, &model.profile);
        let rows = rows_ahead(history, series.steps.clone());
        let availability = Availability::of(history, profile, series.steps.end - 1, false);
        let listed = model.sets.iter().position(|set| set.suits(history, &rows, &availability));
        let is_starved = self.options.target_offsets
            && history.rows() < (profile.rows / 2).min(profile.seasons.longest() as usize);
        let set = match listed {
            _ if is_starved => {
                notices.push(format!("{}: {STARVED}", panel.label(index)));
                Arc::new(self.calendar_set(place, job)?)
            }
            Some(at) => model.sets[at].clone(),
            None => self.set_for(place, plan(history, profile, &series, false), job)?,
        };
        let before = model.sets.iter().take_while(|listed| !Arc::ptr_eq(listed, &set));
        let first_number = before.map(|set| set.models.len()).sum();
        Ok(ReadySeries {
            model: Cow::Borrowed(model),
            set,
            first_number,
            adjusted: method.borrow_from_like_series(adjusted),
            computed: None,
            notices,
        })
    }

    /// Models for a plan that the fit did not have, built from this zoo's own history.
    fn set_for(&self, place: usize, plan: Plan, job: &Job) -> Result<Arc<ModelSet>> {
        let spare_sets = || self.spare_sets.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, set)) = spare_sets().iter().find(|(own, set)| *own == place && set.plan == plan) {
            return Ok(set.clone());
        }
        let (model, method) = (&self.series[place], self.method(job));
        let series = self.training_series(place, plan.steps().1 as usize);
        let adjusted = method.adjust_for(model, &self.history, &series, TRAINING_ROWS)?;
        let set = Arc::new(method.models(&adjusted.history, &model.profile, plan)?.0);
        let mut spare_sets = spare_sets();
        if spare_sets.len() < SPARE_SETS {
            spare_sets.push((place, set.clone()));
        }
        Ok(set)
    }

    /// One model of calendar terms, which needs no history at all.
    fn calendar_set(&self, place: usize, job: &Job) -> Result<ModelSet> {
        let model = &self.series[place];
        let mut options = Options { target_offsets: false, ..self.options.clone() };
        // It may be asked about a time long after the fit.
        options.dictionaries.retain(|dictionary| *dictionary != Dictionary::Trend);
        let method = Method { options: &options, ..self.method(job) };
        let rows = CALENDAR_ROWS.max(6 * model.profile.seasons.longest() as usize);
        let mut history: History =
            method.adjust_for(model, &self.history, &self.training_series(place, 1), rows)?.history;
        history.predictors.fill(Cow::default());

        let profile = Profile { daily_cycle: false, ..model.profile.clone() };
        let availability = Availability::of(&history, &profile, 1, false);
        let (mut set, _) = method.models(
            &history,
            &profile,
            Plan { availability, blocks: vec![vec![Situation::generic(1, 1)]] },
        )?;
        for model in &mut set.models {
            model.situation.last = MAX_STEPS as u32;
            model.kind =
                if model.kind == ModelKind::Constant { ModelKind::Constant } else { ModelKind::Calendar };
        }
        Ok(set)
    }

    fn training_series(&self, place: usize, last_step: usize) -> Series<'_> {
        Series { steps: 1..last_step + 1, ..self.history.series(place) }
    }

    /// Whether a column that was blank in the fit now has values, both past and future. One with future values alone
    /// gets a notice.
    fn has_new_columns(&self, place: usize, panel: &Panel, index: usize, notices: &mut Vec<String>) -> bool {
        let newer = &panel.series(index);
        let (stored, mut found) = (self.history.series(place), false);
        let is_blank = |series: &Series, column: usize| {
            series.predictors[column].iter().take(series.target.len()).all(|value| value.is_nan())
        };
        for (column, predictor) in self.history.schema().predictors.iter().enumerate() {
            if newer.predictors[column].len() <= newer.target.len()
                || !is_blank(&stored, column)
                || newer.is_launch()
            {
                continue;
            }
            if is_blank(newer, column) {
                let (series, name) = (panel.label(index), &predictor.name);
                notices.push(format!(
                    "{series}: the future values of '{name}' cannot be used, as it has none in the history"
                ));
            } else {
                found = true;
            }
        }
        found
    }
}

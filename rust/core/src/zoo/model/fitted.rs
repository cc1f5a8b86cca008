//! A fitted zoo, and its choice of models at prediction.

use super::batch::{each_series, fit_pool, gather_forecasts, rows_ahead};
use super::fit::{Fitter, Studied};
use super::set::{Forecaster, Forecasts, Levels, ModelSet};
use crate::Result;
use crate::features::{Dictionary, Run};
use crate::panel::{Panel, Series, limits::MAX_STEPS};
use crate::storage::damaged;
use crate::threads::Job;
use crate::zoo::baseline::Pool;
use crate::zoo::options::Options;
use crate::zoo::reduction::Kind;
use crate::zoo::search::Builder;
use crate::zoo::series::{History, Profile, TRAINING_ROWS};
use crate::zoo::situations::{Availability, Plan, Situation};
use serde::{Deserialize, Serialize, Serializer};
use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// The sets built at prediction that a series keeps in memory, and in a saved file.
const KEPT_SETS: usize = 96;
const SAVED_SETS: usize = 2;
/// The model of calendar terms learns from so many of the latest rows, or from six seasons.
const CALENDAR_ROWS: usize = 1100;

#[derive(Debug, Serialize, Deserialize)]
pub struct Zoo {
    pub(crate) options: Options,
    pool: Pool,
    pub(crate) series: Vec<SeriesZoo>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct SeriesZoo {
    pub profile: Profile,
    pub fitted: Arc<ModelSet>,
    /// Needs no history at all.
    calendar: Arc<ModelSet>,
    /// Built from the fit's history for situations met since, so no call's data bears on a later one.
    #[serde(serialize_with = "latest_sets")]
    later: Mutex<Vec<Arc<ModelSet>>>,
}

fn latest_sets<S: Serializer>(
    sets: &Mutex<Vec<Arc<ModelSet>>>,
    serializer: S,
) -> std::result::Result<S::Ok, S::Error> {
    let sets = sets.lock().unwrap_or_else(PoisonError::into_inner);
    sets[sets.len().saturating_sub(SAVED_SETS)..].serialize(serializer)
}

impl SeriesZoo {
    fn later(&self) -> MutexGuard<'_, Vec<Arc<ModelSet>>> {
        self.later.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The sets whose models are listed, in the order that numbers them.
    pub fn sets(&self) -> Vec<Arc<ModelSet>> {
        [self.fitted.clone()].into_iter().chain(self.later().iter().cloned()).collect()
    }
}

/// A result, and what the user should know about it.
pub struct Noticed<T> {
    pub result: T,
    pub notices: Vec<String>,
}

/// The models chosen for one series.
pub struct Choice<'a> {
    pub profile: Cow<'a, Profile>,
    pub set: Arc<ModelSet>,
    /// The number of its first model.
    pub first_number: usize,
}

/// A zoo applied to a panel: its own, or a newer one.
pub struct Session<'a> {
    pub zoo: &'a Zoo,
    /// What is left of the fit's panel: all of it, or after loading only its end.
    stored: &'a Panel,
    pub panel: &'a Panel,
    places: HashMap<u64, usize>,
    notices: Mutex<Vec<(usize, String)>>,
    pub job: &'a Job,
}

impl Zoo {
    pub fn fit(panel: &Panel, options: Options, job: &Job) -> Result<Self> {
        let (pool, studied) = fit_pool(panel, &options, job)?;
        let fitter = Fitter {
            panel,
            options: &options,
            pool: &pool,
            studied: &studied,
            searches: None,
            kept: true,
            job,
        };
        let fit = |index: usize| {
            let series = panel.series(index);
            let (profile, fitted) = fitter.fit(index)?;
            let calendar = Arc::new(calendar_set(panel, &series, &profile, &options, job)?);
            Ok(SeriesZoo { profile, fitted: Arc::new(fitted), calendar, later: Mutex::default() })
        };
        Ok(Self { series: each_series(panel, 0..panel.len(), job, fit)?, options, pool })
    }

    /// The rows before each origin that prediction reads.
    pub fn memory(&self) -> usize {
        self.series.iter().map(|series| series.profile.memory()).max().unwrap_or(1)
    }

    /// False for a loaded zoo whose history was longer than its memory.
    pub fn holds_whole_history(&self, stored: &Panel) -> bool {
        self.series
            .iter()
            .enumerate()
            .all(|(index, series)| stored.series(index).target.len() >= series.profile.rows)
    }

    /// Refuses a deserialised zoo that does not belong to `stored`, or that could not be used safely.
    pub fn validate(&self, stored: &Panel) -> Result<()> {
        let schema = stored.schema();
        let sound_set = |set: &Arc<ModelSet>| set.is_sound(schema);
        let sound = |series: &SeriesZoo| {
            series.profile.is_sound(&schema.grid)
                && series.sets().iter().chain([&series.calendar]).all(sound_set)
        };
        let whole = self.series.len() == stored.len()
            && self.options.is_sound()
            && self.pool.is_sound()
            && self.series.iter().all(sound);
        if whole { Ok(()) } else { Err(damaged("its models do not fit its history")) }
    }

    pub fn predict(
        &self,
        stored: &Panel,
        panel: &Panel,
        levels: &Levels,
        job: &Job,
    ) -> Result<Noticed<Vec<f64>>> {
        let session = Session::new(self, stored, panel, job);
        let values = gather_forecasts(panel, levels, job, |index| {
            session.forecast(index, levels, |_, _, _, forecasts| forecasts)
        })?;
        Ok(session.finish(values))
    }
}

fn calendar_set(
    panel: &Panel,
    series: &Series,
    profile: &Profile,
    options: &Options,
    job: &Job,
) -> Result<ModelSet> {
    let mut series = series.clone();
    series.predictors.fill(&[]);
    let history = History::new(panel, &series, CALENDAR_ROWS.max(6 * profile.seasons.longest() as usize), 1);
    let mut options = Options { target_offsets: false, ..options.clone() };
    // It may be asked about a time long after the fit.
    options.dictionaries.retain(|dictionary| *dictionary != Dictionary::Trend);
    let profile = Profile { daily_cycle: false, ..profile.clone() };
    let availability = Availability::of(&history, &profile, 1, false);
    let plan = Plan { availability, blocks: vec![vec![Situation::generic(1, 1)]] };
    let (_, mut set) = Builder::new(&history, &options, profile, plan, job)?.build(&Pool::default(), true)?;
    for model in &mut set.models {
        model.situation.last = MAX_STEPS as u32;
        model.kind = if model.kind == Kind::Constant { Kind::Constant } else { Kind::Calendar };
    }
    Ok(set)
}

impl<'a> Session<'a> {
    pub fn new(zoo: &'a Zoo, stored: &'a Panel, panel: &'a Panel, job: &'a Job) -> Self {
        let places = (0..stored.len()).map(|index| (stored.key(index), index)).collect();
        Self { zoo, stored, panel, places, notices: Mutex::default(), job }
    }

    pub fn finish<T>(self, result: T) -> Noticed<T> {
        let mut notices = self.notices.into_inner().unwrap_or_else(PoisonError::into_inner);
        notices.sort();
        Noticed {
            result,
            notices: notices
                .into_iter()
                .map(|(index, text)| format!("{}: {text}", self.panel.label(index)))
                .collect(),
        }
    }

    fn notice(&self, index: usize, text: String) {
        self.notices.lock().unwrap_or_else(PoisonError::into_inner).push((index, text));
    }

    /// The series' own zoo and its place there, unless the series is new.
    fn known(&self, index: usize) -> Option<(usize, &'a SeriesZoo)> {
        self.places.get(&self.panel.key(index)).map(|&place| (place, &self.zoo.series[place]))
    }

    /// The fit's own models. A series that the fit did not have is fitted now.
    pub fn fitted_choice(&self, index: usize) -> Result<Choice<'a>> {
        if let Some((_, own)) = self.known(index) {
            return Ok(Choice {
                profile: Cow::Borrowed(&own.profile),
                set: own.fitted.clone(),
                first_number: 0,
            });
        }
        self.fresh_choice(index)
    }

    fn fresh_choice(&self, index: usize) -> Result<Choice<'a>> {
        let (Self { panel, job, .. }, Zoo { options, pool, .. }) = (self, self.zoo);
        let fitter =
            Fitter { panel, options, pool, studied: &Studied::new(), searches: None, kept: true, job };
        let (profile, set) = fitter.fit(index)?;
        Ok(Choice { profile: Cow::Owned(profile), set: Arc::new(set), first_number: 0 })
    }

    /// Forecasts a series, and hands `then` all that went into it.
    pub fn forecast<T>(
        &self,
        index: usize,
        levels: &Levels,
        then: impl FnOnce(&Forecaster, &Choice, &[Run], Forecasts) -> T,
    ) -> Result<T> {
        self.forecast_by(self.fitted_choice(index)?, index, levels, then)
    }

    fn forecast_by<T>(
        &self,
        mut choice: Choice<'a>,
        index: usize,
        levels: &Levels,
        then: impl FnOnce(&Forecaster, &Choice, &[Run], Forecasts) -> T,
    ) -> Result<T> {
        let series = self.panel.series(index);
        let history = History::new(self.panel, &series, choice.profile.memory(), series.steps.end);
        let (rows, last_step) = (rows_ahead(&history, &series), series.steps.end - 1);
        let availability = Availability::of(&history, &choice.profile, last_step, false);
        let is_late = !choice.set.can_forecast(&history, &rows, &availability);
        if is_late
            || availability.exceeds(&choice.set.plan.availability, last_step as u32)
            || self.is_starved(&history, &choice.profile)
        {
            self.mention_absent_columns(index, &availability, last_step);
            let plan = Plan::ahead(&history, &choice.profile, series.steps.clone(), availability);
            choice = self.for_plan(index, choice.profile, plan, &history, true)?;
        }
        let models = choice.set.assign(&history, &rows).ok_or_else(|| damaged("a situation has no model"))?;
        let forecaster = Forecaster::new(&choice.set, &choice.profile, &self.zoo.options, &history);
        if forecaster.is_outdated(&models) {
            self.notice(index, "its latest rows lie far outside the fitted models' bands, so new models were built from the rows at hand. Fit again to keep them".into());
            return self.forecast_by(self.fresh_choice(index)?, index, levels, then);
        }
        Ok(then(&forecaster, &choice, &rows, forecaster.forecast(&rows, &models, levels)))
    }

    /// Whether there is too little history for the averages that models read.
    fn is_starved(&self, history: &History, profile: &Profile) -> bool {
        self.zoo.options.target_offsets
            && history.rows() < (profile.rows / 2).min(profile.seasons.longest() as usize)
    }

    fn mention_absent_columns(&self, index: usize, availability: &Availability, last_step: usize) {
        for (predictor, reach) in self.panel.schema().predictors.iter().zip(&availability.predictors) {
            if predictor.known && reach.until.is_none_or(|until| i64::from(until) < last_step as i64) {
                self.notice(
                    index,
                    format!(
                        "'{}' is in known= but has no values to the horizon's end, so other models were used",
                        predictor.name
                    ),
                );
            }
        }
    }

    /// Models for a plan that the fit did not have, built from the best history at hand. With
    /// `keep`, they join the zoo where that history is the fit's.
    pub fn for_plan(
        &self,
        index: usize,
        profile: Cow<'a, Profile>,
        plan: Plan,
        recent: &History,
        keep: bool,
    ) -> Result<Choice<'a>> {
        let Some((place, own)) = self.known(index) else {
            let set = self.build(self.panel, &self.panel.series(index), &profile, plan)?;
            return Ok(Choice { profile, set, first_number: 0 });
        };
        let sets = own.sets();
        let numbered = |set: Arc<ModelSet>, before: &[Arc<ModelSet>]| Choice {
            profile: profile.clone(),
            set,
            first_number: before.iter().map(|set| set.models.len()).sum(),
        };
        let calendar = || {
            self.notice(index, "there is too little history for the usual models, so one of calendar terms alone was used. Pass more rows in data=".into());
            Ok(numbered(own.calendar.clone(), &sets))
        };
        if self.is_starved(recent, &profile) {
            return calendar();
        }
        if let Some(at) = sets.iter().position(|set| set.plan == plan) {
            return Ok(numbered(sets[at].clone(), &sets[..at]));
        }
        let (stored, newer) = (self.stored.series(place), self.panel.series(index));
        let ahead = |column: usize| plan.availability.predictors[column].until > Some(0);
        let is_blank = |values: &[f64], rows: usize| values.iter().take(rows).all(|value| value.is_nan());
        let is_new =
            |column: &usize| ahead(*column) && is_blank(stored.predictors[*column], stored.target.len());
        let new_columns: Vec<usize> = (0..stored.predictors.len()).filter(is_new).collect();
        for &column in
            new_columns.iter().filter(|&&column| is_blank(newer.predictors[column], newer.target.len()))
        {
            let name = &self.panel.schema().predictors[column].name;
            self.notice(
                index,
                format!("the future values of '{name}' cannot be used, as it has none in the history"),
            );
        }
        let learns_more =
            new_columns.iter().any(|&column| !is_blank(newer.predictors[column], newer.target.len()));
        if let Some(whole) = as_at_the_fit(stored, &profile).filter(|_| !learns_more) {
            let set = self.build(self.stored, &whole, &profile, plan)?;
            let mut later = own.later();
            if keep && later.len() < KEPT_SETS && later.iter().all(|known| known.plan != set.plan) {
                later.push(set.clone());
            }
            return Ok(numbered(set, &sets));
        }
        let training = as_at_the_fit(newer.clone(), &profile).filter(|_| !learns_more).unwrap_or(newer);
        let rows = training.target.iter().filter(|value| !value.is_nan()).count();
        if 2 * rows < profile.observed_rows.min(profile.memory()) {
            return calendar();
        }
        if rows < profile.observed_rows {
            let text = format!(
                "this situation was new, and its models were built from the {rows} rows at hand, of the fit's {}",
                profile.observed_rows
            );
            self.notice(index, text + ". Pass the whole history in data= for the best");
        }
        Ok(numbered(self.build(self.panel, &training, &profile, plan)?, &sets))
    }

    fn build(&self, panel: &Panel, series: &Series, profile: &Profile, plan: Plan) -> Result<Arc<ModelSet>> {
        let history = History::new(panel, series, TRAINING_ROWS, plan.steps().1 as usize + 1);
        let builder = Builder::new(&history, &self.zoo.options, profile.clone(), plan, self.job)?;
        Ok(Arc::new(builder.build(&self.zoo.pool, true)?.1))
    }
}

/// The series as the fit saw it, if it holds all of those rows.
fn as_at_the_fit<'a>(mut series: Series<'a>, profile: &Profile) -> Option<Series<'a>> {
    let rows = usize::try_from(profile.origin.checked_sub(series.start)?).ok()? + 1;
    series.target =
        series.target.get(..rows).filter(|target| rows >= profile.rows && !target[rows - 1].is_nan())?;
    series.predictors.iter_mut().for_each(|values| *values = &values[..rows.min(values.len())]);
    Some(series)
}

//! The distribution of each series of a panel. Each series has a search of its own, and nothing passes between them.

use super::found::Model;
use crate::Result;
use crate::distribution::{Distribution, PastErrors};
use crate::panel::Panel;
use crate::tetragon::options::choices::Setting;
use crate::tetragon::options::draw::draw;
use crate::tetragon::options::limits::Options;
use crate::tetragon::search::blend::{Blend, leading};
use crate::tetragon::search::outlook::Outlook;
use crate::tetragon::sequences::columns::Columns;
use crate::tetragon::sequences::forecast::Forecaster;
use crate::tetragon::series::history::{History, values_needed};
use crate::tetragon::series::target::{Target, horizon};
use crate::threads::Job;
use crate::time::Grid;
use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::Arc;

/// Settings are ranked, and bands found, with this many columns. More would only cost time.
const SKETCH_DRAWS: usize = 32;
/// Past errors are from origins that lie this many to a horizon, or a day apart where a day has many steps.
const ORIGINS_PER_HORIZON: usize = 8;

pub struct Tetragon {
    pub(crate) options: Options,
    pub(crate) settings: Vec<Setting>,
    columns: Columns,
    sketch_columns: Columns,
    /// A fitted model, and where in it lies each series that it could validate, by key.
    fitted: Option<(Arc<Model>, HashMap<u64, usize>)>,
}

impl Tetragon {
    /// Searches each series when its forecast is asked for, and keeps nothing.
    pub fn new(options: &Options, grid: &Grid) -> Self {
        Self::with_settings(options, draw(options, grid))
    }

    /// Forecasts with the blends of a model. A series that has none is searched.
    pub fn fitted(model: Arc<Model>) -> Self {
        let validated = model.series.iter().enumerate().filter(|(_, fitted)| fitted.blend.windows > 0);
        let places = validated.map(|(place, fitted)| (fitted.key, place)).collect();
        Self {
            fitted: Some((model.clone(), places)),
            ..Self::with_settings(&model.options, model.settings.clone())
        }
    }

    pub(crate) fn with_settings(options: &Options, settings: Vec<Setting>) -> Self {
        let columns = Columns::new(options.seed, options.n_draws);
        let sketch_columns = Columns::new(options.seed, options.n_draws.min(SKETCH_DRAWS));
        Self { options: options.clone(), settings, columns, sketch_columns, fitted: None }
    }

    pub(crate) fn forecaster<'a>(&'a self, job: &'a Job) -> Forecaster<'a> {
        Forecaster { settings: &self.settings, columns: &self.columns, job }
    }

    /// The same with few columns, for the many forecasts that nobody sees.
    pub(crate) fn sketcher<'a>(&'a self, job: &'a Job) -> Forecaster<'a> {
        Forecaster { columns: &self.sketch_columns, ..self.forecaster(job) }
    }

    /// As `Source::distribution`.
    pub fn distribution(
        &self,
        panel: &Panel,
        index: usize,
        origins: usize,
        job: &Job,
    ) -> Result<Distribution> {
        let target = Target::new(&self.options, panel, index);
        let known = target.now();
        let notice = crate::breaks::notice(&known.breaks, target.values.len());
        let mut notices = Vec::from_iter(notice.map(|notice| format!("{}: {notice}", panel.label(index))));
        let blend = match self.known_blend(panel.key(index)) {
            Some(blend) => Cow::Borrowed(blend),
            None => {
                let blend = Blend::search(self.sketcher(job), &self.options, &known.history)?;
                notices.extend(shortfall(&self.options, panel, index, &blend));
                Cow::Owned(blend)
            }
        };
        let forecast = self.forecaster(job).onward(&known.history, &blend.members)?;
        let outlook = Outlook::new(&forecast, &blend.band, &known, &target);
        let errors = past_errors(self.sketcher(job), &target, &known.history, &blend, origins)?;
        Ok(Distribution {
            points: outlook.points(),
            marginals: Box::new(outlook),
            errors,
            ordinary_history: Vec::new(),
            notices,
        })
    }

    fn known_blend(&self, key: u64) -> Option<&Blend> {
        let (model, places) = self.fitted.as_ref()?;
        Some(&model.series[*places.get(&key)?].blend)
    }
}

/// The errors of the best member at up to `count` origins, in the steps that are asked for.
fn past_errors(
    sketcher: Forecaster,
    target: &Target,
    history: &History,
    blend: &Blend,
    count: usize,
) -> Result<PastErrors> {
    let (horizon, per_day) = (target.steps.len(), target.grid.per_day().unwrap_or(1));
    let stride = horizon.div_ceil(ORIGINS_PER_HORIZON).max(per_day.min(horizon));
    let (best, mut past) = (leading(&blend.members, 1), PastErrors::default());
    for back in (1..=count).rev().map(|turn| turn * stride) {
        let origin = history.len().saturating_sub(back);
        if !history.can_start_at(origin) {
            continue;
        }
        let path = sketcher.blend(&history.past(origin), &best, history.reach)?.path;
        let error = |&step: &usize| Some(history.observed.get(origin + step)? - path.get(step)?);
        past.origins.push(target.origin - back as i64);
        past.errors
            .extend(target.steps[target.asked.clone()].iter().map(|step| error(step).unwrap_or(f64::NAN)));
    }
    Ok(past)
}

/// What the user should know of a series that was too short to validate as asked.
pub fn shortfall(options: &Options, panel: &Panel, index: usize, blend: &Blend) -> Option<String> {
    if blend.complete {
        return None;
    }
    let (label, horizon, wanted) = (panel.label(index), horizon(panel, index), options.n_windows);
    let history = Target::new(options, panel, index).now().history;
    let rows = history.observed.iter().filter(|value| !value.is_nan()).count();
    let outcome = match blend.windows {
        0 => "It has none, and so forecasts its last value".to_string(),
        windows => format!("It has only {windows} of {} steps", history.reach),
    };
    Some(format!(
        "{label} has {rows} rows, and {wanted} validation windows of {horizon} steps need {} in a row. \
         {outcome}: give more history, or lower n_windows or the horizon",
        values_needed(horizon, wanted)
    ))
}

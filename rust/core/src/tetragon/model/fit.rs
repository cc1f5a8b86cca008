//! The search of each series of a panel, and what is asked of its result.

use super::found::{Fitted, Model};
use super::source::{Tetragon, shortfall};
use super::summary::summarise;
use crate::Result;
use crate::error::damaged;
use crate::panel::Panel;
use crate::tetragon::options::choices::Setting;
use crate::tetragon::options::limits::{MAX_LENGTH, Options};
use crate::tetragon::search::blend::Blend;
use crate::tetragon::search::outlook::Outlook;
use crate::tetragon::search::scores::{MeanScores, Scores};
use crate::tetragon::search::validation::validate;
use crate::tetragon::series::history::memory;
use crate::tetragon::series::target::{Target, horizon};
use crate::threads::Job;
use rayon::prelude::*;

/// The series whose scores for every setting are held at once.
const CHUNK: usize = 256;

impl Model {
    pub fn fit(options: &Options, panel: &Panel, job: &Job) -> Result<Self> {
        Self::search(Tetragon::new(options, &panel.schema().grid), panel, job)
    }

    /// The model that one of the settings gives by itself.
    pub fn explore(&self, setting: usize, panel: &Panel, job: &Job) -> Result<Self> {
        Self::search(Tetragon::with_settings(&self.options, vec![self.settings[setting]]), panel, job)
    }

    fn search(tetragon: Tetragon, panel: &Panel, job: &Job) -> Result<Self> {
        let (mut means, mut series) = (vec![MeanScores::default(); tetragon.settings.len()], Vec::new());
        let count = panel.len();
        for first in (0..count).step_by(CHUNK) {
            let indices = (first..count.min(first + CHUNK)).into_par_iter().with_max_len(1);
            for result in indices.map(|index| fit_series(&tetragon, panel, index, job)).collect::<Vec<_>>() {
                let (fitted, scores) = result?;
                means.iter_mut().zip(scores).for_each(|(mean, scores)| mean.add(scores));
                series.push(fitted);
            }
        }
        let Tetragon { options, settings, .. } = tetragon;
        Ok(Self { options, settings, scores: means.iter().map(MeanScores::get).collect(), series })
    }

    /// The rows of `summarise` for one series of the panel that was fitted.
    pub fn summary(&self, panel: &Panel, index: usize, probabilities: &[f64], job: &Job) -> Result<Vec<f64>> {
        let tetragon = Tetragon::with_settings(&self.options, self.settings.clone());
        let (target, blend) = (Target::new(&self.options, panel, index), &self.series[index].blend);
        let known = target.now();
        let forecast = tetragon.forecaster(job).onward(&known.history, &blend.members)?;
        summarise(&Outlook::new(&forecast, &blend.band, &known, &target), probabilities, job)
    }

    /// What the user should know of the panel that was fitted.
    pub fn notices(&self, panel: &Panel) -> Vec<String> {
        let series = self.series.iter().enumerate();
        series.filter_map(|(index, fitted)| shortfall(&self.options, panel, index, &fitted.blend)).collect()
    }

    /// How many of each series' last values its forecasts read, at most.
    pub fn memory(&self, panel: &Panel) -> usize {
        let longest = (0..panel.len()).map(|index| horizon(panel, index)).max().unwrap_or(1);
        memory(&self.options, panel.schema().grid.season(), longest)
    }

    /// Refuses a model that no search of `panel` could have given. Call it on any that was loaded.
    pub fn validate(&self, panel: &Panel) -> Result<()> {
        self.options.check().map_err(|_| damaged("an option is out of range"))?;
        let in_range =
            |setting: &Setting| (1..=MAX_LENGTH).contains(&setting.seq_len) && setting.stride <= MAX_LENGTH;
        let count = self.settings.len();
        if !(1..=self.options.n_sample).contains(&count)
            || self.scores.len() != count
            || !self.settings.iter().all(in_range)
        {
            return Err(damaged("its settings make no sense"));
        }
        let matches = |(index, fitted): (usize, &Fitted)| {
            fitted.key == panel.key(index) && fitted.blend.is_sound(count)
        };
        if self.series.len() != panel.len() || !self.series.iter().enumerate().all(matches) {
            return Err(damaged("its blends do not match its series"));
        }
        Ok(())
    }
}

/// One series' search, and each setting's testing errors on it.
fn fit_series(tetragon: &Tetragon, panel: &Panel, index: usize, job: &Job) -> Result<(Fitted, Vec<Scores>)> {
    job.check()?;
    let options = &tetragon.options;
    let target = Target::new(options, panel, index);
    let history = target.now().history;
    let blend = Blend::search(tetragon.sketcher(job), options, &history)?;
    let validation = validate(tetragon.forecaster(job), tetragon.sketcher(job), options, &target)?;
    let order = history.past(history.len()).order();
    job.advance(1);
    Ok((Fitted { key: panel.key(index), blend, scores: validation.blend, order }, validation.settings))
}

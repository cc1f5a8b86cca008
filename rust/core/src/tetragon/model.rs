//! Tetragon over a panel. Each series has a search of its own, and nothing passes between them.

use super::band::Outlook;
use super::columns::Columns;
use super::forecast::{Forecast, Forecaster};
use super::options::{MAX_LENGTH, Options};
use super::record::{Record, memory, values_needed};
use super::scores::{MeanScores, Scores};
use super::search::{Choice, search};
use super::setting::{self, Setting};
use super::summary::summarise;
use crate::panel::Panel;
use crate::threads::Job;
use crate::{Result, storage};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use std::collections::HashMap;
use std::ops::Range;

/// The series whose results are held at once.
const CHUNK: usize = 256;

/// Forecasts, and a warning if some series were too short to validate as asked.
///
/// The values are the medians of all series' steps, then the low and the high bounds of each level.
pub type Forecasts = (Vec<f64>, Option<String>);

/// Searches and forecasts, keeping nothing. `levels` are in percent.
pub fn forecast(options: &Options, panel: &Panel, levels: &[f64], job: &Job) -> Result<Forecasts> {
    let settings = setting::draw(options, &panel.schema().grid);
    Run::new(options, &settings, panel, job).forecast(levels, |_| None)
}

/// What the search found. It holds no history: forecasts take a panel.
#[derive(Debug, Serialize, Deserialize)]
pub struct Model {
    options: Options,
    pub settings: Vec<Setting>,
    /// For each setting, its mean testing errors over the series.
    pub history: Vec<Scores>,
    /// In the order of the panel that was fitted.
    pub series: Vec<Fitted>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Fitted {
    key: u64,
    pub choice: Choice,
    pub scores: Scores,
    /// The order of differencing that the whole series calls for.
    pub order: usize,
}

impl Model {
    pub fn fit(options: &Options, panel: &Panel, job: &Job) -> Result<Self> {
        Self::search(options, setting::draw(options, &panel.schema().grid), panel, job)
    }

    /// The model that one of the settings gives by itself.
    pub fn explore(&self, setting: usize, panel: &Panel, job: &Job) -> Result<Self> {
        Self::search(&self.options, vec![self.settings[setting]], panel, job)
    }

    fn search(options: &Options, settings: Vec<Setting>, panel: &Panel, job: &Job) -> Result<Self> {
        let run = Run::new(options, &settings, panel, job);
        let (mut history, mut series) = (vec![MeanScores::default(); settings.len()], Vec::new());
        let fit = |index, record: &Record| {
            let (choice, report) = search(run.forecaster(), options, record, true)?;
            let order = record.past(record.filled.len()).order();
            Ok((Fitted { key: panel.key(index), choice, scores: report.blend, order }, report.settings))
        };
        run.each_series(fit, |(fitted, scores)| {
            history.iter_mut().zip(scores).for_each(|(mean, scores)| mean.add(scores));
            series.push(fitted);
        })?;
        let history = history.iter().map(MeanScores::get).collect();
        Ok(Self { options: options.clone(), settings, history, series })
    }

    /// Forecasts with the blends already found. A series that has none is searched now.
    pub fn predict(&self, panel: &Panel, levels: &[f64], job: &Job) -> Result<Forecasts> {
        let validated = self.series.iter().filter(|fitted| fitted.choice.windows > 0);
        let known: HashMap<u64, &Choice> = validated.map(|fitted| (fitted.key, &fitted.choice)).collect();
        Run::new(&self.options, &self.settings, panel, job).forecast(levels, |key| known.get(&key).copied())
    }

    /// The rows of `summarise` for one series of the panel that was fitted.
    pub fn summary(&self, panel: &Panel, index: usize, probabilities: &[f64], job: &Job) -> Result<Vec<f64>> {
        let run = Run::new(&self.options, &self.settings, panel, job);
        let (record, choice) = (record(&self.options, panel, index), &self.series[index].choice);
        let forecast = run.forecaster().onward(&record, &choice.members)?;
        summarise(&outlook(&forecast, choice, &record), run.steps(index), probabilities, job)
    }

    /// The warning, if any, for the panel that was fitted.
    pub fn shortfall(&self, panel: &Panel) -> Option<String> {
        let short = self.series.iter().enumerate().filter(|(_, fitted)| !fitted.choice.complete);
        let short: Vec<_> = short.map(|(index, fitted)| (index, fitted.choice.windows)).collect();
        shortfall(&self.options, panel, &short)
    }

    /// How many of each series' last values its forecasts read, at most.
    pub fn memory(&self, panel: &Panel) -> usize {
        let longest = (0..panel.len()).map(|index| horizon(panel, index)).max().unwrap_or(1);
        memory(&self.options, panel.schema().grid.season(), longest)
    }

    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        storage::encode(self)
    }

    /// Reads a model that was fitted to `panel`.
    pub fn from_bytes(bytes: &[u8], panel: &Panel) -> Result<Self> {
        let model: Self = storage::decode(bytes)?;
        model.options.check().map_err(|_| storage::damaged("an option is out of range"))?;
        let in_range =
            |setting: &Setting| (1..=MAX_LENGTH).contains(&setting.seq_len) && setting.stride <= MAX_LENGTH;
        let count = model.settings.len();
        if !(1..=model.options.n_sample).contains(&count)
            || model.history.len() != count
            || !model.settings.iter().all(in_range)
        {
            return Err(storage::damaged("its settings make no sense"));
        }
        let matches = |(index, fitted): (usize, &Fitted)| {
            fitted.key == panel.key(index) && fitted.choice.is_sound(count)
        };
        if model.series.len() != panel.len() || !model.series.iter().enumerate().all(matches) {
            return Err(storage::damaged("its blends do not match its series"));
        }
        Ok(model)
    }
}

/// One pass over a panel.
struct Run<'a> {
    options: &'a Options,
    settings: &'a [Setting],
    columns: Columns,
    panel: &'a Panel,
    job: &'a Job,
}

impl<'a> Run<'a> {
    fn new(options: &'a Options, settings: &'a [Setting], panel: &'a Panel, job: &'a Job) -> Self {
        Self { options, settings, columns: Columns::new(options.seed, options.n_draws), panel, job }
    }

    fn forecaster(&self) -> Forecaster<'_> {
        Forecaster { settings: self.settings, columns: &self.columns, job: self.job }
    }

    /// The steps asked for, counted from 0.
    fn steps(&self, index: usize) -> Range<usize> {
        let steps = self.panel.steps(index);
        steps.start.saturating_sub(1)..steps.end.saturating_sub(1)
    }

    /// Runs `work` on the series in parallel, and hands the results to `keep` in order.
    fn each_series<T: Send>(
        &self,
        work: impl Fn(usize, &Record) -> Result<T> + Sync,
        mut keep: impl FnMut(T),
    ) -> Result<()> {
        for first in (0..self.panel.len()).step_by(CHUNK) {
            let indices = (first..self.panel.len().min(first + CHUNK)).into_par_iter().with_max_len(1);
            let one = |index| {
                self.job.check()?;
                work(index, &record(self.options, self.panel, index)).inspect(|_| self.job.advance(1))
            };
            for result in indices.map(one).collect::<Vec<_>>() {
                keep(result?);
            }
        }
        Ok(())
    }

    fn forecast<'c>(
        &self,
        levels: &[f64],
        known: impl Fn(u64) -> Option<&'c Choice> + Sync,
    ) -> Result<Forecasts> {
        let bounds = levels.iter().flat_map(|level| [0.5 - level / 200.0, 0.5 + level / 200.0]);
        let probabilities: Vec<f64> = std::iter::once(0.5).chain(bounds).collect();
        let one = |index, record: &Record| {
            let (choice, fresh) = match known(self.panel.key(index)) {
                Some(choice) => (choice, false),
                None => (&search(self.forecaster(), self.options, record, false)?.0, true),
            };
            let forecast = self.forecaster().onward(record, &choice.members)?;
            let outlook = outlook(&forecast, choice, record);
            let columns: Vec<Vec<f64>> = probabilities.iter().map(|&p| outlook.quantiles(p)).collect();
            Ok((index, columns, (fresh && !choice.complete).then_some(choice.windows)))
        };
        let rows: usize = (0..self.panel.len()).map(|index| self.steps(index).len()).sum();
        let (mut values, mut done, mut short) = (vec![0.0; rows * probabilities.len()], 0, Vec::new());
        self.each_series(one, |(index, columns, windows)| {
            let steps = self.steps(index);
            for (column, found) in columns.iter().enumerate().filter(|_| !steps.is_empty()) {
                values[column * rows + done..][..steps.len()].copy_from_slice(&found[steps.clone()]);
            }
            done += steps.len();
            short.extend(windows.map(|windows| (index, windows)));
        })?;
        Ok((values, shortfall(self.options, self.panel, &short)))
    }
}

fn record<'a>(options: &Options, panel: &'a Panel, index: usize) -> Record<'a> {
    let (grid, target, horizon) = (&panel.schema().grid, panel.series(index).target, horizon(panel, index));
    let recent = &target[target.len().saturating_sub(memory(options, grid.season(), horizon))..];
    Record::new(recent, grid.has_calendar().then(|| grid.season()), horizon)
}

/// The last step to forecast.
fn horizon(panel: &Panel, index: usize) -> usize {
    panel.steps(index).end.max(2) - 1
}

fn outlook<'a>(forecast: &'a Forecast, choice: &'a Choice, record: &Record) -> Outlook<'a> {
    Outlook { forecast, band: &choice.band, habits: record.habits(record.filled.len()) }
}

/// Describes the first of the `short` series, each given with the windows that it had.
fn shortfall(options: &Options, panel: &Panel, short: &[(usize, usize)]) -> Option<String> {
    let &(index, windows) = short.first()?;
    let (label, horizon, wanted) = (panel.label(index), horizon(panel, index), options.n_windows);
    let rows = panel.series(index).target.iter().filter(|value| !value.is_nan()).count();
    let outcome = match windows {
        0 => "It has none, and so forecasts its last value".to_string(),
        _ => format!("It has only {windows} of {} steps", record(options, panel, index).reach),
    };
    let others = match short.len() - 1 {
        0 => String::new(),
        more => format!(", and {more} more series fall short too"),
    };
    Some(format!(
        "{label} has {rows} rows, and {wanted} validation windows of {horizon} steps need {} in a row. \
         {outcome}{others}: give more history, or lower n_windows or the horizon",
        values_needed(horizon, wanted)
    ))
}

//! The records of a Tetragon.

use crate::distance::Metric;
use crate::distribution::ErrorQuantiles;
use crate::error::damaged;
use crate::panel::Panel;
use crate::tetragon::{self, Benchmark, Blend, Clock, Distr, Expansion, Fitted, Form, Member, Scale, Scores};
use crate::{Result, saved};
use serde::{Deserialize, Serialize};

pub fn encode(model: &tetragon::Model) -> Result<Vec<u8>> {
    saved::encode(&Model {
        options: Options::of(&model.options),
        settings: model.settings.iter().map(Setting::of).collect(),
        scores: model.scores.iter().map(|scores| scores.0).collect(),
        series: Series::of(&model.series),
    })
}

/// Reads a model that was fitted to `panel`, and refuses anything else.
pub fn decode(bytes: &[u8], panel: &Panel) -> Result<tetragon::Model> {
    saved::decode::<Model>(bytes)?.restore(panel)
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Model {
    pub options: Options,
    pub settings: Vec<Setting>,
    /// By setting, in the order of `tetragon::SCORES`.
    pub scores: Vec<[f64; 14]>,
    pub series: Series,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Options {
    pub seq_lens: Vec<usize>,
    pub methods: Vec<String>,
    pub distrs: Vec<String>,
    pub expansions: Vec<String>,
    pub forms: Vec<String>,
    pub strides: Vec<usize>,
    pub n_windows: usize,
    pub n_sample: usize,
    pub n_best: usize,
    pub n_draws: usize,
    pub seed: u64,
    pub error_scale: String,
    pub error_benchmark: String,
    pub breaks: bool,
    pub clock: String,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Setting {
    pub seq_len: usize,
    pub method: String,
    pub distr: String,
    pub expansion: String,
    pub form: String,
    pub stride: usize,
}

/// Columns with an entry for each series.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Series {
    pub keys: Vec<u64>,
    pub member_settings: Vec<Vec<usize>>,
    pub member_weights: Vec<Vec<f64>>,
    /// Of errors in spreads, at normal scores from -3.5 to 3.5, a quarter apart. Version 2 has none.
    #[serde(default)]
    pub quantiles: Vec<Vec<f64>>,
    pub windows: Vec<usize>,
    pub complete: Vec<bool>,
    pub scores: Vec<[f64; 14]>,
    pub orders: Vec<usize>,
}

impl Model {
    pub fn restore(self, panel: &Panel) -> Result<tetragon::Model> {
        let unknown = |_| damaged("an option is unknown");
        let series = (0..self.series.keys.len()).map(|index| self.series.restore(index));
        let model = tetragon::Model {
            options: self.options.restore().map_err(unknown)?,
            settings: self.settings.iter().map(Setting::restore).collect::<Result<_>>().map_err(unknown)?,
            scores: self.scores.into_iter().map(Scores).collect(),
            series: series
                .collect::<Option<_>>()
                .ok_or_else(|| damaged("a column of its series is short"))?,
        };
        model.validate(panel)?;
        Ok(model)
    }
}

impl Options {
    fn of(options: &tetragon::Options) -> Self {
        Self {
            seq_lens: options.seq_lens.clone(),
            methods: options.methods.iter().map(|each| each.name().into()).collect(),
            distrs: options.distrs.iter().map(|each| each.name().into()).collect(),
            expansions: options.expansions.iter().map(|each| each.name().into()).collect(),
            forms: options.forms.iter().map(|each| each.name().into()).collect(),
            strides: options.strides.clone(),
            n_windows: options.n_windows,
            n_sample: options.n_sample,
            n_best: options.n_best,
            n_draws: options.n_draws,
            seed: options.seed,
            error_scale: options.error_scale.name().into(),
            error_benchmark: options.error_benchmark.name().into(),
            breaks: options.breaks,
            clock: options.clock.name().into(),
        }
    }

    fn restore(self) -> Result<tetragon::Options> {
        Ok(tetragon::Options {
            seq_lens: self.seq_lens,
            methods: self.methods.iter().map(|name| Metric::parse(name)).collect::<Result<_>>()?,
            distrs: self.distrs.iter().map(|name| Distr::parse(name)).collect::<Result<_>>()?,
            expansions: self.expansions.iter().map(|name| Expansion::parse(name)).collect::<Result<_>>()?,
            forms: self.forms.iter().map(|name| Form::parse(name)).collect::<Result<_>>()?,
            strides: self.strides,
            n_windows: self.n_windows,
            n_sample: self.n_sample,
            n_best: self.n_best,
            n_draws: self.n_draws,
            seed: self.seed,
            error_scale: Scale::parse(&self.error_scale)?,
            error_benchmark: Benchmark::parse(&self.error_benchmark)?,
            breaks: self.breaks,
            clock: Clock::parse(&self.clock)?,
        })
    }
}

impl Setting {
    fn of(setting: &tetragon::Setting) -> Self {
        Self {
            seq_len: setting.seq_len,
            method: setting.method.name().into(),
            distr: setting.distr.name().into(),
            expansion: setting.expansion.name().into(),
            form: setting.form.name().into(),
            stride: setting.stride,
        }
    }

    fn restore(&self) -> Result<tetragon::Setting> {
        Ok(tetragon::Setting {
            seq_len: self.seq_len,
            method: Metric::parse(&self.method)?,
            distr: Distr::parse(&self.distr)?,
            expansion: Expansion::parse(&self.expansion)?,
            form: Form::parse(&self.form)?,
            stride: self.stride,
        })
    }
}

impl Series {
    fn of(series: &[Fitted]) -> Self {
        let mut columns = Self::default();
        for Fitted { key, blend, scores, order } in series {
            columns.keys.push(*key);
            columns.member_settings.push(blend.members.iter().map(|member| member.setting).collect());
            columns.member_weights.push(blend.members.iter().map(|member| member.weight).collect());
            columns.quantiles.push(blend.band.0.into());
            columns.windows.push(blend.windows);
            columns.complete.push(blend.complete);
            columns.scores.push(scores.0);
            columns.orders.push(*order);
        }
        columns
    }

    /// `None` if a column is too short.
    fn restore(&self, index: usize) -> Option<Fitted> {
        let members = self.member_settings.get(index)?.iter().zip(self.member_weights.get(index)?);
        let blend = Blend {
            members: members.map(|(&setting, &weight)| Member { setting, weight }).collect(),
            band: ErrorQuantiles(self.quantiles.get(index)?[..].try_into().ok()?),
            windows: *self.windows.get(index)?,
            complete: *self.complete.get(index)?,
        };
        Some(Fitted {
            key: self.keys[index],
            blend,
            scores: Scores(*self.scores.get(index)?),
            order: *self.orders.get(index)?,
        })
    }
}

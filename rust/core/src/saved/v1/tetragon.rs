//! The records of a Tetragon.

use crate::error::damaged;
use crate::panel::Panel;
use crate::saved::v2::tetragon::quantiles;
use crate::saved::v3::tetragon as v3;
use crate::{Result, storage, tetragon};
use serde::Deserialize;

// An option is saved as its place in one of these lists.
const METHODS: &[&str] = &[
    "euclidean",
    "squared_euclidean",
    "manhattan",
    "chebyshev",
    "gower",
    "lorentzian",
    "jaccard",
    "dice",
    "divergence",
    "clark",
    "avg",
];
const DISTRS: &[&str] = &["norm", "cauchy", "logis", "t", "exp", "empirical"];
const EXPANSIONS: &[&str] = &["continuation", "centrality"];
const FORMS: &[&str] = &["centred", "level", "scaled", "differenced"];
const SCALES: &[&str] = &["naive", "deviation"];
const BENCHMARKS: &[&str] = &["naive", "average"];

/// Reads a model that was fitted to `panel`, and refuses anything else.
pub fn decode(bytes: &[u8], panel: &Panel) -> Result<tetragon::Model> {
    storage::decode::<Model>(bytes)?.migrate()?.restore(panel)
}

#[derive(Deserialize)]
struct Model {
    options: Options,
    settings: Vec<Setting>,
    history: Vec<[f64; 14]>,
    series: Vec<Series>,
}

#[derive(Deserialize)]
struct Options {
    seq_lens: Vec<usize>,
    methods: Vec<u32>,
    distrs: Vec<u32>,
    expansions: Vec<u32>,
    forms: Vec<u32>,
    strides: Vec<usize>,
    n_windows: usize,
    n_sample: usize,
    n_best: usize,
    n_draws: usize,
    seed: u64,
    error_scale: u32,
    error_benchmark: u32,
}

#[derive(Deserialize)]
struct Setting {
    seq_len: usize,
    method: u32,
    distr: u32,
    expansion: u32,
    form: u32,
    stride: usize,
}

#[derive(Deserialize)]
struct Series {
    key: u64,
    /// Each setting's place, and its weight.
    members: Vec<(usize, f64)>,
    knots: Vec<f32>,
    trust: f64,
    windows: usize,
    complete: bool,
    scores: [f64; 14],
    order: usize,
}

impl Model {
    fn migrate(self) -> Result<v3::Model> {
        let mut series = v3::Series::default();
        for each in self.series {
            series.keys.push(each.key);
            series.member_settings.push(each.members.iter().map(|(setting, _)| *setting).collect());
            series.member_weights.push(each.members.iter().map(|(_, weight)| *weight).collect());
            series.quantiles.push(quantiles(&each.knots, each.trust));
            series.windows.push(each.windows);
            series.complete.push(each.complete);
            series.scores.push(each.scores);
            series.orders.push(each.order);
        }
        let settings = self.settings.iter().map(Setting::migrate).collect::<Result<_>>()?;
        Ok(v3::Model { options: self.options.migrate()?, settings, scores: self.history, series })
    }
}

impl Options {
    fn migrate(self) -> Result<v3::Options> {
        let names =
            |places: &[u32], list| places.iter().map(|&place| name(place, list)).collect::<Result<_>>();
        Ok(v3::Options {
            seq_lens: self.seq_lens,
            methods: names(&self.methods, METHODS)?,
            distrs: names(&self.distrs, DISTRS)?,
            expansions: names(&self.expansions, EXPANSIONS)?,
            forms: names(&self.forms, FORMS)?,
            strides: self.strides,
            n_windows: self.n_windows,
            n_sample: self.n_sample,
            n_best: self.n_best,
            n_draws: self.n_draws,
            seed: self.seed,
            error_scale: name(self.error_scale, SCALES)?,
            error_benchmark: name(self.error_benchmark, BENCHMARKS)?,
            // This version read every value as it was, and in elapsed time.
            breaks: false,
            clock: "elapsed".into(),
        })
    }
}

impl Setting {
    fn migrate(&self) -> Result<v3::Setting> {
        Ok(v3::Setting {
            seq_len: self.seq_len,
            method: name(self.method, METHODS)?,
            distr: name(self.distr, DISTRS)?,
            expansion: name(self.expansion, EXPANSIONS)?,
            form: name(self.form, FORMS)?,
            stride: self.stride,
        })
    }
}

fn name(place: u32, list: &[&str]) -> Result<String> {
    list.get(place as usize).map(|name| name.to_string()).ok_or_else(|| damaged("an option is unknown"))
}

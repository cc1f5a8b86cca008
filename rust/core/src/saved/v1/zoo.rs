//! The records of a Zoo, and their migration into those of version 2. Postcard knows fields and variants by their order,
//! so none may move, and those that are no longer read must stay.

use crate::Result;
use crate::error::damaged;
use crate::panel::Panel;
use crate::saved::v2::zoo::{self as v2, OldKind};
use crate::saved::v3::zoo::series::{LevelMark, Scale, Seasons, Support};
use crate::saved::v3::zoo::sets::{Plan, Situation};
use crate::saved::v3::zoo::terms::{Sum, Term};
use crate::zoo::effects::Effects;
use crate::zoo::model::{self, Adjusted};
use crate::zoo::series::{History, TRAINING_ROWS};
use serde::Deserialize;

#[derive(Deserialize)]
struct Zoo {
    /// The header holds them too, and is where they are read from.
    _options: Options,
    /// It served only series that the model did not have.
    _pool: Vec<(Family, Vec<Correction>)>,
    series: Vec<SeriesZoo>,
}

/// Each choice among names is its index.
#[derive(Deserialize)]
struct Options {
    _daily_cycle: Option<bool>,
    _dictionaries: Vec<u32>,
    _max_terms: usize,
    _max_lag: Option<u32>,
    _target_offsets: bool,
    _bounds: Option<[f64; 2]>,
    _scale: Option<u32>,
    _pool: bool,
    _mean: bool,
}

#[derive(Deserialize)]
struct Family {
    _main_season: u32,
    _long_season: Option<u32>,
    _counts: bool,
    _temper: u8,
}

#[derive(Deserialize)]
struct Correction {
    _last_step: u32,
    _prior_change: f64,
    _terms: Vec<Part>,
    _drift: f64,
}

#[derive(Deserialize)]
struct SeriesZoo {
    profile: Profile,
    fitted: ModelSet,
    /// For a forecast from no history. Such a model is now built when it is needed.
    _calendar: ModelSet,
    later: Vec<ModelSet>,
}

#[derive(Deserialize)]
struct Profile {
    main_season: u32,
    long_season: Option<u32>,
    daily_cycle: bool,
    periods: Vec<f64>,
    _steady_trend: bool,
    scale: Scale,
    count_unit: Option<f64>,
    rows: usize,
    observed_rows: usize,
    range: [f64; 2],
    origin: i64,
}

#[derive(Deserialize)]
struct ModelSet {
    plan: Plan,
    models: Vec<Model>,
    noise: Noise,
    spikes: f64,
}

#[derive(Deserialize)]
struct Model {
    situation: Situation,
    kind: OldKind,
    parts: Vec<Part>,
    rows: u32,
    deviation: f64,
    errors: v2::Errors,
    _usual_score: f64,
    _optimism: f64,
}

#[derive(Deserialize)]
struct Part {
    term: Term,
    coefficient: f64,
    usual: f64,
    standard_deviation: f64,
    held: Option<[f64; 2]>,
}

#[derive(Deserialize)]
enum Noise {
    Continuous(Box<Spread>),
    Counts { unit: f64, least_mean: f64, base: f64, growth: f64 },
}

#[derive(Deserialize)]
struct Spread {
    _gauges: Vec<Term>,
    _floors: [f64; 3],
    slopes: [f64; 8],
    _lately: (f64, i64, f64),
    shape: [f64; 29],
}

pub fn decode(bytes: &[u8], history: &Panel, options: crate::zoo::Options) -> Result<model::Zoo> {
    let zoo: Zoo = crate::storage::decode(bytes)?;
    if zoo.series.len() != history.len() {
        return Err(damaged("its models do not fit its history"));
    }
    let mut terms = Vec::new();
    let series = zoo
        .series
        .into_iter()
        .enumerate()
        .map(|(index, series)| series.migrate(level_mark(history, index), &mut terms))
        .collect();
    v2::Record { terms, shared_effects: Default::default(), series }
        .migrate(options.point)
        .restore(history, options)
}

/// This version had no scan for breaks, so today's says at which level the models stand.
fn level_mark(panel: &Panel, index: usize) -> LevelMark {
    let history = History::new(panel, &panel.series(index), TRAINING_ROWS, 1);
    model::LevelMark::new(&Adjusted::without_effects(history, &Effects::default()).without_breaks().history)
        .into()
}

impl SeriesZoo {
    /// Adds its models' terms to `terms`.
    fn migrate(self, level: LevelMark, terms: &mut Vec<Term>) -> v2::Series {
        let Profile { daily_cycle, periods, scale, count_unit, rows, observed_rows, range, origin, .. } =
            self.profile;
        let seasons = Seasons { main: self.profile.main_season, long: self.profile.long_season };
        v2::Series {
            profile: v2::Profile {
                seasons,
                daily_cycle,
                periods,
                scale,
                count_unit,
                rows,
                observed_rows,
                range,
                origin,
            },
            support: Support { is_never_negative: range[0] >= 0.0, ceiling: None, two_values: None },
            has_off_times: false,
            effects: Default::default(),
            breaks: Vec::new(),
            level,
            sets: [self.fitted].into_iter().chain(self.later).map(|set| set.migrate(terms)).collect(),
        }
    }
}

impl ModelSet {
    fn migrate(self, terms: &mut Vec<Term>) -> v2::ModelSet {
        let noise = match self.noise {
            Noise::Continuous(spread) => {
                v2::Noise::Continuous { slopes: spread.slopes, shape: spread.shape.into() }
            }
            Noise::Counts { unit, least_mean, base, growth } => {
                v2::Noise::Counts { unit, least_mean, base, growth }
            }
        };
        v2::ModelSet {
            plan: self.plan,
            models: self.models.into_iter().map(|model| model.migrate(terms)).collect(),
            noise,
            spikes: self.spikes,
        }
    }
}

impl Model {
    fn migrate(self, terms: &mut Vec<Term>) -> v2::Model {
        let Self { situation, kind, parts, rows, deviation, errors, .. } = self;
        let sum = Sum {
            terms: (terms.len() as u32..).take(parts.len()).collect(),
            coefficients: parts.iter().map(|part| part.coefficient).collect(),
            usual: parts.iter().map(|part| part.usual).collect(),
            deviations: parts.iter().map(|part| part.standard_deviation).collect(),
            limits: parts.iter().map(|part| part.held.map(|[low, high]| [low, high, 0.0])).collect(),
        };
        terms.extend(parts.into_iter().map(|part| part.term));
        v2::Model { situation, kind, sum, rows, standard_deviation: deviation, errors }
    }
}

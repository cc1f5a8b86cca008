//! The records of a Zoo.

mod cleaning;
mod sets;
mod terms;

use crate::Result;
use crate::error::damaged;
use crate::panel::{Panel, Series};
use crate::stats::Seasons;

use crate::zoo::effects::Effects;
use crate::zoo::model::{self, Adjusted, LevelMark, Repairs, SeriesModel, Shared};
use crate::zoo::series::{self, History, Scale, Support};
use serde::Deserialize;
use sets::ModelSet;
use std::sync::Arc;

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
    _terms: terms::Sum,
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
#[serde(remote = "Scale")]
enum ScaleRecord {
    Linear,
    Sqrt,
    Log { shift: f64, floor: f64 },
    Asinh { centre: f64, width: f64 },
}

#[derive(Deserialize)]
struct Profile {
    main_season: u32,
    long_season: Option<u32>,
    daily_cycle: bool,
    periods: Vec<f64>,
    steady_trend: bool,
    #[serde(with = "ScaleRecord")]
    scale: Scale,
    count_unit: Option<f64>,
    rows: usize,
    observed_rows: usize,
    range: [f64; 2],
    origin: i64,
}

pub fn decode(bytes: &[u8], history: &Panel, options: crate::zoo::Options) -> Result<model::Zoo> {
    let zoo: Zoo = crate::storage::decode(bytes)?;
    if zoo.series.len() != history.len() {
        return Err(damaged("its models do not fit its history"));
    }
    let series = zoo
        .series
        .into_iter()
        .enumerate()
        .map(|(index, series)| series.migrate(history, &history.series(index)));

    model::Zoo::new(options, Arc::new(Shared::default()), history.clone(), series.collect::<Result<_>>()?)
        .validated()
}

impl SeriesZoo {
    fn migrate(self, panel: &Panel, series: &Series) -> Result<SeriesModel> {
        let profile = self.profile.migrate();
        if !profile.is_sound(&panel.schema().grid) {
            return Err(damaged("its models do not fit its history"));
        }
        let mut history = History::new(panel, series, profile.memory(), 1);
        history.skip(cleaning::rows_before_launch(&history.recorded));
        let scaled = history.scaled(profile.scale);
        let cleaned = cleaning::cleaned(scaled.clone(), profile.seasons.main as usize);
        let changed = (0..history.rows()).filter(|&row| cleaned[row] != scaled[row]);
        let values =
            changed.map(|row| (history.position(row), profile.scale.inverse(cleaned[row]))).collect();
        let repairs = Repairs { positions: history.position(0)..history.position(history.rows()), values };
        let scanned = Adjusted::without_effects(history, &Effects::default()).without_breaks(profile.seasons);
        Ok(SeriesModel {
            support: Support { is_never_negative: profile.range[0] >= 0.0, ..Support::default() },
            has_off_times: false,
            effects: Effects::default(),
            breaks: Vec::new(),
            level: LevelMark::new(&scanned.history, profile.memory()),
            repairs: Some(repairs),
            sets: [self.fitted].into_iter().chain(self.later).map(|set| Arc::new(set.migrate())).collect(),
            profile,
        })
    }
}

impl Profile {
    fn migrate(self) -> series::Profile {
        let Self {
            daily_cycle,
            periods,
            steady_trend,
            scale,
            count_unit,
            rows,
            observed_rows,
            range,
            origin,
            ..
        } = self;
        let seasons = Seasons { main: self.main_season, long: self.long_season };
        series::Profile {
            has_pool: false,
            seasons,
            daily_cycle,
            periods,
            steady_trend,
            scale,
            count_unit,
            rows,
            observed_rows,
            range,
            origin,
        }
    }
}

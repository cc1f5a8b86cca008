//! What a zoo has learnt of one series.

use super::sets::ModelSet;
use super::terms::TermList;
use crate::Result;
use crate::breaks::BreakKind;
use crate::error::damaged;
use crate::features::Term;
use crate::panel::Schema;
use crate::saved::v2::effects::EffectsRecord;
use crate::stats::Seasons;
use crate::zoo::model::{self, FoundBreak, LevelMark, SeriesModel};
use crate::zoo::series::{Curve, Profile, Scale, Support};
use serde::{Deserialize, Serialize};
use std::ops::Range;
use std::sync::Arc;

#[derive(Serialize, Deserialize)]
pub struct Series {
    #[serde(with = "ProfileRecord")]
    profile: Profile,
    #[serde(with = "SupportRecord")]
    support: Support,
    has_off_times: bool,
    effects: EffectsRecord,
    breaks: Vec<Break>,
    #[serde(with = "LevelRecord")]
    level: LevelMark,
    repairs: Option<Repairs>,
    sets: Vec<ModelSet>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Seasons")]
pub struct SeasonsRecord {
    main: u32,
    long: Option<u32>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Curve")]
enum CurveRecord {
    Power { power: f64, shift: f64 },
    Asinh { centre: f64, width: f64 },
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Scale")]
enum ScaleRecord {
    Linear,
    Sqrt,
    Log {
        shift: f64,
        floor: f64,
    },
    Asinh {
        centre: f64,
        width: f64,
    },
    Curved {
        #[serde(with = "CurveRecord")]
        curve: Curve,
        range: [f64; 2],
    },
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Profile")]
struct ProfileRecord {
    #[serde(with = "SeasonsRecord")]
    seasons: Seasons,
    daily_cycle: bool,
    periods: Vec<f64>,
    steady_trend: bool,
    #[serde(with = "ScaleRecord")]
    scale: Scale,
    count_unit: Option<f64>,
    has_pool: bool,
    rows: usize,
    observed_rows: usize,
    range: [f64; 2],
    origin: i64,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Support")]
struct SupportRecord {
    is_never_negative: bool,
    ceiling: Option<f64>,
    two_values: Option<[f64; 2]>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "LevelMark")]
struct LevelRecord {
    positions: Range<i64>,
    mean: f64,
    deviation: f64,
}

#[derive(Serialize, Deserialize)]
struct Break {
    kind: String,
    positions: Range<i64>,
}

#[derive(Serialize, Deserialize)]
struct Repairs {
    positions: Range<i64>,
    values: Vec<(i64, f64)>,
}

impl Series {
    pub fn of(series: &SeriesModel, list: &mut TermList) -> Self {
        let found =
            |found: &FoundBreak| Break { kind: found.kind.name().into(), positions: found.positions.clone() };
        Self {
            profile: series.profile.clone(),
            support: series.support,
            has_off_times: series.has_off_times,
            effects: EffectsRecord::of(&series.effects),
            breaks: series.breaks.iter().map(found).collect(),
            level: series.level.clone(),
            repairs: series
                .repairs
                .clone()
                .map(|model::Repairs { positions, values }| Repairs { positions, values }),
            sets: series.sets.iter().map(|set| ModelSet::of(set, list)).collect(),
        }
    }

    pub fn restore(self, terms: &[Term], schema: &Schema) -> Result<SeriesModel> {
        let found = |Break { kind, positions }| {
            Ok(FoundBreak {
                kind: BreakKind::parse(&kind).map_err(|_| damaged("a break is of no known kind"))?,
                positions,
            })
        };
        Ok(SeriesModel {
            profile: self.profile,
            support: self.support,
            has_off_times: self.has_off_times,
            effects: self.effects.restore(schema)?,
            breaks: self.breaks.into_iter().map(found).collect::<Result<_>>()?,
            level: self.level,
            repairs: self.repairs.map(|Repairs { positions, values }| model::Repairs { positions, values }),
            sets: self.sets.into_iter().map(|set| set.restore(terms).map(Arc::new)).collect::<Result<_>>()?,
        })
    }
}

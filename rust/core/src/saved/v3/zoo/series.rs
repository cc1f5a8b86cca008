//! What a zoo has learnt of one series.

use super::sets::ModelSet;
use super::terms::TermList;
use crate::breaks::BreakKind;
use crate::error::damaged;
use crate::features::Term;
use crate::panel::Schema;
use crate::saved::twin::twin;
use crate::saved::v3::effects::EffectsRecord;
use crate::zoo::model::{self, FoundBreak, SeriesModel};
use crate::zoo::series::{self, Profile};
use crate::{Result, stats};
use serde::{Deserialize, Serialize};
use std::ops::Range;
use std::sync::Arc;

#[derive(Serialize, Deserialize)]
pub struct Series {
    pub seasons: Seasons,
    pub search_weight: f64,
    pub daily_cycle: bool,
    pub periods: Vec<f64>,
    pub scale: Scale,
    pub count_unit: Option<f64>,
    pub rows: usize,
    pub recorded_rows: usize,
    pub range: [f64; 2],
    pub origin: i64,
    pub support: Support,
    pub gives_means: bool,
    pub effects: EffectsRecord,
    pub breaks: Vec<Break>,
    pub level: LevelMark,
    pub sets: Vec<ModelSet>,
}

twin!(struct Seasons = stats::Seasons { main: u32, long: Option<u32> });
twin!(struct Support = series::Support { is_never_negative: bool, ceiling: Option<f64>, two_values: Option<[f64; 2]> });
twin!(struct LevelMark = model::LevelMark { positions: Range<i64>, mean: f64, deviation: f64 });
twin!(enum Curve = series::Curve { Power { power: f64, shift: f64 }, Asinh { centre: f64, width: f64 } });

#[derive(Serialize, Deserialize)]
pub enum Scale {
    Linear,
    Sqrt,
    /// Earlier formats have these two, for a scale that was asked for.
    Log {
        shift: f64,
        floor: f64,
    },
    Asinh {
        centre: f64,
        width: f64,
    },
    Curved {
        curve: Curve,
        range: [f64; 2],
    },
}

impl From<series::Scale> for Scale {
    fn from(scale: series::Scale) -> Self {
        match scale {
            series::Scale::Linear => Self::Linear,
            series::Scale::Sqrt => Self::Sqrt,
            series::Scale::Curved { curve, range } => Self::Curved { curve: curve.into(), range },
        }
    }
}

impl From<Scale> for series::Scale {
    fn from(record: Scale) -> Self {
        match record {
            Scale::Linear => Self::Linear,
            Scale::Sqrt => Self::Sqrt,
            Scale::Log { shift, floor } => Self::log(shift, floor),
            Scale::Asinh { centre, width } => Self::asinh(centre, width),
            Scale::Curved { curve, range } => Self::Curved { curve: curve.into(), range },
        }
    }
}

#[derive(Serialize, Deserialize)]
pub struct Break {
    kind: String,
    positions: Range<i64>,
}

impl Series {
    pub fn of(series: &SeriesModel, list: &mut TermList) -> Self {
        let found =
            |found: &FoundBreak| Break { kind: found.kind.name().into(), positions: found.positions.clone() };
        let Profile {
            seasons,
            search_weight,
            daily_cycle,
            periods,
            scale,
            intermittent_unit: count_unit,
            rows,
            recorded_rows,
            range,
            origin,
        } = series.profile.clone();
        Self {
            seasons: seasons.into(),
            search_weight,
            daily_cycle,
            periods,
            scale: scale.into(),
            count_unit,
            rows,
            recorded_rows,
            range,
            origin,
            support: series.support.into(),
            gives_means: series.gives_means,
            effects: EffectsRecord::of(&series.effects),
            breaks: series.breaks.iter().map(found).collect(),
            level: series.mark.clone().into(),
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
        let Self {
            search_weight, daily_cycle, periods, count_unit, rows, recorded_rows, range, origin, ..
        } = self;
        let (seasons, scale) = (self.seasons.into(), self.scale.into());
        Ok(SeriesModel {
            profile: Profile {
                seasons,
                search_weight,
                daily_cycle,
                periods,
                scale,
                intermittent_unit: count_unit,
                rows,
                recorded_rows,
                range,
                origin,
            },
            support: self.support.into(),
            gives_means: self.gives_means,
            effects: self.effects.restore(schema)?,
            breaks: self.breaks.into_iter().map(found).collect::<Result<_>>()?,
            mark: self.level.into(),
            sets: self.sets.into_iter().map(|set| set.restore(terms).map(Arc::new)).collect::<Result<_>>()?,
        })
    }
}

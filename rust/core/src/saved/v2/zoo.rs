//! The records of a Zoo, and their migration into those of version 3.

use crate::panel::Panel;
use crate::saved::v3::effects::{EffectsRecord, SharedRecord};
use crate::saved::v3::zoo as v3;
use crate::saved::v3::zoo::series::{Break, LevelMark, Scale, Seasons, Support};
use crate::saved::v3::zoo::sets::{ErrorModel, ErrorSize, Kind, Plan, Situation};
use crate::saved::v3::zoo::terms::{Sum, Term};
use crate::zoo::{Options, Point, Zoo};
use crate::{Result, saved};
use serde::Deserialize;

/// The growth of errors is tabled up to this step. Later models have their own sizes.
const TABLED_STEPS: u32 = 400;

#[derive(Deserialize)]
pub(crate) struct Record {
    pub terms: Vec<Term>,
    pub shared_effects: SharedRecord,
    pub series: Vec<Series>,
}

#[derive(Deserialize)]
pub(crate) struct Series {
    pub profile: Profile,
    pub support: Support,
    pub has_off_times: bool,
    pub effects: EffectsRecord,
    pub breaks: Vec<Break>,
    pub level: LevelMark,
    pub sets: Vec<ModelSet>,
}

#[derive(Deserialize)]
pub(crate) struct Profile {
    pub seasons: Seasons,
    pub daily_cycle: bool,
    pub periods: Vec<f64>,
    pub scale: Scale,
    pub count_unit: Option<f64>,
    pub rows: usize,
    pub observed_rows: usize,
    pub range: [f64; 2],
    pub origin: i64,
}

#[derive(Deserialize)]
pub(crate) struct ModelSet {
    pub plan: Plan,
    pub models: Vec<Model>,
    pub noise: Noise,
    pub spikes: f64,
}

#[derive(Deserialize)]
pub(crate) enum OldKind {
    Constant,
    Simple,
    Searched,
    WithPrior,
    Pooled,
    Calendar,
}

#[derive(Deserialize)]
pub(crate) struct Model {
    pub situation: Situation,
    pub kind: OldKind,
    pub sum: Sum,
    pub rows: u32,
    pub standard_deviation: f64,
    pub errors: Errors,
}

#[derive(Deserialize)]
pub(crate) struct Errors {
    pub size: f64,
    pub centre: f64,
    pub width: f64,
    pub step: f64,
}

#[derive(Deserialize)]
pub(crate) enum Noise {
    /// Of the slopes, that of the level is the fourth, and that of the step's logarithm the seventh.
    Continuous {
        slopes: [f64; 8],
        shape: Vec<f64>,
    },
    Counts {
        unit: f64,
        least_mean: f64,
        base: f64,
        growth: f64,
    },
}

pub fn decode(bytes: &[u8], history: &Panel, options: Options) -> Result<Zoo> {
    saved::decode::<Record>(bytes)?.migrate(options.point).restore(history, options)
}

impl Record {
    pub fn migrate(self, point: Point) -> v3::Record {
        let series = self.series.into_iter().map(|series| series.migrate(point)).collect();
        v3::Record { terms: self.terms, shared_effects: self.shared_effects, votes: Vec::new(), series }
    }
}

impl Series {
    fn migrate(self, point: Point) -> v3::series::Series {
        let Self { profile, support, has_off_times, effects, breaks, level, sets } = self;
        let Profile { seasons, daily_cycle, periods, scale, count_unit, rows, observed_rows, range, origin } =
            profile;
        let was_searched =
            sets.iter().flat_map(|set| &set.models).any(|model| matches!(model.kind, OldKind::Searched));
        v3::series::Series {
            seasons,
            search_weight: f64::from(was_searched || daily_cycle),
            daily_cycle,
            periods,
            scale,
            count_unit,
            rows,
            recorded_rows: observed_rows,
            range,
            origin,
            support,
            // By default, only intermittent demand got its mean.
            gives_means: point == Point::Mean || (point == Point::Auto && count_unit.is_some()),
            effects,
            breaks,
            level,
            sets: sets.into_iter().map(|set| set.migrate(has_off_times)).collect(),
        }
    }
}

impl ModelSet {
    fn migrate(self, has_off_times: bool) -> v3::sets::ModelSet {
        let last = self.models.iter().map(|model| model.situation.last).fold(1, u32::max).min(TABLED_STEPS);
        let errors = match self.noise {
            Noise::Counts { unit, least_mean, base, growth } => {
                ErrorModel::Counts { unit, least_mean, base, growth }
            }
            Noise::Continuous { slopes, shape } => ErrorModel::Continuous {
                growth: (1..=last).map(|step| f64::from(step).powf(slopes[6])).collect(),
                usual_volatility: 0.0,
                volatility_slope: 0.0,
                level_slope: slopes[3],
                quantiles: shape,
                mean_offset: self.spikes,
            },
        };
        let models = self.models.into_iter().map(Model::migrate).collect();
        v3::sets::ModelSet { plan: self.plan, models, blend: None, errors, has_off_times }
    }
}

impl Model {
    fn migrate(self) -> v3::sets::Model {
        let Self {
            situation,
            kind,
            sum,
            rows,
            standard_deviation,
            errors: Errors { size, centre, width, step },
        } = self;
        let kind = match kind {
            OldKind::Constant => Kind::Constant,
            OldKind::Simple => Kind::Simple,
            OldKind::Searched => Kind::Searched,
            OldKind::WithPrior | OldKind::Pooled => Kind::Filters,
            OldKind::Calendar => Kind::Calendar,
        };
        let errors = ErrorSize { size, step: step.round() as u32, centre, width: width + 0.1 * size };
        v3::sets::Model { situation, kind, sum, rows, standard_deviation, errors }
    }
}

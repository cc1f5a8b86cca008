//! The models of one plan, with their bands.

use super::terms::{Sum, Term};
use crate::zoo::bands::{self, ErrorQuantiles, Gauges, RecentErrors};
use crate::zoo::model;
use crate::zoo::reduction::Kind;
use crate::zoo::situations::{self, DayType};
use serde::Deserialize;
use std::ops::Range;
use std::sync::Arc;

#[derive(Deserialize)]
pub struct ModelSet {
    plan: Plan,
    models: Vec<Model>,
    noise: Noise,
    spikes: f64,
}

#[derive(Deserialize)]
struct Plan {
    target: Reach,
    predictors: Vec<Reach>,
    holiday: Option<usize>,
    blocks: Vec<Vec<Situation>>,
}

#[derive(Deserialize)]
struct Reach {
    until: Option<i32>,
    holes: Vec<Range<i32>>,
}

#[derive(Deserialize)]
#[serde(remote = "DayType")]
enum DayTypeRecord {
    Any,
    Working,
    Off,
}

#[derive(Deserialize)]
struct Situation {
    slot: Option<u32>,
    #[serde(with = "DayTypeRecord")]
    day_type: DayType,
    first: u32,
    last: u32,
}

#[derive(Deserialize)]
enum KindRecord {
    Constant,
    Simple,
    Searched,
    WithPrior,
    Pooled,
    Calendar,
}

#[derive(Deserialize)]
struct Model {
    situation: Situation,
    kind: KindRecord,
    sum: Sum,
    rows: u32,
    deviation: f64,
    errors: Errors,
}

#[derive(Deserialize)]
struct Errors {
    size: f64,
    centre: f64,
    width: f64,
    step: f64,
    usual_score: f64,
    optimism: f64,
}

#[derive(Deserialize)]
enum Noise {
    Continuous(Box<Spread>),
    Counts { unit: f64, least_mean: f64, base: f64, growth: f64 },
}

#[derive(Deserialize)]
struct Spread {
    gauges: Vec<Term>,
    floors: [f64; 3],
    effects: [f64; 8],
    lately_score: f64,
    lately_origin: i64,
    lately_span: f64,
    shape: [f64; 29],
}

impl ModelSet {
    pub fn migrate(self) -> model::ModelSet {
        model::ModelSet {
            plan: self.plan.migrate(),
            models: self.models.into_iter().map(Model::migrate).collect(),
            blend: None,
            noise: Arc::new(self.noise.migrate()),
            spikes: self.spikes,
            mean_reach: f64::INFINITY,
            since_search: None,
        }
    }
}

impl Plan {
    fn migrate(self) -> situations::Plan {
        let reach = |Reach { until, holes }| situations::Reach { until, holes };
        let predictors = self.predictors.into_iter().map(reach).collect();
        situations::Plan {
            availability: situations::Availability {
                target: reach(self.target),
                predictors,
                holiday: self.holiday,
            },
            blocks: self
                .blocks
                .into_iter()
                .map(|block| block.into_iter().map(Situation::migrate).collect())
                .collect(),
        }
    }
}

impl Situation {
    fn migrate(self) -> situations::Situation {
        let Self { slot, day_type, first, last } = self;
        situations::Situation { slot, day_type, first, last }
    }
}

impl Model {
    fn migrate(self) -> model::Model {
        let Errors { size, centre, width, step, usual_score, optimism } = self.errors;
        model::Model {
            situation: self.situation.migrate(),
            kind: match self.kind {
                KindRecord::Constant => Kind::Constant,
                KindRecord::Simple => Kind::Simple,
                KindRecord::Searched => Kind::Searched,
                KindRecord::WithPrior | KindRecord::Pooled => Kind::Filters,
                KindRecord::Calendar => Kind::Calendar,
            },
            sum: self.sum.migrate(),

            rows: self.rows,
            standard_deviation: self.deviation,
            errors: bands::Errors { size, centre, width, step, usual_score, optimism },
        }
    }
}

impl Noise {
    fn migrate(self) -> bands::Noise {
        let spread = match self {
            Self::Counts { unit, least_mean, base, growth } => {
                return bands::Noise::Counts(bands::Dispersion { unit, least_mean, base, growth });
            }
            Self::Continuous(spread) => *spread,
        };
        bands::Noise::Continuous(Box::new(bands::Spread {
            // Errors grew as a random walk's wherever the models read the target, and late ones faded over three spans.
            growth: if spread.gauges.is_empty() { 0.0 } else { 0.5 },
            lately: RecentErrors {
                score: spread.lately_score,
                origin: spread.lately_origin,
                span: 3.0 * spread.lately_span,
            },
            gauges: Gauges {
                terms: spread.gauges.into_iter().map(Term::migrate).collect(),
                floors: spread.floors,
            },
            slopes: spread.effects,
            range: f64::INFINITY,
            rows: 1.0,
            shape: ErrorQuantiles(spread.shape),
        }))
    }
}

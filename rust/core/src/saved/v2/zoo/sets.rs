//! The models of one plan, with their bands.

use super::filters::Blend;
use super::terms::{Sum, TermList, term_at};
use crate::Result;
use crate::features::Term;
use crate::zoo::bands::{self, Dispersion, ErrorQuantiles, Errors, Gauges};
use crate::zoo::model;
use crate::zoo::reduction::Kind;
use crate::zoo::situations::{self, DayType};
use serde::{Deserialize, Serialize};
use std::ops::Range;
use std::sync::Arc;

#[derive(Serialize, Deserialize)]
pub struct ModelSet {
    plan: Plan,
    models: Vec<Model>,
    #[serde(default)]
    blend: Option<Blend>,
    noise: Noise,
    spikes: f64,
    /// Version 2 knew no such limit.
    #[serde(default)]
    mean_reach: Option<f64>,
    since_search: Option<RecentErrors>,
}

#[derive(Serialize, Deserialize)]
struct Plan {
    target: Reach,
    predictors: Vec<Reach>,
    holiday: Option<usize>,
    blocks: Vec<Vec<Situation>>,
}

#[derive(Serialize, Deserialize)]
struct Reach {
    until: Option<i32>,
    holes: Vec<Range<i32>>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "DayType")]
enum DayTypeRecord {
    Any,
    Working,
    Off,
}

#[derive(Serialize, Deserialize)]
struct Situation {
    slot: Option<u32>,
    #[serde(with = "DayTypeRecord")]
    day_type: DayType,
    first: u32,
    last: u32,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Kind")]
enum KindRecord {
    Constant,
    Simple,
    Searched,
    /// Version 2 had two blends of smoothers in their place.
    #[serde(alias = "WithPrior", alias = "Pooled")]
    Filters,
    Calendar,
}

#[derive(Serialize, Deserialize)]
struct Model {
    situation: Situation,
    #[serde(with = "KindRecord")]
    kind: Kind,
    sum: Sum,

    rows: u32,
    standard_deviation: f64,
    #[serde(with = "ErrorsRecord")]
    errors: Errors,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Errors")]
struct ErrorsRecord {
    size: f64,
    centre: f64,
    width: f64,
    step: f64,
    usual_score: f64,
    optimism: f64,
}

#[derive(Serialize, Deserialize)]
enum Noise {
    Continuous(Box<Spread>),
    Counts { unit: f64, least_mean: f64, base: f64, growth: f64 },
}

#[derive(Serialize, Deserialize)]
struct Spread {
    gauges: Vec<u32>,
    floors: [f64; 3],
    slopes: [f64; 8],
    lately: RecentErrors,
    growth: f64,
    range: f64,
    rows: f64,
    shape: [f64; 29],
}

#[derive(Serialize, Deserialize)]
struct RecentErrors {
    score: f64,
    origin: i64,
    span: f64,
}

impl ModelSet {
    pub fn of(set: &model::ModelSet, list: &mut TermList) -> Self {
        Self {
            plan: Plan::of(&set.plan),
            models: set.models.iter().map(|model| Model::of(model, list)).collect(),
            blend: set.blend.as_ref().map(Blend::of),
            noise: Noise::of(&set.noise, list),
            spikes: set.spikes,
            mean_reach: Some(set.mean_reach),
            since_search: set.since_search.map(RecentErrors::of),
        }
    }

    pub fn restore(self, terms: &[Term]) -> Result<model::ModelSet> {
        Ok(model::ModelSet {
            plan: self.plan.restore(),
            models: self.models.into_iter().map(|model| model.restore(terms)).collect::<Result<_>>()?,
            blend: self.blend.map(Blend::restore).transpose()?,
            noise: Arc::new(self.noise.restore(terms)?),
            spikes: self.spikes,
            mean_reach: self.mean_reach.unwrap_or(f64::INFINITY),
            since_search: self.since_search.map(RecentErrors::restore),
        })
    }
}

impl Plan {
    fn of(situations::Plan { availability, blocks }: &situations::Plan) -> Self {
        let reach = |reach: &situations::Reach| Reach { until: reach.until, holes: reach.holes.clone() };
        Self {
            target: reach(&availability.target),
            predictors: availability.predictors.iter().map(reach).collect(),
            holiday: availability.holiday,
            blocks: blocks.iter().map(|block| block.iter().copied().map(Situation::of).collect()).collect(),
        }
    }

    fn restore(self) -> situations::Plan {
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
                .map(|block| block.into_iter().map(Situation::restore).collect())
                .collect(),
        }
    }
}

impl Situation {
    fn of(situations::Situation { slot, day_type, first, last }: situations::Situation) -> Self {
        Self { slot, day_type, first, last }
    }

    fn restore(self) -> situations::Situation {
        situations::Situation { slot: self.slot, day_type: self.day_type, first: self.first, last: self.last }
    }
}

impl Model {
    fn of(model: &model::Model, list: &mut TermList) -> Self {
        let model::Model { kind, rows, standard_deviation, errors, .. } = *model;
        let (situation, sum) = (Situation::of(model.situation), Sum::of(&model.sum, list));
        Self { situation, kind, sum, rows, standard_deviation, errors }
    }

    fn restore(self, terms: &[Term]) -> Result<model::Model> {
        let Self { situation, kind, sum, rows, standard_deviation, errors } = self;
        Ok(model::Model {
            situation: situation.restore(),
            kind,
            sum: sum.restore(terms)?,
            rows,
            standard_deviation,
            errors,
        })
    }
}

impl Noise {
    fn of(noise: &bands::Noise, list: &mut TermList) -> Self {
        match noise {
            &bands::Noise::Counts(Dispersion { unit, least_mean, base, growth }) => {
                Self::Counts { unit, least_mean, base, growth }
            }
            bands::Noise::Continuous(spread) => Self::Continuous(Box::new(Spread {
                gauges: spread.gauges.terms.iter().map(|term| list.place(term)).collect(),
                floors: spread.gauges.floors,
                slopes: spread.slopes,
                lately: RecentErrors::of(spread.lately),
                growth: spread.growth,
                range: spread.range,
                rows: spread.rows,
                shape: spread.shape.0,
            })),
        }
    }

    fn restore(self, terms: &[Term]) -> Result<bands::Noise> {
        let Spread { gauges, floors, slopes, lately, growth, range, rows, shape } = match self {
            Self::Counts { unit, least_mean, base, growth } => {
                return Ok(bands::Noise::Counts(Dispersion { unit, least_mean, base, growth }));
            }
            Self::Continuous(spread) => *spread,
        };
        let gauges = Gauges {
            terms: gauges.into_iter().map(|place| term_at(terms, place)).collect::<Result<_>>()?,
            floors,
        };
        Ok(bands::Noise::Continuous(Box::new(bands::Spread {
            gauges,
            slopes,
            lately: lately.restore(),
            growth,
            range,
            rows,
            shape: ErrorQuantiles(shape),
        })))
    }
}

impl RecentErrors {
    fn of(bands::RecentErrors { score, origin, span }: bands::RecentErrors) -> Self {
        Self { score, origin, span }
    }

    fn restore(self) -> bands::RecentErrors {
        bands::RecentErrors { score: self.score, origin: self.origin, span: self.span }
    }
}

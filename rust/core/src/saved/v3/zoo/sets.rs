//! The models of one plan, with their errors.

use super::filters::Blend;
use super::terms::{Sum, TermList};
use crate::Result;
use crate::distribution::{self, Dispersion, ErrorQuantiles, Spread};
use crate::error::damaged;
use crate::features::Term;
use crate::saved::twin::twin;
use crate::zoo::{model, reduction, situations};
use serde::{Deserialize, Serialize};
use std::ops::Range;
use std::sync::Arc;

#[derive(Serialize, Deserialize)]
pub struct ModelSet {
    pub plan: Plan,
    pub models: Vec<Model>,
    pub blend: Option<Blend>,
    pub errors: ErrorModel,
    pub has_off_times: bool,
}

/// Version 1 has the same fields in the same order, as have the records in them.
#[derive(Serialize, Deserialize)]
pub struct Plan {
    target: Reach,
    predictors: Vec<Reach>,
    holiday: Option<usize>,
    blocks: Vec<Vec<Situation>>,
}

twin!(struct Reach = situations::Reach { until: Option<i32>, holes: Vec<Range<i32>> });
twin!(enum DayType = situations::DayType { Any, Working, Off });
twin!(enum Kind = reduction::ModelKind { Constant, Simple, Searched, Filters, Calendar });
twin!(struct ErrorSize = distribution::ErrorSize { size: f64, step: u32, centre: f64, width: f64 });

#[derive(Serialize, Deserialize)]
pub struct Situation {
    slot: Option<u32>,
    day_type: DayType,
    first: u32,
    pub last: u32,
}

#[derive(Serialize, Deserialize)]
pub struct Model {
    pub situation: Situation,
    pub kind: Kind,
    pub sum: Sum,
    pub rows: u32,
    pub standard_deviation: f64,
    pub errors: ErrorSize,
}

#[derive(Serialize, Deserialize)]
pub enum ErrorModel {
    /// `growth` is by step, and `quantiles` are at normal scores from -3.5 to 3.5, a quarter apart.
    Continuous {
        growth: Vec<f64>,
        usual_volatility: f64,
        volatility_slope: f64,
        level_slope: f64,
        quantiles: Vec<f64>,
        mean_offset: f64,
    },
    Counts {
        unit: f64,
        least_mean: f64,
        base: f64,
        growth: f64,
    },
}

impl ModelSet {
    pub fn of(set: &model::ModelSet, list: &mut TermList) -> Self {
        Self {
            plan: Plan::of(&set.plan),
            models: set.models.iter().map(|model| Model::of(model, list)).collect(),
            blend: set.blend.as_ref().map(Blend::of),
            errors: ErrorModel::of(&set.errors),
            has_off_times: set.has_off_times,
        }
    }

    pub fn restore(self, terms: &[Term]) -> Result<model::ModelSet> {
        Ok(model::ModelSet {
            plan: self.plan.restore(),
            models: self.models.into_iter().map(|model| model.restore(terms)).collect::<Result<_>>()?,
            blend: self.blend.map(Blend::restore).transpose()?,
            errors: Arc::new(self.errors.restore()?),
            has_off_times: self.has_off_times,
        })
    }
}

impl Plan {
    fn of(situations::Plan { availability, blocks }: &situations::Plan) -> Self {
        Self {
            target: availability.target.clone().into(),
            predictors: availability.predictors.iter().cloned().map(Reach::from).collect(),
            holiday: availability.holiday,
            blocks: blocks.iter().map(|block| block.iter().copied().map(Situation::of).collect()).collect(),
        }
    }

    fn restore(self) -> situations::Plan {
        let predictors = self.predictors.into_iter().map(Into::into).collect();
        situations::Plan {
            availability: situations::Availability {
                target: self.target.into(),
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
        Self { slot, day_type: day_type.into(), first, last }
    }

    fn restore(self) -> situations::Situation {
        situations::Situation {
            slot: self.slot,
            day_type: self.day_type.into(),
            first: self.first,
            last: self.last,
        }
    }
}

impl Model {
    fn of(model: &model::Model, list: &mut TermList) -> Self {
        let model::Model { situation, kind, rows, standard_deviation, errors, .. } = *model;
        let (situation, sum) = (Situation::of(situation), Sum::of(&model.sum, list));
        Self { situation, kind: kind.into(), sum, rows, standard_deviation, errors: errors.into() }
    }

    fn restore(self, terms: &[Term]) -> Result<model::Model> {
        let Self { situation, kind, sum, rows, standard_deviation, errors } = self;
        let (situation, sum) = (situation.restore(), sum.restore(terms)?);
        Ok(model::Model {
            situation,
            kind: kind.into(),
            sum,
            rows,
            standard_deviation,
            errors: errors.into(),
        })
    }
}

impl ErrorModel {
    fn of(errors: &distribution::ErrorModel) -> Self {
        match errors {
            &distribution::ErrorModel::Counts(Dispersion { unit, least_mean, base, growth }) => {
                Self::Counts { unit, least_mean, base, growth }
            }
            distribution::ErrorModel::Continuous(spread) => Self::Continuous {
                growth: spread.growth.clone(),
                usual_volatility: spread.usual_volatility,
                volatility_slope: spread.slopes[0],
                level_slope: spread.slopes[1],
                quantiles: spread.quantiles.0.into(),
                mean_offset: spread.mean_offset,
            },
        }
    }

    fn restore(self) -> Result<distribution::ErrorModel> {
        Ok(match self {
            Self::Counts { unit, least_mean, base, growth } => {
                distribution::ErrorModel::Counts(Dispersion { unit, least_mean, base, growth })
            }
            Self::Continuous {
                growth,
                usual_volatility,
                volatility_slope,
                level_slope,
                quantiles,
                mean_offset,
            } => {
                let quantiles = ErrorQuantiles(
                    quantiles.try_into().map_err(|_| damaged("a band has too few or too many knots"))?,
                );
                let slopes = [volatility_slope, level_slope];
                distribution::ErrorModel::Continuous(Box::new(Spread {
                    growth,
                    usual_volatility,
                    slopes,
                    quantiles,
                    mean_offset,
                }))
            }
        })
    }
}

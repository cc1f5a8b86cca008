//! The records of a Zoo. Its options are in the file's header.

mod series;
mod sets;
mod terms;

use super::effects::SharedRecord;
use crate::panel::{Panel, Schema};
use crate::stats::Seasons;
use crate::zoo::Options;
use crate::zoo::baseline::{self, Pool};
use crate::zoo::model::{self, SeriesModel};
use crate::{Result, features, saved};
use serde::{Deserialize, Serialize};
use series::{SeasonsRecord, Series};
use std::sync::Arc;
use terms::{Sum, Term, TermList};

#[derive(Serialize, Deserialize)]
struct Zoo {
    terms: Vec<Term>,
    shared_effects: SharedRecord,
    pool: Vec<Family>,
    series: Vec<Series>,
}

#[derive(Serialize, Deserialize)]
struct Family {
    #[serde(with = "SeasonsRecord")]
    seasons: Seasons,
    is_intermittent: bool,
    growth_class: u8,
    corrections: Vec<Correction>,
}

#[derive(Serialize, Deserialize)]
struct Correction {
    last_step: u32,
    prior_change: f64,
    terms: Sum,
    drift: f64,
}

/// With no series, this is also how what a panel shares travels to the workers of a cluster.
pub fn encode(shared: &model::Shared, series: &[SeriesModel]) -> Result<Vec<u8>> {
    let mut list = TermList::default();
    let pool = shared
        .pool
        .families
        .iter()
        .map(|(family, corrections)| Family::of(family, corrections, &mut list))
        .collect();
    let series = series.iter().map(|series| Series::of(series, &mut list)).collect();
    saved::encode(&Zoo { terms: list.terms, shared_effects: SharedRecord::of(&shared.effects), pool, series })
}

pub fn decode(bytes: &[u8], history: &Panel, options: Options) -> Result<model::Zoo> {
    let (shared, series) = decode_parts(bytes, history.schema())?;
    model::Zoo::new(options, Arc::new(shared), history.clone(), series).validated()
}

pub fn decode_shared(bytes: &[u8], schema: &Schema) -> Result<model::Shared> {
    Ok(decode_parts(bytes, schema)?.0)
}

fn decode_parts(bytes: &[u8], schema: &Schema) -> Result<(model::Shared, Vec<SeriesModel>)> {
    let zoo: Zoo = saved::decode(bytes)?;
    let terms = zoo.terms.into_iter().map(Term::restore).collect::<Result<Vec<_>>>()?;
    let families = zoo.pool.into_iter().map(|family| family.restore(&terms)).collect::<Result<_>>()?;
    let shared = model::Shared { effects: zoo.shared_effects.restore(schema)?, pool: Pool { families } };
    Ok((shared, zoo.series.into_iter().map(|series| series.restore(&terms, schema)).collect::<Result<_>>()?))
}

impl Family {
    fn of(family: &baseline::Family, corrections: &[baseline::Correction], list: &mut TermList) -> Self {
        let baseline::Family { seasons, is_intermittent, growth_class } = *family;
        let correction = |correction: &baseline::Correction| {
            let baseline::Correction { last_step, prior_change, drift, .. } = *correction;
            Correction { last_step, prior_change, terms: Sum::of(&correction.terms, list), drift }
        };
        Self {
            seasons,
            is_intermittent,
            growth_class,
            corrections: corrections.iter().map(correction).collect(),
        }
    }

    fn restore(self, list: &[features::Term]) -> Result<(baseline::Family, Vec<baseline::Correction>)> {
        let Self { seasons, is_intermittent, growth_class, corrections } = self;
        let correction = |Correction { last_step, prior_change, terms, drift }| {
            Ok(baseline::Correction { last_step, prior_change, terms: terms.restore(list)?, drift })
        };
        let corrections = corrections.into_iter().map(correction).collect::<Result<_>>()?;
        Ok((baseline::Family { seasons, is_intermittent, growth_class }, corrections))
    }
}

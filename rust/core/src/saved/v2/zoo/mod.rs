//! The records of a Zoo. Its options are in the file's header.

mod filters;
mod series;
mod sets;
mod terms;

use super::effects::SharedRecord;
use crate::panel::{Panel, Schema};

use crate::zoo::Options;

use crate::zoo::model::{self, SeriesModel};
use crate::{Result, saved};
use filters::Vote;
use serde::{Deserialize, Serialize};
use series::Series;
use std::sync::Arc;
use terms::{Term, TermList};

#[derive(Serialize, Deserialize)]
struct Zoo {
    terms: Vec<Term>,
    shared_effects: SharedRecord,
    #[serde(default)]
    votes: Vec<Vote>,
    series: Vec<Series>,
}

/// With no series, this is also how what a panel shares travels to the workers of a cluster.
pub fn encode(shared: &model::Shared, series: &[SeriesModel]) -> Result<Vec<u8>> {
    let mut list = TermList::default();
    let votes = shared.votes.iter().map(Vote::of).collect();
    let series = series.iter().map(|series| Series::of(series, &mut list)).collect();
    saved::encode(&Zoo {
        terms: list.terms,
        shared_effects: SharedRecord::of(&shared.effects),
        votes,
        series,
    })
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
    let votes = zoo.votes.into_iter().map(Vote::restore).collect();
    let shared = model::Shared { effects: zoo.shared_effects.restore(schema)?, votes };
    Ok((shared, zoo.series.into_iter().map(|series| series.restore(&terms, schema)).collect::<Result<_>>()?))
}

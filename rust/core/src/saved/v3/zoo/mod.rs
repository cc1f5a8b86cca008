//! The records of a Zoo. Its options are in the file's header.

mod filters;
pub(crate) mod series;
pub(crate) mod sets;
pub(crate) mod terms;

use super::effects::SharedRecord;
use crate::panel::{Panel, Schema};
use crate::zoo::model::SeriesModel;
use crate::zoo::{Options, Shared, Zoo};
use crate::{Result, saved};
use filters::Vote;
use serde::{Deserialize, Serialize};
use series::Series;
use std::sync::Arc;
use terms::{Term, TermList};

#[derive(Serialize, Deserialize)]
pub(crate) struct Record {
    pub terms: Vec<Term>,
    pub shared_effects: SharedRecord,
    pub votes: Vec<Vote>,
    pub series: Vec<Series>,
}

/// With no series, this is also how what a panel shares travels to the workers of a cluster.
pub fn encode(shared: &Shared, series: &[SeriesModel]) -> Result<Vec<u8>> {
    let mut list = TermList::default();
    let votes = shared.votes.iter().map(Vote::of).collect();
    let series = series.iter().map(|series| Series::of(series, &mut list)).collect();
    saved::encode(&Record {
        terms: list.terms,
        shared_effects: SharedRecord::of(&shared.effects),
        votes,
        series,
    })
}

pub fn decode(bytes: &[u8], history: &Panel, options: Options) -> Result<Zoo> {
    saved::decode::<Record>(bytes)?.restore(history, options)
}

pub fn decode_shared(bytes: &[u8], schema: &Schema) -> Result<Shared> {
    Ok(saved::decode::<Record>(bytes)?.parts(schema)?.0)
}

impl Record {
    pub fn restore(self, history: &Panel, options: Options) -> Result<Zoo> {
        let (shared, series) = self.parts(history.schema())?;
        Zoo::new(options, Arc::new(shared), history.clone(), series).validated()
    }

    fn parts(self, schema: &Schema) -> Result<(Shared, Vec<SeriesModel>)> {
        let terms = self.terms.into_iter().map(Term::restore).collect::<Result<Vec<_>>>()?;
        let votes = self.votes.into_iter().map(Vote::restore).collect();
        let shared = Shared { effects: self.shared_effects.restore(schema)?, votes };
        Ok((
            shared,
            self.series.into_iter().map(|series| series.restore(&terms, schema)).collect::<Result<_>>()?,
        ))
    }
}

//! What a table's stamps say of its grid. That of a table in parts is the merger of theirs.

use super::request::{Request, Tables};
use super::rows::Stamps;
use crate::time::{Clues, Grid, infer, witnesses};
use crate::{Error, Result};
use serde::{Deserialize, Serialize};

type Runs = Vec<Vec<i64>>;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Spacing {
    runs: Runs,
    /// The same with the stamps of `future`. With one stamp a series, only those can tell the step.
    continued: Runs,
    /// Why the first series with unusable stamps is so.
    fault: Option<String>,
}

impl Spacing {
    /// That of a request's own tables.
    pub fn survey(request: &Request, clues: &Clues) -> Result<Self> {
        Self::of(request, clues, &request.tables()?)
    }

    pub(super) fn of(request: &Request, clues: &Clues, tables: &Tables) -> Result<Self> {
        let data = tables.data.as_ref().ok_or_else(|| Error::Data("there is no data".into()))?;
        let ids = 0..request.names.len();
        let runs = chosen(ids.clone().map(|id| data.run(id)), clues);
        let continued =
            match tables.future.as_ref().filter(|future| !matches!(future.rows.stamps, Stamps::InOrder)) {
                Some(future) if lacks_steps(&runs) => {
                    let mut joined: Runs = ids.map(|id| [data.run(id), future.run(id)].concat()).collect();
                    joined.iter_mut().for_each(|run| run.sort_unstable());
                    chosen(joined.iter().map(Vec::as_slice), clues)
                }
                _ => Runs::new(),
            };
        let fault = data.faults.first_key_value();
        let fault = fault
            .map(|(&id, reason)| format!("{}: {reason}", request.schema.label(&request.names[id], None)));
        Ok(Self { runs, continued, fault })
    }

    pub fn merged(self, other: Self, clues: &Clues) -> Self {
        let both = |one: &Runs, other: &Runs| chosen(one.iter().chain(other).map(Vec::as_slice), clues);
        Self {
            runs: both(&self.runs, &other.runs),
            continued: both(&self.continued, &other.continued),
            fault: self.fault.into_iter().chain(other.fault).min(),
        }
    }

    /// With `skip`, a series with unusable stamps is no error while others remain.
    pub fn grid(self, clues: &Clues, skip: bool) -> Result<Grid> {
        if let Some(fault) = self.fault.filter(|_| !skip || self.runs.iter().all(Vec::is_empty)) {
            return Err(Error::Data(fault));
        }
        let runs =
            if lacks_steps(&self.runs) && !self.continued.is_empty() { self.continued } else { self.runs };
        infer(&runs.iter().map(Vec::as_slice).collect::<Vec<_>>(), clues)
    }
}

fn chosen<'a>(runs: impl Iterator<Item = &'a [i64]>, clues: &Clues) -> Runs {
    witnesses(runs.collect(), clues).into_iter().map(<[i64]>::to_vec).collect()
}

fn lacks_steps(runs: &Runs) -> bool {
    runs.iter().all(|run| run.first() == run.last())
}

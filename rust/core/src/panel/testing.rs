//! Small panels for unit tests.

use super::{Horizon, Kind, Panel, Predictor, Request, Rows, Schema, Stamps, build};
use crate::threads::Job;
use crate::time::{Grid, Span};

pub fn horizon(steps: usize) -> Horizon {
    Horizon { length: Span::parse("horizon", &steps.to_string()).ok(), ..Horizon::default() }
}

/// A long table whose series each count their rows from 0.
pub struct Table {
    pub ids: Vec<u32>,
    pub stamps: Vec<i64>,
    /// The target, and then numeric predictors.
    pub columns: Vec<Vec<f64>>,
}

impl Table {
    pub fn of(targets: &[&[f64]]) -> Self {
        Self {
            ids: (0..).zip(targets).flat_map(|(id, target)| vec![id; target.len()]).collect(),
            stamps: targets.iter().flat_map(|target| 0..target.len() as i64).collect(),
            columns: vec![targets.concat()],
        }
    }

    /// `values` has one for each row of the table.
    pub fn with_predictor(mut self, values: &[f64]) -> Self {
        self.columns.push(values.to_vec());
        self
    }

    pub fn request(&self, steps: usize) -> Request<'_> {
        let predictor = |index| Predictor { name: format!("x{index}"), kind: Kind::Numeric, known: false };
        let predictors = (1..self.columns.len()).map(predictor).collect();
        let schema = Schema { predictors, ..Schema::new(Grid::counting(), vec!["y".into()]) };
        let rows = Rows {
            len: self.ids.len(),
            ids: Some(&self.ids),
            stamps: Stamps::Numbers(&self.stamps),
            columns: self.columns.iter().map(|column| Some(column[..].into())).collect(),
            excluded: None,
        };
        let names = (0..=self.ids.iter().copied().max().unwrap_or(0)).map(|id| id.to_string()).collect();
        Request { horizon: horizon(steps), launches: true, ..Request::new(names, schema, Some(rows)) }
    }

    pub fn panel(&self, steps: usize) -> Panel {
        build(&self.request(steps), &Job::default()).unwrap().panel
    }
}

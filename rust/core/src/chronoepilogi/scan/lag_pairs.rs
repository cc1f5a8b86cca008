//! Partial correlations between the strongest lags of two series and the residuals.

use super::{Lagged, Scan};
use crate::Result;
use crate::chronoepilogi::modules::{LagPair, PartialCorrelation};
use crate::regression::partial::{Contribution, Input};
use crate::threads::Job;

#[derive(Debug, Clone, Copy)]
pub struct LagPairs<'a> {
    pub scan: Scan<'a>,
    /// How many lags of each series are paired. Weak lags would make any two look alike.
    pub strongest: usize,
}

impl LagPairs<'_> {
    fn given_other(&self, residuals: &[f64], pair: [&Lagged; 2], job: &Job) -> Result<[f64; 2]> {
        let table = self.scan.table;
        let values =
            pair.map(|side| table.window(side.lag).map(|row| side.column.at(row)).collect::<Vec<_>>());
        let inputs = [0, 1]
            .map(|side| Input { values: &values[side], categorical: pair[side].column.categories.is_some() });
        let test = |tested: Input, given: Input| {
            let gain = Contribution::of(&residuals[table.reach()..], tested, &[given], job)?;
            let mixed = tested.categorical || given.categorical;
            let (_, log_p) = if mixed { gain.likelihood_ratio() } else { gain.correlation() };
            Ok(log_p)
        };
        Ok([test(inputs[0], inputs[1])?, test(inputs[1], inputs[0])?])
    }
}

impl PartialCorrelation for LagPairs<'_> {
    fn pairs(
        &mut self,
        residuals: &[f64],
        candidate: usize,
        condition: usize,
        job: &Job,
    ) -> Result<Vec<LagPair>> {
        let lags = self.scan.strongest(residuals, &[candidate, condition], self.strongest, job)?;
        let pairs = lags[0].iter().flat_map(|a| lags[1].iter().map(move |b| [a, b]));
        let tested = |pair: [&Lagged; 2]| {
            Ok(LagPair {
                alone: pair.map(|side| side.log_p),
                given_other: self.given_other(residuals, pair, job)?,
            })
        };
        pairs.map(tested).collect()
    }
}

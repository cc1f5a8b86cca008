//! Sums are forecast without what is known of their series: promotions, closures, capacities and breaks. That is put
//! back before they are compared with their series, so that it stays where it belongs.

use super::{Base, Groups};
use crate::Result;
use crate::distribution::{Distribution, Marginals, Probability, Source};
use crate::panel::Panel;
use crate::stats::Affine;
use crate::threads::Job;

/// The forecasts of the sums of ordinary histories, with what is known of their series put back.
pub struct RestoredSums<'a> {
    ordinary: &'a dyn Source,
    /// As they were recorded.
    sums: &'a Panel,
    /// For each step, one for each sum.
    changes: Vec<Vec<Affine>>,
}

impl<'a> RestoredSums<'a> {
    pub fn new(ordinary: &'a dyn Source, sums: &'a Panel, groups: &Groups, series: &[&Base]) -> Self {
        let at_step = |at: usize| {
            let mut totals = vec![[0.0; 3]; groups.sums()];
            totals.extend(series.iter().map(|base| match base.steps.get(at).filter(|_| !base.is_launch) {
                Some(step) => [step.mean, step.ordinary_mean, step.mean.min(step.ordinary_mean).min(0.0)],
                None => [0.0; 3],
            }));
            groups.add_up(&mut totals);
            totals[..groups.sums()]
                .iter()
                .map(|&[mean, ordinary, negative]| change(ordinary, mean, negative == 0.0))
                .collect()
        };
        let steps = series.first().map_or(0, |base| base.steps.len());
        Self { ordinary, sums, changes: (0..steps).map(at_step).collect() }
    }
}

/// Amounts change by a factor, so that their bands grow with them.
fn change(from: f64, to: f64, are_amounts: bool) -> Affine {
    if are_amounts && from > 0.0 {
        return Affine { factor: to / from, offset: 0.0 };
    }
    Affine { factor: 1.0, offset: to - from }
}

impl Source for RestoredSums<'_> {
    fn panel(&self) -> &Panel {
        self.sums
    }

    fn distribution(&self, index: usize, origins: usize, job: &Job) -> Result<Distribution> {
        let mut distribution = self.ordinary.distribution(index, origins, job)?;
        let changes: Vec<Affine> = self.changes.iter().map(|changes| changes[index]).collect();
        distribution
            .points
            .iter_mut()
            .zip(&changes)
            .for_each(|(point, change)| *point = change.apply(*point));
        Ok(Distribution {
            marginals: Box::new(Changed { ordinary: distribution.marginals, changes }),
            ..distribution
        })
    }
}

struct Changed {
    ordinary: Box<dyn Marginals>,
    changes: Vec<Affine>,
}

impl Marginals for Changed {
    fn quantiles(&self, first: usize, probabilities: &[Probability], out: &mut [f64]) {
        self.ordinary.quantiles(first, probabilities, out);
        for (quantiles, change) in out.chunks_exact_mut(probabilities.len()).zip(&self.changes[first..]) {
            quantiles.iter_mut().for_each(|quantile| *quantile = change.apply(*quantile));
        }
    }

    fn mean(&self, at: usize) -> f64 {
        self.changes[at].apply(self.ordinary.mean(at))
    }

    fn is_whole(&self) -> bool {
        self.ordinary.is_whole()
    }
}

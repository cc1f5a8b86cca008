//! The Zoo as a source of distributions: fitted already, or fitting each series as it is asked for.

use super::fitted::Zoo;
use super::method::Method;
use super::notices::lacking_columns;
use super::set::Purpose;
use super::shared::Shared;
use crate::distribution::{Distribution, Source};
use crate::panel::{Panel, Series};
use crate::stats::range;
use crate::threads::Job;
use crate::zoo::options::Options;
use crate::{Error, Result};
use std::sync::Arc;

/// Keeps no model, so that memory stays flat.
pub struct Fitting {
    panel: Panel,
    options: Options,
    shared: Shared,
}

impl Fitting {
    /// `shared` is that of a larger panel, of which this one is a part.
    pub fn new(panel: &Panel, options: Options, shared: Option<Shared>, job: &Job) -> Result<Self> {
        let shared = shared.map_or_else(|| Shared::learn(panel, &options, job), Ok)?;
        Ok(Self { panel: panel.clone(), options, shared })
    }
}

impl Source for Fitting {
    fn panel(&self) -> &Panel {
        &self.panel
    }

    fn distribution(&self, index: usize, origins: usize, job: &Job) -> Result<Distribution> {
        let Self { panel, options, shared } = self;
        let series = panel.series(index);
        check_known(panel, &series)?;
        let method = Method { options, shared, purpose: Purpose::ForecastOnly, job };
        let mut applied = method.fit(panel, &series, false)?;
        applied.notices.extend(lacking_columns(panel, index));
        applied.distribution(options, panel, index, origins)
    }
}

/// There is no later call at which a column in `known=` could get its future values.
fn check_known(panel: &Panel, series: &Series) -> Result<()> {
    for (predictor, values) in panel.schema().predictors.iter().zip(&series.predictors) {
        if predictor.known
            && values.len() <= series.target.len()
            && matches!(range(values), [low, high] if low < high)
        {
            let name = &predictor.name;
            return Err(Error::Data(format!(
                "'{name}' is in known= but has no values for the horizon: pass them in future="
            )));
        }
    }
    Ok(())
}

/// A fitted zoo on its own history, or on a newer one.
pub struct Predicting {
    pub zoo: Arc<Zoo>,
    pub panel: Panel,
}

impl Source for Predicting {
    fn panel(&self) -> &Panel {
        &self.panel
    }

    fn distribution(&self, index: usize, origins: usize, job: &Job) -> Result<Distribution> {
        let applied = self.zoo.apply(&self.panel, index, job)?;
        applied.distribution(&self.zoo.options, &self.panel, index, origins)
    }
}

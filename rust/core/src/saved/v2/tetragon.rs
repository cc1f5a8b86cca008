//! The records of a Tetragon. They held a sample of the validation errors, from which today's band is made.

use crate::distribution::ErrorQuantiles;
use crate::panel::Panel;
use crate::saved::v3::tetragon::Model;
use crate::stats::sort;
use crate::tetragon::{self, ERRORS_PER_WINDOW};
use crate::{Result, saved};
use serde::Deserialize;

/// The errors' weight was that of their windows against this many more.
const PRIOR_WINDOWS: f64 = 3.0;

/// The fields beside those of version 3.
#[derive(Deserialize)]
struct Bands {
    series: Series,
}

#[derive(Deserialize)]
struct Series {
    knots: Vec<Vec<f32>>,
    trust: Vec<f64>,
}

pub fn decode(bytes: &[u8], panel: &Panel) -> Result<tetragon::Model> {
    let (mut model, Bands { series }) = (saved::decode::<Model>(bytes)?, saved::decode(bytes)?);
    model.series.quantiles =
        series.knots.iter().zip(series.trust).map(|(knots, trust)| quantiles(knots, trust)).collect();
    model.restore(panel)
}

pub(crate) fn quantiles(knots: &[f32], trust: f64) -> Vec<f64> {
    let mut errors: Vec<f64> = knots.iter().copied().map(f64::from).collect();
    sort(&mut errors);
    ErrorQuantiles::fit(&errors, ERRORS_PER_WINDOW * PRIOR_WINDOWS * trust / (1.0 - trust))
        .about_median()
        .0
        .into()
}

//! What a user should know of a series' forecast.

use super::method::ReadySeries;
use crate::breaks;
use crate::panel::{Kind, Panel, Series};
use crate::stats::{median, range, sample, within};
use crate::zoo::options::Options;

/// A predictor is far outside its history if it passes an extreme by these shares of the range and of that extreme.
const FAR: [f64; 2] = [0.5, 0.5];
/// Fewer rows than this show too little of a predictor's range.
const LEAST_ROWS: usize = 20;

impl ReadySeries<'_> {
    pub fn doubts(&self, panel: &Panel, index: usize, series: &Series, options: &Options) -> Vec<String> {
        let mut doubts = Vec::from_iter(breaks::notice(&self.adjusted.breaks, self.adjusted.history.rows()));
        let profile = &self.model.profile;
        if options.daily_cycle == Some(true) && !profile.daily_cycle && !profile.is_constant() {
            doubts.push(
                "daily_cycle=True cannot apply, as it has too few days for a model of each time of day"
                    .into(),
            );
        }
        let seen = usize::try_from(profile.origin + 1 - series.start).unwrap_or(0);
        for (predictor, values) in panel.schema().predictors.iter().zip(&series.predictors) {
            if predictor.kind == Kind::Numeric && seen >= LEAST_ROWS && values.len() > seen {
                let latest = &values[seen.max(values.len().saturating_sub(series.steps.end))..];
                doubts.extend(far_outside(&predictor.name, &values[..seen], latest));
            }
        }
        doubts.into_iter().map(|doubt| format!("{}: {doubt}", panel.label(index))).collect()
    }
}

fn far_outside(name: &str, seen: &[f64], latest: &[f64]) -> Option<String> {
    let ([low, high], [lowest, highest]) = (range(seen), range(latest));
    if low >= high || (low <= lowest && highest <= high) {
        return None;
    }
    let usual = median(&mut sample(latest, usize::MAX))?;
    let extreme = within(usual, [low, high]);
    let is_far = (usual - extreme).abs() > (FAR[0] * (high - low)).max(FAR[1] * extreme.abs());
    let [usual, low, high] = [usual, low, high].map(|value| format!("{value:.2e}").parse().unwrap_or(value));
    is_far.then(|| {
        format!("'{name}' is now about {usual}, far outside the {low} to {high} that the fit met: has its unit changed?")
    })
}

/// A notice for each column in `known=` that ends before the horizon does.
pub fn lacking_columns(panel: &Panel, index: usize) -> Vec<String> {
    let series = panel.series(index);
    let rows = series.target.len() + series.steps.end - 1;
    let columns = panel.schema().predictors.iter().zip(&series.predictors);
    let lacking = columns.filter(|(predictor, values)| predictor.known && values.len() < rows);
    let notice = "is in known= but has no values to the horizon's end, so the forecast does without them";
    lacking.map(|(predictor, _)| format!("{}: '{}' {notice}", panel.label(index), predictor.name)).collect()
}

//! The models that take no search.

use super::Search;
use crate::features::{Run, Sum, Term};
use crate::stats::mean;
use crate::zoo::reduction::{Draft, ModelKind};
use crate::zoo::situations::{RowFinder, Situation};

/// With fewer observed rows than this, a situation has nothing to search.
const ROWS_FOR_A_SEARCH: usize = 5;
/// The filters' errors are measured in so many of the latest rows, or in so many horizons or seasons if those are more.
const MEASURED_ROWS: usize = 500;
const MEASURED_SPANS: usize = 8;

impl Search<'_> {
    /// The filters have no fitted coefficients, so their past errors count as held out.
    pub(super) fn filters_alone(&self, situation: Situation) -> Draft {
        let mut draft = self.draft(situation, ModelKind::Filters, Sum::plain(&self.inputs.baseline));
        let Some(filters) = &self.inputs.signals.filters else { return draft };
        let (rows, seasons, settling) = (self.history.rows(), self.profile.seasons, filters.settling_rows());
        let warm_up = (2 * settling).max(3).min(rows / 3).max(settling.min(2 * rows / 3).saturating_sub(1));
        // One error alone gives a size that can be anything.
        let warm_up = warm_up.min(rows.saturating_sub(3));
        let farthest = (situation.last as usize).min((rows - warm_up) / 3).max(1);
        let measured = MEASURED_ROWS.max(MEASURED_SPANS * farthest.max(seasons.main as usize));
        let mut steps = vec![1, (farthest as f64).sqrt().round() as usize, farthest];
        steps.dedup();

        (draft.actual, draft.held_out) =
            (Vec::with_capacity(3 * rows.min(measured)), Vec::with_capacity(3 * rows.min(measured)));
        for step in steps {
            let (row, known) = ((warm_up + step).max(rows.saturating_sub(measured)), draft.actual.len());
            if row < rows {
                draft.runs.push(Run { row, count: rows - row, step: step as u32 });
                draft.actual.extend(&self.inputs.actual[row..]);
                draft.held_out.resize(draft.actual.len(), 0.0);
                filters.forecasts(row, step as u32, &mut draft.held_out[known..]);
                if self.profile.intermittent_unit.is_none() {
                    as_if_settled(&mut draft.held_out[known..], &self.inputs.actual[row..], row, settling);
                }
            }
        }
        draft
    }

    pub(super) fn constant(&self, situation: Situation, value: f64) -> Draft {
        self.draft(situation, ModelKind::Constant, Sum::of(Term::Intercept, value))
    }

    /// `None` where there is something to search for.
    pub(super) fn without_search(&self, finder: &RowFinder, situation: Situation) -> Option<Draft> {
        let (rows, observed) = (finder.rows(&situation, usize::MAX), &self.history.observed);
        let values = || rows.iter().map(|(row, _)| observed[row]).filter(|value| !value.is_nan());
        if values().nth(ROWS_FOR_A_SEARCH * rows.repeats - 1).is_none() {
            return Some(self.simple(situation));
        }
        let first = values()
            .next()
            .filter(|&first| situation.slot.is_some() && values().all(|value| value == first))?;
        Some(self.constant(situation, first))
    }

    /// The baseline as it is, or where the options allow none, the mean of all values.
    fn simple(&self, situation: Situation) -> Draft {
        let (baseline, actual) = (&self.inputs.baseline, &self.inputs.actual);
        let mut draft = match (baseline.is_empty(), self.inputs.may_use_filters) {
            (true, _) => self.draft(situation, ModelKind::Simple, Sum::of(Term::Intercept, mean(actual))),
            (_, true) => self.draft(situation, ModelKind::Filters, Sum::plain(baseline)),
            (_, false) => self.draft(situation, ModelKind::Simple, Sum::plain(baseline)),
        };
        let step = (situation.first as usize).min(actual.len() / 3).max(1);
        let rows = step.max(actual.len().saturating_sub(MEASURED_ROWS))..actual.len();
        draft.runs = rows.clone().map(|row| Run { row, count: 1, step: step as u32 }).collect();
        draft.actual = actual[rows].to_vec();
        draft.held_out = draft.sum.evaluate(&self.inputs.signals, &draft.runs);
        draft
    }

    /// With no errors yet.
    fn draft(&self, situation: Situation, kind: ModelKind, sum: Sum) -> Draft {
        let sum = sum.settled(situation.first, situation.last);
        Draft { situation, kind, sum, runs: Vec::new(), actual: Vec::new(), held_out: Vec::new() }
    }
}

/// Early forecasts rest on fewer seasons than the next one will. As with recursive residuals, the errors of the rows from
/// `first` on are shrunk by what those cost them, for a season of `period` rows, whose
/// indices add up to 0.
fn as_if_settled(forecasts: &mut [f64], actual: &[f64], first: usize, period: usize) {
    let (period, end) = (period.saturating_sub(1) as f32, (first + actual.len()) as f32);
    for ((forecast, actual), row) in forecasts.iter_mut().zip(actual).zip(first as i32..) {
        let share = ((end + period) * row as f32 / (end * (row as f32 + period))).sqrt();
        *forecast = actual - f64::from(share) * (actual - *forecast);
    }
}

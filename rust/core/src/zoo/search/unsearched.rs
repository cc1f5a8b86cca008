//! The models that take no search.

use super::{LEAST_ROWS, Scaled, Search};
use crate::features::{Factor, Lag, Run, Smooth, Sum, Term};
use crate::stats::mean;
use crate::zoo::reduction::{Draft, Kind};
use crate::zoo::series::baseline;
use crate::zoo::situations::Situation;

/// A baseline's errors are measured in about so many rows.
const JUDGED_ROWS: usize = 300;

impl Search<'_, '_> {
    /// The filters have no fitted coefficients, so their past errors count as held out.
    pub(super) fn filters_alone(&self, series: &Scaled, situation: Situation) -> Draft {
        let (kind, sum) = (Kind::Filters, baseline());
        let rows = self.finder.sample(&situation, JUDGED_ROWS);
        let (actual, held_out) =
            (rows.pick(&series.inputs.actual), sum.evaluate(&series.inputs.signals, &rows.runs));
        let sign =
            |(actual, forecast): (&f64, &f64)| f32::from(actual > forecast) - f32::from(actual < forecast);
        let signs: Vec<f32> = actual.iter().zip(&held_out).map(sign).collect();
        Draft {
            situation,
            kind,
            sum: sum.settled(situation.first, situation.last),
            actual,
            held_out,
            redundancy: rows.redundancy(&signs),
            repeats: rows.repeats,
            runs: rows.runs,
        }
    }

    /// `None` where there is something to search for.
    pub(super) fn constant_or_simple(&self, series: &Scaled, situation: Situation) -> Option<Draft> {
        let (rows, observed) = (self.finder.rows(&situation, usize::MAX), &self.history.observed);
        let values = || rows.iter().map(|(row, _)| observed[row]).filter(|value| !value.is_nan());
        let are_few = values().nth(LEAST_ROWS * rows.repeats - 1).is_none();
        let [low, high] = series.profile.range;
        let constant = match values().next() {
            _ if low == high => Some(low),
            Some(first) if !are_few && situation.slot.is_some() && values().all(|value| value == first) => {
                Some(first)
            }
            _ => None,
        };
        let Some(constant) = constant else {
            return are_few.then(|| self.simple(series, situation));
        };
        Some(Draft {
            situation,
            kind: Kind::Constant,
            sum: Sum::of(Term::Intercept, constant),
            actual: vec![f64::NAN; rows.len()],
            held_out: rows.pick(observed),
            redundancy: 1.0,
            repeats: 1,
            runs: rows.runs,
        })
    }

    /// The mean of the last few values, or where the options forbid that, of all.
    fn simple(&self, series: &Scaled, situation: Situation) -> Draft {
        let (actual, target) = (&series.inputs.actual, &series.inputs.signals.frame.target);
        let recent = Term::from(Factor::target(Smooth::Ema(3), Lag::ORIGIN));
        let (sum, held_out) = if self.options.allows(&recent, situation.last) {
            (Sum::of(recent, 1.0), target[..target.len() - 1].to_vec())
        } else {
            let centre = mean(actual).0;
            let mean_of_others = |value: &f64| centre + (centre - value) / (actual.len() - 1) as f64;
            (Sum::of(Term::Intercept, centre), target[1..].iter().map(mean_of_others).collect())
        };
        let runs = (1..target.len()).map(|row| Run { row, count: 1, step: 1 }).collect();
        Draft {
            situation,
            kind: Kind::Simple,
            sum,
            runs,
            actual: actual[1..].to_vec(),
            held_out,
            redundancy: 1.0,
            repeats: 1,
        }
    }
}

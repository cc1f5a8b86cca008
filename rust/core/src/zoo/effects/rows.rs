//! What the effects do in each row.

use super::columns::{Columns, EffectTerm, Part, Periods, ages, still_to_come};
use super::regression::{Design, Link};
use super::{Effects, MOST_LOG_FACTOR};
use crate::stats::Affine;
use crate::zoo::series::History;

/// A value that effects have cut to less than this share says nothing of the level.
const LEAST_FACTOR: f64 = 0.1;
/// Near the origin, the level makes up for a smooth shape's error. It counts in full after this many days.
const SHAPE_DAYS: f64 = 21.0;

/// What the effects do in each row of a history's timeline, the rows ahead among them.
#[derive(Debug, Clone, Default)]
pub struct RowEffects {
    /// From the value without effects to the value with them. Empty if the series has none.
    pub changes: Vec<Affine>,
    /// The standard error of each change, as a share of the value. Empty if it is 0 throughout.
    pub relative_errors: Vec<f64>,
    /// The same for what is added, in the target's units.
    pub absolute_errors: Vec<f64>,
}

impl RowEffects {
    /// The target without the effects. NaN where they leave nothing to learn from, as on a closed day.
    pub fn remove_from(&self, observed: &[f64]) -> Vec<f64> {
        if self.changes.is_empty() {
            return observed.to_vec();
        }
        let remove = |(&value, change): (&f64, &Affine)| {
            if change.factor < LEAST_FACTOR { f64::NAN } else { change.undo(value) }
        };
        observed.iter().zip(&self.changes).map(remove).collect()
    }
}

/// For each row, the effects' sum and its variance.
struct Sums {
    effects: Vec<f64>,
    variances: Vec<f64>,
}

fn varies_within_days(term: &EffectTerm) -> bool {
    matches!(term, EffectTerm::Predictor { .. } | EffectTerm::Hour(_))
}

impl Effects {
    /// `history` may be any stretch of the series, with any calendar. A predictor's blank counts as an ordinary value.
    pub fn over(&self, history: &History) -> RowEffects {
        if self.terms.is_empty() && self.closed_days.is_empty() {
            return RowEffects::default();
        }
        let periods = Periods::new(history, 0..history.timeline.moments.len(), self.stamps_start);
        let source = Columns::new(history, &periods, &self.readings);
        let Sums { effects, variances } = self.sums(&source);
        let errors = variances.into_iter().map(f64::sqrt);
        let mut rows = match self.link {
            Link::Multiply => {
                let factor = |sum: f64| Affine {
                    factor: sum.clamp(-MOST_LOG_FACTOR, MOST_LOG_FACTOR).exp(),
                    offset: 0.0,
                };
                RowEffects {
                    changes: effects.into_iter().map(factor).collect(),
                    relative_errors: errors.collect(),
                    absolute_errors: Vec::new(),
                }
            }
            Link::Add { unit } => RowEffects {
                changes: effects.into_iter().map(|sum| Affine { factor: 1.0, offset: unit * sum }).collect(),
                relative_errors: Vec::new(),
                absolute_errors: errors.map(|error| unit * error).collect(),
            },
        };
        for entry in self.closed_days.iter().flat_map(|term| source.by_row(term, true)) {
            rows.changes[entry.period as usize] = Affine { factor: 0.0, offset: 0.0 };
            rows.absolute_errors.get_mut(entry.period as usize).map(std::mem::take);
        }
        rows
    }

    fn sums(&self, source: &Columns) -> Sums {
        let (periods, multiplies) = (source.periods, self.link == Link::Multiply);
        let predictors = self.terms.partition_point(|term| term.predictor().is_some());
        let (terms, sizes) = (&self.terms[predictors..], &self.sizes[predictors..]);
        let design = Design::new(source, terms.to_vec(), multiplies);
        let effects = design.combine(&sizes.iter().map(|size| size.coefficient).collect::<Vec<_>>());
        let waves = terms.iter().zip(sizes).filter(|(term, _)| matches!(term, EffectTerm::Wave { .. }));
        let of_shapes: f64 =
            waves.map(|(_, size)| f64::from(size.standard_error * size.variation).powi(2)).sum();
        let origin = source.history.timeline.moments[source.history.origin()].day;
        let share = |day: &i32| (f64::from(day - origin) / SHAPE_DAYS).clamp(0.0, 1.0).powi(2);
        let mut variances: Vec<f64> =
            periods.first_days[..periods.len()].iter().map(|day| of_shapes * share(day)).collect();
        for (at, size) in sizes.iter().enumerate() {
            if let (EffectTerm::Age(stage), false) = (&terms[at], source.history.is_blank()) {
                // The level has taken in all of the life cycle up to the origin.
                let left = still_to_come(
                    *stage,
                    source.history.position(source.history.origin()) - source.history.launch,
                );
                for (variance, age) in variances.iter_mut().zip(ages(source.history, periods)) {
                    *variance +=
                        ((left - still_to_come(*stage, age)) * f64::from(size.standard_error)).powi(2);
                }
                continue;
            }
            for entry in design.column(at) {
                variances[entry.period as usize] += f64::from(entry.value * size.standard_error).powi(2);
            }
        }
        let mut sums = Sums { effects: periods.to_rows(effects), variances: periods.to_rows(variances) };
        if self.terms.iter().any(varies_within_days) {
            self.add_by_row(source, &mut sums);
        }
        sums
    }

    fn add_by_row(&self, source: &Columns, sums: &mut Sums) {
        for (term, size) in self.terms.iter().zip(&self.sizes).filter(|(term, _)| varies_within_days(term)) {
            for entry in source.by_row(term, self.link == Link::Multiply) {
                sums.effects[entry.period as usize] += size.coefficient * f64::from(entry.value);
                sums.variances[entry.period as usize] += f64::from(entry.value * size.standard_error).powi(2);
            }
        }
        for reading in &self.readings {
            let slope = self.coefficient(&EffectTerm::Predictor { index: reading.index, part: Part::Slope });
            // Had the effect gone on, it would be larger by this. The error stops short of the level itself.
            for (variance, &value) in
                sums.variances.iter_mut().zip(&*source.history.predictors[reading.index])
            {
                let ignored = reading.ignored(value);
                if ignored > 0.0 {
                    *variance += libm::tanh(slope * ignored).powi(2) / 4.0;
                }
            }
        }
    }
}

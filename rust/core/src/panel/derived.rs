//! Predictors that no column of the table holds, and that a panel gains for the Zoo. They are never saved.

use super::issues::Issues;
use super::rivals::Rivals;
use super::{Kind, Panel, Predictor};
use std::ops::Range;
use std::sync::Arc;

#[derive(Debug, Clone, Default)]
pub(crate) struct Derived {
    pub issues: Option<Arc<Issues>>,
    /// How many of the last predictors are derived. Those of the rivals come last.
    pub count: usize,
    pub rivals: Option<Arc<Rivals>>,
}

impl Panel {
    /// With more numeric predictors after its own.
    pub fn with_empty_predictors(&self, names: impl IntoIterator<Item = String>) -> Self {
        let (mut panel, own) = (self.clone(), self.schema.predictors.len());
        let predictor = |name: String| Predictor { name, kind: Kind::Numeric, known: false };
        panel.schema.predictors.extend(names.into_iter().map(predictor));
        panel.derived.count += panel.schema.predictors.len() - own;
        panel.extents.clear();
        for index in 0..self.len() {
            let (before, after) = self.extents(index).split_at(1 + own);
            let new = (own..panel.schema.predictors.len()).map(|_| 0..0);
            panel.extents.extend(before.iter().cloned().chain(new).chain(after.iter().cloned()));
        }
        panel
    }

    pub fn with_own_predictors(&self) -> Self {
        let own: Vec<usize> = (0..self.schema.predictors.len() - self.derived.count).collect();
        Self { derived: Derived::default(), ..self.select_predictors(&own) }
    }

    /// With a predictor for each of `names`. Each link gives a series, the place of a name, and the series whose target
    /// it then reads under that name.
    pub fn with_leaders(&self, names: Vec<String>, links: &[[usize; 3]]) -> Self {
        let first_new = self.schema.predictors.len();
        let mut panel = self.with_empty_predictors(names);
        for &[follower, name, leader] in links {
            let (target, lead) = (self.extents(leader)[0].clone(), self.start(follower) - self.start(leader));
            match usize::try_from(lead) {
                Ok(skipped) => {
                    *panel.extent_mut(follower, first_new + name) =
                        target.end.min(target.start + skipped)..target.end;
                }
                Err(_) => {
                    let padded =
                        [&vec![f64::NAN; lead.unsigned_abs() as usize], &self.values[target]].concat();
                    panel.set_predictor(follower, first_new + name, &padded);
                }
            }
        }
        panel
    }

    pub(super) fn set_predictor(&mut self, index: usize, predictor: usize, own: &[f64]) {
        let values = Arc::make_mut(&mut self.values);
        let first = values.len();
        values.extend_from_slice(own);
        *self.extent_mut(index, predictor) = super::trim_end(&self.values, first..first + own.len());
    }

    fn extent_mut(&mut self, index: usize, predictor: usize) -> &mut Range<usize> {
        &mut self.extents[index * self.schema.series_width() + 1 + predictor]
    }
}

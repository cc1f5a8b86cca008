//! What a cut panel's predictors have shown by its cutoff, which must not tell what came after.

use super::{Kind, Panel, Predictor};
use std::sync::Arc;

impl Panel {
    /// For each predictor, the categories that occur up to some series' last row; none if it is not categorical.
    pub fn categories_seen(&self) -> Vec<Vec<String>> {
        let seen = |(column, predictor): (usize, &Predictor)| match &predictor.kind {
            Kind::Categorical(names) => self.names_seen(column, names),
            Kind::Numeric | Kind::Flag => Vec::new(),
        };
        self.schema.predictors.iter().enumerate().map(seen).collect()
    }

    fn names_seen(&self, predictor: usize, names: &[String]) -> Vec<String> {
        let mut seen = vec![false; names.len()];
        for (index, entry) in self.entries.iter().enumerate() {
            let rows = (entry.last_row + 1 - entry.start) as usize;
            for &code in self.values[self.extents(index)[1 + predictor].clone()].iter().take(rows) {
                if code >= 0.0 {
                    seen[code as usize] = true;
                }
            }
        }
        names.iter().zip(seen).filter(|&(_, seen)| seen).map(|(name, _)| name.clone()).collect()
    }

    /// The same panel with only the categories `kept`, sorted, for each predictor. The others become unknown.
    pub fn with_categories(&self, kept: &[Vec<String>]) -> Self {
        let mut panel = self.clone();
        for (column, (predictor, kept)) in panel.schema.predictors.iter_mut().zip(kept).enumerate() {
            let Kind::Categorical(names) = &mut predictor.kind else { continue };
            if names == kept {
                continue;
            }
            let code = |name| kept.binary_search(name).map_or(-1.0, |code| code as f64);
            let codes: Vec<f64> = names.iter().map(code).collect();
            names.clone_from(kept);
            // Reads come from the old values, since the targets of one id share their predictors.
            let values = Arc::make_mut(&mut panel.values);
            for cell in (0..self.len()).flat_map(|index| self.extents(index)[1 + column].clone()) {
                if self.values[cell] >= 0.0 {
                    values[cell] = codes[self.values[cell] as usize];
                }
            }
        }
        panel
    }

    /// Each id's first value of a predictor, or NaN if it has none. With `only`, it is `None` if any id has another.
    pub fn first_values(&self, predictor: usize, only: bool) -> Option<Vec<f64>> {
        let mut firsts = vec![f64::NAN; self.names.len()];
        for (index, entry) in self.entries.iter().enumerate() {
            let values = &self.values[self.extents(index)[1 + predictor].clone()];
            let mut known = values.iter().filter(|value| !value.is_nan());
            let first = &mut firsts[entry.id];
            if first.is_nan() {
                *first = known.next().copied().unwrap_or(f64::NAN);
            }
            if only && known.any(|value| value != first) {
                return None;
            }
        }
        Some(firsts)
    }
}

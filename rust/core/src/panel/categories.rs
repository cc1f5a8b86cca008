//! The categories of a cut panel, which must not tell what came after its cutoff.

use super::{Kind, Panel};
use std::sync::Arc;

impl Panel {
    /// For each predictor, the categories that occur up to some series' last row; none if it is not categorical.
    pub fn categories_seen(&self) -> Vec<Vec<String>> {
        let seen = |column: usize, names: &[String]| {
            let mut seen = vec![false; names.len()];
            for (index, entry) in self.entries.iter().enumerate() {
                let rows = (entry.last_row + 1 - entry.start) as usize;
                let codes = self.values[self.extents(index)[1 + column].clone()].iter().take(rows);
                codes.filter(|&&code| code >= 0.0).for_each(|&code| seen[code as usize] = true);
            }
            names.iter().zip(seen).filter(|&(_, seen)| seen).map(|(name, _)| name.clone()).collect()
        };
        let predictors = self.schema.predictors.iter().enumerate();
        predictors
            .map(|(column, predictor)| match &predictor.kind {
                Kind::Categorical(names) => seen(column, names),
                Kind::Numeric | Kind::Flag => Vec::new(),
            })
            .collect()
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
}

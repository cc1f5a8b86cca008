//! Read from the attributes of Python's checked settings.

use pyo3::prelude::*;
use tercet_core::chronoepilogi::{
    Equivalence, Heuristic, Measures, Method, ModelOptions, Phases, Removal, Thresholds,
};
use tercet_core::regression::glm::Family;

#[derive(FromPyObject)]
pub struct Settings {
    phases: String,
    forward_test_threshold: f64,
    backward_test_threshold: f64,
    equivalence_test_threshold: f64,
    equivalence_correlation_threshold: f64,
    equivalence_early_stopping: bool,
    equivalence_heuristic: String,
    backward_removal_strategy: String,
    built_in_test_method: String,
    correction: Option<String>,
    maximal_selected_size: Option<usize>,
    valid_obs_param_ratio: f64,
    spearman: bool,
    kruskal: bool,
    pub paired_lags: usize,
    pub threads: Option<usize>,
}

impl Settings {
    pub fn is_corrected(&self) -> bool {
        self.correction.is_some()
    }

    /// An `autoregressive` target counts towards the size of the selection.
    pub fn phases(&self, autoregressive: bool) -> Phases {
        let first = self.backward_removal_strategy == "first";
        let removal = if first { Removal::First } else { Removal::LeastSignificant };
        let letters = [('g', Equivalence::Forward), ('G', Equivalence::Greedy), ('E', Equivalence::Full)];
        Phases {
            backward: self.phases.contains('B').then_some(removal),
            equivalence: letters.into_iter().find(|each| self.phases.contains(each.0)).map(|each| each.1),
            verification: self.phases.contains('V'),
            thresholds: Thresholds {
                forward: self.forward_test_threshold,
                backward: self.backward_test_threshold,
                equivalence: self.equivalence_test_threshold,
                correlation: self.equivalence_correlation_threshold,
            },
            corrected: self.is_corrected(),
            heuristic: match &*self.equivalence_heuristic {
                "resid" => Heuristic::Residuals,
                "exact" => Heuristic::Exact,
                _ => Heuristic::PartialCorrelation,
            },
            early_stopping: self.equivalence_early_stopping,
            max_selected: self
                .maximal_selected_size
                .unwrap_or(usize::MAX)
                .saturating_sub(autoregressive.into()),
        }
    }

    pub fn model(&self, target_type: &str) -> ModelOptions {
        let family = match target_type {
            "count" => Some(Family::Poisson),
            "binary" => Some(Family::Logit),
            _ => None,
        };
        let method = match &*self.built_in_test_method {
            "f-test" => Method::F,
            "wald-test" => Method::Wald,
            _ => Method::LikelihoodRatio,
        };
        ModelOptions {
            family,
            method,
            robust: self.is_corrected(),
            rows_per_term: self.valid_obs_param_ratio,
        }
    }

    pub fn measures(&self) -> Measures {
        Measures { spearman: self.spearman, kruskal: self.kruskal, steps: self.is_corrected() }
    }
}

//! What the user chooses among, and one way to forecast.

use crate::distance::Metric;
use crate::named::named;
use crate::sampling::Distribution;

named! {
    /// Where the drawn distances to the unknown next sequence are centred.
    Expansion, "expansion" {
        /// On the distance between the sequence before a segment and the latest sequence.
        Continuation = "continuation",
        /// On a segment's mean distance to all others.
        Centrality = "centrality",
    }
}

named! {
    /// How sequences are made comparable.
    Form, "form" {
        /// Less their mean.
        Centred = "centred",
        /// As they are.
        Level = "level",
        /// Divided by their mean.
        Scaled = "scaled",
        /// Differenced as often as a trend stays significant.
        Differenced = "differenced",
    }
}

named! {
    /// What distances are drawn from.
    Distr, "distr" {
        Norm = "norm",
        Cauchy = "cauchy",
        Logis = "logis",
        T = "t",
        Exp = "exp",
        Empirical = "empirical",
    }
}

impl Distr {
    /// `None` where observed distances are resampled.
    pub(crate) fn distribution(self) -> Option<Distribution> {
        Distribution::ALL.iter().copied().find(|known| known.name() == self.name())
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Setting {
    pub seq_len: usize,
    pub method: Metric,
    pub distr: Distr,
    pub expansion: Expansion,
    pub form: Form,
    /// The steps between the starts of two segments, or `OWN_SEASON`.
    pub stride: usize,
}

/// The stride that stands for the series' season, which without a calendar is found in its values.
pub const OWN_SEASON: usize = 0;

named! {
    /// What scaled errors are divided by.
    Scale, "error_scale" {
        /// The history's mean absolute change.
        Naive = "naive",
        /// The history's standard deviation.
        Deviation = "deviation",
    }
}

named! {
    /// The forecast that relative errors compare with.
    Benchmark, "error_benchmark" {
        /// The last value.
        Naive = "naive",
        /// The history's mean.
        Average = "average",
    }
}

named! {
    /// What sequences are cut by.
    Clock, "clock" {
        /// The wall clock, which people follow.
        Local = "local",
        /// The time that has passed, which the sun follows.
        Elapsed = "elapsed",
    }
}

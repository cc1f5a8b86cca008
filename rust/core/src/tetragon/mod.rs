//! Tetragon: forecasts the next sequence as a weighted average of earlier ones. In: a panel. Out: a distribution for
//! each series, and a `Model` with the testing errors of its search.
//!
//! Each stage imports only from those before it: `options`, `series`, `sequences`, `search`, `model`.

mod lanes;
mod model;
mod options;
mod search;
mod sequences;
mod series;

pub use model::found::{Fitted, Model};
pub use model::source::Tetragon;
pub use model::summary::STATISTICS;
pub use options::choices::{Benchmark, Clock, Distr, Expansion, Form, Scale, Setting};
pub use options::limits::{LIMITS, MAX_CHOICES, Options};
pub(crate) use search::band::ERRORS_PER_WINDOW;
pub(crate) use search::blend::Blend;
pub use search::scores::SCORES;
pub(crate) use search::scores::Scores;
pub(crate) use sequences::forecast::Member;
pub use series::target::found_breaks;

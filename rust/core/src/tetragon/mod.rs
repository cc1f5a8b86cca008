//! Tetragon: forecasts the next sequence as a weighted average of earlier ones. In: a panel. Out: a distribution for
//! each series, and a `Model` with the testing errors of its search.
//!
//! `target` puts a series on its local `clock` and takes its breaks out, which gives a `history`. One forecast runs
//! `past` → `segments` → `columns` → `average`. `search` repeats it for every setting and window, `band` turns its
//! errors into quantiles, and `outlook` takes those back to the target's own units and stamps. `validation` scores
//! the search. `source` and `model` cover a panel.

mod average;
mod band;
mod clock;
mod columns;
mod forecast;
mod habits;
mod history;
mod lanes;
mod model;
mod options;
mod outlook;
mod past;
mod scores;
mod search;
mod segments;
mod setting;
mod source;
mod summary;
mod target;
mod validation;

pub(crate) use band::ERRORS_PER_WINDOW;
pub use clock::Clock;
pub(crate) use forecast::Member;
pub use model::{Fitted, Model};
pub use options::{LIMITS, MAX_CHOICES, Options};
pub(crate) use scores::Scores;
pub use scores::{Benchmark, SCORES, Scale};
pub(crate) use search::Blend;
pub use setting::{Distr, Expansion, Form, Setting};
pub use source::Tetragon;
pub use summary::STATISTICS;
pub use target::found_breaks;

//! Tetragon: forecasts the next sequence as a weighted average of earlier ones.
//!
//! One forecast runs `past` → `segments` → `columns` → `average`. `search` repeats it for every
//! setting and window of a series, `band` turns its errors into quantiles, and `model` covers a panel.

mod average;
mod band;
mod columns;
mod forecast;
mod habits;
mod model;
mod options;
mod past;
mod record;
mod scores;
mod search;
mod segments;
mod setting;
mod steps;
mod summary;

pub use model::{Fitted, Model, forecast};
pub use options::{LIMITS, MAX_CHOICES, Options};
pub use scores::{Benchmark, SCORES, Scale};
pub use setting::{Distr, Expansion, Form, Setting};
pub use summary::STATISTICS;

//! Terms: what a model is a sum of, and how each is computed, named and stored.

mod matrix;
mod name;
mod signals;
mod smooth;
mod sum;
mod term;

pub use matrix::fill_matrix;
pub use name::{Dictionary, Names, number};
pub use signals::{Frame, Run, Signal, Signals, Source, Timeline, fill_short_holes};
pub use smooth::Smooth;
pub use sum::{Part, Sum};
pub use term::{Centred, Factor, Lag, Shape, Term};

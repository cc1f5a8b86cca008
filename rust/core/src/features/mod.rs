//! Terms: what a model is a sum of, and how each is computed, printed and read back.
//!
//! A `Signal` is a column or a running summary of one. A `Factor` reads it at a lag and gives it a shape.
//! A `Term` is one factor or the product of two, and a `Sum` of terms is a model.

mod frame;
mod matrix;
mod name;
mod parse;
mod signals;
mod smooth;
mod sum;
mod term;
mod timeline;

pub use frame::{Frame, Signal, Variable};
pub use matrix::fill_matrix;
pub use name::{Dictionary, HOURS_A_YEAR, Names, number};
pub use parse::{NamedColumn, TermParser};
pub use signals::{Computed, Run, Signals};
pub use smooth::Smooth;
pub use sum::{Limits, Part, Sum};
pub use term::{Centred, FILTER_FACTORS, Factor, Lag, Shape, TREND, Term};
pub use timeline::Timeline;

//! What is found once about a series. In: a series of a panel. Out: its `History` and `Profile`.

mod cycles;
mod history;
mod inputs;
mod intermittence;
mod profile;
mod scale;
mod support;

pub use cycles::{MONTH_END, unusual_dates};
pub use history::{History, LEAST_YEARS, TRAINING_ROWS, names};
pub use inputs::Inputs;

pub use profile::Profile;
pub use scale::{Curve, Scale};
pub use support::{Support, is_whole, without_returns};

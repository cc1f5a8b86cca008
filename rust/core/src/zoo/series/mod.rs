//! What is found once about a series. In: a series of a panel. Out: its `History` and `Profile`.

mod cycles;
mod history;
mod inputs;
mod intermittence;
mod profile;
mod scale;

pub use cycles::{MONTH_END, unusual_dates};
pub use history::{History, TRAINING_ROWS, names, short_hole};
pub use inputs::{Inputs, anchor};
pub use intermittence::MOST_UNITS;
pub use profile::{Profile, SHORT_ROWS};
pub use scale::{Curve, Scale, ScaleKind};

//! The times at which a series is closed. `runs` happen once, and are breaks. Others recur, and are forecast as 0:
//! `recurring` tests any kind of time for that, and `off_times` are the places in a season that pass.

mod off_times;
mod recurring;
mod runs;

pub use off_times::OffTimes;
pub use recurring::Zeros;
pub use runs::{blank_runs, find};

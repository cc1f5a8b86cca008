//! The times at which a series is closed. `off_times` recur, and are forecast as 0. `runs` happen once, and are breaks.

mod off_times;
mod runs;

pub use off_times::OffTimes;
pub use runs::find;

//! A bank of smoothing filters. In: a series. Out: a `Blend` of them, which forecasts a level, a trend and a season.
//!
//! `season` has the seasonal indices, and `bank` the filters that follow what an index leaves. No filter has a fitted
//! coefficient, so their past errors are honest: `judging` measures those, and `weights` turns them into a blend.
//! `states` runs a blend over a history, and forecasts from any row of it.

mod bank;
mod judging;
mod lanes;
mod season;
mod states;
mod weights;

pub use bank::{FADES, Filter};
pub use judging::{Judged, Judging};
pub use season::{Index, Season};
pub use states::{Component, States};
pub use weights::{Blend, Member, Vote, Weighed};

/// A series as the filters read it.
#[derive(Clone, Copy)]
pub struct Course<'a> {
    /// NaN where there is nothing to learn from.
    pub observed: &'a [f64],
    /// The same without holes.
    pub filled: &'a [f64],
    /// Each row's count of steps on the local clock. It runs on past the last forecast.
    pub clock: &'a [u32],
}

impl Course<'_> {
    /// The last `rows` rows, and no clock beyond them.
    fn latest(self, rows: usize) -> Self {
        let kept = self.observed.len().saturating_sub(rows)..self.observed.len();
        Self {
            observed: &self.observed[kept.clone()],
            filled: &self.filled[kept.clone()],
            clock: &self.clock[kept],
        }
    }
}

#[cfg(test)]
mod tests;

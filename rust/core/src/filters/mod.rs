//! A bank of smoothing filters. In: a series. Out: a `Blend` of them, which forecasts a level, a trend and a season.
//!
//! `season` has the seasonal indices, `feed` what an index leaves of a series, and `bank` the filters that follow that.
//! No filter has a fitted coefficient, so their past errors are honest: `judging` measures those, and `weights` turns
//! them into a blend. `states` runs a blend over a history, and forecasts from any row of it. For a regression
//! whose errors wander, `level` weighs the plain filters alone, and `whitening` runs the result on the regressors.

mod bank;
mod feed;
mod judging;
mod lanes;
mod level;
mod season;
mod states;
mod weights;
mod whitening;

pub use bank::{FADES, Filter};
pub use judging::Judging;
pub use season::{ClockPeriods, Index, Indices};
pub use states::{Component, States};
pub use weights::{Blend, Member, Vote, Weighed};
pub use whitening::{HUBER, NO_NOISE, Residuals, Whitening};

/// A series as the filters read it.
#[derive(Clone, Copy)]
pub struct Track<'a> {
    /// NaN where there is nothing to learn from.
    pub observed: &'a [f64],
    /// The same without holes.
    pub filled: &'a [f64],
    /// Each row's count of steps on the local clock. It runs on past the last forecast.
    pub clock: &'a [u32],
    /// For each row of the clock.
    pub days_off: &'a [bool],
}

impl Track<'_> {
    fn skip(self, rows: usize) -> Self {
        Self {
            observed: &self.observed[rows..],
            filled: &self.filled[rows..],
            clock: &self.clock[rows..],
            days_off: &self.days_off[rows..],
        }
    }
}

#[cfg(test)]
mod tests;

//! What the search found in a panel, and how well that did. It holds no history: forecasts take a panel.

use crate::tetragon::options::choices::Setting;
use crate::tetragon::options::limits::Options;
use crate::tetragon::search::blend::Blend;
use crate::tetragon::search::scores::Scores;

#[derive(Debug)]
pub struct Model {
    pub options: Options,
    pub settings: Vec<Setting>,
    /// For each setting, its mean testing errors over the series.
    pub scores: Vec<Scores>,
    /// In the order of the panel that was fitted.
    pub series: Vec<Fitted>,
}

#[derive(Debug, Clone)]
pub struct Fitted {
    pub key: u64,
    pub blend: Blend,
    pub scores: Scores,
    /// The order of differencing that the whole series calls for.
    pub order: usize,
}

//! The seasonal naive forecast: the yardstick of a backtest.

use crate::panel::{Panel, Series};

/// One value for each step of each series in turn.
#[derive(Debug, Default)]
pub struct Naive {
    pub forecast: Vec<f64>,
    /// The forecast's standard error, were the series a seasonal random walk.
    pub deviation: Vec<f64>,
    /// The history's mean absolute change over a season, which scales errors; NaN if it has none.
    pub scale: Vec<f64>,
}

pub fn seasonal_naive(panel: &Panel, season: usize) -> Naive {
    let mut naive = Naive::default();
    (0..panel.len()).for_each(|index| naive.add(&panel.series(index), season.max(1)));
    naive
}

impl Naive {
    fn add(&mut self, series: &Series, season: usize) {
        let target = series.target;
        let season = if target.len() > season { season } else { 1 };
        let (mut count, mut absolute, mut squared) = (0.0, 0.0, 0.0);
        for change in target[season..].iter().zip(target).map(|(now, before)| now - before) {
            if !change.is_nan() {
                count += 1.0;
                absolute += change.abs();
                squared += change * change;
            }
        }
        let last = target.len() - 1;
        for step in series.steps.clone() {
            let cycles = step.div_ceil(season);
            let mut alike = target[..=last + step - cycles * season].iter().rev().step_by(season);
            self.forecast.push(*alike.find(|value| !value.is_nan()).unwrap_or(&target[last]));
            self.deviation.push((cycles as f64 * squared / f64::max(count, 1.0)).sqrt());
            self.scale.push(absolute / count);
        }
    }
}

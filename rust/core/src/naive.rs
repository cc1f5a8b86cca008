//! The seasonal naive forecast: the yardstick of a backtest.

use crate::panel::Panel;
use std::ops::Range;

#[derive(Debug, Default)]
pub struct Naive {
    /// For each series' steps in turn.
    pub forecast: Vec<f64>,
    /// The forecast's standard error, were the series a seasonal random walk.
    pub deviation: Vec<f64>,
    /// For each series, its mean absolute change over a season, which scales errors; NaN if it has none.
    pub absolute_scale: Vec<f64>,
    /// Likewise its root mean squared change.
    pub squared_scale: Vec<f64>,
}

pub fn seasonal_naive(panel: &Panel, season: usize) -> Naive {
    let mut naive = Naive::default();
    for index in 0..panel.len() {
        naive.add(panel.series(index).target, panel.steps(index), season.max(1));
    }
    naive
}

impl Naive {
    fn add(&mut self, target: &[f64], steps: Range<usize>, season: usize) {
        let season = if target.len() > season { season } else { 1 };
        let (mut count, mut absolute, mut squared) = (0.0, 0.0, 0.0);
        for change in target[season..].iter().zip(target).map(|(now, before)| now - before) {
            if !change.is_nan() {
                count += 1.0;
                absolute += change.abs();
                squared += change * change;
            }
        }
        self.absolute_scale.push(absolute / count);
        self.squared_scale.push((squared / count).sqrt());
        let last = target.len() - 1;
        for step in steps {
            let cycles = step.div_ceil(season);
            let mut alike = target[..=last + step - cycles * season].iter().rev().step_by(season);
            self.forecast.push(*alike.find(|value| !value.is_nan()).unwrap_or(&target[last]));
            self.deviation.push((cycles as f64 * squared / f64::max(count, 1.0)).sqrt());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_repeats_the_last_season_that_is_known() {
        let mut naive = Naive::default();
        naive.add(&[1.0, 10.0, 4.0, 14.0, f64::NAN, 13.0], 1..4, 2);
        assert_eq!(naive.forecast, [4.0, 13.0, 4.0]);
        assert_eq!((naive.absolute_scale[0], naive.squared_scale[0]), (8.0 / 3.0, (26.0f64 / 3.0).sqrt()));
    }
}

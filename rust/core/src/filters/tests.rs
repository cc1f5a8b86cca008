//! The bank beside plain recursions, and blends on series whose future is known.

use super::bank::BANK;
use super::*;
use crate::sampling::Stream;
use crate::stats::Seasons;

const AHEAD: usize = 12;
/// The lanes are of single precision, in units of the series' swings.
const ROUNDING: f64 = 1e-5;

fn noise(rows: usize, seed: u64) -> Vec<f64> {
    let mut stream = Stream::new(seed, 0);
    (0..rows).map(|_| stream.uniform() - 0.5).collect()
}

fn clock(rows: usize) -> Vec<u32> {
    (0..(rows + AHEAD) as u32).collect()
}

fn run_by(blend: &Blend, values: &[f64], clock: &[u32]) -> States {
    let days_off: Vec<bool> = clock.iter().map(|count| count / 24 % 3 == 2).collect();
    States::new(blend, Track { observed: values, filled: values, clock, days_off: &days_off })
}

fn run(blend: &Blend, values: &[f64]) -> States {
    run_by(blend, values, &clock(values.len()))
}

fn weigh(values: &[f64], period: u32) -> Weighed {
    let (clock, days_off) = (clock(values.len()), vec![false; values.len() + AHEAD]);
    let judging =
        Judging::new(values, Seasons { main: period, long: None }, ClockPeriods::default(), AHEAD, false);
    judging.weigh(
        Track { observed: values, filled: values, clock: &clock, days_off: &days_off },
        &Vote::default(),
    )
}

fn forecast(states: &States, origin: usize, step: usize) -> f64 {
    let part = |component| {
        let mut value = [0.0];
        states.fill(component, origin + step, 1, step as u32, &mut value);
        value[0]
    };
    [Component::Level, Component::Trend, Component::Season].into_iter().map(part).sum()
}

fn alone(filter: Filter) -> Blend {
    let members = vec![Member { filter, weights: [1.0; 2] }];
    Blend { seasons: Vec::new(), members, distant_step: 2, drift_rows: 1000 }
}

#[test]
fn filters_without_gains_are_the_mean_and_the_least_squares_line() {
    let values = noise(40, 1);
    let mean = values.iter().sum::<f64>() / 40.0;
    let times = || (0..40).map(|row| f64::from(row) - 19.5);
    let slope = times().zip(&values).map(|(time, value)| time * value).sum::<f64>()
        / times().map(|time| time * time).sum::<f64>();
    let flat = run(&alone(Filter::default()), &values);
    let line = run(&alone(Filter { drift_share: 1.0, ..Filter::default() }), &values);
    assert!((forecast(&flat, 39, 5) - mean).abs() < ROUNDING);
    assert!((forecast(&line, 39, 5) - (mean + slope * 24.5)).abs() < ROUNDING);
}

#[test]
fn a_filter_with_momentum_is_holts_damped_trend() {
    let (gain, share, damping) = (0.6, 0.3, FADES[2]);
    let fading_gain = -gain * share * damping / (1.0 - damping);
    let filter = Filter { lasting_gain: gain - fading_gain, fading_gain, fade: 2, drift_share: 0.0 };
    let values = noise(100_000, 2);
    let (mut level, mut slope) = (0.0, 0.0);
    for value in &values {
        let error = value - level - damping * slope;
        level += damping * slope + gain * error;
        slope = damping * slope + gain * share * error;
    }
    let expected = level + slope * (1..=4).map(|step| damping.powi(step)).sum::<f64>();
    assert!((forecast(&run(&alone(filter), &values), values.len() - 1, 4) - expected).abs() < 1e-4);
}

#[test]
fn a_blend_forecasts_the_weighted_mean_of_its_members() {
    let (values, weight) = (noise(60, 3), 1.0 / BANK.len() as f64);
    let members = BANK.iter().map(|&filter| Member { filter, weights: [weight; 2] }).collect();
    let blended = forecast(&run(&Blend { members, ..alone(Filter::default()) }, &values), 59, 3);
    let each = BANK.iter().map(|&filter| weight * forecast(&run(&alone(filter), &values), 59, 3));
    assert!((blended - each.sum::<f64>()).abs() < ROUNDING);
}

#[test]
fn a_line_and_a_season_go_on_exactly() {
    let line = |row: usize| 1e6 + 2.5 * row as f64;
    let season = |row: usize| [3.0, -1.0, 7.0, 0.0, 2.0, 2.0, 9.0][row % 7];
    for truth in [&line as &dyn Fn(usize) -> f64, &season] {
        let values: Vec<f64> = (0..70).map(truth).collect();
        let weighed = weigh(&values, 7);
        let states = run(&weighed.blend, &values);
        assert_eq!(weighed.vote, Vote::default(), "a series without noise has no vote");
        for step in 1..=AHEAD {
            assert!((forecast(&states, 69, step) - truth(69 + step)).abs() < 10.0 * ROUNDING, "step {step}");
        }
    }
}

#[test]
fn no_forecast_reads_a_row_after_its_origin() {
    let wave = |(row, noise): (usize, f64)| noise + (row % 12) as f64;
    let values: Vec<f64> = noise(120, 4).into_iter().enumerate().map(wave).collect();
    let mut changed = values.clone();
    changed[81..].iter_mut().for_each(|value| *value *= -3.0);
    for season in Indices::candidates(
        Seasons { main: 24, long: Some(48) },
        ClockPeriods { hour: Some(12), day: Some(24), rhythm: Some(5) },
    ) {
        let blend = Blend { seasons: vec![(season, 1.0)], ..weigh(&values, 12).blend };
        let (one, other) = (run(&blend, &values), run(&blend, &changed));
        for step in 1..=39 {
            assert_eq!(forecast(&one, 80, step), forecast(&other, 80, step), "{:?}", blend.seasons);
        }
    }
}

#[test]
fn weights_add_up_to_1_and_have_no_unit() {
    let values = noise(50, 5);
    let other: Vec<f64> = values.iter().map(|value| 7e9 * value - 3e9).collect();
    let (one, other) = (weigh(&values, 4).vote, weigh(&other, 4).vote);
    for (one, other) in [(one.seasons, other.seasons), (one.filters, other.filters)] {
        assert!((one.iter().sum::<f64>() - 1.0).abs() < 1e-12);
        assert!(one.iter().zip(other).all(|(one, other)| *one >= 0.0 && (one - other).abs() < ROUNDING));
    }
}

#[test]
fn a_season_keeps_to_the_local_clock() {
    let clock: Vec<u32> = (0..200 + AHEAD as u32).map(|row| row + u32::from(row >= 190)).collect();
    let truth = |row: usize| if (8..17).contains(&(clock[row] % 24)) { 100.0 } else { 20.0 };
    let values: Vec<f64> = (0..200).map(truth).collect();
    let season =
        Indices(vec![Index { period: 24, gain: 0.0, blur: 0, is_centred: true, is_by_day_type: false }]);
    let blend = Blend { seasons: vec![(season, 1.0)], ..alone(Filter::default()) };
    let states = run_by(&blend, &values, &clock);
    assert!((1..=AHEAD).all(|step| (forecast(&states, 199, step) - truth(199 + step)).abs() < 1.0));
}

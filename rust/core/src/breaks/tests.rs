//! The scan as a whole, on series with no calendar.

use super::*;
use crate::holes::filled;
use crate::sampling::Stream;
use crate::stats::is_never_negative;

const WEEK: [f64; 7] = [1.0, 0.95, 0.95, 1.0, 1.15, 1.3, 0.8];

/// A weekly shape around 200, with noise of up to 5%.
fn sales(rows: usize, seed: u64) -> Vec<f64> {
    let mut stream = Stream::new(seed, 0);
    (0..rows).map(|row| 200.0 * WEEK[row % 7] * (0.95 + 0.1 * stream.uniform())).collect()
}

fn scan_weekly(values: &[f64]) -> Cleaned {
    scan(values, &[], Seasons { main: 7, long: None }, &Grid::counting())
}

fn times(mut values: Vec<f64>, rows: Range<usize>, factor: f64) -> Vec<f64> {
    values[rows].iter_mut().for_each(|value| *value *= factor);
    values
}

fn assert_near(found: &[f64], expected: &[f64], share: f64) {
    for (row, (found, expected)) in found.iter().zip(expected).enumerate() {
        assert!((found - expected).abs() <= share * expected.abs(), "{found} for {expected} in row {row}");
    }
}

#[test]
fn an_ordinary_series_is_left_alone() {
    for rows in 1..300 {
        let values = sales(rows, rows as u64);
        let cleaned =
            scan(&values, &[], Seasons { main: if rows > 7 { 7 } else { 1 }, long: None }, &Grid::counting());
        assert!(cleaned.breaks.is_empty() && cleaned.other_level.is_none(), "{rows} rows");
        assert_near(&cleaned.filled, &values, 0.02);
    }
}

#[test]
fn what_passes_is_named_blanked_and_bridged() {
    let cases = [
        (150..151, 1e200, BreakKind::WildValue),
        (0..1, -50.0, BreakKind::WildValue),
        (299..300, 10.0, BreakKind::WildValue),
        (150..152, 0.0, BreakKind::Outage),
        (100..250, 0.0, BreakKind::Closure),
        (0..200, 0.0, BreakKind::Launch),
        (150..190, 0.3, BreakKind::Shock),
    ];
    for (rows, factor, kind) in cases {
        let cleaned = scan_weekly(&times(sales(300, 1), rows.clone(), factor));
        assert_eq!(cleaned.breaks, [Break { kind, rows: rows.clone() }]);
        assert!((0..300).all(|row| cleaned.observed[row].is_nan() == rows.contains(&row)), "{kind:?}");
        assert_near(&cleaned.filled, &sales(300, 1), 0.15);
    }
}

#[test]
fn the_history_moves_to_the_new_level_by_a_factor_or_an_amount() {
    let cleaned = scan_weekly(&times(sales(300, 2), 270..300, 2.0));
    assert_eq!(cleaned.breaks, [Break { kind: BreakKind::LevelShift, rows: 270..271 }]);
    assert_near(&cleaned.observed, &times(sales(300, 2), 0..300, 2.0), 0.06);
    let raised = |first: usize| -> Vec<f64> {
        sales(300, 2)
            .iter()
            .enumerate()
            .map(|(row, value)| value + if row < first { 0.0 } else { 300.0 })
            .collect()
    };
    assert_near(&scan_weekly(&raised(270)).observed, &raised(0), 0.04);
}

#[test]
fn a_shift_is_followed_more_the_longer_it_holds() {
    let level =
        |held: usize| scan_weekly(&times(sales(300, 3), 300 - held..300, 2.0)).filled[0] / sales(1, 3)[0];
    let levels: Vec<f64> = (1..15).map(level).collect();
    assert!(levels[0] == 1.0 && levels[13] > 1.9, "{levels:?}");
    assert!(levels.windows(2).all(|pair| (-0.1..0.5).contains(&(pair[1] - pair[0]))), "{levels:?}");
}

#[test]
fn earlier_shifts_that_returned_add_to_the_doubt() {
    let shifted = times(sales(900, 4), 890..900, 2.0);
    let other_level = |values: &[f64]| scan_weekly(values).other_level.expect("the shift is young");
    let (first, third) = (other_level(&shifted), other_level(&times(shifted.clone(), 300..312, 2.0)));
    assert!(first.probability < 0.15 && third.probability > 0.25, "{first:?} {third:?}");
    assert_near(&[first.change.apply(400.0)], &[200.0], 0.1);
}

#[test]
fn closed_days_and_frequent_peaks_are_no_breaks() {
    let each = |every: usize, factor: f64| {
        (0..700).step_by(every).fold(sales(700, 5), |all, row| times(all, row..row + 1, factor))
    };
    for values in [each(7, 0.0), each(7, 9.0), each(20, 9.0)] {
        assert_eq!(scan_weekly(&values).filled, values);
    }
}

#[test]
fn a_hole_is_filled_from_earlier_rows_alone() {
    let mut values = sales(100, 6);
    values[60..70].fill(f64::NAN);
    let fill = |values: &[f64]| filled(values.into(), 7).into_owned();
    assert_near(&fill(&values), &sales(100, 6), 0.15);
    assert_eq!(fill(&values)[..70], fill(&times(values.clone(), 70..100, -5.0))[..70]);
}

#[test]
fn any_values_come_out_finite() {
    let mut stream = Stream::new(7, 0);
    for _ in 0..3000 {
        let mut values = sales(1 + stream.below(250), 0);
        for _ in 0..stream.below(6) {
            let start = stream.below(values.len());
            let end = values.len().min(start + 1 + stream.below(4).pow(4));
            values = times(values, start..end, [0.0, f64::NAN, -1.0, 3.0, 1e-20, 1e20][stream.below(6)]);
        }
        if values.iter().all(|value| value.is_nan()) {
            continue;
        }
        let main = 1 + stream.below(values.len().min(30));
        let cleaned = scan(&values, &[], Seasons { main: main as u32, long: None }, &Grid::counting());
        assert!(cleaned.filled.iter().all(|value| value.is_finite()), "{values:?}");
        assert!(cleaned.observed.iter().any(|value| value.is_finite()), "{values:?}");
        assert!(!is_never_negative(&values) || is_never_negative(&cleaned.filled), "{values:?}");
    }
}

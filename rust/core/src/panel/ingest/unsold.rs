//! Predictors that a table shows only where something was sold, as order lines do a price.
//!
//! Were they left blank in the other rows, their being known would give the sales away, and pass for an effect.

use super::plan::Plan;

/// Lets such a predictor keep its last value through rows that sold nothing. `values` are those of `Filled`.
pub(super) fn hold_predictors(plan: &Plan, values: &mut [f64]) {
    let (schema, length) = (plan.schema, plan.positions.max(1));
    let Some((targets, others)) = values.split_at_mut_checked(schema.targets.len() * length) else { return };
    let predictors = others.chunks_mut(length).take(schema.predictors.len()).enumerate();
    // A holiday belongs to its date, while a price or a promotion lasts until it is changed.
    for (_, column) in predictors.filter(|(index, _)| schema.holiday != Some(*index)) {
        for unit in plan.units.iter().filter(|unit| !unit.span.is_empty()) {
            let cells = unit.cells();
            let sales =
                |row: usize| targets.chunks(length).map(|target| target[cells.start + row].abs()).sum();
            hold(&mut column[cells.clone()], sales, unit.last_zero.is_some());
        }
    }
}

fn hold(predictor: &mut [f64], sales: impl Fn(usize) -> f64, are_zeros_absent: bool) {
    let is_unseen = |predictor: &[f64], row: usize| predictor[row].is_nan() && sales(row) == 0.0;
    let Some(first) = (1..predictor.len()).find(|&row| is_unseen(predictor, row)) else { return };
    // In a column that is blank as a rule, such as the names of events, a blank that was written means "none".
    let sold = || (0..predictor.len()).filter(|&row| sales(row) > 0.0);
    if !are_zeros_absent && 2 * sold().filter(|&row| predictor[row].is_nan()).count() >= sold().count() {
        return;
    }
    for row in first..predictor.len() {
        if is_unseen(predictor, row) {
            predictor[row] = predictor[row - 1];
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const BLANK: f64 = f64::NAN;

    fn held(mut predictor: [f64; 6], are_zeros_absent: bool) -> [f64; 6] {
        hold(&mut predictor, |row| [2.0, 0.0, 0.0, 1.0, 0.0, 3.0][row], are_zeros_absent);
        predictor.map(|value| if value.is_nan() { -1.0 } else { value })
    }

    #[test]
    fn a_price_lasts_until_the_next_sale() {
        assert_eq!(held([5.0, BLANK, BLANK, 6.0, BLANK, 7.0], false), [5.0, 5.0, 5.0, 6.0, 6.0, 7.0]);
    }

    #[test]
    fn a_mark_lasts_through_absent_rows_but_not_through_written_blanks() {
        let marks = [1.0, BLANK, BLANK, BLANK, BLANK, BLANK];
        assert_eq!(held(marks, true), [1.0, 1.0, 1.0, -1.0, -1.0, -1.0]);
        assert_eq!(held(marks, false), [1.0, -1.0, -1.0, -1.0, -1.0, -1.0]);
    }
}

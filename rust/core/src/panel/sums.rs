//! Sums of series.

use std::borrow::Cow;

/// The first `len` values, with each blank and each value past the end taken from a season before.
pub fn bridged(values: &[f64], len: usize, season: usize) -> Cow<'_, [f64]> {
    if let Some(whole) = values.get(..len).filter(|values| !values.iter().any(|value| value.is_nan())) {
        return Cow::Borrowed(whole);
    }
    let mut filled = values.to_vec();
    filled.resize(len, f64::NAN);
    for row in 1..len {
        if filled[row].is_nan() {
            filled[row] = filled[if row >= season { row - season } else { row - 1 }];
        }
    }
    Cow::Owned(filled)
}

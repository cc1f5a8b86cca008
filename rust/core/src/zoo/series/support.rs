//! The values that a target can take, as far as its history shows.

use crate::stats::range;
use std::borrow::Cow;

/// Fewer rows say nothing of a ceiling, or of there being two values only.
const ROWS_FOR_A_SUPPORT: usize = 12;
/// Values within this share of the range from the top rest on a ceiling, if there is one.
const NEAR_THE_TOP: f64 = 0.02;
/// The rows, or the separate spells, at the top that are no chance.
const LEAST_VISITS: usize = 5;

/// Where a target is never 0, negative values are returns only if they are rarer than this.
const RETURN_SHARE: f64 = 0.01;
/// Returns take back less than this share of what was sold.
const MOST_RETURNED: f64 = 0.25;

/// The default knows nothing.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Support {
    pub is_never_negative: bool,
    /// A value that the history often meets, and never passes.
    pub ceiling: Option<f64>,
    /// The lower and the higher value of a target that has no others, such as yes and no.
    pub two_values: Option<[f64; 2]>,
}

impl Support {
    pub fn of(values: &[f64]) -> Self {
        let values = &*without_returns(values.into());
        let [low, high] = range(values);
        let open = Self { is_never_negative: low >= 0.0, ..Self::default() };
        if low >= high || values.iter().filter(|value| !value.is_nan()).nth(ROWS_FOR_A_SUPPORT - 1).is_none()
        {
            return open;
        }
        if !values.iter().any(|&value| low < value && value < high) {
            return Self { two_values: Some([low, high]), ..open };
        }
        Self { ceiling: ceiling(values, low, high), ..open }
    }

    /// Without what newer values have disproved.
    pub fn given(self, values: &[f64]) -> Self {
        let values = &*without_returns(values.into());
        let is_third = |pair: &[f64; 2], value: &f64| !value.is_nan() && !pair.contains(value);
        let [low, high] = range(values);
        Self {
            is_never_negative: self.is_never_negative && low >= 0.0,
            ceiling: self.ceiling.filter(|ceiling| high <= *ceiling),
            two_values: self.two_values.filter(|pair| !values.iter().any(|value| is_third(pair, value))),
        }
    }
}

/// The highest value where rows pile up on it, as clipped output does. Or else the power of ten just above it, where
/// rows crowd below that or keep coming back to it, as a share does.
fn ceiling(values: &[f64], low: f64, high: f64) -> Option<f64> {
    let width = NEAR_THE_TOP * (high - low);
    let count =
        |above: f64, up_to: f64| values.iter().filter(|&&value| above < value && value <= up_to).count();
    let piles_up = |rows: usize, below: usize| rows >= LEAST_VISITS + 3 * below / 2;

    let at_top = values.iter().filter(|&&value| value == high).count();
    // A series that climbs and rests is at its top only once.
    let is_met_again =
        || values.chunk_by(|one, next| one == next).filter(|run| run[0] == high).nth(1).is_some();
    if at_top >= LEAST_VISITS && is_met_again() {
        let next = values.iter().copied().filter(|&value| value < high).fold(low, f64::max);
        if piles_up(at_top, values.iter().filter(|&&value| value == next).count()) {
            return Some(high);
        }
    }
    let round = 10f64.powf(high.log10().ceil());
    if high <= 0.0 || round - high > width {
        return None;
    }
    let is_near = |value: f64| value > high - width;
    let spells = values.windows(2).filter(|pair| !is_near(pair[0]) && is_near(pair[1])).count();
    let is_crowded = piles_up(count(high - width, high), count(high - 2.0 * width, high - width));
    (spells >= LEAST_VISITS || is_crowded).then_some(round)
}

/// Sales in which returns outweigh a few rows, with 0 in those rows. Unlike frost or a negative price, returns come
/// one at a time, and they are rare unless rows without a sale are common too.
pub fn without_returns(mut values: Cow<'_, [f64]>) -> Cow<'_, [f64]> {
    if range(&values)[0] >= 0.0 {
        return values;
    }
    let count = |is_counted: fn(&&f64) -> bool| values.iter().filter(is_counted).count() as f64;
    let [negatives, zeros, positives] =
        [count(|value| **value < 0.0), count(|value| **value == 0.0), count(|value| **value > 0.0)];
    let repeats = values.windows(2).filter(|pair| pair[0] < 0.0 && pair[1] < 0.0).count() as f64;
    let repeats_by_chance = negatives * negatives / (negatives + zeros + positives);
    let returned: f64 = values.iter().map(|value| (-value).max(0.0)).sum();
    if negatives <= zeros + RETURN_SHARE * positives
        && repeats <= repeats_by_chance + 3.0 * repeats_by_chance.sqrt() + 0.1 * negatives
        && returned < MOST_RETURNED * values.iter().map(|value| value.max(0.0)).sum::<f64>()
    {
        // In a series that always sells, a row far below 0 is a wild value, which the scan for breaks will name.
        let deepest = if zeros > 0.0 { f64::NEG_INFINITY } else { -range(&values)[1] };
        values
            .to_mut()
            .iter_mut()
            .filter(|value| (deepest..0.0).contains(*value))
            .for_each(|value| *value = 0.0);
    }
    values
}

pub fn is_whole(values: &[f64]) -> bool {
    values.iter().all(|value| value.is_nan() || *value == value.trunc())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn wave(each: impl Fn(f64) -> f64) -> Vec<f64> {
        (0..500).map(|row| each((f64::from(row) / 7.3).sin())).collect()
    }

    #[test]
    fn clipped_output_and_shares_have_a_ceiling() {
        assert_eq!(Support::of(&wave(|sine| (300.0 + 200.0 * sine).min(430.0))).ceiling, Some(430.0));
        assert_eq!(Support::of(&wave(|sine| 0.5 + 0.499 * sine)).ceiling, Some(1.0));
    }

    #[test]
    fn a_wave_or_a_line_has_none() {
        assert_eq!(Support::of(&wave(|sine| 300.0 + 200.0 * sine)).ceiling, None);
        assert_eq!(Support::of(&(0..1000).map(f64::from).collect::<Vec<_>>()).ceiling, None);
    }

    #[test]
    fn a_third_value_disproves_two() {
        let support = Support::of(&wave(|sine| f64::from(sine > 0.5)));
        assert_eq!(support.given(&[1.0, f64::NAN]).two_values, Some([0.0, 1.0]));
        assert_eq!(support.given(&[1.0, 2.0]).two_values, None);
    }
}

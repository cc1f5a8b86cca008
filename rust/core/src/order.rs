//! Sorting and empirical quantiles, of values with no NaN.

/// Numbers with a total order.
pub trait Ranked: Copy {
    type Key: Ord;
    /// Integers compare faster. With the other bits of negative numbers flipped, they order as the numbers do.
    fn key(self) -> Self::Key;
}

impl Ranked for f64 {
    type Key = i64;
    #[inline(always)]
    fn key(self) -> i64 {
        flipped(self.to_bits() as i64)
    }
}

impl Ranked for f32 {
    type Key = i32;
    #[inline(always)]
    fn key(self) -> i32 {
        let bits = self.to_bits() as i32;
        bits ^ ((bits >> 31) & i32::MAX)
    }
}

#[inline(always)]
fn flipped(bits: i64) -> i64 {
    bits ^ ((bits >> 63) & i64::MAX)
}

pub fn sort(values: &mut [f64]) {
    let keys: &mut [i64] = bytemuck::cast_slice_mut(values);
    keys.iter_mut().for_each(|key| *key = flipped(*key));
    keys.sort_unstable();
    keys.iter_mut().for_each(|key| *key = flipped(*key));
}

/// The value that this share of `values` lie below, which is one of them. It reorders them.
pub fn order_statistic<T: Ranked>(values: &mut [T], share: f64) -> Option<T> {
    let rank = ((share * values.len() as f64) as usize).min(values.len().checked_sub(1)?);
    Some(*values.select_nth_unstable_by_key(rank, |value| value.key()).1)
}

pub fn median<T: Ranked>(values: &mut [T]) -> Option<T> {
    order_statistic(values, 0.5)
}

/// Each value stands in the middle of its share, and a quantile between two lies on their line.
#[inline(always)]
pub fn quantile_of_sorted(sorted: &[f64], probability: f64) -> Option<f64> {
    let (place, last) = ((probability * sorted.len() as f64 - 0.5).max(0.0), sorted.len().checked_sub(1)?);
    let below = (place as usize).min(last);
    Some(sorted[below] + (place - below as f64) * (sorted[last.min(below + 1)] - sorted[below]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn signs_and_infinities_order_as_numbers_do() {
        let mut values = [3.0, f64::NEG_INFINITY, -0.5, 0.0, f64::INFINITY, -7.0];
        assert_eq!(median(&mut values.map(|value| value as f32)), Some(0.0));
        assert_eq!(order_statistic(&mut values, 0.2), Some(-7.0));
        sort(&mut values);
        assert_eq!(values, [f64::NEG_INFINITY, -7.0, -0.5, 0.0, 3.0, f64::INFINITY]);
        assert_eq!(median::<f64>(&mut []), None);
    }
}

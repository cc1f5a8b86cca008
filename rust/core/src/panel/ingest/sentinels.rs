//! Codes such as -999 or 9999, which feeds write in place of a blank.

/// The limits of 16- and 32-bit integers, and the fill values of well logs and of climate files.
const OTHER_CODES: [f64; 10] =
    [999.25, 8888.0, 32767.0, 32768.0, 65535.0, 2147483647.0, 2147483648.0, 4294967295.0, 1e20, 9.96921e36];
/// Below this, nines are too common among true values to be a code by themselves.
const LEAST_PLAIN_CODE: f64 = 999.0;
/// A code lies this many times the spread of the other values beyond them: 999 is one among compass bearings.
const FAR: f64 = 1.5;
/// The spread of a steady measurement counts as this share of its size at least, so 999.9 hPa is no code.
const LEAST_SPREAD: f64 = 0.25;

/// A code that was made blank.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Sentinel {
    pub code: f64,
    pub count: usize,
    /// Where the first was among the values.
    pub first: usize,
}

/// The least and the greatest of some values, passing over blanks.
#[derive(Debug, Clone, Copy)]
pub(super) struct Extremes {
    pub low: f64,
    pub high: f64,
}

impl Extremes {
    pub fn of(values: &[f64]) -> Self {
        // Lanes of their own, and comparisons that a blank fails, so that the loop is vectorised.
        const LANES: usize = 8;
        let (mut low, mut high) = ([f64::INFINITY; LANES], [f64::NEG_INFINITY; LANES]);
        let mut take = |chunk: &[f64]| {
            for ((low, high), &value) in low.iter_mut().zip(&mut high).zip(chunk) {
                *low = if value < *low { value } else { *low };
                *high = if value > *high { value } else { *high };
            }
        };
        let chunks = values.chunks_exact(LANES);
        take(chunks.remainder());
        chunks.for_each(take);
        Self {
            low: low.into_iter().fold(f64::INFINITY, f64::min),
            high: high.into_iter().fold(f64::NEG_INFINITY, f64::max),
        }
    }

    /// A sentinel lies beyond all true values, so with no code at either end there is none.
    pub fn may_hold_sentinels(&self) -> bool {
        is_code(self.low) || is_code(self.high)
    }
}

/// Whether a value is one that feeds write for a blank. The others of its series tell whether it is meant so.
pub fn is_code(value: f64) -> bool {
    if !(value <= -99.0 || value >= LEAST_PLAIN_CODE) {
        return false;
    }
    let size = value.abs();
    let matches =
        |code: f64| size == code || (size == f64::from(code as f32) && (code.fract() != 0.0 || code > 1e19));
    let power = (size + 1.0).floor();
    let is_power_of_ten = (2..=9).any(|digits| power == 10_f64.powi(digits));
    let nines = [power - 1.0, (10.0 * power - 1.0) / 10.0, (100.0 * power - 1.0) / 100.0];
    (is_power_of_ten && nines.into_iter().any(matches)) || OTHER_CODES.into_iter().any(matches)
}

/// A series' values in one column, codes aside.
struct Ordinary {
    count: usize,
    extremes: Extremes,
    /// Most differ from the one before, as measurements do and prices do not.
    measured: bool,
    /// All are whole and not negative.
    counts: bool,
}

impl Ordinary {
    fn of<'a>(values: impl Iterator<Item = &'a f64>) -> Self {
        let values: Vec<f64> = values.copied().filter(|&value| !value.is_nan() && !is_code(value)).collect();
        Self {
            count: values.len(),
            extremes: Extremes::of(&values),
            measured: 2 * values.windows(2).filter(|pair| pair[0] != pair[1]).count() > values.len(),
            counts: values.iter().all(|&value| value >= 0.0 && value.fract() == 0.0),
        }
    }

    /// Whether a code that occurs `times` times stands for a blank.
    fn rejects(&self, code: f64, times: usize, is_target: bool) -> bool {
        let Extremes { low, high } = self.extremes;
        let size = low.abs().max(high.abs());
        let spread = if self.measured { (high - low).max(LEAST_SPREAD * size) } else { size };
        if code < 0.0 {
            let is_plain = code <= -LEAST_PLAIN_CODE;
            if self.count == 0 {
                return is_plain;
            }
            return (is_plain || low < high) && (low >= 0.0 || low - code > FAR * spread);
        }
        // The usual value, or the only one beside 0, is a price or an amount.
        if (times >= self.count && !self.measured) || size == 0.0 {
            return false;
        }
        let is_bulk_order = is_target && self.counts && times == 1 && code == LEAST_PLAIN_CODE;
        !is_bulk_order && code - high > FAR * spread
    }
}

/// Blanks the codes among `values` that lie far outside the others, and the same column's `earlier` values.
pub(super) fn blank_sentinels(values: &mut [f64], earlier: &[f64], is_target: bool) -> Vec<Sentinel> {
    let mut found: Vec<Sentinel> = Vec::new();
    for (at, &value) in values.iter().enumerate().filter(|(_, value)| is_code(**value)) {
        match found.iter_mut().find(|sentinel| sentinel.code == value) {
            Some(sentinel) => sentinel.count += 1,
            None => found.push(Sentinel { code: value, count: 1, first: at }),
        }
    }
    let ordinary = Ordinary::of(earlier.iter().chain(&*values));
    found.retain(|sentinel| {
        let times = sentinel.count + earlier.iter().filter(|&&value| value == sentinel.code).count();
        ordinary.rejects(sentinel.code, times, is_target)
    });
    for value in values {
        if found.iter().any(|sentinel| sentinel.code == *value) {
            *value = f64::NAN;
        }
    }
    found
}

/// One series' values in a column, with NaN for the codes that stand for blanks.
pub fn without_codes(values: &[f64], is_target: bool) -> Vec<f64> {
    let mut values = values.to_vec();
    blank_sentinels(&mut values, &[], is_target);
    values
}

#[cfg(test)]
mod tests {
    use super::*;

    fn blanked(values: &[f64], earlier: &[f64]) -> Vec<f64> {
        let found = blank_sentinels(&mut values.to_vec(), earlier, true);
        found.iter().map(|sentinel| sentinel.code).collect()
    }

    #[test]
    fn codes_are_nines_and_the_usual_fill_values() {
        for code in [-99.0, -99.9, -999.0, 999.9, f64::from(999.9_f32), 9999.0, 99999.99, -32768.0, 1e20] {
            assert!(is_code(code), "{code}");
        }
        for value in [99.0, 99.99, 1000.0, 1e9, 998.0, 999.5, -100.0, 1999.0, f64::INFINITY, f64::NAN] {
            assert!(!is_code(value), "{value}");
        }
    }

    #[test]
    fn a_code_counts_only_far_outside_the_other_values() {
        assert_eq!(blanked(&[12.5, -999.0, -3.0, 9999.0, 21.0], &[]), [-999.0, 9999.0]);
        assert_eq!(blanked(&[4100.0, -999.0, 8800.0, 9999.0, 3000.0], &[]), [-999.0]);
        assert_eq!(blanked(&[9999.0, 9999.0, 9999.0, 9999.0, 12.5, 14.0, 11.0], &[]), [9999.0]);
        assert!(blanked(&[990.1, 991.4, 999.9, 990.7, 992.0], &[]).is_empty());
    }

    #[test]
    fn one_new_row_is_judged_by_the_history() {
        assert_eq!(blanked(&[9999.0], &[20.5, 21.5, 19.0]), [9999.0]);
        assert!(blanked(&[9999.0], &[9500.0, 10200.0, 9700.0]).is_empty());
    }

    #[test]
    fn prices_and_a_bulk_order_stay() {
        assert!(blanked(&[999.0, 999.0, 299.0, 999.0], &[]).is_empty());
        assert!(blanked(&[1.0, 0.0, 999.0, 2.0, 3.0], &[]).is_empty());
        assert_eq!(blanked(&[1.0, 0.0, 999.0, 999.0, 2.0, 3.0], &[]), [999.0]);
    }
}

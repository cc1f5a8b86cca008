//! Elementary functions without branches or calls, so that loops over them become SIMD code.
//!
//! They use no fused multiply-add, and so give the same bits on every instruction set.

use std::f64::consts::{FRAC_1_SQRT_2, LN_2, PI};

/// The polynomial with these coefficients, lowest power first. `N` is even.
#[inline(always)]
pub fn polynomial<const N: usize>(x: f64, coefficients: &[f64; N]) -> f64 {
    // Even and odd powers apart: two short chains finish sooner than one long one.
    let (square, mut even, mut odd) = (x * x, coefficients[N - 2], coefficients[N - 1]);
    for pair in (0..N / 2 - 1).rev() {
        even = even * square + coefficients[2 * pair];
        odd = odd * square + coefficients[2 * pair + 1];
    }
    even + odd * x
}

/// The natural logarithm of a positive, finite number that is not subnormal.
#[inline(always)]
pub fn ln(x: f64) -> f64 {
    const ATANH: [f64; 10] = {
        let (mut terms, mut k) = ([0.0; 10], 0);
        while k < terms.len() {
            terms[k] = 2.0 / (2 * k + 1) as f64;
            k += 1;
        }
        terms
    };
    const TWO_TO_52: f64 = (1u64 << 52) as f64;
    // Split x into 2^exponent times a mantissa between √½ and √2.
    let lowest = FRAC_1_SQRT_2.to_bits();
    let bits = x.to_bits().wrapping_add(1f64.to_bits() - lowest);
    let exponent = f64::from_bits(TWO_TO_52.to_bits() | bits >> 52) - (TWO_TO_52 + 1023.0);
    let mantissa = f64::from_bits((bits & ((1 << 52) - 1)) + lowest);
    let s = (mantissa - 1.0) / (mantissa + 1.0);
    exponent * LN_2 + s * polynomial(s * s, &ATANH)
}

/// The exponential of a number from -708 to 709, to about 14 digits.
#[inline(always)]
pub fn exp(x: f64) -> f64 {
    const TAYLOR: [f64; 12] = {
        let (mut terms, mut k) = ([1.0; 12], 1);
        while k < terms.len() {
            terms[k] = terms[k - 1] / k as f64;
            k += 1;
        }
        terms
    };
    // Adding this rounds to a whole number, which the lowest bits then hold.
    const ROUNDER: f64 = (3u64 << 51) as f64;
    let shifted = x * std::f64::consts::LOG2_E + ROUNDER;
    let power_of_two = f64::from_bits(shifted.to_bits().wrapping_add(1023) << 52);
    power_of_two * polynomial(x - (shifted - ROUNDER) * LN_2, &TAYLOR)
}

/// `ln(1 + x)` for `x >= 0`, exact for tiny `x` too.
#[inline(always)]
pub fn ln_1p(x: f64) -> f64 {
    let rounded = 1.0 + x;
    ln(rounded) + (x - (rounded - 1.0)) / rounded
}

/// The sine of an angle from 0 to π.
#[inline(always)]
pub fn sin(angle: f64) -> f64 {
    const TAYLOR: [f64; 12] = {
        let (mut terms, mut k) = ([1.0; 12], 1);
        while k < terms.len() {
            terms[k] = -terms[k - 1] / (2 * k * (2 * k + 1)) as f64;
            k += 1;
        }
        terms
    };
    let x = if angle > PI / 2.0 { PI - angle } else { angle };
    x * polynomial(x * x, &TAYLOR)
}

/// The step at which about `wanted` of `len` values are met. It is odd, as an even one would miss places in most seasons.
pub fn spacing(len: usize, wanted: usize) -> usize {
    (len / wanted) | 1
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agree_with_the_standard_library() {
        let close = |ours: f64, theirs: f64| (ours - theirs).abs() <= 2e-15 * theirs.abs();
        for step in -3000..3000 {
            let x = 1.25f64.powi(step);
            assert!(close(ln(x), x.ln()) && close(ln_1p(x), x.ln_1p()), "{x}");
        }
        for step in 0..300 {
            let angle = f64::from(step) / 100.0;
            assert!(close(sin(angle), angle.sin()), "{angle}");
        }
    }
}

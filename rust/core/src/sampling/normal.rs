//! The normal quantile function, with the coefficients of Wichura's algorithm AS 241.

use crate::elementary::{ln, polynomial};

/// A numerator and a denominator, lowest power first.
type Rational = [[f64; 8]; 2];

const CENTRE: Rational = [
    [
        3.3871328727963665,
        133.14166789178438,
        1971.5909503065513,
        13731.69376550946,
        45921.95393154987,
        67265.7709270087,
        33430.57558358813,
        2509.0809287301227,
    ],
    [
        1.0,
        42.31333070160091,
        687.1870074920579,
        5394.196021424751,
        21213.794301586597,
        39307.89580009271,
        28729.085735721943,
        5226.495278852854,
    ],
];
const TAIL: Rational = [
    [
        1.4234371107496835,
        4.630337846156546,
        5.769497221460691,
        3.6478483247632045,
        1.2704582524523684,
        0.2417807251774506,
        0.022723844989269184,
        0.0007745450142783414,
    ],
    [
        1.0,
        2.053191626637759,
        1.6763848301838038,
        0.6897673349851,
        0.14810397642748008,
        0.015198666563616457,
        0.0005475938084995345,
        1.0507500716444169e-09,
    ],
];
const FAR_TAIL: Rational = [
    [
        6.657904643501103,
        5.463784911164114,
        1.7848265399172913,
        0.29656057182850487,
        0.026532189526576124,
        0.0012426609473880784,
        2.7115555687434876e-05,
        2.0103343992922881e-07,
    ],
    [
        1.0,
        0.599832206555888,
        0.1369298809227358,
        0.014875361290850615,
        0.0007868691311456133,
        1.8463183175100548e-05,
        1.421511758316446e-07,
        2.0442631033899397e-15,
    ],
];

/// The value that a standard normal exceeds with probability `p`.
///
/// All three ranges are worked out and one is kept, which in SIMD code is faster than branching.
#[inline(always)]
pub fn upper_quantile(p: f64) -> f64 {
    let q = 0.5 - p;
    let depth = (-ln(if q > 0.0 { p } else { 1.0 - p })).sqrt();
    let centre = evaluate(&CENTRE, 0.180625 - q * q);
    let (tail, far_tail) = (evaluate(&TAIL, depth - 1.6), evaluate(&FAR_TAIL, depth - 5.0));
    let outer = if depth <= 5.0 { tail } else { far_tail };
    let (above, below) =
        if q.abs() <= 0.425 { (q * centre.0, centre.1) } else { (outer.0.copysign(q), outer.1) };
    above / below
}

#[inline(always)]
fn evaluate(rational: &Rational, x: f64) -> (f64, f64) {
    (polynomial(x, &rational[0]), polynomial(x, &rational[1]))
}

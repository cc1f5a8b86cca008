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

/// Probabilities this close to a half lie in the centre.
const CENTRE_REACH: f64 = 0.425;
/// `CENTRE` takes this, which is the square of its reach, less the square of the distance from a half.
const CENTRE_ORIGIN: f64 = 0.180625;
/// The depths, √(-ln p), at which `TAIL` and `FAR_TAIL` begin.
const TAIL_START: f64 = 1.6;
const FAR_TAIL_START: f64 = 5.0;

/// Replaces each probability by the value that a standard normal exceeds with it.
///
/// The tails cost four times what the centre does, so the few values in them are gathered apart.
#[inline(always)]
pub fn upper_quantiles(values: &mut [f64]) {
    const BATCH: usize = 1 << u8::BITS;
    let (mut places, mut tails) = ([0u8; BATCH], [0.5; BATCH]);
    for batch in values.chunks_mut(BATCH) {
        let mut count = 0;
        for (place, &p) in batch.iter().enumerate() {
            (places[count % BATCH], tails[count % BATCH]) = (place as u8, p);
            count += usize::from((0.5 - p).abs() > CENTRE_REACH);
        }
        for p in batch.iter_mut() {
            *p = in_centre(*p);
        }
        for p in &mut tails[..count.next_multiple_of(8)] {
            *p = in_tail(*p);
        }
        for (&place, &value) in places[..count].iter().zip(&tails) {
            batch[usize::from(place)] = value;
        }
    }
}

#[inline(always)]
fn in_centre(p: f64) -> f64 {
    let q = 0.5 - p;
    let (above, below) = evaluate(&CENTRE, CENTRE_ORIGIN - q * q);
    q * above / below
}

/// Both ranges are worked out and one is kept, which in SIMD code is faster than branching.
#[inline(always)]
fn in_tail(p: f64) -> f64 {
    let depth = (-ln(if p < 0.5 { p } else { 1.0 - p })).sqrt();
    let (near, far) = (evaluate(&TAIL, depth - TAIL_START), evaluate(&FAR_TAIL, depth - FAR_TAIL_START));
    let (above, below) = if depth <= FAR_TAIL_START { near } else { far };
    above.copysign(0.5 - p) / below
}

#[inline(always)]
fn evaluate(rational: &Rational, x: f64) -> (f64, f64) {
    (polynomial(x, &rational[0]), polynomial(x, &rational[1]))
}

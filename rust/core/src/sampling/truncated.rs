//! Each distribution's draws, by inverting its tail beyond 0 in a form where nothing cancels.

use super::Stream;
use super::normal::upper_quantiles;
use crate::elementary::{ln, sin};
use crate::named::named;
use crate::{Error, Result, simd};
use std::f64::consts::FRAC_1_SQRT_2;

named! {
    Distribution, "distribution" {
        Norm = "norm",
        Cauchy = "cauchy",
        Logis = "logis",
        /// `scale` times a noncentral t whose non-centrality is `loc / scale`.
        T = "t",
        /// Has mean `scale`, and no location.
        Exp = "exp",
    }
}

/// Past this many scales the normal tail's mass nears underflow, and rejection takes over.
const FAR: f64 = 30.0;
/// Within this size, no draw overflows.
const MAX_SIZE: f64 = 1e100;

/// A distribution, given that its value is positive.
#[derive(Debug, Clone, Copy)]
pub struct Truncated {
    distribution: Distribution,
    /// How many scales 0 lies above the location.
    bound: f64,
    scale: f64,
    df: f64,
}

impl Truncated {
    /// Only `Distribution::T` reads `df`.
    pub fn new(distribution: Distribution, loc: f64, scale: f64, df: f64) -> Result<Self> {
        let bound = -loc / scale;
        if !(scale > 0.0 && scale <= MAX_SIZE && bound.abs() <= MAX_SIZE) {
            return Err(Error::Option(format!(
                "scale must be above 0, and scale and loc / scale at most {MAX_SIZE:e} in size, \
                 not loc={loc:?} with scale={scale:?}"
            )));
        }
        if distribution == Distribution::T && !(1.0..=MAX_SIZE).contains(&df) {
            return Err(Error::Option("the t distribution needs df=, a finite number of at least 1".into()));
        }
        Ok(Self { distribution, bound, scale, df })
    }

    pub fn fill(&self, stream: &mut Stream, out: &mut [f64]) {
        let Self { bound, scale, .. } = *self;
        stream.fill(out);
        match self.distribution {
            Distribution::Norm => self.normal(stream, out),
            Distribution::T => {
                self.normal(stream, out);
                divide_by_chi(self.df, stream, out);
            }
            Distribution::Cauchy => {
                let (angle, cosecant) = (libm::atan2(1.0, bound), libm::hypot(1.0, bound));
                invert(
                    out,
                    scale * cosecant,
                    #[inline(always)]
                    |u| sin((1.0 - u) * angle) / sin(u * angle),
                );
            }
            Distribution::Logis => {
                let (low, high) = (libm::exp(-bound.max(0.0)), libm::exp(bound.min(0.0)));
                let shift = (-bound).max(0.0);
                invert(
                    out,
                    scale,
                    #[inline(always)]
                    |u| ln((low * (1.0 - u) + high) / u) + shift,
                );
            }
            Distribution::Exp => invert(
                out,
                scale,
                #[inline(always)]
                |u| -ln(u),
            ),
        }
    }

    fn normal(&self, stream: &mut Stream, uniforms: &mut [f64]) {
        let bound = self.bound;
        if bound <= FAR {
            let mass = 0.5 * libm::erfc(bound * FRAC_1_SQRT_2);
            simd::vectorised(
                #[inline(always)]
                || {
                    uniforms.iter_mut().for_each(|u| *u *= mass);
                    upper_quantiles(uniforms);
                },
            );
            return invert(
                uniforms,
                self.scale,
                #[inline(always)]
                |z| z - bound,
            );
        }
        // Marsaglia's tail method, which this far out keeps nearly every proposal.
        for u in uniforms.iter_mut() {
            while stream.uniform().powi(2) * (bound * bound - 2.0 * ln(*u)) > bound * bound {
                *u = stream.uniform();
            }
        }
        invert(
            uniforms,
            self.scale,
            #[inline(always)]
            |u| {
                let energy = -2.0 * ln(u);
                energy / (bound + (bound * bound + energy).sqrt())
            },
        );
    }
}

/// Turns uniform draws into `scale * excess(u)`, which rounding must not take down to 0.
#[inline(always)]
fn invert(uniforms: &mut [f64], scale: f64, excess: impl Fn(f64) -> f64) {
    simd::vectorised(
        #[inline(always)]
        move || {
            for u in uniforms {
                let draw = scale * excess(*u);
                *u = if draw > f64::MIN_POSITIVE { draw } else { f64::MIN_POSITIVE };
            }
        },
    );
}

/// Divides each value by its own draw of √(χ² / df). The divisor is positive, so a truncated
/// normal becomes a truncated t.
fn divide_by_chi(df: f64, stream: &mut Stream, values: &mut [f64]) {
    const BATCH: usize = 256;
    // Marsaglia and Tsang's gamma method needs a shape of 1 or more: a power of a uniform lowers it.
    let (shape, lowered) = if df < 2.0 { (df / 2.0 + 1.0, true) } else { (df / 2.0, false) };
    let d = shape - 1.0 / 3.0;
    let c = 1.0 / (9.0 * d).sqrt();
    let (mut normals, mut factors) = ([0.0; BATCH], [0.0; BATCH]);
    let mut done = 0;
    while done < values.len() {
        let count = BATCH.min((values.len() - done).next_multiple_of(8));
        let (normals, slots) = (&mut normals[..count], &mut factors[..count]);
        stream.fill(normals);
        stream.fill(slots);
        simd::vectorised(
            #[inline(always)]
            move || {
                upper_quantiles(normals);
                // A rejected proposal leaves 0.
                for (slot, z) in slots.iter_mut().zip(&*normals) {
                    let root = 1.0 + c * z;
                    let v = root * root * root;
                    let kept = (v > 0.0) & (ln(*slot) < 0.5 * z * z + d * (1.0 - v + ln(v)));
                    *slot = (if kept { df / (2.0 * d) } else { 0.0 } / v).sqrt();
                }
            },
        );
        for (factor, value) in
            factors[..count].iter().filter(|factor| **factor > 0.0).zip(&mut values[done..])
        {
            *value *= if lowered { factor / libm::pow(stream.uniform(), 1.0 / df) } else { *factor };
            done += 1;
        }
    }
}

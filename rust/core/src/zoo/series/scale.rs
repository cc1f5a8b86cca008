//! The scale on which a series' models are linear.

use crate::elementary::{exp, ln};
use crate::simd::vectorised;
use crate::stats::{median, sample};
use crate::zoo::options::ScaleKind;
use serde::{Deserialize, Serialize};

/// Medians are taken of about so many values.
const SAMPLED_VALUES: usize = 1000;
/// A logarithm is shifted until the least value is this share of a typical one, or values near 0 would own the fit.
const LEAST_SHARE: f64 = 0.1;
/// Newer data may go below the least value. A logarithm turns straight at this share of it.
const FLOOR_SHARE: f64 = 0.25;

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Scale {
    Linear,
    Sqrt,
    /// The logarithm of the value plus `shift`, and a straight line below `floor`, where newer data may go.
    Log {
        shift: f64,
        floor: f64,
    },
    /// Linear near the centre and logarithmic far from it, which tames spikes either way.
    Asinh {
        centre: f64,
        width: f64,
    },
    /// What the search chooses: the curve within `range`, and its tangents beyond, where a curve would explode.
    Curved {
        curve: Curve,
        range: [f64; 2],
    },
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Curve {
    /// Box and Cox's `(value + shift)^power / power`, which is the logarithm at a power of 0.
    Power {
        power: f64,
        shift: f64,
    },
    Asinh {
        centre: f64,
        width: f64,
    },
}

impl Curve {
    /// The curve's height and slope.
    #[inline(always)]
    fn at(self, value: f64) -> (f64, f64) {
        match self {
            Self::Power { power: 0.0, shift } => (ln(value + shift), (value + shift).recip()),
            Self::Power { power, shift } => {
                let raised = exp(power * ln(value + shift));
                (raised * power.recip(), raised / (value + shift))
            }
            Self::Asinh { centre, width } => {
                let distance = (value - centre) / width;
                let size = distance.abs().min(1e150);
                let root = (size * size + 1.0).sqrt();
                (ln(size + root).copysign(distance), (width * root).recip())
            }
        }
    }

    fn inverse(self, height: f64) -> f64 {
        match self {
            Self::Power { power: 0.0, shift } => height.exp() - shift,
            Self::Power { power, shift } => {
                let raised = height * power;
                (if raised < 0.0 { 0.0 } else { raised }).powf(power.recip()) - shift
            }
            Self::Asinh { centre, width } => centre + width * height.sinh(),
        }
    }
}

impl Scale {
    /// `None` where the values, which lie within `range`, do not suit that kind.
    pub fn fit(kind: ScaleKind, values: &[f64], [low, high]: [f64; 2]) -> Option<Self> {
        match kind {
            ScaleKind::Linear => Some(Self::Linear),
            _ if low == high => None,
            ScaleKind::Sqrt | ScaleKind::Log if low < 0.0 => None,
            ScaleKind::Sqrt => Some(Self::Sqrt),
            ScaleKind::Log => {
                let mut positive = sample(values, SAMPLED_VALUES);
                positive.retain(|value| *value > 0.0);
                let shift = (LEAST_SHARE * median(&mut positive).unwrap_or(high) - low).max(0.0);
                Some(Self::Log { shift, floor: (FLOOR_SHARE * (low + shift)).max(f64::MIN_POSITIVE) })
            }
            ScaleKind::Asinh => {
                let mut sample = sample(values, SAMPLED_VALUES);
                let centre = median(&mut sample)?;
                sample.iter_mut().for_each(|value| *value = (*value - centre).abs());
                let width = 2.0 * median(&mut sample)?;
                (width > 0.0).then_some(Self::Asinh { centre, width })
            }
        }
    }

    /// A scale between the linear one, at a `bend` of 0, and this logarithm or asinh, at 1.
    ///
    /// It is straight beyond `range`, once that is widened by the share `growth` of its length on the scale.
    pub fn bent(self, bend: f64, [low, high]: [f64; 2], growth: f64) -> Self {
        let (curve, floor) = match self {
            _ if bend == 0.0 => return Self::Linear,
            Self::Log { shift, .. } => {
                let shift = shift * bend;
                let floor = (FLOOR_SHARE * (low + shift)).max(f64::MIN_POSITIVE) - shift;
                (Curve::Power { power: 1.0 - bend, shift }, floor)
            }
            Self::Asinh { centre, width } => (Curve::Asinh { centre, width: width / (bend * bend) }, low),
            _ => return self,
        };
        let (bottom, top) = (curve.at(low.max(floor)).0, curve.at(high).0);
        let ceiling = curve.inverse(top + growth * (top - bottom)).max(high).min(f64::MAX);
        Self::Curved { curve, range: [floor, ceiling] }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Linear => "linear",
            Self::Sqrt | Self::Curved { curve: Curve::Power { power: 0.5, .. }, .. } => "sqrt",
            Self::Log { .. } | Self::Curved { curve: Curve::Power { power: 0.0, .. }, .. } => "log",
            Self::Asinh { .. } | Self::Curved { curve: Curve::Asinh { .. }, .. } => "asinh",
            Self::Curved { .. } => "power",
        }
    }

    /// It passes a NaN on.
    #[inline(always)]
    pub fn forward(self, value: f64) -> f64 {
        match self {
            Self::Linear => value,
            Self::Sqrt => value.abs().sqrt().copysign(value),
            Self::Log { shift, floor } => {
                let shifted = value + shift;
                let raised = if shifted < floor { floor } else { shifted };
                ln(raised) + (shifted - raised) / floor
            }
            Self::Asinh { centre, width } => Curve::Asinh { centre, width }.at(value).0 + 0.0 * value,
            Self::Curved { curve, range } => {
                let within = nearest_within(value, range);
                let (height, slope) = curve.at(within);
                height + slope * (value - within)
            }
        }
    }

    /// How steep a scale that the search chose is at this value.
    pub fn slope(self, value: f64) -> f64 {
        match self {
            Self::Curved { curve, range } => curve.at(nearest_within(value, range)).1,
            _ => 1.0,
        }
    }

    pub fn forward_all(self, values: &[f64]) -> Vec<f64> {
        #[inline(always)]
        fn map(scale: Scale, values: &mut [f64]) {
            for value in values {
                *value = scale.forward(*value);
            }
        }
        let mut scaled = values.to_vec();
        vectorised(
            #[inline(always)]
            || {
                // An arm each, so that the loops hold no branch.
                match self {
                    Self::Linear => {}
                    Self::Sqrt => map(self, &mut scaled),
                    Self::Log { .. } => map(self, &mut scaled),
                    Self::Asinh { .. } => map(self, &mut scaled),
                    Self::Curved { curve: Curve::Power { power: 0.0, .. }, .. } => map(self, &mut scaled),
                    Self::Curved { curve: Curve::Power { .. }, .. } => map(self, &mut scaled),
                    Self::Curved { curve: Curve::Asinh { .. }, .. } => map(self, &mut scaled),
                }
            },
        );
        scaled
    }

    pub fn inverse(self, value: f64) -> f64 {
        match self {
            Self::Linear => value,
            Self::Sqrt => value * value.abs(),
            Self::Log { shift, floor } => match value.exp() {
                shifted if shifted < floor => (value - floor.ln() + 1.0) * floor - shift,
                shifted => shifted - shift,
            },
            Self::Asinh { centre, width } => Curve::Asinh { centre, width }.inverse(value),
            Self::Curved { curve, range } => {
                let on_curve = curve.inverse(value);
                let within = nearest_within(on_curve, range);
                if within == on_curve {
                    return on_curve;
                }
                let (height, slope) = curve.at(within);
                within + (value - height) / slope
            }
        }
    }
}

/// Unlike `clamp`, it takes any range that a saved file may hold.
#[inline(always)]
fn nearest_within(value: f64, [low, high]: [f64; 2]) -> f64 {
    let raised = if value < low { low } else { value };
    if raised > high { high } else { raised }
}

#[cfg(test)]
mod tests {
    use super::*;

    const VALUES: [f64; 5] = [0.0, 1.0, 3.0, 10.0, 100.0];
    const RANGE: [f64; 2] = [0.0, 100.0];

    fn bent(kind: ScaleKind, bend: f64) -> Scale {
        Scale::fit(kind, &VALUES, RANGE).unwrap().bent(bend, RANGE, 0.0)
    }

    #[test]
    fn every_scale_rises_and_has_its_inverse() {
        let fitted = ScaleKind::ALL.map(|(kind, _)| Scale::fit(kind, &VALUES, RANGE).unwrap());
        let curved =
            [0.01, 0.5, 0.99, 1.0].map(|bend| [bent(ScaleKind::Log, bend), bent(ScaleKind::Asinh, bend)]);
        for scale in fitted.iter().chain(curved.as_flattened()) {
            let values = [-50.0, -0.01, 0.0, 2.0, 99.0, 100.0, 1e4];
            let scaled = scale.forward_all(&values);
            assert!(scaled.is_sorted(), "{scale:?}");
            for (value, scaled) in values.iter().zip(scaled) {
                assert!((scale.inverse(scaled) - value).abs() < 1e-7, "{scale:?} at {value}");
            }
            assert!(scale.forward(f64::NAN).is_nan() && scale.inverse(f64::NAN).is_nan());
        }
    }

    #[test]
    fn a_chosen_scale_is_straight_beyond_the_data() {
        let log = bent(ScaleKind::Log, 1.0);
        let [first, second, third] = [0.0, 5.0, 10.0].map(|excess| log.inverse(log.forward(100.0) + excess));
        assert!((third - 2.0 * second + first).abs() < 1e-6);
    }
}

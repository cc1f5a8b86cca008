//! The scale on which a series' models are linear.

use crate::elementary::{exp, ln};
use crate::simd::vectorised;
use crate::stats::{median, sample};
use crate::zoo::options::ScaleKind;

/// Medians are taken of about so many values.
const SAMPLED_VALUES: usize = 1000;
/// A logarithm is shifted until the least value is this share of a typical one, or values near 0 would own the fit.
const LEAST_SHARE: f64 = 0.1;
/// Newer data may go below the least value. A logarithm turns straight at this share of it.
const FLOOR_SHARE: f64 = 0.25;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Scale {
    Linear,
    Sqrt,
    /// The curve within `range`, and its tangents beyond, where newer data may go and a curve would explode.
    Curved {
        curve: Curve,
        range: [f64; 2],
    },
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Curve {
    /// Box and Cox's `(value + shift)^power / power`, which is the logarithm at a power of 0.
    Power { power: f64, shift: f64 },
    /// Linear near the centre and logarithmic far from it, which tames spikes either way.
    Asinh { centre: f64, width: f64 },
}

impl Curve {
    /// The curve's height and slope.
    #[inline(always)]
    fn at(self, value: f64) -> (f64, f64) {
        match self {
            Self::Power { power: 0.0, shift } => (ln(value + shift), (value + shift).recip()),
            Self::Power { power: 0.5, shift } => {
                (2.0 * (value + shift).sqrt(), (value + shift).sqrt().recip())
            }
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

    #[inline(always)]
    fn inverse(self, height: f64) -> f64 {
        let exp = |power: f64| exp(clamped(power, [-700.0, 700.0]));
        match self {
            Self::Power { power: 0.0, shift } => exp(height) - shift,
            Self::Power { power, shift } => {
                let raised = clamped(height * power, [f64::MIN_POSITIVE, f64::MAX]);
                // The last part passes a NaN on.
                exp(ln(raised) * power.recip()) - shift + 0.0 * raised
            }
            Self::Asinh { centre, width } => centre + width * height.sinh(),
        }
    }

    /// The value, the height and the inverse slope at each end of a range.
    #[inline(always)]
    fn ends(self, [low, high]: [f64; 2]) -> [[f64; 3]; 2] {
        let ((bottom, low_slope), (top, high_slope)) = (self.at(low), self.at(high));
        [[low, bottom, low_slope.recip()], [high, top, high_slope.recip()]]
    }

    /// The value at `height`, which is `on_curve` between the ends and on a tangent beyond.
    #[inline(always)]
    fn straightened([low, high]: [[f64; 3]; 2], height: f64, on_curve: f64) -> f64 {
        let (below, above) = (low[0] + (height - low[1]) * low[2], high[0] + (height - high[1]) * high[2]);
        if on_curve < low[0] {
            below
        } else if on_curve > high[0] {
            above
        } else {
            on_curve
        }
    }
}

impl Scale {
    /// The logarithm of the value plus `shift`, which is straight where that is below `floor`.
    pub fn log(shift: f64, floor: f64) -> Self {
        Self::Curved { curve: Curve::Power { power: 0.0, shift }, range: [floor - shift, f64::MAX] }
    }

    pub fn asinh(centre: f64, width: f64) -> Self {
        Self::Curved { curve: Curve::Asinh { centre, width }, range: [f64::MIN, f64::MAX] }
    }

    /// `None` where the values, which lie within `range`, do not suit that kind.
    pub fn fit(kind: ScaleKind, values: &[f64], [low, high]: [f64; 2]) -> Option<Self> {
        match kind {
            ScaleKind::Linear => Some(Self::Linear),
            _ if low == high => None,
            ScaleKind::Sqrt | ScaleKind::Log if low < 0.0 => None,
            ScaleKind::Sqrt => Some(Self::Sqrt),
            ScaleKind::Log => {
                let mut shift = 0.0;
                // No typical value is above the greatest.
                if low < LEAST_SHARE * high {
                    let mut positive = sample(values, SAMPLED_VALUES);
                    positive.retain(|value| *value > 0.0);
                    shift = (LEAST_SHARE * median(&mut positive).unwrap_or(high) - low).max(0.0);
                }
                Some(Self::log(shift, (FLOOR_SHARE * (low + shift)).max(f64::MIN_POSITIVE)))
            }
            ScaleKind::Asinh => {
                let mut sample = sample(values, SAMPLED_VALUES);
                let centre = median(&mut sample)?;
                sample.iter_mut().for_each(|value| *value = (*value - centre).abs());
                let width = 2.0 * median(&mut sample)?;
                (width > 0.0).then_some(Self::asinh(centre, width))
            }
        }
    }

    /// A scale between the linear one, at a `bend` of 0, and this logarithm or asinh, at 1.
    ///
    /// It is straight beyond `range`, once that is widened by the share `growth` of its length on the scale.
    pub fn bent(self, bend: f64, [low, high]: [f64; 2], growth: f64) -> Self {
        let (curve, floor) = match self {
            _ if bend == 0.0 => return Self::Linear,
            Self::Curved { curve: Curve::Power { shift, .. }, .. } => {
                let shift = shift * bend;
                let floor = (FLOOR_SHARE * (low + shift)).max(f64::MIN_POSITIVE) - shift;
                (Curve::Power { power: 1.0 - bend, shift }, floor)
            }
            Self::Curved { curve: Curve::Asinh { centre, width }, .. } => {
                (Curve::Asinh { centre, width: width / (bend * bend) }, low)
            }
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
            Self::Curved { curve: Curve::Power { power: 0.0, .. }, .. } => "log",
            Self::Curved { curve: Curve::Asinh { .. }, .. } => "asinh",
            Self::Curved { .. } => "power",
        }
    }

    /// It passes a NaN on.
    #[inline(always)]
    pub fn forward(self, value: f64) -> f64 {
        match self {
            Self::Linear => value,
            Self::Sqrt => value.abs().sqrt().copysign(value),
            Self::Curved { curve, range } => {
                let within = clamped(value, range);
                let (height, slope) = curve.at(within);
                height + slope * (value - within)
            }
        }
    }

    /// The logarithm of how steep a curved scale is at each value. Empty for any other.
    pub fn log_slopes(self, values: &[f64]) -> Vec<f64> {
        let Self::Curved { curve, range } = self else { return Vec::new() };
        let mut slopes = values.to_vec();
        vectorised(
            #[inline(always)]
            || match curve {
                Curve::Power { power, shift } => {
                    for slope in &mut slopes {
                        *slope = (power - 1.0) * ln(clamped(*slope, range) + shift);
                    }
                }
                Curve::Asinh { .. } => {
                    for slope in &mut slopes {
                        *slope = ln(curve.at(clamped(*slope, range)).1);
                    }
                }
            },
        );
        slopes
    }

    /// `observed` on this scale. Nearly all of it is `filled`, which is on the scale already as `scaled`.
    pub fn where_observed(self, scaled: &[f64], observed: &[f64], filled: &[f64]) -> Vec<f64> {
        let mut values = scaled.to_vec();
        for ((value, &observed), &filled) in values.iter_mut().zip(observed).zip(filled) {
            if observed != filled {
                *value = self.forward(observed);
            }
        }
        values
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
                    Self::Curved { curve: Curve::Power { power: 0.0, .. }, .. } => map(self, &mut scaled),
                    Self::Curved { curve: Curve::Power { power: 0.5, .. }, .. } => map(self, &mut scaled),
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
            Self::Curved { curve, range } => {
                Curve::straightened(curve.ends(range), value, curve.inverse(value))
            }
        }
    }

    #[inline(always)]
    pub fn inverse_all(self, values: &mut [f64]) {
        const BLOCK: usize = 32;
        let Self::Curved { curve, range } = self else {
            return values.iter_mut().for_each(|value| *value = self.inverse(*value));
        };

        for values in values.chunks_mut(BLOCK) {
            let mut on_curve = [0.0; BLOCK];
            on_curve[..values.len()].copy_from_slice(values);
            // An arm each, so that the loops hold no branch.
            match curve {
                Curve::Power { power: 0.0, .. } => {
                    for value in &mut on_curve {
                        *value = curve.inverse(*value)
                    }
                }
                Curve::Power { .. } => {
                    for value in &mut on_curve {
                        *value = curve.inverse(*value)
                    }
                }
                Curve::Asinh { .. } => {
                    for value in &mut on_curve[..values.len()] {
                        *value = curve.inverse(*value)
                    }
                }
            }
            let on_curve = &mut on_curve[..values.len()];
            if on_curve.iter().fold(false, |found, &value| found | (value < range[0]) | (value > range[1])) {
                let ends = curve.ends(range);
                on_curve
                    .iter_mut()
                    .zip(&*values)
                    .for_each(|(value, &height)| *value = Curve::straightened(ends, height, *value));
            }
            values.copy_from_slice(on_curve);
        }
    }
}

/// Unlike `clamp`, it takes any range that a saved file may hold.
#[inline(always)]
fn clamped(value: f64, [low, high]: [f64; 2]) -> f64 {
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

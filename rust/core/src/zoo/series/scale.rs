//! The scale on which a series' models are linear.

use crate::elementary::ln;
use crate::simd::vectorised;
use crate::stats::{median, sample};
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum ScaleKind {
    Linear,
    Sqrt,
    Log,
    Asinh,
}

impl ScaleKind {
    pub const ALL: [(Self, &str); 4] =
        [(Self::Linear, "linear"), (Self::Sqrt, "sqrt"), (Self::Log, "log"), (Self::Asinh, "asinh")];
}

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
}

impl Scale {
    /// `None` where the values, which lie within `range`, do not suit that kind.
    pub fn fit(kind: ScaleKind, values: &[f64], [low, high]: [f64; 2]) -> Option<Self> {
        let sample = || sample(values, 1000).into_iter();
        match kind {
            ScaleKind::Linear => Some(Self::Linear),
            _ if low == high => None,
            ScaleKind::Sqrt => (low >= 0.0).then_some(Self::Sqrt),
            ScaleKind::Log => (low >= 0.0).then(|| {
                let typical =
                    median(&mut sample().filter(|value| *value > 0.0).collect::<Vec<_>>()).unwrap_or(high);
                // Values near 0 would otherwise dominate the fit.
                let shift = (0.1 * typical - low).max(0.0);
                Self::Log { shift, floor: (0.25 * (low + shift)).max(f64::MIN_POSITIVE) }
            }),
            ScaleKind::Asinh => {
                let centre = median(&mut sample().collect::<Vec<_>>())?;
                let width =
                    2.0 * median(&mut sample().map(|value| (value - centre).abs()).collect::<Vec<_>>())?;
                (width > 0.0).then_some(Self::Asinh { centre, width })
            }
        }
    }

    pub fn name(self) -> &'static str {
        let kind = match self {
            Self::Linear => ScaleKind::Linear,
            Self::Sqrt => ScaleKind::Sqrt,
            Self::Log { .. } => ScaleKind::Log,
            Self::Asinh { .. } => ScaleKind::Asinh,
        };
        ScaleKind::ALL[kind as usize].1
    }

    #[inline(always)]
    pub fn forward(self, value: f64) -> f64 {
        match self {
            Self::Linear => value,
            Self::Sqrt => value.abs().sqrt().copysign(value),
            Self::Log { shift, floor } => {
                let shifted = value + shift;
                let raised = if shifted < floor { floor } else { shifted };
                // The last part is 0 above the floor, and passes a NaN on.
                ln(raised) + (shifted - raised) / floor
            }
            Self::Asinh { centre, width } => {
                let distance = (value - centre) / width;
                let size = distance.abs().min(1e150);
                ln(size + (size * size + 1.0).sqrt()).copysign(distance) + 0.0 * distance
            }
        }
    }

    pub fn forward_all(self, values: &[f64]) -> Vec<f64> {
        let mut scaled = values.to_vec();
        vectorised(
            #[inline(always)]
            || {
                #[inline(always)]
                fn map(scale: Scale, values: &mut [f64]) {
                    for value in values {
                        *value = scale.forward(*value);
                    }
                }
                // An arm each, so that the loops hold no branch.
                match self {
                    Self::Linear => {}
                    Self::Sqrt => map(Self::Sqrt, &mut scaled),
                    Self::Log { shift, floor } => map(Self::Log { shift, floor }, &mut scaled),
                    Self::Asinh { centre, width } => map(Self::Asinh { centre, width }, &mut scaled),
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
            Self::Asinh { centre, width } => centre + width * value.sinh(),
        }
    }
}

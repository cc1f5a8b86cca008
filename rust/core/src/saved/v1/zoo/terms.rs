//! Terms and their sums. Postcard knows fields and variants by their order, so none may move.
//!
//! A `remote` record is read straight into today's type of that name, as long as that type still has its fields.

use crate::features::{self, Lag, Shape, Signal, Smooth, Variable};
use serde::Deserialize;

#[derive(Deserialize)]
#[serde(remote = "Variable")]
enum VariableRecord {
    Target,
    Predictor(u32),
    Weekday,
    Month,
    DayOff,
    Holiday,
    YearEnd,
    Clock,
    Position,
    DayOfMonth,
}

#[derive(Deserialize)]
#[serde(remote = "Smooth")]
enum SmoothRecord {
    Raw,
    Sma(u32),
    Ema(u32),
    SeasonalEma { period: u32, seasons: u32 },
    Surprise { period: u32, seasons: u32, window: u32 },
    Season { period: u32, seasons: u32 },
    Level { period: u32, seasons: u32, window: u32 },
    Slope { period: u32, span: u32 },
    Swing { period: u32, window: u32 },
}

#[derive(Deserialize)]
#[serde(remote = "Shape")]
enum ShapeRecord {
    Linear,
    Above(f64),
    Below(f64),
    Equals(f64),
    AtMost(f64),
    Sin(f64),
    Cos(f64),
    Since { origin: f64, unit: f64 },
    Carried(f64),
    Beyond(u32),
}

#[derive(Deserialize)]
pub struct Factor {
    #[serde(with = "VariableRecord")]
    source: Variable,
    #[serde(with = "SmoothRecord")]
    smooth: Smooth,
    period: u32,
    delay: i32,
    offset: i32,
    #[serde(with = "ShapeRecord")]
    shape: Shape,
}

#[derive(Deserialize)]
pub struct Centred {
    factor: Factor,
    centre: f64,
    range: [f64; 2],
}

#[derive(Deserialize)]
pub enum Term {
    Intercept,
    Single(Factor),
    Product([Centred; 2]),
    Fourier { period: f64, waves: Vec<(Factor, f64)> },
}

#[derive(Deserialize)]
struct Part {
    term: Term,
    coefficient: f64,
    usual: f64,
    standard_deviation: f64,
    held: Option<[f64; 2]>,
}

#[derive(Deserialize)]
pub struct Sum {
    parts: Vec<Part>,
}

impl Factor {
    fn migrate(self) -> features::Factor {
        let Self { source, smooth, period, delay, offset, shape } = self;
        features::Factor { signal: Signal { source, smooth }, lag: Lag { period, delay, offset }, shape }
    }
}

impl Term {
    pub fn migrate(self) -> features::Term {
        let side =
            |Centred { factor, centre, range }| features::Centred { factor: factor.migrate(), centre, range };
        match self {
            Self::Intercept => features::Term::Intercept,
            Self::Single(factor) => features::Term::Single(factor.migrate()),
            Self::Product(sides) => features::Term::Product(Box::new(sides.map(side))),
            Self::Fourier { period, waves } => features::Term::Fourier {
                period,
                waves: waves.into_iter().map(|(wave, weight)| (wave.migrate(), weight)).collect(),
            },
        }
    }
}

impl Sum {
    pub fn migrate(self) -> features::Sum {
        let part = |Part { term, coefficient, usual, standard_deviation, held }| features::Part {
            term: term.migrate(),
            coefficient,
            usual,
            standard_deviation,
            limits: held.map(|range| features::Limits { range, leeway: 0.0 }),
        };
        features::Sum { parts: self.parts.into_iter().map(part).collect() }
    }
}

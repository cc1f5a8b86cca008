//! Terms and their sums. A zoo lists each distinct term once, and its sums refer to that list.
//!
//! Version 1 knows these variants and fields by their order, so none may move.

use crate::error::damaged;
use crate::features::{self, Lag, Part, Signal};
use crate::saved::twin::twin;
use crate::{Result, filters};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

twin!(enum Variable = features::Variable {
    Target,
    Predictor(column: u32),
    Weekday,
    Month,
    DayOff,
    Holiday,
    YearEnd,
    Clock,
    Position,
    DayOfMonth,
});

twin!(enum Smooth = features::Smooth {
    Raw,
    Sma(window: u32),
    Ema(window: u32),
    SeasonalEma { period: u32, seasons: u32 },
    Surprise { period: u32, seasons: u32, window: u32 },
    Season { period: u32, seasons: u32 },
    Level { period: u32, seasons: u32, window: u32 },
    Slope { period: u32, span: u32 },
    Swing { period: u32, window: u32 },
    Median { period: u32, seasons: u32 },
    LikeDays { period: u32, seasons: u32 },
    LikeDaysSurprise { period: u32, seasons: u32, window: u32 },
    Filtered(component: Component),
});

twin!(enum Component = filters::Component { Level, Trend, Season });

twin!(enum Shape = features::Shape {
    Linear,
    Above(knot: f64),
    Below(knot: f64),
    Equals(level: f64),
    AtMost(level: f64),
    Sin(period: f64),
    Cos(period: f64),
    Since { origin: f64, unit: f64 },
    Carried(keep: f64),
    Beyond(period: u32),
});

#[derive(Serialize, Deserialize)]
pub struct Factor {
    source: Variable,
    smooth: Smooth,
    period: u32,
    delay: i32,
    offset: i32,
    shape: Shape,
}

#[derive(Serialize, Deserialize)]
pub struct Side {
    factor: Factor,
    centre: f64,
    range: [f64; 2],
}

#[derive(Serialize, Deserialize)]
pub enum Term {
    Intercept,
    Single(Factor),
    Product([Side; 2]),
    Fourier { period: f64, waves: Vec<(Factor, f64)> },
}

/// A column for each field of the parts.
#[derive(Serialize, Deserialize)]
pub struct Sum {
    pub terms: Vec<u32>,
    pub coefficients: Vec<f64>,
    pub usual: Vec<f64>,
    pub deviations: Vec<f64>,
    /// The ends of each range, and its leeway.
    pub limits: Vec<Option<[f64; 3]>>,
}

/// The distinct terms, while a zoo is being written.
#[derive(Default)]
pub struct TermList {
    pub terms: Vec<Term>,
    places: FxHashMap<Vec<u8>, u32>,
}

impl TermList {
    pub fn place(&mut self, term: &features::Term) -> u32 {
        let record = Term::of(term);
        // Terms hold floats, which cannot be hashed, so their bytes are.
        let key = postcard::to_stdvec(&record).expect("a term holds plain numbers");
        *self.places.entry(key).or_insert_with(|| {
            self.terms.push(record);
            self.terms.len() as u32 - 1
        })
    }
}

fn term_at(terms: &[features::Term], place: u32) -> Result<features::Term> {
    terms.get(place as usize).cloned().ok_or_else(|| damaged("a term is not in its list"))
}

impl Factor {
    fn of(features::Factor { signal, lag, shape }: features::Factor) -> Self {
        Self {
            source: signal.source.into(),
            smooth: signal.smooth.into(),
            period: lag.period,
            delay: lag.delay,
            offset: lag.offset,
            shape: shape.into(),
        }
    }

    fn restore(self) -> features::Factor {
        let Self { source, smooth, period, delay, offset, shape } = self;
        features::Factor {
            signal: Signal { source: source.into(), smooth: smooth.into() },
            lag: Lag { period, delay, offset },
            shape: shape.into(),
        }
    }
}

impl Term {
    fn of(term: &features::Term) -> Self {
        let side =
            |features::Centred { factor, centre, range }| Side { factor: Factor::of(factor), centre, range };
        match term {
            features::Term::Intercept => Self::Intercept,
            features::Term::Single(factor) => Self::Single(Factor::of(*factor)),
            features::Term::Product(sides) => Self::Product(sides.map(side)),
            features::Term::Fourier { period, waves } => Self::Fourier {
                period: *period,
                waves: waves.iter().map(|&(wave, weight)| (Factor::of(wave), weight)).collect(),
            },
        }
    }

    /// Sums copy their terms, so a vast one would let a small file fill the memory.
    pub fn restore(self) -> Result<features::Term> {
        const MOST_WAVES: usize = 64;
        let side =
            |Side { factor, centre, range }| features::Centred { factor: factor.restore(), centre, range };
        Ok(match self {
            Self::Intercept => features::Term::Intercept,
            Self::Single(factor) => features::Term::Single(factor.restore()),
            Self::Product(sides) => features::Term::Product(Box::new(sides.map(side))),
            Self::Fourier { waves, .. } if waves.len() > MOST_WAVES => {
                return Err(damaged("a term has too many waves"));
            }
            Self::Fourier { period, waves } => features::Term::Fourier {
                period,
                waves: waves.into_iter().map(|(wave, weight)| (wave.restore(), weight)).collect(),
            },
        })
    }
}

impl Sum {
    pub fn of(features::Sum { parts }: &features::Sum, list: &mut TermList) -> Self {
        Self {
            terms: parts.iter().map(|part| list.place(&part.term)).collect(),
            coefficients: parts.iter().map(|part| part.coefficient).collect(),
            usual: parts.iter().map(|part| part.usual).collect(),
            deviations: parts.iter().map(|part| part.standard_deviation).collect(),
            limits: parts
                .iter()
                .map(|part| part.limits.map(|limits| [limits.range[0], limits.range[1], limits.leeway]))
                .collect(),
        }
    }

    pub fn restore(self, terms: &[features::Term]) -> Result<features::Sum> {
        let lengths = [self.coefficients.len(), self.usual.len(), self.deviations.len(), self.limits.len()];
        if lengths.iter().any(|&length| length != self.terms.len()) {
            return Err(damaged("a model's columns differ in length"));
        }
        let part = |at: usize| {
            Ok(Part {
                term: term_at(terms, self.terms[at])?,
                coefficient: self.coefficients[at],
                usual: self.usual[at],
                standard_deviation: self.deviations[at],
                limits: self.limits[at]
                    .map(|[low, high, leeway]| crate::features::Limits { range: [low, high], leeway }),
            })
        };
        Ok(features::Sum { parts: (0..self.terms.len()).map(part).collect::<Result<_>>()? })
    }
}

//! The one definition of a term, which fitting, predicting, explaining and saving all use.

use super::{Run, Signal, Signals, Smooth, Variable};
use crate::filters::Component;
use crate::simd::vectorised;
use std::f64::consts::TAU;

/// How far back a term looks, given how far ahead the forecast is.
///
/// With a `period`, it is the shortest whole number of periods that spans the step and `delay`,
/// plus `offset`. So one term serves many steps, and is always as fresh as it can be.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Lag {
    pub period: u32,
    pub delay: i32,
    pub offset: i32,
}

impl Lag {
    pub const NOW: Self = Self::fixed(0);
    pub const ORIGIN: Self = Self::recent(0);

    pub const fn fixed(offset: i32) -> Self {
        Self { period: 0, delay: 0, offset }
    }

    /// `offset` steps before the origin.
    pub const fn recent(offset: i32) -> Self {
        Self { period: 1, delay: 0, offset }
    }

    /// `offset` steps before the latest known row at the same place in the period.
    pub fn seasonal(period: u32, offset: i32) -> Self {
        Self { period, delay: (-offset).max(0), offset }
    }

    #[inline(always)]
    pub fn at(self, step: u32) -> i64 {
        let (period, span) = (i64::from(self.period), i64::from(step) + i64::from(self.delay));
        let whole = match period {
            0 => 0,
            1 => span,
            _ if (1..=period).contains(&span) => period,
            _ => (span + period - 1).div_euclid(period) * period,
        };
        whole + i64::from(self.offset)
    }
}

/// What is done to a signal's value.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Shape {
    Linear,
    Above(f64),
    Below(f64),
    Equals(f64),
    AtMost(f64),
    /// Of the given period.
    Sin(f64),
    Cos(f64),
    /// Counted from `origin`, in units of `unit`.
    Since {
        origin: f64,
        unit: f64,
    },
    /// A slope carried over the steps ahead, of which each keeps this share of the one before.
    Carried(f64),
    /// A slope carried over the whole periods that lie between the origin and the step.
    Beyond(u32),
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Factor {
    pub signal: Signal,
    pub lag: Lag,
    pub shape: Shape,
}

/// One side of a product. It is held to its training range, as products extrapolate badly.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Centred {
    pub factor: Factor,
    pub centre: f64,
    pub range: [f64; 2],
}

#[derive(Debug, Clone, PartialEq)]
pub enum Term {
    Intercept,
    Single(Factor),
    Product(Box<[Centred; 2]>),
    /// A weighted sum of harmonics of one period.
    Fourier {
        period: f64,
        waves: Vec<(Factor, f64)>,
    },
}

pub const TREND: Factor = Factor::target(Smooth::Filtered(Component::Trend), Lag::ORIGIN);
/// The parts of the filters' forecast. The level is last.
pub const FILTER_FACTORS: [Factor; 3] = [
    Factor::target(Smooth::Filtered(Component::Season), Lag::ORIGIN),
    TREND,
    Factor::target(Smooth::Filtered(Component::Level), Lag::ORIGIN),
];

impl Factor {
    pub const fn new(source: Variable, smooth: Smooth, lag: Lag) -> Self {
        // One term has one form, so that no model holds it twice.
        let smooth = if matches!(smooth, Smooth::Sma(1) | Smooth::Ema(1)) { Smooth::Raw } else { smooth };
        Self { signal: Signal { source, smooth }, lag, shape: Shape::Linear }
    }

    /// The source's own value in the forecast's row.
    pub const fn now(source: Variable) -> Self {
        Self::new(source, Smooth::Raw, Lag::NOW)
    }

    pub const fn target(smooth: Smooth, lag: Lag) -> Self {
        Self::new(Variable::Target, smooth, lag)
    }

    pub const fn shaped(self, shape: Shape) -> Self {
        Self { shape, ..self }
    }

    /// Whether it is one of two values.
    pub fn is_flag(&self) -> bool {
        matches!(self.shape, Shape::Equals(_) | Shape::AtMost(_))
            || matches!(self.signal.source, Variable::DayOff | Variable::Holiday | Variable::YearEnd)
    }

    pub fn reads_calendar(&self) -> bool {
        !matches!(self.signal.source, Variable::Target | Variable::Predictor(_) | Variable::Position)
            || matches!(self.signal.smooth, Smooth::LikeDays { .. } | Smooth::LikeDaysSurprise { .. })
    }

    pub fn is_hinge(&self) -> bool {
        matches!(self.shape, Shape::Above(_) | Shape::Below(_))
    }

    /// Writes a value per row of the runs. A missing input gives NaN.
    pub fn fill(&self, signals: &Signals, runs: &[Run], out: &mut [f64]) {
        signals.read(self.signal, self.lag, runs, out);
        if self.shape == Shape::Linear {
            return;
        }
        let mut rest = &mut *out;
        for run in runs {
            let Some(steps) = self.shape.carried_steps(run.step) else { break };
            let values = rest.split_off_mut(..run.count).expect("a place per row");
            values.iter_mut().for_each(|value| *value *= steps);
        }
        vectorised(
            #[inline(always)]
            || self.shape.apply(out),
        );
    }
}

impl Shape {
    /// What a slope is multiplied by at this step. `None` for other shapes.
    pub fn carried_steps(self, step: u32) -> Option<f64> {
        match self {
            Self::Carried(keep) if keep < 1.0 => Some(keep * (1.0 - keep.powi(step as i32)) / (1.0 - keep)),
            Self::Carried(_) => Some(f64::from(step)),
            Self::Beyond(period) => Some(f64::from(step.saturating_sub(1).checked_div(period)? * period)),
            _ => None,
        }
    }

    #[inline(always)]
    fn apply(self, values: &mut [f64]) {
        #[inline(always)]
        fn map(values: &mut [f64], each: impl Fn(f64) -> f64) {
            for value in values {
                *value = each(*value);
            }
        }
        let hinge = |excess: f64| if excess < 0.0 { 0.0 } else { excess };
        let flag = |value: f64, holds: bool| if value.is_nan() { value } else { f64::from(u8::from(holds)) };
        match self {
            Self::Linear | Self::Carried(_) | Self::Beyond(_) => {}
            Self::Above(knot) => map(values, |value| hinge(value - knot)),
            Self::Below(knot) => map(values, |value| hinge(knot - value)),
            Self::Equals(level) => map(values, |value| flag(value, value == level)),
            Self::AtMost(level) => map(values, |value| flag(value, value <= level)),
            Self::Sin(period) | Self::Cos(period) => {
                let (rate, shift) = (period.recip(), if matches!(self, Self::Cos(_)) { 0.25 } else { 0.0 });
                for value in values {
                    *value = sine_of_turns(*value * rate + shift);
                }
            }
            Self::Since { origin, unit } => map(values, |value| (value - origin) / unit),
        }
    }
}

/// sin(2π turns) to about 1e-11, without branches or calls, so that it vectorises.
#[inline(always)]
fn sine_of_turns(turns: f64) -> f64 {
    let part = turns - turns.round_ties_even();
    let angle = TAU * (0.25 - (part.abs() - 0.25).abs()).copysign(part);
    let square = angle * angle;
    let mut series = 1.0;
    for divisor in [210.0, 156.0, 110.0, 72.0, 42.0, 20.0, 6.0] {
        series = 1.0 - series * square * (1.0 / divisor);
    }
    angle * series
}

impl Centred {
    #[inline(always)]
    pub fn apply(&self, value: f64) -> f64 {
        let [low, high] = self.range;
        let raised = if value < low { low } else { value };
        (if raised > high { high } else { raised }) - self.centre
    }
}

impl From<Factor> for Term {
    fn from(factor: Factor) -> Self {
        Self::Single(factor)
    }
}

impl Term {
    pub fn factors(&self) -> impl Iterator<Item = &Factor> {
        let (single, sides, waves): (_, &[_], &[_]) = match self {
            Self::Intercept => (None, &[], &[]),
            Self::Single(factor) => (Some(factor), &[], &[]),
            Self::Product(sides) => (None, &sides[..], &[]),
            Self::Fourier { waves, .. } => (None, &[], waves),
        };
        single
            .into_iter()
            .chain(sides.iter().map(|side| &side.factor))
            .chain(waves.iter().map(|wave| &wave.0))
    }

    /// Whether it moves one for one with the target's level.
    pub fn follows_level(&self) -> bool {
        matches!(self, Self::Single(Factor { signal: Signal { source: Variable::Target, smooth }, shape: Shape::Linear, .. })
            if smooth.follows_level())
    }

    /// Fixes each lag that is the same for all of these steps, so that equal terms compare equal.
    pub fn settled(mut self, first: u32, last: u32) -> Self {
        let settle = |factor: &mut Factor| match i32::try_from(factor.lag.at(first)) {
            Ok(lag) if i64::from(lag) == factor.lag.at(last) => factor.lag = Lag::fixed(lag),
            _ => {}
        };
        match &mut self {
            Self::Single(factor) => settle(factor),
            Self::Product(sides) => sides.iter_mut().for_each(|side| settle(&mut side.factor)),
            Self::Intercept | Self::Fourier { .. } => {}
        }
        self
    }

    /// Writes a value per row of the runs. `spare` is scratch of the same length.
    pub fn fill(&self, signals: &Signals, runs: &[Run], out: &mut [f64], spare: &mut [f64]) {
        match self {
            Self::Intercept => out.fill(1.0),
            Self::Single(factor) => factor.fill(signals, runs, out),
            Self::Product(sides) => {
                let [left, right] = **sides;
                left.factor.fill(signals, runs, out);
                right.factor.fill(signals, runs, spare);
                vectorised(
                    #[inline(always)]
                    || {
                        out.iter_mut()
                            .zip(&*spare)
                            .for_each(|(out, other)| *out = left.apply(*out) * right.apply(*other))
                    },
                );
            }
            Self::Fourier { waves, .. } => {
                out.fill(0.0);
                for (wave, weight) in waves {
                    wave.fill(signals, runs, spare);
                    out.iter_mut().zip(&*spare).for_each(|(out, value)| *out += weight * value);
                }
            }
        }
    }

    /// Whether a term from a saved file can be filled and named safely.
    pub fn is_sound(&self, predictors: usize) -> bool {
        self.factors().all(|factor| {
            let known =
                !matches!(factor.signal.source, Variable::Predictor(index) if index as usize >= predictors);
            known && factor.signal.smooth.is_sound()
        })
    }
}

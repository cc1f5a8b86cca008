//! One situation's regression problem: its rows, and a column for each candidate.

use crate::buffer::Buffer;
use crate::features::Sum;
use crate::features::{Factor, Shape, Term};
use crate::regression::design::{Appender, Design};
use crate::simd::vectorised;
use crate::stats::mean_within;
use crate::zoo::series::Inputs;
use crate::zoo::situations::Rows;

/// The design's columns: the target, the base model's forecast, then the candidates.
pub const TARGET: usize = 0;
pub const BASE: usize = 1;
pub const FIRST_TERM: usize = 2;
/// A hinge or a product needs the squares of this many rows like its largest.
const SUPPORT: f32 = 6.0;

pub struct Problem {
    pub rows: Rows,
    pub actual: Vec<f64>,
    pub design: Design,
    /// The trend's column and then the anchor's, which undo the anchor where the level does not wander.
    pub opening: Vec<usize>,
    columns: Columns,
}

/// How values become the design's columns.
struct Columns {
    anchor: Vec<f64>,
    centred: bool,
    centring: Centring,
    allowed: Vec<bool>,
    /// The sum of squares that each needs, so that it does not rest on a few rows.
    least_squares: Vec<f32>,
    incomplete: Vec<bool>,
}

impl Columns {
    fn write(&mut self, values: &mut [f64], anchored: bool, unit: f64, allowed: bool, out: &mut [f32]) {
        const LARGEST: f32 = 1e8;
        // Any typical value keeps single precision exact enough until the design is centred.
        let at = |sixth: usize| values.len() * sixth / 6;
        let sample = |sixth: usize| values[at(sixth)] - if anchored { self.anchor[at(sixth)] } else { 0.0 };
        let median = |a: f64, b: f64, c: f64| a.min(b).max(a.max(b).min(c));
        let (mut shift, factor, anchor) = (
            if self.centred { median(sample(1), sample(3), sample(5)) } else { 0.0 },
            unit.recip(),
            &self.anchor[..],
        );
        // The bits of NaN are above those of any number.
        let mut largest = vectorised(
            #[inline(always)]
            || {
                let (mut largest, level) = (0, f64::from(u8::from(anchored)));
                for ((out, value), anchor) in out.iter_mut().zip(&*values).zip(anchor) {
                    *out = ((value - level * anchor - shift) * factor) as f32;
                    largest = largest.max(out.abs().to_bits());
                }
                largest
            },
        );
        if largest > LARGEST.to_bits() {
            let (fence, centred, incomplete) =
                (f64::from(LARGEST) * unit, self.centred, &mut self.incomplete[..]);
            (shift, largest) = vectorised(
                #[inline(always)]
                || {
                    let level = f64::from(u8::from(anchored));
                    values.iter_mut().zip(anchor).for_each(|(value, anchor)| *value -= level * anchor);
                    let shift = if centred {
                        mean_within(values, if shift.is_nan() { f64::INFINITY } else { fence + shift.abs() })
                    } else {
                        0.0
                    };
                    let mut largest = 0;
                    for ((out, value), incomplete) in out.iter_mut().zip(&*values).zip(incomplete) {
                        let held = (((value - shift) * factor) as f32).clamp(-LARGEST, LARGEST);
                        *out = if value.is_nan() { 0.0 } else { held };
                        *incomplete |= allowed & value.is_nan();
                        largest = largest.max(out.abs().to_bits());
                    }
                    (shift, largest)
                },
            );
        }
        self.centring.shifts.push(shift);
        self.centring.units.push(unit);
        self.least_squares.push(SUPPORT * f32::from_bits(largest).powi(2));
        self.allowed.push(allowed && f32::from_bits(largest) > 1e-7);
    }
}

impl Problem {
    pub fn new(
        inputs: &Inputs,
        rows: Rows,
        base: Option<&Sum>,
        terms: &[Term],
        allowed: impl Fn(&Term) -> bool,
        centred: bool,
    ) -> Self {
        let (count, room) = (rows.len(), FIRST_TERM + terms.len());
        let mut actual = Vec::with_capacity(count);
        rows.iter().for_each(|(row, _)| actual.push(inputs.actual[row]));
        let mut anchor = vec![0.0; count];
        inputs
            .anchor
            .iter()
            .flat_map(Term::factors)
            .for_each(|factor| factor.fill(&inputs.signals, &rows.runs, &mut anchor));
        let mut base_values =
            base.map_or_else(|| anchor.clone(), |base| base.evaluate(&inputs.signals, &rows.runs));
        let mut columns = Columns {
            anchor,
            centred,
            centring: Centring { shifts: Vec::with_capacity(room), units: Vec::with_capacity(room) },
            allowed: Vec::with_capacity(room),
            least_squares: Vec::with_capacity(room),
            incomplete: vec![false; count],
        };
        let mut design = Appender::new(count, room);
        columns.write(&mut actual.clone(), true, inputs.unit, false, design.column());
        columns.write(&mut base_values, true, inputs.unit, base.is_some(), design.column());
        columns.least_squares.fill(0.0);
        let (mut scratch, mut opening) = (Buffer::<f64>::new(2 * count), Vec::new());
        let (values, spare) = scratch.split_at_mut(count);
        for term in terms {
            let is_trend = matches!(term, Term::Single(Factor { shape: Shape::Since { .. }, .. }));
            if inputs.anchor.as_ref().is_some_and(|anchor| anchor == term || is_trend) {
                opening.push(columns.allowed.len());
            }
            term.fill(&inputs.signals, &rows.runs, values, spare);
            let (anchored, unit) = (inputs.is_anchored(term), inputs.unit(term));
            columns.write(values, anchored, unit, allowed(term), design.column());
            let is_hinge = |factor: &Factor| matches!(factor.shape, Shape::Above(_) | Shape::Below(_));
            let is_product = matches!(term, Term::Product(_)) && !term.factors().all(Factor::is_flag);
            if !is_product && !term.factors().any(is_hinge) {
                columns.least_squares[columns.allowed.len() - 1] = 0.0;
            }
        }
        Self { rows, actual, design: design.finish(), opening, columns }
    }

    /// The rows in which some candidate is missing.
    pub fn incomplete(&self) -> &[bool] {
        &self.columns.incomplete
    }

    /// Whether a path may choose each column, padded to the design's width.
    pub fn choices(&self, diagonal: &[f32]) -> Vec<bool> {
        let supported =
            diagonal.iter().zip(&self.columns.least_squares).map(|(squares, least)| squares >= least);
        let mut choices: Vec<bool> =
            supported.zip(&self.columns.allowed).map(|(supported, allowed)| supported && *allowed).collect();
        choices.resize(self.design.width(), false);
        choices
    }

    /// 1 for each row whose target was observed.
    pub fn observed(&self) -> Vec<f32> {
        self.actual.iter().map(|actual| if actual.is_nan() { 0.0 } else { 1.0 }).collect()
    }

    pub fn centre(&mut self, weights: &[f32]) {
        let means = self.design.centre(weights);
        for ((shift, unit), mean) in
            self.columns.centring.shifts.iter_mut().zip(&self.columns.centring.units).zip(means)
        {
            *shift += unit * f64::from(mean);
        }
    }

    /// How far the base model's mean lies from the target's, in the design's units.
    pub fn base_bias(&self) -> f32 {
        ((self.columns.centring.shifts[BASE] - self.columns.centring.shifts[TARGET])
            / self.columns.centring.units[TARGET]) as f32
    }

    /// A row's value of the target column, back on the models' scale.
    pub fn restore(&self, row: usize, value: f32) -> f64 {
        self.columns.anchor[row]
            + self.columns.centring.shifts[TARGET]
            + self.columns.centring.units[TARGET] * f64::from(value)
    }

    /// The least and the greatest value of a term that is not anchored.
    pub fn range(&self, column: usize) -> [f64; 2] {
        let widen = |[low, high]: [f32; 2], value: f32| [low.min(value), high.max(value)];
        let Centring { shifts, units } = self.centring();
        let ends = self.design.column(column).fold([0.0; 2], widen);
        ends.map(|end| shifts[column] + units[column] * f64::from(end))
    }

    pub fn centring(&self) -> &Centring {
        &self.columns.centring
    }

    /// The model with these coefficients and this intercept in the design's units, in the terms' own.
    pub fn sum(
        &self,
        inputs: &Inputs,
        terms: &[Term],
        base: Option<&Sum>,
        coefficients: &[f32],
        intercept: f32,
    ) -> Sum {
        let mut sum = self.centring().sum(inputs, terms, base, coefficients, intercept);
        inputs.anchor.iter().for_each(|anchor| sum.add(anchor.clone(), 1.0, 0.0));
        sum.add(Term::Intercept, self.centring().shifts[TARGET], 1.0);
        sum
    }
}

/// A design's column holds `(value - shift) / unit`.
pub struct Centring {
    pub shifts: Vec<f64>,
    pub units: Vec<f64>,
}

impl Centring {
    pub fn of_columns(&self, columns: &[usize]) -> Self {
        let [shifts, units] =
            [&self.shifts, &self.units].map(|all| columns.iter().map(|&at| all[at]).collect());
        Self { shifts, units }
    }

    /// A combination of the columns as a sum of terms, in the target's units.
    pub fn sum(
        &self,
        inputs: &Inputs,
        terms: &[Term],
        base: Option<&Sum>,
        coefficients: &[f32],
        intercept: f32,
    ) -> Sum {
        let mut sum = Sum::default();
        let (mut constant, mut level) = (self.units[TARGET] * f64::from(intercept), 0.0);
        for (column, &coefficient) in coefficients.iter().enumerate().filter(|(_, value)| **value != 0.0) {
            let coefficient = f64::from(coefficient) * self.units[TARGET] / self.units[column];
            constant -= coefficient * self.shifts[column];
            match base.filter(|_| column == BASE) {
                Some(base) => sum.add_sum(base, coefficient),
                None => sum.add(terms[column - FIRST_TERM].clone(), coefficient, self.shifts[column]),
            }
            if column == BASE || inputs.is_anchored(&terms[column - FIRST_TERM]) {
                level -= coefficient;
            }
        }
        inputs.anchor.iter().for_each(|anchor| sum.add(anchor.clone(), level, 0.0));
        sum.add(Term::Intercept, constant, 1.0);
        sum
    }
}

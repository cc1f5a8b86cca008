//! One situation's regression problem: its rows, and a column for each candidate.

use crate::buffer::Buffer;
use crate::features::{Factor, Shape, Sum, Term};
use crate::regression::design::{Appender, Design};
use crate::regression::gram::Gram;
use crate::regression::weights::subtract_median;
use crate::simd::vectorised;
use crate::stats::mean_within;
use crate::zoo::series::Inputs;
use crate::zoo::situations::{FOLDS, Rows};
use std::ops::Range;

/// The design's columns: the target, the baseline's forecast, then the candidates. No path chooses the baseline.
pub const TARGET: usize = 0;
pub const BASE: usize = 1;
pub const FIRST_TERM: usize = 2;
/// Values are held to so many of their units, so that sums of squares stay finite in single precision.
const LARGEST: f32 = 1e8;
/// A column that varies by less of its unit holds only rounding.
const SMALLEST: f32 = 1e-7;

/// The design holds `(value - shift) / unit`, where a value that follows the level is less the anchor.
#[derive(Clone, Copy)]
struct Column {
    shift: f64,
    unit: f64,
    is_allowed: bool,
}

pub struct Problem {
    pub rows: Rows,
    /// NaN where it was not observed.
    pub actual: Vec<f64>,
    pub design: Design,
    /// The rows in which some candidate is missing.
    pub incomplete: Vec<bool>,
    anchor: Vec<f64>,
    columns: Vec<Column>,
}

impl Problem {
    /// Paths may choose only the terms that are `allowed`. Unless `centred`, no column is shifted.
    pub fn new(
        inputs: &Inputs,
        rows: Rows,
        base: Option<&Sum>,
        terms: &[Term],
        allowed: impl Fn(&Term) -> bool,
        centred: bool,
    ) -> Self {
        let (count, signals) = (rows.len(), &inputs.signals);
        let mut scratch = Buffer::<f64>::new(2 * count);
        let (values, spare) = scratch.split_at_mut(count);
        let (actual, mut anchor) = (rows.pick(&inputs.actual), vec![0.0; count]);
        if let Some(term) = &inputs.anchor {
            term.fill(signals, &rows.runs, &mut anchor, spare);
        }
        let mut writer = Writer {
            design: Appender::new(count, FIRST_TERM + terms.len()),
            columns: Vec::with_capacity(FIRST_TERM + terms.len()),
            incomplete: vec![false; count],
            anchor: &anchor,
            centred,
        };
        writer.write(&actual, true, inputs.unit, false);
        match base {
            Some(base) => writer.write(&base.evaluate(signals, &rows.runs), true, inputs.unit, false),
            None => writer.write(&anchor, true, inputs.unit, false),
        }
        for term in terms {
            term.fill(signals, &rows.runs, values, spare);
            writer.write(values, inputs.is_anchored(term), inputs.unit(term), allowed(term));
        }
        let Writer { design, columns, incomplete, .. } = writer;
        Self { rows, actual, design: design.finish(), incomplete, anchor, columns }
    }

    /// Whether a path may choose this column. The design's padding is never allowed.
    pub fn allows(&self, column: usize) -> bool {
        self.columns.get(column).is_some_and(|column| column.is_allowed)
    }

    /// 1 for each row whose target was observed.
    pub fn observed(&self) -> Vec<f32> {
        self.actual.iter().map(|actual| if actual.is_nan() { 0.0 } else { 1.0 }).collect()
    }

    /// How far the targets lie from the baseline, or with none from the anchor, beyond the median of that.
    pub fn first_misses(&self, given: &[f32]) -> Vec<f32> {
        let pairs = self.design.column(TARGET).zip(self.design.column(BASE));
        let mut misses: Vec<f32> = pairs.map(|(target, base)| target - base).collect();
        subtract_median(&mut misses, given);
        misses
    }

    /// Takes the weighted mean out of the first `width` columns.
    pub fn centre(&mut self, weights: &[f32], width: usize) {
        for (column, mean) in self.columns.iter_mut().zip(self.design.centre(weights, width)) {
            column.shift += column.unit * f64::from(mean);
        }
    }

    /// How far the baseline's mean lies from the target's, in the design's units.
    pub fn base_bias(&self) -> f32 {
        ((self.columns[BASE].shift - self.columns[TARGET].shift) / self.columns[TARGET].unit) as f32
    }

    /// Centres the columns, and gives their products in each fold.
    pub fn fold_grams(&mut self, weights: &[f32]) -> [Gram; FOLDS] {
        let width = self.design.width();
        self.centre(weights, width);
        std::array::from_fn(|fold| Gram::of(&self.design, width, weights, self.rows.fold(fold)))
    }

    /// Writes what these coefficients of the first columns leave of the target in some rows.
    pub fn residuals(&self, coefficients: &[f32], rows: Range<usize>, out: &mut [f32]) {
        let mut factors: Vec<f32> = coefficients.iter().map(|coefficient| -coefficient).collect();
        factors[TARGET] = 1.0;
        self.design.combine(&factors, rows, out);
    }

    /// The forecasts, on the models' scale, that have these errors in the design.
    pub fn forecasts(&self, errors: &[f32]) -> Vec<f64> {
        let forecasts =
            self.design.column(TARGET).zip(errors).map(|(target, error)| self.value(TARGET, target - error));
        forecasts.zip(&self.anchor).map(|(forecast, anchor)| forecast + anchor).collect()
    }

    pub fn unit(&self, column: usize) -> f64 {
        self.columns[column].unit
    }

    /// What a value in the design stands for.
    pub fn value(&self, column: usize, value: f32) -> f64 {
        self.columns[column].shift + self.columns[column].unit * f64::from(value)
    }

    /// The model that has these coefficients and this intercept in the design, in the terms' own units.
    pub fn sum(
        &self,
        inputs: &Inputs,
        terms: &[Term],
        base: Option<&Sum>,
        coefficients: &[f32],
        intercept: f32,
    ) -> Sum {
        let mut sum = Sum::default();
        let (mut constant, mut anchors) = (self.value(TARGET, intercept), 1.0);
        for (place, (column, &coefficient)) in self.columns.iter().zip(coefficients).enumerate() {
            if coefficient == 0.0 {
                continue;
            }
            let coefficient = f64::from(coefficient) * self.columns[TARGET].unit / column.unit;
            constant -= coefficient * column.shift;
            match place.checked_sub(FIRST_TERM) {
                Some(term) => sum.add(terms[term].clone(), coefficient, column.shift),
                None => base.iter().for_each(|base| sum.add_sum(base, coefficient)),
            }
            if place == BASE || inputs.is_anchored(&terms[place - FIRST_TERM]) {
                anchors -= coefficient;
            }
        }
        if let Some(anchor) = &inputs.anchor {
            sum.add(anchor.clone(), anchors, 0.0);
        }
        sum.add(Term::Intercept, constant, 1.0);
        sum
    }
}

/// The columns of the trend and then the anchor, which undo the anchor where the level does not wander.
pub fn opening(inputs: &Inputs, terms: &[Term]) -> Vec<usize> {
    let Some(anchor) = terms.iter().position(|term| Some(term) == inputs.anchor.as_ref()) else {
        return Vec::new();
    };
    terms.iter().position(is_trend).into_iter().chain([anchor]).map(|place| FIRST_TERM + place).collect()
}

pub fn is_trend(term: &Term) -> bool {
    matches!(term, Term::Single(Factor { shape: Shape::Since { .. }, .. }))
}

/// Turns values into a design's columns.
struct Writer<'a> {
    design: Appender,
    columns: Vec<Column>,
    incomplete: Vec<bool>,
    anchor: &'a [f64],
    centred: bool,
}

impl Writer<'_> {
    fn write(&mut self, values: &[f64], is_anchored: bool, unit: f64, is_allowed: bool) {
        let (level, anchor, out) = (f64::from(u8::from(is_anchored)), self.anchor, self.design.column());
        let measured = |row: usize| values[row] - level * anchor[row];
        // Any typical value keeps single precision exact enough until the design is centred.
        let mut shift = 0.0;
        if self.centred {
            let [one, two, three] = [1, 3, 5].map(|sixth| measured(values.len() * sixth / 6));
            shift = one.min(two).max(one.max(two).min(three));
        }
        let mut largest = convert(values, level, anchor, shift, unit, out);
        if largest.is_nan() || largest > LARGEST {
            let measured: Vec<f64> = (0..values.len()).map(measured).collect();
            if self.centred {
                let fence =
                    if shift.is_nan() { f64::INFINITY } else { f64::from(LARGEST) * unit + shift.abs() };
                shift = mean_within(&measured, fence);
                convert(values, level, anchor, shift, unit, out);
            }
            let mut bits = 0;
            for (out, incomplete) in out.iter_mut().zip(&mut self.incomplete) {
                *incomplete |= is_allowed & out.is_nan();
                *out = if out.is_nan() { 0.0 } else { out.clamp(-LARGEST, LARGEST) };
                bits = bits.max(out.abs().to_bits());
            }
            largest = f32::from_bits(bits);
        }
        self.columns.push(Column { shift, unit, is_allowed: is_allowed && largest > SMALLEST });
    }
}

/// Writes `(value - level × anchor - shift) / unit`, and returns the largest size among those, or NaN if one is.
fn convert(values: &[f64], level: f64, anchor: &[f64], shift: f64, unit: f64, out: &mut [f32]) -> f32 {
    let factor = unit.recip();
    vectorised(
        #[inline(always)]
        || {
            // Sizes order as their bits do, with NaN on top, and an integer maximum vectorises.
            let mut largest = 0;
            for ((out, value), anchor) in out.iter_mut().zip(values).zip(anchor) {
                *out = ((value - level * anchor - shift) * factor) as f32;
                largest = largest.max(out.abs().to_bits());
            }
            f32::from_bits(largest)
        },
    )
}

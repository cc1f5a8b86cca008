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

/// The design's columns: what the baseline leaves of the target, and then the candidates.
pub const TARGET: usize = 0;
pub const FIRST_TERM: usize = 1;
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

    baseline: Vec<f64>,
    columns: Vec<Column>,
}

impl Problem {
    /// Paths may choose only the terms that are `allowed`.
    pub fn new(inputs: &Inputs, rows: Rows, terms: &[Term], allowed: impl Fn(&Term) -> bool) -> Self {
        let (count, signals) = (rows.len(), &inputs.signals);
        let mut scratch = Buffer::<f64>::new(2 * count);
        let (values, spare) = scratch.split_at_mut(count);
        let (actual, mut anchor, mut baseline) =
            (rows.pick(&inputs.actual), vec![0.0; count], vec![0.0; count]);
        // The anchor is the baseline's last term, and so stays.
        for term in &inputs.baseline {
            term.fill(signals, &rows.runs, &mut anchor, spare);
            baseline.iter_mut().zip(&anchor).for_each(|(sum, value)| *sum += value);
        }
        let mut writer = Writer {
            design: Appender::new(count, FIRST_TERM + terms.len()),
            columns: Vec::with_capacity(FIRST_TERM + terms.len()),
        };
        writer.write(&actual, 1.0, &baseline, inputs.target_unit(), false);
        for term in terms {
            term.fill(signals, &rows.runs, values, spare);
            writer.write(
                values,
                f64::from(inputs.is_anchored(term)),
                &anchor,
                inputs.unit(term),
                allowed(term),
            );
        }
        let Writer { design, columns } = writer;
        Self { rows, actual, design: design.finish(), baseline, columns }
    }

    /// Whether a path may choose this column. The design's padding is never allowed.
    pub fn allows(&self, column: usize) -> bool {
        self.columns.get(column).is_some_and(|column| column.is_allowed)
    }

    /// 1 for each row whose target was observed.
    pub fn observed(&self) -> Vec<f32> {
        self.actual.iter().map(|actual| if actual.is_nan() { 0.0 } else { 1.0 }).collect()
    }

    /// How far the targets lie from the baseline, beyond the median of that.
    pub fn first_misses(&self, given: &[f32]) -> Vec<f32> {
        let mut misses: Vec<f32> = self.design.column(TARGET).collect();
        subtract_median(&mut misses, given);
        misses
    }

    /// Takes the weighted mean out of the first `width` columns.
    pub fn centre(&mut self, weights: &[f32], width: usize) {
        for (column, mean) in self.columns.iter_mut().zip(self.design.centre(weights, width)) {
            column.shift += column.unit * f64::from(mean);
        }
    }

    /// The intercept, in the design, of a model that is the baseline alone.
    pub fn baseline_intercept(&self) -> f32 {
        (-self.columns[TARGET].shift / self.columns[TARGET].unit) as f32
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
        forecasts.zip(&self.baseline).map(|(forecast, baseline)| forecast + baseline).collect()
    }

    pub fn unit(&self, column: usize) -> f64 {
        self.columns[column].unit
    }

    /// What a value in the design stands for.
    pub fn value(&self, column: usize, value: f32) -> f64 {
        self.columns[column].shift + self.columns[column].unit * f64::from(value)
    }

    /// The model that has these coefficients and this intercept in the design, in the terms' own units.
    pub fn sum(&self, inputs: &Inputs, terms: &[Term], coefficients: &[f32], intercept: f32) -> Sum {
        let mut sum = Sum::plain(&inputs.baseline);
        let (mut constant, mut anchors) = (self.value(TARGET, intercept), 0.0);
        let candidates = terms.iter().zip(&self.columns[FIRST_TERM..]).zip(&coefficients[FIRST_TERM..]);
        for ((term, column), &coefficient) in candidates.filter(|(_, coefficient)| **coefficient != 0.0) {
            let coefficient = f64::from(coefficient) * self.columns[TARGET].unit / column.unit;
            constant -= coefficient * column.shift;
            sum.add(term.clone(), coefficient, column.shift);
            if inputs.is_anchored(term) {
                anchors -= coefficient;
            }
        }
        if let Some(anchor) = inputs.anchor() {
            sum.add(anchor.clone(), anchors, 0.0);
        }
        sum.add(Term::Intercept, constant, 1.0);
        sum
    }
}

/// The columns that undo the baseline where the level does not wander: any trend, and then the baseline's own terms.
pub fn opening(inputs: &Inputs, terms: &[Term]) -> Vec<usize> {
    if inputs.anchor().is_none_or(|anchor| !terms.contains(anchor)) {
        return Vec::new();
    }
    let own = inputs.baseline.iter().filter_map(|own| terms.iter().position(|term| term == own));
    terms.iter().position(is_trend).into_iter().chain(own).map(|place| FIRST_TERM + place).collect()
}

pub fn is_trend(term: &Term) -> bool {
    matches!(term, Term::Single(Factor { shape: Shape::Since { .. }, .. }))
}

/// Turns values into a design's columns.
struct Writer {
    design: Appender,
    columns: Vec<Column>,
}

impl Writer {
    /// Writes `values` less `level` times `anchor`.
    fn write(&mut self, values: &[f64], level: f64, anchor: &[f64], unit: f64, is_allowed: bool) {
        let out = self.design.column();
        let measured = |row: usize| values[row] - level * anchor[row];
        // Any typical value keeps single precision exact enough until the design is centred.
        let [one, two, three] = [1, 3, 5].map(|sixth| measured(values.len() * sixth / 6));
        let mut shift = one.min(two).max(one.max(two).min(three));
        let mut largest = convert(values, level, anchor, shift, unit, out);
        if largest.is_nan() || largest > LARGEST {
            let measured: Vec<f64> = (0..values.len()).map(measured).collect();
            let fence = if shift.is_nan() { f64::INFINITY } else { f64::from(LARGEST) * unit + shift.abs() };
            shift = mean_within(&measured, fence);
            convert(values, level, anchor, shift, unit, out);
            let mut bits = 0;
            for out in out {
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

//! One situation's regression problem: its rows, and a column for each candidate.

use super::rows::Rows;
use super::stats::{deviation, mean};
use super::sum::Sum;
use crate::features::{Factor, Shape, Signals, Source, Term};
use crate::regression::design::Design;
use crate::simd::vectorised;

/// The design's columns: the target, the base model's forecast, then the candidates.
pub const TARGET: usize = 0;
pub const BASE: usize = 1;
pub const FIRST_TERM: usize = 2;

/// What the problems of one series share.
pub struct Material<'a> {
    pub signals: Signals<'a>,
    /// The target on the models' scale, with NaN where it was not observed.
    pub actual: Vec<f64>,
    /// Targets, and terms that follow their level, are measured from this.
    pub anchor: Option<Term>,
    /// The size of the target's changes. Columns are divided by such units to suit single precision.
    pub unit: f64,
    pub predictor_units: Vec<f64>,
}

impl<'a> Material<'a> {
    /// `used` are the predictors that terms may read.
    pub fn new(
        signals: Signals<'a>,
        actual: Vec<f64>,
        anchor: Option<Term>,
        used: impl Iterator<Item = usize>,
    ) -> Self {
        let mut predictor_units = vec![1.0; signals.frame.predictors.len()];
        used.for_each(|index| predictor_units[index] = unit_of(&signals.frame.predictors[index]));
        Self { unit: unit_of(&signals.frame.target), signals, actual, anchor, predictor_units }
    }

    pub fn replace_target(&mut self, actual: Vec<f64>, cleaned: Vec<f64>) {
        (self.actual, self.unit) = (actual, unit_of(&cleaned));
        self.signals.replace_target(cleaned);
    }

    fn unit(&self, term: &Term) -> f64 {
        let of = |factor: &Factor| match (factor.signal.source, factor.shape) {
            (_, Shape::Equals(_) | Shape::AtMost(_)) => 1.0,
            (Source::Target, _) => self.unit,
            (Source::Predictor(index), _) => self.predictor_units[index as usize],
            _ => 1.0,
        };
        term.factors().map(of).product()
    }
}

fn unit_of(values: &[f64]) -> f64 {
    let unit = vectorised(
        #[inline(always)]
        || deviation(values),
    );
    if unit.is_normal() { unit } else { 1.0 }
}

pub struct Problem {
    pub rows: Rows,
    pub actual: Vec<f64>,
    pub anchor: Vec<f64>,
    pub design: Design,
    pub allowed: Vec<bool>,
    /// Rows in which some candidate is missing.
    pub incomplete: Vec<bool>,
    /// A column holds `(value - shift) / unit`.
    shifts: Vec<f64>,
    units: Vec<f64>,
    centred: bool,
    values: Vec<f64>,
    spare: Vec<f64>,
    narrowed: Vec<f32>,
}

impl Problem {
    /// Has its first two columns, and room for `terms` more.
    pub fn new(material: &Material, rows: Rows, base: Option<&Sum>, terms: usize, centred: bool) -> Self {
        let count = rows.len();
        let mut problem = Self {
            actual: rows.iter().map(|(row, _)| material.actual[row]).collect(),
            anchor: vec![0.0; count],
            design: Design::new(count, FIRST_TERM + terms),
            allowed: Vec::new(),
            incomplete: vec![false; count],
            shifts: Vec::new(),
            units: Vec::new(),
            centred,
            values: vec![0.0; count],
            spare: vec![0.0; count],
            narrowed: vec![0.0; count],
            rows,
        };
        if let Some(anchor) = &material.anchor {
            anchor.fill(&material.signals, &problem.rows.runs, &mut problem.anchor, &mut problem.spare);
        }
        // A glitch must neither shift the column nor overflow it.
        let tamed: Vec<f64> =
            problem.rows.iter().map(|(row, _)| material.signals.frame.target[row]).collect();
        let shift = if centred { mean(&tamed).0 - mean(&problem.anchor).0 } else { 0.0 };
        problem.values.copy_from_slice(&problem.actual);
        problem.push_values(true, Some(shift), material.unit, false);
        problem.incomplete.fill(false);
        match base {
            Some(base) => problem.values = base.evaluate(&material.signals, &problem.rows.runs),
            None => problem.values.copy_from_slice(&problem.anchor),
        }
        problem.push_values(true, None, material.unit, base.is_some());
        problem
    }

    pub fn push(&mut self, material: &Material, term: &Term, allowed: bool) {
        term.fill(&material.signals, &self.rows.runs, &mut self.values, &mut self.spare);
        self.push_values(is_anchored(material, term), None, material.unit(term), allowed);
    }

    fn push_values(&mut self, anchored: bool, shift: Option<f64>, unit: f64, allowed: bool) {
        const LARGEST: f32 = 1e8;
        let (shift, varies) = vectorised(
            #[inline(always)]
            || {
                if anchored {
                    self.values.iter_mut().zip(&self.anchor).for_each(|(value, anchor)| *value -= anchor);
                }
                let (mean, present) = mean(&self.values);
                if present < self.values.len() && allowed {
                    self.incomplete
                        .iter_mut()
                        .zip(&self.values)
                        .for_each(|(flag, value)| *flag |= value.is_nan());
                }
                let (shift, factor) = (shift.unwrap_or(if self.centred { mean } else { 0.0 }), unit.recip());
                let mut largest = 0;
                for (narrowed, value) in self.narrowed.iter_mut().zip(&self.values) {
                    let scaled = ((value - shift) * factor) as f32;
                    *narrowed = if scaled.is_nan() { 0.0 } else { scaled.clamp(-LARGEST, LARGEST) };
                    largest = largest.max(narrowed.abs().to_bits());
                }
                self.design.push(&self.narrowed);
                (shift, f32::from_bits(largest) > 1e-7)
            },
        );
        self.shifts.push(shift);
        self.units.push(unit);
        self.allowed.push(allowed && varies);
    }

    /// Whether a path may choose each column, padded to the design's width.
    pub fn choices(&self) -> Vec<bool> {
        let mut choices = self.allowed.clone();
        choices.resize(self.design.width(), false);
        choices
    }

    /// 1 for each row whose target was observed.
    pub fn observed(&self) -> Vec<f32> {
        self.actual.iter().map(|actual| if actual.is_nan() { 0.0 } else { 1.0 }).collect()
    }

    pub fn centre(&mut self, weights: &[f32]) {
        let means = self.design.centre(weights);
        for ((shift, unit), mean) in self.shifts.iter_mut().zip(&self.units).zip(means) {
            *shift += unit * f64::from(mean);
        }
    }

    /// How far the base model's mean lies from the target's, in the design's units.
    pub fn base_bias(&self) -> f32 {
        ((self.shifts[BASE] - self.shifts[TARGET]) / self.units[TARGET]) as f32
    }

    /// A row's value of the target column, back on the models' scale.
    pub fn restore(&self, row: usize, value: f32) -> f64 {
        self.anchor[row] + self.shifts[TARGET] + self.units[TARGET] * f64::from(value)
    }

    /// The model with these coefficients and this intercept in the design's units, in the terms' own.
    pub fn sum(
        &self,
        material: &Material,
        terms: &[Term],
        base: Option<&Sum>,
        coefficients: &[f32],
        intercept: f32,
    ) -> Sum {
        let mut sum = Sum::default();
        let (mut constant, mut level) =
            (self.shifts[TARGET] + self.units[TARGET] * f64::from(intercept), 1.0);
        for (column, &coefficient) in coefficients.iter().enumerate().filter(|(_, value)| **value != 0.0) {
            let coefficient = f64::from(coefficient) * self.units[TARGET] / self.units[column];
            constant -= coefficient * self.shifts[column];
            match base.filter(|_| column == BASE) {
                Some(base) => sum.add_sum(base, coefficient),
                None => sum.add(terms[column - FIRST_TERM].clone(), coefficient, self.shifts[column]),
            }
            if column == BASE || is_anchored(material, &terms[column - FIRST_TERM]) {
                level -= coefficient;
            }
        }
        if let Some(anchor) = &material.anchor {
            sum.add(anchor.clone(), level, 0.0);
        }
        sum.add(Term::Intercept, constant, 1.0);
        sum
    }
}

/// The anchor itself stays as it is, so that a model can return to a mean.
fn is_anchored(material: &Material, term: &Term) -> bool {
    term.follows_level() && material.anchor.as_ref().is_some_and(|anchor| anchor != term)
}

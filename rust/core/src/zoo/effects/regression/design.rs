//! The columns of the regression, and what the data says of their coefficients.

use super::evidence::Evidence;
use crate::filters::Whitening;
use crate::regression::products::{add_scaled, dot};
use crate::zoo::effects::columns::{Column, Columns, Cycle, EffectTerm, Entry};

/// The whitening takes a column for part of the season if it leaves less than this share of the squares of so many
/// of its entries.
const ABSORBED: f32 = 1e-4;
const SAMPLED_ENTRIES: usize = 64;

/// Sorted terms with their columns. Waves have none of their own: they are mixed from those of their cycle's knots.
#[derive(Clone, Default)]
pub struct Design {
    pub terms: Vec<EffectTerm>,
    /// One for each term that is no wave. Those come first.
    pub(super) columns: Vec<Column>,
    pub(super) knots: Vec<Knots>,
    pub(super) periods: usize,
}

/// Where each period lies among the knots of a cycle.
#[derive(Clone)]
pub(super) struct Knots {
    pub cycle: Cycle,
    pub phases: Vec<f32>,
}

impl Design {
    /// `terms` are sorted.
    pub fn new(source: &Columns, terms: Vec<EffectTerm>, multiplies: bool) -> Self {
        Self { periods: source.periods.len(), ..Self::default() }.with_terms(source, terms, multiplies)
    }

    /// The design of other terms, which keeps the columns that it has.
    pub fn with_terms(mut self, source: &Columns, terms: Vec<EffectTerm>, multiplies: bool) -> Self {
        let plain = terms.iter().filter(|term| !matches!(term, EffectTerm::Wave { .. }));
        let column = |term: &EffectTerm| match self.terms.binary_search(term) {
            Ok(at) => std::mem::take(&mut self.columns[at]),
            _ => source.of(term, multiplies),
        };
        let columns = plain.map(column).collect();
        let mut knots = Vec::new();
        for cycle in Cycle::ALL {
            if terms.iter().any(|term| matches!(*term, EffectTerm::Wave { cycle: own, .. } if own == cycle)) {
                let kept =
                    self.knots.iter().position(|knots| knots.cycle == cycle).map(|at| self.knots.remove(at));
                knots.push(kept.unwrap_or_else(|| Knots { cycle, phases: source.dates.phases(cycle) }));
            }
        }
        Self { terms, columns, knots, periods: self.periods }
    }

    /// Empty for a wave.
    pub fn column(&self, term: usize) -> &[Entry] {
        self.columns.get(term).map_or(&[], Vec::as_slice)
    }

    /// Each wave of a cycle: its place among the terms, and its values at the knots.
    pub(super) fn waves(&self, cycle: Cycle) -> impl Iterator<Item = (usize, &'static [f64])> {
        self.terms.iter().enumerate().skip(self.columns.len()).filter_map(move |(at, term)| match *term {
            EffectTerm::Wave { cycle: own, harmonic, is_cosine } if own == cycle => {
                Some((at, cycle.wave(harmonic, is_cosine)))
            }
            _ => None,
        })
    }

    /// The sum of the first terms in each period: of as many as have coefficients.
    pub fn combine(&self, coefficients: &[f64]) -> Vec<f64> {
        let mut sums = vec![0.0; self.periods];
        for (column, &coefficient) in self.columns.iter().zip(coefficients).filter(|(_, size)| **size != 0.0)
        {
            for entry in column {
                sums[entry.period as usize] += coefficient * f64::from(entry.value);
            }
        }
        for knots in &self.knots {
            let mut shape = vec![0.0; knots.cycle.knots()];
            for (term, wave) in self
                .waves(knots.cycle)
                .filter(|(term, _)| coefficients.get(*term).is_some_and(|size| *size != 0.0))
            {
                add_scaled(&mut shape, coefficients[term], wave);
            }
            if shape.iter().all(|value| *value == 0.0) {
                continue;
            }
            shape.push(shape[0]);
            for (sum, &phase) in sums.iter_mut().zip(&knots.phases) {
                let (before, share) = knots.cycle.around(phase);
                *sum += shape[before] + f64::from(share) * (shape[before + 1] - shape[before]);
            }
        }
        sums
    }

    /// The slope of the log likelihood, from errors that `whitening` gave. `unit` is their standard deviation.
    fn gradient(&self, whitening: &Whitening, errors: &[f64], unit: f64) -> Vec<f64> {
        let precision = unit.powi(-2);
        let mut pulls: Vec<[f64; 1]> =
            errors.iter().map(|error| [if error.is_nan() { 0.0 } else { error * precision }]).collect();
        whitening.backward(&mut pulls);
        let product = |column: &Column| {
            column.iter().map(|entry| pulls[entry.period as usize][0] * f64::from(entry.value)).sum()
        };
        let mut gradient: Vec<f64> = self.columns.iter().map(product).collect();
        gradient.resize(self.terms.len(), 0.0);
        for knots in &self.knots {
            let count = knots.cycle.knots();
            let mut sums = vec![0.0; count + 1];
            for (&[pull], &phase) in pulls.iter().zip(&knots.phases) {
                let (before, share) = knots.cycle.around(phase);
                sums[before] += pull * f64::from(1.0 - share);
                sums[before + 1] += pull * f64::from(share);
            }
            sums[0] += sums[count];
            for (term, wave) in self.waves(knots.cycle) {
                gradient[term] = dot(&sums[..count], wave);
            }
        }
        gradient
    }

    /// `start` are the coefficients that left the residuals of `whitening`.
    pub fn evidence(&self, whitening: &Whitening, start: Vec<f64>, unit: f64) -> Evidence {
        let mut information = self.mixed(&self.products(whitening), unit.powi(-2) as f32);
        let mut gradient = self.gradient(whitening, &whitening.errors, unit);
        let count = self.terms.len();
        for (term, column) in self.columns.iter().enumerate() {
            let square = |entry: &Entry| whitening.weight(entry.period as usize) * entry.value * entry.value;
            let squares: f32 = column.iter().take(SAMPLED_ENTRIES).map(square).sum();
            if information[term * count + term] * (unit * unit) as f32 <= ABSORBED * (squares + ABSORBED) {
                for other in 0..count {
                    information[term * count + other] = 0.0;
                    information[other * count + term] = 0.0;
                }
                gradient[term] = 0.0;
            }
        }
        let (squares, count) = (whitening.squares / (unit * unit), whitening.count);
        Evidence { terms: self.terms.clone(), values: start, gradient, information, squares, count }
    }
}

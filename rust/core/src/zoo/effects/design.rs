//! The columns of the regression, and what the data says of their coefficients.

use super::columns::{Column, Columns, Cycle, Entry, Term};
use super::noise::Filter;
use crate::regression::products::{add_scaled, dot};
use crate::simd::vectorised;

/// Columns are filtered so many at a time, which hides the wait for each period's result.
const WIDE: usize = 32;
const NARROW: usize = 8;
/// The filter takes a column for part of the season if it leaves less than this share of its squares.
const ABSORBED: f32 = 1e-5;

/// Sorted terms with their columns. Waves have none of their own: they are mixed from those of their cycle's knots.
#[derive(Clone, Default)]
pub struct Design {
    pub terms: Vec<Term>,
    /// One for each term that is no wave. Those come first.
    columns: Vec<Column>,
    knots: Vec<Knots>,
    periods: usize,
}

/// Where each period lies among the knots of a cycle.
#[derive(Clone)]
struct Knots {
    cycle: Cycle,
    phases: Vec<f32>,
}

/// The log likelihood of coefficients, as a quadratic around `values`.
#[derive(Debug, Clone, Default)]
pub struct Evidence {
    pub terms: Vec<Term>,
    pub values: Vec<f64>,
    /// The slope at `values`.
    pub gradient: Vec<f64>,
    /// The curvature: a row for each term.
    pub information: Vec<f32>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Estimate {
    pub value: f64,
    /// The inverse of its variance. 0 where the data says nothing.
    pub precision: f64,
}

impl Estimate {
    pub fn less(self, mean: f64) -> Self {
        Self { value: self.value - mean, ..self }
    }
}

impl Evidence {
    /// The likeliest size of a term, with all others held where they are.
    #[inline(always)]
    pub fn estimate(&self, term: usize) -> Estimate {
        let precision = self.precision(term);
        let step = if precision > 0.0 { self.gradient[term] / precision } else { 0.0 };
        Estimate { value: self.values[term] + step, precision }
    }

    #[inline(always)]
    pub fn move_to(&mut self, term: usize, value: f64) {
        let (step, count) = (value - self.values[term], self.terms.len());
        if step == 0.0 {
            return;
        }
        self.values[term] = value;
        for (slope, &product) in self.gradient.iter_mut().zip(&self.information[term * count..][..count]) {
            *slope -= step * f64::from(product);
        }
    }

    pub fn row(&self, term: usize) -> &[f32] {
        &self.information[term * self.terms.len()..][..self.terms.len()]
    }

    pub fn precision(&self, term: usize) -> f64 {
        f64::from(self.row(term)[term])
    }

    /// Appends terms whose estimates are independent of all others, each with its precision.
    pub fn extend(&mut self, estimates: Vec<(Term, Estimate)>) {
        let (old, new) = (self.terms.len(), self.terms.len() + estimates.len());
        let mut information = vec![0.0; new * new];
        for term in 0..old {
            information[term * new..][..old].copy_from_slice(self.row(term));
        }
        for (at, (term, estimate)) in (old..).zip(estimates) {
            information[at * new + at] = estimate.precision as f32;
            self.terms.push(term);
            self.values.push(estimate.value);
            self.gradient.push(0.0);
        }
        self.information = information;
    }
}

impl Design {
    /// `terms` are sorted.
    pub fn new(source: &Columns, terms: Vec<Term>, multiplies: bool) -> Self {
        Self { periods: source.periods.len(), ..Self::default() }.with_terms(source, terms, multiplies)
    }

    /// The design of other terms, which keeps the columns that it has.
    pub fn with_terms(mut self, source: &Columns, terms: Vec<Term>, multiplies: bool) -> Self {
        let plain = terms.iter().filter(|term| !matches!(term, Term::Wave { .. }));
        let column = |term: &Term| match self.terms.binary_search(term) {
            Ok(at) => std::mem::take(&mut self.columns[at]),
            _ => source.of(term, multiplies),
        };
        let columns = plain.map(column).collect();
        let mut knots = Vec::new();
        for cycle in Cycle::ALL {
            if terms.iter().any(|term| matches!(*term, Term::Wave { cycle: own, .. } if own == cycle)) {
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
    fn waves(&self, cycle: Cycle) -> impl Iterator<Item = (usize, &'static [f64])> {
        self.terms.iter().enumerate().skip(self.columns.len()).filter_map(move |(at, term)| match *term {
            Term::Wave { cycle: own, harmonic, is_cosine } if own == cycle => {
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

    /// The slope of the log likelihood, from errors that `filter` gave. `unit` is their standard deviation.
    pub fn gradient(&self, filter: &Filter, errors: &[f64], unit: f64) -> Vec<f64> {
        let precision = unit.powi(-2);
        let mut pulls: Vec<[f64; 1]> =
            errors.iter().map(|error| [if error.is_nan() { 0.0 } else { error * precision }]).collect();
        filter.backward(&mut pulls);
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

    /// `start` are the coefficients that left the residuals of `filter`.
    pub fn evidence(&self, filter: &Filter, start: Vec<f64>, unit: f64) -> Evidence {
        let mut information = self.mixed(&self.products(filter), unit.powi(-2) as f32);
        let mut gradient = self.gradient(filter, &filter.errors, unit);
        let count = self.terms.len();
        for (term, column) in self.columns.iter().enumerate() {
            let sampled = column.iter().step_by(1 + column.len() / 16);
            let squares: f32 =
                sampled.map(|entry| filter.weight(entry.period as usize) * entry.value * entry.value).sum();
            if information[term * count + term] * (unit * unit) as f32
                <= ABSORBED * (squares + ABSORBED) * (1 + column.len() / 16) as f32
            {
                (0..count).for_each(|other| {
                    (information[term * count + other], information[other * count + term]) = (0.0, 0.0)
                });
                gradient[term] = 0.0;
            }
        }
        Evidence { terms: self.terms.clone(), values: start, gradient, information }
    }

    /// The columns and then the knots.
    fn width(&self) -> usize {
        self.columns.len() + self.knots.iter().map(|knots| knots.cycle.knots()).sum::<usize>()
    }

    /// The weighted products of the errors of all columns and knots.
    fn products(&self, filter: &Filter) -> Vec<f32> {
        let width = self.width();
        let mut products = vec![0.0; width * width];
        let mut block = Vec::new();
        for first in (0..width).step_by(WIDE) {
            match width - first {
                ..=NARROW => self.block_products::<NARROW>(filter, first, &mut block, &mut products),
                ..=16 => self.block_products::<16>(filter, first, &mut block, &mut products),
                _ => self.block_products::<WIDE>(filter, first, &mut block, &mut products),
            }
        }
        for row in 0..width {
            for column in 0..row {
                products[column * width + row] = products[row * width + column];
            }
        }
        products
    }

    /// The products of `N` columns from `first` on, with themselves and all later ones.
    fn block_products<const N: usize>(
        &self,
        filter: &Filter,
        first: usize,
        block: &mut Vec<f32>,
        products: &mut [f32],
    ) {
        let width = self.width();
        let lanes = N.min(width - first);
        block.resize(self.periods * N, 0.0);
        let block = block.as_chunks_mut::<N>().0;
        vectorised(
            #[inline(always)]
            || {
                self.fill(first, block);
                filter.forward(block);
                filter.backward(block);
                let mut store = |row: usize, sums: &[f32; N]| {
                    products[row * width + first..][..lanes].copy_from_slice(&sums[..lanes])
                };
                for (row, column) in self.columns.iter().enumerate().skip(first) {
                    let mut sums = [0.0; N];
                    for entry in column {
                        add_lanes(&mut sums, entry.value, &block[entry.period as usize]);
                    }
                    store(row, &sums);
                }
                let mut row = self.columns.len();
                for knots in &self.knots {
                    if row + knots.cycle.knots() > first {
                        knot_products(knots, block)
                            .iter()
                            .zip(row..)
                            .for_each(|(sums, row)| store(row, sums));
                    }
                    row += knots.cycle.knots();
                }
            },
        );
    }

    #[inline(always)]
    fn fill<const N: usize>(&self, first: usize, block: &mut [[f32; N]]) {
        // A trace of noise, as errors that die away would become subnormal numbers, which are slow.
        for (period, values) in block.iter_mut().enumerate() {
            *values = [1e-12 * (period % 11) as f32; N];
        }
        for (lane, column) in self.columns.iter().skip(first).take(N).enumerate() {
            for entry in column {
                block[entry.period as usize][lane] += entry.value;
            }
        }
        let mut start = self.columns.len();
        for knots in &self.knots {
            let count = knots.cycle.knots();
            if start < first + N && start + count > first {
                for (values, &phase) in block.iter_mut().zip(&knots.phases) {
                    let (before, share) = knots.cycle.around(phase);
                    let after = if before + 1 == count { 0 } else { before + 1 };
                    for (knot, value) in [(before, 1.0 - share), (after, share)] {
                        if let Some(lane) = values.get_mut((start + knot).wrapping_sub(first)) {
                            *lane = value;
                        }
                    }
                }
            }
            start += count;
        }
    }

    /// From the products of columns and knots to those of terms, times `factor`.
    fn mixed(&self, products: &[f32], factor: f32) -> Vec<f32> {
        let (width, plain, count) = (self.width(), self.columns.len(), self.terms.len());
        let mut mixed = vec![0.0; count * count];
        // Each wave's products with the knots, by knot.
        let mut with_knots = vec![0.0; (width - plain) * count];
        for row in 0..plain {
            mixed[row * count..][..plain].copy_from_slice(&products[row * width..][..plain]);
        }
        let mut sums = vec![0.0; width];
        self.each_wave(|term, first, wave| {
            mix_rows(&mut sums, wave, &products[(plain + first) * width..], width);
            mixed[term * count..][..plain].copy_from_slice(&sums[..plain]);
            (0..plain).for_each(|row| mixed[row * count + term] = sums[row]);
            (plain..width).for_each(|knot| with_knots[(knot - plain) * count + term] = sums[knot]);
        });
        self.each_wave(|term, first, wave| {
            mix_rows(
                &mut mixed[term * count + plain..][..count - plain],
                wave,
                &with_knots[first * count + plain..],
                count,
            );
        });
        mixed.iter_mut().for_each(|product| *product *= factor);
        mixed
    }

    /// Visits each wave with its place among the terms, its cycle's first place among the knots, and its values.
    fn each_wave(&self, mut visit: impl FnMut(usize, usize, &[f64])) {
        let mut first = 0;
        for knots in &self.knots {
            self.waves(knots.cycle).for_each(|(term, wave)| visit(term, first, wave));
            first += knots.cycle.knots();
        }
    }
}

#[inline(always)]
fn add_lanes<const N: usize>(sums: &mut [f32; N], factor: f32, values: &[f32; N]) {
    for lane in 0..N {
        sums[lane] += factor * values[lane];
    }
}

#[inline(always)]
fn knot_products<const N: usize>(knots: &Knots, block: &[[f32; N]]) -> Vec<[f32; N]> {
    let count = knots.cycle.knots();
    let mut sums = vec![[0.0; N]; count + 1];
    for (values, &phase) in block.iter().zip(&knots.phases) {
        let (before, share) = knots.cycle.around(phase);
        let values = *values;
        add_lanes(&mut sums[before], 1.0 - share, &values);
        add_lanes(&mut sums[before + 1], share, &values);
    }
    let wrapped = sums[count];
    add_lanes(&mut sums[0], 1.0, &wrapped);
    sums.truncate(count);
    sums
}

/// `sums` becomes the sum of the rows, which are `stride` apart, each times its weight.
fn mix_rows(sums: &mut [f32], weights: &[f64], rows: &[f32], stride: usize) {
    vectorised(
        #[inline(always)]
        || {
            sums.fill(0.0);
            for (four, weights) in weights.as_chunks::<4>().0.iter().enumerate() {
                let [a, b, c, d] = [0, 1, 2, 3].map(|row| &rows[(4 * four + row) * stride..][..sums.len()]);
                let weights = weights.map(|weight| weight as f32);
                for at in 0..sums.len() {
                    sums[at] +=
                        weights[0] * a[at] + weights[1] * b[at] + (weights[2] * c[at] + weights[3] * d[at]);
                }
            }
        },
    );
}

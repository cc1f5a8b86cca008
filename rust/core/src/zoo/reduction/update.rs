//! Recursive least squares: later rows move a model's coefficients, with no new search.

use super::draft::{Draft, Kind};
use super::pilot::{Pilot, huber_at};
use super::problem::{BASE, Centring, FIRST_TERM, Problem, TARGET};
use crate::features::Sum;
use crate::features::{Run, Term};
use crate::regression::design::Appender;
use crate::regression::gram::{Gram, Mixture};
use crate::regression::path::{Goal, Path};
use crate::zoo::series::Inputs;

/// The latest rows are most like those to come.
const LATER_WEIGHT: f32 = 6.0;

/// What a model's rows so far say about its coefficients.
pub struct Footing {
    terms: Vec<Term>,
    centring: Centring,
    /// Of a design whose base column is the intercept.
    gram: Gram,
    error_size: f32,
}

impl Footing {
    /// `coefficients` and `gram` are those of the problem's whole design.
    pub fn new(problem: &Problem, pilot: &Pilot, terms: &[Term], coefficients: &[f32], gram: &Gram) -> Self {
        let used = (FIRST_TERM..coefficients.len()).filter(|&column| coefficients[column] != 0.0);
        let columns: Vec<usize> = [TARGET, BASE].into_iter().chain(used).collect();
        let mut gram = gram.of_columns(&columns);
        gram.isolate(TARGET, 0.0);
        gram.isolate(BASE, pilot.weights.iter().sum());
        Self {
            terms: columns[FIRST_TERM..].iter().map(|column| terms[column - FIRST_TERM].clone()).collect(),
            centring: problem.centring().of_columns(&columns),
            gram,
            error_size: pilot.error_size,
        }
    }

    pub fn terms(&self) -> &[Term] {
        &self.terms
    }

    /// What must be added to a model that missed these rows by `misses`.
    fn change(&self, inputs: &Inputs, runs: &[Run], misses: &[f64]) -> Sum {
        let rows = misses.len();
        let (mut anchor, mut values, mut spare) = (vec![0.0; rows], vec![0.0; rows], vec![0.0; rows]);
        inputs.anchor.iter().for_each(|term| term.fill(&inputs.signals, runs, &mut anchor, &mut spare));
        let present = |value: f64| if value.is_nan() { 0.0 } else { value.clamp(-1e8, 1e8) as f32 };
        let residuals: Vec<f32> =
            misses.iter().map(|miss| present(miss / self.centring.units[TARGET])).collect();
        let mut design = Appender::new(rows, FIRST_TERM + self.terms.len());
        design.push(residuals.iter().copied());
        design.push(std::iter::repeat(1.0));
        for (term, column) in self.terms.iter().zip(FIRST_TERM..) {
            term.fill(&inputs.signals, runs, &mut values, &mut spare);
            let (shift, unit) = (self.centring.shifts[column], self.centring.units[column]);
            let level = f64::from(inputs.is_anchored(term));
            let measured = values.iter().zip(&anchor).map(|(value, anchor)| value - level * anchor);
            design.push(measured.map(|value| present((value - shift) / unit)));
        }
        let observed: Vec<f32> = misses.iter().map(|miss| f32::from(!miss.is_nan())).collect();
        let later = design.finish().gram(&huber_at(&residuals, &observed, self.error_size), 0..rows);
        let mut gram = Mixture::new([(1.0, &self.gram), (LATER_WEIGHT, &later)].into_iter());
        let goal = Goal::column(&mut gram, TARGET, later.width());
        let (all, mut path) = (Vec::from_iter(BASE..FIRST_TERM + self.terms.len()), Path::default());
        path.start(&mut gram, &goal, &vec![true; later.width()], &all);
        let mut coefficients = path.coefficients();
        let intercept = std::mem::take(&mut coefficients[BASE]);
        self.centring.sum(inputs, &self.terms, None, &coefficients, intercept)
    }
}

impl Draft {
    /// The draft after more rows. Its forecasts of them count as held out.
    ///
    /// `inputs` starts `skipped` rows into the history, and has the draft's signals.
    pub fn updated(
        &self,
        inputs: &Inputs,
        skipped: usize,
        runs: &[Run],
        counts: impl Fn(usize) -> bool,
    ) -> Self {
        let stride = inputs.signals.stride();
        let rows = runs.iter().flat_map(|run| (0..run.count).map(|at| run.row + at * stride));
        let actual: Vec<f64> =
            rows.map(|row| if counts(row) { inputs.actual[row - skipped] } else { f64::NAN }).collect();
        let local: Vec<Run> = runs.iter().map(|run| Run { row: run.row - skipped, ..*run }).collect();
        let forecasts = self.sum.evaluate(&inputs.signals, &local);
        let mut draft = self.clone();
        if let Some(footing) = self.footing.as_ref().filter(|_| !actual.is_empty()) {
            let misses: Vec<f64> =
                actual.iter().zip(&forecasts).map(|(actual, made)| actual - made).collect();
            let change = footing.change(inputs, &local, &misses);
            draft.sum.add_sum(&change.settled(self.situation.first, self.situation.last), 1.0);
        }
        draft.runs.extend(runs);
        draft
            .actual
            .extend(actual.iter().map(|&actual| if self.kind == Kind::Constant { f64::NAN } else { actual }));
        draft.held_out.extend(forecasts);
        draft
    }
}

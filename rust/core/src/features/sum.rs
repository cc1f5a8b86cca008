//! A sum of coefficient times term: the only form that a model ever takes.

use crate::features::{Run, Signals, Term};
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Part {
    pub term: Term,
    pub coefficient: f64,
    /// Stands in where an input of the term is missing.
    pub usual: f64,
    /// The term's standard deviation over the training rows, in a model that is kept.
    pub deviation: f64,
    /// The range that a weak term is held to.
    pub held: Option<[f64; 2]>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Sum {
    pub parts: Vec<Part>,
}

impl Part {
    pub fn fill(&self, signals: &Signals, runs: &[Run], out: &mut [f64], spare: &mut [f64]) {
        self.term.fill(signals, runs, out, spare);
        out.iter_mut().for_each(|value| *value = if value.is_nan() { self.usual } else { *value });
        if let Some([low, high]) = self.held {
            out.iter_mut().for_each(|value| *value = value.max(low).min(high));
        }
    }
}

impl Sum {
    pub fn of(term: Term, coefficient: f64) -> Self {
        let mut sum = Self::default();
        sum.add(term, coefficient, 0.0);
        sum
    }

    pub fn terms(&self) -> impl Iterator<Item = &Term> {
        self.parts.iter().map(|part| &part.term)
    }

    /// Equal terms merge, and so do the harmonics of one period.
    pub fn add(&mut self, term: Term, coefficient: f64, usual: f64) {
        for part in &mut self.parts {
            match (&mut part.term, &term) {
                (Term::Fourier { period, waves }, Term::Fourier { period: other, waves: more })
                    if period == other =>
                {
                    waves.iter_mut().for_each(|wave| wave.1 *= part.coefficient);
                    waves.extend(more.iter().map(|&(wave, weight)| (wave, weight * coefficient)));
                    part.coefficient = waves.iter().fold(f64::MIN_POSITIVE, |norm, wave| norm.hypot(wave.1));
                    return waves.iter_mut().for_each(|wave| wave.1 /= part.coefficient);
                }
                (known, _) if *known == term => return part.coefficient += coefficient,
                _ => {}
            }
        }
        self.parts.push(Part { term, coefficient, usual, deviation: 0.0, held: None });
    }

    pub fn hold(&mut self, term: &Term, range: [f64; 2]) {
        self.parts.iter_mut().filter(|part| part.term == *term).for_each(|part| part.held = Some(range));
    }

    pub fn add_sum(&mut self, other: &Self, factor: f64) {
        other
            .parts
            .iter()
            .for_each(|part| self.add(part.term.clone(), factor * part.coefficient, part.usual));
    }

    /// The same sum for these steps alone, with the intercept first.
    pub fn settled(self, first: u32, last: u32) -> Self {
        let mut settled = Self::of(Term::Intercept, 0.0);
        let is_zero =
            |part: &Part| part.term.factors().any(|factor| factor.shape.carried_steps(last) == Some(0.0));
        for part in self.parts.into_iter().filter(|part| !is_zero(part)) {
            settled.add(part.term.settled(first, last), part.coefficient, part.usual);
        }
        settled.parts.retain(|part| part.coefficient != 0.0 || part.term == Term::Intercept);
        settled
    }

    pub fn evaluate(&self, signals: &Signals, runs: &[Run]) -> Vec<f64> {
        let rows = runs.iter().map(|run| run.count).sum();
        let (mut sums, mut scratch) = (vec![0.0; rows], vec![0.0; 2 * rows]);
        let (values, spare) = scratch.split_at_mut(rows);
        for part in &self.parts {
            part.fill(signals, runs, values, spare);
            sums.iter_mut().zip(&*values).for_each(|(sum, value)| *sum += part.coefficient * value);
        }
        sums
    }
}

//! A sum of coefficient times term: the only form that a model ever takes.

use crate::features::{Run, Signals, Term};

#[derive(Debug, Clone, PartialEq)]
pub struct Part {
    pub term: Term,
    pub coefficient: f64,
    /// Stands in where an input of the term is missing.
    pub usual: f64,
    /// The term's standard deviation over the training rows, in a model that is kept.
    pub standard_deviation: f64,
    pub limits: Option<Limits>,
}

/// How a term goes on beyond its training range: at first as it is, and then ever flatter.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Limits {
    pub range: [f64; 2],
    /// How far beyond the range it can get.
    pub leeway: f64,
}

impl Limits {
    fn apply(self, value: f64) -> f64 {
        let within = value.max(self.range[0]).min(self.range[1]);
        let excess = value - within;
        if excess == 0.0 || self.leeway == 0.0 {
            return within;
        }
        within + self.leeway.copysign(excess) / (self.leeway / excess).hypot(1.0)
    }
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Sum {
    pub parts: Vec<Part>,
}

impl Part {
    pub fn fill(&self, signals: &Signals, runs: &[Run], out: &mut [f64], spare: &mut [f64]) {
        self.term.fill(signals, runs, out, spare);
        out.iter_mut().for_each(|value| *value = if value.is_nan() { self.usual } else { *value });
        if let Some(limits) = self.limits {
            out.iter_mut().for_each(|value| *value = limits.apply(*value));
        }
    }
}

impl Sum {
    pub fn of(term: Term, coefficient: f64) -> Self {
        let mut sum = Self::default();
        sum.add(term, coefficient, 0.0);
        sum
    }

    /// Each of these terms once.
    pub fn plain(terms: &[Term]) -> Self {
        let part = |term: &Term| Part {
            term: term.clone(),
            coefficient: 1.0,
            usual: 0.0,
            standard_deviation: 0.0,
            limits: None,
        };
        Self { parts: terms.iter().map(part).collect() }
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
        self.parts.push(Part { term, coefficient, usual, standard_deviation: 0.0, limits: None });
    }

    /// Holds a term that is among the parts.
    pub fn limit(&mut self, term: &Term, limits: Limits) {
        self.parts.iter_mut().filter(|part| part.term == *term).for_each(|part| part.limits = Some(limits));
    }

    /// The same sum for these steps alone, with the intercept first.
    pub fn settled(self, first: u32, last: u32) -> Self {
        let mut settled = Self { parts: Vec::with_capacity(self.parts.len() + 1) };
        settled.add(Term::Intercept, 0.0, 0.0);
        let is_zero =
            |part: &Part| part.term.factors().any(|factor| factor.shape.carried_steps(last) == Some(0.0));
        for part in self.parts.into_iter().filter(|part| !is_zero(part)) {
            let term = part.term.settled(first, last);
            match settled.parts.iter_mut().find(|known| known.term == term) {
                Some(known) => known.coefficient += part.coefficient,
                None => settled.parts.push(Part { term, ..part }),
            }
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

    /// For each row, the size of what `Limits` cut from the sum. The truth may lie that far from it. Empty if no
    /// term has any.
    pub fn cuts(&self, signals: &Signals, runs: &[Run]) -> Vec<f64> {
        if self.parts.iter().all(|part| part.limits.is_none()) {
            return Vec::new();
        }
        let rows = runs.iter().map(|run| run.count).sum();
        let (mut cuts, mut values, mut spare) = (vec![0.0; rows], vec![0.0; rows], vec![0.0; rows]);
        for part in &self.parts {
            // Models of the first format have no leeway.
            let Some(limits) = part.limits.filter(|limits| limits.leeway > 0.0) else { continue };
            part.term.fill(signals, runs, &mut values, &mut spare);
            for (cut, &value) in cuts.iter_mut().zip(&values).filter(|(_, value)| !value.is_nan()) {
                *cut += part.coefficient * (value - limits.apply(value));
            }
        }
        cuts.into_iter().map(f64::abs).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_term_flattens_beyond_its_range() {
        let limits = Limits { range: [0.0, 10.0], leeway: 4.0 };
        assert_eq!(
            [5.0, 13.0, f64::INFINITY, f64::NEG_INFINITY].map(|value| limits.apply(value)),
            [5.0, 12.4, 14.0, -4.0]
        );
        assert_eq!(Limits { leeway: 0.0, ..limits }.apply(13.0), 10.0);
    }
}

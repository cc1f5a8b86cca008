//! What the data says of the coefficients.

use crate::zoo::effects::columns::EffectTerm;

/// The log likelihood of coefficients, as a quadratic around `values`.
#[derive(Debug, Clone, Default)]
pub struct Evidence {
    pub terms: Vec<EffectTerm>,
    pub values: Vec<f64>,
    /// The slope at `values`.
    pub gradient: Vec<f64>,
    /// The curvature: a row for each term.
    pub information: Vec<f32>,
    /// The weighted squares of the errors at `values`, and the count of those errors.
    pub squares: f64,
    pub count: f64,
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
        self.squares -= step * (2.0 * self.gradient[term] - step * self.precision(term));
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

    /// As if each term had been seen in only this share of its periods.
    pub fn discount(&mut self, shares: &[f64]) {
        let roots: Vec<f32> = shares.iter().map(|share| share.sqrt() as f32).collect();
        for ((row, root), (slope, share)) in self
            .information
            .chunks_exact_mut(roots.len())
            .zip(&roots)
            .zip(self.gradient.iter_mut().zip(shares))
        {
            *slope *= share;
            row.iter_mut().zip(&roots).for_each(|(product, other)| *product *= root * other);
        }
    }

    /// Appends terms whose estimates are independent of all others, each with its precision.
    pub fn extend(&mut self, estimates: Vec<(EffectTerm, Estimate)>) {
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

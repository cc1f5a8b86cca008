//! The members' evidence, fitted together: for each term, a common size, an offset for each value of each
//! attribute, and each member's own offset. Every layer is shrunk as a lone series' coefficients are.

use super::columns::{EffectKind, EffectTerm, Group};
use super::regression::{Estimate, Evidence, GroupVariance, PanelPrior, SWEEPS, grouped, own_share};
use crate::Result;
use crate::panel::AttributeValue;
use crate::simd::vectorised;
use crate::stats::{mean, range};
use crate::threads::Job;
use std::collections::BTreeMap;

/// Predictors can be nearly collinear, and so can attributes. Their few terms get so many steps in each sweep.
const REPEATS: usize = 5;
/// A term that fewer members have stays their own.
const LEAST_MEMBERS: usize = 2;
/// A day of the calendar is idle unless the members keep it at so many of their standard errors: all on average, or one.
const SHOWN_IN_ALL: f64 = 0.25;
const SHOWN_IN_ONE: f64 = 3.0;
const MOST_ATTRIBUTES: usize = 8;

/// What the layers say of each term.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Learned {
    /// Sorted.
    pub terms: Vec<EffectTerm>,
    pub common: Vec<PanelPrior>,
    pub attributes: Vec<Attribute>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Attribute {
    /// Among the schema's attributes.
    pub index: usize,
    /// The hashes of its values, sorted.
    pub values: Vec<u64>,
    /// The terms on which it has an effect, by their place in `Learned::terms`.
    pub terms: Vec<u32>,
    /// The variance of each of those terms' offsets, which is what a new value adds to a prior's spread.
    pub variances: Vec<f32>,
    /// For each value, an offset for each of those terms.
    pub offsets: Vec<f32>,
}

impl Learned {
    /// One for each term.
    pub fn panel_priors(&self, attributes: &[AttributeValue]) -> Vec<PanelPrior> {
        let mut panel_priors = self.common.clone();
        for attribute in &self.attributes {
            let value = attributes
                .get(attribute.index)
                .and_then(|value| attribute.values.binary_search(&value.hash).ok());
            for (at, &term) in attribute.terms.iter().enumerate() {
                let panel_prior = &mut panel_priors[term as usize];
                match value {
                    Some(value) => {
                        panel_prior.mean += f64::from(attribute.offsets[value * attribute.terms.len() + at])
                    }
                    None => panel_prior.spread += f64::from(attribute.variances[at]),
                }
            }
        }
        panel_priors
    }
}

/// A division of the members into cells that each share an offset. The first layer has one cell.
struct Layer {
    /// The attribute's index, and its values that at least two members have.
    attribute: Option<(usize, Vec<u64>)>,
    cell_of: Vec<Option<usize>>,
    cells: usize,
    /// For each term, one for each cell.
    offsets: Vec<f64>,
    /// For each term, the mean posterior variance of its offsets.
    mean_variances: Vec<f64>,
    /// One for each group.
    spreads: Vec<GroupVariance>,
}

/// A member that has a term.
#[derive(Clone, Copy)]
struct Holder {
    member: usize,
    /// The term's place in its evidence.
    term: usize,
}

/// A holder's estimate, less all layers' offsets.
struct Remainder {
    estimate: Estimate,
    /// What the layers give it.
    mean: f64,
    /// The precision with which it tells of that mean.
    weight: f64,
}

/// The sums over a cell's holders.
#[derive(Clone, Copy, Default)]
struct Cell {
    weights: f64,
    squared_weights: f64,
    remainders: f64,
    /// Of each weight times the standard error, and of the squares of those.
    errors: f64,
    squared_errors: f64,
}

struct Fit<'a> {
    evidence: &'a mut [Evidence],
    layers: Vec<Layer>,
    own: Vec<GroupVariance>,
    correlation: f64,
}

/// How many members must find a date for themselves before all are asked about it.
pub fn least_finders(members: usize) -> usize {
    LEAST_MEMBERS + members / 10
}

/// `correlation` is that of two members' errors.
pub fn learn(
    evidence: &mut [Evidence],
    attributes: &[&[AttributeValue]],
    correlation: f64,
    job: &Job,
) -> Result<Learned> {
    let mut holders: BTreeMap<EffectTerm, Vec<Holder>> = BTreeMap::new();
    for (member, evidence) in evidence.iter().enumerate() {
        for (at, term) in evidence.terms.iter().enumerate().filter(|(at, _)| evidence.precision(*at) > 0.0) {
            holders.entry(term.clone()).or_default().push(Holder { member, term: at });
        }
    }
    // The few members that found a date for themselves were picked for it, and say nothing of the others.
    let least =
        |term: &EffectTerm| if term.is_scanned() { least_finders(evidence.len()) } else { LEAST_MEMBERS };
    holders.retain(|term, holders| {
        *term != EffectTerm::Drift && holders.len() >= least(term).min(evidence.len())
    });
    let (terms, holders): (Vec<EffectTerm>, Vec<Vec<Holder>>) = holders.into_iter().unzip();
    let (groups, group_of) = grouped(&terms);
    let noises = noises(evidence, &terms, &holders, &groups, &group_of);
    let layers = Layer::all(attributes, terms.len(), &noises);
    let own = noises.iter().map(|&noise| GroupVariance::new(noise, None)).collect();
    let mut fit = Fit { evidence, layers, own, correlation };
    let is_repeated = |term: &usize| {
        matches!(
            terms[*term].kind(),
            EffectKind::Slope | EffectKind::Lag | EffectKind::Bend | EffectKind::Age | EffectKind::Level
        )
    };
    for sweep in 1..=SWEEPS + 1 {
        job.check()?;
        for round in (0..REPEATS).rev() {
            for term in (0..terms.len()).filter(|term| round == 0 || is_repeated(term)) {
                fit.step(term, group_of[term], terms[term].variance_share(), &holders[term], round == 0);
            }
        }
        let spreads = fit.layers.iter_mut().flat_map(|layer| &mut layer.spreads).chain(&mut fit.own);
        spreads.for_each(|spread| spread.update(sweep));
    }
    Ok(fit.learned(terms, &group_of, &holders))
}

/// The usual variance of a member's estimate in each group.
fn noises(
    evidence: &[Evidence],
    terms: &[EffectTerm],
    holders: &[Vec<Holder>],
    groups: &[Group],
    group_of: &[usize],
) -> Vec<f64> {
    let mut precisions = vec![0.0_f64; groups.len()];
    for (term, holders) in holders.iter().enumerate() {
        let sum: f64 = holders.iter().map(|holder| evidence[holder.member].precision(holder.term).ln()).sum();
        let precision = (sum / holders.len() as f64).exp() * terms[term].variance_share();
        precisions[group_of[term]] = precisions[group_of[term]].max(precision);
    }
    precisions.into_iter().map(f64::recip).collect()
}

impl Layer {
    /// Coarse attributes come first, so that they get the credit that finer ones could take too.
    fn all(attributes: &[&[AttributeValue]], terms: usize, noises: &[f64]) -> Vec<Self> {
        let new = |attribute, cell_of, cells: usize| Self {
            attribute,
            cell_of,
            cells,
            offsets: vec![0.0; terms * cells],
            mean_variances: vec![0.0; terms],
            spreads: noises.iter().map(|&noise| GroupVariance::new(noise, None)).collect(),
        };
        let mut layers = vec![new(None, vec![Some(0); attributes.len()], 1)];
        for index in 0..attributes[0].len() {
            let mut all: Vec<u64> = attributes
                .iter()
                .map(|values| values[index].hash)
                .filter(|value| *value != AttributeValue::BLANK.hash)
                .collect();
            all.sort_unstable();
            let is_group = |same: &&[u64]| (LEAST_MEMBERS..attributes.len()).contains(&same.len());
            let values: Vec<u64> = all.chunk_by(PartialEq::eq).filter(is_group).map(|same| same[0]).collect();
            if !values.is_empty() {
                let cell_of =
                    attributes.iter().map(|own| values.binary_search(&own[index].hash).ok()).collect();
                let cells = values.len();
                layers.push(new(Some((index, values)), cell_of, cells));
            }
        }
        let covered = |layer: &Self| layer.cell_of.iter().flatten().count();
        layers[1..].sort_by_key(|layer| layer.cells + attributes.len() - covered(layer));
        layers.truncate(1 + MOST_ATTRIBUTES);
        layers
    }

    fn offset(&self, term: usize, member: usize) -> f64 {
        self.cell_of[member].map_or(0.0, |cell| self.offsets[term * self.cells + cell])
    }
}

impl Fit<'_> {
    /// Improves one term in every layer and member. Only a step that `counts` informs the spreads.
    fn step(&mut self, term: usize, group: usize, share: f64, holders: &[Holder], counts: bool) {
        let mut own = self.own[group].clone();
        let remainder = |holder: &Holder| {
            let mean = self.layers.iter().map(|layer| layer.offset(term, holder.member)).sum();
            let estimate = self.evidence[holder.member].estimate(holder.term).less(mean);
            Remainder { estimate, mean, weight: (estimate.precision.recip() + own.variance * share).recip() }
        };
        let mut remainders: Vec<Remainder> = holders.iter().map(remainder).collect();
        let mut used = 0.0;
        for layer in &mut self.layers {
            let mut spread = layer.spreads[group].clone();
            if spread.has_vanished() && layer.mean_variances[term] == 0.0 {
                continue;
            }
            let mut cells = vec![Cell::default(); layer.cells];
            for (holder, remainder) in holders.iter().zip(&remainders) {
                layer.cell_of[holder.member].inspect(|&cell| cells[cell].add(remainder));
            }
            let offsets = &mut layer.offsets[term * layer.cells..][..layer.cells];
            let (mut steps, mut mean_variance) = (vec![0.0; layer.cells], 0.0);
            for (cell, sums) in cells.iter().enumerate().filter(|(_, sums)| sums.weights > 0.0) {
                let mut estimate = sums.estimate(offsets[cell], self.correlation);
                if layer.attribute.is_some() {
                    estimate = sums.as_far_as_repeated(estimate);
                }
                let variance = spread.admit(estimate, share);
                let weight = own_share(estimate, variance);
                steps[cell] = weight * estimate.value - offsets[cell];
                offsets[cell] = weight * estimate.value;
                mean_variance += variance * (1.0 - weight) / layer.cells as f64;
                used += weight;
            }
            layer.mean_variances[term] = mean_variance;
            for (holder, remainder) in holders.iter().zip(&mut remainders) {
                let step = layer.cell_of[holder.member].map_or(0.0, |cell| steps[cell]);
                (remainder.mean, remainder.estimate) = (remainder.mean + step, remainder.estimate.less(step));
            }
            if counts {
                layer.spreads[group] = spread;
            }
        }
        let mut weights = 0.0;
        vectorised(
            #[inline(always)]
            || {
                for (holder, Remainder { estimate, mean, .. }) in holders.iter().zip(&remainders) {
                    weights += own_share(*estimate, own.variance * share);
                    let weight = own_share(*estimate, own.admit(*estimate, share));
                    self.evidence[holder.member].move_to(holder.term, mean + weight * estimate.value);
                }
            },
        );
        own.discount(weights * (used / holders.len() as f64).min(0.9));
        if counts {
            self.own[group] = own;
        }
    }

    fn learned(self, terms: Vec<EffectTerm>, group_of: &[usize], holders: &[Vec<Holder>]) -> Learned {
        let panel_prior = |term: usize| {
            let square = |holder: &Holder| {
                let evidence = &self.evidence[holder.member];
                evidence.values[holder.term].powi(2) * evidence.precision(holder.term)
            };
            let squares: Vec<f64> = holders[term].iter().map(square).collect();
            let is_shown = mean(&squares) > SHOWN_IN_ALL.powi(2) || range(&squares)[1] > SHOWN_IN_ONE.powi(2);
            let is_kept = is_shown
                || terms[term].predictor().is_some()
                || terms[term].is_borrowed()
                || matches!(terms[term], EffectTerm::Wave { .. });
            PanelPrior {
                mean: if is_kept { self.layers[0].offsets[term] } else { 0.0 },
                mean_variance: self.layers.iter().map(|layer| layer.mean_variances[term]).sum(),
                spread: if is_kept { self.own[group_of[term]].variance } else { 0.0 },
            }
        };
        let common = (0..terms.len()).map(panel_prior).collect();
        let mut attributes = Vec::new();
        for layer in self.layers {
            let Some((index, values)) = layer.attribute else { continue };
            let kept: Vec<usize> =
                (0..terms.len()).filter(|&term| layer.mean_variances[term] > 0.0).collect();
            let of_value = |cell: usize| kept.iter().map(move |term| term * layer.cells + cell);
            attributes.push(Attribute {
                index,
                offsets: (0..layer.cells).flat_map(of_value).map(|at| layer.offsets[at] as f32).collect(),
                variances: kept.iter().map(|&term| layer.spreads[group_of[term]].variance as f32).collect(),
                terms: kept.iter().map(|&term| term as u32).collect(),
                values,
            });
        }
        attributes.retain(|attribute| !attribute.terms.is_empty());
        Learned { terms, common, attributes }
    }
}

impl Cell {
    fn add(&mut self, remainder: &Remainder) {
        let error = remainder.weight / remainder.estimate.precision.sqrt();
        self.weights += remainder.weight;
        self.squared_weights += remainder.weight * remainder.weight;
        self.remainders += remainder.weight * remainder.estimate.value;
        self.errors += error;
        self.squared_errors += error * error;
    }

    /// What one member alone shows is its own, however large, and says little of its group.
    fn as_far_as_repeated(&self, Estimate { value, precision }: Estimate) -> Estimate {
        let members = self.weights * self.weights / self.squared_weights;
        let loneliness = (LEAST_MEMBERS as f64 - members).max(0.0);
        Estimate { value, precision: (precision.recip() + (2.0 * loneliness * value).powi(2)).recip() }
    }

    /// Of the cell's offset, which is now `offset`. The noise that its members share does not average out.
    fn estimate(&self, offset: f64, correlation: f64) -> Estimate {
        let variance = self.weights + correlation * (self.errors * self.errors - self.squared_errors);
        Estimate {
            value: offset + self.remainders / self.weights,
            precision: self.weights * self.weights / variance,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_series_gets_the_size_of_its_group_and_a_new_group_that_of_all() {
        let evidence = |member: usize| {
            let value = if member.is_multiple_of(2) { 1.0 } else { 3.0 } + 0.1 * (member as f64).sin();
            let mut evidence = Evidence::default();
            evidence.extend(vec![(EffectTerm::Bridge, Estimate { value, precision: 100.0 })]);
            evidence
        };
        let mut evidence: Vec<Evidence> = (0..40).map(evidence).collect();
        let values = ["even", "odd", "new"].map(|text| [AttributeValue::of(text)]);
        let attributes: Vec<&[AttributeValue]> = (0..40).map(|member| &values[member % 2][..]).collect();
        let learned = learn(&mut evidence, &attributes, 0.0, &Job::default()).unwrap();
        let [even, odd, new] = values.map(|value| learned.panel_priors(&value)[0]);
        assert!((even.mean - 1.0).abs() < 0.1 && (odd.mean - 3.0).abs() < 0.1, "{even:?} {odd:?}");
        assert!((new.mean - 2.0).abs() < 0.5 && new.spread > 10.0 * even.spread, "{new:?}");
    }
}

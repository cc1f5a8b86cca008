//! Sample paths.

use super::copula::Tapes;
use super::{Copula, Distribution, Marginals, Noted, ORIGINS, Probability, Source, each_series};
use crate::Result;
use crate::panel::limits::room_for;
use crate::threads::Job;

/// For each series and each step that the user asked for, the value in each of `paths` paths.
pub fn sample(source: &dyn Source, paths: usize, seed: u64, job: &Job) -> Result<Noted<Vec<f64>>> {
    let (panel, tapes) = (source.panel(), Tapes::new(seed, paths));
    let wanted = |index: usize| panel.steps(index).filter(|&step| panel.is_wanted(index, step)).count();
    let make = |index: usize, distribution: &Distribution| {
        let mut copula =
            Copula::new(&distribution.errors, panel.key(index), panel.steps(index), &tapes, paths);
        let mut values = room_for(wanted(index) * paths)?;
        for (at, step) in panel.steps(index).enumerate() {
            job.check()?;
            let scores = copula.advance();
            if panel.is_wanted(index, step) {
                values.extend(values_at(&*distribution.marginals, at, scores));
            }
        }
        Ok(values)
    };
    let mut values = room_for((0..panel.len()).map(wanted).sum::<usize>() * paths)?;
    let notices = each_series(source, ORIGINS, paths, job, make, |made| values.extend(made))?;
    Ok(Noted { result: values, notices })
}

/// A step's quantiles at normal scores in any order.
fn values_at(marginals: &dyn Marginals, at: usize, scores: &[f32]) -> Vec<f64> {
    let mut sorted: Vec<(f32, u32)> = scores.iter().copied().zip(0..).collect();
    sorted.sort_unstable_by(|one, other| one.0.total_cmp(&other.0));
    let probabilities: Vec<_> =
        sorted.iter().map(|&(score, _)| Probability::at_score(score.into())).collect();
    let mut quantiles = vec![0.0; scores.len()];
    marginals.quantiles(at, &probabilities, &mut quantiles);
    let (mut values, is_whole) = (vec![0.0; scores.len()], marginals.is_whole());
    for (&(_, path), quantile) in sorted.iter().zip(quantiles) {
        // Adding 0 turns -0 into 0.
        values[path as usize] = if is_whole { quantile.round() + 0.0 } else { quantile };
    }
    values
}

#[cfg(test)]
mod tests {
    use super::super::samples::Normal;
    use super::*;

    #[test]
    fn each_path_keeps_its_own_score() {
        assert_eq!(values_at(&Normal(10.0), 0, &[1.0, -2.0, 0.5]), [11.0, 8.0, 10.5]);
    }
}

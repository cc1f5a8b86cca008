//! The statistics of each step's predictive sample.

use crate::Result;
use crate::stats::quantile_of_sorted;
use crate::tetragon::search::outlook::{Outlook, middles};
use crate::threads::Job;

/// The columns that follow the quantiles.
pub const STATISTICS: [&str; 10] = [
    "mean",
    "sd",
    "mode",
    "skewness",
    "kurtosis",
    "iqr_to_range",
    "risk_ratio",
    "upside_prob",
    "divergence",
    "entropy",
];
/// The size of each step's sample.
const SAMPLE: usize = 1000;
const ENTROPY_BINS: usize = 20;

/// A row for each step that is asked for: the least value, the quantiles at the ascending `probabilities`, the largest
/// value, and `STATISTICS`.
pub fn summarise(outlook: &Outlook, probabilities: &[f64], job: &Job) -> Result<Vec<f64>> {
    let (mut quantile_walk, mut quantiles) =
        (outlook.walk(probabilities.iter().copied()), vec![0.0; probabilities.len()]);
    let (mut sample_walk, mut sample, mut previous) =
        (outlook.walk(middles(SAMPLE)), vec![0.0; SAMPLE], vec![0.0; SAMPLE]);
    outlook.values_after(&mut sample_walk, outlook.asked.start, &mut previous);
    let mut table = Vec::new();
    for step in outlook.asked.clone() {
        job.check()?;
        outlook.values_after(&mut quantile_walk, step + 1, &mut quantiles);
        outlook.values_after(&mut sample_walk, step + 1, &mut sample);
        table.push(quantiles.iter().copied().fold(sample[0], f64::min));
        table.extend(&quantiles);
        table.push(quantiles.iter().copied().fold(sample[SAMPLE - 1], f64::max));
        table.extend(statistics(&sample, &previous, quantile(&sample, 0.5)));
        std::mem::swap(&mut sample, &mut previous);
    }
    Ok(table)
}

/// Both samples are sorted. A ratio whose divisor is 0 is NaN.
fn statistics(sample: &[f64], previous: &[f64], median: f64) -> [f64; STATISTICS.len()] {
    let (count, min, max) = (sample.len() as f64, sample[0], sample[sample.len() - 1]);
    let mean = median + sample.iter().map(|value| value - median).sum::<f64>() / count;
    let width = if max > min { max - min } else { 1.0 };
    let moment = |power| sample.iter().map(|value| ((value - mean) / width).powi(power)).sum::<f64>() / count;
    let (upside_prob, divergence) = compare(sample, previous);
    [
        mean,
        width * (moment(2) * count / (count - 1.0)).sqrt(),
        shortest_half(sample),
        moment(3) / moment(2).powf(1.5),
        moment(4) / moment(2).powi(2),
        (quantile(sample, 0.75) - quantile(sample, 0.25)) / (max - min),
        if median > min { (max - median) / (median - min) } else { f64::NAN },
        upside_prob,
        divergence,
        entropy(sample, width),
    ]
}

/// The mean of the narrowest run that holds half of the sample.
fn shortest_half(sorted: &[f64]) -> f64 {
    let width = |run: &&[f64]| run[run.len() - 1] - run[0];
    let run = sorted
        .windows(sorted.len().div_ceil(2))
        .min_by(|a, b| width(a).total_cmp(&width(b)))
        .unwrap_or(sorted);
    run[0] + run.iter().map(|value| value - run[0]).sum::<f64>() / run.len() as f64
}

/// The chance that a draw of `sample` exceeds one of `previous`, and the widest gap between their ECDFs.
fn compare(sample: &[f64], previous: &[f64]) -> (f64, f64) {
    let count = sample.len() as f64;
    let (mut below, mut not_above, mut wins, mut gap) = (0, 0, 0, 0);
    let mut seen = 0;
    for ties in sample.chunk_by(|a, b| a == b) {
        below += previous[below..].iter().take_while(|&&value| value < ties[0]).count();
        not_above += previous[not_above..].iter().take_while(|&&value| value <= ties[0]).count();
        wins += below * ties.len();
        gap = gap.max(below.abs_diff(seen)).max(not_above.abs_diff(seen + ties.len()));
        seen += ties.len();
    }
    (wins as f64 / (count * count), gap as f64 / count)
}

/// Shannon's entropy, in nats, of a histogram over the sample's range.
fn entropy(sorted: &[f64], width: f64) -> f64 {
    let bin =
        |value: &f64| (((value - sorted[0]) / width * ENTROPY_BINS as f64) as usize).min(ENTROPY_BINS - 1);
    let shares = sorted.chunk_by(|a, b| bin(a) == bin(b)).map(|run| run.len() as f64 / sorted.len() as f64);
    shares.map(|share| share * (1.0 / share).ln()).sum()
}

fn quantile(sorted: &[f64], probability: f64) -> f64 {
    quantile_of_sorted(sorted, probability).unwrap_or(f64::NAN)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn statistics_of_a_small_sample() {
        let [mean, sd, mode, skewness, kurtosis, iqr_to_range, risk_ratio, upside_prob, divergence, entropy] =
            statistics(&[0.0, 1.0, 1.0, 6.0], &[1.0, 1.0, 2.0, 3.0], 1.0);
        let pairs = [
            (mean, 2.0),
            (sd, (22.0f64 / 3.0).sqrt()),
            (mode, 1.0),
            (skewness, 13.5 / 5.5f64.powf(1.5)),
            (kurtosis, 68.5 / 30.25),
            (iqr_to_range, 0.5),
            (risk_ratio, 5.0),
            (upside_prob, 0.25),
            (divergence, 0.25),
            (entropy, 1.5 * std::f64::consts::LN_2),
        ];
        for (found, expected) in pairs {
            assert!((found - expected).abs() < 1e-12, "{found} is not {expected}");
        }
    }
}

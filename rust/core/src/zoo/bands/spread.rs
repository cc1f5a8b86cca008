//! How far errors spread: a size for each model, a factor for the conditions, and one shape for all.

use super::conditions::{CONDITIONS, Circumstances, Conditions, EXPECTED_SLOPES, Gauges, Readings};
use super::shape::ErrorQuantiles;
use crate::features::Signals;
use crate::regression::least_squares::IncrementalLeastSquares;
use crate::simd::vectorised;
use crate::stats::{deviation, mean, range, sample, spacing};
use crate::zoo::reduction::{Draft, Kind};
use crate::zoo::series::History;

/// The rows that `EXPECTED_SLOPES` are worth.
const PRIOR_ROWS: f64 = 200.0;
/// The latest errors are those of about so many days of time-specific models, or so many independent rows.
const LATELY_DAYS: f64 = 30.0;
const LATELY_ROWS: f64 = 120.0;
/// The rows that "lately is as usual" is worth.
const USUAL_ROWS: f64 = 5.0;
/// More errors than this would not change the shape.
const SAMPLED_ROWS: usize = 3000;
/// No error counts as more than this many usual ones: in a shape, and in a size.
const WILD: f64 = 30.0;
const LARGE: f64 = 5.5;
/// Errors that overlap are few, and show too little of what can happen: by this share for each that overlaps.
const OVERLAP_COST: f64 = 2.3;
/// The terms were chosen with the held-out rows in sight, which hides this share of the error for each term in a row,
/// up to the most.
const SELECTION_COST: f64 = 1.5;
const MOST_SELECTION: f64 = 0.17;

/// The steps at which errors were measured stand for those up to this many times as far.
const SHOWN_STEPS: f64 = 1.5;

/// What a model's errors were like, on its scale.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Errors {
    /// The mean absolute error, in usual conditions.
    pub size: f64,
    /// The mean and the absolute deviation of its forecasts.
    pub centre: f64,
    pub width: f64,
    /// The step that the errors were measured at.
    pub step: f64,
    /// `Spread::score` of usual conditions.
    pub usual_score: f64,
    /// The size of its errors on the rows that it was fitted to, over `size`.
    pub optimism: f64,
}

/// How much larger than usual the errors just before an origin were.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct RecentErrors {
    /// The logarithm of the factor.
    pub score: f64,
    pub origin: i64,
    /// The steps over which errors count as late ones, and over which the score then fades.
    pub span: f64,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Spread {
    pub gauges: Gauges,
    /// What each condition adds to the logarithm of the size.
    pub slopes: Conditions,
    pub lately: RecentErrors,
    /// Past the steps that the history could show, errors grow with this power of the step: a half for a random walk.
    pub growth: f64,
    /// The history's range on the models' scale, and its rows. Over as many steps, errors are not half as large.
    pub range: f64,
    pub rows: f64,
    pub shape: ErrorQuantiles,
}

/// One held-out error.
struct Sample {
    conditions: Conditions,
    /// In units of its model's mean absolute error.
    error: f64,
    /// The rows since.
    age: f64,
}

impl Errors {
    /// Before conditions are allowed for.
    pub fn of(draft: &Draft) -> Self {
        Self {
            size: tame_mean(&misses(draft)),
            centre: mean(&draft.held_out).0,
            width: deviation(&draft.held_out),
            step: draft.mean_step(),
            usual_score: 0.0,
            optimism: 1.0,
        }
    }
}

fn misses(draft: &Draft) -> Vec<f64> {
    draft.actual.iter().zip(&draft.held_out).map(|(actual, made)| actual - made).collect()
}

impl RecentErrors {
    /// From errors in units of their expected size, each with the rows since. `usual` is what they average.
    pub fn score_of(errors: impl Iterator<Item = (f64, f64)>, span: f64, usual: f64) -> f64 {
        let recent: Vec<(f64, f64)> = errors.filter(|(_, age)| *age < span).collect();
        let mut ages: Vec<u64> = recent.iter().map(|(_, age)| *age as u64).collect();
        ages.sort_unstable();
        ages.dedup();
        // A row that was missed from several origins says little more than if it was missed from one.
        let usual_errors = USUAL_ROWS * recent.len().max(1) as f64 / ages.len().max(1) as f64;
        let (mut sum, mut total) = (usual_errors, usual_errors);
        for (error, age) in recent {
            let weight = (1.0 - age / span).powi(2);
            sum += weight * error.abs().min(LARGE) / usual;
            total += weight;
        }
        0.9 * (sum / total).ln()
    }

    /// What is left of the score at a later origin.
    pub fn at(self, origin: f64) -> f64 {
        let since = origin - self.origin as f64;
        if since < 0.0 { 0.0 } else { self.score * (-since / self.span).exp() }
    }
}

impl Spread {
    /// Also returns what each draft's errors were like.
    pub fn fit(
        history: &History,
        signals: &Signals,
        gauges: Gauges,
        drafts: &[Draft],
    ) -> (Self, Vec<Errors>) {
        let wanted = (2 * history.rows()).min(400 + history.rows() / 4).min(SAMPLED_ROWS);
        let quota = (wanted / drafts.len().max(1)).max(40);
        let (mut errors, mut samples): (Vec<_>, Vec<_>) = drafts
            .iter()
            .enumerate()
            .map(|(turn, draft)| sample_errors(history, signals, &gauges, draft, quota, turn))
            .unzip();
        let worth = |(draft, samples): (&Draft, &Vec<Sample>)| {
            (samples.len() as f64).min(draft.actual.len() as f64 / draft.redundancy)
        };
        let rows = drafts.iter().zip(&samples).map(worth).sum::<f64>().min(history.rows() as f64);
        let usual_conditions: Vec<Conditions> = samples.iter_mut().map(|samples| centre(samples)).collect();
        let slopes = fit_slopes(&samples, rows);

        let persistences: Vec<f64> = drafts.iter().map(|draft| draft.persistence(signals.stride())).collect();
        for (at, errors) in errors.iter_mut().enumerate() {
            errors.usual_score = score(&slopes, &usual_conditions[at]);
            errors.optimism = caution(&drafts[at], persistences[at]).recip();
            errors.size *= standardise(&mut samples[at], &slopes) / errors.optimism;
        }
        let all = || samples.iter().flatten();
        let usual = mean(&all().map(|sample| sample.error.abs().min(LARGE)).collect::<Vec<_>>()).0.max(0.1);
        let span = (LATELY_DAYS * signals.stride() as f64).max(LATELY_ROWS * mean(&persistences).0);
        let lately = RecentErrors {
            score: RecentErrors::score_of(all().map(|sample| (sample.error, sample.age)), span, usual),
            origin: history.position(history.origin()),
            span,
        };
        let growth = if gauges.terms.is_empty() { 0.0 } else { growth(&signals.frame.target) };
        let shape = ErrorQuantiles::fit(all().map(|sample| sample.error).collect(), rows);
        let [low, high] = range(&signals.frame.target);
        (
            Self { gauges, slopes, lately, growth, range: high - low, rows: history.rows() as f64, shape },
            errors,
        )
    }

    /// The size of a forecast's error, which the shape is multiplied by. It is the `at`-th row that was read.
    pub fn size(&self, readings: &Readings, at: usize, errors: &Errors, now: Circumstances) -> f64 {
        let step = f64::from(now.step);
        let shown = step.min(SHOWN_STEPS * errors.step);
        let beyond = if shown < step { (step / shown).powf(self.growth) } else { 1.0 };
        let conditions =
            self.gauges.conditions(readings, at, errors, Circumstances { step: shown as u32, ..now });
        let lately = self.lately.at(now.position as f64 - step);
        let size =
            errors.size * beyond * factor(score(&self.slopes, &conditions) - errors.usual_score + lately);
        size.min(0.5 * self.range * (step / self.rows).max(1.0).sqrt())
    }
}

/// Drafts for different steps miss the same rows alike, so each `turn` samples other rows.
fn sample_errors(
    history: &History,
    signals: &Signals,
    gauges: &Gauges,
    draft: &Draft,
    quota: usize,
    turn: usize,
) -> (Errors, Vec<Sample>) {
    let (misses, errors) = (misses(draft), Errors::of(draft));
    if errors.size <= 0.0 {
        return (errors, Vec::new());
    }
    let every = mean(&misses).1.div_ceil(quota).max(1);
    // A multiple of 7 would meet one weekday alone.
    let every = every + usize::from(every.is_multiple_of(7));
    let readings = gauges.read(signals, &draft.runs);
    let rows = draft
        .runs
        .iter()
        .flat_map(|run| (0..run.count).map(|at| (run.row + at * signals.stride(), run.step)));
    let sample = |(at, (row, step)): (usize, (usize, u32))| {
        let is_day_off = history.timeline.is_day_off(row);
        let now =
            Circumstances { forecast: draft.held_out[at], step, position: history.position(row), is_day_off };
        Sample {
            conditions: gauges.conditions(&readings, at, &errors, now),
            error: (misses[at] / errors.size).clamp(-WILD, WILD),
            age: (history.origin() - row) as f64,
        }
    };
    let known = rows.enumerate().filter(|(at, _)| !misses[*at].is_nan());
    (errors, known.skip(turn % every).step_by(every).map(sample).collect())
}

/// Takes the mean conditions out of the samples, and returns them.
fn centre(samples: &mut [Sample]) -> Conditions {
    let mut centre = [0.0; CONDITIONS];
    for sample in &*samples {
        centre.iter_mut().zip(&sample.conditions).for_each(|(sum, value)| *sum += value);
    }
    centre = centre.map(|sum| sum / samples.len().max(1) as f64);
    for sample in samples {
        sample.conditions.iter_mut().zip(&centre).for_each(|(value, centre)| *value -= centre);
    }
    centre
}

/// A gamma regression of the errors' sizes with a log link, shrunk towards the expected slopes.
fn fit_slopes(samples: &[Vec<Sample>], rows: f64) -> Conditions {
    let stiffness = PRIOR_ROWS * samples.iter().map(Vec::len).sum::<usize>() as f64 / rows.max(1.0);
    let mut curvature = [[0.0; CONDITIONS]; CONDITIONS];
    vectorised(
        #[inline(always)]
        || {
            for Sample { conditions, .. } in samples.iter().flatten() {
                for (row, value) in curvature.iter_mut().zip(conditions) {
                    row.iter_mut().zip(conditions).for_each(|(sum, other)| *sum += value * other);
                }
            }
        },
    );
    (0..CONDITIONS).for_each(|at| curvature[at][at] += stiffness + 1e-9);

    let mut slopes = EXPECTED_SLOPES;
    // Few rows move the slopes little, so one Newton step is enough for them.
    for _ in 0..if rows < 5.0 * PRIOR_ROWS { 1 } else { 3 } {
        let mut gradient: Conditions =
            std::array::from_fn(|at| stiffness * (EXPECTED_SLOPES[at] - slopes[at]));
        for samples in samples {
            let ratio = |sample: &Sample| {
                (sample.error.abs() / factor(score(&slopes, &sample.conditions))).min(LARGE)
            };
            let ratios: Vec<f64> = samples.iter().map(ratio).collect();
            let usual = mean(&ratios).0.max(f64::MIN_POSITIVE);
            for (sample, ratio) in samples.iter().zip(ratios) {
                let excess = ratio / usual - 1.0;
                gradient.iter_mut().zip(&sample.conditions).for_each(|(sum, value)| *sum += value * excess);
            }
        }
        let mut newton = IncrementalLeastSquares::new(&gradient);
        if curvature.iter().all(|column| newton.add(column)) {
            slopes.iter_mut().zip(newton.coefficients()).for_each(|(slope, change)| *slope += change);
        }
    }
    slopes
}

/// Divides one model's errors by what their conditions explain, and keeps their mean size. Returns the factor by which
/// that size would have changed.
fn standardise(samples: &mut [Sample], slopes: &Conditions) -> f64 {
    let total = |samples: &[Sample]| samples.iter().map(|sample| sample.error.abs()).sum::<f64>();
    let before = total(samples);
    if before == 0.0 {
        return 1.0;
    }
    samples.iter_mut().for_each(|sample| sample.error /= factor(score(slopes, &sample.conditions)));
    let change = total(samples) / before;
    samples.iter_mut().for_each(|sample| sample.error /= change);
    change
}

/// How much larger than its held-out errors a model's later ones will be.
fn caution(draft: &Draft, persistence: f64) -> f64 {
    let rows = (mean(&draft.actual).1 as f64 / draft.repeats as f64).max(4.0);
    let chosen = match draft.kind {
        Kind::Searched | Kind::Calendar => draft.sum.parts.len() as f64,
        Kind::Filters | Kind::Constant | Kind::Simple => 0.0,
    };
    1.0 + OVERLAP_COST * (persistence - 1.0) / rows + (SELECTION_COST * chosen / rows).min(MOST_SELECTION)
}

/// The power of the lag with which a series' changes grow: 0 for noise about a level, and at most a random walk's.
/// A few rows cannot tell, and get the middle.
fn growth(target: &[f64]) -> f64 {
    const RANDOM_WALK: f64 = 0.5;
    const UNDECIDED_ROWS: f64 = 12.0;
    let change = |lag: usize| {
        let pairs = target.iter().skip(lag).zip(target).step_by(spacing(target.len(), 200));
        mean(&pairs.map(|(new, old)| (new - old).abs()).collect::<Vec<_>>()).0
    };
    let (rows, far) = (target.len() as f64, (target.len() / 4).max(2));
    let power = (change(far) / change(1)).ln() / (far as f64).ln();
    let power = if power.is_finite() { power.clamp(0.0, RANDOM_WALK) } else { 0.0 };
    (rows * power + UNDECIDED_ROWS * RANDOM_WALK / 2.0) / (rows + UNDECIDED_ROWS)
}

/// The mean size of errors, in which none counts as more than `WILD` usual ones.
pub fn tame_mean(misses: &[f64]) -> f64 {
    let mut sizes: Vec<f64> = misses.iter().map(|miss| miss.abs()).collect();
    let mut sample = sample(&sizes, 100);
    if sample.len() >= 10 {
        let rank = sample.len() * 4 / 5;
        let most = WILD * *sample.select_nth_unstable_by(rank, f64::total_cmp).1;
        sizes.iter_mut().filter(|size| most > 0.0 && **size > most).for_each(|size| *size = most);
    }
    mean(&sizes).0
}

fn score(slopes: &Conditions, conditions: &Conditions) -> f64 {
    slopes.iter().zip(conditions).map(|(slope, condition)| slope * condition).sum()
}

/// No conditions make an error more than e² times as large or as small as usual.
fn factor(score: f64) -> f64 {
    f64::from((score.clamp(-2.0, 2.0) as f32).exp())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_wild_error_does_not_own_the_size() {
        let mut misses = vec![1.0; 100];
        misses[3] = 1e9;
        assert!(tame_mean(&misses) < 1.3);
    }

    #[test]
    fn errors_grow_with_the_step_only_where_the_level_wanders() {
        let level: Vec<f64> = (0..400).map(|row| f64::from(row * 37 % 11)).collect();
        let climbing: Vec<f64> = (0..400).map(f64::from).collect();
        assert!(growth(&level) < 0.05 && growth(&climbing) > 0.45);
    }

    #[test]
    fn large_late_errors_widen_the_band_and_then_fade() {
        let score = RecentErrors::score_of((0..50).map(|age| (3.0, f64::from(age))), 100.0, 1.0);
        let lately = RecentErrors { score, origin: 0, span: 100.0 };
        assert!(lately.at(0.0).exp() > 2.0 && lately.at(500.0).exp() < 1.01);
    }
}

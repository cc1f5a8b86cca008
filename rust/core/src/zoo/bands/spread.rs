//! How far errors spread: a size per model, a factor for the conditions, and one shape for all.

use crate::features::{Factor, Lag, Run, Signals, Smooth, Term};
use crate::regression::least_squares::IncrementalLeastSquares;
use crate::simd::vectorised;
use crate::stats::{Seasons, deviation, mean, sample, spacing};
use crate::zoo::reduction::{Draft, Kind};
use crate::zoo::series::History;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

/// Three volatilities, the level and its distance from the usual, the distance from the last
/// season, the step, and the kind of day.
const CONDITIONS: usize = 8;
type Conditions = [f64; CONDITIONS];
/// What each condition adds to the logarithm of the size, until the errors say otherwise.
const EXPECTED_EFFECTS: Conditions = [0.1, 0.15, 0.2, 0.0, 0.0, 0.0, 0.3, 0.0];
/// The rows that the expected effects are worth.
const STIFFNESS: f64 = 60.0;
/// The latest errors are those of about so many days of time-specific models, or so many independent rows.
const LATELY_TURNS: f64 = 14.0;
const LATELY_ROWS: f64 = 40.0;
const SAMPLED_ROWS: usize = 4000;
/// The most that the choice of terms is taken to add to held-out errors.
const MOST_SELECTION: f64 = 0.17;

/// The shape is kept at these normal scores: from -3.5 to 3.5, a quarter apart.
const KNOTS: usize = 29;
const KNOT_SPACING: f64 = 0.25;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Spread {
    /// Empty where the models do not read the target.
    gauges: Vec<Term>,
    /// Added to each volatility, so that a calm spell never promises certainty.
    floors: [f64; 3],
    effects: Conditions,
    /// What the errors just before the fit's origin add to the score, that origin, and the steps over which it fades.
    lately: (f64, i64, f64),
    shape: [f64; KNOTS],
}

/// What the conditions are read from.
pub fn gauges(seasons: Seasons) -> Vec<Term> {
    let (period, span) = (seasons.main, seasons.main.max(8));
    let swings = [(1, span), (period, span), (period, 8 * span)];
    let swings = swings.map(|(period, window)| Factor::target(Smooth::Swing { period, window }, Lag::ORIGIN));
    let typical = Factor::target(Smooth::SeasonalEma { period, seasons: 7 }, Lag::seasonal(period, 0));
    swings.into_iter().chain([typical]).map(Term::Single).collect()
}

struct Sample {
    conditions: Conditions,
    /// In units of its model's mean absolute error.
    error: f64,
    /// The rows since.
    age: f64,
}

impl Spread {
    /// Also returns what each draft's errors were like.
    pub fn fit(
        history: &History,
        signals: &Signals,
        gauges: Vec<Term>,
        drafts: &[Draft],
    ) -> (Self, Vec<Errors>) {
        let persistences: Vec<f64> = drafts.iter().map(|draft| draft.persistence(signals.stride())).collect();
        let span = (LATELY_TURNS * signals.stride() as f64).max(LATELY_ROWS * mean(&persistences).0);
        let mut spread = Self {
            gauges,
            floors: [0.0; 3],
            effects: EXPECTED_EFFECTS,
            lately: (0.0, history.position(history.origin()), span),
            shape: [0.0; KNOTS],
        };
        let target = &signals.frame.target;
        for (floor, gauge) in spread.floors.iter_mut().zip(spread.gauges.iter().flat_map(Term::factors)) {
            let changes = target
                .iter()
                .skip(gauge.signal.smooth.sizes()[0] as usize)
                .zip(target)
                .step_by(spacing(target.len(), 500));
            *floor = (0.1 * mean(&changes.map(|(new, old)| (new - old).abs()).collect::<Vec<_>>()).0)
                .max(f64::MIN_POSITIVE);
        }
        let wanted = (2 * history.rows()).min(400 + history.rows() / 4).min(SAMPLED_ROWS);
        let quota = (wanted / drafts.len().max(1)).max(40);
        let (mut errors, mut samples): (Vec<_>, Vec<_>) = drafts
            .par_iter()
            .with_min_len(drafts.len().min(20_000 / history.rows() + 1))
            .map(|draft| spread.sample(history, signals, draft, quota))
            .unzip();
        let worth = |(draft, samples): (&Draft, &Vec<Sample>)| {
            (samples.len() as f64).min(draft.actual.len() as f64 / draft.redundancy)
        };
        let rows: f64 = drafts.iter().zip(&samples).map(worth).sum::<f64>().min(history.rows() as f64);
        let centres: Vec<Conditions> = samples.iter_mut().map(|samples| centre(samples)).collect();
        spread.fit_effects(&samples, rows);

        let (mut standard, mut lately) = (Vec::new(), [0.0; 2]);
        for (at, (errors, samples)) in errors.iter_mut().zip(&samples).enumerate() {
            let own: Vec<f64> = samples
                .iter()
                .map(|sample| sample.error / factor(spread.score(&sample.conditions)))
                .collect();
            // Of one sample, before and after, so that the sample's luck cancels.
            let before: f64 = samples.iter().map(|sample| sample.error.abs()).sum();
            let correction =
                if before > 0.0 { own.iter().map(|error| error.abs()).sum::<f64>() / before } else { 1.0 };
            errors.usual_score = spread.score(&centres[at]);
            errors.optimism = caution(&drafts[at], persistences[at]).recip();
            errors.size *= correction / errors.optimism;
            for (sample, error) in samples.iter().zip(&own).filter(|(sample, _)| sample.age < 3.0 * span) {
                let weight = (1.0 - sample.age / (3.0 * span)).powi(2);
                lately = [lately[0] + weight * (error / correction).abs().min(5.0), lately[1] + weight];
            }
            standard.extend(own.iter().map(|error| error / correction));
        }
        let usual = mean(&standard.iter().map(|error| error.abs().min(5.0)).collect::<Vec<_>>()).0;
        spread.lately.0 = 0.9 * ((lately[0] / usual.max(0.1) + 5.0) / (lately[1] + 5.0)).ln();
        spread.shape = shape(standard, rows);
        (spread, errors)
    }

    fn sample(
        &self,
        history: &History,
        signals: &Signals,
        draft: &Draft,
        quota: usize,
    ) -> (Errors, Vec<Sample>) {
        let misses: Vec<f64> =
            draft.actual.iter().zip(&draft.held_out).map(|(actual, forecast)| actual - forecast).collect();

        let errors = Errors {
            size: tame_mean(&misses),
            centre: mean(&draft.held_out).0,
            width: deviation(&draft.held_out),
            step: draft.mean_step(),
            usual_score: 0.0,
            optimism: 1.0,
        };
        let spacing = mean(&misses).1.div_ceil(quota).max(1);
        let spacing = spacing + usize::from(spacing.is_multiple_of(7));
        let readings = self.read(signals, &draft.runs);
        let rows = draft
            .runs
            .iter()
            .flat_map(|run| (0..run.count).map(|at| (run.row + at * signals.stride(), run.step)));
        let counted =
            rows.enumerate().filter(|(at, _)| !misses[*at].is_nan() && errors.size > 0.0).step_by(spacing);
        let sample = |(at, (row, step)): (usize, (usize, u32))| Sample {
            conditions: self.conditions(
                &readings,
                at,
                &errors,
                draft.held_out[at],
                step,
                history.timeline.is_day_off(row),
            ),
            age: (history.origin() - row) as f64,
            error: (misses[at] / errors.size).clamp(-WILD, WILD),
        };
        (errors, counted.map(sample).collect())
    }

    pub fn gauges(&self) -> &[Term] {
        &self.gauges
    }

    /// Each gauge's value in each row.
    pub fn read(&self, signals: &Signals, runs: &[Run]) -> Vec<Vec<f64>> {
        let read = |gauge: &Factor| {
            let mut values = vec![0.0; runs.iter().map(|run| run.count).sum()];
            gauge.fill(signals, runs, &mut values);
            values
        };
        self.gauges.iter().flat_map(Term::factors).map(read).collect()
    }

    fn conditions(
        &self,
        readings: &[Vec<f64>],
        at: usize,
        errors: &Errors,
        forecast: f64,
        step: u32,
        day_off: bool,
    ) -> Conditions {
        let level = ((forecast - errors.centre) / (errors.width + 0.1 * errors.size)).clamp(-2.5, 2.5);
        let mut conditions =
            [0.0, 0.0, 0.0, level, level.abs(), 0.0, ln(f64::from(step) / errors.step), f64::from(day_off)];
        if let [swings @ .., typical] = readings {
            for ((condition, swing), floor) in conditions.iter_mut().zip(swings).zip(self.floors) {
                *condition = ln(swing[at] / floor + 1.0);
            }
            conditions[5] = ln((forecast - typical[at]).abs() / errors.size + 1.0);
        }
        conditions.map(|condition| if condition.is_finite() { condition } else { 0.0 })
    }

    fn score(&self, conditions: &Conditions) -> f64 {
        self.effects.iter().zip(conditions).map(|(effect, condition)| effect * condition).sum()
    }

    /// A gamma regression of the errors' sizes with a log link, shrunk towards the expected effects.
    fn fit_effects(&mut self, samples: &[Vec<Sample>], rows: f64) {
        let count: usize = samples.iter().map(Vec::len).sum();
        let stiffness = STIFFNESS * count as f64 / rows.max(1.0);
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
        for _ in 0..if rows < 300.0 { 1 } else { 3 } {
            let mut slope: Conditions =
                std::array::from_fn(|at| stiffness * (EXPECTED_EFFECTS[at] - self.effects[at]));
            for samples in samples {
                let ratio =
                    |sample: &Sample| (sample.error.abs() / factor(self.score(&sample.conditions))).min(6.0);
                let ratios: Vec<f64> = samples.iter().map(ratio).collect();
                let usual = mean(&ratios).0.max(f64::MIN_POSITIVE);
                for (sample, ratio) in samples.iter().zip(ratios) {
                    slope
                        .iter_mut()
                        .zip(&sample.conditions)
                        .for_each(|(sum, value)| *sum += value * (ratio / usual - 1.0));
                }
            }
            let mut newton = IncrementalLeastSquares::new(&slope);
            if curvature.iter().all(|column| newton.add(column)) {
                self.effects
                    .iter_mut()
                    .zip(newton.coefficients())
                    .for_each(|(effect, change)| *effect += change);
            }
        }
    }

    /// The size of a forecast's error: what `quantile` is multiplied by.
    pub fn size(
        &self,
        readings: &[Vec<f64>],
        at: usize,
        errors: &Errors,
        forecast: f64,
        step: u32,
        (position, day_off): (i64, bool),
    ) -> f64 {
        // Past the steps that the history could show, errors grow as a random walk's do.
        let shown = (step as f64).min(1.5 * errors.step);
        let beyond = if self.gauges.is_empty() { 1.0 } else { (f64::from(step) / shown).sqrt() };
        let conditions = self.conditions(readings, at, errors, forecast, shown as u32, day_off);
        let (lately, origin, span) = self.lately;
        let since = position as f64 - f64::from(step) - origin as f64;
        let lately = if since < 0.0 { 0.0 } else { lately * (-since / (3.0 * span)).exp() };
        errors.size * beyond * factor(self.score(&conditions) - errors.usual_score + lately)
    }

    /// The error, in units of its size, at a normal score. It is 0 at 0 and never falls.
    pub fn quantile(&self, score: f64) -> f64 {
        let place = score / KNOT_SPACING + (KNOTS / 2) as f64;
        let below = (place as usize).min(KNOTS - 2);
        self.shape[below] + (place - below as f64) * (self.shape[below + 1] - self.shape[below])
    }
}

/// Errors that overlap are few, and the model was chosen for them, so later ones will be larger.
fn caution(draft: &Draft, persistence: f64) -> f64 {
    let rows = (mean(&draft.actual).1 as f64 / draft.repeats as f64).max(4.0);
    let chosen = if draft.kind == Kind::Searched { draft.sum.parts.len() as f64 } else { 0.0 };
    1.0 + 2.3 * (persistence - 1.0) / rows + (1.5 * chosen / rows).min(MOST_SELECTION)
}

/// No error counts as more than this many usual ones.
const WILD: f64 = 30.0;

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

/// Single precision is ample here, and twice as fast.
fn ln(value: f64) -> f64 {
    f64::from((value as f32).ln())
}

fn factor(score: f64) -> f64 {
    f64::from((score.clamp(-2.0, 2.0) as f32).exp())
}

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

/// Quantiles at the finite-sample rank. Where few of the `rows` lie beyond a knot, it leans on
/// Student's t, whose tails allow for a size that is itself unsure.
fn shape(mut errors: Vec<f64>, rows: f64) -> [f64; KNOTS] {
    errors.par_sort_unstable_by(f64::total_cmp);
    let empirical = |probability: f64| {
        let rank = (probability * (errors.len() + 1) as f64 - 1.0).max(0.0);
        let at = |index: usize| errors.get(index).or(errors.last()).copied().unwrap_or(0.0);
        at(rank as usize) + rank.fract() * (at(rank as usize + 1) - at(rank as usize))
    };
    let freedom = (rows / 4.0).clamp(3.0, 12.0);
    let mut shape: [f64; KNOTS] = std::array::from_fn(|knot| {
        let score = (knot as f64 - (KNOTS / 2) as f64) * KNOT_SPACING;
        let probability = 0.5 * libm::erfc(-score * std::f64::consts::FRAC_1_SQRT_2);
        let student = 1.17 * score * (1.0 + (score * score + 1.0) / (4.0 * freedom));
        let beyond = rows * probability.min(1.0 - probability);
        let trust = beyond / (beyond + 3.0);
        (1.0 + 2.5 / rows.max(4.0)) * (trust * empirical(probability) + (1.0 - trust) * student)
    });
    shape[KNOTS / 2] = 0.0;
    for away in 1..=KNOTS / 2 {
        let (high, low) = (KNOTS / 2 + away, KNOTS / 2 - away);
        shape[high] = shape[high].max(shape[high - 1]);
        shape[low] = shape[low].min(shape[low + 1]);
    }
    shape
}

/// What a model's errors were like, on its scale.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Errors {
    /// The mean absolute error, in usual conditions.
    pub size: f64,
    /// The mean and the absolute deviation of its forecasts.
    pub centre: f64,
    pub width: f64,
    /// The step that the errors were measured at.
    pub step: f64,
    /// The spread's score of usual conditions.
    pub usual_score: f64,
    /// The size of its errors on the rows that it was fitted to, over `size`, in a model that is kept.
    pub optimism: f64,
}

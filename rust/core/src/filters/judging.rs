//! How well each season and each filter would have forecast a series.

use super::Course;
use super::bank::{self, BANK, FADES, Filter, Row, Running, SMALL_BANK};
use super::lanes::{Lanes, WIDTH};
use super::season::{Season, Shapes};
use crate::elementary::ln;
use crate::simd::dispatch;
use crate::stats::{Seasons, deviation};
use pulp::{Simd, WithSimd};

/// Forecasts are judged at the next step, at a distant one, and between the two.
pub const STEPS: usize = 3;
/// So many of the latest rows are judged, or so many seasons if those are more.
const JUDGED_ROWS: usize = 500;
const JUDGED_SEASONS: usize = 3;
/// What the oldest of them counts beside the latest. A trend that has levelled off shows only in the latest.
const OLDEST_WEIGHT: f64 = 0.3;
/// The long-run slope is that of so many seasons, or of the judged rows if those are fewer.
const DRIFT_SEASONS: usize = 20;
/// Errors under this share of the series' deviation are rounding.
const ROUNDING: f64 = 1e-10;

/// A loss, or a regret, at each of the judged steps.
pub type ByStep = [f64; STEPS];

/// The rules by which one series' filters are judged.
pub struct Judging<'a> {
    course: Course<'a>,
    pub seasons: Vec<Season>,
    pub horizon: usize,
    pub steps: [usize; STEPS],
    pub drift_rows: usize,
    /// The rows of the series that lie before `course`.
    skipped: usize,
    /// The first row that is judged.
    first: usize,
    /// For each origin, what the row at each step ahead counts: 0 where there is none.
    weights: Vec<ByStep>,
    /// Squared errors judge forecasts of the mean, and absolute ones those of the median.
    is_squared: bool,
    unit: f64,
}

/// Each candidate's regret: the logarithm of its loss over the least of them.
#[derive(Debug, Clone, Default)]
pub struct Judged {
    pub regrets: Vec<ByStep>,
    /// The rows that this rests on.
    pub rows: f64,
    /// Whether the best one's errors are mere rounding.
    pub is_exact: bool,
}

impl<'a> Judging<'a> {
    pub fn new(
        course: Course<'a>,
        seasons: Seasons,
        hour: Option<u32>,
        horizon: usize,
        is_squared: bool,
    ) -> Self {
        let (main, longest) = (seasons.main as usize, seasons.longest() as usize);
        let judged = JUDGED_ROWS.max(JUDGED_SEASONS * longest);
        // As many rows again are enough for the filters to settle.
        let (skipped, course) = (course.observed.len().saturating_sub(2 * judged), course.latest(2 * judged));
        let rows = course.observed.len();
        let least_warm = if main + 2 < rows { main } else { 0 };
        let warm = (3 * main / 2).max(longest).max(2).min(rows / 2).max(least_warm);
        let first = warm.max(rows.saturating_sub(judged));
        // Errors far ahead overlap, so the history must hold several such stretches.
        let distant = (7 * horizon / 10).max(2).min((rows - warm) / 4).max(1);
        // Counts say so little each that all of them are needed.
        let oldest = if is_squared { 1.0 } else { OLDEST_WEIGHT };
        let recency = |row: usize| oldest + ((row + 1 - first) as f64 / (rows - first) as f64).powi(3);
        let steps = [1, (distant as f64).sqrt().round() as usize, distant];
        let mut weights = vec![[0.0; STEPS]; rows];
        for (at, step) in steps.into_iter().enumerate() {
            let judged = (first.max(step + 1)..rows).filter(|&row| !course.observed[row].is_nan());
            let share = judged.clone().map(recency).sum::<f64>().recip();
            judged.for_each(|row| weights[row - step][at] = share * recency(row));
        }
        Self {
            course,
            skipped,
            seasons: Season::candidates(seasons, hour),
            horizon,
            steps,
            drift_rows: judged.min(DRIFT_SEASONS * longest.max(4)),
            first,
            weights,
            is_squared,
            unit: Some(deviation(course.observed)).filter(|unit| unit.is_normal()).unwrap_or(1.0),
        }
    }

    /// Each season is as good as the best of a few filters is with it.
    pub fn of_seasons(&self) -> (Judged, Vec<Shapes>) {
        let shapes: Vec<Shapes> = self.seasons.iter().map(|season| season.shapes(self.course)).collect();
        if shapes.len() == 1 {
            return (Judged { regrets: vec![[0.0; STEPS]], ..Judged::default() }, shapes);
        }
        let best = |shapes: &Shapes| least(&self.losses(shapes, &SMALL_BANK));
        (self.judged(shapes.iter().map(best).collect()), shapes)
    }

    /// The logarithm of the least error that a few filters make, with a steady season or none, and the rows that it
    /// rests on. `log_slope` gives the steepness of the series' scale at a row, so that scales can be compared.
    pub fn least_loss(&self, log_slope: impl Fn(usize) -> f64) -> (f64, usize) {
        let losses: Vec<ByStep> = self
            .seasons
            .iter()
            .take(2)
            .flat_map(|season| self.losses(&season.shapes(self.course), &SMALL_BANK))
            .collect();
        let loss = least(&losses).iter().map(|loss| ln(loss * self.unit)).sum::<f64>() / STEPS as f64;
        let judged = self.weights.iter().zip(self.skipped + 1..).filter(|(weights, _)| weights[0] > 0.0);
        let steepness: f64 = judged.clone().map(|(weights, row)| weights[0] * log_slope(row)).sum();
        (loss - steepness, judged.count())
    }

    pub fn of_filters(&self, shapes: &Shapes) -> Judged {
        self.judged(self.losses(shapes, &BANK))
    }

    fn judged(&self, mut losses: Vec<ByStep>) -> Judged {
        let least = least(&losses);
        for loss in &mut losses {
            *loss = std::array::from_fn(|step| ln(loss[step] / least[step]));
        }
        let rows = self.course.observed[self.first..].iter().filter(|value| !value.is_nan()).count();
        Judged { regrets: losses, rows: rows as f64, is_exact: rows > 0 && least[0] < 10.0 * ROUNDING }
    }

    /// For each origin, the value at each step ahead, less the season that was expected of it.
    fn targets(&self, shapes: &Shapes) -> [Vec<f64>; STEPS] {
        let (observed, rows) = (self.course.observed, self.course.observed.len());
        self.steps.map(|step| {
            let (mut targets, origins) = (vec![0.0; rows], rows.saturating_sub(step));
            shapes.add_expected(step, 1, step, rows, &mut targets[..origins]);
            for (target, value) in targets.iter_mut().zip(&observed[rows - origins..]) {
                *target = if value.is_nan() { 0.0 } else { value - *target };
            }
            targets
        })
    }

    /// Each filter's usual error at each step, in the series' own unit.
    fn losses(&self, shapes: &Shapes, filters: &[Filter]) -> Vec<ByStep> {
        let (rows, targets) =
            (bank::rows(&shapes.removed_from(self.course.observed), self.drift_rows), self.targets(shapes));
        let share = self.unit.recip();
        let mut losses = Vec::with_capacity(filters.len());
        for filters in filters.chunks_exact(WIDTH) {
            let sums = dispatch(Pass { judging: self, filters, rows: &rows, targets: &targets });
            let usual = |sum: f64| if self.is_squared { sum.sqrt() } else { sum * share };
            // `min` turns the NaN of an overflow into a loss that no other exceeds.
            losses.extend((0..WIDTH).map(|lane| sums.map(|sums| usual(sums[lane]).min(1e100) + ROUNDING)));
        }
        losses
    }
}

/// `WIDTH` filters' run over a series, which gives the weighted sum of each one's losses at each step.
struct Pass<'a> {
    judging: &'a Judging<'a>,
    filters: &'a [Filter],
    rows: &'a [Row],
    targets: &'a [Vec<f64>; STEPS],
}

impl WithSimd for Pass<'_> {
    type Output = [[f64; WIDTH]; STEPS];

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Self::Output {
        let Self {
            judging: &Judging { steps, first, is_squared, unit, ref weights, .. },
            filters,
            rows,
            targets,
        } = self;
        let mut running = Running::new(simd, filters, rows);
        let faded = steps.map(|step| {
            let faded = FADES.map(|fade| fade.powi(step as i32));
            Lanes::new(simd, |lane| faded[filters[lane].fade])
        });
        let (mut sums, unjudged) =
            ([Lanes::new(simd, |_| 0.0); STEPS], first.saturating_sub(steps[STEPS - 1]));
        for row in &rows[..unjudged] {
            running.learn(row);
        }
        let (share, steps) = (unit.recip(), steps.map(|step| step as f64));
        for (origin, row) in rows.iter().enumerate().skip(unjudged) {
            running.learn(row);
            for at in 0..STEPS {
                let forecasts = running.lasting
                    + running.drift_shares * (row.drift * steps[at])
                    + faded[at] * running.fading;
                let errors = forecasts - targets[at][origin];
                let losses = if is_squared { (errors * share) * (errors * share) } else { errors.abs() };
                sums[at] = sums[at] + losses * weights[origin][at];
            }
        }
        sums.map(Lanes::values)
    }
}

fn least(losses: &[ByStep]) -> ByStep {
    std::array::from_fn(|step| losses.iter().map(|loss| loss[step]).fold(f64::INFINITY, f64::min))
}

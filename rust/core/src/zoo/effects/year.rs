//! How far the shape of a series' year repeats. Waves can fit any one year, but only a season comes again in the next.

use super::columns::{Columns, Cycle, EffectTerm, Pace, Periods};
use super::regression::Posterior;
use super::study::Study;
use crate::stats::median;
use crate::time::DAYS_IN_YEAR;

/// Changes are those from one stretch of so many days to the next.
const STRETCH_DAYS: f64 = 28.0;
/// The share that is expected to repeat before two years overlap, and its variance.
const EXPECTED_SHARE: f64 = 0.3;
const SHARE_VARIANCE: f64 = 0.25;
/// A step shows in the means of so many days on either side. It stands out at this many times the median step.
const STEP_DAYS: usize = 14;
const STANDS_OUT: f64 = 4.0;

pub fn is_yearly(term: &EffectTerm) -> bool {
    matches!(term, EffectTerm::Wave { cycle: Cycle::Year, .. })
}

/// From 0 to 1: the covariance of the series' changes with those a year earlier, over that which its waves would give.
pub fn repeated_share(study: &Study, periods: &Periods) -> f64 {
    let of_year = |(term, size): (&EffectTerm, &Posterior)| if is_yearly(term) { size.value } else { 0.0 };
    let coefficients: Vec<f64> = study.design.terms.iter().zip(&study.sizes).map(of_year).collect();
    if coefficients.iter().all(|coefficient| *coefficient == 0.0) {
        return 1.0;
    }
    let shape = study.design.combine(&coefficients);
    let mut values = study.response.residuals(study.link, &study.sums, periods.rhythm).values;
    values.iter_mut().zip(&shape).for_each(|(value, shape)| *value += shape);

    let per_year = periods.len() as f64 / periods.years();
    let (year, stretch) =
        (per_year.round() as usize, (STRETCH_DAYS * per_year / DAYS_IN_YEAR).round().max(1.0) as usize);
    let every = stretch.div_ceil(4);
    let year = (year + every / 2) / every;
    let changes = |values: &[f64]| {
        let sums = RunningSums::of(values);
        (stretch..values.len()).step_by(every).map(|edge| sums.change(edge, stretch)).collect::<Vec<f64>>()
    };
    let (own, fitted) = (changes(&values), changes(&shape));
    let (mut products, mut expected, mut squares) = (0.0, 0.0, 0.0);
    for at in (year..own.len()).filter(|&at| !(own[at] + own[at - year]).is_nan()) {
        products += own[at] * own[at - year];
        expected += fitted[at] * fitted[at - year];
        squares += 0.25 * (own[at] - own[at - year]).powi(2) * (own[at].powi(2) + own[at - year].powi(2));
    }

    // Changes that overlap are much the same.
    let stiffness = squares * (stretch / every) as f64 / SHARE_VARIANCE + f64::MIN_POSITIVE;
    ((products * expected + stiffness * EXPECTED_SHARE) / (expected * expected + stiffness)).clamp(0.0, 1.0)
}

/// The months, as candidates, if the series steps the same way every year at the start of at least two of them.
pub fn stepped_months(study: &Study, Columns { periods, dates, .. }: &Columns) -> Vec<EffectTerm> {
    if periods.years() < 1.5 || !matches!(periods.pace, Pace::Days | Pace::Weeks(_)) {
        return Vec::new();
    }
    let sums = RunningSums::of(&study.response.residuals(study.link, &study.sums, periods.rhythm).values);
    let width = (STEP_DAYS * periods.len()).div_ceil(periods.span().len());
    let half_a_period = periods.days(0).len() as i32 / 2;
    let steps_into = |month: u8| {
        let starts = dates.starts_of(month).filter_map(|day| periods.covering(day + half_a_period));
        starts.map(|start| sums.change(start, width)).filter(|step| !step.is_nan()).collect()
    };
    let steps: Vec<Vec<f64>> = (1..=12).map(steps_into).collect();
    let usual = median(&mut steps.iter().flatten().map(|step| step.abs()).collect::<Vec<_>>()).unwrap_or(0.0);
    let repeats = |steps: &&Vec<f64>| {
        steps.len() > 1 && steps.iter().all(|step| step * steps[0].signum() > STANDS_OUT * usual)
    };
    if steps.iter().filter(repeats).count() < 2 {
        Vec::new()
    } else {
        (1..=12).map(EffectTerm::Month).collect()
    }
}

/// Before each period, and after the last: the sum of the known values, and their count.
struct RunningSums(Vec<[f64; 2]>);

impl RunningSums {
    fn of(values: &[f64]) -> Self {
        let (mut sums, mut sum, mut count) = (vec![[0.0; 2]; values.len() + 1], 0.0, 0.0);
        for (kept, value) in sums[1..].iter_mut().zip(values) {
            sum += if value.is_nan() { 0.0 } else { *value };
            count += f64::from(!value.is_nan());
            *kept = [sum, count];
        }
        Self(sums)
    }

    /// The mean of `width` periods from `edge` on, less that of as many before. NaN where most are unknown.
    fn change(&self, edge: usize, width: usize) -> f64 {
        let level = |first: usize| {
            let ([sum, count], [later_sum, later_count]) =
                (self.0[first], self.0[(first + width).min(self.0.len() - 1)]);
            if 2.0 * (later_count - count) > width as f64 {
                (later_sum - sum) / (later_count - count)
            } else {
                f64::NAN
            }
        };
        edge.checked_sub(width).map_or(f64::NAN, |before| level(edge) - level(before))
    }
}

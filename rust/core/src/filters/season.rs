//! Seasonal indices: how far each place in a period lies from the mean of the period around it.

use super::Course;
use crate::stats::Seasons;
use std::borrow::Cow;

/// The share of its latest departure that a steady, an ordinary and a quick index take.
const STEADY: f64 = 0.03;
const ORDINARY: f64 = 0.15;
const QUICK: f64 = 0.4;
/// A blurred index takes in the places within this share of the period, on each side.
const BLUR: u32 = 24;

/// One way to learn a period's shape.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Index {
    pub period: u32,
    /// It is the plain mean of a place's departures, until that would weigh the latest less than this.
    pub gain: f64,
    /// The neighbours on each side that a place is averaged with.
    pub blur: u32,
    /// Whether a departure is from the mean of the period around it. If not, the index repeats the values themselves.
    pub is_centred: bool,
}

/// Indices that add up, each learnt from what those before it leave. With none, there is no season.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Season(pub Vec<Index>);

/// What the indices of one period add to each row of the clock, as learnt from earlier periods.
#[derive(Clone)]
struct Shape {
    period: usize,
    /// How many rows past a place its index reads.
    delay: usize,
    values: Vec<f64>,
}

/// A season, or a weighted mean of several, worked out for one series.
#[derive(Clone, Default)]
pub struct Shapes(Vec<Shape>);

impl Season {
    /// The seasons that are tried, of which the first two are none and the steady one.
    /// `hour` is the rows of an hour, where it has several.
    pub fn candidates(Seasons { main, long }: Seasons, hour: Option<u32>) -> Vec<Self> {
        let index = |period, gain| Index { period, gain, blur: 0, is_centred: true };
        let repeated = |period, gain| Index { is_centred: false, ..index(period, gain) };
        let blurred = |period, gain| Index { blur: period / BLUR, ..index(period, gain) };

        let mut all = vec![vec![]];
        if main > 1 {
            all.extend([STEADY, ORDINARY, QUICK].map(|gain| vec![index(main, gain)]));
            all.extend([0.5, 1.0].map(|gain| vec![repeated(main, gain)]));
        }
        if main >= BLUR {
            all.extend([STEADY, QUICK].map(|gain| vec![blurred(main, gain)]));
        }
        if let Some(week) = long {
            let smooth_week = Index { blur: main / BLUR, ..index(week, ORDINARY) };
            all.extend([vec![index(main, ORDINARY), smooth_week], vec![index(week, QUICK)]]);
        }
        if let Some(hour) = hour {
            all.push(vec![index(hour, STEADY)]);
            all.extend((main > hour).then(|| vec![index(hour, STEADY), blurred(main, ORDINARY)]));
        }
        all.into_iter().map(Self).collect()
    }

    /// 1 where there is no season.
    pub fn longest_period(&self) -> usize {
        self.0.iter().map(|index| index.period as usize).max().unwrap_or(1)
    }

    pub fn shapes(&self, course: Course) -> Shapes {
        let mut shapes = Shapes::default();
        for index in self.0.iter().filter(|index| index.period as usize <= course.filled.len()) {
            let left = if shapes.0.is_empty() {
                Cow::Borrowed(course.filled)
            } else {
                shapes.removed_from(course.filled).into()
            };
            shapes.0.push(index.shape(Course { filled: &left, ..course }));
        }
        shapes
    }
}

impl Index {
    /// The first period has no earlier one, and holds its own departures, so that the filters start level.
    fn shape(self, Course { observed, filled, clock }: Course) -> Shape {
        let (period, departures) = (self.period as usize, self.departures(filled));
        let (mut means, mut counts) = (vec![0.0; period], vec![0.0; period]);
        let (mut values, mut place) = (vec![0.0; clock.len()], 0);
        for (row, value) in values.iter_mut().enumerate() {
            // A division for each row would take most of the time.
            let follows = row > 0 && clock[row] == clock[row - 1] + 1 && place + 1 < period;
            place = if follows { place + 1 } else { (clock[row] % self.period) as usize };
            *value = if row < period { departures[row] } else { means[place] };
            if row < departures.len() && !observed[row].is_nan() {
                counts[place] += 1.0;
                means[place] += (departures[row] - means[place]) * self.gain.max(1.0 / counts[place]);
            }
        }
        Shape { period, delay: if self.is_centred { period / 2 } else { self.blur as usize }, values }
    }

    /// Each value less the mean of the period around it.
    fn departures(self, values: &[f64]) -> Vec<f64> {
        let (blur, rows) = (self.blur as usize, values.len());
        // Summed from the first value, so that a large offset costs no precision.
        let mut sums = vec![0.0; rows + 1];
        for row in 0..rows {
            sums[row + 1] = sums[row] + (values[row] - values[0]);
        }
        let mut departures: Vec<f64> = values.iter().map(|value| value - values[0]).collect();
        for (row, departure) in departures.iter_mut().enumerate().filter(|_| blur > 0) {
            let (first, end) = (row.saturating_sub(blur), rows.min(row + blur + 1));
            *departure = (sums[end] - sums[first]) / (end - first) as f64;
        }
        let period = self.period as usize;
        let means: Vec<f64> = sums
            .iter()
            .zip(&sums[period..])
            .map(|(before, after)| (after - before) * (1.0 / period as f64))
            .collect();
        if !self.is_centred {
            departures.iter_mut().for_each(|departure| *departure -= means[0]);
            return departures;
        }
        // At either end the means go on in a line, or a trend would pass for a season.
        let last = means.len() - 1;
        let (early, late) = (last.min(period / 2), last.min(period));
        let slopes = [
            (means[early] - means[0]) / early.max(1) as f64,
            (means[last] - means[last - late]) / late.max(1) as f64,
        ];
        let mean_from = |first: isize| match first {
            ..0 => means[0] + slopes[0] * first as f64,
            _ if first as usize > last => means[last] + slopes[1] * (first as usize - last) as f64,
            _ => means[first as usize],
        };
        for (departure, row) in departures.iter_mut().zip(0..) {
            // An even period has no middle row, so two means that lie one row apart are averaged.
            *departure -=
                0.5 * (mean_from(row - period as isize / 2) + mean_from(row - (period as isize - 1) / 2));
        }
        departures
    }
}

impl Shapes {
    pub fn add(&mut self, other: &Self, weight: f64) {
        for Shape { period, delay, values } in &other.0 {
            let place = self
                .0
                .iter()
                .position(|own| (own.period, own.delay) == (*period, *delay))
                .unwrap_or_else(|| {
                    self.0.push(Shape { period: *period, delay: *delay, values: vec![0.0; values.len()] });
                    self.0.len() - 1
                });
            self.0[place].values.iter_mut().zip(values).for_each(|(sum, value)| *sum += weight * value);
        }
    }

    pub fn removed_from(&self, values: &[f64]) -> Vec<f64> {
        let mut left = values.to_vec();
        for shape in &self.0 {
            left.iter_mut().zip(&shape.values).for_each(|(value, index)| *value -= index);
        }
        left
    }

    /// For each of `rows` rows, the mean of the indices over the period up to it. That is level, and not season.
    pub fn means(&self, rows: usize) -> Vec<f64> {
        let mut means = vec![0.0; rows];
        for Shape { period, values, .. } in &self.0 {
            let (mut sum, share) = (0.0, 1.0 / *period as f64);
            for row in *period..rows {
                sum += values[row] - values[row - period];
                means[row] += sum * share;
            }
        }
        means
    }

    /// Adds what the season was expected to add, `step` rows earlier, to rows that lie `stride` apart from `first` on.
    /// A history of `rows` rows has nothing later than its last row to hide.
    pub fn add_expected(&self, first: usize, stride: usize, step: usize, rows: usize, out: &mut [f64]) {
        for Shape { period, delay, values } in &self.0 {
            // A row's index rests on the same place one period earlier.
            let back = (step + delay - 1) / period * period;
            for (turn, out) in out.iter_mut().enumerate() {
                let row = first + turn * stride;
                let known = if row + 1 >= rows + step { row } else { row.saturating_sub(back) };
                *out += if known < *period { 0.0 } else { values.get(known).copied().unwrap_or(0.0) };
            }
        }
    }
}

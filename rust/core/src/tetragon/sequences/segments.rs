//! Cuts the past into segments, measures their distances, and weighs each as a guess at the next.

use super::columns::{Columns, NEAREST};
use crate::Result;
use crate::distance::{Adjustment, Rows, distances_to, pairwise};
use crate::tetragon::options::choices::{Expansion, Form, OWN_SEASON, Setting};
use crate::tetragon::series::history::MAX_COMPARED;
use crate::tetragon::series::past::Past;
use crate::threads::Job;

/// The most that a sequence is scaled up or down to match the latest.
const MAX_GAIN: f64 = 100.0;
/// Distances below this are rounding error, so among them the newer segment wins.
const NEGLIGIBLE: f64 = 1e-6;

/// The segments whose weighted average is the forecast.
pub struct Segments {
    pub starts: Vec<usize>,
    /// They add up to 1.
    pub weights: Vec<f64>,
    pub join: Join,
}

/// How a segment is joined on to the end of the series.
#[derive(Clone, Copy)]
pub enum Join {
    /// Its differences of this order are summed up from the last values.
    Integrated { order: usize },
    /// It is moved by the share of its gap to the present that lasted among the segments themselves.
    Carried {
        /// The values before a segment whose mean is its level.
        level_len: usize,
        /// Whether every segment has a whole season before it.
        seasonal: bool,
        /// Whether levels differ by a factor rather than an amount.
        scaled: bool,
    },
}

impl Segments {
    /// The segments of `reach` steps under `setting`; `None` if the past is too short for any.
    pub fn find(
        past: &Past,
        setting: &Setting,
        reach: usize,
        columns: &Columns,
        job: &Job,
    ) -> Result<Option<Self>> {
        job.check()?;
        match setting.expansion {
            Expansion::Continuation => Ok(continuation(past, setting, reach, columns)),
            Expansion::Centrality => centrality(past, setting, reach, columns, job),
        }
    }
}

/// Starts that lie a whole number of strides before the origin.
#[derive(Clone, Copy)]
struct Starts {
    first: usize,
    stride: usize,
    count: usize,
}

impl Starts {
    /// The newest `most` from `earliest` on that have `reach` values before the origin.
    fn new(past: &Past, earliest: usize, reach: usize, stride: usize, most: usize) -> Option<Self> {
        let last = past.origin().checked_sub(reach.next_multiple_of(stride))?;
        let count = (last.checked_sub(earliest)? / stride + 1).min(most);
        Some(Self { first: last - (count - 1) * stride, stride, count })
    }

    fn get(self, index: usize) -> usize {
        self.first + index * self.stride
    }

    /// The `length` values before each start.
    fn sequences_before(self, values: &[f64], length: usize) -> Rows<'_> {
        Rows::new(&values[self.first - length..self.get(self.count - 1)], length, self.stride)
    }
}

fn continuation(past: &Past, setting: &Setting, reach: usize, columns: &Columns) -> Option<Segments> {
    // Without a trend the other forms already compare the values themselves.
    let order = if setting.form == Form::Differenced { past.order().max(1) } else { 0 };
    let room = past.origin().checked_sub(reach + order)?;
    let length = setting.seq_len.min(room / 2).max(1);
    let seasonal = order == 0 && past.season > 1 && room >= 2 * past.season;
    let earliest = (length + order).max(if seasonal { past.season } else { 0 });
    let every = |stride| Starts::new(past, earliest, reach, stride, MAX_COMPARED);
    let stride = if setting.stride == OWN_SEASON { past.season } else { setting.stride };
    let starts = every(stride).or_else(|| every(1))?;

    let form = if setting.form == Form::Scaled && !past.one_signed { Form::Centred } else { setting.form };
    let latest_mean = past.mean_before(past.origin(), length);
    let adjust = |end| adjustment(form, past.mean_before(end, length), latest_mean, past.zero);
    let (values, own) = (past.differenced(order), adjust(past.origin()));
    let latest: Vec<f64> = values[past.origin() - length..].iter().map(|value| value - own.shift).collect();
    let adjustments: Vec<Adjustment> = (0..starts.count).map(|index| adjust(starts.get(index))).collect();
    let rows = starts.sequences_before(values, length);
    let distances = distances_to(setting.method, &latest, rows, &adjustments, MAX_GAIN * past.bound());

    let (starts, distances) = nearest(past, starts, &distances, reach);
    let level_len = if past.season > 1 { length.min(past.season) } else { length };
    let carried = Join::Carried { level_len, seasonal, scaled: form == Form::Scaled };
    let join = if order > 0 { Join::Integrated { order } } else { carried };
    Some(Segments { starts, weights: columns.continuation(setting.distr, &distances), join })
}

fn adjustment(form: Form, mean: f64, latest_mean: f64, zero: f64) -> Adjustment {
    match form {
        Form::Differenced => Adjustment::NONE,
        Form::Level => Adjustment { shift: zero, gain: 1.0 },
        Form::Centred => Adjustment { shift: mean, gain: 1.0 },
        Form::Scaled => {
            let gain = ((latest_mean - zero).abs() + NEGLIGIBLE) / ((mean - zero).abs() + NEGLIGIBLE);
            Adjustment { shift: zero, gain: gain.clamp(1.0 / MAX_GAIN, MAX_GAIN) }
        }
    }
}

/// The starts and distances of the `NEAREST` segments, nearest first.
///
/// Series drift, so the oldest segment counts as twice as far as it is. Segments that are mostly
/// filled-in gaps serve only if there are no others.
fn nearest(past: &Past, starts: Starts, distances: &[f64], reach: usize) -> (Vec<usize>, Vec<f64>) {
    // Positive numbers sort as their bits do, and the lowest bits make room for the index.
    const INDEX: u64 = MAX_COMPARED.next_power_of_two() as u64 - 1;
    let per_index = 1.0 / starts.count as f64;
    let key = |(index, distance): (usize, &f64)| {
        let age = (starts.count - 1 - index) as f64 * per_index;
        ((distance + NEGLIGIBLE) * (1.0 + age)).to_bits() & !INDEX | index as u64
    };
    let start = |key: &u64| starts.get((key & INDEX) as usize);
    let real = |key: &u64| !past.mostly_filled(start(key)..start(key) + reach);
    let mut keys: Vec<u64> = distances.iter().enumerate().map(key).collect();
    if past.has_gaps() && keys.iter().any(real) {
        keys.retain(real);
    }
    if keys.len() > NEAREST {
        keys.select_nth_unstable(NEAREST);
        keys.truncate(NEAREST);
    }
    keys.sort_unstable();
    keys.iter().map(|key| (start(key), f64::from_bits(key & !INDEX))).unzip()
}

fn centrality(
    past: &Past,
    setting: &Setting,
    reach: usize,
    columns: &Columns,
    job: &Job,
) -> Result<Option<Segments>> {
    let order = past.order();
    let length = setting.seq_len.min((past.origin() - order) / 2).max(1);
    let Some(starts) = Starts::new(past, order, reach, length, NEAREST) else { return Ok(None) };
    // Some metrics depend on where 0 is, so undifferenced values get their own 0 back.
    let zero = if order == 0 { past.zero } else { 0.0 };
    let span = &past.differenced(order)[starts.first..][..starts.count * length];
    let values: Vec<f64> = span.iter().map(|value| value - zero).collect();
    let mut matrix = vec![0.0; starts.count * starts.count];
    pairwise(setting.method, Rows::new(&values, length, length), None, &mut matrix, job)?;
    Ok(Some(Segments {
        starts: (0..starts.count).map(|index| starts.get(index)).collect(),
        weights: columns.centrality(setting.distr, &mut matrix, starts.count)?,
        join: Join::Integrated { order },
    }))
}

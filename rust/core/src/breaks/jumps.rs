//! How far a series jumps at each row, beyond what it does at the same place in the seasons around.
//!
//! A jump of some `width` is the mean of that many rows from a row on, less the mean of as many before. Taking off
//! the usual jump there removes the season and the trend at once, and a break disturbs only the rows beside it.

use super::cycles::Cycles;
use crate::simd::vectorised;
use crate::stats::{order_statistic, spacing, within};
use std::ops::Range;

/// Each width is this many times the one before.
pub const WIDTH_FACTOR: usize = 3;
/// The noise is read off this quantile of the surprises' sizes, so breaks may disturb all the rest.
const NOISE_QUANTILE: f64 = 0.7;
/// Where that quantile lies for normal jumps, in their standard deviations. A jump near the usual ones has a
/// surprise of 0, so this is less than for plain normal values.
const NORMAL_QUANTILE: f64 = 0.85;
const SAMPLED_ROWS: usize = 500;
/// The latest rows are this part of all, or so many if those are more.
const LATEST_PART: usize = 3;
const LATEST_ROWS: usize = 250;

/// The square root evens out the noise of counts, and half of that of sizes, and it is safe at 0.
pub fn stabilised(mut values: Vec<f64>, never_negative: bool) -> Vec<f64> {
    if never_negative {
        vectorised(
            #[inline(always)]
            || values.iter_mut().for_each(|value| *value = value.sqrt()),
        );
    }
    values
}

/// The two middle ones of four values. A value between them is usual, so two wild ones among five do no harm.
#[inline(always)]
pub fn usual_range([a, b, c, d]: [f64; 4]) -> [f64; 2] {
    let (one, other) = (larger(smaller(a, b), smaller(c, d)), smaller(larger(a, b), larger(c, d)));
    [smaller(one, other), larger(one, other)]
}

// Unlike `f64::min` and `max`, these are one instruction each.
#[inline(always)]
fn smaller(one: f64, other: f64) -> f64 {
    if one < other { one } else { other }
}

#[inline(always)]
fn larger(one: f64, other: f64) -> f64 {
    if one > other { one } else { other }
}

/// The four seasons, of `whole` ones, that season `own` is compared with: the latest before it, or else the next.
/// `None` stands for a flat season, which makes up the number.
pub fn other_seasons(own: usize, whole: usize) -> [Option<usize>; 4] {
    let mut others = (0..own.min(whole)).rev().chain(own + 1..whole);
    match [others.next(), others.next(), others.next(), others.next()] {
        [one, None, ..] => [one, one, None, None],
        [one, two, None, _] => [one, one, two, two],
        more => more,
    }
}

pub struct Jumps {
    pub width: usize,
    /// The rows between a jump and those that it is compared with.
    pub stride: usize,
    /// The jump at row `width`, and at each later row that has `width` rows from it on.
    sizes: Vec<f64>,
    /// By row. NaN where there is no jump, or its row is a hole.
    pub surprises: Vec<f64>,
}

impl Jumps {
    /// `values` is `observed`, stabilised and with no holes. It has at least twice `width` rows.
    pub fn new(values: &[f64], observed: &[f64], width: usize, cycles: &Cycles) -> Self {
        let (stride, surprises) = (cycles.stride(2 * width), vec![f64::NAN; values.len()]);
        let mut jumps = Self { width, stride, sizes: sizes(values, width), surprises };
        jumps.compare(0..jumps.sizes.len(), observed);
        jumps
    }

    /// The jumps of the next width, in the same memory.
    pub fn widen(&mut self, observed: &[f64], cycles: &Cycles) {
        widen(&mut self.sizes, self.width);
        self.width *= WIDTH_FACTOR;
        self.stride = cycles.stride(2 * self.width);
        self.surprises[..self.width].fill(f64::NAN);
        self.surprises[self.width + self.sizes.len()..].fill(f64::NAN);
        self.compare(0..self.sizes.len(), observed);
    }

    pub fn size(&self, row: usize) -> Option<f64> {
        self.sizes.get(row.checked_sub(self.width)?).copied()
    }

    /// The part of the jump at `row` that other seasons have too.
    pub fn usual(&self, row: usize) -> f64 {
        self.sizes[row - self.width] - self.surprises[row]
    }

    /// Sets aside the jumps that reach over a level shift at `edge`.
    pub fn set_aside(&mut self, edge: usize) {
        let rows = edge.saturating_sub(self.width - 1)..(edge + self.width).min(self.surprises.len());
        self.surprises[rows].fill(f64::NAN);
    }

    /// Takes in a change of `values` in `rows`.
    pub fn refresh(&mut self, values: &[f64], observed: &[f64], rows: Range<usize>) {
        let places = rows.start.saturating_sub(2 * self.width)..rows.end.min(self.sizes.len());
        let fresh = sizes(&values[places.start..places.end + 2 * self.width - 1], self.width);
        self.sizes[places.clone()].copy_from_slice(&fresh);
        self.compare(places, observed);
    }

    /// The standard deviation of an ordinary jump: in all rows, or in the latest if the series has grown rougher.
    pub fn noise(&self, values: &[f64]) -> f64 {
        let (end, all) =
            (self.width + self.sizes.len(), self.noise_in(values, self.width..self.width + self.sizes.len()));
        let latest = LATEST_ROWS.max(self.sizes.len() / LATEST_PART);
        if self.sizes.len() <= latest {
            return all;
        }
        Some(self.noise_in(values, end - latest..end))
            .filter(|noise| noise.is_finite())
            .map_or(all, |noise| noise.max(all))
    }

    /// Rows that rest at 0, as nights do, say nothing of it.
    fn noise_in(&self, values: &[f64], rows: Range<usize>) -> f64 {
        let every = spacing(rows.len(), SAMPLED_ROWS);
        let rows = rows.step_by(every);
        let active = rows.filter(|&row| values[row] != 0.0 || self.sizes[row - self.width] != 0.0);

        let mut sample = Vec::with_capacity(self.sizes.len().min(2 * SAMPLED_ROWS));
        sample.extend(active.map(|row| self.surprises[row].abs()).filter(|size| !size.is_nan()));
        order_statistic(&mut sample, NOISE_QUANTILE).map_or(f64::INFINITY, |size| size / NORMAL_QUANTILE)
    }

    /// Whether no surprise is over `fence` times the noise. Counting is much faster than finding the noise.
    pub fn is_calm(&self, fence: f64) -> bool {
        vectorised(
            #[inline(always)]
            || {
                let bits = |surprise: &f64| larger(surprise.abs(), 0.0).to_bits() as i64;
                let largest = f64::from_bits(self.surprises.iter().map(bits).fold(0, i64::max) as u64);
                let least_quantile = NORMAL_QUANTILE * largest / fence;
                let above = self.surprises.iter().filter(|surprise| surprise.abs() >= least_quantile).count();
                above as f64 > (1.0 - NOISE_QUANTILE) * self.sizes.len() as f64
            },
        )
    }

    /// Works out the surprises of these `places` among the sizes.
    fn compare(&mut self, places: Range<usize>, observed: &[f64]) {
        let Self { width, stride, ref sizes, ref mut surprises } = *self;
        let whole = sizes.len() / stride;
        let flat = vec![0.0; if whole <= 4 { stride.min(places.len()) } else { 0 }];
        let mut start = places.start;
        while start < places.end {
            let (season, place) = (start / stride, start % stride);
            // From the fifth season on, each is compared with the four before it, so one loop serves them all.
            let end = if season >= 4 { places.end } else { places.end.min((season + 1) * stride) };
            let others = other_seasons(season, whole).map(|other| {
                &other.map_or(&flat[..], |other| &sizes[other * stride + place..])[..end - start]
            });
            let rows = start + width..end + width;
            subtract_usual(&sizes[start..end], others, &observed[rows.clone()], &mut surprises[rows]);
            start = end;
        }
    }
}

fn subtract_usual(own: &[f64], others: [&[f64]; 4], observed: &[f64], surprises: &mut [f64]) {
    vectorised(
        #[inline(always)]
        || {
            let len = surprises.len();
            let (own, observed) = (&own[..len], &observed[..len]);
            let (a, b, c, d) = (&others[0][..len], &others[1][..len], &others[2][..len], &others[3][..len]);
            for at in 0..len {
                let usual = within(own[at], usual_range([a[at], b[at], c[at], d[at]]));
                // The last part passes a hole's NaN on.
                surprises[at] = own[at] - usual + 0.0 * observed[at];
            }
        },
    );
}

/// Sums are built from sums a third as wide. Running sums would lose all precision after one vast value.
fn sizes(values: &[f64], width: usize) -> Vec<f64> {
    let mut sizes: Vec<f64> = values[1..].iter().zip(values).map(|(after, before)| after - before).collect();
    let mut narrower = 1;
    while narrower < width {
        widen(&mut sizes, narrower);
        narrower *= WIDTH_FACTOR;
    }
    sizes
}

/// Turns the jumps of `width` rows into those of three times as many, which are sums of five of them.
fn widen(sizes: &mut Vec<f64>, width: usize) {
    const BLOCK: usize = 64;
    let len = sizes.len() - 4 * width;
    vectorised(
        #[inline(always)]
        || {
            let mut block = [0.0; BLOCK];
            for first in (0..len).step_by(BLOCK) {
                let block = &mut block[..BLOCK.min(len - first)];
                let part = |index: usize| &sizes[first + index * width..][..block.len()];
                let (a, b, c, d, e) = (part(0), part(1), part(2), part(3), part(4));
                for at in 0..block.len() {
                    block[at] = c[at] + (a[at] + e[at] + 2.0 * (b[at] + d[at])) * (1.0 / 3.0);
                }
                sizes[first..][..block.len()].copy_from_slice(block);
            }
        },
    );
    sizes.truncate(len);
}

//! A single-precision design matrix, stored the way its Gram product reads it.

use super::gram::Gram;
use super::lines::{self, ZERO, on_lines};
use super::path::Products;
use super::weights::effective_rows;
use crate::buffer::{Buffer, LANES, Line};
use crate::simd::vectorised;
use pulp::Simd;
use std::cell::RefCell;
use std::ops::Range;

/// Columns lie in panels of `LANES`. Within a panel, each row is one cache line.
pub struct Design {
    rows: usize,
    /// The lines of a panel: the rows, padded to whole tiles.
    height: usize,
    columns: usize,
    lines: Buffer<Line>,
}

/// Makes a design, column by column.
pub struct Appender {
    design: Design,
    /// The open panel, column by column.
    staged: Buffer<Line>,
}

impl Appender {
    pub fn new(rows: usize, capacity: usize) -> Self {
        let design = Design::new(rows, capacity);
        Self { staged: Buffer::new(design.height), design }
    }

    pub fn finish(mut self) -> Design {
        self.flush();
        self.design
    }

    /// A new column, a value for each row, to be written.
    pub fn column(&mut self) -> &mut [f32] {
        let (lane, tiles) = (self.design.columns % LANES, self.design.height / LANES);
        if lane == 0 {
            self.flush();
        }

        self.design.columns += 1;
        &mut bytemuck::cast_slice_mut(&mut self.staged[lane * tiles..][..tiles])[..self.design.rows]
    }

    pub fn push(&mut self, values: impl Iterator<Item = f32>) {
        self.column().iter_mut().zip(values).for_each(|(out, value)| *out = value);
    }

    fn flush(&mut self) {
        if self.design.columns == 0 {
            return;
        }
        let (last, height) = (self.design.columns - 1, self.design.height);
        self.staged[(last % LANES + 1) * (height / LANES)..].fill(ZERO);
        let (staged, panel) = (&*self.staged, &mut self.design.lines[last / LANES * height..][..height]);
        on_lines!(|_simd: S, staged: &'a [Line], panel: &'a mut [Line]| {
            let tiles = staged.len() / LANES;
            for (at, tile) in panel.as_chunks_mut::<LANES>().0.iter_mut().enumerate() {
                lines::transpose::<S>(&staged[at..], tiles, tile);
            }
        });
    }
}

impl Design {
    /// Has no columns yet, and room for `capacity`.
    fn new(rows: usize, capacity: usize) -> Self {
        let height = rows.next_multiple_of(LANES);
        Self { rows, height, columns: 0, lines: Buffer::new(height * capacity.div_ceil(LANES)) }
    }

    /// From a matrix in C order.
    pub fn from_rows(values: &[f64], columns: usize) -> Self {
        let mut design = Self::new(values.len() / columns, columns);
        design.columns = columns;
        let (lines, height) = (&mut *design.lines, design.height);
        vectorised(
            #[inline(always)]
            || {
                for (row, values) in values.chunks_exact(columns).enumerate() {
                    let (whole, rest) = values.as_chunks::<LANES>();
                    for (panel, values) in whole.iter().enumerate() {
                        lines[panel * height + row] = Line(std::array::from_fn(|lane| values[lane] as f32));
                    }
                    if !rest.is_empty() {
                        lines[whole.len() * height + row] = Line(std::array::from_fn(|lane| {
                            rest.get(lane).map_or(0.0, |&value| value as f32)
                        }));
                    }
                }
            },
        );
        design
    }

    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The number of columns, padded with columns of zeros to whole panels.
    pub fn width(&self) -> usize {
        self.columns.next_multiple_of(LANES)
    }

    #[inline(always)]
    pub(super) fn panel(&self, index: usize) -> &[Line] {
        &self.lines[index * self.height..][..self.rows]
    }

    pub fn column(&self, index: usize) -> impl Iterator<Item = f32> {
        self.panel(index / LANES).iter().map(move |line| line.0[index % LANES])
    }

    /// Writes the combination of the columns with these coefficients, for the given rows.
    pub fn combine(&self, coefficients: &[f32], rows: Range<usize>, out: &mut [f32]) {
        let design = self;
        on_lines!(|simd: S,
                   design: &'a Design,
                   coefficients: &'a [f32],
                   rows: Range<usize>,
                   out: &'a mut [f32]| {
            let mut lanes = [ZERO; LANES];
            for (first, out) in rows.step_by(LANES).zip(out.chunks_mut(LANES)) {
                let mut sums = [ZERO; LANES];
                for (index, factors) in coefficients.as_chunks::<LANES>().0.iter().enumerate() {
                    for (sum, line) in sums.iter_mut().zip(&design.panel(index)[first..]) {
                        *sum =
                            lines::add_scaled(simd, sum, 1.0, &lines::product(simd, line, &Line(*factors)));
                    }
                }
                let mut total = ZERO;
                lines::transpose::<S>(&sums, 1, &mut lanes);
                for lane in &lanes {
                    total = lines::add_scaled(simd, &total, 1.0, lane);
                }
                out.copy_from_slice(&total.0[..out.len()]);
            }
        });
    }

    /// The `COUNT` least values of each column, rising, and its `COUNT` greatest, falling.
    pub fn extremes<const COUNT: usize>(&self) -> Vec<[[f32; COUNT]; 2]> {
        let mut extremes = Vec::with_capacity(self.width());
        for index in 0..self.width() / LANES {
            let mut ends = [[Line([f32::INFINITY; LANES]); COUNT], [Line([f32::NEG_INFINITY; LANES]); COUNT]];
            let [least, greatest] = &mut ends;
            keep_extremes(self.panel(index), least, greatest);
            extremes.extend((0..LANES).map(|lane| ends.map(|lines| lines.map(|line| line.0[lane]))));
        }
        extremes
    }

    /// Takes the weighted mean out of each of the first `width` columns, and returns those means.
    pub fn centre(&mut self, weights: &[f32], width: usize) -> Vec<f32> {
        let mut all_means = vec![0.0; width];
        let share = (effective_rows(weights) as f32).max(1e-30).recip();
        let (design, means) = (self, &mut all_means[..]);
        on_lines!(|simd: S, design: &'a mut Design, weights: &'a [f32], share: f32, means: &'a mut [f32]| {
            for (index, means) in means.as_chunks_mut::<LANES>().0.iter_mut().enumerate() {
                let panel = &mut design.lines[index * design.height..][..design.rows];
                let mean =
                    lines::add_scaled(simd, &ZERO, share, &weighted_sum::<S, false>(simd, panel, weights));
                for line in panel {
                    *line = lines::add_scaled(simd, line, -1.0, &mean);
                }
                *means = mean.0;
            }
        });
        all_means
    }

    /// The weighted products of all pairs of columns, over the given rows.
    pub fn gram(&self, weights: &[f32], rows: Range<usize>) -> Gram {
        Gram::of(self, self.width(), weights, std::iter::once(rows))
    }

    /// The same products, each column of them computed only when it is asked for.
    pub fn lazy_gram<'a>(&'a self, weights: &'a [f32]) -> impl Products + 'a {
        let mut diagonal = vec![0.0; self.width()];
        self.column_sums(weights, true, &mut diagonal);
        LazyGram { design: self, weights, diagonal, first: RefCell::default() }
    }

    /// For each column, the sum over the rows of a factor times its value, or its square.
    fn column_sums(&self, factors: &[f32], squared: bool, out: &mut [f32]) {
        let design = self;
        on_lines!(|simd: S, design: &'a Design, factors: &'a [f32], squared: bool, out: &'a mut [f32]| {
            for (index, out) in out.as_chunks_mut::<LANES>().0.iter_mut().enumerate() {
                *out = match squared {
                    true => weighted_sum::<S, true>(simd, design.panel(index), factors).0,
                    false => weighted_sum::<S, false>(simd, design.panel(index), factors).0,
                };
            }
        });
    }
}

/// Inserts each row into the sorted `least` and `greatest`, lane by lane.
fn keep_extremes(panel: &[Line], least: &mut [Line], greatest: &mut [Line]) {
    on_lines!(|simd: S, panel: &'a [Line], least: &'a mut [Line], greatest: &'a mut [Line]| {
        for line in panel {
            let (mut low, mut high) = (*line, *line);
            for (least, greatest) in least.iter_mut().zip(&mut *greatest) {
                (*least, low) = (lines::least(simd, least, &low), lines::greatest(simd, least, &low));
                (*greatest, high) =
                    (lines::greatest(simd, greatest, &high), lines::least(simd, greatest, &high));
            }
        }
    });
}

#[inline(always)]
fn weighted_sum<S: Simd, const SQUARED: bool>(simd: S, panel: &[Line], factors: &[f32]) -> Line {
    const STREAMS: usize = 4;
    let ((panel, last_lines), (factors, last_factors)) =
        (panel.as_chunks::<STREAMS>(), factors.as_chunks::<STREAMS>());
    let mut sums = [ZERO; STREAMS];
    for (lines, factors) in panel.iter().zip(factors) {
        for stream in 0..STREAMS {
            sums[stream] = add_row::<S, SQUARED>(simd, &sums[stream], factors[stream], &lines[stream]);
        }
    }
    let mut total = ZERO;
    for (line, &factor) in last_lines.iter().zip(last_factors) {
        total = add_row::<S, SQUARED>(simd, &total, factor, line);
    }
    for sum in &sums {
        total = lines::add_scaled(simd, &total, 1.0, sum);
    }
    total
}

#[inline(always)]
fn add_row<S: Simd, const SQUARED: bool>(simd: S, sum: &Line, factor: f32, line: &Line) -> Line {
    lines::add_scaled(simd, sum, factor, &if SQUARED { lines::product(simd, line, line) } else { *line })
}

struct LazyGram<'a> {
    design: &'a Design,
    weights: &'a [f32],
    diagonal: Vec<f32>,
    /// The first few columns asked for, which a path that starts afresh asks for again.
    first: RefCell<Vec<(usize, Vec<f32>)>>,
}

impl Products for LazyGram<'_> {
    fn diagonal(&self) -> &[f32] {
        &self.diagonal
    }

    fn write_column(&self, index: usize, out: &mut [f32]) {
        /// The target, an opening of two terms, and the two that test it.
        const KEPT_COLUMNS: usize = 5;
        let mut first = self.first.borrow_mut();
        if let Some((_, known)) = first.iter().find(|(known, _)| *known == index) {
            return out.copy_from_slice(known);
        }
        let weighted: Vec<f32> =
            self.design.column(index).zip(self.weights).map(|(value, weight)| value * weight).collect();
        self.design.column_sums(&weighted, false, out);
        if first.len() < KEPT_COLUMNS {
            first.push((index, out.to_vec()));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_column_has_its_own_extremes() {
        let design = Design::from_rows(&[3.0, 0.0, 1.0, 0.0, 4.0, 9.0, 2.0, 0.0], 2);
        assert_eq!(design.extremes::<2>()[..2], [[[1.0, 2.0], [4.0, 3.0]], [[0.0, 0.0], [9.0, 0.0]]]);
    }
}

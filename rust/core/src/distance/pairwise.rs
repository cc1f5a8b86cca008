//! The full matrix of distances, in blocks that fit the cache and are shared among threads.

use super::Metric;
use super::strip::{self, Adjustment, LANES, Lanes, Rows};
use super::tile::{Measure, Tile};
use crate::threads::Job;
use crate::{Error, Result, simd};
use rayon::prelude::*;
use std::ops::Range;

/// Rows in a tile: with two vectors each, their totals fill the registers of AVX2.
const TILE: usize = 6;
/// The side of a block: a multiple of `TILE` and of `LANES`.
const BLOCK: usize = 96;
/// Sums of squares of larger values overflow.
const MAX_SIZE: f64 = 1e140;

/// Writes the distance from each row of `left` to each of `right` (or of `left` again), row by row.
pub fn pairwise(
    metric: Metric,
    left: Rows<'_>,
    right: Option<Rows<'_>>,
    out: &mut [f64],
    job: &Job,
) -> Result<()> {
    let symmetric = right.is_none();
    let bounds = [left.bound(), right.map_or(0.0, |rows| rows.bound())];
    if !bounds.iter().all(|bound| *bound <= MAX_SIZE) {
        return Err(Error::Data(format!(
            "the rows hold NaN, infinity or a value beyond {MAX_SIZE:e}: fill, drop or scale those values"
        )));
    }
    let right = right.unwrap_or(left);
    assert!(left.strip_len() == right.strip_len() && out.len() == left.count() * right.count());
    let (measure, tiles, strips) =
        (Measure::new(metric, bounds[0].max(bounds[1])), tiles(left, metric), strips(right));
    let matrix = Matrix { cells: out.as_mut_ptr(), width: right.count() };
    let across = right.count().div_ceil(BLOCK);
    let blocks = (0..left.count().div_ceil(BLOCK) * across).into_par_iter();
    let new_block = || vec![[Lanes::ZERO; TILE]; BLOCK / TILE * right.count().min(BLOCK).div_ceil(LANES)];
    blocks.try_for_each_init(new_block, |block, index| {
        let span = |index: usize, count: usize| index * BLOCK..count.min((index + 1) * BLOCK);
        let (rows, columns) = (span(index / across, left.count()), span(index % across, right.count()));
        if symmetric && columns.start > rows.start {
            return Ok(());
        }
        let tiles = &tiles[rows.start / TILE..rows.end.div_ceil(TILE)];
        let strips = strips[columns.start / LANES * right.strip_len()..].chunks(right.strip_len());
        for (strip, out) in strips.zip(block.chunks_mut(BLOCK / TILE)) {
            job.check()?;
            measure.apply(tiles, strip, out);
        }
        // SAFETY: blocks lie within `out` and do not overlap. Each is visited once, and one above
        // the diagonal of a symmetric matrix is written only by the visit to its mirror image.
        unsafe { matrix.write(block.as_flattened(), &rows, &columns, symmetric && columns != rows) };
        Ok(())
    })
}

/// The last tile repeats the last row.
fn tiles(rows: Rows<'_>, metric: Metric) -> Vec<Tile<'_, TILE>> {
    let tile = |first: usize| {
        let rows = std::array::from_fn(|row| rows.row((first + row).min(rows.count() - 1)));
        Tile { rows, norms: if metric.needs_norms() { rows.map(strip::norm) } else { [0.0; TILE] } }
    };
    (0..rows.count()).step_by(TILE).map(tile).collect()
}

fn strips(rows: Rows<'_>) -> Vec<Lanes> {
    let mut strips = vec![Lanes::ZERO; rows.count().div_ceil(LANES) * rows.strip_len()];
    strips.par_chunks_mut(rows.strip_len()).with_min_len(BLOCK / LANES).enumerate().for_each(
        |(index, strip)| {
            rows.pack(index * LANES, &[Adjustment::NONE; LANES], strip);
        },
    );
    strips
}

/// A matrix whose blocks several threads write at once.
struct Matrix {
    cells: *mut f64,
    width: usize,
}

// SAFETY: the only access is `unsafe`, and leaves it to the caller to keep threads apart.
unsafe impl Sync for Matrix {}

impl Matrix {
    /// Copies `block`, which holds `BLOCK` rows for one strip after another, to its place and, if
    /// `mirrored`, to its mirror image.
    ///
    /// # Safety
    /// Those cells lie within the matrix, and nothing else refers to them meanwhile.
    unsafe fn write(&self, block: &[Lanes], rows: &Range<usize>, columns: &Range<usize>, mirrored: bool) {
        let cells = |row: usize, span: &Range<usize>| {
            // SAFETY: as the caller promises; and each slice is dropped before the next is made.
            unsafe {
                std::slice::from_raw_parts_mut(self.cells.add(row * self.width + span.start), span.len())
            }
        };
        let strips = block.as_chunks::<BLOCK>().0;
        simd::vectorised(
            #[inline(always)]
            || {
                for (index, row) in rows.clone().enumerate() {
                    let (whole, rest) = cells(row, columns).as_chunks_mut::<LANES>();
                    whole.iter_mut().zip(strips).for_each(|(cells, strip)| *cells = strip[index].0);
                    if !rest.is_empty() {
                        rest.copy_from_slice(&strips[whole.len()][index].0[..rest.len()]);
                    }
                }
                for (index, column) in columns.clone().enumerate().filter(|_| mirrored) {
                    for (cell, lanes) in cells(column, rows).iter_mut().zip(&strips[index / LANES]) {
                        *cell = lanes.0[index % LANES];
                    }
                }
            },
        );
    }
}

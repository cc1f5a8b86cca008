//! Arithmetic on cache lines of single-precision values.
//!
//! Left to itself the compiler vectorises such loops across lines, with slow gathers.

use crate::buffer::{LANES, Line};
use pulp::Simd;

pub const ZERO: Line = Line([0.0; LANES]);

#[inline(always)]
fn zip<S: Simd>(left: &Line, right: &Line, each: impl Fn(S::f32s, S::f32s) -> S::f32s) -> Line {
    let mut out = ZERO;
    let pairs = S::as_simd_f32s(&left.0).0.iter().zip(S::as_simd_f32s(&right.0).0);
    for (out, (&left, &right)) in S::as_mut_simd_f32s(&mut out.0).0.iter_mut().zip(pairs) {
        *out = each(left, right);
    }
    out
}

#[inline(always)]
pub fn product<S: Simd>(simd: S, left: &Line, right: &Line) -> Line {
    zip::<S>(
        left,
        right,
        #[inline(always)]
        |left, right| simd.mul_f32s(left, right),
    )
}

#[inline(always)]
pub fn least<S: Simd>(simd: S, left: &Line, right: &Line) -> Line {
    zip::<S>(
        left,
        right,
        #[inline(always)]
        |left, right| simd.min_f32s(left, right),
    )
}

#[inline(always)]
pub fn greatest<S: Simd>(simd: S, left: &Line, right: &Line) -> Line {
    zip::<S>(
        left,
        right,
        #[inline(always)]
        |left, right| simd.max_f32s(left, right),
    )
}

/// `sums + factor × values`.
#[inline(always)]
pub fn add_scaled<S: Simd>(simd: S, sums: &Line, factor: f32, values: &Line) -> Line {
    let factor = simd.splat_f32s(factor);
    zip::<S>(
        sums,
        values,
        #[inline(always)]
        |sum, value| simd.mul_add_e_f32s(factor, value, sum),
    )
}

/// Adds each row times its factor to `sums`, whose length is whole lines.
#[inline(always)]
pub fn add_rows<'a, S: Simd>(
    simd: S,
    sums: &mut [f32],
    rows: impl Iterator<Item = (f32, &'a [f32])> + Clone,
) {
    // A few lines at a time stay in registers through all the rows.
    #[inline(always)]
    fn block<'a, S: Simd, const LINES: usize>(
        simd: S,
        sums: &mut [[f32; LANES]; LINES],
        first: usize,
        rows: impl Iterator<Item = (f32, &'a [f32])>,
    ) {
        let mut held: [Line; LINES] = std::array::from_fn(|at| Line(sums[at]));
        for (factor, row) in rows {
            let row = &row.as_chunks::<LANES>().0[first..first + LINES];
            for at in 0..LINES {
                held[at] = add_scaled(simd, &held[at], factor, &Line(row[at]));
            }
        }
        (0..LINES).for_each(|at| sums[at] = held[at].0);
    }
    let (blocks, rest) = sums.as_chunks_mut::<LANES>().0.as_chunks_mut::<4>();
    for (at, sums) in blocks.iter_mut().enumerate() {
        block(simd, sums, 4 * at, rows.clone());
    }
    for (at, sums) in rest.iter_mut().enumerate() {
        block(simd, std::array::from_mut(sums), 4 * blocks.len() + at, rows.clone());
    }
}

#[cfg(target_arch = "x86_64")]
#[inline(always)]
fn transpose_by_eights(simd: pulp::x86::V3, lines: &[Line], spacing: usize, out: &mut [Line; LANES]) {
    use std::arch::x86_64::__m256;
    let (avx, old) = (simd.avx, bytemuck::cast_slice::<_, [__m256; 2]>(lines));
    let new = bytemuck::cast_mut::<_, [[__m256; 2]; LANES]>(out);
    for (down, across) in [(0, 0), (0, 1), (1, 0), (1, 1)] {
        let mut rows = [old[0][0]; 8];
        for at in 0..8 {
            rows[at] = old[(8 * down + at) * spacing][across];
        }
        // Two shuffles transpose each block of four by four, and the last swaps the blocks.
        for _ in 0..2 {
            let before = rows;
            for at in [0, 1, 4, 5] {
                let out = at / 4 * 4 + at % 4 * 2;
                rows[out] = avx._mm256_unpacklo_ps(before[at], before[at + 2]);
                rows[out + 1] = avx._mm256_unpackhi_ps(before[at], before[at + 2]);
            }
        }
        for at in 0..4 {
            new[8 * across + at][down] = avx._mm256_permute2f128_ps::<0x20>(rows[at], rows[at + 4]);
            new[8 * across + at + 4][down] = avx._mm256_permute2f128_ps::<0x31>(rows[at], rows[at + 4]);
        }
    }
}

/// Writes the transpose of the tile whose lines lie `spacing` apart in `lines`. A tile that is
/// passed by value costs more to copy than to transpose.
#[inline(always)]
pub fn transpose<S: Simd>(lines: &[Line], spacing: usize, out: &mut [Line; LANES]) {
    #[cfg(target_arch = "x86_64")]
    if S::F32_LANES >= 8
        && let Some(simd) = pulp::x86::V3::try_new()
    {
        return transpose_by_eights(simd, lines, spacing, out);
    }
    for (row, line) in out.iter_mut().enumerate() {
        line.0 = std::array::from_fn(|lane| lines[lane * spacing].0[row]);
    }
}

/// Runs a block on the active SIMD path, with that path's token and type under the given names.
macro_rules! on_lines {
    (|$simd:ident: $kind:ident, $($name:ident: $type:ty),*| $body:block) => {{
        struct Kernel<'a> {
            $($name: $type),*
        }
        impl<'a> pulp::WithSimd for Kernel<'a> {
            type Output = ();

            #[inline(always)]
            fn with_simd<$kind: pulp::Simd>(self, $simd: $kind) {
                let Self { $($name),* } = self;
                $body
            }
        }
        $crate::simd::dispatch(Kernel { $($name),* })
    }};
}
pub(super) use on_lines;

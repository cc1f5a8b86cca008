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

#[inline(always)]
pub fn transposed<S: Simd>(mut tile: [Line; LANES]) -> [Line; LANES] {
    #[cfg(target_arch = "x86_64")]
    if S::F32_LANES == LANES
        && let Some(simd) = pulp::x86::V4::try_new()
    {
        use bytemuck::cast;
        // Four perfect shuffles of the 256 values swap the two halves of each index.
        let halves = [0, 8].map(|half| {
            cast(std::array::from_fn::<u32, LANES, _>(|at| (half + at / 2 + at % 2 * LANES) as u32))
        });
        for _ in 0..4 {
            let old = tile;
            for at in 0..LANES {
                let (left, right) = (cast(old[at / 2]), cast(old[at / 2 + LANES / 2]));
                tile[at] = cast(simd.avx512f._mm512_permutex2var_ps(left, halves[at % 2], right));
            }
        }
        return tile;
    }
    let old = tile;
    for (row, line) in tile.iter_mut().enumerate() {
        line.0 = std::array::from_fn(|lane| old[lane].0[row]);
    }
    tile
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

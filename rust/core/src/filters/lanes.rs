//! Arithmetic on a value for each of the filters that run side by side.
//!
//! It uses no fused multiply-add, and so gives the same bits on every instruction set.

use bytemuck::{Pod, Zeroable, cast_slice, cast_slice_mut};
use pulp::Simd;
use std::ops::{Add, Mul, Sub};

pub const WIDTH: usize = 16;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
struct Aligned([f32; WIDTH]);

#[derive(Clone, Copy)]
pub struct Lanes<S> {
    simd: S,
    values: Aligned,
}

impl<S: Simd> Lanes<S> {
    #[inline(always)]
    pub fn new(simd: S, values: [f32; WIDTH]) -> Self {
        Self { simd, values: Aligned(values) }
    }

    /// The same value in every lane.
    #[inline(always)]
    pub fn all(self, value: f32) -> Self {
        self.zip(
            self,
            #[inline(always)]
            |_, _| self.simd.splat_f32s(value),
        )
    }

    #[inline(always)]
    pub fn abs(self) -> Self {
        self.zip(
            self,
            #[inline(always)]
            |value, _| self.simd.abs_f32s(value),
        )
    }

    #[inline(always)]
    pub fn values(self) -> [f32; WIDTH] {
        self.values.0
    }

    #[inline(always)]
    fn zip(mut self, other: Self, each: impl Fn(S::f32s, S::f32s) -> S::f32s) -> Self {
        let own: &mut [S::f32s] = cast_slice_mut(std::slice::from_mut(&mut self.values));
        let other: &[S::f32s] = cast_slice(std::slice::from_ref(&other.values));
        for at in 0..own.len() {
            own[at] = each(own[at], other[at]);
        }
        self
    }
}

macro_rules! operator {
    ($trait:ident, $method:ident, $instruction:ident) => {
        impl<S: Simd> $trait for Lanes<S> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                self.zip(
                    other,
                    #[inline(always)]
                    |one, other| self.simd.$instruction(one, other),
                )
            }
        }

        impl<S: Simd> $trait<f32> for Lanes<S> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: f32) -> Self {
                self.$method(self.all(other))
            }
        }
    };
}

operator!(Add, add, add_f32s);
operator!(Sub, sub, sub_f32s);
operator!(Mul, mul, mul_f32s);

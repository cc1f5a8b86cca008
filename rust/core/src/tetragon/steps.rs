//! Arithmetic on several steps of a forecast at once, which compiles to SIMD code.

use std::ops::{Add, AddAssign, Div, Mul, Sub};

pub const WIDTH: usize = 8;

#[derive(Clone, Copy)]
pub struct Steps(pub [f64; WIDTH]);

impl Steps {
    pub const ZERO: Self = Self([0.0; WIDTH]);

    #[inline(always)]
    pub fn from_fn(value: impl Fn(usize) -> f64) -> Self {
        let mut steps = Self::ZERO;
        for lane in 0..WIDTH {
            steps.0[lane] = value(lane);
        }
        steps
    }

    /// The first `WIDTH` of `values`.
    #[inline(always)]
    pub fn load(values: &[f64]) -> Self {
        Self(*values.first_chunk().expect("the values are padded"))
    }

    #[inline(always)]
    pub fn abs(self) -> Self {
        Self::from_fn(|lane| self.0[lane].abs())
    }

    /// Limited to the range from 0 to 1.
    #[inline(always)]
    pub fn share(self) -> Self {
        Self::from_fn(|lane| self.0[lane].clamp(0.0, 1.0))
    }
}

impl From<f64> for Steps {
    #[inline(always)]
    fn from(value: f64) -> Self {
        Self([value; WIDTH])
    }
}

macro_rules! lanewise {
    ($($operator:ident::$method:ident),+) => {$(
        impl<T: Into<Steps>> $operator<T> for Steps {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: T) -> Self {
                let other = other.into();
                Self::from_fn(|lane| self.0[lane].$method(other.0[lane]))
            }
        }
    )+};
}

lanewise!(Add::add, Sub::sub, Mul::mul, Div::div);

impl AddAssign for Steps {
    #[inline(always)]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

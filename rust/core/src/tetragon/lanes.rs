//! Arithmetic on several steps of a forecast at once, which compiles to SIMD code.

use std::ops::{Add, AddAssign, Div, Mul, Sub};

/// One vector of AVX2. It divides most seasons, so few lanes are wasted.
pub const WIDTH: usize = 4;

#[derive(Clone, Copy)]
pub struct Lanes(pub [f64; WIDTH]);

impl Lanes {
    pub const ZERO: Self = Self([0.0; WIDTH]);

    #[inline(always)]
    pub fn from_fn(value: impl Fn(usize) -> f64) -> Self {
        let mut lanes = Self::ZERO;
        for lane in 0..WIDTH {
            lanes.0[lane] = value(lane);
        }
        lanes
    }

    /// `WIDTH` values from `first` on.
    #[inline(always)]
    pub fn load(values: &[f64], first: usize) -> Self {
        Self(*values[first..first + WIDTH].first_chunk().expect("the values are padded"))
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

impl From<f64> for Lanes {
    #[inline(always)]
    fn from(value: f64) -> Self {
        Self([value; WIDTH])
    }
}

macro_rules! lanewise {
    ($($operator:ident::$method:ident),+) => {$(
        impl<T: Into<Lanes>> $operator<T> for Lanes {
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

impl AddAssign for Lanes {
    #[inline(always)]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

//! A change of level and size.

/// `value × factor + offset`, with a factor of 0 or more.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Affine {
    pub factor: f64,
    pub offset: f64,
}

impl Affine {
    pub const IDENTITY: Self = Self { factor: 1.0, offset: 0.0 };

    #[inline(always)]
    pub fn apply(self, value: f64) -> f64 {
        value * self.factor + self.offset
    }

    /// The value that `apply` turns into this one.
    #[inline(always)]
    pub fn undo(self, value: f64) -> f64 {
        (value - self.offset) / self.factor
    }

    /// This change, and then `next`.
    pub fn then(self, next: Self) -> Self {
        Self { factor: self.factor * next.factor, offset: next.apply(self.offset) }
    }
}

//! Statistics that the algorithms share.

mod affine;
mod seasonality;
mod summaries;

pub use affine::Affine;
pub use seasonality::*;
pub use summaries::*;

//! A regression with the errors of exponential smoothing. In: a target and terms. Out: shrunk coefficients.
//!
//! `response` puts the target on the scale of a `link`, where a `Whitening` makes its errors independent.
//! `design` and `products` run the terms through that filter, which gives the `evidence`. `solver` turns that into
//! coefficients, by the priors of `shrinkage`.

mod design;
mod evidence;
pub mod link;
mod products;
mod response;
mod shrinkage;
mod solver;

pub use design::Design;
pub use evidence::{Estimate, Evidence};
pub use response::{Link, Response, are_amounts};
pub use shrinkage::{
    CoefficientPrior, GroupVariance, PanelPrior, Posterior, SWEEPS, VARIANCE_INFLATION, free_share, grouped,
    own_share,
};
pub use solver::solve;

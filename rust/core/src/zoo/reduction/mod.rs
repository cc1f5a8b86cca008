//! From candidates to sparse models. In: a block of situations and its candidates. Out: a `Draft` for each.
//!
//! `block.rs` reads as the method does. Scouts shortlist the candidates and name those worth multiplying.
//! A pilot fit weighs the rows. Forward paths run on the Gram matrices of neighbouring situations, and
//! their mean counts as far as it beats the baseline on the latest rows. That is distilled to a few terms.

mod block;
mod draft;
mod ensemble;
mod limits;
mod paths;
mod pilot;
mod problem;
mod scouting;
mod shares;

pub use block::Reduction;
pub use draft::{Draft, ModelKind};

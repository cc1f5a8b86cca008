//! Linear models: the kernels that the Zoo and ChronoEpilogi share.

pub mod least_squares;

pub mod design;
pub mod gram;
pub mod path;
pub mod products;
pub mod weights;

pub mod glm;

pub mod moments;

pub mod partial;

pub mod tails;

pub(crate) mod lines;
pub mod triangle;

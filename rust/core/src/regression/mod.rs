//! Linear models: the kernels that the Zoo and ChronoEpilogi share.

pub mod least_squares;

pub mod products;

//! The numeric core of tercet. Nothing here knows about Python.

pub mod breaks;
pub mod buffer;
pub mod calendar;
pub mod distribution;
pub mod hierarchy;
mod holes;
pub mod saved;
pub mod stats;

pub mod chronoepilogi;

pub mod distance;

mod elementary;

pub mod error;

pub mod features;
pub mod filters;
pub mod naive;

mod named;
mod order;

pub mod panel;

pub mod regression;

pub mod sampling;

pub mod simd;

pub mod storage;

pub mod tetragon;

pub mod threads;

pub mod time;

pub mod zoo;

pub use error::{Error, Result};

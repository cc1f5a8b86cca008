//! The numeric core of tercet. Nothing here knows about Python.

pub mod buffer;

pub mod chronoepilogi;

pub mod error;

pub mod features;

pub mod panel;

pub mod regression;

pub mod simd;

pub mod storage;

pub mod threads;

pub mod time;

pub mod zoo;

pub use error::{Error, Result};

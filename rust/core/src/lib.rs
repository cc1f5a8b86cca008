//! The numeric core of tercet. Nothing here knows about Python.

pub mod breaks;
pub mod buffer;
pub mod calendar;
pub mod distribution;
pub mod hierarchy;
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
pub fn tune(name: &str, default: f64) -> f64 {
    static ALL: std::sync::LazyLock<Vec<(String, f64)>> = std::sync::LazyLock::new(|| {
        let text = std::env::var("TUNE").unwrap_or_default();
        text.split(',')
            .filter_map(|pair| pair.split_once('='))
            .map(|(k, v)| (k.to_string(), v.parse().unwrap()))
            .collect()
    });
    ALL.iter().find(|(k, _)| k == name).map_or(default, |(_, v)| *v)
}
pub fn on(name: &str) -> bool {
    tune(name, 0.0) != 0.0
}

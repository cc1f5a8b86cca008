//! `tercet._core`: arrays in, arrays out. Each module registers its own names.

mod allocator;
mod backtest;

mod call;
mod distance;
mod distribution;
mod features;
mod hierarchy;
mod sampling;
mod tetragon;
mod text;

mod chronoepilogi;

mod panel;

mod regression;

mod zoo;

use pyo3::prelude::*;

/// The SIMD path in use, and all that this CPU supports.
#[pyfunction]
fn simd_paths() -> (&'static str, Vec<&'static str>) {
    let supported = tercet_core::simd::supported().into_iter().map(|(name, _)| name).collect();
    (tercet_core::simd::active().0, supported)
}

// `call::run` relies on the GIL to keep a fork away from its locks.
#[pymodule(gil_used = true)]
fn _core(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    module.add_function(wrap_pyfunction!(simd_paths, module)?)?;
    backtest::register(module)?;
    panel::register(module)?;
    regression::register(module)?;
    chronoepilogi::register(module)?;
    features::register(module)?;
    zoo::register(module)?;
    distance::register(module)?;
    distribution::register(module)?;
    hierarchy::register(module)?;
    text::register(module)?;
    sampling::register(module)?;
    tetragon::register(module)?;
    Ok(())
}

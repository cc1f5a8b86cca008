//! The instruction set that every kernel runs on, chosen once at run time.

use pulp::Arch;
use std::sync::LazyLock;

/// The paths that this CPU supports, slowest first.
pub fn supported() -> Vec<(&'static str, Arch)> {
    #[cfg(target_arch = "x86_64")]
    let vector = [
        ("avx2", pulp::x86::V3::try_new().map(Arch::V3)),
        ("avx512", pulp::x86::V4::try_new().map(Arch::V4)),
    ];
    #[cfg(not(target_arch = "x86_64"))]
    let vector = [("native", Some(Arch::new()))];
    let vector = vector.into_iter().filter_map(|(name, arch)| Some((name, arch?)));
    std::iter::once(("portable", Arch::Scalar)).chain(vector).collect()
}

/// The fastest path, unless `TERCET_SIMD` names another supported one.
pub fn active() -> (&'static str, Arch) {
    static ACTIVE: LazyLock<(&'static str, Arch)> = LazyLock::new(|| {
        let (paths, wanted) = (supported(), std::env::var("TERCET_SIMD").unwrap_or_default());
        *paths.iter().find(|(name, _)| *name == wanted).unwrap_or(&paths[paths.len() - 1])
    });
    *ACTIVE
}

/// Runs a kernel on the active path.
#[inline(always)]
pub fn dispatch<K: pulp::WithSimd>(kernel: K) -> K::Output {
    active().1.dispatch(kernel)
}

/// Runs plain loops, compiled for the active path.
///
/// Mark the closure and all that it calls `#[inline(always)]`, or the compiler builds them for the
/// baseline instruction set. `dispatch` would take a closure too, but behind a shim that is not inlined.
#[inline(always)]
pub fn vectorised<T>(loops: impl FnOnce() -> T) -> T {
    dispatch(loops)
}

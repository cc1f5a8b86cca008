use std::collections::HashMap;
use std::sync::LazyLock;
pub fn get(name: &str, default: f64) -> f64 {
    static MAP: LazyLock<HashMap<String, f64>> = LazyLock::new(|| {
        let text = std::env::var("TUNE").unwrap_or_default();
        text.split(',')
            .filter_map(|p| p.split_once('='))
            .map(|(k, v)| (k.to_string(), v.parse().unwrap()))
            .collect()
    });
    MAP.get(name).copied().unwrap_or(default)
}
macro_rules! tune {
    ($name:literal, $default:expr) => {{
        static V: std::sync::LazyLock<f64> =
            std::sync::LazyLock::new(|| $crate::zoo::tune::get($name, $default));
        *V
    }};
}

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
static LAPS: std::sync::Mutex<std::collections::BTreeMap<&'static str, f64>> =
    std::sync::Mutex::new(std::collections::BTreeMap::new());
pub fn lap(name: &'static str) {
    thread_local!(static LAST: std::cell::Cell<std::time::Instant> = std::cell::Cell::new(std::time::Instant::now()));
    if tune!("laps", 0.0) == 0.0 {
        return;
    }
    let now = std::time::Instant::now();
    let mut laps = LAPS.lock().unwrap();
    *laps.entry(name).or_default() += (now - LAST.replace(now)).as_secs_f64();
    if name == "z" {
        let total: f64 = laps.iter().filter(|l| *l.0 != "-").map(|l| l.1).sum();
        std::fs::write(
            "/tmp/laps",
            laps.iter()
                .filter(|l| *l.0 != "-" && *l.1 > 0.005 * total)
                .map(|(k, v)| format!("{k} {:.0}  ", 100.0 * v / total))
                .collect::<String>()
                + "\n",
        )
        .unwrap();
    }
}

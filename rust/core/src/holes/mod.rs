//! Values for holes. A target's are filled `forward`, as no row may know a later one. A predictor may be read on both
//! sides of a hole, so `bridging` joins them.

mod bridging;
mod forward;

pub use bridging::{bridged, carried_on, short_hole};
pub use forward::{LEVEL_ROWS, Spans, fill, filled};

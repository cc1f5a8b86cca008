//! Tables about a fitted zoo: its terms, explanations, fitted values and anomalies.

mod describe;
mod explain;
mod replay;
mod table;

pub use describe::Grouping;
pub use table::{Column, Table, in_order};

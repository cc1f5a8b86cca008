//! Tables about a fitted zoo: its terms and effects, explanations, fitted values and anomalies.

mod anomalies;
mod by_column;
mod by_term;
mod describe;
mod response;
mod shares;
mod table;

pub use anomalies::Alerting;
pub use shares::Grouping;
pub use table::{Cells, Table, in_order};

use crate::Result;
use crate::panel::Panel;
use crate::threads::Job;
use crate::zoo::model::Zoo;
use table::Heading;

/// One table from the rows that `fill` gives for each series.
fn for_each_series(
    panel: &Panel,
    headings: &[Heading],
    job: &Job,
    fill: impl Fn(&mut Table, usize) -> Result<()> + Sync,
) -> Result<Table> {
    let one = |index: usize| {
        let mut table = Table::new(headings);
        fill(&mut table, index).map(|()| table)
    };
    Ok(Table::joined(headings, Zoo::each_series(panel, job, one)?))
}

//! From a table's rows to a panel. A `Request` goes in, and a `Built` comes out.
//!
//! The rows are `sorted` by series and time, and their `spacing` gives the grid. A `plan` then places each
//! series on it, and `fill` writes the values: stored history first, then `data`, then `future`.

mod aggregate;
mod assemble;
mod checks;
mod coverage;
mod fill;
mod periods;
mod place;
mod plan;
mod request;
mod rows;
mod sales;
mod sentinels;
mod sorted;
mod spacing;
mod totals;
mod unit;

pub use aggregate::Aggregate;
pub use assemble::{Built, Skipped};
pub use coverage::Coverage;
pub use request::{MissingRows, Request, Whole};
pub use rows::{Column, NO_SERIES, Numbers, Rows, Stamps};
pub use spacing::Spacing;

use super::Schema;
use crate::Result;
use crate::threads::Job;
use plan::Plan;
use request::Tables;
use sorted::Strays;

pub fn build(request: &Request, job: &Job) -> Result<Built> {
    let mut tables = request.tables()?;
    job.check()?;
    let mut schema = request.schema.clone();
    if let Some(clues) = &request.clues {
        schema.grid = Spacing::of(request, clues, &tables)?.grid(clues, request.skip)?;
    }
    let strays = match &mut tables.data {
        Some(data) => data.leave_out_closed_times(&schema.grid)?,
        None => None,
    };
    let mut built = build_on_grid(request, &schema, &tables, job)?;
    if let (true, Some(data)) = (request.merge && !built.skipped.is_empty(), &mut tables.data) {
        // Faulty rows must not cost a series the history that it has.
        for skipped in &built.skipped {
            data.forget(skipped.id);
        }
        built = Built { skipped: built.skipped, ..build_on_grid(request, &schema, &tables, job)? };
    }
    built.notices.extend(strays.map(|strays| stray_notice(&strays, request, &schema)));
    Ok(built)
}

fn build_on_grid(request: &Request, schema: &Schema, tables: &Tables, job: &Job) -> Result<Built> {
    let mut plan = Plan::new(request, schema, tables, job)?;
    checks::leave_out_far_rows(&mut plan);
    plan.find_end();
    if request.clues.is_some() {
        sales::Evidence::of(&plan).refuse_export(request)?;
    }
    periods::survey(&mut plan);
    plan.lay_out();
    checks::check_size(&plan)?;
    let filled = fill::fill(&plan, job)?;
    assemble::assemble(plan, filled)
}

fn stray_notice(strays: &Strays, request: &Request, schema: &Schema) -> String {
    let others =
        if strays.count > 1 { format!(", and so are {} more", strays.count - 1) } else { String::new() };
    format!(
        "the row of {} for {} is left out{others}, as the other rows keep to other times of the week ({})",
        schema.label(&request.names[strays.id], None),
        schema.grid.stamp_text(strays.stamp),
        schema.grid.describe()
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::panel::testing::Table;

    const BLANK: f64 = f64::NAN;

    fn built(request: &Request) -> Built {
        build(request, &Job::default()).unwrap()
    }

    #[test]
    fn a_launch_is_forecast_for_the_stamps_of_the_others() {
        let panel = Table::of(&[&[1.0, 2.0, 3.0], &[BLANK]]).panel(2);
        assert!(panel.is_launch(1) && !panel.is_launch(0));
        assert_eq!((panel.origin(1), panel.steps(1)), (2, 1..3));
    }

    #[test]
    fn excluded_rows_are_blank_but_the_steps_follow_them() {
        let table = Table::of(&[&[1.0, 2.0, 0.0, 0.0]]);
        let mut request = table.request(2);
        request.data.as_mut().unwrap().excluded = Some(&[false, false, true, true]);
        let panel = built(&request).panel;
        assert_eq!((panel.series(0).target, panel.steps(0)), (&[1.0, 2.0][..], 3..5));
    }

    #[test]
    fn merged_rows_add_and_correct_and_a_blank_loses_nothing() {
        let stored = Table::of(&[&[1.0, 2.0, 3.0], &[7.0]]).panel(1);
        let rows = Table { stamps: vec![0, 1, 3], ..Table::of(&[&[BLANK, 5.0, 4.0]]) };
        let request =
            Request { history: Some(&stored), merge: true, names: stored.names.clone(), ..rows.request(1) };
        let panel = built(&request).panel;
        assert_eq!((panel.series(0).target, panel.series(1).target), (&[1.0, 5.0, 3.0, 4.0][..], &[7.0][..]));
    }

    #[test]
    fn a_series_whose_new_rows_are_skipped_keeps_its_history() {
        let stored = Table::of(&[&[1.0, 2.0]]).panel(1);
        let rows = Table { stamps: vec![2], ..Table::of(&[&[f64::INFINITY]]) };
        let built = built(&Request { history: Some(&stored), merge: true, skip: true, ..rows.request(1) });
        assert_eq!((built.panel.series(0).target, built.skipped.len()), (&[1.0, 2.0][..], 1));
    }
}

//! From a table's rows to a panel. A `Request` goes in, and a `Built` comes out.
//!
//! The rows are `sorted` by series and time, and their `spacing` gives the grid. A `plan` then places each
//! series on it, and `fill` writes the values: stored history first, then `data`, then `future`.

mod aggregate;
mod assemble;
mod checks;
mod coverage;
mod fill;
mod lines;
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
mod unsold;

pub use aggregate::Aggregate;
pub use assemble::{Built, Skipped};
pub use coverage::Coverage;
pub use request::{MissingRows, Request, Whole};
pub use rows::{Column, NO_SERIES, Numbers, Rows, Stamps};
pub use sentinels::{is_code, without_codes};
pub use sorted::{Instants, instants};
pub use spacing::Spacing;

use super::Schema;
use crate::Result;
use crate::threads::Job;
use plan::Plan;
use request::Tables;
use sorted::{Sorted, Strays};

pub fn build(request: &Request, job: &Job) -> Result<Built> {
    let mut tables = request.tables()?;
    job.check()?;
    let mut schema = request.schema.clone();
    if let Some(clues) = &request.clues {
        schema.grid = Spacing::of(request, clues, &tables)?.grid(clues, request.skip)?;
    }
    let mut notices = Vec::new();
    if let Some(data) = &mut tables.data {
        let strays = data.leave_out_closed_times(&schema.grid, Sorted::has_target)?;
        notices.extend(strays.map(|strays| stray_notice(&strays, request, &schema)));
    }
    if let Some(future) = &mut tables.future {
        let strays = future.leave_out_closed_times(&schema.grid, |_, _| true)?;
        notices
            .extend(strays.map(|strays| format!("in future, {}", stray_notice(&strays, request, &schema))));
    }
    let mut built = build_on_grid(request, &schema, &tables, job)?;
    built.notices.extend(notices);
    Ok(built)
}

fn build_on_grid(request: &Request, schema: &Schema, tables: &Tables, job: &Job) -> Result<Built> {
    let mut plan = Plan::new(request, schema, tables, job)?;
    let far_rows = checks::check_far_rows(&mut plan);
    plan.find_end();
    if request.clues.is_some() {
        sales::Evidence::of(&plan).refuse_export(request)?;
    }
    periods::survey(&mut plan);
    plan.lay_out();
    checks::check_size(&plan)?;
    let mut filled = fill::fill(&plan, job)?;
    unsold::hold_predictors(&plan, &mut filled.values);
    let mut built = assemble::assemble(plan, filled)?;
    built.notices.extend(far_rows);
    Ok(built)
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
}

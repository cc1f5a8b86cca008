//! How readings cover the periods that `aggregate=` gathers them into. A sum over a part of a period
//! would look like a sudden fall.

use super::aggregate::Aggregate;
use super::lines;
use super::plan::Plan;
use super::request::MissingRows;
use super::unit::{Absent, Periods, Unit};
use crate::panel::Readings;
use crate::time::{DAY, Grid, SECOND, WEEK};
use std::cell::LazyCell;
use std::collections::HashMap;
use std::sync::Arc;

/// This many equal gaps in a row are a step of their own, and not absent readings.
const OWN_STEP_GAPS: usize = 4;

/// Settles `Unit::periods`.
pub(super) fn survey(plan: &mut Plan) {
    for (id, found) in all_periods(plan).into_iter().enumerate() {
        match found {
            Ok(periods) => plan.units[id].periods = periods,
            Err(reason) => plan.units[id] = Unit::faulty(reason, plan.units[id].history.clone()),
        }
    }
}

/// Those of each id, or the reason why its rows cannot be used.
fn all_periods(plan: &Plan) -> Vec<Result<Option<Arc<Periods>>, String>> {
    let (request, grid) = (plan.request, &plan.schema.grid);
    let Some(data) = plan.data.filter(|_| grid.has_bins()) else { return Vec::new() };
    let (all_stamps, mut by_end) = (LazyCell::new(|| shared_readings(plan)), HashMap::new());
    // The partial periods of the whole table, as far as an id has reported.
    let mut of_table = |id: usize| match request.whole {
        Some(whole) => whole.partial,
        None => *by_end.entry(request.reported(id)).or_insert_with_key(|end| {
            let stamps = all_stamps.as_ref()?;
            let count = stamps.partition_point(|&stamp| end.is_none_or(|end| stamp <= end));
            let (stamps, stored) = (&stamps[..count], &request.stored_stamps);
            let earlier = &stored[..stored.partition_point(|stamp| Some(stamp) < stamps.first())];
            let [first, last] = partial_periods(grid, stamps);
            Some([
                first,
                if earlier.is_empty() { last } else { partial_periods(grid, &[earlier, stamps].concat())[1] },
            ])
        }),
    };
    let mut all: Vec<Result<Option<Arc<Periods>>, String>> = Vec::with_capacity(plan.units.len());
    for (id, unit) in plan.units.iter().enumerate() {
        let (run, stored) =
            (data.run(id), plan.stored_entries(unit).first().and_then(|entry| entry.readings));
        // Most series of a panel have the stamps of the one before, and then all is alike but for stored rows.
        let is_alike = || {
            request.history.is_none()
                && data.run(id - 1) == run
                && request.reported(id - 1) == request.reported(id)
        };
        all.push(match all.last() {
            _ if unit.data.len() == 0 => Ok(None),
            Some(Ok(Some(before))) if is_alike() => Ok(Some(before.clone())),
            _ => match stored.and_then(|stored| continues_a_period(plan.grid_of(unit), stored, run[0])) {
                Some(reason) => Err(reason),
                None => Ok(Some(Arc::new(periods_of(plan, unit, run, stored, || of_table(id))))),
            },
        });
    }
    all
}

/// The readings that a stored period was made of are gone, so more cannot be added to it.
fn continues_a_period(grid: &Grid, stored: Readings, first: i64) -> Option<String> {
    let mut cursor = grid.cursor();
    let period = cursor.position(stored.last_period_from)?;
    if first <= stored.last_period_from || cursor.position(first) != Some(period) {
        return None;
    }
    Some(format!(
        "the rows start in the midst of the period {}, whose earlier rows were merged by aggregate= already: \
         pass all rows of that period again",
        grid.position_text(period)
    ))
}

fn periods_of(
    plan: &Plan,
    unit: &Unit,
    run: &[i64],
    stored: Option<Readings>,
    partial_of_table: impl FnOnce() -> Option<[Option<i64>; 2]>,
) -> Periods {
    let grid = plan.grid_of(unit);
    let groups: Vec<_> = unit.data.groups().collect();
    let (first, last) = (&groups[0], &groups[groups.len() - 1]);
    let mut periods = Periods::default();
    let mut per_period = stored.map_or(0, |stored| stored.per_period);
    let even = EvenReadings::of(grid, run);
    if let Some(even) = &even {
        periods.partial = even.partial_periods(grid);
        periods.weekly = even.grid.step_seconds().is_some_and(|step| step < (WEEK / SECOND) as f64);
        if plan.request.aggregate == Some(Aggregate::Sum) && even.positions.len() == run.len() {
            periods.absent = even.absent(unit, grid, plan.request.missing_rows);
        }
        if stored.is_none() {
            let mut counts: Vec<usize> = groups.iter().map(|group| group.rows.len()).collect();
            per_period = *counts.select_nth_unstable(groups.len() / 2).1;
        }
    } else if run.len() < per_period || groups.len() <= 2 {
        // Too few readings to show their own spacing are judged by the stored ones.
        periods.partial =
            [first, last].map(|group| Some(group.position).filter(|_| group.rows.len() < per_period));
    }
    // A series' own rows show how far the table goes only if they come at every step.
    if (even.is_none() || plan.request.absent_rows_are_zeros())
        && let Some([first, last]) = partial_of_table()
    {
        let own = if plan.request.absent_rows_are_zeros() { [None; 2] } else { periods.partial };
        periods.partial = [own[0].or(first), own[1].or(last)];
    }
    periods.readings = Some(Readings { last_period_from: run[last.rows.start], per_period });
    periods
}

/// The first and the last period of some distinct stamps, each if they cover only a part of it.
pub(super) fn partial_periods(grid: &Grid, stamps: &[i64]) -> [Option<i64>; 2] {
    match EvenReadings::of(grid, stamps) {
        Some(even) => even.partial_periods(grid),
        None => lines::partial_periods(grid, stamps),
    }
}

/// The distinct stamps of all series, where they are summed over periods.
pub(super) fn shared_readings(plan: &Plan) -> Option<Vec<i64>> {
    let data = plan.data?;
    if !plan.schema.grid.has_bins() || plan.request.aggregate != Some(Aggregate::Sum) {
        return None;
    }
    let is_new = |&id: &usize| id == 0 || data.run(id) != data.run(id - 1);
    Some(distinct((0..plan.units.len()).filter(is_new).flat_map(|id| data.run(id)).copied()))
}

pub(super) fn distinct(stamps: impl Iterator<Item = i64>) -> Vec<i64> {
    let mut stamps: Vec<i64> = stamps.collect();
    stamps.sort_unstable();
    stamps.dedup();
    stamps
}

/// Readings on a finer grid of their own.
struct EvenReadings {
    grid: Grid,
    /// Their distinct positions on it, of which there are several.
    positions: Vec<i64>,
}

impl EvenReadings {
    fn of(periods: &Grid, run: &[i64]) -> Option<Self> {
        let grid = periods.of_readings(run)?;
        let mut cursor = grid.cursor();
        let mut positions: Vec<i64> = run.iter().filter_map(|&stamp| cursor.position(stamp)).collect();
        positions.dedup();
        if positions.len() < 2 {
            return None;
        }
        Some(Self { grid, positions })
    }

    /// Whether the gap after a reading is one of several equal ones, as after a meter was set to a longer step.
    fn is_own_step(&self, reading: usize) -> bool {
        let gap = |reading: usize| self.positions[reading + 1] - self.positions[reading];
        let is_equal = |&other: &usize| gap(other) == gap(reading);
        let before = (0..reading).rev().take(OWN_STEP_GAPS).take_while(is_equal).count();
        let after = (reading..self.positions.len() - 1).take(OWN_STEP_GAPS).take_while(is_equal).count();
        before + after >= OWN_STEP_GAPS
    }

    fn partial_periods(&self, periods: &Grid) -> [Option<i64>; 2] {
        let step_after = |reading: usize| {
            if self.is_own_step(reading) { self.positions[reading + 1] - self.positions[reading] } else { 1 }
        };
        let (mut own, mut cursor) = (self.grid.cursor(), periods.cursor());
        let mut if_shared = |position: i64, beyond: i64| {
            let period = cursor.position(own.stamp(position))?;
            cursor.position(own.stamp(beyond)).filter(|&other| other == period)
        };
        let count = self.positions.len();
        let (first, last) = (self.positions[0], self.positions[count - 1]);
        [if_shared(first, first - step_after(0)), if_shared(last, last + step_after(count - 2))]
    }

    /// The readings that are absent from the periods that have any. There is a position for each of `unit`'s rows.
    fn absent(&self, unit: &Unit, periods: &Grid, meaning: Option<MissingRows>) -> Vec<Absent> {
        let mut absent = Vec::new();
        if meaning == Some(MissingRows::Zero) {
            return absent;
        }
        let (mut own, mut cursor, mut clock) = (self.grid.cursor(), periods.cursor(), self.grid.cursor());
        for group in unit.data.groups() {
            // A period that lacks far more readings than it has gets no sum, however many more.
            let most = absent.len() + 2 * group.rows.len();
            for reading in group.rows.start.saturating_sub(1)..group.rows.end.min(self.positions.len() - 1) {
                let (from, to) = (self.positions[reading], self.positions[reading + 1]);
                if to == from + 1 || self.is_own_step(reading) {
                    continue;
                }
                let open_days = [from, to].map(|position| clock.wall(position).div_euclid(DAY));
                for step in 1..(to - from).min(most.saturating_sub(absent.len()) as i64 + 1) {
                    let position = if reading < group.rows.start { to - step } else { from + step };
                    let stamp = own.stamp(position);
                    if cursor.position(stamp) != Some(group.position) {
                        break;
                    }
                    // Unless the user says otherwise, a whole day with no rows was a day of rest.
                    let in_open_day = open_days.contains(&clock.wall(position).div_euclid(DAY));
                    if meaning.is_some() || (in_open_day && self.grid.has_calendar()) {
                        absent.push(Absent { period: group.position, stamp });
                    }
                }
            }
        }
        absent
    }
}

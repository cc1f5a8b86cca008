//! The record of a grid, which is also how it shows in the header's JSON.

use crate::Result;
use crate::error::damaged;
use crate::time::{Axis, Grid, MonthDay, Opening, Snap, Zone};
use serde::{Deserialize, Serialize};

#[derive(Clone, Serialize, Deserialize)]
pub struct GridRecord {
    axis: AxisRecord,
    step: i64,
    phase: i64,
    snap: SnapRecord,
    zone: Option<String>,
    opening: Option<OpeningRecord>,
}

/// The last four are months, by the day that their stamps fall on.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum AxisRecord {
    Numbers,
    Elapsed,
    Wall,
    DayOfMonth { day: u8, time: i64 },
    FirstWorkday { time: i64 },
    LastWorkday { time: i64 },
    WeekdayOfMonth { week: u8, weekday: u8, time: i64 },
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum SnapRecord {
    Never,
    Near,
    Back,
    Forward,
}

#[derive(Clone, Serialize, Deserialize)]
struct OpeningRecord {
    steps_in_day: u32,
    open_steps: Vec<u32>,
}

impl GridRecord {
    pub fn of(grid: &Grid) -> Self {
        let axis = match grid.axis {
            Axis::Numbers => AxisRecord::Numbers,
            Axis::Elapsed => AxisRecord::Elapsed,
            Axis::Wall => AxisRecord::Wall,
            Axis::Months { day, time } => match day {
                MonthDay::Day(day) => AxisRecord::DayOfMonth { day, time },
                MonthDay::FirstWorkday => AxisRecord::FirstWorkday { time },
                MonthDay::LastWorkday => AxisRecord::LastWorkday { time },
                MonthDay::Weekday { week, weekday } => AxisRecord::WeekdayOfMonth { week, weekday, time },
            },
        };
        let snap = match grid.snap {
            Snap::Never => SnapRecord::Never,
            Snap::Near => SnapRecord::Near,
            Snap::Back => SnapRecord::Back,
            Snap::Forward => SnapRecord::Forward,
        };
        let opening = grid.opening.as_ref();
        let opening =
            opening.map(|hours| OpeningRecord { steps_in_day: hours.day, open_steps: hours.open.clone() });
        Self {
            axis,
            step: grid.step,
            phase: grid.phase,
            snap,
            zone: grid.zone.clone().map(String::from),
            opening,
        }
    }

    pub fn restore(self) -> Result<Grid> {
        let months = |day, time| Axis::Months { day, time };
        let axis = match self.axis {
            AxisRecord::Numbers => Axis::Numbers,
            AxisRecord::Elapsed => Axis::Elapsed,
            AxisRecord::Wall => Axis::Wall,
            AxisRecord::DayOfMonth { day, time } => months(MonthDay::Day(day), time),
            AxisRecord::FirstWorkday { time } => months(MonthDay::FirstWorkday, time),
            AxisRecord::LastWorkday { time } => months(MonthDay::LastWorkday, time),
            AxisRecord::WeekdayOfMonth { week, weekday, time } => {
                months(MonthDay::Weekday { week, weekday }, time)
            }
        };
        let snap = match self.snap {
            SnapRecord::Never => Snap::Never,
            SnapRecord::Near => Snap::Near,
            SnapRecord::Back => Snap::Back,
            SnapRecord::Forward => Snap::Forward,
        };
        let zone = self.zone.map(Zone::try_from).transpose().map_err(|cause| damaged(&cause.to_string()))?;
        let opening = self.opening.map(|hours| Opening::of(hours.steps_in_day, hours.open_steps));
        let grid = Grid { axis, step: self.step, phase: self.phase, snap, zone, opening };
        grid.validate()?;
        Ok(grid)
    }
}

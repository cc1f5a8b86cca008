//! The earlier rows that a row should be like: those at the same time of earlier weeks or years.

use crate::zoo::series::{History, Profile};

/// A row is compared with this many weeks,
const SEASONS: usize = 7;
/// or with this many years.
const YEARS: usize = 3;
/// With fewer weeks than this, the latest days of the same kind serve.
const LEAST_WEEKS: usize = 3;
/// Fewer rows than this show no level. A series with no season is compared with rows that lie so far apart.
const LEVEL_ROWS: usize = 7;

#[derive(Clone, Copy, PartialEq)]
enum Day {
    Working,
    Weekend,
    Holiday,
}

#[derive(Default)]
pub struct Likeness {
    /// The shortest season, or 1.
    pub season: usize,
    is_yearly: bool,
    /// For sub-daily data: each row's count of steps on the local clock, and its kind of day.
    clock: Vec<i64>,
    days: Vec<Day>,
}

#[derive(Clone, Copy, Default)]
struct Rows {
    rows: [usize; SEASONS],
    count: usize,
}

/// A row may be like either group.
pub struct LikeRows([Rows; 2]);

impl Likeness {
    pub fn of(history: &History, profile: &Profile) -> Self {
        let (grid, timeline, season) =
            (&history.schema.grid, &history.timeline, profile.seasons.main as usize);
        let is_yearly = season > 1 && grid.per_year().is_some_and(|year| year.round() as usize == season);
        let Some(per_day) = grid.per_day().filter(|&per_day| per_day > 1 && !grid.has_closed_times()) else {
            return Self { season, is_yearly, ..Self::default() };
        };
        let times = timeline.moments.iter().map(|at| i64::from(at.day) * per_day as i64 + i64::from(at.slot));
        let day = |row: usize| match (timeline.holidays.get(row), timeline.is_day_off(row)) {
            (Some(true), _) => Day::Holiday,
            (_, true) => Day::Weekend,
            _ => Day::Working,
        };
        Self {
            season: per_day,
            is_yearly,
            clock: times.collect(),
            days: (0..history.rows()).map(day).collect(),
        }
    }

    pub fn is_sub_daily(&self) -> bool {
        !self.clock.is_empty()
    }

    /// How many rows show a level: a day of sub-daily data, and else a few.
    pub fn level_rows(&self) -> usize {
        if self.is_yearly { LEVEL_ROWS } else { self.season.max(LEVEL_ROWS) }
    }

    /// The rows in one of so many parts of a day. It is 0 in daily and coarser data.
    pub fn part_of_a_day(&self, parts: usize) -> usize {
        if self.is_yearly { 0 } else { self.season / parts }
    }

    /// The row at the same time of day, about `lag` rows before `row`.
    pub fn earlier(&self, row: usize, lag: usize) -> Option<usize> {
        let guess = row.checked_sub(lag)?;
        let slip = self.clock.get(row).map_or(0, |time| time - lag as i64 - self.clock[guess]);
        guess.checked_add_signed(slip as isize).filter(|&earlier| earlier < row)
    }

    /// A holiday may be like its weekday, or like a day off.
    pub fn like_rows(&self, row: usize) -> LikeRows {
        let (none, lag) = (Rows::default(), if self.season > 1 { self.season } else { LEVEL_ROWS });
        let any_days = || self.latest(row, lag, |_| true);
        let Some(&day) = self.days.get(row) else { return LikeRows([any_days(), none]) };
        let like_days = || self.latest(row, lag, |other| (other == Day::Working) == (day == Day::Working));
        let weeks = self.latest(row, 7 * lag, |other| other != Day::Holiday);
        if weeks.count >= LEAST_WEEKS {
            return LikeRows([weeks, if day == Day::Holiday { like_days() } else { none }]);
        }
        let days = like_days();
        LikeRows([days, if days.count < LEAST_WEEKS { any_days() } else { none }])
    }

    /// The latest rows at the same place in a season of `lag` rows, on days that `is_like` accepts.
    fn latest(&self, row: usize, lag: usize, is_like: impl Fn(Day) -> bool) -> Rows {
        let earlier = (1..=SEASONS * SEASONS).map_while(|back| self.earlier(row, back * lag));
        let like = earlier.filter(|&other| self.days.get(other).is_none_or(|&day| is_like(day)));
        let mut rows = Rows::default();
        for other in like.take(if self.is_yearly { YEARS } else { SEASONS }) {
            rows.rows[rows.count] = other;
            rows.count += 1;
        }
        rows
    }
}

impl LikeRows {
    /// The range of their middle values, so that a fault in one of two seasons has no echo. NaN where there are none.
    pub fn middle(&self, all: &[f64]) -> [f64; 2] {
        let mut range = [f64::NAN; 2];
        for Rows { rows, count } in &self.0 {
            let (mut values, mut present) = ([0.0; SEASONS], 0);
            for &row in &rows[..*count] {
                values[present] = all[row];
                present += usize::from(!all[row].is_nan());
            }
            if present > 0 {
                values[..present].sort_unstable_by(f64::total_cmp);
                range = [range[0].min(values[(present - 1) / 2]), range[1].max(values[present / 2])];
            }
        }
        range
    }
}

#[cfg(test)]
pub mod tests {
    use super::*;

    pub fn daily() -> Likeness {
        Likeness { season: 7, ..Likeness::default() }
    }

    #[test]
    fn earlier_rows_keep_their_time_of_day_when_the_clocks_change() {
        let likeness = Likeness { clock: vec![0, 1, 2, 4, 5, 6], ..daily() };
        assert_eq!(
            [likeness.earlier(2, 2), likeness.earlier(4, 4), likeness.earlier(1, 4)],
            [Some(0), Some(1), None]
        );
    }
}

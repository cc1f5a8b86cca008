//! A history with its effects and breaks taken out, and the way to put them back.

use crate::breaks::{Break, OtherLevel, scan_on_clock};
use crate::holes::{carried_on, filled};
use crate::panel::Kind;
use crate::stats::{Affine, count_present, deviation, mean};
use crate::zoo::effects::{Effects, PeerLevel, RowEffects};
use crate::zoo::series::History;
use std::borrow::Cow;
use std::ops::Range;

/// From this many rows on, a series no longer leans on like ones for its level.
const ROWS_TO_STAND_ALONE: f64 = 30.0;
/// In standard deviations of the levels of like series.
const UNLIKE: f64 = 2.0;
/// A mark is made among so many of the latest rows.
const MARK_REACH: usize = 3000;

#[derive(Clone)]
pub struct Adjusted<'a> {
    /// At the level of the models, and without the predictors that effects account for.
    pub history: History<'a>,
    /// Those predictors, by index.
    covered: Vec<(usize, Cow<'a, [f64]>)>,
    effects: RowEffects,
    /// From the level of the models to today's.
    pub to_today: Affine,
    /// The standard error of that level: as a share of it, and in its units.
    level_errors: [f64; 2],
    /// The chance of a row with no sale, where only like series can tell.
    pub chance_of_zero: f64,

    pub breaks: Vec<Break>,
    pub other_level: Option<OtherLevel>,
}

/// What is put back into the forecast of one row.
pub struct Restoration {
    pub change: Affine,
    pub relative_error: f64,
    pub absolute_error: f64,
}

/// How a stretch of the history stood when the models were fitted. A later level shift moves the whole history to the
/// new level, and this stretch then shows the way back.
#[derive(Debug, Clone, PartialEq)]
pub struct LevelMark {
    pub positions: Range<i64>,
    pub mean: f64,
    pub deviation: f64,
}

impl<'a> Adjusted<'a> {
    /// The first step: only the effects are taken out.
    pub fn without_effects(mut history: History<'a>, effects: &Effects) -> Self {
        let columns = effects.covered_predictors();
        let blanks = carry_on(&mut history, &columns);
        let mut rows = effects.over(&history);
        widen_where_blank(&mut rows, &blanks, effects, &history);
        if !rows.changes.is_empty() {
            history.observed = rows.remove_from(&history.observed).into();
            history.filled = filled(history.observed.clone(), history.schema.grid.season());
        }
        history.is_calendar_adjusted = effects.covers_calendar();
        // The holiday column is calendar as well as predictor, and a search may read it as the first.
        let taken =
            columns.into_iter().filter(|&column| Some(column) != history.schema.holiday).collect::<Vec<_>>();
        let covered = taken
            .into_iter()
            .map(|column| (column, std::mem::take(&mut history.predictors[column])))
            .collect();
        Self {
            history,
            covered,
            effects: rows,
            to_today: Affine::IDENTITY,
            level_errors: [0.0; 2],
            chance_of_zero: 0.0,

            breaks: Vec::new(),
            other_level: None,
        }
    }

    /// With the breaks taken out too, at the level of the last row.
    pub fn without_breaks(mut self) -> Self {
        if self.history.is_blank() {
            return self;
        }
        let History { observed, timeline, schema, .. } = &self.history;
        let cleaned = scan_on_clock(
            observed,
            &self.history.occasions(),
            &timeline.clock,
            self.history.seasons(),
            &schema.grid,
        );
        (self.breaks, self.other_level) = (cleaned.breaks, cleaned.other_level);
        self.history.filled = cleaned.filled.into();
        self.history.observed = cleaned.observed.into();
        self.skip(self.history.observed.iter().position(|value| !value.is_nan()).unwrap_or(0));
        self
    }

    /// Moved to the level at which the mark was made, if the history still holds its rows.
    pub fn at_level_of(mut self, mark: &LevelMark) -> Self {
        let Some(now) = LevelMark::over(&self.history, mark.positions.clone()) else { return self };
        let factor = Some(now.deviation / mark.deviation).filter(|factor| factor.is_normal()).unwrap_or(1.0);
        let level = Affine { factor, offset: now.mean - factor * mark.mean };
        if level != Affine::IDENTITY {
            for values in [&mut self.history.observed, &mut self.history.filled] {
                values.to_mut().iter_mut().for_each(|value| *value = level.undo(*value));
            }
            self.to_today = level;
        }
        self
    }

    /// A series with no value is given the level of like ones in its last row, so that there is something to fit.
    pub fn seeded(mut self, launch: Option<PeerLevel>) -> Self {
        if self.history.is_blank() {
            let (level, origin) = (launch.map_or(0.0, |launch| launch.level), self.history.origin());
            self.history.observed.to_mut()[origin] = level;
            self.history.filled.to_mut().fill(level);
        }
        self
    }

    pub fn needs_like_series(history: &History) -> bool {
        (history.recorded.iter().filter(|value| !value.is_nan()).take(ROWS_TO_STAND_ALONE as usize).count()
            as f64)
            < ROWS_TO_STAND_ALONE
    }

    /// The level of a series with few rows is drawn towards that of like series, as far as its rows leave it in doubt.
    pub fn leaning_on(mut self, launch: PeerLevel) -> Self {
        let rows = count_present(&self.history.recorded) as f64;
        let own = self.to_today.apply(mean(&self.history.observed));
        let distance = (launch.level / own).ln();
        // Only a ratio has no unit, so a series that has values takes nothing where there is none.
        if rows > 0.0 && !(launch.is_positive && distance.is_finite()) {
            return self;
        }
        let (between, within) = (launch.between.powi(2), launch.within.powi(2));
        let mut weight = 1.0;
        if rows > 0.0 {
            // A series that lies further from the others than they do from each other is not like them.
            let unlike = (distance.powi(2) - UNLIKE.powi(2) * (between + within / rows)).max(0.0);
            let groups_share = within / (within + rows * (between + unlike)).max(f64::MIN_POSITIVE);
            // The longer its history, the further its level may have wandered from its mean.
            weight = groups_share * (1.0 - rows / ROWS_TO_STAND_ALONE).max(0.0).powi(2);
        }
        let lean = if launch.is_positive && distance.is_finite() {
            Affine { factor: (weight * distance).exp(), offset: 0.0 }
        } else {
            Affine { factor: 1.0, offset: launch.level - own }
        };
        self.to_today = self.to_today.then(lean);
        let error = (weight * (between + within)).sqrt();
        if rows == 0.0 && launch.is_positive {
            self.chance_of_zero = launch.zero_share;
        }
        self.level_errors = if launch.is_positive { [error, 0.0] } else { [0.0, error] };
        self
    }

    pub fn restoration(&self, row: usize) -> Restoration {
        let error = |errors: &[f64], level: f64| errors.get(row).map_or(level, |error| error.hypot(level));
        Restoration {
            change: self
                .effects
                .changes
                .get(row)
                .map_or(self.to_today, |&effects| self.to_today.then(effects)),
            relative_error: error(&self.effects.relative_errors, self.level_errors[0]),
            absolute_error: error(&self.effects.absolute_errors, self.level_errors[1]),
        }
    }

    /// From the level of the models to the target's units on an ordinary day, at the capacity that lies ahead.
    pub fn ordinary_level(&self) -> Affine {
        let History { capacities, steps_ahead, .. } = &self.history;
        let ahead = capacities.get(self.history.rows()..self.history.rows() + steps_ahead);
        self.to_today
            .then(Affine { factor: ahead.filter(|ahead| !ahead.is_empty()).map_or(1.0, mean), offset: 0.0 })
    }

    /// The target without its effects and breaks, in those units.
    pub fn into_ordinary(self) -> Vec<f64> {
        let (level, mut values) = (self.ordinary_level(), self.history.filled.into_owned());
        values.iter_mut().for_each(|value| *value = level.apply(*value));
        values
    }

    /// The history as effects read it.
    pub fn with_all_predictors(&self) -> History<'a> {
        let mut history = self.history.clone();
        for (column, values) in &self.covered {
            history.predictors[*column] = values.clone();
        }
        history
    }

    /// The same target, as it would be forecast if some predictors had other values.
    pub fn with_predictors(
        &self,
        columns: impl IntoIterator<Item = (usize, Vec<f64>)>,
        effects: &Effects,
    ) -> Self {
        let mut other = self.clone();
        for (column, values) in columns {
            match other.covered.iter_mut().find(|(covered, _)| *covered == column) {
                Some((_, own)) => *own = values.into(),
                None => other.history.predictors[column] = values.into(),
            }
        }
        other.effects = effects.over(&other.with_all_predictors());
        other
    }

    fn skip(&mut self, rows: usize) {
        if rows == 0 {
            return;
        }
        self.history.skip(rows);
        for (_, values) in &mut self.covered {
            *values = values.get(rows..).unwrap_or_default().to_vec().into();
        }
        let RowEffects { changes, relative_errors, absolute_errors, .. } = &mut self.effects;
        changes.drain(..rows.min(changes.len()));
        for errors in [relative_errors, absolute_errors] {
            errors.drain(..rows.min(errors.len()));
        }
        self.breaks.retain(|found| found.rows.start >= rows);
        self.breaks.iter_mut().for_each(|found| found.rows = found.rows.start - rows..found.rows.end - rows);
    }
}

impl LevelMark {
    /// Of rows that the next forecasts will still read, and that lie before any shift that is yet to be noticed.
    pub fn new(history: &History) -> Self {
        let (end, rows) = (history.position(history.rows()), history.rows().min(MARK_REACH) as i64);
        let first = end - (rows + 1) / 2;
        Self::over(history, first..(end - rows / 4).max(first + 1)).expect("the rows are the history's own")
    }

    fn over(history: &History, positions: Range<i64>) -> Option<Self> {
        let values = history
            .filled
            .get(history.row_at(positions.start)?..=history.row_at(positions.end.checked_sub(1)?)?)?;
        Some(Self { positions, mean: mean(values), deviation: deviation(values) })
    }
}

/// Gives numeric predictors a value in every row ahead. Returns each column's rows ahead that were blank.
fn carry_on(history: &mut History, columns: &[usize]) -> Vec<(usize, Vec<usize>)> {
    let (origin, rows) = (history.origin(), history.timeline.moments.len());
    let per_day = history.schema.grid.per_day().unwrap_or(1);
    let mut blanks = Vec::new();
    for &column in columns {
        let values = &history.predictors[column];
        let is_blank = |row: &usize| values.get(*row).is_none_or(|value| value.is_nan());
        let blank: Vec<usize> = (origin + 1..origin + 1 + history.steps_ahead).filter(is_blank).collect();
        if blank.is_empty() {
            continue;
        }
        if history.schema.predictors[column].kind == Kind::Numeric {
            history.predictors[column] = carried_on(values, origin, rows, per_day).into();
        }
        blanks.push((column, blank));
    }
    blanks
}

/// A forecast that lacks a predictor's value may be out by as much as that predictor's effect varies.
fn widen_where_blank(
    rows: &mut RowEffects,
    blanks: &[(usize, Vec<usize>)],
    effects: &Effects,
    history: &History,
) {
    if blanks.is_empty() {
        return;
    }
    let list = effects.list(history.schema);
    rows.absolute_errors.resize(history.timeline.moments.len(), 0.0);
    for (column, blank) in blanks {
        let own = list.iter().filter(|effect| effect.column == history.schema.predictors[*column].name);
        let error = own.map(|effect| effect.standard_deviation).fold(0.0, f64::hypot);
        blank.iter().for_each(|&row| rows.absolute_errors[row] = rows.absolute_errors[row].hypot(error));
    }
}
